//! The installer's keys and rules for machines on Azure.

use crate::{
    platform::install::{Gate, Install, Pool, is_made_of},
    platform::spelling::is_uuid,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

const ENCRYPTION_SET: Shape =
    installer_map! { Passed; "subscriptionId": Text, "resourceGroup": Text, "name": Text };
const UEFI: Shape = installer_map! { Passed;
    "uefiSettings": installer_map! { Passed; "secureBoot": Text, "virtualizedTrustedPlatformModule": Text },
};

const DISK_TYPE: Shape = Choice(&["Standard_LRS", "Premium_LRS", "StandardSSD_LRS"]);
const NETWORKING: Shape = Choice(&["Accelerated", "Basic"]);
const IMAGE: Shape = installer_map! { Passed;
    "plan": Choice(&["NoPurchasePlan", "WithPurchasePlan"]),
    "publisher": Text, "offer": Text, "sku": Text, "version": Text,
};

pub const POOL_MACHINE: Shape = installer_map! { Refused;
    "type": Text,
    "zones": TEXTS,
    "osDisk": installer_map! { Refused; "diskSizeGB": Count, "diskType": DISK_TYPE, "diskEncryptionSet": ENCRYPTION_SET },
    "osImage": IMAGE,
    "osImageID": Text,
    "vmNetworkingType": NETWORKING,
    "computeSubnet": Text,
};

pub const MACHINE: Shape = installer_map! { Passed;
    "type": Text,
    "zones": TEXTS,
    "osDisk": installer_map! { Refused;
        "diskSizeGB": Count,
        "diskType": DISK_TYPE,
        "diskEncryptionSet": ENCRYPTION_SET,
        "securityProfile": installer_map! { Passed;
            "diskEncryptionSet": ENCRYPTION_SET,
            "securityEncryptionType": Text,
        },
    },
    "osImage": IMAGE,
    "encryptionAtHost": Flag,
    "ultraSSDCapability": Choice(&["Enabled", "Disabled"]),
    "vmNetworkingType": NETWORKING,
    "settings": installer_map! { Passed; "securityType": Text, "confidentialVM": UEFI, "trustedLaunch": UEFI },
    "identity": installer_map! { Passed;
        "type": Choice(&["None", "UserAssigned"]),
        "userAssignedIdentities": List(&installer_map! { Passed;
            "name": Text, "subscription": Text, "resourceGroup": Text,
        }),
    },
    "bootDiagnostics": installer_map! { Passed;
        "type": Choice(&["Disabled", "Managed", "UserManaged"]),
        "resourceGroup": Text,
        "storageAccountName": Text,
    },
    "dataDisks": List(&installer_map! { Passed;
        "nameSuffix": Text, "diskSizeGB": Count, "lun": Count, "cachingType": Text, "managedDisk": Any,
    }),
};

const IDENTITIES: &str = "identity.userAssignedIdentities";

pub fn check(install: &Install, review: &mut Review) {
    for machine in install.machines() {
        check_parts(machine, review);
        check_security(machine, review);
        install.gate(
            machine,
            "dataDisks",
            Gate::preview("AzureMultiDisk"),
            review,
        );
        install.note_later_keys(
            machine,
            &[("identity", (4, 19)), ("bootDiagnostics", (4, 19))],
            review,
        );
    }
    for machine in install.control_plane_machines() {
        review.check(
            machine,
            "osDisk.diskType",
            |it| it != "Standard_LRS",
            "The control plane needs Premium_LRS or StandardSSD_LRS.",
        );
        if machine.list(IDENTITIES).len() > 1 {
            install.gate(
                machine,
                IDENTITIES,
                Gate::preview("MachineAPIMigration"),
                review,
            );
        }
    }
    review.forbid(
        install.platform,
        "defaultMachinePlatform.dataDisks",
        "State them for each pool.",
    );
    for pool in &install.pools {
        check_data_disks(pool, review);
    }
}

pub fn is_resource_group(name: &str) -> bool {
    is_made_of(name, 1..=90, "-_().") && !name.ends_with('.')
}

/// Those that must be whole if they are there.
fn check_parts(machine: &Node, review: &mut Review) {
    if let Some(set) = machine.at("osDisk.diskEncryptionSet") {
        let remedy =
            "State the set's subscription by its UUID, and its resource group and itself by name.";
        review.require_all(set, &["subscriptionId", "resourceGroup", "name"], remedy);
        review.check(set, "subscriptionId", is_uuid, remedy);
        review.check(set, "resourceGroup", is_resource_group, remedy);
        review.check(set, "name", |name| is_made_of(name, 1..=80, "-_"), remedy);
    }
    if let Some(image) = machine.at("osImage")
        && image.fields().iter().any(|field| image.has(&field.key))
    {
        review.require_all(
            image,
            &["publisher", "offer", "sku", "version"],
            "A marketplace image has all four.",
        );
    }
    if let Some(diagnostics) = machine.at("bootDiagnostics") {
        review.require(
            diagnostics,
            "type",
            "Write Disabled, Managed or UserManaged.",
        );
        for key in ["resourceGroup", "storageAccountName"] {
            let remedy = "It goes with `type: UserManaged`.";
            match diagnostics.text("type") {
                Some("UserManaged") => review.require(diagnostics, key, remedy),
                _ => review.forbid(diagnostics, key, remedy),
            }
        }
    }
    if machine.has("identity") {
        review.require(machine, "identity.type", "Write None or UserAssigned.");
        let lists_some = machine.at(IDENTITIES).is_some();
        review.check(
            machine,
            "identity.type",
            |it| it == "UserAssigned" || !lists_some,
            "Identities are listed only for UserAssigned.",
        );
    }
}

fn check_security(machine: &Node, review: &mut Review) {
    const ENCRYPTION: &str = "osDisk.securityProfile.securityEncryptionType";
    const CONFIDENTIAL_UEFI: &str = "settings.confidentialVM.uefiSettings";
    const UEFI_KEYS: [&str; 2] = ["secureBoot", "virtualizedTrustedPlatformModule"];
    match machine.text("settings.securityType") {
        Some("TrustedLaunch") => review.require(
            machine,
            "settings.trustedLaunch",
            "State its `uefiSettings`.",
        ),
        Some("ConfidentialVM") => {
            review.require_all(
                machine,
                &[ENCRYPTION, CONFIDENTIAL_UEFI],
                "A confidential machine needs it.",
            );
            review.check(
                machine,
                ENCRYPTION,
                |it| matches!(it, "VMGuestStateOnly" | "DiskWithVMGuestState"),
                "Write VMGuestStateOnly or DiskWithVMGuestState.",
            );
            let encrypts_disk = machine.text(ENCRYPTION) == Some("DiskWithVMGuestState");
            let needed = if encrypts_disk {
                &UEFI_KEYS[..]
            } else {
                &UEFI_KEYS[1..]
            };
            for key in needed {
                review.check(
                    machine,
                    &format!("{CONFIDENTIAL_UEFI}.{key}"),
                    |it| it == "Enabled",
                    "This encryption needs it Enabled.",
                );
            }
            review.check(
                machine,
                "encryptionAtHost",
                |it| it == "false" || !encrypts_disk,
                "DiskWithVMGuestState excludes it.",
            );
        }
        _ => {
            review.forbid(
                machine,
                ENCRYPTION,
                "It needs `settings.securityType: ConfidentialVM`.",
            );
            if let Some(uefi) = machine.at("settings.trustedLaunch.uefiSettings") {
                for key in UEFI_KEYS {
                    review.check(
                        uefi,
                        key,
                        |it| it != "Enabled",
                        "It needs `settings.securityType: TrustedLaunch`.",
                    );
                }
            }
        }
    }
}

/// Each of a pool's `diskSetup` is for the data disk at its place.
fn check_data_disks(pool: &Pool, review: &mut Review) {
    let setups = pool.node.list("diskSetup");
    let Some(machine) = pool
        .machine
        .filter(|it| it.has("dataDisks") && !setups.is_empty())
    else {
        return;
    };
    let disks = machine.list("dataDisks");
    review.at_most(pool.node, "diskSetup", disks.len());
    review.distinct(machine.column("dataDisks", "lun"));
    for disk in disks {
        let remedy = "Each disk has a size, and a `lun` of its own from 0 to 63.";
        review.require_all(disk, &["lun", "diskSizeGB"], remedy);
        review.check_number(disk, "lun", |lun| lun < 64, remedy);
        review.check(disk, "diskSizeGB", |size| size != "0", remedy);
    }
    for (setup, disk) in setups.iter().zip(disks) {
        let key = setup.text("type").map(|it| {
            if it == "user-defined" {
                "userDefined"
            } else {
                it
            }
        });
        if let Some(own) = key.and_then(|key| setup.at(key))
            && own.text("platformDiskID") != disk.text("nameSuffix")
        {
            let remedy =
                "Make its `platformDiskID` the `nameSuffix` of the data disk at the same place.";
            review.error(&own.origin, "this setup names another disk", remedy);
        }
    }
}
