//! The plans for what a hub needs before any cluster: ACM, our own manifests, and the templates
//! that the access rules distribute.

use std::collections::HashSet;

use super::{
    effect::{Consequence, Effect, Subject},
    judge::Judge,
    model::Plan,
    removal::Removal,
    step::Source,
};
use crate::{
    api::{
        Id, Object, Query, Read, Snapshot, kinds, labels,
        templates::{DEFAULT, TemplateChain, TemplateManagement},
    },
    cluster::conduct::Stage,
    error::{COMMAND, Error, Finding, Result},
    templates::access,
};

/// `operator` is what OLM needs to install ACM's operator. The MultiClusterHub `instance` can be
/// created only when that runs.
pub fn acm(hub: &Snapshot, operator: Vec<Object>, instance: &Id) -> Result<Plan> {
    let mut plan = Plan::applying(Judge::new(hub, Source::Manifests), operator)?;
    let created = plan.writes().map(|step| &step.id).chain([instance]);
    let consequence = Consequence::InstallAcm(created.map(Id::to_string).collect());
    plan.effects
        .push(Effect::new(Subject::Hub, None, consequence));
    Ok(plan)
}

/// A chain's spec is immutable, so another release's is replaced. Where `additional` defines an
/// object too, it is left to those manifests.
pub fn shipped(hub: &Snapshot, shipped: Vec<Object>, additional: &[Object]) -> Result<Plan> {
    let is_outdated = |chain: &Object| {
        let live = hub.live(&chain.id).filter(|live| live.meta.is_ours());
        chain.id.kind == kinds::TEMPLATE_CHAIN
            && live.is_some_and(|live| live.to_json()["spec"] != chain.body["spec"])
    };
    let (mut objects, mut outdated, mut in_the_way) = (Vec::new(), HashSet::new(), Vec::new());
    for object in shipped {
        match additional.iter().find(|own| own.id == object.id) {
            // The rest cannot wait for the system namespace.
            Some(_) if object.id.kind == kinds::NAMESPACE => objects.push(object),
            Some(own) => in_the_way.extend(is_outdated(own).then_some(object.id)),
            None => {
                outdated.extend(is_outdated(&object).then(|| object.id.clone()));
                objects.push(object);
            }
        }
    }
    let mut plan = replacing(hub, objects, &outdated)?;
    plan.removals
        .push(Removal::new(hub, [Stage::delete(in_the_way)]));
    Ok(plan)
}

/// Applies the objects, and deletes the `outdated` ones first.
fn replacing(hub: &Snapshot, objects: Vec<Object>, outdated: &HashSet<Id>) -> Result<Plan> {
    let judge = Judge::new(hub, Source::Manifests);
    let (mut replacements, mut others) = (Vec::new(), Vec::new());
    for object in objects {
        match hub
            .live(&object.id)
            .filter(|_| outdated.contains(&object.id))
        {
            Some(live) => replacements.push(judge.replacement(object, live)),
            None => others.push(object),
        }
    }
    let mut plan = Plan::applying(judge, others)?;
    plan.steps.extend(replacements);
    Ok(plan)
}

/// The hub as it would be with `assumed`, which earlier stages of a dry run did not write.
fn foreseen(hub: &Snapshot, assumed: &[Object]) -> Snapshot {
    let mut foreseen = hub.clone();
    foreseen.assume(assumed);
    foreseen
}

/// What [`distribution`] needs next.
pub fn distribution_reads(hub: &Snapshot, system: &str, assumed: &[Object]) -> Vec<Read> {
    let mut reads = vec![
        kinds::TEMPLATE_MANAGEMENT.into(),
        kinds::CLUSTER_TEMPLATE.into(),
        kinds::TEMPLATE_CHAIN.into(),
        Query::all(kinds::NAMESPACE).metadata().into(),
        Query::all(kinds::SECRET)
            .labelled(labels::DISTRIBUTED)
            .into(),
    ];
    let hub = foreseen(hub, assumed);
    let credentials = access::rules(&hub)
        .iter()
        .flat_map(|rule| &rule.credentials);
    reads.extend(credentials.map(|name| kinds::SECRET.id(system, name).into()));
    if let Ok(distribution) = access::distribute(&hub, system) {
        // A namespace may have a Secret of its own by a credential's name.
        reads.extend(distribution.copies.into_iter().map(|copy| copy.id.into()));
        if !(distribution.revoked.is_empty() && distribution.outdated.is_empty()) {
            reads.extend(access::USERS.map(|kind| Query::all(kind).metadata().into()));
        }
    }
    reads
}

/// The copies that the hub lacks once it has `manifests`. To replace or take back a copy is left to
/// [`distribution`].
pub fn new_copies(
    hub: &Snapshot,
    system: &str,
    manifests: &[Object],
) -> Result<Vec<Object>, Vec<Finding>> {
    let foreseen = foreseen(hub, manifests);
    let mut copies = access::distribute(&foreseen, system)?.copies;
    copies.retain(|copy| foreseen.live(&copy.id).is_none());
    Ok(copies)
}

/// The plan, and the copies that the hub holds after it.
pub fn distribution(
    hub: &Snapshot,
    system: &str,
    assumed: &[Object],
) -> Result<(Plan, Vec<Object>)> {
    let foreseen = foreseen(hub, assumed);
    match foreseen.known::<TemplateManagement>("", DEFAULT) {
        Ok(Some(_)) => {}
        Ok(None) => {
            let remedy = format!("`{COMMAND} bootstrap` creates the default ones.");
            return Err(Error::failed("the hub has no access rules", remedy));
        }
        Err(unknown) => return Err(unknown.refusal()),
    }
    // A chain that reads as missing would have its copies taken back.
    let flaws = foreseen.flaws_in::<TemplateChain>(system);
    Error::unless_allowed(flaws.collect())?;
    let distribution = access::distribute(&foreseen, system).map_err(Error::Input)?;
    let outdated = distribution.outdated.into_iter().collect();
    let mut plan = replacing(hub, distribution.copies.clone(), &outdated)?;
    plan.removals
        .push(Removal::new(hub, [Stage::delete(distribution.revoked)]));
    Ok((plan, distribution.copies))
}
