//! Tanzu's `mc.yaml`, as the install-config that it becomes.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::*;

const ADDED: &str = "BASE_DOMAIN: example.com\nOPENSHIFT_VERSION: 4.20.1\nACM_CREDENTIALS: c\n";
const AWS: &str = "INFRASTRUCTURE_PROVIDER: aws\nCLUSTER_PLAN: prod\nAWS_REGION: us-east-2\n";
const AZURE: &str = "INFRASTRUCTURE_PROVIDER: azure\nCLUSTER_PLAN: prod\nAZURE_LOCATION: eastus\nAZURE_BASE_DOMAIN_RESOURCE_GROUP: dns\n";
const SITE: &str = "VSPHERE_SERVER: vc.example.com\nVSPHERE_DATACENTER: /dc1\nVSPHERE_DATASTORE: /dc1/datastore/ds1\n\
    VSPHERE_NETWORK: /dc1/network/pg1\nVSPHERE_RESOURCE_POOL: /dc1/host/c1/Resources\n\
    VSPHERE_CONTROL_PLANE_ENDPOINT: 10.0.0.10\nVSPHERE_INGRESS_VIP: 10.0.0.11\n";
const DRY_RUN: &str = "management-cluster create -f mc.yaml --dry-run";

fn vsphere() -> String {
    format!("INFRASTRUCTURE_PROVIDER: vsphere\nCLUSTER_PLAN: prod\n{SITE}")
}

/// The keys under test come first, from line 1 on.
fn run(base: &str, keys: &str) -> Ran {
    let home = Home::new();
    home.write("mc.yaml", format!("{keys}\n{base}{ADDED}"));
    home.run(DRY_RUN)
}

#[test]
fn each_key_with_a_counterpart_is_carried_over() {
    let private = |flag| {
        format!("AWS_LOAD_BALANCER_SCHEME_INTERNAL: {flag}\nAWS_PRIVATE_SUBNET_ID: subnet-1")
    };
    let by_zone =
        "WORKER_MACHINE_COUNT_0: 7\nWORKER_MACHINE_COUNT_1: '1'\nWORKER_MACHINE_COUNT_2: 0";
    let proxy =
        "TKG_HTTP_PROXY: http://p:3128\nTKG_NO_PROXY: a.com, b.com\nTKG_HTTP_PROXY_ENABLED: 'true'";
    let authority = format!("TKG_PROXY_CA_CERT: {}", BASE64_STANDARD.encode(CERTIFICATE));
    let cases = [
        (AWS, &*private("1"), "/publish", json!("Internal")),
        (AWS, &private("'true '"), "/publish", json!("Internal")),
        (AWS, by_zone, "/compute/0/replicas", json!(8)),
        (
            AWS,
            "CONTROL_PLANE_MACHINE_COUNT: 2",
            "/controlPlane/replicas",
            json!(3),
        ),
        (
            AWS,
            "OS_ARCH: arm64",
            "/compute/0/platform/aws/type",
            json!("m6g.xlarge"),
        ),
        (
            AWS,
            "AWS_SECURITY_GROUP_NODE: sg-1\nAWS_PRIVATE_SUBNET_ID: subnet-1",
            "/compute/0/platform/aws/additionalSecurityGroupIDs",
            json!(["sg-1"]),
        ),
        (
            AWS,
            proxy,
            "/proxy",
            json!({"httpProxy": "http://p:3128", "httpsProxy": "http://p:3128", "noProxy": "a.com,b.com"}),
        ),
        (
            AWS,
            &authority,
            "/additionalTrustBundle",
            json!(CERTIFICATE),
        ),
        (
            AZURE,
            "AZURE_CUSTOM_TAGS: 'team=a, cost=1'",
            "/platform/azure/userTags",
            json!({"team": "a", "cost": "1"}),
        ),
        (
            AZURE,
            "AZURE_NODE_AZ: 2\nAZURE_NODE_AZ_1: 3",
            "/compute/0/platform/azure/zones",
            json!(["2", "3"]),
        ),
    ];
    for (base, keys, pointer, expected) in cases {
        let config = rendered_config(&run(base, keys).exits(0).out);
        assert_eq!(config.pointer(pointer), Some(&expected), "{keys}");
    }
}

#[test]
fn inventory_paths_and_sizes_become_the_installers() {
    let settings = |keys: &str, kind| {
        rendered(&run(&vsphere(), keys).exits(0).out, kind)["spec"]["platform"]["vsphere"].take()
    };
    let site = settings("VSPHERE_FOLDER: /dc1/vm", "ClusterDeployment");
    assert_eq!(
        json!([
            site["datacenter"],
            site["cluster"],
            site["defaultDatastore"],
            site["network"],
            site["folder"]
        ]),
        json!(["dc1", "/dc1/host/c1", "/dc1/datastore/ds1", "pg1", null])
    );
    assert_eq!(
        settings("VSPHERE_FOLDER: tkg", "ClusterDeployment")["folder"],
        "/dc1/vm/tkg"
    );
    for (keys, expected) in [
        ("VSPHERE_NUM_CPUS: 6", [6, 2, 16384]),
        (
            "SIZE: extra-large\nVSPHERE_WORKER_MEM_MIB: 4096",
            [8, 4, 32768],
        ),
    ] {
        let workers = settings(keys, "MachinePool");
        assert_eq!(
            ["cpus", "coresPerSocket", "memoryMB"].map(|key| &workers[key]),
            expected.map(Value::from).each_ref()
        );
    }
}

