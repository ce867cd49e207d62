//! Additional manifests, and the engine under them.

use acm_provision::api::Kind;

use crate::support::*;

const SYSTEM: &str = "acm-provision-system";
const APPLY: &str = "apply --additional-system-manifests m";
const DIFF: &str = "diff --additional-system-manifests m";

fn widget() -> Kind {
    Kind::new("example.com/v1", "Widget", "widgets", true)
}

fn deployment() -> Kind {
    Kind::new("apps/v1", "Deployment", "deployments", true)
}

pub fn config_maps(count: usize) -> String {
    (0..count)
        .map(|n| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{n}}}, data: {{k: v}}}}\n"))
        .collect()
}

const WORKLOAD: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: &labels {app: web}}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata:
      labels: {<<: *labels, tier: front}
    spec:
      automountServiceAccountToken: off
      containers: [{name: web, image: web, stdin: yes, ports: [{containerPort: 80}], resources: {limits: {cpu: 1000m}}}]
      volumes: [{name: config, configMap: {name: c0, defaultMode: 0644}}]
";

/// Every form that must apply at the first try.
fn write_awkward_directory(home: &Home) {
    let properties = json!({"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "description": "long ".repeat(60_000)}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": properties}}});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": CRD.name, "metadata": {"name": "widgets.example.com"}, "spec": spec});
    home.write("m/z-crd.json", format!("{crd:#}"));
    let scalars = "[yes, off, y, yEs, 0644, 089, 0x1F, 1_000, 4.10, 4.0, 1e3, 12:30, 2001-01-01, ~, '1', !!str 2]";
    let merges = "{a: &a {p: 1, q: 1}, b: &b {p: 2, r: 2}, after: {<<: [*a, *b], q: 3}, before: {q: 3, <<: *a}, on: key}";
    home.write("m/a-widget.yaml", format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: w}}\nspec: {{scalars: {scalars}, merges: {merges}}}\n"));
    home.write("m/list.yml", "---\n# nothing\n---\napiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}\n---\n");
    home.write(
        "m/windows.yaml",
        format!("\u{feff}{}", WORKLOAD.replace('\n', "\r\n")),
    );
    home.write("elsewhere/many.yaml", config_maps(2000));
    home.write("m/.hidden/broken.yaml", "[");
    std::os::unix::fs::symlink(home.path("elsewhere"), home.path("m/linked")).unwrap();
    std::os::unix::fs::symlink(home.path("m"), home.path("m/loop")).unwrap();
}

#[test]
fn an_awkward_directory_applies_at_the_first_try_and_then_rests() {
    let hub = TestHub::bare();
    write_awkward_directory(&hub);
    hub.ok(APPLY)
        .says("2005 created")
        .says("skipped 2")
        .says("stored and not run");
    let pod = &hub.api.get(deployment().id(SYSTEM, "web"))["spec"]["template"];
    assert_eq!(
        pod["metadata"]["labels"],
        json!({"app": "web", "tier": "front"})
    );
    assert_eq!(
        (
            &pod["spec"]["volumes"][0]["configMap"]["defaultMode"],
            &pod["spec"]["containers"][0]["stdin"]
        ),
        (&json!(420), &json!(true))
    );
    assert!(hub.api.has(widget().id(SYSTEM, "w")) && hub.api.has(CONFIG_MAP.id(SYSTEM, "c1999")));

    let requests = hub.requests(|| drop(hub.ok(APPLY).says("2005 unchanged")));
    assert!(
        requests.len() < 20 && !requests.iter().any(Logged::writes),
        "{requests:?}"
    );
    assert!(
        requests
            .iter()
            .any(|request| request.uri.contains("continue=")),
        "long lists are paged"
    );
}

