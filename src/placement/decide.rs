//! A Placement's decision: the one that the controller would make, and the one that it has made.

use std::{collections::BTreeMap, time::Instant};

use k8s_openapi::jiff::Timestamp;

use super::{
    groups::{check_strategy, divide},
    outcome::{DecisionGroup, Outcome},
    select::Scheduler,
};
use crate::{
    api::{
        Kind, Snapshot, kinds, labels,
        ocm::{ClusterSet, ManagedCluster, Placement, PlacementDecision},
    },
    error::{Finding, Result},
};

/// The kinds that a decision depends on.
pub const KINDS: [Kind; 5] = [
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_SET,
    kinds::CLUSTER_SET_BINDING,
    kinds::PLACEMENT_DECISION,
    kinds::PLACEMENT_SCORE,
];

/// The clusters and sets that cannot be understood, without which a decision would be wrong.
pub fn flaws(hub: &Snapshot) -> Vec<Finding> {
    let clusters = hub.flaws::<ManagedCluster>();
    clusters.chain(hub.flaws::<ClusterSet>()).collect()
}

/// What the controller would decide at `now`, for whoever plays it: an expression that we
/// cannot evaluate is a misconfiguration.
pub fn decide(hub: &Snapshot, placement: &Placement, now: Timestamp) -> Outcome {
    let scheduler = Scheduler::new(hub, placement, now, None);
    outcome(&scheduler).unwrap_or_else(|error| {
        let problem = error.into_findings().pop().map(|finding| finding.problem);
        with_selection(&scheduler, Vec::new(), problem)
    })
}

/// What the controller would decide at `now`. Fails if that costs too much, or is not known by
/// `deadline`.
pub fn decide_by(
    hub: &Snapshot,
    placement: &Placement,
    now: Timestamp,
    deadline: Instant,
) -> Result<Outcome> {
    outcome(&Scheduler::new(hub, placement, now, Some(deadline)))
}

pub fn outcome(scheduler: &Scheduler) -> Result<Outcome> {
    match scheduler.select() {
        Ok(ranked) => {
            let most = scheduler.placement.spec.number_of_clusters;
            let best = ranked.into_iter().take(most.unwrap_or(usize::MAX));
            let selected = best.map(|(cluster, _)| cluster).collect();
            Ok(with_selection(scheduler, selected, None))
        }
        Err(undecided) => {
            let problem = undecided.misconfiguration(scheduler.placement)?;
            Ok(with_selection(scheduler, Vec::new(), Some(problem)))
        }
    }
}

fn with_selection(
    scheduler: &Scheduler,
    selected: Vec<&ManagedCluster>,
    misconfigured: Option<String>,
) -> Outcome {
    let placement = scheduler.placement;
    let strategy = &placement.spec.decision_strategy.group_strategy;
    Outcome {
        namespace: placement.metadata.namespace.clone(),
        name: placement.name().into(),
        number_of_selected_clusters: selected.len(),
        reason: scheduler.reason(selected.len()).into(),
        decision_groups: divide(placement.name(), strategy, selected),
        misconfigured: misconfigured.or(check_strategy(strategy).err()),
    }
}

/// What the controller has decided, from its PlacementDecisions.
pub fn decided(hub: &Snapshot, placement: &Placement) -> Outcome {
    let number = |decision: &PlacementDecision| {
        decision
            .name()
            .rsplit('-')
            .next()
            .and_then(|n| n.parse::<usize>().ok())
    };
    let mut decisions: Vec<&PlacementDecision> =
        hub.all_in(&placement.metadata.namespace).collect();
    decisions.retain(|decision| decision.is_of(&placement.metadata));
    decisions.sort_by_key(|decision| number(decision));
    let mut groups = BTreeMap::<usize, DecisionGroup>::new();
    for decision in decisions {
        let label = |key| decision.metadata.label(key).unwrap_or_default();
        let index = label(labels::DECISION_GROUP_INDEX).parse().unwrap_or(0);
        let group = groups.entry(index).or_default();
        (group.decision_group_index, group.decision_group_name) =
            (index, label(labels::DECISION_GROUP_NAME).into());
        group.decisions.push(decision.name().into());
        group.clusters.extend(decision.clusters().map(Into::into));
    }
    let conditions = &placement.status.conditions;
    Outcome {
        namespace: placement.metadata.namespace.clone(),
        name: placement.name().into(),
        number_of_selected_clusters: groups.values().map(|group| group.clusters.len()).sum(),
        decision_groups: groups.into_values().collect(),
        reason: conditions
            .get("PlacementSatisfied")
            .map(|condition| condition.reason.clone())
            .unwrap_or_default(),
        misconfigured: conditions
            .if_true("PlacementMisconfigured")
            .map(|condition| condition.message.clone()),
    }
}
