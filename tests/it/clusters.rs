//! States, single clusters, and removal.

use crate::support::*;

const HELD: &str = "hive.openshift.io/deprovision";

#[test]
fn every_state_is_told_apart_with_its_cause() {
    let hub = TestHub::new();
    let names = [
        "blocked",
        "deleting",
        "failed",
        "hibernating",
        "installing",
        "late",
        "pending",
        "ready",
        "resuming",
        "upgrading",
    ];
    hub.write("v.yaml", values("g", "", &names.map(|name| (name, ""))));
    hub.ok("apply -f v.yaml");
    let (api, id) = (&hub.api, |name| CLUSTER_DEPLOYMENT.named(name));
    ["creds", "pull-secret"].iter().for_each(|suffix| {
        api.create(SECRET.id("pending", format!("pending-{suffix}")), json!({}))
    });
    ["deleting", "hibernating", "ready", "resuming", "upgrading"]
        .iter()
        .for_each(|name| api.finish_install(name));
    api.set_status(
        id("blocked"),
        json!({"conditions": [condition("AuthenticationFailure", "True", "Denied", "bad key")]}),
    );
    api.set_status(id("installing"), json!({"provisionRef": {"name": "p"}}));
    let failed = [
        condition(
            "ProvisionStopped",
            "True",
            "InstallAttemptsLimitReached",
            "",
        ),
        condition("ProvisionFailed", "True", "Quota", "no more VPCs"),
    ];
    api.set_status(
        id("failed"),
        json!({"provisionRef": {"name": "p"}, "conditions": failed}),
    );
    api.create(
        CLUSTER_PROVISION.id("failed", "p"),
        json!({"spec": {"installLog": "start\npassword: hunter2\nVpcLimitExceeded \u{1b}[2J\n"}}),
    );
    api.set_status(id("hibernating"), json!({"powerState": "Hibernating"}));
    api.set_status(
        id("resuming"),
        json!({"powerState": "WaitingForNodes", "conditions": [condition("Ready", "False", "WaitingForNodes", "")]}),
    );
    api.set_status(
        CLUSTER_INFO.named("upgrading"),
        json!({"distributionInfo": {"ocp": {"desiredVersion": "4.20.2"}}}),
    );
    api.patch(id("deleting"), json!({"metadata": {"finalizers": [HELD]}}));
    api.delete(id("deleting"));
    api.import("default", &["theirs"]);

    let status = hub
        .ok("status")
        .hides("hunter2")
        .hides("\u{1b}")
        .shows("| VpcLimitExceeded")
        .shows("cluster resume hibernating");
    [
        "blocked cluster blocked 4.20.1 g Denied: bad key",
        "deleting cluster deleting 4.20.1 g held by hive.openshift.io/deprovision",
        "failed cluster failed 4.20.1 g Quota: no more VPCs",
        "hibernating cluster hibernating",
        "installing cluster installing",
        "late cluster blocked 4.20.1 g waiting for Secret late-creds",
        "pending cluster pending",
        "ready cluster ready",
        "resuming cluster resuming 4.20.1 g WaitingForNodes",
        "theirs imported ready 4.20.1 default",
        "upgrading cluster upgrading 4.20.1 g to 4.20.2",
    ]
    .into_iter()
    .fold(status, Ran::shows);
    hub.ok("cluster describe failed")
        .shows("State: failed")
        .shows("| VpcLimitExceeded")
        .hides("hunter2");
    hub.run("cluster describe raedy")
        .exits(3)
        .says("Did you mean `ready`?");

    let mut watch = hub.start("status --watch installing");
    watch.until_it_says("installing");
    api.finish_install("installing");
    watch.until_it_says("ready");

    hub.write("v.yaml", values("g", "", &[("failed", ""), ("ready", "")]));
    hub.run("apply -f v.yaml --wait")
        .exits(3)
        .says("failed is failed: Quota");
    hub.write("v.yaml", values("g", "", &[("blocked", "")]));
    hub.run("apply -f v.yaml --wait --timeout 2s")
        .exits(4)
        .says("blocked is blocked: Denied");
}

#[test]
fn a_single_cluster_goes_through_the_same_model() {
    let hub = TestHub::new();
    hub.ok("bootstrap");
    crate::fleet::create_credential(&hub, "--base-domain example.org").exits(0);
    let create = "cluster create one --template aws-standalone-cp-4-20 --region us-east-1 --workers 2 -l team=a --wait=false";
    hub.read_only(create)
        .exits(2)
        .says("no ClusterImageSet for 4.20");
    hub.read_only(&format!("{create} --version 4.20.1 --clusterset prod"))
        .exits(3)
        .says("there is no cluster set `prod`");
    hub.read_only(&format!("{create} --version 4.21.0"))
        .exits(2)
        .says("--version: ");
    hub.read_only("cluster create one --platform aws")
        .exits(2)
        .says("Pass --version.")
        .says("Pass --region.");
    hub.ok("clusterset create prod");
    hub.ok(&format!("{create} --version 4.20.1 --clusterset prod"));
    hub.read_only(&format!("{create} --version 4.20.1 --clusterset prod"))
        .exits(0);
    assert_eq!(
        hub.api.get(CLUSTER_DEPLOYMENT.named("one"))["spec"]["baseDomain"],
        "example.org"
    );
    assert_eq!(
        hub.api.get(MACHINE_POOL.id("one", "one-worker"))["spec"]["replicas"],
        2
    );
    assert_eq!(
        [labels::CLUSTER_SET, "team"].map(|key| hub.api.label(MANAGED_CLUSTER.named("one"), key)),
        ["prod", "a"]
    );

    hub.write("v.yaml", of_fleet("f", values("prod", "", &[("two", "")])));
    hub.ok("apply -f v.yaml --prune --yes");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["one", "two"]);
    hub.read_only("cluster create two --platform aws --version 4.20.1 --region us-east-1")
        .exits(3)
        .says("exists already");
}

