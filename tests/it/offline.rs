//! What needs no hub.

use std::process::Stdio;

use crate::support::*;

fn rendered(home: &Home, files: &str) -> Vec<Value> {
    documents(&home.ok(&format!("render {files}")).out)
}

pub fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
}

pub fn install_config(objects: &[Value], cluster: &str) -> Value {
    documents(&decoded(
        find(objects, "Secret", &format!("{cluster}-install-config")),
        "install-config.yaml",
    ))
    .remove(0)
}

#[test]
fn each_mistake_is_refused_with_its_line() {
    let entry = |extra: &str| (values("g", "", &[("a", extra)]), 5);
    let long = "a".repeat(55);
    let cases = [
        (
            entry("workers: {platform: {aws: {zones: [us-west-2a]}}}"),
            "not in the region",
        ),
        (
            entry("networking: {serviceNetwork: [10.128.0.0/16]}"),
            "overlaps",
        ),
        (
            entry("networking: {machineNetwork: [{cidr: 10.0.0.1/16}]}"),
            "Did you mean 10.0.0.0/16?",
        ),
        (
            entry("networking: {networkType: OpenShiftSDN}"),
            "from OpenShift 4.15",
        ),
        ((values("g", "", &[("a", ""), ("a", "")]), 6), "is taken"),
        ((values("g", "", &[("East", "")]), 5), "lower-case"),
        ((values("g", "", &[(&long, "")]), 5), "55 characters"),
        (entry("workers: {count: 2, replicas: 3}"), "disagrees"),
        (entry("openshiftVersion: 4.20"), "version 4.20 has no patch"),
        (
            entry("platform: {awz: {region: us-east-1}}"),
            "Did you mean `aws`?",
        ),
        (entry("baseDomain: '{{ .Values.domain }}'"), "unexpanded"),
        (
            entry("platform: {azure: {region: eastus}}"),
            "baseDomainResourceGroupName",
        ),
        (entry("worker: {replicas: 3}"), "Did you mean `workers`?"),
        (
            entry("template: aws-standalone-cp-4-2O"),
            "there is no template",
        ),
        (
            (
                values(
                    "g",
                    "clusterSelector: {matchExpressions: [{key: x, operator: Exists}]}",
                    &[("a", "")],
                ),
                3,
            ),
            "would miss its own",
        ),
        (
            (
                values(
                    "g",
                    "submariner: {enabled: true, globalnet: false}",
                    &[("a", ""), ("b", "")],
                ),
                3,
            ),
            "without Globalnet",
        ),
        (
            (
                values(
                    "g",
                    "decisionStrategy: {numberOfClustersPerDecisionGroup: 5}",
                    &[],
                ),
                3,
            ),
            "groupStrategy.clustersPerDecisionGroup",
        ),
        (("managedClusterGroups:\n  g: [\n".into(), 2), "broken YAML"),
        (
            (
                values("g", "clusterSelector: {matchLabels: {tier: }}", &[]),
                3,
            ),
            "`tier` has no value",
        ),
        (
            ("a: 1\nb:\u{a0}2\nc: 3\n".into(), 2),
            "Line 2 has a non-breaking space",
        ),
        (("global: {}\n".into(), 1), "no `managedClusterGroups`"),
    ];
    let home = Home::new();
    for ((text, line), message) in cases {
        home.write("v.yaml", text);
        home.run("validate -f v.yaml")
            .exits(2)
            .says(message)
            .says(&format!("error: v.yaml:{line}: "));
    }
}

#[test]
fn all_mistakes_come_in_one_run_and_nothing_is_started() {
    let home = Home::new();
    home.write(
        "v.yaml",
        values(
            "g",
            "",
            &[("a", "openshiftVersion: 4.20"), ("b", "publish: external")],
        ),
    );
    home.write(
        "m/a.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {x: 1}}\n",
    );
    let ran =
        home.run("bootstrap --local -f v.yaml --additional-system-manifests m --additional-system-manifests gone");
    ran.exits(2)
        .says("v.yaml:5: ")
        .says("v.yaml:6: ")
        .says("m/a.yaml:3: ")
        .says("gone: cannot be read");
    assert!(!home.path("state").exists());
}

