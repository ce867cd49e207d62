//! A claim on one cluster of a pool.

use std::collections::HashSet;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage},
    deployment, imported, pool,
    verdict::unknown,
};
use crate::{
    api::{
        Meta, Read, Snapshot,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool},
        kinds, labels,
    },
    error::Finding,
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &[kinds::CLUSTER_POOL, kinds::CLUSTER_DEPLOYMENT],
    // Its Secrets are its pool's.
    belongings: &[],
    state_reads,
    row,
    teardown_reads,
    dismantle,
};

/// The deployment that the claim has been given.
pub fn assigned(hub: &Snapshot, claim: &ClusterId) -> Option<ClusterId> {
    let claim = hub.get::<ClusterClaim>(&claim.namespace, &claim.name)?;
    let name = claim.cluster().filter(|name| labels::is_dns_label(name))?;
    Some(ClusterKind::Deployment.id(name, name))
}

fn state_reads(hub: &Snapshot, id: &ClusterId) -> Vec<Read> {
    let mut reads = match assigned(hub, id) {
        Some(cluster) => {
            let mut reads = deployment::state_reads(&cluster.name);
            reads.push(cluster.object().into());
            reads
        }
        None => vec![kinds::CLUSTER_DEPLOYMENT.into()],
    };
    let pool = hub.get(&id.namespace, &id.name).map(ClusterClaim::pool);
    reads.extend(
        pool.filter(|it| labels::is_dns_name(&it.name))
            .map(Read::Object),
    );
    reads
}

fn row(census: &Census, meta: &Meta) -> Row {
    let hub = census.hub;
    let row = |verdict| Row::new(ClusterKind::Claim, meta, verdict);
    let Some(claim) = hub.get::<ClusterClaim>(&meta.namespace, &meta.name) else {
        return row(unknown::<ClusterClaim>(hub, meta));
    };
    let id = ClusterKind::Claim.id(&meta.namespace, &meta.name);
    let cluster = assigned(hub, &id).and_then(|cluster| Cluster::of(hub, &cluster));
    let own = row(match cluster {
        _ if meta.is_deleting() => State::Deleting.because("it goes after its cluster"),
        Some(cluster) => with_cluster(hub, claim, cluster),
        None => without_cluster(census, claim),
    });
    if let Some(cluster) = cluster {
        let theirs = deployment::row(census, cluster.meta);
        return Row {
            version: theirs.version,
            kubernetes: theirs.kubernetes,
            set: theirs.set,
            platform: theirs.platform,
            ..own
        };
    }
    match hub.get::<ClusterPool>(&meta.namespace, &claim.spec.cluster_pool_name) {
        Some(pool) => Row {
            set: pool.metadata.cluster_set().unwrap_or_default().into(),
            ..pool::described(pool, own)
        },
        None => own,
    }
}

fn with_cluster(hub: &Snapshot, claim: &ClusterClaim, cluster: Cluster) -> Verdict {
    let verdict = deployment::verdict(&cluster);
    // Only ACM imports a claimed cluster, and only ACM serves ManagedClusterInfo.
    let is_unregistered = cluster.managed.is_none() && !hub.lacks(kinds::CLUSTER_INFO);
    match verdict.state {
        State::Ready if is_unregistered && claim.awaits_import() => {
            State::Installing.because(format!("cluster {}: waiting for its import", cluster.name))
        }
        // A set's users may read its members only a moment after their import.
        State::Ready if cluster.is_registration_hidden() && claim.metadata.is_ours() => {
            State::Pending.because(format!("cluster {}: {}", cluster.name, verdict.cause))
        }
        State::Ready if is_unregistered && claim.metadata.is_ours() => State::Blocked
            .because(format!(
                "cluster {} was detached from the hub",
                cluster.name
            ))
            .then("Apply the values file again to import it, or delete the claim."),
        _ if verdict.cause.is_empty() => Verdict {
            cause: format!("cluster {}", cluster.name),
            ..verdict
        },
        _ => Verdict {
            cause: format!("cluster {}: {}", cluster.name, verdict.cause),
            ..verdict
        },
    }
}

fn without_cluster(census: &Census, claim: &ClusterClaim) -> Verdict {
    if let Some(name) = claim.cluster() {
        return match claim.status.conditions.if_false("ClusterRunning") {
            Some(gone) if gone.reason == "ClusterDeleted" => State::Failed
                .because(format!("its cluster {name} was deleted"))
                .then_run("delete", claim.name()),
            _ => State::Pending.because(format!("cluster {name} is assigned")),
        };
    }
    let (hub, id) = (census.hub, claim.pool());
    match hub.known::<ClusterPool>(&id.namespace, &id.name) {
        Ok(Some(pool)) => {
            let members = census.members(&id);
            pool::trouble(hub, pool, members, true).unwrap_or_else(|| queued(claim, pool, members))
        }
        Ok(None) => State::Blocked
            .because(format!("there is no {id}"))
            .then("Create the pool."),
        Err(_) => State::Pending.because(format!("waiting for a cluster of pool {}", id.name)),
    }
}

fn queued(claim: &ClusterClaim, pool: &ClusterPool, members: &[&ClusterDeployment]) -> Verdict {
    // A cluster names its claim a moment before the claim names it.
    let may_be_its = |member: &ClusterDeployment| {
        let reference = member.spec.cluster_pool_ref.as_ref();
        member.is_spare() || reference.is_some_and(|it| it.claim_name == claim.name())
    };
    let waiting = format!("waiting for a cluster of pool {}", pool.name());
    if members.iter().any(|it| may_be_its(it) && it.has_started()) {
        return State::Installing.because(waiting);
    }
    let full = pool.status.conditions.if_false("CapacityAvailable");
    State::Pending.because(full.map_or(waiting, |full| full.cause()))
}

fn teardown_reads(hub: &Snapshot, id: &ClusterId) -> Vec<Read> {
    let mut reads = vec![id.object().into()];
    if let Some(cluster) = assigned(hub, id) {
        reads.extend(deployment::teardown_reads(hub, &cluster));
    }
    reads
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    _: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    let hub = census.hub;
    hub.known::<ClusterClaim>(&id.namespace, &id.name)?;
    let end = Stage::delete_and_await([id.object()]);
    let mut dismantling = Dismantling {
        subject: id.clone(),
        fate: Fate::Withdrawn,
        machines: Some(0),
        stages: vec![end.clone()],
        mark: None,
    };
    if let Some(cluster) = assigned(hub, id) {
        // Hive destroys the deployment that the claim names, whichever claim that one names.
        dismantling.fate = Fate::Released(cluster.name.clone());
        dismantling.machines =
            deployment::check(hub, &cluster)?.and_then(|it| deployment::machines(hub, it));
        dismantling.stages = imported::detach(census, &cluster)?;
        dismantling.stages.push(end.awaiting([cluster.object()]));
    }
    Ok(dismantling)
}
