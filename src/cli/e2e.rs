use std::{num::NonZeroUsize, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;

use super::{
    bootstrap,
    flags::{Additional, Writing},
    help::examples,
    session::Session,
};
use crate::{
    commands,
    commands::{
        e2e,
        e2e::{CaseResult, Settings},
        fleet::Options,
        input::Input,
    },
    error::{Error, Finding, Origin, Result},
    manifests::system::DEFAULT_NAMESPACE,
    report::junit,
    values::e2e::{Case, read as read_cases},
    yaml,
};

const CONFIG_VARIABLE: &str = "E2E_CONFIG_B64";

/// Deploy, check, upgrade, check and delete a cluster for each provider and topology
#[derive(Args)]
#[command(after_help = examples(&["e2e --local --config e2e.yaml --junit report.xml"]))]
pub struct E2e {
    /// The cases [default: the base64 YAML in $E2E_CONFIG_B64]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    additional: Additional,
    /// Write a JUnit report there
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// How many cases run at once
    #[arg(long, value_name = "N", default_value = "3")]
    parallel: NonZeroUsize,
    #[command(flatten)]
    writing: Writing,
}

impl E2e {
    fn cases(&self) -> Result<Vec<Case>> {
        if let Some(file) = &self.config {
            return read_cases(&yaml::read_text(file)?, &Origin::whole(file.display()));
        }
        let origin = Origin::whole(format!("${CONFIG_VARIABLE}"));
        let unset = |_| {
            Error::usage(
                "there is no configuration",
                format!("Pass --config FILE, or set {CONFIG_VARIABLE}."),
            )
        };
        let encoded: String = std::env::var(CONFIG_VARIABLE)
            .map_err(unset)?
            .split_whitespace()
            .collect();
        let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| {
            origin.finding("is not base64", "Set it to the output of `base64 FILE`.")
        })?;
        read_cases(&yaml::decode(&bytes, &origin)?, &origin)
    }

    pub async fn run(self, session: &Session) -> Result<()> {
        let cases = self.cases();
        // Whatever ends the run from here on, no report says that it passed. A bad path shows now,
        // too.
        self.report_unfinished("it is still going, or it was stopped")?;
        let results = match self.results(session, cases).await {
            Ok(Some(results)) => results,
            Ok(None) => return self.report_unfinished("a dry run, on a hub that is not ready"),
            Err(error) => return self.report_unfinished(&error.to_string()).and(Err(error)),
        };
        if let Some(path) = &self.junit {
            junit::write(path, &results)?;
        }
        let shown = session.console.result(self.writing.report.output, &results);
        let mut failures = Vec::new();
        for case in &results {
            if let Some(failure) = &case.failure {
                failures.push(Finding::new(
                    format!("{} {}: {failure}", case.provider, case.topology),
                    "",
                ));
            }
        }
        Error::unless_allowed(failures).and(shown)
    }

    fn report_unfinished(&self, why: &str) -> Result<()> {
        match &self.junit {
            Some(path) => junit::write_unfinished(path, why),
            None => Ok(()),
        }
    }

    /// `None` after a dry run that would have had to start or install the hub first.
    async fn results(
        &self,
        session: &Session,
        cases: Result<Vec<Case>>,
    ) -> Result<Option<Vec<CaseResult>>> {
        let cases = cases?;
        let outlook = bootstrap::outlook(session, DEFAULT_NAMESPACE)?;
        let input = Input::read(&[], &self.additional.manifests, outlook)?;
        input.announce(&session.events);
        let Some(hub) = bootstrap::ready_hub(session, &input, &self.writing).await? else {
            return Ok(None);
        };
        let system_namespace = &session.system_namespace(&hub).await?;
        let options = Options {
            wait: true,
            ..Options::default()
        };
        let mut assumed = Vec::new();
        commands::bootstrap::prepare(&hub, &input, system_namespace, options, &mut assumed).await?;

        let settings = Settings {
            system_namespace,
            parallel: self.parallel.get(),
            placeholders: session.global.local,
            assumed: &assumed,
        };
        let meanwhile = "Interrupted: deleting the clusters first. Interrupt again to leave them.";
        let interrupted = session.interrupts.caught(meanwhile);
        e2e::run(&hub, &cases, &settings, interrupted)
            .await
            .map(Some)
    }
}
