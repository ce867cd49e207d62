//! A fleet as the user asked for it, with every check passed.

use std::{collections::BTreeMap, sync::Arc};

use ipnet::IpNet;
use itertools::Itertools;
use serde_json::Value;

use super::{
    ClusterKind,
    parts::{Machines, ManifestFile, NamedPool, Patch, SecretName},
    settings::{BareMetal, Hosting, InstallConfig, Installation},
};
use crate::{
    api::{
        Id, Kind, Labels, duration::Span, hypershift::control_plane_namespace, kinds,
        release::Wanted, selector::Selector, templates::Topology,
    },
    error::{Finding, Origin},
    platform::{
        Cloud, Defaults,
        settings::{listed, stated},
    },
};

#[derive(Default)]
pub struct Fleet {
    pub name: Option<FleetName>,
    /// Sorted by name.
    pub groups: Vec<Group>,
    pub store: Store,
}

/// The `fleetName` of the values files.
#[derive(Clone, Debug)]
pub struct FleetName {
    pub name: String,
    pub origin: Origin,
}

/// The External Secrets store that holds the logins.
#[derive(Clone, PartialEq, serde::Serialize)]
pub struct Store {
    pub name: String,
    pub kind: String,
}

impl Default for Store {
    fn default() -> Self {
        Self {
            name: "vault-backend".into(),
            kind: kinds::CLUSTER_SECRET_STORE.name.into(),
        }
    }
}

pub struct Group {
    /// Also the name of its cluster set and its Placement.
    pub name: String,
    pub origin: Origin,
    pub namespace: String,
    pub selector: Selector,
    pub decision_strategy: Option<Value>,
    pub submariner: Option<Submariner>,
    /// Sorted by name.
    pub entries: Vec<Entry>,
    pub imported: Vec<Imported>,
    /// The namespace of the Argo CD that gets its clusters.
    pub argo_namespace: Option<String>,
    /// The line of its `helmOverrides`, which only the Helm chart reads.
    pub helm_overrides: Option<Origin>,
    /// False for the stand-in that carries a single cluster into a set. That has no Placement, and
    /// is never pruned.
    pub declared: bool,
}

/// A cluster of which the file keeps only the labels and the set.
pub struct Imported {
    pub name: String,
    pub origin: Origin,
    pub labels: Labels,
}

pub struct Submariner {
    pub origin: Origin,
    pub globalnet: Option<bool>,
    pub gateways: u32,
    pub instance_type: Option<String>,
}

/// A cluster, or a pool of them.
pub struct Entry {
    pub name: String,
    /// What the Helm chart would call it.
    pub chart_name: String,
    pub origin: Origin,
    pub form: Form,
    pub cloud: &'static Cloud,
    pub version: Wanted,
    pub version_origin: Origin,
    pub template: Option<String>,
    pub secrets: SecretSource,
    /// For its ManagedCluster, all but the set label.
    pub labels: Labels,
    /// The built-in defaults that it was completed with.
    pub defaults: Arc<Defaults>,
    pub lines: Lines,
    /// The pod and service ranges.
    pub ranges: Vec<IpNet>,
    /// The keys of `networking` that the user has stated.
    pub stated_networking: Vec<&'static str>,
    pub hindrances: Hindrances,
    pub workers: Machines,
    /// Sorted by name, as are the manifests.
    pub machine_pools: Vec<NamedPool>,
    pub manifests: Vec<Arc<ManifestFile>>,
    /// Of a cluster that Hive installs.
    pub signing_key: Option<SecretName>,
    pub release_image: Option<String>,
    pub hibernate_after: Option<Span>,
    pub protected: Option<bool>,
    pub patches: Vec<Patch>,
}

/// Where the settings of an entry were written.
pub struct Lines {
    whole: Origin,
    /// Without the top-level keys that share the line of the whole, as defaults do.
    keys: Vec<(Box<str>, Origin)>,
}

impl Lines {
    pub fn new(whole: Origin) -> Self {
        Self {
            whole,
            keys: Vec::new(),
        }
    }

    pub fn note(&mut self, path: &str, origin: &Origin) {
        if *origin != self.whole || path.contains('.') {
            self.keys.push((path.into(), origin.clone()));
        }
    }

    fn of(&self, path: &str) -> &Origin {
        if let Some((_, origin)) = self.keys.iter().find(|(key, _)| **key == *path) {
            return origin;
        }
        match path.rsplit_once('.') {
            Some((parent, _)) => self.of(parent),
            None => &self.whole,
        }
    }
}

