//! Hive's kinds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Condition, Conditions, Id, NameRef, Scale, Snapshot,
    core::Secret,
    duration::Span,
    kinds, labels,
    resource::{resources, views},
};
use crate::{error::Origin, yaml};

pub const DEPROVISION_FINALIZER: &str = "hive.openshift.io/deprovision";
/// The parts of a deployment's `platform` that Hive lets change after the install.
pub const CHANGEABLE_PLATFORM: [&str; 2] = [
    "/aws/privateLink/additionalAllowedPrincipals",
    "/gcp/discardLocalSsdOnHibernate",
];
pub const INSTALL_CONFIG_KEY: &str = "install-config.yaml";

resources! {
    ClusterDeployment = CLUSTER_DEPLOYMENT(DeploymentSpec, DeploymentStatus);
    ClusterProvision = CLUSTER_PROVISION(ProvisionSpec, Unread);
    ClusterPool = CLUSTER_POOL(PoolSpec, PoolStatus);
    ClusterClaim = CLUSTER_CLAIM(ClaimSpec, ClaimStatus);
    MachinePool = MACHINE_POOL(MachinePoolSpec, MachinePoolStatus);
    ClusterImageSet = CLUSTER_IMAGE_SET(ImageSetSpec, Unread);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum PowerState {
    Running,
    Hibernating,
}

views! {
    Unread {}

    DeploymentSpec {
        base_domain: String,
        platform: Platforms,
        pull_secret_ref: NameRef,
        provisioning: Provisioning,
        installed: bool,
        power_state: String,
        preserve_on_delete: bool,
        cluster_metadata: ClusterMetadata,
        cluster_pool_ref: Option<PoolRef>,
        hibernate_after: String,
    }
    Platforms {
        #[serde(flatten)]
        by_cloud: BTreeMap<String, Platform>,
    }
    Platform { region: String, credentials_secret_ref: NameRef, certificates_secret_ref: NameRef }
    Provisioning {
        image_set_ref: NameRef,
        release_image: String,
        install_config_secret_ref: NameRef,
        ssh_private_key_secret_ref: NameRef,
    }
    ClusterMetadata { admin_kubeconfig_secret_ref: NameRef }
    PoolRef { namespace: String, pool_name: String, claim_name: String, customization_ref: NameRef }
    DeploymentStatus {
        conditions: Conditions,
        power_state: String,
        provision_ref: NameRef,
        install_version: String,
        install_restarts: u32,
        #[serde(rename = "apiURL")]
        api_url: String,
        #[serde(rename = "webConsoleURL")]
        web_console_url: String,
    }

    ProvisionSpec { attempt: u32, install_log: String }

    PoolSpec {
        size: u32,
        running_count: u32,
        max_size: Option<u32>,
        platform: Platforms,
        image_set_ref: NameRef,
        pull_secret_ref: NameRef,
        install_config_secret_template_ref: NameRef,
        inventory: Vec<NameRef>,
        claim_lifetime: ClaimLifetime,
    }
    ClaimLifetime { default: String, maximum: String }
    PoolStatus { size: u32, ready: u32, standby: u32, conditions: Conditions }

    ClaimSpec { cluster_pool_name: String, namespace: String, lifetime: String }
    ClaimStatus { conditions: Conditions }

    MachinePoolSpec { cluster_deployment_ref: NameRef, name: String, replicas: Option<u32>, autoscaling: Option<Autoscaling> }
    Autoscaling { min_replicas: u32, max_replicas: u32 }
    MachinePoolStatus { conditions: Conditions, machine_sets: Vec<MachineSet> }
    MachineSet {
        name: String,
        replicas: u32,
        ready_replicas: u32,
        error_reason: String,
        #[serde(deserialize_with = "super::resource::without_credentials")]
        error_message: String,
    }

    /// The machines that an install-config asks for.
    InstalledMachines { control_plane: Replicas, compute: Vec<Replicas> }
    Replicas { replicas: Option<u32> }

    ImageSetSpec { release_image: String }

}

impl Platforms {
    pub fn first(&self) -> Option<(&str, &Platform)> {
        self.by_cloud
            .iter()
            .next()
            .map(|(cloud, platform)| (cloud.as_str(), platform))
    }

    fn secrets(&self) -> impl Iterator<Item = &NameRef> {
        self.by_cloud.values().flat_map(|cloud| {
            [
                &cloud.credentials_secret_ref,
                &cloud.certificates_secret_ref,
            ]
        })
    }
}

fn secret_ids<'a>(namespace: &str, references: impl Iterator<Item = &'a NameRef>) -> Vec<Id> {
    references
        .filter_map(NameRef::get)
        .map(|name| kinds::SECRET.id(namespace, name))
        .collect()
}

impl ClusterDeployment {
    /// The Secrets without which Hive waits in silence.
    pub fn needed_secrets(&self) -> Vec<Id> {
        let own = [
            &self.spec.pull_secret_ref,
            &self.spec.provisioning.install_config_secret_ref,
        ];
        secret_ids(
            &self.metadata.namespace,
            self.spec.platform.secrets().chain(own),
        )
    }

    /// Hive drops its reference to an attempt that has failed, and counts it.
    pub fn has_started(&self) -> bool {
        self.spec.installed
            || self.status.provision_ref.get().is_some()
            || self.status.install_restarts > 0
    }

