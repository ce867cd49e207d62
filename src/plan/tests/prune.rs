//! The guards of `--prune`.

use itertools::Itertools;
use serde_json::json;

use super::{cases::*, hub::Hub, script::*};
use crate::api::{kinds::*, labels};

#[test]
fn is_named() {
    refuses(
        Hub::default().apply("", CLUSTER, PRUNE),
        "needs a `fleetName`",
    );
}

#[test]
fn empties_no_group() {
    let every = "would remove every cluster of the group `g`";
    let both = "g: {clusterDeployments: {a: {AWS}}, clusterPools: {p: {AWS}}}";
    for (before, after) in [
        (CLUSTER, ""),
        (CLUSTER, "g: {}"),
        (POOL, "g: {clusterPools: {a: {AWS, size: 1}}}"),
        ("g: {clusterPools: {p: {AWS}}}", "g: {}"),
        (both, "g: {clusterPools: {p: {AWS}}}"),
    ] {
        refuses(Hub::of(before).apply("red", after, PRUNE), every);
        assert!(
            Hub::of(before)
                .apply("red", after, FORCE)
                .unwrap()
                .needs_a_yes()
        );
    }
    let two = "g: {clusterDeployments: {a: {AWS}, b: {AWS}}}";
    let only_a = "g: {clusterDeployments: {a: {AWS}}}";
    let pools = "g: {clusterPools: {p: {AWS}, q: {AWS}}}";
    tells(Hub::of(two).apply("red", only_a, PRUNE), "b-g: destroy");
    tells(
        Hub::of(pools).apply("red", "g: {clusterPools: {p: {AWS}}}", PRUNE),
        "pool q-g: delete",
    );
    tells(
        Hub::of(only_a).apply("red", "g: {clusterPools: {a: {AWS}}}", PRUNE),
        "a-g: destroy",
    );

    // What is already on its way out is no new loss.
    let mut hub = Hub::of(CLUSTER);
    hub.delete(&CLUSTER_DEPLOYMENT.named("a"));
    tells(hub.apply("red", "", PRUNE), "a: remove what is left of it");
    tells(
        hub.without(CLUSTER_DEPLOYMENT.named("a"))
            .apply("red", "", PRUNE),
        "a: detach",
    );
}

#[test]
fn sees_everything() {
    let mut hub = Hub::of(CLUSTER);
    hub.unlistable.push(CLUSTER_IMAGE_SET);
    tells(hub.apply("red", "", FORCE), "a: destroy");
    hub.unlistable.push(CLUSTER_CLAIM);
    refuses(
        hub.apply("red", "", FORCE),
        "you may not list clusterclaims",
    );
}

#[test]
fn a_group_goes_only_when_nobodys_cluster_is_in_it() {
    let whole =
        "group g: delete its Placement, ManagedClusterSetBinding, ManagedClusterSet, Namespace";
    tells(Hub::of(POOL).apply("red", "", FORCE), whole);
    let member = json!({"metadata": {"labels": {labels::CLUSTER_SET: "g"}}});
    for (id, patch) in [
        (MANAGED_CLUSTER.named("x"), member),
        (CLUSTER_POOL.id("g-fleet", "x"), json!({})),
    ] {
        let plan = Hub::of(CLUSTER)
            .with(id.clone(), patch)
            .apply("red", "", FORCE);
        let told = told(plan);
        assert!(
            told.contains(&format!("ManagedClusterSet/g stays, for the sake of {id}")),
            "{told}"
        );
        assert!(!told.contains("group g: delete"), "{told}");
    }
}

#[test]
fn dropped_submariner_goes_before_its_broker() {
    let meshed = CLUSTER.replace("g: {", "g: {submariner: {enabled: true}, ");
    assert_eq!(
        deleted(Hub::of(&meshed).apply("red", CLUSTER, PRUNE)),
        [
            "ManagedClusterAddOn/a/submariner",
            "SubmarinerConfig/a/submariner",
            "Broker/g-broker/submariner-broker"
        ]
    );
    tells(
        Hub::of(&meshed).apply("red", CLUSTER, PLAIN),
        "no longer lists: Submariner on a",
    );
    let taken = Hub::of(&meshed).after("blue", CLUSTER, ADOPT);
    tells(taken.apply("blue", CLUSTER, PRUNE), "a: remove Submariner");
    let namesake = "h: {clusterPools: {a: {AWS}}}";
    let hub = Hub::of(&meshed.replace("Name: a", "Name: a-h")).after("blue", namesake, PLAIN);
    assert_eq!(told(hub.apply("blue", namesake, PRUNE)), "");
}

#[test]
fn a_renamed_cluster_is_asked_about_once() {
    let hub = Hub::of("g: {clusterDeployments: {a: {AWS}}}");
    let renamed = |groups| {
        let told = told(hub.apply("red", groups, PLAIN));
        let mut notices = told
            .lines()
            .filter(|line| line.contains("under a new name"));
        notices.join("\n")
    };
    assert_eq!(
        renamed("g: {clusterDeployments: {b: {AWS}, c: {AWS}}}"),
        "notice: b-g looks like a-g under a new name"
    );
    assert_eq!(
        renamed("g: {clusterDeployments: {b: {AWS}}}, h: {clusterDeployments: {a: {AWS}}}"),
        "notice: a-h looks like a-g under a new name"
    );
    assert_eq!(renamed("h: {clusterDeployments: {b: {AWS}}}"), "");
    let claim = POOL.replace("[c]", "[d]");
    tells(
        Hub::of(POOL).apply("red", &claim, PLAIN),
        "d-g looks like c-g",
    );
}
