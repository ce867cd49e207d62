//! A command acts on the cluster that was meant, and on nothing of another of that name.

use crate::support::*;

/// Group `g` with these sections, in which `AWS` and `KUBEVIRT` stand for an entry's usual keys.
pub fn group(sections: &str) -> String {
    let aws = "version: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}";
    let kubevirt = "version: 4.20.1, platform: {kubevirt: {}}";
    let sections = sections.replace("AWS", aws).replace("KUBEVIRT", kubevirt);
    format!("managedClusterGroups: {{g: {{{sections}}}}}\n")
}

/// The uid of all that a cluster may own, by its id.
pub fn estate(hub: &TestHub) -> std::collections::BTreeMap<String, String> {
    let kinds = [
        CLUSTER_DEPLOYMENT,
        HOSTED_CLUSTER,
        CLUSTER_POOL,
        CLUSTER_CLAIM,
        MANAGED_CLUSTER,
        MACHINE_POOL,
        NODE_POOL,
        SECRET,
        EXTERNAL_SECRET,
        NAMESPACE,
    ];
    let mut uids = std::collections::BTreeMap::new();
    for kind in kinds {
        for live in block_on(hub.api.0.list(kind)).unwrap() {
            uids.insert(live.id(kind).to_string(), live.meta.uid);
        }
    }
    uids
}

#[test]
fn a_claim_and_a_cluster_of_one_name_are_told_apart() {
    let hub = TestHub::new();
    let sections = "clusterDeployments: {a: {AWS}}, clusterPools: {p: {clusters: [a], AWS}}";
    hub.write("v.yaml", group(sections));
    hub.ok("apply -f v.yaml");
    hub.api.finish_install("a-g");
    for command in [
        "cluster delete a-g --yes",
        "cluster hibernate a-g",
        "cluster resume a-g",
        "cluster kubeconfig a-g",
        "cluster describe a-g",
        "upgrade status a-g",
        "upgrade run a-g --to 4.20.2 --yes",
    ] {
        hub.read_only(command)
            .exits(2)
            .says("fits ClusterDeployment/a-g/a-g and ClusterClaim/g-fleet/a-g");
    }
    hub.read_only("cluster hibernate a-g -n g-fleet").exits(3);
    hub.read_only("cluster kubeconfig a-g -n g-fleet")
        .exits(3)
        .says("ClusterClaim/g-fleet/a-g has no kubeconfig");
    hub.read_only("cluster delete managedcluster/a-g --yes")
        .exits(2)
        .says("is part of ClusterDeployment/a-g/a-g");

    let delete = "cluster delete a-g -n g-fleet --yes";
    assert_eq!(
        hub.writes(|| drop(hub.ok(delete))),
        ["delete clusterclaims/a-g"]
    );
    hub.read_only(delete)
        .exits(3)
        .says("fits only ClusterDeployment/a-g/a-g");
}

#[test]
fn deleting_a_foreign_namesake_takes_nothing_of_ours() {
    let hub = TestHub::new();
    let sections = "hostedClusters: {h: {KUBEVIRT}}, clusterPools: {p: {AWS}}";
    hub.write("v.yaml", group(sections));
    hub.ok("apply -f v.yaml");
    hub.api.create(NAMESPACE.named("clusters"), json!({}));
    let before = estate(&hub);
    for (kind, name) in [(HOSTED_CLUSTER, "h-g"), (CLUSTER_POOL, "p-g")] {
        let spec = hub.api.get(kind.id("g-fleet", name))["spec"].take();
        hub.api
            .create(kind.id("clusters", name), json!({"spec": spec}));
        hub.ok(&format!("cluster delete {name} -n clusters --yes"))
            .says("it is in namespace clusters; it is not ours");
        assert_eq!(estate(&hub), before);
    }
}

#[test]
fn a_namespace_that_was_there_before_its_cluster_stays_after_it() {
    let hub = TestHub::new();
    for (name, flags) in [("payments", ""), ("billing", "--adopt")] {
        hub.api.create(NAMESPACE.named(name), json!({}));
        hub.api.create(CONFIG_MAP.id(name, "ledger"), json!({}));
        hub.write("v.yaml", values("shop", "", &[(name, "")]));
        hub.ok(&format!("apply -f v.yaml {flags}"));
        hub.ok(&format!("cluster delete {name} --yes"));
        assert!(hub.api.has(CONFIG_MAP.id(name, "ledger")));
        assert_eq!(hub.api.names(EXTERNAL_SECRET), [""; 0]);
    }

    hub.read_only(
        "cluster create shop-fleet --platform aws --version 4.20.1 --region us-east-1 \
         --base-domain example.com --wait=false",
    )
    .exits(3)
    .says("Namespace/shop-fleet, which belongs to the group shop");
    hub.read_only("cluster delete shop-fleet --yes").exits(3);
}

#[test]
fn an_entry_that_becomes_a_pool_loses_its_cluster_and_keeps_the_pools_secrets() {
    let hub = TestHub::new();
    let list = |sections| hub.write("v.yaml", of_fleet("f", group(sections)));
    list("clusterDeployments: {a: {AWS}}");
    hub.ok("apply -f v.yaml");
    list("clusterPools: {a: {AWS}}");
    hub.ok("apply -f v.yaml --prune --yes").says("a-g: destroy");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), [""; 0]);
    assert!(hub.api.has(EXTERNAL_SECRET.id("g-fleet", "a-g-creds")));
    hub.read_only("diff -f v.yaml --prune").exits(0);
}

#[test]
fn a_hosted_cluster_that_moves_keeps_its_workers_release() {
    let hub = TestHub::new();
    let values = group("hostedClusters: {a: {clusterName: moved, KUBEVIRT}}");
    hub.write("v.yaml", &values);
    hub.ok("apply -f v.yaml");
    let image = "quay.io/openshift-release-dev/ocp-release:4.21.1-multi";
    hub.api.patch(
        HOSTED_CLUSTER.id("g-fleet", "moved"),
        json!({"spec": {"release": {"image": image}}}),
    );
    let workers = || hub.api.get(NODE_POOL.id("g-fleet", "moved"))["spec"].take();
    let before = workers();
    hub.write("v.yaml", values.replace("{g:", "{h:"));
    hub.ok("apply -f v.yaml --yes")
        .says("move from set g to set h");
    assert_eq!(workers(), before);
    assert_eq!(hub.api.names(HOSTED_CLUSTER), ["moved"]);
}

#[test]
fn an_object_that_cannot_be_understood_is_not_taken_for_an_empty_one() {
    let hub = TestHub::new();
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.ok("apply -f v.yaml");
    hub.api.finish_install("a");
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("a"),
        json!({"spec": {"preserveOnDelete": {"for": "now"}}}),
    );
    let cause = "ClusterDeployment/a/a cannot be understood";
    hub.ok("status").shows("a cluster unknown").shows(cause);
    hub.write(
        "v.yaml",
        values("g", "", &[("a", "baseDomain: example.org")]),
    );
    for command in ["apply -f v.yaml --yes", "cluster delete a --yes"] {
        hub.read_only(command).exits(3).says(cause);
    }
    hub.read_only("cluster hibernate a").exits(3).says(cause);
    hub.run("upgrade run a --to 4.20.2 --yes")
        .exits(3)
        .says(cause);
    assert_eq!(hub.api.names(CLUSTER_CURATOR), [""; 0]);
}
