//! Adopting with a file that someone wrote by hand, and the changes that follow.

use crate::{export::hub_with, production::entry, support::*};

const SHOP: &str = "managedClusterGroups:
  legacy:
    clusterDeployments:
      shop:
        clusterName: shop
        version: 4.18.5
        baseDomain: example.com
        platform: {aws: {region: us-east-1}}
        networking: {clusterNetwork: [{cidr: 10.136.0.0/14, hostPrefix: 23}]}
";

#[test]
fn a_file_that_is_untrue_of_the_cluster_is_refused_with_the_truth() {
    let hub = hub_with(&["console", "hcp"]);
    let refuses = |values: &str, problem: &str| {
        hub.write("v.yaml", values);
        hub.read_only("apply -f v.yaml --adopt --yes")
            .exits(2)
            .says(problem);
    };
    for (old, new, problem) in [
        (
            "us-east-1",
            "eu-west-1",
            "v.yaml:8: `platform.aws.region` of shop is us-east-1",
        ),
        (
            "example.com",
            "example.org",
            "v.yaml:7: `baseDomain` of shop is example.com",
        ),
        (
            "aws: {region: us-east-1}",
            "gcp: {region: us-east1, projectID: project-1}",
            "`platform` of shop is aws",
        ),
        (
            "10.136",
            "10.128",
            r#"v.yaml:9: `networking.clusterNetwork` of shop is [{"cidr":"10.136.0.0/14""#,
        ),
    ] {
        refuses(&edited(SHOP, old, new), problem);
    }
    refuses(
        &entry(
            "hostedClusters",
            "clusterName: tenant, platform: {kubevirt: {}}",
        ),
        "`platform` of tenant is aws",
    );
    hub.settle(SHOP, "--adopt --yes");

    // As an earlier release left it, when it had believed a wrong domain.
    let mut record = hub.api.get(CLUSTER_DEPLOYMENT.named("shop"))["metadata"]["annotations"]
        [labels::INSTALLED_WITH]
        .take();
    record = record
        .as_str()
        .unwrap()
        .replace("baseDomain=", "baseDomain=0")
        .into();
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("shop"),
        json!({"metadata": {"annotations": {labels::INSTALLED_WITH: record}}}),
    );
    hub.settle(SHOP, "");
}

#[test]
fn a_login_reaches_the_secret_that_the_cluster_refers_to() {
    let hub = hub_with(&["console"]);
    hub.store_example_logins(&hub.api, "default");
    let with_credential = format!("{SHOP}        credentials: aws-prod\n");
    let key = || {
        decoded(
            &hub.api.get(SECRET.id("shop", "shop-aws-creds")),
            "aws_secret_access_key",
        )
    };
    hub.settle(SHOP, "--adopt --yes");
    hub.with(&with_credential, "apply")
        .exits(3)
        .says("login changes, to default/aws-prod");
    assert_eq!(key(), "hunter2-old");
    hub.settle(&with_credential, "--yes");
    assert_eq!(key(), "hunter2");

    hub.api.patch(
        SECRET.id("default", "aws-prod"),
        json!({"stringData": {"aws_secret_access_key": "rotated"}}),
    );
    hub.settle(&with_credential, "")
        .says("gets the new values of default/aws-prod");
    assert_eq!(key(), "rotated");
    assert!(!hub.api.has(SECRET.id("shop", "shop-creds")));
}

#[test]
fn a_secret_that_others_use_gets_no_new_values() {
    let hub = hub_with(&["hcp"]);
    hub.store_example_logins(&hub.api, "default");
    let values = edited(
        &hub.export_and_adopt("").out,
        "        infraID:",
        "        credentials: aws-prod\n        infraID:",
    );
    let twin = HOSTED_CLUSTER.id("clusters", "twin");
    hub.api.create(
        twin.clone(),
        json!({"spec": {"pullSecret": {"name": "tenant-pull-secret"}}}),
    );
    hub.with(&values, "apply --yes")
        .exits(2)
        .says("which HostedCluster/clusters/twin uses too");
    hub.api.delete(twin);
    hub.settle(&values, "--yes");
    let secret = hub.api.get(SECRET.id("clusters", "tenant-pull-secret"));
    assert_eq!(decoded(&secret, ".dockerconfigjson"), PULL_SECRET);
}

#[test]
fn a_change_of_workers_reaches_the_node_pool_that_the_cluster_has() {
    let hub = hub_with(&["hcp"]);
    let mut values = documents(&hub.ok("export").out).remove(0);
    let mut change = |edit: &dyn Fn(&mut Value)| {
        edit(&mut values["managedClusterGroups"]["default"]["hostedClusters"]["tenant"]);
        values.to_string()
    };
    let pools = || {
        hub.api
            .list(NODE_POOL)
            .iter()
            .map(|it| {
                json!([
                    it["metadata"]["name"],
                    it["spec"]["replicas"],
                    it["spec"]["platform"]["aws"]["rootVolume"]
                ])
            })
            .collect::<Value>()
    };
    hub.settle(&change(&|_| {}), "--adopt --yes");
    hub.settle(&change(&|it| it["workers"]["replicas"] = 4.into()), "")
        .says("workers 2 → 4");
    hub.settle(
        &change(&|it| it["machinePools"]["us-east-1b"]["replicas"] = 3.into()),
        "",
    );
    assert_eq!(
        pools(),
        json!([
            ["tenant-us-east-1a", 4, null],
            ["tenant-us-east-1b", 3, null]
        ])
    );
    hub.with(
        &change(&|it| it["workers"]["platform"]["aws"]["instanceType"] = "m6i.large".into()),
        "apply",
    )
    .exits(3)
    .says("every worker replaced");
}

#[test]
fn workers_cannot_stand_for_two_node_pools() {
    let hub = hub_with(&["hcp"]);
    let mut values = documents(&hub.ok("export").out).remove(0);
    let tenant = "/managedClusterGroups/default/hostedClusters/tenant";
    values.pointer_mut(tenant).unwrap()["machinePools"] = Value::Null;
    hub.settle(&values.to_string(), "--adopt --yes");
    values.pointer_mut(tenant).unwrap()["workers"]["replicas"] = 5.into();
    hub.with(&values.to_string(), "apply --yes")
        .exits(2)
        .says("has the NodePools tenant-us-east-1a, tenant-us-east-1b");
}

#[test]
fn an_upgrade_of_a_group_names_the_members_that_it_leaves_out() {
    let hub = hub_with(&["console"]);
    hub.settle(&values("g", "", &[("a", "")]), "");
    hub.api.finish_install("a");
    hub.ok("clusterset add g eks-1 --yes");
    hub.ok("upgrade plan --group g --to 4.20.2")
        .says("does not select these members of its set: eks-1");
}
