//! Applying a fleet, and showing what applying would change.

use serde::Serialize;

use super::{
    input::Input,
    preflight::{
        Prepared, {self},
    },
    system, teardown, wait,
};
use crate::{
    api::{Object, kinds},
    cluster::{Fleet, Totals, state::Row},
    error::Result,
    hub::{
        Hub,
        engine::{Action, Change, Difference, tally},
    },
};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub wait: bool,
    pub prune: bool,
    /// Let `prune` empty a group.
    pub force: bool,
    pub adopt: bool,
    pub force_conflicts: bool,
}

impl Options {
    pub fn for_manifests(self) -> system::Options {
        system::Options {
            force_conflicts: self.force_conflicts,
            wait_for_operators: self.wait,
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    pub dry_run: bool,
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
    /// The clusters, pools and claims that were waited for.
    pub clusters: Vec<Row>,
}

/// The additional manifests, then the fleet.
pub async fn apply(
    hub: &Hub,
    input: &Input,
    system_namespace: &str,
    options: Options,
) -> Result<Applied> {
    let mut assumed = Vec::new();
    let changes = system::apply(
        hub,
        &input.manifests,
        system_namespace,
        options.for_manifests(),
        &mut assumed,
    )
    .await?;
    fleet_after(hub, input, changes, &assumed, options).await
}

/// The fleet, once earlier steps have made `changes`, or would have written `assumed`.
pub async fn fleet_after(
    hub: &Hub,
    input: &Input,
    changes: Vec<Change>,
    assumed: &[Object],
    options: Options,
) -> Result<Applied> {
    let mut applied = Applied {
        dry_run: hub.dry_run,
        changes,
        ..Applied::default()
    };
    if input.values.is_some() {
        let own = preflight::with_templates(hub, input, assumed)
            .await
            .map_err(|error| hub.honest(error))?;
        apply_fleet(
            hub,
            input,
            own.as_ref().unwrap_or(&input.fleet),
            assumed,
            options,
            &mut applied,
        )
        .await
        .map_err(|error| hub.honest(error))?;
    }
    Ok(applied)
}

async fn apply_fleet(
    hub: &Hub,
    input: &Input,
    fleet: &Fleet,
    assumed: &[Object],
    options: Options,
    applied: &mut Applied,
) -> Result<()> {
    let Prepared {
        plan,
        mut inventory,
        mut remarks,
        needs_credentials,
    } = preflight::prepare(hub, input, fleet, assumed, options).await?;
    let removals = if options.prune {
        teardown::prunable(hub, fleet, &plan, &remarks, options.force).await?
    } else {
        Vec::new()
    };
    remarks
        .consequences
        .extend(removals.iter().map(|removal| removal.description.clone()));
    hub.events.step(format!("Fleet: {}", remarks.totals));
    if !needs_credentials && !remarks.targets.is_empty() {
        let addons = if fleet.groups.iter().any(|group| group.submariner.is_some()) {
            " Submariner is stored and not run."
        } else {
            ""
        };
        hub.events.step(format!(
            "This is a rehearsal: no cloud resources exist, and each cluster is a control plane without nodes.{addons}"
        ));
    }
    if !remarks.consequences.is_empty() {
        hub.confirm("make these changes", remarks.consequences)?;
    }
    let mut changes = plan.apply(hub, &mut inventory).await?;
    drop((plan, inventory));
    changes.extend(teardown::run(hub, removals).await?);
    hub.events
        .step(format!("Fleet objects: {}", tally(&changes)));
    applied.changes.extend(changes);
    applied.totals = Some(remarks.totals);
    if !options.wait || hub.dry_run || remarks.targets.is_empty() {
        return Ok(());
    }
    applied.clusters = wait::until(hub, &remarks.targets, "ready", wait::is_settled).await?;
    // Only now do claimed clusters have the namespace that their add-ons go into.
    if remarks
        .targets
        .iter()
        .any(|id| id.kind == kinds::CLUSTER_CLAIM)
    {
        let targets: std::collections::HashSet<_> =
            remarks.targets.iter().map(|id| id.name.as_str()).collect();
        let quiet = hub.telling(hub.events.muted());
        let Prepared {
            mut plan,
            mut inventory,
            ..
        } = preflight::prepare(&quiet, input, fleet, assumed, options).await?;
        plan.retain(|id| {
            [
                kinds::SUBMARINER_CONFIG,
                kinds::CLUSTER_ADDON,
                kinds::MANAGED_CLUSTER,
            ]
            .contains(&id.kind)
                && !targets.contains(id.name.as_str())
        });
        applied.changes.extend(
            plan.apply(hub, &mut inventory)
                .await?
                .into_iter()
                .filter(|change| change.action == Action::Created),
        );
    }
    Ok(())
}

#[derive(Default, Serialize)]
pub struct Diff {
    pub changes: Vec<Difference>,
    /// What `apply` would ask about.
    pub consequences: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
}

pub async fn diff(
    hub: &Hub,
    input: &Input,
    system_namespace: &str,
    options: Options,
) -> Result<Diff> {
    let (assumed, later) = system::place(hub, &input.manifests, system_namespace).await?;
    let (plan, inventory) = system::plan(hub, assumed.clone(), options.for_manifests()).await?;
    let mut diff = Diff {
        changes: plan.differences(hub, &inventory).await?,
        ..Diff::default()
    };
    diff.consequences.extend(
        later
            .iter()
            .map(|object| format!("create {}, once its operator is installed", object.id)),
    );
    if input.values.is_some() {
        let own = preflight::with_templates(hub, input, &assumed).await?;
        let fleet = own.as_ref().unwrap_or(&input.fleet);
        let Prepared {
            plan,
            inventory,
            remarks,
            ..
        } = preflight::prepare(hub, input, fleet, &assumed, options).await?;
        diff.changes
            .extend(plan.differences(hub, &inventory).await?);
        if options.prune {
            let removals = teardown::prunable(hub, fleet, &plan, &remarks, options.force).await?;
            diff.consequences
                .extend(removals.into_iter().map(|removal| removal.description));
        }
        diff.consequences.extend(remarks.consequences);
        diff.totals = Some(remarks.totals);
    }
    Ok(diff)
}
