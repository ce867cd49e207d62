//! The filters: sets, predicates and taints.

use std::{collections::HashSet, time::Instant};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::{
    cel::Expressions,
    outcome::{SATISFIED, Undecided},
    score,
};
use crate::api::{
    Snapshot,
    ocm::{
        ClusterSelector, ClusterSet, ClusterSetBinding, ManagedCluster, Placement,
        PlacementDecision, Taint, Toleration,
    },
};

pub struct Scheduler<'a> {
    hub: &'a Snapshot,
    pub placement: &'a Placement,
    now: Timestamp,
    deadline: Option<Instant>,
    /// The clusters in its current decisions.
    decided: HashSet<&'a str>,
    bound: Vec<&'a ClusterSet>,
    eligible: Vec<&'a ClusterSet>,
    /// One for each predicate, or why the Placement is misconfigured.
    expressions: Result<Vec<Expressions>, Undecided>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        hub: &'a Snapshot,
        placement: &'a Placement,
        now: Timestamp,
        deadline: Option<Instant>,
    ) -> Self {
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
        Self {
            hub,
            placement,
            now,
            deadline,
            decided: decisions.flat_map(PlacementDecision::clusters).collect(),
            eligible: bound.iter().copied().filter(wanted).collect(),
            bound,
            expressions: compile(placement),
        }
    }

    /// The clusters that pass every filter, best first, with their scores.
    pub fn select(&self) -> Result<Vec<(&'a ManagedCluster, i64)>, Undecided> {
        self.expressions.as_ref().map_err(Undecided::clone)?;
        let mut passed = Vec::new();
        for cluster in self.hub.all::<ManagedCluster>() {
            if self.exclusion(cluster)?.is_none() {
                passed.push(cluster);
            }
        }
        let facts = score::Facts {
            hub: self.hub,
            placement: self.placement,
            now: self.now,
            decided: &self.decided,
        };
        let scores = score::total(&facts, &passed).map_err(Undecided::Misconfigured)?;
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
    pub fn exclusion(&self, cluster: &ManagedCluster) -> Result<Option<String>, Undecided> {
        let expressions = self.expressions.as_ref().map_err(Undecided::clone)?;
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
                None => misses.extend(expressions.miss(self.hub, cluster, self.deadline)?),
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
        let wanted = self.placement.spec.number_of_clusters;
        if self.bound.is_empty() {
            "NoManagedClusterSetBindings"
        } else if self.eligible.is_empty() {
            "NoIntersection"
        } else if !self.hub.all().any(|cluster| self.is_candidate(cluster)) {
            "AllManagedClusterSetsEmpty"
        } else if selected == 0 && wanted != Some(0) {
            "NoManagedClusterMatched"
        } else if wanted.is_some_and(|wanted| selected < wanted) {
            "NotAllDecisionsScheduled"
        } else {
            SATISFIED
        }
    }
}

/// The expressions of each predicate, if the tolerations and selectors are sound.
fn compile(placement: &Placement) -> Result<Vec<Expressions>, Undecided> {
    for toleration in &placement.spec.tolerations {
        toleration.check().map_err(Undecided::Misconfigured)?;
    }
    let mut compiled = Vec::new();
    for predicate in &placement.spec.predicates {
        let selector = &predicate.required_cluster_selector;
        selector.check().map_err(Undecided::Misconfigured)?;
        compiled.push(Expressions::compile(
            &selector.cel_selector.cel_expressions,
        )?);
    }
    Ok(compiled)
}

impl ClusterSelector {
    pub(super) fn check(&self) -> Result<(), String> {
        self.label_selector
            .check()
            .and_then(|()| self.claim_selector.check())
    }

    /// The first of its label and claim requirements that the cluster fails.
    pub(super) fn miss(&self, cluster: &ManagedCluster) -> Option<String> {
        if let Some(unmet) = self.label_selector.unmet(&cluster.metadata.labels) {
            return Some(format!("its labels fail `{unmet}`"));
        } else if self.claim_selector.is_empty() {
            return None;
        }
        let unmet = self.claim_selector.unmet(&cluster.claims())?;
        Some(format!("its claims fail `{unmet}`"))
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