#[test]
#[ignore = "needs kubectl"]
fn live_objects_equal_those_that_kubectl_makes() {
    let hub = TestHub::bare();
    write_awkward_directory(&hub);
    hub.ok(APPLY);
    hub.kubectl("create namespace theirs");
    hub.kubectl(
        "apply --server-side -n theirs -f m/a-widget.yaml -f m/list.yml -f m/windows.yaml -f m/z-crd.json -f elsewhere",
    );
    for kind in [widget(), deployment(), SECRET, CONFIG_MAP] {
        let [ours, theirs] = [SYSTEM, "theirs"].map(|namespace| {
            let mut objects = hub.api.list(kind);
            objects.retain(|object| object["metadata"]["namespace"] == namespace);
            objects
                .iter_mut()
                .for_each(|object| object["metadata"] = object["metadata"]["name"].take());
            objects
        });
        assert!(!ours.is_empty());
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_rejected_manifest_stops_the_fleet() {
    let hub = TestHub::new();
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.write(
        "m/bad.yaml",
        format!(
            "{}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: bad}}\ndatta: {{}}\n",
            config_maps(1)
        ),
    );
    hub.run("bootstrap -f v.yaml --additional-system-manifests m")
        .exits(3)
        .says("m/bad.yaml:4: ")
        .says("datta");
    assert_eq!(hub.api.list(CLUSTER_DEPLOYMENT).len(), 0);

    hub.write(
        "m/bad.yaml",
        "apiVersion: v1\nkind: ConfigMapp\nmetadata: {name: bad}\n",
    );
    hub.read_only("apply -f v.yaml --additional-system-manifests m")
        .exits(2)
        .says("m/bad.yaml:1: ")
        .says("does not serve ConfigMapp");

    hub.write("m/bad.yaml", config_maps(50));
    let writes = hub.writes(|| drop(hub.ok("apply -f v.yaml --additional-system-manifests m")));
    let first_cluster = writes
        .iter()
        .position(|write| write.ends_with(" clusterdeployments/a"))
        .expect("the cluster is written");
    let manifests = |writes: &[String]| {
        let is_manifest = |write: &&String| write.contains(" configmaps/c");
        writes.iter().filter(is_manifest).count()
    };
    let (before, after) = writes.split_at(first_cluster);
    // `c0` is there from the first run.
    assert_eq!((manifests(before), manifests(after)), (49, 0), "{writes:?}");
    assert_eq!(
        hub.api.get(CONFIG_MAP.id(SYSTEM, "c49"))["data"],
        json!({"k": "v"})
    );
}

#[test]
fn drift_is_shown_and_repaired_and_others_fields_are_left() {
    let hub = TestHub::bare();
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {l: x}}, stringData: {k: hunter2}}";
    hub.write(
        "m/all.yaml",
        format!("{WORKLOAD}{}---\n{secret}", config_maps(3)),
    );
    hub.read_only(DIFF)
        .exits(1)
        .hides("hunter2")
        .hides("aHVudGVyMg");
    hub.ok(APPLY);
    let map = |name| CONFIG_MAP.id(SYSTEM, name);
    hub.api.patch(
        map("c0"),
        json!({"metadata": {"annotations": {"theirs": "x"}}, "data": {"more": "y"}}),
    );
    hub.api.patch(
        deployment().id(SYSTEM, "web"),
        json!({"spec": {"replicas": 5}}),
    );
    hub.read_only(DIFF).exits(0);
    hub.read_only(APPLY).exits(0);

    let drifts = [
        (map("c1"), json!({"data": {"k": "edited"}}), "+ k: v"),
        (map("c1"), json!({"data": {"k": null}}), "+ k: v"),
        (
            map("c1"),
            json!({"metadata": {"labels": {labels::MANAGED: null}}}),
            labels::MANAGED,
        ),
        (
            SECRET.id(SYSTEM, "s"),
            json!({"metadata": {"labels": {"l": null}}}),
            "+ l: x",
        ),
        (
            SECRET.id(SYSTEM, "s"),
            json!({"data": {"k": "b3RoZXI="}}),
            "*** (after)",
        ),
    ];
    for (id, patch, shown) in drifts {
        hub.api.patch(id, patch);
        hub.read_only(DIFF)
            .exits(1)
            .shows(shown)
            .hides("aHVudGVyMg")
            .hides("b3RoZXI");
        hub.ok(APPLY).says("1 configured");
    }
    hub.api.delete(map("c2"));
    hub.ok(APPLY)
        .shows("ConfigMap/acm-provision-system/c2 created");
    hub.read_only(DIFF).exits(0);
    assert_eq!(
        hub.api.get(map("c0"))["data"],
        json!({"k": "v", "more": "y"})
    );
}

#[test]
fn an_object_that_is_not_ours_is_neither_forced_nor_claimed() {
    let hub = TestHub::bare();
    hub.api
        .put("{apiVersion: v1, kind: ConfigMap, metadata: {name: c0}, data: {k: theirs}}");
    hub.write("m/c.yaml", config_maps(1));
    hub.run(&format!("{APPLY} --system-namespace default"))
        .exits(3)
        .says("--force-conflicts");
    assert_eq!(
        hub.api.get(CONFIG_MAP.id("default", "c0"))["data"]["k"],
        "theirs"
    );
    hub.ok(&format!(
        "{APPLY} --system-namespace default --force-conflicts"
    ));
    let map = hub.api.get(CONFIG_MAP.id("default", "c0"));
    assert_eq!(
        (&map["data"]["k"], &map["metadata"]["labels"]),
        (&json!("v"), &Value::Null)
    );
}

#[test]
fn a_user_needs_rights_only_to_what_they_apply() {
    let hub = TestHub::bare();
    hub.write("m/c.yaml", config_maps(20));
    let apply = format!("{APPLY} --system-namespace default --as alice");
    hub.read_only(&apply)
        .exits(3)
        .says("cannot get resource \"configmaps\"");
    hub.api.allow(
        "alice",
        Some("default"),
        json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]),
    );
    hub.run(&apply)
        .exits(3)
        .says("cannot patch resource \"configmaps\"");
    hub.api.allow(
        "alice",
        Some("default"),
        json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create", "patch"]}]),
    );
    hub.ok(&apply).says("20 created");
    hub.read_only(&apply).exits(0).says("20 unchanged");
}
