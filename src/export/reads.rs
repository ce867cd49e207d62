//! Which clusters an export covers, and what it reads of them.

use crate::{
    api::{Live, Query, Read, Snapshot, hive::ClusterDeployment, kinds, labels},
    cluster::{
        ClusterId, ClusterKind,
        deployment::check_stands_alone,
        objects::{SUBMARINER, SecretNames, SecretRole, trust_bundle_id},
        registration,
    },
};

/// The clusters and pools that would each be an entry. `None` stands for those of no named fleet.
pub fn subjects<'a>(hub: &'a Snapshot, fleet: Option<&str>) -> Vec<(ClusterId, &'a Live)> {
    let is_entry = |id: &ClusterId, live: &Live| match id.kind {
        ClusterKind::Claim => false,
        ClusterKind::Deployment => {
            let is_pools = hub
                .get::<ClusterDeployment>(&id.namespace, &id.name)
                .is_some_and(|it| it.pool().is_some());
            !is_pools && check_stands_alone(id, &live.meta).is_ok()
        }
        ClusterKind::Imported => {
            registration::owner(hub, live) == *id
                && live.meta.label(labels::LOCAL_CLUSTER) != Some("true")
                && live.meta.entry().is_none()
        }
        ClusterKind::Hosted | ClusterKind::BareMetal | ClusterKind::Pool => true,
    };
    let all = ClusterKind::ALL.into_iter().flat_map(|kind| {
        hub.all_live(kind.api())
            .map(move |live| (kind.id_of(live), live))
    });
    all.filter(|(id, live)| {
        !live.meta.is_deleting() && fleet_of(hub, id, live) == fleet && is_entry(id, live)
    })
    .collect()
}

/// A fleet may also have another tool's cluster among its `importedClusters`.
fn fleet_of<'a>(hub: &'a Snapshot, id: &ClusterId, live: &'a Live) -> Option<&'a str> {
    let listed = || {
        registration::of(hub, id)?
            .meta
            .label(labels::LISTED_BY)
            .filter(|it| !it.is_empty())
    };
    live.meta.fleet().or_else(listed)
}

/// What the export needs next.
pub fn reads(hub: &Snapshot, fleet: Option<&str>) -> Vec<Read> {
    let parts = [
        kinds::MACHINE_POOL,
        kinds::NODE_POOL,
        kinds::CLUSTER_IMAGE_SET,
        kinds::KLUSTERLET_ADDON_CONFIG,
        kinds::BROKER,
        kinds::PLACEMENT,
    ];
    let mut reads: Vec<Read> = ClusterKind::ALL
        .map(ClusterKind::api)
        .into_iter()
        .chain(parts)
        .map(Into::into)
        .collect();
    reads.push(
        Query::all(kinds::SUBMARINER_CONFIG)
            .named(SUBMARINER)
            .into(),
    );
    reads.push(
        Query::all(kinds::GITOPS_CLUSTER)
            .labelled(labels::GROUP)
            .into(),
    );
    reads.push(
        Query::all(kinds::EXTERNAL_SECRET)
            .labelled(labels::ENTRY)
            .into(),
    );
    reads.push(
        Query::all(kinds::SECRET)
            .labelled(labels::ENTRY)
            .metadata()
            .into(),
    );
    for (id, live) in subjects(hub, fleet) {
        reads.extend(id.install_config(hub).map(Read::Object));
        if id.kind == ClusterKind::Hosted && live.meta.is_ours() {
            reads.push(trust_bundle_id(&id.name, &id.namespace).into());
            let names = SecretNames::of(hub, &id);
            reads.extend(
                names
                    .get(SecretRole::SshPublicKey)
                    .map(|it| Read::Object(kinds::SECRET.id(&id.namespace, it))),
            );
        }
    }
    reads
}
