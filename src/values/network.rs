//! The installer's rules for address ranges.

use ipnet::IpNet;
use itertools::Itertools;

use crate::{
    api::templates::Topology,
    error::Origin,
    platform::{
        Hosted,
        guest_network::{Fault, GuestNetwork, overlap},
    },
    schema::Review,
    yaml::Node,
};

const OVN: &str = "OVNKubernetes";
const MACHINES: &str = "10.0.0.0/16";

/// The ranges for pods and for services that the installer, or HyperShift, picks where a config has
/// none.
fn default_ranges(topology: Topology) -> (&'static str, &'static str) {
    match topology {
        Topology::Standalone => ("10.128.0.0/14", "172.30.0.0/16"),
        Topology::Hosted => ("10.132.0.0/14", "172.31.0.0/16"),
    }
}

struct Range<'a> {
    key: &'static str,
    net: IpNet,
    origin: &'a Origin,
    stated: bool,
}

/// Checks `networking`, and returns the pod and service ranges. `minor` is the OpenShift version's,
/// if it is known.
pub fn check(
    config: &Node,
    topology: Topology,
    minor: Option<(u64, u64)>,
    review: &mut Review,
) -> Vec<IpNet> {
    let ranges = read_ranges(config, topology, review);
    check_overlaps(&ranges, review);
    check_services(&ranges, review);
    check_type(config, &ranges, minor, review);
    let routed = ranges.iter().filter(|range| range.key != "machineNetwork");
    routed.map(|range| range.net).collect()
}

/// HyperShift's own rules, beside those of [`check`].
pub fn check_guest(config: &Node, cloud: &Hosted, review: &mut Review) {
    let ranges = read_ranges(config, Topology::Hosted, &mut Review::default());
    let under = |key| {
        let listed = ranges.iter().filter(|range| range.key == key);
        listed.map(|range| range.net).collect()
    };
    let network = GuestNetwork {
        machines: under("machineNetwork"),
        pods: under("clusterNetwork"),
        services: under("serviceNetwork"),
        is_ovn: config.text("networking.networkType").unwrap_or(OVN) == OVN,
        node_port: config.text("apiServerAddress"),
    };
    let line_of = |net| {
        let range = ranges.iter().find(|range| range.net == net);
        range.map_or(&config.origin, |range| range.origin)
    };
    let address = config.origin_of("apiServerAddress");
    for fault in network.faults(cloud) {
        let (origin, remedy) = match fault {
            Fault::MixedFamilies(net) => (
                line_of(net),
                "State the machine, cluster and service ranges with the same family first.",
            ),
            Fault::HoldsApiServer(net, _) | Fault::Reserved(net, _) => {
                (line_of(net), "Choose another range.")
            }
            Fault::NoNodePort => (address, "Drop `apiServerAddress`."),
            Fault::NodePortInServices(_) => (
                address,
                "Choose another `serviceNetwork`, or another `apiServerAddress`.",
            ),
        };
        review.error(origin, fault.to_string(), remedy);
    }
}

fn read_ranges<'a>(config: &'a Node, topology: Topology, review: &mut Review) -> Vec<Range<'a>> {
    let (pods, services) = default_ranges(topology);
    let machines = (topology == Topology::Standalone).then_some(MACHINES);
    let origin = config.origin_of("networking");
    let mut ranges = Vec::new();
    for (key, default) in [
        ("machineNetwork", machines),
        ("clusterNetwork", Some(pods)),
        ("serviceNetwork", Some(services)),
    ] {
        let items = config
            .at("networking")
            .map_or(&[][..], |networking| networking.list(key));
        let default = default
            .filter(|_| items.is_empty())
            .and_then(|net| net.parse().ok());
        ranges.extend(default.map(|net| Range {
            key,
            net,
            origin,
            stated: false,
        }));
        for item in items.iter().take(MOST_RANGES) {
            if item.is_map() {
                review.require(item, "cidr", "State the range.");
            }
            let node = item.get("cidr").unwrap_or(item);
            let Some(net) = parse(node, review) else {
                continue;
            };
            if key == "clusterNetwork" {
                check_host_prefix(item, net, items, topology, review);
            }
            ranges.push(Range {
                key,
                net,
                origin: &node.origin,
                stated: true,
            });
        }
        if let Some(extra) = items.get(MOST_RANGES) {
            review.error(
                &extra.origin,
                format!("`{key}` is past the limit of {MOST_RANGES} ranges"),
                "Use fewer, larger ones.",
            );
        }
    }
    ranges
}

fn check_overlaps(ranges: &[Range], review: &mut Review) {
    for [a, b] in ranges
        .iter()
        .array_combinations()
        .filter(|[a, b]| overlap(&a.net, &b.net))
    {
        // Point at a line that the user wrote: defaults carry the origin of their parent.
        let (here, other) = if (a.stated, a.origin.line) > (b.stated, b.origin.line) {
            (a, b)
        } else {
            (b, a)
        };
        let problem = format!(
            "{} {} overlaps {} {}",
            here.key, here.net, other.key, other.net
        );
        review.error(
            here.origin,
            problem,
            "Machine, cluster and service ranges must all be disjoint.",
        );
    }
}

