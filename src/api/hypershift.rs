//! HyperShift's kinds.

use super::{
    Conditions, NameRef, Snapshot, release,
    release::Version,
    resource::{resources, views},
};

resources! {
    HostedCluster = HOSTED_CLUSTER(HostedSpec, HostedStatus);
    NodePool = NODE_POOL(NodePoolSpec, NodePoolStatus);
}

views! {
    HostedSpec { release: Release, platform: HostedPlatform, pull_secret: NameRef }
    Release { image: String }
    HostedPlatform {
        #[serde(rename = "type")]
        name: String,
    }
    HostedStatus { conditions: Conditions, version: HostedVersion, kubeconfig: NameRef }
    HostedVersion { history: Option<Vec<History>>, available_updates: Option<Vec<Update>> }
    History { state: String, version: String }
    Update { version: String, image: String }

    NodePoolSpec { cluster_name: String, release: Release, replicas: Option<u32> }
    NodePoolStatus { conditions: Conditions, version: String, replicas: u32 }
}

impl HostedCluster {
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
