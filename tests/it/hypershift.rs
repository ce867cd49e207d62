//! HyperShift's ways that the contract suite cannot show, since its controllers cannot run here. The
//! tests report what its source says that they would.

use crate::support::*;

const KUBEVIRT: &str = "platform: {kubevirt: {}}";

fn state(home: &Home, keys: &str) -> Id {
    let entry = format!("{{<<: {{version: 4.20.1}}, clusterName: h, {keys}}}");
    home.write(
        "v.yaml",
        format!("managedClusterGroups: {{g: {{hostedClusters: {{h: {entry}}}}}}}"),
    );
    HOSTED_CLUSTER.id("g-fleet", "h")
}

fn come_up(api: &Api, id: &Id) {
    let history = json!({"history": [{"state": "Completed", "version": "4.20.1"}]});
    api.set_status(id.clone(), json!({"conditions": [condition("Available", "True", "AsExpected", "")], "version": history}));
    let ready = json!({"replicas": 3, "version": "4.20.1", "conditions": [condition("Ready", "True", "AsExpected", "")]});
    api.set_status(NODE_POOL.id(&id.namespace, &id.name), ready);
    api.join(&[&id.name]);
}

fn support(api: &Api, minors: Value) {
    api.create(NAMESPACE.named("hypershift"), json!({}));
    let data = json!({"supported-versions": json!({"versions": minors}).to_string()});
    api.create(
        CONFIG_MAP.id("hypershift", "supported-versions"),
        json!({"data": data}),
    );
}

#[test]
fn a_cluster_in_a_cloud_is_told_to_clean_up_before_it_is_deleted_unless_someone_chose() {
    let hub = TestHub::new();
    let told = |name: &str, platform: &str, annotations: Value| {
        let id = HOSTED_CLUSTER.id("default", name);
        let meta = json!({"finalizers": ["example.com/hold"], "annotations": annotations});
        hub.api.create(
            id.clone(),
            json!({"metadata": meta, "spec": {"platform": {"type": platform}}}),
        );
        let _delete = hub.start(&format!("cluster delete {name} --yes"));
        eventually("the delete", || {
            hub.api.get(id.clone())["metadata"]["deletionTimestamp"].is_string()
        });
        hub.api.get(id)["metadata"]["annotations"][labels::CLEAN_CLOUD].take()
    };
    assert_eq!(told("a", "AWS", json!({})), "true");
    assert_eq!(told("b", "Azure", json!({})), "true");
    assert_eq!(
        told("c", "AWS", json!({labels::CLEAN_CLOUD: "false"})),
        "false"
    );
    assert_eq!(told("d", "KubeVirt", json!({})), Value::Null);
}

#[test]
fn an_agent_cluster_gets_its_role_and_shows_no_twin() {
    let hub = TestHub::new();
    let id = state(
        &hub,
        "baseDomain: example.com, platform: {agent: {agentNamespace: hosts}}",
    );
    hub.ok("apply -f v.yaml");
    let role = ROLE.id("hosts", "capi-provider-role");
    let rule = json!({"apiGroups": ["agent-install.openshift.io"], "resources": ["agents"], "verbs": ["*"]});
    assert_eq!(hub.api.get(role.clone())["rules"], json!([rule]));

    come_up(&hub.api, &id);
    hub.api.create(NAMESPACE.named("g-fleet-h"), json!({}));
    hub.api
        .create(CLUSTER_DEPLOYMENT.id("g-fleet-h", "h"), json!({"spec": {}}));
    let rows = hub.json("status");
    assert_eq!(
        [&rows[0]["kind"], &rows[0]["state"], &rows[1]],
        [&json!("HostedCluster"), &json!("ready"), &Value::Null]
    );
    // Other clusters' Agents may be in that namespace.
    hub.ok("cluster delete h --yes");
    assert!(hub.api.has(role));
}

