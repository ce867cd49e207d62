//! Machines of one's own, which ACM boots through their BMCs, and the rules for their addresses.

use std::net::IpAddr;

use url::Url;

use super::{
    cloud::Cloud,
    defaults::Defaults,
    install::{Install, RangeKind},
    virtual_ips,
};
use crate::{
    api::labels::is_dns_name,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

pub const CLOUD: Cloud = Cloud {
    name: "baremetal",
    label: "BareMetal",
    credential_type: "hostinventory",
    credential_settings: &[],
    has_gateway_machines: false,
    standalone: None,
    hosted: None,
};

pub const MASTER: &str = "master";
pub const WORKER: &str = "worker";

const HOST: Shape = installer_map! { Refused;
    "name": Text,
    "role": Choice(&[MASTER, WORKER]),
    "bootMACAddress": Text,
    "bootMode": Choice(&["UEFI", "UEFISecureBoot", "legacy"]),
    "bmc": installer_map! { Refused;
        "address": Text,
        "credentials": Doc("A Secret with its username and password, NAME or NAMESPACE/NAME.", &Text),
        "disableCertificateVerification": Flag,
    },
    "rootDeviceHints": installer_map! { Refused;
        "deviceName": Text, "hctl": Text, "model": Text, "vendor": Text, "serialNumber": Text,
        "minSizeGigabytes": Count, "rotational": Flag,
        "wwn": Text, "wwnWithExtension": Text, "wwnVendorExtension": Text,
    },
    "networkConfig": Doc("Static addresses and routes, in NMState's format.", &Any),
};

pub const PLATFORM: Shape = installer_map! { Refused;
    "hosts": Entries(&HOST),
    "apiVIPs": TEXTS,
    "apiVIP": Text,
    "ingressVIPs": TEXTS,
    "ingressVIP": Text,
    "additionalNTPServers": TEXTS,
    "provisioningNetwork": Choice(&["Disabled"]),
};

/// No range for the machines would be right.
pub(super) fn defaults() -> Defaults {
    let mut defaults = Defaults::standalone("{}", None);
    if let Some(ranges) = defaults.networking.as_object_mut() {
        ranges.remove("machineNetwork");
    }
    defaults
}

pub fn complete(platform: &mut Node, review: &mut Review) {
    virtual_ips::unify(platform, review);
    review.require(
        platform,
        "hosts",
        "List each machine, with its BMC and the MAC address that it boots from.",
    );
    review.distinct(platform.column("hosts", "name"));
    for host in platform.list("hosts") {
        check_host(host, review);
    }
}

pub fn is_mac_address(text: &str) -> bool {
    let is_byte = |part: &str| part.len() == 2 && part.bytes().all(|it| it.is_ascii_hexdigit());
    text.len() == 17 && text.split(':').all(is_byte)
}

pub const MAC_ADDRESS: &str =
    "Write six pairs of hex digits with colons, such as 52:54:00:00:00:17.";

fn check_host(host: &Node, review: &mut Review) {
    review.require_all(
        host,
        &["name", "bootMACAddress", "bmc.address", "bmc.credentials"],
        "Every host states it.",
    );
    let is_name = |name: &str| is_dns_name(name) && name.len() <= 63;
    review.check(
        host,
        "name",
        is_name,
        "Use at most 63 lower-case letters, digits, dots and dashes.",
    );
    review.check(host, "bootMACAddress", is_mac_address, MAC_ADDRESS);
    // It is not quoted, since it may hold a password.
    if let Some(Err(problem)) = host.text("bmc.address").map(bmc_identity) {
        let remedy = "Write it like redfish-virtualmedia://bmc.example.com/redfish/v1/Systems/1.";
        review.error(
            host.origin_of("bmc.address"),
            format!("`bmc.address` {problem}"),
            remedy,
        );
    }
    let remedy = "SiteConfig never checks the certificate of a BMC: drop the line.";
    review.check(
        host,
        "bmc.disableCertificateVerification",
        |it| it == "true",
        remedy,
    );
    let is_device = |name: &str| {
        let rest = name
            .strip_prefix("/dev/disk/by-path/")
            .or(name.strip_prefix("/dev/"));
        rest.is_some_and(|rest| !rest.is_empty() && !rest.contains('/'))
    };
    let remedy =
        "Write a path in /dev or /dev/disk/by-path. For an ID, state `wwn` or `serialNumber`.";
    review.check(host, "rootDeviceHints.deviceName", is_device, remedy);
}

/// The machine that an address reaches, however it is spelt and whichever driver it names.
pub fn bmc_identity(address: &str) -> Result<String, &'static str> {
    const DRIVERS: [&str; 3] = [
        "redfish-virtualmedia",
        "idrac-virtualmedia",
        "ilo5-virtualmedia",
    ];
    let url = Url::parse(address)
        .ok()
        .filter(|_| !address.contains(['"', '\\', ' ', '\n', '\t']));
    let (host, url) = url
        .as_ref()
        .and_then(|it| Some((it.host_str()?, it)))
        .ok_or("is not a URL")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("holds a login, which belongs in the Secret that `bmc.credentials` names");
    }
    let (driver, transport) = url
        .scheme()
        .split_once('+')
        .unwrap_or((url.scheme(), "https"));
    if !DRIVERS.contains(&driver) || !["http", "https"].contains(&transport) {
        return Err("names no driver with virtual media, from which ACM boots a host");
    }
    let port = url.port().filter(|port| ![80, 443].contains(port));
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    Ok(format!(
        "{}{port}{}",
        host.to_lowercase(),
        url.path().trim_end_matches('/')
    ))
}

