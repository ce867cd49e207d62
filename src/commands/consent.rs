//! The way of every command that writes: read, plan, confirm, execute.

use itertools::Itertools;

use super::conceal;
use crate::{
    api::{Read, Snapshot},
    error::{Error, Result},
    hub::{Hub, engine::Planned},
    plan::{Agreement, Change, Plan, effect::Weight, summary, summary::Line},
    text::some_of,
};

/// With more removals than this, a question names only the clusters.
const FEW: usize = 3;

/// Carries out the plan that `planner` makes from a fresh snapshot. Returns what became of each
/// object, and the plan as it was last made.
pub async fn carry_out(
    hub: &Hub,
    planner: impl AsyncFn() -> Result<Planned>,
) -> Result<(Vec<Change>, Planned)> {
    let mut planned = planner().await?;
    vet(hub, &planned.plan).await?;
    let consent = Consent::ask(hub, &[&planned.plan])?;
    let changes = consent.execute(hub, &mut planned, &planner).await?;
    Ok((changes, planned))
}

/// As [`carry_out`], for a plan that needs nothing but the snapshot that `needs` names.
pub async fn change(
    hub: &Hub,
    needs: impl Fn(&Snapshot) -> Vec<Read>,
    plan: impl Fn(&Snapshot) -> Result<Plan>,
) -> Result<Vec<Change>> {
    let planner = async || {
        let seen = hub.gather(&needs).await?;
        let plan = plan(&seen)?;
        Ok(Planned { plan, seen })
    };
    Ok(carry_out(hub, planner).await?.0)
}

/// Tells the plan's notices, and fails if the user lacks a right that it needs.
pub async fn vet(hub: &Hub, plan: &Plan) -> Result<()> {
    Error::unless_allowed(hub.missing_rights(&plan.rights).await?)?;
    for notice in &plan.notices {
        hub.events.notice(notice.clone());
    }
    Ok(())
}

/// Leave to go on with what was shown.
#[derive(Clone, Copy)]
pub struct Consent {
    /// Whether time has passed since the snapshot, as it does while a person reads a question.
    pub is_stale: bool,
}

impl Consent {
    /// For a plan that needs no question, or was agreed to beforehand.
    pub const GIVEN: Self = Self { is_stale: false };

    /// Shows the plans, which are the stages of one command, and asks once if any needs a yes.
    pub fn ask(hub: &Hub, plans: &[&Plan]) -> Result<Self> {
        if !plans.iter().any(|plan| plan.needs_a_yes()) {
            tell(hub, plans);
            return Ok(Self::GIVEN);
        }
        // Whoever agrees to a loss must have seen every name.
        let text = |line: &Line| line.text(line.weight == Weight::Destroys);
        let mut shown = lines(plans).iter().map(text).collect_vec();
        let removals = plans.iter().flat_map(|plan| &plan.removals).collect_vec();
        for removal in removals.iter().filter(|_| removals.len() <= FEW) {
            let objects = some_of(removal.deletes().map(|target| &target.id));
            shown.extend((!objects.is_empty()).then(|| format!("  (deleting {objects})")));
        }
        hub.confirm("make these changes", shown)?;
        Ok(Self {
            is_stale: hub.events.waits_for_answers(),
        })
    }

    /// A dry run has the server judge the writes, and returns what would have become of each
    /// object.
    pub async fn execute(
        self,
        hub: &Hub,
        planned: &mut Planned,
        planner: &impl AsyncFn() -> Result<Planned>,
    ) -> Result<Vec<Change>> {
        if hub.dry_run {
            hub.rehearse(planned.plan.writes()).await?;
            return Ok(planned.plan.changes());
        }
        let agreed = Agreement::to(&planned.plan);
        if self.is_stale {
            planned.renew(&agreed, planner).await?;
        }
        let changes = hub.execute(planned, &agreed, planner).await;
        conceal::in_timeout(hub, &planned.plan, changes).await
    }
}

pub fn lines(plans: &[&Plan]) -> Vec<Line> {
    summary::lines(plans.iter().flat_map(|plan| &plan.effects))
}

/// Shows the plans without asking.
pub fn tell(hub: &Hub, plans: &[&Plan]) {
    // Notices say what is left to another command.
    for line in lines(plans).iter().filter(|it| it.weight != Weight::Awaits) {
        hub.events.step(line.text(false));
    }
}
