//! The installer's keys and rules for Google Cloud.

use crate::{
    platform::install::{Install, is_made_of},
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

const DISK: Shape = installer_map! { Refused;
    "diskSizeGB": Count,
    "diskType": Choice(&["pd-ssd", "pd-balanced", "pd-standard", "hyperdisk-balanced"]),
    "encryptionKey": installer_map! { Passed;
        "kmsKey": installer_map! { Passed; "name": Text, "keyRing": Text, "projectID": Text, "location": Text },
        "kmsKeyServiceAccount": Text,
    },
};

pub const POOL_MACHINE: Shape = installer_map! { Refused;
    "type": Text,
    "zones": TEXTS,
    "osDisk": DISK,
    "tags": TEXTS,
    "secureBoot": Choice(&["Enabled", "Disabled"]),
    "onHostMaintenance": Choice(&["Migrate", "Terminate"]),
    "serviceAccount": Text,
    "userTags": List(&installer_map! { Refused; "parentID": Text, "key": Text, "value": Text }),
};

pub const MACHINE: Shape = installer_map! { Passed;
    "type": Text,
    "zones": TEXTS,
    "osDisk": DISK,
    "osImage": installer_map! { Passed; "name": Text, "project": Text },
    "tags": TEXTS,
    "secureBoot": Choice(&["Enabled", "Disabled"]),
    "onHostMaintenance": Choice(&["Migrate", "Terminate"]),
    "confidentialCompute": Text,
    "serviceAccount": Text,
};

pub const PLATFORM: Shape = installer_map! { Passed;
    "projectID": Text,
    "region": Text,
    "network": Text,
    "networkProjectID": Text,
    "controlPlaneSubnet": Text,
    "computeSubnet": Text,
    "userLabels": List(&installer_map! { Refused; "key": Text, "value": Text }),
    "userTags": List(&installer_map! { Refused; "parentID": Text, "key": Text, "value": Text }),
    "userProvisionedDNS": Text,
    "endpoint": installer_map! { Passed; "name": Text, "clusterUseOnly": Flag },
    "dns": installer_map! { Passed; "privateZone": installer_map! { Passed; "projectID": Text, "name": Text } },
    "firewallRulesManagement": Choice(&["Managed", "Unmanaged"]),
    "defaultMachinePlatform": MACHINE,
    "privateServiceConnect": installer_map! { Refused; "enabled": Flag, "serviceAttachment": Any },
    "discardLocalSsdOnHibernate": Flag,
};

pub fn check(install: &Install, review: &mut Review) {
    install.check_region_and_zones("-", "us-east1", review);
    install.check_families(Some("Use IPv4 ranges."), review);
    install.check_name(
        is_allowed_name,
        "Start with a letter, and avoid `goog` at the start and `google` anywhere.",
        review,
    );
    check_network(install, review);
    check_labels(install.platform, review);
    for machine in install.machines() {
        review.check_number(
            machine,
            "osDisk.diskSizeGB",
            |size| (16..=65536).contains(&size),
            "Choose 16 to 65536.",
        );
        let remedy = "Use up to 63 lower-case letters, digits and dashes, with a letter first and no dash last.";
        review.check_items(
            machine,
            "tags",
            |tag| is_key(tag, "-") && !tag.ends_with('-'),
            remedy,
        );
    }
    for machine in install.control_plane_machines() {
        review.check(
            machine,
            "osDisk.diskType",
            |it| it != "pd-standard",
            "The control plane needs a faster disk, such as pd-ssd.",
        );
    }
    if install
        .platform
        .text("projectID")
        .is_some_and(|project| project.starts_with("eu0:"))
    {
        for machine in install.pools.iter().filter_map(|pool| pool.machine) {
            review.require_all(
                machine,
                &["osImage.name", "osImage.project"],
                "A sovereign cloud has no public image.",
            );
        }
    }
    let later = [
        ("dns", (4, 20)),
        ("endpoint", (4, 21)),
        ("firewallRulesManagement", (4, 21)),
    ];
    install.note_later_keys(install.platform, &later, review);
}

fn is_allowed_name(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.starts_with("goog")
        && !name.replace('0', "o").contains("google")
}

fn check_network(install: &Install, review: &mut Review) {
    const EXISTING: [&str; 3] = ["network", "controlPlaneSubnet", "computeSubnet"];
    let platform = install.platform;
    let mut needs_one = EXISTING.into_iter().chain(["networkProjectID", "endpoint"]);
    if needs_one.any(|key| platform.has(key)) {
        review.require_all(
            platform,
            &EXISTING,
            "An existing network needs its name and both subnets.",
        );
    }
    if install.has_login_of_its_own() {
        review.forbid(
            platform,
            "networkProjectID",
            "A shared VPC needs `credentialsMode: Passthrough` or `Manual`.",
        );
    }
    if platform.has("dns.privateZone") {
        review.require_all(
            platform,
            &["networkProjectID", "dns.privateZone.name"],
            "An existing private zone has a name, and is for a shared VPC.",
        );
    }
    if platform.has("endpoint") {
        review.require(
            platform,
            "endpoint.name",
            "Name the Private Service Connect endpoint.",
        );
        review.check(
            platform,
            "userProvisionedDNS",
            |it| it != "Enabled",
            "`endpoint` excludes it.",
        );
    }
}

fn is_value(text: &str, others: &str) -> bool {
    is_made_of(text, 1..=63, others) && !text.contains(char::is_uppercase)
}

fn is_key(text: &str, others: &str) -> bool {
    is_value(text, others) && text.starts_with(char::is_alphabetic)
}

fn check_labels(platform: &Node, review: &mut Review) {
    review.at_most(platform, "userLabels", 32);
    let remedy = "Use up to 63 lower-case letters, digits and `_-`, and start the key with a letter. `kubernetes-io` and `openshift-io` are reserved.";
    let is_free = |key: &str| !key.starts_with("kubernetes-io") && !key.starts_with("openshift-io");
    for label in platform.list("userLabels") {
        review.require_all(label, &["key", "value"], remedy);
        review.check(
            label,
            "key",
            |key| is_key(key, "_-") && is_free(key),
            remedy,
        );
        review.check(label, "value", |value| is_value(value, "_-"), remedy);
    }
}
