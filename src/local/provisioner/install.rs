//! Hive's part in installing a ClusterDeployment.

use serde_json::{Value, json};

use super::{
    member::is_simulated,
    pass::{MANAGER, Pass, START_FAILED, condition, one_line, timed},
};
use crate::{
    api::{
        Id, Object,
        hive::{ClusterDeployment, ClusterImageSet},
        kinds, labels,
        release::{self, Version},
        siteconfig::ClusterInstance,
    },
    error::{Error, Result},
    local::{
        binaries::kubernetes_minor,
        failures::{self, Failure},
        plane::Plane,
    },
};

/// Hive's reason once it has used up its attempts.
const GAVE_UP: &str = "InstallAttemptsLimitReached";

pub fn has_failed_for_good(deployment: &ClusterDeployment) -> bool {
    let stopped = deployment.status.conditions.if_true("ProvisionStopped");
    stopped.is_some_and(|it| it.reason == GAVE_UP)
}

impl Pass {
    pub(super) async fn install(
        &self,
        deployment: &ClusterDeployment,
        plane: &Plane,
    ) -> Result<()> {
        let (id, meta) = (deployment.id(), &deployment.metadata);
        if has_failed_for_good(deployment) {
            return Ok(());
        }
        let provisioning = &deployment.spec.provisioning;
        let instance = self.seen.get::<ClusterInstance>(&id.namespace, &id.name);
        let image_set = instance.map_or(&provisioning.image_set_ref.name, |it| {
            &it.spec.cluster_image_set_name_ref
        });
        let stated = release::version_of_image(&provisioning.release_image)
            .or_else(|| self.seen.named::<ClusterImageSet>(image_set)?.version());
        let Some(release) = plane.record()?.map(|record| record.release).or(stated) else {
            let message = format!(
                "there is no ClusterImageSet `{image_set}` whose tag or name gives a version"
            );
            let unmet = condition(
                "RequirementsMet",
                "False",
                "ClusterImageSetNotFound",
                &message,
            );
            return self.set_status(&id, json!({"conditions": [unmet]})).await;
        };
        let pool = deployment
            .spec
            .cluster_pool_ref
            .iter()
            .map(|it| it.pool_name.as_str());
        if failures::staged(&self.seen, [deployment.name()].into_iter().chain(pool))
            == Some(Failure::Install)
        {
            return self.fail_for_good(deployment).await;
        }
        if is_simulated(meta) {
            return self.finish_install(deployment, &release, "").await;
        } else if !self.place(&id, plane).await? {
            return Ok(());
        }
        if !deployment.has_started() {
            let message = format!(
                "starting Kubernetes 1.{} for OpenShift {release}",
                kubernetes_minor(&release)
            );
            let attempt = self.record_attempt(deployment, &message).await?;
            let started = condition("Provisioned", "False", "Provisioning", &message);
            let status = json!({"provisionRef": {"name": attempt.name}, "conditions": [started]});
            self.set_status(&id, status).await?;
        }
        if let Err(error) = plane.start(&release, &self.hub.events).await {
            self.report_no_start(deployment, &error).await?;
            return Err(error);
        }
        let secret = self.publish_kubeconfig(plane, meta).await?;
        self.finish_install(deployment, &release, &secret).await
    }

    /// `kubeconfig` names the Secret that holds one.
    pub async fn finish_install(
        &self,
        deployment: &ClusterDeployment,
        release: &Version,
        kubeconfig: &str,
    ) -> Result<()> {
        let id = deployment.id();
        self.hub
            .patch_status(&id, json!({"installVersion": release}))
            .await?;
        self.set_power(deployment, "Running", "").await?;
        let record = json!({"clusterID": deployment.metadata.uid, "infraID": id.name, "adminKubeconfigSecretRef": {"name": kubeconfig}});
        let installed = json!({
            "metadata": {"labels": {labels::HIVE_VERSION: release}},
            "spec": {"installed": true, "clusterMetadata": record},
        });
        self.patch(&id, installed).await
    }

    async fn record_attempt(&self, deployment: &ClusterDeployment, log: &str) -> Result<Id> {
        let name = deployment.name();
        let id = kinds::CLUSTER_PROVISION.id(&deployment.metadata.namespace, format!("{name}-0"));
        let attempt =
            Object::with_spec(id, &json!({"installLog": log})).label(labels::DEPLOYMENT_NAME, name);
        self.hub.put(MANAGER, &attempt).await.map(|_| attempt.id)
    }

    /// As Hive leaves a cluster after its last attempt: it no longer refers to that.
    async fn fail_for_good(&self, deployment: &ClusterDeployment) -> Result<()> {
        let log = format!("level=fatal msg={}", failures::CAUSE);
        self.record_attempt(deployment, &log).await?;
        let conditions = [
            condition("ProvisionFailed", "True", "UnknownError", &log),
            condition("ProvisionStopped", "True", GAVE_UP, "no attempt is left"),
            condition("Provisioned", "False", "ProvisionStopped", ""),
        ];
        let status =
            json!({"conditions": conditions, "installRestarts": 1, "provisionRef": Value::Null});
        self.hub
            .patch_status(&deployment.id(), timed(status))
            .await
            .map(drop)
    }

    /// Ends whoever waits, as Hive's last attempt does. We try on all the same, so mending the
    /// cause is enough.
    async fn report_no_start(&self, deployment: &ClusterDeployment, error: &Error) -> Result<()> {
        let message = format!("{} The local hub keeps trying.", one_line(error));
        let conditions = ["ProvisionFailed", "ProvisionStopped"]
            .map(|name| condition(name, "True", START_FAILED, &message));
        self.set_status(&deployment.id(), json!({"conditions": conditions}))
            .await
    }
}
