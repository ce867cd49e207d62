//! Putting members into a set and taking them out, in the way that takes effect for each kind.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::contents::{MEMBER_KINDS, existing};
use crate::{
    api::{
        Id, Read, Right, Snapshot,
        hive::{ClusterClaim, ClusterDeployment},
        kinds,
        ocm::DEFAULT_SET,
    },
    cluster::{ClusterId, ClusterKind, Reference, Scope, conduct::Census, registration},
    error::{COMMAND, Error, Finding, Result},
    plan::{
        Action, Edit, Plan, Step,
        effect::{Consequence, Effect},
    },
};

/// The kinds that have a ManagedCluster to move, once a deployment has the one of their name.
const LIKELY: [ClusterKind; 2] = [ClusterKind::Deployment, ClusterKind::Claim];

/// A change of set, for some members.
pub struct Transfer<'a> {
    pub set: &'a str,
    /// Whether they go into the set, and not out of it.
    pub joins: bool,
    pub members: &'a [Reference],
    pub scope: Scope<'a>,
}

/// The objects that decide where the label of each of `members` must go.
pub(super) fn reads_behind(members: &[Id]) -> Vec<Read> {
    let mut reads = Vec::new();
    for member in members {
        reads.push(member.clone().into());
        if member.kind == kinds::CLUSTER_POOL || member.kind == kinds::CLUSTER_CLAIM {
            reads.extend([kinds::CLUSTER_DEPLOYMENT, kinds::MANAGED_CLUSTER].map(Read::from));
        } else if member.kind == kinds::MANAGED_CLUSTER {
            reads.push(kinds::CLUSTER_DEPLOYMENT.named(&member.name).into());
        }
    }
    reads
}

