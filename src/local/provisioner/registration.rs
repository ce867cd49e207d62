//! What OCM and ACM do for every ManagedCluster: its namespace, its labels, and its set.

use std::sync::Arc;

use serde_json::json;

use super::pass::Pass;
use crate::{
    api::{Object, Query, Read, hive::ClusterDeployment, kinds, labels, ocm, ocm::ManagedCluster},
    error::Result,
    platform,
};

impl Pass {
    pub(super) async fn registrations(self: Arc<Self>) -> Result<()> {
        let staying = self
            .seen
            .all::<ManagedCluster>()
            .filter(|it| !it.metadata.is_deleting());
        let results = futures::future::join_all(staying.map(|it| self.register(it))).await;
        for namespace in self.seen.all_live(kinds::NAMESPACE) {
            let is_retained = namespace
                .meta
                .annotation(labels::RETAIN_NAMESPACE)
                .is_some();
            let is_left = self
                .seen
                .is_absent(&kinds::MANAGED_CLUSTER.named(&namespace.meta.name));
            if is_left && !is_retained && !namespace.meta.is_deleting() {
                self.delete_if_vacant(&namespace.meta.name).await?;
            }
        }
        results.into_iter().collect()
    }

    async fn register(&self, managed: &ManagedCluster) -> Result<()> {
        let (name, meta) = (managed.name(), &managed.metadata);
        self.ensure(&Object::namespace(name).label(labels::CLUSTER_NAMESPACE, name))
            .await?;

        let deployment = self.seen.named::<ClusterDeployment>(name);
        let cloud = deployment.and_then(|it| platform::named(it.spec.platform.first()?.0));
        let mut wanted = json!({"name": name});
        for (key, detected) in [
            ("cloud", cloud.map(|it| it.label)),
            ("vendor", managed.version().map(|_| "OpenShift")),
        ] {
            if managed.is_available() && meta.label(key) == Some(labels::AUTO_DETECT) {
                wanted[key] = detected.unwrap_or("Other").into();
            }
        }
        self.patch(&managed.id(), json!({"metadata": {"labels": wanted}}))
            .await?;
        if managed.status.conditions.get(ocm::AVAILABLE).is_none() {
            self.mark(managed, false, None).await?;
        }
        // A pool's cluster has the set of its pool.
        match (
            deployment.filter(|it| it.pool().is_none()),
            meta.cluster_set(),
        ) {
            (Some(deployment), Some(set)) => self.follow_set(deployment, set).await,
            _ => Ok(()),
        }
    }

    /// Conditional, since what was seen of the ManagedCluster may be older than a move of both.
    async fn follow_set(&self, deployment: &ClusterDeployment, set: &str) -> Result<()> {
        if deployment.metadata.cluster_set() == Some(set) {
            return Ok(());
        }
        let version = &deployment.metadata.resource_version;
        let patch =
            json!({"metadata": {"resourceVersion": version, "labels": {labels::CLUSTER_SET: set}}});
        self.hub.patch(&deployment.id(), patch).await.map(drop)
    }

    /// It reads afresh, since a new cluster of the same name may have come meanwhile.
    async fn delete_if_vacant(&self, name: &str) -> Result<()> {
        let holders = [
            kinds::CLUSTER_DEPLOYMENT,
            kinds::HOSTED_CLUSTER,
            kinds::CLUSTER_ADDON,
        ];
        if holders
            .iter()
            .any(|kind| self.seen.live_in(*kind, name).next().is_some())
        {
            return Ok(());
        }
        let (namespace, managed) = (
            kinds::NAMESPACE.named(name),
            kinds::MANAGED_CLUSTER.named(name),
        );
        let lists = holders.map(|kind| Read::from(Query::all(kind).within(name)));
        let reads = lists
            .into_iter()
            .chain([namespace.clone().into(), managed.clone().into()]);
        let now = self.hub.snapshot(reads).await?;
        let is_vacant = holders
            .iter()
            .all(|kind| now.all_live(*kind).next().is_none());
        match now
            .live(&namespace)
            .filter(|_| is_vacant && now.is_absent(&managed))
        {
            Some(live) if live.meta.label(labels::CLUSTER_NAMESPACE).is_some() => {
                self.hub.delete(&namespace, &live.meta).await
            }
            _ => Ok(()),
        }
    }
}
