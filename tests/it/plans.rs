//! What was shown is what is done: `plan`, saved plans, and the hub changing under a question.

use crate::{namesakes::group, support::*};

fn list(hub: &TestHub, clusters: &[(&str, &str)]) {
    hub.write("v.yaml", of_fleet("f", values("g", "", clusters)));
}

#[test]
fn a_plan_speaks_of_clusters_with_what_destroys_on_top() {
    let hub = TestHub::new();
    list(
        &hub,
        &[
            ("east", "workers: {count: 12}"),
            ("old", "platform: {aws: {region: eu-west-1}}"),
        ],
    );
    hub.ok("apply -f v.yaml");
    hub.read_only("plan -f v.yaml").exits(0).says("No changes");

    let names: Vec<_> = (0..48).map(|n| format!("new{n:02}")).collect();
    let mut clusters: Vec<_> = names.iter().map(|name| (&**name, "")).collect();
    clusters.push(("east", "workers: {count: 2}"));
    list(&hub, &clusters);
    let plan = hub.read_only("plan -f v.yaml --prune").exits(1);
    let lines: Vec<_> = plan.out.lines().skip(1).collect();
    assert_eq!(
        lines,
        [
            "- old: destroy, with all its data: 6 machines lost",
            "- east: workers 12 → 2: 10 machines lost",
            "+ 48 new on aws in us-east-1: 288 machines, OpenShift 4.20.1 (new00, new01, new02, new03, new04, new05, new06, new07 and 40 more)",
            "Fleet: 49 clusters will run, on 293 machines (288 machines gained and 16 lost)",
        ]
    );
    hub.read_only("plan -f v.yaml --prune -o markdown")
        .shows("**Destroys or replaces**\n\n- old: destroy");
    let json = hub.read_only("plan -f v.yaml --prune -o json").exits(1);
    let json: Value = serde_json::from_str(&json.out).unwrap();
    assert_eq!(json["asks"], true);
    assert_eq!(
        json["changes"][0]["consequence"],
        json!({"scale": {"from": 12, "to": 2}})
    );
}

#[test]
fn a_saved_plan_is_applied_exactly_or_not_at_all() {
    let hub = TestHub::new();
    crate::fleet::create_credential(&hub, "").exits(0);
    let own = "credentials: aws-prod";
    list(&hub, &[("a", own), ("b", ""), ("c", "")]);
    hub.ok("apply -f v.yaml");
    let reviewed = [
        ("a", "credentials: aws-prod, workers: {count: 2}"),
        ("c", ""),
        ("d", own),
    ];
    list(&hub, &reviewed);
    let plan = || hub.read_only("plan -f v.yaml --prune --out saved").exits(1);
    let apply = "apply -f v.yaml --plan saved";
    plan();
    for secret in ["hunter2", "aHVudGVyMg"] {
        assert!(!hub.read("saved").contains(secret));
    }

    let fewer = ("a", "credentials: aws-prod, workers: {count: 0}");
    list(&hub, &[fewer, reviewed[1], reviewed[2]]);
    hub.read_only(apply).exits(3).says("a: workers 3 → 0");
    list(&hub, &[reviewed[0], reviewed[2]]);
    hub.read_only(apply).exits(3).says("c: destroy");
    list(&hub, &[reviewed[0], reviewed[1], reviewed[2], ("b", "")]);
    hub.read_only(apply)
        .exits(3)
        .says("ClusterDeployment/b/b would no longer be deleted");

    list(&hub, &reviewed);
    let pool = MACHINE_POOL.id("a", "a-worker");
    hub.api
        .patch(pool.clone(), json!({"spec": {"replicas": 8}}));
    hub.read_only(apply).exits(3).says("a: workers 8 → 2");

    plan();
    // What a controller reports is no change.
    hub.api.set_status(pool.clone(), json!({"replicas": 8}));
    hub.ok(apply);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a", "c", "d"]);
    assert_eq!(hub.api.get(pool)["spec"]["replicas"], 2);
    hub.read_only(apply).exits(0);

    let mut saved: Value = serde_json::from_str(&hub.read("saved")).unwrap();
    saved["hub"]["uid"] = json!("another");
    hub.write("saved", saved.to_string());
    hub.read_only(apply).exits(3).says("this is another");
    hub.read_only("plan -f v.yaml --out v.yaml")
        .exits(2)
        .says("`v.yaml` exists, and is not a saved plan");
    hub.write("saved", "{\n\"format\": 1,\n");
    hub.read_only(apply)
        .exits(2)
        .says("saved:3: this is not a saved plan");
}

