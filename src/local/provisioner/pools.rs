//! Hive's part for pools.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::pass::{MANAGER, Pass, condition, truth};
use crate::{
    api::{
        Live, Object, Query,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool, PowerState},
        includes, kinds, labels,
    },
    error::Result,
};

const POOL_FINALIZER: &str = "hive.openshift.io/clusters";
/// Marks the namespace of a pool's cluster.
const POOL_LABEL: &str = "hive.openshift.io/cluster-pool-name";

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
        let fresh = Self {
            provisioner: self.provisioner.clone(),
            hub: self.hub.clone(),
            seen,
        };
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

        let template = self.template(pool);
        let waiting = self.waiting_claims(pool);
        let wanted = if meta.is_deleting() {
            0
        } else {
            pool.spec.size as usize + waiting.len()
        };
        let spares = self.trim_spares(&members, &template, wanted).await?;

        // More than can run would only pile up as pending.
        let unbuilt = spares.iter().filter(|spare| !spare.spec.installed).count();
        let most = pool.spec.max_size.map_or(usize::MAX, |most| most as usize);
        let places = self.provisioner.limit.saturating_sub(unbuilt);
        let room = most.saturating_sub(members.len()).min(places);
        for _ in 0..(wanted - spares.len()).min(room) {
            self.build_spare(pool, template.clone()).await?;
        }
        self.assign(pool, &spares, &waiting).await?;

        let kept = &spares[waiting.len().min(spares.len())..];
        let count = |state: &str| {
            kept.iter()
                .filter(|spare| spare.spec.installed && spare.status.power_state == state)
                .count()
        };
        let capacity = condition(
            "CapacityAvailable",
            truth(room > 0 || wanted == spares.len()),
            "Capacity",
            "",
        );
        let status = json!({"size": kept.len(), "ready": count("Running"), "standby": count("Hibernating"), "conditions": [capacity]});
        self.set_status(&id, status).await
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

    /// Deletes the spares that are out of date or too many. Returns the rest, the readiest first.
    async fn trim_spares<'a>(
        &self,
        members: &[&'a ClusterDeployment],
        template: &Value,
        wanted: usize,
    ) -> Result<Vec<&'a ClusterDeployment>> {
        let (mut spares, mut surplus) = (Vec::new(), Vec::new());
        for &member in members {
            if !member.is_spare() || member.metadata.is_deleting() {
                continue;
            }
            match self.seen.live(&member.id()) {
                Some(live) if includes(&live.to_json()["spec"], template) => spares.push(member),
                _ => surplus.push(member),
            }
        }
        spares.sort_by_key(|spare| {
            (
                !spare.spec.installed,
                spare.status.power_state != "Running",
                spare.metadata.creation_timestamp,
            )
        });
        surplus.extend(spares.drain(wanted.min(spares.len())..));
        for spare in surplus {
            self.hub.delete(&spare.id(), &spare.metadata).await?;
        }
        Ok(spares)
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
                spec["clusterPoolRef"] = json!({"claimName": claim.name()});
            }
            self.patch(&spare.id(), json!({"spec": spec})).await?;
        }
        Ok(())
    }

    /// What a spare takes from its pool. One that differs is replaced.
    fn template(&self, pool: &ClusterPool) -> Value {
        let spec = self
            .seen
            .live(&pool.id())
            .map(Live::to_json)
            .unwrap_or_default()["spec"]
            .take();
        json!({"baseDomain": spec["baseDomain"], "platform": spec["platform"], "provisioning": {"imageSetRef": spec["imageSetRef"]}})
    }

    async fn build_spare(&self, pool: &ClusterPool, mut spec: Value) -> Result<()> {
        let suffix: String = std::iter::repeat_with(|| rand::random_range('a'..='z'))
            .take(5)
            .collect();
        let name = format!("{}-{suffix}", pool.name());
        spec["clusterName"] = name.as_str().into();
        spec["clusterPoolRef"] =
            json!({"namespace": pool.metadata.namespace, "poolName": pool.name()});
        let deployment = Object::new(
            kinds::CLUSTER_DEPLOYMENT.named(&name),
            json!({"spec": spec}),
        );
        let set = pool
            .metadata
            .labels
            .iter()
            .filter(|(key, _)| *key == labels::CLUSTER_SET);
        self.hub
            .put(
                MANAGER,
                &Object::namespace(&name).label(POOL_LABEL, pool.name()),
            )
            .await?;
        self.hub
            .put(MANAGER, &deployment.labels(set))
            .await
            .map(drop)
    }
}
