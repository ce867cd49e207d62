//! The readiness of pods, and of the kinds that keep them running.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::verdict::{Readiness, UNSEEN, until_true};
use crate::{
    api::{Conditions, Live, resource::views},
    text::count,
};

/// How long the scheduler gets to find a node.
const SCHEDULING: SignedDuration = SignedDuration::from_secs(15);

views! {
    Workload { spec: Spec, status: Status }
    Spec { replicas: Option<u64>, progress_deadline_seconds: Option<i32>, update_strategy: Strategy }
    Strategy { #[serde(rename = "type")] name: String, rolling_update: Rolling }
    Rolling { partition: Option<u64> }
    Status {
        conditions: Conditions,
        observed_generation: Option<i64>,
        replicas: u64,
        ready_replicas: u64,
        updated_replicas: u64,
        available_replicas: u64,
        current_replicas: u64,
        fully_labeled_replicas: u64,
        current_revision: String,
        update_revision: String,
        desired_number_scheduled: Option<u64>,
        current_number_scheduled: u64,
        updated_number_scheduled: u64,
        number_available: u64,
        number_ready: u64,
        phase: String,
        container_statuses: Vec<Container>,
    }
    Container { name: String, state: ContainerState }
    ContainerState { waiting: Delay }
    Delay { reason: String }
}

fn read(live: &Live) -> (u64, Spec, Status) {
    let Workload { spec, status } = live.read().unwrap_or_default();
    (spec.replicas.unwrap_or(1), spec, status)
}

/// The first of the counts that is below `wanted`.
fn shortfall<const N: usize>(wanted: u64, counts: [(u64, &str); N]) -> Option<String> {
    let (pods, what) = counts.into_iter().find(|(pods, _)| *pods < wanted)?;
    Some(format!("{pods} of {wanted} pods are {what}"))
}

fn surplus(wanted: u64, status: &Status) -> Option<String> {
    let old = status.replicas.checked_sub(wanted).filter(|old| *old > 0)?;
    let verb = if old == 1 { "has" } else { "have" };
    Some(format!("{} {verb} yet to go", count(old, "old pod")))
}

fn replica_failure(status: &Status) -> Option<String> {
    Some(status.conditions.if_true("ReplicaFailure")?.cause())
}

pub fn deployment(live: &Live) -> Readiness {
    let (wanted, spec, status) = read(live);
    let progress = status.conditions.get("Progressing");
    if let Some(late) = progress.filter(|it| it.reason == "ProgressDeadlineExceeded") {
        let cause = [Some(late.cause()), replica_failure(&status)];
        return Readiness::Failed(cause.into_iter().flatten().collect::<Vec<_>>().join("; "));
    }
    let counts = [
        (status.replicas, "created"),
        (status.updated_replicas, "updated"),
        (status.ready_replicas, "ready"),
    ];
    let unavailable = || {
        shortfall(
            status.updated_replicas,
            [(status.available_replicas, "available")],
        )
    };
    if let Some(cause) = shortfall(wanted, counts)
        .or(surplus(wanted, &status))
        .or_else(unavailable)
    {
        return Readiness::Waiting(replica_failure(&status).unwrap_or(cause));
    }
    let reports_progress = spec
        .progress_deadline_seconds
        .is_some_and(|it| it != i32::MAX);
    let is_rolled_out =
        progress.is_some_and(|it| it.status == "True" && it.reason == "NewReplicaSetAvailable");
    match reports_progress && !is_rolled_out {
        true => Readiness::Waiting("its rollout has not ended".into()),
        false => until_true(&status.conditions, "Available"),
    }
}

pub fn stateful_set(live: &Live) -> Readiness {
    let (wanted, spec, status) = read(live);
    if spec.update_strategy.name == "OnDelete" {
        return Readiness::Ready;
    }
    let is_rolling = status.current_revision != status.update_revision;
    let outdated = match spec.update_strategy.rolling_update.partition {
        Some(kept) => shortfall(
            wanted.saturating_sub(kept),
            [(status.updated_replicas, "updated")],
        ),
        None if is_rolling => Some("its rollout has not ended".into()),
        None => shortfall(wanted, [(status.current_replicas, "current")]),
    };
    let counts = [
        (status.replicas, "created"),
        (status.ready_replicas, "ready"),
    ];
    let cause = shortfall(wanted, counts)
        .or(surplus(wanted, &status))
        .or(outdated);
    cause.map_or(Readiness::Ready, Readiness::Waiting)
}

pub fn replica_set(live: &Live) -> Readiness {
    let (wanted, _, status) = read(live);
    let counts = [
        (status.fully_labeled_replicas, "created"),
        (status.ready_replicas, "ready"),
        (status.available_replicas, "available"),
    ];
    let cause = replica_failure(&status)
        .or(shortfall(wanted, counts))
        .or(surplus(wanted, &status));
    cause.map_or(Readiness::Ready, Readiness::Waiting)
}

pub fn daemon_set(live: &Live) -> Readiness {
    let (_, _, status) = read(live);
    let Some((wanted, _)) = status
        .desired_number_scheduled
        .zip(status.observed_generation)
    else {
        return Readiness::Waiting(UNSEEN.into());
    };
    let counts = [
        (status.current_number_scheduled, "scheduled"),
        (status.updated_number_scheduled, "updated"),
        (status.number_ready, "ready"),
        (status.number_available, "available"),
    ];
    shortfall(wanted, counts).map_or(Readiness::Ready, Readiness::Waiting)
}

pub fn pod(live: &Live) -> Readiness {
    let (_, _, status) = read(live);
    let crashing = status
        .container_statuses
        .iter()
        .find(|it| it.state.waiting.reason == "CrashLoopBackOff");
    let is_overdue = live
        .meta
        .creation_timestamp
        .is_none_or(|it| Timestamp::now().duration_since(it) > SCHEDULING);
    let unplaced = status
        .conditions
        .if_false("PodScheduled")
        .filter(|it| it.reason == "Unschedulable" && is_overdue);
    match (status.phase.as_str(), crashing, unplaced) {
        ("Succeeded", ..) => Readiness::Ready,
        ("Failed", ..) => Readiness::Failed("the pod failed".into()),
        ("Running", ..) if status.conditions.is_true("Ready") => Readiness::Ready,
        ("Running", Some(container), _) => {
            Readiness::Failed(format!("its container {} keeps crashing", container.name))
        }
        ("Running", ..) => until_true(&status.conditions, "Ready"),
        ("Pending", _, Some(unplaced)) => Readiness::Failed(unplaced.cause()),
        _ => Readiness::Waiting("it has not started".into()),
    }
}
