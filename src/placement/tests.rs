use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use proptest::prelude::*;

use super::*;
use crate::api::{Snapshot, labels, ocm::Placement};

const BOUND: &str = "{kind: ManagedClusterSet, metadata: {name: s}}\n---\n\
                     {kind: ManagedClusterSetBinding, metadata: {name: s, namespace: ns}}\n";

fn cluster(name: &str, labels: &str, rest: &str) -> String {
    format!(
        "---\n{{kind: ManagedCluster, metadata: {{name: {name}, labels: {{{}: s, {labels}}}}}, {rest}}}\n",
        labels::CLUSTER_SET
    )
}

fn hub(objects: &str, spec: &str) -> (Snapshot, Placement) {
    let hub = Snapshot::of(&format!(
        "{BOUND}{objects}---\n{{kind: Placement, metadata: {{name: p, namespace: ns}}, spec: {{{spec}}}}}"
    ));
    let placement = hub.get::<Placement>("ns", "p").unwrap().clone();
    (hub, placement)
}

fn outcome(objects: &str, spec: &str) -> Outcome {
    let (hub, placement) = hub(objects, spec);
    decide(&hub, &placement, Timestamp::now())
}

fn selected(objects: &str, spec: &str) -> Vec<String> {
    outcome(objects, spec)
        .decision_groups
        .into_iter()
        .flat_map(|group| group.clusters)
        .collect()
}

fn fleet(size: usize, canaries: usize) -> String {
    (0..size)
        .map(|n| {
            cluster(
                &format!("c{n}"),
                if n < canaries { "canary: x" } else { "" },
                "",
            )
        })
        .collect()
}

fn strategy(size: &str) -> String {
    format!(
        "decisionStrategy: {{groupStrategy: {{clustersPerDecisionGroup: {size}, decisionGroups: \
         [{{groupName: canary, groupClusterSelector: {{labelSelector: {{matchLabels: {{canary: x}}}}}}}}]}}}}"
    )
}

#[test]
fn named_groups_come_first_and_are_cut_to_size() {
    let groups = outcome(&fleet(200, 120), &strategy("50")).decision_groups;
    let sizes: Vec<_> = groups
        .iter()
        .map(|group| (group.decision_group_name.as_str(), group.clusters.len()))
        .collect();
    assert_eq!(
        sizes,
        [
            ("canary", 50),
            ("canary", 50),
            ("canary", 20),
            ("", 50),
            ("", 30)
        ]
    );
    assert_eq!(groups[4].decisions, ["p-decision-5"]);
}

#[test]
fn percentages_round_as_ocm_rounds_them() {
    assert_eq!(
        outcome(&fleet(100, 0), &strategy("7%")).decision_groups[0]
            .clusters
            .len(),
        8
    );
    assert!(
        outcome(&fleet(3, 0), &strategy("'50'"))
            .misconfigured
            .is_some()
    );
}

#[test]
fn cel_sees_the_cluster_its_scores_and_json_in_text() {
    let objects = cluster(
        "a",
        "",
        "status: {clusterClaims: [{name: k, value: '{\"gpus\": 2}'}]}",
    ) + &cluster("b", "", "")
        + "---\n{kind: AddOnPlacementScore, metadata: {name: load, namespace: b}, status: {scores: [{name: cpu, value: 7}]}}\n";
    let spec = |expression: &str| {
        format!(
            "predicates: [{{requiredClusterSelector: {{celSelector: {{celExpressions: ['{expression}']}}}}}}]"
        )
    };
    assert_eq!(
        selected(
            &objects,
            &spec("managedCluster.status.clusterClaims[0].value.parseJSON().gpus == 2")
        ),
        ["a"]
    );
    assert_eq!(
        selected(
            &objects,
            &spec(r#"managedCluster.scores("load").exists(s, s.value > 5)"#)
        ),
        ["b"]
    );
    assert_eq!(
        selected(
            &objects,
            &spec(r#"managedCluster.metadata.name.upperAscii() == "A""#)
        ),
        ["a"]
    );
    assert!(
        ["1 +", "nonsense(1)"]
            .iter()
            .all(|broken| outcome(&objects, &spec(broken)).misconfigured.is_some())
    );
}

#[test]
fn steady_keeps_a_decided_cluster_and_balance_avoids_a_used_one() {
    let decision = |placement: &str, cluster: &str| {
        format!(
            "---\n{{kind: PlacementDecision, metadata: {{name: d, namespace: ns, labels: {{{}: {placement}}}}}, \
             status: {{decisions: [{{clusterName: {cluster}}}]}}}}\n",
            labels::PLACEMENT
        )
    };
    assert_eq!(
        selected(&(fleet(3, 0) + &decision("p", "c2")), "numberOfClusters: 1"),
        ["c2"]
    );
    assert_eq!(
        selected(
            &(fleet(3, 0) + &decision("other", "c0")),
            "numberOfClusters: 1"
        ),
        ["c1"]
    );
}

#[test]
fn explanations_name_the_filter_that_a_cluster_fails() {
    let objects = fleet(3, 2)
        + &cluster(
            "t",
            "canary: x",
            "spec: {taints: [{key: k, effect: NoSelect}]}",
        );
    let (hub, placement) = hub(
        &objects,
        "numberOfClusters: 1, predicates: [{requiredClusterSelector: {labelSelector: {matchLabels: {canary: x}}}}]",
    );
    for (name, why) in [
        ("c0", "decision group 0"),
        ("c1", "ranks 2"),
        ("c2", "fail `canary=x`"),
        ("t", "taint k"),
    ] {
        let explanation = explain(
            &hub,
            &placement,
            hub.named(name).unwrap(),
            Timestamp::now(),
            Instant::now() + Duration::from_secs(60),
        )
        .unwrap();
        assert!(
            explanation.why.contains(why) && explanation.selected == (name == "c0"),
            "{}",
            explanation.why
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn every_cluster_is_in_exactly_one_decision(size in 0..230usize, canaries in 0..230usize, per_group in 1..130usize) {
        let groups = outcome(&fleet(size, canaries), &strategy(&per_group.to_string())).decision_groups;
        let sliced: Vec<_> = groups.iter().flat_map(|group| group.slices()).flat_map(|(_, clusters)| clusters).collect();
        prop_assert!(groups.iter().all(|group| group.clusters.len() <= per_group));
        prop_assert_eq!((sliced.len(), sliced.into_iter().collect::<std::collections::HashSet<_>>().len()), (size, size));
    }
}

/// The verdicts are those of OCM's own selector at 00f84c32, for this cluster.
#[test]
fn cel_answers_as_ocm_does_and_what_ocm_cannot_compile_is_an_error() {
    let east = cluster("east", "version: 4.20.1, memory: 32Gi", "");
    let mut differences = Vec::new();
    for line in include_str!("../../tests/fixtures/cel-verdicts.tsv").lines() {
        let (verdict, expression) = line.split_once('\t').unwrap();
        let selector = format!("celSelector: {{celExpressions: ['{expression}']}}");
        let (hub, placement) = hub(
            &east,
            &format!("predicates: [{{requiredClusterSelector: {{{selector}}}}}]"),
        );
        let deadline = Instant::now() + Duration::from_secs(60);
        let ours = decide_by(&hub, &placement, Timestamp::now(), deadline);
        let answer = ours.as_ref().map_or("error".into(), |it| {
            (it.number_of_selected_clusters == 1).to_string()
        });
        if answer != verdict {
            differences.push(format!("{line}: {ours:?}"));
        }
    }
    assert_eq!(differences, [""; 0]);
}
