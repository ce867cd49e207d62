//! Each cluster has one owner, and changes hands only when the user says so.

use std::sync::{Arc, Barrier};

use crate::{
    fleet::create_credential,
    namesakes::{estate, group},
    support::*,
};

fn workers(hub: &TestHub, name: &str) -> Value {
    let pool = MACHINE_POOL.id(name, format!("{name}-worker"));
    hub.api.get(pool)["spec"]["replicas"].take()
}

#[test]
fn two_files_with_one_group_name_keep_to_their_own_clusters() {
    let hub = TestHub::new();
    for team in ["a", "b"] {
        hub.api.create(NAMESPACE.named(team), json!({}));
        create_credential(&hub, &format!("-n {team}")).exits(0);
    }
    let team = |name: &str, clusters: &[_]| {
        values("prod", &format!("credentials: {name}/aws-prod"), clusters)
    };
    let first = team("a", &[("east", "workers: {count: 12}"), ("shop", "")]);
    let second = team("b", &[("east", "workers: {count: 2}")]);

    // Two files without a fleetName cannot be told apart, so the loss itself is asked about.
    hub.write("a.yaml", &first);
    hub.ok("apply -f a.yaml");
    hub.write("b.yaml", &second);
    hub.read_only("apply -f b.yaml")
        .exits(3)
        .says("east: workers 12 → 2");

    hub.write("a.yaml", of_fleet("team-a", first));
    hub.ok("apply -f a.yaml --yes")
        .says("take over from a file without a fleetName");
    for values in [second.clone(), of_fleet("team-b", &second)] {
        hub.write("b.yaml", values);
        hub.read_only("apply -f b.yaml --yes")
            .exits(3)
            .says("ClusterDeployment/east/east belongs to the fleet `team-a`");
    }
    hub.write("b.yaml", of_fleet("team-b", team("b", &[("west", "")])));
    hub.ok("apply -f b.yaml --prune");
    hub.read_only("apply -f a.yaml --prune").exits(0);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["east", "shop", "west"]);
    assert_eq!(workers(&hub, "east"), 12);

    let both = team("b", &[("west", ""), ("shop", "")]);
    hub.write("b.yaml", of_fleet("team-b", both));
    hub.ok("apply -f b.yaml --adopt --yes")
        .says("shop: take over from fleet team-a");
    let shop = CLUSTER_DEPLOYMENT.named("shop");
    assert_eq!(hub.api.label(shop, labels::FLEET), "team-b");
}

#[test]
fn another_login_asks_and_new_values_of_the_same_one_do_not() {
    let hub = TestHub::new();
    create_credential(&hub, "").exits(0);
    let list = |extra: &str| hub.write("v.yaml", values("g", extra, &[("a", "")]));
    list("credentials: aws-prod");
    hub.ok("apply -f v.yaml");

    hub.write(
        "aws",
        "[default]\naws_access_key_id = NEW\naws_secret_access_key = hunter3\n",
    );
    let store = "--provider aws --login-file aws --pull-secret-file pull.json";
    hub.ok(&format!("credentials create other {store}"));
    list("credentials: other");
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("a: login default/aws-prod → default/other");
    list("");
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("a: login default/aws-prod → ");

    list("credentials: aws-prod");
    hub.ok(&format!("credentials create aws-prod {store} --yes"));
    hub.ok("apply -f v.yaml")
        .says("a: gets the new values of default/aws-prod");
    let login = hub.api.get(SECRET.id("a", "a-creds"));
    assert_eq!(decoded(&login, "aws_access_key_id"), "NEW");
}

#[test]
fn replacing_a_credential_says_which_keys_it_loses() {
    let hub = TestHub::new();
    create_credential(&hub, "--base-domain example.org").exits(0);
    assert_eq!(
        hub.writes(|| drop(create_credential(&hub, "--base-domain example.org").exits(0))),
        [""; 0]
    );
    create_credential(&hub, "")
        .exits(3)
        .says("credential default/aws-prod: replace it, and lose its baseDomain");
    let stored = hub.api.get(SECRET.id("default", "aws-prod"));
    assert_eq!(decoded(&stored, "baseDomain"), "example.org");
}

