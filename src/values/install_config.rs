//! An entry's install-config: its keys, its defaults, and the installer's rules that hold on every
//! platform.

use std::borrow::Cow;

use serde_json::Value;

use super::typed::{reported, take_platform};
use crate::{
    cluster::Installation,
    platform::{CLOUDS, Cloud, Defaults, Install},
    schema::{
        Review,
        shape::{Keys, Others, Shape, Shape::*, TEXTS},
    },
    yaml::{Content, Node},
};

/// Where an entry keeps the part of its template's install-config that has no key of its own.
pub const FROM_TEMPLATE: &str = "template's install_config";
/// The keys that an entry may state flat, or inside `install_config`.
const FLAT: [&str; 9] = [
    "baseDomain",
    "platform",
    "controlPlane",
    "workers",
    "networking",
    "fips",
    "publish",
    "proxy",
    "sshKey",
];

/// The clouds that have some shape, each with it.
pub fn per_cloud(shape_of: fn(&Cloud) -> Option<Shape>) -> Vec<(&'static str, Shape)> {
    let named = |cloud: &'static Cloud| Some((cloud.name, shape_of(cloud)?));
    CLOUDS.into_iter().filter_map(named).collect()
}

fn platform() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.standalone.as_ref()?.platform))
}

fn machine() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.standalone.as_ref()?.machine))
}

pub const PLATFORM: Shape = PerCloud(platform);
pub const ARCHITECTURE: Shape = Choice(&["amd64", "arm64", "ppc64le", "s390x"]);
pub const PUBLISH: Shape = Choice(&["External", "Internal", "Mixed"]);
pub const PROXY: Shape = Record(&[&[("httpProxy", Text), ("httpsProxy", Text), ("noProxy", Text)]]);

pub const MACHINE_POOL: Keys = &[
    ("platform", PerCloud(machine)),
    ("architecture", ARCHITECTURE),
    ("hyperthreading", Choice(&["Enabled", "Disabled"])),
];
const NAMED_POOL: Shape = Open(
    &[
        MACHINE_POOL,
        &[
            ("name", Text),
            ("replicas", Count),
            ("count", Count),
            ("fencing", Any),
            ("diskSetup", Any),
        ],
    ],
    Others::Passed,
);

pub const RANGES: Keys = &[
    ("networkType", Text),
    ("machineNetwork", List(&Record(&[&[("cidr", Text)]]))),
    (
        "clusterNetwork",
        List(&Record(&[&[("cidr", Text), ("hostPrefix", Count)]])),
    ),
    ("serviceNetwork", TEXTS),
];
pub const NETWORKING: Shape = Open(
    &[
        RANGES,
        &[("clusterNetworkMTU", Count), ("ovnKubernetesConfig", Any)],
    ],
    Others::Passed,
);

pub const WHOLE: Shape = Open(
    &[&[
        ("apiVersion", Choice(&["v1"])),
        (
            "metadata",
            Open(
                &[&[("name", Text), ("creationTimestamp", Any)]],
                Others::Passed,
            ),
        ),
        ("baseDomain", Text),
        ("platform", PLATFORM),
        ("controlPlane", NAMED_POOL),
        ("compute", List(&NAMED_POOL)),
        ("arbiter", Any),
        ("networking", NETWORKING),
        ("publish", PUBLISH),
        ("operatorPublishingStrategy", Any),
        ("proxy", PROXY),
        ("fips", Flag),
        ("sshKey", Text),
        ("pullSecret", Text),
        ("additionalTrustBundle", Text),
        (
            "additionalTrustBundlePolicy",
            Choice(&["Proxyonly", "Always"]),
        ),
        (
            "credentialsMode",
            Choice(&["Mint", "Passthrough", "Manual"]),
        ),
        ("cpuPartitioningMode", Text),
        ("capabilities", Any),
        ("featureSet", Text),
        ("featureGates", TEXTS),
        ("imageContentSources", Any),
        ("imageDigestSources", Any),
    ]],
    Others::Passed,
);

/// Moves what `install_config` shares with the flat form up into the entry.
pub fn lift(entry: &mut Node, review: &mut Review) {
    let Some(mut whole) = entry.remove("install_config") else {
        return;
    };
    if let Some(workers) = take_workers(&mut whole, review) {
        whole.set("workers", workers);
    }
    if let Some(control_plane) = whole.get_mut("controlPlane") {
        review.unify(control_plane, "replicas", "count");
    }
    for key in FLAT {
        if let Some(value) = whole.remove(key) {
            review.combine(entry, key, value, "install_config");
        }
    }
    entry.set("install_config", whole);
}

fn take_workers(whole: &mut Node, review: &mut Review) -> Option<Node> {
    let Content::List(pools) = &mut whole.get_mut("compute")?.content else {
        return None;
    };
    for pool in pools.iter_mut() {
        review.unify(pool, "replicas", "count");
    }
    let is_workers = |pool: &Node| pool.text("name").is_none_or(|name| name == "worker");
    let index = pools.iter().position(is_workers)?;
    Some(pools.remove(index))
}