pub enum Form {
    Deployment(Box<Installation>),
    Pool(Box<Pool>),
    Hosted(Box<Hosting>),
    BareMetal(Box<BareMetal>),
}

pub struct Pool {
    pub installation: Installation,
    /// How many spares it keeps. Unstated leaves an existing pool as it is.
    pub size: Option<u32>,
    pub running_count: Option<u32>,
    pub max_size: Option<u32>,
    pub max_concurrent: Option<u32>,
    pub inventory: Vec<String>,
    pub claim_lifetime: Option<Span>,
    pub claims: Vec<(String, Origin)>,
}

pub enum SecretSource {
    /// An ACM credential.
    Credential(SecretName),
    /// The fleet's store, with the paths that the entry overrides, by their key in the values file.
    Store(BTreeMap<&'static str, String>),
}

impl Fleet {
    /// Its name, which its objects carry as a label.
    pub fn label(&self) -> Option<&str> {
        self.name.as_ref().map(|name| name.name.as_str())
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        let index = self
            .groups
            .binary_search_by(|group| group.name.as_str().cmp(name));
        self.groups.get(index.ok()?)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Group, &Entry)> {
        self.groups
            .iter()
            .flat_map(|group| group.entries.iter().map(move |entry| (group, entry)))
    }
}

/// Why an entry could not be installed. None of it matters to a cluster that is.
pub struct Hindrances {
    pub certain: Vec<Finding>,
    /// What a running cluster may well have come to, such as a single worker.
    pub only_if_new: Vec<Finding>,
}

impl Hindrances {
    pub fn all(&self) -> impl Iterator<Item = Finding> {
        self.certain.iter().chain(&self.only_if_new).cloned()
    }
}

impl Entry {
    /// Whether it states no SSH key, and has no credential that might hold one.
    pub fn is_keyless(&self) -> bool {
        self.ssh_key().is_none() && matches!(self.secrets, SecretSource::Store(_))
    }

    /// Whether the user chose both the pod and the service ranges.
    pub fn states_ranges(&self) -> bool {
        ["clusterNetwork", "serviceNetwork"]
            .iter()
            .all(|key| self.stated_networking.contains(key))
    }

    pub fn cluster_kind(&self) -> ClusterKind {
        match self.form {
            Form::Deployment(_) => ClusterKind::Deployment,
            Form::Pool(_) => ClusterKind::Pool,
            Form::Hosted(_) => ClusterKind::Hosted,
            Form::BareMetal(_) => ClusterKind::BareMetal,
        }
    }

    /// The kind of the object that stands for it.
    pub fn kind(&self) -> Kind {
        self.cluster_kind().api()
    }

    pub fn pool(&self) -> Option<&Pool> {
        if let Form::Pool(pool) = &self.form {
            Some(pool)
        } else {
            None
        }
    }

    pub fn credential(&self, working_namespace: &str) -> Option<Id> {
        let SecretSource::Credential(credential) = &self.secrets else {
            return None;
        };
        Some(credential.id(working_namespace))
    }

    pub fn patch(&self, kind: Kind) -> Option<&Patch> {
        self.patches.iter().find(|patch| patch.kind == kind.name)
    }

    pub fn topology(&self) -> Topology {
        match self.form {
            Form::Deployment(_) | Form::Pool(_) | Form::BareMetal(_) => Topology::Standalone,
            Form::Hosted(_) => Topology::Hosted,
        }
    }

    /// How Hive installs its clusters, if it does.
    pub fn installation(&self) -> Option<&Installation> {
        match &self.form {
            Form::Deployment(installation) => Some(installation),
            Form::Pool(pool) => Some(&pool.installation),
            Form::Hosted(_) | Form::BareMetal(_) => None,
        }
    }

    pub fn hosting(&self) -> Option<&Hosting> {
        match &self.form {
            Form::Hosted(hosting) => Some(hosting),
            _ => None,
        }
    }

    pub fn bare_metal(&self) -> Option<&BareMetal> {
        match &self.form {
            Form::BareMetal(site) => Some(site),
            _ => None,
        }
    }

    /// Every kind has one but the hosted.
    pub fn install_config(&self) -> Option<&InstallConfig> {
        let of_hive = self.installation().map(|it| &it.config);
        of_hive.or(self.bare_metal().map(|it| &it.config))
    }

    /// The line of a top-level key of its install-config or hosted settings, or else of the
    /// settings as a whole.
    pub fn origin_of(&self, key: &str) -> &Origin {
        self.lines.of(key)
    }

    pub fn region(&self) -> Option<&str> {
        match self.installation() {
            Some(installation) => installation.platform.region(),
            None => self.hosting()?.region(),
        }
    }