#[test]
fn what_is_written_is_what_is_built() {
    let home = Home::new();
    let objects = rendered(
        &home,
        &format!("-f {}", repository("tests/fixtures/every-platform.yaml")),
    );
    let config = install_config(&objects, "aws-all");
    assert_eq!(
        (
            &config["compute"][0]["replicas"],
            &config["controlPlane"]["replicas"]
        ),
        (&json!(4), &json!(3))
    );
    assert_eq!(config["platform"]["aws"]["userTags"]["team"], "yes");
    assert_eq!(
        find(&objects, "MachinePool", "aws-all-worker")["spec"]["replicas"],
        4
    );
    assert_eq!(
        find(&objects, "MachinePool", "az-all-worker")["spec"]["platform"]["azure"]["zones"],
        json!(["1", "2"])
    );
    assert_eq!(
        find(&objects, "ClusterDeployment", "gcp-all")["spec"]["platform"]["gcp"]["region"],
        "us-east1"
    );
    assert_eq!(
        find(&objects, "ClusterPool", "az-pool-all")["spec"]["size"],
        0
    );
    assert_eq!(
        find(&objects, "ClusterClaim", "one-all")["spec"]["clusterPoolName"],
        "aws-pool-all"
    );
    assert_eq!(
        find(&objects, "Broker", "submariner-broker")["spec"]["globalnetEnabled"],
        true
    );
    assert_eq!(
        find(&objects, "Placement", "all")["spec"]["decisionStrategy"]["groupStrategy"]["clustersPerDecisionGroup"],
        "25%"
    );
    assert_eq!(
        find(&objects, "ManagedCluster", "virt-all")["metadata"]["labels"][labels::CLUSTER_SET],
        "all"
    );
    assert_eq!(
        find(&objects, "ClusterPool", "vmware-pool-all")["spec"]["runningCount"],
        1
    );
    assert_eq!(
        find(&objects, "MachinePool", "vmware-all-worker")["spec"]["platform"]["vsphere"]["resourcePool"],
        "/dc/host/c/Resources/r"
    );
    assert_eq!(
        find(&objects, "HostedCluster", "aws-hosted-all")["spec"]["platform"]["aws"]["resourceTags"]
            [1]["key"],
        "kubernetes.io/cluster/infra"
    );
    let template = &find(&objects, "ExternalSecret", "vmware-all-install-config")["spec"]["target"]
        ["template"];
    assert!(
        template["data"]["install-config.yaml"]
            .as_str()
            .unwrap()
            .contains("password: {{ .value1 | toString | toJson }}\n")
    );
}

#[test]
fn a_file_means_the_same_however_it_was_saved_or_layered() {
    let home = Home::new();
    let clean = values(
        "g",
        "acmlabels: {ready: 'true', release: '4.20'}",
        &[("a", "workers: {replicas: 0}")],
    );
    home.write("clean.yaml", &clean);
    let wanted = rendered(&home, "-f clean.yaml");
    let labels = &find(&wanted, "ManagedCluster", "a")["metadata"]["labels"];
    assert_eq!(
        (&labels["ready"], &labels["release"]),
        (&json!("true"), &json!("4.20"))
    );
    assert_eq!(install_config(&wanted, "a")["compute"][0]["replicas"], 0);

    let listed = "other: {k: 1, k: 2}\nclusterGroup:\n  managedClusterGroups:\n  - name: g\n    acmlabels: [{name: ready, value: true}, {name: release, value: 4.20}]\n    \
        clusterDeployments:\n      x: {clusterName: a, version: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}, workers: {count: '0'}}\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for variant in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16,
        listed.into(),
        documents(&clean)[0].to_string().into(),
    ] {
        home.write("variant.yaml", variant);
        assert_eq!(rendered(&home, "-f variant.yaml"), wanted);
    }
    home.write("base.yaml", clean.replace("'4.20'", "old, gone: x"));
    home.write(
        "over.yaml",
        "managedClusterGroups: {g: {acmlabels: {release: 4.20, gone: null}}}",
    );
    assert_eq!(rendered(&home, "-f base.yaml -f over.yaml"), wanted);
}

