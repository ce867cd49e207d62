//! `machinePools`, and what `workers` has in common with them.

use serde_json::Value;

use super::{
    hosted, install_config,
    section::Section,
    typed::{reported, take_platform},
};
use crate::{
    api::{Labels, Scale, kinds, labels, release::Minor, specs::Taint},
    cluster::{Entry, Machines, NamedPool},
    platform::{Cloud, Defaults, Pool, Standalone, check_zones},
    schema::{Review, shape::Shape},
    yaml::Node,
};

const KEY: &str = "machinePools";
const AUTOSCALING: &str = "autoscaling";
/// The installer's own pools, and the name that Hive once gave to its workers.
const RESERVED: [&str; 3] = ["master", "worker", "w"];

/// What `workers` states, before it is known how many the defaults give.
#[derive(Default)]
pub struct Workers {
    bounds: Option<Scale>,
    labels: Labels,
    taints: Vec<Taint>,
}

impl Workers {
    pub fn counting(self, count: u32) -> Machines {
        Machines {
            scale: self.bounds.unwrap_or(Scale::Fixed(count)),
            labels: self.labels,
            taints: self.taints,
        }
    }
}

/// Takes from `workers` what no installer reads.
pub fn take_workers(
    entry: &mut Node,
    section: Section,
    cloud: &Cloud,
    review: &mut Review,
) -> Workers {
    let Some(node) = entry.get_mut("workers") else {
        return Workers::default();
    };
    let workers = take(node, section, cloud, review);
    if let Some(bounds) = workers.bounds {
        // The two routers need a node each before the install can end.
        node.default_at(&["replicas"], &bounds.nearest_to(2).into());
    }
    workers
}

fn take(pool: &mut Node, section: Section, cloud: &Cloud, review: &mut Review) -> Workers {
    let taken = Workers {
        bounds: bounds(pool, section, cloud, review),
        labels: node_labels(pool, review),
        taints: taints(pool, review),
    };
    pool.retain(|key, _| ![AUTOSCALING, "labels", "taints"].contains(&key));
    taken
}

fn bounds(pool: &Node, section: Section, cloud: &Cloud, review: &mut Review) -> Option<Scale> {
    let stated = pool.at(AUTOSCALING)?;
    review.forbid(
        pool,
        "replicas",
        "The autoscaler decides it: keep one of the two.",
    );
    review.require_all(stated, &["min", "max"], "State both bounds.");
    let (min, max) = (stated.number("min")?, stated.number("max")?);
    review.check(
        stated,
        "max",
        |_| max >= min.max(1),
        "It must be at least 1, and at least `min`.",
    );
    let (scales_to_zero, zones) = match section {
        Section::Hosted => (cloud.hosted.as_ref()?.scales_to_zero, 0),
        _ => {
            let machine = pool.at("platform").and_then(|it| it.at(cloud.name));
            let zones = machine.map_or(0, |it| {
                it.list("zones").len() + it.list("failureDomains").len()
            });
            (cloud.standalone.as_ref()?.pools.scales_to_zero, zones)
        }
    };
    review.check(
        stated,
        "min",
        |_| scales_to_zero || min as usize >= zones.max(1),
        "On this platform a pool keeps a machine in each of its zones.",
    );
    Some(Scale::Auto { min, max })
}

const LABEL: &str = "A name and a value have at most 63 letters, digits and `-_.`, with a letter or digit at each end.";

fn node_labels(pool: &Node, review: &mut Review) -> Labels {
    let mut all = Labels::new();
    for label in pool.at("labels").map_or(&[][..], Node::fields) {
        let (key, value) = (&label.key, label.node.as_text().unwrap_or_default());
        if !labels::is_label_key(key) || !labels::is_label_value(value) {
            review.error(
                &label.node.origin,
                format!("`{key}: {value}` is not a label"),
                LABEL,
            );
        }
        all.insert(key.clone(), value.into());
    }
    all
}

fn taints(pool: &Node, review: &mut Review) -> Vec<Taint> {
    let mut all = Vec::<Taint>::new();
    review.at_most(pool, "taints", 50);
    for stated in pool.list("taints").iter().take(50) {
        review.require_all(
            stated,
            &["key", "effect"],
            "A taint has a key and an effect.",
        );
        review.check(stated, "key", labels::is_label_key, LABEL);
        review.check(stated, "value", labels::is_label_value, LABEL);
        let [key, value, effect] =
            ["key", "value", "effect"].map(|key| stated.text(key).unwrap_or_default().to_owned());
        if all.iter().any(|it| it.key == key && it.effect == effect) {
            review.error(
                &stated.origin,
                format!("the taint `{key}:{effect}` is listed twice"),
                "State each once.",
            );
        }
        all.push(Taint { key, value, effect });
    }
    all
}

