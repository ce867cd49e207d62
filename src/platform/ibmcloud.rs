//! IBM Cloud.

use serde_json::Value;

use super::{
    cloud::{Cloud, Login, MachinePools, Standalone},
    defaults::Defaults,
    install::{Install, check_zones},
    settings::{AsStated, CloudSettings, Settings, read, settings, stated},
    size::Size,
    spelling::endpoint_path,
};
use crate::{
    api::specs::to_json,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

pub const CLOUD: Cloud = Cloud {
    name: "ibmcloud",
    label: "IBM",
    credential_type: "ibm",
    credential_settings: &[],
    has_gateway_machines: false,
    standalone: Some(Standalone {
        login: Login {
            path_key: "ibmcloudKeyPath",
            default_path: "ibmcloud",
            keys: &[("ibmcloud_api_key", "ibmcloud_api_key")],
            certificate: None,
            in_install_config: None,
            check: |_, _| Ok(()),
        },
        platform: PLATFORM,
        machine: MACHINE,
        hives_own: &[],
        pools: MachinePools {
            machine: MACHINE,
            hives_own: &[],
            zone_separator: Some("-"),
            scales_to_zero: false,
        },
        defaults: |_| Defaults::standalone("type: bx2-4x16", None),
        publishing: &["External", "Internal"],
        credentials_modes: &["Manual"],
        architectures: &["amd64"],
        mixes_architectures: false,
        hibernates: true,
        pools_need_inventory: false,
        complete: |platform, review| {
            review.require(platform, "region", "State one, such as us-east.")
        },
        complete_workers: |_| {},
        check,
        size,
        read: read::<Platform, Machine>,
        placeholder: "region: us-east",
    }),
    hosted: None,
};

const MACHINE: Shape = installer_map! { Refused;
    "type": Text,
    "zones": TEXTS,
    "bootVolume": installer_map! { Refused; "encryptionKey": Text },
    "dedicatedHosts": List(&installer_map! { Refused; "name": Text, "profile": Text }),
};

const PLATFORM: Shape = installer_map! { Passed;
    "region": Text,
    "resourceGroupName": Text,
    "networkResourceGroupName": Text,
    "vpcName": Text,
    "controlPlaneSubnets": TEXTS,
    "computeSubnets": TEXTS,
    "serviceEndpoints": List(&installer_map! { Refused; "name": Text, "url": Text }),
    "defaultMachinePlatform": MACHINE,
};

/// From a profile such as `bx2-4x16`: its CPUs, and its memory in GiB.
fn size(machine: &Node) -> Size {
    let sized = || {
        let (cpus, rest) = machine.text("type")?.rsplit_once('-')?.1.split_once('x')?;
        let memory: u32 = rest.split('x').next()?.parse().ok()?;
        Some(Size {
            cpus: cpus.parse().ok(),
            memory: memory.checked_mul(1024),
            architecture: None,
        })
    };
    sized().unwrap_or_default()
}

fn check(install: &Install, review: &mut Review) {
    const NETWORK: [&str; 3] = ["vpcName", "controlPlaneSubnets", "computeSubnets"];
    let platform = install.platform;
    if NETWORK.iter().any(|key| platform.has(key)) {
        review.require_all(
            platform,
            &NETWORK,
            "An existing VPC is stated with both its lists of subnets.",
        );
    }
    install.check_families(Some("Use IPv4 ranges."), review);
    review.distinct(platform.column("serviceEndpoints", "name"));
    for endpoint in platform.list("serviceEndpoints") {
        let remedy = "Write https:// and a host, with no other path than a version such as /v1.";
        review.require(endpoint, "url", remedy);
        review.check(endpoint, "url", is_endpoint, remedy);
    }
    for machine in install.machines() {
        check_zones(
            machine,
            platform.text("region").unwrap_or_default(),
            "-",
            review,
        );
        review.check(
            machine,
            "bootVolume.encryptionKey",
            |key| key.starts_with("crn:") && key.split(':').count() == 10,
            "Write the key's CRN.",
        );
        check_dedicated_hosts(machine, review);
    }
}

fn is_endpoint(address: &str) -> bool {
    endpoint_path(address).is_some_and(|path| {
        let version = path
            .trim_start_matches("/api")
            .trim_end_matches('/')
            .strip_prefix("/v");
        path == "/" || version.is_some_and(|it| it.parse::<u32>().is_ok())
    })
}

fn check_dedicated_hosts(machine: &Node, review: &mut Review) {
    let hosts = machine.list("dedicatedHosts");
    if hosts.is_empty() {
        return;
    } else if hosts.len() != machine.list("zones").len() {
        let problem = "`dedicatedHosts` and `zones` differ in length";
        review.error(
            machine.origin_of("dedicatedHosts"),
            problem,
            "List one host for each zone.",
        );
    }
    review.require(machine, "type", "Dedicated hosts have no default.");
    let family = machine.text("type").and_then(|it| it.split('-').next());
    for host in hosts {
        if !host.has("name") {
            review.require(
                host,
                "profile",
                "Name an existing host, or the profile of a new one.",
            );
        }
        let fits = |profile: &str| family.is_none() || profile.split('-').next() == family;
        review.check(
            host,
            "profile",
            fits,
            "Use one of the family of `type`, such as bx2.",
        );
    }
}

settings! {
    struct Platform { region: String, vpc_name: String }
    struct Machine { r#type: String }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            region: self.platform.region.clone(),
            ..Platform::default()
        })
    }

    fn hive_workers(&self, _: &Defaults) -> Result<Value, &'static str> {
        Ok(self.workers())
    }

    fn hive_pool(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        match stated(&self.platform.vpc_name) {
            Some(_) => Err(
                "Hive would look for the installer's own VPC, and this cluster is in one of yours",
            ),
            None => self.hive_workers(defaults),
        }
    }
}
