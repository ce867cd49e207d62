//! A fleet as the user asked for it, with every check passed.

use std::{collections::BTreeMap, fmt};

use ipnet::IpNet;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::{
    api::{Id, Kind, Labels, kinds, release::Wanted, selector::Selector},
    error::Origin,
    platform::Cloud,
    text::count,
    yaml::Node,
};

#[derive(Default)]
pub struct Fleet {
    /// Sorted by name.
    pub groups: Vec<Group>,
    pub store: Store,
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
    /// False for the stand-in that carries a single cluster into a set. That has no Placement, and is never pruned.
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
    /// The whole install-config, or the settings of a hosted cluster.
    pub config: Node,
    /// The pod and service ranges, and whether the user chose both.
    pub ranges: Vec<IpNet>,
    pub states_ranges: bool,
}

pub enum Form {
    Deployment { install_attempts: u32 },
    Pool(Pool),
    Hosted,
}

pub struct Pool {
    /// How many spares it keeps. Unstated leaves an existing pool as it is.
    pub size: Option<u32>,
    pub running_count: Option<u32>,
    pub max_size: Option<u32>,
    pub max_concurrent: Option<u32>,
    pub install_attempts: u32,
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
    pub fn entries(&self) -> impl Iterator<Item = (&Group, &Entry)> {
        self.groups
            .iter()
            .flat_map(|group| group.entries.iter().map(move |entry| (group, entry)))
    }
}

impl Entry {
    /// Whether it states no SSH key, and has no credential that might hold one.
    pub fn is_keyless(&self) -> bool {
        self.config.text("sshKey").is_none() && matches!(self.secrets, SecretSource::Store(_))
    }

    /// The kind of the object that stands for it.
    pub fn kind(&self) -> Kind {
        match self.form {
            Form::Deployment { .. } => kinds::CLUSTER_DEPLOYMENT,
            Form::Pool(_) => kinds::CLUSTER_POOL,
            Form::Hosted => kinds::HOSTED_CLUSTER,
        }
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

    pub fn platform(&self) -> &Node {
        self.config
            .get("platform")
            .and_then(|platform| platform.get(self.cloud.name))
            .unwrap_or(&self.config)
    }

    pub fn workers(&self) -> Option<&Node> {
        let pools = self.config.list("compute");
        self.config.get("workers").or_else(|| {
            pools
                .iter()
                .find(|pool| pool.text("name") == Some("worker"))
        })
    }

    pub fn worker_count(&self) -> u32 {
        self.workers()
            .and_then(|workers| workers.number("replicas"))
            .unwrap_or(0)
    }

    pub fn architecture(&self) -> &str {
        let stated = self
            .config
            .text("controlPlane.architecture")
            .or(self.config.text("workers.architecture"));
        stated.unwrap_or("amd64")
    }

    /// The machines of one cluster. A hosted control plane runs on the hub and has none.
    fn machines(&self) -> u64 {
        let pools = self
            .config
            .list("compute")
            .iter()
            .chain(self.config.get("controlPlane"));
        match self.form {
            Form::Hosted => self.worker_count().into(),
            _ => pools
                .filter_map(|pool| pool.number("replicas"))
                .map(u64::from)
                .sum(),
        }
    }

    /// How many clusters it brings into its group.
    pub fn members(&self) -> usize {
        self.pool().map_or(1, |pool| pool.claims.len())
    }
}

impl Group {
    /// The first two members whose pod or service ranges overlap, which two clusters of one pool always do.
    pub fn overlap(&self) -> Option<(&Entry, &Entry, IpNet)> {
        let members = || self.entries.iter().filter(|entry| entry.members() > 0);
        let twins = members()
            .find(|entry| entry.members() > 1)
            .and_then(|pool| Some((pool, pool, *pool.ranges.first()?)));
        twins.or_else(|| {
            let ranges =
                members().flat_map(|entry| entry.ranges.iter().map(move |range| (*range, entry)));
            // Ranges nest or are disjoint, so if any two overlap, two neighbours do.
            let mut neighbours = ranges.sorted_by_key(|(range, _)| *range).tuple_windows();
            neighbours.find_map(|((outer, a), (inner, b))| {
                outer.contains(&inner).then_some((a, b, inner))
            })
        })
    }
}

/// The bill, before the install.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// Those that will run.
    pub clusters: u64,
    pub machines: u64,
    /// Installed, then stopped. Their disks still cost money.
    pub hibernating_spares: u64,
}

impl Totals {
    /// `live` is the size and running count of the pool on the hub, for what the entry leaves unstated.
    pub fn of_entry(group: &Group, entry: &Entry, live: Option<(u32, u32)>) -> Self {
        let (live_size, live_running) = live.unwrap_or_default();
        let (spares, running) = entry.pool().map_or((0, 0), |pool| {
            let spares = pool.size.unwrap_or(live_size);
            (
                spares,
                pool.running_count.unwrap_or(live_running).min(spares),
            )
        });
        let has_gateways = entry.cloud.has_gateway_machines && !matches!(entry.form, Form::Hosted);
        let gateways = group
            .submariner
            .as_ref()
            .filter(|_| has_gateways)
            .map_or(0, |mesh| u64::from(mesh.gateways));
        let members = entry.members() as u64;
        let clusters = members + u64::from(running);
        let machines = clusters
            .saturating_mul(entry.machines())
            .saturating_add(members * gateways);
        Self {
            clusters,
            machines,
            hibernating_spares: (spares - running).into(),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.clusters += other.clusters;
        self.machines = self.machines.saturating_add(other.machines);
        self.hibernating_spares += other.hibernating_spares;
    }

    pub fn of(fleet: &Fleet) -> Self {
        let mut totals = Self::default();
        fleet
            .entries()
            .for_each(|(group, entry)| totals.absorb(Self::of_entry(group, entry, None)));
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} will run, on {}",
            count(self.clusters, "cluster"),
            count(self.machines, "machine")
        )?;
        match self.hibernating_spares {
            0 => Ok(()),
            spares => write!(
                f,
                "; {} will be installed and hibernate",
                count(spares, "pool spare")
            ),
        }
    }
}
