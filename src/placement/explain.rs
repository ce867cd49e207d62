//! Why a cluster is in a Placement's decision, or out of it.

use std::time::Instant;

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{decide::outcome, outcome::DecisionGroup, select::Scheduler};
use crate::{
    api::{
        Snapshot,
        ocm::{ManagedCluster, Placement},
    },
    error::Result,
};

#[derive(Serialize)]
pub struct Explanation {
    pub placement: String,
    pub cluster: String,
    pub selected: bool,
    pub why: String,
}

pub fn explain(
    hub: &Snapshot,
    placement: &Placement,
    cluster: &ManagedCluster,
    now: Timestamp,
    deadline: Instant,
) -> Result<Explanation> {
    let scheduler = Scheduler::new(hub, placement, now, Some(deadline));
    let outcome = outcome(&scheduler)?;
    let holds_it =
        |group: &&DecisionGroup| group.clusters.iter().any(|name| name == cluster.name());
    let group = outcome.decision_groups.iter().find(holds_it);
    let why = match group {
        Some(group) => why_in(group),
        None => why_out(&scheduler, cluster)?
            .or(outcome.misconfigured)
            .unwrap_or_default(),
    };
    Ok(Explanation {
        placement: placement.id().path(),
        cluster: cluster.name().into(),
        selected: group.is_some(),
        why,
    })
}

fn why_in(group: &DecisionGroup) -> String {
    let index = group.decision_group_index;
    let name = match group.decision_group_name.as_str() {
        "" => String::new(),
        name => format!(" ({name})"),
    };
    format!(
        "it is in a bound set, matches the predicates, has no untolerated taint, and falls in decision group {index}{name}"
    )
}

/// `None` if it is the Placement's fault.
fn why_out(scheduler: &Scheduler, cluster: &ManagedCluster) -> Result<Option<String>> {
    let placement = scheduler.placement;
    let ranked = match scheduler.exclusion(cluster) {
        Ok(Some(exclusion)) => return Ok(Some(exclusion)),
        Ok(None) => scheduler.select(),
        Err(undecided) => Err(undecided),
    };
    let ranked = match ranked {
        Ok(ranked) => ranked,
        Err(undecided) => return undecided.misconfiguration(placement).map(Some),
    };
    let most = placement.spec.number_of_clusters.unwrap_or(usize::MAX);
    for (index, (other, score)) in ranked.iter().enumerate().skip(most) {
        if other.name() == cluster.name() {
            let rank = index + 1;
            return Ok(Some(format!(
                "it matches, but ranks {rank} with score {score}, and numberOfClusters is {most}"
            )));
        }
    }
    Ok(None)
}