#[test]
fn input_past_a_limit_is_refused() {
    let home = Home::new();
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    for (text, limit) in [
        (" ".repeat(65 << 20), "64 MiB"),
        ("- ".repeat(100_000), "100 levels"),
        ("[".repeat(100_000), "100 levels"),
        ("- a\n".repeat(250_001), "250,000 items"),
        ("---\na\n".repeat(250_001), "250,000 documents"),
        ("{}\n".repeat(250_001), "250,000 documents"),
        (format!("a0: &a0 x\n{bomb}"), "128 MiB"),
    ] {
        home.write("big.yaml", text);
        home.run("validate -f big.yaml").exits(2).says(limit);
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is_a_plain_one() {
    let home = Home::new();
    let names: Vec<_> = (0..200).map(|n| format!("c{n}")).collect();
    home.write(
        "v.yaml",
        values(
            "g",
            "",
            &names
                .iter()
                .map(|name| (name.as_str(), ""))
                .collect::<Vec<_>>(),
        ),
    );
    let mut child = home
        .command(BINARY, "render -f v.yaml")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert_eq!(child.wait().unwrap().code(), Some(0));
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        Ran::of(home.command(BINARY, "render -f v.yaml").stdout(full))
            .exits(3)
            .says("cannot write the output");
    }
}

#[test]
fn canaries_come_first_in_groups_of_the_stated_size() {
    let home = Home::new();
    let names: Vec<_> = (0..200).map(|n| format!("c{n:03}")).collect();
    let clusters: Vec<_> = names
        .iter()
        .enumerate()
        .map(|(n, name)| {
            (
                name.as_str(),
                if n < 120 { "labels: {canary: x}" } else { "" },
            )
        })
        .collect();
    let named =
        "{groupName: canary, groupClusterSelector: {labelSelector: {matchLabels: {canary: x}}}}";
    home.write(
        "v.yaml",
        values(
            "g",
            &format!(
                "decisionStrategy: {{groupStrategy: {{clustersPerDecisionGroup: 50, decisionGroups: [{named}]}}}}"
            ),
            &clusters,
        ),
    );
    let preview = home.json("placement preview --offline -f v.yaml");
    let groups = preview[0]["decisionGroups"].as_array().unwrap().iter();
    let groups: Vec<_> = groups
        .map(|group| {
            (
                group["decisionGroupName"].as_str().unwrap(),
                group["clusters"].as_array().unwrap().len(),
            )
        })
        .collect();
    assert_eq!(
        groups,
        [
            ("canary", 50),
            ("canary", 50),
            ("canary", 20),
            ("", 50),
            ("", 30)
        ]
    );
    home.ok("placement preview --offline -f v.yaml --explain c119")
        .shows("c119 is in g-fleet/g")
        .shows("decision group 2 (canary)");

    home.write("p.yaml", "apiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\nmetadata: {name: p}\nspec:\n  decisionStrategy: {numberOfClustersPerDecisionGroup: 50}\n");
    home.run("placement preview --offline -f p.yaml")
        .exits(2)
        .says("p.yaml:5: ")
        .says("groupStrategy.clustersPerDecisionGroup");
}

#[test]
fn workers_that_hive_would_mishandle_get_no_machine_pool() {
    let domain = |name| {
        format!(
            "{{name: {name}, region: r, zone: {name}, server: vc, topology: {{datacenter: dc, networks: [n], computeCluster: /dc/host/c, datastore: /dc/datastore/d}}}}"
        )
    };
    let site =
        "apiVIPs: [10.0.0.2], ingressVIPs: [10.0.0.3], vcenters: [{server: vc, datacenters: [dc]}]";
    let vsphere = format!(
        "platform: {{vsphere: {{{site}, failureDomains: [{}, {}]}}}}",
        domain("a"),
        domain("b")
    );
    let subnets = "platform: {aws: {region: us-east-1, subnets: [subnet-1, subnet-2]}}";
    let zoned = format!("{subnets}, workers: {{platform: {{aws: {{zones: [us-east-1a]}}}}}}");
    let home = Home::new();
    home.write(
        "v.yaml",
        values("g", "", &[("a", &vsphere), ("b", subnets), ("c", &zoned)]),
    );
    let rendered = home
        .ok("render -f v.yaml")
        .says("workers of a cannot be scaled")
        .says("workers of b cannot be scaled");
    rendered
        .shows("name: c-worker")
        .hides("name: a-worker")
        .hides("name: b-worker");

    let older = std::fs::read_to_string(repository("tests/fixtures/every-platform.yaml"))
        .unwrap()
        .replace("4.20.1", "4.19.1");
    home.write("v.yaml", older);
    home.run("validate -f v.yaml")
        .exits(2)
        .says("`workers.platform.azure.image` is missing");
}
