//! Upgrades in waves: planned, recorded on the hub, and carried out one verified hop at a time.

mod lease;
mod plan;
mod record;
mod run;
mod step;
#[cfg(test)]
mod tests;
mod view;
mod write;

pub use plan::{Goal, Selection};
pub use record::Phase;
pub use run::{Amount, Pace};
pub use view::{ClusterView, Progress, RolloutView};

use self::{lease::Lease, record::Record};
use crate::{
    api::{Kind, Object, Policy, Snapshot, kinds},
    cluster::state,
    error::{Error, Result},
    hub::{Hub, engine::Source},
};

pub struct Request<'a> {
    pub selection: Selection,
    pub goal: Goal,
    pub system_namespace: &'a str,
    /// Plan afresh, though an earlier run of the same request is unfinished.
    pub restart: bool,
}

fn watched() -> Vec<Kind> {
    state::KINDS
        .into_iter()
        .filter(|kind| *kind != kinds::CLUSTER_POOL)
        .chain([kinds::CLUSTER_IMAGE_SET])
        .collect()
}

/// The record of an unfinished run of this request, or a new one.
async fn record_for(hub: &Hub, request: &Request<'_>, fleet: &Snapshot) -> Result<(Record, bool)> {
    let earlier = Record::load(hub, request.system_namespace, &Record::name_for(request)).await?;
    match earlier.filter(|earlier| earlier.phase != Phase::Succeeded && !request.restart) {
        Some(earlier) => {
            hub.events.step(format!(
                "Going on with the waves of {}; --restart plans afresh",
                earlier.started
            ));
            Ok((earlier, false))
        }
        None => Ok((plan::plan(hub, request, fleet).await?, true)),
    }
}

/// What `run` would do.
pub async fn plan(hub: &Hub, request: &Request<'_>) -> Result<RolloutView> {
    let fleet = hub.survey(watched()).await?;
    let (record, is_new) = record_for(hub, request, &fleet).await?;
    Ok(view::of(
        &Record {
            phase: if is_new { Phase::Planned } else { record.phase },
            ..record
        },
        &fleet,
    ))
}

/// Returns the rollout as it ended, with the error if it did not succeed.
pub async fn run(
    hub: &Hub,
    request: &Request<'_>,
    pace: Pace,
) -> Result<(RolloutView, Result<()>)> {
    let mut mirror = hub.mirror(watched()).await?;
    let (mut record, is_new) = record_for(hub, request, &mirror.inventory).await?;
    let system = request.system_namespace;
    hub.apply(
        Source::Manifests,
        vec![Object::namespace(system).policy(Policy::Seed)],
    )
    .await?;
    let lease = Lease::take(hub, system, &record.name).await?;
    let work = async {
        // The record must be there before we look for others, so that of two runs at least one sees the other.
        record.phase = Phase::Running;
        record.save(hub, system).await?;
        if let Err(busy) = lease::check_alone(hub, system, &record).await {
            return if is_new {
                record.delete(hub, system).await.and(Err(busy))
            } else {
                Err(busy)
            };
        }
        Ok(run::waves(hub, &mut mirror, &mut record, system, pace).await)
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        lost = lease.keep() => Err(lost),
    };
    // The deadline may be what ended the run.
    let hub = &hub.until(crate::hub::after(std::time::Duration::from_secs(10)));
    let released = lease.release(hub).await;
    let result = outcome?.and(released);
    if result.is_ok() {
        Record::forget_old(hub, system).await?;
    }
    Ok((view::of(&record, &mirror.inventory), result))
}

/// The recorded rollouts, newest first; with a selection, those of it or of one of its clusters.
pub async fn status(
    hub: &Hub,
    system_namespace: &str,
    selection: Option<&Selection>,
) -> Result<Vec<RolloutView>> {
    let (mut records, fleet) =
        tokio::try_join!(Record::all(hub, system_namespace), hub.survey(watched()))?;
    records.retain(|record| match selection {
        Some(Selection::Clusters(names)) => {
            record.clusters().any(|cluster| names.contains(cluster))
        }
        other => other.is_none_or(|selection| selection.to_string() == record.selection),
    });
    let mut views = Vec::new();
    for mut record in records {
        if record.phase == Phase::Running
            && !lease::is_recent(hub, system_namespace, &record.name).await?
        {
            record.phase = Phase::Interrupted;
        }
        views.push(view::of(&record, &fleet));
    }
    Ok(views)
}

pub async fn forget(hub: &Hub, request: &Request<'_>) -> Result<()> {
    hub.delete_if_present(
        &kinds::CONFIG_MAP.id(request.system_namespace, Record::name_for(request)),
    )
    .await
}

fn busy(what: &str) -> Error {
    Error::failed(
        format!("another upgrade is running on {what}"),
        "Follow it with `upgrade status`, or stop it first.",
    )
}
