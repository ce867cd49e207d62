use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{
    apply, flags,
    flags::{Reporting, Waiting, Writing},
    help::examples,
    session::Session,
};
use crate::{
    api::{hive::PowerState, ocm::DEFAULT_SET},
    cluster::Reference,
    commands::{cluster, describe::describe, membership, single, templates},
    error::{Error, Result},
    platform::Cloud,
    report,
    values::overrides::Overrides,
};

/// Create, import, inspect, stop, start, detach or delete one cluster
#[derive(Subcommand)]
#[command(after_help = examples(&["cluster describe east"]))]
pub enum Cluster {
    Create(Box<Create>),
    Import(super::import::Import),
    /// Take a cluster out of the hub, and leave it running; asks first
    #[command(after_help = examples(&["cluster detach eks-1"]))]
    Detach {
        #[arg(value_name = "CLUSTER", help = flags::CLUSTER)]
        name: Reference,
        #[command(flatten)]
        writing: Writing,
    },
    /// Show a cluster, pool or claim in full; after a failed install, the end of the installer's
    /// log
    #[command(after_help = examples(&["cluster describe east"]))]
    Describe {
        #[arg(value_name = "CLUSTER", help = flags::CLUSTER)]
        name: Reference,
        #[command(flatten)]
        report: Reporting,
    },
    /// Print the admin kubeconfig of a cluster or a claim
    #[command(after_help = examples(&["cluster kubeconfig east > east.kubeconfig"]))]
    Kubeconfig {
        #[arg(value_name = "CLUSTER", help = flags::CLUSTER)]
        name: Reference,
    },
    /// Stop a cluster's machines, and keep its data
    #[command(after_help = examples(&["cluster hibernate east"]))]
    Hibernate(Power),
    /// Start a hibernating cluster
    #[command(after_help = examples(&["cluster resume east"]))]
    Resume(Power),
    /// Destroy a cluster, claim or pool in the order that leaks nothing; asks first
    #[command(after_help = examples(&["cluster delete east"]))]
    Delete {
        #[arg(value_name = "CLUSTER", help = flags::CLUSTER)]
        name: Reference,
        #[command(flatten)]
        writing: Writing,
    },
}

#[derive(Args)]
pub struct Power {
    #[arg(value_name = "CLUSTER", help = flags::CLUSTER)]
    name: Reference,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    writing: Writing,
}

/// Create a cluster from flags or a template, with the checks of the values file
#[derive(Args)]
#[command(after_help = examples(&[
    "cluster create east --template aws-standalone-cp-4-21 --region us-east-1 --base-domain example.com",
    "cluster create lab -f entry.yaml --clusterset dev --wait=false",
]))]
pub struct Create {
    #[arg(value_parser = flags::name)]
    name: String,
    /// A ClusterTemplate of the working namespace
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<String>,
    /// Further settings, in the shape of one entry of the values file; flags win
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Needed without a template
    #[arg(long, visible_alias = "provider", value_parser = flags::cloud())]
    platform: Option<&'static Cloud>,
    /// Run its control plane on the hub
    #[arg(long)]
    hosted: bool,
    /// Such as 4.20.1
    #[arg(long, visible_alias = "openshift-version")]
    version: Option<String>,
    /// The cloud's region
    #[arg(long)]
    region: Option<String>,
    /// The domain for its DNS names [default: the credential's]
    #[arg(long, value_name = "DOMAIN")]
    base_domain: Option<String>,
    /// An ACM credential [default: the namespace's only one for the platform, else the secret
    /// store]
    #[arg(long, value_name = "NAME")]
    credentials: Option<String>,
    /// How many workers [default: 3]
    #[arg(long, value_name = "N")]
    workers: Option<String>,
    /// The workers' machine type
    #[arg(long, value_name = "TYPE")]
    worker_type: Option<String>,
    /// The set that it joins
    #[arg(long, value_name = "SET", default_value = DEFAULT_SET, value_parser = flags::name)]
    clusterset: String,
    /// A label for it; may repeat
    #[arg(short, long = "label", value_name = "KEY=VALUE", value_parser = flags::pair)]
    labels: Vec<(String, String)>,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    writing: Writing,
}

impl Cluster {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Create(create) => create.run(session).await,
            Self::Import(import) => import.run(session).await,
            Self::Detach { name, writing } => {
                let hub = session.hub_for(&writing).await?;
                session.changes(&writing, membership::detach(&hub, &name).await?)
            }
            Self::Describe { name, report } => session.console.result(
                report.output,
                &describe(&session.hub().await?, &name).await?,
            ),
            Self::Kubeconfig { name } => {
                report::print([cluster::kubeconfig(&session.hub().await?, &name).await?])
            }
            Self::Hibernate(power) => power.set(session, PowerState::Hibernating).await,
            Self::Resume(power) => power.set(session, PowerState::Running).await,
            Self::Delete { name, writing } => {
                let hub = session.hub_for(&writing).await?;
                session.changes(&writing, cluster::delete(&hub, &name, true).await?)
            }
        }
    }
}

impl Power {
    async fn set(self, session: &Session, state: PowerState) -> Result<()> {
        let hub = session.hub_for(&self.writing).await?;
        session.console.result(
            self.writing.report.output,
            &cluster::set_power(&hub, &self.name, state, self.waiting.wait).await?,
        )
    }
}

impl Create {
    async fn run(self, session: &Session) -> Result<()> {
        let hub = session.hub_for(&self.writing).await?;
        let template = match &self.template {
            Some(name) if self.file.is_some() => templates::catalog(&hub, &hub.namespace, &[])
                .await?
                .get(name)
                .cloned(),
            _ => None,
        };
        let overrides = Overrides {
            name: self.name,
            template: self.template,
            platform: self.platform,
            version: self.version,
            region: self.region,
            base_domain: self.base_domain,
            credentials: self.credentials,
            workers: self.workers,
            worker_type: self.worker_type,
            labels: self.labels,
        };
        let mut entry = overrides.entry(self.file.as_deref(), template.as_ref())?;
        let (cloud, topology) = single::kind(&hub, &entry, self.platform, self.hosted).await?;
        overrides.complete(&mut entry, cloud);
        let applied = single::create(
            &hub,
            &self.clusterset,
            (cloud, topology),
            entry,
            self.waiting.wait,
        )
        .await;
        apply::conclude(session, &self.writing, &applied.map_err(with_flags)?)
    }
}

/// The checks speak of the values file's keys.
fn with_flags(mut error: Error) -> Error {
    if let Error::Input(findings) = &mut error {
        for (key, flag) in [
            ("openshiftVersion", "--version"),
            ("baseDomain", "--base-domain"),
            ("region", "--region"),
        ] {
            let missing = findings
                .iter_mut()
                .filter(|finding| finding.problem == format!("`{key}` is missing"));
            missing.for_each(|finding| finding.remedy = format!("Pass {flag}."));
        }
    }
    error
}
