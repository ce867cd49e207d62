//! `--prune`: removing what a named fleet owns and its file no longer lists.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::{
    remarks::Remarks,
    site::Site,
    unlisted::{Listed, Unlisted},
};
use crate::{
    api::{Id, Meta, Read, Snapshot, kinds, labels},
    cluster::{
        Cluster, ClusterId, ClusterKind, Fleet, PoolState,
        conduct::Stage,
        estate::{Estate, site_of},
        objects::SUBMARINER,
    },
    error::{Error, Finding, Result},
    plan::{
        Plan, Removal,
        effect::{Consequence, Effect, Subject},
        teardown::Teardown,
    },
    text::some_of,
};

/// Only a name tells a file's own clusters from those of another file with the same groups.
pub fn check_is_named(fleet: &Fleet) -> Result<()> {
    if fleet.name.is_some() {
        return Ok(());
    }
    Err(Error::usage(
        "--prune needs a `fleetName`, and the values have none",
        "Add `fleetName: NAME` at the top of the values file, and apply it once with all that it \
         lists today. From then on, --prune removes what you drop from it.",
    ))
}

pub(super) fn reads(fleet: &Fleet, site: &Site) -> Vec<Read> {
    let mut reads = Estate::reads(site.hub, labels::GROUP, &[]);
    let listed = Listed::of(fleet, site);
    for (id, _) in listed.lacks(site.hub, |meta| meta.fleet() == fleet.label()) {
        reads.extend(Teardown::reads(site.hub, &id));
    }
    reads
}

pub(super) struct Prune<'a> {
    pub fleet: &'a Fleet,
    pub site: &'a Site<'a>,
    pub listed: &'a Listed,
    pub unlisted: &'a Unlisted<'a>,
}

