//! The additional manifests: applied to the system namespace, and awaited.

use std::time::Duration;

use itertools::Itertools;

use crate::{
    api::{
        Id, Kind, Object, Policy, Snapshot, kinds,
        readiness::{
            Readiness, {self},
        },
    },
    error::{Error, Finding, Result, unless_forbidden},
    hub::{
        Hub, Query,
        engine::{Change, Desired, Plan, Source, tally},
    },
    manifests::{Manifests, is_assumed},
    text::{count, some_of},
};

pub const DEFAULT_NAMESPACE: &str = "acm-provision-system";

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub force_conflicts: bool,
    /// Also wait for what Hive, ACM, OLM and External Secrets have to act on.
    pub wait_for_operators: bool,
}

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

/// Adds the system namespace if something lands in it and nothing defines it.
pub fn with_namespace(mut objects: Vec<Object>, name: &str) -> Vec<Object> {
    let namespace = Object::namespace(name).policy(Policy::Seed);
    if objects.iter().any(|object| object.id.namespace == name)
        && objects.iter().all(|object| object.id != namespace.id)
    {
        objects.insert(0, namespace);
    }
    objects
}

/// The manifests' objects as this hub takes them: those that it can now, and those whose operator is yet to come.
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

pub async fn plan(hub: &Hub, objects: Vec<Object>, options: Options) -> Result<(Plan, Snapshot)> {
    let mut inventory = Snapshot::default();
    let mut plan = hub
        .plan(
            Source::Manifests,
            objects.into_iter().map(Desired::from).collect(),
            &mut inventory,
        )
        .await?;
    plan.force_conflicts = options.force_conflicts;
    Ok((plan, inventory))
}

/// In a dry run, `assumed` gets the objects that later steps would have found on the hub.
pub async fn apply(
    hub: &Hub,
    manifests: &Manifests,
    namespace: &str,
    options: Options,
    assumed: &mut Vec<Object>,
) -> Result<Vec<Change>> {
    if manifests.documents.is_empty() {
        return Ok(Vec::new());
    }
    let (mut objects, later) = place(hub, manifests, namespace).await?;
    if hub.dry_run {
        assumed.extend(objects.iter().cloned());
    }
    let mut changes = apply_and_wait(hub, objects, options).await?;
    if !later.is_empty() && !hub.dry_run {
        let awaited = format!(
            "the operator that serves {}",
            some_of(later.iter().map(|object| object.id.kind.name).unique())
        );
        hub.events.step(format!("Waiting for {awaited}"));
        let all_served = || async {
            let (now, later) = place(hub, manifests, namespace).await?;
            Ok(if later.is_empty() {
                Ok(now)
            } else {
                Err(awaited.clone())
            })
        };
        objects = hub.poll(all_served).await?;
        let applied: std::collections::HashSet<_> =
            changes.iter().map(|change| &change.object).collect();
        objects.retain(|object| !applied.contains(&object.id));
        changes.extend(apply_and_wait(hub, objects, options).await?);
    }
    hub.events.step(format!(
        "Additional manifests in {namespace}: {}",
        tally(&changes)
    ));
    Ok(changes)
}

async fn apply_and_wait(hub: &Hub, objects: Vec<Object>, options: Options) -> Result<Vec<Change>> {
    let awaits = |kind: Kind| {
        !readiness::is_inert(kind)
            && (options.wait_for_operators || !readiness::needs_operator(kind))
    };
    let awaited = objects
        .iter()
        .filter(|object| awaits(object.id.kind))
        .map(|object| (object.id.clone(), object.origin.clone()));
    let mut awaited = awaited.collect_vec();
    let (plan, mut inventory) = plan(hub, objects, options).await?;
    let changes = plan.apply(hub, &mut inventory).await?;
    awaited.retain(|(id, _)| {
        inventory
            .live(id)
            .is_some_and(|live| readiness::of(id.kind, live) != Readiness::Ready)
    });
    if hub.dry_run || awaited.is_empty() {
        return Ok(changes);
    }
    let pass_over = |awaited: &mut Vec<(Id, _)>, is_idle: fn(Kind) -> bool, why: &str| {
        let idle = awaited
            .extract_if(.., |(id, _)| is_idle(id.kind))
            .map(|(id, _)| id)
            .collect_vec();
        if !idle.is_empty() {
            hub.events.notice(format!(
                "{why}, so these are stored and not run: {}",
                some_of(idle)
            ));
        }
    };
    if unless_forbidden(hub.list(Query::all(kinds::NODE).metadata()).await)?
        .is_some_and(|nodes| nodes.is_empty())
    {
        pass_over(
            &mut awaited,
            readiness::is_workload,
            "this hub has no nodes",
        );
    }
    if !hub.needs_credentials().await? {
        pass_over(
            &mut awaited,
            readiness::needs_operator,
            "this hub runs no operators",
        );
    }
    if awaited.is_empty() {
        return Ok(changes);
    }
    let mut mirror = hub
        .mirror_objects(awaited.iter().map(|(id, _)| id.clone()).collect_vec())
        .await?;
    let task = hub.events.task("Waiting for the manifests", awaited.len());
    loop {
        let (mut failed, mut waiting) = (Vec::new(), Vec::new());
        for (id, origin) in &awaited {
            match mirror
                .inventory
                .live(id)
                .map_or(Readiness::Failed("it was deleted".into()), |live| {
                    readiness::of(id.kind, live)
                }) {
                Readiness::Ready => {}
                Readiness::Waiting(cause) => waiting.push(format!("{id}: {cause}")),
                Readiness::Failed(cause) => {
                    failed.push(Finding {
                        origin: origin.clone(),
                        ..Finding::new(
                            format!("{id}: {cause}"),
                            "Mend it, then run the same command again.",
                        )
                    });
                }
            }
        }
        Error::unless_allowed(failed)?;
        let Some(first) = waiting.first() else {
            return Ok(changes);
        };
        task.update(awaited.len() - waiting.len(), first);
        if !mirror.changed(Duration::from_secs(5)).await? {
            return Err(Error::timed_out(format!(
                "timed out waiting for {}:\n  {}",
                count(waiting.len(), "manifest"),
                waiting.join("\n  ")
            )));
        }
    }
}
