//! Deletes, in the order that leaks nothing.

use std::collections::HashSet;

use super::step::Prior;
use crate::{
    api::{Id, Snapshot},
    cluster::{ClusterKind, conduct},
};

/// Stages that run in turn. Each removal of a plan runs by itself, so one that is stuck holds up no
/// other.
pub struct Removal {
    pub stages: Vec<Stage>,
    pub deletion: Deletion,
    /// A namespace that is left for ACM to delete. ACM ends a set admin's rights in it as soon as
    /// the cluster is gone.
    pub abandoned: Option<Id>,
}

pub struct Stage {
    pub deletes: Vec<Target>,
    /// What must be gone before the next stage.
    pub awaits: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub id: Id,
    pub prior: Prior,
    /// Whether its deletion has begun already.
    pub is_going: bool,
}

#[derive(Clone, Copy, Debug, strum::Display)]
pub enum Deletion {
    /// What the object owns goes after it.
    Background,
    /// What the object owns stays.
    Orphan,
}

impl Removal {
    /// Of the stages' objects, it keeps those that exist.
    pub fn new(hub: &Snapshot, stages: impl IntoIterator<Item = conduct::Stage>) -> Self {
        let targets = |ids: Vec<Id>| {
            let existing = ids.into_iter().filter_map(|id| Target::of(hub, id));
            existing.collect::<Vec<_>>()
        };
        let stages = stages.into_iter().map(|stage| Stage {
            deletes: targets(stage.deletes),
            awaits: targets(stage.awaits),
        });
        Self {
            stages: stages.filter(|stage| !stage.is_empty()).collect(),
            deletion: Deletion::Background,
            abandoned: None,
        }
    }

    /// Leaves these objects out of it.
    pub fn spare(&mut self, spared: &HashSet<Id>) {
        for stage in &mut self.stages {
            let is_spared = |target: &mut Target| spared.contains(&target.id);
            for kept in stage.deletes.extract_if(.., is_spared) {
                stage.awaits.retain(|target| target.id != kept.id);
            }
        }
    }

    /// Whether the object goes with its namespace, should the user lose the right to delete it.
    pub fn can_leave(&self, id: &Id) -> bool {
        let is_abandoned = self.abandoned.is_some() && id.home() == self.abandoned;
        is_abandoned && ClusterKind::of(id.kind).is_none()
    }

    pub fn deletes(&self) -> impl Iterator<Item = &Target> {
        self.stages.iter().flat_map(|stage| &stage.deletes)
    }

    pub fn awaits(&self) -> impl Iterator<Item = &Target> {
        self.stages.iter().flat_map(|stage| &stage.awaits)
    }
}

impl Stage {
    fn is_empty(&self) -> bool {
        self.deletes.is_empty() && self.awaits.is_empty()
    }
}

impl Target {
    fn of(hub: &Snapshot, id: Id) -> Option<Self> {
        let meta = &hub.live(&id)?.meta;
        Some(Self {
            prior: Prior::of(&id, meta),
            is_going: meta.is_deleting(),
            id,
        })
    }
}
