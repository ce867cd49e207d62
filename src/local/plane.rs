//! One Kubernetes control plane on loopback, with all its state in one directory.

use std::{
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    binaries::{API_SERVER, Binaries, CONTROLLERS, ETCD, kubernetes_minor},
    files::{
        Lock, {self},
    },
    pki,
    process::Process,
};
use crate::{
    api::release::Version,
    error::{Error, Result},
    events::Events,
    hub::{Hub, Limits},
    yaml,
};

const FORMAT: u32 = 1;
/// Generous, since many may start at once on a small machine.
const START_TIMEOUT: Duration = Duration::from_secs(240);

/// `plane.json`. Users keep it across releases.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The OpenShift version that it stands in for.
    pub release: Version,
    /// Whether it should run while the local hub does.
    pub awake: bool,
    ports: Ports,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Ports {
    api: u16,
    etcd: u16,
    peer: u16,
}

impl Record {
    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.ports.api)
    }
}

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

    pub fn record(&self) -> Result<Option<Record>> {
        let path = self.directory.join("plane.json");
        let text = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(Error::io(&path))?,
        };
        let record = serde_json::from_slice::<Record>(&text)
            .ok()
            .filter(|record| record.format == FORMAT);
        let remedy =
            "It may be from a later release: use that one, or start afresh with `local delete`.";
        record.map(Some).ok_or_else(|| {
            Error::failed(format!("{} cannot be understood", path.display()), remedy)
        })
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
            &self.directory.join("plane.json"),
            &json!(record).to_string(),
        )
    }

    pub fn kubeconfig_path(&self) -> PathBuf {
        self.directory.join("kubeconfig")
    }

    pub fn kubeconfig(&self) -> Result<String> {
        std::fs::read_to_string(self.kubeconfig_path()).map_err(Error::io(&self.kubeconfig_path()))
    }

    pub fn connect(&self, limits: Limits, events: &Events) -> Result<Hub> {
        Hub::with_kubeconfig(&self.name, &self.kubeconfig()?, limits, events.clone())
    }

    /// Makes it run as `release`, with whatever data it has, and returns when it is ready.
    pub async fn start(&self, release: &Version, events: &Events) -> Result<()> {
        let binaries = Binaries::for_release(release, events).await?;
        let _lock = Lock::take(&self.directory).await?;
        let earlier = self.record()?;
        if earlier.is_none() {
            let keys = pki::generate()
                .map_err(|error| Error::failed(format!("cannot make certificates: {error}"), ""))?;
            keys.iter()
                .try_for_each(|(name, pem)| files::write(&self.directory.join(name), pem))?;
        }
        if earlier
            .as_ref()
            .is_some_and(|earlier| kubernetes_minor(&earlier.release) != kubernetes_minor(release))
        {
            self.stop_processes().await?;
        }
        let ports = earlier.as_ref().map_or(
            Ports {
                api: 0,
                etcd: 0,
                peer: 0,
            },
            |earlier| earlier.ports,
        );
        self.launch(
            Record {
                format: FORMAT,
                release: release.clone(),
                awake: true,
                ports,
            },
            &binaries,
            events,
        )
        .await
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
                self.stop_processes().await?;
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
        self.stop_processes().await?;
        failure.map_or(Ok(()), Err)
    }

    async fn run(&self, ports: Ports, binaries: &Binaries, events: &Events) -> Result<()> {
        let [etcd, api_server, controllers] = self.processes();
        let client = self.connect(Limits::lasting(START_TIMEOUT), events)?;
        let until = |process: &Process, is_up: bool| match process.is_running() {
            true => Ok(if is_up {
                Ok(())
            } else {
                Err(format!("{} of {} to start", process.name, self.name))
            }),
            false => Err(process.ended()),
        };
        if !etcd.is_running() {
            etcd.start(&binaries.etcd, self.etcd_flags(ports))?;
        }
        let connect = || tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, ports.etcd));
        client
            .poll(|| async { until(&etcd, connect().await.is_ok()) })
            .await?;
        if !api_server.is_running() {
            api_server.start(
                &binaries.api_server,
                self.api_server_flags(ports).iter().chain(&self.api_flags),
            )?;
        }
        let is_ready = || async {
            until(&etcd, true)?.ok();
            until(&api_server, client.probe("/readyz").await)
        };
        client
            .poll_every(Duration::from_millis(100), is_ready)
            .await?;
        if !controllers.is_running() {
            let flags = [
                "--secure-port=0",
                "--leader-elect=false",
                "--controllers=namespace,garbagecollector,clusterrole-aggregation,serviceaccount",
            ];
            controllers.start(
                &binaries.controllers,
                flags
                    .map(String::from)
                    .into_iter()
                    .chain([self.file_flag("kubeconfig", "kubeconfig")]),
            )?;
        }
        Ok(())
    }

    fn file_flag(&self, flag: &str, file: &str) -> String {
        format!("--{flag}={}", self.directory.join(file).display())
    }

    fn etcd_flags(&self, ports: Ports) -> Vec<String> {
        let [client, peer] =
            [ports.etcd, ports.peer].map(|port| format!("https://127.0.0.1:{port}"));
        let mut flags = vec![
            self.file_flag("data-dir", "data"),
            format!("--listen-client-urls={client}"),
            format!("--advertise-client-urls={client}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
        ];
        // A lone member need not wait long to elect itself.
        flags.extend(
            [
                "--heartbeat-interval=50",
                "--election-timeout=250",
                "--logger=zap",
                "--log-level=error",
            ]
            .map(String::from),
        );
        for side in ["", "peer-"] {
            flags.push(format!("--{side}client-cert-auth"));
            let files = [
                ("cert-file", "etcd.crt"),
                ("key-file", "etcd.key"),
                ("trusted-ca-file", "etcd-ca.crt"),
            ];
            flags.extend(files.map(|(flag, file)| self.file_flag(&format!("{side}{flag}"), file)));
        }
        flags
    }

    fn api_server_flags(&self, ports: Ports) -> Vec<String> {
        let fixed = [
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--profiling=false",
            "--allow-privileged=true",
            "--service-cluster-ip-range=172.30.0.0/16",
            "--service-account-issuer=https://kubernetes.default.svc",
        ];
        let files = [
            ("tls-cert-file", "server.crt"),
            ("tls-private-key-file", "server.key"),
            ("client-ca-file", "ca.crt"),
            ("etcd-cafile", "etcd-ca.crt"),
            ("etcd-certfile", "etcd.crt"),
            ("etcd-keyfile", "etcd.key"),
            ("service-account-key-file", "accounts.pub"),
            ("service-account-signing-key-file", "accounts.key"),
        ];
        let addresses = [
            format!("--secure-port={}", ports.api),
            format!("--etcd-servers=https://127.0.0.1:{}", ports.etcd),
        ];
        fixed
            .map(String::from)
            .into_iter()
            .chain(files.map(|(flag, file)| self.file_flag(flag, file)))
            .chain(addresses)
            .collect()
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
        if let Some(record) = self.record()?.filter(|record| record.awake) {
            self.save(&Record {
                awake: false,
                ..record
            })?;
        }
        self.stop_processes().await
    }

    pub async fn destroy(&self) -> Result<()> {
        let _lock = Lock::take(&self.directory).await?;
        self.stop_processes().await?;
        files::remove_dir(&self.directory)
    }
}

