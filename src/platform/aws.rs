//! Amazon Web Services.

use serde_json::{Value, json};

use super::{Cloud, Hosted, Install, Login, Standalone, check_tags, is_made_of, pick, user_tags};
use crate::{
    schema::{
        Review,
        shape::{
            Others,
            Shape::{
                *, {self},
            },
            TEXTS,
        },
    },
    yaml::{Content, Node},
};

const DEFAULT_TYPE: &str = "m5.xlarge";

pub const CLOUD: Cloud = Cloud {
    name: "aws",
    label: "Amazon",
    credential_type: "aws",
    credential_settings: &[],
    has_gateway_machines: true,
    standalone: Some(Standalone {
        login: Login {
            path_key: "awsKeyPath",
            default_path: "aws",
            keys: &[
                ("aws_access_key_id", "aws_access_key_id"),
                ("aws_secret_access_key", "aws_secret_access_key"),
            ],
            certificate: None,
            in_install_config: None,
        },
        platform: PLATFORM,
        machine: MACHINE,
        default_machine: || json!({"type": DEFAULT_TYPE}),
        publishing: &["External", "Internal"],
        hibernates: true,
        pools_need_inventory: false,
        complete: |_, _| {},
        check,
        hive_platform: |platform| pick(platform, &["region", "userTags"]),
        hive_machine,
        placeholder: || json!({"region": "us-east-1"}),
    }),
    hosted: Some(Hosted {
        platform_type: "AWS",
        platform: HOSTED_PLATFORM,
        machine: HOSTED_MACHINE,
        upgrade_type: "Replace",
        complete: complete_hosted,
        required: &[
            "baseDomain",
            "infraID",
            "issuerURL",
            "dns.publicZoneID",
            "dns.privateZoneID",
            "platform.aws.region",
            "platform.aws.cloudProviderConfig.vpc",
            "platform.aws.cloudProviderConfig.zone",
            "platform.aws.cloudProviderConfig.subnet.id",
        ],
        placeholder: hosted_placeholder,
    }),
};

const MACHINE: Shape = Open(
    &[&[
        ("type", Text),
        ("zones", TEXTS),
        (
            "rootVolume",
            Record(&[&[
                ("size", Count),
                ("type", Text),
                ("iops", Count),
                ("throughput", Count),
                ("kmsKeyARN", Text),
            ]]),
        ),
        ("amiID", Text),
        ("iamRole", Text),
        ("iamProfile", Text),
        (
            "metadataService",
            Record(&[&[("authentication", Choice(&["Required", "Optional"]))]]),
        ),
        ("additionalSecurityGroupIDs", TEXTS),
        ("cpuOptions", Any),
    ]],
    Others::Passed,
);

const PLATFORM: Shape = Open(
    &[&[
        ("region", Text),
        ("userTags", Pairs),
        ("propagateUserTags", Flag),
        ("subnets", TEXTS),
        ("vpc", Any),
        ("amiID", Text),
        ("hostedZone", Text),
        ("hostedZoneRole", Text),
        ("lbType", Choice(&["Classic", "NLB"])),
        ("serviceEndpoints", Any),
        ("publicIpv4Pool", Text),
        ("preserveBootstrapIgnition", Flag),
        ("bestEffortDeleteIgnition", Flag),
        ("userProvisionedDNS", Text),
        ("defaultMachinePlatform", MACHINE),
    ]],
    Others::Passed,
);

fn check(install: &Install, review: &mut Review) {
    install.check_region_and_zones("", "us-east-1", review);
    let valid = |key: &str, value: &str| {
        let allowed = |character: char| {
            character.is_ascii_alphanumeric() || " _.:/=+,-;<>?@".contains(character)
        };
        let domain = key
            .split_once('/')
            .map(|(domain, _)| format!(".{domain}"))
            .unwrap_or_default();
        is_made_of(key, 1..=128, allowed)
            && is_made_of(value, 1..=256, allowed)
            && !key.eq_ignore_ascii_case("name")
            && !domain.ends_with(".kubernetes.io")
            && !domain.ends_with(".openshift.io")
    };
    let remedy = "Use letters, digits, spaces and `_.:/=+,-;<>?@`. `Name`, `kubernetes.io/` and `openshift.io/` are reserved.";
    check_tags(user_tags(install.platform), 25, valid, remedy, review);
}