#[test]
fn secrets_and_the_namespace_outlast_the_cluster() {
    let hub = TestHub::new();
    hub.write(
        "v.yaml",
        values("g", "submariner: {enabled: true}", &[("a", "")]),
    );
    hub.ok("apply -f v.yaml");
    let id = CLUSTER_DEPLOYMENT.named("a");
    hub.api.patch(
        id.clone(),
        json!({"metadata": {"finalizers": [HELD], "annotations": {labels::PROTECTED: "true"}}}),
    );
    hub.read_only("cluster delete a --yes")
        .exits(3)
        .says("protected");
    hub.api.patch(
        id.clone(),
        json!({"metadata": {"annotations": {labels::PROTECTED: null}}}),
    );
    hub.read_only("cluster delete a")
        .exits(3)
        .says("On the hub test (127.0.0.1:")
        .says("a: destroy, with all its data: 6 machines lost");

    let writes = hub.writes(|| {
        drop(
            hub.run("cluster delete a --yes --timeout 3s")
                .exits(4)
                .says(HELD),
        )
    });
    let order = [
        "managedclusteraddons/submariner",
        "submarinerconfigs/submariner",
        "managedclusters/a",
        "clusterdeployments/a",
    ];
    assert_eq!(writes, order.map(|object| format!("delete {object}")));
    assert_eq!(
        hub.api.get(id.clone())["metadata"]["finalizers"],
        json!([HELD])
    );

    let again = hub.start("cluster delete a --yes");
    hub.api.patch(id, json!({"metadata": {"finalizers": null}}));
    again.finish().exits(0);
    assert!(!hub.api.has(NAMESPACE.named("a")));
}

#[test]
fn pruning_asks_and_keeps_to_its_fleet() {
    let hub = TestHub::new();
    hub.write("other.yaml", values("g", "", &[("x", "")]));
    hub.ok("apply -f other.yaml");
    hub.read_only("apply -f other.yaml --prune --yes")
        .exits(2)
        .says("--prune needs a `fleetName`");

    let list = |clusters: &[_]| hub.write("v.yaml", of_fleet("f", values("g", "", clusters)));
    list(&[("a", ""), ("b", "")]);
    hub.ok("apply -f v.yaml --yes");
    list(&[("a", "")]);
    hub.read_only("apply -f v.yaml")
        .exits(0)
        .says("no longer lists: ClusterDeployment/b/b");
    hub.read_only("diff -f v.yaml --prune")
        .exits(1)
        .shows("b: destroy");
    hub.read_only("apply -f v.yaml --prune")
        .exits(3)
        .says("b: destroy")
        .hides("x: destroy");
    hub.ok("apply -f v.yaml --prune --yes");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a", "x"]);
    assert_eq!(hub.api.names(MANAGED_CLUSTER), ["a", "x"]);

    list(&[]);
    hub.read_only("apply -f v.yaml --prune --yes")
        .exits(3)
        .says("--force");
    hub.ok("apply -f v.yaml --prune --yes --force");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["x"]);
}

#[test]
fn a_name_never_stands_for_another_namespaces_claim() {
    let hub = TestHub::new();
    for team in ["a", "b"] {
        hub.api.create(NAMESPACE.named(team), json!({}));
        hub.api.create(
            CLUSTER_CLAIM.id(team, "dev"),
            json!({"spec": {"clusterPoolName": "p"}}),
        );
    }
    hub.read_only("cluster delete dev --yes")
        .exits(2)
        .says("`dev` fits ClusterClaim/a/dev and ClusterClaim/b/dev");
    hub.ok("cluster delete dev -n a --yes");
    assert_eq!(
        ["a", "b"].map(|team| hub.api.has(CLUSTER_CLAIM.id(team, "dev"))),
        [false, true]
    );
    hub.read_only("cluster delete dev -n a --yes")
        .exits(3)
        .says("outside namespace a");

    // ACM deletes the namespace of a cluster that it loses, with whatever claims are in it.
    hub.api.import("default", &["b"]);
    hub.ok("cluster delete b --yes").says("detach");
    assert_eq!(
        hub.api.get(NAMESPACE.named("b"))["metadata"]["annotations"]["open-cluster-management.io/retain-namespace"],
        ""
    );
}

#[test]
fn a_pools_secrets_go_with_their_external_secrets() {
    let hub = TestHub::new();
    hub.write("v.yaml", crate::fleet::pool(""));
    hub.ok("apply -f v.yaml");
    let uid = hub.api.get(EXTERNAL_SECRET.id("g-fleet", "p-g-creds"))["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret", "name": "p-g-creds", "uid": uid});
    hub.api.create(
        SECRET.id("g-fleet", "p-g-creds"),
        json!({"metadata": {"ownerReferences": [owner]}}),
    );
    hub.ok("cluster delete p-g --yes");
    eventually("no Secret is left", || hub.api.list(SECRET).is_empty());
}
