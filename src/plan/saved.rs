//! A plan as a file, which is reviewed now and applied later.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    agreement::Agreement,
    effect::Effect,
    model::Plan,
    step::{Action, Prior, Write},
    summary,
};
use crate::{
    api::{Id, Kind, Snapshot, kinds},
    error::{COMMAND, Finding, Origin},
};

const FORMAT: u32 = 1;

/// It holds no credential, nor a hash of one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedPlan {
    format: u32,
    pub hub: HubIdentity,
    pub flags: Flags,
    /// For whoever opens the file.
    summary: Vec<String>,
    effects: Vec<Effect>,
    operations: Vec<Operation>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HubIdentity {
    pub name: String,
    pub address: String,
    /// That of its `kube-system` namespace, if the user may read it.
    pub uid: Option<String>,
}

/// What the command line lets a plan do.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flags {
    pub prune: bool,
    /// Let `prune` empty a group.
    pub force: bool,
    pub adopt: bool,
    pub force_conflicts: bool,
}

impl Flags {
    /// Those that either has.
    pub fn with(self, other: Self) -> Self {
        Self {
            prune: self.prune || other.prune,
            force: self.force || other.force,
            adopt: self.adopt || other.adopt,
            force_conflicts: self.force_conflicts || other.force_conflicts,
        }
    }
}

/// One write or delete.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Operation {
    object: Address,
    action: Action,
    prior: Option<Prior>,
    content: String,
    /// Whether, once done, no later plan has a step for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_edit: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
}

impl Address {
    fn of(id: &Id) -> Self {
        Self {
            api_version: id.kind.api_version(),
            kind: id.kind.name.into(),
            namespace: id.namespace.clone(),
            name: id.name.clone(),
        }
    }

    /// We delete only objects of kinds that we know.
    fn known_id(&self) -> Option<Id> {
        let kind = Kind::known(&self.api_version, &self.kind)?;
        Some(kind.id(&self.namespace, &self.name))
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

impl HubIdentity {
    /// One hub may have several addresses, and a rebuilt hub its predecessor's.
    pub fn is(&self, other: &Self) -> bool {
        match (&self.uid, &other.uid) {
            (Some(uid), Some(other)) => uid == other,
            _ => self.address == other.address,
        }
    }
}

fn operations(plans: &[&Plan]) -> Vec<Operation> {
    let mut operations = Vec::new();
    for plan in plans {
        operations.extend(plan.writes().map(|step| Operation {
            object: Address::of(&step.id),
            action: step.action,
            prior: step.prior.clone(),
            content: step.content.clone(),
            is_edit: matches!(step.write, Some(Write::Edit(_))),
        }));
        let deletes = plan.deletes().filter(|target| !target.is_going);
        operations.extend(deletes.map(|target| Operation {
            object: Address::of(&target.id),
            action: Action::Deleted,
            prior: Some(target.prior.clone()),
            content: String::new(),
            is_edit: false,
        }));
    }
    operations
}

impl SavedPlan {
    /// `plans` are the stages of one command.
    pub fn new(hub: HubIdentity, flags: Flags, plans: &[&Plan]) -> Self {
        let effects: Vec<_> = plans.iter().flat_map(|it| it.effects.clone()).collect();
        let lines = summary::lines(&effects);
        Self {
            format: FORMAT,
            hub,
            flags,
            summary: lines.iter().map(|line| line.text(false)).collect(),
            effects,
            operations: operations(plans),
        }
    }

    /// Fails unless the text is a saved plan, of whichever release.
    pub fn format_of(text: &str) -> serde_json::Result<u32> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }
        serde_json::from_str(text).map(|Head { format }| format)
    }

    pub fn parse(text: &str, origin: &Origin) -> Result<Self, Finding> {
        let remedy = format!("Write one with `{COMMAND} plan --out FILE`, and do not edit it.");
        let unreadable = |error: serde_json::Error| {
            let line = origin.at(error.line());
            line.finding("this is not a saved plan", &remedy)
        };
        let format = Self::format_of(text).map_err(unreadable)?;
        if format != FORMAT {
            let problem = format!("the plan has format {format}, and this release reads {FORMAT}");
            return Err(origin.finding(problem, "Use the release that made it, or plan again."));
        }
        serde_json::from_str(text).map_err(unreadable)
    }

    /// The objects that it deletes. [`Self::differences`] must know whether each is gone.
    pub fn deletes(&self) -> Vec<Id> {
        let deletes = self.operations.iter();
        let deletes = deletes.filter(|operation| operation.action == Action::Deleted);
        deletes.filter_map(|it| it.object.known_id()).collect()
    }

    /// How the plans made now differ from this one, or from what is left of it.
    pub fn differences(&self, plans: &[&Plan], deleted: &Snapshot) -> Vec<String> {
        let agreement = Agreement::to_effects(&self.effects);
        let breaches = plans.iter().flat_map(|it| agreement.breaches(it, deleted));
        let mut differences: Vec<_> = breaches.collect();

        let now = operations(plans);
        let mut saved = HashMap::<_, Vec<_>>::new();
        for operation in &self.operations {
            saved.entry(&operation.object).or_default().push(operation);
        }
        for operation in &now {
            let saved = saved.get(&operation.object).map_or(&[][..], Vec::as_slice);
            differences.extend(operation.beyond(saved));
        }

        let due: HashSet<_> = now.iter().map(|operation| &operation.object).collect();
        let steps = plans.iter().flat_map(|plan| &plan.steps);
        let steps = steps.map(|it| (Address::of(&it.id), &it.content));
        let steps = steps.into_group_map();
        for operation in self
            .operations
            .iter()
            .filter(|it| !due.contains(&it.object))
        {
            if !operation.is_done(&steps, deleted) {
                let Operation { object, action, .. } = operation;
                differences.push(format!(
                    "{object} would no longer be {action} as it was saved"
                ));
            }
        }
        differences
    }
}

impl Operation {
    /// How it differs from what was saved for its object, which two stages may both write.
    fn beyond(&self, saved: &[&Self]) -> Option<String> {
        let Self { object, action, .. } = self;
        let same = saved.iter().filter(|saved| saved.content == self.content);
        let mut same = same.filter(|saved| saved.action == *action).peekable();
        if saved.iter().all(|saved| saved.action != *action) {
            Some(format!("{object} would be {action}, which was not saved"))
        } else if same.peek().is_none() {
            Some(format!("{object} would be {action} with other content"))
        } else if !same.any(|saved| saved.saw(self)) {
            Some(format!("{object} has changed on the hub"))
        } else {
            None
        }
    }

    fn saw(&self, now: &Self) -> bool {
        match (&self.prior, &now.prior) {
            (Some(then), Some(now)) if self.action == Action::Deleted => {
                then.is_same_in_substance(now)
            }
            (Some(then), Some(now)) => then.is_untouched(now),
            (then, now) => then == now,
        }
    }

    fn is_done(&self, steps: &HashMap<Address, Vec<&String>>, deleted: &Snapshot) -> bool {
        if self.action != Action::Deleted {
            // What stands for a Secret's values is worked out only when it is written.
            let is_secret = self.object.kind == kinds::SECRET.name;
            let is_same = |contents: &Vec<_>| is_secret || contents.contains(&&self.content);
            return self.is_edit || steps.get(&self.object).is_some_and(is_same);
        }
        let live = self.object.known_id().and_then(|id| deleted.live(&id));
        let uid = self.prior.as_ref().map(|prior| &prior.uid);
        live.is_none_or(|live| live.meta.is_deleting() || Some(&live.meta.uid) != uid)
    }
}
