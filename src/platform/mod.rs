//! All that differs between platforms. A new one is a file here and a line in [`CLOUDS`].

mod agent;
mod aws;
mod azure;
mod gcp;
mod kubevirt;
mod vsphere;

use serde_json::{Map, Value, json};

use crate::{
    api::templates::Topology,
    schema::{Review, shape::Shape},
    yaml::Node,
};

pub const CLOUDS: [&Cloud; 6] = [
    &aws::CLOUD,
    &azure::CLOUD,
    &gcp::CLOUD,
    &vsphere::CLOUD,
    &kubevirt::CLOUD,
    &agent::CLOUD,
];

pub fn named(name: &str) -> Option<&'static Cloud> {
    CLOUDS.into_iter().find(|cloud| cloud.name == name)
}

pub struct Cloud {
    /// Its key under `platform`.
    pub name: &'static str,
    /// The value of ACM's `cloud` label.
    pub label: &'static str,
    /// The value of the type label on an ACM credential.
    pub credential_type: &'static str,
    /// Keys of such a credential that are settings, each with its path under `platform.<name>`.
    pub credential_settings: &'static [(&'static str, &'static str)],
    /// Whether Submariner adds machines as gateways, and does not label workers.
    pub has_gateway_machines: bool,
    pub standalone: Option<Standalone>,
    pub hosted: Option<Hosted>,
}

impl Cloud {
    /// Fills what an entry leaves out with values that pass every check and name nothing real.
    pub fn fill_with_placeholders(&self, topology: Topology, entry: &mut Node) {
        entry.default_to(&json!({"baseDomain": "local.test"}));
        let is_described = entry
            .map_at(&["platform", self.name])
            .get("failureDomains")
            .is_some();
        match (topology, &self.standalone, &self.hosted) {
            (Topology::Standalone, Some(cloud), _) if !is_described => entry
                .map_at(&["platform", self.name])
                .default_to(&(cloud.placeholder)()),
            (Topology::Hosted, _, Some(cloud)) => entry.default_to(&(cloud.placeholder)()),
            _ => {}
        }
    }
}

/// Clusters that Hive installs.
pub struct Standalone {
    pub login: Login,
    /// `platform.<name>` of an install-config, and of one of its machine pools.
    pub platform: Shape,
    pub machine: Shape,
    pub default_machine: fn() -> Value,
    /// What `publish` may be.
    pub publishing: &'static [&'static str],
    pub hibernates: bool,
    pub pools_need_inventory: bool,
    /// Brings `platform.<name>` to the form that the rest expects.
    pub complete: fn(&mut Node, &mut Review),
    pub check: fn(&Install, &mut Review),
    /// `spec.platform.<name>` of a ClusterDeployment, without its Secrets, from the install-config's.
    pub hive_platform: fn(&Node) -> Value,
    /// `spec.platform.<name>` of a MachinePool, from the platform's and the workers' settings; or why Hive would
    /// mishandle such workers.
    pub hive_machine: fn(&Node, &Node) -> Result<Value, &'static str>,
    /// Settings that pass every check and name nothing real, for rehearsals.
    pub placeholder: fn() -> Value,
}

/// How Hive logs in to the cloud.
pub struct Login {
    /// The entry's key that overrides `default_path`.
    pub path_key: &'static str,
    pub default_path: &'static str,
    /// Each key of Hive's Secret and of an ACM credential, with its property in the secret store.
    pub keys: &'static [(&'static str, &'static str)],
    /// The credential's key and the store's property that hold the cloud's CA.
    pub certificate: Option<&'static str>,
    /// The list under `platform.<name>` whose items need `user` and `password`, which Hive does not fill in.
    pub in_install_config: Option<&'static str>,
}

/// Clusters whose control plane runs on the hub.
pub struct Hosted {
    /// HyperShift's `platform.type`.
    pub platform_type: &'static str,
    /// `platform.<name>` of a HostedCluster, and of a NodePool.
    pub platform: Shape,
    pub machine: Shape,
    pub upgrade_type: &'static str,
    /// Fills in an entry's defaults. It gets the minor of the version, if that is known.
    pub complete: fn(&mut Node, Option<(u64, u64)>, &mut Review),
    /// Paths that an entry must state.
    pub required: &'static [&'static str],
    /// An entry that passes every check and names nothing real, for rehearsals.
    pub placeholder: fn() -> Value,
}

/// An install-config, as a platform's checks see it.
pub struct Install<'a> {
    pub config: &'a Node,
    pub platform: &'a Node,
    /// The platform's settings of each machine pool.
    pub machines: Vec<&'a Node>,
    pub is_pool: bool,
}

impl Install<'_> {
    fn check_name(&self, valid: impl FnOnce(&str) -> bool, remedy: &str, review: &mut Review) {
        if let Some(name) = self
            .config
            .text("metadata.name")
            .filter(|name| !valid(name))
        {
            review.error(
                self.config.origin_of("metadata.name"),
                format!("this platform does not allow the name `{name}`"),
                remedy,
            );
        }
    }
}

/// Those of `keys` that `node` states, as a JSON map.
fn pick(node: &Node, keys: &[&str]) -> Value {
    keys.iter()
        .filter_map(|key| Some(((*key).to_owned(), node.at(key)?.to_json())))
        .collect::<Map<_, _>>()
        .into()
}

fn is_made_of(
    text: &str,
    length: std::ops::RangeInclusive<usize>,
    allowed: impl Fn(char) -> bool,
) -> bool {
    length.contains(&text.chars().count()) && text.chars().all(allowed)
}

/// Checks tags, each a key, a value and where it was written.
fn check_tags<'a>(
    tags: impl Iterator<Item = (&'a str, &'a str, &'a Node)>,
    most: usize,
    valid: fn(&str, &str) -> bool,
    remedy: &str,
    review: &mut Review,
) {
    for (index, (key, value, node)) in tags.enumerate() {
        if index == most {
            review.error(
                &node.origin,
                format!("the installer takes at most {most} tags"),
                "Drop some.",
            );
        } else if !node.is_null() && !valid(key, value) {
            review.error(
                &node.origin,
                format!("the tag `{key}: {value}` is not allowed"),
                remedy,
            );
        }
    }
}

fn user_tags(platform: &Node) -> impl Iterator<Item = (&str, &str, &Node)> {
    let tags = platform.at("userTags").map_or(&[][..], Node::fields);
    tags.iter().map(|tag| {
        (
            tag.key.as_str(),
            tag.node.as_text().unwrap_or_default(),
            &tag.node,
        )
    })
}
