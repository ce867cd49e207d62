//! Amazon Web Services.

mod hosted;
mod rules;

use serde_json::Value;

use super::{
    cloud::{Cloud, Login, MachinePools, Standalone},
    defaults::{Defaults, Disk},
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    size::Size,
};
use crate::{
    api::{
        release::Minor,
        specs::{Fields, to_json},
    },
    schema::Review,
    yaml::Node,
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
            check: |_, _| Ok(()),
        },
        platform: rules::PLATFORM,
        machine: rules::MACHINE,
        hives_own: &["privateLink", "credentialsAssumeRole"],
        pools: MachinePools {
            machine: rules::POOL_MACHINE,
            hives_own: &["spotMarketOptions", "subnets", "userTags"],
            zone_separator: Some(""),
            scales_to_zero: true,
        },
        defaults,
        publishing: &["External", "Internal"],
        credentials_modes: &["Mint", "Passthrough", "Manual"],
        architectures: &["amd64", "arm64"],
        mixes_architectures: true,
        hibernates: true,
        pools_need_inventory: false,
        complete,
        complete_workers: |_| {},
        check: rules::check,
        size,
        read: read::<Platform, Machine>,
        placeholder: "region: us-east-1",
    }),
    hosted: Some(hosted::HOSTED),
};

fn complete(platform: &mut Node, review: &mut Review) {
    review.require(platform, "region", "State one, such as us-east-1.");
    if platform.has("privateLink") {
        review.require(platform, "privateLink.enabled", "Write true or false.");
    }
    if platform.has("credentialsAssumeRole") {
        const ROLE: &str = "credentialsAssumeRole.roleARN";
        let remedy = "Write the ARN of the role that Hive is to assume.";
        review.require(platform, ROLE, remedy);
        review.check(
            platform,
            ROLE,
            |arn| arn.starts_with("arn:") && arn.contains(":role/"),
            remedy,
        );
    }
}

fn defaults(_: Minor) -> Defaults {
    Defaults::standalone(
        "{type: m6i.xlarge, rootVolume: {size: 120, type: gp3}}",
        Some("m6g.xlarge"),
    )
}

/// From a type such as `m6g.2xlarge`: its class, generation, features and size.
fn size(machine: &Node) -> Size {
    let parts = || {
        let (family, size) = machine.text("type")?.split_once('.')?;
        let (class, rest) = family.split_at(family.find(|it: char| it.is_ascii_digit())?);
        Some((
            class,
            rest.trim_start_matches(|it: char| it.is_ascii_digit()),
            size,
        ))
    };
    let Some((class, features, size)) = parts() else {
        return Size::default();
    };
    let cpus = match size {
        "nano" | "micro" | "small" | "medium" | "large" => Some(2),
        "xlarge" => Some(4),
        _ => size
            .strip_suffix("xlarge")
            .and_then(|times| times.parse::<u32>().ok()?.checked_mul(4)),
    };
    let memory_per_cpu = match (class, size) {
        (_, "nano" | "micro" | "small" | "medium") | ("a" | "c", _) => Some(2048),
        ("m" | "t", _) => Some(4096),
        _ => None,
    };
    Size::of(
        cpus,
        memory_per_cpu,
        class == "a" || features.starts_with('g'),
    )
}

settings! {
    struct Platform {
        region: String,
        user_tags: Fields,
        subnets: Vec<String>,
        vpc: Value,
        private_link: Value,
        credentials_assume_role: Value,
    }

    struct Machine {
        r#type: String,
        zones: Vec<String>,
        root_volume: RootVolume,
        #[serde(rename = "amiID")]
        ami_id: String,
        metadata_service: Value,
        #[serde(rename = "additionalSecurityGroupIDs")]
        security_groups: Vec<String>,
        spot_market_options: Value,
        subnets: Vec<String>,
        user_tags: Fields,
    }

    struct RootVolume {
        size: u32,
        r#type: String,
        iops: Value,
        #[serde(rename = "kmsKeyARN")]
        kms_key_arn: Value,
    }


}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            region: self.platform.region.clone(),
            user_tags: self.platform.user_tags.clone(),
            private_link: self.platform.private_link.clone(),
            credentials_assume_role: self.platform.credentials_assume_role.clone(),
            ..Platform::default()
        })
    }

    fn needs_login(&self) -> bool {
        self.platform.credentials_assume_role.is_none()
    }

    fn unchosen_zone(&self, machine_set: &str) -> Option<String> {
        let zone = &machine_set[machine_set.rfind(self.region()?)?..];
        listed(&self.workers.zones).is_empty().then(|| zone.into())
    }

    fn hive_workers(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        let subnets = self
            .workers
            .subnets
            .clone()
            .unwrap_or_else(|| self.platform.subnet_ids());
        let zones = listed(&self.workers.zones).len();
        if ![0, zones, 2 * zones].contains(&subnets.len()) {
            return Err("Hive needs their `zones`, and one or two `subnets` for each");
        }
        Ok(to_json(&Machine {
            root_volume: Some(self.workers.hive_volume(defaults.disk.as_ref())),
            subnets: (!subnets.is_empty()).then_some(subnets),
            other: Default::default(),
            ..self.workers.clone()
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
