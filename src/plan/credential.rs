//! Storing an ACM credential.

use super::{
    effect::{Consequence, Effect, Subject},
    judge::Judge,
    model::Plan,
    step::Action,
};
use crate::{api::Object, error::Result};

/// Replacing one needs a yes, since its old values are lost, and so are the keys that the new one
/// does not have.
pub fn store(judge: Judge, credential: Object) -> Result<Plan> {
    let (id, data) = (credential.id.clone(), credential.body["data"].clone());
    let mut plan = Plan::applying(judge, vec![credential])?;
    let replaces = plan.writes().any(|step| step.action == Action::Configured);
    if let Some(live) = judge.hub.live(&id).filter(|_| replaces) {
        let stored = live.to_json();
        let keys = stored["data"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys());
        // Another tool's keys stay, since an apply removes only its own.
        let lost = keys.filter(|key| live.meta.is_ours() && data.get(key).is_none());
        let consequence = Consequence::ReplaceCredential(lost.cloned().collect());
        let subject = Subject::Credential(id.path());
        plan.effects
            .push(Effect::new(subject, Some(&live.meta), consequence));
    }
    Ok(plan)
}
