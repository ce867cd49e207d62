//! The installer's keys and rules for Azure.

use itertools::Itertools;

use super::{machines, machines::MACHINE};
use crate::{
    api::labels::is_dns_label,
    platform::install::{Gate, Install, RangeKind, is_made_of},
    schema::{
        Review,
        shape::{Shape, Shape::*, installer_map},
    },
    yaml::Node,
};

/// Hive cannot install on Azure Stack.
pub const CLOUD_NAME: Shape = Choice(&[
    "AzurePublicCloud",
    "AzureUSGovernmentCloud",
    "AzureChinaCloud",
    "AzureGermanCloud",
]);

const OUTBOUND_TYPES: Shape = Choice(&[
    "Loadbalancer",
    "UserDefinedRouting",
    "NatGateway",
    "NATGatewaySingleZone",
    "NATGatewayMultiZone",
]);

pub const PLATFORM: Shape = installer_map! { Passed;
    "region": Text,
    "baseDomainResourceGroupName": Text,
    "cloudName": CLOUD_NAME,
    "armEndpoint": Text,
    "clusterOSImage": Text,
    "userTags": Pairs,
    "resourceGroupName": Text,
    "networkResourceGroupName": Text,
    "virtualNetwork": Text,
    "controlPlaneSubnet": Text,
    "computeSubnet": Text,
    "subnets": List(&installer_map! { Passed; "name": Text, "role": Choice(&["control-plane", "node"]) }),
    "outboundType": OUTBOUND_TYPES,
    "customerManagedKey": installer_map! { Passed;
        "keyVault": installer_map! { Passed; "resourceGroup": Text, "name": Text, "keyName": Text },
        "userAssignedIdentityKey": Text,
    },
    "allowSharedKeyAccess": Flag,
    "userProvisionedDNS": Text,
    "ipFamily": Choice(&["IPv4", "DualStackIPv4Primary", "DualStackIPv6Primary"]),
    "defaultMachinePlatform": MACHINE,
};

pub fn check(install: &Install, review: &mut Review) {
    let Install {
        config, platform, ..
    } = install;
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
    for key in ["armEndpoint", "clusterOSImage"] {
        review.forbid(
            platform,
            key,
            "It is for Azure Stack, on which Hive cannot install.",
        );
    }
    install.check_name(
        is_allowed_name,
        "Start with a letter, and avoid Microsoft's reserved words and product names.",
        review,
    );
    let compute_subnets = check_subnets(platform, review);
    check_outbound(install, compute_subnets, review);
    check_families(install, review);
    check_tags(install, review);
    check_managed_key(platform, review);
    machines::check(install, review);
    let later = [
        ("subnets", (4, 20)),
        ("allowSharedKeyAccess", (4, 21)),
        ("ipFamily", (4, 22)),
    ];
    install.note_later_keys(platform, &later, review);
}

/// Azure refuses these as whole resource names.
const RESERVED: &str = "access app_browsers app_code app_data app_globalresources app_localresources app_themes \
    app_webreferences azure bing bizspark biztalk cortana directx dotnet dynamics excel exchange forefront groove \
    hololens hyperv kinect lync msdn o365 office office365 onedrive onenote outlook powerpoint sharepoint skype visio \
    visualstudio web.config xbox";

