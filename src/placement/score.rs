//! The prioritizers, which decide who stays when `numberOfClusters` is less than those that match.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::select::Scheduler;
use crate::api::{
    core::quantity,
    ocm::{AddOnScore, ManagedCluster, PlacementDecision, PlacementScore},
};

const BEST: i64 = 100;

/// Each cluster's sum of weight times score.
pub fn total(scheduler: &Scheduler, clusters: &[&ManagedCluster]) -> Result<Vec<i64>, String> {
    let policy = &scheduler.placement.spec.prioritizer_policy;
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
                .map(|cluster| from_addon(scheduler, addon, cluster).unwrap_or(0))
                .collect(),
            ("Steady", _) => clusters
                .iter()
                .map(|cluster| BEST * i64::from(scheduler.decided.contains(cluster.name())))
                .collect(),
            ("Balance", _) => balance(scheduler, clusters),
            ("ResourceAllocatableCPU", _) => allocatable(clusters, "cpu"),
            ("ResourceAllocatableMemory", _) => allocatable(clusters, "memory"),
            (other, _) => return Err(format!("`{other}` is not a built-in prioritizer")),
        };
        totals
            .iter_mut()
            .zip(scores)
            .for_each(|(total, score)| *total += weight * score);
    }
    Ok(totals)
}

fn from_addon(scheduler: &Scheduler, addon: &AddOnScore, cluster: &ManagedCluster) -> Option<i64> {
    let status = &scheduler
        .hub
        .get::<PlacementScore>(cluster.name(), &addon.resource_name)?
        .status;
    let score = status
        .scores
        .iter()
        .find(|score| score.name == addon.score_name)?;
    status
        .valid_until
        .is_none_or(|until| scheduler.now <= until)
        .then_some(score.value.clamp(-BEST, BEST))
}

/// Favours the clusters that other Placements use least.
fn balance(scheduler: &Scheduler, clusters: &[&ManagedCluster]) -> Vec<i64> {
    let others = scheduler
        .hub
        .all::<PlacementDecision>()
        .filter(|decision| !decision.is_of(&scheduler.placement.metadata));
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