impl Transfer<'_> {
    pub fn reads(&self, hub: &Snapshot) -> Vec<Read> {
        let mut reads = Reference::reads_among(&LIKELY, self.members, self.scope, hub);
        let are_answered = reads.iter().all(|read| hub.answers(read));
        if are_answered && !self.members.iter().all(|it| self.is_managed_name(it, hub)) {
            reads = Reference::reads(self.members, self.scope, hub);
        }
        if self.joins {
            reads.extend(super::contents::set_reads(hub, self.set));
        }
        let found = self
            .members
            .iter()
            .filter_map(|it| self.resolve(it, hub).ok());
        reads.extend(reads_behind(&found.map(|(_, member)| member).collect_vec()));
        reads
    }

    /// Whether it is just the name of a ManagedCluster, and of the deployment behind that.
    fn is_managed_name(&self, reference: &Reference, hub: &Snapshot) -> bool {
        let deployment = ClusterKind::Deployment.id(&reference.name, &reference.name);
        let managed = registration::of(hub, &deployment);
        reference.is_bare()
            && !self.scope.is_stated
            && managed.is_some_and(|managed| !registration::is_hosted(hub, managed))
    }

    /// The cluster, and the object that is the member: its ManagedCluster, unless another kind was
    /// asked for or it has none.
    fn resolve(&self, reference: &Reference, hub: &Snapshot) -> Result<(ClusterId, Id)> {
        let mut candidates = reference.candidates(hub);
        if self.is_managed_name(reference, hub) {
            candidates.retain(|cluster| {
                LIKELY.contains(&cluster.kind) || cluster.kind == ClusterKind::BareMetal
            });
        }
        let Some(cluster) = reference.choose(self.scope, candidates)? else {
            let managed = kinds::MANAGED_CLUSTER.named(&reference.name);
            hub.known_live(&managed).map_err(Finding::refusal)?;
            let remedy = format!("`{COMMAND} status` lists what there is.");
            return Err(Error::failed(
                format!("there is no cluster `{reference}`"),
                remedy,
            ));
        };
        let is_own_kind = reference.kinds.len() == 1 && MEMBER_KINDS.contains(&cluster.kind.api());
        let member = match registration::of(hub, &cluster) {
            Some(managed) if !is_own_kind => managed.id(kinds::MANAGED_CLUSTER),
            _ => cluster.object(),
        };
        Ok((cluster, member))
    }

    /// Every member is checked before the first is relabelled.
    pub fn plan(&self, hub: &Snapshot, has_acm: bool) -> Result<Plan> {
        self.check_set(hub)?;
        let world = World::new(hub, has_acm);
        let (mut plan, mut refusals, mut seen) = (Plan::default(), Vec::new(), BTreeSet::new());
        for reference in self.members {
            let (cluster, member) = match self.resolve(reference, hub) {
                Ok(found) => found,
                Err(ambiguous @ Error::Input(_)) => return Err(ambiguous),
                Err(unknown) => {
                    refusals.extend(unknown.into_findings());
                    continue;
                }
            };
            match self.carriers(&world, &member, &mut plan.notices) {
                Ok(mut carriers) => {
                    carriers.retain(|id| seen.insert(id.clone()));
                    self.relabel(hub, &cluster, carriers, &mut plan);
                }
                Err(refusal) => refusals.push(refusal),
            }
        }
        plan.notices = plan.notices.into_iter().sorted().dedup().collect();
        Error::unless_allowed(refusals).map(|()| plan)
    }

    fn check_set(&self, hub: &Snapshot) -> Result<()> {
        if self.joins && !existing(hub, self.set)?.is_exclusive() {
            let problem = format!(
                "the set `{}` picks its members by a label selector",
                self.set
            );
            Err(Error::failed(problem, "Label the cluster to match it."))
        } else if !self.joins && self.set == DEFAULT_SET {
            let problem = "a cluster that is in no other set is in `default`";
            Err(Error::failed(problem, "Add it to another set instead."))
        } else {
            Ok(())
        }
    }

    fn destination(&self) -> Option<&str> {
        self.joins.then_some(self.set)
    }

    /// The objects whose label is to be set or taken off.
    fn carriers(
        &self,
        world: &World,
        member: &Id,
        notices: &mut Vec<Finding>,
    ) -> Result<Vec<Id>, Finding> {
        let mut carriers = world.carriers(member, self.destination())?;
        if self.joins {
            return Ok(carriers);
        }
        let (set, current) = (self.set, carriers.first().and_then(|id| world.set_of(id)));
        carriers.retain(|id| world.set_of(id) == Some(set));
        match current {
            _ if !carriers.is_empty() => {}
            Some(other) if other != DEFAULT_SET => {
                let problem = format!("{member} is in the set {other}, not {set}");
                return Err(Finding::new(problem, "Name that set."));
            }
            _ => notices.push(Finding::new(
                format!("{member} is not in the set {set}"),
                "",
            )),
        }
        Ok(carriers)
    }

    fn relabel(&self, hub: &Snapshot, cluster: &ClusterId, carriers: Vec<Id>, plan: &mut Plan) {
        let (to, mut left) = (self.destination(), BTreeSet::new());
        for id in carriers {
            let Some(live) = hub.live(&id) else { continue };
            let from = live.meta.cluster_set();
            if from == to {
                plan.steps.push(Step::idle(id, Action::Unchanged));
                continue;
            }
            left.insert(from);
            let sets = from.into_iter().chain([to.unwrap_or(DEFAULT_SET)]);
            plan.rights.extend(sets.map(Right::join));
            plan.rights.push(Right::to("patch", id.clone()));
            plan.steps
                .push(Step::edit(id, live, Edit::Set(to.map(Into::into))));
            if let Some(group) = live.meta.group().filter(|group| Some(*group) != to) {
                let problem = format!(
                    "the values file still lists some of these in the group {group}, and `apply` \
                     will ask to move them back"
                );
                plan.notices.push(Finding::new(problem, ""));
            }
        }
        for from in left {
            let consequence = Consequence::move_of(cluster, from, to);
            let seen = cluster.live(hub).map(|live| &live.meta);
            plan.effects.push(Effect::new(cluster, seen, consequence));
        }
    }
}

