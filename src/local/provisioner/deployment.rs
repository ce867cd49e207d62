//! Hive's part for one ClusterDeployment.

use std::sync::Arc;

use serde_json::json;

use super::{
    member::{Health, is_simulated},
    pass::{Pass, condition, one_line, truth},
};
use crate::{
    api::{
        hive::{ClusterDeployment, DEPROVISION_FINALIZER},
        labels,
        ocm::{ClusterInfo, ManagedCluster},
        release::Version,
    },
    error::Result,
    local::plane::Plane,
};

/// Hive's power state for a cluster that does not wake.
const FAILED_TO_START: &str = "FailedToStartMachines";

impl Pass {
    /// Takes one step, whose result on the hub brings the next.
    pub(super) async fn deployment(self: Arc<Self>, deployment: ClusterDeployment) -> Result<()> {
        let (id, meta) = (deployment.id(), &deployment.metadata);
        let plane = self.plane(meta);
        if meta.is_deleting() {
            self.destroy(&plane).await?;
            self.withdraw_kubeconfig(meta).await?;
            return self.hold(&id, meta, DEPROVISION_FINALIZER, false).await;
        }
        self.hold(&id, meta, DEPROVISION_FINALIZER, true).await?;
        if is_simulated(meta) && deployment.spec.installed {
            return self.simulate(&deployment).await;
        }
        let Some(record) = plane.record()?.filter(|_| deployment.spec.installed) else {
            return self.install(&deployment, &plane).await;
        };
        if deployment.wants_hibernation() {
            plane.sleep().await?;
            self.release_place(&plane);
            self.report(deployment.name(), None).await?;
            return self.set_power(&deployment, "Hibernating", "").await;
        }
        if let Some(health) = self.health(&plane).await? {
            self.running(&deployment, &plane, &health).await?;
            return self
                .curate(deployment.name(), Some(&plane), &health.release)
                .await;
        }
        self.wake(&deployment, &plane, &record.release).await
    }

    async fn simulate(&self, deployment: &ClusterDeployment) -> Result<()> {
        let name = deployment.name();
        if deployment.wants_hibernation() {
            self.report(name, None).await?;
            return self.set_power(deployment, "Hibernating", "").await;
        }
        self.set_power(deployment, "Running", "").await?;
        self.tend(deployment).await?;
        let Some(release) = self.simulated_release(name) else {
            return Ok(());
        };
        self.label_version(deployment, &release).await?;
        self.report(name, Some(&Health::simulated(release.clone())))
            .await?;
        self.curate(name, None, &release).await
    }

    /// Nothing but the hub's own records has it. Those that an upgrade has not reached are behind.
    pub fn simulated_release(&self, name: &str) -> Option<Version> {
        let deployment = self.seen.named::<ClusterDeployment>(name);
        let info = self.seen.named::<ClusterInfo>(name);
        let recorded = [
            deployment.and_then(|it| it.metadata.label(labels::HIVE_VERSION)),
            info.map(|it| it.status.distribution_info.ocp.version.as_str()),
        ];
        let recorded = recorded.into_iter().filter_map(|it| it?.parse().ok());
        recorded
            .chain(self.seen.named(name).and_then(ManagedCluster::version))
            .max()
    }

    async fn label_version(&self, deployment: &ClusterDeployment, release: &Version) -> Result<()> {
        let patch = json!({"metadata": {"labels": {labels::HIVE_VERSION: release}}});
        self.patch(&deployment.id(), patch).await
    }

    async fn wake(
        &self,
        deployment: &ClusterDeployment,
        plane: &Plane,
        release: &Version,
    ) -> Result<()> {
        if let Err(full) = self.admit(plane) {
            return self.set_power(deployment, "StartingMachines", &full).await;
        }
        // Reporting may meet a conflict, which must not keep the cluster down.
        let reported = self.report(deployment.name(), None).await;
        // A failure stays on show while we try again.
        if deployment.status.power_state != FAILED_TO_START {
            self.set_power(
                deployment,
                "StartingMachines",
                "its control plane is starting",
            )
            .await?;
        }
        if let Err(error) = plane.start(release, &self.hub.events).await {
            self.set_power(deployment, FAILED_TO_START, &one_line(&error))
                .await?;
            return Err(error);
        }
        reported
    }

    async fn running(
        &self,
        deployment: &ClusterDeployment,
        plane: &Plane,
        health: &Health,
    ) -> Result<()> {
        if deployment.status.api_url != health.url {
            self.publish_kubeconfig(plane, &deployment.metadata).await?;
            self.set_status(&deployment.id(), json!({"apiURL": health.url}))
                .await?;
        }
        self.set_power(deployment, "Running", "").await?;
        self.tend(deployment).await?;
        self.label_version(deployment, &health.release).await?;
        self.report(deployment.name(), Some(health)).await
    }

    pub(super) async fn set_power(
        &self,
        deployment: &ClusterDeployment,
        state: &str,
        message: &str,
    ) -> Result<()> {
        let conditions = [
            condition(
                "Provisioned",
                "True",
                "Provisioned",
                "a control plane on this machine; no cloud resources exist",
            ),
            condition("Ready", truth(state == "Running"), state, message),
            condition("Hibernating", truth(state == "Hibernating"), state, ""),
        ];
        self.set_status(
            &deployment.id(),
            json!({"powerState": state, "conditions": conditions}),
        )
        .await
    }
}
