//! The objects of a pool of clusters, and of the claims on it.

use super::{
    blueprint::Blueprint, ids::SecretRole, install_config::InstallConfigSecret, secrets::Secrets,
};
use crate::{
    api::{
        Object, kinds, specs,
        specs::{KindRef, Ref},
    },
    cluster::spec::Pool,
    error::Origin,
};

/// In the order in which they are applied.
pub struct PoolObjects {
    pub secrets: Secrets,
    pub install_config: InstallConfigSecret,
    /// Of size 0 if the entry states none.
    pub pool: Object,
    /// One for each of [`Pool::claims`], in that order.
    pub claims: Vec<Object>,
}

impl Blueprint<'_> {
    pub fn pool(&self, settings: &Pool) -> PoolObjects {
        let secrets = self.secrets();
        let install_config = self.install_config(&settings.installation);
        let inventory = settings.inventory.iter().map(|name| KindRef {
            kind: kinds::CUSTOMIZATION.name,
            name,
        });
        let spec = specs::ClusterPool {
            cluster: self.hive_cluster(&settings.installation),
            image_set_ref: Ref::to(&self.release.image_set),
            install_config_secret_template_ref: self.secret_ref(SecretRole::InstallConfig),
            // Otherwise Hive adds three workers of its own choosing.
            skip_machine_pools: true,
            size: settings.size.unwrap_or(0),
            running_count: settings.running_count,
            max_size: settings.max_size,
            max_concurrent: settings.max_concurrent,
            inventory: inventory.collect(),
            claim_lifetime: settings
                .claim_lifetime
                .map(|default| specs::ClaimLifetime { default }),
        };
        let pool = self
            .primary(&spec, &secrets.objects)
            .after(install_config.object().map(|secret| secret.id.clone()));
        let claims = settings
            .claims
            .iter()
            .map(|(name, origin)| self.claim(name, origin));
        PoolObjects {
            secrets,
            install_config,
            pool,
            claims: claims.collect(),
        }
    }

    /// ACM copies a claim's labels to its ManagedCluster, and takes the set from the pool.
    fn claim(&self, name: &str, origin: &Origin) -> Object {
        let spec = specs::ClusterClaim {
            cluster_pool_name: &self.entry.name,
        };
        let claim = self.object(kinds::CLUSTER_CLAIM.id(&self.id.namespace, name), &spec);
        self.protect(self.in_set(claim))
            .label("clusterClaimName", name)
            .after([self.id.clone()])
            .from(origin)
    }
}