/// What would keep the cluster from being installed.
pub fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let masters = install.pools.first().map_or(0, |pool| pool.replicas());
    if masters == 1 {
        for key in virtual_ips::KEYS {
            review.forbid(platform, key, "A single node answers at its own address.");
        }
    } else {
        review.require_all(
            platform,
            &virtual_ips::KEYS,
            "State a free address on the machine network.",
        );
        virtual_ips::check(install, review);
    }
    virtual_ips::check_in_machine_network(install, review);
    let kinds = [RangeKind::Pods, RangeKind::Services].into_iter();
    for kind in kinds.filter(|it| install.families(*it) != install.families(RangeKind::Machines)) {
        let problem = format!("`{kind}` and `machineNetwork` are of different IP families");
        review.error(
            install.config.origin_of("networking"),
            problem,
            "State the same families in each list.",
        );
    }
}

/// The static addresses of a host.
fn addresses(host: &Node) -> impl Iterator<Item = &Node> {
    let interfaces = host.list("networkConfig.interfaces").iter();
    interfaces.flat_map(|it| {
        it.column("ipv4.address", "ip")
            .chain(it.column("ipv6.address", "ip"))
    })
}

/// Each host must have an address of its own in the machine network. Others are for other networks.
pub fn check_addresses(install: &Install, review: &mut Review) {
    let (platform, hosts) = (install.platform, install.platform.list("hosts"));
    let shared = virtual_ips::KEYS
        .into_iter()
        .flat_map(|key| platform.list(key).first());
    review.distinct(shared.chain(hosts.iter().flat_map(addresses)));
    for host in hosts {
        let mut outside = Vec::new();
        for address in addresses(host) {
            match address.as_text().unwrap_or_default().parse::<IpAddr>() {
                Ok(it) => outside
                    .push((!install.is_in_machine_network(it)).then_some((it, &address.origin))),
                Err(_) => review.error(
                    &address.origin,
                    "`ip` is not an IP address",
                    "Write it without a prefix, and that as `prefix-length`.",
                ),
            }
        }
        let is_dynamic = |it: &Node| {
            ["ipv4.dhcp", "ipv6.dhcp", "ipv6.autoconf"]
                .iter()
                .any(|key| it.flag(key) == Some(true))
        };
        let may_get_one = host.list("networkConfig.interfaces").iter().any(is_dynamic);
        if let Some(Some((address, origin))) = outside.first()
            && outside.iter().all(Option::is_some)
            && !may_get_one
        {
            let problem = format!(
                "{address} of {} lies outside the machine network",
                host.text("name").unwrap_or_default()
            );
            review.error(
                origin,
                problem,
                "Mend the address, or `networking.machineNetwork`.",
            );
        }
    }
}
