//! Microsoft Azure.

use serde_json::Value;

use super::{
    cloud::{Cloud, Hosted, Login, Standalone, Workers},
    defaults::{Defaults, Disk},
    install::Install,
    settings::{CloudSettings, Settings, read, settings, stated},
    tags::{check_tags, is_made_of, user_tags},
};
use crate::{
    api::{labels::is_dns_label, specs::to_json},
    schema::{
        Review,
        shape::{Others, Shape, Shape::*, TEXTS},
    },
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
        },
        platform: PLATFORM,
        machine: MACHINE,
        defaults,
        publishing: &["External", "Internal", "Mixed"],
        hibernates: true,
        pools_need_inventory: false,
        complete: |_, _| {},
        check,
        read: read::<Platform, Machine>,
        placeholder: "{region: eastus, baseDomainResourceGroupName: placeholder}",
    }),
    hosted: Some(Hosted {
        platform_type: "Azure",
        platform: HOSTED_PLATFORM,
        machine: HOSTED_MACHINE,
        region_key: Some("location"),
        upgrade_type: "Replace",
        workers: Workers::InCloud,
        takes_node_port: true,
        reserved: &[],
        defaults: hosted_defaults,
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
        placeholder: HOSTED_PLACEHOLDER,
    }),
};

fn defaults() -> Defaults {
    let disk = Disk {
        size: 128,
        r#type: None,
    };
    Defaults {
        disk: Some(disk),
        ..Defaults::standalone("type: Standard_D8s_v3")
    }
}

fn hosted_defaults() -> Defaults {
    Defaults::hosted("{vmSize: Standard_D8s_v3, osDisk: {}, image: {type: AzureMarketplace}}")
}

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
    install.check_name(
        is_allowed_name,
        "Start with a letter, and avoid Microsoft's reserved words and product names.",
        review,
    );
    install.check_one_architecture(review);
    let remedy = "A key has letters, digits and `_.-`, starts with a letter and is no reserved word. A value has no spaces.";
    check_tags(user_tags(platform), 10, is_allowed_tag, remedy, review);
}

fn is_allowed_name(name: &str) -> bool {
    let is_reserved = name.starts_with("login")
        || name.contains("microsoft")
        || name.contains("windows")
        || RESERVED.split_whitespace().any(|word| word == name);
    !is_reserved && !name.starts_with(|first: char| first.is_ascii_digit())
}

fn is_allowed_tag(key: &str, value: &str) -> bool {
    const RESERVED_STARTS: [&str; 5] = [
        "kubernetes.io",
        "openshift.io",
        "microsoft",
        "azure",
        "windows",
    ];
    let in_key = |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    let in_value = |character: char| in_key(character) || "=+,:;<>/?@".contains(character);
    let lower = key.to_lowercase();
    let is_reserved =
        lower == "name" || RESERVED_STARTS.iter().any(|start| lower.starts_with(start));
    is_made_of(key, 1..=128, in_key)
        && key.starts_with(|first: char| first.is_ascii_alphabetic())
        && !key.ends_with(['.', '-'])
        && is_made_of(value, 1..=256, in_value)
        && !is_reserved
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

    fn platform(&self) -> Value {
        to_json(&self.platform)
    }

    fn workers(&self) -> Value {
        to_json(&self.workers)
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

const HOSTED_PLACEHOLDER: &str = "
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
