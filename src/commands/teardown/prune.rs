//! What `apply` made for the groups of a fleet, and the fleet no longer lists.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::{
    BELONGINGS, OWNERS, Removal,
    removal::{Planner, SUBMARINER, is_removable},
};
use crate::{
    api::{Id, Kind, Meta, Snapshot, hive::ClusterDeployment, kinds, labels},
    cluster::{Fleet, SecretSource},
    error::{Error, Result},
    hub::{Deletion, Hub, engine::Plan},
    plan::fleet::Remarks,
};

/// Fails if anything is protected, or if a group would be emptied without `force`.
pub async fn prunable(
    hub: &Hub,
    fleet: &Fleet,
    plan: &Plan,
    remarks: &Remarks,
    force: bool,
) -> Result<Vec<Removal>> {
    let inventory = hub.survey(super::queries(labels::GROUP)).await?;
    let planner = Planner::new(&inventory);
    let groups: BTreeMap<_, _> = fleet
        .groups
        .iter()
        .map(|group| (group.name.as_str(), group))
        .collect();
    let entries: BTreeMap<_, _> = fleet
        .entries()
        .map(|(_, entry)| (entry.name.as_str(), entry))
        .collect();
    let wanted: HashSet<&Id> = plan.ids().chain(&remarks.targets).collect();
    let unwanted = |kinds: &[Kind]| {
        let all = kinds.iter().flat_map(|kind| {
            inventory
                .all_live(*kind)
                .map(|live| (live.id(*kind), &live.meta))
        });
        let made_here = |meta: &Meta| {
            is_removable(meta)
                && meta
                    .label(labels::GROUP)
                    .is_some_and(|group| groups.contains_key(group))
        };
        let is_left_out = |meta: &Meta| {
            meta.label(labels::ENTRY)
                .is_some_and(|entry| remarks.untouched.contains(entry))
        };
        all.filter(|(id, meta)| made_here(meta) && !is_left_out(meta) && !wanted.contains(id))
            .collect_vec()
    };
    let entry_of = |meta: &'_ Meta| meta.label(labels::ENTRY).unwrap_or_default().to_owned();
    // ACM copies a claim's labels to its ManagedCluster, which is the claim's to remove.
    let is_entry = |(id, meta): &(Id, &Meta)| {
        id.kind == kinds::CLUSTER_CLAIM
            || (id.name == entry_of(meta) && !entries.contains_key(&*id.name))
    };
    let owners = unwanted(&OWNERS)
        .into_iter()
        .filter(is_entry)
        .unique_by(|(id, _)| (id.kind == kinds::CLUSTER_CLAIM, id.name.clone()))
        .collect_vec();
    let owners = owners
        .into_iter()
        .filter(|(id, _)| id.kind != kinds::MANAGED_CLUSTER || !is_inhabited(&inventory, &id.name))
        .collect_vec();
    let doomed: HashSet<Id> = owners.iter().map(|(id, _)| id.clone()).collect();

    let (mut removals, mut refusals) = (Vec::new(), Vec::new());
    let leftovers: BTreeSet<_> = unwanted(&BELONGINGS)
        .iter()
        .map(|(_, meta)| entry_of(meta))
        .collect();
    let leftovers = leftovers.iter().filter(|name| {
        !name.is_empty() && !entries.contains_key(name.as_str()) && !is_inhabited(&inventory, name)
    });
    let leftovers = leftovers.filter(|name| {
        inventory
            .live(&kinds::MANAGED_CLUSTER.named(name))
            .is_none()
    });
    for (name, owner) in owners
        .iter()
        .map(|(id, _)| (&id.name, Some(id)))
        .chain(leftovers.map(|name| (name, None)))
    {
        match planner.remove(name, owner, &doomed) {
            Ok(removal) => removals.extend(removal),
            Err(refusal) => refusals.extend(refusal.into_findings()),
        }
    }
    let emptied: BTreeSet<_> = owners
        .iter()
        .filter(|(_, meta)| !meta.is_deleting() && !force)
        .filter_map(|(_, meta)| meta.label(labels::GROUP))
        .collect();
    for group in emptied
        .into_iter()
        .map(|name| groups[name])
        .filter(|group| group.entries.is_empty())
    {
        let problem = format!(
            "pruning would remove every cluster of the group `{}`",
            group.name
        );
        refusals.push(group.origin.finding(
            problem,
            "Check that all its values files are passed. If you mean it, add --force.",
        ));
    }
    Error::unless_allowed(refusals)?;

    let has_mesh = |meta: &Meta| {
        meta.label(labels::GROUP)
            .is_some_and(|group| groups[group].submariner.is_some())
    };
    let going: HashSet<Id> = removals
        .iter()
        .flat_map(|removal| &removal.stages)
        .flat_map(|stage| &stage.deletes)
        .map(|(id, _)| id.clone())
        .collect();
    let mesh = unwanted(&[kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG])
        .into_iter()
        .filter(|(id, meta)| !has_mesh(meta) && !going.contains(id));
    for cluster in mesh.map(|(id, _)| id.namespace).unique() {
        let ids = [kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG]
            .map(|kind| kind.id(&cluster, SUBMARINER));
        removals.push(planner.in_turn(format!("remove Submariner from cluster {cluster}"), ids));
    }
    let has_credential = |meta: &Meta| {
        entries
            .get(&*entry_of(meta))
            .is_some_and(|entry| matches!(entry.secrets, SecretSource::Credential { .. }))
    };
    for (id, _) in unwanted(&[kinds::EXTERNAL_SECRET])
        .into_iter()
        .filter(|(_, meta)| has_credential(meta))
    {
        // Its Secret has another source by now, and stays.
        let removal = planner.in_turn(
            format!("delete {id}, since a credential has taken its place"),
            [id],
        );
        removals.push(Removal {
            deletion: Deletion::Orphan,
            ..removal
        });
    }
    super::check_rights(hub, &removals).await?;
    Ok(removals)
}

/// Whether a cluster or a pool of this name exists, whoever's it is.
fn is_inhabited(hub: &Snapshot, name: &str) -> bool {
    let roaming = [kinds::HOSTED_CLUSTER, kinds::CLUSTER_POOL]
        .into_iter()
        .flat_map(|kind| hub.all_live(kind));
    hub.named::<ClusterDeployment>(name).is_some()
        || roaming.into_iter().any(|live| live.meta.name == name)
}
