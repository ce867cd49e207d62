//! An e2e run as a JUnit report.

use std::{path::Path, time::Duration};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{
    commands::e2e::CaseResult,
    error::{Error, Result},
    redact,
    text::harmless,
};

pub fn write(path: &Path, results: &[CaseResult]) -> Result<()> {
    let case = |result: &CaseResult| {
        let mut status = TestCaseStatus::success();
        if let Some(failure) = &result.failure {
            let failure = harmless(&redact::unmistakable(failure));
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
    save(path, results.iter().map(case))
}

/// The report of a run that has no results: one failed case, so that nobody takes it for a pass.
pub fn write_unfinished(path: &Path, why: &str) -> Result<()> {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status
        .set_message("the run did not finish")
        .set_description(why);
    save(path, [TestCase::new("e2e run", status)])
}

fn save(path: &Path, cases: impl IntoIterator<Item = TestCase>) -> Result<()> {
    let (mut report, mut suite) = (Report::new("acm-provision"), TestSuite::new("e2e"));
    suite.add_test_cases(cases);
    report.add_test_suite(suite);
    report
        .to_string()
        .map_err(std::io::Error::other)
        .and_then(|xml| std::fs::write(path, xml))
        .map_err(Error::io(path))
}
