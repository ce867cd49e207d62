//! The installer's rules for vCenters and failure domains.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use super::flat::whole_path;
use crate::{
    platform::install::{Gate, Install},
    platform::spelling::{HOST_REMEDY, is_host},
    schema::Review,
    yaml::Node,
};

pub const MULTI_NETWORKS: Gate = Gate("VSphereMultiNetworks", (4, 20));

pub fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let mut datacenters = HashMap::new();
    for vcenter in platform.list("vcenters") {
        review.require_all(
            vcenter,
            &["server", "datacenters"],
            "A vCenter has a server and datacenters.",
        );

        review.check(vcenter, "server", is_host, HOST_REMEDY);
        let names: HashSet<_> = vcenter
            .list("datacenters")
            .iter()
            .filter_map(Node::as_text)
            .collect();
        datacenters.entry(vcenter.text("server")).or_insert(names);
    }
    review.distinct(platform.column("failureDomains", "name"));
    let mut regions = HashMap::new();
    for domain in platform.list("failureDomains") {
        const REQUIRED: [&str; 8] = [
            "name",
            "region",
            "zone",
            "server",
            "topology.datacenter",
            "topology.networks",
            "topology.computeCluster",
            "topology.datastore",
        ];
        review.require_all(domain, &REQUIRED, "Every failure domain states it.");
        match datacenters.get(&domain.text("server")) {
            Some(names) => review.check(
                domain,
                "topology.datacenter",
                |it| names.is_empty() || names.contains(it),
                "It must be one of its vCenter's `datacenters`.",
            ),
            None => review.check(domain, "server", |_| false, "It must be one of `vcenters`."),
        }
        match regions.get(&domain.text("zone")) {
            Some(region) => review.check(
                domain,
                "zone",
                |_| *region != domain.text("region"),
                "Another failure domain of this region has it.",
            ),
            None => drop(regions.insert(domain.text("zone"), domain.text("region"))),
        }
        check_types(domain, review);
        if let Some(topology) = domain.at("topology") {
            check_paths(topology, review);
            check_topology(install, topology, review);
        }
    }
}

fn check_types(domain: &Node, review: &mut Review) {
    if domain.has("regionType") || domain.has("zoneType") {
        review.require_all(
            domain,
            &["regionType", "zoneType"],
            "State both, or neither.",
        );
    }
    let is_host_group = domain.text("zoneType") == Some("HostGroup");
    let is_region = |it: &str| it != "HostGroup" && (it != "ComputeCluster" || is_host_group);
    review.check(
        domain,
        "regionType",
        is_region,
        "Write Datacenter, or ComputeCluster with `zoneType: HostGroup`.",
    );
    if is_host_group {
        review.require(domain, "topology.hostGroup", "Name the zone's host group.");
    }
}

fn check_paths(topology: &Node, review: &mut Review) {
    let datacenter = topology.text("datacenter").unwrap_or_default();
    // What comes before and after a folder in a path.
    let split = |path: &str, folder: &str| {
        let (before, after) = path.strip_prefix('/')?.split_once(&format!("/{folder}/"))?;
        Some((before.to_owned(), after.to_owned()))
    };
    for (key, folder) in [
        ("computeCluster", "host"),
        ("datastore", "datastore"),
        ("folder", "vm"),
    ] {
        let is_in_datacenter = |name: &str| {
            let path = whole_path(datacenter, folder, name);
            split(&path, folder).is_some_and(|(before, _)| match folder {
                "host" => datacenter.contains(&before),
                _ => path.contains(datacenter),
            })
        };
        review.check(
            topology,
            key,
            is_in_datacenter,
            &format!("Write it as /{datacenter}/{folder}/<name>."),
        );
    }
    let cluster = whole_path(
        datacenter,
        "host",
        topology.text("computeCluster").unwrap_or_default(),
    );
    let is_in_cluster = |path: &str| {
        split(path, "host").is_some_and(|(before, after)| {
            datacenter.contains(&before)
                && after
                    .split_once('/')
                    .is_some_and(|(name, _)| cluster.contains(name))
        })
    };
    review.check(
        topology,
        "resourcePool",
        is_in_cluster,
        &format!("Write it as {cluster}/Resources/<name>."),
    );
}

fn check_topology(install: &Install, topology: &Node, review: &mut Review) {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "^urn:vmomi:InventoryServiceTag:[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}:[^:]+$";
        Regex::new(pattern).expect("a test uses the pattern")
    });
    review.at_most(topology, "tagIDs", 10);
    review.check_items(
        topology,
        "tagIDs",
        |id| TAG.is_match(id),
        "Write urn:vmomi:InventoryServiceTag:<UUID>:GLOBAL.",
    );
    review.at_most(topology, "networks", 10);
    if topology.list("networks").len() > 1 {
        install.gate(topology, "networks", MULTI_NETWORKS, review);
    }
    if install.platform.has("clusterOSImage") {
        review.forbid(
            topology,
            "template",
            "`clusterOSImage` excludes it: keep one of the two.",
        );
    }
}
