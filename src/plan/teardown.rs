//! Removing a cluster with all that belongs to it. No finalizer is ever stripped, and Secrets go
//! last, since Hive needs them to destroy what is in the cloud.

use std::collections::HashSet;

use super::{
    effect::{Consequence, Effect, Subject},
    model::Plan,
    removal::Removal,
    step::{Edit, Step},
};
use crate::{
    api::{Id, Read, Right, Snapshot, kinds, labels},
    cluster::{
        ClusterId, ClusterKind,
        conduct::{Census, Dismantling, Stage, check_not_protected},
        estate::Estate,
    },
    error::Finding,
};

pub struct Teardown<'a> {
    hub: &'a Snapshot,
    census: Census<'a>,
    pub estate: Estate<'a>,
}

impl<'a> Teardown<'a> {
    /// What removing the cluster needs next, beside [`Estate::reads`].
    pub fn reads(hub: &Snapshot, cluster: &ClusterId) -> Vec<Read> {
        let mut reads = (cluster.kind.conduct().teardown_reads)(hub, cluster);
        reads.push(Read::Outline(kinds::NAMESPACE.named(&cluster.name)));
        reads.push(Read::Right(to_delete_namespaces()));
        reads
    }

    pub fn new(hub: &'a Snapshot) -> Self {
        Self {
            hub,
            census: Census::new(hub),
            estate: Estate::new(hub),
        }
    }

    /// `doomed` holds all that goes in the same run.
    pub fn of_cluster(
        &self,
        cluster: &ClusterId,
        doomed: &HashSet<ClusterId>,
    ) -> Result<Plan, Finding> {
        let dismantle = cluster.kind.conduct().dismantle;
        let dismantling = dismantle(&self.census, cluster, doomed)?;
        for id in [cluster, &dismantling.subject] {
            id.live(self.hub)
                .map_or(Ok(()), |live| check_not_protected(&id.object(), &live.meta))?;
        }
        let mut plan = Plan::default();
        plan.effects.push(self.effect(&dismantling));

        if let (Some(key), Some(live)) = (dismantling.mark, cluster.live(self.hub)) {
            let mark = Edit::Annotate(key, "true".into());
            plan.steps.push(Step::edit(cluster.object(), live, mark));
            plan.rights.push(Right::to("patch", cluster.object()));
        }

        let mut belongings = self.estate.belongings(cluster);
        let is_ours = cluster.live(self.hub).is_some_and(|it| it.meta.is_ours());
        if cluster.kind == ClusterKind::Imported && is_ours {
            // It is all that is left of a cluster that we made.
            belongings.extend(self.estate.leftovers(&cluster.name));
        }
        let namespace = kinds::NAMESPACE.named(&cluster.name);
        let is_left_to_acm = belongings.contains(&namespace)
            && self.hub.forbids(&to_delete_namespaces())
            && self.is_shared(&cluster.name, Some(cluster)) != Some(true);
        self.spare_shared_namespace(&cluster.name, Some(cluster), &mut belongings, &mut plan);

        let managed = kinds::MANAGED_CLUSTER.named(&cluster.name);
        let mut stages = dismantling.stages;
        let detaches = stages.iter().any(|stage| stage.deletes.contains(&managed));
        if detaches && dismantling.subject == *cluster {
            plan.steps
                .extend(self.retention(cluster, is_ours, &belongings));
        }
        stages.extend(clearing(belongings));
        stages.push(Stage::default().awaiting(detaches.then_some(managed)));
        plan.remove(Removal {
            abandoned: (is_left_to_acm && detaches).then_some(namespace),
            ..Removal::new(self.hub, stages)
        });
        Ok(plan)
    }

    /// `leftovers` are among those of the entry `name`.
    pub fn of_leftovers(&self, name: &str, mut leftovers: Vec<Id>) -> Plan {
        let mut plan = Plan::default();
        self.spare_shared_namespace(name, None, &mut leftovers, &mut plan);
        if !leftovers.is_empty() {
            let subject = Subject::Remains(name.into());
            plan.effects
                .push(Effect::new(subject, None, Consequence::Clear));
            plan.remove(Removal::new(self.hub, clearing(leftovers)));
        }
        plan
    }

