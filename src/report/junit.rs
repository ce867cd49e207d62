//! An e2e run as a JUnit report.

use std::{path::Path, time::Duration};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{
    commands::e2e::CaseResult,
    error::{Error, Result},
};

pub fn write(path: &Path, results: &[CaseResult]) -> Result<()> {
    let case = |result: &CaseResult| {
        let mut status = TestCaseStatus::success();
        if let Some(failure) = &result.failure {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_message(failure.lines().next().unwrap_or_default())
                .set_description(failure.as_str());
        }
        let mut case = TestCase::new(format!("{} {}", result.provider, result.topology), status);
        case.set_classname(result.provider.as_str())
            .set_time(Duration::from_secs_f64(result.seconds));
        case
    };
    let (mut report, mut suite) = (Report::new("acm-provision"), TestSuite::new("e2e"));
    suite.add_test_cases(results.iter().map(case));
    report.add_test_suite(suite);
    report
        .to_string()
        .map_err(std::io::Error::other)
        .and_then(|xml| std::fs::write(path, xml))
        .map_err(Error::io(path))
}
