//! `validate` against the OpenShift installer's own verdicts, and the defaults that it would pick.

use itertools::Itertools;

use crate::support::*;

/// What we refuse though the installer's offline validation passes it, by a part of each problem
/// or remedy. `docs/values.md` has the same list.
const STRICTER: [&str; 17] = [
    "below OpenShift's minimum",
    "this type's machines are",
    "This platform has no such machines",
    "A control plane has 1 node, or 3 to 5",
    "has no `hostPrefix` that fits it",
    "`cidr` is missing",
    "`projectID` is missing",
    "`network` is missing",
    "`topology.networks` is missing",
    "`topology.computeCluster` is missing",
    "avoid `goog`",
    "`additionalTrustBundle` holds",
    "Azure Stack",
    "`apiFloatingIP` cannot be",
    "A floating IP comes from that network",
    "`bootType` cannot be",
    "`vcenter` is not a key",
];

/// The installer does not check vSphere's `defaultMachinePlatform`, though the machines get it.
fn is_about_unchecked_defaults(case: &Value, error: &str) -> bool {
    let keys = [
        "`zones`",
        "listed twice",
        "`dataDisks`",
        "A disk has",
        "`provisioningMode`",
        "`cpus`",
    ];
    case["config"]["platform"]["vsphere"]["defaultMachinePlatform"].is_object()
        && keys.iter().any(|key| error.contains(key))
}

/// The machines that we write get their platform's defaults, and the workers a type.
fn lacks_only_what_we_add(case: &Value) -> bool {
    let added = [
        "ibmcloud.type",
        "ibmcloud.dedicatedHosts",
        "rootVolume.type",
        "rootVolume.types",
        "rootVolume.zones",
    ];
    let is_added =
        |field: &str| !field.starts_with("platform.") && added.iter().any(|it| field.ends_with(it));
    case["fields"]
        .as_array()
        .unwrap()
        .iter()
        .all(|it| is_added(it.as_str().unwrap()))
}

/// The errors of each case, when they are the entries of one file.
fn errors_of(cases: &[Value], version: &str) -> Vec<Vec<String>> {
    const HEAD: &str = "managedClusterGroups:\n  g:\n    clusterDeployments:\n";
    let entry = |(index, case): (usize, &Value)| {
        let mut config = case["config"].clone();
        if config["metadata"]["name"] == "east" {
            config["metadata"]["name"] = format!("east{index}").into();
        }
        format!(
            "    - {}\n",
            json!({"version": version, "install_config": config, "installManifests": "m.yaml"})
        )
    };
    let home = Home::new();
    home.write(
        "m.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
    );
    home.write(
        "v.yaml",
        format!("{HEAD}{}", cases.iter().enumerate().map(entry).join("")),
    );
    let answer: Value =
        serde_json::from_str(&home.run("validate -f v.yaml -o json").exits(2).out).unwrap();
    let mut errors = vec![Vec::new(); cases.len()];
    for error in answer["errors"].as_array().unwrap() {
        assert_ne!(error["remedy"], "", "{error}");
        let index = error["line"].as_u64().unwrap() as usize - HEAD.lines().count() - 1;
        errors[index].push(format!("{} {}", error["message"], error["remedy"]));
    }
    errors
}

/// `stricter` has the only reasons for which a case that the installer accepts may be refused.
#[track_caller]
fn assert_agrees(lines: &str, version: &str, stricter: &[&str]) {
    let cases: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let errors = cases.chunks(5000).flat_map(|file| errors_of(file, version));
    let (mut differences, mut excused) = (Vec::new(), 0);
    for (case, errors) in cases.iter().zip(errors) {
        let is_excused = |error: &String| {
            let is_listed = stricter.iter().any(|reason| error.contains(reason));
            is_listed || (!stricter.is_empty() && is_about_unchecked_defaults(case, error))
        };
        match (case["valid"] == true, errors.is_empty()) {
            (true, true) | (false, false) => {}
            (false, true) if lacks_only_what_we_add(case) => {}
            (true, false) if errors.iter().any(is_excused) => excused += 1,
            _ => differences.push(format!("{errors:?} {case}")),
        }
    }
    let valid = cases.iter().filter(|case| case["valid"] == true).count();
    println!(
        "{} cases, {valid} valid, {excused} of those refused on purpose",
        cases.len()
    );
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences.join("\n")
    );
    assert!(excused * 10 < valid, "{excused} of {valid}");
}

/// `INSTALLER_CASES` may name a larger output of `tools/install_configs.py`.
#[test]
fn randomly_edited_configs_get_the_installers_verdict() {
    let recorded = || {
        let file = std::fs::File::open(repository("tests/fixtures/installer-verdicts.jsonl.gz"))?;
        std::io::read_to_string(flate2::read::GzDecoder::new(file))
    };
    let cases =
        std::env::var("INSTALLER_CASES").map_or_else(|_| recorded(), std::fs::read_to_string);
    assert_agrees(&cases.unwrap(), "5.0.0", &STRICTER);
}

#[test]
#[ignore = "needs the shared install-configs"]
fn the_shared_configs_get_the_installers_verdict() {
    let cases = std::fs::read_to_string(shared("install-configs.jsonl")).unwrap();
    for version in ["4.21.0", "4.22.0", "5.0.0"] {
        assert_agrees(&cases, version, &[]);
    }
}

