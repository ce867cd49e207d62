//! The prioritizers, which decide who stays when `numberOfClusters` is less than those that match.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use crate::api::{
    Snapshot,
    core::quantity,
    ocm::{AddOnScore, ManagedCluster, Placement, PlacementDecision, PlacementScore},
};

const BEST: i64 = 100;

/// What scores depend on.
pub struct Facts<'a> {
    pub hub: &'a Snapshot,
    pub placement: &'a Placement,
    pub now: Timestamp,
    /// The clusters in the Placement's current decisions.
    pub decided: &'a HashSet<&'a str>,
}

/// Each cluster's sum of weight times score.
pub fn total(facts: &Facts, clusters: &[&ManagedCluster]) -> Result<Vec<i64>, String> {
    let policy = &facts.placement.spec.prioritizer_policy;
    let mut weights = BTreeMap::<(&str, Option<&AddOnScore>), i64>::new();
    if policy.mode != "Exact" {
        weights.extend([(("Steady", None), 1), (("Balance", None), 1)]);
    }
    for prioritizer in &policy.configurations {
        let coordinate = &prioritizer.score_coordinate;
        weights.insert(
            (&coordinate.built_in, coordinate.add_on.as_ref()),
            prioritizer.weight.unwrap_or(1).clamp(-10, 10),
        );
    }
    let mut totals = vec![0; clusters.len()];
    for (coordinate, weight) in weights.into_iter().filter(|(_, weight)| *weight != 0) {
        let scores = match coordinate {
            (_, Some(addon)) => clusters
                .iter()
                .map(|cluster| from_addon(facts, addon, cluster).unwrap_or(0))
                .collect(),
            ("Steady", _) => clusters
                .iter()
                .map(|cluster| BEST * i64::from(facts.decided.contains(cluster.name())))
                .collect(),
            ("Balance", _) => balance(facts, clusters),
            ("ResourceAllocatableCPU", _) => allocatable(clusters, "cpu"),
            ("ResourceAllocatableMemory", _) => allocatable(clusters, "memory"),
            (other, _) => return Err(format!("`{other}` is not a built-in prioritizer")),
        };
        for (total, score) in totals.iter_mut().zip(scores) {
            *total += weight * score;
        }
    }
    Ok(totals)
}

fn from_addon(facts: &Facts, addon: &AddOnScore, cluster: &ManagedCluster) -> Option<i64> {
    let status = &facts
        .hub
        .get::<PlacementScore>(cluster.name(), &addon.resource_name)?
        .status;
    let score = status
        .scores
        .iter()
        .find(|score| score.name == addon.score_name)?;
    status
        .valid_until
        .is_none_or(|until| facts.now <= until)
        .then_some(score.value.clamp(-BEST, BEST))
}

/// Favours the clusters that other Placements use least.
fn balance(facts: &Facts, clusters: &[&ManagedCluster]) -> Vec<i64> {
    let others = facts
        .hub
        .all::<PlacementDecision>()
        .filter(|decision| !decision.is_of(&facts.placement.metadata));
    let uses = others.flat_map(PlacementDecision::clusters).counts();
    let most = uses.values().copied().max().unwrap_or(1) as f64;
    let score = |used: &usize| 2 * (BEST as f64 * (0.5 - *used as f64 / most)) as i64;
    clusters
        .iter()
        .map(|cluster| uses.get(cluster.name()).map_or(BEST, score))
        .collect()
}

fn allocatable(clusters: &[&ManagedCluster], resource: &str) -> Vec<i64> {
    let amount = |cluster: &&ManagedCluster| {
        cluster.status.capacity.get(resource)?;
        let amount = cluster.status.allocatable.get(resource)?;
        amount.as_f64().or_else(|| quantity(amount.as_str()?))
    };
    let (least, most) = clusters
        .iter()
        .filter_map(amount)
        .minmax()
        .into_option()
        .unwrap_or_default();
    let score = |amount: f64| {
        if most > least {
            (((amount - least) / (most - least) - 0.5) * 2.0 * 100.0) as i64
        } else {
            BEST
        }
    };
    clusters
        .iter()
        .map(|cluster| amount(cluster).map_or(0, score))
        .collect()
}
