//! `regionalDR`, with `clusterOverrides`.

use crate::{
    offline::{find, install_config},
    support::*,
};

const PAIR: &str = r#"global: {clusterDomain: hub.example.com}
clusterDeployments: {secretRefreshInterval: 90s}
submariner: {instanceType: m5.xlarge}
regionalDR:
- name: resilient
  globalnetEnabled: false
  clusters:
    primary:
      name: ocp-primary
      version: 4.18.7
      install_config:
        baseDomain: '{{ $.Values.global.clusterDomain | something }}'
        compute: [{name: worker, replicas: 5}]
        networking: {clusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}], serviceNetwork: [172.20.0.0/16]}
        platform: {aws: {region: us-west-1, userTags: {project: dr}}}
    secondary:
      name: ocp-secondary
      version: 4.18.7
      install_config:
        baseDomain: example.org
        networking: {clusterNetwork: [{cidr: 10.136.0.0/14, hostPrefix: 23}], serviceNetwork: [172.21.0.0/16]}
        platform: {aws: {region: us-east-1}}
"#;

#[test]
fn a_pair_becomes_a_group_with_submariner() {
    let home = Home::new();
    home.write("dr.yaml", PAIR);
    home.write("over.yaml", "clusterOverrides: {primary: {name: west, version: 4.20.1, install_config: {platform: {aws: {region: us-west-2}}}}}");
    home.write(
        "hub.yaml",
        "managedClusterGroups: {r: {name: resilient, acmlabels: {tier: gold}}}",
    );
    let rendered = home
        .ok("render -f hub.yaml -f dr.yaml -f over.yaml")
        .says("no storage replication");
    let objects = documents(&rendered.out);
    let config = install_config(&objects, "west");
    assert_eq!(
        json!([
            config["baseDomain"],
            config["platform"],
            config["compute"][0]["replicas"]
        ]),
        json!(["example.com", {"aws": {"region": "us-west-2", "userTags": {"project": "dr"}}}, 5])
    );
    assert_eq!(
        find(&objects, "ClusterDeployment", "west")["spec"]["provisioning"]["imageSetRef"]["name"],
        "img4.20.1-multi"
    );
    let labels = &find(&objects, "ManagedCluster", "ocp-secondary")["metadata"]["labels"];
    assert_eq!(
        [
            &labels[labels::CLUSTER_SET],
            &labels["purpose"],
            &labels["tier"]
        ],
        ["resilient", "regionalDR", "gold"]
    );
    assert_eq!(
        find(&objects, "Broker", "submariner-broker")["spec"]["globalnetEnabled"],
        false
    );
    assert_eq!(
        find(&objects, "SubmarinerConfig", "submariner")["spec"]["gatewayConfig"]["aws"]["instanceType"],
        "m5.xlarge"
    );

    let brought = home.objects(&format!("byoc: true\n{PAIR}"));
    assert_eq!(
        find(&brought, "ManagedCluster", "ocp-primary")["metadata"]["labels"]["purpose"],
        "regionalDR"
    );
    assert!(brought.iter().all(|it| it["kind"] != "ClusterDeployment"));
}

#[test]
fn a_pair_that_could_not_work_is_refused_at_its_line() {
    let home = Home::new();
    for (old, new, problem) in [
        (
            "10.136",
            "10.132",
            "v.yaml:6: `ocp-primary` and `ocp-secondary` overlap",
        ),
        (
            "clusterDomain: hub.example.com",
            "",
            "v.yaml:12: `baseDomain` comes from `global.clusterDomain`",
        ),
        (
            "    secondary:",
            "    second:",
            "`clusters.secondary` is missing",
        ),
        (
            "globalnetEnabled: false",
            "globalnetEnabled: maybe",
            "v.yaml:6: ",
        ),
        (
            "globalnetEnabled",
            "globalnetEnabeld",
            "Did you mean `globalnetEnabled`?",
        ),
    ] {
        home.refuses(&edited(PAIR, old, new), problem);
    }
    home.refuses(
        "regionalDR: [{name: r, clusters: {primary: {name: a}, secondary: {name: b}}}]",
        "Pass the chart's values.yaml",
    );
}
