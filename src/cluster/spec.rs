//! A fleet as the user asked for it, with every check passed.

use std::{collections::BTreeMap, sync::Arc};

use ipnet::IpNet;
use itertools::Itertools;
use serde_json::Value;

use super::{
    ClusterKind,
    settings::{Hosting, Installation},
};
use crate::{
    api::{
        Id, Kind, Labels, hypershift::control_plane_namespace, kinds, release::Wanted,
        selector::Selector, templates::Topology,
    },
    error::{Finding, Origin},
    platform::{Cloud, Defaults, settings::stated},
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
#[derive(Clone)]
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
    /// False for the stand-in that carries a single cluster into a set. That has no Placement, and
    /// is never pruned.
    pub declared: bool,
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
    /// The pod and service ranges, and whether the user chose both.
    pub ranges: Vec<IpNet>,
    pub states_ranges: bool,
    pub hindrances: Hindrances,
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
}

pub struct Pool {
    pub installation: Installation,
    /// How many spares it keeps. Unstated leaves an existing pool as it is.
    pub size: Option<u32>,
    pub running_count: Option<u32>,
    pub max_size: Option<u32>,
    pub max_concurrent: Option<u32>,
    pub inventory: Vec<String>,
    pub claims: Vec<(String, Origin)>,
}

pub enum SecretSource {
    /// An ACM credential, in the working namespace unless it names another.
    Credential {
        namespace: Option<String>,
        name: String,
        origin: Origin,
    },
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

    pub fn cluster_kind(&self) -> ClusterKind {
        match self.form {
            Form::Deployment(_) => ClusterKind::Deployment,
            Form::Pool(_) => ClusterKind::Pool,
            Form::Hosted(_) => ClusterKind::Hosted,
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
        let SecretSource::Credential {
            namespace, name, ..
        } = &self.secrets
        else {
            return None;
        };
        Some(kinds::SECRET.id(namespace.as_deref().unwrap_or(working_namespace), name))
    }

    pub fn topology(&self) -> Topology {
        match self.form {
            Form::Deployment(_) | Form::Pool(_) => Topology::Standalone,
            Form::Hosted(_) => Topology::Hosted,
        }
    }

    /// How Hive installs its clusters, unless it is hosted.
    pub fn installation(&self) -> Option<&Installation> {
        match &self.form {
            Form::Deployment(installation) => Some(installation),
            Form::Pool(pool) => Some(&pool.installation),
            Form::Hosted(_) => None,
        }
    }

    pub fn hosting(&self) -> Option<&Hosting> {
        match &self.form {
            Form::Hosted(hosting) => Some(hosting),
            Form::Deployment(_) | Form::Pool(_) => None,
        }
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
        match self.installation() {
            Some(installation) => stated(&installation.config.ssh_key),
            None => stated(&self.hosting()?.settings.ssh_key),
        }
    }

    pub fn worker_count(&self) -> u32 {
        let workers = match self.hosting() {
            Some(hosting) => hosting.settings.workers.as_ref(),
            None => self.installation().and_then(Installation::workers),
        };
        workers.and_then(|workers| workers.replicas).unwrap_or(0)
    }

    pub fn architecture(&self) -> &str {
        match &self.form {
            Form::Deployment(installation) => installation.architecture(),
            Form::Pool(pool) => pool.installation.architecture(),
            Form::Hosted(hosting) => hosting.settings.architecture(),
        }
    }

    /// The machines of one cluster. A hosted control plane runs on the hub and has none.
    pub fn machines(&self) -> u64 {
        match self.installation() {
            Some(installation) => installation.machines(),
            None => self.worker_count().into(),
        }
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
