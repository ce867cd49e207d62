//! Applying a values file to a hub.

use crate::support::*;

const PULL_SECRET: &str = r#"{"auths": {"registry.example.com": {"auth": "cHVsbDpzZWNyZXQ="}}}"#;

pub fn pool(extra: &str) -> String {
    let pool =
        "openshiftVersion: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}";
    format!(
        "managedClusterGroups:\n  g:\n    clusterPools:\n      p: {{<<: {{{pool}}}, {extra}}}\n"
    )
}

/// Stores `aws-prod`, whose secret key is `hunter2`.
pub fn create_credential(home: &Home, flags: &str) -> Ran {
    home.write(
        "aws",
        "[other]\naws_access_key_id = no\n[default]\r\naws_access_key_id = AKIA\r\naws_secret_access_key = hunter2\r\n",
    );
    home.write("pull.json", PULL_SECRET);
    home.run(&format!(
        "credentials create aws-prod --provider aws --login-file aws --pull-secret-file pull.json {flags}"
    ))
}

#[test]
fn an_installed_cluster_is_scaled_and_otherwise_left_as_hive_has_it() {
    let hub = TestHub::new();
    let apply = |extra: &str| {
        hub.write("v.yaml", values("g", "", &[("a", extra)]));
        hub.run("apply -f v.yaml")
    };
    apply("")
        .exits(0)
        .says("1 cluster will run, on 6 machines")
        .says("could not check");
    hub.api.finish_install("a");
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("a"),
        json!({"spec": {"powerState": "Hibernating"}}),
    );
    let installed = hub.api.get(CLUSTER_DEPLOYMENT.named("a"));
    hub.read_only("apply -f v.yaml").exits(0);

    apply("openshiftVersion: 4.20.2")
        .exits(0)
        .says("upgrade run a --to 4.20.2");
    apply("baseDomain: example.org")
        .exits(2)
        .says("v.yaml:5: `baseDomain` of a differs");
    apply("controlPlane: {replicas: 1}")
        .exits(2)
        .says("`controlPlane` of a differs");
    apply("workers: {replicas: 7}").exits(0);
    assert_eq!(
        hub.api.get(MACHINE_POOL.id("a", "a-worker"))["spec"]["replicas"],
        7
    );
    assert_eq!(hub.api.get(CLUSTER_DEPLOYMENT.named("a")), installed);

    hub.write("v.yaml", values("h", "", &[("a", "")]));
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("a: workers 7 → 3; move from set g to set h")
        .says("--yes");
    hub.write(
        "v.yaml",
        "managedClusterGroups: {h: {hostedClusters: {x: {clusterName: a, version: 4.20.1, platform: {kubevirt: {}}}}}}",
    );
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("ClusterDeployment/a/a is another cluster of this name");
    assert!(hub.api.list(HOSTED_CLUSTER).is_empty());
}

