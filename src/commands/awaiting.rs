//! Waiting until applied manifests are ready.

use itertools::Itertools;

use super::jobs::Jobs;
use crate::{
    api::{Id, Kind, Query, Snapshot, kinds, readiness, readiness::Readiness},
    error::{Error, Result},
    hub::{Hub, Wait, engine::Planned},
    plan::Step,
    text::{count, some_of},
};

/// What an operator must act on is awaited only `with_operators`.
pub async fn until_ready(
    hub: &Hub,
    Planned { plan, seen }: &Planned,
    with_operators: bool,
    jobs: &mut Jobs,
) -> Result<()> {
    let is_awaited = |step: &&Step| with_operators || !readiness::needs_operator(step.id.kind);
    let unready = plan.steps.iter().filter(|step| is_unready(seen, step));
    let mut awaited = unready.filter(is_awaited).collect_vec();
    if !awaited.is_empty() {
        pass_over_what_cannot_run(hub, &mut awaited).await?;
    }
    let running = awaited
        .extract_if(.., |step| jobs.follows(&step.id))
        .collect_vec();
    tokio::try_join!(
        await_steps(hub, &awaited),
        jobs.see_out(hub, seen, &running)
    )
    .map(drop)
}

async fn await_steps(hub: &Hub, awaited: &[&Step]) -> Result<()> {
    if awaited.is_empty() {
        return Ok(());
    }
    let ids = awaited.iter().map(|step| step.id.clone()).collect_vec();
    let mut mirror = hub.mirror_objects(ids).await?;
    let task = hub.events.task("Waiting for the manifests", awaited.len());
    let check = async |seen: &mut Snapshot| {
        let waiting = waiting_for(seen, awaited)?;
        let Some(first) = waiting.first() else {
            return Ok(Wait::Done(()));
        };
        task.update(awaited.len() - waiting.len(), first);
        let manifests = count(waiting.len(), "manifest");
        Ok(Wait::For(format!(
            "{manifests}:\n  {}",
            waiting.join("\n  ")
        )))
    };
    mirror.until(check).await
}

fn readiness_of(seen: &Snapshot, id: &Id) -> Option<Readiness> {
    Some(readiness::of(id.kind, seen.live(id)?))
}

pub fn is_unready(seen: &Snapshot, step: &Step) -> bool {
    !readiness::is_inert(step.id.kind)
        && readiness_of(seen, &step.id).is_some_and(|it| it != Readiness::Ready)
}

async fn pass_over_what_cannot_run(hub: &Hub, awaited: &mut Vec<&Step>) -> Result<()> {
    let mut pass_over = |is_idle: fn(Kind) -> bool, why: &str| {
        let idle = awaited.extract_if(.., |step| is_idle(step.id.kind));
        let idle = some_of(idle.map(|step| &step.id).collect_vec());
        if !idle.is_empty() {
            hub.events
                .notice(format!("{why}, so these are stored and not run: {idle}"));
        }
    };
    let nodes = Query::all(kinds::NODE).metadata();
    let seen = hub.snapshot([nodes.clone()]).await?;
    if seen.has_listed(&nodes) && seen.all_live(kinds::NODE).next().is_none() {
        pass_over(readiness::needs_nodes, "this hub has no nodes");
    }
    if !hub.needs_credentials().await? {
        pass_over(readiness::needs_operator, "this hub runs no operators");
    }
    Ok(())
}

/// What each object that is not ready waits for. Fails with those that never will be.
fn waiting_for(seen: &Snapshot, awaited: &[&Step]) -> Result<Vec<String>> {
    let (mut failed, mut waiting) = (Vec::new(), Vec::new());
    for step in awaited {
        let deleted = || Readiness::Failed("it was deleted".into());
        match readiness_of(seen, &step.id).unwrap_or_else(deleted) {
            Readiness::Ready => {}
            Readiness::Waiting(cause) => waiting.push(format!("{}: {cause}", step.id)),
            Readiness::Failed(cause) => {
                failed.push(step.finding(cause, Readiness::REMEDY));
            }
        }
    }
    Error::unless_allowed(failed).map(|()| waiting)
}