/// Calls `describe` for the architecture and the platform of each of the entry's pools.
fn read(
    stated: Option<Node>,
    (section, cloud): (Section, &Cloud),
    longest_name: usize,
    review: &mut Review,
    describe: impl Fn(Node, &mut Review) -> Option<(String, Value)>,
) -> Vec<NamedPool> {
    let mut pools = Vec::new();
    for field in stated.iter().flat_map(Node::fields) {
        let (name, mut node) = (field.key.clone(), field.node.clone());
        let origin = node.origin.clone();
        if RESERVED.contains(&name.as_str()) {
            review.error(
                &origin,
                format!("a pool cannot be named `{name}`"),
                "Choose another name. The first pool of workers is `workers`.",
            );
        } else if !labels::is_dns_label(&name) || name.len() > longest_name {
            let remedy = format!(
                "Use lower-case letters, digits and dashes. Beside this cluster's name, {longest_name} fit."
            );
            review.error(
                &origin,
                format!("`{name}` is not a name for a pool"),
                remedy,
            );
        }
        if !node.has(AUTOSCALING) {
            review.require(&node, "replicas", "State it, or `autoscaling`.");
        }
        let machines =
            take(&mut node, section, cloud, review).counting(node.number("replicas").unwrap_or(0));
        if let Some((architecture, platform)) = describe(node, review) {
            pools.push(NamedPool {
                name,
                origin,
                machines,
                architecture,
                platform,
            });
        }
    }
    pools
}

/// Those of a cluster that Hive installs from `config`.
pub fn of_hive(
    entry: &mut Node,
    config: &Node,
    cloud: &Cloud,
    defaults: &Defaults,
    review: &mut Review,
) -> Vec<NamedPool> {
    let (Some(hive), Some(site)) = (
        &cloud.standalone,
        config.at("platform").and_then(|it| it.at(cloud.name)),
    ) else {
        return Vec::new();
    };
    let architecture = config.text("controlPlane.architecture").unwrap_or("amd64");
    // A MachineSet's name, which is also a label's value, has the cluster's, the pool's and the zone's.
    let longest_name = 40 - config.text("metadata.name").map_or(0, str::len).min(21);
    read(
        entry.remove(KEY),
        (Section::Deployments, cloud),
        longest_name,
        review,
        |mut pool, review| {
            pool.default_at(&["architecture"], &architecture.into());
            let mut shared = site.at("defaultMachinePlatform").cloned();
            shared
                .iter_mut()
                .for_each(|it| keep_known(it, hive.pools.machine));
            install_config::complete_pool(&mut pool, shared, cloud.name, defaults);
            install_config::complete_workers(&mut pool, cloud.name, hive, defaults);
            let machine = take_platform(&mut pool, cloud.name);
            check_machine(&mut pool, &machine, site, hive, review);
            let settings = reported((hive.read)(site.clone(), machine), &pool.origin, review)?;
            let platform = settings.hive_pool(defaults).inspect_err(|why| {
                review.error(
                    &pool.origin,
                    format!("these machines cannot be made: {why}"),
                    "State what it needs, or add a MachineSet on the cluster instead.",
                );
            });
            Some((architecture.into(), platform.ok()?))
        },
    )
}

/// A MachinePool has only some of the settings that all of a cluster's machines may start from.
fn keep_known(node: &mut Node, shape: Shape) {
    node.retain(|key, value| {
        shape
            .of(key)
            .map(|inner| keep_known(value, inner))
            .is_some()
    });
}

fn check_machine(
    pool: &mut Node,
    machine: &Node,
    site: &Node,
    hive: &Standalone,
    review: &mut Review,
) {
    if let (Some(region), Some(separator)) = (site.text("region"), hive.pools.zone_separator) {
        check_zones(machine, region, separator, review);
    }
    review.distinct(machine.list("zones"));
    // Without an image of its own, it boots that of the control plane.
    let has_image = ["amiID", "osImage", "osImageID"]
        .iter()
        .any(|key| machine.has(key));
    if let Some(own) = (hive.size)(machine).architecture.filter(|_| has_image) {
        pool.set("architecture", Node::new_text(&pool.origin, own));
    }
    install_config::check_size(
        &Pool {
            node: pool,
            is_control_plane: false,
            machine: Some(machine),
        },
        hive,
        review,
    );
}

/// Those of a hosted cluster, whose entry is yet to be completed. Each is completed as its workers are.
pub fn of_hypershift(
    entry: &mut Node,
    name: &str,
    cloud: &Cloud,
    minor: Minor,
    defaults: &Defaults,
    review: &mut Review,
) -> Vec<NamedPool> {
    let stated = entry.remove(KEY);
    read(
        stated,
        (Section::Hosted, cloud),
        62_usize.saturating_sub(name.len()),
        review,
        |mut pool, review| {
            pool.default_at(
                &["architecture"],
                &entry.text("workers.architecture").unwrap_or("amd64").into(),
            );
            let mut entry = entry.clone();
            entry.set("workers", pool);
            hosted::complete(&mut entry, cloud, Some(minor), defaults, review);
            let pool = entry.map_at(&["workers"]);
            Some((
                pool.text("architecture")?.into(),
                take_platform(pool, cloud.name).to_json(),
            ))
        },
    )
}

/// Workers that Hive would mishandle get no MachinePool, and so nothing that only that could give.
pub fn check_workers_have_a_pool(entry: &Entry, review: &mut Review) {
    let Some(installation) = entry.installation().filter(|_| entry.pool().is_none()) else {
        return;
    };
    let is_patched = entry.patch(kinds::MACHINE_POOL).is_some() && entry.machine_pools.is_empty();
    if (is_patched || !entry.workers.is_plain() || installation.workers_need_a_pool())
        && let Err(why) = installation.platform.hive_workers(&entry.defaults)
    {
        let problem =
            format!("what these workers state needs a MachinePool, and they can have none: {why}");
        review.error(
            entry.origin_of("compute"),
            problem,
            "State what it needs, or set that on the cluster's MachineSets.",
        );
    }
}
