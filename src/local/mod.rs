//! The local hub: real control planes on this machine, and a provisioner that plays Hive and ACM.

pub mod apis;
mod binaries;
mod files;
mod os;
mod pki;
mod plane;
mod process;
pub mod provisioner;

use std::path::PathBuf;

pub use binaries::{Binaries, kubernetes_minor};
use etcetera::BaseStrategy;
use files::Lock;
use futures::future::join_all;
pub use plane::Plane;
pub use process::Process;
use serde::Serialize;

use crate::{
    api::release::Version,
    error::{Error, PROGRAM, Result},
    events::Events,
    hub::Limits,
};

/// How messages name it.
pub const NAME: &str = "the local hub";
/// The arguments that make this binary the provisioner.
const PROVISIONER_COMMAND: [&str; 2] = ["local", "provisioner"];

/// The release whose Kubernetes a new hub runs.
pub fn hub_release() -> Version {
    Version::new(4, *binaries::OPENSHIFT_MINORS.end(), 0)
}

fn directory(of: impl Fn(&etcetera::base_strategy::Xdg) -> Option<PathBuf>) -> Result<PathBuf> {
    let base = etcetera::base_strategy::Xdg::new()
        .ok()
        .and_then(|base| of(&base));
    Ok(base
        .ok_or_else(|| Error::usage("there is no home directory for the local hub", "Set HOME."))?
        .join("acm-provision"))
}

#[derive(Clone)]
pub struct LocalHub {
    root: PathBuf,
}

#[derive(Serialize)]
pub struct Status {
    pub directory: PathBuf,
    pub running: bool,
    /// The provisioner's process id.
    pub provisioner: Option<i32>,
    /// The hub's first.
    pub planes: Vec<PlaneStatus>,
}

#[derive(Serialize)]
pub struct PlaneStatus {
    pub name: String,
    pub state: &'static str,
    pub kubernetes: String,
    pub url: String,
    pub processes: std::collections::BTreeMap<&'static str, i32>,
}

impl LocalHub {
    pub fn locate() -> Result<Self> {
        directory(BaseStrategy::state_dir).map(|root| Self { root })
    }

    fn plane(&self) -> Plane {
        Plane::new(self.root.join("hub"), "acm-provision-local")
    }

    fn provisioner(&self) -> Process {
        Process::new(&self.root, "provisioner")
    }

    /// A cluster of the same name that is created later has another uid, and so never gets this one's data.
    fn member(&self, name: &str, uid: &str) -> Plane {
        Plane::new(
            self.root.join("clusters").join(format!("{name}_{uid}")),
            name,
        )
    }

    fn members(&self) -> Vec<Plane> {
        let entries = std::fs::read_dir(self.root.join("clusters"))
            .into_iter()
            .flatten()
            .flatten();
        let member = |entry: std::fs::DirEntry| {
            entry
                .file_name()
                .to_str()?
                .rsplit_once('_')
                .map(|(name, uid)| self.member(name, uid))
        };
        let mut members: Vec<_> = entries.filter_map(member).collect();
        members.sort_by(|a, b| a.directory.cmp(&b.directory));
        members
    }

    pub fn exists(&self) -> bool {
        self.plane().kubeconfig_path().exists()
    }

    pub fn is_running(&self) -> bool {
        self.plane().is_running()
    }

    pub fn cluster_names(&self) -> Vec<String> {
        self.members()
            .into_iter()
            .map(|member| member.name)
            .collect()
    }

    pub fn kubeconfig(&self) -> Result<String> {
        if !self.exists() {
            return Err(Error::failed(
                "there is no local hub",
                format!("Create it with `{PROGRAM} bootstrap --local`."),
            ));
        }
        self.plane().kubeconfig()
    }

    /// The kubeconfig of a hub that runs.
    pub fn running_kubeconfig(&self) -> Result<String> {
        let kubeconfig = self.kubeconfig()?;
        let stopped = || {
            Error::failed(
                "the local hub is not running",
                format!("Start it with `{PROGRAM} local start`."),
            )
        };
        if self.is_running() {
            Ok(kubeconfig)
        } else {
            Err(stopped())
        }
    }

