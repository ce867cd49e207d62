//! What deployed and hosted clusters share: a control plane, and what ACM reports of it.

use std::{sync::PoisonError, time::Duration};

use itertools::Itertools;
use serde_json::{Value, json};

use super::pass::{LIMIT_VARIABLE, MANAGER, Pass, condition};
use crate::{
    api::{
        Id, Meta, Object,
        core::Secret,
        hive::ClusterImageSet,
        kinds, labels, ocm,
        ocm::ManagedCluster,
        release::{Version, is_one_step},
    },
    error::Result,
    hub::Limits,
    local::plane::Plane,
};

/// What a control plane says of itself.
pub struct Health {
    pub release: Version,
    pub kubernetes: String,
    pub url: String,
}

fn kubeconfig_id(owner: &Meta) -> Id {
    kinds::SECRET.id(&owner.namespace, format!("{}-admin-kubeconfig", owner.name))
}

impl Pass {
    pub fn plane(&self, owner: &Meta) -> Plane {
        self.provisioner.local.member(&owner.name, &owner.uid)
    }

    /// Takes one of the places for running clusters, or says why there is none.
    pub fn admit(&self, plane: &Plane) -> Result<(), String> {
        let mut admitted = self
            .provisioner
            .admitted
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let limit = self.provisioner.limit;
        if admitted.len() >= limit && !admitted.contains(&plane.directory) {
            return Err(format!(
                "the local hub runs {limit} clusters at most: hibernate one, or restart it with a higher {LIMIT_VARIABLE}"
            ));
        }
        admitted.insert(plane.directory.clone());
        Ok(())
    }

    pub fn release_place(&self, plane: &Plane) {
        self.provisioner
            .admitted
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(&plane.directory);
    }

    pub async fn destroy(&self, plane: &Plane) -> Result<()> {
        plane.destroy().await?;
        self.release_place(plane);
        Ok(())
    }

    /// `None` unless it answers, as ready, now.
    pub async fn health(&self, plane: &Plane) -> Result<Option<Health>> {
        let Some(record) = plane.record()? else {
            return Ok(None);
        };
        let limits = Limits::lasting(Duration::from_secs(15));
        let kubernetes = plane.answering(limits, &self.hub.events).await;
        Ok(kubernetes.map(|kubernetes| Health {
            url: record.url(),
            release: record.release,
            kubernetes,
        }))
    }

    /// Stores the plane's kubeconfig beside its owner, and returns the Secret's name.
    pub async fn publish_kubeconfig(&self, plane: &Plane, owner: &Meta) -> Result<String> {
        let id = kubeconfig_id(owner);
        let kubeconfig = plane.kubeconfig()?;
        let stored = self
            .hub
            .get::<Secret>(&id.namespace, &id.name)
            .await?
            .and_then(|secret| secret.text("kubeconfig"));
        if stored.as_ref() != Some(&kubeconfig) {
            self.hub
                .put(
                    MANAGER,
                    &Secret::object(id.clone(), "Opaque", [("kubeconfig", kubeconfig)]),
                )
                .await?;
        }
        Ok(id.name)
    }

    pub async fn withdraw_kubeconfig(&self, owner: &Meta) -> Result<()> {
        self.hub.delete_if_present(&kubeconfig_id(owner)).await
    }

    /// Later releases of its minor and the next, as far as the hub has image sets for them.
    pub fn updates(&self, from: &Version) -> Vec<(Version, &str)> {
        let releases = self
            .seen
            .all::<ClusterImageSet>()
            .filter_map(|set| Some((set.version()?, set.spec.release_image.as_str())));
        releases
            .filter(|(version, _)| is_one_step(from, version))
            .sorted()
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
        self.mark(managed, health).await?;
        self.show_availability(managed, health).await
    }

    /// Sets the taint and the labels that ACM keeps.
    async fn mark(&self, managed: &ManagedCluster, health: Option<&Health>) -> Result<()> {
        let id = managed.id();
        let taint = json!({"key": labels::UNREACHABLE, "effect": "NoSelect"});
        let stated = self
            .seen
            .live(&id)
            .map(|live| live.to_json()["spec"]["taints"].take())
            .unwrap_or_default();
        let mut taints: Vec<Value> = stated.as_array().cloned().unwrap_or_default();
        taints.retain(|other| other["key"] != taint["key"]);
        if health.is_none() {
            taints.push(taint);
        }
        let mut patch = json!({"metadata": {"labels": {}}, "spec": {"taints": (!taints.is_empty()).then_some(taints)}});
        if managed.metadata.cluster_set().is_none() {
            patch["metadata"]["labels"][labels::CLUSTER_SET] = ocm::DEFAULT_SET.into();
        }
        if let Some(Health { release, .. }) = health {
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
        health: Option<&Health>,
    ) -> Result<()> {
        let id = managed.id();
        let joined = condition(ocm::JOINED, "True", "ManagedClusterJoined", "");
        let Some(Health {
            release,
            kubernetes,
            ..
        }) = health
        else {
            let lost = condition(
                ocm::AVAILABLE,
                "Unknown",
                "ManagedClusterLeaseUpdateStopped",
                "its control plane does not answer",
            );
            let has_joined = managed.status.conditions.is_true(ocm::JOINED);
            return if has_joined {
                self.set_status(&id, json!({"conditions": [joined, lost]}))
                    .await
            } else {
                Ok(())
            };
        };
        self.inform(managed.name(), release, kubernetes).await?;
        let claims = [
            (ocm::VERSION_CLAIM, release.to_string()),
            ("kubeversion.open-cluster-management.io", kubernetes.clone()),
        ];
        let status = json!({
            "conditions": [joined, condition(ocm::AVAILABLE, "True", "ManagedClusterAvailable", "")],
            "version": {"kubernetes": kubernetes},
            "clusterClaims": claims.map(|(name, value)| json!({"name": name, "value": value})),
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
