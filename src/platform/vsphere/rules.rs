//! The installer's keys for vSphere, and its rules for addresses and machines.

use std::collections::HashSet;

use ipnet::IpNet;

use super::sites;
use crate::{
    api::labels::is_dns_name,
    platform::install::{Gate, Install, RangeKind, is_made_of},
    platform::virtual_ips::{self, ADDRESS, LOAD_BALANCER, is_address},
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

const DATA_DISKS: Shape = List(&installer_map! { Passed;
    "name": Text, "sizeGiB": Count, "provisioningMode": Choice(&["Thin", "Thick", "EagerlyZeroed"]),
});

pub const POOL_MACHINE: Shape = installer_map! { Refused;
    "cpus": Count,
    "coresPerSocket": Count,
    "memoryMB": Count,
    "osDisk": installer_map! { Refused; "diskSizeGB": Count },
    "dataDisks": DATA_DISKS,
    "tagIDs": TEXTS,
};

pub const MACHINE: Shape = installer_map! { Passed;
    "cpus": Count,
    "coresPerSocket": Count,
    "memoryMB": Count,
    "osDisk": installer_map! { Refused; "diskSizeGB": Count },
    "zones": TEXTS,
    "dataDisks": DATA_DISKS,
};

const FAILURE_DOMAIN: Shape = installer_map! { Passed;
    "name": Text, "region": Text, "zone": Text, "server": Text, "regionType": Text, "zoneType": Text,
    "topology": installer_map! { Passed;
        "datacenter": Text, "computeCluster": Text, "datastore": Text, "networks": TEXTS, "folder": Text,
        "resourcePool": Text, "template": Text, "tagIDs": TEXTS, "hostGroup": Text,
    },
};

const NODE_NETWORK: Shape = installer_map! { Passed;
    "network": Text, "networkSubnetCidr": TEXTS, "excludeNetworkSubnetCidr": TEXTS,
};

const HOST: Shape = installer_map! { Passed;
    "role": Choice(&["bootstrap", "control-plane", "compute"]),
    "failureDomain": Text,
    "networkDevice": installer_map! { Passed; "gateway": Text, "ipAddrs": TEXTS, "nameservers": TEXTS },
};

pub const PLATFORM: Shape = installer_map! { Passed;
    "vCenter": Text, "username": Text, "password": Text, "datacenter": Text, "cluster": Text,
    "defaultDatastore": Text, "network": Text, "folder": Text, "resourcePool": Text,
    "vcenters": List(&installer_map! { Refused;
        "server": Text, "port": Count, "user": Text, "password": Text, "datacenters": TEXTS,
    }),
    "failureDomains": List(&FAILURE_DOMAIN),
    "apiVIPs": TEXTS, "apiVIP": Any, "ingressVIPs": TEXTS, "ingressVIP": Any,
    "diskType": Choice(&["thin", "thick", "eagerZeroedThick"]),
    "clusterOSImage": Text,
    "loadBalancer": LOAD_BALANCER,
    "dnsRecordsType": Text,
    "hosts": List(&HOST),
    "nodeNetworking": installer_map! { Passed; "internal": NODE_NETWORK, "external": NODE_NETWORK },
    "defaultMachinePlatform": MACHINE,
};

const ADDRESS_IN_RANGE: &str = "Write an address with its prefix, such as 10.0.0.10/24.";

fn is_range(text: &str) -> bool {
    text.parse::<IpNet>().is_ok()
}

pub fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    sites::check(install, review);
    install.check_both_families(&[RangeKind::Machines, RangeKind::Pods], review);
    virtual_ips::check(install, review);
    virtual_ips::check_are_stated(install, review);
    check_node_networks(install, review);
    let domains = platform
        .column("failureDomains", "name")
        .filter_map(Node::as_text)
        .collect();
    for machine in install.machines() {
        check_machine(install, machine, &domains, review);
    }
    if platform.at("hosts").is_some() {
        check_hosts(install, &domains, review);
    }
}

