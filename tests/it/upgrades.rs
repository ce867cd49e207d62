//! Rollouts, answered by a test-side curator.

use crate::support::*;

const RUN: &str = "upgrade run --group g --to 4.20.2 --yes";

/// The group `g`, whose waves are its canaries and then `size` clusters each.
pub fn hub_with_waves(clusters: &[impl AsRef<str>], size: usize) -> TestHub {
    let hub = TestHub::new();
    let canary = "{groupName: canary, groupClusterSelector: {labelSelector: {matchLabels: {canary: 'true'}}}}";
    let group = format!(
        "clusterSelector: {{matchExpressions: [{{key: canary, operator: Exists}}]}}\n    decisionStrategy: {{groupStrategy: {{clustersPerDecisionGroup: {size}, decisionGroups: [{canary}]}}}}"
    );
    hub.write("v.yaml", values("g", &group, &[]));
    hub.ok("clusterset create g");
    hub.ok("apply -f v.yaml");
    hub.api.import("g", clusters);
    hub
}

#[test]
fn a_failing_canary_halts_the_run_and_a_retry_keeps_its_hooks() {
    let hub = hub_with_waves(&["a", "b", "c", "canary", "local-cluster"], 2);
    let curator = Curator::start(&hub.api);
    hub.read_only("upgrade plan --group g --to 4.20.2")
        .says("local-cluster is the hub itself")
        .shows("1 canary 1 canary 4.20.1 > 4.20.2 pending 2 2 a, b 4.20.1 > 4.20.2 pending 3 1 c");
    hub.read_only("upgrade run --group g --to 4.20.9 --yes")
        .exits(3)
        .says("does not offer 4.20.9");

    let hooks = json!([{"name": "notify"}]);
    let earlier = condition(
        "clustercurator-job",
        "True",
        "Job_has_finished",
        "DesiredCuration: install",
    );
    hub.api.create(
        CLUSTER_CURATOR.named("canary"),
        json!({"spec": {"upgrade": {"prehook": hooks}}, "status": {"conditions": [earlier]}}),
    );
    curator.jobs().failing.insert("canary".into());
    hub.run(&format!("{RUN} --max-failures 5"))
        .exits(3)
        .says("canary: etcd is degraded")
        .says("no later wave was touched");
    assert_eq!(hub.api.names(CLUSTER_CURATOR), ["canary"]);
    hub.ok("upgrade status")
        .shows("failed")
        .shows("etcd is degraded");

    curator.jobs().failing.clear();
    hub.ok(&format!("{RUN} --max-concurrency 1"))
        .shows("succeeded");
    assert_eq!(curator.jobs().started, ["canary", "canary", "a", "b", "c"]);
    assert_eq!(
        hub.api.get(CLUSTER_CURATOR.named("canary"))["spec"]["upgrade"]["prehook"],
        hooks
    );
}

#[test]
fn only_a_cluster_that_reports_the_version_has_succeeded() {
    let hub = hub_with_waves(&["a", "b", "c", "d"], 4);
    let curator = Curator::start(&hub.api);
    hub.read_only(RUN)
        .exits(3)
        .says("`canary` matches no cluster");
    hub.ok("clusterset create empty");
    hub.read_only("upgrade run --clusterset empty --yes")
        .exits(3)
        .says("selects no cluster");

    curator.jobs().lying.insert("a".into());
    hub.run("upgrade run a --to 4.20.2 --cluster-timeout 2s --yes")
        .exits(3)
        .says("it still reports 4.20.1");

    let lost = [
        condition("ManagedClusterJoined", "True", "Up", ""),
        condition("ManagedClusterConditionAvailable", "Unknown", "Lost", ""),
    ];
    hub.api
        .set_status(MANAGED_CLUSTER.named("b"), json!({"conditions": lost}));
    hub.run("upgrade run b c --to 4.20.2 --yes")
        .exits(3)
        .says("b: it is unreachable");
    assert_eq!(curator.jobs().started, ["a"]);
    hub.run("upgrade run b c --to 4.20.2 --max-failures 1 --yes")
        .exits(3)
        .says("every wave ran, but 1 cluster failed");
    assert_eq!(curator.jobs().started, ["a", "c"]);
}

