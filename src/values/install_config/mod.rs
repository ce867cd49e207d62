//! An entry's install-config: putting it together, and the installer's rules for it.

mod capabilities;
pub mod keys;
mod machines;
pub mod mirrors;
mod proxy;
pub mod rules;

pub use machines::check_size;

use super::{
    network,
    typed::{reported, take_platform},
};
use crate::{
    cluster::Installation,
    platform::{Cloud, Defaults, Standalone},
    schema::Review,
    yaml::{Content, Node},
};

/// Where an entry keeps the part of an inherited install-config that has no key of its own.
pub const INHERITED: &str = "inherited install_config";
/// The keys that an entry may state flat, or inside `install_config`.
pub const FLAT: [&str; 13] = [
    "baseDomain",
    "platform",
    "controlPlane",
    "workers",
    "networking",
    "fips",
    "publish",
    "proxy",
    "sshKey",
    "credentialsMode",
    "additionalTrustBundle",
    "additionalTrustBundlePolicy",
    "imageDigestSources",
];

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

/// Takes the install-config out of a lifted entry, and completes it.
pub fn assemble(
    entry: &mut Node,
    name: Node,
    cloud: &'static Cloud,
    is_pool: bool,
    defaults: &Defaults,
    review: &mut Review,
) -> Option<Node> {
    let standalone = cloud.standalone.as_ref()?;
    let mut config = gather(entry, name, defaults, review);
    (standalone.complete)(config.map_at(&["platform", cloud.name]), review);
    complete_pools(&mut config, cloud, defaults);
    if !is_pool {
        complete_workers(
            config.map_at(&["workers"]),
            cloud.name,
            standalone,
            defaults,
        );
    }
    put_workers_first(&mut config);

    Some(config)
}

/// A default would win over a setting that is stated by its older name. The first table did.
pub fn default_ranges(config: &mut Node, defaults: &Defaults) {
    let networking = config.map_at(&["networking"]);
    for (key, older) in network::OLDER_NAMES {
        let is_stated = networking.has(older) && defaults.workers.is_some();
        if let Some(default) = defaults.networking.get(key).filter(|_| !is_stated) {
            networking.default_at(&[key], default);
        }
    }
}

/// The entry's whole install-config, or else the one that it inherits, with the flat keys moved into it.
pub fn gather(entry: &mut Node, name: Node, defaults: &Defaults, review: &mut Review) -> Node {
    review.require(
        entry,
        "baseDomain",
        "State the domain under which the cluster gets its DNS names.",
    );
    let is_flat = entry.get("install_config").is_none();
    let whole = entry.remove("install_config").or(entry.remove(INHERITED));
    let mut config = whole
        .filter(Node::is_map)
        .unwrap_or(Node::map(&entry.origin, []));
    for key in FLAT {
        if let Some(value) = entry.remove(key) {
            config.set(key, value);
        }
    }
    config.map_at(&["metadata"]).set("name", name);
    config.default_at(&["apiVersion"], &"v1".into());
    if is_flat {
        default_ranges(&mut config, defaults);
    }
    if config.has("pullSecret") {
        let remedy =
            "Leave it empty. Hive fills it in from `credentials`, or from the secret store.";
        review.error(
            config.origin_of("pullSecret"),
            "a pull secret does not belong in the values file",
            remedy,
        );
    }
    config
}

/// The installer merges few of the maps that a pool and `defaultMachinePlatform` both have.
fn drop_overridden(shared: &mut Node, own: &Node) {
    const MERGED: [&str; 5] = [
        "rootVolume",
        "metadataService",
        "osDisk",
        "encryptionKey",
        "kmsKey",
    ];
    for field in own.fields() {
        match shared.get_mut(&field.key) {
            Some(inner) if MERGED.contains(&field.key.as_str()) => {
                drop_overridden(inner, &field.node)
            }
            _ => drop(shared.remove(&field.key)),
        }
    }
}

fn complete_pools(config: &mut Node, cloud: &Cloud, defaults: &Defaults) {
    let platform = config.at("platform").and_then(|it| it.get(cloud.name));
    let shared = platform
        .and_then(|it| it.at("defaultMachinePlatform"))
        .cloned();
    for (key, name, replicas) in [
        ("controlPlane", "master", defaults.control_plane_replicas),
        ("workers", "worker", defaults.worker_replicas),
    ] {
        config.default_at(&[key, "replicas"], &replicas.into());
        let pool = config.map_at(&[key]);
        pool.set("name", Node::new_text(&pool.origin, name));
        complete_pool(pool, shared.clone(), cloud.name, defaults);
    }
}

/// `shared` is `defaultMachinePlatform`.
pub fn complete_pool(pool: &mut Node, shared: Option<Node>, cloud: &str, defaults: &Defaults) {
    let machine = pool.map_at(&["platform", cloud]);
    if let Some(mut shared) = shared {
        // Under the first table of defaults, every map was merged.
        if defaults.workers.is_some() {
            drop_overridden(&mut shared, machine);
        }
        machine.inherit(&shared);
    }
    machine.default_to(&defaults.machine);
}

/// Gives them what their MachinePool must state.
pub fn complete_workers(workers: &mut Node, name: &str, cloud: &Standalone, defaults: &Defaults) {
    let Some(defaults) = &defaults.workers else {
        return;
    };
    let is_arm = workers.text("architecture") == Some("arm64");
    let machine = workers.map_at(&["platform", name]);
    // To the installer, an empty type is an unstated one.
    if !machine.has("type") {
        machine.remove("type");
    }
    if let Some(arm_type) = defaults.arm_type.as_deref().filter(|_| is_arm) {
        machine.default_at(&["type"], &arm_type.into());
    }
    machine.default_to(&defaults.machine);
    (cloud.complete_workers)(machine);
}

/// Makes `workers` the first pool of `compute`.
pub fn put_workers_first(config: &mut Node) {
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
