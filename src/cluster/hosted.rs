//! A cluster whose control plane runs on the hub, through HyperShift.

use std::collections::HashSet;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage},
    imported,
    verdict::{late_secret, unknown},
};
use crate::{
    api::{
        Condition, Meta, Query, Read, Snapshot,
        hypershift::{HostedCluster, NodePool},
        kinds, labels,
    },
    error::Finding,
    platform::{self, Workers},
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &[kinds::NODE_POOL],
    belongings: &[
        kinds::NAMESPACE,
        kinds::SECRET,
        kinds::EXTERNAL_SECRET,
        kinds::CONFIG_MAP,
        kinds::NODE_POOL,
        kinds::KLUSTERLET_ADDON_CONFIG,
    ],
    state_reads: |_, id| with_node_pools(id, imported::state_reads(&id.name)),
    row,
    teardown_reads: |_, id| with_node_pools(id, imported::detach_reads(&id.name)),
    dismantle,
};

fn with_node_pools(id: &ClusterId, mut reads: Vec<Read>) -> Vec<Read> {
    reads.push(id.object().into());
    reads.push(Query::all(kinds::NODE_POOL).within(&id.namespace).into());
    reads
}

fn row(census: &Census, meta: &Meta) -> Row {
    let cluster = Cluster::new(census.hub, ClusterKind::Hosted, meta);
    let platform = cluster.hosted.map(|it| it.spec.platform.name.as_str());
    cluster.row_of(platform, verdict(&cluster))
}

fn verdict(cluster: &Cluster) -> Verdict {
    let Some(hosted) = cluster.hosted else {
        return unknown::<HostedCluster>(cluster.hub, cluster.meta);
    };
    if cluster.meta.is_deleting() {
        return imported::held_by_finalizers(cluster.meta);
    }
    // A pool that cannot be understood does not say whose it is.
    if let Some(flaw) = cluster
        .hub
        .flaws_in::<NodePool>(&cluster.meta.namespace)
        .next()
    {
        return flaw.into();
    }
    progress(cluster, hosted).unwrap_or_else(|| imported::standing(cluster))
}

/// `None` once its control plane and all its workers are up.
fn progress(cluster: &Cluster, hosted: &HostedCluster) -> Option<Verdict> {
    const REQUIRED: [&str; 4] = [
        "ValidConfiguration",
        "ValidReleaseImage",
        "ValidOIDCConfiguration",
        "PlatformCredentialsFound",
    ];
    let conditions = &hosted.status.conditions;
    let installed = hosted.completed_version();
    // It is looked for only until the cluster is installed, so what was seen then may be old.
    let pull_secret = kinds::SECRET.id(&cluster.meta.namespace, &hosted.spec.pull_secret.name);
    let pull_secret = Vec::from_iter(installed.is_none().then_some(pull_secret));
    let held = conditions
        .if_false("Progressing")
        .filter(|condition| condition.reason == "Blocked");
    let unmet = REQUIRED
        .iter()
        .find_map(|name| conditions.if_false(name))
        .or(held);
    let unmet = unmet.map(|unmet| {
        State::Blocked
            .because(unmet.cause())
            .then_run("describe", cluster.name)
    });
    if let Some(blocked) = late_secret(cluster.hub, pull_secret).or(unmet) {
        return Some(blocked);
    }
    if !conditions.is_true("Available") {
        let cause = (conditions.if_false("InfrastructureReady"))
            .or(conditions.if_true("Degraded"))
            .or(conditions.get("Available"));
        return Some(match (cause, installed) {
            (None, _) => State::Pending.because("HyperShift has not started the install"),
            (Some(cause), None) => State::Installing.because(cause.cause()),
            (Some(cause), Some(_)) => State::Unreachable
                .because(cause.cause())
                .then_run("describe", cluster.name),
        });
    }
    let target = hosted.wanted_version();
    if installed.is_some()
        && (!hosted.is_settled() || target.as_ref().is_some_and(|_| target != installed))
    {
        let heading = target.map(|version| format!("to {version}"));
        let trouble = conditions.if_false("ClusterVersionSucceeding");
        let told = heading.into_iter().chain(trouble.map(Condition::cause));
        return Some(State::Upgrading.because(told.collect::<Vec<_>>().join(": ")));
    }
    for pool in hosted.node_pools(cluster.hub) {
        let conditions = &pool.status.conditions;
        if let Some(obstacle) = pool.obstacle() {
            let cause = format!("NodePool {}: {}", pool.name(), obstacle.cause());
            return Some(
                State::Blocked
                    .because(cause)
                    .then_run("describe", cluster.name),
            );
        }
        if installed.is_some() && conditions.is_true("UpdatingVersion") {
            return Some(State::Upgrading.because(format!("NodePool {} is updating", pool.name())));
        }
        if !pool.is_ready() {
            let why = pool
                .delay()
                .map_or("its workers are not ready".into(), Condition::cause);
            return Some(State::Installing.because(format!("NodePool {}: {why}", pool.name())));
        }
    }
    (installed.is_none() && !hosted.is_scaled_to_zero(cluster.hub))
        .then(|| State::Installing.because("its release is rolling out"))
}

fn machines(hub: &Snapshot, id: &ClusterId) -> Option<u64> {
    let hosted = hub.get::<HostedCluster>(&id.namespace, &id.name)?;
    let pools = hosted.node_pools(hub);
    let wanted = pools.map(|pool| pool.scale().nearest_to(pool.status.replicas));
    Some(wanted.map(u64::from).sum())
}

/// Whether it would, as it is now. Someone who has set the annotation has chosen.
fn leaves_things_in_a_cloud(hub: &Snapshot, id: &ClusterId) -> Result<bool, Finding> {
    let Some(hosted) = hub.known::<HostedCluster>(&id.namespace, &id.name)? else {
        return Ok(false);
    };
    let cloud = platform::hosted(&hosted.spec.platform.name);
    Ok(cloud.is_some_and(|cloud| cloud.workers == Workers::InCloud)
        && hosted.metadata.annotation(labels::CLEAN_CLOUD).is_none())
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    _: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    let mut stages = imported::detach(census, id)?;
    stages.push(Stage::delete_and_await([id.object()]));
    Ok(Dismantling {
        subject: id.clone(),
        fate: Fate::DestroyedAsGuest,
        machines: machines(census.hub, id),
        stages,
        mark: leaves_things_in_a_cloud(census.hub, id)?.then_some(labels::CLEAN_CLOUD),
    })
}