fn check_type(config: &Node, ranges: &[Range], minor: Option<(u64, u64)>, review: &mut Review) {
    let network_type = config.text("networking.networkType").unwrap_or(OVN);
    if network_type == OVN {
        check_reserved(config, ranges, minor, review);
    } else if let Some(meant) = crate::text::near_miss(network_type, [OVN, "OpenShiftSDN"])
        .filter(|meant| *meant != network_type)
    {
        review.check(
            config,
            "networking.networkType",
            |_| false,
            &format!("Did you mean `{meant}`?"),
        );
    } else if matches!(network_type, "OpenShiftSDN" | "Kuryr")
        && minor.is_some_and(|minor| minor >= (4, 15))
    {
        let problem = format!("{network_type} cannot be installed from OpenShift 4.15 on");
        review.error(
            config.origin_of("networking.networkType"),
            problem,
            format!("Use {OVN}."),
        );
    }
}

const MOST_RANGES: usize = 64;

fn parse(node: &Node, review: &mut Review) -> Option<IpNet> {
    let text = node.as_text().filter(|text| !text.is_empty())?;
    let (problem, remedy) = match text.parse::<IpNet>() {
        Ok(net) if net.addr().is_unspecified() => (
            format!("{net} is not a usable range"),
            "Choose a private range.".into(),
        ),
        Ok(net) if net == net.trunc() => return Some(net),
        Ok(net) => (
            format!("{net} has host bits set"),
            format!("Did you mean {}?", net.trunc()),
        ),
        Err(_) => (
            format!("`{text}` is not a CIDR range"),
            format!("Write it like {MACHINES}."),
        ),
    };
    review.error(&node.origin, problem, remedy);
    None
}

fn check_host_prefix(
    item: &Node,
    net: IpNet,
    all: &[Node],
    topology: Topology,
    review: &mut Review,
) {
    if topology == Topology::Standalone {
        review.require(
            item,
            "hostPrefix",
            "State the size of each node's share, such as 23.",
        );
    }
    let first = all
        .iter()
        .find(|item| item.text("cidr").is_some_and(|cidr| !cidr.contains(':')))
        .and_then(|item| item.text("hostPrefix"));
    let fits = |prefix: &str| match net {
        IpNet::V4(_) => {
            prefix
                .parse()
                .is_ok_and(|length: u8| (net.prefix_len()..=32).contains(&length))
                && first.is_none_or(|f| f == prefix)
        }
        IpNet::V6(_) => prefix == "64" && net.prefix_len() <= 64,
    };
    let remedy = format!(
        "It must be at least /{} and the same for all IPv4 ranges, and 64 for IPv6.",
        net.prefix_len()
    );
    review.check(item, "hostPrefix", fits, &remedy);
}

fn check_services(ranges: &[Range], review: &mut Review) {
    let services = ranges
        .iter()
        .filter(|range| range.key == "serviceNetwork" && matches!(range.net, IpNet::V4(_)));
    for (index, range) in services.enumerate() {
        if index > 0 {
            review.error(
                range.origin,
                "there may be only one IPv4 service range",
                "Keep one.",
            );
        } else if range.net.prefix_len() < 12 {
            review.error(
                range.origin,
                format!("the service range {} is too large", range.net),
                "Use a /12 or a smaller one.",
            );
        }
    }
}

fn check_reserved(config: &Node, ranges: &[Range], minor: Option<(u64, u64)>, review: &mut Review) {
    let join = config
        .text("networking.ovnKubernetesConfig.ipv4.internalJoinSubnet")
        .unwrap_or("100.64.0.0/16");
    let masquerade = if minor.is_some_and(|minor| minor <= (4, 17)) {
        "169.254.169.0/29"
    } else {
        "169.254.0.0/17"
    };
    let reserved = [
        join,
        "100.88.0.0/16",
        masquerade,
        "fd98::/64",
        "fd97::/64",
        "fd69::/112",
    ];
    for range in ranges.iter().filter(|range| range.stated) {
        let hits = |other: &&str| other.parse().is_ok_and(|other| overlap(&other, &range.net));
        if let Some(reserved) = reserved.into_iter().find(hits) {
            let problem = format!(
                "{} {} overlaps {reserved}, which OVN-Kubernetes uses itself",
                range.key, range.net
            );
            review.error(
                range.origin,
                problem,
                "Choose another range, or drop the line to get OpenShift's default.",
            );
        } else if hits(&"172.17.0.0/16") {
            review.notice(
                range.origin,
                format!(
                    "{} overlaps Docker's default bridge, 172.17.0.0/16",
                    range.net
                ),
                "",
            );
        }
    }
}