impl Ports {
    /// The same ports where they are free, so that kubeconfigs stay valid.
    async fn usable(self) -> Result<Self> {
        let bind = |port: u16| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, port))
                .ok()
                .filter(|_| port != 0)
        };
        let mut held = Vec::new();
        let mut ports = [self.api, self.etcd, self.peer];
        for port in &mut ports {
            // A process that was just killed may hold its port a moment longer than its lock.
            if *port != 0 && bind(*port).is_none() {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            // Below the range that the system hands to outgoing connections.
            let mut candidates = std::iter::once(*port)
                .chain(std::iter::repeat_with(|| rand::random_range(20_000..32_000)).take(500));
            let found = candidates.find_map(|port| Some((port, bind(port)?)));
            let (free, listener) = found.ok_or_else(|| {
                Error::failed(
                    "there is no free port on 127.0.0.1",
                    "Check the loopback interface.",
                )
            })?;
            *port = free;
            held.push(listener);
        }
        let [api, etcd, peer] = ports;
        Ok(Self { api, etcd, peer })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users' machines hold files like this one.
    #[test]
    fn a_record_of_format_1_is_read_whole() {
        let directory = tempfile::tempdir().unwrap();
        let stored = json!({"format": 1, "release": "4.20.1", "awake": false, "ports": {"api": 1, "etcd": 2, "peer": 3}});
        std::fs::write(directory.path().join("plane.json"), stored.to_string()).unwrap();
        assert_eq!(
            json!(Plane::new(directory.path().into(), "a").record().unwrap()),
            stored
        );
    }
}
