//! What planning a fleet reads. It takes a few rounds, since each shows what the next must ask for.

use itertools::Itertools;
use rayon::prelude::*;

use super::{adoption, copies, gitops, imported, prune, revisions, site::Site, unlisted};
use crate::{
    api::{
        Id, Kind, Query, Read, hive::ClusterDeployment, hypershift::SupportedVersions, kinds,
        labels, openshift, siteconfig,
    },
    cluster::{
        ClusterId, ClusterKind, Entry, Fleet, Group, Hosting, SecretSource, claim,
        imported::mesh_objects,
        objects,
        objects::{SecretRole, home, submariner::broker_id},
    },
    platform::Workers,
};

/// What ACM adds to Hive and OCM. A cluster works without them.
pub(super) const EXTRAS: [Kind; 4] = [
    kinds::KLUSTERLET_ADDON_CONFIG,
    kinds::CLUSTER_ADDON,
    kinds::SUBMARINER_CONFIG,
    kinds::BROKER,
];

/// The API versions in which the hub must be asked what it serves.
pub fn api_versions(fleet: &Fleet) -> Vec<String> {
    let mut asked = vec![kinds::CLUSTER_SET, kinds::PLACEMENT];
    asked.extend(
        fleet
            .groups
            .iter()
            .filter_map(|it| it.argo_namespace.as_ref().map(|_| kinds::GITOPS_CLUSTER)),
    );
    let variety = |(group, entry): &(&Group, &Entry)| (entry.kind(), group.submariner.is_some());
    for (group, entry) in fleet.entries().unique_by(variety) {
        asked.extend([
            entry.kind(),
            // Any new cluster must be held against the deployment of its name.
            kinds::CLUSTER_DEPLOYMENT,
            kinds::MANAGED_CLUSTER,
            kinds::KLUSTERLET_ADDON_CONFIG,
        ]);
        asked.extend(
            [kinds::EXTERNAL_SECRET]
                .into_iter()
                .chain(kinds::EXTERNAL_SECRET.older()),
        );
        asked.extend(entry.hosting().map(|_| kinds::OPENSHIFT_NETWORK));
        asked.extend(group.submariner.iter().flat_map(|_| EXTRAS));
    }
    asked.iter().map(Kind::api_version).unique().collect()
}

/// Those that depend on nothing, and can go out while the hub is asked what it serves.
pub fn first(fleet: &Fleet, namespace: &str) -> Vec<Read> {
    let mut reads = vec![kinds::CLUSTER_IMAGE_SET.into()];
    for kind in fleet
        .entries()
        .map(|(_, entry)| entry.cluster_kind())
        .unique()
    {
        let listed: &[Kind] = match kind {
            ClusterKind::Hosted => &[kinds::HOSTED_CLUSTER, kinds::MANAGED_CLUSTER],
            ClusterKind::Pool => &[
                kinds::CLUSTER_POOL,
                kinds::CLUSTER_CLAIM,
                kinds::CLUSTER_DEPLOYMENT,
                kinds::MANAGED_CLUSTER,
            ],
            _ => &[],
        };
        reads.extend(listed.iter().map(|kind| Read::from(*kind)));
        if kind == ClusterKind::BareMetal {
            reads.push(
                Query::all(kinds::CONFIG_MAP)
                    .named(siteconfig::CLUSTER_TEMPLATES)
                    .metadata()
                    .into(),
            );
        }
    }
    for group in &fleet.groups {
        reads.push(kinds::CLUSTER_SET.named(&group.name).into());
        reads.push(kinds::NAMESPACE.named(&group.namespace).into());
    }
    for (group, entry) in fleet.entries() {
        reads.push(entry.kind().id(home(group, entry), &entry.name).into());
        reads.extend(entry.sources(namespace).map(Read::Object));
        if entry.pool().is_none() {
            reads.push(kinds::NAMESPACE.named(&entry.name).into());
            reads.push(kinds::MANAGED_CLUSTER.named(&entry.name).into());
        }
    }
    reads.extend(fleet.label().into_iter().flat_map(unlisted::reads));
    reads.extend(imported::reads(fleet));
    reads
}

/// All others, as far as `site.hub` shows them by now.
pub fn next(fleet: &Fleet, site: &Site) -> Vec<Read> {
    let mut reads = Vec::new();
    for group in &fleet.groups {
        let has_set = super::group::has_set(group, site.hub);
        reads.extend(gitops::reads(group, has_set));
        let fresh = objects::group::objects(group, has_set);
        let own = [fresh.namespace, fresh.set, fresh.binding, fresh.placement];
        reads.extend(own.into_iter().flatten().map(|object| object.id.into()));
        if group.submariner.is_some() {
            let broker = broker_id(group);
            reads.extend(broker.home().into_iter().chain([broker]).map(Read::Object));
        }
    }
    let is_due = |read: &Read| {
        !site.hub.answers(read) && !matches!(read, Read::Object(id) if !site.serves(id.kind))
    };
    reads.retain(is_due);
    let entries = fleet.entries().collect_vec().into_par_iter();
    let of_entries = entries.with_min_len(32).filter_map(|(group, entry)| {
        let (id, mut own) = (site.locate(fleet, group, entry).ok()?, Vec::new());
        let creates = of_entry(site, group, entry, &id, &mut own);
        if id.live(site.hub).is_none() {
            own.extend(
                of_new_entry(fleet, site, entry, &id)
                    .into_iter()
                    .map(Read::Object),
            );
        }
        own.retain(is_due);
        Some((own, creates.then_some(id)))
    });
    let mut new = Vec::new();
    for (own, id) in of_entries.collect::<Vec<_>>() {
        reads.extend(own);
        new.extend(id);
    }
    reads.extend(copies::reads(fleet, site).into_iter().map(Read::Object));
    if !new.is_empty() {
        reads.extend(namesakes(site, &new));
        reads.push(kinds::ARGO_APPLICATION.into());
    }
    if site.flags.prune {
        reads.extend(prune::reads(fleet, site));
    }
    reads
}

