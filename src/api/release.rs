//! OpenShift versions, and the image sets that stand for them.

use std::{fmt, str::FromStr};

pub use semver::Version;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Object, Policy, Snapshot, hive::ClusterImageSet, kinds, specs};

pub const PUBLIC_REGISTRY: &str = "quay.io/";

/// The first two numbers of a version.
pub type Minor = (u64, u64);

/// A version as a template or a user states it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Wanted {
    /// The newest patch release of a major and minor.
    Minor(u64, u64),
    Exact(Version),
}

impl Wanted {
    pub fn admits(&self, version: &Version) -> bool {
        match self {
            Self::Minor(..) => self.minor() == (version.major, version.minor) && is_stable(version),
            Self::Exact(exact) => exact == version,
        }
    }

    pub fn minor(&self) -> (u64, u64) {
        match self {
            Self::Minor(major, minor) => (*major, *minor),
            Self::Exact(version) => (version.major, version.minor),
        }
    }

    /// The newest of `offered` that it admits.
    pub fn pick(&self, offered: impl IntoIterator<Item = Version>) -> Option<Version> {
        offered
            .into_iter()
            .filter(|version| self.admits(version))
            .max()
    }

    /// Whether it is older than `other`, whichever patch releases are picked.
    pub fn precedes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(version), Self::Exact(other)) => version < other,
            _ => self.minor() < other.minor(),
        }
    }
}

/// Every release of OKD has a suffix, and its candidates have `ec` or `rc` in that.
fn is_stable(version: &Version) -> bool {
    let is_candidate = version
        .pre
        .split('.')
        .any(|part| matches!(part, "ec" | "rc"));
    version.pre.is_empty() || (version.pre.starts_with("okd") && !is_candidate)
}

impl FromStr for Wanted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let minor = || {
            bare.split_once('.').and_then(|(major, minor)| {
                Some(Self::Minor(major.parse().ok()?, minor.parse().ok()?))
            })
        };
        let exact = bare
            .parse::<Version>()
            .ok()
            .filter(|version| version.build.is_empty())
            .map(Self::Exact);
        let plausible = |wanted: &Self| matches!(wanted.minor(), (4..100, 0..1000));
        exact
            .or_else(minor)
            .filter(plausible)
            .ok_or_else(|| format!("`{text}` is not an OpenShift version such as 4.20.1"))
    }
}

impl TryFrom<String> for Wanted {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Wanted> for String {
    fn from(wanted: Wanted) -> Self {
        wanted.to_string()
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Minor(major, minor) => write!(f, "{major}.{minor}"),
            Self::Exact(version) => write!(f, "{version}"),
        }
    }
}

/// A version, and how to install it.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub version: Version,
    pub image_set: String,
    pub image: String,
}

/// Starts the name of an image set that was made for a `releaseImage`.
const STATED: &str = "acm-provision-";
const RELEASE_TAG: &str = "releaseTag";
const ARCHITECTURES: [&str; 7] = [
    "multi", "x86-64", "x86_64", "aarch64", "arm64", "ppc64le", "s390x",
];

/// Splits `4.20.1-multi` into its version and architecture.
fn split_tag(tag: &str) -> Option<(Version, Option<&'static str>)> {
    let suffixed = ARCHITECTURES
        .iter()
        .find_map(|name| Some((tag.strip_suffix(name)?.strip_suffix('-')?, Some(*name))));
    let (version, architecture) = suffixed.unwrap_or((tag, None));
    Some((version.parse().ok()?, architecture))
}

pub fn version_of_image(image: &str) -> Option<Version> {
    Some(split_tag(image.rsplit_once(':')?.1)?.0)
}

/// From the name that ACM gives an image set.
pub fn version_of_image_set(name: &str) -> Option<Version> {
    Some(split_tag(tag_in_name(name)?)?.0)
}

fn tag_in_name(name: &str) -> Option<&str> {
    Some(name.strip_prefix("img")?.trim_end_matches("-appsub"))
}

impl ClusterImageSet {
    /// Newer hubs name the image by digest, which leaves only the label and the name to go by.
    fn tag(&self) -> Option<(Version, Option<&'static str>)> {
        let image_tag = self.spec.release_image.rsplit_once(':').map(|(_, tag)| tag);
        [
            self.metadata.label(RELEASE_TAG),
            image_tag,
            tag_in_name(self.name()),
        ]
        .into_iter()
        .flatten()
        .find_map(split_tag)
    }

    pub fn version(&self) -> Option<Version> {
        Some(self.tag()?.0)
    }
}

/// Whether a cluster can go from one version to the other in one upgrade.
pub fn is_one_step(from: &Version, to: &Version) -> bool {
    to > from && to.major == from.major && to.minor - from.minor <= 1
}