#[test]
fn a_file_that_was_cut_short_prunes_nothing() {
    let hub = TestHub::new();
    let list = |sections| hub.write("v.yaml", of_fleet("f", group(sections)));
    list("clusterPools: {ci: {AWS, clusters: [one, two]}}");
    hub.ok("apply -f v.yaml");
    list("clusterPools: {ci: {AWS}}");
    hub.read_only("apply -f v.yaml --prune --yes")
        .exits(3)
        .says("every cluster of the group `g`: one-g, two-g");
    hub.write("v.yaml", "fleetName: f\nmanagedClusterGroups:\n");
    hub.read_only("apply -f v.yaml --prune --yes")
        .exits(3)
        .says("every cluster of the group `g`");
    hub.read_only("apply -f v.yaml -f - --prune --yes").exits(2);
}

#[test]
fn a_renamed_group_is_not_built_again_unasked() {
    let hub = TestHub::new();
    let values = of_fleet("f", group("clusterDeployments: {a: {AWS}, b: {AWS}}"));
    hub.write("v.yaml", &values);
    hub.ok("apply -f v.yaml");
    hub.write("v.yaml", values.replace("{g:", "{h:"));
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("a-h looks like a-g under a new name")
        .says("`clusterName: a-g`");
    hub.read_only("diff -f v.yaml --prune")
        .exits(3)
        .says("every cluster of the group `g`: a-g, b-g");
    hub.ok("apply -f v.yaml --prune --force --yes");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a-h", "b-h"]);
    assert_eq!(hub.api.names(PLACEMENT), ["h"]);
}

#[test]
fn cluster_create_changes_no_cluster_that_exists() {
    let hub = TestHub::new();
    let create = "cluster create lab --platform aws --version 4.20.1 --region us-east-1 \
                  --base-domain example.com --wait=false --yes";
    hub.ok(&format!("{create} --workers 10"));
    for other in ["", "--workers 11", "--workers 10 -l team=b"] {
        hub.read_only(&format!("{create} {other}"))
            .exits(3)
            .says("ClusterDeployment/lab/lab exists already");
    }
    assert_eq!(workers(&hub, "lab"), 10);
}

#[test]
fn of_two_runs_that_create_one_name_one_fails_and_leaves_no_mark() {
    let hub = TestHub::new();
    let (first, second) = (Arc::new(Barrier::new(2)), Arc::new(Barrier::new(2)));
    let (planned, released) = (first.clone(), second.clone());
    let once = std::sync::Once::new();
    let stalling = Relay::new(&hub, move |_, request| {
        if request.method == "PATCH" {
            let stall = || {
                planned.wait();
                released.wait();
            };
            tokio::task::block_in_place(|| once.call_once(stall));
        }
        None
    });
    let late = values("g", "", &[("same", "workers: {count: 9}")]);
    hub.write("late.yaml", late.replace("us-east-1", "eu-west-1"));
    let late = hub.start(&format!("apply -f late.yaml {}", stalling.flags));
    first.wait();
    hub.write("v.yaml", values("g", "", &[("same", "")]));
    hub.ok("apply -f v.yaml");
    let before = estate(&hub);
    second.wait();

    late.finish().exits(3);
    assert_eq!(estate(&hub), before);
    hub.read_only("diff -f v.yaml").exits(0);
}

#[test]
fn a_cluster_that_is_no_hub_is_named_and_gets_nothing() {
    let hub = TestHub::bare();
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.write(
        "m.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {k: v}}",
    );
    hub.read_only("apply -f v.yaml --additional-system-manifests m.yaml")
        .exits(3)
        .says("Working on the hub test (127.0.0.1:")
        .says("does not serve clusterdeployments");
}
