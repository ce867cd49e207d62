//! Google Cloud.

use serde_json::Value;

use super::{
    cloud::{Cloud, Login, Standalone},
    defaults::Defaults,
    install::Install,
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    tags::{check_tags, is_made_of},
};
use crate::{
    api::specs::to_json,
    schema::{
        Review,
        shape::{Others, Shape, Shape::*, TEXTS},
    },
};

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
        },
        platform: PLATFORM,
        machine: MACHINE,
        defaults: || Defaults::standalone("type: n2-standard-4"),
        publishing: &["External", "Internal"],
        hibernates: true,
        pools_need_inventory: false,
        complete: |_, _| {},
        check,
        read: read::<Platform, Machine>,
        placeholder: "{region: us-east1, projectID: placeholder}",
    }),
    hosted: None,
};

const MACHINE: Shape = Open(
    &[&[
        ("type", Text),
        ("zones", TEXTS),
        (
            "osDisk",
            Record(&[&[
                ("diskSizeGB", Count),
                ("diskType", Text),
                ("encryptionKey", Any),
            ]]),
        ),
        ("osImage", Any),
        ("tags", TEXTS),
        ("secureBoot", Choice(&["Enabled", "Disabled"])),
        ("onHostMaintenance", Choice(&["Migrate", "Terminate"])),
        ("confidentialCompute", Text),
        ("serviceAccount", Text),
    ]],
    Others::Passed,
);

const PLATFORM: Shape = Open(
    &[&[
        ("projectID", Text),
        ("region", Text),
        ("network", Text),
        ("networkProjectID", Text),
        ("controlPlaneSubnet", Text),
        ("computeSubnet", Text),
        (
            "userLabels",
            List(&Record(&[&[("key", Text), ("value", Text)]])),
        ),
        (
            "userTags",
            List(&Record(&[&[
                ("parentID", Text),
                ("key", Text),
                ("value", Text),
            ]])),
        ),
        ("userProvisionedDNS", Text),
        ("dns", Any),
        ("defaultMachinePlatform", MACHINE),
    ]],
    Others::Passed,
);

fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    install.check_region_and_zones("-", "us-east1", review);
    review.require(platform, "projectID", "Name the Google Cloud project.");
    if platform.text("network").is_some() {
        for key in ["controlPlaneSubnet", "computeSubnet"] {
            review.require(platform, key, "An existing network needs both subnets.");
        }
    }
    let name = |name: &str| {
        !name.starts_with(|first: char| first.is_ascii_digit())
            && !name.starts_with("goog")
            && !name.replace('0', "o").contains("google")
    };
    install.check_name(
        name,
        "Start with a letter, and avoid `goog` at the start and `google` anywhere.",
        review,
    );
    for machine in &install.machines {
        let size = |size: &str| {
            size.parse()
                .is_ok_and(|size: u32| (16..=65536).contains(&size))
        };
        review.check(machine, "osDisk.diskSizeGB", size, "Choose 16 to 65536.");
    }
    check_labels(install, review);
}

fn check_labels(install: &Install, review: &mut Review) {
    let valid = |key: &str, value: &str| {
        let allowed = |character: char| {
            character.is_ascii_lowercase() || character.is_ascii_digit() || "_-".contains(character)
        };
        [key, value]
            .iter()
            .all(|text| is_made_of(text, 1..=63, allowed))
            && key.starts_with(|first: char| first.is_ascii_lowercase())
            && !key.starts_with("kubernetes-io")
            && !key.starts_with("openshift-io")
    };
    let labels = install.platform.list("userLabels").iter();
    let labels = labels.map(|label| {
        (
            label.text("key").unwrap_or_default(),
            label.text("value").unwrap_or_default(),
            label,
        )
    });
    check_tags(
        labels,
        32,
        valid,
        "Use up to 63 lower-case letters, digits and `_-`, and start the key with a letter.",
        review,
    );
}

settings! {
    struct Platform {
        region: String,
        #[serde(rename = "networkProjectID")]
        network_project_id: String,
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

    fn platform(&self) -> Value {
        to_json(&self.platform)
    }

    fn workers(&self) -> Value {
        to_json(&self.workers)
    }

    fn hive_platform(&self) -> Value {
        to_json(&Platform {
            region: self.platform.region.clone(),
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