#[test]
fn a_killed_run_goes_on_with_the_same_waves_and_a_second_one_is_refused() {
    let hub = hub_with_waves(&["b", "c", "canary", "d"], 2);
    let curator = Curator::start(&hub.api);
    curator.jobs().held.insert("c".into());
    let mut first = hub.start(RUN);
    first.until_it_says("b runs 4.20.2");
    hub.run(RUN).exits(3).says("another upgrade is running");
    hub.run("upgrade run d --to 4.21.0 --yes")
        .exits(3)
        .says("another upgrade is running on d");
    drop(first);

    hub.api.import("g", &["a"]);
    let mut second = hub.start(RUN);
    second.until_it_says("Wave 2 of 3: b, c");
    curator.jobs().held.clear();
    second.finish().exits(0);
    let mut started = curator.jobs().started.clone();
    started[1..3].sort();
    assert_eq!(started, ["canary", "b", "c", "d"]);
}

#[test]
fn a_wave_must_stay_up_while_it_soaks() {
    let hub = hub_with_waves(&["a", "canary"], 1);
    let curator = Curator::start(&hub.api);
    let mut run = hub.start(&format!("{RUN} --soak 1m"));
    run.until_it_says("canary runs 4.20.2");
    hub.api.set_status(
        MANAGED_CLUSTER.named("canary"),
        json!({"conditions": [condition("ManagedClusterConditionAvailable", "False", "Down", "")]}),
    );
    run.finish().exits(3).says("while soaking");
    assert_eq!(curator.jobs().started, ["canary"]);
}

#[test]
#[ignore = "takes minutes"]
fn a_rollout_over_3500_clusters_needs_few_watches_and_a_request_each() {
    const CLUSTERS: usize = 3500;
    let names: Vec<_> = (0..CLUSTERS)
        .map(|n| format!("{}{n}", if n < 10 { "canary" } else { "c" }))
        .collect();
    let hub = hub_with_waves(&names, 500);
    let curator = Curator::start(&hub.api);
    let requests = hub.requests(|| drop(hub.ok(RUN).shows("3500 clusters in 8 waves, succeeded")));
    assert_eq!(curator.jobs().started.len(), CLUSTERS);
    let watched: Vec<_> = requests
        .iter()
        .filter(|request| request.verb == "watch")
        .collect();
    assert!(
        watched
            .iter()
            .all(|watch| !watch.uri.contains("/namespaces/"))
            && watched.len() <= 24,
        "{watched:?}"
    );
    let others = requests
        .iter()
        .filter(|request| request.resource != "leases")
        .count();
    assert!(others < 2 * CLUSTERS + 200, "{others} requests");
}

#[test]
fn placements_of_one_name_have_rollouts_of_their_own() {
    let hub = TestHub::new();
    let curator = Curator::start(&hub.api);
    for team in ["a", "b"] {
        hub.api.import(team, &[team]);
        hub.ok(&format!("clusterset create {team}"));
        hub.ok(&format!("clusterset bind {team} {team} --yes"));
        hub.api
            .create(PLACEMENT.id(team, "prod"), json!({"spec": {}}));
    }
    curator.jobs().failing.insert("a".into());
    hub.run("upgrade run --placement prod -n a --to 4.20.2 --yes")
        .exits(3);
    hub.ok("upgrade run --placement prod -n b --to 4.20.2 --yes")
        .shows("--placement b/prod");
    assert_eq!(curator.jobs().started, ["a", "b"]);
}

#[test]
fn an_upgrade_that_someone_else_began_is_awaited_and_never_retargeted() {
    let hub = hub_with_waves(&["a"], 1);
    hub.api.set_status(
        CLUSTER_INFO.named("a"),
        json!({"distributionInfo": {"ocp": {"desiredVersion": "4.20.3"}}}),
    );
    hub.run("upgrade run a --to 4.21.0 --yes")
        .exits(3)
        .says("already upgrading to 4.20.3");
    hub.run("upgrade run a --to 4.20.3 --timeout 2s --yes")
        .exits(4)
        .says("a: upgrading to 4.20.3");
    assert!(hub.api.list(CLUSTER_CURATOR).is_empty());
}

