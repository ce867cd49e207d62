//! Hive's part for claims, and ACM's import of claimed clusters.

use serde_json::json;

use super::pass::{Pass, condition, truth};
use crate::{
    api::{
        Object,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool},
        kinds, labels,
    },
    error::Result,
};

const CLAIM_FINALIZER: &str = "hive.openshift.io/claim";

impl Pass {
    /// A deployment names its claim before the claim names it, so this finds it in between too.
    pub(super) fn cluster_of(&self, claim: &ClusterClaim) -> Option<&ClusterDeployment> {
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

    /// ACM copies the claim's labels, once. They stay its own, whoever else applies them.
    async fn import(&self, claim: &ClusterClaim, cluster: &ClusterDeployment) -> Result<()> {
        let set = cluster
            .metadata
            .labels
            .iter()
            .filter(|(key, _)| *key == labels::CLUSTER_SET);
        let (name, kind) = (claim.id(), kinds::CLUSTER_CLAIM);
        let maker = format!(
            "{}.{}.{}.{}",
            name.name,
            name.namespace,
            kind.name,
            kind.api_version()
        );
        let managed = Object::with_spec(
            kinds::MANAGED_CLUSTER.named(cluster.name()),
            &json!({"hubAcceptsClient": true}),
        )
        .labels(set)
        .labels(&claim.metadata.labels)
        .label("vendor", "OpenShift")
        .label("cloud", labels::AUTO_DETECT)
        .annotate("cluster.open-cluster-management.io/provisioner", &maker);
        match self.hub.create(&managed).await {
            Err(error) if !error.is_conflict() => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) async fn claim(&self, claim: &ClusterClaim) -> Result<()> {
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
        let pool = self
            .seen
            .get::<ClusterPool>(&id.namespace, &claim.spec.cluster_pool_name);
        let lifetime = claim.lifetime(
            &pool
                .map(|it| it.spec.claim_lifetime.clone())
                .unwrap_or_default(),
        );
        if lifetime.is_some_and(|it| self.has_been(&id, ("Pending", "False"), it)) {
            return self.hub.delete(&id, meta).await;
        }
        if claim.awaits_import() {
            self.import(claim, cluster).await?;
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
}
