//! HyperShift's part for one HostedCluster. Its NodePools follow it at once, since there are no
//! nodes.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    member::Health,
    pass::{Pass, START_FAILED, condition, one_line},
};
use crate::{
    api::{hive::ClusterImageSet, hypershift::HostedCluster, release, release::Version},
    error::Result,
    local::binaries::kubernetes_minor,
};

const FINALIZER: &str = "hypershift.openshift.io/finalizer";

impl Pass {
    pub(super) async fn hosted(self: Arc<Self>, hosted: HostedCluster) -> Result<()> {
        let (id, meta) = (hosted.id(), &hosted.metadata);
        let plane = self.plane(meta);
        if meta.is_deleting() {
            self.destroy(&plane).await?;
            self.withdraw_kubeconfig(meta).await?;
            for pool in hosted.node_pools(&self.seen) {
                self.hub.delete(&pool.id(), &pool.metadata).await?;
            }
            return self.hold(&id, meta, FINALIZER, false).await;
        }
        self.hold(&id, meta, FINALIZER, true).await?;
        let show = |condition: Value| self.set_status(&id, json!({"conditions": [condition]}));
        let current = plane.record()?.map(|record| record.release);
        let Some(wanted) = self
            .version_of(&hosted.spec.release.image)
            .filter(|wanted| current.as_ref().is_none_or(|now| wanted >= now))
        else {
            return show(condition(
                "ValidReleaseImage",
                "False",
                "InvalidImage",
                "its release is unknown, or a downgrade",
            ))
            .await;
        };
        let invalid = hosted.status.conditions.if_false("ValidConfiguration");
        let has_failed = invalid.is_some_and(|said| said.reason == START_FAILED);
        match self.health(&plane).await? {
            Some(health) if health.release == wanted => {
                return self.serving(&hosted, &health).await;
            }
            Some(_) => {}
            // A failure stays on show while we try again.
            None if has_failed && self.admit(&plane).is_ok() => {}
            None => {
                if let Err(full) = self.admit(&plane) {
                    return show(condition("Available", "False", "Waiting", &full)).await;
                }
                let message = format!(
                    "starting Kubernetes 1.{} for OpenShift {wanted}",
                    kubernetes_minor(&wanted)
                );
                show(condition(
                    "Available",
                    "False",
                    "WaitingForAvailable",
                    &message,
                ))
                .await?;
                self.report(hosted.name(), None).await?;
            }
        }
        if let Err(error) = plane.start(&wanted, &self.hub.events).await {
            show(condition(
                "ValidConfiguration",
                "False",
                START_FAILED,
                &one_line(&error),
            ))
            .await?;
            return Err(error);
        }
        // The write brings the next pass, which reads the plane's health.
        let secret = self.publish_kubeconfig(&plane, meta).await?;
        self.hub
            .patch_status(&id, json!({"kubeconfig": {"name": secret}, "version": {"desired": {"version": wanted}}}))
            .await
            .map(drop)
    }

    fn version_of(&self, image: &str) -> Option<Version> {
        let set = || {
            self.seen
                .all::<ClusterImageSet>()
                .find(|set| set.spec.release_image == image)?
                .version()
        };
        release::version_of_image(image).or_else(set)
    }

    async fn serving(&self, hosted: &HostedCluster, health: &Health) -> Result<()> {
        let updates = self
            .updates(&health.release)
            .into_iter()
            .map(|(version, image)| json!({"version": version, "image": image}));
        let status = json!({
            "conditions": [condition("Available", "True", "AsExpected", "a control plane on this machine; no cloud resources exist")],
            "version": {"history": [{"state": "Completed", "version": health.release}], "availableUpdates": updates.collect_vec()},
            "kubeconfig": {"name": self.publish_kubeconfig(&self.plane(&hosted.metadata), &hosted.metadata).await?},
        });
        self.set_status(&hosted.id(), status).await?;
        for pool in hosted.node_pools(&self.seen) {
            let conditions = [
                condition("Ready", "True", "AsExpected", "the local hub runs no nodes"),
                condition("UpdatingVersion", "False", "AsExpected", ""),
            ];
            let status = json!({"replicas": pool.spec.replicas, "version": self.version_of(&pool.spec.release.image), "conditions": conditions});
            self.set_status(&pool.id(), status).await?;
        }
        self.report(hosted.name(), Some(health)).await
    }
}