    fn effect(&self, dismantling: &Dismantling) -> Effect {
        let subject = &dismantling.subject;
        let meta = subject.live(self.hub).map(|live| &live.meta);
        if meta.is_some_and(|meta| meta.is_deleting()) {
            return Effect::new(subject, meta, Consequence::Clear);
        }
        let consequence = Consequence::Remove {
            fate: dismantling.fate.clone(),
            namespace: match subject.has_own_namespace() {
                true => String::new(),
                false => subject.namespace.clone(),
            },
            is_foreign: !meta.is_some_and(|meta| meta.is_ours()),
        };
        Effect::new(subject, meta, consequence).losing(dismantling.machines)
    }

    /// Whether anything but `cluster` lives in the namespace. `None` if that cannot be told.
    fn is_shared(&self, namespace: &str, cluster: Option<&ClusterId>) -> Option<bool> {
        let own = [
            cluster.map(ClusterId::object),
            cluster.and_then(ClusterId::part),
        ];
        let residents = self.estate.residents(namespace)?;
        Some(residents.into_iter().any(|it| !own.contains(&Some(it))))
    }

    /// Deleting a namespace under another cluster would leak that one's cloud resources.
    fn spare_shared_namespace(
        &self,
        name: &str,
        cluster: Option<&ClusterId>,
        belongings: &mut Vec<Id>,
        plan: &mut Plan,
    ) {
        let namespace = kinds::NAMESPACE.named(name);
        if !belongings.contains(&namespace) {
            return;
        }
        let fate = match self.is_shared(name, cluster) {
            Some(true) => "is not deleted, since it holds more than this cluster",
            _ if self.hub.forbids(&to_delete_namespaces()) => {
                "is left for ACM to delete, since you may not"
            }
            Some(false) => return,
            None => "is left for ACM to delete, since you may not list all that it holds",
        };
        belongings.retain(|id| *id != namespace);
        let problem = format!("the namespace {name} {fate}");
        plan.notices.push(Finding::new(problem, ""));
    }

    /// ACM deletes the namespace of a cluster that it loses, with whatever is in it.
    fn retention(&self, cluster: &ClusterId, is_ours: bool, going: &[Id]) -> Option<Step> {
        let id = kinds::NAMESPACE.named(&cluster.name);
        let namespace = self.hub.live(&id).filter(|_| !going.contains(&id))?;
        let is_made_for_it = self.estate.belongings(cluster).contains(&id);
        let is_shared = self.is_shared(&cluster.name, Some(cluster)) == Some(true);
        let is_anothers = is_shared || (is_ours && !is_made_for_it);
        let is_retained = namespace
            .meta
            .annotation(labels::RETAIN_NAMESPACE)
            .is_some();
        let retain = Edit::Annotate(labels::RETAIN_NAMESPACE, String::new());
        (is_anothers && !is_retained).then(|| Step::edit(id, namespace, retain))
    }
}

/// A set's admin lacks it.
fn to_delete_namespaces() -> Right {
    Right::to("delete", kinds::NAMESPACE.named(""))
}

/// ExternalSecrets would bring their Secrets back, and a namespace takes all that is in it.
fn clearing(belongings: Vec<Id>) -> [Stage; 3] {
    let (namespaces, mut rest): (Vec<_>, Vec<_>) = belongings
        .into_iter()
        .partition(|id| id.kind == kinds::NAMESPACE);
    rest.retain(|id| id.home().is_none_or(|home| !namespaces.contains(&home)));
    let (sources, rest): (Vec<_>, Vec<_>) = rest
        .into_iter()
        .partition(|id| id.kind == kinds::EXTERNAL_SECRET);
    [
        Stage::delete_and_await(sources),
        Stage::delete(rest),
        Stage::delete_and_await(namespaces),
    ]
}
