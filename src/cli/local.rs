use clap::{Args, Subcommand};

use super::{
    flags::{Reporting, one_of},
    help::examples,
    session::Session,
};
use crate::{
    cluster::Reference,
    commands::cluster,
    error::Result,
    events::Question,
    local,
    local::{LocalHub, failures, failures::Failure, provisioner},
    report,
};

/// Look after the local hub
#[derive(Subcommand)]
#[command(after_help = examples(&["local status"]))]
pub enum Local {
    /// Show its control planes
    #[command(after_help = examples(&["local status"]))]
    Status(Reporting),
    /// Print its kubeconfig
    #[command(after_help = examples(&["local kubeconfig > hub.kubeconfig"]))]
    Kubeconfig,
    /// End all its processes, and keep the data
    #[command(after_help = examples(&["local stop"]))]
    Stop(Rehearsal),
    /// Start it and its clusters again
    #[command(after_help = examples(&["local start"]))]
    Start(Rehearsal),
    /// Remove it, with its clusters and all their data; asks first
    #[command(after_help = examples(&["local delete --yes"]))]
    Delete(Rehearsal),
    /// Stage a failure of one of its clusters, as Hive and ACM would report it
    #[command(after_help = examples(&["local fail east --at upgrade", "local fail --clear"]))]
    Fail(Fail),
    #[command(hide = true)]
    Provisioner,
}

#[derive(Args)]
pub struct Rehearsal {
    /// Tell what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Fail {
    /// The cluster. For an install it is yet to be made, and a pool stands for all its new clusters
    #[arg(required_unless_present = "clear", value_name = "CLUSTER")]
    name: Option<Reference>,
    /// What fails
    #[arg(long, required_unless_present = "clear", value_parser = one_of::<Failure>())]
    at: Option<Failure>,
    /// End the cluster's staged failure or, without a cluster, all. A failed install stays failed
    #[arg(long, conflicts_with = "at")]
    clear: bool,
}

impl Fail {
    async fn run(self, session: &Session) -> Result<String> {
        let hub = session.on_local_hub().hub().await?;
        hub.events.step(format!("Working on {}", hub.name));
        let Some(cluster) = &self.name else {
            failures::clear_all(&hub).await?;
            return Ok("No failure is staged any more".into());
        };
        let name = match self.at {
            Some(Failure::Install) => cluster::yet_to_install(&hub, cluster).await?,
            Some(_) => cluster::running_name(&hub, cluster).await?,
            None => cluster::running_name(&hub, cluster)
                .await
                .unwrap_or(cluster.name.clone()),
        };
        failures::stage(&hub, &name, self.at).await?;
        Ok(match self.at {
            Some(failure) => {
                format!("Every {failure} of {name} fails, until you run this with --clear")
            }
            None => format!("No failure is staged for {name} any more"),
        })
    }
}

impl Local {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (hub, events) = (LocalHub::locate()?, &session.events);
        let told = match self {
            Self::Status(report) => {
                return session.console.result(
                    report.output,
                    &local::status(&hub, session.limits, events).await?,
                );
            }
            Self::Kubeconfig => return report::print([hub.kubeconfig()?]),
            Self::Provisioner => return provisioner::run(hub, events.clone()).await,
            Self::Fail(fail) => fail.run(session).await?,
            Self::Stop(_) | Self::Delete(_) if !hub.has_state() => "There is no local hub".into(),
            Self::Stop(Rehearsal { dry_run: true }) => would("stop"),
            Self::Start(Rehearsal { dry_run: true }) => would("start"),
            Self::Delete(Rehearsal { dry_run: true }) => would("delete"),
            Self::Stop(_) => hub
                .stop()
                .await
                .map(|()| "The local hub is stopped, and keeps its data".into())?,
            Self::Start(_) => hub
                .start(&[], session.limits, events)
                .await
                .map(|()| "The local hub is running".into())?,
            Self::Delete(_) => {
                let affected = hub
                    .cluster_names()
                    .iter()
                    .map(|name| format!("cluster {name}"))
                    .collect();
                let action = format!(
                    "delete {}, with its clusters and all their data",
                    local::NAME
                );
                events.0.confirm(&Question {
                    hub: "this machine".into(),
                    action,
                    affected,
                })?;
                hub.delete()
                    .await
                    .map(|()| "The local hub is deleted".into())?
            }
        };
        events.step(told);
        Ok(())
    }
}

fn would(verb: &str) -> String {
    format!(
        "Without --dry-run this would {verb} {} and its clusters",
        local::NAME
    )
}
