//! SiteConfig's part for one ClusterInstance, with that of the assisted installer. Hive's part then
//! installs its ClusterDeployment like any other.

use std::sync::Arc;

use serde_json::json;

use super::{
    install::has_failed_for_good,
    pass::{Pass, condition, truth},
};
use crate::{
    api::{Id, Object, hive::ClusterDeployment, kinds, labels, siteconfig::ClusterInstance},
    error::Result,
    local::failures,
};

const FINALIZER: &str = "clusterinstance.siteconfig.open-cluster-management.io/finalizer";

impl Pass {
    pub(super) async fn instance(self: Arc<Self>, instance: ClusterInstance) -> Result<()> {
        let (id, meta) = (instance.id(), &instance.metadata);
        let deployment = self.seen.get::<ClusterDeployment>(&id.namespace, &id.name);
        let hosts = instance
            .spec
            .nodes
            .iter()
            .map(|node| kinds::BARE_METAL_HOST.id(&id.namespace, &node.host_name));
        if meta.is_deleting() {
            for host in hosts {
                self.hub.delete_if_present(&host).await?;
            }
            return match deployment {
                Some(deployment) => {
                    self.hub
                        .delete(&deployment.id(), &deployment.metadata)
                        .await
                }
                None => self.hold(&id, meta, FINALIZER, false).await,
            };
        }
        self.hold(&id, meta, FINALIZER, true).await?;
        let made = |made: Id, spec| {
            Object::with_spec(made, &spec)
                .label(labels::MADE_BY_SITECONFIG, &id.path().replace('/', "_"))
        };
        let Some(deployment) = deployment else {
            let install = json!({"group": "extensions.hive.openshift.io", "version": "v1beta1", "kind": "AgentClusterInstall", "name": id.name});
            let spec = json!({
                "clusterName": id.name,
                "baseDomain": instance.spec.base_domain,
                "clusterInstallRef": install,
                "platform": {"agentBareMetal": {"agentSelector": {}}},
            });
            return self
                .ensure(&made(
                    kinds::CLUSTER_DEPLOYMENT.id(&id.namespace, &id.name),
                    spec,
                ))
                .await;
        };
        let (is_installed, has_failed) =
            (deployment.spec.installed, has_failed_for_good(deployment));
        for (index, host) in hosts.enumerate() {
            self.ensure(&made(host.clone(), json!({"online": true})))
                .await?;
            let mut status = json!({"provisioning": {"state": if is_installed { "provisioned" } else { "provisioning" }}});
            if has_failed && index == 0 {
                status["errorType"] = "provisioning error".into();
                status["errorMessage"] = failures::CAUSE.into();
            }
            // Before the outcome, so that whoever sees a failure finds its host.
            if self.seen.live(&host).is_none() || self.lacks(&host, &json!({"status": status})) {
                self.hub.patch_status(&host, status).await?;
            }
        }
        let outcome = match (is_installed, has_failed) {
            (true, _) => "Completed",
            (_, true) => "Failed",
            _ => "InProgress",
        };
        self.set_status(
            &id,
            json!({"conditions": [condition("Provisioned", truth(is_installed), outcome, "")]}),
        )
        .await
    }
}
