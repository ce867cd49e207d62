//! The hub's control plane, its clusters' and its provisioner, as one thing that starts and stops.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use etcetera::BaseStrategy;
use futures::future::join_all;

use super::{
    apis,
    binaries::{Binaries, hub_release, kubernetes_minor},
    files::{self, Lock},
    plane::Plane,
    process::Process,
};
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
const CLUSTERS: &str = "clusters";

#[derive(Clone)]
pub struct LocalHub {
    root: PathBuf,
}

impl LocalHub {
    pub fn locate() -> Result<Self> {
        files::directory(BaseStrategy::state_dir).map(Self::at)
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn plane(&self) -> Plane {
        Plane::new(self.root.join("hub"), "acm-provision-local")
    }

    /// The folder with the kubeconfig of each imported cluster, under its ManagedCluster's uid.
    pub(super) fn imported(&self) -> PathBuf {
        self.plane().directory.join("imported")
    }

    pub(super) fn provisioner(&self) -> Process {
        Process::new(&self.root, "provisioner")
    }

    /// A cluster of the same name that is created later has another uid, and so never gets this
    /// one's data.
    pub(super) fn member(&self, name: &str, uid: &str) -> Plane {
        Plane::new(self.root.join(CLUSTERS).join(format!("{name}_{uid}")), name)
    }

    pub(super) fn members(&self) -> Vec<Plane> {
        let entries = std::fs::read_dir(self.root.join(CLUSTERS));
        let mut members = Vec::new();
        for entry in entries.into_iter().flatten().flatten() {
            let folder = entry.file_name();
            if let Some((name, uid)) = folder.to_str().and_then(|folder| folder.rsplit_once('_'))
                && is_uid(uid)
            {
                members.push(self.member(name, uid));
            }
        }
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
            .filter(Plane::has_state)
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
        if self.is_running() {
            return Ok(kubeconfig);
        }
        Err(self.crash().unwrap_or_else(|| {
            Error::failed(
                "the local hub is not running",
                format!("Start it with `{PROGRAM} local start`."),
            )
        }))
    }

    /// Why one of the hub's own processes has ended by itself, if one has.
    fn crash(&self) -> Option<Error> {
        let cause = self.plane().crash()?.into_findings().pop()?;
        Some(Error::failed(
            format!("the local hub is not running, as its {}", cause.problem),
            format!(
                "{} Then start it with `{PROGRAM} local start`.",
                cause.remedy
            ),
        ))
    }

    /// Ends if the hub is seen running, and then ends by itself. Whoever waits on it would only
    /// hear silence.
    pub async fn crashed(&self) -> Error {
        let mut was_running = false;
        loop {
            let is_running = self.is_running();
            if was_running
                && !is_running
                && let Some(crash) = self.crash()
            {
                return crash;
            }
            was_running = is_running;
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Creates the hub, or starts whatever of it has ended. `releases` are fetched first, while
    /// someone is watching.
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
        for (member, result) in members.iter().zip(revived) {
            if let Err(error) = result {
                events.notice(format!("cluster {} does not start: {error}", member.name));
            }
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

    /// Starts the provisioner again if it was killed under a running hub, where every wait would be
    /// in vain.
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
        for plane in self.planes() {
            plane.stop().await?;
        }
        Ok(())
    }

    /// Those that have a directory, the hub's last.
    fn planes(&self) -> Vec<Plane> {
        let mut planes = self.members();
        planes.push(self.plane());
        planes.retain(|plane| plane.directory.exists());
        planes
    }

    pub fn has_state(&self) -> bool {
        // A link of the user's outlives `delete`.
        let is_own_folder = self.root.is_dir() && !self.root.is_symlink();
        is_own_folder
            || self.provisioner().was_ever_started()
            || self.planes().iter().any(Plane::has_state)
    }

    /// Removes only what is ours, since the folder may be a link to one that holds more.
    pub async fn delete(&self) -> Result<()> {
        let _lock = Lock::take(&self.root).await?;
        self.provisioner().stop().await?;
        for plane in self.planes() {
            plane.destroy().await?;
        }
        files::remove_files(self.provisioner().files())?;
        files::remove_if_empty(&self.root.join(CLUSTERS));
        files::remove_if_empty(&self.root);
        Ok(())
    }
}

fn is_uid(text: &str) -> bool {
    text.len() == 36
        && text
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