#[test]
fn the_server_judges_new_objects_too() {
    let hub = TestHub::new();
    hub.write(
        "m.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, dta: {a: b}}\n---\n\
         {apiVersion: v1, kind: Service, metadata: {name: port}, spec: {ports: [{port: 99999}]}}",
    );
    for command in ["plan", "diff", "apply --dry-run=server", "apply --dry-run"] {
        hub.read_only(&format!("{command} --additional-system-manifests m.yaml"))
            .exits(3)
            .says("m.yaml:1: ConfigMap/acm-provision-system/typo")
            .says("m.yaml:3: Service/acm-provision-system/port");
    }

    let reader = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]);
    hub.api.allow("reviewer", None, reader);
    list(&hub, &[("a", "")]);
    hub.read_only("plan -f v.yaml --as reviewer")
        .exits(1)
        .shows("a: new on aws")
        .says("the hub could not judge")
        .says("that you lack");
}

#[test]
fn a_yes_holds_only_for_the_hub_that_was_shown() {
    let hub = TestHub::new();
    let list = |sections: &str| hub.write("v.yaml", of_fleet("f", group(sections)));
    let prune = "apply -f v.yaml --prune";
    let lab = HOSTED_CLUSTER.id("g-fleet", "lab-g");
    let with_old = |labels: &str| {
        list("hostedClusters: {lab: {KUBEVIRT}}, clusterDeployments: {old: {AWS}}");
        hub.ok("apply -f v.yaml");
        list(&format!("hostedClusters: {{lab: {{KUBEVIRT, {labels}}}}}"));
    };

    // An upgrade that starts meanwhile is not reverted.
    with_old("labels: {a: b}");
    let image = "quay.io/openshift-release-dev/ocp-release:4.21.1-multi";
    let upgrade = json!({"spec": {"release": {"image": image}}});
    hub.agree_after(prune, || hub.api.patch(lab.clone(), upgrade))
        .exits(0);
    assert_eq!(hub.api.get(lab.clone())["spec"]["release"]["image"], image);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), [""; 0]);

    // A cluster that another fleet takes meanwhile is not destroyed.
    with_old("");
    hub.write(
        "other.yaml",
        of_fleet("other", values("h", "", &[("old-g", "")])),
    );
    hub.agree_after(prune, || drop(hub.ok("apply -f other.yaml --adopt --yes")));
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["old-g"]);
    hub.ok("cluster delete old-g --yes");

    // One that is deleted meanwhile is not built again.
    with_old("labels: {a: b}");
    hub.agree_after(prune, || drop(hub.ok("cluster delete lab-g --yes")))
        .exits(3)
        .says("now, hosted cluster lab-g: new");
    assert_eq!(hub.api.names(HOSTED_CLUSTER), [""; 0]);

    // A new cluster of the same name is not the one that was shown.
    let replace = || {
        hub.ok("cluster delete old-g --yes");
        hub.ok("apply -f other.yaml");
    };
    hub.agree_after("cluster delete old-g", replace).exits(3);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["old-g"]);
}

#[test]
fn the_example_workflow_applies_what_it_planned() {
    let hub = TestHub::new();
    let path = repository("examples/github-actions/fleet.yaml");
    let workflow = documents(&std::fs::read_to_string(path).unwrap()).remove(0);
    hub.write("runner/.keep", "");
    let run = |job: &str, name: &str| {
        let mut steps = workflow["jobs"][job]["steps"].as_array().unwrap().iter();
        let script = steps.find(|step| step["name"] == name).unwrap()["run"].as_str();
        let script = script.unwrap().replace("kubectl acm-provision", BINARY);
        let script = script.replace("values-hub.yaml", "v.yaml");
        let mut shell = hub.command("bash", "-eo pipefail -c");
        shell.arg(script).env("LOGIN", hub.read("kubeconfig"));
        Ran::of(shell.env("RUNNER_TEMP", hub.path("runner")))
    };
    list(&hub, &[("a", "regio: x")]);
    run("plan", "Plan").exits(1).says("is not a key");
    list(&hub, &[("a", "")]);
    run("plan", "Plan").exits(0);
    assert!(hub.read("plan.md").contains("- a: new on aws in us-east-1"));
    run("apply", "Apply").exits(0);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a"]);
}
