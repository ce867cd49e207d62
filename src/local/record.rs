//! What a control plane remembers of itself.

use std::{
    net::{Ipv4Addr, TcpListener},
    path::Path,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    api::release::Version,
    error::{Error, Result},
};

pub const FILE: &str = "plane.json";
const FORMAT: u32 = 1;

/// `plane.json`. Users keep it across releases.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The OpenShift version that it stands in for.
    pub release: Version,
    /// Whether it should run while the local hub does.
    pub awake: bool,
    pub ports: Ports,
}

/// Zero stands for a port that is yet to be picked.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Ports {
    pub api: u16,
    pub etcd: u16,
    pub peer: u16,
}

impl Record {
    pub fn awake(release: Version, ports: Ports) -> Self {
        Self {
            format: FORMAT,
            release,
            awake: true,
            ports,
        }
    }

    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = directory.join(FILE);
        let text = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(Error::io(&path))?,
        };
        match serde_json::from_slice::<Self>(&text) {
            Ok(record) if record.format == FORMAT => Ok(Some(record)),
            _ => Err(Error::failed(
                format!("{} cannot be understood", path.display()),
                "It may be from a later release: use that one, or start afresh with `local delete`.",
            )),
        }
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.ports.api)
    }
}

impl Ports {
    /// The same ports where they are free, so that kubeconfigs stay valid.
    pub async fn usable(self) -> Result<Self> {
        // Each is held until all are picked, so that no two are the same.
        let (api, _api_held) = reserve(self.api).await?;
        let (etcd, _etcd_held) = reserve(self.etcd).await?;
        let (peer, _) = reserve(self.peer).await?;
        Ok(Self { api, etcd, peer })
    }
}

async fn reserve(preferred: u16) -> Result<(u16, TcpListener)> {
    let bind = |port| Some((port, TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok()?));
    if preferred != 0 {
        // A process that was just killed may hold its port a moment longer than its lock.
        for _ in 0..10 {
            match bind(preferred) {
                Some(reserved) => return Ok(reserved),
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
    // Below the range that the system hands to outgoing connections.
    let found = (0..500).find_map(|_| bind(rand::random_range(20_000..32_000)));
    found.ok_or_else(|| {
        Error::failed(
            "there is no free port on 127.0.0.1",
            "Check the loopback interface.",
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Users' machines hold files like this one.
    #[test]
    fn a_record_of_format_1_is_read_whole() {
        let directory = tempfile::tempdir().unwrap();
        let stored = json!({"format": 1, "release": "4.20.1", "awake": false, "ports": {"api": 1, "etcd": 2, "peer": 3}});
        std::fs::write(directory.path().join("plane.json"), stored.to_string()).unwrap();
        assert_eq!(json!(Record::read(directory.path()).unwrap()), stored);
    }
}
