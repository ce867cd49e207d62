//! A pool of clusters that Hive keeps ready to be claimed.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage},
    deployment,
    verdict::{late_secret, unknown},
};
use crate::{
    api::{
        Id, Meta, Query, Read, Snapshot,
        core::Secret,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool, InstalledMachines},
        kinds, labels, release,
    },
    error::{COMMAND, Finding},
    text::{count, some_of},
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &[kinds::CLUSTER_DEPLOYMENT],
    belongings: &[kinds::SECRET, kinds::EXTERNAL_SECRET],
    state_reads: |_, id| vec![kinds::CLUSTER_DEPLOYMENT.into(), claims_beside(id).into()],
    row,
    teardown_reads,
    dismantle,
};

pub(super) fn row(census: &Census, meta: &Meta) -> Row {
    let hub = census.hub;
    let Some(pool) = hub.get::<ClusterPool>(&meta.namespace, &meta.name) else {
        return Row::new(ClusterKind::Pool, meta, unknown::<ClusterPool>(hub, meta));
    };
    let verdict = verdict(hub, pool, census.members(&pool.id()));
    described(pool, Row::new(ClusterKind::Pool, meta, verdict))
}

/// `row`, with the version and the platform of the pool's clusters.
pub(super) fn described(pool: &ClusterPool, row: Row) -> Row {
    let recorded = pool.metadata.annotation(labels::VERSION).map(Into::into);
    let named = release::version_of_image_set(&pool.spec.image_set_ref.name);
    let platform = pool.spec.platform.first();
    Row {
        version: recorded
            .or(named.map(|it| it.to_string()))
            .unwrap_or_default(),
        platform: platform.map_or("", |(cloud, _)| cloud).into(),
        ..row
    }
}

fn verdict(hub: &Snapshot, pool: &ClusterPool, members: &[&ClusterDeployment]) -> Verdict {
    let claimed = members.iter().filter(|member| !member.is_spare()).count();
    let spares = pool.status.ready + pool.status.standby;
    let room = pool
        .spec
        .max_size
        .map_or(u32::MAX, |most| most.saturating_sub(claimed as u32));
    let is_waiting = |claim: &&ClusterClaim| {
        claim.spec.cluster_pool_name == pool.name() && claim.cluster().is_none()
    };
    let waiting = hub
        .all_in(&pool.metadata.namespace)
        .filter(is_waiting)
        .count();
    let mut tally = format!(
        "{spares} of {}, {claimed} claimed",
        count(pool.spec.size, "spare")
    );
    if waiting > 0 {
        tally += &format!(", {} waiting", count(waiting, "claim"));
    }
    if pool.metadata.is_deleting() {
        return State::Deleting.because(format!("it goes after its clusters: {tally}"));
    }
    let wanted = pool.spec.size.saturating_add(waiting as u32).min(room);
    let is_short = spares < wanted;
    trouble(hub, pool, members, is_short).unwrap_or_else(|| match is_short {
        false => State::Ready.because(tally),
        true if members.is_empty() => State::Pending.because(tally),
        true => State::Installing.because(tally),
    })
}

/// What keeps a pool from building clusters. Its inventory matters only while it `is_short` of them.
pub(super) fn trouble(
    hub: &Snapshot,
    pool: &ClusterPool,
    members: &[&ClusterDeployment],
    is_short: bool,
) -> Option<Verdict> {
    let conditions = &pool.status.conditions;
    if let Some(late) = late_secret(hub, pool.needed_secrets()) {
        return Some(late);
    } else if let Some(missing) = conditions.if_true("MissingDependencies") {
        let blocked = State::Blocked.because(missing.cause());
        return Some(blocked.then("Create what it names, or apply again."));
    }
    let spares = members.iter().filter(|member| member.is_spare());
    if let Some(stuck) = spares.clone().find_map(|spare| stuck(hub, spare)) {
        return Some(stuck);
    }
    let is_building = spares.into_iter().any(|spare| !spare.spec.installed);
    let invalid = conditions.if_false("InventoryValid");
    let invalid = invalid.filter(|_| is_short && !is_building)?;
    let blocked = State::Blocked.because(format!("its inventory is {}", invalid.cause()));
    Some(blocked.then("Create or mend the ClusterDeploymentCustomizations that it names."))
}

