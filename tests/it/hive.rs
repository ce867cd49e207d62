//! Hive's ways that the contract suite cannot show, since the controller needs a cloud. The tests
//! report what its source says that it would.

use crate::{fleet::pool, support::*};

fn machine_set(zone: &str, ready: u32, error: &str) -> Value {
    let mut set =
        json!({"name": format!("a-x7k2p-worker-{zone}"), "replicas": 1, "readyReplicas": ready});
    if !error.is_empty() {
        set["errorReason"] = error.into();
        set["errorMessage"] = "the type is not supported in this zone".into();
    }
    set
}

#[test]
fn workers_that_a_zone_refuses_block_the_cluster_and_are_then_kept_to_the_other_zones() {
    let hub = TestHub::new();
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.ok("apply -f v.yaml");
    hub.api.finish_install("a");
    let workers = MACHINE_POOL.id("a", "a-worker");
    let report = |error: &str| {
        let sets = [
            machine_set("us-east-1a", 1, ""),
            machine_set("us-east-1b", 1, ""),
            machine_set("us-east-1e", 0, error),
        ];
        hub.api
            .set_status(workers.clone(), json!({"machineSets": sets}));
    };
    report("");
    hub.ok("status")
        .shows("a cluster ready")
        .shows("2 of 3 workers are ready");
    // A lack of capacity passes, so it is no reason to give a zone up.
    report("InsufficientResources");
    hub.ok("plan -f v.yaml").says("a is blocked");

    report("InvalidConfiguration");
    hub.ok("cluster describe a")
        .shows("State: blocked")
        .shows("MachinePool a-worker: a-x7k2p-worker-us-east-1e: InvalidConfiguration: the type is not supported");
    hub.ok("apply -f v.yaml")
        .says("keep its workers to us-east-1a, us-east-1b");
    let confined = hub.api.get(workers.clone());
    assert_eq!(
        confined["spec"]["platform"]["aws"]["zones"],
        json!(["us-east-1a", "us-east-1b"])
    );
    assert_eq!(
        confined["metadata"]["annotations"][labels::OVERRIDE_PLATFORM],
        "true"
    );

    let invalid = condition(
        "InvalidSubnets",
        "True",
        "SubnetsNotFound",
        "no such subnet",
    );
    hub.api.set_status(
        workers,
        json!({"machineSets": null, "conditions": [invalid]}),
    );
    hub.read_only("apply -f v.yaml").exits(0);
    hub.ok("status")
        .shows("MachinePool a-worker: SubnetsNotFound: no such subnet");
}

#[test]
fn static_vsphere_hosts_get_no_machine_pool() {
    let home = Home::new();
    let host = |role: &str, n: u8| {
        format!("{{role: {role}, networkDevice: {{ipAddrs: [10.0.0.{n}/24], gateway: 10.0.0.1}}}}")
    };
    let roles = [
        "bootstrap",
        "control-plane",
        "control-plane",
        "control-plane",
        "compute",
        "compute",
        "compute",
    ];
    let hosts: Vec<_> = roles
        .into_iter()
        .zip(20..)
        .map(|(role, n)| host(role, n))
        .collect();
    let site = "vCenter: vc.example.com, datacenter: dc, cluster: c, defaultDatastore: d, network: net, apiVIPs: [10.0.0.2], ingressVIPs: [10.0.0.3]";
    let render = |more: &str| {
        home.write(
            "v.yaml",
            values(
                "g",
                "",
                &[("a", &format!("platform: {{vsphere: {{{site}, {more}}}}}"))],
            ),
        );
        home.ok("render -f v.yaml")
    };
    render("").shows("kind: MachinePool");
    render(&format!("hosts: [{}]", hosts.join(", ")))
        .hides("kind: MachinePool")
        .says("static `hosts`");
}

#[test]
fn a_private_key_is_named_only_where_the_store_may_have_one() {
    let home = Home::new();
    let key =
        "sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";
    home.write(
        "v.yaml",
        values(
            "g",
            "",
            &[
                ("bare", ""),
                ("keyed", key),
                ("path", "sshPrivateKeyPath: secret/data/k"),
            ],
        ),
    );
    let rendered = documents(&home.ok("render -f v.yaml").out);
    let deployments = rendered
        .iter()
        .filter(|it| it["kind"] == "ClusterDeployment");
    let named: Vec<_> = deployments
        .map(|it| it["spec"]["provisioning"]["sshPrivateKeySecretRef"]["name"].as_str())
        .collect();
    assert_eq!(
        named,
        [
            None,
            Some("keyed-ssh-private-key"),
            Some("path-ssh-private-key")
        ]
    );
}

