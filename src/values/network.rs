//! The installer's rules for address ranges.

use ipnet::IpNet;
use itertools::Itertools;

use crate::{
    api::{release::Minor, templates::Topology},
    platform::{
        Hosted, Range, RangeKind,
        RangeKind::{Machines, Pods, Services},
        guest_network::{Fault, GuestNetwork, overlap},
    },
    schema::Review,
    text::near_miss,
    yaml::Node,
};

const OVN: &str = "OVNKubernetes";
const MACHINES: &str = "10.0.0.0/16";
const JOIN_SUBNET: &str = "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet";
const MOST_RANGES: usize = 64;

/// Keys of `networking`, each with the one that the installer reads where it is unstated.
pub const OLDER_NAMES: [(&str, &str); 4] = [
    ("networkType", "type"),
    ("machineNetwork", "machineCIDR"),
    ("clusterNetwork", "clusterNetworks"),
    ("serviceNetwork", "serviceCIDR"),
];

/// What `networking` has under a key, or under its older name.
fn setting<'a>(config: &'a Node, key: &str) -> Option<&'a Node> {
    let networking = config.at("networking")?;
    let (key, older) = OLDER_NAMES.into_iter().find(|(name, _)| *name == key)?;
    networking.at([key, older].into_iter().find(|key| networking.has(key))?)
}

pub fn is_ovn(config: &Node) -> bool {
    let stated = setting(config, "networkType").and_then(Node::as_text);
    stated.is_none_or(|name| name.eq_ignore_ascii_case(OVN))
}

pub fn join_subnet(config: &Node) -> Option<IpNet> {
    config.text(JOIN_SUBNET)?.parse().ok()
}

/// Those of the pods and the services.
pub fn routed(ranges: &[Range]) -> Vec<IpNet> {
    let routed = ranges.iter().filter(|range| range.kind != Machines);
    routed.map(|range| range.net).collect()
}

/// Checks `networking`, and returns its ranges.
pub fn check<'a>(
    config: &'a Node,
    topology: Topology,
    minor: Minor,
    review: &mut Review,
) -> Vec<Range<'a>> {
    let mut ranges = Vec::with_capacity(3);
    for kind in [Machines, Pods, Services] {
        read_ranges(config, kind, topology, &mut ranges, review);
    }
    check_overruled(config, review);
    check_overlaps(&ranges, review);
    check_services(&ranges, review);
    check_host_prefixes(
        &ranges,
        topology == Topology::Standalone && is_ovn(config),
        review,
    );
    if is_ovn(config) {
        check_reserved(config, &ranges, minor, review);
        check_join_subnet(config, &ranges, review);
    } else {
        check_other_type(config, minor, review);
    }
    ranges
}

