//! One Kubernetes control plane on loopback, with all its state in one directory.

use std::{net::Ipv4Addr, path::PathBuf, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    binaries::{API_SERVER, Binaries, CONTROLLERS, ETCD, kubernetes_minor},
    cause::Cause,
    files::{self, Lock},
    flags, pki,
    process::Process,
    record::{self, Ports, Record},
    storage,
};
use crate::{
    api::release::Version,
    error::{Error, Result},
    events::Events,
    hub::{Hub, Limits},
    yaml,
};

/// Generous, since many may start at once on a small machine.
const START_TIMEOUT: Duration = Duration::from_secs(240);

#[derive(Clone)]
pub struct Plane {
    pub directory: PathBuf,
    pub name: String,
    /// Further flags for the API server.
    pub api_flags: Vec<String>,
}

impl Plane {
    pub fn new(directory: PathBuf, name: impl Into<String>) -> Self {
        Self {
            directory,
            name: name.into(),
            api_flags: Vec::new(),
        }
    }

    pub fn processes(&self) -> [Process; 3] {
        [ETCD, API_SERVER, CONTROLLERS].map(|name| Process::new(&self.directory, name))
    }

    pub fn is_running(&self) -> bool {
        self.processes().iter().all(Process::is_running)
    }

    /// Why one of its processes has ended by itself, if one has.
    pub fn crash(&self) -> Option<Error> {
        self.processes().iter().find_map(Process::crash)
    }

    pub fn record(&self) -> Result<Option<Record>> {
        Record::read(&self.directory)
    }

