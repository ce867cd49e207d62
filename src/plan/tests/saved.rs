//! A yes, or a saved plan, covers what was shown and what is left of it, and nothing else.

use serde_json::json;

use super::{
    hub::Hub,
    script::{PLAIN, PRUNE, requests},
};
use crate::{
    api::{Read, Snapshot, kinds, labels},
    plan::{Agreement, HubIdentity, Plan, SavedPlan},
};

const BEFORE: &str = "g: {clusterDeployments: {a: {AWS, workers: {count: 5}}, old: {AWS}}}";
const AFTER: &str = "g: {clusterDeployments: {a: {AWS, workers: {count: 4}}}}, \
                     h: {hostedClusters: {new: {KUBEVIRT, credentials: one}}, \
                     clusterPools: {p: {AWS, clusters: [c]}}}";

fn identity(address: &str, uid: Option<&str>) -> HubIdentity {
    HubIdentity {
        name: String::new(),
        address: address.into(),
        uid: uid.map(Into::into),
    }
}

fn save(plan: &Plan) -> SavedPlan {
    SavedPlan::new(identity("", None), PRUNE, &[plan])
}

fn differences(saved: &SavedPlan, hub: &Hub, groups: &str) -> String {
    let deleted = hub.gather(|_| saved.deletes().into_iter().map(Read::Outline).collect());
    let now = hub.apply("red", groups, PRUNE).unwrap();
    saved.differences(&[&now], &deleted).join("\n")
}

#[test]
fn what_is_left_after_a_kill_at_any_point_is_still_the_saved_plan() {
    let mut hub = Hub::of(BEFORE);
    let plan = hub.apply("red", AFTER, PRUNE).unwrap();
    let saved = save(&plan);
    for (index, request) in requests(&plan, |_| 0).into_iter().enumerate() {
        hub.send(request);
        assert_eq!(
            differences(&saved, &hub, AFTER),
            "",
            "after request {index}"
        );
    }
}

#[test]
fn another_file_or_another_hub_state_is_named() {
    let hub = Hub::of(BEFORE);
    let saved = save(&hub.apply("red", AFTER, PRUNE).unwrap());
    let (workers, old) = (
        kinds::MACHINE_POOL.id("a-g", "a-g-worker"),
        kinds::CLUSTER_DEPLOYMENT.named("old-g"),
    );
    let changed = |id, patch| differences(&saved, &hub.clone().with(id, patch), AFTER);
    let edited = |from, to| differences(&saved, &hub, &AFTER.replace(from, to));
    let regrouped = json!({"metadata": {"labels": {labels::GROUP: "h"}}});
    let rotated = json!({"data": {"pullSecret": "bmV3"}});
    for (found, expected) in [
        (edited("count: 4", "count: 3"), "now, a-g: workers 5 → 3"),
        (
            edited("count: 4", "count: 5"),
            "a-g-worker would no longer be configured",
        ),
        (
            edited("4}}", "4}}, old: {AWS}"),
            "old-g would no longer be deleted",
        ),
        (
            edited("4}}", "4}, labels: {a: b}}"),
            "ManagedCluster/a-g would be configured, which was not saved",
        ),
        (
            edited("KUBEVIRT", "KUBEVIRT, labels: {a: b}"),
            "ManagedCluster/new-h would be created with other content",
        ),
        (
            changed(workers.clone(), json!({"spec": {"labels": {}}})),
            "a-g-worker has changed on the hub",
        ),
        (changed(old.clone(), regrouped), "now, old-g: destroy"),
        (
            changed(old.clone(), json!({"spec": {"powerState": "Running"}})),
            "old-g has changed on the hub",
        ),
        (
            changed(kinds::SECRET.id("default", "one"), rotated),
            "new-h-pull-secret would be created with other content",
        ),
    ] {
        assert!(found.contains(expected), "`{found}` lacks `{expected}`");
    }
    for id in [workers, old] {
        assert_eq!(changed(id, json!({"status": {"replicas": 1}})), "");
    }
}

#[test]
fn a_yes_does_not_cover_a_namesake_or_a_rivals_cluster() {
    let hub = Hub::of(BEFORE);
    let agreed = Agreement::to(&hub.apply("red", AFTER, PRUNE).unwrap());
    let breaches = |hub: &Hub| {
        let all = hub.objects.keys().cloned().map(Read::Object);
        let seen: Snapshot = hub.gather(|_| all.clone().collect());
        agreed.breaches(&hub.apply("red", AFTER, PRUNE).unwrap(), &seen)
    };
    assert_eq!(breaches(&hub), [""; 0]);

    let only_a = "g: {clusterDeployments: {a: {AWS, workers: {count: 5}}}}";
    let rebuilt = hub
        .clone()
        .after("red", only_a, PRUNE)
        .after("red", BEFORE, PLAIN);
    assert_eq!(
        breaches(&rebuilt),
        ["now, old-g: destroy, with all its data"]
    );

    let rival = "h: {hostedClusters: {new: {KUBEVIRT, credentials: one, labels: {a: b}}}}";
    let raced = hub.clone().after("red", rival, PLAIN);
    assert!(breaches(&raced).contains(&"another run has created ManagedCluster/new-h".into()));

    let taken = hub.with(kinds::HOSTED_CLUSTER.id("h-fleet", "new-h"), json!({}));
    assert_eq!(
        breaches(&taken),
        ["HostedCluster/h-fleet/new-h is someone else's now"]
    );
}

#[test]
fn a_hub_is_known_by_its_uid_and_failing_that_by_its_address() {
    let saved = identity("a:443", Some("1"));
    let others = [
        ("b:443", Some("1")),
        ("a:443", Some("2")),
        ("a:443", None),
        ("b:443", None),
    ];
    assert_eq!(
        others.map(|(address, uid)| saved.is(&identity(address, uid))),
        [true, false, true, false]
    );
}
