//! Manifests as people publish, export and hand them over.

use acm_provision::api::{Id, Kind};

use crate::support::*;

const SYSTEM: &str = "acm-provision-system";
const APPLY: &str = "apply --additional-system-manifests m";
const DIFF: &str = "diff --additional-system-manifests m";

fn manifest(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

fn job(image: &str, more: &str) -> String {
    let pod =
        format!("{{spec: {{restartPolicy: Never, containers: [{{name: c, image: '{image}'}}]}}}}");
    manifest(
        "batch/v1",
        "Job",
        "name: seed",
        &format!("spec: {{template: {pod}, {more}}}"),
    )
}

fn web(container: &str) -> String {
    let pod = format!(
        "{{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: c, {container}}}]}}}}"
    );
    manifest(
        "apps/v1",
        "Deployment",
        "name: web",
        &format!("spec: {{replicas: 1, selector: {{matchLabels: {{a: b}}}}, template: {pod}}}"),
    )
}

fn deployment() -> Id {
    Kind::new("apps/v1", "Deployment", "deployments", true).id(SYSTEM, "web")
}

fn hub_with_a_node() -> TestHub {
    let hub = TestHub::bare();
    hub.api.create(NODE.named("n"), json!({}));
    hub
}

#[test]
fn an_object_may_name_any_namespace_that_exists() {
    let hub = TestHub::bare();
    let maps = ["kube-system", "elsewhere"]
        .map(|it| manifest("v1", "ConfigMap", &format!("name: c, namespace: {it}"), ""));
    hub.write("m/a.yaml", maps.concat());
    hub.ok("validate --additional-system-manifests m")
        .says("do not define them: elsewhere");
    hub.read_only(APPLY)
        .exits(2)
        .says("m/a.yaml:4: ConfigMap/elsewhere/c names a namespace that is neither");
    hub.api.create(NAMESPACE.named("elsewhere"), json!({}));
    hub.ok(APPLY).says("2 created");
    assert!(hub.api.has(CONFIG_MAP.id("kube-system", "c")));
}

fn write_kustomization(home: &Home) {
    home.write(
        "m/app/kustomization.yaml",
        "namePrefix: prod-\nresources: [map.yaml]\n",
    );
    home.write("m/app/map.yaml", manifest("v1", "ConfigMap", "name: c", ""));
    home.write("m/app/unlisted.yaml", "not: a manifest");
}

#[test]
#[ignore = "needs kubectl"]
fn a_kustomization_is_built_by_kustomize() {
    let home = Home::new();
    write_kustomization(&home);
    let objects = documents(&home.ok("render --additional-system-manifests m").out);
    let names: Vec<_> = objects.iter().map(|it| &it["metadata"]["name"]).collect();
    assert_eq!(names, [SYSTEM, "prod-c"]);
    home.write("m/app/kustomization.yaml", "resources: [gone.yaml]\n");
    home.run("render --additional-system-manifests m")
        .exits(2)
        .says("m/app: kustomize cannot build")
        .says("gone.yaml");
}

#[test]
fn without_kustomize_a_kustomization_is_refused() {
    let mut home = Home::new();
    write_kustomization(&home);
    home.environment
        .push(("PATH", home.path("nothing").display().to_string()));
    home.run("validate --additional-system-manifests m")
        .exits(2)
        .says("neither kustomize nor kubectl is on PATH");
}

#[test]
fn a_stuck_rollout_is_not_ready_and_one_past_its_deadline_fails_at_once() {
    let hub = hub_with_a_node();
    hub.write("m/a.yaml", web("image: broken"));
    hub.run(&format!("{APPLY} -t 1s")).exits(4);
    let stuck = json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
    hub.api.set_status(deployment(), stuck);
    hub.run(&format!("{APPLY} -t 2s"))
        .exits(4)
        .says("1 old pod has yet to go");
    let late = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded", "message": "web-1 timed out"});
    hub.api
        .set_status(deployment(), json!({"conditions": [late]}));
    hub.run(APPLY)
        .exits(3)
        .says("ProgressDeadlineExceeded: web-1 timed out");
}

#[test]
fn a_job_that_its_ttl_removes_counts_by_how_it_ended_and_succeeds_once() {
    let hub = hub_with_a_node();
    let id = || JOB.id(SYSTEM, "seed");
    let apply_until = |ends: [&str; 2]| {
        let apply = hub.start(APPLY);
        eventually("the Job is written", || hub.api.has(id()));
        let time = "2027-01-01T00:00:00Z";
        let conditions = ends.map(|end| json!({"type": end, "status": "True", "reason": "Why"}));
        let completed = (ends[1] == "Complete").then_some(time);
        hub.api.set_status(
            id(),
            json!({"startTime": time, "completionTime": completed, "conditions": conditions}),
        );
        hub.api.delete(id());
        apply.finish()
    };
    hub.write("m/a.yaml", job("seed:1", "ttlSecondsAfterFinished: 0"));
    apply_until(["FailureTarget", "Failed"])
        .exits(3)
        .says("seed: Why");
    apply_until(["SuccessCriteriaMet", "Complete"]).exits(0);
    hub.read_only(APPLY).exits(0).says("2 unchanged");
    hub.write("m/a.yaml", job("seed:2", "ttlSecondsAfterFinished: 0"));
    hub.read_only(DIFF).exits(1).shows("seed:2");
}

#[test]
fn a_jobs_new_image_is_refused_in_few_words_before_any_write() {
    let hub = TestHub::bare();
    hub.write("m/a.yaml", job("seed:1", "suspend: true"));
    hub.ok(APPLY);
    hub.write(
        "m/a.yaml",
        job("seed:2", "suspend: true") + &manifest("v1", "ConfigMap", "name: c", ""),
    );
    let ran = hub
        .read_only(APPLY)
        .exits(3)
        .says("`spec.template` cannot change once the Job exists");
    ran.says("Give it a new name").hides("Invalid value");
}

#[test]
fn fields_that_a_controller_owns_are_left_to_it() {
    let hub = TestHub::bare();
    let role = manifest(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "name: all",
        "rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}",
    );
    let trust = manifest(
        "v1",
        "ConfigMap",
        "name: trust, labels: {config.openshift.io/inject-trusted-cabundle: 'true'}",
        "data: {ca-bundle.crt: ''}",
    );
    let scaler = manifest(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "name: web",
        "spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}",
    );
    hub.write(
        "m/a.yaml",
        [role, trust, scaler, web("image: web")].concat(),
    );
    hub.ok(APPLY);
    let rules = json!([{"apiGroups": [""], "resources": ["events"], "verbs": ["get"]}]);
    hub.api
        .patch(CLUSTER_ROLE.named("all"), json!({"rules": rules}));
    hub.api.patch(
        CONFIG_MAP.id(SYSTEM, "trust"),
        json!({"data": {"ca-bundle.crt": "injected"}}),
    );
    hub.read_only(APPLY).exits(0);
    hub.api
        .patch(deployment(), json!({"spec": {"replicas": 5}}));
    hub.ok(APPLY);
    assert_eq!(hub.api.get(deployment())["spec"]["replicas"], 5);
    hub.read_only(DIFF).exits(0);
}

#[test]
fn an_object_that_was_saved_from_a_cluster_applies_and_can_be_edited() {
    let hub = TestHub::bare();
    let saved = "name: c, resourceVersion: '48', uid: 0b0e4a52-1111-4222-8333-444455556666, managedFields: [{manager: old}]";
    for site in ["one", "two"] {
        hub.write(
            "m/a.yaml",
            manifest("v1", "ConfigMap", saved, &format!("data: {{site: {site}}}")),
        );
        hub.ok(APPLY);
        assert_eq!(
            hub.api.get(CONFIG_MAP.id(SYSTEM, "c"))["data"]["site"],
            site
        );
    }
    hub.read_only(APPLY).exits(0);
}

#[test]
#[ignore = "needs kubectl"]
fn a_field_that_plain_kubectl_apply_wrote_can_be_removed_once_a_manifest_has_had_it() {
    let hub = TestHub::bare();
    let write = |data: &str, env: &str| {
        let map = manifest("v1", "ConfigMap", "name: c", &format!("data: {{{data}}}"));
        hub.write("m/a.yaml", map + &web(&format!("image: web, env: [{env}]")));
    };
    write("keep: a, retired: b, theirs: c", "{name: OLD, value: a}");
    hub.kubectl(&format!("create namespace {SYSTEM}"));
    hub.kubectl(&format!("apply -n {SYSTEM} -f m"));
    write("keep: a, retired: b", "{name: OLD, value: a}");
    hub.ok(APPLY);
    hub.read_only(APPLY).exits(0);
    write("keep: z", "{name: NEW, value: a}");
    hub.read_only(DIFF).exits(1).shows("retired");
    hub.ok(APPLY);
    assert_eq!(
        hub.api.get(CONFIG_MAP.id(SYSTEM, "c"))["data"],
        json!({"keep": "z", "theirs": "c"})
    );
    let container = &hub.api.get(deployment())["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["env"], json!([{"name": "NEW", "value": "a"}]));
    hub.read_only(APPLY).exits(0);
}

#[test]
fn what_the_server_would_refuse_half_way_is_refused_at_its_line() {
    let home = Home::new();
    for (text, cause) in [
        (
            web("image: web, env: [{name: A},\n {name: A}]"),
            "m/a.yaml:3: `A` is in `env` twice",
        ),
        (
            web("image: web, ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]"),
            "`80/TCP` is in `ports` twice",
        ),
        (
            manifest(
                "v1",
                "Secret",
                "name: s",
                "stringData: {a: 'ENC[x]'},\n sops: {mac: 'ENC[y]'}",
            ),
            "m/a.yaml:3: this document is still encrypted with SOPS",
        ),
        (
            manifest("'ENC[a]'", "'ENC[b]'", "", "sops: {mac: 'ENC[y]'}"),
            "still encrypted with SOPS",
        ),
    ] {
        home.write("m/a.yaml", text);
        home.run("validate --additional-system-manifests m")
            .exits(2)
            .says(cause);
    }
}

#[test]
fn what_would_be_stored_and_not_work_gets_a_notice() {
    let hub = TestHub::bare();
    let group = |name: &str| {
        manifest(
            "operators.coreos.com/v1",
            "OperatorGroup",
            &format!("name: {name}"),
            "",
        )
    };
    let subjects = "roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: ctl, namespace: app}]";
    let binding = manifest(
        "rbac.authorization.k8s.io/v1",
        "ClusterRoleBinding",
        "name: ctl",
        subjects,
    );
    hub.write(
        "m/a.yaml",
        [
            manifest("v1", "ServiceAccount", "name: ctl", ""),
            binding,
            group("one"),
            group("two"),
        ]
        .concat(),
    );
    hub.ok("validate --additional-system-manifests m")
        .says("m/a.yaml:4: this binding names the account `ctl` in `app`")
        .says("m/a.yaml:8: OperatorGroup/acm-provision-system/two is a second OperatorGroup");

    let versions =
        "[{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";
    let spec = format!(
        "spec: {{group: operators.coreos.com, scope: Namespaced, names: {{kind: OperatorGroup, plural: operatorgroups}}, versions: {versions}}}"
    );
    let definition = manifest(
        "apiextensions.k8s.io/v1",
        CRD.name,
        "name: operatorgroups.operators.coreos.com",
        &spec,
    );
    hub.write("m/a.yaml", definition + &group("one"));
    hub.ok(APPLY).hides("second OperatorGroup");
    hub.write("m/a.yaml", group("two"));
    hub.ok(APPLY)
        .says("is a second OperatorGroup, beside `one`");
}
