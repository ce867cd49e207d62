//! What we write and decide, held against upstream's CRDs, users' files and OCM's own answers.

use crate::{
    offline::{find, install_config},
    support::*,
};

fn sample(name: &str) -> String {
    shared(&format!("samples/{name}.yaml"))
}

#[test]
#[ignore = "needs the samples"]
fn each_sample_gives_its_clusters_or_its_refusal() {
    let home = Home::new();
    let sound = [
        ("common--values-example-2022", 3, 18),
        ("industrial-edge--values-datacenter-dup-app-key", 0, 0),
        ("industrial-edge--values-datacenter", 0, 0),
        ("multicloud-gitops--values-hub", 0, 0),
        ("multicluster-devsecops--values-hub", 0, 0),
        ("ramendr-starter-kit--values-hub", 0, 0),
        ("ramendr-starter-kit--values-resilient", 0, 0),
        ("regional-resiliency-pattern--test", 3, 18),
        ("regional-resiliency-pattern--values-example", 4, 24),
        ("regional-resiliency-pattern--values-hub-pools", 2, 12),
        ("request-deployments", 1, 8),
        ("request-pools", 1, 6),
    ];
    for (name, clusters, machines) in sound {
        let totals = &home.json(&format!("validate -f {}", sample(name)))["totals"];
        assert_eq!(
            [&totals["clusters"], &totals["machines"]],
            [clusters, machines],
            "{name}"
        );
    }
    for (name, meant) in [
        ("ramendr-starter-kit--values-hub-root-typo", "clusterGroup"),
        (
            "multicloud-gitops--values-hub-singular-pool",
            "clusterPools",
        ),
    ] {
        home.run(&format!("validate -f {}", sample(name)))
            .exits(2)
            .says(&format!("Did you mean `{meant}`?"));
    }

    let objects = documents(
        &home
            .ok(&format!("render -f {}", sample("request-deployments")))
            .out,
    );
    assert_eq!(
        find(&objects, "ClusterDeployment", "ocp-primary")["spec"]["clusterName"],
        "ocp-primary"
    );
    let file =
        documents(&std::fs::read_to_string(sample("request-deployments")).unwrap()).remove(0);
    let entry = &file["managedClusterGroups"][0]["clusterDeployments"]["ocp-primary-1"];
    let mut expected = entry["install_config"].clone();
    expected["compute"][0]["platform"]["aws"]["rootVolume"] = json!({"size": 120, "type": "gp3"});
    assert_eq!(install_config(&objects, "ocp-primary"), expected);
    let objects = documents(
        &home
            .ok(&format!("render -f {}", sample("request-pools")))
            .out,
    );
    assert_eq!(
        install_config(&objects, "aws-region-ca-resilient")["compute"][0]["replicas"],
        3
    );
}

#[test]
#[ignore = "needs the placement answers"]
fn all_placements_get_ocms_answer() {
    let expected: Value =
        serde_json::from_str(&std::fs::read_to_string(shared("placement/expected.json")).unwrap())
            .unwrap();
    assert_eq!(expected.as_array().unwrap().len(), 80);
    assert_eq!(
        Home::new().json(&format!(
            "placement preview --offline -f {}",
            shared("placement/hub.json")
        )),
        expected
    );
}