#[test]
fn only_releases_that_hypershift_takes_and_the_workers_can_run_are_used() {
    let hub = TestHub::new();
    support(&hub.api, json!(["4.20", "4.19"]));
    state(&hub, &format!("{KUBEVIRT}, version: 4.21.0"));
    hub.read_only("apply -f v.yaml")
        .exits(2)
        .says("v.yaml:1: this hub's HyperShift does not take OpenShift 4.21.0")
        .says("4.20, 4.19");

    let id = state(&hub, KUBEVIRT);
    hub.ok("apply -f v.yaml");
    come_up(&hub.api, &id);
    for release in ["4.20.2-aarch64", "4.20.3-x86_64", "4.21.0-multi"] {
        let image = format!("quay.io/openshift-release-dev/ocp-release:{release}");
        hub.api.create(
            CLUSTER_IMAGE_SET.named(&format!("img{}", release.replace('_', "-"))),
            json!({"spec": {"releaseImage": image}}),
        );
    }
    let is_offered = |version: &str| {
        let ran = hub.run(&format!("upgrade run h --to {version} --dry-run"));
        ran.code == Some(0)
    };
    assert_eq!(
        ["4.20.2", "4.20.3", "4.21.0"].map(is_offered),
        [false, true, false]
    );
    hub.api.patch(
        NODE_POOL.id("g-fleet", "h"),
        json!({"spec": {"arch": "arm64"}}),
    );
    assert_eq!(
        ["4.20.2", "4.20.3", "4.21.0"].map(is_offered),
        [true, false, false]
    );
}

#[test]
fn a_corrected_version_reaches_a_cluster_that_never_came_up() {
    let hub = TestHub::new();
    let id = state(&hub, &format!("{KUBEVIRT}, version: 4.20.999"));
    hub.ok("apply -f v.yaml");
    hub.api.set_status(id.clone(), json!({"conditions": [condition("ValidReleaseImage", "False", "InvalidImage", "manifest unknown")]}));
    state(&hub, KUBEVIRT);
    hub.ok("apply -f v.yaml --yes");
    for id in [id, NODE_POOL.id("g-fleet", "h")] {
        assert_eq!(
            hub.api.get(id)["spec"]["release"]["image"],
            "quay.io/openshift-release-dev/ocp-release:4.20.1-multi"
        );
    }
}

#[test]
fn a_wait_sees_a_late_secret_come_and_a_node_pool_gives_its_cause() {
    let hub = TestHub::new();
    let id = state(&hub, KUBEVIRT);
    let mut apply = hub.start("apply -f v.yaml --wait --timeout 60s");
    apply.until_it_says("waiting for Secret h-pull-secret");
    come_up(&hub.api, &id);
    hub.api
        .create(SECRET.id("g-fleet", "h-pull-secret"), json!({}));
    apply.finish().exits(0).shows("h hosted ready");

    let invalid = condition(
        "ValidPlatformImage",
        "False",
        "NoImage",
        "no AMI in this region",
    );
    hub.api.set_status(
        NODE_POOL.id("g-fleet", "h"),
        json!({"replicas": 0, "conditions": [invalid]}),
    );
    hub.ok("status")
        .shows("h hosted blocked")
        .shows("NodePool h: NoImage: no AMI in this region");
    hub.ok("cluster describe h")
        .shows("ValidPlatformImage False");
}

#[test]
fn a_guest_on_the_hubs_own_ranges_is_refused_and_so_is_a_namespace_that_it_would_take() {
    let hub = TestHub::new();
    let on = |range: &str| {
        state(
            &hub,
            &format!("{KUBEVIRT}, networking: {{serviceNetwork: [{range}]}}"),
        )
    };
    on("172.30.0.0/16");
    hub.ok("validate -f v.yaml")
        .says("overlaps a default hub's 172.30.0.0/16");

    let schema = json!({"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    hub.write(
        "crd.json",
        acm_provision::api::templates::crd(OPENSHIFT_NETWORK, schema)
            .body
            .to_string(),
    );
    hub.ok("apply --additional-system-manifests crd.json");
    hub.api.create(
        OPENSHIFT_NETWORK.named("cluster"),
        json!({"spec": {"serviceNetwork": ["172.29.0.0/16"]}}),
    );
    on("172.29.8.0/24");
    hub.read_only("apply -f v.yaml")
        .exits(2)
        .says("v.yaml:1: 172.29.8.0/24 of h overlaps the hub's own 172.29.0.0/16");

    on("172.30.0.0/16");
    hub.read_only("plan -f v.yaml").exits(1).hides("overlaps");
    hub.api.create(NAMESPACE.named("g-fleet-h"), json!({}));
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("needs the namespace g-fleet-h for itself");
}

#[test]
fn an_azure_cluster_without_a_dns_zone_is_told_what_that_means() {
    let home = Home::new();
    let file = std::fs::read_to_string(repository("tests/fixtures/every-platform.yaml")).unwrap();
    home.write("v.yaml", &file);
    home.ok("validate -f v.yaml")
        .says("State `dns.publicZoneID`");
    let zone = "        dns: {publicZoneID: zone}\n        serviceAccountSigningKey";
    home.write(
        "v.yaml",
        file.replace("        serviceAccountSigningKey", zone),
    );
    home.ok("validate -f v.yaml").hides("dns.publicZoneID");
}