    fn save(&self, record: &Record) -> Result<()> {
        let read = |name| {
            std::fs::read(self.directory.join(name))
                .map(|pem| BASE64_STANDARD.encode(pem))
                .map_err(Error::io(&self.directory))
        };
        let name = &self.name;
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": record.url(), "certificate-authority-data": read("ca.crt")?}}],
            "users": [{"name": name, "user": {"client-certificate-data": read("admin.crt")?, "client-key-data": read("admin.key")?}}],
        });
        files::write(&self.kubeconfig_path(), &yaml::to_string(&kubeconfig))?;
        files::write(
            &self.directory.join(record::FILE),
            &json!(record).to_string(),
        )
    }

    pub fn kubeconfig_path(&self) -> PathBuf {
        self.directory.join(flags::KUBECONFIG)
    }

    pub fn kubeconfig(&self) -> Result<String> {
        std::fs::read_to_string(self.kubeconfig_path()).map_err(Error::io(&self.kubeconfig_path()))
    }

    pub fn connect(&self, limits: Limits, events: &Events) -> Result<Hub> {
        Hub::with_kubeconfig(&self.name, &self.kubeconfig()?, limits, events.clone())
    }

    /// The version of Kubernetes that it reports, if it is ready.
    pub async fn answering(&self, limits: Limits, events: &Events) -> Option<String> {
        if !self.is_running() {
            return None;
        }
        let client = self.connect(limits, events).ok()?;
        if !client.probe("/readyz").await {
            return None;
        }
        client.version().await.ok()
    }

    /// Makes it run as `release`, with whatever data it has, and returns when it is ready.
    pub async fn start(&self, release: &Version, events: &Events) -> Result<()> {
        let binaries = Binaries::for_release(release, events).await?;
        let _lock = Lock::take(&self.directory).await?;
        let ports = match self.record()? {
            Some(earlier) => {
                if kubernetes_minor(&earlier.release) != kubernetes_minor(release) {
                    self.stop_processes().await?;
                }
                earlier.ports
            }
            None => {
                self.make_keys()?;
                Ports::default()
            }
        };
        self.launch(Record::awake(release.clone(), ports), &binaries, events)
            .await
    }

    fn make_keys(&self) -> Result<()> {
        let keys = pki::generate()
            .map_err(|error| Error::failed(format!("cannot make certificates: {error}"), ""))?;
        for (name, pem) in keys {
            files::write(&self.directory.join(name), &pem)?;
        }
        Ok(())
    }

    /// Starts whatever has ended, unless it was put to sleep.
    pub async fn revive(&self, events: &Events) -> Result<()> {
        if self.record()?.is_none_or(|record| !record.awake) {
            return Ok(());
        }
        let _lock = Lock::take(&self.directory).await?;
        let Some(record) = self.record()?.filter(|record| record.awake) else {
            return Ok(());
        };
        let binaries = Binaries::for_release(&record.release, events).await?;
        self.launch(record, &binaries, events).await
    }

    async fn launch(&self, mut record: Record, binaries: &Binaries, events: &Events) -> Result<()> {
        let mut failure = None;
        // Another program may take a port between our look at it and the start.
        for _ in 0..3 {
            if !self.is_running() {
                self.reset().await?;
                record.ports = record.ports.usable().await?;
            }
            if self.record()?.as_ref() != Some(&record) {
                self.save(&record)?;
            }
            match self.run(record.ports, binaries, events).await {
                Err(ended @ Error::Failed(_)) => failure = Some(ended),
                done => return done,
            }
        }
        self.reset().await?;
        failure.map_or(Ok(()), Err)
    }

    /// Ends its processes, and takes away what is left of a first start that never stored anything.
    ///
    /// An etcd that is killed between making its log and joining its own cluster never elects a
    /// leader on that log.
    async fn reset(&self) -> Result<()> {
        self.stop_processes().await?;
        // They start only once the API server is ready.
        let [.., controllers] = self.processes();
        let data = self.directory.join(flags::DATA);
        if !controllers.was_ever_started() && storage::is_blank(&data) {
            storage::remove(&data)?;
        }
        Ok(())
    }

    async fn run(&self, ports: Ports, binaries: &Binaries, events: &Events) -> Result<()> {
        let [etcd, api_server, controllers] = self.processes();
        let client = self.connect(Limits::lasting(START_TIMEOUT), events)?;
        if !etcd.is_running() {
            etcd.start(&binaries.etcd, flags::etcd(&self.directory, ports))?;
        }
        let listens = || async {
            let connected = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, ports.etcd)).await;
            self.awaiting(&etcd, connected.is_ok())
        };
        client.poll(listens).await?;

        if !api_server.is_running() {
            let flags = flags::api_server(&self.directory, ports);
            api_server.start(&binaries.api_server, flags.iter().chain(&self.api_flags))?;
        }
        let is_ready = || async {
            let is_ready = client.probe("/readyz").await;
            etcd.check()?;
            // Without room etcd may live on, and the API server would wait for it in vain.
            if !is_ready && let cause @ Cause::NoRoom(_) = etcd.cause() {
                return Err(etcd.failure("cannot write", cause));
            }
            self.awaiting(&api_server, is_ready)
        };
        client
            .poll_every(Duration::from_millis(100), is_ready)
            .await?;

        if !controllers.is_running() {
            controllers.start(&binaries.controllers, flags::controllers(&self.directory))?;
        }
        Ok(())
    }

    /// A poll's answer for a process that is starting.
    fn awaiting(&self, process: &Process, is_up: bool) -> Result<Result<(), String>> {
        process.check()?;
        Ok(match is_up {
            true => Ok(()),
            false => Err(format!("{} of {} to start", process.name, self.name)),
        })
    }

    async fn stop_processes(&self) -> Result<()> {
        for process in self.processes().iter().rev() {
            process.stop().await?;
        }
        Ok(())
    }

    /// Ends its processes until the next start or revival.
    pub async fn stop(&self) -> Result<()> {
        let _lock = Lock::take(&self.directory).await?;
        self.stop_processes().await
    }

    /// Ends its processes until the next start.
    pub async fn sleep(&self) -> Result<()> {
        let _lock = Lock::take(&self.directory).await?;
        if let Some(mut record) = self.record()?.filter(|record| record.awake) {
            record.awake = false;
            self.save(&record)?;
        }
        self.stop_processes().await
    }

    /// All that it writes beside etcd's data.
    fn files(&self) -> Vec<PathBuf> {
        let names = [record::FILE, flags::KUBECONFIG]
            .into_iter()
            .chain(pki::FILES);
        let mut paths: Vec<_> = names.map(|name| self.directory.join(name)).collect();
        paths.extend(self.processes().iter().flat_map(Process::files));
        paths.extend(files::unfinished(&self.directory));
        paths
    }

    pub fn has_state(&self) -> bool {
        self.files().iter().any(|path| path.exists())
    }

    /// Removes what is its own, through any link, and the directory if that leaves it empty.
    pub async fn destroy(&self) -> Result<()> {
        let _lock = Lock::take(&self.directory).await?;
        self.stop_processes().await?;
        storage::remove(&self.directory.join(flags::DATA))?;
        files::remove_files(self.files())?;
        files::remove_if_empty(&self.directory);
        Ok(())
    }
}
