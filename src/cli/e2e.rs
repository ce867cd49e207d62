use std::{num::NonZeroUsize, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;

use super::{
    bootstrap, examples,
    flags::{Additional, Writing},
    session::{
        Session, {self},
    },
};
use crate::{
    commands::{
        e2e::{
            Case, Settings, {self},
        },
        input::Input,
        provision::Options,
        system, {self},
    },
    error::{Error, Origin, Result},
    report::junit,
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
            return e2e::config::read(&yaml::read_text(file)?, &Origin::whole(file.display()));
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
        e2e::config::read(&yaml::decode(&bytes, &origin)?, &origin)
    }

    pub async fn run(self, session: &Session) -> Result<()> {
        let cases = self.cases()?;
        let input = Input::read(
            &[],
            &self.additional.manifests,
            bootstrap::outlook(session, system::DEFAULT_NAMESPACE)?,
        )?;
        input.announce(&session.events);
        // Better to learn of a bad path now than after the installs.
        self.junit
            .iter()
            .try_for_each(|path| junit::write(path, &[]))?;
        let Some(hub) = bootstrap::ready_hub(session, &input, &self.writing).await? else {
            return Ok(());
        };
        let system_namespace = &session.system_namespace(&hub).await?;
        let mut assumed = Vec::new();
        commands::bootstrap::prepare(
            &hub,
            &input,
            system_namespace,
            Options {
                wait: true,
                ..Options::default()
            },
            &mut assumed,
        )
        .await?;

        let settings = Settings {
            system_namespace,
            parallel: self.parallel.get(),
            placeholders: session.global.local,
            assumed: &assumed,
        };
        let interrupted = async {
            session::interrupt().await;
            session
                .events
                .step("Interrupted: deleting the clusters first. Interrupt again to leave them.");
            tokio::spawn(super::stop_on_interrupt(session.clone()));
        };
        let results = e2e::run(&hub, &cases, &settings, interrupted).await?;
        self.junit
            .iter()
            .try_for_each(|path| junit::write(path, &results))?;
        session
            .console
            .result(self.writing.report.output, &results)?;
        let failures = results.iter().filter_map(|case| {
            Some(crate::error::Finding::new(
                format!(
                    "{} {}: {}",
                    case.provider,
                    case.topology,
                    case.failure.as_ref()?
                ),
                "",
            ))
        });
        Error::unless_allowed(failures.collect())
    }
}
