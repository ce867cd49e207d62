//! Hive's part for one ClusterDeployment, and the curator's.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{MANAGER, Pass, condition, member::Health, truth};
use crate::{
    api::{
        Object,
        hive::{ClusterDeployment, ClusterImageSet, DEPROVISION_FINALIZER},
        kinds,
        ocm::{CURATOR_JOB, ClusterCurator, Curation},
        release::{
            Version, {self},
        },
    },
    error::{Error, Result},
    local::{Plane, kubernetes_minor},
};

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
        if let Err(full) = self.admit(&plane) {
            return self.set_power(&deployment, "StartingMachines", &full).await;
        }
        // Reporting may meet a conflict, which must not keep the cluster down.
        let reported = self.report(deployment.name(), None).await;
        self.set_power(
            &deployment,
            "StartingMachines",
            "its control plane is starting",
        )
        .await?;
        plane
            .start(&record.release, &self.hub.events)
            .await
            .and(reported)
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
            show(condition(
                "InstallLaunchError",
                "True",
                "StartFailed",
                &error.to_string(),
            ))
            .await?;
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

    /// Restarts the plane on the binaries of the version that its curator asks for.
    async fn curate(
        &self,
        deployment: &ClusterDeployment,
        plane: &Plane,
        running: &Version,
    ) -> Result<()> {
        let Some(curator) = self.seen.named::<ClusterCurator>(deployment.name()) else {
            return Ok(());
        };
        let wanted = &curator.spec.upgrade.desired_update;
        let is_open = curator.curation(wanted) == Some(Curation::Running) && !wanted.is_empty();
        if !is_open || (*wanted == running.to_string() && !curator.is_busy()) {
            return Ok(());
        }
        let write = |status, reason, outcome: &str, job: Option<&str>| {
            let message =
                format!("curator-job DesiredCuration: upgrade Version ({wanted};;){outcome}");
            json!({"spec": {"curatorJob": job}, "status": {"conditions": [condition(CURATOR_JOB, status, reason, &message)]}})
        };
        let mut started = write("False", "Job_has_finished", "", Some("curator-job"));
        started["metadata"] = json!({"resourceVersion": curator.metadata.resource_version});
        self.hub.patch(&curator.id(), started).await?;
        let mut offered = self
            .updates(running)
            .into_iter()
            .map(|(version, _)| version)
            .chain([running.clone()]);
        let upgraded = match offered.find(|version| version.to_string() == *wanted) {
            Some(target) => plane.start(&target, &self.hub.events).await,
            None => Err(Error::failed("Provided version is not valid", "")),
        };
        let ended = match upgraded {
            Ok(()) => write("True", "Job_has_finished", "", None),
            Err(error) => write("True", "Job_failed", &format!(" Failed - {error}"), None),
        };
        self.hub.patch(&curator.id(), ended).await.map(drop)
    }
}
