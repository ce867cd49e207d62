//! Creating, binding and deleting a set.

use super::{
    contents,
    contents::{bindings_of, existing, members_of},
    members,
};
use crate::{
    api::{
        Id, Object, Policy, Query, Read, Right, Snapshot, kinds, labels,
        ocm::{ClusterSet, DEFAULT_SET, GLOBAL_SET},
    },
    cluster::conduct::Stage,
    error::{Error, Finding, Result},
    plan::{
        Judge, Plan, Removal, Source,
        effect::{Consequence, Effect, Subject},
    },
};

pub(super) fn effect(set: &ClusterSet, consequence: Consequence) -> Effect {
    Effect::new(
        Subject::Set(set.name().into()),
        Some(&set.metadata),
        consequence,
    )
}

/// Creates the object unless it is there.
fn seeding(hub: &Snapshot, object: Object) -> Result<Plan> {
    Plan::applying(
        Judge::new(hub, Source::Fleet),
        vec![object.policy(Policy::Seed)],
    )
}

pub fn create(hub: &Snapshot, name: &str) -> Result<Plan> {
    seeding(hub, Object::cluster_set(name))
}

fn grants(name: &str) -> [Query; 2] {
    let selector = format!("{}={name}", labels::GRANT);
    [kinds::CLUSTER_ROLE_BINDING, kinds::CLUSTER_ROLE].map(|it| Query::all(it).labelled(&selector))
}

pub fn delete_reads(hub: &Snapshot, name: &str, namespace: &str) -> Vec<Read> {
    let mut reads = [
        contents::set_reads(hub, name),
        contents::reads(hub, namespace),
    ]
    .concat();
    reads.extend(grants(name).map(Read::List));
    if let Some(set) = hub.named(name) {
        reads.extend(members::reads_behind(&members_of(set, hub)));
    }
    reads
}

/// With `force`, its bindings and grants go too, and its members leave it where the hub lets them.
pub fn delete(hub: &Snapshot, name: &str, force: bool, has_acm: bool) -> Result<Plan> {
    check_not_the_hubs_own(name)?;
    let set = existing(hub, name)?;
    let (members, bindings) = (members_of(set, hub), bindings_of(name, hub));
    let mut held: Vec<_> = members.iter().chain(&bindings).map(Id::to_string).collect();
    for kind in hub.unlisted() {
        if kind.group != kinds::CLUSTER_ROLE.group {
            held.push(format!("perhaps {} that you may not list", kind.plural));
        }
    }
    if !force {
        check_empty(name, &held)?;
    }
    let mut plan = match set.is_exclusive() {
        true => members::release(hub, has_acm, name, &members),
        false => Plan::default(),
    };
    plan.effects.push(effect(set, Consequence::DeleteSet(held)));
    let mut attached = bindings;
    for Query { kind, .. } in grants(name) {
        attached.extend(hub.all_live(kind).map(|live| live.id(kind)));
    }
    let stages = [Stage::delete(attached), Stage::delete([set.id()])];
    plan.remove(Removal::new(hub, stages));
    Ok(plan)
}

fn check_not_the_hubs_own(name: &str) -> Result<()> {
    if [DEFAULT_SET, GLOBAL_SET].contains(&name) {
        let problem = format!("the hub keeps the set `{name}`, and would create it again");
        return Err(Error::failed(problem, "Leave it."));
    }
    Ok(())
}

fn check_empty(name: &str, held: &[String]) -> Result<()> {
    if held.is_empty() {
        return Ok(());
    }
    Err(Error::failed(
        format!("the set `{name}` still has:\n  {}", held.join("\n  ")),
        "Take them out with `clusterset remove` and `clusterset unbind`, or pass --force.",
    ))
}

pub fn binding_reads(hub: &Snapshot, name: &str, namespace: &str) -> Vec<Read> {
    let mut reads = contents::set_reads(hub, name);
    reads.push(kinds::CLUSTER_SET_BINDING.id(namespace, name).into());
    reads.push(Read::Visible(kinds::MANAGED_CLUSTER));
    reads
}

/// Those whose reach a binding changes.
fn clusters_of(set: &ClusterSet, hub: &Snapshot) -> Vec<String> {
    members_of(set, hub).into_iter().map(|id| id.name).collect()
}

pub fn bind(hub: &Snapshot, name: &str, namespace: &str) -> Result<Plan> {
    let set = existing(hub, name)?;
    let mut plan = seeding(hub, Object::binding(name, namespace))?;
    if !plan.is_empty() {
        plan.rights.push(Right::bind(name));
        let consequence = Consequence::Bind {
            namespace: namespace.into(),
            clusters: clusters_of(set, hub),
        };
        plan.effects.push(effect(set, consequence));
    }
    Ok(plan)
}

pub fn unbind(hub: &Snapshot, name: &str, namespace: &str) -> Result<Plan> {
    let mut plan = Plan::default();
    let id = kinds::CLUSTER_SET_BINDING.id(namespace, name);
    if hub.known_live(&id).map_err(Finding::refusal)?.is_none() {
        existing(hub, name)?;
        let problem = format!("the set {name} is not bound to namespace {namespace}");
        plan.notices.push(Finding::new(problem, ""));
        return Ok(plan);
    }
    if let Some(set) = hub.known("", name).map_err(Finding::refusal)? {
        let consequence = Consequence::Unbind {
            namespace: namespace.into(),
            clusters: clusters_of(set, hub),
        };
        plan.effects.push(effect(set, consequence));
    }
    plan.remove(Removal::new(hub, [Stage::delete([id])]));
    Ok(plan)
}
