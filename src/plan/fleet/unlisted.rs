//! What a named fleet owns and its file no longer lists. It is found by comparing with the file,
//! not with the objects that we would write, so a listed cluster never loses a part by accident.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{remarks::Remarks, renames, renames::Look, site::Site};
use crate::{
    api::{Id, Kind, Meta, Query, Read, Snapshot, kinds, labels},
    cluster::{
        ClusterId, ClusterKind, Fleet, objects,
        objects::{SUBMARINER, home, submariner::broker_id},
        registration,
    },
    error::Finding,
    plan::effect::{Consequence, Effect},
    text::some_of,
};

/// The kinds of a group's own objects, in the order in which they go.
pub(super) const GROUP_KINDS: [Kind; 6] = [
    kinds::GITOPS_CLUSTER,
    kinds::BROKER,
    kinds::PLACEMENT,
    kinds::CLUSTER_SET_BINDING,
    kinds::CLUSTER_SET,
    kinds::NAMESPACE,
];
pub(super) const MESH_KINDS: [Kind; 2] = [kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG];

const POOL_KINDS: [Kind; 2] = [kinds::MACHINE_POOL, kinds::NODE_POOL];
/// How many renamed clusters get a notice of their own.
const MOST_RENAMES: usize = 8;

pub(super) fn reads(fleet: &str) -> Vec<Read> {
    let owned = |kind| Query::all(kind).labelled(format!("{}={fleet}", labels::FLEET));
    let clusters = ClusterKind::built().map(ClusterKind::api);
    let mesh = MESH_KINDS.map(|kind| Query::all(kind).named(SUBMARINER));
    let queries = clusters.chain(GROUP_KINDS).map(owned).chain(mesh);
    let pools = POOL_KINDS.map(|kind| Query::all(kind).labelled(labels::MACHINE_POOL));
    queries
        .map(Query::metadata)
        .chain(pools)
        .map(Read::List)
        .collect()
}

/// All that the file lists.
pub(super) struct Listed {
    clusters: HashSet<ClusterId>,
    /// Each entry's name, with each namespace in which we write for it.
    sites: HashSet<(String, String)>,
    /// Whether each entry's group has Submariner.
    has_mesh: HashMap<String, bool>,
    of_groups: HashSet<Id>,
    /// Each of `machinePools`, by its cluster and its key.
    machine_pools: HashSet<(ClusterId, String)>,
}

impl Listed {
    pub fn of(fleet: &Fleet, site: &Site) -> Self {
        let mut listed = Self {
            clusters: HashSet::new(),
            sites: HashSet::new(),
            has_mesh: HashMap::new(),
            of_groups: HashSet::new(),
            machine_pools: HashSet::new(),
        };
        for group in &fleet.groups {
            let (name, namespace) = (&group.name, &group.namespace);
            let has_set = super::group::has_set(group, site.hub);
            let bound = objects::group::bound_set(group, has_set);
            listed.of_groups.extend(
                objects::group::gitops(group, has_set)
                    .into_iter()
                    .map(|it| it.id),
            );
            listed.of_groups.extend([
                kinds::NAMESPACE.named(namespace),
                kinds::CLUSTER_SET.named(name),
                kinds::PLACEMENT.id(namespace, name),
                kinds::CLUSTER_SET_BINDING.id(namespace, bound),
            ]);
            // ACM keeps its own things in the Broker's namespace for as long as the set is there.
            let broker = broker_id(group);
            listed.of_groups.extend(broker.home());
            listed
                .of_groups
                .extend(group.submariner.as_ref().map(|_| broker));
        }
        for (group, entry) in fleet.entries() {
            let usual = || entry.cluster_kind().id(home(group, entry), &entry.name);
            let id = site.locate(fleet, group, entry).unwrap_or_else(|_| usual());
            for (claim, _) in entry.pool().iter().flat_map(|pool| &pool.claims) {
                listed
                    .clusters
                    .insert(ClusterKind::Claim.id(&id.namespace, claim));
            }
            listed.machine_pools.extend(
                entry
                    .machine_pools
                    .iter()
                    .map(|pool| (id.clone(), pool.name.clone())),
            );
            let sites = id
                .sites()
                .into_iter()
                .map(|site| (entry.name.clone(), site.into()));
            listed.sites.extend(sites);
            listed
                .has_mesh
                .insert(entry.name.clone(), group.submariner.is_some());
            listed.clusters.insert(id);
        }
        listed
    }

    pub fn has_site(&self, entry: &str, site: &str) -> bool {
        self.sites.contains(&(entry.into(), site.into()))
    }

    pub fn has_entry(&self, name: &str) -> bool {
        self.has_mesh.contains_key(name)
    }

    /// The clusters that some file made, that `is_meant` picks, and that this file does not list.
    pub fn lacks<'a>(
        &self,
        hub: &'a Snapshot,
        is_meant: impl Fn(&Meta) -> bool,
    ) -> Vec<(ClusterId, &'a Meta)> {
        let mut unlisted = Vec::new();
        for kind in ClusterKind::ALL {
            for live in hub.all_live(kind.api()) {
                let (id, meta) = (kind.id_of(live), &live.meta);
                // Controllers copy a pool's and a claim's labels to their clusters.
                let is_entry = kind == ClusterKind::Claim || meta.entry() == Some(&meta.name);
                if !is_entry || !meta.is_removable() || !is_meant(meta) {
                    continue;
                }
                let is_unlisted = match kind {
                    ClusterKind::Imported => {
                        registration::owner(hub, live) == id && !self.has_site(&id.name, &id.name)
                    }
                    _ => !self.clusters.contains(&id),
                };
                if is_unlisted {
                    unlisted.push((id, meta));
                }
            }
        }
        unlisted
    }
}

