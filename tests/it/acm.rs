//! Installing ACM, with the test in the part of OLM and of ACM's operator.

use crate::support::*;

#[test]
#[ignore = "needs the upstream CRDs"]
fn acm_is_installed_through_a_late_crd_a_late_webhook_and_a_stuck_component() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|name| name.contains("operators.coreos.com"));
    let (api, home) = (&hub.api, "open-cluster-management");
    ["openshift-marketplace", home]
        .iter()
        .for_each(|name| api.create(NAMESPACE.named(name), json!({})));
    api.create(
        OPERATOR_GROUP.id(home, "theirs"),
        json!({"spec": {"targetNamespaces": [home]}}),
    );
    let acm = "acm: {mch_spec: {availabilityConfig: Basic}, mce_operator: {source: mirror}}\n";
    hub.write("v.yaml", format!("{acm}{}", values("g", "", &[("a", "")])));
    let bootstrap = "bootstrap -f v.yaml --wait=false";
    hub.read_only(bootstrap)
        .exits(3)
        .says("the hub: install Red Hat ACM");
    hub.read_only(&format!("{bootstrap} --dry-run")).exits(0);

    // The operator's webhook is registered, and nothing serves it yet.
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let rule = json!({"apiGroups": [MULTI_CLUSTER_HUB.group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["multiclusterhubs"]});
    let webhook = json!({"name": "mch.example.com", "clientConfig": {"url": format!("https://{closed}")}, "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"]});
    api.create(
        VALIDATING_WEBHOOK.named("mch"),
        json!({"webhooks": [webhook]}),
    );

    let mut install = hub.start(&format!("{bootstrap} --yes -vv"));
    install.until_it_says("OLM has not installed it yet");
    assert_eq!(api.names(OPERATOR_GROUP), ["theirs"]);
    assert_eq!(
        api.get(SUBSCRIPTION.id(home, "advanced-cluster-management"))["spec"]["channel"],
        Value::Null
    );
    hub.add_upstream_crds(|name| name.starts_with("multiclusterhubs"));
    install.until_it_says("500 Internal Server Error");
    api.delete(VALIDATING_WEBHOOK.named("mch"));

    let id = MULTI_CLUSTER_HUB.id(home, "multiclusterhub");
    eventually("the MultiClusterHub", || api.has(id.clone()));
    let created = api.get(id.clone());
    assert_eq!(created["spec"]["availabilityConfig"], "Basic");
    assert_eq!(
        created["metadata"]["annotations"]["installer.open-cluster-management.io/mce-subscription-spec"],
        r#"{"source":"mirror"}"#
    );
    drop(install);

    // Its APIs are served long before they work.
    hub.add_upstream_crds(|name| !name.contains("hypershift"));
    let stuck = json!({"search": {"status": "False", "type": "Available", "reason": "ImagePullBackOff", "message": "no image"}});
    api.set_status(
        id.clone(),
        json!({"phase": "Installing", "desiredVersion": "2.15.0", "components": stuck}),
    );
    hub.read_only(&format!("{bootstrap} --timeout 3s"))
        .exits(4)
        .says("search (ImagePullBackOff: no image)");

    api.set_status(
        id,
        json!({"phase": "Running", "currentVersion": "2.15.0", "components": null}),
    );
    hub.ok(bootstrap).says("skipped: hosted clusters");
    assert_eq!(api.names(CLUSTER_DEPLOYMENT), ["a"]);
    hub.read_only(bootstrap).exits(0);
}

#[test]
#[ignore = "needs the upstream CRDs"]
fn the_subscription_gets_every_key_that_the_file_states() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|name| name.contains("operators.coreos.com"));
    hub.api
        .create(NAMESPACE.named("openshift-marketplace"), json!({}));
    let keys = "name: advanced-cluster-management, namespace: acm-hub, channel: release-2.15, source: mirrored, \
                sourceNamespace: catalogs, csv: advanced-cluster-management.v2.15.1, sequence: 1";
    let state = |approval: &str| {
        let subscription = format!("{{acm: {{{keys}, installPlanApproval: {approval}}}}}");
        hub.write(
            "v.yaml",
            format!("clusterGroup: {{subscriptions: {subscription}, managedClusterGroups: []}}"),
        );
    };
    state("manual");
    hub.read_only("bootstrap -f v.yaml --yes")
        .exits(2)
        .says("v.yaml:1: ")
        .says("Write Automatic or Manual.");

    state("Manual");
    let mut install = hub.start("bootstrap -f v.yaml --yes");
    install.until_it_says("`sequence` of ACM's subscription has no effect here");
    install.until_it_says("OLM has not installed it yet");
    let id = SUBSCRIPTION.id("acm-hub", "advanced-cluster-management");
    let wanted = json!({
        "name": id.name, "channel": "release-2.15", "source": "mirrored", "sourceNamespace": "catalogs",
        "startingCSV": "advanced-cluster-management.v2.15.1", "installPlanApproval": "Manual",
    });
    assert_eq!(hub.api.get(id.clone())["spec"], wanted);
    assert_eq!(
        hub.api.get(OPERATOR_GROUP.named("acm-hub"))["spec"]["targetNamespaces"],
        json!(["acm-hub"])
    );

    hub.api.set_status(id, awaiting_approval(""));
    install.until_it_says("kubectl patch installplan -n acm-hub install-1");
}

fn awaiting_approval(installed: &str) -> Value {
    json!({
        "lastUpdated": "2027-01-01T00:00:00Z", "state": "UpgradePending", "installedCSV": installed,
        "installPlanRef": {"name": "install-1"},
        "conditions": [condition("InstallPlanPending", "True", "RequiresApproval", "")],
    })
}

#[test]
#[ignore = "needs the upstream CRDs"]
fn an_installed_operator_whose_next_version_awaits_approval_is_ready() {
    let hub = TestHub::new();
    hub.add_upstream_crds(|name| name.contains("operators.coreos.com"));
    let spec = "{name: backup, source: redhat-operators, sourceNamespace: openshift-marketplace}";
    hub.write("m.yaml", format!("{{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {{name: backup}}, spec: {spec}}}"));
    let bootstrap = "bootstrap --yes --additional-system-manifests m.yaml --timeout 3s";
    hub.ok(&format!("{bootstrap} --wait=false"));
    let id = SUBSCRIPTION.id("acm-provision-system", "backup");
    hub.api.set_status(id.clone(), awaiting_approval(""));
    hub.run(bootstrap)
        .exits(4)
        .says("its install awaits approval");
    hub.api.set_status(id, awaiting_approval("backup.v1.4.0"));
    hub.ok(bootstrap);
}