/// Hive destroys a spare that has failed and builds another, without end. So the failure counts
/// from when it is first reported until the spare is gone.
fn stuck(hub: &Snapshot, spare: &ClusterDeployment) -> Option<Verdict> {
    let name = spare.name();
    if let Some(failure) = spare.install_failure() {
        let cause = format!("spare {name} failed to install: {}", failure.cause());
        let next = "Hive builds another each time, at a cost: mend the cause, or delete the pool.";
        return Some(State::Blocked.because(cause).then(next));
    }
    let cluster = Cluster::new(hub, ClusterKind::Deployment, &spare.metadata);
    let Verdict { state, cause, .. } = deployment::verdict(&cluster);
    let blocked = State::Blocked.because(format!("spare {name}: {cause}"));
    (state == State::Blocked).then(|| blocked.then_run("describe", name))
}

fn install_config(pool: &ClusterPool) -> Option<Id> {
    let name = pool.spec.install_config_secret_template_ref.get()?;
    Some(kinds::SECRET.id(&pool.metadata.namespace, name))
}

/// The machines of each of its clusters.
pub fn machines_of_each(hub: &Snapshot, pool: &ClusterPool) -> Option<u64> {
    let config = install_config(pool)?;
    let installed = InstalledMachines::of(hub.get::<Secret>(&config.namespace, &config.name)?)?;
    Some(installed.control_plane() + installed.workers())
}

fn claims_beside(pool: &ClusterId) -> Query {
    Query::all(kinds::CLUSTER_CLAIM).within(&pool.namespace)
}

fn teardown_reads(hub: &Snapshot, id: &ClusterId) -> Vec<Read> {
    let mut reads = vec![
        id.object().into(),
        claims_beside(id).into(),
        kinds::CLUSTER_DEPLOYMENT.into(),
    ];
    let config = hub.get(&id.namespace, &id.name).and_then(install_config);
    reads.extend(config.map(Read::Object));
    reads
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    doomed: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    let (hub, pool) = (census.hub, id.object());
    let claims = claims(hub, id)?;
    let staying = claims.iter().filter(|claim| !doomed.contains(claim));
    let staying = staying.map(|claim| &claim.name).collect_vec();
    if !staying.is_empty() {
        return Err(Finding::new(
            format!("pool {} still has the claims {}", id.name, some_of(staying)),
            format!("Delete each with `{COMMAND} cluster delete NAME` first."),
        ));
    }
    let members = census.members(&pool);
    let spares = members.iter().filter(|member| member.is_spare()).count();
    let view = hub.get(&id.namespace, &id.name);
    let each = view.and_then(|pool| machines_of_each(hub, pool));
    Ok(Dismantling {
        subject: id.clone(),
        fate: Fate::Dissolved(spares),
        machines: each.map(|machines| machines * spares as u64),
        stages: vec![
            Stage::default().awaiting(claims.iter().map(ClusterId::object)),
            Stage::delete_and_await([pool]).awaiting(members.iter().map(|member| member.id())),
        ],
        mark: None,
    })
}

/// Fails unless every claim that might be on the pool is known.
fn claims(hub: &Snapshot, pool: &ClusterId) -> Result<Vec<ClusterId>, Finding> {
    if !hub.has_listed(&claims_beside(pool)) {
        return Err(Finding::new(
            format!("you may not list the claims on pool {}", pool.name),
            "Ask a hub admin for that right.",
        ));
    }
    if let Some(flaw) = hub.flaws_in::<ClusterClaim>(&pool.namespace).next() {
        return Err(flaw);
    }
    let claims = hub.all_in::<ClusterClaim>(&pool.namespace);
    let own = claims.filter(|claim| claim.spec.cluster_pool_name == pool.name);
    Ok(own
        .map(|claim| ClusterKind::Claim.id(&pool.namespace, claim.name()))
        .collect())
}
