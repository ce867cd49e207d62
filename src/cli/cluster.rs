use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{
    apply, examples,
    flags::{
        Reporting, Waiting, Writing, {self},
    },
    session::Session,
};
use crate::{
    api::{hive::PowerState, ocm::DEFAULT_SET},
    commands::{cluster, single, teardown},
    error::{Error, Origin, Result},
    platform::Cloud,
    report,
    yaml::{
        Node, {self},
    },
};

/// Create, inspect, stop, start or delete one cluster
#[derive(Subcommand)]
#[command(after_help = examples(&["cluster describe east"]))]
pub enum Cluster {
    Create(Box<Create>),
    /// Show a cluster, pool or claim in full; after a failed install, the end of the installer's log
    #[command(after_help = examples(&["cluster describe east"]))]
    Describe {
        #[arg(value_name = "CLUSTER")]
        name: String,
        #[command(flatten)]
        report: Reporting,
    },
    /// Print the admin kubeconfig of a cluster or a claim
    #[command(after_help = examples(&["cluster kubeconfig east > east.kubeconfig"]))]
    Kubeconfig {
        #[arg(value_name = "CLUSTER")]
        name: String,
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
        #[arg(value_name = "CLUSTER")]
        name: String,
        #[command(flatten)]
        writing: Writing,
    },
}

#[derive(Args)]
pub struct Power {
    #[arg(value_name = "CLUSTER")]
    name: String,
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
    /// An ACM credential [default: the namespace's only one for the platform, else the secret store]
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
            Self::Describe { name, report } => session.console.result(
                report.output,
                &cluster::describe(&session.hub().await?, &name).await?,
            ),
            Self::Kubeconfig { name } => {
                report::print([cluster::kubeconfig(&session.hub().await?, &name).await?])
            }
            Self::Hibernate(power) => power.set(session, PowerState::Hibernating).await,
            Self::Resume(power) => power.set(session, PowerState::Running).await,
            Self::Delete { name, writing } => {
                let hub = session.hub_for(&writing).await?;
                let Some(removal) = teardown::plan(&hub, &name).await? else {
                    return Err(cluster::unknown(&hub, &name).await);
                };
                hub.confirm(&removal.description, Vec::new())?;
                session.changes(&writing, teardown::run(&hub, vec![removal]).await?)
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
        let mut entry = Node::map(&Origin::whole("cluster create"), []);
        for document in self
            .file
            .iter()
            .map(|file| yaml::read(file))
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
        {
            entry.merge(document);
        }
        let flag = |name: &str, value: &str| Node::new_text(&Origin::whole(name), value);
        entry.set("clusterName", flag("NAME", &self.name));
        self.template
            .iter()
            .for_each(|template| entry.set("template", flag("--template", template)));

        let hub = session.hub_for(&self.writing).await?;
        let (cloud, topology) = single::kind(&hub, &entry, self.platform, self.hosted).await?;
        entry.map_at(&["platform", cloud.name]);
        let settings: [(_, _, &[&str], _); 6] = [
            ("--version", &self.version, &[], "version"),
            ("--base-domain", &self.base_domain, &[], "baseDomain"),
            ("--credentials", &self.credentials, &[], "credentials"),
            (
                "--region",
                &self.region,
                &["platform", cloud.name],
                "region",
            ),
            ("--workers", &self.workers, &["workers"], "replicas"),
            (
                "--worker-type",
                &self.worker_type,
                &["workers", "platform", cloud.name],
                "type",
            ),
        ];
        for (name, value, parent, key) in settings {
            value
                .iter()
                .for_each(|value| entry.map_at(parent).set(key, flag(name, value)));
        }
        self.labels
            .iter()
            .for_each(|(key, value)| entry.map_at(&["labels"]).set(key, flag("--label", value)));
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
