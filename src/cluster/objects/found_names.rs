//! The names of an adopted cluster's Secrets and NodePools, which it keeps.

use itertools::Itertools;

use super::ids::{SecretRole, named_pool_id};
use crate::{
    api::{
        Id, NameRef, Snapshot,
        hive::{ClusterDeployment, ClusterPool, Platforms},
        hypershift::{HostedCluster, NodePool},
        kinds, labels,
        siteconfig::ClusterInstance,
    },
    cluster::{ClusterId, ClusterKind, Entry},
};

/// The Secrets that a cluster or pool refers to. Any other has the name that we would give it.
#[derive(Clone, Default)]
pub struct SecretNames(Vec<(SecretRole, String)>);

impl SecretNames {
    pub fn of(hub: &Snapshot, id: &ClusterId) -> Self {
        let references = references(hub, id).unwrap_or_default().into_iter();
        Self(
            references
                .filter_map(|(role, it)| Some((role, it.get()?.into())))
                .collect(),
        )
    }

    /// None for a cluster that we made, whose names are ours.
    pub fn if_adopted(hub: &Snapshot, id: &ClusterId) -> Self {
        match id.live(hub).is_some_and(|it| it.meta.is_adopted()) {
            true => Self::of(hub, id),
            false => Self::default(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, name)| name.as_str())
    }

    pub fn get(&self, role: SecretRole) -> Option<&str> {
        self.0
            .iter()
            .find(|(it, _)| *it == role)
            .map(|(_, name)| name.as_str())
    }

    pub fn name(&self, entry: &Entry, role: SecretRole) -> String {
        self.get(role).map_or_else(|| role.name(entry), Into::into)
    }

    /// As [`SecretRole::of`].
    pub fn role(&self, entry: &Entry, id: &Id) -> Option<SecretRole> {
        let is_secret = [kinds::SECRET, kinds::EXTERNAL_SECRET].contains(&id.kind);
        let found = self
            .0
            .iter()
            .find(|(_, name)| is_secret && *name == id.name);
        found
            .map(|(role, _)| *role)
            .or_else(|| SecretRole::of(entry, id))
    }
}

fn references<'a>(hub: &'a Snapshot, id: &ClusterId) -> Option<Vec<(SecretRole, &'a NameRef)>> {
    use SecretRole::*;
    let (namespace, name) = (&id.namespace, &id.name);
    let of_hive = |platforms: &'a Platforms, pull_secret| {
        let (_, platform) = platforms.first()?;
        Some(vec![
            (PullSecret, pull_secret),
            (CloudLogin, &platform.credentials_secret_ref),
            (Certificates, &platform.certificates_secret_ref),
        ])
    };
    match id.kind {
        ClusterKind::Deployment => {
            let spec = &hub.get::<ClusterDeployment>(namespace, name)?.spec;
            let mut all = of_hive(&spec.platform, &spec.pull_secret_ref)?;
            all.push((SshPrivateKey, &spec.provisioning.ssh_private_key_secret_ref));
            Some(all)
        }
        ClusterKind::Pool => {
            let spec = &hub.get::<ClusterPool>(namespace, name)?.spec;
            of_hive(&spec.platform, &spec.pull_secret_ref)
        }
        ClusterKind::Hosted => {
            let spec = &hub.get::<HostedCluster>(namespace, name)?.spec;
            Some(vec![
                (PullSecret, &spec.pull_secret),
                (SshPublicKey, &spec.ssh_key),
            ])
        }
        ClusterKind::BareMetal => Some(vec![(
            PullSecret,
            &hub.get::<ClusterInstance>(namespace, name)?
                .spec
                .pull_secret_ref,
        )]),
        ClusterKind::Claim | ClusterKind::Imported => None,
    }
}

/// The NodePools that a hosted cluster has.
pub struct NodePools<'a>(Vec<&'a NodePool>);

impl<'a> NodePools<'a> {
    pub fn of(hub: &'a Snapshot, id: &ClusterId) -> Self {
        let cluster = hub.get::<HostedCluster>(&id.namespace, &id.name);
        let pools = cluster.into_iter().flat_map(|it| it.node_pools(hub));
        Self(pools.filter(|it| !it.metadata.is_deleting()).collect())
    }

    /// The one that a key of `machinePools` stands for: `<cluster>-<key>`, or else `<key>`.
    pub fn named(&self, entry: &Entry, key: &str) -> Option<&'a str> {
        let find = |name: &str| self.0.iter().map(|it| it.name()).find(|it| *it == name);
        find(&named_pool_id(entry, "", key).name).or_else(|| find(key))
    }

    /// Those that `workers` may stand for, since no key of `machinePools` does.
    pub fn workers(&self, entry: &Entry) -> Vec<&'a str> {
        let named = entry
            .machine_pools
            .iter()
            .filter_map(|it| self.named(entry, &it.name))
            .collect_vec();
        let is_free = |it: &&&NodePool| {
            !named.contains(&it.name()) && it.metadata.label(labels::MACHINE_POOL).is_none()
        };
        let likeliest = self
            .0
            .iter()
            .filter(is_free)
            .max_set_by_key(|it| (it.metadata.is_ours(), it.name() == entry.name));
        likeliest.into_iter().map(|it| it.name()).collect()
    }
}
