//! The plan: all that a command will write and delete, and what that means.

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    effect::{Effect, Weight},
    judge::Judge,
    removal::{Removal, Target},
    step::{Action, Change, Step},
};
use crate::{
    api::{Object, Right},
    cluster::{ClusterId, Totals},
    error::{Error, Finding, Result},
};

#[derive(Default)]
pub struct Plan {
    /// One for each wanted object, whether or not it is written. They come before the removals.
    pub steps: Vec<Step>,
    pub removals: Vec<Removal>,
    pub effects: Vec<Effect>,
    pub notices: Vec<Finding>,
    /// What the hub is asked about before the first write.
    pub rights: Vec<Right>,
    /// The clusters, pools and claims that the input lists and the plan looks after.
    pub targets: Vec<ClusterId>,
    /// How many entries are someone else's, and left out.
    pub left_out: usize,
    pub totals: Option<Totals>,
}

impl Plan {
    /// Brings the objects to the hub, and means no more than that.
    pub fn applying(judge: Judge, objects: Vec<Object>) -> Result<Self> {
        let objects = objects.into_par_iter().with_min_len(64);
        let judged: Vec<_> = objects.map(|object| judge.step(object)).collect();
        let (steps, refusals) = judged.into_iter().partition_result();
        Error::unless_allowed(refusals)?;
        Ok(Self {
            steps,
            ..Self::default()
        })
    }

    pub fn absorb(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.removals.extend(other.removals);
        self.effects.extend(other.effects);
        self.notices.extend(other.notices);
        self.rights.extend(other.rights);
        self.targets.extend(other.targets);
        self.left_out += other.left_out;
        if let Some(totals) = other.totals {
            self.totals.get_or_insert_default().absorb(totals);
        }
    }

    /// Adds a removal, and the rights that it needs: a refusal half-way would leave a cluster
    /// detached and still running.
    pub fn remove(&mut self, removal: Removal) {
        let rights = removal
            .deletes()
            .map(|it| Right::to("delete", it.id.clone()));
        self.rights.extend(rights);
        self.removals.push(removal);
    }

    pub fn writes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.writes())
    }

    pub fn deletes(&self) -> impl Iterator<Item = &Target> {
        self.removals.iter().flat_map(Removal::deletes)
    }

    pub fn is_empty(&self) -> bool {
        self.writes().next().is_none() && self.deletes().next().is_none()
    }

    pub fn needs_a_yes(&self) -> bool {
        self.effects
            .iter()
            .map(Effect::weight)
            .any(Weight::needs_a_yes)
    }

    /// What becomes of each object.
    pub fn changes(&self) -> Vec<Change> {
        let steps = self.steps.iter().map(|step| (&step.id, step.action));
        let deletes = self.deletes().map(|target| (&target.id, Action::Deleted));
        let change = |(id, action): (&crate::api::Id, _)| Change {
            object: id.clone(),
            action,
        };
        steps.chain(deletes).map(change).collect()
    }
}