impl Prune<'_> {
    /// Adds the removals to `plan`, which has the fleet's writes.
    pub fn add_to(&self, plan: &mut Plan, remarks: &mut Remarks) {
        let teardown = Teardown::new(self.site.hub);
        remarks
            .refusals
            .extend(check_sees_everything(self.site.hub));
        if !self.site.flags.force {
            remarks.refusals.extend(self.check_empties_no_group());
        }
        remarks.notices.extend(self.unplaced());

        let mut pruning = Plan::default();
        let doomed = self
            .unlisted
            .clusters
            .iter()
            .map(|(id, _)| id.clone())
            .collect();
        for (id, _) in &self.unlisted.clusters {
            match teardown.of_cluster(id, &doomed) {
                Ok(removal) => pruning.absorb(removal),
                Err(refusal) => remarks.refusals.push(refusal),
            }
        }
        self.remove_leftovers(&teardown, &mut pruning);
        self.remove_mesh(&mut pruning);
        self.remove_machine_pools(&mut pruning);
        self.remove_groups(&teardown.estate, plan, &mut pruning);

        // What a new cluster takes over from one that goes must stay.
        let wanted: HashSet<_> = plan.steps.iter().map(|step| step.id.clone()).collect();
        for removal in &mut pruning.removals {
            removal.spare(&wanted);
        }
        pruning.steps.retain(|step| !wanted.contains(&step.id));
        plan.absorb(pruning);
    }

    /// A file that was cut short, or a generator that failed, looks just like this.
    fn check_empties_no_group(&self) -> Vec<Finding> {
        let mut losses = BTreeMap::<&str, Vec<&ClusterId>>::new();
        for (id, meta) in &self.unlisted.clusters {
            // An entry that became another kind of entry is still there.
            let is_replaced = id.kind != ClusterKind::Claim && self.listed.has_entry(&id.name);
            if id.kind != ClusterKind::Imported && !meta.is_deleting() && !is_replaced {
                losses
                    .entry(meta.group().unwrap_or_default())
                    .or_default()
                    .push(id);
            }
        }
        let mut refusals = Vec::new();
        for (name, lost) in losses {
            let group = self.fleet.group(name);
            let entries = group.map_or(&[][..], |group| &group.entries);
            let loses_members = lost.iter().any(|id| id.kind != ClusterKind::Pool);
            let keeps_members = entries.iter().any(|entry| entry.members() > 0);
            if entries.is_empty() || (loses_members && !keeps_members) {
                let lost = some_of(lost.iter().map(|id| &id.name));
                refusals.push(Finding {
                    origin: group.map(|group| group.origin.clone()),
                    ..Finding::new(
                        format!("pruning would remove every cluster of the group `{name}`: {lost}"),
                        "Check that all its values files are passed, and whole. If you mean it, \
                         add --force.",
                    )
                });
            }
        }
        refusals
    }

    /// Clusters in the file's groups that no named fleet has, and that may have been this one's.
    fn unplaced(&self) -> Option<Finding> {
        let is_in_a_group = |meta: &Meta| {
            meta.group()
                .is_some_and(|it| self.fleet.group(it).is_some())
        };
        let is_meant = |meta: &Meta| meta.fleet().is_none() && is_in_a_group(meta);
        let unplaced = self.listed.lacks(self.site.hub, is_meant);
        (!unplaced.is_empty()).then(|| {
            let names = some_of(unplaced.iter().map(|(id, _)| id));
            Finding::new(
                format!(
                    "these are in this file's groups and in no named fleet, so they stay: {names}"
                ),
                "If they were this file's, remove each with `cluster delete`.",
            )
        })
    }

    fn remove_leftovers(&self, teardown: &Teardown, pruning: &mut Plan) {
        let going: HashSet<_> = pruning.deletes().map(|it| it.id.clone()).collect();
        for entry in teardown.estate.entries().sorted() {
            let is_dropped = |id: &Id| {
                let fleet = self.site.hub.live(id).and_then(|live| live.meta.fleet());
                let is_going =
                    going.contains(id) || id.home().is_some_and(|it| going.contains(&it));
                fleet == self.fleet.label()
                    && !is_going
                    && !self.listed.has_site(entry, site_of(id))
            };
            let mut leftovers = teardown.estate.leftovers(entry);
            leftovers.retain(is_dropped);
            pruning.absorb(teardown.of_leftovers(entry, leftovers));
        }
    }

    fn remove_mesh(&self, pruning: &mut Plan) {
        let hub = self.site.hub;
        let going: HashSet<_> = pruning.deletes().map(|it| it.id.clone()).collect();
        for (name, objects) in &self.unlisted.mesh {
            if objects.iter().all(|id| going.contains(id)) {
                continue;
            }
            let cluster = Cluster::named(hub, name).map(|it| it.id());
            let subject = cluster.map_or(Subject::Remains((*name).into()), Subject::Cluster);
            pruning.effects.push(Effect::new(
                subject,
                None,
                Consequence::Drop("Submariner".into()),
            ));
            let stages = objects
                .iter()
                .map(|id| Stage::delete_and_await([id.clone()]));
            pruning.remove(Removal::new(hub, stages));
        }
    }

    fn remove_machine_pools(&self, pruning: &mut Plan) {
        let hub = self.site.hub;
        for (cluster, id) in &self.unlisted.machine_pools {
            let name = hub
                .live(id)
                .and_then(|it| it.meta.label(labels::MACHINE_POOL))
                .unwrap_or_default();
            let effect = Effect::new(
                cluster,
                cluster.live(hub).map(|it| &it.meta),
                Consequence::RemovePool(name.into()),
            );
            pruning
                .effects
                .push(effect.losing(PoolState::of(hub, id).map(|it| it.wanted.into())));
            pruning.remove(Removal::new(hub, [Stage::delete_and_await([id.clone()])]));
        }
    }

    /// A group's objects go after its clusters, and only if nobody's cluster is left in them.
    fn remove_groups(&self, estate: &Estate, plan: &Plan, pruning: &mut Plan) {
        let hub = self.site.hub;
        let awaited = pruning.removals.iter().flat_map(Removal::awaits);
        let going: HashSet<_> = awaited
            .chain(pruning.deletes())
            .map(|it| it.id.clone())
            .collect();
        let moving: HashSet<_> = plan.writes().map(|step| &step.id).collect();
        let members = members_by_set(hub);
        for (name, objects) in &self.unlisted.of_groups {
            let members = members.get(name).map_or(&[][..], Vec::as_slice);
            let members = members.iter().filter(|id| !moving.contains(id)).cloned();
            let occupants = Occupants::of(hub, estate, objects, members.collect());
            let is_dropped = self.fleet.group(name).is_none();
            let (mut goes, mut awaits) = (Vec::new(), Vec::new());
            for id in objects {
                let occupants = occupants.of_object(id, is_dropped);
                let staying = occupants
                    .iter()
                    .filter(|it| !going.contains(it))
                    .collect_vec();
                if staying.is_empty() {
                    goes.push(id.clone());
                    awaits.extend(occupants.into_iter().cloned());
                } else {
                    let problem = format!("{id} stays, for the sake of {}", some_of(staying));
                    pruning.notices.push(Finding::new(problem, ""));
                }
            }
            if goes.is_empty() {
                continue;
            }
            let consequence =
                Consequence::Disband(goes.iter().map(|it| it.kind.name.into()).dedup().collect());
            pruning.effects.push(Effect::new(
                Subject::Group((*name).into()),
                None,
                consequence,
            ));
            let (namespaces, others): (Vec<_>, Vec<_>) =
                goes.into_iter().partition(|id| id.kind == kinds::NAMESPACE);
            let stages = [
                Stage::default().awaiting(awaits.into_iter().unique()),
                Stage::delete(others),
                Stage::delete_and_await(namespaces),
            ];
            pruning.remove(Removal::new(hub, stages));
        }
    }
}

