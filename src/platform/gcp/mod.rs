//! Google Cloud.

mod rules;

use itertools::Itertools;
use serde_json::Value;

use super::{
    cloud::{Cloud, Login, MachinePools, Standalone},
    defaults::Defaults,
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    size::Size,
};
use crate::{api::specs::to_json, schema::Review, yaml::Node};

pub const CLOUD: Cloud = Cloud {
    name: "gcp",
    label: "Google",
    credential_type: "gcp",
    credential_settings: &[("projectID", "projectID")],
    has_gateway_machines: true,
    standalone: Some(Standalone {
        login: Login {
            path_key: "gcpKeyPath",
            default_path: "gcp",
            keys: &[("osServiceAccount.json", "content")],
            certificate: None,
            in_install_config: None,
            check: |_, _| Ok(()),
        },
        platform: rules::PLATFORM,
        machine: rules::MACHINE,
        hives_own: &["privateServiceConnect", "discardLocalSsdOnHibernate"],
        pools: MachinePools {
            machine: rules::POOL_MACHINE,
            hives_own: &[],
            zone_separator: Some("-"),
            scales_to_zero: true,
        },
        defaults: |_| Defaults::standalone("type: n2-standard-4", Some("t2a-standard-4")),
        publishing: &["External", "Internal"],
        credentials_modes: &["Mint", "Passthrough", "Manual"],
        architectures: &["amd64", "arm64"],
        mixes_architectures: true,
        hibernates: true,
        pools_need_inventory: false,
        complete,
        complete_workers,
        check: rules::check,
        size,
        read: read::<Platform, Machine>,
        placeholder: "{region: us-east1, projectID: placeholder}",
    }),
    hosted: None,
};

fn complete(platform: &mut Node, review: &mut Review) {
    review.require(platform, "region", "State one, such as us-east1.");
    review.require(platform, "projectID", "Name the Google Cloud project.");
    if platform.has("privateServiceConnect") {
        review.require(
            platform,
            "privateServiceConnect.enabled",
            "Write true or false.",
        );
    }
}

/// Hive gives every machine a pd-ssd, which these families cannot take.
fn complete_workers(machine: &mut Node) {
    const ONLY_HYPERDISKS: [&str; 13] = [
        "a4", "a4x", "c4", "c4a", "c4d", "g4", "h3", "h4d", "m4", "n4", "n4a", "n4d", "x4",
    ];
    let family = machine.text("type").and_then(|name| name.split('-').next());
    if family.is_some_and(|family| ONLY_HYPERDISKS.contains(&family)) {
        machine.default_at(&["osDisk", "diskType"], &"hyperdisk-balanced".into());
    }
}

/// From a type such as `n2-standard-4` or `n2-custom-6-20480`.
fn size(machine: &Node) -> Size {
    let parts = machine
        .text("type")
        .unwrap_or_default()
        .split('-')
        .collect_vec();
    let is_arm = matches!(parts[0], "t2a" | "c4a" | "n4a" | "a4x");
    let (cpus, memory_per_cpu) = match parts[..] {
        ["custom", cpus, memory, ..] | [_, "custom", cpus, memory, ..] => {
            return Size {
                memory: memory.parse().ok(),
                ..Size::of(cpus.parse().ok(), None, is_arm)
            };
        }
        ["e2", "micro" | "small" | "medium"] => ("2", Some(2048)),
        ["n1", "standard", cpus] => (cpus, Some(3840)),
        [_, "standard", cpus, ..] => (cpus, Some(4096)),
        ["n1" | "n2" | "n2d" | "e2", "highcpu", cpus] => (cpus, Some(1024)),
        [_, "highcpu", cpus, ..] => (cpus, Some(2048)),
        [_, "highmem", cpus, ..] => (cpus, None),
        _ => return Size::default(),
    };
    Size::of(cpus.parse().ok(), memory_per_cpu, is_arm)
}

settings! {
    struct Platform {
        region: String,
        #[serde(rename = "networkProjectID")]
        network_project_id: String,
        private_service_connect: Value,
        discard_local_ssd_on_hibernate: bool,
    }

    struct Machine {
        r#type: String,
        zones: Vec<String>,
        os_disk: Value,
        tags: Vec<String>,
        secure_boot: String,
        on_host_maintenance: String,
        service_account: String,
    }

    struct HiveMachine {
        #[serde(flatten)]
        machine: Machine,
        #[serde(rename = "networkProjectID")]
        network_project_id: String,
    }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        stated(&self.platform.region)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            region: self.platform.region.clone(),
            private_service_connect: self.platform.private_service_connect.clone(),
            discard_local_ssd_on_hibernate: self.platform.discard_local_ssd_on_hibernate,
            ..Platform::default()
        })
    }

    fn unchosen_zone(&self, machine_set: &str) -> Option<String> {
        let zone = format!("{}-{}", self.region()?, machine_set.rsplit_once('-')?.1);
        listed(&self.workers.zones).is_empty().then_some(zone)
    }

    fn hive_workers(&self, _: &Defaults) -> Result<Value, &'static str> {
        let machine = Machine {
            other: Default::default(),
            ..self.workers.clone()
        };
        Ok(to_json(&HiveMachine {
            machine: Some(machine),
            network_project_id: stated(&self.platform.network_project_id).map(Into::into),
            ..HiveMachine::default()
        }))
    }
}