fn is_allowed_name(name: &str) -> bool {
    let is_reserved = name.starts_with("login")
        || name.contains("microsoft")
        || name.contains("windows")
        || RESERVED.split_whitespace().any(|word| word == name);
    !is_reserved && !name.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns how many the workers have.
fn check_subnets(platform: &Node, review: &mut Review) -> usize {
    let older = ["controlPlaneSubnet", "computeSubnet"]
        .into_iter()
        .filter(|key| platform.has(key));
    review.distinct(
        platform
            .column("subnets", "name")
            .chain(older.filter_map(|key| platform.at(key))),
    );
    for subnet in platform.list("subnets") {
        review.require(subnet, "role", "Write control-plane or node.");
    }
    let count = |role, older_key| {
        let listed = platform
            .column("subnets", "role")
            .filter(|it| it.as_text() == Some(role));
        listed.count() + usize::from(platform.has(older_key))
    };
    let (control_plane, compute) = (
        count("control-plane", "controlPlaneSubnet"),
        count("node", "computeSubnet"),
    );
    if control_plane > 1 {
        review.error(
            platform.origin_of("subnets"),
            "the control plane has several subnets",
            "Keep one.",
        );
    }
    if control_plane + compute > 0 || platform.has("virtualNetwork") {
        let remedy =
            "An existing virtual network needs its name, its resource group and both subnets.";
        review.require_all(
            platform,
            &["virtualNetwork", "networkResourceGroupName"],
            remedy,
        );
        for (key, stated) in [
            ("controlPlaneSubnet", control_plane),
            ("computeSubnet", compute),
        ] {
            if stated == 0 {
                review.require(platform, key, remedy);
            }
        }
    }
    compute
}

fn check_outbound(install: &Install, compute_subnets: usize, review: &mut Review) {
    let Install {
        config,
        platform,
        minor,
        ..
    } = install;
    let has_private_ingress = [
        config.text("publish"),
        config.text("operatorPublishingStrategy.ingress"),
    ]
    .contains(&Some("Internal"));
    let remedy = match platform.text("outboundType").unwrap_or("Loadbalancer") {
        "UserDefinedRouting" if !platform.has("virtualNetwork") => {
            "It needs an existing `virtualNetwork`."
        }
        "Loadbalancer" | "UserDefinedRouting" => return,
        "NatGateway" if *minor >= (4, 21) => "Today it is NATGatewaySingleZone.",
        "NatGateway" => return,
        _ if *minor < (4, 20) => "It needs OpenShift 4.20.",
        _ if has_private_ingress => "A cluster with a private ingress cannot have a NAT gateway.",
        "NATGatewaySingleZone" if compute_subnets > 1 => {
            "Several compute subnets need NATGatewayMultiZone."
        }
        "NATGatewayMultiZone" if compute_subnets == 1 => {
            "One compute subnet needs NATGatewaySingleZone."
        }
        _ => return,
    };
    review.check(platform, "outboundType", |_| false, remedy);
}

fn check_families(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let wants_both = platform.text("ipFamily").is_some_and(|it| it != "IPv4");
    install.check_families(
        (!wants_both).then_some("Set `ipFamily`, or use IPv4 ranges."),
        review,
    );
    install.check_both_families(&[RangeKind::Machines, RangeKind::Pods], review);
    let (has_v4, has_v6) = install.families(RangeKind::Machines);
    if wants_both {
        install.gate(
            platform,
            "ipFamily",
            Gate::preview("AzureDualStackInstall"),
            review,
        );
        review.check(
            platform,
            "ipFamily",
            |_| has_v6,
            "State an IPv6 `machineNetwork` too.",
        );
    }
    for range in install
        .ranges_of(RangeKind::Machines)
        .filter(|it| !it.is_v4())
    {
        let length = range.net.prefix_len();
        if !has_v4 || length >= 64 || !length.is_multiple_of(4) {
            let remedy = "Use a /48, /52, /56 or /60, beside an IPv4 range.";
            review.error(
                range.origin,
                format!("Azure cannot give its machines {}", range.net),
                remedy,
            );
        }
    }
    if let Some(first) = install.ranges_of(RangeKind::Services).next()
        && install.is_dual_stack()
        && !first.is_v4()
    {
        review.error(
            first.origin,
            "on Azure, the IPv4 service range comes first",
            "Swap the ranges.",
        );
    }
}

fn check_tags(install: &Install, review: &mut Review) {
    let platform = install.platform;
    review.at_most(platform, "userTags", 10);
    let remedy = "A key has letters, digits and `_.-`, starts with a letter and is no reserved word. A value has no spaces.";
    install.check_tags(is_allowed_tag, remedy, review);
    let tags = platform.at("userTags").map_or(&[][..], Node::fields);
    for tag in tags.iter().duplicates_by(|tag| tag.key.to_lowercase()) {
        review.error(
            &tag.node.origin,
            format!("the tag `{}` is stated twice", tag.key),
            "Azure ignores the case of a key.",
        );
    }
    if !tags.is_empty()
        && matches!(
            platform.text("cloudName"),
            Some("AzureChinaCloud" | "AzureGermanCloud")
        )
    {
        review.forbid(
            platform,
            "userTags",
            "Only the public and the US government's cloud take them.",
        );
    }
}

fn is_allowed_tag(key: &str, value: &str) -> bool {
    const RESERVED_STARTS: [&str; 5] = [
        "kubernetes.io",
        "openshift.io",
        "microsoft",
        "azure",
        "windows",
    ];
    let lower = key.to_lowercase();
    let is_reserved =
        lower == "name" || RESERVED_STARTS.iter().any(|start| lower.starts_with(start));
    is_made_of(key, 1..=128, "_.-")
        && key.starts_with(|first: char| first.is_ascii_alphabetic())
        && !key.ends_with(['.', '-'])
        && is_made_of(value, 1..=256, "_.-=+,:;<>/?@")
        && !is_reserved
}

fn check_managed_key(platform: &Node, review: &mut Review) {
    let Some(key) = platform.at("customerManagedKey") else {
        return;
    };
    let is_vault = |name: &str| {
        is_made_of(name, 3..=24, "-")
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !name.ends_with('-')
            && !name.contains("--")
    };
    let is_identity = |name: &str| is_made_of(name, 3..=128, "-_") && !name.starts_with(['-', '_']);
    type Rule = fn(&str) -> bool;
    let parts: [(&str, Rule); 4] = [
        ("keyVault.name", is_vault),
        ("keyVault.keyName", |name| is_made_of(name, 1..=127, "-")),
        ("keyVault.resourceGroup", machines::is_resource_group),
        ("userAssignedIdentityKey", is_identity),
    ];
    for (path, valid) in parts {
        let remedy = "State its name in Azure, not its ID.";
        review.require(key, path, remedy);
        review.check(key, path, valid, remedy);
    }
}