#[test]
fn a_value_that_cannot_be_carried_over_is_refused_by_its_key() {
    let vsphere = vsphere();
    for (base, keys, cause) in [
        (
            AWS,
            "AWS_LOAD_BALANCER_SCHEME_INTERNAL: ture",
            "Write true or false.",
        ),
        (
            AZURE,
            "AZURE_ENABLE_PRIVATE_CLUSTER: [true]",
            "is a list or a map",
        ),
        (
            AWS,
            "WORKER_MACHINE_COUNT_0: 7",
            "only if all three are set",
        ),
        (AWS, "WORKER_MACHINE_COUNT: many", "Write plain digits."),
        (
            AWS,
            "CONTROL_PLANE_MACHINE_TYPE: t3.large",
            "below OpenShift's minimum",
        ),
        (
            AWS,
            "NODE_MACHINE_TYPE_1: m5.2xlarge",
            "All workers get NODE_MACHINE_TYPE",
        ),
        (AWS, "AWS_VPC_ID: vpc-1", "without its subnets"),
        (
            AWS,
            "CLUSTER_API_SERVER_PORT: 443",
            "OpenShift's API is on 6443",
        ),
        (AWS, "TKG_IP_FAMILY: ipv6", "of the same families"),
        (AWS, "TKG_HTTP_PROXY_ENABLED: true", "disagrees"),
        (
            &vsphere,
            "VSPHERE_CONTROL_PLANE_DISK_GIB: '20'",
            "below OpenShift's minimum",
        ),
        (
            &vsphere,
            "CONTROLPLANE_SIZE: medium",
            "below OpenShift's minimum",
        ),
    ] {
        let (key, _) = keys.split_once(':').unwrap();
        run(base, keys)
            .exits(2)
            .says(&format!("mc.yaml:1: {key}"))
            .says(cause);
    }
}

#[test]
fn a_profile_is_read_and_a_temporary_login_is_refused() {
    let mut home = Home::new();
    home.write("pull.json", r#"{"auths": {"r": {"auth": "dTpw"}}}"#);
    home.write(
        "aws",
        "[prod]\naws_access_key_id = AKIA\naws_secret_access_key = s\n",
    );
    home.environment
        .push(("AWS_SHARED_CREDENTIALS_FILE", "aws".into()));
    let keys = ADDED.replace("ACM_CREDENTIALS: c", "PULL_SECRET_FILE: pull.json");
    home.write("mc.yaml", format!("{AWS}{keys}AWS_PROFILE: prd\n"));
    home.run(DRY_RUN).exits(2).says("Did you mean `prod`?");
    home.write("mc.yaml", format!("{AWS}{keys}AWS_PROFILE: prod\n"));
    home.run(DRY_RUN).exits(0).says("tkg-mgmt-aws");
    home.environment
        .push(("AWS_SESSION_TOKEN", "TOKENzz9".into()));
    home.run(DRY_RUN)
        .exits(2)
        .says("AWS_SESSION_TOKEN belongs to a temporary login")
        .hides("TOKENzz9");
}

#[test]
#[ignore = "needs the shared samples"]
fn the_public_samples_install_once_the_named_keys_are_dropped() {
    for (cloud, site, refused) in [
        ("aws", "", &["CLUSTER_CIDR", "SERVICE_CIDR"][..]),
        (
            "vsphere",
            SITE,
            &[
                "SERVICE_CIDR",
                "VSPHERE_CONTROL_PLANE_DISK_GIB",
                "VSPHERE_WORKER_DISK_GIB",
            ],
        ),
    ] {
        let sample = std::fs::read_to_string(shared(&format!(
            "samples/community-edition--cluster-config-{cloud}.yaml"
        )))
        .unwrap();
        refused
            .iter()
            .fold(run(site, &sample).exits(2), |ran, key| ran.says(key));
        let kept = sample
            .lines()
            .filter(|line| !refused.iter().any(|key| line.starts_with(key)));
        let ran = run(site, &kept.collect::<Vec<_>>().join("\n")).exits(0);
        assert_eq!(rendered(&ran.out, "MachinePool")["spec"]["replicas"], 1);
    }
}

#[test]
fn the_autoscaler_gets_the_sum_of_each_zones_bounds() {
    let bounds = "ENABLE_AUTOSCALER: true\nAUTOSCALER_MIN_SIZE_0: 1\nAUTOSCALER_MAX_SIZE_0: 3\nAUTOSCALER_MIN_SIZE_1: 1\nAUTOSCALER_MAX_SIZE_1: 3\nAUTOSCALER_MIN_SIZE_2: '2'\nAUTOSCALER_MAX_SIZE_2: 4";
    let pool = rendered(&run(AWS, bounds).exits(0).out, "MachinePool");
    assert_eq!(
        pool["spec"]["autoscaling"],
        json!({"minReplicas": 4, "maxReplicas": 10})
    );
}
