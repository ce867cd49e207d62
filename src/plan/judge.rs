//! Holding one wanted object against the hub's: whether to write it, and as whose.

use itertools::Itertools;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    drift, handover,
    step::{Action, Applied, Prior, Source, Step, Write},
};
use crate::{
    api::{Live, Object, Policy, Snapshot, kinds, labels},
    error::Finding,
};

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub hub: &'a Snapshot,
    pub source: Source,
    /// Also take over the fields of objects that are not ours.
    pub force_conflicts: bool,
}

impl<'a> Judge<'a> {
    pub fn new(hub: &'a Snapshot, source: Source) -> Self {
        Self {
            hub,
            source,
            force_conflicts: false,
        }
    }

    pub fn step(self, object: Object) -> Result<Step, Finding> {
        let at_its_line = |finding| Finding {
            origin: object.origin.clone(),
            ..finding
        };
        let is_optional = matches!(object.policy, Policy::Leave | Policy::Seed);
        let live = match self.hub.known_live(&object.id) {
            Ok(live) => live,
            Err(_) if is_optional => return Ok(Step::idle(object.id, Action::Skipped)),
            Err(unread) => return Err(at_its_line(unread)),
        };
        if live.is_some_and(|live| live.meta.is_deleting()) {
            return Err(at_its_line(Finding::new(
                format!("{}: it is being deleted", object.id),
                "Wait until it is gone, then run the same command again.",
            )));
        }
        Ok(self.step_over(object, live))
    }

    /// The step that deletes `live`, and creates the object in its place.
    pub fn replacement(self, object: Object, live: &Live) -> Step {
        let mut step = self.step_over(object, None);
        step.prior = Some(Prior::of(&step.id, &live.meta));
        if let Some(Write::Apply(applied)) = step.write {
            step.write = Some(Write::Replace(applied));
        }
        step
    }

    fn step_over(self, mut object: Object, live: Option<&Live>) -> Step {
        let ours = object.policy == Policy::Adopt || live.is_none_or(|live| live.meta.is_ours());
        let digest = digest(&object);
        let hash = format!("{}{digest}", if ours { "" } else { labels::SHARED });
        let action = match (live, object.policy) {
            (None, _) => Action::Created,
            (_, Policy::Seed) => Action::Unchanged,
            (_, Policy::Leave) if !ours => Action::Skipped,
            (Some(live), _) if self.is_current(&object, &hash, ours, live) => Action::Unchanged,
            _ => Action::Configured,
        };
        let mut step = Step {
            prior: live.map(|live| Prior::of(&object.id, &live.meta)),
            content: match object.id.kind == kinds::SECRET {
                true => keys_of(&object.body),
                false => digest,
            },
            origin: object.origin.take(),
            ..Step::idle(object.id.clone(), action)
        };
        if matches!(action, Action::Created | Action::Configured) {
            step.after = std::mem::take(&mut object.after);
            object = object.annotate(self.source.hash_key(), &hash);

            if ours {
                object = object.label(labels::MANAGED, "true");
            }
            step.write = Some(Write::Apply(Applied {
                source: self.source,
                json: object.body.to_string(),
                force: ours || self.force_conflicts,
                forced: object.forced,
            }));
        }
        step
    }

    /// The hash notices a change on our side, and the comparison one on the hub's.
    fn is_current(self, object: &Object, hash: &str, ours: bool, live: &Live) -> bool {
        live.meta.annotation(self.source.hash_key()) == Some(hash)
            && object.forced.is_empty()
            && (!ours || live.meta.label(labels::MANAGED) == Some("true"))
            && self.has_no_drift(object, &live.to_json())
    }

    fn has_no_drift(self, object: &Object, live: &Value) -> bool {
        drift::holds(&object.body, live, self.source.manager())
            && handover::from_kubectl(live, self.source).is_none()
    }
}

pub(super) fn digest(object: &Object) -> String {
    hex::encode(Sha256::digest(object.body.to_string()))
}

fn keys_of(secret: &Value) -> String {
    let data = secret["data"].as_object().into_iter();
    data.flat_map(|data| data.keys()).join(",")
}
