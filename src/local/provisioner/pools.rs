//! Hive's part for pools.

use std::sync::Arc;

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::{
    pass::{Pass, condition, truth},
    spares::POOL_LABEL,
};
use crate::{
    api::{
        Query,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool, PowerState},
        kinds,
    },
    error::Result,
};

const POOL_FINALIZER: &str = "hive.openshift.io/clusters";
/// How many clusters of a pool are built at once.
const BATCH: usize = 8;

impl Pass {
    pub(super) async fn pools(self: Arc<Self>) -> Result<()> {
        if [kinds::CLUSTER_POOL, kinds::CLUSTER_CLAIM]
            .into_iter()
            .all(|kind| self.seen.all_live(kind).next().is_none())
        {
            return Ok(());
        }
        // A view that lags behind our own writes would have us build a cluster twice.
        let kinds = [
            kinds::CLUSTER_POOL,
            kinds::CLUSTER_CLAIM,
            kinds::CLUSTER_DEPLOYMENT,
            kinds::MANAGED_CLUSTER,
            kinds::CUSTOMIZATION,
        ];
        let seen = self
            .hub
            .snapshot(
                kinds
                    .map(Query::all)
                    .into_iter()
                    .chain([Query::all(kinds::NAMESPACE).labelled(POOL_LABEL)]),
            )
            .await?;
        let fresh = self.provisioner.pass(seen);
        for namespace in fresh.seen.all_live(kinds::NAMESPACE) {
            if fresh
                .seen
                .is_absent(&kinds::CLUSTER_DEPLOYMENT.named(&namespace.meta.name))
            {
                fresh
                    .hub
                    .delete(&namespace.id(kinds::NAMESPACE), &namespace.meta)
                    .await?;
            }
        }
        for claim in fresh.seen.all::<ClusterClaim>() {
            fresh.claim(claim).await?;
        }
        for pool in fresh.seen.all::<ClusterPool>() {
            fresh.pool(pool).await?;
        }
        Ok(())
    }

    async fn pool(&self, pool: &ClusterPool) -> Result<()> {
        let (id, meta) = (pool.id(), &pool.metadata);
        let is_member = |deployment: &&ClusterDeployment| deployment.pool().as_ref() == Some(&id);
        let members = self.seen.all().filter(is_member).collect_vec();
        let is_through = meta.is_deleting() && members.is_empty();
        self.hold(&id, meta, POOL_FINALIZER, !is_through).await?;

        if self.derive_platform(pool).await? {
            return Ok(());
        }
        let waiting = self.waiting_claims(pool);
        let wanted = match meta.is_deleting() {
            true => 0,
            false => pool.spec.size as usize + waiting.len(),
        };
        let spares = self.trim_spares(pool, &members, wanted).await?;

        let unbuilt = spares.iter().filter(|spare| !spare.spec.installed).count();
        let most = pool.spec.max_size.map_or(usize::MAX, |most| most as usize);
        let room = most.saturating_sub(members.len());
        let (entries, missing) = self.inventory(pool, &members);
        let due = (wanted - spares.len())
            .min(room)
            .min(BATCH.saturating_sub(unbuilt));
        for entry in entries.into_iter().take(due) {
            self.build_spare(pool, entry).await?;
        }
        self.assign(pool, &spares, &waiting).await?;

        let kept = &spares[waiting.len().min(spares.len())..];
        let count = |state: &str| {
            kept.iter()
                .filter(|spare| spare.spec.installed && spare.status.power_state == state)
                .count()
        };
        let problems = json!({"Missing": missing}).to_string();
        let conditions = [
            condition("CapacityAvailable", truth(room > 0), "Capacity", ""),
            match missing.is_empty() {
                true => condition("InventoryValid", "True", "Valid", ""),
                false => condition("InventoryValid", "False", "Invalid", &problems),
            },
        ];
        let status = json!({"size": kept.len(), "ready": count("Running"), "standby": count("Hibernating"), "conditions": conditions});
        self.set_status(&id, status).await
    }

    /// What each of the next clusters may be built with, and the entries of the inventory that do
    /// not exist.
    fn inventory<'a>(
        &self,
        pool: &'a ClusterPool,
        members: &[&ClusterDeployment],
    ) -> (Vec<Option<&'a str>>, Vec<&'a str>) {
        if pool.spec.inventory.is_empty() {
            return (vec![None; BATCH], Vec::new());
        }
        let exists = |name: &&str| {
            self.seen
                .find(kinds::CUSTOMIZATION, &pool.metadata.namespace, name)
                .is_some()
        };
        let names = pool.spec.inventory.iter().map(|entry| entry.name.as_str());
        let (found, missing): (Vec<_>, Vec<_>) = names.partition(exists);
        let references = members.iter().flat_map(|it| &it.spec.cluster_pool_ref);
        let taken = references
            .map(|it| it.customization_ref.name.as_str())
            .collect_vec();
        let free = found.into_iter().filter(|name| !taken.contains(name));
        (free.map(Some).collect(), missing)
    }

    fn waiting_claims(&self, pool: &ClusterPool) -> Vec<&ClusterClaim> {
        let is_waiting = |claim: &&ClusterClaim| {
            claim.pool() == pool.id()
                && claim.cluster().is_none()
                && !claim.metadata.is_deleting()
                && self.cluster_of(claim).is_none()
        };
        self.seen
            .all_in(&pool.metadata.namespace)
            .filter(is_waiting)
            .collect()
    }

    /// Gives the first spares to the claims that wait, keeps the next running, and puts the rest to
    /// sleep.
    async fn assign(
        &self,
        pool: &ClusterPool,
        spares: &[&ClusterDeployment],
        waiting: &[&ClusterClaim],
    ) -> Result<()> {
        for (index, spare) in spares.iter().enumerate() {
            if !spare.spec.installed {
                continue;
            }
            let runs = index < waiting.len() + pool.spec.running_count as usize;
            let power = if runs {
                PowerState::Running
            } else {
                PowerState::Hibernating
            };
            let mut spec = json!({"powerState": power});
            if let Some(claim) = waiting.get(index) {
                spec["clusterPoolRef"] = json!({"claimName": claim.name(), "claimedTimestamp": format!("{:.0}", Timestamp::now())});
            }
            self.patch(&spare.id(), json!({"spec": spec})).await?;
        }
        Ok(())
    }
}
