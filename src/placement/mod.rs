//! Which clusters a Placement selects, and in which decision groups, exactly as OCM's controller decides it.

mod cel;
mod groups;
mod score;
mod select;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use groups::check_strategy;
use k8s_openapi::jiff::Timestamp;
use select::Scheduler;
use serde::{Deserialize, Serialize};

use crate::api::{
    Kind, Snapshot, kinds, labels,
    ocm::{ManagedCluster, Placement, PlacementDecision},
};

/// The kinds that a decision depends on.
pub const KINDS: [Kind; 5] = [
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_SET,
    kinds::CLUSTER_SET_BINDING,
    kinds::PLACEMENT_DECISION,
    kinds::PLACEMENT_SCORE,
];

pub const SATISFIED: &str = "AllDecisionsScheduled";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub namespace: String,
    pub name: String,
    pub number_of_selected_clusters: usize,
    pub decision_groups: Vec<DecisionGroup>,
    /// The reason of its `PlacementSatisfied` condition.
    #[serde(skip)]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub misconfigured: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionGroup {
    pub decision_group_index: usize,
    pub decision_group_name: String,
    /// The names of its PlacementDecisions.
    pub decisions: Vec<String>,
    pub clusters: Vec<String>,
}

impl DecisionGroup {
    /// Each of its PlacementDecisions with its clusters.
    pub fn slices(&self) -> impl Iterator<Item = (&String, &[String])> {
        self.decisions.iter().zip(
            self.clusters
                .chunks(groups::CLUSTERS_PER_DECISION)
                .chain([&[][..]]),
        )
    }
}

/// What the controller would decide at `now`.
pub fn decide(hub: &Snapshot, placement: &Placement, now: Timestamp) -> Outcome {
    let scheduler = Scheduler::new(hub, placement, now);
    let (selected, misconfigured) = match scheduler.select() {
        Ok(selected) => (
            selected
                .into_iter()
                .take(placement.spec.number_of_clusters.unwrap_or(usize::MAX))
                .collect(),
            None,
        ),
        Err(problem) => (Vec::new(), Some(problem)),
    };
    let selected: Vec<&ManagedCluster> = selected.into_iter().map(|(cluster, _)| cluster).collect();
    let strategy = &placement.spec.decision_strategy.group_strategy;
    Outcome {
        namespace: placement.metadata.namespace.clone(),
        name: placement.name().into(),
        number_of_selected_clusters: selected.len(),
        reason: scheduler.reason(selected.len()).into(),
        decision_groups: groups::divide(placement.name(), strategy, selected),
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

#[derive(Serialize)]
pub struct Explanation {
    pub placement: String,
    pub cluster: String,
    pub selected: bool,
    pub why: String,
}

/// Why a cluster is in or out.
pub fn explain(
    hub: &Snapshot,
    placement: &Placement,
    cluster: &ManagedCluster,
    now: Timestamp,
) -> Explanation {
    let outcome = decide(hub, placement, now);
    let scheduler = Scheduler::new(hub, placement, now);
    let group = outcome
        .decision_groups
        .iter()
        .find(|group| group.clusters.iter().any(|name| name == cluster.name()));
    let ranked = scheduler.select().unwrap_or_default();
    let rank = ranked
        .iter()
        .position(|(ranked, _)| ranked.name() == cluster.name());
    let why = match (group, rank, placement.spec.number_of_clusters) {
        (
            Some(DecisionGroup {
                decision_group_index: index,
                decision_group_name: name,
                ..
            }),
            ..,
        ) => {
            let name = if name.is_empty() {
                String::new()
            } else {
                format!(" ({name})")
            };
            format!(
                "it is in a bound set, matches the predicates, has no untolerated taint, and falls in decision group {index}{name}"
            )
        }
        (None, Some(rank), Some(most)) if rank >= most => {
            format!(
                "it matches, but ranks {} with score {}, and numberOfClusters is {most}",
                rank + 1,
                ranked[rank].1
            )
        }
        _ => scheduler
            .exclusion(cluster)
            .ok()
            .flatten()
            .or(outcome.misconfigured)
            .unwrap_or_default(),
    };
    Explanation {
        placement: placement.id().path(),
        cluster: cluster.name().into(),
        selected: group.is_some(),
        why,
    }
}
