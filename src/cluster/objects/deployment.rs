//! The objects of a cluster that Hive installs.

use serde_json::Value;

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, named_pool_id},
    install_config::InstallConfigSecret,
    secrets::Secrets,
};
use crate::{
    api::{Object, specs, specs::Ref},
    cluster::{
        parts::{Machines, NamedPool},
        settings::Installation,
    },
};

/// In the order in which they are applied.
pub struct DeploymentObjects {
    pub namespace: Object,
    pub secrets: Secrets,
    pub install_config: InstallConfigSecret,
    pub deployment: Object,
    /// The MachinePool, or why Hive would mishandle one.
    pub workers: Result<Object, &'static str>,
    /// One for each of the entry's `machinePools`, in that order.
    pub machine_pools: Vec<Object>,
    pub managed: Object,
    pub addon_config: Object,
    pub mesh: Vec<Object>,
}

impl Blueprint<'_> {
    pub fn deployment(&self, installation: &Installation) -> DeploymentObjects {
        let secrets = self.inputs();
        let install_config = self.install_config(installation);
        let spec = specs::ClusterDeployment {
            cluster: self.hive_cluster(installation),
            cluster_name: &self.entry.name,
            provisioning: specs::Provisioning {
                install_config_secret_ref: self.secret_ref(SecretRole::InstallConfig),
                image_set_ref: Ref::to(&self.release.image_set),
                ssh_private_key_secret_ref: self
                    .has_private_key()
                    .then(|| self.secret_ref(SecretRole::SshPrivateKey)),
                manifests_secret_ref: self.manifests_ref(),
            },
            bound_service_account_signing_key_secret_ref: self
                .entry
                .signing_key
                .as_ref()
                .map(|_| self.secret_ref(SecretRole::SigningKey)),
        };
        let deployment = self
            .primary(&spec, &secrets.objects)
            .after(install_config.object().map(|secret| secret.id.clone()));
        let entry = self.entry;
        let login = installation
            .platform
            .needs_login()
            .then(|| self.secret_name(SecretRole::CloudLogin));
        let workers = installation.platform.hive_workers(&entry.defaults);
        let named = |pool: &NamedPool| {
            self.named(
                pool,
                self.machine_pool(&pool.name, &pool.machines, pool.platform.clone()),
            )
        };
        DeploymentObjects {
            namespace: self.namespace(),
            secrets,
            install_config,
            deployment,
            workers: workers.map(|machine| self.machine_pool("worker", &entry.workers, machine)),
            machine_pools: entry.machine_pools.iter().map(named).collect(),
            managed: self.managed_cluster(),
            addon_config: self.addon_config(),
            mesh: self.mesh(&self.entry.name, login.as_deref()),
        }
    }

    /// Through the one named `worker`, Hive scales the installer's workers.
    fn machine_pool(&self, name: &str, machines: &Machines, platform: Value) -> Object {
        let entry = self.entry;
        let autoscaling = |(min_replicas, max_replicas)| specs::Autoscaling {
            min_replicas,
            max_replicas,
        };
        let spec = specs::MachinePool {
            cluster_deployment_ref: Ref::to(&entry.name),
            name,
            replicas: machines.scale.fixed(),
            autoscaling: machines.scale.bounds().map(autoscaling),
            labels: &machines.labels,
            taints: &machines.taints,
            platform: [(entry.cloud.name, platform)].into(),
        };
        self.object(named_pool_id(entry, &entry.name, name), &spec)
            .after([self.id.clone()])
    }
}
