//! Seeing a plan through. Where the hub has changed under it, it is made again, and goes on only
//! if it still means what was agreed.

use std::collections::HashMap;

use itertools::Itertools;

use super::writes::Round;
use crate::{
    api::{Id, Object, Snapshot},
    error::{Error, Result},
    hub::Hub,
    plan::{Action, Agreement, Change, Judge, Plan, Source},
    text::some_of,
};

/// How often a plan is made again before we give up on a hub that will not hold still.
const ROUNDS: usize = 10;
/// How many differences from the agreed plan are named.
const MOST_BREACHES: usize = 20;

/// A plan, with the snapshot that it was made from.
#[derive(Default)]
pub struct Planned {
    pub plan: Plan,
    pub seen: Snapshot,
}

impl Planned {
    /// Makes it again, and fails unless it keeps to what was agreed.
    pub async fn renew(
        &mut self,
        agreed: &Agreement,
        planner: &impl AsyncFn() -> Result<Self>,
    ) -> Result<()> {
        *self = Self::default();
        *self = planner().await.map_err(Error::into_refusal)?;
        let breaches = agreed.breaches(&self.plan, &self.seen);
        if breaches.is_empty() {
            return Ok(());
        }
        let breaches = breaches.iter().take(MOST_BREACHES).join("\n  ");
        Err(Error::failed(
            format!("the hub has changed since the plan was made:\n  {breaches}"),
            "Nothing beyond the first plan was done. Run the same command again to see the new one.",
        ))
    }
}

impl Hub {
    /// Returns what became of each object. `planned` ends as the last plan that was made.
    pub async fn execute(
        &self,
        planned: &mut Planned,
        agreed: &Agreement,
        planner: &impl AsyncFn() -> Result<Planned>,
    ) -> Result<Vec<Change>> {
        let mut changes = Ledger::new(&planned.plan);
        let mut stale = Vec::new();
        for _ in 0..ROUNDS {
            let round = self.attempt_plan(planned).await?;
            changes.enter(round.done);
            stale = round.stale;
            if stale.is_empty() {
                return Ok(changes.0);
            }
            self.events
                .detail(1, format!("{} changed meanwhile", some_of(&stale)));
            planned.renew(agreed, planner).await?;
        }
        Err(Error::failed(
            format!("something keeps changing {}", some_of(&stale)),
            "Find out who with `kubectl get --show-managed-fields -o yaml`, then run this again.",
        ))
    }

    async fn attempt_plan(&self, Planned { plan, seen }: &mut Planned) -> Result<Round> {
        let mut round = self.write_all(&plan.steps, seen).await?;
        if round.stale.is_empty() && !plan.removals.is_empty() {
            let removed = self.remove_all(&plan.removals).await?;
            round.done.extend(removed.done);
            round.stale = removed.stale;
        }
        Ok(round)
    }

    /// Plans and applies objects that need no question.
    pub async fn apply(&self, source: Source, objects: Vec<Object>) -> Result<Vec<Change>> {
        let planner = async || {
            let ids = objects.iter().map(|object| object.id.clone()).collect_vec();
            let seen = self.snapshot(ids).await?;
            let plan = Plan::applying(Judge::new(&seen, source), objects.clone())?;
            Ok(Planned { plan, seen })
        };
        let mut planned = planner().await?;
        self.execute(&mut planned, &Agreement::default(), &planner)
            .await
    }
}

/// What was done to each object, in the order of the first plan.
struct Ledger(Vec<Change>);

impl Ledger {
    fn new(plan: &Plan) -> Self {
        let mut changes = plan.changes();
        for change in changes.iter_mut().filter(|it| it.action != Action::Skipped) {
            change.action = Action::Unchanged;
        }
        Self(changes)
    }

    fn enter(&mut self, done: Vec<Change>) {
        let changed = done.into_iter().filter(|it| it.action != Action::Unchanged);
        let mut actions: HashMap<Id, Action> = changed.map(|it| (it.object, it.action)).collect();
        for change in &mut self.0 {
            change.action = actions.remove(&change.object).unwrap_or(change.action);
        }
        let later = actions.into_iter().sorted();
        self.0
            .extend(later.map(|(object, action)| Change { object, action }));
    }
}
