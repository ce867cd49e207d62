//! The additional manifests: applied to the system namespace, and awaited.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    consent::{Consent, carry_out},
    fleet::Options,
};
use crate::{
    api::{Id, Kind, Object, Query, Snapshot, kinds, readiness, readiness::Readiness},
    error::{Error, Finding, Result},
    hub::{Hub, Wait, engine::Planned},
    manifests::system::with_namespace,
    manifests::{Manifests, is_assumed},
    plan::{Change, Judge, Plan, Source, Step, tally},
    text::{count, some_of},
};

/// The stated system namespace, else the one that bootstrap recorded, else `default`.
pub async fn namespace(hub: &Hub, stated: Option<&str>, default: &str) -> Result<String> {
    match stated {
        Some(stated) => Ok(stated.into()),
        None => Ok(hub
            .recorded_system_namespace()
            .await?
            .unwrap_or_else(|| default.into())),
    }
}

/// The manifests' objects as this hub takes them: those that it can now, and those whose operator
/// is yet to come.
pub async fn place(
    hub: &Hub,
    manifests: &Manifests,
    namespace: &str,
) -> Result<(Vec<Object>, Vec<Object>)> {
    let served = hub.discover(manifests.unknown_api_versions()).await?;
    let placed = manifests.place(namespace, &served);
    let (later, now): (Vec<_>, Vec<_>) = placed
        .objects
        .into_iter()
        .partition(|object| is_assumed(object.id.kind));
    let brings_kinds = |kind: Kind| kind == kinds::SUBSCRIPTION || kind.name == "APIService";
    let unknown = later
        .iter()
        .filter(|_| !now.iter().any(|object| brings_kinds(object.id.kind)))
        .map(|object| {
            let problem = format!(
                "{} does not serve {} in {}",
                hub.name,
                object.id.kind.name,
                object.id.kind.api_version()
            );
            let remedy =
                "Check the spelling of `kind` and `apiVersion`, or add its CRD to the manifests.";
            Finding {
                origin: object.origin.clone(),
                ..Finding::new(problem, remedy)
            }
        });
    Error::unless_sound(
        unknown
            .chain(placed.findings)
            .chain(placed.strays)
            .collect(),
    )?;
    Ok((with_namespace(now, namespace), later))
}

/// The stage of a command that applies the additional manifests.
pub struct Stage<'a> {
    manifests: &'a Manifests,
    namespace: &'a str,
    options: Options,
}

#[derive(Default)]
pub struct PlannedManifests {
    pub planned: Planned,
    /// What it writes, if later stages are to be planned as if it had.
    pub brought: Vec<Object>,
    /// The objects whose operator is yet to come.
    pub later: Vec<Object>,
}

impl PlannedManifests {
    /// Whether applying them may give the hub more than their own objects.
    pub fn sets_operators_going(&self) -> bool {
        let is_passive = |kind| readiness::is_inert(kind) || kind == kinds::NAMESPACE;
        let mut written = self.planned.plan.writes().map(|step| step.id.kind);
        !self.later.is_empty() || written.any(|kind| !is_passive(kind))
    }

    /// Whether the hub may have changed by the time that they are applied and ready.
    pub fn takes_time(&self) -> bool {
        let Planned { plan, seen } = &self.planned;
        !plan.is_empty()
            || !self.later.is_empty()
            || plan.steps.iter().any(|it| is_unready(seen, it))
    }
}

impl<'a> Stage<'a> {
    pub fn new(manifests: &'a Manifests, namespace: &'a str, options: Options) -> Self {
        Self {
            manifests,
            namespace,
            options,
        }
    }

    /// With `foresee`, the result holds the objects that the plan writes.
    pub async fn plan(&self, hub: &Hub, foresee: bool) -> Result<PlannedManifests> {
        if self.manifests.documents.is_empty() {
            return Ok(PlannedManifests::default());
        }
        let (now, later) = place(hub, self.manifests, self.namespace).await?;
        let seen = hub
            .snapshot(now.iter().map(|it| it.id.clone()).collect_vec())
            .await?;
        let mut brought = if foresee { now.clone() } else { Vec::new() };
        let judge = Judge {
            force_conflicts: self.options.flags.force_conflicts,
            ..Judge::new(&seen, Source::Manifests)
        };
        let plan = Plan::applying(judge, now)?;
        let mut steps = plan.steps.iter();
        brought.retain(|_| steps.next().is_some_and(Step::writes));
        Ok(PlannedManifests {
            planned: Planned { plan, seen },
            brought,
            later,
        })
    }

    pub async fn apply(
        &self,
        hub: &Hub,
        manifests: PlannedManifests,
        consent: Consent,
    ) -> Result<Vec<Change>> {
        if self.manifests.documents.is_empty() {
            return Ok(Vec::new());
        }
        let PlannedManifests {
            mut planned, later, ..
        } = manifests;
        let planner = async || Ok(self.plan(hub, false).await?.planned);
        let mut changes = consent.execute(hub, &mut planned, &planner).await?;
        if !hub.dry_run {
            self.await_readiness(hub, &planned).await?;
        }
        if !hub.dry_run && !later.is_empty() {
            self.await_operators(hub, &later).await?;
            let (mut rest, planned) = carry_out(hub, planner).await?;
            self.await_readiness(hub, &planned).await?;
            let applied: HashSet<_> = changes.iter().map(|change| &change.object).collect();
            rest.retain(|change| !applied.contains(&change.object));
            changes.extend(rest);
        }
        let (namespace, tally) = (self.namespace, tally(&changes));
        hub.events
            .step(format!("Additional manifests in {namespace}: {tally}"));
        Ok(changes)
    }

    async fn await_operators(&self, hub: &Hub, later: &[Object]) -> Result<()> {
        let kinds = later.iter().map(|object| object.id.kind.name).unique();
        let awaited = format!("the operator that serves {}", some_of(kinds));
        hub.events.step(format!("Waiting for {awaited}"));
        let all_served = || async {
            let (_, later) = place(hub, self.manifests, self.namespace).await?;
            Ok(if later.is_empty() {
                Ok(())
            } else {
                Err(awaited.clone())
            })
        };
        hub.poll(all_served).await
    }

    async fn await_readiness(&self, hub: &Hub, Planned { plan, seen }: &Planned) -> Result<()> {
        let is_awaited =
            |step: &&Step| self.options.wait || !readiness::needs_operator(step.id.kind);
        let unready = plan.steps.iter().filter(|step| is_unready(seen, step));
        let mut awaited = unready.filter(is_awaited).collect_vec();
        if !awaited.is_empty() {
            pass_over_what_cannot_run(hub, &mut awaited).await?;
        }
        if awaited.is_empty() {
            return Ok(());
        }
        let ids = awaited.iter().map(|step| step.id.clone()).collect_vec();
        let mut mirror = hub.mirror_objects(ids).await?;
        let task = hub.events.task("Waiting for the manifests", awaited.len());
        let check = async |seen: &mut Snapshot| {
            let waiting = waiting_for(seen, &awaited)?;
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
}

fn readiness_of(seen: &Snapshot, id: &Id) -> Option<Readiness> {
    Some(readiness::of(id.kind, seen.live(id)?))
}

fn is_unready(seen: &Snapshot, step: &Step) -> bool {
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
        pass_over(readiness::is_workload, "this hub has no nodes");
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
                failed.push(step.finding(cause, "Mend it, then run the same command again."));
            }
        }
    }
    Error::unless_allowed(failed).map(|()| waiting)
}
