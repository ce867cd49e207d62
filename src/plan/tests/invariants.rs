//! What must hold of every request. It goes by a ledger of who made what, not by our labels.

use std::collections::HashMap;

use serde_json::Value;

use super::{hub::Hub, script::Request};
use crate::{
    api::{Id, Kind, kinds},
    cluster::{ClusterId, ClusterKind},
    plan::{
        Plan, Step, Write,
        effect::{Consequence, Subject, Weight},
    },
};

/// Who runs a command.
#[derive(Clone, Debug, PartialEq)]
pub enum Actor {
    /// A values file, by its `fleetName`, which may be empty.
    File(&'static str),
    Create,
    /// `cluster delete` of this cluster or, with none, of what is left of one.
    Delete(Option<ClusterId>),
}

#[derive(Clone, Debug)]
struct Deed {
    owner: Actor,
    /// The cluster that it was made for.
    part_of: Option<ClusterId>,
}

/// An object that is not in it is another tool's.
#[derive(Clone, Default)]
pub struct Ledger(HashMap<Id, Deed>);

pub struct Run<'a> {
    pub actor: Actor,
    pub adopts: bool,
    pub plan: &'a Plan,
}

fn cluster_of(id: &Id) -> Option<ClusterId> {
    Some(ClusterKind::of(id.kind)?.id(&id.namespace, &id.name))
}

/// What is written for a claim's cluster lies among Hive's and ACM's own objects.
fn is_of_a_spare(id: &Id) -> bool {
    id.name.starts_with("spare-") || id.namespace.starts_with("spare-")
}

fn size(json: &Value) -> Option<u64> {
    json["spec"]["replicas"]
        .as_u64()
        .or(json["spec"]["size"].as_u64())
}

fn users_of<'a>(hub: &'a Hub, secret: &'a Id) -> impl Iterator<Item = &'a Id> {
    const USERS: [Kind; 3] = [
        kinds::CLUSTER_DEPLOYMENT,
        kinds::HOSTED_CLUSTER,
        kinds::CLUSTER_POOL,
    ];
    let clusters = USERS.into_iter().flat_map(|kind| hub.of_kind(kind));
    let quoted = format!("\"{}\"", secret.name);
    clusters
        .filter(|(id, _)| id.namespace == secret.namespace)
        .filter(move |(_, stored)| stored.json["spec"].to_string().contains(&quoted))
        .map(|(id, _)| id)
}

impl Run<'_> {
    fn creates(&self, cluster: &ClusterId) -> bool {
        let mut writes = self.plan.writes();
        writes.any(|step| step.id == cluster.object() && step.prior.is_none())
    }

    pub fn deletes(&self, id: &Id) -> bool {
        self.plan.deletes().any(|target| target.id == *id)
    }

    /// The step for the copy of a credential that takes the place of an ExternalSecret.
    fn successor(&self, source: &Id) -> Option<&Step> {
        let copy = kinds::SECRET.id(&source.namespace, &source.name);
        let step = self.plan.steps.iter().find(|step| step.id == copy);
        step.filter(|_| source.kind == kinds::EXTERNAL_SECRET)
    }

    /// Whether the plan asks, and tells something like this of the cluster or, with none, of
    /// anything.
    fn asks(&self, about: Option<&ClusterId>, is_it: impl Fn(&Consequence) -> bool) -> bool {
        self.plan.effects.iter().any(|effect| {
            about.is_none_or(|cluster| effect.subject == Subject::from(cluster))
                && effect.weight() <= Weight::Asks
                && is_it(&effect.consequence)
        })
    }
}

impl Ledger {
    /// Sends the request, and panics if it breaks a rule.
    pub fn watch(&mut self, hub: &mut Hub, run: &Run, request: Request) {
        self.0.retain(|id, _| hub.has(id));
        match request {
            Request::Write(step) => self.check_write(hub, run, step),
            Request::Delete(id) if hub.has(id) => match run.successor(id) {
                Some(step) => self.check_taking(hub, run, id, step),
                None => self.check_delete(hub, run, id),
            },
            Request::Delete(_) | Request::Await(_) => {}
        }
        for gone in hub.send(request) {
            let is_built = cluster_of(&gone).is_some_and(|it| it.kind != ClusterKind::Imported);
            assert!(!is_built, "{gone} went with its namespace");
            let is_replaced = run.successor(&gone).is_some();
            if [kinds::SECRET, kinds::EXTERNAL_SECRET].contains(&gone.kind) && !is_replaced {
                let user = users_of(hub, &gone).next();
                assert_eq!(user, None, "{gone} went before its cluster");
            }
        }
    }

