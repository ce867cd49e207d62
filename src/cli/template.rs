use clap::Subcommand;

use super::{
    flags::{Reporting, Writing},
    help::examples,
    session::Session,
};
use crate::{
    commands::{provision::Applied, templates},
    error::{COMMAND, Result},
};

/// List cluster templates, or distribute them
#[derive(Subcommand)]
#[command(after_help = examples(&["template list"]))]
pub enum Template {
    /// List the templates open to the working namespace, with their upgrade paths
    #[command(after_help = examples(&["template list -n team-a"]))]
    List(Reporting),
    /// Copy chains, templates and credentials to the namespaces that the access rules select, and
    /// take back the rest
    #[command(after_help = examples(&["template sync --dry-run"]))]
    Sync(Writing),
}

impl Template {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::List(report) => {
                let hub = session.hub().await?;
                let none = format!(
                    "No templates in namespace {}; `{COMMAND} template sync` distributes them",
                    hub.namespace
                );
                session.list(report.output, &templates::list(&hub).await?, &none)
            }
            Self::Sync(writing) => {
                let hub = session.hub_for(&writing).await?;
                let changes = templates::sync(
                    &hub,
                    &session.system_namespace(&hub).await?,
                    &mut Vec::new(),
                )
                .await?;
                session.console.result(
                    writing.report.output,
                    &Applied {
                        dry_run: hub.dry_run,
                        changes,
                        ..Applied::default()
                    },
                )
            }
        }
    }
}
