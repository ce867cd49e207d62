//! Hosted clusters on Azure.

use serde_json::Value;

use super::rules::CLOUD_NAME;
use crate::{
    api::labels::is_dns_label,
    platform::{
        cloud::{Hosted, Workers},
        defaults::Defaults,
    },
    schema::{
        Review,
        shape::{Shape, Shape::*},
    },
    yaml::Node,
};

pub const HOSTED: Hosted = Hosted {
    platform_type: "Azure",
    platform: PLATFORM,
    machine: MACHINE,
    region_key: Some("location"),
    upgrade_type: "Replace",
    workers: Workers::InCloud,
    takes_node_port: true,
    scales_to_zero: true,
    reserved: &[],
    defaults,
    complete,
    required: &[
        "baseDomain",
        "issuerURL",
        "serviceAccountSigningKey.name",
        "platform.azure.location",
        "platform.azure.resourceGroup",
        "platform.azure.subscriptionID",
        "platform.azure.tenantID",
        "platform.azure.vnetID",
        "platform.azure.subnetID",
        "platform.azure.securityGroupID",
    ],
    placeholder: PLACEHOLDER,
};

fn defaults() -> Defaults {
    Defaults::hosted("{vmSize: Standard_D8s_v3, osDisk: {}, image: {type: AzureMarketplace}}")
}

const IDENTITIES: [(&str, Shape); 7] = {
    const IDENTITY: Shape = Record(&[&[("clientID", Text)]]);
    [
        ("cloudProvider", IDENTITY),
        ("disk", IDENTITY),
        ("file", IDENTITY),
        ("imageRegistry", IDENTITY),
        ("ingress", IDENTITY),
        ("network", IDENTITY),
        ("nodePoolManagement", IDENTITY),
    ]
};

const PLATFORM: Shape = Record(&[&[
    ("location", Text),
    ("region", Doc("The same as location.", &Text)),
    ("cloud", CLOUD_NAME),
    ("resourceGroup", Text),
    ("subscriptionID", Text),
    ("tenantID", Text),
    ("vnetID", Text),
    ("subnetID", Text),
    ("securityGroupID", Text),
    (
        "azureAuthenticationConfig",
        Record(&[&[
            (
                "azureAuthenticationConfigType",
                Choice(&["WorkloadIdentities"]),
            ),
            ("workloadIdentities", Record(&[&IDENTITIES])),
        ]]),
    ),
]]);

const MACHINE: Shape = Record(&[&[
    ("vmSize", Text),
    ("type", Doc("The same as vmSize.", &Text)),
    ("subnetID", Text),
    ("availabilityZone", Text),
    (
        "osDisk",
        Record(&[&[
            ("sizeGiB", Count),
            ("diskStorageAccountType", Text),
            ("encryptionSetID", Text),
            ("persistence", Text),
        ]]),
    ),
    ("image", Any),
    ("encryptionAtHost", Choice(&["Enabled", "Disabled"])),
    ("diagnostics", Any),
]]);

fn complete(entry: &mut Node, minor: Option<(u64, u64)>, review: &mut Review) {
    if minor.is_some_and(|minor| minor < (4, 20)) {
        review.require(
            entry,
            "workers.platform.azure.image",
            "HyperShift has a default image only from OpenShift 4.20 on.",
        );
    }
    if entry.text("dns.publicZoneID").is_none() && entry.text("dns.privateZoneID").is_none() {
        review.notice(
            entry.origin_of("dns"),
            "without a DNS zone, nothing makes this cluster's `*.apps` record, and its install \
             does not end until there is one",
            "State `dns.publicZoneID`, or make that record yourself.",
        );
    }
    let platform = entry.map_at(&["platform", "azure"]);
    review.unify(platform, "location", "region");
    review.check(
        platform,
        "location",
        is_dns_label,
        "Write it in lower case without spaces, such as eastus.",
    );
    platform.default_at(
        &["azureAuthenticationConfig", "azureAuthenticationConfigType"],
        &"WorkloadIdentities".into(),
    );
    for (identity, _) in IDENTITIES {
        let path = format!("azureAuthenticationConfig.workloadIdentities.{identity}.clientID");
        review.require(
            platform,
            &path,
            "State the client ID of the federated identity.",
        );
    }
    for key in ["vnetID", "subnetID", "securityGroupID"] {
        review.check(
            platform,
            key,
            |id| id.starts_with("/subscriptions/"),
            "Write the full resource ID, from /subscriptions/ on.",
        );
    }
    let subnet = Value::from(platform.text("subnetID"));
    let machine = entry.map_at(&["workers", "platform", "azure"]);
    review.unify(machine, "vmSize", "type");
    machine.default_at(&["subnetID"], &subnet);
}

const PLACEHOLDER: &str = "
issuerURL: https://placeholder.invalid
serviceAccountSigningKey: {name: placeholder}
workers: {platform: {azure: {image: {type: AzureMarketplace}}}}
platform:
  azure:
    location: eastus
    resourceGroup: placeholder
    subscriptionID: &id '00000000-0000-0000-0000-000000000000'
    tenantID: *id
    vnetID: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/\
        placeholder/providers/Microsoft.Network/virtualNetworks/placeholder
    subnetID: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/\
        placeholder/providers/Microsoft.Network/virtualNetworks/placeholder/subnets/placeholder
    securityGroupID: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/\
        placeholder/providers/Microsoft.Network/networkSecurityGroups/placeholder
    azureAuthenticationConfig:
      workloadIdentities:
        cloudProvider: &identity {clientID: *id}
        disk: *identity
        file: *identity
        imageRegistry: *identity
        ingress: *identity
        network: *identity
        nodePoolManagement: *identity";