pub(super) struct Unlisted<'a> {
    pub clusters: Vec<(ClusterId, &'a Meta)>,
    /// The Submariner objects of clusters that stay, by the cluster's name.
    pub mesh: BTreeMap<&'a str, Vec<Id>>,
    /// Groups' own objects, by the group's name.
    pub of_groups: BTreeMap<&'a str, Vec<Id>>,
    /// The dropped `machinePools` of clusters that stay, each with its cluster.
    pub machine_pools: Vec<(ClusterId, Id)>,
}

impl<'a> Unlisted<'a> {
    pub fn of(fleet: &str, listed: &Listed, hub: &'a Snapshot) -> Self {
        let is_fleets = |meta: &Meta| meta.is_removable() && meta.fleet() == Some(fleet);
        let owned = |kind| {
            hub.all_with_ids(kind)
                .filter(|(_, live)| is_fleets(&live.meta))
        };
        let mut unlisted = Self {
            clusters: listed.lacks(hub, is_fleets),
            mesh: BTreeMap::new(),
            of_groups: BTreeMap::new(),
            machine_pools: Vec::new(),
        };
        for (id, live) in MESH_KINDS.into_iter().flat_map(|it| hub.all_with_ids(it)) {
            let (meta, entry) = (&live.meta, live.meta.entry().unwrap_or_default());
            // A cluster that came from another fleet may have brought it along.
            let is_brought = meta.is_removable() && listed.has_site(entry, &id.namespace);
            if (is_fleets(meta) || is_brought) && listed.has_mesh.get(entry) == Some(&false) {
                unlisted.mesh.entry(&meta.namespace).or_default().push(id);
            }
        }
        for (kind, of) in POOL_KINDS
            .into_iter()
            .zip([ClusterKind::Deployment, ClusterKind::Hosted])
        {
            for (id, live) in hub
                .all_with_ids(kind)
                .filter(|(_, it)| it.meta.label(labels::MACHINE_POOL).is_some())
            {
                let cluster = of.id(&id.namespace, live.meta.entry().unwrap_or_default());
                if is_fleets(&live.meta)
                    && listed.clusters.contains(&cluster)
                    && !listed.machine_pools.contains(&(
                        cluster.clone(),
                        live.meta
                            .label(labels::MACHINE_POOL)
                            .unwrap_or_default()
                            .into(),
                    ))
                {
                    unlisted.machine_pools.push((cluster, id));
                }
            }
        }
        for (id, live) in GROUP_KINDS.into_iter().flat_map(owned) {
            if let (Some(group), None) = (live.meta.group(), live.meta.entry())
                && !listed.of_groups.contains(&id)
            {
                unlisted.of_groups.entry(group).or_default().push(id);
            }
        }
        unlisted
    }

    /// What a run without `--prune` says of it.
    pub fn notices(&self, fleet: &str) -> Vec<Finding> {
        let clusters = self.clusters.iter().map(|(id, _)| id.to_string());
        let mesh = self.mesh.keys().map(|it| format!("Submariner on {it}"));
        let groups = self.of_groups.values().flatten().map(Id::to_string);
        let mut notices = Vec::new();
        let pools = self.machine_pools.iter().map(|(_, id)| id);
        for things in [
            some_of(clusters),
            some_of(pools),
            some_of(mesh),
            some_of(groups),
        ] {
            if !things.is_empty() {
                notices.push(Finding::new(
                    format!(
                        "the fleet `{fleet}` still has what its file no longer lists: {things}"
                    ),
                    "It stays, and may cost money, until you apply with --prune.",
                ));
            }
        }
        notices
    }

    /// Asks about each new cluster that looks like an unlisted one under another name.
    pub fn note_renamed(&self, fleet: &Fleet, remarks: &mut Remarks) {
        let is_creation = |it: &&Effect| matches!(it.consequence, Consequence::Create { .. });
        let creations = remarks.effects.iter().filter(is_creation);
        let created: HashSet<_> = creations.filter_map(|it| it.subject.cluster()).collect();
        let mut new = Vec::new();
        for (group, entry) in fleet.entries() {
            let id = entry.cluster_kind().id(home(group, entry), &entry.name);
            let claims = entry.pool().into_iter().flat_map(|pool| &pool.claims);
            let claims = claims.map(|(name, _)| ClusterKind::Claim.id(&id.namespace, name));
            let label = |key: &str| match key {
                labels::ENTRY => Some(entry.name.as_str()),
                key => entry.labels.get(key).map(String::as_str),
            };
            for id in claims.chain([id.clone()]).filter(|id| created.contains(id)) {
                new.push((Look::of(&id, &group.name, label), (id, &entry.origin)));
            }
        }
        let old = self.clusters.iter().map(|(id, meta)| {
            let group = meta.group().unwrap_or_default();
            (Look::of(id, group, |key| meta.label(key)), id)
        });
        for (index, ((id, origin), old)) in
            renames::pair(new, old.collect()).into_iter().enumerate()
        {
            if index < MOST_RENAMES {
                let problem = format!("{} looks like {} under a new name", id.name, old.name);
                remarks
                    .notices
                    .push(origin.finding(problem, renames::remedy(old)));
            }
            let consequence = Consequence::Rebuild(old.clone());
            remarks.effects.push(Effect::new(&id, None, consequence));
        }
    }
}