/// What was not listed might be a cluster that uses what would go.
fn check_sees_everything(hub: &Snapshot) -> Option<Finding> {
    let mut unlisted = hub.unlisted();
    unlisted.retain(|kind| {
        ![
            kinds::ARGO_APPLICATION,
            kinds::POLICY,
            kinds::CLUSTER_IMAGE_SET,
        ]
        .contains(kind)
    });
    (!unlisted.is_empty()).then(|| {
        let kinds = unlisted.iter().map(|kind| kind.plural).join(", ");
        Finding::new(
            format!("--prune must see all that the fleet owns, and you may not list {kinds}"),
            "Ask a hub admin for that right, or remove clusters with `cluster delete`.",
        )
    })
}

fn members_by_set(hub: &Snapshot) -> BTreeMap<&str, Vec<Id>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for kind in ClusterKind::ALL {
        for (id, live) in hub.all_with_ids(kind.api()) {
            if let Some(set) = live.meta.cluster_set() {
                members.entry(set).or_default().push(id);
            }
        }
    }
    members
}

/// Whatever depends on a group's unlisted objects, whoever's it is.
struct Occupants {
    of_set: Vec<Id>,
    /// The Submariner add-ons of the set's members.
    of_broker: Vec<Id>,
    of_namespaces: Vec<Id>,
}

impl Occupants {
    fn of(hub: &Snapshot, estate: &Estate, objects: &[Id], members: Vec<Id>) -> Self {
        let addons = members
            .iter()
            .map(|it| kinds::CLUSTER_ADDON.id(&it.name, SUBMARINER));
        let namespaces = objects.iter().filter(|id| id.kind == kinds::NAMESPACE);
        let residents = namespaces.flat_map(|id| estate.residents(&id.name).unwrap_or_default());
        Self {
            of_broker: addons.filter(|id| hub.live(id).is_some()).collect(),
            of_namespaces: residents.filter(|id| !objects.contains(id)).collect(),
            of_set: members,
        }
    }

    /// A dropped group goes whole or not at all. One that stays has only shed these objects.
    fn of_object(&self, id: &Id, group_is_dropped: bool) -> Vec<&Id> {
        match id.kind {
            _ if group_is_dropped => self.of_set.iter().chain(&self.of_namespaces).collect(),
            kind if kind == kinds::BROKER => self.of_broker.iter().collect(),
            kind if kind == kinds::NAMESPACE => self.of_namespaces.iter().collect(),
            _ => Vec::new(),
        }
    }
}