    /// A part is its cluster's owner's, whoever wrote it last.
    pub fn owner(&self, id: &Id) -> Option<&Actor> {
        let deed = self.0.get(id)?;
        let whole = deed
            .part_of
            .as_ref()
            .and_then(|it| self.0.get(&it.object()));
        Some(&whole.unwrap_or(deed).owner)
    }

    fn check_write(&mut self, hub: &Hub, run: &Run, step: &Step) {
        let (id, cluster) = (&step.id, step.owner.as_deref());
        let deed = Deed {
            owner: run.actor.clone(),
            part_of: cluster.cloned(),
        };
        assert_eq!(step.prior.is_some(), hub.has(id), "{id} was not read");
        let Some(stored) = hub.objects.get(id) else {
            self.0.insert(id.clone(), deed);
            return;
        };
        let Some(Write::Apply(applied)) = &step.write else {
            return;
        };
        if let (Some(before), Some(after)) = (size(&stored.json), size(&applied.body()))
            && after < before
            && !cluster.is_some_and(|it| run.creates(it))
        {
            let shrinks =
                |it: &_| matches!(it, Consequence::Scale { .. } | Consequence::Spares { .. });
            assert!(run.asks(cluster, shrinks), "{id} shrinks unasked");
        }
        let held = self.0.get(id);
        let is_shared = id.kind == kinds::CLUSTER_IMAGE_SET
            || (id.kind == kinds::NAMESPACE && held.is_none() && !applied.force);
        if is_shared || is_of_a_spare(id) {
            return;
        }
        self.check_taking(hub, run, id, step);
        self.0.insert(id.clone(), deed);
    }

    /// `step` makes the object that is there part of its own cluster or group.
    fn check_taking(&self, hub: &Hub, run: &Run, id: &Id, step: &Step) {
        let (held, cluster) = (self.0.get(id), step.owner.as_deref());
        let owner = self.owner(id);
        if owner != Some(&run.actor) {
            let is_named = |owner: &Actor| matches!(owner, Actor::File(name) if !name.is_empty());
            assert!(
                run.adopts || !owner.is_none_or(is_named),
                "{id} is another's: {owner:?}"
            );
            // An adoption that was killed half-way has been agreed to.
            let is_begun = cluster.is_some_and(|it| self.owner(&it.object()) == Some(&run.actor));
            let takes = |it: &_| matches!(it, Consequence::Take(_));
            assert!(
                is_begun || run.asks(cluster, takes),
                "{id} is taken unasked"
            );
        }
        let former = held.and_then(|held| held.part_of.as_ref());
        if let Some(former) = former.filter(|former| Some(*former) != cluster) {
            // A file that may not read its own former cluster must still be able to go on.
            let is_hidden =
                hub.unreadable.contains(&former.kind.api()) && owner == Some(&run.actor);
            assert!(
                is_hidden || !hub.has(&former.object()),
                "{id} is part of {former}"
            );
        }
    }

    fn check_delete(&self, hub: &Hub, run: &Run, id: &Id) {
        assert!(run.plan.needs_a_yes(), "{id} goes unasked");
        if let Some(cluster) = cluster_of(id).filter(|it| it.kind != ClusterKind::Imported) {
            let removes = |it: &_| matches!(it, Consequence::Remove { .. } | Consequence::Clear);
            assert!(run.asks(Some(&cluster), removes), "{id} goes unnamed");
        }
        if is_of_a_spare(id) {
            return;
        }
        let held = self.0.get(id);
        let part_of = held.and_then(|held| held.part_of.as_ref());
        let may_go = match &run.actor {
            Actor::Delete(meant) => {
                let is_meant = |it: &ClusterId| {
                    it.object() == *id || kinds::MANAGED_CLUSTER.named(&it.name) == *id
                };
                match part_of {
                    Some(part_of) => Some(part_of) == meant.as_ref() || !hub.has(&part_of.object()),
                    None => meant.as_ref().is_some_and(is_meant),
                }
            }
            actor => {
                self.owner(id) == Some(actor) || part_of.is_some_and(|it| run.deletes(&it.object()))
            }
        };
        assert!(may_go, "{id} is another's: {held:?}");
    }
}