#[test]
fn a_hosted_cluster_gets_no_release_that_hypershift_would_hold_up() {
    let hub = TestHub::new();
    let entry =
        "{clusterName: h, version: 4.20.1, platform: {kubevirt: {}}, workers: {replicas: 0}}";
    hub.write(
        "v.yaml",
        format!("managedClusterGroups: {{g: {{hostedClusters: {{h: {entry}}}}}}}"),
    );
    hub.ok("apply -f v.yaml");
    hub.api
        .create(SECRET.id("g-fleet", "h-pull-secret"), json!({}));
    hub.api.import("g", &["other"]);
    hub.api.set_status(
        MANAGED_CLUSTER.named("h"),
        hub.api.get(MANAGED_CLUSTER.named("other"))["status"].take(),
    );
    let conditions = [
        condition("Available", "True", "Up", ""),
        condition("ClusterVersionUpgradeable", "False", "AdminAck", ""),
    ];
    let updates = json!([{"version": "4.20.2", "image": "r:4.20.2"}, {"version": "4.21.0", "image": "r:4.21.0"}]);
    hub.api.set_status(
        HOSTED_CLUSTER.id("g-fleet", "h"),
        json!({"conditions": conditions, "version": {"availableUpdates": updates}}),
    );
    hub.ok("status h").shows("h hosted ready");
    hub.run("upgrade run h --to 4.20.2 --yes")
        .exits(3)
        .says("it has no workers");
    hub.run("upgrade run h --to 4.21.0 --yes")
        .exits(3)
        .says("cannot take a minor upgrade: AdminAck");
    assert!(
        hub.api.get(HOSTED_CLUSTER.id("g-fleet", "h"))["spec"]["release"]["image"]
            .as_str()
            .unwrap()
            .contains("4.20.1")
    );
}

#[test]
fn a_run_asks_unless_there_is_nothing_to_upgrade() {
    let hub = hub_with_waves(&["a", "b", "canary"], 2);
    let curator = Curator::start(&hub.api);
    let unasked = RUN.trim_end_matches(" --yes");
    hub.read_only(unasked)
        .exits(3)
        .says("upgrade 3 clusters, which cannot be undone")
        .says("wave 1 (canary): canary: 4.20.1 > 4.20.2")
        .says("wave 2: a, b: 4.20.1 > 4.20.2")
        .says("pass --yes");
    hub.ok(RUN);
    hub.ok(unasked).says("nothing to upgrade");
    assert_eq!(curator.jobs().started.len(), 3);
}

#[test]
#[ignore = "needs `script`, for a terminal"]
fn a_yes_holds_only_for_the_waves_that_were_shown() {
    use std::{io::Write, process::Stdio};

    let hub = hub_with_waves(&["a", "canary"], 2);
    let curator = Curator::start(&hub.api);
    let answer_after = |meanwhile: &dyn Fn()| {
        hub.write("screen", "");
        let line = format!("-qefc '{BINARY} {}' screen", RUN.trim_end_matches(" --yes"));
        let mut command = hub.command("script", &line);
        let mut run = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the question", || hub.read("screen").contains("Go on?"));
        meanwhile();
        let mut keyboard = run.stdin.take().unwrap();
        keyboard.write_all(b"y\n").unwrap();
        run.wait().unwrap().code()
    };
    let writes =
        hub.writes(|| assert_eq!(answer_after(&|| hub.api.import("g", &["late"])), Some(3)));
    assert_eq!(writes, [""; 0]);
    assert!(
        hub.read("screen")
            .contains("no longer those shown, for late")
    );
    assert_eq!(answer_after(&|| {}), Some(0));
    assert_eq!(curator.jobs().started.len(), 3);
}
