//! `export`, and adopting what it prints.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

const SHAPES: [&str; 5] = ["console", "chart", "hcp", "hiveutil", "siteconfig"];

pub fn shape(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/fixtures/existing/{name}.yaml"))).unwrap()
}

pub fn hub_with(shapes: &[&str]) -> TestHub {
    let hub = TestHub::new();
    shapes.iter().for_each(|it| hub.api.put(&shape(it)));
    hub
}

#[test]
fn the_shapes_of_other_tools_are_adopted_unchanged() {
    let hub = hub_with(&SHAPES);
    let exported = hub
        .export_and_adopt("")
        .says("aws-ap-edge has the claim job-7, which expires")
        .says("shop has a proxy with a login")
        .says("ClusterDeployment/default/stray is left out");
    let expected =
        std::fs::read_to_string(repository("tests/fixtures/existing/exported.yaml")).unwrap();
    assert_eq!(exported.out, expected, "\n{}", exported.out);
    hub.ok("validate -f v.yaml");
    assert_eq!(
        hub.api.names(NODE_POOL),
        ["tenant-us-east-1a", "tenant-us-east-1b"]
    );
    assert_eq!(hub.api.names(KLUSTERLET_ADDON_CONFIG), ["shop"]);
    hub.export_and_adopt("");
}

#[test]
#[ignore = "needs the upstream CRDs"]
fn the_law_holds_with_the_defaults_of_upstreams_crds() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|_| true);
    SHAPES.iter().for_each(|it| hub.api.put(&shape(it)));
    hub.api
        .put(&std::fs::read_to_string(shared("cases/inputs/console-cluster.yaml")).unwrap());
    hub.export_and_adopt("");
    own_example(&hub);
}

fn own_example(hub: &TestHub) {
    hub.store_example_logins(&hub.api, "default");
    hub.settle(&hub.copy_example(), "");
    for name in ["east-cloud", "dallas-cloud", "prism-datacenter"] {
        let metadata =
            json!({"clusterID": "x", "infraID": "x", "adminKubeconfigSecretRef": {"name": "k"}});
        hub.api.patch(
            CLUSTER_DEPLOYMENT.named(name),
            json!({"spec": {"installed": true, "clusterMetadata": metadata}}),
        );
    }
    let mut done = condition("Provisioned", "True", "Completed", "");
    done["lastTransitionTime"] = "2027-01-01T00:00:00Z".into();
    hub.api.set_status(
        CLUSTER_INSTANCE.named("store-17-stores"),
        json!({"conditions": [done]}),
    );
    hub.export_and_adopt("--fleet shop")
        .shows("fleetName: shop")
        .says("east-cloud was installed with manifests");
}

#[test]
fn our_own_fleets_come_back_as_they_were_stated() {
    let hub = TestHub::new();
    own_example(&hub);
    assert_eq!(hub.ok("export").out, "managedClusterGroups: {}\n");
    hub.run("export --fleet shoq")
        .exits(3)
        .says("Did you mean `shop`?");

    let platforms =
        std::fs::read_to_string(repository("tests/fixtures/every-platform.yaml")).unwrap();
    hub.settle(&platforms, "");
    hub.export_and_adopt("");
}

