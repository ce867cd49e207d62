//! The apply engine: find what differs, and write only that.

mod diff;
mod drift;
mod run;

use std::collections::BTreeMap;

pub use diff::Difference;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Hub, write::Applying};
use crate::{
    api::{Id, Live, Object, Policy, Snapshot, labels},
    error::{Error, Finding, Origin, Result},
};

/// Where objects come from. Each source owns its own fields, so that both may describe one object, say a Namespace.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Fleet,
    Manifests,
}

impl Source {
    fn manager(self) -> &'static str {
        match self {
            Self::Fleet => "acm-provision",
            Self::Manifests => "acm-provision-manifests",
        }
    }

    fn hash_key(self) -> &'static str {
        match self {
            Self::Fleet => labels::FLEET_HASH,
            Self::Manifests => labels::MANIFEST_HASH,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Created,
    Configured,
    Unchanged,
    Deleted,
    /// It is someone else's, and was left as it is.
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub object: Id,
    pub action: Action,
}

/// "2 created, 5 unchanged".
pub fn tally(changes: &[Change]) -> String {
    let mut counts = BTreeMap::<Action, usize>::new();
    changes
        .iter()
        .for_each(|change| *counts.entry(change.action).or_default() += 1);
    let counts: Vec<_> = counts
        .iter()
        .map(|(action, count)| format!("{count} {action}"))
        .collect();
    if counts.is_empty() {
        "nothing to do".into()
    } else {
        counts.join(", ")
    }
}

/// An [`Object`] packed as text, so that tens of thousands fit in little memory.
pub struct Desired {
    pub id: Id,
    origin: Option<Origin>,
    after: Vec<Id>,
    policy: Policy,
    json: String,
}

impl From<Object> for Desired {
    fn from(
        Object {
            id,
            body,
            origin,
            after,
            policy,
        }: Object,
    ) -> Self {
        Self {
            id,
            origin,
            after,
            policy,
            json: body.to_string(),
        }
    }
}

impl Desired {
    fn body(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    fn hash(&self, ours: bool) -> String {
        format!(
            "{}{}",
            if ours { "" } else { labels::SHARED },
            hex::encode(Sha256::digest(&self.json))
        )
    }

    fn finding(&self, problem: impl std::fmt::Display, remedy: impl Into<String>) -> Finding {
        Finding {
            origin: self.origin.clone(),
            ..Finding::new(format!("{}: {problem}", self.id), remedy)
        }
    }
}

struct Step {
    desired: Desired,
    action: Action,
    ours: bool,
}

/// What applying would do.
pub struct Plan {
    source: Source,
    /// Also take over the fields of objects that are not ours.
    pub force_conflicts: bool,
    steps: Vec<Step>,
}

impl Hub {
    /// Reads whatever `inventory` does not know yet, and writes nothing.
    pub async fn plan(
        &self,
        source: Source,
        objects: Vec<Desired>,
        inventory: &mut Snapshot,
    ) -> Result<Plan> {
        let ids: Vec<_> = objects.iter().map(|desired| desired.id.clone()).collect();
        let denied: BTreeMap<_, _> = self.load(inventory, ids).await?.into_iter().collect();
        let inventory = &*inventory;
        let judge = |desired: Desired| {
            let live = inventory.live(&desired.id);
            let ours =
                desired.policy == Policy::Adopt || live.is_none_or(|live| live.meta.is_ours());
            let action = match (live, desired.policy, denied.get(&desired.id)) {
                (_, Policy::Leave | Policy::Seed, Some(_)) => Action::Skipped,
                (_, _, Some(forbidden)) => {
                    return Err(desired.finding(forbidden, "Ask a hub admin for that right."));
                }
                (None, ..) => Action::Created,
                (Some(live), ..) if live.meta.is_deleting() => {
                    return Err(desired.finding(
                        "it is being deleted",
                        "Wait until it is gone, then run the same command again.",
                    ));
                }
                (_, Policy::Seed, _) => Action::Unchanged,
                (_, Policy::Leave, _) if !ours => Action::Skipped,
                (Some(live), ..) if is_current(source, &desired, ours, live) => Action::Unchanged,
                _ => Action::Configured,
            };
            Ok(Step {
                desired,
                action,
                ours,
            })
        };
        let judged: Vec<_> = objects
            .into_par_iter()
            .with_min_len(64)
            .map(judge)
            .collect();
        let (steps, findings) = itertools::Itertools::partition_result(judged.into_iter());
        Error::unless_allowed(findings)?;
        Ok(Plan {
            source,
            force_conflicts: false,
            steps,
        })
    }

    /// Plans and applies in one go.
    pub async fn apply(&self, source: Source, objects: Vec<Object>) -> Result<Vec<Change>> {
        let mut inventory = Snapshot::default();
        let plan = self
            .plan(
                source,
                objects.into_iter().map(Desired::from).collect(),
                &mut inventory,
            )
            .await?;
        plan.apply(self, &mut inventory).await
    }
}

/// The hash notices a change on our side, and the comparison one on the hub's.
fn is_current(source: Source, desired: &Desired, ours: bool, live: &Live) -> bool {
    live.meta.annotation(source.hash_key()) == Some(&desired.hash(ours))
        && (!ours || live.meta.label(labels::MANAGED) == Some("true"))
        && drift::holds(&desired.body(), &live.to_json(), source.manager())
}

impl Plan {
    pub fn changes(&self) -> Vec<Change> {
        self.steps
            .iter()
            .map(|step| Change {
                object: step.desired.id.clone(),
                action: step.action,
            })
            .collect()
    }

    pub fn retain(&mut self, keep: impl Fn(&Id) -> bool) {
        self.steps.retain(|step| keep(&step.desired.id));
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.steps.iter().map(|step| &step.desired.id)
    }

    pub fn created(&self) -> impl Iterator<Item = &Id> {
        self.steps
            .iter()
            .filter(|step| step.action == Action::Created)
            .map(|step| &step.desired.id)
    }

    pub fn written(&self) -> impl Iterator<Item = &Id> {
        self.steps
            .iter()
            .filter(|step| step.writes())
            .map(|step| &step.desired.id)
    }

    /// Sends one object, with our marks.
    async fn send(&self, hub: &Hub, step: &Step, rehearse: bool) -> Result<Option<Live>> {
        let Step { desired, ours, .. } = step;
        let mut object = Object::new(desired.id.clone(), desired.body())
            .annotate(self.source.hash_key(), &desired.hash(*ours));
        if *ours {
            object = object.label(labels::MANAGED, "true");
        }
        let how = Applying {
            manager: self.source.manager(),
            force: *ours || self.force_conflicts,
            rehearse,
        };
        hub.server_side_apply(&object.id, &object.body, how).await
    }
}

impl Step {
    fn writes(&self) -> bool {
        matches!(self.action, Action::Created | Action::Configured)
    }

    /// The server's reason for refusing the object, at the object's line.
    fn refused(&self, error: Error) -> Finding {
        let remedy = match &error {
            _ if error.is_conflict() && !self.ours => {
                "It is not ours. Drop those fields, or take them with --force-conflicts.".into()
            }
            _ if error.is_not_found() => {
                "Check its apiVersion, and that its namespace and its CRD are on the hub.".into()
            }
            _ => error.clone().into_findings().remove(0).remedy,
        };
        self.desired
            .finding(error.into_findings().remove(0).problem, remedy)
    }
}
