//! What a cluster's agent tells the hub, and what ACM makes of that.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    member::Health,
    pass::{MANAGER, Pass, condition},
};
use crate::{
    api::{
        Object,
        hive::ClusterImageSet,
        kinds, labels, ocm,
        ocm::ManagedCluster,
        release::{Release, Version, is_one_step},
    },
    error::Result,
    local::failures::{self, Failure},
};

#[derive(Clone, Copy)]
pub(super) struct Heartbeat<'a> {
    pub kubernetes: &'a str,
    /// Only OpenShift has one.
    pub release: Option<&'a Version>,
}

impl Pass {
    /// Later releases of its minor and the next, with their images.
    pub fn updates(&self, from: &Version) -> Vec<(Version, String)> {
        let sets = self.seen.all::<ClusterImageSet>();
        let of_sets = sets.filter_map(|set| Some((set.version()?, set.spec.release_image.clone())));
        let public = self
            .provisioner
            .releases
            .iter()
            .cloned()
            .map(Release::public);
        of_sets
            .chain(public.map(|release| (release.version, release.image)))
            .filter(|(version, _)| is_one_step(from, version))
            .sorted_by(|a, b| a.0.cmp(&b.0))
            .dedup_by(|a, b| a.0 == b.0)
            .collect()
    }

    /// Tells the cluster's ManagedCluster, if it has one, what its agent would.
    pub async fn report(&self, name: &str, health: Option<&Health>) -> Result<()> {
        let Some(managed) = self
            .seen
            .named::<ManagedCluster>(name)
            .filter(|managed| !managed.metadata.is_deleting())
        else {
            return Ok(());
        };
        let heartbeat = health.map(|it| Heartbeat {
            kubernetes: &it.kubernetes,
            release: Some(&it.release),
        });
        self.hear(managed, heartbeat).await
    }

    pub(super) async fn hear(
        &self,
        managed: &ManagedCluster,
        heartbeat: Option<Heartbeat<'_>>,
    ) -> Result<()> {
        let is_silenced =
            failures::staged(&self.seen, [managed.name()]) == Some(Failure::Heartbeat);
        let heartbeat = heartbeat.filter(|_| !is_silenced);
        self.mark(
            managed,
            heartbeat.is_some(),
            heartbeat.and_then(|it| it.release),
        )
        .await?;
        self.show_availability(managed, heartbeat).await
    }

    /// Sets the taint and the labels that ACM keeps.
    pub(super) async fn mark(
        &self,
        managed: &ManagedCluster,
        is_up: bool,
        release: Option<&Version>,
    ) -> Result<()> {
        let id = managed.id();
        let taint = json!({"key": labels::UNREACHABLE, "effect": "NoSelect"});
        let stated = self
            .seen
            .live(&id)
            .map(|live| live.to_json()["spec"]["taints"].take())
            .unwrap_or_default();
        let mut taints: Vec<Value> = stated.as_array().cloned().unwrap_or_default();
        taints.retain(|other| other["key"] != taint["key"]);
        if !is_up {
            taints.push(taint);
        }
        let mut patch = json!({"metadata": {"labels": {}}, "spec": {"taints": (!taints.is_empty()).then_some(taints)}});
        if managed.metadata.cluster_set().is_none() {
            patch["metadata"]["labels"][labels::CLUSTER_SET] = ocm::DEFAULT_SET.into();
        }
        if let Some(release) = release {
            let forms = [
                ("", release.to_string()),
                ("-major", release.major.to_string()),
                (
                    "-major-minor",
                    format!("{}.{}", release.major, release.minor),
                ),
            ];
            for (suffix, text) in forms {
                patch["metadata"]["labels"][format!("{}{suffix}", labels::OPENSHIFT_VERSION)] =
                    text.into();
            }
        }
        if self.lacks(&id, &patch) {
            patch["metadata"]["resourceVersion"] =
                managed.metadata.resource_version.as_str().into();
            self.hub.patch(&id, patch).await?;
        }
        Ok(())
    }

    async fn show_availability(
        &self,
        managed: &ManagedCluster,
        heartbeat: Option<Heartbeat<'_>>,
    ) -> Result<()> {
        let id = managed.id();
        let joined = condition(ocm::JOINED, "True", "ManagedClusterJoined", "");
        let Some(Heartbeat {
            release,
            kubernetes,
        }) = heartbeat
        else {
            let lost = condition(
                ocm::AVAILABLE,
                "Unknown",
                "ManagedClusterLeaseUpdateStopped",
                "its agent has stopped renewing its lease",
            );
            let has_joined = managed.status.conditions.is_true(ocm::JOINED);
            return if has_joined {
                self.set_status(&id, json!({"conditions": [joined, lost]}))
                    .await
            } else {
                Ok(())
            };
        };
        let mut claims = vec![(
            "kubeversion.open-cluster-management.io",
            kubernetes.to_owned(),
        )];
        if let Some(release) = release {
            self.inform(managed.name(), release, kubernetes).await?;
            claims.insert(0, (ocm::VERSION_CLAIM, release.to_string()));
        }
        let status = json!({
            "conditions": [joined, condition(ocm::AVAILABLE, "True", "ManagedClusterAvailable", "")],
            "version": {"kubernetes": kubernetes},
            "clusterClaims": claims.iter().map(|(name, value)| json!({"name": name, "value": value})).collect_vec(),
        });
        self.set_status(&id, status).await
    }

    async fn inform(&self, name: &str, release: &Version, kubernetes: &str) -> Result<()> {
        let id = kinds::CLUSTER_INFO.named(name);
        let updates = self.updates(release);
        let channel = format!("stable-{}.{}", release.major, release.minor + 1);
        let status = json!({"version": kubernetes, "kubeVendor": "OpenShift", "distributionInfo": {"type": "OCP", "ocp": {
            "version": release,
            "desiredVersion": release,
            "channel": channel,
            "availableUpdates": updates.iter().map(|(version, _)| version).collect_vec(),
            "versionAvailableUpdates": updates.iter().map(|(version, image)| json!({"version": version, "image": image})).collect_vec(),
        }}});
        if self.seen.live(&id).is_some() {
            return self.set_status(&id, status).await;
        }
        if self
            .hub
            .get_live(&kinds::NAMESPACE.named(name))
            .await?
            .is_none()
        {
            self.hub.put(MANAGER, &Object::namespace(name)).await?;
        }
        self.hub
            .put(MANAGER, &Object::new(id.clone(), json!({"spec": {}})))
            .await?;
        self.hub.patch_status(&id, status).await.map(drop)
    }
}