#[test]
fn what_the_chart_made_gets_no_twin_and_adoption_replaces_nothing() {
    let hub = TestHub::new();
    let platform =
        json!({"aws": {"region": "us-east-1", "credentialsSecretRef": {"name": "theirs"}}});
    let release = json!({"name": "img4.20.1-multi-appsub"});
    let (cluster, pool_id) = (
        CLUSTER_DEPLOYMENT.named("c-g"),
        CLUSTER_POOL.id("default", "p-g"),
    );
    hub.api.create(NAMESPACE.named("c-g"), json!({}));
    let spec = json!({"baseDomain": "example.com", "clusterName": "c-g", "platform": platform, "provisioning": {"imageSetRef": release}, "installed": true});
    hub.api.create(cluster.clone(), json!({"spec": spec}));
    hub.api.create(
        MANAGED_CLUSTER.named("c-g"),
        json!({"metadata": {"labels": {labels::CLUSTER_SET: "g"}}, "spec": {"hubAcceptsClient": true}}),
    );
    let spec = json!({"baseDomain": "example.com", "size": 2, "runningCount": 2, "platform": platform, "imageSetRef": release});
    hub.api.create(
        pool_id.clone(),
        json!({"metadata": {"labels": {labels::CLUSTER_SET: "g"}}, "spec": spec}),
    );
    hub.api.create(
        CLUSTER_CLAIM.id("default", "one-g"),
        json!({"spec": {"clusterPoolName": "p-g"}}),
    );
    let theirs = || [cluster.clone(), pool_id.clone()].map(|id| hub.api.get(id));
    let before = theirs();

    let entry =
        "{openshiftVersion: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}}";
    hub.write(
        "v.yaml",
        format!(
            "{}    clusterDeployments: {{c: {entry}}}\nfleetName: f\n",
            pool("clusters: [one]")
        ),
    );
    hub.ok("apply -f v.yaml --prune -y")
        .says("ClusterPool/default/p-g exists and is not ours")
        .says("ClusterDeployment/c-g/c-g exists");
    assert_eq!(theirs(), before);

    hub.read_only("apply -f v.yaml --adopt")
        .exits(3)
        .says("c-g: take over from the tool that made it");
    hub.ok("apply -f v.yaml --adopt --yes");
    hub.read_only("apply -f v.yaml").exits(0);
    for (before, after) in before.iter().zip(theirs()) {
        assert_eq!(after["metadata"]["labels"][labels::MANAGED], "true");
        for field in [
            "size",
            "runningCount",
            "platform",
            "baseDomain",
            "imageSetRef",
            "provisioning",
            "installConfigSecretTemplateRef",
            "installed",
        ] {
            assert_eq!(after["spec"][field], before["spec"][field], "{field}");
        }
    }
    let counts = [
        CLUSTER_DEPLOYMENT,
        CLUSTER_POOL,
        CLUSTER_CLAIM,
        MACHINE_POOL,
    ]
    .map(|kind| hub.api.list(kind).len());
    assert_eq!(counts, [1, 1, 1, 0]);
}

#[test]
fn argo_running_the_chart_needs_a_yes() {
    let hub = TestHub::new();
    let schema = json!({"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    hub.write(
        "argo.json",
        acm_provision::api::templates::crd(ARGO_APPLICATION, schema)
            .body
            .to_string(),
    );
    hub.ok("apply --additional-system-manifests argo.json");
    hub.api.create(
        ARGO_APPLICATION.id("default", "acm"),
        json!({"spec": {"sources": [{"chart": "acm"}]}}),
    );
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("Argo CD runs the ACM chart");
}

#[test]
fn an_edit_that_replaces_spares_says_so_and_asks() {
    let hub = TestHub::new();
    hub.write("v.yaml", pool("size: 1, clusters: [a, b]"));
    hub.ok("apply -f v.yaml")
        .says("2 clusters will run, on 12 machines; 1 pool spare");
    for spare in ["p-g-abcde", "p-g-going"] {
        hub.api.create(NAMESPACE.named(spare), json!({}));
        hub.api.create(
            CLUSTER_DEPLOYMENT.named(spare),
            json!({
                "metadata": {"finalizers": ["hive.openshift.io/deprovision"]},
                "spec": {"clusterPoolRef": {"namespace": "g-fleet", "poolName": "p-g"}},
            }),
        );
    }
    hub.api.delete(CLUSTER_DEPLOYMENT.named("p-g-going"));
    hub.write("v.yaml", pool("clusters: [a, b], openshiftVersion: 4.20.2"));
    hub.read_only("diff -f v.yaml")
        .exits(1)
        .shows("pool p-g: 1 spare replaced, because its version changes");
    hub.read_only("apply -f v.yaml").exits(3);
    hub.ok("apply -f v.yaml --yes");
    assert_eq!(
        hub.api.get(CLUSTER_POOL.id("g-fleet", "p-g"))["spec"]["size"],
        1
    );
}

#[test]
fn preflight_names_what_the_hub_or_the_user_lacks() {
    let hub = TestHub::bare();
    hub.write("v.yaml", values("g", "credentials: aws-prod", &[("a", "")]));
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("does not serve clusterdeployments.hive.openshift.io");
    hub.read_only("bootstrap")
        .exits(3)
        .says("is not OpenShift")
        .says("--local");
    hub.add_kinds();
    hub.read_only("apply -f v.yaml")
        .exits(3)
        .says("v.yaml:3: the credential default/aws-prod does not exist");
    create_credential(&hub, "").exits(0);
    hub.api.allow(
        "alice",
        None,
        json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]),
    );
    hub.read_only("apply -f v.yaml --as alice")
        .exits(3)
        .says("managedclustersets.cluster.open-cluster-management.io/join for `g`")
        .says("/bind for `g`")
        .says("may not patch managedclusters");
    hub.api.patch(
        SECRET.id("default", "aws-prod"),
        json!({"data": {"aws_access_key_id": ""}}),
    );
    hub.read_only("diff -f v.yaml")
        .exits(3)
        .says("has no value for aws_access_key_id");
    hub.ok("credentials list")
        .shows("default aws-prod aws aws_access_key_id");
}