/// Takes the install-config out of a lifted entry, completes it and checks it.
pub fn assemble(
    entry: &mut Node,
    name: Node,
    cloud: &'static Cloud,
    is_pool: bool,
    defaults: &Defaults,
    review: &mut Review,
) -> Option<Node> {
    let standalone = cloud.standalone.as_ref()?;
    review.require(
        entry,
        "baseDomain",
        "State the domain under which the cluster gets its DNS names.",
    );
    let is_flat = entry.get("install_config").is_none();
    let mut config = gather(entry);
    config.map_at(&["metadata"]).set("name", name);
    config.default_at(&["apiVersion"], &"v1".into());
    if is_flat {
        config.default_at(&["networking"], &defaults.networking);
    }
    complete_pools(&mut config, cloud, defaults, review);
    put_workers_first(&mut config);
    (standalone.complete)(config.map_at(&["platform", cloud.name]), review);
    check(&config, cloud, review);
    let pools = config
        .get("controlPlane")
        .into_iter()
        .chain(config.list("compute"));
    let install = Install {
        config: &config,
        platform: config.get("platform")?.get(cloud.name)?,
        machines: pools
            .filter_map(|pool| pool.get("platform")?.get(cloud.name))
            .collect(),
        is_pool,
    };
    (standalone.check)(&install, review);
    Some(config)
}

/// The entry's whole install-config, or else its template's, with the flat keys moved into it.
fn gather(entry: &mut Node) -> Node {
    let whole = entry
        .remove("install_config")
        .or(entry.remove(FROM_TEMPLATE));
    let mut config = whole
        .filter(Node::is_map)
        .unwrap_or(Node::map(&entry.origin, []));
    for key in FLAT {
        if let Some(value) = entry.remove(key) {
            config.set(key, value);
        }
    }
    config
}

fn complete_pools(config: &mut Node, cloud: &Cloud, defaults: &Defaults, review: &mut Review) {
    let machine = default_machine(config, cloud, defaults);
    for (key, name, replicas) in [
        ("controlPlane", "master", defaults.control_plane_replicas),
        ("workers", "worker", defaults.worker_replicas),
    ] {
        config.default_at(&[key, "replicas"], &replicas.into());
        let pool = config.map_at(&[key]);
        pool.set("name", Node::new_text(&pool.origin, name));
        // The default types are Intel's.
        let is_intel = pool
            .text("architecture")
            .is_none_or(|architecture| architecture == "amd64");
        if !is_intel && machine.get("type").is_some() {
            let path = format!("platform.{}.type", cloud.name);
            review.require(pool, &path, "State a machine type of this architecture.");
        }
        pool.map_at(&["platform", cloud.name]).default_to(&machine);
    }
}

/// The config's `defaultMachinePlatform`, on top of ours.
fn default_machine<'a>(config: &Node, cloud: &Cloud, defaults: &'a Defaults) -> Cow<'a, Value> {
    let platform = config
        .at("platform")
        .and_then(|platform| platform.get(cloud.name));
    let Some(stated) = platform.and_then(|platform| platform.at("defaultMachinePlatform")) else {
        return Cow::Borrowed(&defaults.machine);
    };
    let mut machine = Node::from_json(&defaults.machine, &config.origin);
    machine.merge(stated.clone());
    Cow::Owned(machine.to_json())
}

/// Makes `workers` the first pool of `compute`.
fn put_workers_first(config: &mut Node) {
    let Some(workers) = config.remove("workers") else {
        return;
    };
    let origin = workers.origin.clone();
    let mut pools = vec![workers];
    if let Some(Content::List(others)) = config.remove("compute").map(|node| node.content) {
        pools.extend(others);
    }
    let content = Content::List(pools);
    config.set("compute", Node { origin, content });
}

/// An assembled install-config as structs.
pub fn typed(
    mut config: Node,
    cloud: &'static Cloud,
    attempts: u32,
    review: &mut Review,
) -> Option<Installation> {
    let standalone = cloud.standalone.as_ref()?;
    let origin = config.origin.clone();
    let platform = take_platform(&mut config, cloud.name);
    let workers = config.get_mut("compute")?.items_mut().first_mut()?;
    let workers = take_platform(workers, cloud.name);
    Some(Installation {
        attempts,
        config: reported(config.into_typed(), &origin, review)?,
        platform: reported((standalone.read)(platform, workers), &origin, review)?,
        cloud_name: cloud.name,
        cloud: standalone,
    })
}

fn check(config: &Node, cloud: &Cloud, review: &mut Review) {
    let paired = config.get("arbiter").is_some() || config.at("controlPlane.fencing").is_some();
    let replicas =
        |replicas: &str| matches!(replicas, "1" | "3" | "4" | "5") || (replicas == "2" && paired);
    review.check(
        config,
        "controlPlane.replicas",
        replicas,
        "A control plane has 1 node, or 3.",
    );
    for (index, pool) in config.list("compute").iter().enumerate().skip(1) {
        if !(index == 1 && cloud.name == "aws" && pool.text("name") == Some("edge")) {
            review.error(
                &pool.origin,
                "the installer takes one compute pool, `worker`, and on AWS `edge`",
                "Add others as MachinePools.",
            );
        }
    }
    review.check(
        config,
        "publish",
        |publish| {
            cloud
                .standalone
                .iter()
                .any(|s| s.publishing.contains(&publish))
        },
        "This platform does not offer it.",
    );
    if config.text("pullSecret").is_some() {
        let remedy =
            "Leave it empty. Hive fills it in from `credentials`, or from the secret store.";
        review.error(
            config.origin_of("pullSecret"),
            "a pull secret does not belong in the values file",
            remedy,
        );
    }
    for key in ["proxy.httpProxy", "proxy.httpsProxy"] {
        // The URL may hold a password, so it is not quoted.
        if config
            .text(key)
            .is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://"))
        {
            review.error(
                config.origin_of(key),
                format!("`{key}` is not a URL"),
                "Start it with http:// or https://.",
            );
        }
    }
    review.check(
        config,
        "proxy.noProxy",
        |list| !list.contains(' '),
        "Separate its items with commas, and no spaces.",
    );
}
