//! A group's own objects, held against the hub.

use super::{gitops, ownership, ranges, remarks::Remarks, site::Context};
use crate::{
    api::{Meta, Object, Policy, Snapshot, kinds, ocm, ocm::Broker},
    cluster::{Group, objects, objects::submariner},
    error::Finding,
    plan::effect::{Consequence, Effect, Holder, Subject},
};

/// A group whose entries were dropped, or moved to another file, still has its clusters.
pub(super) fn has_set(group: &Group, hub: &Snapshot) -> bool {
    !group.is_empty() || hub.live(&kinds::CLUSTER_SET.named(&group.name)).is_some()
}

pub(super) fn objects(context: &Context, group: &Group, remarks: &mut Remarks) -> Vec<Object> {
    let site = &context.site;
    let mut fresh = objects::group::objects(group, has_set(group, site.hub));
    if site.flags.adopt {
        let adopted = |object: Object| object.policy(Policy::Adopt);
        fresh.placement = fresh.placement.map(adopted);
        if ![ocm::DEFAULT_SET, ocm::GLOBAL_SET].contains(&group.name.as_str()) {
            fresh.set = fresh.set.map(adopted);
        }
    }
    let own = [fresh.namespace, fresh.set, fresh.binding, fresh.placement];
    let mut objects: Vec<_> = own.into_iter().flatten().collect();
    objects.extend(gitops::objects(
        context,
        group,
        has_set(group, site.hub),
        remarks,
    ));
    if group.declared {
        match broker(group, site.hub, remarks) {
            Ok(broker) => objects.extend(broker),
            Err(unknown) => remarks.refuse(&group.origin, unknown),
        }
    }
    let mut holders = Vec::new();
    for object in &mut objects {
        let Some(live) = site.hub.live(&object.id) else {
            continue;
        };
        if object.id.kind == kinds::NAMESPACE && is_anothers(context, group, &live.meta) {
            object.policy = Policy::Seed;
            remarks
                .refusals
                .extend(check_lives_there(site.hub, group, &live.meta).err());
            continue;
        }
        let holder = take(context, group, object, &live.meta, remarks);
        holders.extend(holder.filter(|holder| !holders.contains(holder)));
    }
    for holder in holders {
        let subject = Subject::Group(group.name.clone());
        remarks
            .effects
            .push(Effect::new(subject, None, Consequence::Take(holder)));
    }
    objects
}

/// Whether the namespace was made for a cluster, or for another group of another fleet.
fn is_anothers(context: &Context, group: &Group, namespace: &Meta) -> bool {
    let holder = ownership::holder(context, group, namespace);
    let is_kept = matches!(holder, Some(Holder::Fleet(_))) && !context.site.flags.adopt;
    namespace.entry().is_some() || (is_kept && namespace.group() != Some(&group.name))
}

/// A group may stay in another's namespace, and not move into one: it would go with that cluster,
/// or be open to that set's admins.
fn check_lives_there(hub: &Snapshot, group: &Group, namespace: &Meta) -> Result<(), Finding> {
    if hub
        .live(&kinds::PLACEMENT.id(&group.namespace, &group.name))
        .is_some()
    {
        return Ok(());
    }
    let whose = match namespace.entry() {
        Some(cluster) => format!("the cluster {cluster}"),
        None => format!("the group {}", namespace.group().unwrap_or_default()),
    };
    Err(group.origin.finding(
        format!("the namespace {} belongs to {whose}", namespace.name),
        "Give the group another `namespace`.",
    ))
}

/// Leaves the object as it is if the file may not have it. Returns from whom it is taken.
fn take(
    context: &Context,
    group: &Group,
    object: &mut Object,
    meta: &Meta,
    remarks: &mut Remarks,
) -> Option<Holder> {
    if !meta.is_ours() {
        return (object.policy == Policy::Adopt).then_some(Holder::AnotherTool);
    } else if object.policy == Policy::Seed && object.id.kind == kinds::NAMESPACE {
        return None;
    }
    let Some(made_for) = meta.group() else {
        // A manifest or a command made it, so no file's prune may take it.
        if object.id.kind != kinds::PLACEMENT {
            object.policy = Policy::Seed;
        }
        return None;
    };
    match ownership::holder(context, group, meta) {
        Some(Holder::Fleet(fleet)) if !context.site.flags.adopt => {
            object.policy = Policy::Seed;
            let name = &group.name;
            remarks.notices.push(group.origin.finding(
                format!("the fleet `{fleet}` has the group `{name}` too, and its objects stay as that fleet has them"),
                "Both fleets' clusters are in the one set. To keep them apart, rename the group.",
            ));
            None
        }
        Some(holder) => {
            // Its spec stays, and only its labels change.
            if object.id.kind == kinds::BROKER {
                object.policy = Policy::Share;
            }
            Some(holder)
        }
        None => (made_for != group.name).then(|| Holder::Group(made_for.into())),
    }
}

/// The Broker reads its choice of Globalnet once, so an existing one is never changed.
fn broker(group: &Group, hub: &Snapshot, remarks: &mut Remarks) -> Result<Vec<Object>, Finding> {
    let Some(mesh) = &group.submariner else {
        return Ok(Vec::new());
    };
    if group.entries.is_empty() {
        remarks.notices.push(mesh.origin.finding(
            "Submariner is enabled for a group that provisions nothing here",
            "It is set up only for the clusters that this file lists.",
        ));
        return Ok(Vec::new());
    }
    let id = submariner::broker_id(group);
    if let Some(flaw) = hub.flaw::<Broker>(&id.namespace, &id.name) {
        return Err(flaw);
    }
    let existing = hub.get::<Broker>(&id.namespace, &id.name);
    let chosen = existing.map(|broker| broker.spec.globalnet_enabled);
    let all_state_ranges = group.entries.iter().all(|entry| entry.states_ranges());
    let are_disjoint = all_state_ranges && group.overlap().is_none();
    let globalnet = chosen.or(mesh.globalnet).unwrap_or(!are_disjoint);
    if mesh.globalnet.is_some_and(|stated| stated != globalnet) {
        let choice = if globalnet { "on" } else { "off" };
        remarks.notices.push(mesh.origin.finding(
            format!("the Broker exists with Globalnet {choice}, and that stands"),
            "To change it, remove Submariner from every member first.",
        ));
    }
    if globalnet {
        ranges::check_apart_from_globalnet(group, hub, remarks);
    } else {
        remarks
            .errors
            .extend(group.overlap_finding("since this Broker has Globalnet off"));
    }
    Ok(submariner::broker(group, globalnet).into())
}
