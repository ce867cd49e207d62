//! An entry on bare metal: its hosts, and the part of an install-config that SiteConfig can take.

use itertools::Itertools;

use super::{
    install_config, secrets,
    section::Section,
    typed::{reported, take_platform, texts},
};
use crate::{
    api::{
        credential::{PROXY_KEYS, SSH_KEY_PATH},
        specs::{Interface, NodeNetwork},
    },
    cluster::{BareMetal, Host},
    platform::{
        Defaults, bare_metal,
        bare_metal::{CLOUD, MAC_ADDRESS, MASTER, WORKER, is_mac_address},
    },
    schema::Review,
    yaml::Node,
};

const LISTED_HOSTS: &str = "Its machines are those under `platform.baremetal.hosts`.";
const NO_CLOUD: &str = "Bare metal has no cloud to log in to.";
const NOT_OFFERED: &str = "A ClusterInstance has no such setting.";

/// The keys of a deployment that this kind lacks, each with the reason.
const LACKS: [(&str, &str); 12] = [
    ("machinePools", LISTED_HOSTS),
    ("workers.autoscaling", LISTED_HOSTS),
    ("workers.labels", NOT_OFFERED),
    ("workers.taints", NOT_OFFERED),
    ("workers.hyperthreading", NOT_OFFERED),
    ("controlPlane.hyperthreading", NOT_OFFERED),
    (
        "hibernateAfter",
        "Nothing can hibernate a cluster on bare metal.",
    ),
    ("serviceAccountSigningKey", NO_CLOUD),
    ("credentialsMode", NO_CLOUD),
    ("installAttemptsLimit", NOT_OFFERED),
    ("publish", NOT_OFFERED),
    (SSH_KEY_PATH, NOT_OFFERED),
];

/// The settings of an install-config that have a field, or that the assisted installer takes.
const TAKEN: [&str; 17] = [
    "metadata",
    "baseDomain",
    "platform",
    "controlPlane",
    "compute",
    "networking",
    "proxy",
    "sshKey",
    "fips",
    "capabilities",
    "additionalTrustBundle",
    "additionalTrustBundlePolicy",
    "imageDigestSources",
    "imageContentSources",
    "cpuPartitioningMode",
    "featureSet",
    "featureGates",
];
const RANGES: [&str; 4] = [
    "networkType",
    "machineNetwork",
    "clusterNetwork",
    "serviceNetwork",
];

pub fn drop_what_it_lacks(defaults: &mut Node) {
    for (path, _) in LACKS {
        defaults.remove_at(path);
    }
}

pub fn refuse_what_it_lacks(entry: &Node, section: Section, review: &mut Review) {
    if section == Section::Pools {
        review.forbid(
            entry,
            "platform.baremetal",
            "Hive keeps no pools on bare metal. Move the entry to `clusterDeployments`.",
        );
    }
    for (path, reason) in LACKS
        .into_iter()
        .filter(|(path, _)| entry.text(path) != Some("External"))
    {
        review.forbid(entry, path, reason);
    }
}

/// Takes the install-config out of an entry, and completes it. `None` if it has no hosts.
pub fn assemble(
    entry: &mut Node,
    name: Node,
    defaults: &Defaults,
    review: &mut Review,
) -> Option<Node> {
    drop_what_it_lacks(entry);
    let mut config = install_config::gather(entry, name, defaults, review);
    install_config::default_ranges(&mut config, defaults);
    bare_metal::complete(config.map_at(&["platform", CLOUD.name]), review);
    review.require(
        &config,
        "networking.machineNetwork",
        "State the range that the hosts' addresses are in.",
    );
    if !config.has("platform.baremetal.hosts") || !config.has("networking.machineNetwork") {
        return None;
    }
    count_hosts(&mut config, review);
    config.retain(|key, _| !["apiVersion", "kind", "pullSecret"].contains(&key));
    install_config::put_workers_first(&mut config);
    check_is_taken(&config, review);
    Some(config)
}

/// Gives each host its role, the control plane's first as the installer does, and each pool its size.
fn count_hosts(config: &mut Node, review: &mut Review) {
    const HOSTS: &str = "platform.baremetal.hosts";
    let with_role = |config: &Node, role| {
        config
            .column(HOSTS, "role")
            .filter(|it| it.as_text() == Some(role))
            .count()
    };
    let (all, named) = (config.list(HOSTS).len(), with_role(config, MASTER));
    let usual = if all - with_role(config, WORKER) < 3 {
        1
    } else {
        3
    };
    let mut vacant = config
        .number("controlPlane.replicas")
        .map_or(usual, |it| it as usize)
        .saturating_sub(named);
    let hosts = config.map_at(&["platform", CLOUD.name]).get_mut("hosts");
    for host in hosts
        .map_or(&mut [][..], Node::items_mut)
        .iter_mut()
        .filter(|it| !it.has("role"))
    {
        host.set(
            "role",
            Node::new_text(&host.origin, if vacant > 0 { MASTER } else { WORKER }),
        );
        vacant = vacant.saturating_sub(1);
    }
    let masters = with_role(config, MASTER);
    if !matches!(masters, 1 | 3..=5) {
        review.error(
            config.origin_of(HOSTS),
            format!("{masters} of the hosts are masters"),
            "A control plane has 1 node, or 3 to 5.",
        );
    }
    for (pool, role, count) in [
        ("controlPlane", MASTER, masters),
        ("workers", WORKER, all - masters),
    ] {
        let remedy =
            format!("`hosts` has {count} with the role {role}: mend that, or drop this line.");
        review.check(
            config,
            &format!("{pool}.replicas"),
            |it| it == count.to_string(),
            &remedy,
        );
        config.default_at(&[pool, "replicas"], &count.into());
    }
}