    /// Creates the hub, or starts whatever of it has ended. `releases` are fetched first, while someone is watching.
    pub async fn start(&self, releases: &[Version], limits: Limits, events: &Events) -> Result<()> {
        let plane = self.plane();
        let release = plane
            .record()?
            .map_or_else(hub_release, |record| record.release);
        for release in std::iter::once(&release).chain(releases) {
            Binaries::for_release(release, events).await?;
        }
        let _lock = Lock::take(&self.root).await?;
        if !plane.is_running() {
            events.step(format!(
                "Starting {NAME} (Kubernetes 1.{})",
                kubernetes_minor(&release)
            ));
            // It would be waiting out its pauses, perhaps on a port that is no longer the hub's.
            self.provisioner().stop().await?;
        }
        let start_hub = async {
            plane.start(&release, events).await?;
            apis::install(&plane.connect(limits, events)?).await
        };
        let members = self.members();
        let (started, revived) = tokio::join!(
            start_hub,
            join_all(members.iter().map(|member| member.revive(events)))
        );
        started?;
        for (member, error) in members
            .iter()
            .zip(revived)
            .filter_map(|(member, result)| Some((member, result.err()?)))
        {
            events.notice(format!("cluster {} does not start: {error}", member.name));
        }
        self.start_provisioner()
    }

    /// The caller holds the lock.
    fn start_provisioner(&self) -> Result<()> {
        match self.provisioner() {
            running if running.is_running() => Ok(()),
            ended => ended.start(
                &std::env::current_exe().map_err(Error::io(&self.root))?,
                PROVISIONER_COMMAND,
            ),
        }
    }

    /// Starts the provisioner again if it was killed under a running hub, where every wait would be in vain.
    pub async fn mend(&self) -> Result<()> {
        if self.is_running() && !self.provisioner().is_running() {
            let _lock = Lock::take(&self.root).await?;
            if self.is_running() {
                self.start_provisioner()?;
            }
        }
        Ok(())
    }

    pub async fn stop(&self) -> Result<()> {
        let _lock = Lock::take(&self.root).await?;
        self.stop_processes().await
    }

    async fn stop_processes(&self) -> Result<()> {
        self.provisioner().stop().await?;
        for plane in self.members().iter().chain([&self.plane()]) {
            plane.stop().await?;
        }
        Ok(())
    }

    pub fn has_state(&self) -> bool {
        self.root.exists()
    }

    pub async fn delete(&self) -> Result<()> {
        let _lock = Lock::take(&self.root).await?;
        self.stop_processes().await?;
        files::remove_dir(&self.root)
    }

    pub async fn status(&self, limits: Limits, events: &Events) -> Result<Status> {
        let mut planes = Vec::new();
        for plane in [Plane {
            name: "hub".into(),
            ..self.plane()
        }]
        .into_iter()
        .chain(self.members())
        {
            let Some(record) = plane.record()? else {
                continue;
            };
            let kubernetes = answering(&plane, limits, events).await;
            let state = match (&kubernetes, plane.is_running(), record.awake) {
                (Some(_), ..) => "running",
                (None, true, _) => "not answering",
                (None, false, true) => "stopped",
                (None, false, false) => "hibernating",
            };
            let processes = plane
                .processes()
                .iter()
                .filter_map(|process| Some((process.name, process.id()?)))
                .collect();
            planes.push(PlaneStatus {
                name: plane.name,
                state,
                kubernetes: kubernetes.unwrap_or_default(),
                url: record.url(),
                processes,
            });
        }
        let provisioner = self.provisioner().id();
        Ok(Status {
            directory: self.root.clone(),
            running: self.is_running() && provisioner.is_some(),
            provisioner,
            planes,
        })
    }
}

/// The version that the plane reports, if it is ready.
async fn answering(plane: &Plane, limits: Limits, events: &Events) -> Option<String> {
    plane.is_running().then_some(())?;
    let client = plane.connect(limits, events).ok()?;
    client.probe("/readyz").await.then_some(())?;
    client.version().await.ok()
}
