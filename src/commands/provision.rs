//! `apply`: the additional manifests, then the fleet.

use serde::Serialize;

use super::{
    consent,
    consent::Consent,
    fleet::{Options, Survey},
    input::Input,
    preview, system, wait,
};
use crate::{
    api::{Object, Snapshot},
    cluster::{ClusterKind, Row, Totals},
    error::Result,
    hub::{Hub, engine::Planned},
    plan::{Action, Change, Plan, SavedPlan, tally},
};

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

/// Both stages are planned, and agreed to, before the first write. With `saved`, that plan takes
/// the place of the question.
pub async fn apply(
    hub: &Hub,
    input: &Input,
    system_namespace: &str,
    options: Options,
    saved: Option<&SavedPlan>,
) -> Result<Applied> {
    let stage = system::Stage::new(&input.manifests, system_namespace, options);
    let manifests = stage.plan(hub, input.values.is_some()).await?;
    let mut fleet = None;
    if input.values.is_some() {
        let survey = Survey::read(hub, input, &manifests.brought, options).await?;
        let can_wait = saved.is_none() && !hub.dry_run && manifests.sets_operators_going();
        if can_wait && survey.lacks_something() {
            hub.events
                .step("The fleet needs more than the hub has, so it is planned later");
        } else {
            fleet = Some(FleetStage::begin(hub, input, survey, options).await?);
        }
    }

    let mut plans = vec![&manifests.planned.plan];
    plans.extend(fleet.as_ref().map(|fleet| &fleet.planned.plan));
    let mut consent = match saved {
        Some(saved) => preview::hold_to(hub, saved, &plans).await?,
        None => Consent::ask(hub, &plans)?,
    };
    let takes_time = manifests.takes_time();
    let changes = stage.apply(hub, manifests, consent).await?;
    consent.is_stale |= takes_time;
    let applied = match fleet {
        Some(fleet) => fleet.finish(hub, consent, changes).await,
        None => fleet_after(hub, input, changes, &[], options).await,
    };
    applied.map_err(|error| hub.honest(error))
}

/// The fleet, once earlier stages have made `changes`, or would have written `assumed`.
pub async fn fleet_after(
    hub: &Hub,
    input: &Input,
    changes: Vec<Change>,
    assumed: &[Object],
    options: Options,
) -> Result<Applied> {
    if input.values.is_none() {
        return Ok(Applied {
            dry_run: hub.dry_run,
            changes,
            ..Applied::default()
        });
    }
    let steps = async {
        let survey = Survey::read(hub, input, assumed, options).await?;
        let fleet = FleetStage::begin(hub, input, survey, options).await?;
        let consent = Consent::ask(hub, &[&fleet.planned.plan])?;
        fleet.finish(hub, consent, changes).await
    };
    steps.await.map_err(|error| hub.honest(error))
}

struct FleetStage<'a> {
    input: &'a Input,
    options: Options,
    planned: Planned,
}

impl<'a> FleetStage<'a> {
    async fn begin(
        hub: &Hub,
        input: &'a Input,
        survey: Survey<'_>,
        options: Options,
    ) -> Result<Self> {
        let is_rehearsal = !survey.needs_credentials;
        let planned = survey.plan()?;
        consent::vet(hub, &planned.plan).await?;
        hub.events.step(format!(
            "Fleet: {}",
            planned.plan.totals.unwrap_or_default()
        ));
        if is_rehearsal && !planned.plan.targets.is_empty() {
            let has_mesh = input.fleet.groups.iter().any(|it| it.submariner.is_some());
            hub.events.step(format!(
                "This is a rehearsal: no cloud resources exist, and each cluster is a control \
                 plane without nodes.{}",
                if has_mesh {
                    " Submariner is stored and not run."
                } else {
                    ""
                }
            ));
        }
        Ok(Self {
            input,
            options,
            planned,
        })
    }

    async fn finish(
        self,
        hub: &Hub,
        consent: Consent,
        mut changes: Vec<Change>,
    ) -> Result<Applied> {
        let Self {
            input,
            options,
            mut planned,
        } = self;
        let planner = async || Survey::read(hub, input, &[], options).await?.plan();
        let own = consent.execute(hub, &mut planned, &planner).await?;
        hub.events.step(format!("Fleet objects: {}", tally(&own)));
        changes.extend(own);
        let Plan {
            targets, totals, ..
        } = planned.plan;
        let mut applied = Applied {
            dry_run: hub.dry_run,
            changes,
            totals,
            clusters: Vec::new(),
        };
        if !options.wait || hub.dry_run || targets.is_empty() {
            return Ok(applied);
        }
        planned.seen = Snapshot::default();
        applied.clusters = wait::until(hub, &targets, "ready", wait::is_settled).await?;
        if targets.iter().any(|id| id.kind == ClusterKind::Claim) {
            applied
                .changes
                .extend(claimed_clusters(hub, input, options).await?);
        }
        Ok(applied)
    }
}

/// A claim's cluster can be read, and given its labels and add-ons, only once Hive has named it.
async fn claimed_clusters(hub: &Hub, input: &Input, mut options: Options) -> Result<Vec<Change>> {
    options.flags.prune = false;
    let planner = async || {
        let Planned { mut plan, seen } = Survey::read(hub, input, &[], options).await?.plan()?;
        plan.steps.retain(|step| {
            let owner = step.owner.as_ref();
            owner.is_some_and(|it| it.kind == ClusterKind::Claim && it.object() != step.id)
        });
        let plan = Plan {
            steps: plan.steps,
            ..Plan::default()
        };
        Ok(Planned { plan, seen })
    };
    let (mut changes, _) = consent::carry_out(hub, planner).await?;
    changes.retain(|change| change.action == Action::Created);
    Ok(changes)
}
