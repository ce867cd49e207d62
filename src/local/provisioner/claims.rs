//! Hive's part for claims, and ACM's import of claimed clusters.

use serde_json::json;

use super::pass::{MANAGER, Pass, condition, truth};
use crate::{
    api::{
        Object,
        hive::{ClusterClaim, ClusterDeployment},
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
}
