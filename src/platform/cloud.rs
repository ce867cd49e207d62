//! What each platform must tell of itself.

use serde_json::Value;

use super::{defaults::Defaults, install::Install, settings::Read, size::Size};
use crate::{
    api::templates::Topology,
    api::{core::Secret, release::Minor},
    schema::{Review, shape::Shape},
    yaml::Node,
};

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
    /// The key of `platform.<name>` that holds the region, where there is one.
    pub fn region_key(&self, topology: Topology) -> &'static str {
        let hosted = self
            .hosted
            .as_ref()
            .filter(|_| topology == Topology::Hosted);
        hosted.and_then(|it| it.region_key).unwrap_or("region")
    }
}

/// Clusters that Hive installs.
pub struct Standalone {
    pub login: Login,
    /// `platform.<name>` of an install-config, and of one of its machine pools.
    pub platform: Shape,
    pub machine: Shape,
    /// The keys of `platform.<name>` that Hive reads from its own objects, and no installer knows.
    pub hives_own: &'static [&'static str],
    pub pools: MachinePools,
    pub defaults: fn(Minor) -> Defaults,
    /// What `publish` and `credentialsMode` may be.
    pub publishing: &'static [&'static str],
    pub credentials_modes: &'static [&'static str],
    /// The architectures of its machines, and whether one cluster may have several.
    pub architectures: &'static [&'static str],
    pub mixes_architectures: bool,
    pub hibernates: bool,
    pub pools_need_inventory: bool,
    /// Brings `platform.<name>` to the form that the rest expects, and requires what Hive needs.
    pub complete: fn(&mut Node, &mut Review),
    /// Adds to the workers' settings what the installer derives from their type, and Hive does not.
    pub complete_workers: fn(&mut Node),
    /// The installer's rules for this platform.
    pub check: fn(&Install, &mut Review),
    /// What the settings of a pool tell of its machines.
    pub size: fn(&Node) -> Size,
    pub read: Read,
    /// YAML of settings that pass every check and name nothing real, for rehearsals.
    pub placeholder: &'static str,
}

/// What Hive's MachinePools can do there.
pub struct MachinePools {
    /// `platform.<name>` of one.
    pub machine: Shape,
    /// Those of its keys that an install-config's workers lack.
    pub hives_own: &'static [&'static str],
    /// What stands between a region and the rest of a zone's name, if zones are named so.
    pub zone_separator: Option<&'static str>,
    /// Otherwise an autoscaling pool keeps a machine in each zone.
    pub scales_to_zero: bool,
}

/// The CA of a cloud's own API.
#[derive(Clone, Copy)]
pub struct Certificate {
    /// The credential's key, and the store's property.
    pub key: &'static str,
    /// Its name in Hive's Secret.
    pub file: &'static str,
    pub is_required: bool,
}

/// How Hive logs in to the cloud.
pub struct Login {
    /// The entry's key that overrides `default_path`.
    pub path_key: &'static str,
    pub default_path: &'static str,
    /// Each key of Hive's Secret and of an ACM credential, with its property in the secret store.
    pub keys: &'static [(&'static str, &'static str)],
    pub certificate: Option<Certificate>,
    /// The list under `platform.<name>` whose items need `user` and `password`, which Hive does not
    /// fill in.
    pub in_install_config: Option<&'static str>,
    /// Fails with what a credential lacks for these settings of `platform.<name>`.
    pub check: fn(&Secret, &Value) -> Result<(), String>,
}

/// Where the workers of a hosted cluster run.
#[derive(Clone, Copy, PartialEq)]
pub enum Workers {
    /// There the cluster also makes load balancers, volumes and DNS records of its own.
    InCloud,
    /// As pods of the hub, and so inside its networks.
    OnHub,
    /// On the Agents in the namespace that this key of `platform.<name>` names.
    OnAgents(&'static str),
}

/// Clusters whose control plane runs on the hub.
pub struct Hosted {
    /// HyperShift's `platform.type`.
    pub platform_type: &'static str,
    /// `platform.<name>` of a HostedCluster, and of a NodePool.
    pub platform: Shape,
    pub machine: Shape,
    /// The key of `platform.<name>` that holds the region, if it has any.
    pub region_key: Option<&'static str>,
    pub upgrade_type: &'static str,
    pub workers: Workers,
    /// Whether its API server may be published on the hub's nodes.
    pub takes_node_port: bool,
    /// Whether an autoscaling NodePool may have no machine.
    pub scales_to_zero: bool,
    /// The ranges that OVN-Kubernetes uses there, beside its usual ones.
    pub reserved: &'static [&'static str],
    pub defaults: fn() -> Defaults,
    /// Checks an entry, and fills in what follows from its other settings. It gets the minor of the
    /// version, if that is known.
    pub complete: fn(&mut Node, Option<(u64, u64)>, &mut Review),
    /// Paths that an entry must state.
    pub required: &'static [&'static str],
    /// YAML of an entry that passes every check and names nothing real, for rehearsals.
    pub placeholder: &'static str,
}
