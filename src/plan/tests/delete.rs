//! The guards of `cluster delete`.

use serde_json::json;

use super::{cases::*, hub::Hub, script::*};
use crate::{
    api::{kinds::*, labels},
    cluster::Scope,
};

#[test]
fn not_just_its_registration() {
    let hub = Hub::of(CLUSTER);
    refuses(
        hub.remove("managedcluster/a"),
        "is part of ClusterDeployment/a/a",
    );
    tells(hub.remove("cluster/a"), "a: destroy");
    tells(
        foreign(MANAGED_CLUSTER.named("a")).remove("managedclusters/a"),
        "a: detach",
    );
}

#[test]
fn meant_here() {
    for kind in [CLUSTER_POOL, HOSTED_CLUSTER] {
        let hub = Hub::of(CLUSTER).with(kind.id("team", "other"), json!({}));
        refuses(
            hub.remove_in(within("team"), "a"),
            "fits only ClusterDeployment/a/a",
        );
        tells(hub.remove_in(within("team"), "cd/a"), "a: destroy");
        tells(hub.remove_in(within("team"), "other"), "other: de");
        tells(hub.remove_in(within("empty"), "a"), "a: destroy");
        let implied = Scope {
            is_stated: false,
            ..within("team")
        };
        tells(hub.remove_in(implied, "a"), "a: destroy");
    }
}

#[test]
fn a_protected_or_unreadable_cluster_stays() {
    let id = CLUSTER_DEPLOYMENT.named("a");
    let protected = json!({"metadata": {"annotations": {labels::PROTECTED: "true"}}});
    let hub = Hub::of(CLUSTER).with(id.clone(), protected);
    refuses(hub.remove("a"), "is protected");
    refuses(hub.apply("red", "", FORCE), "is protected");
    let odd = Hub::of(CLUSTER).with(id, json!({"spec": {"installed": []}}));
    refuses(odd.remove("a"), "cannot be understood");
    refuses(odd.apply("red", CLUSTER, PLAIN), "cannot be understood");
}

#[test]
fn not_the_hub_and_hosts_nobody() {
    let own = json!({"metadata": {"labels": {labels::LOCAL_CLUSTER: "true"}}});
    refuses(
        Hub::default()
            .with(MANAGED_CLUSTER.named("hub"), own)
            .remove("hub"),
        "is the hub itself",
    );
    refuses(
        foreign(MANAGED_CLUSTER.named("local-cluster")).remove("local-cluster"),
        "is the hub itself",
    );
    let guest = json!({"metadata": {"annotations": {labels::HOSTING_CLUSTER: "a"}}});
    let host = Hub::of(CLUSTER).with(MANAGED_CLUSTER.named("guest"), guest);
    refuses(host.remove("a"), "hosts the control planes of guest");
}

#[test]
fn nothing_is_behind() {
    let mut hub = Hub::of(CLUSTER);
    hub.unreadable.push(CLUSTER_DEPLOYMENT);
    refuses(hub.remove("a"), "ClusterDeployment/a/a: forbidden");

    let mut hub = Hub::of(HOSTED);
    let gone = hub.clone().without(HOSTED_CLUSTER.id("g-fleet", "a"));
    tells(gone.remove("a"), "a: detach");
    hub.unlistable.push(HOSTED_CLUSTER);
    refuses(hub.remove("a"), "stands for a hosted cluster");
    tells(
        hub.remove_in(within("g-fleet"), "a"),
        "hosted cluster a: destroy",
    );
}

#[test]
fn a_pool_outlasts_its_claims() {
    let mut hub = Hub::of(POOL);
    refuses(hub.remove("a-g"), "still has the claims c-g");
    hub.unreadable.push(CLUSTER_CLAIM);
    refuses(hub.remove("pool/a-g"), "you may not list the claims");
}

#[test]
fn a_namespace_goes_only_if_it_was_made_for_the_cluster_and_holds_no_other() {
    let namespace = "Namespace/a".to_owned();
    assert!(deleted(Hub::of(CLUSTER).remove("a")).contains(&namespace));
    let found = foreign(NAMESPACE.named("a")).after("red", CLUSTER, ADOPT);
    let shared = Hub::of(CLUSTER).with(CLUSTER_POOL.id("a", "theirs"), json!({}));
    let retain = crate::plan::Edit::Annotate(labels::RETAIN_NAMESPACE, String::new());
    for hub in [found, shared] {
        assert!(!deleted(hub.remove("a")).contains(&namespace));
        let retained = hub.remove("a").unwrap().steps.remove(0);
        assert_eq!(
            (retained.id.to_string(), &*retained.content),
            (namespace.clone(), &*format!("{retain:?}"))
        );
    }
}

#[test]
fn leftovers_go_only_under_a_name_that_could_have_had_them() {
    let hub = Hub::of("g: {clusterPools: {a: {AWS}}}").without(CLUSTER_POOL.id("g-fleet", "a-g"));
    for (typed, scope, goes) in [
        ("a-g", ANYWHERE, 3),
        ("pool/g-fleet/a-g", ANYWHERE, 3),
        ("a-g", within("g-fleet"), 3),
        ("a-g", within("other"), 0),
        ("pool/other/a-g", ANYWHERE, 0),
        ("cd/a-g", ANYWHERE, 0),
        ("claim/a-g", ANYWHERE, 0),
    ] {
        assert_eq!(
            deleted(hub.remove_in(scope, typed)).len(),
            goes,
            "{typed} {scope:?}"
        );
    }
}

#[test]
fn a_deployments_leftovers_are_not_taken_for_a_namesakes() {
    let gone = [CLUSTER_DEPLOYMENT, MANAGED_CLUSTER].map(|kind| kind.named("a"));
    let hub = gone.into_iter().fold(Hub::of(CLUSTER), Hub::without);
    assert_eq!(deleted(hub.remove("cd/a/a")), ["Namespace/a"]);
    for other in ["cd/x/a", "pool/a"] {
        assert_eq!(deleted(hub.remove(other)), [""; 0], "{other}");
    }
}