fn with_config(version: &str, config: &str) -> Home {
    let home = Home::new();
    let entry =
        format!("{{version: {version}, install_config: {{baseDomain: example.com, {config}}}}}");
    home.write(
        "v.yaml",
        format!("managedClusterGroups:\n  g:\n    clusterDeployments:\n      c: {entry}\n"),
    );
    home
}

const AWS: &str = "platform: {aws: {region: us-east-1}}";

#[test]
fn the_control_plane_gets_no_default_and_the_workers_get_the_installers() {
    let azure = "platform: {azure: {region: eastus, baseDomainResourceGroupName: dns}}";
    let arm =
        format!("{AWS}, controlPlane: {{architecture: arm64}}, compute: [{{architecture: arm64}}]");
    let single = format!("{AWS}, controlPlane: {{replicas: 1}}, compute: [{{replicas: 0}}]");
    for (version, cloud, config, workers) in [
        ("4.20.1", "aws", single.as_str(), "m6i.xlarge"),
        ("4.20.1", "aws", &arm, "m6g.xlarge"),
        ("4.20.1", "azure", azure, "Standard_D4s_v3"),
        (
            "4.20.1",
            "gcp",
            "platform: {gcp: {region: us-east1, projectID: p}}",
            "n2-standard-4",
        ),
    ] {
        let out = with_config(version, config).ok("render -f v.yaml").out;
        let (config, pool) = (rendered_config(&out), rendered(&out, "MachinePool"));
        assert_eq!(config["controlPlane"]["platform"][cloud], json!({}));
        assert_eq!(config["compute"][0]["platform"][cloud]["type"], workers);
        assert_eq!(pool["spec"]["platform"][cloud]["type"], workers);
    }
}

#[test]
fn older_spellings_mean_what_they_mean_to_the_installer() {
    let site = "vcenter: vc.example.com, datacenter: dc, cluster: c, defaultDatastore: d, network: net, apiVIP: 10.1.0.2, ingressVIP: 10.1.0.3";
    let home = with_config(
        "4.20.1",
        &format!("networking: {{machineCIDR: 10.1.0.0/16}}, platform: {{vsphere: {{{site}}}}}"),
    );
    let config = rendered_config(&home.ok("render -f v.yaml").out);
    let domain = &config["platform"]["vsphere"]["failureDomains"][0];
    assert_eq!(config["networking"], json!({"machineCIDR": "10.1.0.0/16"}));
    assert_eq!(domain["server"], "vc.example.com");
    assert_eq!(domain["topology"]["computeCluster"], "/dc/host/c");
}

#[test]
fn a_rule_follows_the_minor() {
    let sdn = format!("{AWS}, networking: {{networkType: OpenShiftSDN}}");
    with_config("4.14.1", &sdn)
        .ok("validate -f v.yaml")
        .says("Not checked, since only the cloud can tell: quota");
    with_config("4.15.1", &sdn)
        .run("validate -f v.yaml")
        .exits(2)
        .says("v.yaml:4: OpenShiftSDN cannot be installed");
}

#[test]
fn what_cannot_come_up_is_refused_unless_it_is_installed() {
    let hub = TestHub::new();
    let with = |extra| hub.write("v.yaml", values("g", "", &[("a", extra)]));
    with("workers: {count: 1}");
    hub.ok("validate -f v.yaml")
        .says("one worker, an install never finishes");
    hub.read_only("apply -f v.yaml")
        .exits(2)
        .says("v.yaml:5: with several control plane nodes and one worker");
    with("controlPlane: {platform: {aws: {type: t3.large}}}");
    hub.read_only("apply -f v.yaml")
        .exits(2)
        .says("below OpenShift's minimum for a control plane node");

    with("workers: {count: 2}");
    hub.ok("apply -f v.yaml");
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named("a"),
        json!({"spec": {"installed": true}}),
    );
    with("workers: {count: 1}");
    hub.ok("apply -f v.yaml -y");
    assert_eq!(hub.api.list(MACHINE_POOL)[0]["spec"]["replicas"], 1);
}

#[test]
fn an_okd_version_gets_okds_image() {
    let ran = with_config("4.20.0-okd-scos.4", AWS).ok("render -f v.yaml");
    let set = rendered(&ran.out, "ClusterImageSet");
    assert_eq!(
        set["spec"]["releaseImage"],
        "quay.io/okd/scos-release:4.20.0-okd-scos.4"
    );
}

#[test]
fn no_key_of_a_group_is_passed_over_in_silence() {
    let home = Home::new();
    for (key, remedy) in [
        ("spokes: []", "Its keys are: "),
        ("helmOverride: []", "Did you mean `helmOverrides`?"),
        ("baseDomain: example.com", "check its indentation"),
        ("submariner: {natt: true}", "Its keys are: enabled"),
    ] {
        home.write("v.yaml", values("g", key, &[("a", "")]));
        home.run("validate -f v.yaml")
            .exits(2)
            .says("v.yaml:3: ")
            .says(remedy);
    }
    home.write(
        "v.yaml",
        "managedClusterGroups:\n  g: {targetRevision: main}\n",
    );
    home.ok("validate -f v.yaml")
        .shows("Left to the Helm chart: targetRevision")
        .says("no cluster is provisioned, because no group lists one");
}
