//! ACM's part for a cluster that someone imports, and that of its agent. Nothing is installed
//! there: the provisioner keeps the kubeconfig, and calls the cluster itself.

use std::{sync::Arc, time::Duration};

use serde_json::json;

use super::{
    agent::Heartbeat,
    pass::{Pass, condition, one_line},
};
use crate::{
    api::{Query, core::Secret, kinds, ocm, ocm::ManagedCluster},
    error::{Error, Result},
    hub::{Hub, Limits},
    local::files,
};

const PATIENCE: Duration = Duration::from_secs(5);

impl Pass {
    pub(super) async fn imports(self: Arc<Self>) -> Result<()> {
        let folder = self.provisioner.local.imported();
        let staying = || {
            self.seen
                .all::<ManagedCluster>()
                .filter(|it| !it.metadata.is_deleting())
        };
        let stored = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let detached =
            stored.filter(|file| !staying().any(|it| file.file_name() == *it.metadata.uid));
        files::remove_files(detached.map(|file| file.path()))?;
        futures::future::join_all(staying().map(|it| self.look_after(it)))
            .await
            .into_iter()
            .collect()
    }

    async fn look_after(&self, managed: &ManagedCluster) -> Result<()> {
        let folder = self.provisioner.local.imported();
        let path = folder.join(&managed.metadata.uid);
        let offer = self.seen.get::<Secret>(managed.name(), ocm::IMPORT_SECRET);
        let offered = offer.and_then(|it| it.text("kubeconfig"));
        let Some(kubeconfig) = offered
            .clone()
            .or_else(|| std::fs::read_to_string(&path).ok())
        else {
            return Ok(());
        };
        let answer = self.call(managed.name(), &kubeconfig).await;
        match (offer.filter(|_| offered.is_some()), &answer) {
            (Some(_), Err(error)) => {
                let failure =
                    condition(ocm::IMPORTED, "False", ocm::IMPORT_FAILED, &one_line(error));
                return self
                    .set_status(&managed.id(), json!({"conditions": [failure]}))
                    .await;
            }
            (Some(secret), Ok(_)) => {
                std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
                files::write(&path, &kubeconfig)?;
                let id = kinds::SECRET.id(managed.name(), ocm::IMPORT_SECRET);
                self.hub.delete(&id, &secret.metadata).await?;
            }
            (None, _) => {}
        }
        let heartbeat = answer.as_ref().ok().map(|kubernetes| Heartbeat {
            kubernetes,
            release: None,
        });
        self.hear(managed, heartbeat).await
    }

    /// Its version of Kubernetes. Anyone may read that, so the login is tried first.
    async fn call(&self, name: &str, kubeconfig: &str) -> Result<String> {
        let cluster = Hub::with_kubeconfig(
            name,
            kubeconfig,
            Limits::lasting(PATIENCE),
            self.hub.events.clone(),
        )?;
        cluster
            .list(Query::all(kinds::NAMESPACE).named("default").metadata())
            .await?;
        cluster.version().await
    }
}