fn hive_machine(platform: &Node, machine: &Node) -> Result<Value, &'static str> {
    let mut pool = pick(machine, &["type", "zones", "amiID", "metadataService"]);
    let volume = machine.at("rootVolume").unwrap_or(machine);
    pool["rootVolume"] = pick(volume, &["iops", "kmsKeyARN"]);
    pool["rootVolume"]["size"] = machine.number("rootVolume.size").unwrap_or(120).into();
    pool["rootVolume"]["type"] = machine.text("rootVolume.type").unwrap_or("gp3").into();
    let newer = platform
        .list("vpc.subnets")
        .iter()
        .filter_map(|subnet| subnet.text("id"));
    let subnets: Vec<_> = platform
        .list("subnets")
        .iter()
        .filter_map(Node::as_text)
        .chain(newer)
        .collect();
    let zones = machine.list("zones").len();
    if ![0, zones, 2 * zones].contains(&subnets.len()) {
        return Err("Hive needs the workers' `zones`, and one or two subnets for each");
    } else if !subnets.is_empty() {
        pool["subnets"] = subnets.into();
    }
    Ok(pool)
}

const ROLES: [(&str, Shape); 7] = [
    ("ingressARN", Text),
    ("imageRegistryARN", Text),
    ("storageARN", Text),
    ("networkARN", Text),
    ("kubeCloudControllerARN", Text),
    ("nodePoolManagementARN", Text),
    ("controlPlaneOperatorARN", Text),
];
const SUBNET: Shape = Record(&[&[("id", Text)]]);
const RESOURCE_TAGS: Shape = List(&Record(&[&[("key", Text), ("value", Text)]]));

const HOSTED_PLATFORM: Shape = Record(&[&[
    ("region", Text),
    (
        "cloudProviderConfig",
        Record(&[&[("vpc", Text), ("zone", Text), ("subnet", SUBNET)]]),
    ),
    ("rolesRef", Record(&[&ROLES])),
    (
        "endpointAccess",
        Choice(&["Public", "PublicAndPrivate", "Private"]),
    ),
    ("resourceTags", RESOURCE_TAGS),
    ("multiArch", Flag),
    ("additionalAllowedPrincipals", TEXTS),
    ("serviceEndpoints", Any),
    ("sharedVPC", Any),
]]);

const HOSTED_MACHINE: Shape = Record(&[&[
    ("instanceType", Text),
    ("type", Doc("The same as instanceType.", &Text)),
    (
        "instanceProfile",
        Doc("The default is <infraID>-worker.", &Text),
    ),
    ("subnet", SUBNET),
    ("ami", Text),
    (
        "rootVolume",
        Record(&[&[
            ("size", Count),
            ("type", Text),
            ("iops", Count),
            ("encrypted", Flag),
            ("encryptionKey", Text),
        ]]),
    ),
    ("resourceTags", RESOURCE_TAGS),
    ("securityGroups", Any),
    ("placement", Any),
]]);

fn complete_hosted(entry: &mut Node, _: Option<(u64, u64)>, review: &mut Review) {
    // HyperShift appends this tag to the list, which would then never be ours again.
    let own = format!(
        "kubernetes.io/cluster/{}",
        entry.text("infraID").unwrap_or_default()
    );
    if let Some(Node {
        origin,
        content: Content::List(tags),
    }) = entry.map_at(&["platform", "aws"]).get_mut("resourceTags")
        && tags.iter().all(|tag| tag.text("key") != Some(&own))
    {
        tags.push(Node::from_json(
            &json!({"key": own, "value": "owned"}),
            origin,
        ));
    }
    for (role, _) in ROLES {
        review.require(
            entry,
            &format!("platform.aws.rolesRef.{role}"),
            "State the IAM role that `hypershift create iam aws` made.",
        );
    }
    let region = entry.text("platform.aws.region").unwrap_or_default();
    let remedy = format!("It must be in the region `{region}`.");
    review.check(
        entry,
        "platform.aws.cloudProviderConfig.zone",
        |zone| zone.starts_with(region),
        &remedy,
    );
    let defaults = json!({
        "instanceType": DEFAULT_TYPE,
        "instanceProfile": format!("{}-worker", entry.text("infraID").unwrap_or_default()),
        "subnet": {"id": entry.text("platform.aws.cloudProviderConfig.subnet.id")},
        "rootVolume": {"size": 120, "type": "gp3"},
    });
    let machine = entry.map_at(&["workers", "platform", "aws"]);
    review.unify(machine, "instanceType", "type");
    machine.default_to(&defaults);
    entry.default_to(&json!({"networking": {"machineNetwork": [{"cidr": "10.0.0.0/16"}]}}));
}

fn hosted_placeholder() -> Value {
    let roles: Value = ROLES
        .iter()
        .map(|(role, _)| (*role, "arn:aws:iam::000000000000:role/placeholder"))
        .collect();
    json!({
        "infraID": "placeholder",
        "issuerURL": "https://placeholder.invalid",
        "dns": {"publicZoneID": "Z0", "privateZoneID": "Z1"},
        "platform": {"aws": {
            "region": "us-east-1",
            "cloudProviderConfig": {"vpc": "vpc-0", "zone": "us-east-1a", "subnet": {"id": "subnet-0"}},
            "rolesRef": roles,
        }},
    })
}
