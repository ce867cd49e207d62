//! HyperShift's kinds.

use super::{
    Condition, Conditions, Id, NameRef, Scale, Snapshot,
    core::ConfigMap,
    kinds, release,
    release::Version,
    resource::{resources, views},
};

resources! {
    HostedCluster = HOSTED_CLUSTER(HostedSpec, HostedStatus);
    NodePool = NODE_POOL(NodePoolSpec, NodePoolStatus);
}

views! {
    HostedSpec { release: Release, platform: HostedPlatform, pull_secret: NameRef, ssh_key: NameRef }
    Release { image: String }
    HostedPlatform {
        #[serde(rename = "type")]
        name: String,
    }
    HostedStatus { conditions: Conditions, version: HostedVersion, kubeconfig: NameRef }
    HostedVersion { history: Option<Vec<History>>, available_updates: Option<Vec<Update>> }
    History { state: String, version: String }
    Update { version: String, image: String }

    SupportedVersions { versions: Vec<String> }

    NodePoolSpec { cluster_name: String, arch: String, release: Release, replicas: Option<u32>, auto_scaling: Option<AutoScaling> }
    AutoScaling { min: u32, max: u32 }
    NodePoolStatus { conditions: Conditions, version: String, replicas: u32 }
}

/// The namespace that HyperShift makes for a cluster's control plane, and deletes with it.
pub fn control_plane_namespace(namespace: &str, name: &str) -> String {
    format!("{namespace}-{name}")
}

impl SupportedVersions {
    const NAME: &str = "supported-versions";

    pub fn id() -> Id {
        kinds::CONFIG_MAP.id("hypershift", Self::NAME)
    }

    /// The minors that the hub's HyperShift takes, if it tells.
    pub fn on(hub: &Snapshot) -> Option<Self> {
        let id = Self::id();
        let listing = hub.get::<ConfigMap>(&id.namespace, &id.name)?;
        let supported: Self = serde_json::from_str(listing.data.get(Self::NAME)?).ok()?;
        (!supported.versions.is_empty()).then_some(supported)
    }

    pub fn admit(&self, version: &Version) -> bool {
        let minor = format!("{}.{}", version.major, version.minor);
        self.versions.contains(&minor)
    }
}

impl HostedCluster {
    /// Whether it never came up, because HyperShift does not take its release.
    pub fn is_stuck_on_its_release(&self) -> bool {
        let refusal = self.status.conditions.if_false("ValidReleaseImage");
        refusal.is_some() && self.completed_version().is_none()
    }

    fn history(&self) -> &[History] {
        self.status.version.history.as_deref().unwrap_or_default()
    }

    /// The newest version that was rolled out completely.
    pub fn completed_version(&self) -> Option<Version> {
        self.history()
            .iter()
            .find(|entry| entry.state == "Completed")?
            .version
            .parse()
            .ok()
    }

    /// Whether the newest release that it began is rolled out.
    pub fn is_settled(&self) -> bool {
        self.history()
            .first()
            .is_some_and(|entry| entry.state == "Completed")
    }

    pub fn wanted_version(&self) -> Option<Version> {
        release::version_of_image(&self.spec.release.image)
    }

    pub fn updates(&self) -> &[Update] {
        self.status
            .version
            .available_updates
            .as_deref()
            .unwrap_or_default()
    }

    /// Its release never rolls out completely without workers.
    pub fn is_scaled_to_zero(&self, hub: &Snapshot) -> bool {
        self.node_pools(hub)
            .map(|pool| pool.spec.replicas)
            .max_by_key(|replicas| *replicas != Some(0))
            == Some(Some(0))
    }

    pub fn node_pools<'a>(&'a self, hub: &'a Snapshot) -> impl Iterator<Item = &'a NodePool> {
        hub.all_in::<NodePool>(&self.metadata.namespace)
            .filter(|pool| pool.spec.cluster_name == self.name())
    }
}

impl NodePool {
    pub fn scale(&self) -> Scale {
        match self.spec.auto_scaling {
            Some(AutoScaling { min, max }) => Scale::Auto { min, max },
            None => Scale::Fixed(self.spec.replicas.unwrap_or(self.status.replicas)),
        }
    }

    /// Why it is not ready, as far as HyperShift tells.
    pub fn delay(&self) -> Option<&Condition> {
        const STEPS: [&str; 4] = [
            "AWSSecurityGroupAvailable",
            "AllMachinesReady",
            "AllNodesHealthy",
            "Ready",
        ];
        STEPS
            .iter()
            .find_map(|name| self.status.conditions.if_false(name))
    }

    /// Whether it never had a worker, because HyperShift does not take its release.
    pub fn is_stuck_on_its_release(&self) -> bool {
        let refusal = self.status.conditions.if_false("ValidReleaseImage");
        refusal.is_some() && self.status.version.is_empty()
    }

    /// What keeps HyperShift from making its machines at all.
    pub fn obstacle(&self) -> Option<&Condition> {
        const REQUIRED: [&str; 7] = [
            "ValidReleaseImage",
            "ValidPlatformImage",
            "ValidPlatformConfig",
            "ValidMachineConfig",
            "ValidTuningConfig",
            "ValidMachineTemplate",
            "SupportedVersionSkew",
        ];
        let conditions = &self.status.conditions;
        let unmet = REQUIRED.iter().find_map(|name| conditions.if_false(name));
        unmet.or(conditions.if_true("ClusterNetworkCIDRConflict"))
    }

    pub fn is_ready(&self) -> bool {
        match self.spec.replicas {
            Some(0) => true,
            wanted => {
                self.status.conditions.is_true("Ready")
                    && wanted.is_none_or(|count| count == self.status.replicas)
            }
        }
    }
}
