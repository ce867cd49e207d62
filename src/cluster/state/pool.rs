//! The states of pools and claims.

use super::{Cluster, Row, State, Verdict, late_secret};
use crate::{
    api::{
        Snapshot, View,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool},
        kinds, labels, release,
    },
    text::count,
};

pub fn pool_row(hub: &Snapshot, pool: &ClusterPool, members: &[&ClusterDeployment]) -> Row {
    let named = || Some(release::version_of_image_set(&pool.spec.image_set_ref.name)?.to_string());
    Row {
        version: pool
            .metadata
            .annotation(labels::VERSION)
            .map(Into::into)
            .or_else(named)
            .unwrap_or_default(),
        platform: pool
            .spec
            .platform
            .first()
            .map_or("", |(cloud, _)| cloud)
            .into(),
        ..Row::new(
            ClusterPool::KIND,
            &pool.metadata,
            pool_verdict(hub, pool, members),
        )
    }
}

fn pool_verdict(hub: &Snapshot, pool: &ClusterPool, members: &[&ClusterDeployment]) -> Verdict {
    let claimed = members.iter().filter(|member| !member.is_spare()).count();
    let spares = pool.status.ready + pool.status.standby;
    let room = pool
        .spec
        .max_size
        .map_or(u32::MAX, |most| most.saturating_sub(claimed as u32));
    let tally = format!(
        "{spares} of {}, {claimed} claimed",
        count(pool.spec.size, "spare")
    );
    if pool.metadata.is_deleting() {
        return State::Deleting.because(format!("it goes after its clusters: {tally}"));
    }
    trouble(hub, pool, members).unwrap_or_else(|| match spares >= pool.spec.size.min(room) {
        true => State::Ready.because(tally),
        false if members.is_empty() => State::Pending.because(tally),
        false => State::Installing.because(tally),
    })
}

/// What keeps a pool from building clusters. Hive replaces a failed spare, so that is never final.
fn trouble(hub: &Snapshot, pool: &ClusterPool, members: &[&ClusterDeployment]) -> Option<Verdict> {
    let missing = pool.status.conditions.if_true("MissingDependencies");
    let missing = missing.map(|missing| {
        State::Blocked
            .because(missing.cause())
            .then("Create what it names, or apply again.")
    });
    late_secret(hub, pool.needed_secrets())
        .or(missing)
        .or_else(|| {
            members
                .iter()
                .filter(|member| member.is_spare())
                .find_map(|spare| {
                    let Verdict { state, cause, .. } = Cluster::deployed(hub, spare).verdict();
                    let verdict =
                        State::Blocked.because(format!("spare {}: {cause}", spare.name()));
                    matches!(state, State::Blocked | State::Failed)
                        .then(|| verdict.then_run("describe", spare.name()))
                })
        })
}

pub fn claim_row(hub: &Snapshot, claim: &ClusterClaim, pool_members: &[&ClusterDeployment]) -> Row {
    let pool = hub.get::<ClusterPool>(&claim.metadata.namespace, &claim.spec.cluster_pool_name);
    let cluster = claim
        .cluster()
        .and_then(|name| hub.named(name))
        .map(|deployment| Cluster::deployed(hub, deployment));
    let verdict = match (cluster, claim.cluster(), pool) {
        _ if claim.metadata.is_deleting() => State::Deleting.because("it goes after its cluster"),
        (Some(cluster), ..) => assigned(hub, claim, cluster),
        (None, Some(name), _) => match claim.status.conditions.if_false("ClusterRunning") {
            Some(gone) if gone.reason == "ClusterDeleted" => State::Failed
                .because(format!("its cluster {name} was deleted"))
                .then_run("delete", claim.name()),
            _ => State::Pending.because(format!("cluster {name} is assigned")),
        },
        (None, None, None) => State::Blocked
            .because(format!("there is no {}", claim.pool()))
            .then("Create the pool."),
        (None, None, Some(pool)) => trouble(hub, pool, pool_members).unwrap_or_else(|| {
            // A cluster names its claim a moment before the claim names it.
            let is_for_it = |member: &ClusterDeployment| {
                member
                    .spec
                    .cluster_pool_ref
                    .iter()
                    .any(|pool| ["", claim.name()].contains(&&*pool.claim_name))
            };
            let building = pool_members
                .iter()
                .any(|member| is_for_it(member) && member.has_started());
            let state = if building {
                State::Installing
            } else {
                State::Pending
            };
            let full = pool
                .status
                .conditions
                .if_false("CapacityAvailable")
                .filter(|_| !building);
            state.because(full.map_or(
                format!("waiting for a cluster of pool {}", pool.name()),
                |full| full.cause(),
            ))
        }),
    };
    let own = Row::new(ClusterClaim::KIND, &claim.metadata, verdict);
    match cluster
        .map(|cluster| cluster.row())
        .or(pool.map(|pool| pool_row(hub, pool, &[])))
    {
        Some(Row {
            version,
            kubernetes,
            set,
            platform,
            ..
        }) => Row {
            version,
            kubernetes,
            set,
            platform,
            ..own
        },
        None => own,
    }
}

fn assigned(hub: &Snapshot, claim: &ClusterClaim, cluster: Cluster) -> Verdict {
    let verdict = cluster.verdict();
    let imports = claim.metadata.annotation(labels::CREATE_MANAGED_CLUSTER) != Some("false");
    match verdict.state {
        // Only ACM imports a claimed cluster, and only ACM serves ManagedClusterInfo.
        State::Ready if cluster.managed.is_none() && imports && !hub.lacks(kinds::CLUSTER_INFO) => {
            State::Installing.because(format!("cluster {}: waiting for its import", cluster.name))
        }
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