/// Takes the members out of a set that is being deleted. Those that ACM pins to it keep their
/// label.
pub(super) fn release(hub: &Snapshot, has_acm: bool, set: &str, members: &[Id]) -> Plan {
    let (world, mut plan, mut carriers) =
        (World::new(hub, has_acm), Plan::default(), BTreeSet::new());
    for member in members {
        match world.carriers(member, None) {
            Ok(ids) => carriers.extend(ids),
            Err(pinned) => {
                let problem = format!("{}, so it keeps the label of {set}", pinned.problem);
                plan.notices.push(Finding::new(problem, ""));
            }
        }
    }
    for id in carriers {
        if let Some(live) = hub
            .live(&id)
            .filter(|it| it.meta.cluster_set() == Some(set))
        {
            plan.steps.push(Step::edit(id, live, Edit::Set(None)));
        }
    }
    plan
}

/// The members' objects and those behind them.
struct World<'a> {
    census: Census<'a>,
    /// Whether ACM guards and copies the set labels.
    has_acm: bool,
}

impl<'a> World<'a> {
    fn new(hub: &'a Snapshot, has_acm: bool) -> Self {
        Self {
            census: Census::new(hub),
            has_acm,
        }
    }

    fn set_of(&self, id: &Id) -> Option<&'a str> {
        self.census.hub.live(id)?.meta.cluster_set()
    }

    /// The pool that the member is or came from, and the names of the clusters behind it.
    fn behind(&self, member: &Id) -> (Option<Id>, Vec<String>) {
        let (
            hub,
            Id {
                namespace, name, ..
            },
        ) = (self.census.hub, member);
        match ClusterKind::of(member.kind) {
            Some(ClusterKind::Pool) => {
                let clusters = self.census.members(member).iter();
                (
                    Some(member.clone()),
                    clusters.map(|it| it.name().into()).collect(),
                )
            }
            Some(ClusterKind::Claim) => {
                let claim = hub.get::<ClusterClaim>(namespace, name);
                let cluster = claim.and_then(ClusterClaim::cluster);
                (
                    claim.map(ClusterClaim::pool),
                    cluster.map(Into::into).into_iter().collect(),
                )
            }
            Some(ClusterKind::Deployment) => {
                let pool = hub.get(namespace, name).and_then(ClusterDeployment::pool);
                let managed = registration::of(hub, &ClusterKind::Deployment.id(namespace, name));
                (pool, managed.map(|_| name.clone()).into_iter().collect())
            }
            _ => (
                hub.named(name).and_then(ClusterDeployment::pool),
                Vec::new(),
            ),
        }
    }

    /// The objects whose label must change for `member` to end up in the set `to`.
    fn carriers(&self, member: &Id, to: Option<&str>) -> Result<Vec<Id>, Finding> {
        let (pool, clusters) = self.behind(member);
        let managed = clusters
            .iter()
            .map(|name| kinds::MANAGED_CLUSTER.named(name));
        let managed = managed
            .filter(|id| self.census.hub.live(id).is_some())
            .collect_vec();
        if !self.has_acm {
            return Ok([vec![member.clone()], managed].concat());
        }
        match pool {
            Some(pool) => self.check_not_pinned(member, &pool, to)?,
            // ACM would revert an edit of the deployment, and copies the label there itself.
            None if !managed.is_empty() => return Ok(managed),
            None => {}
        }
        Ok(vec![member.clone()])
    }

    fn check_not_pinned(&self, member: &Id, pool: &Id, to: Option<&str>) -> Result<(), Finding> {
        let from = self.set_of(member);
        let is_first_label =
            member.kind == kinds::MANAGED_CLUSTER && from.is_none() && to == Some(DEFAULT_SET);
        if from == to || is_first_label {
            return Ok(());
        }
        let problem = match pool == member {
            true => format!("ACM fixes the set of {member} when it is created"),
            false => format!("ACM keeps {member} in the set of its pool, {}", pool.path()),
        };
        let remedy = format!(
            "Create a pool in that set's group, or share the pool's own set: \
             `{COMMAND} clusterset grant --help`."
        );
        Err(Finding::new(problem, remedy))
    }
}
