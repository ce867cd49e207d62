//! What is in a cluster set, and where it is bound.

use crate::{
    api::{Id, Kind, Query, Read, Snapshot, kinds, ocm::ClusterSet},
    error::{COMMAND, Error, Finding, Result},
    text::near_miss,
};

/// The kinds that can be in a set.
pub const MEMBER_KINDS: [Kind; 4] = [
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_DEPLOYMENT,
    kinds::CLUSTER_POOL,
    kinds::CLUSTER_CLAIM,
];

/// Members and bindings: all, or those of the working namespace for a user who may not list all.
pub fn reads(hub: &Snapshot, namespace: &str) -> Vec<Read> {
    let mut reads = vec![Read::Visible(kinds::MANAGED_CLUSTER)];
    let namespaced = MEMBER_KINDS.into_iter().filter(|kind| kind.namespaced);
    for kind in namespaced.chain([kinds::CLUSTER_SET_BINDING]) {
        let query = Query::all(kind).metadata();
        reads.push(match hub.is_denied(query.clone()) {
            true => query.within(namespace).into(),
            false => query.into(),
        });
    }
    reads
}

/// What [`existing`] needs next.
pub fn set_reads(hub: &Snapshot, name: &str) -> Vec<Read> {
    let id = kinds::CLUSTER_SET.named(name);
    match hub.is_absent(&id) {
        true => vec![Read::Visible(id.kind)],
        false => vec![id.into()],
    }
}

/// No webhook checks that a set exists, so a typo would go unnoticed.
pub fn existing<'a>(hub: &'a Snapshot, name: &str) -> Result<&'a ClusterSet> {
    if let Some(set) = hub.known("", name).map_err(Finding::refusal)? {
        return Ok(set);
    }
    let names = hub.all_live(kinds::CLUSTER_SET).map(|it| &*it.meta.name);
    let remedy = match near_miss(name, names) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("Create it with `{COMMAND} clusterset create {name}`."),
    };
    Err(Error::failed(
        format!("there is no cluster set `{name}`"),
        remedy,
    ))
}

pub fn members_of(set: &ClusterSet, hub: &Snapshot) -> Vec<Id> {
    let mut members = Vec::new();
    for kind in MEMBER_KINDS {
        // A selector picks only among ManagedClusters.
        if set.is_exclusive() || kind == kinds::MANAGED_CLUSTER {
            let held = hub.all_live(kind).filter(|live| set.holds(&live.meta));
            members.extend(held.map(|live| live.id(kind)));
        }
    }
    members
}

pub fn bindings_of(set: &str, hub: &Snapshot) -> Vec<Id> {
    let kind = kinds::CLUSTER_SET_BINDING;
    let bindings = hub.namesakes(kind, set).into_iter();
    bindings.map(|live| live.id(kind)).collect()
}
