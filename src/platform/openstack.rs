//! OpenStack.

use serde_json::Value;

use super::{
    cloud::{Certificate, Cloud, Login, MachinePools, Standalone},
    defaults::{Defaults, table},
    install::{Install, RangeKind},
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    size::Size,
    spelling::is_uuid,
    virtual_ips::{self, ADDRESS, LOAD_BALANCER, is_address},
};
use crate::{
    api::{core::Secret, specs::to_json},
    formats::clouds_yaml,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

pub const CLOUD: Cloud = Cloud {
    name: "openstack",
    label: "OpenStack",
    credential_type: "ost",
    credential_settings: &[("cloud", "cloud"), ("clusterOSImage", "clusterOSImage")],
    has_gateway_machines: false,
    standalone: Some(Standalone {
        login: Login {
            path_key: "openstackKeyPath",
            default_path: "openstack",
            keys: &[(clouds_yaml::KEY, "content")],
            certificate: Some(Certificate {
                key: clouds_yaml::CA_KEY,
                file: "ca.crt",
                is_required: false,
            }),
            in_install_config: None,
            check: has_the_cloud,
        },
        platform: PLATFORM,
        machine: MACHINE,
        hives_own: &[],
        pools: MachinePools {
            machine: POOL_MACHINE,
            hives_own: &[],
            zone_separator: None,
            scales_to_zero: true,
        },
        // The installer has no flavor to fall back on. This one is OpenStack's own for 8 CPUs.
        defaults: |_| Defaults {
            machine: table("type: m1.xlarge"),
            ..Defaults::standalone("{}", None)
        },
        publishing: &["External"],
        credentials_modes: &["Passthrough"],
        architectures: &["amd64"],
        mixes_architectures: false,
        hibernates: false,
        pools_need_inventory: false,
        complete,
        complete_workers: |_| {},
        check,
        size: |_| Size::default(),
        read: read::<Platform, Machine>,
        placeholder: "{cloud: openstack, externalNetwork: placeholder}",
    }),
    hosted: None,
};

const MACHINE: Shape = installer_map! { Passed;
    "type": Text,
    "zones": TEXTS,
    "rootVolume": installer_map! { Refused; "size": Count, "type": Text, "types": TEXTS, "zones": TEXTS },
    "additionalNetworkIDs": TEXTS,
    "additionalSecurityGroupIDs": TEXTS,
    "serverGroupPolicy": Choice(&["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]),
};

const POOL_MACHINE: Shape = installer_map! { Refused;
    "type": Text,
    "flavor": Doc("The same as type.", &Text),
    "rootVolume": installer_map! { Refused; "size": Count, "type": Text, "types": TEXTS },
    "additionalSecurityGroupIDs": TEXTS,
};

const FILTER: Shape = installer_map! { Refused; "id": Text, "name": Text };

const PLATFORM: Shape = installer_map! { Passed;
    "cloud": Doc("Its name in clouds.yaml. The default is openstack.", &Text),
    "region": Text,
    "externalNetwork": Text,
    "computeFlavor": Doc("The older form of defaultMachinePlatform.type.", &Text),
    "apiFloatingIP": Text,
    "lbFloatingIP": Doc("The older name of apiFloatingIP.", &Text),
    "ingressFloatingIP": Text,
    "externalDNS": TEXTS,
    "trunkSupport": Text,
    "octaviaSupport": Text,
    "clusterOSImage": Text,
    "clusterOSImageProperties": Pairs,
    "apiVIPs": TEXTS,
    "apiVIP": Text,
    "ingressVIPs": TEXTS,
    "ingressVIP": Text,
    "machinesSubnet": Text,
    "controlPlanePort": installer_map! { Refused;
        "network": FILTER,
        "fixedIPs": List(&installer_map! { Refused; "subnet": FILTER }),
    },
    "loadBalancer": LOAD_BALANCER,
    "dnsRecordsType": Text,
    "defaultMachinePlatform": MACHINE,
};

fn has_the_cloud(credential: &Secret, platform: &Value) -> Result<(), String> {
    let names = credential
        .text(clouds_yaml::KEY)
        .map(|it| clouds_yaml::names(&it));
    let (names, wanted) = (
        names.unwrap_or_default(),
        platform["cloud"].as_str().unwrap_or_default(),
    );
    match names.iter().any(|name| name == wanted) {
        true => Ok(()),
        false => Err(format!(
            "has no cloud `{wanted}`, only: {}",
            names.join(", ")
        )),
    }
}

fn complete(platform: &mut Node, review: &mut Review) {
    platform.default_at(&["cloud"], &"openstack".into());
    review.unify(platform, "apiFloatingIP", "lbFloatingIP");
    virtual_ips::unify(platform, review);
    if let Some(flavor) = platform.remove("computeFlavor") {
        review.combine(
            platform.map_at(&["defaultMachinePlatform"]),
            "type",
            flavor,
            "computeFlavor",
        );
    }
}

fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    virtual_ips::check(install, review);
    // For an address that is not stated, the installer takes one of the first machine network.
    if !install.puts_first(true) && !install.puts_first(false) {
        review.require_all(
            platform,
            &virtual_ips::KEYS,
            "Put the same IP family first in every list of `networking`.",
        );
    }
    if virtual_ips::has_own_load_balancer(platform) {
        review.require_all(
            platform,
            &virtual_ips::KEYS,
            "State the address of your load balancer.",
        );
    }
    virtual_ips::check_in_machine_network(install, review);
    install.check_both_families(&[RangeKind::Machines, RangeKind::Pods], review);
    review.check_items(platform, "externalDNS", is_address, ADDRESS);
    for key in ["apiFloatingIP", "ingressFloatingIP"] {
        review.check(platform, key, is_address, ADDRESS);
        if platform.has(key) {
            review.require(
                platform,
                "externalNetwork",
                "A floating IP comes from that network.",
            );
        }
        if install.is_template {
            review.forbid(
                platform,
                key,
                "The clusters of a pool cannot share it: give each its own through `inventory`.",
            );
        }
    }
    check_port(platform, review);
    for machine in install.machines() {
        check_volume(machine, review);
    }
}

fn check_port(platform: &Node, review: &mut Review) {
    let Some(port) = platform.at("controlPlanePort") else {
        return;
    };
    let first = port
        .column("fixedIPs", "subnet")
        .next()
        .and_then(|it| it.text("id"));
    review.check(
        platform,
        "machinesSubnet",
        |it| first == Some(it),
        "`controlPlanePort` takes its place: keep one of the two.",
    );
    review.require(
        port,
        "fixedIPs",
        "Name one subnet, or one for each IP family.",
    );
    review.at_most(port, "fixedIPs", 2);
    review.check(port, "network.id", is_uuid, "Write its UUID.");
    for fixed in port.list("fixedIPs") {
        review.check(fixed, "subnet.id", is_uuid, "Write its UUID.");
        if !fixed.has("subnet.id") {
            review.require(fixed, "subnet.name", "State the subnet's `id` or `name`.");
        }
    }
}

fn check_volume(machine: &Node, review: &mut Review) {
    let Some(volume) = machine.at("rootVolume") else {
        return;
    };
    if machine.has("zones") {
        review.require(
            volume,
            "zones",
            "Machines in `zones` need their volumes in zones too.",
        );
    }
    match volume.has("type") {
        true => review.forbid(volume, "types", "Keep it or `type`."),
        false => review.require(volume, "types", "Name the volume type."),
    }
    let (zones, types) = (machine.list("zones").len(), volume.list("types").len());
    if zones > 1 && types > 1 && zones != types {
        let problem = format!("there are {types} volume types for {zones} zones");
        review.error(
            volume.origin_of("types"),
            problem,
            "State one, or one for each zone.",
        );
    }
}

settings! {
    struct Platform { cloud: String, region: String, machines_subnet: String, control_plane_port: Value }
    struct Machine {
        r#type: String,
        flavor: String,
        zones: Vec<String>,
        root_volume: RootVolume,
        #[serde(rename = "additionalSecurityGroupIDs")]
        security_groups: Vec<String>,
    }
    struct RootVolume { size: u32, r#type: String, types: Vec<String> }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            cloud: self.platform.cloud.clone(),
            ..Platform::default()
        })
    }

    fn hive_workers(&self, _: &Defaults) -> Result<Value, &'static str> {
        let workers = &self.workers;
        if !listed(&workers.zones).is_empty() {
            return Err(
                "Hive knows no zones on OpenStack, and would replace the machines that are in them",
            );
        }
        let root_volume = workers.root_volume.as_ref().map(|volume| RootVolume {
            size: volume.size,
            r#type: volume
                .r#type
                .clone()
                .or(listed(&volume.types).first().cloned()),
            ..RootVolume::default()
        });
        if root_volume
            .as_ref()
            .is_some_and(|it| it.size.is_none() || it.r#type.is_none())
        {
            return Err("Hive needs the `size` and the `type` of their `rootVolume`");
        }
        Ok(to_json(&Machine {
            flavor: workers.flavor.clone().or(workers.r#type.clone()),
            root_volume,
            security_groups: workers.security_groups.clone(),
            ..Machine::default()
        }))
    }

    fn hive_pool(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        if self.platform.machines_subnet.is_some() || self.platform.control_plane_port.is_some() {
            return Err(
                "Hive would look for the installer's own network, and this cluster is on one of yours",
            );
        }
        self.hive_workers(defaults)
    }
}
