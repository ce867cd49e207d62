//! Whether a plan that was made again still means what the user agreed to.

use std::collections::{HashMap, HashSet};

use super::{
    effect::{Consequence, Effect, Subject},
    model::Plan,
    step::Action,
};
use crate::{
    api::{Id, Snapshot},
    cluster::ClusterId,
};

#[derive(Default)]
pub struct Agreement {
    effects: HashMap<Subject, Vec<Effect>>,
    /// The names of what is to be removed. Its remains may turn up under another identity.
    removed: HashSet<String>,
    /// The objects of clusters that were to be created.
    created: HashSet<Id>,
    targets: Vec<ClusterId>,
}

impl Agreement {
    pub fn to(plan: &Plan) -> Self {
        let created = plan.writes().filter(|step| step.action == Action::Created);
        let created = created.filter(|step| step.owner.is_some());
        Self {
            created: created.map(|step| step.id.clone()).collect(),
            targets: plan.targets.clone(),
            ..Self::to_effects(&plan.effects)
        }
    }

    pub fn to_effects(effects: &[Effect]) -> Self {
        let mut agreement = Self::default();
        for effect in effects {
            if let Consequence::Remove { .. } | Consequence::Clear = effect.consequence {
                agreement.removed.insert(effect.subject.name().into());
            }
            let of_subject = agreement.effects.entry(effect.subject.clone());
            of_subject.or_default().push(effect.clone());
        }
        agreement
    }

    /// What `plan`, which was made from `hub`, would do beyond what was agreed.
    pub fn breaches(&self, plan: &Plan, hub: &Snapshot) -> Vec<String> {
        let new = plan.effects.iter().filter(|effect| !self.covers(effect));
        let mut breaches: Vec<_> = new.map(|effect| format!("now, {effect}")).collect();
        for step in plan.writes().filter(|step| self.created.contains(&step.id)) {
            if hub.live(&step.id).is_some_and(|live| live.meta.is_ours()) {
                breaches.push(format!("another run has created {}", step.id));
            }
        }
        let kept: HashSet<_> = plan.targets.iter().collect();
        let lost = self.targets.iter().filter(|target| !kept.contains(target));
        breaches.extend(lost.map(|target| format!("{target} is someone else's now")));
        breaches
    }

    fn creates(&self, subject: &Subject) -> bool {
        let mut agreed = self.effects.get(subject).into_iter().flatten();
        agreed.any(|effect| matches!(effect.consequence, Consequence::Create { .. }))
    }

    fn covers(&self, effect: &Effect) -> bool {
        let mut agreed = self.effects.get(&effect.subject).into_iter().flatten();
        match &effect.consequence {
            // A run that has done half of something leaves these for the rest.
            Consequence::Update(_) | Consequence::Relabel(_) | Consequence::Offer(_) => true,
            Consequence::Scale { from: 0, .. } | Consequence::Resize { from: None, .. }
                if self.creates(&effect.subject) =>
            {
                true
            }
            Consequence::Upgrade { .. } => true,
            Consequence::Clear => self.removed.contains(effect.subject.name()),
            Consequence::Disband(rest)
            | Consequence::InstallAcm(rest)
            | Consequence::DeleteSet(rest) => agreed.any(|agreed| match &agreed.consequence {
                Consequence::Disband(all)
                | Consequence::InstallAcm(all)
                | Consequence::DeleteSet(all) => rest.iter().all(|object| all.contains(object)),
                _ => false,
            }),
            consequence => agreed.any(|agreed| {
                // The group is the first thing that half a move or takeover changes.
                let is_destined = matches!(consequence, Consequence::Remove { .. });
                agreed.consequence == *consequence
                    && agreed.uid == effect.uid
                    && (agreed.group == effect.group || !is_destined)
            }),
        }
    }
}