    /// Why its last attempt failed, whether or not another follows.
    pub fn install_failure(&self) -> Option<&Condition> {
        let conditions = &self.status.conditions;
        let failure = conditions.if_true("ProvisionFailed");
        let failure = failure.or(conditions.if_true("ProvisionStopped"));
        failure.filter(|_| !self.spec.installed)
    }

    pub fn wants_hibernation(&self) -> bool {
        self.spec.power_state == "Hibernating"
    }

    pub fn machine_pools<'a>(&'a self, hub: &'a Snapshot) -> impl Iterator<Item = &'a MachinePool> {
        hub.all_in::<MachinePool>(&self.metadata.namespace)
            .filter(|pool| pool.cluster() == self.name())
    }

    /// An unclaimed cluster of a pool.
    pub fn is_spare(&self) -> bool {
        self.spec
            .cluster_pool_ref
            .as_ref()
            .is_some_and(|pool| pool.claim_name.is_empty())
    }

    pub fn pool(&self) -> Option<Id> {
        self.spec
            .cluster_pool_ref
            .as_ref()
            .map(|pool| kinds::CLUSTER_POOL.id(&pool.namespace, &pool.pool_name))
    }
}

impl ClusterPool {
    pub fn needed_secrets(&self) -> Vec<Id> {
        let own = [
            &self.spec.pull_secret_ref,
            &self.spec.install_config_secret_template_ref,
        ];
        secret_ids(
            &self.metadata.namespace,
            self.spec.platform.secrets().chain(own),
        )
    }
}

impl ClusterClaim {
    /// How long it may keep its cluster, in a pool with these limits.
    pub fn lifetime(&self, limits: &ClaimLifetime) -> Option<Span> {
        let asked = self.spec.lifetime.parse().or(limits.default.parse()).ok();
        asked.into_iter().chain(limits.maximum.parse().ok()).min()
    }

    /// The name of its cluster, once it has one.
    pub fn cluster(&self) -> Option<&str> {
        Some(self.spec.namespace.as_str()).filter(|name| !name.is_empty())
    }

    /// ACM imports a claim's cluster once, and notes that on the claim.
    pub fn awaits_import(&self) -> bool {
        self.metadata.annotation(labels::CREATE_MANAGED_CLUSTER) != Some("false")
    }

    pub fn pool(&self) -> Id {
        kinds::CLUSTER_POOL.id(&self.metadata.namespace, &self.spec.cluster_pool_name)
    }
}

impl MachinePool {
    fn cluster(&self) -> &str {
        &self.spec.cluster_deployment_ref.name
    }

    pub fn scale(&self) -> Scale {
        match self.spec.autoscaling {
            Some(Autoscaling {
                min_replicas: min,
                max_replicas: max,
            }) => Scale::Auto { min, max },
            None => Scale::Fixed(self.spec.replicas.unwrap_or(0)),
        }
    }

    /// Why Hive or the cloud cannot give it its machines.
    pub fn trouble(&self) -> Option<String> {
        const BAD_IF_TRUE: [&str; 4] = [
            "UnsupportedConfiguration",
            "InvalidSubnets",
            "NotEnoughReplicas",
            "NoMachinePoolNameLeasesAvailable",
        ];
        const BAD_IF_FALSE: [&str; 2] = ["MachineSetsGenerated", "Synced"];
        let conditions = &self.status.conditions;
        let refused = BAD_IF_TRUE.iter().find_map(|it| conditions.if_true(it));
        let unsynced = BAD_IF_FALSE.iter().find_map(|it| conditions.if_false(it));
        if let Some(condition) = refused.or(unsynced) {
            return Some(condition.cause());
        }
        let failing = self.status.machine_sets.iter().find(|it| it.is_failing())?;
        let (name, reason) = (&failing.name, &failing.error_reason);
        Some(format!("{name}: {reason}: {}", failing.error_message))
    }

    /// How many of its machines are ready, and how many its MachineSets ask for.
    pub fn tally(&self) -> (u32, u32) {
        let sum = |count: fn(&MachineSet) -> u32| {
            self.status
                .machine_sets
                .iter()
                .map(count)
                .fold(0, u32::saturating_add)
        };
        (sum(|set| set.ready_replicas), sum(|set| set.replicas))
    }
}

impl MachineSet {
    pub fn is_failing(&self) -> bool {
        !self.error_reason.is_empty() && self.ready_replicas < self.replicas
    }
}

pub fn install_config_in(secret: &Secret) -> Option<serde_json::Value> {
    let text = secret.text(INSTALL_CONFIG_KEY)?;
    let documents = yaml::parse(&text, &Origin::whole(INSTALL_CONFIG_KEY)).ok()?;
    Some(documents.first()?.to_json()).filter(|it| it.is_object())
}

impl InstalledMachines {
    /// The installer's own count for a pool that states none.
    const UNSTATED: u32 = 3;

    pub fn of(install_config: &Secret) -> Option<Self> {
        serde_json::from_value(install_config_in(install_config)?).ok()
    }

    pub fn control_plane(&self) -> u64 {
        self.control_plane.replicas.unwrap_or(Self::UNSTATED).into()
    }

    pub fn workers(&self) -> u64 {
        let pools = self.compute.iter();
        let stated = pools.map(|pool| u64::from(pool.replicas.unwrap_or(Self::UNSTATED)));
        stated.reduce(|a, b| a + b).unwrap_or(Self::UNSTATED.into())
    }
}
