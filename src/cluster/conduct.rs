//! What each kind of cluster must answer, and the pieces that its answers are made of.

use std::{
    collections::{HashMap, HashSet},
    sync::OnceLock,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{ClusterId, Row};
use crate::{
    api::{Id, Kind, Meta, Read, Snapshot, hive::ClusterDeployment, kinds, labels},
    error::Finding,
};

/// One kind of cluster. Each has a file that fills this in, and a row in `table.rs`.
pub struct Conduct {
    /// The kinds that its state is read from, beside its own.
    pub state_kinds: &'static [Kind],
    /// The kinds of what we write for it, and remove once it is gone.
    pub belongings: &'static [Kind],
    /// What its state needs next.
    pub state_reads: fn(&Snapshot, &ClusterId) -> Vec<Read>,
    pub row: fn(&Census, &Meta) -> Row,
    /// What its teardown needs next, beside what every teardown reads.
    pub teardown_reads: fn(&Snapshot, &ClusterId) -> Vec<Read>,
    /// How it goes, or why it must not. The set holds all that goes in the same run.
    pub dismantle: fn(&Census, &ClusterId, &HashSet<ClusterId>) -> Result<Dismantling, Finding>,
}

/// The steps that end a cluster itself. Its belongings go after them.
pub struct Dismantling {
    /// A claimed cluster goes as its claim.
    pub subject: ClusterId,
    pub fate: Fate,
    /// How many machines go, if the hub tells.
    pub machines: Option<u64>,
    pub stages: Vec<Stage>,
    /// An annotation that the subject must have as "true" before it is deleted.
    pub mark: Option<&'static str>,
}

/// What a teardown means for the cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    Destroyed,
    /// A hosted cluster is destroyed, and the infrastructure that it was given stays.
    DestroyedAsGuest,
    /// Hive lets go of it, and its cloud resources stay.
    Forgotten,
    /// The hub lets go of its hosts, and does not wipe them.
    Abandoned,
    Detached,
    /// A claim that has no cluster.
    Withdrawn,
    /// A claim, with the cluster of this name.
    Released(String),
    /// A pool, with this many spares.
    Dissolved(usize),
}

/// No flag gets past it.
pub fn check_not_protected(id: &Id, meta: &Meta) -> Result<(), Finding> {
    if !meta.is_protected() {
        return Ok(());
    }
    let Id {
        kind,
        namespace,
        name,
    } = id;
    let unprotect = format!(
        "kubectl annotate -n {namespace} {} {name} {}-",
        kind.name.to_lowercase(),
        labels::PROTECTED
    );
    Err(Finding::new(
        format!("cluster {name} is protected against deletion"),
        format!(
            "If you mean it, give its entry `protected: false` and apply that first. Without an entry, run `{unprotect}`."
        ),
    ))
}

#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub deletes: Vec<Id>,
    /// What must be gone before the next stage.
    pub awaits: Vec<Id>,
}

impl Stage {
    pub fn delete(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            deletes: ids.into_iter().collect(),
            awaits: Vec::new(),
        }
    }

    pub fn delete_and_await(ids: impl IntoIterator<Item = Id>) -> Self {
        let deletes = ids.into_iter().collect_vec();
        Self {
            awaits: deletes.clone(),
            deletes,
        }
    }

    pub fn awaiting(mut self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.awaits.extend(ids);
        self
    }
}

/// A snapshot, with the indexes that keep work on many clusters linear.
pub struct Census<'a> {
    pub hub: &'a Snapshot,
    members: OnceLock<HashMap<Id, Vec<&'a ClusterDeployment>>>,
    guests: OnceLock<HashMap<&'a str, Vec<&'a str>>>,
}

impl<'a> Census<'a> {
    pub fn new(hub: &'a Snapshot) -> Self {
        Self {
            hub,
            members: OnceLock::new(),
            guests: OnceLock::new(),
        }
    }

    /// A pool's clusters, claimed or spare.
    pub fn members(&self, pool: &Id) -> &[&'a ClusterDeployment] {
        let members = self.members.get_or_init(|| {
            let all = self.hub.all::<ClusterDeployment>();
            all.filter_map(|member| Some((member.pool()?, member)))
                .into_group_map()
        });
        members.get(pool).map_or(&[], Vec::as_slice)
    }

    /// The clusters whose control planes run on this one.
    pub fn guests(&self, host: &str) -> &[&'a str] {
        let guests = self.guests.get_or_init(|| {
            let all = self.hub.all_live(kinds::MANAGED_CLUSTER).map(|it| &it.meta);
            all.filter_map(|meta| Some((meta.annotation(labels::HOSTING_CLUSTER)?, &*meta.name)))
                .into_group_map()
        });
        guests.get(host).map_or(&[], Vec::as_slice)
    }
}