fn check_node_networks(install: &Install, review: &mut Review) {
    let platform = install.platform;
    install.gate(platform, "nodeNetworking", sites::MULTI_NETWORKS, review);
    for side in ["nodeNetworking.internal", "nodeNetworking.external"]
        .iter()
        .filter_map(|it| platform.at(it))
    {
        for key in ["networkSubnetCidr", "excludeNetworkSubnetCidr"] {
            review.check_items(side, key, is_range, ADDRESS_IN_RANGE);
        }
        let mut known = platform
            .column("failureDomains", "topology.networks")
            .flat_map(Node::items);
        review.check(
            side,
            "network",
            |name| known.any(|it| it.as_text() == Some(name)),
            "It must be one of a failure domain's `networks`.",
        );
    }
}

fn check_machine(install: &Install, machine: &Node, domains: &HashSet<&str>, review: &mut Review) {
    let is_zone = |zone: &str| {
        domains.contains(zone)
            && is_dns_name(zone)
            && zone.len() <= 54
            && zone.starts_with(char::is_alphabetic)
    };
    review.check_items(
        machine,
        "zones",
        is_zone,
        "Use the `name` of a failure domain, in lower case and with a letter first.",
    );
    review.distinct(machine.list("zones"));
    install.gate(
        machine,
        "dataDisks",
        Gate("VSphereMultiDisk", (4, 20)),
        review,
    );
    review.at_most(machine, "dataDisks", 29);
    for disk in machine.list("dataDisks") {
        let remedy = "A disk has a name of letters, digits and inner `-_`, and 1 to 16384 GiB.";
        let is_name =
            |name: &str| is_made_of(name, 1..=80, "-_") && name.trim_matches(['-', '_']) == name;
        review.require_all(disk, &["name", "sizeGiB"], remedy);
        review.check(disk, "name", is_name, remedy);
        review.check(
            disk,
            "sizeGiB",
            |size| {
                size.parse()
                    .is_ok_and(|size: u32| (1..=16384).contains(&size))
            },
            remedy,
        );
    }
    // A pool may change either number of `defaultMachinePlatform`.
    if install
        .platform
        .at("defaultMachinePlatform")
        .is_some_and(|it| std::ptr::eq(it, machine))
    {
        return;
    }
    let [cpus, cores] =
        ["cpus", "coresPerSocket"].map(|key| machine.number(key).filter(|it| *it > 0).unwrap_or(4));
    if !cpus.is_multiple_of(cores) {
        let key = if cpus == 4 { "coresPerSocket" } else { "cpus" };
        let problem = format!("{cpus} `cpus` are not a multiple of {cores} `coresPerSocket`");
        review.error(
            machine.origin_of(key),
            problem,
            "State both. The installer's default is 4 for each.",
        );
    }
}

/// Machines with static addresses.
fn check_hosts(install: &Install, domains: &HashSet<&str>, review: &mut Review) {
    let platform = install.platform;
    let replicas = |is_control_plane| {
        let pools = install
            .pools
            .iter()
            .filter(|pool| pool.is_control_plane == is_control_plane);
        pools.map(|pool| pool.replicas() as usize).sum()
    };
    for (role, wanted) in [
        ("bootstrap", 1),
        ("control-plane", replicas(true)),
        ("compute", replicas(false)),
    ] {
        let listed = platform
            .column("hosts", "role")
            .filter(|it| it.as_text() == Some(role))
            .count();
        if listed != wanted {
            let problem = format!(
                "`hosts` has {listed} with the role {role}, and the cluster needs {wanted}"
            );
            review.error(
                platform.origin_of("hosts"),
                problem,
                "List one for each machine, and one to bootstrap.",
            );
        }
    }
    for host in platform.list("hosts") {
        review.require_all(
            host,
            &["role", "networkDevice.ipAddrs"],
            "A host has a role and an address.",
        );
        review.check(
            host,
            "failureDomain",
            |name| domains.contains(name),
            "Use the `name` of a failure domain.",
        );
        review.check_items(host, "networkDevice.ipAddrs", is_range, ADDRESS_IN_RANGE);
        review.check(host, "networkDevice.gateway", is_address, ADDRESS);
        review.at_most(host, "networkDevice.nameservers", 3);
        review.check_items(host, "networkDevice.nameservers", is_address, ADDRESS);
    }
}