/// HyperShift's own rules, beside those of [`check`].
pub fn check_guest(config: &Node, ranges: &[Range], cloud: &Hosted, review: &mut Review) {
    let under = |kind| {
        let listed = ranges.iter().filter(|range| range.kind == kind);
        listed.map(|range| range.net).collect()
    };
    let network = GuestNetwork {
        machines: under(Machines),
        pods: under(Pods),
        services: under(Services),
        is_ovn: is_ovn(config),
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

/// The range that the installer, or HyperShift, picks where a config has none.
fn default_range(kind: RangeKind, topology: Topology) -> Option<IpNet> {
    let range = match (topology, kind) {
        (Topology::Standalone, Machines) => MACHINES,
        (Topology::Standalone, Pods) => "10.128.0.0/14",
        (Topology::Standalone, Services) => "172.30.0.0/16",
        (Topology::Hosted, Machines) => return None,
        (Topology::Hosted, Pods) => "10.132.0.0/14",
        (Topology::Hosted, Services) => "172.31.0.0/16",
    };
    range.parse().ok()
}

fn read_ranges<'a>(
    config: &'a Node,
    kind: RangeKind,
    topology: Topology,
    ranges: &mut Vec<Range<'a>>,
    review: &mut Review,
) {
    let Some(stated) = setting(config, kind.into()) else {
        let (origin, host_prefix) = (config.origin_of("networking"), Some(23));
        let range = |net| Range {
            kind,
            net,
            origin,
            is_stated: false,
            host_prefix,
        };
        return ranges.extend(default_range(kind, topology).map(range));
    };
    let items = match stated.as_text() {
        Some(_) => std::slice::from_ref(stated),
        None => stated.items(),
    };
    for item in items.iter().take(MOST_RANGES) {
        if item.is_map() {
            review.require(item, "cidr", "State the range.");
        }
        let node = item.get("cidr").unwrap_or(item);
        let Some(net) = parse(node, review) else {
            continue;
        };
        let [prefix, older] =
            ["hostPrefix", "hostSubnetLength"].map(|key| item.number(key).filter(|it| *it > 0));
        let host_prefix =
            prefix.or(older.map(|bits| u32::from(net.max_prefix_len()).saturating_sub(bits)));
        ranges.push(Range {
            kind,
            net,
            origin: &node.origin,
            is_stated: true,
            host_prefix,
        });
    }
    if let Some(extra) = items.get(MOST_RANGES) {
        review.error(
            &extra.origin,
            format!("`{kind}` is past the limit of {MOST_RANGES} ranges"),
            "Use fewer, larger ones.",
        );
    }
}

fn parse(node: &Node, review: &mut Review) -> Option<IpNet> {
    let text = node.as_text()?;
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

/// The installer must be able to read a range even where a newer key overrules it.
fn check_overruled(config: &Node, review: &mut Review) {
    let Some(networking) = config.at("networking") else {
        return;
    };
    for (key, older) in OLDER_NAMES {
        if older.ends_with("CIDR") && networking.has(key) {
            let is_range = |text: &str| text.parse::<IpNet>().is_ok();
            review.check(
                networking,
                older,
                is_range,
                &format!("Drop it: `{key}` overrules it."),
            );
        }
    }
}

fn check_overlaps(ranges: &[Range], review: &mut Review) {
    for [a, b] in ranges
        .iter()
        .array_combinations()
        .filter(|[a, b]| overlap(&a.net, &b.net))
    {
        // Point at a line that the user wrote: defaults carry the origin of their parent.
        let (here, other) = if (a.is_stated, a.origin.line) > (b.is_stated, b.origin.line) {
            (a, b)
        } else {
            (b, a)
        };
        let problem = format!(
            "{} {} overlaps {} {}",
            here.kind, here.net, other.kind, other.net
        );
        review.error(
            here.origin,
            problem,
            "Machine, cluster and service ranges must all be disjoint.",
        );
    }
}

fn check_services(ranges: &[Range], review: &mut Review) {
    let services = ranges.iter().filter(|range| range.kind == Services);
    for second in services.clone().duplicates_by(|range| range.is_v4()) {
        review.error(
            second.origin,
            "there may be only one service range of each IP family",
            "Keep one.",
        );
    }
    for range in services {
        let largest = if range.is_v4() { 12 } else { 108 };
        if range.net.prefix_len() < largest {
            let problem = format!("the service range {} is too large", range.net);
            review.error(
                range.origin,
                problem,
                format!("Use a /{largest} or a smaller one."),
            );
        }
    }
}

fn check_host_prefixes(ranges: &[Range], is_required: bool, review: &mut Review) {
    let pods = ranges.iter().filter(|range| range.kind == Pods);
    let first = pods
        .clone()
        .find(|range| range.is_v4())
        .map(|range| range.host_prefix);
    for range in pods {
        let length = u32::from(range.net.prefix_len());
        let fits = match range.host_prefix {
            None => !is_required,
            Some(prefix) if range.is_v4() => {
                (length..=32).contains(&prefix) && first == Some(Some(prefix))
            }
            Some(prefix) => prefix == 64 && length <= 64,
        };
        if !fits {
            let problem = format!("{} has no `hostPrefix` that fits it", range.net);
            let remedy = format!(
                "State the size of each node's share, such as 23: from {length} to 32 and the same for all IPv4 ranges, and 64 for IPv6."
            );
            review.error(range.origin, problem, remedy);
        }
    }
}

fn check_other_type(config: &Node, minor: Minor, review: &mut Review) {
    const ENDED: [&str; 2] = ["OpenShiftSDN", "Kuryr"];
    review.forbid(
        config,
        "networking.ovnKubernetesConfig",
        "It is for OVNKubernetes.",
    );
    let Some((node, name)) =
        setting(config, "networkType").and_then(|it| Some((it, it.as_text()?)))
    else {
        return;
    };
    if ENDED.iter().any(|ended| ended.eq_ignore_ascii_case(name)) {
        if minor >= (4, 15) {
            review.error(
                &node.origin,
                format!("{name} cannot be installed from OpenShift 4.15 on"),
                format!("Use {OVN}."),
            );
        }
    } else if let Some(meant) = near_miss(name, [OVN, ENDED[0]]) {
        review.error(
            &node.origin,
            format!("there is no network type `{name}`"),
            format!("Did you mean `{meant}`?"),
        );
    }
}

fn check_reserved(config: &Node, ranges: &[Range], minor: Minor, review: &mut Review) {
    const DOCKER: &str = "172.17.0.0/16";
    let masquerade = if minor <= (4, 17) {
        "169.254.169.0/29"
    } else {
        "169.254.0.0/17"
    };
    let join = config.text(JOIN_SUBNET).unwrap_or("100.64.0.0/16");
    let ipv4 = [join, "100.88.0.0/16", masquerade];
    let ipv6 = ["fd98::/64", "fd97::/64", "fd69::/112"];
    for range in ranges {
        let hits = |other: &&str| other.parse().is_ok_and(|other| overlap(&other, &range.net));
        if let Some(reserved) = (if range.is_v4() { ipv4 } else { ipv6 })
            .into_iter()
            .find(hits)
        {
            let problem = format!(
                "{} {} overlaps {reserved}, which OVN-Kubernetes uses itself",
                range.kind, range.net
            );
            review.error(
                range.origin,
                problem,
                "Choose another range, or drop the line to get OpenShift's default.",
            );
        } else if hits(&DOCKER) {
            review.notice(
                range.origin,
                format!("{} overlaps Docker's default bridge, {DOCKER}", range.net),
                "",
            );
        }
    }
}

/// It needs an address for each node that the pod ranges have room for, and three more.
fn check_join_subnet(config: &Node, ranges: &[Range], review: &mut Review) {
    let Some(join) = config.at(JOIN_SUBNET).and_then(|node| parse(node, review)) else {
        return;
    };
    let power = |bits: u32| 2u64.saturating_pow(bits);
    let pods = ranges
        .iter()
        .filter(|range| range.kind == Pods && range.is_v4());
    let nodes = pods.map(|range| {
        power(
            range
                .host_prefix
                .unwrap_or(0)
                .saturating_sub(range.net.prefix_len().into()),
        )
    });
    let nodes = nodes.fold(0, u64::saturating_add);
    let addresses = power(32u32.saturating_sub(join.prefix_len().into()));
    let remedy = format!(
        "Choose an IPv4 range with room for the {nodes} nodes that `clusterNetwork` allows."
    );
    review.check(
        config,
        JOIN_SUBNET,
        |_| nodes.saturating_add(3) < addresses,
        &remedy,
    );
}
