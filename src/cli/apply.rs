//! `apply`.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};

use super::{
    flags::{Files, Ownership, Writing},
    help::examples,
    session::Session,
};
use crate::{
    cluster::{ClusterKind, State},
    commands::{
        fleet::Options,
        input::{Input, Outlook},
        preview, provision,
        provision::Applied,
    },
    error::{Origin, Result},
    hub::Hub,
    plan::{Flags, SavedPlan, fleet::check_is_named},
    yaml,
};

/// Apply the additional manifests, then the fleet, to a hub that is ready
#[derive(Args)]
#[command(after_help = examples(&["apply -f values-hub.yaml --wait", "apply -f values-hub.yaml --plan fleet.plan", "apply --additional-system-manifests system/"]))]
pub struct Apply {
    #[command(flatten)]
    wanted: Wanted,
    /// Apply without asking if the plan is still the one that `plan --out` saved there; its flags
    /// hold
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Wait until the clusters are ready
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_name = "BOOL", hide_possible_values = true, hide_default_value = true)]
    wait: bool,
    #[command(flatten)]
    writing: Writing,
}

/// The flags that `apply`, `plan` and `diff` share.
#[derive(Args)]
pub struct Wanted {
    #[command(flatten)]
    files: Files,
    /// Remove what the fleet owns and the input no longer lists; needs fleetName, and asks first
    #[arg(long, requires = "values")]
    prune: bool,
    /// Let --prune remove every cluster of a group
    #[arg(long, requires = "prune")]
    force: bool,
    #[command(flatten)]
    ownership: Ownership,
}

impl Wanted {
    pub async fn read(&self, session: &Session, flags: Flags) -> Result<Input> {
        let outlook = Outlook {
            system_namespace: session.global.system_namespace.as_deref(),
            has_hub: true,
        };
        let input = self.files.required()?.read(outlook)?;
        if flags.prune {
            check_is_named(&input.fleet)?;
        }
        session.check_can_install(&input).await?;
        input.announce(&session.events);
        Ok(input)
    }

    pub fn options(&self, wait: bool) -> Options {
        let mut options = self.ownership.options(wait);
        (options.flags.prune, options.flags.force) = (self.prune, self.force);
        options
    }

    /// Only manifests need it, and asking costs a round trip.
    pub async fn system_namespace(&self, session: &Session, hub: &Hub) -> Result<String> {
        if self.files.additional.manifests.is_empty() {
            return Ok(String::new());
        }
        session.system_namespace(hub).await
    }
}

impl Apply {
    pub async fn run(self, session: &Session) -> Result<()> {
        let saved = self.plan.as_deref().map(load).transpose()?;
        let mut options = self.wanted.options(self.wait);
        if let Some(saved) = &saved {
            options.flags = options.flags.with(saved.flags);
        }
        let input = self.wanted.read(session, options.flags).await?;
        let hub = session.hub_for(&self.writing).await?;
        if let Some(saved) = &saved {
            preview::check_hub(&hub, saved).await?;
        }
        let namespace = self.wanted.system_namespace(session, &hub).await?;
        let applied = provision::apply(&hub, &input, &namespace, options, saved.as_ref()).await?;
        conclude(session, &self.writing, &applied)
    }
}

fn load(path: &Path) -> Result<SavedPlan> {
    let text = yaml::read_text(path)?;
    Ok(SavedPlan::parse(&text, &Origin::whole(path.display()))?)
}

/// Prints the result, and the next command to run.
pub fn conclude(session: &Session, writing: &Writing, applied: &Applied) -> Result<()> {
    session.console.result(writing.report.output, applied)?;
    let mut ready = applied
        .clusters
        .iter()
        .filter(|row| row.verdict.state == State::Ready && row.id.kind != ClusterKind::Pool);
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