#[test]
#[ignore = "needs the upstream CRDs"]
fn the_local_hubs_crds_name_what_upstreams_do() {
    for ours in acm_provision::local::apis::definitions()
        .iter()
        .filter(|crd| {
            !["secretstores.", "baremetalhosts."]
                .iter()
                .any(|it| crd.id.name.starts_with(it))
        })
    {
        let theirs = documents(
            &std::fs::read_to_string(shared(&format!("crds/{}.yaml", ours.id.name))).unwrap(),
        )
        .remove(0);
        let (ours, theirs) = (&ours.body["spec"], &theirs["spec"]);
        assert_eq!(
            (&ours["scope"], &ours["names"]["kind"]),
            (&theirs["scope"], &theirs["names"]["kind"])
        );
        let version = theirs["versions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|version| version["name"] == ours["versions"][0]["name"])
            .unwrap();
        let subresources = |version: &Value| {
            ["status", "scale"].map(|name| version["subresources"][name].is_object())
        };
        assert_eq!(
            (&version["served"], subresources(version)),
            (&json!(true), subresources(&ours["versions"][0])),
            "{}",
            ours["names"]
        );
    }
}

#[test]
#[ignore = "needs the upstream CRDs and kubectl"]
fn all_that_we_write_passes_the_upstream_crds() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|_| true);
    let mut files = vec![repository("tests/fixtures/every-platform.yaml")];
    files.extend(
        [
            "request-deployments",
            "request-pools",
            "regional-resiliency-pattern--values-example",
            "multicluster-devsecops--values-hub",
        ]
        .map(sample),
    );
    for file in files {
        hub.ok(&format!("apply -f {file}"));
        hub.read_only(&format!("apply -f {file}")).exits(0);
        hub.write("rendered.yaml", hub.ok(&format!("render -f {file}")).out);
        hub.kubectl("apply --server-side --dry-run=server --validate=strict -f rendered.yaml");
    }
    hub.ok("status")
        .shows("ocp-primary cluster blocked 4.14.15");

    hub.api.finish_install("aws-all");
    let installed = hub.api.get(CLUSTER_DEPLOYMENT.named("aws-all"));
    hub.read_only(&format!(
        "apply -f {}",
        repository("tests/fixtures/every-platform.yaml")
    ))
    .exits(0);
    assert_eq!(hub.api.get(CLUSTER_DEPLOYMENT.named("aws-all")), installed);
    let curator = Curator::start(&hub.api);
    curator.jobs().failing.insert("aws-all".into());
    hub.run("upgrade run aws-all --to 4.20.2 --yes")
        .exits(3)
        .says("etcd is degraded");
    curator.jobs().failing.clear();
    for line in [
        "upgrade run aws-all --to 4.20.2 --yes",
        "cluster hibernate aws-all --wait=false",
        "clusterset bind all --yes",
        "cluster delete virt-all --yes",
    ] {
        hub.ok(line);
    }
    tanzu_files_are_mended_and_pass(&hub);
}

