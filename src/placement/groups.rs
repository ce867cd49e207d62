//! Cutting the selected clusters into decision groups.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::DecisionGroup;
use crate::api::ocm::{GroupStrategy, ManagedCluster};

pub const CLUSTERS_PER_DECISION: usize = 100;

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
    mut rest: Vec<&ManagedCluster>,
) -> Vec<DecisionGroup> {
    rest.sort_by_key(|cluster| cluster.name());
    let mut parts = Vec::new();
    if let Ok(size) = group_size(strategy, rest.len()) {
        let mut cut = |name: &str, clusters: Vec<&ManagedCluster>| {
            parts.extend(clusters.chunks(size).map(|chunk| {
                (
                    name.to_owned(),
                    chunk.iter().map(|cluster| cluster.name().into()).collect(),
                )
            }));
        };
        for named in &strategy.decision_groups {
            let selector = &named.group_cluster_selector;
            if selector.check().is_err() {
                rest.clear();
            }
            cut(
                &named.group_name,
                rest.extract_if(.., |cluster| selector.miss(cluster).is_none())
                    .collect(),
            );
        }
        cut("", rest);
    }
    if parts.is_empty() {
        parts.push((String::new(), Vec::new()));
    }
    let mut numbers = 1..;
    let group = |(index, (name, clusters)): (usize, (String, Vec<String>))| {
        let numbers = numbers
            .by_ref()
            .take(clusters.len().div_ceil(CLUSTERS_PER_DECISION).max(1));
        let decisions = numbers
            .map(|number| format!("{placement}-decision-{number}"))
            .collect();
        DecisionGroup {
            decision_group_index: index,
            decision_group_name: name,
            decisions,
            clusters,
        }
    };
    parts.into_iter().enumerate().map(group).collect()
}
