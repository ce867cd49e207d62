//! Cluster sets.

use crate::support::*;

/// Cluster `a`, and pool `p-g` with claim `one-g` on cluster `p-g-abcde`, all in the set `g`. The
/// set `new` is empty.
fn hub_with_members() -> TestHub {
    let hub = TestHub::new();
    hub.write("pool.yaml", crate::fleet::pool("clusters: [one]"));
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.ok("apply -f v.yaml -f pool.yaml");
    hub.api.import("g", &["p-g-abcde"]);
    let spec = json!({"clusterPoolRef": {"namespace": "g-fleet", "poolName": "p-g", "claimName": "one-g"}});
    hub.api.create(
        CLUSTER_DEPLOYMENT.named("p-g-abcde"),
        json!({"metadata": {"labels": {labels::CLUSTER_SET: "g"}}, "spec": spec}),
    );
    hub.api.patch(
        CLUSTER_CLAIM.id("g-fleet", "one-g"),
        json!({"spec": {"namespace": "p-g-abcde"}}),
    );
    hub.ok("clusterset create new");
    hub
}

fn sorted(mut writes: Vec<String>) -> Vec<String> {
    writes.sort();
    writes
}

#[test]
fn without_acm_each_kind_is_relabelled_with_its_cluster() {
    let hub = hub_with_members();
    hub.ok("clusterset list")
        .shows("g 2 2 1 1 g-fleet")
        .shows("new 0 0 0 0");
    hub.read_only("clusterset add nwe a --yes")
        .exits(3)
        .says("Did you mean `new`?");
    hub.read_only("clusterset add new a missing --yes")
        .exits(3)
        .says("there is no cluster `missing`");
    hub.read_only("clusterset add new a")
        .exits(3)
        .says("a: move from set g to set new");
    let add = |member: &str| {
        sorted(hub.writes(|| drop(hub.ok(&format!("clusterset add new {member} --yes")))))
    };
    assert_eq!(
        add("clusterdeployment/a"),
        ["patch clusterdeployments/a", "patch managedclusters/a"]
    );
    assert_eq!(
        add("ClusterClaim/one-g"),
        [
            "patch clusterclaims/one-g",
            "patch managedclusters/p-g-abcde"
        ]
    );
    assert_eq!(add("clusterpool/p-g"), ["patch clusterpools/p-g"]);
    hub.ok("clusterset remove new a --yes");
    assert_eq!(
        hub.api
            .label(MANAGED_CLUSTER.named("a"), labels::CLUSTER_SET),
        Value::Null
    );

    hub.ok("clusterset bind new default --yes");
    hub.read_only("clusterset delete new --yes")
        .exits(3)
        .says("ClusterPool/g-fleet/p-g")
        .says("ManagedClusterSetBinding/default/new");
    hub.ok("clusterset delete new --yes --force");
    assert_eq!(
        (
            hub.api.names(CLUSTER_SET),
            hub.api.names(CLUSTER_SET_BINDING)
        ),
        (vec!["g".into()], vec!["g".into()])
    );
    assert_eq!(
        hub.api
            .label(CLUSTER_POOL.id("g-fleet", "p-g"), labels::CLUSTER_SET),
        Value::Null
    );
}

#[test]
fn with_acm_only_what_takes_effect_is_written() {
    let hub = hub_with_members();
    hub.api.create(
        VALIDATING_WEBHOOK.named("ocm-validating-webhook"),
        json!({}),
    );
    for pinned in [
        "clusterpool/p-g",
        "clusterclaim/one-g",
        "clusterdeployment/p-g-abcde",
        "p-g-abcde",
    ] {
        hub.read_only(&format!("clusterset add new a {pinned} --yes"))
            .exits(3)
            .says("clusterset grant");
        hub.read_only(&format!("clusterset remove g {pinned} --yes"))
            .exits(3);
    }
    assert_eq!(
        hub.writes(|| drop(hub.ok("clusterset add new clusterdeployment/a --yes"))),
        ["patch managedclusters/a"]
    );
}

#[test]
fn a_grant_opens_a_set_and_a_move_needs_both() {
    let hub = hub_with_members();
    hub.read_only("clusterset grant g --role admin --to-user alice")
        .exits(3)
        .says("a, g-fleet, p-g-abcde");
    hub.read_only("clusterset grant g --role bind --to-user alice")
        .exits(3)
        .says("view in every namespace that holds a member: a,");
    hub.ok("clusterset grant new --role admin --to-user alice --yes");
    hub.api.allow(
        "alice",
        None,
        json!([{"apiGroups": [OCM], "resources": ["managedclusters"], "verbs": ["get", "patch"]}]),
    );
    let listed = hub.json("clusterset list --as alice");
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["name"]),
        (1, &json!("new"))
    );

    hub.read_only("clusterset add new a --yes --as alice")
        .exits(3)
        .says("/join for `g`");
    hub.ok("clusterset grant g --role admin --to-user alice --yes");
    eventually("the grant holds", || {
        hub.run("clusterset add new a --yes --as alice").code == Some(0)
    });
    hub.ok("clusterset revoke new --to-user alice --yes");
    eventually("the grant ends", || {
        hub.json("clusterset list --as alice")[0]["name"] == "g"
            && hub.json("clusterset list --as alice")[1].is_null()
    });
}
