//! Microsoft Azure.

mod hosted;
mod machines;
mod rules;

use serde_json::Value;

use super::{
    cloud::{Cloud, Login, MachinePools, Standalone},
    defaults::{Defaults, Disk},
    settings::{CloudSettings, Settings, read, settings, stated},
    size::Size,
};
use crate::{
    api::{release::Minor, specs::to_json},
    yaml::Node,
};

pub const CLOUD: Cloud = Cloud {
    name: "azure",
    label: "Azure",
    credential_type: "azr",
    credential_settings: &[
        ("baseDomainResourceGroupName", "baseDomainResourceGroupName"),
        ("cloudName", "cloudName"),
    ],
    has_gateway_machines: true,
    standalone: Some(Standalone {
        login: Login {
            path_key: "azureKeyPath",
            default_path: "azureOsServicePrincipal",
            keys: &[("osServicePrincipal.json", "content")],
            certificate: None,
            in_install_config: None,
            check: |_, _| Ok(()),
        },
        platform: rules::PLATFORM,
        machine: machines::MACHINE,
        hives_own: &[],
        pools: MachinePools {
            machine: machines::POOL_MACHINE,
            hives_own: &[],
            zone_separator: None,
            scales_to_zero: true,
        },
        defaults,
        publishing: &["External", "Internal", "Mixed"],
        credentials_modes: &["Passthrough", "Manual"],
        architectures: &["amd64", "arm64"],
        mixes_architectures: false,
        hibernates: true,
        pools_need_inventory: false,
        complete: |platform, review| {
            review.require(platform, "region", "State one, such as eastus.")
        },
        complete_workers: |_| {},
        check: rules::check,
        size,
        read: read::<Platform, Machine>,
        placeholder: "{region: eastus, baseDomainResourceGroupName: placeholder}",
    }),
    hosted: Some(hosted::HOSTED),
};

fn defaults(minor: Minor) -> Defaults {
    let size = if minor < (5, 0) { "D4s_v3" } else { "D4as_v5" };
    let workers = format!("{{type: Standard_{size}, osDisk: {{diskSizeGB: 128}}}}");
    Defaults::standalone(&workers, Some("Standard_D4ps_v5"))
}

/// From a type such as `Standard_D4ps_v5`: its family, its CPUs and its features. Older generations
/// are numbered otherwise.
fn size(machine: &Node) -> Size {
    let sized = || {
        let name = machine.text("type")?.to_lowercase();
        let (name, generation) = name.strip_prefix("standard_")?.split_once("_v")?;
        let (family, rest) = name.split_at_checked(1)?;
        let features = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        let cpus = rest.strip_suffix(features)?.parse().ok()?;
        let memory_per_cpu = match (family, generation.parse().ok()?) {
            _ if features.starts_with('-') => return None,
            ("d", 3..) if features.contains('l') => 2048,
            ("d", 3..) => 4096,
            ("e", 3..) => 8192,
            ("f", 2u8) => 2048,
            _ => return None,
        };
        Some(Size::of(
            Some(cpus),
            Some(memory_per_cpu),
            features.contains('p'),
        ))
    };
    sized().unwrap_or_default()
}

settings! {
    struct Platform {
        region: String,
        base_domain_resource_group_name: String,
        cloud_name: String,
        network_resource_group_name: String,
        virtual_network: String,
        compute_subnet: String,
        outbound_type: String,
    }

    struct Machine {
        r#type: String,
        zones: Vec<String>,
        os_disk: OsDisk,
        os_image: Value,
        vm_networking_type: String,
    }

    struct OsDisk {
        #[serde(rename = "diskSizeGB")]
        disk_size_gb: u32,
        disk_type: Value,
        disk_encryption_set: Value,
    }

    struct HiveMachine {
        #[serde(flatten)]
        machine: Machine,
        network_resource_group_name: String,
        virtual_network: String,
        compute_subnet: String,
        outbound_type: String,
    }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn hive_platform(&self) -> Value {
        let platform = &self.platform;
        to_json(&Platform {
            region: platform.region.clone(),
            base_domain_resource_group_name: platform.base_domain_resource_group_name.clone(),
            cloud_name: platform.cloud_name.clone(),
            ..Platform::default()
        })
    }

    fn hive_pool(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        // It may have a subnet of its own.
        let mut machine = self.hive_workers(defaults)?;
        json_patch::merge(&mut machine, &to_json(&self.workers.other));
        Ok(machine)
    }

    fn hive_workers(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        let platform = &self.platform;
        let copy = |setting| stated(setting).map(Into::into);
        let machine = Machine {
            os_disk: Some(self.workers.hive_disk(defaults.disk.as_ref())),
            other: Default::default(),
            ..self.workers.clone()
        };
        Ok(to_json(&HiveMachine {
            machine: Some(machine),
            network_resource_group_name: copy(&platform.network_resource_group_name),
            virtual_network: copy(&platform.virtual_network),
            compute_subnet: copy(&platform.compute_subnet),
            outbound_type: copy(&platform.outbound_type),
            ..HiveMachine::default()
        }))
    }
}

impl Machine {
    /// Hive needs a size, and has no field for a security profile.
    fn hive_disk(&self, default: Option<&Disk>) -> OsDisk {
        // Pools exist that got these two from beside a missing `osDisk`, and a pool's platform
        // cannot change.
        let disk = self.os_disk.clone().unwrap_or_else(|| OsDisk {
            disk_type: self.other.get("diskType").cloned(),
            disk_encryption_set: self.other.get("diskEncryptionSet").cloned(),
            ..OsDisk::default()
        });
        let default_type = default.and_then(|disk| stated(&disk.r#type));
        OsDisk {
            disk_size_gb: disk.disk_size_gb.or(default.map(|disk| disk.size)),
            disk_type: disk.disk_type.or(default_type.map(Into::into)),
            disk_encryption_set: disk.disk_encryption_set,
            other: Default::default(),
        }
    }
}
