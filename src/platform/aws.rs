//! Amazon Web Services.

use serde_json::Value;

use super::{
    cloud::{Cloud, Hosted, Login, Standalone, Workers},
    defaults::{Defaults, Disk, table},
    install::Install,
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    tags::{check_tags, is_made_of, user_tags},
};
use crate::{
    api::specs::{Fields, to_json},
    schema::{
        Review,
        shape::{Others, Shape, Shape::*, TEXTS},
    },
    yaml::{Content, Node},
};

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
        defaults,
        publishing: &["External", "Internal"],
        hibernates: true,
        pools_need_inventory: false,
        complete: |_, _| {},
        check,
        read: read::<Platform, Machine>,
        placeholder: "region: us-east-1",
    }),
    hosted: Some(Hosted {
        platform_type: "AWS",
        platform: HOSTED_PLATFORM,
        machine: HOSTED_MACHINE,
        region_key: Some("region"),
        upgrade_type: "Replace",
        workers: Workers::InCloud,
        takes_node_port: false,
        reserved: &[],
        defaults: hosted_defaults,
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
        placeholder: HOSTED_PLACEHOLDER,
    }),
};

fn defaults() -> Defaults {
    let disk = Disk {
        size: 120,
        r#type: Some("gp3".into()),
    };
    Defaults {
        disk: Some(disk),
        ..Defaults::standalone("type: m5.xlarge")
    }
}

fn hosted_defaults() -> Defaults {
    let mut defaults =
        Defaults::hosted("{instanceType: m5.xlarge, rootVolume: {size: 120, type: gp3}}");
    defaults.networking["machineNetwork"] = table("[{cidr: 10.0.0.0/16}]");
    defaults
}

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

settings! {
    struct Platform { region: String, user_tags: Fields, subnets: Vec<String>, vpc: Value }

    struct Machine {
        r#type: String,
        zones: Vec<String>,
        root_volume: RootVolume,
        #[serde(rename = "amiID")]
        ami_id: String,
        metadata_service: Value,
    }

    struct RootVolume {
        size: u32,
        r#type: String,
        iops: Value,
        #[serde(rename = "kmsKeyARN")]
        kms_key_arn: Value,
    }

    struct HiveMachine {
        #[serde(flatten)]
        machine: Machine,
        subnets: Vec<String>,
    }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn platform(&self) -> Value {
        to_json(&self.platform)
    }

    fn workers(&self) -> Value {
        to_json(&self.workers)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            region: self.platform.region.clone(),
            user_tags: self.platform.user_tags.clone(),
            ..Platform::default()
        })
    }

    fn unchosen_zone(&self, machine_set: &str) -> Option<String> {
        let zone = &machine_set[machine_set.rfind(self.region()?)?..];
        listed(&self.workers.zones).is_empty().then(|| zone.into())
    }

    fn hive_workers(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        let subnets = self.platform.subnet_ids();
        let zones = listed(&self.workers.zones).len();
        if ![0, zones, 2 * zones].contains(&subnets.len()) {
            return Err("Hive needs the workers' `zones`, and one or two subnets for each");
        }
        let machine = Machine {
            root_volume: Some(self.workers.hive_volume(defaults.disk.as_ref())),
            other: Default::default(),
            ..self.workers.clone()
        };
        Ok(to_json(&HiveMachine {
            machine: Some(machine),
            subnets: (!subnets.is_empty()).then_some(subnets),
            ..HiveMachine::default()
        }))
    }
}

impl Platform {
    /// From the older list and the newer.
    fn subnet_ids(&self) -> Vec<String> {
        let mut ids = listed(&self.subnets).to_vec();
        let newer = self.vpc.as_ref().and_then(|vpc| vpc["subnets"].as_array());
        for subnet in newer.into_iter().flatten() {
            if let Some(id) = subnet["id"].as_str()
                && !id.is_empty()
            {
                ids.push(id.into());
            }
        }
        ids
    }
}

impl Machine {
    /// Hive needs a size and a type, and has no field for a throughput.
    fn hive_volume(&self, default: Option<&Disk>) -> RootVolume {
        // Pools exist that got these two from beside a missing `rootVolume`, and a pool's platform
        // cannot change.
        let volume = self.root_volume.clone().unwrap_or_else(|| RootVolume {
            iops: self.other.get("iops").cloned(),
            kms_key_arn: self.other.get("kmsKeyARN").cloned(),
            ..RootVolume::default()
        });
        let default_type = default.and_then(|disk| stated(&disk.r#type));
        RootVolume {
            size: volume.size.or(default.map(|disk| disk.size)),
            r#type: stated(&volume.r#type).or(default_type).map(Into::into),
            other: Default::default(),
            ..volume
        }
    }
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
    machine.default_at(&["instanceProfile"], &format!("{infra_id}-worker").into());
    machine.default_at(&["subnet", "id"], &subnet);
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

const HOSTED_PLACEHOLDER: &str = "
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
