//! Removing clusters in the order that leaks nothing. No finalizer is ever stripped.

mod prune;
mod removal;

use std::time::Duration;

use itertools::Itertools;
pub use prune::prunable;
pub use removal::Removal;
use serde_json::json;

use super::cluster;
use crate::{
    api::{Id, Kind, Snapshot, hive::ClusterDeployment, kinds, labels},
    cluster::state::Cluster,
    error::{Error, Result},
    hub::{
        Hub, Query, Right,
        engine::{Action, Change},
    },
};

/// Keeps ACM from deleting a namespace along with its cluster.
const RETAIN_NAMESPACE: &str = "open-cluster-management.io/retain-namespace";

/// Of these, removal needs only to know which belong to an entry.
const BELONGINGS: [Kind; 6] = [
    kinds::NAMESPACE,
    kinds::SECRET,
    kinds::EXTERNAL_SECRET,
    kinds::NODE_POOL,
    kinds::MACHINE_POOL,
    kinds::KLUSTERLET_ADDON_CONFIG,
];
/// The kinds that stand for clusters, or may share a namespace with one.
const OWNERS: [Kind; 5] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::HOSTED_CLUSTER,
    kinds::CLUSTER_POOL,
    kinds::CLUSTER_CLAIM,
    kinds::MANAGED_CLUSTER,
];

/// The clusters, their Submariner objects, and the belongings that `selector` finds.
fn queries(selector: &str) -> Vec<Query> {
    let belongings = BELONGINGS.map(|kind| Query::all(kind).labelled(selector).metadata());
    let mesh = [kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG]
        .map(|kind| Query::all(kind).named(removal::SUBMARINER).metadata());
    OWNERS
        .map(Query::all)
        .into_iter()
        .chain(belongings)
        .chain(mesh)
        .collect()
}

/// How to remove the cluster, claim or pool of this name, or what an interrupted removal left of it.
pub async fn plan(hub: &Hub, name: &str) -> Result<Option<Removal>> {
    let found = cluster::locate(hub, name).await?;
    let id = found.as_ref().map(|found| found.id.clone());
    let home = found
        .as_ref()
        .and_then(|found| Some(found.cluster()?.name.to_owned()))
        .unwrap_or_else(|| name.into());
    let mut inventory = found.map(|found| found.inventory).unwrap_or_default();
    let wanted = queries(&format!("{}={name}", labels::ENTRY));
    let denied = hub.survey_into(&mut inventory, wanted.clone()).await?;
    let near = wanted.into_iter().filter(|query| {
        query.kind.namespaced && denied.iter().any(|(kind, _)| *kind == query.kind)
    });
    let namespaces = [Some(&home), id.as_ref().map(|id| &id.namespace)]
        .into_iter()
        .flatten()
        .filter(|name| !name.is_empty())
        .dedup();
    hub.survey_into(
        &mut inventory,
        near.cartesian_product(namespaces)
            .map(|(query, namespace)| query.within(namespace))
            .collect_vec(),
    )
    .await?;
    hub.load(&mut inventory, [kinds::NAMESPACE.named(&home)])
        .await?;
    let removal =
        removal::Planner::new(&inventory).remove(name, id.as_ref(), &Default::default())?;
    check_rights(hub, removal.as_slice())
        .await
        .map(|()| removal)
}

/// A refusal half-way would leave a cluster detached and still running.
async fn check_rights(hub: &Hub, removals: &[Removal]) -> Result<()> {
    let doomed = removals
        .iter()
        .flat_map(|removal| &removal.stages)
        .flat_map(|stage| &stage.deletes);
    Error::unless_allowed(
        hub.missing_rights(
            doomed
                .map(|(id, _)| Right::to("delete", id.clone()))
                .collect_vec(),
        )
        .await?,
    )
}

/// Each removal goes through its stages by itself, so that one that is stuck holds up no other.
pub async fn run(hub: &Hub, mut removals: Vec<Removal>) -> Result<Vec<Change>> {
    let doomed = removals
        .iter()
        .flat_map(|removal| &removal.stages)
        .flat_map(|stage| &stage.deletes);
    let changes = doomed
        .map(|(id, _)| Change {
            object: id.clone(),
            action: Action::Deleted,
        })
        .collect();
    if hub.dry_run || removals.is_empty() {
        return Ok(changes);
    }
    let retain = |id: Id| async move {
        hub.patch(
            &id,
            json!({"metadata": {"annotations": {RETAIN_NAMESPACE: ""}}}),
        )
        .await
    };
    hub.each(
        removals
            .iter()
            .filter_map(|removal| removal.retained.clone())
            .collect_vec(),
        retain,
    )
    .await?;
    let awaited = removals
        .iter()
        .flat_map(|removal| &removal.stages)
        .flat_map(|stage| &stage.awaits);
    let mut mirror = hub
        .mirror_objects(awaited.map(|(id, _)| id.clone()).collect_vec())
        .await?;
    let total = removals.len();
    let task = hub.events.task("Removing", total);
    loop {
        let due = removals.iter_mut().flat_map(
            |Removal {
                 stages, deletion, ..
             }| {
                let deletes = stages
                    .front_mut()
                    .map(|stage| std::mem::take(&mut stage.deletes));
                deletes
                    .into_iter()
                    .flatten()
                    .map(|(id, meta)| (id, meta, *deletion))
            },
        );
        hub.each(due.collect_vec(), |(id, meta, deletion)| async move {
            hub.delete_with(&id, &meta, deletion).await
        })
        .await?;
        let mut held = Vec::new();
        for removal in &mut removals {
            let awaits = removal
                .stages
                .front()
                .into_iter()
                .flat_map(|stage| &stage.awaits);
            match awaits
                .into_iter()
                .find_map(|(id, uid)| holding(&mirror.inventory, id, uid))
            {
                Some(cause) => held.push(cause),
                None => drop(removal.stages.pop_front()),
            }
        }
        let is_stuck = held.len() == removals.len();
        removals.retain(|removal| !removal.stages.is_empty());
        task.update(
            total - removals.len(),
            held.first().map_or("", String::as_str),
        );
        if removals.is_empty() {
            return Ok(changes);
        } else if is_stuck && !mirror.changed(Duration::from_secs(5)).await? {
            return Err(Error::timed_out(format!(
                "timed out removing; Secrets and namespaces stay until their cluster is gone:\n  {}",
                held.join("\n  ")
            )));
        }
    }
}

/// Why the object is still there, if it is.
fn holding(hub: &Snapshot, id: &Id, uid: &str) -> Option<String> {
    let Some(live) = hub.live(id) else {
        return (!hub.is_absent(id)).then(|| format!("{id} may not be read"));
    };
    let deployment = hub
        .get::<ClusterDeployment>(&id.namespace, &id.name)
        .filter(|_| id.kind == kinds::CLUSTER_DEPLOYMENT);
    let cause = match deployment {
        Some(deployment) if live.meta.is_deleting() => {
            Cluster::deployed(hub, deployment).verdict().cause
        }
        _ if live.meta.finalizers.is_empty() => "being deleted".into(),
        _ => format!("held by {}", live.meta.finalizers.join(", ")),
    };
    (live.meta.uid == uid).then(|| format!("{id}: {cause}"))
}