impl Release {
    /// The public multi-architecture release, or OKD's.
    pub fn public(version: Version) -> Self {
        let (repository, tag) = match version.pre.contains("okd") {
            false => (
                "openshift-release-dev/ocp-release",
                format!("{version}-multi"),
            ),
            true if version.pre.contains("okd-scos") => ("okd/scos-release", version.to_string()),
            true => ("openshift/okd", version.to_string()),
        };
        Self {
            image_set: format!("img{tag}").to_lowercase(),
            image: format!("{PUBLIC_REGISTRY}{repository}:{tag}"),
            version,
        }
    }

    /// An image that an entry states. Its set is named after it, and offered to no other entry.
    pub fn stated(version: Version, image: &str) -> Self {
        let digest = hex::encode(&Sha256::digest(image)[..4]);
        Self {
            image_set: format!("{STATED}{version}-{digest}").to_lowercase(),
            image: image.into(),
            version,
        }
    }

    pub fn is_stated(&self) -> bool {
        self.image_set.starts_with(STATED)
    }

    pub fn image_set(&self) -> Object {
        let spec = specs::ClusterImageSet {
            release_image: &self.image,
        };
        let set = Object::with_spec(kinds::CLUSTER_IMAGE_SET.named(&self.image_set), &spec)
            .policy(Policy::Seed);
        match self.is_stated() {
            true => set
                .label("visible", "false")
                .label(RELEASE_TAG, &self.version.to_string()),
            false => set.label("visible", "true"),
        }
    }
}

/// The releases that a hub has image sets for, the best for each version first.
#[derive(Default)]
pub struct Releases(Vec<(Release, Option<&'static str>)>);

impl Releases {
    pub fn on(hub: &Snapshot) -> Self {
        let mut sets: Vec<_> = hub
            .all::<ClusterImageSet>()
            .filter(|set| !set.name().starts_with(STATED))
            .filter_map(|set| Some((set, set.tag()?)))
            .collect();
        // A set that someone added by hand, for a mirror say, beats those that ACM syncs.
        sets.sort_by_key(|(set, (_, architecture))| {
            (
                set.name().ends_with("-appsub"),
                *architecture != Some("multi"),
            )
        });
        let release = |set: &ClusterImageSet, version| Release {
            version,
            image_set: set.name().into(),
            image: set.spec.release_image.clone(),
        };
        Self(
            sets.into_iter()
                .map(|(set, (version, architecture))| (release(set, version), architecture))
                .collect(),
        )
    }

    /// Those that install on machines of `architecture`, as an install-config spells it.
    fn fitting(&self, architecture: &str) -> impl Iterator<Item = &Release> {
        let fits = move |built_for: Option<&str>| match built_for {
            None | Some("multi") => true,
            Some("x86-64" | "x86_64") => architecture == "amd64",
            Some("aarch64") => architecture == "arm64",
            Some(other) => architecture == other,
        };
        self.0
            .iter()
            .filter(move |(_, built_for)| fits(*built_for))
            .map(|(release, _)| release)
    }

    pub fn versions(&self, architecture: &str) -> impl Iterator<Item = Version> {
        self.fitting(architecture)
            .map(|release| release.version.clone())
    }

    pub fn find(&self, version: &Version, architecture: &str) -> Option<&Release> {
        self.fitting(architecture)
            .find(|release| release.version == *version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minor_picks_its_newest_stable_patch() {
        let offered = ["4.20.9", "4.20.10", "4.20.11-rc.1", "4.21.0", "4.2.0"]
            .map(|text| text.parse().unwrap());
        assert_eq!(
            "4.20"
                .parse::<Wanted>()
                .unwrap()
                .pick(offered)
                .unwrap()
                .to_string(),
            "4.20.10"
        );
        assert!(
            ["4", "latest", "4.x", "1.30.2", "4.20.1+a"]
                .iter()
                .all(|text| text.parse::<Wanted>().is_err())
        );
    }

    #[test]
    fn image_sets_are_found_by_tag_label_or_name_and_must_fit_the_machines() {
        let releases = Releases::on(&Snapshot::of(
            "{kind: ClusterImageSet, metadata: {name: img4.20.1-multi-appsub}, spec: {releaseImage: 'q@sha256:ab'}}\n---\n\
             {kind: ClusterImageSet, metadata: {name: mirror}, spec: {releaseImage: 'm:5000/r:4.20.1-x86_64'}}\n---\n\
             {kind: ClusterImageSet, metadata: {name: z, labels: {releaseTag: 4.22.0-multi}}, spec: {releaseImage: q}}",
        ));
        let find = |version: &str, machines| {
            releases
                .find(&version.parse().unwrap(), machines)
                .map(|r| r.image_set.as_str())
        };
        assert_eq!(find("4.20.1", "amd64"), Some("mirror"));
        assert_eq!(find("4.20.1", "arm64"), Some("img4.20.1-multi-appsub"));
        assert_eq!(
            (find("4.22.0", "amd64"), find("4.20.2", "amd64")),
            (Some("z"), None)
        );
    }
}
