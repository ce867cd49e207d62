//! The objects of a cluster that Hive installs.

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, machine_pool_id},
    install_config::InstallConfigSecret,
    secrets::Secrets,
};
use crate::{
    api::{Object, specs, specs::Ref},
    cluster::settings::Installation,
};

/// In the order in which they are applied.
pub struct DeploymentObjects {
    pub namespace: Object,
    pub secrets: Secrets,
    pub install_config: InstallConfigSecret,
    pub deployment: Object,
    /// The MachinePool, or why Hive would mishandle one.
    pub workers: Result<Object, &'static str>,
    pub managed: Object,
    pub addon_config: Object,
    pub mesh: Vec<Object>,
}

impl Blueprint<'_> {
    pub fn deployment(&self, installation: &Installation) -> DeploymentObjects {
        let secrets = self.secrets();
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
            },
        };
        let deployment = self
            .primary(&spec, &secrets.objects)
            .after(install_config.object().map(|secret| secret.id.clone()));
        let login = SecretRole::CloudLogin.name(self.entry);
        DeploymentObjects {
            namespace: self.namespace(),
            secrets,
            install_config,
            deployment,
            workers: self.machine_pool(installation),
            managed: self.managed_cluster(),
            addon_config: self.addon_config(),
            mesh: self.mesh(&self.entry.name, Some(&login)),
        }
    }

    /// Hive scales the installer's workers through it.
    fn machine_pool(&self, installation: &Installation) -> Result<Object, &'static str> {
        let entry = self.entry;
        let machine = installation.platform.hive_workers(&entry.defaults)?;
        let spec = specs::MachinePool {
            cluster_deployment_ref: Ref::to(&entry.name),
            name: "worker",
            replicas: entry.worker_count(),
            platform: [(entry.cloud.name, machine)].into(),
        };
        Ok(self
            .object(machine_pool_id(&entry.name), &spec)
            .after([self.id.clone()]))
    }
}
