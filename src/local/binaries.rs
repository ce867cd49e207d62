//! The pinned control-plane binaries: from the cache, from conda-forge, or from a folder that the
//! user names.

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use sha2::{Digest, Sha256};

use super::{files, files::Lock};
use crate::{
    api::release::Version,
    error::{Error, Result},
    events::Events,
    text::with_causes,
};

pub const ETCD: &str = "etcd";
pub const API_SERVER: &str = "kube-apiserver";
pub const CONTROLLERS: &str = "kube-controller-manager";

/// Names a folder that holds the three programs, in itself or in a subfolder for each minor, such
/// as `1.33`.
pub const FOLDER_VARIABLE: &str = "ACM_PROVISION_BINARIES";
/// Names a conda channel, or the URL of a mirror, to use in place of conda-forge.
pub const CHANNEL_VARIABLE: &str = "ACM_PROVISION_CHANNEL";

struct Package {
    name: &'static str,
    extension: &'static str,
    sha256: &'static str,
    bytes: usize,
}

const fn conda(name: &'static str, bytes: usize, sha256: &'static str) -> Package {
    Package {
        name,
        extension: "conda",
        sha256,
        bytes,
    }
}

const ETCD_PACKAGE: Package = Package {
    extension: "tar.bz2",
    ..conda(
        "etcd-3.4.16-ha8f183a_0",
        23_939_076,
        "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    )
};

const OLDEST: u64 = 29;
const KUBERNETES: [Package; 6] = [
    conda(
        "kubernetes-server-1.29.4-hca7a7c1_0",
        72_923_860,
        "5faca8d0481bde579f00d1fda0b4a97e0b33f36526a9ea1188a75a0fbfe381d3",
    ),
    conda(
        "kubernetes-server-1.30.3-haa56f51_0",
        70_107_619,
        "f56586392571c56af013cdf364167ae8dc7d7ab93acc06bab90d5133f62a60f6",
    ),
    conda(
        "kubernetes-server-1.31.4-h6d84b8b_0",
        64_643_914,
        "ff4ff75dcfa1b8642d89129c31eca5b10898364553d1e4a8815766a5e8a636f8",
    ),
    conda(
        "kubernetes-server-1.32.3-h6d84b8b_0",
        65_924_878,
        "2eef4c59ad4505b7b42c3e5aff72bb62fffa1d1c58f8ed8c90a339ff5f58cf6d",
    ),
    conda(
        "kubernetes-server-1.33.4-hc050d84_0",
        73_267_196,
        "a961963d4f91b4763933e3ca79fe67572a9a3a3826b1dfea4e159d0aca2f4cb9",
    ),
    conda(
        "kubernetes-server-1.34.3-h6950dcc_0",
        62_080_794,
        "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    ),
];
const NEWEST: u64 = OLDEST + KUBERNETES.len() as u64 - 1;
/// OpenShift 4.y is Kubernetes 1.(y+13).
const OPENSHIFT_OFFSET: u64 = 13;

/// The minors of OpenShift 4 that have their own Kubernetes here.
pub const OPENSHIFT_MINORS: std::ops::RangeInclusive<u64> =
    OLDEST - OPENSHIFT_OFFSET..=NEWEST - OPENSHIFT_OFFSET;

/// The release whose Kubernetes a new hub runs.
pub fn hub_release() -> Version {
    Version::new(4, *OPENSHIFT_MINORS.end(), 0)
}

/// The minor of Kubernetes 1 that stands in for a release: its own, or the nearest that is pinned.
pub fn kubernetes_minor(release: &Version) -> u64 {
    if release.major > 4 {
        NEWEST
    } else {
        release
            .minor
            .saturating_add(OPENSHIFT_OFFSET)
            .clamp(OLDEST, NEWEST)
    }
}

pub struct Binaries {
    pub etcd: PathBuf,
    pub api_server: PathBuf,
    pub controllers: PathBuf,
}

impl Binaries {
    pub async fn for_release(release: &Version, events: &Events) -> Result<Self> {
        let minor = kubernetes_minor(release);
        if let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty())
        {
            return Self::in_folder(
                &std::path::absolute(&folder).map_err(Error::io(Path::new(&folder)))?,
                minor,
            );
        }
        let kubernetes = KUBERNETES[(minor - OLDEST) as usize]
            .unpacked(&[API_SERVER, CONTROLLERS], events)
            .await?;
        let etcd = ETCD_PACKAGE.unpacked(&[ETCD], events).await?;
        Ok(Self {
            etcd: etcd.join(ETCD),
            api_server: kubernetes.join(API_SERVER),
            controllers: kubernetes.join(CONTROLLERS),
        })
    }

    fn in_folder(folder: &Path, minor: u64) -> Result<Self> {
        let find = |program: &str| {
            let places = [
                folder.join(format!("1.{minor}")).join(program),
                folder.join(program),
            ];
            places.into_iter().find(|path| path.is_file()).ok_or_else(|| {
                let remedy = format!("Put {ETCD}, {API_SERVER} and {CONTROLLERS} there, or unset {FOLDER_VARIABLE}.");
                Error::usage(format!("{} has no {program}", folder.display()), remedy)
            })
        };
        Ok(Self {
            etcd: find(ETCD)?,
            api_server: find(API_SERVER)?,
            controllers: find(CONTROLLERS)?,
        })
    }
}

impl Package {
    /// The directory with its programs, which appears in the cache only when it is whole.
    async fn unpacked(&self, programs: &'static [&str], events: &Events) -> Result<PathBuf> {
        let cache = files::directory(|base| Some(etcetera::BaseStrategy::cache_dir(base)))?;
        let target = cache.join(self.name);
        let is_whole = || {
            programs
                .iter()
                .all(|program| target.join(program).is_file())
        };
        if is_whole() {
            return Ok(target);
        }
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            let remedy = format!(
                "Put {ETCD}, {API_SERVER} and {CONTROLLERS} in a folder, and name it in {FOLDER_VARIABLE}."
            );
            return Err(Error::failed(
                "the local hub's binaries are pinned only for Linux on x86-64",
                remedy,
            ));
        }
        let _lock = Lock::take(&cache).await?;
        if !is_whole() {
            let scratch = cache.join("partial");
            let result = self.fetch_into(&scratch, &target, programs, events).await;
            files::remove_dir(&scratch)?;
            result?;
        }
        Ok(target)
    }

    async fn fetch_into(
        &self,
        scratch: &Path,
        target: &Path,
        programs: &'static [&str],
        events: &Events,
    ) -> Result<()> {
        [scratch, target]
            .into_iter()
            .try_for_each(files::remove_dir)?;
        let (archive, kept) = (
            scratch.join(format!("{}.{}", self.name, self.extension)),
            scratch.join("kept"),
        );
        std::fs::create_dir_all(&kept).map_err(Error::io(&kept))?;
        let remedy = format!(
            "Run the same command again. Without a network, name a mirror in {CHANNEL_VARIABLE} or a folder in {FOLDER_VARIABLE}."
        );
        let download = (|| self.download(&archive, events))
            .retry(ExponentialBuilder::new().with_max_times(2))
            .await;
        let digest = download.map_err(|error| {
            Error::failed(
                format!("cannot download {}: {}", self.name, with_causes(&*error)),
                &remedy,
            )
        })?;
        if digest != self.sha256 {
            let problem = format!(
                "the download of {} is corrupt: its SHA-256 is {digest}, not {}",
                self.name, self.sha256
            );
            return Err(Error::failed(problem, remedy));
        }
        let (all, done) = (scratch.join("all"), target.to_owned());
        let unpack = move || {
            rattler_package_streaming::fs::extract(&archive, &all)
                .map_err(std::io::Error::other)?;
            programs.iter().try_for_each(|program| {
                std::fs::rename(all.join("bin").join(program), kept.join(program))
            })?;
            std::fs::rename(kept, done)
        };
        tokio::task::spawn_blocking(unpack)
            .await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(Error::io(target))
    }

    /// Returns the SHA-256 of what came.
    async fn download(
        &self,
        archive: &Path,
        events: &Events,
    ) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
        let channel = std::env::var(CHANNEL_VARIABLE)
            .ok()
            .filter(|name| !name.is_empty())
            .unwrap_or("conda-forge".into());
        let channel = Channel::from_str(
            channel,
            &ChannelConfig::default_with_root_dir(std::env::temp_dir()),
        )?;
        let url = channel
            .platform_url(Subdir::Linux64)
            .join(&format!("{}.{}", self.name, self.extension))?;
        let patience = Duration::from_secs(30);
        let client = reqwest::Client::builder()
            .connect_timeout(patience)
            .read_timeout(patience)
            .build()?;
        // A mirror's URL may hold a token.
        let mut response = client
            .get(url)
            .send()
            .await
            .and_then(reqwest::Response::error_for_status)
            .map_err(reqwest::Error::without_url)?;
        events.step(format!(
            "Downloading {} ({} MB)",
            self.name,
            self.bytes / 1_000_000
        ));
        let task = events.task("Downloading", self.bytes).in_bytes();
        let (mut file, mut digest, mut received) =
            (std::fs::File::create(archive)?, Sha256::new(), 0);
        while received <= self.bytes {
            let Some(chunk) = response
                .chunk()
                .await
                .map_err(reqwest::Error::without_url)?
            else {
                break;
            };
            file.write_all(&chunk)?;
            digest.update(&chunk);
            received += chunk.len();
            task.update(received, "");
        }
        Ok(hex::encode(digest.finalize()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_runs_as_its_own_kubernetes_or_the_nearest_pinned() {
        let minors = ["4.12.49", "4.16.0", "4.20.1", "4.21.0", "4.22.0", "5.0.0"]
            .map(|text| kubernetes_minor(&text.parse().unwrap()));
        assert_eq!(minors, [29, 29, 33, 34, 34, 34]);
        assert!(
            (OLDEST..)
                .zip(&KUBERNETES)
                .all(|(minor, package)| package.name.contains(&format!("-1.{minor}.")))
        );
    }
}