/// Entries of each kind, with a random choice of keys.
fn random_fleet(rng: &mut StdRng, tag: &str) -> String {
    const OF_HIVE: [&[&str]; 6] = [
        &[
            "platform: {aws: {region: us-east-1}}",
            "platform: {aws: {region: eu-west-1, userTags: {user: a}}}",
            "platform: {azure: {region: eastus, baseDomainResourceGroupName: dns}}",
            "platform: {gcp: {region: us-east1, projectID: project-1}}",
        ],
        &["", "", "hibernateAfter: 90m"],
        &[
            "",
            "networking: {clusterNetwork: [{cidr: 10.140.0.0/14, hostPrefix: 24}]}",
            "install_config: {capabilities: {baselineCapabilitySet: vCurrent}, pullSecret: ''}",
        ],
        &["", "installAttemptsLimit: 3"],
        &["", "", "fips: true", "publish: External"],
        &[
            "",
            "pullSecretKeyPath: secret/data/own",
            "credentials: aws-prod, controlPlane: {replicas: 3}",
        ],
    ];
    const MACHINES: [&[&str]; 2] = [
        &[
            "",
            "workers: {replicas: 5}",
            "workers: {autoscaling: {min: 3, max: 6}, labels: {a: b}}",
        ],
        &[
            "",
            "machinePools: {gpu: {replicas: 2, taints: [{key: gpu, effect: NoSchedule}]}}",
        ],
    ];
    const OF_ALL: [&[&str]; 4] = [
        &["version: 4.20.1", "version: 4.20.1", "version: 4.19.3"],
        &[
            "baseDomain: example.com",
            "baseDomain: example.com",
            "baseDomain: example.org",
        ],
        &[
            "",
            "labels: {tier: gold}",
            "labels: {tier: '1.10', cloud: Own}",
        ],
        &["", "protected: true"],
    ];
    let sections: [(&str, Vec<&[&str]>); 3] = [
        ("clusterDeployments", [&OF_HIVE[..], &MACHINES, &[&["", "patches: {ClusterDeployment: {metadata: {annotations: {a/b: c}}, spec: {preserveOnDelete: true}}}"]]].concat()),
        ("clusterPools", [&OF_HIVE[..], &[&["", "size: 2, runningCount: 1, maxSize: 9"], &["", "clusters: [NAME, {claimName: NAME}]", "claimLifetime: 4h"], &["", "poolName: NAME"]]].concat()),
        ("hostedClusters", [&MACHINES[..], &[&["platform: {kubevirt: {}}", "platform: {agent: {agentNamespace: hosts}}, apiServerAddress: api.example.com"], &["", "controlPlane: {replicas: 1}", "channel: stable-4.20"]]].concat()),
    ];
    let mut text = "managedClusterGroups:\n".to_owned();
    for group in 0..6 {
        let own = [
            "",
            "acmlabels: {site: far}",
            "submariner: {enabled: true, gateways: 2}",
        ]
        .choose(rng)
        .unwrap();
        text += &format!("  {tag}{group}:\n    {own}\n");
        for (kind, (section, choices)) in sections.iter().enumerate() {
            text += &format!("    {section}:\n");
            for index in 0..rng.random_range(0..4) {
                let name = format!("{tag}{group}{kind}{index}");
                let keys = choices
                    .iter()
                    .chain(&OF_ALL)
                    .map(|it| *it.choose(rng).unwrap());
                let mut keys = keys
                    .filter(|it| !it.is_empty())
                    .collect::<Vec<_>>()
                    .join(", ")
                    .replace("NAME", &format!("{name}x"));
                if !keys.contains("{aws") {
                    keys = keys.replace("credentials: aws-prod, ", "");
                }
                text += &format!("      {name}: {{{keys}}}\n");
            }
        }
    }
    text
}

#[test]
fn the_law_holds_for_random_fleets_whoever_made_them() {
    let seed = std::env::var("SEED").map_or(2027, |it| it.parse().unwrap());
    let (hub, mut rng) = (TestHub::new(), StdRng::seed_from_u64(seed));
    hub.store_example_logins(&hub.api, "default");
    hub.settle(&random_fleet(&mut rng, "a"), "");
    for mut object in hub.objects(&random_fleet(&mut rng, "b")) {
        for marks in ["labels", "annotations"] {
            if let Some(marks) = object["metadata"][marks].as_object_mut() {
                marks.retain(|key, _| !labels::is_ours(key));
            }
        }
        hub.api.put(&object.to_string());
    }
    hub.export_and_adopt("").hides("is left out");
}

#[test]
fn what_cannot_be_read_or_understood_gives_no_file() {
    let hub = hub_with(&["console"]);
    let refused = hub.run("export --as nobody").exits(3);
    assert_eq!(refused.out, "");
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("shop"),
        json!({"spec": {"installed": "yes"}}),
    );
    let refused = hub
        .run("export")
        .exits(3)
        .says("ClusterDeployment/shop/shop cannot be understood");
    assert_eq!(refused.out, "");
}

#[test]
fn a_cluster_that_no_entry_can_build_keeps_its_labels() {
    let hub = hub_with(&["console"]);
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("shop"),
        json!({"spec": {"platform": {"aws": null, "ovirt": {}}}}),
    );
    let exported = hub.export_and_adopt("").says(
        "is listed under `importedClusters`, since no entry builds its kind of cluster on ovirt",
    );
    assert_eq!(
        documents(&exported.out)[0]["managedClusterGroups"]["legacy"]["importedClusters"],
        json!({"eks-1": {}, "shop": {"labels": {"region": "us-east-1"}}})
    );
}

#[test]
fn the_guide_leads_from_export_to_a_reviewed_change() {
    let hub = hub_with(&["console"]);
    let guide = std::fs::read_to_string(repository("docs/existing-hub.md")).unwrap();
    let script = guide
        .split("```sh\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert_eq!(script.lines().count(), 5);
    let program = format!("{} --yes", env!("CARGO_BIN_EXE_kubectl-acm_provision"));
    let script = script
        .replace("kubectl acm-provision", &program)
        .replace("$EDITOR", "sed -i.old 's/replicas: 8/replicas: 9/'");
    hub.write("guide.sh", script);
    Ran::of(&mut hub.command("sh", "guide.sh"))
        .exits(0)
        .says("shop: workers 8 → 9");
    assert_eq!(
        hub.api.get(MACHINE_POOL.id("shop", "shop-worker"))["spec"]["replicas"],
        9
    );
}
