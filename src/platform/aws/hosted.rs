//! Hosted clusters on AWS.

use serde_json::Value;

use crate::{
    platform::{
        cloud::{Hosted, Workers},
        defaults::{Defaults, table},
    },
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS},
    },
    yaml::{Content, Node},
};

pub const HOSTED: Hosted = Hosted {
    platform_type: "AWS",
    platform: PLATFORM,
    machine: MACHINE,
    region_key: Some("region"),
    upgrade_type: "Replace",
    workers: Workers::InCloud,
    takes_node_port: false,
    scales_to_zero: true,
    reserved: &[],
    defaults,
    complete,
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
    placeholder: PLACEHOLDER,
};

fn defaults() -> Defaults {
    let mut defaults =
        Defaults::hosted("{instanceType: m5.xlarge, rootVolume: {size: 120, type: gp3}}");
    defaults.networking["machineNetwork"] = table("[{cidr: 10.0.0.0/16}]");
    defaults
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

const PLATFORM: Shape = Record(&[&[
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

const MACHINE: Shape = Record(&[&[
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
    (
        "additionalSecurityGroupIDs",
        Doc("The same as securityGroups, by their IDs.", &TEXTS),
    ),
    (
        "spotMarketOptions",
        Doc(
            "The same as a placement with the marketType Spot.",
            &super::rules::SPOT,
        ),
    ),
    ("placement", Any),
]]);

fn complete(entry: &mut Node, _: Option<(u64, u64)>, review: &mut Review) {
    let infra_id = entry.text("infraID").unwrap_or_default().to_owned();
    add_own_tag(entry.map_at(&["platform", "aws"]), &infra_id);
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
    let subnet = Value::from(entry.text("platform.aws.cloudProviderConfig.subnet.id"));
    let machine = entry.map_at(&["workers", "platform", "aws"]);
    review.unify(machine, "instanceType", "type");
    respell_hives_keys(machine, review);
    machine.default_at(&["instanceProfile"], &format!("{infra_id}-worker").into());
    machine.default_at(&["subnet", "id"], &subnet);
}

/// A pool's spot instances and security groups may be stated as for any other cluster.
fn respell_hives_keys(machine: &mut Node, review: &mut Review) {
    if let Some(spot) = machine.remove("spotMarketOptions") {
        let origin = spot.origin.clone();
        let mut placement = Node::map(&origin, [("marketType", Node::new_text(&origin, "Spot"))]);
        if spot.has("maxPrice") {
            placement.set("spot", spot);
        }
        review.combine(machine, "placement", placement, "spotMarketOptions");
    }
    if let Some(mut groups) = machine.remove("additionalSecurityGroupIDs") {
        for group in groups.items_mut() {
            *group = Node::map(&group.origin, [("id", group.clone())]);
        }
        review.combine(
            machine,
            "securityGroups",
            groups,
            "additionalSecurityGroupIDs",
        );
    }
}

/// HyperShift appends this tag to the list, which would then never be ours again.
fn add_own_tag(platform: &mut Node, infra_id: &str) {
    let Some(Node {
        origin,
        content: Content::List(tags),
    }) = platform.get_mut("resourceTags")
    else {
        return;
    };
    let own = format!("kubernetes.io/cluster/{infra_id}");
    if tags.iter().all(|tag| tag.text("key") != Some(&own)) {
        let key = Node::new_text(origin, own);
        let value = Node::new_text(origin, "owned");
        tags.push(Node::map(origin, [("key", key), ("value", value)]));
    }
}

const PLACEHOLDER: &str = "
infraID: placeholder
issuerURL: https://placeholder.invalid
dns: {publicZoneID: Z0, privateZoneID: Z1}
platform:
  aws:
    region: us-east-1
    cloudProviderConfig: {vpc: vpc-0, zone: us-east-1a, subnet: {id: subnet-0}}
    rolesRef:
      ingressARN: &role arn:aws:iam::000000000000:role/placeholder
      imageRegistryARN: *role
      storageARN: *role
      networkARN: *role
      kubeCloudControllerARN: *role
      nodePoolManagementARN: *role
      controlPlaneOperatorARN: *role";
