//! Hive's part for pools and claims, and ACM's import of claimed clusters.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{MANAGER, Pass, condition, truth};
use crate::{
    api::{
        Live, Object,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool, PowerState},
        includes, kinds, labels,
    },
    error::Result,
    hub::Query,
};

const POOL_FINALIZER: &str = "hive.openshift.io/clusters";
const CLAIM_FINALIZER: &str = "hive.openshift.io/claim";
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
            .survey(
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
                .named::<ClusterDeployment>(&namespace.meta.name)
                .is_none()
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

    /// A deployment names its claim before the claim names it, so this finds it in between too.
    fn cluster_of(&self, claim: &ClusterClaim) -> Option<&ClusterDeployment> {
        let is_its = |deployment: &&ClusterDeployment| {
            deployment.pool() == Some(claim.pool())
                && deployment
                    .spec
                    .cluster_pool_ref
                    .iter()
                    .any(|pool| pool.claim_name == claim.name())
        };
        self.seen.all().find(is_its)
    }

    async fn claim(&self, claim: &ClusterClaim) -> Result<()> {
        let (id, meta, cluster) = (claim.id(), &claim.metadata, self.cluster_of(claim));
        if meta.is_deleting() {
            let Some(cluster) = cluster else {
                return self.hold(&id, meta, CLAIM_FINALIZER, false).await;
            };
            let managed = kinds::MANAGED_CLUSTER.named(cluster.name());
            if let Some(live) = self.seen.live(&managed) {
                self.hub.delete(&managed, &live.meta).await?;
            }
            return self.hub.delete(&cluster.id(), &cluster.metadata).await;
        }
        self.hold(&id, meta, CLAIM_FINALIZER, true).await?;
        let Some(cluster) = cluster else {
            let state = match claim.cluster() {
                Some(_) => condition("ClusterRunning", "False", "ClusterDeleted", ""),
                None => condition(
                    "Pending",
                    "True",
                    "NoClusters",
                    "no cluster of the pool is ready",
                ),
            };
            return self.set_status(&id, json!({"conditions": [state]})).await;
        };
        if meta.annotation(labels::CREATE_MANAGED_CLUSTER) != Some("false") {
            let managed = Object::new(
                kinds::MANAGED_CLUSTER.named(cluster.name()),
                json!({"spec": {"hubAcceptsClient": true}}),
            );
            self.hub
                .put(
                    MANAGER,
                    &managed
                        .labels(&cluster.metadata.labels)
                        .labels(&meta.labels)
                        .label("name", cluster.name()),
                )
                .await?;
        }
        let imported = json!({"annotations": {labels::CREATE_MANAGED_CLUSTER: "false"}});
        self.patch(
            &id,
            json!({"metadata": imported, "spec": {"namespace": cluster.name()}}),
        )
        .await?;
        let runs = cluster.status.power_state == "Running";
        let running = condition(
            "ClusterRunning",
            truth(runs),
            if runs { "Running" } else { "Resuming" },
            "",
        );
        self.set_status(
            &id,
            json!({"conditions": [condition("Pending", "False", "ClusterClaimed", ""), running]}),
        )
        .await
    }

    async fn pool(&self, pool: &ClusterPool) -> Result<()> {
        let (id, meta) = (pool.id(), &pool.metadata);
        let members = self
            .seen
            .all::<ClusterDeployment>()
            .filter(|deployment| deployment.pool().as_ref() == Some(&id))
            .collect_vec();
        self.hold(
            &id,
            meta,
            POOL_FINALIZER,
            !(meta.is_deleting() && members.is_empty()),
        )
        .await?;
        let template = self.template(pool);
        let is_current = |spare: &&ClusterDeployment| {
            self.seen
                .live(&spare.id())
                .is_some_and(|live| includes(&live.to_json()["spec"], &template))
        };
        let spares = members
            .iter()
            .copied()
            .filter(|member| member.is_spare() && !member.metadata.is_deleting());
        let (mut spares, mut surplus): (Vec<_>, Vec<_>) =
            spares.partition(|spare| !meta.is_deleting() && is_current(spare));
        spares.sort_by_key(|spare| {
            (
                !spare.spec.installed,
                spare.status.power_state != "Running",
                spare.metadata.creation_timestamp,
            )
        });
        let is_waiting = |claim: &&ClusterClaim| {
            claim.pool() == id
                && claim.cluster().is_none()
                && !claim.metadata.is_deleting()
                && self.cluster_of(claim).is_none()
        };
        let waiting = self
            .seen
            .all_in::<ClusterClaim>(&id.namespace)
            .filter(is_waiting)
            .collect_vec();
        let wanted = if meta.is_deleting() {
            0
        } else {
            pool.spec.size as usize + waiting.len()
        };
        surplus.extend(spares.drain(wanted.min(spares.len())..));
        for spare in surplus {
            self.hub.delete(&spare.id(), &spare.metadata).await?;
        }
        // More than can run would only pile up as pending.
        let unbuilt = spares.iter().filter(|spare| !spare.spec.installed).count();
        let room = (pool
            .spec
            .max_size
            .map_or(usize::MAX, |most| most as usize)
            .saturating_sub(members.len()))
        .min(self.provisioner.limit.saturating_sub(unbuilt));
        for _ in 0..(wanted - spares.len()).min(room) {
            self.build_spare(pool, template.clone()).await?;
        }
        for (index, spare) in spares
            .iter()
            .enumerate()
            .filter(|(_, spare)| spare.spec.installed)
        {
            let runs = index < waiting.len() + pool.spec.running_count as usize;
            let mut spec = json!({"powerState": if runs { PowerState::Running } else { PowerState::Hibernating }});
            waiting
                .get(index)
                .into_iter()
                .for_each(|claim| spec["clusterPoolRef"] = json!({"claimName": claim.name()}));
            self.patch(&spare.id(), json!({"spec": spec})).await?;
        }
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
        self.set_status(&id, json!({"size": kept.len(), "ready": count("Running"), "standby": count("Hibernating"), "conditions": [capacity]})).await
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
