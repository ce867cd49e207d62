use std::path::PathBuf;

use clap::Subcommand;

use super::{flags::Reporting, help::examples, session::Session};
use crate::{
    commands::{placement, placement::Preview},
    error::Result,
};

/// Show the decision groups that a Placement would give, or has
#[derive(Subcommand)]
#[command(after_help = examples(&["placement preview -f values-hub.yaml"]))]
pub enum Placement {
    /// Work out the decision groups of the Placements or groups in some files; writes nothing
    #[command(after_help = examples(&["placement preview -f values-hub.yaml --offline", "placement preview -f placement.yaml --explain east"]))]
    Preview {
        /// Manifests or a values file; may repeat
        #[arg(short, long = "file", value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Use only the clusters, sets and bindings in the files
        #[arg(long)]
        offline: bool,
        /// Say why this cluster is in or out
        #[arg(long, value_name = "CLUSTER")]
        explain: Option<String>,
        #[command(flatten)]
        report: Reporting,
    },
    /// Show what the hub has decided
    #[command(after_help = examples(&["placement get", "placement get prod-fleet/prod"]))]
    Get {
        /// NAME or NAMESPACE/NAME [default: all, or those of -n]
        placement: Option<String>,
        /// Those of every namespace, even with -n
        #[arg(short = 'A', long)]
        all_namespaces: bool,
        #[command(flatten)]
        report: Reporting,
    },
}

impl Placement {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Preview {
                files,
                offline,
                explain,
                report,
            } => {
                let objects = placement::read(&files, &session.namespace(), &session.events)?;
                let hub = if offline {
                    None
                } else {
                    Some(session.hub().await?)
                };
                let preview = Preview::new(hub.as_ref(), objects).await?;
                let deadline = session.limits.deadline.into_std();
                match explain {
                    Some(cluster) => session
                        .console
                        .result(report.output, &preview.explain(&cluster, deadline)?),
                    None => session
                        .console
                        .result(report.output, &preview.outcomes(deadline)?),
                }
            }
            Self::Get {
                placement,
                all_namespaces,
                report,
            } => {
                let namespace = session
                    .global
                    .connection
                    .namespace
                    .as_deref()
                    .filter(|_| !all_namespaces);
                let outcomes = placement::get(
                    &session.hub().await?,
                    placement.as_deref(),
                    namespace.unwrap_or_default(),
                )
                .await?;
                session.list(report.output, &outcomes, "No Placements")
            }
        }
    }
}
