//! Microsoft Azure.

use serde_json::{Value, json};

use super::{Cloud, Hosted, Install, Login, Standalone, check_tags, is_made_of, pick, user_tags};
use crate::{
    api::labels::is_dns_label,
    schema::{
        Review,
        shape::{
            Others,
            Shape::{
                *, {self},
            },
            TEXTS,
        },
    },
    yaml::Node,
};

const DEFAULT_TYPE: &str = "Standard_D8s_v3";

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
        },
        platform: PLATFORM,
        machine: MACHINE,
        default_machine: || json!({"type": DEFAULT_TYPE}),
        publishing: &["External", "Internal", "Mixed"],
        hibernates: true,
        pools_need_inventory: false,
        complete: |_, _| {},
        check,
        hive_platform: |platform| {
            pick(
                platform,
                &["region", "baseDomainResourceGroupName", "cloudName"],
            )
        },
        hive_machine,
        placeholder: || json!({"region": "eastus", "baseDomainResourceGroupName": "placeholder"}),
    }),
    hosted: Some(Hosted {
        platform_type: "Azure",
        platform: HOSTED_PLATFORM,
        machine: HOSTED_MACHINE,
        upgrade_type: "Replace",
        complete: complete_hosted,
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
        placeholder: hosted_placeholder,
    }),
};

const CLOUD_NAME: Shape = Choice(&[
    "AzurePublicCloud",
    "AzureUSGovernmentCloud",
    "AzureChinaCloud",
    "AzureGermanCloud",
]);

const MACHINE: Shape = Open(
    &[&[
        ("type", Text),
        ("zones", TEXTS),
        (
            "osDisk",
            Record(&[&[
                ("diskSizeGB", Count),
                (
                    "diskType",
                    Choice(&["Standard_LRS", "Premium_LRS", "StandardSSD_LRS"]),
                ),
                ("diskEncryptionSet", Any),
                ("securityProfile", Any),
            ]]),
        ),
        ("osImage", Any),
        ("encryptionAtHost", Flag),
        ("ultraSSDCapability", Text),
        ("vmNetworkingType", Choice(&["Accelerated", "Basic"])),
        ("settings", Any),
        ("identity", Any),
        ("bootDiagnostics", Any),
        ("dataDisks", Any),
    ]],
    Others::Passed,
);

const PLATFORM: Shape = Open(
    &[&[
        ("region", Text),
        ("baseDomainResourceGroupName", Text),
        ("cloudName", CLOUD_NAME),
        ("userTags", Pairs),
        ("resourceGroupName", Text),
        ("networkResourceGroupName", Text),
        ("virtualNetwork", Text),
        ("controlPlaneSubnet", Text),
        ("computeSubnet", Text),
        ("subnets", Any),
        ("outboundType", Text),
        ("customerManagedKey", Any),
        ("userProvisionedDNS", Text),
        ("defaultMachinePlatform", MACHINE),
    ]],
    Others::Passed,
);

/// Azure refuses these as whole resource names.
const RESERVED: &str = "access app_browsers app_code app_data app_globalresources app_localresources app_themes \
    app_webresources azure bing bizspark biztalk cortana directx dotnet dynamics excel exchange forefront groove \
    hololens hyperv kinect lync msdn o365 office office365 onedrive onenote outlook powerpoint sharepoint skype visio \
    visualstudio web.config xbox";

