//! The additional manifests: applied to the system namespace, and awaited.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    awaiting,
    awaiting::is_unready,
    consent,
    consent::{Consent, carry_out},
    fleet::Options,
    jobs::Jobs,
    templates,
};
use crate::{
    api::{Kind, Object, kinds, readiness},
    error::{Error, Finding, Result},
    hub::{Hub, engine::Planned},
    manifests::{Manifests, is_assumed, remarks, system::with_namespace},
    plan,
    plan::{Change, Judge, Source, Step, manifests::PassingJob, tally},
    text::some_of,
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
    let homeless = without_namespace(hub, &now, namespace).await?;
    Error::unless_sound(unknown.chain(placed.findings).chain(homeless).collect())?;
    Ok((with_namespace(now, namespace), later))
}

async fn without_namespace(hub: &Hub, objects: &[Object], system: &str) -> Result<Vec<Finding>> {
    let guests = remarks::in_foreign_namespaces(objects, system);
    let seen = hub
        .snapshot(guests.iter().filter_map(|it| it.id.home()).collect_vec())
        .await?;
    let finding = |Object { id, origin, .. }: &Object| Finding {
        origin: origin.clone(),
        ..Finding::new(
            format!(
                "{id} names a namespace that is neither on {} nor in these manifests",
                hub.name
            ),
            format!(
                "Add a Namespace `{}` to them, or check its spelling.",
                id.namespace
            ),
        )
    };
    let is_homeless = |guest: &&Object| guest.id.home().is_some_and(|home| seen.is_absent(&home));
    Ok(guests
        .into_iter()
        .filter(is_homeless)
        .map(finding)
        .collect())
}

/// The stage of a command that applies the additional manifests.
pub struct Stage<'a> {
    manifests: &'a Manifests,
    namespace: &'a str,
    options: Options,
    /// Whether it also hands out the templates that the manifests bring.
    distributes: bool,
}

#[derive(Default)]
pub struct PlannedManifests {
    pub planned: Planned,
    /// What it writes, if later stages are to be planned as if it had.
    pub brought: Vec<Object>,
    /// The objects whose operator is yet to come.
    pub later: Vec<Object>,
    jobs: Vec<PassingJob>,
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
            distributes: true,
        }
    }

    /// For a command that distributes templates in a stage of its own.
    pub fn without_distribution(self) -> Self {
        Self {
            distributes: false,
            ..self
        }
    }

    /// With `foresee`, the result holds the objects that the plan writes.
    pub async fn plan(&self, hub: &Hub, foresee: bool) -> Result<PlannedManifests> {
        if self.manifests.documents.is_empty() {
            return Ok(PlannedManifests::default());
        }
        let (mut now, later) = place(hub, self.manifests, self.namespace).await?;
        if self.distributes {
            now.extend(templates::copies_for(hub, self.namespace, &now).await?);
        }
        let seen = hub.snapshot(plan::manifests::reads(&now)).await?;
        let mut brought = if foresee { now.clone() } else { Vec::new() };
        let judge = Judge {
            force_conflicts: self.options.flags.force_conflicts,
            ..Judge::new(&seen, Source::Manifests)
        };
        let (plan, jobs) = plan::manifests::plan(judge, now)?;
        let written: HashSet<_> = plan.writes().map(|step| &step.id).collect();
        brought.retain(|object| written.contains(&object.id));
        Ok(PlannedManifests {
            planned: Planned { plan, seen },
            brought,
            later,
            jobs,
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
            mut planned,
            later,
            jobs,
            ..
        } = manifests;
        let planner = async || Ok(self.plan(hub, false).await?.planned);
        consent::vet(hub, &planned.plan).await?;
        // Little of a Job can change, and that is best known before the first write.
        let edits_a_job = |step: &&Step| step.id.kind == kinds::JOB && step.prior.is_some();
        hub.rehearse(planned.plan.writes().filter(edits_a_job))
            .await?;
        let mut jobs = Jobs::follow(hub, jobs).await?;
        let mut changes = consent.execute(hub, &mut planned, &planner).await?;
        if !hub.dry_run {
            awaiting::until_ready(hub, &planned, self.options.wait, &mut jobs).await?;
        }
        if !hub.dry_run && !later.is_empty() {
            self.await_operators(hub, &later).await?;
            let (mut rest, planned) = carry_out(hub, planner).await?;
            awaiting::until_ready(hub, &planned, self.options.wait, &mut jobs).await?;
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
}
