use clap::{Args, Subcommand};

use super::{flags::Reporting, help::examples, session::Session};
use crate::{
    error::Result,
    events::Question,
    local,
    local::{LocalHub, provisioner},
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
    #[command(hide = true)]
    Provisioner,
}

#[derive(Args)]
pub struct Rehearsal {
    /// Tell what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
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
