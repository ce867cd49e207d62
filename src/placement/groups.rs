//! Cutting the selected clusters into decision groups.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::outcome::{CLUSTERS_PER_DECISION, DecisionGroup};
use crate::api::ocm::{GroupStrategy, ManagedCluster};

pub fn check_strategy(strategy: &GroupStrategy) -> Result<(), String> {
    group_size(strategy, 1)?;
    strategy
        .decision_groups
        .iter()
        .try_for_each(|group| group.group_cluster_selector.check())
}

fn group_size(strategy: &GroupStrategy, selected: usize) -> Result<usize, String> {
    let size = match &strategy.clusters_per_decision_group {
        None => selected,
        Some(IntOrString::Int(size)) => usize::try_from(*size).unwrap_or(0),
        Some(IntOrString::String(text)) => {
            let percent = text
                .strip_suffix('%')
                .and_then(|number| number.parse::<u8>().ok())
                .filter(|p| (1..=100).contains(p));
            let percent = percent.ok_or_else(|| {
                format!("clustersPerDecisionGroup is \"{text}\", neither a number nor 1% to 100%")
            })?;
            // In floats and in this order, as OCM does it: 7% of 100 is 8.
            (f64::from(percent) / 100.0 * selected as f64).ceil() as usize
        }
    };
    Ok(if size == 0 { selected.max(1) } else { size })
}

pub fn divide(
    placement: &str,
    strategy: &GroupStrategy,
    selected: Vec<&ManagedCluster>,
) -> Vec<DecisionGroup> {
    let mut parts = named_parts(strategy, selected);
    if parts.is_empty() {
        parts.push(("", Vec::new()));
    }
    let mut groups = Vec::new();
    let mut first = 1;
    for (name, clusters) in parts {
        let decisions = clusters.len().div_ceil(CLUSTERS_PER_DECISION).max(1);
        groups.push(DecisionGroup {
            decision_group_index: groups.len(),
            decision_group_name: name.into(),
            decisions: (first..first + decisions)
                .map(|number| format!("{placement}-decision-{number}"))
                .collect(),
            clusters,
        });
        first += decisions;
    }
    groups
}

/// The clusters of each named group in turn, then the rest, each cut to size.
fn named_parts<'a>(
    strategy: &'a GroupStrategy,
    mut rest: Vec<&ManagedCluster>,
) -> Vec<(&'a str, Vec<String>)> {
    let Ok(size) = group_size(strategy, rest.len()) else {
        return Vec::new();
    };
    rest.sort_by_key(|cluster| cluster.name());
    let mut whole = Vec::new();
    for named in &strategy.decision_groups {
        let selector = &named.group_cluster_selector;
        if selector.check().is_err() {
            rest.clear();
        }
        let members = rest.extract_if(.., |cluster| selector.miss(cluster).is_none());
        whole.push((named.group_name.as_str(), members.collect()));
    }
    whole.push(("", rest));
    let mut parts = Vec::new();
    for (name, members) in whole {
        for part in members.chunks(size) {
            parts.push((
                name,
                part.iter().map(|cluster| cluster.name().into()).collect(),
            ));
        }
    }
    parts
}
