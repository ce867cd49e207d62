//! One object's part in a plan: what the plan saw of it, and what is to be written.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::Subject;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    api::{Forced, Id, Live, Meta, hive::PowerState, kinds, labels, specs::Fields},
    cluster::ClusterId,
    error::{Finding, Origin},
};

/// Where objects come from. Each source owns its own fields, so that both may describe one object,
/// say a Namespace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Fleet,
    Manifests,
}

impl Source {
    pub fn manager(self) -> &'static str {
        match self {
            Self::Fleet => "acm-provision",
            Self::Manifests => "acm-provision-manifests",
        }
    }

    pub fn hash_key(self) -> &'static str {
        match self {
            Self::Fleet => labels::FLEET_HASH,
            Self::Manifests => labels::MANIFEST_HASH,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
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
    for change in changes {
        *counts.entry(change.action).or_default() += 1;
    }
    if counts.is_empty() {
        return "nothing to do".into();
    }
    let counts = counts.iter();
    counts
        .map(|(action, count)| format!("{count} {action}"))
        .join(", ")
}

/// An object as the plan saw it. Every change and delete is conditional on this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prior {
    pub uid: String,
    pub resource_version: String,
    /// Zero for a kind that does not count the changes of its spec.
    pub generation: i64,
    /// The labels and annotations that say whose it is and who may reach it.
    pub marks: String,
}

impl Prior {
    pub fn of(id: &Id, meta: &Meta) -> Self {
        const LABELS: [&str; 5] = [
            labels::MANAGED,
            labels::FLEET,
            labels::GROUP,
            labels::ENTRY,
            labels::CLUSTER_SET,
        ];
        const ANNOTATIONS: [&str; 3] =
            [labels::PROTECTED, labels::FLEET_HASH, labels::MANIFEST_HASH];
        // A Secret's hash is one of a credential, and a saved plan holds these marks.
        let annotations = if id.kind == kinds::SECRET {
            &[][..]
        } else {
            &ANNOTATIONS
        };
        let labels = LABELS.iter().map(|key| meta.label(key));
        let annotations = annotations.iter().map(|key| meta.annotation(key));
        Self {
            uid: meta.uid.clone(),
            resource_version: meta.resource_version.clone(),
            generation: meta.generation,
            marks: labels
                .chain(annotations)
                .map(Option::unwrap_or_default)
                .join(","),
        }
    }

    /// Whether it is still the object that was seen, with the same spec and the same owner.
    pub fn is_same_in_substance(&self, now: &Self) -> bool {
        (&self.uid, self.generation, &self.marks) == (&now.uid, now.generation, &now.marks)
    }

    /// Whether nothing has changed but, at most, what its controller reports.
    pub fn is_untouched(&self, now: &Self) -> bool {
        self.is_same_in_substance(now)
            && (self.generation > 0 || self.resource_version == now.resource_version)
    }
}

pub enum Write {
    Apply(Applied),
    /// Deletes the object first, since its spec is immutable.
    Replace(Applied),
    Edit(Edit),
}

/// A server-side apply.
pub struct Applied {
    pub source: Source,
    /// The object with our marks, as text, so that tens of thousands fit in little memory.
    pub json: String,
    /// Whether it may take fields from other owners.
    pub force: bool,
    pub forced: Vec<Forced>,
}

impl Applied {
    pub fn body(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// A change to one field, of an object that may be anyone's.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Puts it into a set, or takes it out of its own.
    Set(Option<String>),
    Power(PowerState),
    Annotate(&'static str, String),
    /// Sets labels and annotations, and takes off those without a value.
    Mark {
        labels: Marks,
        annotations: Marks,
    },
    /// Gives a Secret these values.
    Data(SecretData),
    /// Whom a role binding names.
    Subjects(Vec<Subject>),
}

pub type Marks = BTreeMap<String, Option<String>>;

/// In base64, by their keys. Only the keys are ever shown.
#[derive(Clone)]
pub struct SecretData(pub Fields);

impl std::fmt::Debug for SecretData {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

/// The Secrets that the store must have delivered before a new cluster is written. Hive does not
/// wait for all of them, and an install that starts without one is lost.
pub struct Delivery {
    /// The ExternalSecrets, each named like its Secret.
    pub sources: Vec<Id>,
    /// If the user may not read the store, only the ExternalSecrets can show that it is at work.
    pub is_store_at_work: bool,
}

pub struct Step {
    pub id: Id,
    pub action: Action,
    /// `None` if there was no such object.
    pub prior: Option<Prior>,
    pub write: Option<Write>,
    /// Tells one wanted content from another, and says nothing of a Secret's values.
    pub content: String,
    pub origin: Option<Origin>,
    /// What must be applied first, beside its Namespace and its CRD.
    pub after: Vec<Id>,
    /// The cluster that it is part of.
    pub owner: Option<Arc<ClusterId>>,
    pub delivery: Option<Box<Delivery>>,
}

impl Step {
    pub fn idle(id: Id, action: Action) -> Self {
        Self {
            id,
            action,
            prior: None,
            write: None,
            content: String::new(),
            origin: None,
            after: Vec::new(),
            owner: None,
            delivery: None,
        }
    }

    pub fn edit(id: Id, live: &Live, edit: Edit) -> Self {
        Self {
            prior: Some(Prior::of(&id, &live.meta)),
            content: format!("{edit:?}"),
            write: Some(Write::Edit(edit)),
            ..Self::idle(id, Action::Configured)
        }
    }

    pub fn writes(&self) -> bool {
        self.write.is_some()
    }

    pub fn applied(&self) -> Option<&Applied> {
        match self.write.as_ref()? {
            Write::Apply(applied) | Write::Replace(applied) => Some(applied),
            Write::Edit(_) => None,
        }
    }

    /// A problem with the object, at its line.
    pub fn finding(&self, problem: impl std::fmt::Display, remedy: impl Into<String>) -> Finding {
        Finding {
            origin: self.origin.clone(),
            ..Finding::new(format!("{}: {problem}", self.id), remedy)
        }
    }
}
