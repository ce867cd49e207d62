use std::path::PathBuf;

use clap::Args;

use super::{
    flags::{self, Writing},
    help::examples,
    interrupt,
    session::Session,
};
use crate::{
    api::labels,
    commands::{membership, provision::Applied},
    error::Result,
    hub::Portable,
    plan::membership::Import as Request,
};

/// Bring in any Kubernetes cluster, or one that was detached, and wait until it is ready
#[derive(Args)]
#[command(after_help = examples(&["cluster import eks-1 --cluster-kubeconfig eks.kubeconfig --clusterset prod --label tier=gold"]))]
pub struct Import {
    #[arg(value_parser = flags::name)]
    name: String,
    /// A cluster admin's; the hub gets one context of it, until the import ends
    #[arg(long, value_name = "FILE")]
    cluster_kubeconfig: Option<PathBuf>,
    /// The context of that file [default: its current one]
    #[arg(long, value_name = "CONTEXT", requires = "cluster_kubeconfig")]
    cluster_context: Option<String>,
    /// The set that it joins
    #[arg(long, value_name = "SET", value_parser = flags::name)]
    clusterset: Option<String>,
    /// A label for it; may repeat
    #[arg(short, long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
    #[command(flatten)]
    writing: Writing,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = flags::pair(text)?;
    if !labels::is_label_key(&key) || !labels::is_label_value(&value) {
        return Err("a label's name and value have at most 63 letters, digits and `-_.`");
    } else if labels::is_ours(&key) || [labels::CLUSTER_SET, labels::LOCAL_CLUSTER].contains(&&*key)
    {
        return Err("this label is set for you");
    }
    Ok((key, value))
}

impl Import {
    pub async fn run(self, session: &Session) -> Result<()> {
        let access = self
            .cluster_kubeconfig
            .map(|path| Portable::read(&path, self.cluster_context))
            .transpose()?;
        let request = Request {
            name: &self.name,
            set: self.clusterset.as_deref(),
            labels: self.labels.into_iter().collect(),
            access: access.as_ref().map(|it| (&*it.server, &*it.text)),
        };
        let hub = session.hub_for(&self.writing).await?;
        let interrupted = async {
            session
                .interrupts
                .caught("Taking the kubeconfig back from the hub")
                .await;
            interrupt::error()
        };
        let outcome = membership::import(&hub, &request, interrupted).await;
        if session.interrupts.was_caught() {
            interrupt::exit(&session.console);
        }
        let (changes, clusters) = outcome?;
        let applied = Applied {
            dry_run: hub.dry_run,
            changes,
            clusters,
            totals: None,
        };
        session.console.result(self.writing.report.output, &applied)
    }
}
