//! The plans of the commands that take one cluster: deleting it, stopping it and starting it.

use std::collections::HashSet;

use super::{
    effect::{Consequence, Effect},
    model::Plan,
    step::{Edit, Step},
    teardown::Teardown,
};
use crate::{
    api::{Id, Read, Snapshot, hive::PowerState, labels},
    cluster::{
        ClusterId, ClusterKind, Reference, Row, Scope,
        conduct::Census,
        estate::{Estate, site_of},
    },
    error::{COMMAND, Error, Finding, Result},
    platform,
};

/// What finding the cluster and telling its state needs next.
pub fn state_reads(reference: &Reference, scope: Scope, hub: &Snapshot) -> Vec<Read> {
    let mut reads = Reference::reads(std::slice::from_ref(reference), scope, hub);
    if let Ok(Some(cluster)) = reference.resolve(scope, hub) {
        reads.extend(cluster.state_reads(hub));
    }
    reads
}

/// What [`delete`] needs next.
pub fn delete_reads(reference: &Reference, scope: Scope, hub: &Snapshot) -> Vec<Read> {
    let mut reads = Reference::reads(std::slice::from_ref(reference), scope, hub);
    let cluster = reference.resolve(scope, hub).ok().flatten();
    let home = cluster.as_ref().map(|cluster| &*cluster.namespace);
    let home = home.or(reference.namespace.as_deref());
    let sites = [home.unwrap_or(scope.namespace), &reference.name];
    if labels::is_label_value(&reference.name) {
        let selector = format!("{}={}", labels::ENTRY, reference.name);
        reads.extend(Estate::reads(hub, &selector, &sites));
    }
    reads.extend(cluster.iter().flat_map(|it| Teardown::reads(hub, it)));
    reads
}

/// Removes the cluster, or what an interrupted removal left of it. `None` if there is neither.
pub fn delete(reference: &Reference, scope: Scope, hub: &Snapshot) -> Result<Option<Plan>> {
    let teardown = Teardown::new(hub);
    let Some(cluster) = reference.resolve(scope, hub)? else {
        let mut leftovers = teardown.estate.leftovers(&reference.name);
        leftovers.retain(|id| may_have_owned(reference, scope, id));
        let plan = teardown.of_leftovers(&reference.name, leftovers);
        return Ok((!plan.is_empty()).then_some(plan));
    };
    check_not_just_its_registration(reference, &cluster)?;
    check_meant_here(reference, scope, hub, &cluster)?;
    let plan = teardown.of_cluster(&cluster, &HashSet::new());
    plan.map(Some).map_err(Finding::refusal)
}

/// Whether the cluster that was typed could have had this object.
fn may_have_owned(reference: &Reference, scope: Scope, leftover: &Id) -> bool {
    let site = site_of(leftover);
    let stated = scope.is_stated.then_some(scope.namespace);
    let home = reference.namespace.as_deref().or(stated).unwrap_or(site);
    reference.kinds.iter().any(|kind| {
        let home = match kind {
            ClusterKind::Deployment | ClusterKind::BareMetal if reference.namespace.is_none() => {
                &reference.name
            }
            ClusterKind::Pool if site == reference.name => return false,
            _ => home,
        };
        kind.id(home, &reference.name).sites().contains(&site)
    })
}

/// Whoever names a ManagedCluster may mean to detach it, and not to destroy what is behind it.
fn check_not_just_its_registration(reference: &Reference, cluster: &ClusterId) -> Result<()> {
    if !reference.names_registration || cluster.kind == ClusterKind::Imported {
        return Ok(());
    }
    Err(Error::usage(
        format!("`{reference}` is part of {cluster}"),
        format!("To destroy that cluster, run `{COMMAND} cluster delete {cluster}`."),
    ))
}

/// Once a claim in the stated namespace is gone, the same command must not take its namesake.
fn check_meant_here(
    reference: &Reference,
    scope: Scope,
    hub: &Snapshot,
    cluster: &ClusterId,
) -> Result<()> {
    let is_elsewhere = scope.is_stated && cluster.namespace != scope.namespace;
    let could_be_here = |kind: &ClusterKind| match kind {
        ClusterKind::Claim | ClusterKind::Pool => {
            let mut pools = hub.live_in(ClusterKind::Pool.api(), scope.namespace);
            pools.next().is_some()
        }
        ClusterKind::Hosted => hub.live_in(kind.api(), scope.namespace).next().is_some(),
        ClusterKind::Deployment | ClusterKind::BareMetal | ClusterKind::Imported => false,
    };
    if !is_elsewhere || !reference.kinds.iter().any(could_be_here) {
        return Ok(());
    }
    Err(Error::failed(
        format!(
            "namespace {} holds clusters, but `{reference}` fits only {cluster}",
            scope.namespace
        ),
        "If you mean that one, name it in full or leave out -n.",
    ))
}

/// Hibernates or resumes. Its one target is the deployment.
pub fn power(id: &ClusterId, power: PowerState, hub: &Snapshot) -> Result<Plan> {
    let refuse = |why: &str, remedy: &str| Err(Error::failed(format!("{} {why}", id.name), remedy));
    let cluster = id.cluster(hub);
    let Some(cluster) = cluster.filter(|it| it.kind == ClusterKind::Deployment) else {
        return refuse(
            "is not a cluster that Hive installed",
            "Only those in a cloud can hibernate. Scale a hosted cluster's workers to 0 instead.",
        );
    };
    let is_installed = cluster.deployment.filter(|it| it.spec.installed);
    let Some(deployment) = is_installed.filter(|it| !it.metadata.is_deleting()) else {
        return Err(not_ready(id, hub, "is not installed"));
    };
    let cloud = deployment.spec.platform.first();
    let cloud = cloud.and_then(|(cloud, _)| platform::named(cloud));
    let sleepless = cloud.filter(|cloud| cloud.standalone.iter().any(|hive| !hive.hibernates));
    if let Some(cloud) = sleepless.filter(|_| power == PowerState::Hibernating) {
        let why = format!(
            "is on {}, where Hive accepts the request and leaves it running",
            cloud.name
        );
        return refuse(&why, "Stop its machines there.");
    } else if deployment.is_spare() {
        let why = "is a spare, whose power its pool decides";
        return refuse(why, "Set the pool's `runningCount`.");
    }
    let mut plan = Plan::default();
    let target = cluster.id();
    let is_due = deployment.wants_hibernation() != (power == PowerState::Hibernating);
    if let Some(live) = target.live(hub).filter(|_| is_due) {
        plan.steps
            .push(Step::edit(target.object(), live, Edit::Power(power)));
        plan.effects.push(Effect::new(
            &target,
            Some(&live.meta),
            Consequence::Power(power),
        ));
    }
    plan.targets.push(target);
    Ok(plan)
}

/// For a cluster that is in no state for what was asked.
pub fn not_ready(id: &ClusterId, hub: &Snapshot, what: &str) -> Error {
    let row = id.row(&Census::new(hub));
    let state = row.map(|Row { verdict, .. }| match verdict.cause.as_str() {
        "" => format!(": it is {}", verdict.state),
        cause => format!(": it is {} ({cause})", verdict.state),
    });
    Error::failed(
        format!("{id} {what}{}", state.unwrap_or_default()),
        format!("Follow it with `{COMMAND} status --watch`."),
    )
}