fn check_is_taken(config: &Node, review: &mut Review) {
    let networking = config.at("networking");
    let others = config
        .fields()
        .iter()
        .filter(|it| !TAKEN.contains(&&*it.key));
    let ranges = networking
        .map_or(&[][..], Node::fields)
        .iter()
        .filter(|it| !RANGES.contains(&&*it.key));
    for field in others.chain(ranges) {
        review.error(
            &field.node.origin,
            format!("`{}` cannot be set on bare metal", field.key),
            NOT_OFFERED,
        );
    }
    if let Some(extra) = config.list("compute").get(1) {
        review.error(
            &extra.origin,
            "bare metal has one pool of workers",
            LISTED_HOSTS,
        );
    }
    review.check(
        config,
        "networking.networkType",
        |it| matches!(it, "OVNKubernetes" | "OpenShiftSDN"),
        "A ClusterInstance takes OVNKubernetes.",
    );
    review.check(
        config,
        "controlPlane.architecture",
        |it| matches!(it, "amd64" | "arm64"),
        "A ClusterInstance takes amd64 or arm64.",
    );
    let architecture = config.text("controlPlane.architecture").unwrap_or("amd64");
    for workers in config.list("compute") {
        review.check(
            workers,
            "architecture",
            |it| it == architecture,
            "All hosts have that of the control plane.",
        );
    }
    if config
        .text("sshKey")
        .is_some_and(|keys| keys.trim().contains('\n'))
    {
        review.error(
            config.origin_of("sshKey"),
            "SiteConfig would join these keys into one line",
            "State one key.",
        );
    }
    for key in PROXY_KEYS.into_iter().filter(|key| {
        config
            .at("proxy")
            .and_then(|it| it.text(key))
            .is_some_and(|it| it.contains('@'))
    }) {
        let problem =
            format!("the login in `{key}` would end up in a ClusterInstance, which is no secret");
        review.error(
            config.origin_of("proxy"),
            problem,
            "Let the hosts reach the proxy without one.",
        );
    }
}

/// An assembled install-config as structs.
pub fn typed(mut config: Node, review: &mut Review) -> Option<BareMetal> {
    let (origin, platform) = (
        config.origin.clone(),
        take_platform(&mut config, CLOUD.name),
    );
    config.remove("metadata");
    Some(BareMetal {
        hosts: platform
            .list("hosts")
            .iter()
            .filter_map(|it| host(it, review))
            .collect(),
        api_addresses: texts(&platform, "apiVIPs"),
        ingress_addresses: texts(&platform, "ingressVIPs"),
        time_servers: texts(&platform, "additionalNTPServers"),
        config: reported(config.into_typed(), &origin, review)?,
    })
}

/// `None` if it lacks something, which has been reported.
fn host(node: &Node, review: &mut Review) -> Option<Host> {
    let boot = node.text("bootMACAddress")?.to_lowercase();
    let stated = node
        .at("bootMACAddress")
        .into_iter()
        .chain(node.column("networkConfig.interfaces", "mac-address"));
    let all = stated.filter_map(|it| Some((it.as_text()?.to_lowercase(), it.origin.clone())));
    Some(Host {
        name: node.text("name")?.into(),
        origin: node.origin.clone(),
        role: if node.text("role") == Some(MASTER) {
            MASTER
        } else {
            WORKER
        },
        bmc_address: node.text("bmc.address")?.into(),
        bmc_origin: node.origin_of("bmc.address").clone(),
        login: secrets::name(node, "bmc.credentials", review)?,
        mac_addresses: all.unique_by(|(address, _)| address.clone()).collect(),
        boot_mode: node.text("bootMode").map(Into::into),
        root_device_hints: node.at("rootDeviceHints").map(Node::to_json),
        network: node
            .at("networkConfig")
            .map(|config| network(config, &boot, review)),
        boot_mac_address: boot,
    })
}

/// The installer's image finds a host's settings by the MAC addresses of its interfaces.
fn network(config: &Node, boot: &str, review: &mut Review) -> NodeNetwork {
    let cards = config
        .list("interfaces")
        .iter()
        .filter(|it| it.text("type").is_none_or(|kind| kind == "ethernet"))
        .collect_vec();
    let mut interfaces = Vec::new();
    for card in &cards {
        review.require(card, "name", "Name the interface.");
        review.check(card, "mac-address", is_mac_address, MAC_ADDRESS);
        let address = card
            .text("mac-address")
            .or((cards.len() == 1).then_some(boot));
        if let (Some(name), Some(address)) = (card.text("name"), address) {
            interfaces.push(Interface {
                name: name.into(),
                mac_address: address.to_lowercase(),
            });
        }
    }
    if interfaces.is_empty() {
        let remedy = "List its ethernet cards under `interfaces`, and if there are several, each with its `mac-address`.";
        review.error(
            &config.origin,
            "nothing tells which card of the host this `networkConfig` is for",
            remedy,
        );
    }
    NodeNetwork {
        config: config.to_json(),
        interfaces,
    }
}
