//! `apply` and `diff`.

use std::process::ExitCode;

use clap::{ArgAction, Args};

use super::{
    examples,
    flags::{Files, Ownership, Reporting, Writing},
    session::Session,
};
use crate::{
    api::kinds,
    cluster::state::State,
    commands::{
        input::{Input, Outlook},
        provision::{
            Applied, Options, {self},
        },
    },
    error::Result,
    hub::Hub,
};

/// Apply the additional manifests, then the fleet, to a hub that is ready
#[derive(Args)]
#[command(after_help = examples(&["apply -f values-hub.yaml --wait", "apply --additional-system-manifests system/"]))]
pub struct Apply {
    #[command(flatten)]
    wanted: Wanted,
    /// Wait until the clusters are ready
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_name = "BOOL", hide_possible_values = true, hide_default_value = true)]
    wait: bool,
    #[command(flatten)]
    writing: Writing,
}

/// Show what apply would change, with Secrets masked; exits 1 if there is anything
#[derive(Args)]
#[command(after_help = examples(&["diff -f values-hub.yaml"]))]
pub struct Diff {
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    report: Reporting,
}

#[derive(Args)]
struct Wanted {
    #[command(flatten)]
    files: Files,
    /// Remove what apply made for these groups and the input no longer lists; asks first
    #[arg(long, requires = "values")]
    prune: bool,
    /// Let --prune remove every cluster of a group
    #[arg(long, requires = "prune")]
    force: bool,
    #[command(flatten)]
    ownership: Ownership,
}

impl Wanted {
    fn read(&self, session: &Session) -> Result<Input> {
        let outlook = Outlook {
            system_namespace: session.global.system_namespace.as_deref(),
            more_templates: true,
        };
        self.files
            .required()?
            .read(outlook)
            .inspect(|input| input.announce(&session.events))
    }

    fn options(&self, wait: bool) -> Options {
        Options {
            prune: self.prune,
            force: self.force,
            ..self.ownership.options(wait)
        }
    }

    /// Only manifests need it, and asking costs a round trip.
    async fn system_namespace(&self, session: &Session, hub: &Hub) -> Result<String> {
        if self.files.additional.manifests.is_empty() {
            Ok(String::new())
        } else {
            session.system_namespace(hub).await
        }
    }
}

impl Apply {
    pub async fn run(self, session: &Session) -> Result<()> {
        let input = self.wanted.read(session)?;
        let hub = session.hub_for(&self.writing).await?;
        let namespace = self.wanted.system_namespace(session, &hub).await?;
        conclude(
            session,
            &self.writing,
            &provision::apply(&hub, &input, &namespace, self.wanted.options(self.wait)).await?,
        )
    }
}

impl Diff {
    pub async fn run(self, session: &Session) -> Result<ExitCode> {
        let input = self.wanted.read(session)?;
        let hub = session.hub().await?;
        let namespace = self.wanted.system_namespace(session, &hub).await?;
        let diff = provision::diff(&hub, &input, &namespace, self.wanted.options(false)).await?;
        session.console.result(self.report.output, &diff)?;
        let is_same = diff.changes.is_empty() && diff.consequences.is_empty();
        if is_same {
            session.events.step("No changes");
        }
        Ok(u8::from(!is_same).into())
    }
}

/// Prints the result, and the next command to run.
pub fn conclude(session: &Session, writing: &Writing, applied: &Applied) -> Result<()> {
    session.console.result(writing.report.output, applied)?;
    let mut ready = applied
        .clusters
        .iter()
        .filter(|row| row.verdict.state == State::Ready && row.id.kind != kinds::CLUSTER_POOL);
    match ready.next() {
        Some(row) => session.suggest(&format!(
            "cluster kubeconfig {0} > {0}.kubeconfig",
            row.name
        )),
        None if applied.totals.is_some() && !applied.dry_run => session.suggest("status --watch"),
        None => {}
    }
    Ok(())
}