    pub fn ssh_key(&self) -> Option<&str> {
        match self.install_config() {
            Some(config) => stated(&config.ssh_key),
            None => stated(&self.hosting()?.settings.ssh_key),
        }
    }

    pub fn trust_bundle(&self) -> Option<&str> {
        match self.install_config() {
            Some(config) => config.additional_trust_bundle.as_deref(),
            None => stated(&self.hosting()?.settings.additional_trust_bundle),
        }
    }

    /// A hosted cluster takes its credential's only if it pulls from elsewhere, since one that
    /// comes later replaces every worker.
    pub fn may_have_trust_bundle(&self) -> bool {
        self.hosting().is_none()
            || self.trust_bundle().is_some()
            || self.release_image.is_some()
            || !self.mirrors().is_empty()
    }

    /// Each item has a `source`, and the `mirrors` that serve its images by their digests.
    pub fn mirrors(&self) -> &[Value] {
        match self.install_config() {
            Some(config) => config.mirrors(),
            None => self
                .hosting()
                .map_or(&[], |it| listed(&it.settings.image_digest_sources)),
        }
    }

    /// Why the cluster could not pull this release, if only a digest would reach its mirror.
    pub fn mirror_finding(&self, image: &str) -> Option<Finding> {
        let covers = |source: &&str| {
            image
                .strip_prefix(source)
                .is_some_and(|rest| rest.starts_with(['/', ':']))
        };
        let mut sources = self.mirrors().iter().filter_map(|it| it["source"].as_str());
        let source = sources.find(covers).filter(|_| !image.contains('@'))?;
        let key = if self.release_image.is_some() {
            "releaseImage"
        } else {
            "imageDigestSources"
        };
        Some(self.origin_of(key).finding(
            format!("the release {image} is a tag, and the mirrors of {source} serve only digests"),
            "State `releaseImage` with its digest, as `oc adm release info` prints it.",
        ))
    }

    pub fn architecture(&self) -> &str {
        match (self.install_config(), self.hosting()) {
            (Some(config), _) => config.architecture(),
            (None, hosting) => hosting.map_or("", |it| it.settings.architecture()),
        }
    }

    /// The machines that one cluster starts with. A hosted control plane runs on the hub and has none.
    pub fn machines(&self) -> u64 {
        let first = self
            .install_config()
            .map_or(self.workers.scale.least().into(), InstallConfig::machines);
        let pools = self
            .machine_pools
            .iter()
            .map(|pool| u64::from(pool.machines.scale.least()));
        first + pools.sum::<u64>()
    }

    /// Those that HyperShift and ACM make for a hosted cluster that lives in `home`, for its
    /// control plane and for its agent.
    pub fn derived_namespaces(&self, home: &str) -> Vec<String> {
        if self.hosting().is_none() {
            return Vec::new();
        }
        let agent = format!("{:.57}", format!("klusterlet-{}", self.name));
        vec![control_plane_namespace(home, &self.name), agent]
    }

    /// How many clusters it brings into its group.
    pub fn members(&self) -> usize {
        self.pool().map_or(1, |pool| pool.claims.len())
    }
}

impl Group {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.imported.is_empty()
    }

    /// The first two members whose pod or service ranges overlap, which two clusters of one pool
    /// always do.
    pub fn overlap(&self) -> Option<(&Entry, &Entry, IpNet)> {
        let mut ranges = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.members() > 0) {
            if entry.members() > 1
                && let Some(range) = entry.ranges.first()
            {
                return Some((entry, entry, *range));
            }
            ranges.extend(entry.ranges.iter().map(|range| (*range, entry)));
        }
        // Ranges nest or are disjoint, so if any two overlap, two neighbours do.
        ranges.sort_by_key(|(range, _)| *range);
        for ((outer, a), (inner, b)) in ranges.into_iter().tuple_windows() {
            if outer.contains(&inner) {
                return Some((a, b, inner));
            }
        }
        None
    }

    /// Why its mesh cannot work without Globalnet, if it cannot.
    pub fn overlap_finding(&self, other_remedy: &str) -> Option<Finding> {
        let (a, b, range) = self.overlap()?;
        let who = if a.name == b.name {
            format!("the clusters of pool `{}`", a.name)
        } else {
            format!("`{}` and `{}`", a.name, b.name)
        };
        Some(self.submariner.as_ref()?.origin.finding(
            format!("{who} overlap on {range}, which Submariner cannot route without Globalnet"),
            format!("Give each member its own clusterNetwork and serviceNetwork, {other_remedy}."),
        ))
    }
}
