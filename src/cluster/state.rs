//! The states of all that a hub holds.

use super::{Cluster, ClusterKind, Row, conduct::Census, reference::namesakes, registration};
use crate::api::{
    Id, Live, Snapshot,
    hive::{ClusterDeployment, ClusterPool},
    hypershift::HostedCluster,
    kinds,
};

fn is_part_of_another(hub: &Snapshot, deployment: &Live) -> bool {
    let id = ClusterKind::Deployment.id_of(deployment);
    match id.has_own_namespace() {
        true => hub
            .find(kinds::CLUSTER_INSTANCE, &id.namespace, &id.name)
            .is_some(),
        false => !namesakes(hub, &id.name).contains(&id),
    }
}

fn of_kind(hub: &Snapshot, kind: ClusterKind) -> impl Iterator<Item = Cluster<'_>> {
    hub.all_live(kind.api())
        .filter(move |live| match kind {
            ClusterKind::Imported => registration::owner(hub, live).kind == kind,
            ClusterKind::Deployment => !is_part_of_another(hub, live),
            _ => true,
        })
        .map(move |live| Cluster::new(hub, kind, &live.meta))
}

/// Every running cluster on the hub, by name.
pub fn clusters(hub: &Snapshot) -> Vec<Cluster<'_>> {
    let mut clusters: Vec<_> = of_kind(hub, ClusterKind::Deployment).collect();
    clusters.extend(of_kind(hub, ClusterKind::Hosted));
    clusters.extend(of_kind(hub, ClusterKind::BareMetal));
    clusters.extend(of_kind(hub, ClusterKind::Imported));
    clusters.sort_by_key(|cluster| cluster.name);
    clusters
}

/// Every cluster, then every pool, then every claim.
pub fn rows(hub: &Snapshot) -> Vec<Row> {
    let census = Census::new(hub);
    let mut rows: Vec<_> = clusters(hub).iter().map(Cluster::row).collect();
    for kind in [ClusterKind::Pool, ClusterKind::Claim] {
        let row = kind.conduct().row;
        rows.extend(
            hub.all_live(kind.api())
                .map(|live| row(&census, &live.meta)),
        );
    }
    rows
}

/// The Secrets that something is waiting to start with. Hive says nothing when one is missing.
pub fn awaited_secrets(hub: &Snapshot) -> Vec<Id> {
    let unstarted = hub
        .all::<ClusterDeployment>()
        .filter(|deployment| !deployment.has_started());
    let deployments = unstarted.flat_map(ClusterDeployment::needed_secrets);
    let hosted = hub
        .all::<HostedCluster>()
        .filter(|hosted| hosted.completed_version().is_none());
    let hosted = hosted
        .map(|hosted| kinds::SECRET.id(&hosted.metadata.namespace, &hosted.spec.pull_secret.name));
    let all = deployments.chain(hosted).chain(
        hub.all::<ClusterPool>()
            .flat_map(ClusterPool::needed_secrets),
    );
    all.filter(|secret| !secret.name.is_empty()).collect()
}

#[cfg(test)]
mod tests;