fn tanzu_files_are_mended_and_pass(hub: &TestHub) {
    hub.write(
        "pull.json",
        r#"{"auths": {"r": {"auth": "cHVsbDpzZWNyZXQ="}}}"#,
    );
    hub.write("ca.pem", CERTIFICATE);
    hub.write("m.yaml", crate::manifests::config_maps(1));
    let common =
        "BASE_DOMAIN: example.com\nOPENSHIFT_VERSION: 4.20.1\nPULL_SECRET_FILE: pull.json\n";
    let aws = "AWS_ACCESS_KEY_ID: AKIA\nAWS_SECRET_ACCESS_KEY: hunter2\n";
    let vsphere = "VSPHERE_SERVER: vc\nVSPHERE_USERNAME: me\nVSPHERE_PASSWORD: <encoded:aHVudGVyMg==>\nVSPHERE_CA_FILE: ca.pem\nVSPHERE_CLUSTER: c\nVSPHERE_DATACENTER: dc\n\
        VSPHERE_DATASTORE: d\nVSPHERE_NETWORK: net\nVSPHERE_CONTROL_PLANE_ENDPOINT: 10.0.0.2\nVSPHERE_INGRESS_VIP: 10.0.0.3\n";
    for (provider, own) in [("aws", aws), ("vsphere", vsphere)] {
        let file = sample(&format!("community-edition--cluster-config-{provider}"));
        let refusal = hub
            .read_only(&format!("management-cluster create -f {file}"))
            .exits(2)
            .says("OVN-Kubernetes uses itself")
            .says("tanzu kubernetes management-cluster");
        let added = format!("{common}{own}");
        let keys: Vec<_> = added
            .lines()
            .map(|line| line.split(':').next().unwrap())
            .collect();
        keys.iter().fold(refusal, |refusal, key| {
            refusal.says(&format!("{key} is missing"))
        });

        let text = std::fs::read_to_string(file).unwrap();
        let kept = text.lines().filter(|line| {
            !keys
                .iter()
                .chain(&["SERVICE_CIDR", "CLUSTER_CIDR"])
                .chain(&["VSPHERE_CONTROL_PLANE_DISK_GIB", "VSPHERE_WORKER_DISK_GIB"])
                .any(|key| line.starts_with(&format!("{key}:")))
        });
        hub.write(
            "mc.yaml",
            kept.map(|line| format!("{line}\n")).collect::<String>() + &added,
        );
        let objects = hub
            .read_only("management-cluster create -f mc.yaml --additional-tkg-system-manifests m.yaml --dry-run -v 9");
        hub.write(
            "rendered.yaml",
            objects
                .exits(0)
                .hides("hunter2")
                .hides("aHVudGVyMg")
                .shows("name: c0 namespace: tkg-system")
                .out,
        );
        hub.kubectl("apply --server-side --validate=strict -f rendered.yaml");
        assert!(
            hub.api
                .has(CLUSTER_DEPLOYMENT.named(&format!("tkg-mgmt-{provider}")))
        );
    }
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_reads_any_text_back_as_we_wrote_it() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand::rngs::StdRng::seed_from_u64(2027);
    let pieces = [
        "yes",
        "No",
        "null",
        "~",
        "0",
        "1",
        "e",
        ".",
        "_",
        "x",
        "-",
        ":",
        " ",
        "#",
        "\n",
        "\t",
        "\r",
        "'",
        "\"",
        "\\",
        "{",
        "[",
        "&",
        "*",
        "!",
        "|",
        "%",
        "<<",
        "=",
        "é",
        "\u{85}",
        "\u{2028}",
        "😀",
        "2001-01-01",
    ];
    let texts: Vec<String> = (0..3000)
        .map(|_| {
            (0..random.random_range(0..5))
                .map(|_| pieces[random.random_range(0..pieces.len())])
                .collect()
        })
        .collect();
    let keys: serde_json::Map<_, _> = texts
        .iter()
        .map(|text| (text.clone(), json!([text])))
        .collect();
    let spec = json!({"values": texts, "keys": keys});
    let home = Home::new();
    home.write(
        "m.json",
        acm_provision::yaml::to_json(
            &json!({"apiVersion": "example.com/v1", "kind": "Text", "metadata": {"name": "t"}, "spec": spec}),
        ),
    );
    let rendered = home.ok("render --additional-system-manifests m.json").out;
    home.write(
        "m.yaml",
        rendered
            .rsplit_once("\n---\napiVersion: example")
            .map(|(_, rest)| format!("apiVersion: example{rest}"))
            .unwrap(),
    );
    let read: Value =
        serde_json::from_str(&home.kubectl("label --local -f m.yaml a=b -o json").out).unwrap();
    assert_eq!(read["spec"], spec);
}

#[test]
#[ignore = "needs the samples"]
fn the_requested_pool_and_e2e_cases_run_on_the_local_hub() {
    let home = Home::new();
    home.ok(&format!("bootstrap --local -f {}", sample("request-pools")))
        .shows("customspoke1-resilient claim ready 4.12.49 v1.29");
    let status = home.json("status --local");
    assert_eq!(
        status
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["kind"] == "ClusterDeployment")
            .count(),
        1
    );
    home.ok("cluster delete customspoke1-resilient --local --yes");

    let hosted = json!({"apiVersion": "acm-provision.io/v1alpha1", "kind": "ClusterTemplate", "metadata": {"name": "aws-hosted-cp-0-0-3"},
        "spec": {"provider": "aws", "topology": "hosted", "version": "4.21"}});
    let chain = crate::templates::custom_chain([
        ("aws-standalone-cp-0-0-3", "4.20"),
        ("aws-standalone-cp-0-0-4", "4.21"),
    ]);
    let chain = chain.replace(
        r#""supportedTemplates":["#,
        r#""supportedTemplates":[{"name":"aws-hosted-cp-0-0-3"},"#,
    );
    home.write("m.yaml", format!("{chain}---\n{hosted}\n"));
    let results = home.json(&format!(
        "e2e --local --config {} --additional-system-manifests m.yaml",
        sample("request-e2e")
    ));
    assert_eq!(results.as_array().unwrap().len(), 6);
    assert_eq!(
        [&results[0]["upgradeTemplate"], &results[5]["template"]],
        ["aws-standalone-cp-0-0-4", "agent-hosted-cp-4-21"]
    );
    assert_eq!(
        home.json("local status")["planes"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}