#[test]
fn a_user_who_may_not_read_the_store_waits_only_if_its_external_secrets_report() {
    let hub = TestHub::new();
    let groups = [
        "",
        HIVE,
        OCM,
        "agent.open-cluster-management.io",
        "register.open-cluster-management.io",
    ];
    hub.api.allow("jo", None, json!([
        {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": [EXTERNAL_SECRET.group], "resources": ["externalsecrets"], "verbs": ["*"]},
    ]));
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.ok("apply -f v.yaml --as jo");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a"]);

    hub.write("v.yaml", values("g", "", &[("b", "")]));
    let apply = hub.start("apply -f v.yaml --as jo --timeout 8s");
    for role in ["creds", "pull-secret"] {
        let source = EXTERNAL_SECRET.id("b", format!("b-{role}"));
        eventually("the ExternalSecret", || hub.api.has(source.clone()));
        hub.api.set_status(
            source,
            json!({"conditions": [condition("Ready", "False", "SecretSyncedError", "sealed")]}),
        );
    }
    apply.finish().exits(4).says("SecretSyncedError: sealed");
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), ["a"]);
}

#[test]
fn a_pools_name_leaves_room_for_hives_ending() {
    let home = Home::new();
    let validate = |length: usize| {
        home.write(
            "v.yaml",
            pool("").replace(
                "      p:",
                &format!("      {}:", "p".repeat(length - "-g".len())),
            ),
        );
        home.run("validate -f v.yaml")
    };
    validate(48).exits(0);
    for length in [49, 54] {
        validate(length)
            .exits(2)
            .says("v.yaml:4: Hive adds 6 characters")
            .says("to 48");
    }
}

#[test]
fn a_mistyped_version_that_never_installed_has_a_way_out() {
    let hub = TestHub::new();
    let apply = |version: &str| {
        hub.write(
            "v.yaml",
            values("g", "", &[("a", &format!("openshiftVersion: {version}"))]),
        );
        hub.run("apply -f v.yaml")
    };
    apply("4.20.999").exits(0);
    let unresolved = condition(
        "InstallImagesNotResolved",
        "True",
        "JobToResolveImagesFailed",
        "",
    );
    hub.api.set_status(
        CLUSTER_DEPLOYMENT.named("a"),
        json!({"conditions": [unresolved]}),
    );
    apply("4.20.1")
        .exits(2)
        .says("v.yaml:5: a did not install at 4.20.999")
        .says("cluster delete a");
    hub.ok("cluster delete a --yes");
    apply("4.20.1").exits(0).says("OpenShift 4.20.1");
}

#[test]
fn names_and_ranges_that_upstream_derives_from_ours_collide_with_nothing() {
    let home = Home::new();
    let aws = "version: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}";
    let virt = "version: 4.20.1, platform: {kubevirt: {}}";
    let beside_hosted = |name: &str| {
        format!(
            "hostedClusters: {{h: {{{virt}}}}}, clusterDeployments: {{a: {{{aws}, clusterName: {name}}}}}"
        )
    };
    let meshed = |keys: &str| {
        format!(
            "submariner: {{enabled: true, globalnet: true}}, clusterDeployments: {{a: {{{aws}, {keys}}}}}"
        )
    };
    for (group, problem) in [
        (beside_hosted("g-fleet-h-g"), "namespace `g-fleet-h-g`"),
        (
            beside_hosted("klusterlet-h-g"),
            "namespace `klusterlet-h-g`",
        ),
        (
            format!("hostedClusters: {{h: {{{virt}}}, i: {{{virt}, infraID: h-g}}}}"),
            "infraID `h-g`",
        ),
        (meshed("clusterName: g-broker"), "namespace `g-broker`"),
        (
            meshed("networking: {clusterNetwork: [{cidr: 242.0.0.0/14, hostPrefix: 23}]}"),
            "overlaps 242.0.0.0/8",
        ),
    ] {
        home.write(
            "v.yaml",
            format!("managedClusterGroups: {{g: {{{group}}}}}"),
        );
        home.run("validate -f v.yaml")
            .exits(2)
            .says("v.yaml:1: ")
            .says(problem);
    }
}
