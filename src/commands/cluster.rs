//! One cluster: finding it, its kubeconfig, its power, and deleting it.

use itertools::Itertools;

use super::{conceal, consent::carry_out, wait};
use crate::{
    api::{Query, Read, Snapshot, core::Secret, hive::PowerState},
    cluster::registration,
    cluster::{ClusterId, ClusterKind, Reference, Row, State},
    error::Finding,
    error::{COMMAND, Error, Result},
    hub::{Hub, engine::Planned},
    plan::{Change, single},
    text::near_miss,
};

/// What a reference stands for, with the objects that its state is read from.
pub struct Found {
    pub id: ClusterId,
    pub seen: Snapshot,
}

pub async fn find(hub: &Hub, reference: &Reference) -> Result<Found> {
    let needs = |seen: &_| single::state_reads(reference, hub.scope(), seen);
    let seen = hub.gather(needs).await?;
    match reference.resolve(hub.scope(), &seen)? {
        Some(id) => Ok(Found { id, seen }),
        None => Err(not_found(hub, reference, &seen).await),
    }
}

/// Why the reference stands for nothing: it fits only outside `-n`, what it fits may not be read,
/// or there is no such cluster.
pub async fn not_found(hub: &Hub, reference: &Reference, seen: &Snapshot) -> Error {
    let outside = reference.candidates(seen);
    if !outside.is_empty() {
        let (outside, namespace) = (outside.iter().join(" and "), &hub.namespace);
        let problem = format!("`{reference}` fits only {outside}, outside namespace {namespace}");
        return Error::failed(problem, "If you mean that, leave out -n.");
    }
    let mut denials = seen.denials();
    if let Some((_, refusal)) = denials.find(|(read, _)| matches!(read, Read::Object(_))) {
        return refusal.clone();
    }
    let name = &reference.name;
    let names = names(hub).await.unwrap_or_default();
    let mut others = names.iter().map(String::as_str).filter(|it| it != name);
    let misspelt = near_miss(name, others.clone());
    let remedy = match misspelt.or_else(|| others.find(|it| it.starts_with(&format!("{name}-")))) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("`{COMMAND} status` lists those that there are."),
    };
    Error::failed(
        format!("there is no cluster `{reference}` on {}", hub.name),
        remedy,
    )
}

/// The names of clusters, pools and claims, as far as the user may list them.
pub async fn names(hub: &Hub) -> Result<Vec<String>> {
    let kinds = ClusterKind::ALL.map(ClusterKind::api);
    let seen = hub
        .snapshot(kinds.map(|it| Query::all(it).metadata()))
        .await?;
    let all = kinds.into_iter().flat_map(|kind| seen.all_live(kind));
    Ok(all
        .map(|live| live.meta.name.clone())
        .sorted()
        .dedup()
        .collect())
}

/// The name under which ACM knows the cluster, or that of the claim.
pub async fn running_name(hub: &Hub, reference: &Reference) -> Result<String> {
    let Found { id, seen } = find(hub, reference).await?;
    let name = id.cluster(&seen).map(|cluster| cluster.name.into());
    name.ok_or_else(|| single::not_ready(&id, &seen, "is not a cluster that runs"))
}

/// The name of a pool, or of a cluster that does not exist yet.
pub async fn yet_to_install(hub: &Hub, reference: &Reference) -> Result<String> {
    let needs = |seen: &_| single::state_reads(reference, hub.scope(), seen);
    match reference.resolve(hub.scope(), &hub.gather(needs).await?)? {
        Some(id) if id.kind != ClusterKind::Pool => Err(Error::failed(
            format!("{id} exists already"),
            "Name a pool, or a cluster that you are yet to apply.",
        )),
        _ => Ok(reference.name.clone()),
    }
}

pub async fn kubeconfig(hub: &Hub, reference: &Reference) -> Result<String> {
    let Found { id, seen } = find(hub, reference).await?;
    if id.cluster(&seen).is_some_and(|it| it.is_simulated()) {
        return Err(Error::failed(
            format!("{} is simulated, and has no API server", id.name),
            "The local hub simulates those past its limit. Delete it, and create it when fewer run.",
        ));
    }
    if let Some(managed) = id.live(&seen).filter(|_| id.kind == ClusterKind::Imported) {
        registration::check_known(&seen, managed).map_err(Finding::refusal)?;
        let problem = format!(
            "{} was imported, so the hub holds no kubeconfig for it",
            id.name
        );
        return Err(Error::failed(problem, "Ask whoever installed it."));
    }
    let mut stored = None;
    if let Some(secret) = id.cluster(&seen).and_then(|cluster| cluster.kubeconfig()) {
        stored = hub.get::<Secret>(&secret.namespace, &secret.name).await?;
    }
    let text = stored.and_then(|secret| secret.text("kubeconfig"));
    let text = text.ok_or_else(|| single::not_ready(&id, &seen, "has no kubeconfig"));
    conceal::in_error(hub, &id.object(), text).await
}

/// Hibernates or resumes, and returns the cluster's state if it waited for it.
pub async fn set_power(
    hub: &Hub,
    reference: &Reference,
    power: PowerState,
    wait: bool,
) -> Result<Vec<Row>> {
    let planner = async || {
        let Found { id, seen } = find(hub, reference).await?;
        let plan = conceal::in_error(hub, &id.object(), single::power(&id, power, &seen)).await?;
        Ok(Planned { plan, seen })
    };
    let (_, Planned { plan, .. }) = carry_out(hub, planner).await?;
    if !wait || hub.dry_run {
        return Ok(Vec::new());
    }
    let is_up = |row: &Row| matches!(row.verdict.state, State::Ready | State::Upgrading);
    // On the way there, it has a cause.
    let is_down =
        |row: &Row| row.verdict.state == State::Hibernating && row.verdict.cause.is_empty();
    match power {
        PowerState::Running => wait::until(hub, &plan.targets, "ready", is_up).await,
        PowerState::Hibernating => wait::until(hub, &plan.targets, "hibernating", is_down).await,
    }
}

/// Removes the cluster, or what an interrupted removal left of it. With `must_exist`, it is an
/// error if there is neither.
pub async fn delete(hub: &Hub, reference: &Reference, must_exist: bool) -> Result<Vec<Change>> {
    let is_first = std::cell::Cell::new(true);
    let planner = async || {
        let needs = |seen: &_| single::delete_reads(reference, hub.scope(), seen);
        let seen = hub.gather(needs).await?;
        let plan = single::delete(reference, hub.scope(), &seen)?;
        if is_first.replace(false) && must_exist && plan.is_none() {
            return Err(not_found(hub, reference, &seen).await);
        }
        let plan = plan.unwrap_or_default();
        Ok(Planned { plan, seen })
    };
    Ok(carry_out(hub, planner).await?.0)
}