fn check(install: &Install, review: &mut Review) {
    let Install {
        config, platform, ..
    } = install;
    review.require(platform, "region", "State one, such as eastus.");
    review.check(
        platform,
        "region",
        is_dns_label,
        "Write it in lower case without spaces, such as eastus.",
    );
    if config.text("publish") != Some("Internal") {
        review.require(
            platform,
            "baseDomainResourceGroupName",
            "Name the resource group that holds the base domain's DNS zone.",
        );
    }
    if platform.text("virtualNetwork").is_some() && platform.get("subnets").is_none() {
        for key in [
            "networkResourceGroupName",
            "controlPlaneSubnet",
            "computeSubnet",
        ] {
            review.require(
                platform,
                key,
                "An existing virtual network needs its resource group and both subnets.",
            );
        }
    }
    let name = |name: &str| {
        let is_reserved = name.starts_with("login")
            || name.contains("microsoft")
            || name.contains("windows")
            || RESERVED.split_whitespace().any(|word| word == name);
        !is_reserved && !name.starts_with(|first: char| first.is_ascii_digit())
    };
    install.check_name(
        name,
        "Start with a letter, and avoid Microsoft's reserved words and product names.",
        review,
    );
    install.check_one_architecture(review);
    let valid = |key: &str, value: &str| {
        let lower = key.to_lowercase();
        is_made_of(key, 1..=128, |character| {
            character.is_ascii_alphanumeric() || "_.-".contains(character)
        }) && key.starts_with(|first: char| first.is_ascii_alphabetic())
            && !key.ends_with(['.', '-'])
            && is_made_of(value, 1..=256, |character| {
                character.is_ascii_alphanumeric() || "_.=+,-:;<>/?@".contains(character)
            })
            && lower != "name"
            && ![
                "kubernetes.io",
                "openshift.io",
                "microsoft",
                "azure",
                "windows",
            ]
            .iter()
            .any(|prefix| lower.starts_with(prefix))
    };
    let remedy = "A key has letters, digits and `_.-`, starts with a letter and is no reserved word. A value has no spaces.";
    check_tags(user_tags(platform), 10, valid, remedy, review);
}

fn hive_machine(platform: &Node, machine: &Node) -> Result<Value, &'static str> {
    let mut pool = pick(machine, &["type", "zones", "osImage", "vmNetworkingType"]);
    pool["osDisk"] = pick(
        machine.at("osDisk").unwrap_or(machine),
        &["diskType", "diskEncryptionSet"],
    );
    pool["osDisk"]["diskSizeGB"] = machine.number("osDisk.diskSizeGB").unwrap_or(128).into();
    for key in [
        "networkResourceGroupName",
        "virtualNetwork",
        "computeSubnet",
        "outboundType",
    ] {
        platform
            .text(key)
            .into_iter()
            .for_each(|value| pool[key] = value.into());
    }
    Ok(pool)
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

const HOSTED_PLATFORM: Shape = Record(&[&[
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

const HOSTED_MACHINE: Shape = Record(&[&[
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

fn complete_hosted(entry: &mut Node, minor: Option<(u64, u64)>, review: &mut Review) {
    if minor.is_some_and(|minor| minor < (4, 20)) {
        review.require(
            entry,
            "workers.platform.azure.image",
            "HyperShift has a default image only from OpenShift 4.20 on.",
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
    platform.default_to(&json!({"azureAuthenticationConfig": {"azureAuthenticationConfigType": "WorkloadIdentities"}}));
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
    let defaults = json!({"vmSize": DEFAULT_TYPE, "subnetID": platform.text("subnetID"), "osDisk": {}, "image": {"type": "AzureMarketplace"}});
    let machine = entry.map_at(&["workers", "platform", "azure"]);
    review.unify(machine, "vmSize", "type");
    machine.default_to(&defaults);
}

fn hosted_placeholder() -> Value {
    const ID: &str = "00000000-0000-0000-0000-000000000000";
    let network =
        format!("/subscriptions/{ID}/resourceGroups/placeholder/providers/Microsoft.Network");
    let identities: Value = IDENTITIES
        .iter()
        .map(|(identity, _)| (*identity, json!({"clientID": ID})))
        .collect();
    json!({
        "issuerURL": "https://placeholder.invalid",
        "serviceAccountSigningKey": {"name": "placeholder"},
        "workers": {"platform": {"azure": {"image": {"type": "AzureMarketplace"}}}},
        "platform": {"azure": {
            "location": "eastus",
            "resourceGroup": "placeholder",
            "subscriptionID": ID,
            "tenantID": ID,
            "vnetID": format!("{network}/virtualNetworks/placeholder"),
            "subnetID": format!("{network}/virtualNetworks/placeholder/subnets/placeholder"),
            "securityGroupID": format!("{network}/networkSecurityGroups/placeholder"),
            "azureAuthenticationConfig": {"workloadIdentities": identities},
        }},
    })
}
