//! Hive's part for one ClusterDeployment.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    member::Health,
    pass::{MANAGER, Pass, START_FAILED, condition, one_line, truth},
};
use crate::{
    api::{
        Object,
        hive::{ClusterDeployment, ClusterImageSet, DEPROVISION_FINALIZER},
        kinds,
        release::{
            Version, {self},
        },
    },
    error::{Error, Result},
    local::{binaries::kubernetes_minor, plane::Plane},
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
            return self.curate(&deployment, &plane, &health.release).await;
        }
        self.wake(&deployment, &plane, &record.release).await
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

    /// Ends whoever waits, as Hive's last attempt does. We try on all the same, so mending the
    /// cause is enough.
    async fn fail_install(&self, deployment: &ClusterDeployment, error: &Error) -> Result<()> {
        let message = format!("{} The local hub keeps trying.", one_line(error));
        let conditions = ["ProvisionFailed", "ProvisionStopped"]
            .map(|name| condition(name, "True", START_FAILED, &message));
        self.set_status(&deployment.id(), json!({"conditions": conditions}))
            .await
    }

    async fn install(&self, deployment: &ClusterDeployment, plane: &Plane) -> Result<()> {
        let id = deployment.id();
        let show = |condition: Value| self.set_status(&id, json!({"conditions": [condition]}));
        let provisioning = &deployment.spec.provisioning;
        let image_set = &provisioning.image_set_ref.name;
        let stated = release::version_of_image(&provisioning.release_image)
            .or_else(|| self.seen.named::<ClusterImageSet>(image_set)?.version());
        let Some(release) = plane.record()?.map(|record| record.release).or(stated) else {
            let message = format!(
                "there is no ClusterImageSet `{image_set}` whose tag or name gives a version"
            );
            return show(condition(
                "RequirementsMet",
                "False",
                "ClusterImageSetNotFound",
                &message,
            ))
            .await;
        };
        if let Err(full) = self.admit(plane) {
            return show(condition("Provisioned", "False", "Waiting", &full)).await;
        }
        let message = format!(
            "starting Kubernetes 1.{} for OpenShift {release}",
            kubernetes_minor(&release)
        );
        if !deployment.has_started() {
            let provision = kinds::CLUSTER_PROVISION.id(&id.namespace, format!("{}-0", id.name));
            let status = json!({"provisionRef": {"name": provision.name}, "conditions": [condition("Provisioned", "False", "Provisioning", &message)]});
            self.hub
                .put(
                    MANAGER,
                    &Object::new(provision, json!({"spec": {"installLog": message}})),
                )
                .await?;
            self.set_status(&id, status).await?;
        }
        if let Err(error) = plane.start(&release, &self.hub.events).await {
            self.fail_install(deployment, &error).await?;
            return Err(error);
        }
        let secret = self.publish_kubeconfig(plane, &deployment.metadata).await?;
        let spec = json!({"installed": true, "clusterMetadata": {"adminKubeconfigSecretRef": {"name": secret}}});
        self.hub
            .patch_status(&id, json!({"installVersion": release}))
            .await?;
        self.set_power(deployment, "Running", "").await?;
        self.patch(&id, json!({"spec": spec})).await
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
        self.report(deployment.name(), Some(health)).await
    }

    async fn set_power(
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
