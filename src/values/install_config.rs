//! An entry's install-config: its keys, its defaults, and the installer's rules that hold on every platform.

use itertools::Itertools;
use serde_json::json;

use super::network;
use crate::{
    platform::{Cloud, Install},
    schema::{
        Review,
        shape::{
            Keys, Others,
            Shape::{
                *, {self},
            },
            TEXTS,
        },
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

fn platform(cloud: &'static Cloud) -> Option<Shape> {
    Some(cloud.standalone.as_ref()?.platform)
}

fn machine(cloud: &'static Cloud) -> Option<Shape> {
    Some(cloud.standalone.as_ref()?.machine)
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
    if let Some(Node {
        content: Content::List(pools),
        ..
    }) = whole.get_mut("compute")
    {
        pools
            .iter_mut()
            .for_each(|pool| review.unify(pool, "replicas", "count"));
        if let Some(index) = pools
            .iter()
            .position(|pool| pool.text("name").is_none_or(|name| name == "worker"))
        {
            let workers = pools.remove(index);
            whole.set("workers", workers);
        }
    }
    if let Some(control_plane) = whole.get_mut("controlPlane") {
        review.unify(control_plane, "replicas", "count");
    }
    for key in FLAT {
        whole
            .remove(key)
            .into_iter()
            .for_each(|value| review.combine(entry, key, value, "install_config"));
    }
    entry.set("install_config", whole);
}

/// Takes the install-config out of a lifted entry, completes it and checks it.
pub fn assemble(
    entry: &mut Node,
    name: Node,
    cloud: &'static Cloud,
    is_pool: bool,
    review: &mut Review,
) -> Option<Node> {
    let standalone = cloud.standalone.as_ref()?;
    review.require(
        entry,
        "baseDomain",
        "State the domain under which the cluster gets its DNS names.",
    );
    let stated_whole = entry.remove("install_config");
    let is_flat = stated_whole.is_none();
    let mut config = stated_whole
        .or(entry.remove(FROM_TEMPLATE))
        .filter(Node::is_map)
        .unwrap_or(Node::map(&entry.origin, []));
    for key in FLAT {
        entry
            .remove(key)
            .into_iter()
            .for_each(|value| config.set(key, value));
    }
    config.map_at(&["metadata"]).set("name", name);
    config.default_to(
        &json!({"apiVersion": "v1", "controlPlane": {"replicas": 3}, "workers": {"replicas": 3}}),
    );
    if is_flat {
        config.default_to(&network::defaults());
    }
    let mut machine = Node::from_json(&(standalone.default_machine)(), &config.origin);
    if let Some(stated) = config
        .at("platform")
        .and_then(|platform| platform.get(cloud.name)?.at("defaultMachinePlatform"))
    {
        machine.merge(stated.clone());
    }
    for (key, name) in [("controlPlane", "master"), ("workers", "worker")] {
        let pool = config.map_at(&[key]);
        pool.set("name", Node::new_text(&pool.origin, name));
        // The default types are Intel's.
        if pool
            .text("architecture")
            .is_some_and(|architecture| architecture != "amd64")
            && machine.get("type").is_some()
        {
            review.require(
                pool,
                &format!("platform.{}.type", cloud.name),
                "State a machine type of this architecture.",
            );
        }
        pool.map_at(&["platform", cloud.name])
            .default_to(&machine.to_json());
    }
    let workers = config.remove("workers")?;
    let others = config
        .remove("compute")
        .map(|pools| pools.items().to_vec())
        .unwrap_or_default();
    let origin = workers.origin.clone();
    config.set(
        "compute",
        Node {
            origin,
            content: Content::List([vec![workers], others].concat()),
        },
    );
    (standalone.complete)(config.map_at(&["platform", cloud.name]), review);
    check(&config, cloud, review);
    let pools = config
        .get("controlPlane")
        .into_iter()
        .chain(config.list("compute"));
    let machines = pools
        .filter_map(|pool| pool.get("platform")?.get(cloud.name))
        .collect();
    (standalone.check)(
        &Install {
            config: &config,
            platform: config.get("platform")?.get(cloud.name)?,
            machines,
            is_pool,
        },
        review,
    );
    Some(config)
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

impl Install<'_> {
    /// For platforms whose installer cannot mix architectures.
    pub fn check_one_architecture(&self, review: &mut Review) {
        let pools = self
            .config
            .get("controlPlane")
            .into_iter()
            .chain(self.config.list("compute"));
        if !pools
            .map(|pool| pool.text("architecture").unwrap_or("amd64"))
            .all_equal()
        {
            let problem = "the workers' architecture differs from the control plane's";
            review.error(
                self.config.origin_of("compute"),
                problem,
                "This platform needs the same for both.",
            );
        }
    }

    /// Checks the region, and that each zone is `<region><separator>...` with no further digit.
    pub fn check_region_and_zones(&self, separator: &str, example: &str, review: &mut Review) {
        review.require(
            self.platform,
            "region",
            &format!("State one, such as {example}."),
        );
        let is_region = |region: &str| {
            crate::api::labels::is_dns_label(region)
                && region.ends_with(|last: char| last.is_ascii_digit())
        };
        review.check(
            self.platform,
            "region",
            is_region,
            &format!("Write a region such as {example}, not a zone."),
        );
        let Some(region) = self.platform.text("region") else {
            return;
        };
        for (zone, origin) in self.zones() {
            let rest = zone
                .strip_prefix(region)
                .and_then(|rest| rest.strip_prefix(separator));
            if !rest.is_some_and(|rest| rest.starts_with(|first: char| !first.is_ascii_digit())) {
                let remedy =
                    format!("Use a zone such as {region}{separator}b, or change the region.");
                review.error(
                    origin,
                    format!("the zone `{zone}` is not in the region `{region}`"),
                    remedy,
                );
            }
        }
    }

    pub fn zones(&self) -> impl Iterator<Item = (&str, &crate::error::Origin)> {
        let machines = self
            .machines
            .iter()
            .copied()
            .chain(self.platform.at("defaultMachinePlatform"));
        machines
            .flat_map(|machine| machine.list("zones"))
            .filter_map(|zone| Some((zone.as_text()?, &zone.origin)))
    }
}
