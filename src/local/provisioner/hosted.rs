//! HyperShift's part for one HostedCluster. Its NodePools follow it at once, since there are no
//! nodes.

use std::sync::Arc;

use ipnet::IpNet;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    member::{Health, is_simulated},
    pass::{Pass, START_FAILED, condition, one_line},
};
use crate::{
    api::{hive::ClusterImageSet, hypershift::HostedCluster, labels, release, release::Version},
    error::Result,
    local::{
        binaries::kubernetes_minor,
        failures::{self, Failure},
        plane::Plane,
    },
    platform::{self, guest_network::GuestNetwork},
};

const FINALIZER: &str = "hypershift.openshift.io/finalizer";
const VALID: &str = "ValidConfiguration";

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

        let current = plane.record()?.map(|record| record.release);
        let current = current.or(hosted.completed_version());
        // Nothing here can look into an image that is named by its digest.
        let recorded = || {
            meta.annotation(labels::VERSION)?
                .parse()
                .ok()
                .filter(|_| hosted.spec.release.image.contains('@'))
        };
        let wanted = self
            .version_of(&hosted.spec.release.image)
            .or_else(recorded);
        let Some(wanted) = wanted.filter(|wanted| current.as_ref().is_none_or(|now| wanted >= now))
        else {
            let message = "its release is unknown, or a downgrade";
            return self
                .show(
                    &hosted,
                    condition("ValidReleaseImage", "False", "InvalidImage", message),
                )
                .await;
        };
        // What was running before the hub knew these rules keeps running.
        if let Some(fault) = self.fault_of(&hosted).filter(|_| current.is_none()) {
            return self
                .show(
                    &hosted,
                    condition(VALID, "False", "InvalidConfiguration", &fault),
                )
                .await;
        }
        match (failures::staged(&self.seen, [hosted.name()]), &current) {
            (Some(Failure::Install), None) => {
                self.show(
                    &hosted,
                    condition("Degraded", "True", "UnavailableReplicas", failures::CAUSE),
                )
                .await
            }
            (Some(Failure::Upgrade), Some(now)) if *now != wanted => {
                self.stall(&hosted, now, &wanted).await
            }
            _ if is_simulated(meta) => {
                self.serving(&hosted, &Health::simulated(wanted), None)
                    .await
            }
            (_, None) if !self.place(&id, &plane).await? => Ok(()),
            _ => self.run_plane(&hosted, &plane, &wanted).await,
        }
    }

    async fn show(&self, hosted: &HostedCluster, condition: Value) -> Result<()> {
        self.set_status(&hosted.id(), json!({"conditions": [condition]}))
            .await
    }

    /// The first thing about its addresses that HyperShift would refuse.
    fn fault_of(&self, hosted: &HostedCluster) -> Option<String> {
        let spec = self.seen.live(&hosted.id())?.to_json()["spec"].take();
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let ranges = |key: &str| -> Vec<IpNet> {
            let listed = items(&spec["networking"][key]);
            listed
                .iter()
                .filter_map(|it| it["cidr"].as_str()?.parse().ok())
                .collect()
        };
        let services = items(&spec["services"]);
        let api = services.iter().find(|it| it["service"] == "APIServer");
        let network = GuestNetwork {
            machines: ranges("machineNetwork"),
            pods: ranges("clusterNetwork"),
            services: ranges("serviceNetwork"),
            is_ovn: spec["networking"]["networkType"]
                .as_str()
                .is_none_or(|it| it == "OVNKubernetes"),
            node_port: api
                .and_then(|it| it["servicePublishingStrategy"]["nodePort"]["address"].as_str()),
        };
        let faults = network.faults(platform::hosted(&hosted.spec.platform.name)?);
        faults.first().map(ToString::to_string)
    }

    /// An upgrade that begins, and does not end.
    async fn stall(&self, hosted: &HostedCluster, from: &Version, to: &Version) -> Result<()> {
        let status = json!({
            "conditions": [
                condition("Available", "True", "AsExpected", ""),
                condition("ClusterVersionSucceeding", "False", "ClusterOperatorDegraded", failures::CAUSE),
            ],
            "version": {"history": [{"state": "Partial", "version": to}, {"state": "Completed", "version": from}]},
        });
        self.set_status(&hosted.id(), status).await
    }

    async fn run_plane(
        &self,
        hosted: &HostedCluster,
        plane: &Plane,
        wanted: &Version,
    ) -> Result<()> {
        let invalid = hosted.status.conditions.if_false(VALID);
        let has_failed = invalid.is_some_and(|said| said.reason == START_FAILED);
        match self.health(plane).await? {
            Some(health) if health.release == *wanted => {
                let secret = self.publish_kubeconfig(plane, &hosted.metadata).await?;
                return self.serving(hosted, &health, Some(secret)).await;
            }
            Some(_) => {}
            // A failure stays on show while we try again.
            None if has_failed && self.admit(plane).is_ok() => {}
            None => {
                if let Err(full) = self.admit(plane) {
                    return self
                        .show(hosted, condition("Available", "False", "Waiting", &full))
                        .await;
                }
                let message = format!(
                    "starting Kubernetes 1.{} for OpenShift {wanted}",
                    kubernetes_minor(wanted)
                );
                self.show(
                    hosted,
                    condition("Available", "False", "WaitingForAvailable", &message),
                )
                .await?;
                self.report(hosted.name(), None).await?;
            }
        }
        if let Err(error) = plane.start(wanted, &self.hub.events).await {
            self.show(
                hosted,
                condition(VALID, "False", START_FAILED, &one_line(&error)),
            )
            .await?;
            return Err(error);
        }
        // The write brings the next pass, which reads the plane's health.
        let secret = self.publish_kubeconfig(plane, &hosted.metadata).await?;
        let status =
            json!({"kubeconfig": {"name": secret}, "version": {"desired": {"version": wanted}}});
        self.hub.patch_status(&hosted.id(), status).await.map(drop)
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

    async fn serving(
        &self,
        hosted: &HostedCluster,
        health: &Health,
        kubeconfig: Option<String>,
    ) -> Result<()> {
        let updates = self.updates(&health.release).into_iter();
        let updates = updates.map(|(version, image)| json!({"version": version, "image": image}));
        let status = json!({
            "conditions": [
                condition("Available", "True", "AsExpected", "on this machine; no cloud resources exist"),
                condition(VALID, "True", "AsExpected", ""),
            ],
            "version": {"history": [{"state": "Completed", "version": health.release}], "availableUpdates": updates.collect_vec()},
            "kubeconfig": kubeconfig.map(|name| json!({"name": name})),
        });
        self.set_status(&hosted.id(), status).await?;
        for pool in hosted.node_pools(&self.seen) {
            let conditions = [
                condition("Ready", "True", "AsExpected", "the local hub runs no nodes"),
                condition("UpdatingVersion", "False", "AsExpected", ""),
            ];
            let status = json!({"replicas": pool.scale().least(), "version": self.version_of(&pool.spec.release.image).unwrap_or_else(|| health.release.clone()), "conditions": conditions});
            self.set_status(&pool.id(), status).await?;
        }
        self.report(hosted.name(), Some(health)).await
    }
}