/// The hosted clusters and pools that may have a new cluster's name: anywhere, or else beside it.
fn namesakes(site: &Site, new: &[ClusterId]) -> Vec<Read> {
    // Most often all are deployments of unused names on a hub that hosts no control plane, which
    // its namespaces tell more cheaply than its HostedClusters.
    let is_unused = |id: &ClusterId| {
        let traces = [kinds::NAMESPACE, kinds::MANAGED_CLUSTER].map(|kind| kind.named(&id.name));
        id.has_own_namespace() && traces.iter().all(|it| site.hub.is_absent(it))
    };
    let planes = Query::all(kinds::NAMESPACE)
        .labelled(labels::CONTROL_PLANE)
        .metadata();
    let mut namespaces = site.hub.all_live(kinds::NAMESPACE);
    let hosts_some = namespaces.any(|it| it.meta.label(labels::CONTROL_PLANE).is_some());
    if new.iter().all(is_unused) && !hosts_some && !site.hub.is_denied(planes.clone()) {
        return vec![planes.into()];
    }
    let mut reads = Vec::new();
    for kind in [kinds::HOSTED_CLUSTER, kinds::CLUSTER_POOL] {
        let everywhere = Query::all(kind).metadata();
        if site.hub.is_denied(everywhere.clone()) {
            let beside = |id: &ClusterId| Read::Outline(kind.id(&id.namespace, &id.name));
            reads.extend(new.iter().filter(|id| !id.has_own_namespace()).map(beside));
        }
        reads.push(everywhere.into());
    }
    reads
}

/// What tells whether a cluster that is yet to be made can come up.
fn of_new_entry(fleet: &Fleet, site: &Site, entry: &Entry, id: &ClusterId) -> Vec<Id> {
    let mut ids = Vec::new();
    if matches!(entry.secrets, SecretSource::Store(_)) {
        ids.push(site.store(fleet, &id.namespace));
    }
    if let Some(hosting) = entry.hosting() {
        ids.push(SupportedVersions::id());
        ids.extend((hosting.cloud.workers == Workers::OnHub).then(openshift::network_id));
    }
    let derived = entry.derived_namespaces(&id.namespace);
    ids.extend(derived.iter().map(|name| kinds::NAMESPACE.named(name)));
    ids
}

/// Returns whether the entry has something that is yet to be created.
fn of_entry(
    site: &Site,
    group: &Group,
    entry: &Entry,
    id: &ClusterId,
    reads: &mut Vec<Read>,
) -> bool {
    let (hub, external_secret) = (site.hub, site.external_secret());
    let own = objects::ids(group, entry, &id.namespace, external_secret);
    reads.extend(own.into_iter().map(Read::Object));
    // A Secret may have come from the other source until now, or be a namesake's.
    for role in SecretRole::all_of(entry) {
        let source = external_secret.id(&id.namespace, role.name(entry));
        match entry.secrets {
            SecretSource::Credential { .. } => reads.push(source.into()),
            SecretSource::Store(_) if role.is_login() && hub.is_absent(&source) => {
                reads.push(kinds::SECRET.id(&source.namespace, source.name).into());
            }
            SecretSource::Store(_) => {}
        }
    }
    if let Some(namespace) = entry.hosting().and_then(Hosting::agent_namespace) {
        let shared = [
            kinds::NAMESPACE.named(namespace),
            objects::agent_role_id(namespace),
        ];
        reads.extend(shared.map(Read::Object));
    }
    if id.live(hub).is_none() {
        if entry.pool().is_none() {
            let twins = [&entry.name, &entry.chart_name].into_iter().dedup();
            reads.extend(twins.map(|name| kinds::CLUSTER_DEPLOYMENT.named(name).into()));
            reads.push(Read::Outline(kinds::CLUSTER_INSTANCE.named(&entry.name)));
        }
        return true;
    }
    reads.extend(adoption::reads(site, entry, id));
    if entry.pool().is_some() {
        reads.extend(
            revisions::reads(site, entry, id)
                .into_iter()
                .map(Read::Object),
        );
    }
    let mut creates = false;
    for (name, _) in entry.pool().iter().flat_map(|pool| &pool.claims) {
        let claim = ClusterKind::Claim.id(&id.namespace, name);
        creates |= claim.live(hub).is_none();
        let Some(cluster) = claim::assigned(hub, &claim) else {
            continue;
        };
        reads.push(cluster.object().into());
        if hub.named::<ClusterDeployment>(&cluster.name).is_some() {
            reads.push(kinds::MANAGED_CLUSTER.named(&cluster.name).into());
            let mesh = group
                .submariner
                .iter()
                .flat_map(|_| mesh_objects(&cluster.name));
            reads.extend(mesh.map(Read::Object));
        }
    }
    creates
}
