//! The filters: sets, predicates and taints.

use std::collections::HashSet;

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::{SATISFIED, cel::Expressions, score};
use crate::api::{
    Snapshot,
    ocm::{
        ClusterSelector, ClusterSet, ClusterSetBinding, ManagedCluster, Placement,
        PlacementDecision, Taint, Toleration,
    },
};

pub struct Scheduler<'a> {
    pub hub: &'a Snapshot,
    pub placement: &'a Placement,
    pub now: Timestamp,
    /// The clusters in its current decisions.
    pub decided: HashSet<&'a str>,
    bound: Vec<&'a ClusterSet>,
    eligible: Vec<&'a ClusterSet>,
    /// One for each predicate, or why the Placement is misconfigured.
    expressions: Result<Vec<Expressions>, String>,
}

impl<'a> Scheduler<'a> {
    pub fn new(hub: &'a Snapshot, placement: &'a Placement, now: Timestamp) -> Self {
        let (namespace, spec) = (&placement.metadata.namespace, &placement.spec);
        let bound = hub
            .all_in::<ClusterSetBinding>(namespace)
            .filter_map(|binding| hub.named(binding.name()))
            .collect_vec();
        let wanted = |set: &&ClusterSet| {
            spec.cluster_sets.is_empty() || spec.cluster_sets.iter().any(|name| name == set.name())
        };
        let decisions = hub
            .all_in::<PlacementDecision>(namespace)
            .filter(|decision| decision.is_of(&placement.metadata));
        let compile = |selector: &ClusterSelector| {
            selector
                .check()
                .and_then(|()| Expressions::compile(&selector.cel_selector.cel_expressions))
        };
        let expressions = spec
            .predicates
            .iter()
            .map(|predicate| compile(&predicate.required_cluster_selector));
        Self {
            hub,
            placement,
            now,
            decided: decisions.flat_map(PlacementDecision::clusters).collect(),
            eligible: bound.iter().copied().filter(wanted).collect(),
            bound,
            expressions: spec
                .tolerations
                .iter()
                .try_for_each(Toleration::check)
                .and_then(|()| expressions.collect()),
        }
    }

    /// The clusters that pass every filter, best first, with their scores.
    pub fn select(&self) -> Result<Vec<(&'a ManagedCluster, i64)>, String> {
        let mut passed = Vec::new();
        for cluster in self.hub.all::<ManagedCluster>() {
            passed.extend(self.exclusion(cluster)?.is_none().then_some(cluster));
        }
        let scores = score::total(self, &passed)?;
        Ok(passed
            .into_iter()
            .zip(scores)
            .sorted_by_key(|(cluster, score)| (-score, cluster.name()))
            .collect())
    }

    fn is_candidate(&self, cluster: &ManagedCluster) -> bool {
        !cluster.metadata.is_deleting()
            && self.eligible.iter().any(|set| set.holds(&cluster.metadata))
    }

    /// The first filter that the cluster fails.
    pub fn exclusion(&self, cluster: &ManagedCluster) -> Result<Option<String>, String> {
        let expressions = self.expressions.as_ref().map_err(Clone::clone)?;
        if cluster.metadata.is_deleting() {
            return Ok(Some("it is being deleted".into()));
        } else if !self.is_candidate(cluster) {
            let sets = self.eligible.iter().map(|set| set.name()).join(", ");
            let own = cluster
                .metadata
                .cluster_set()
                .map_or("no set".into(), |set| format!("the set {set}"));
            let namespace = &self.placement.metadata.namespace;
            return Ok(Some(format!(
                "it is in {own}, and the sets that are bound to {namespace} and asked for are [{sets}]"
            )));
        }
        let mut misses = Vec::new();
        for (predicate, expressions) in self.placement.spec.predicates.iter().zip(expressions) {
            match predicate.required_cluster_selector.miss(cluster) {
                Some(miss) => misses.push(miss),
                None => misses.extend(expressions.miss(self.hub, cluster)?),
            }
        }
        if !misses.is_empty() && misses.len() == expressions.len() {
            return Ok(Some(format!(
                "it matches no predicate: {}",
                misses.join("; ")
            )));
        }
        let taint = cluster
            .spec
            .taints
            .iter()
            .find(|taint| !self.tolerates(taint, cluster));
        Ok(taint.map(|taint| {
            format!(
                "its taint {} ({}) is not tolerated",
                taint.key, taint.effect
            )
        }))
    }

    fn tolerates(&self, taint: &Taint, cluster: &ManagedCluster) -> bool {
        taint.effect == "PreferNoSelect"
            || (taint.effect == "NoSelectIfNew" && self.decided.contains(cluster.name()))
            || self
                .placement
                .spec
                .tolerations
                .iter()
                .any(|toleration| toleration.covers(taint, self.now))
    }

    pub fn reason(&self, selected: usize) -> &'static str {
        match () {
            () if self.bound.is_empty() => "NoManagedClusterSetBindings",
            () if self.eligible.is_empty() => "NoIntersection",
            () if !self.hub.all().any(|cluster| self.is_candidate(cluster)) => {
                "AllManagedClusterSetsEmpty"
            }
            () if selected == 0 && self.placement.spec.number_of_clusters != Some(0) => {
                "NoManagedClusterMatched"
            }
            () if self
                .placement
                .spec
                .number_of_clusters
                .is_some_and(|wanted| selected < wanted) =>
            {
                "NotAllDecisionsScheduled"
            }
            () => SATISFIED,
        }
    }
}

impl ClusterSelector {
    pub(super) fn check(&self) -> Result<(), String> {
        self.label_selector
            .check()
            .and_then(|()| self.claim_selector.check())
    }

    /// The first of its label and claim requirements that the cluster fails.
    pub(super) fn miss(&self, cluster: &ManagedCluster) -> Option<String> {
        let label = self
            .label_selector
            .unmet(&cluster.metadata.labels)
            .map(|unmet| format!("its labels fail `{unmet}`"));
        let claims = || {
            Some(&self.claim_selector)
                .filter(|selector| !selector.is_empty())?
                .unmet(&cluster.claims())
        };
        label.or_else(|| claims().map(|unmet| format!("its claims fail `{unmet}`")))
    }
}

impl Toleration {
    fn check(&self) -> Result<(), String> {
        match self.operator == "Exists" {
            false if self.key.is_empty() => {
                Err("a toleration without a key needs the operator Exists".into())
            }
            true if !self.value.is_empty() => {
                Err("a toleration with the operator Exists takes no value".into())
            }
            _ => Ok(()),
        }
    }

    fn covers(&self, taint: &Taint, now: Timestamp) -> bool {
        let age = now.as_second() - taint.time_added.map_or(0, Timestamp::as_second);
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value)
            && self.toleration_seconds.is_none_or(|seconds| age < seconds)
    }
}