#[test]
fn the_external_secret_version_is_the_hubs() {
    let hub = TestHub::new();
    hub.api.delete(CRD.named(&EXTERNAL_SECRET.resource()));
    eventually("the CRD goes", || {
        !hub.api.has(CRD.named(&EXTERNAL_SECRET.resource()))
    });
    let older = acm_provision::api::Kind {
        version: "v1beta1",
        ..EXTERNAL_SECRET
    };
    let schema = json!({"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    hub.write(
        "older.json",
        acm_provision::api::templates::crd(older, schema)
            .body
            .to_string(),
    );
    hub.write(
        "v.yaml",
        values("g", "", &[("a", "awsKeyPath: secret/data/hub/other")]),
    );
    hub.ok("apply -f v.yaml --additional-system-manifests older.json");
    assert_eq!(
        hub.api.get(older.id("a", "a-creds"))["spec"]["data"][0]["remoteRef"]["key"],
        "secret/data/hub/other"
    );
}

#[test]
fn credentials_reach_the_hub_and_no_output() {
    let hub = TestHub::new();
    let quiet = |ran: Ran| {
        ["hunter2", "aHVudGVyMg", "cHVsbDpzZWNyZXQ"]
            .into_iter()
            .fold(ran, Ran::hides)
    };
    quiet(create_credential(&hub, "-v 9").exits(0));
    hub.write("password", "hunter2\n");
    hub.write("ca.pem", CERTIFICATE);
    let vsphere = "--provider vsphere --pull-secret-file pull.json --from-literal username=me --from-file password=password";
    quiet(
        hub.run(&format!("credentials create lab {vsphere}"))
            .exits(2)
            .says("cacertificate is missing"),
    );
    quiet(hub.ok(&format!(
        "credentials create lab {vsphere} --from-file cacertificate=ca.pem -o yaml"
    )));
    let site = "vCenter: vc, datacenter: dc, cluster: c, defaultDatastore: d, network: net, apiVIPs: [10.0.0.2], ingressVIPs: [10.0.0.3]";
    let entry = format!(
        "{{version: 4.20.1, baseDomain: example.com, credentials: lab, platform: {{vsphere: {{{site}}}}}}}"
    );
    hub.write(
        "v.yaml",
        format!(
            "{}    clusterDeployments: {{v: {entry}}}\n",
            pool("credentials: aws-prod")
        ),
    );

    let relay = Relay::new(&hub, |_, request| {
        (request.method == "PATCH" && request.uri.path().ends_with("/secrets/v-g-creds"))
            .then(|| Fault::status(422, "no to hunter2, which is aHVudGVyMg=="))
    });
    quiet(
        hub.run(&format!("apply -f v.yaml -v 9 {}", relay.flags))
            .exits(3)
            .says("no to ***"),
    );
    quiet(
        hub.ok("render -f v.yaml")
            .says("that would hold a credential"),
    );
    let loudest = |line: &str, code: i32| quiet(hub.run(&format!("{line} -v 9"))).exits(code);
    let parsed = |ran: Ran| documents(&ran.out).remove(0);
    let action_on_the_login = |ran: Ran| {
        let result = parsed(ran);
        let mut changes = result["changes"].as_array().unwrap().iter();
        let login = changes.find(|change| change["object"] == "Secret/v-g/v-g-creds");
        login.expect("the login is among the changes")["action"].clone()
    };
    loudest("diff -f v.yaml", 1).shows(r#"+ password: "***""#);
    assert_eq!(
        action_on_the_login(loudest("diff -f v.yaml -o json", 1)),
        "created"
    );
    assert_eq!(
        action_on_the_login(loudest("apply -f v.yaml -o json", 0)),
        "created"
    );
    let status = parsed(loudest("status -o yaml", 0));
    assert_eq!(
        [0, 1].map(|row| [&status[row]["name"], &status[row]["platform"]]),
        [["v-g", "vsphere"], ["p-g", "aws"]]
    );
    loudest("cluster describe v-g", 0).shows("State: pending");
    let credentials = parsed(loudest("credentials list -A -o json", 0));
    assert_eq!(
        [0, 1].map(|row| [&credentials[row]["name"], &credentials[row]["provider"]]),
        [["aws-prod", "aws"], ["lab", "vsphere"]]
    );
    assert_eq!(
        decoded(
            &hub.api.get(SECRET.id("g-fleet", "p-g-creds")),
            "aws_secret_access_key"
        ),
        "hunter2"
    );
    let config = documents(&decoded(
        &hub.api.get(SECRET.id("v-g", "v-g-install-config")),
        "install-config.yaml",
    ))
    .remove(0);
    assert_eq!(
        config["platform"]["vsphere"]["vcenters"][0]["password"],
        "hunter2"
    );
    assert_eq!(
        hub.api.get(CLUSTER_POOL.id("g-fleet", "p-g"))["spec"]["platform"]["aws"]["credentialsSecretRef"]
            ["name"],
        "p-g-creds"
    );
}

#[test]
fn a_dry_run_of_any_command_writes_nothing() {
    let hub = TestHub::new();
    hub.write(
        "v.yaml",
        of_fleet(
            "f",
            values(
                "g",
                "",
                &[("a", ""), ("b", "template: aws-standalone-cp-4-20")],
            ),
        ),
    );
    hub.write("m.yaml", crate::manifests::config_maps(1));
    let dry = |line: &str| hub.read_only(&format!("{line} --dry-run --yes")).exits(0);
    dry("bootstrap -f v.yaml --additional-system-manifests m.yaml")
        .shows("ClusterDeployment/b/b created (dry run)");
    dry("management-cluster create -f v.yaml").shows("Namespace/tkg-system created");
    dry(&format!(
        "management-cluster create -e -f {}",
        repository("examples/mc.yaml")
    ));
    dry(&format!(
        "e2e --config {} --local",
        repository("examples/e2e.yaml")
    ));
    hub.ok("bootstrap -f v.yaml --wait=false");
    hub.api.finish_install("a");
    hub.ok("clusterset create other");
    hub.ok("clusterset grant g --to-user alice --yes");
    hub.api
        .delete(CLUSTER_TEMPLATE.id("default", "gcp-standalone-cp-4-19"));
    hub.write("v.yaml", of_fleet("f", values("g", "", &[("c", "")])));
    assert_eq!(
        hub.writes(|| drop(create_credential(&hub, "--dry-run").exits(0))),
        [""; 0]
    );
    for line in [
        "apply -f v.yaml --prune --additional-system-manifests m.yaml",
        "cluster create new --template aws-standalone-cp-4-20 --region us-east-1 --base-domain example.com",
        "cluster hibernate a",
        "cluster resume a",
        "cluster delete a",
        "clusterset create new",
        "clusterset delete g --force",
        "clusterset add other a",
        "clusterset remove g a",
        "clusterset bind g",
        "clusterset unbind g g-fleet",
        "clusterset grant g --role admin --to-group sre",
        "clusterset revoke g --to-user alice",
        "template sync",
        "upgrade run a --to 4.20.2",
        "local start",
    ] {
        dry(line);
    }
    assert!(!hub.path("state").exists());
}
