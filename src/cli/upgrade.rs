use std::time::Duration;

use clap::{Args, Subcommand};

use super::{
    flags,
    flags::{Reporting, Writing},
    help::examples,
    interrupt,
    session::Session,
};
use crate::{
    api::release::Wanted,
    cluster::Reference,
    commands::{rollout, rollout::Request},
    error::{Error, Result},
    plan::rollout::{Amount, Goal, Pace, Selection},
};

/// Upgrade clusters in waves
#[derive(Subcommand)]
#[command(after_help = examples(&["upgrade plan --group prod"]))]
pub enum Upgrade {
    /// Show the waves, and each cluster's way; writes nothing
    #[command(after_help = examples(&["upgrade plan --group prod", "upgrade plan east west --to 4.21.1"]))]
    Plan {
        #[command(flatten)]
        wanted: Rollout,
        #[command(flatten)]
        report: Reporting,
    },
    /// Upgrade wave by wave, and halt at the first that fails; asks first, and the same command
    /// goes on after any stop
    #[command(after_help = examples(&["upgrade run --group prod --max-concurrency 25% --soak 30m", "upgrade run east --template aws-standalone-cp-4-21 --yes"]))]
    Run {
        #[command(flatten)]
        wanted: Rollout,
        /// How many clusters of a wave upgrade at once: a number or a percentage
        #[arg(long, value_name = "N", default_value = "100%")]
        max_concurrency: Amount,
        /// How many clusters of an unnamed wave may fail before the run halts; in a named one, none
        /// may
        #[arg(long, value_name = "N", default_value = "0")]
        max_failures: Amount,
        /// How long a wave must stay healthy before the next starts
        #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = flags::span)]
        soak: Duration,
        /// How long one cluster may take over one step
        #[arg(long, value_name = "DURATION", value_parser = flags::duration)]
        #[arg(default_value = humantime::format_duration(Pace::default().cluster_timeout).to_string())]
        cluster_timeout: Duration,
        #[command(flatten)]
        writing: Writing,
    },
    /// Show the rollouts that the hub has a record of, newest first
    #[command(after_help = examples(&["upgrade status", "upgrade status --group prod -o json"]))]
    Status {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        report: Reporting,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Targets {
    /// These clusters, as one wave
    #[arg(value_name = "CLUSTER")]
    clusters: Vec<Reference>,
    /// A group of the values file; its decision groups are the waves
    #[arg(long, value_name = "SET", value_parser = flags::name)]
    group: Option<String>,
    /// The clusters of a set, as one wave
    #[arg(long, value_name = "SET", value_parser = flags::name)]
    clusterset: Option<String>,
    /// A Placement, as NAME or NAMESPACE/NAME; its decision groups are the waves
    #[arg(long, value_name = "NAME")]
    placement: Option<String>,
}

#[derive(Args)]
pub struct Rollout {
    #[command(flatten)]
    targets: Targets,
    /// A version that the clusters offer; 4.21 is its newest patch [default: the next template in
    /// the chain]
    #[arg(long, value_name = "VERSION", conflicts_with = "template")]
    to: Option<Wanted>,
    /// A template that a chain leads to
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<String>,
    /// Plan afresh, though an earlier run of this command is unfinished
    #[arg(long)]
    restart: bool,
}

impl Targets {
    fn selection(self) -> Option<Selection> {
        let clusters = (!self.clusters.is_empty()).then_some(Selection::Clusters(self.clusters));
        clusters
            .or(self.group.map(Selection::Group))
            .or(self.clusterset.map(Selection::ClusterSet))
            .or(self.placement.map(Selection::Placement))
    }
}

impl Rollout {
    /// Without a `pace` it only plans.
    async fn carry_out(
        self,
        session: &Session,
        pace: Option<Pace>,
        report: Reporting,
    ) -> Result<()> {
        let none = || {
            Error::usage(
                "no cluster is selected",
                "Name clusters, or pass --group, --clusterset or --placement.",
            )
        };
        let selection = self.targets.selection().ok_or_else(none)?;
        let goal = self
            .to
            .map(Goal::Version)
            .or(self.template.map(Goal::Template))
            .unwrap_or(Goal::Next);
        let hub = session.hub().await?;
        let selection = rollout::unambiguous(&hub, selection).await?;
        let system_namespace = &session.system_namespace(&hub).await?;
        let request = Request {
            selection,
            goal,
            system_namespace,
            restart: self.restart,
        };
        let Some(pace) = pace else {
            let plan = rollout::plan(&hub, &request).await?;
            session.console.result(report.output, &plan)?;
            let restart = if request.restart { " --restart" } else { "" };
            session.suggest(&format!("upgrade run {}{restart}", plan.arguments));
            return Ok(());
        };
        let interrupted = async {
            session
                .interrupts
                .caught("Interrupted: giving up the rollout's lease first.")
                .await;
            interrupt::error()
        };
        let ran = rollout::run(&hub, &request, pace, interrupted).await;
        if ran.is_err() && session.interrupts.was_caught() {
            interrupt::exit(&session.console);
        }
        let (rollout, outcome) = ran?;
        session.console.result(report.output, &rollout).and(outcome)
    }
}

impl Upgrade {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Plan { wanted, report } => wanted.carry_out(session, None, report).await,
            Self::Run {
                wanted,
                max_concurrency,
                max_failures,
                soak,
                cluster_timeout,
                writing,
            } => {
                let pace = Pace {
                    max_concurrency,
                    max_failures,
                    soak,
                    cluster_timeout,
                };
                wanted
                    .carry_out(session, (!writing.dry_run).then_some(pace), writing.report)
                    .await
            }
            Self::Status { targets, report } => {
                let hub = session.hub().await?;
                let selection = match targets.selection() {
                    Some(selection) => Some(rollout::unambiguous(&hub, selection).await?),
                    None => None,
                };
                let rollouts = rollout::status(
                    &hub,
                    &session.system_namespace(&hub).await?,
                    selection.as_ref(),
                )
                .await?;
                session.list(report.output, &rollouts, "No rollouts")
            }
        }
    }
}
