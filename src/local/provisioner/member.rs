//! What deployed and hosted clusters share: a control plane, or the simulation of one.

use std::{sync::PoisonError, time::Duration};

use serde_json::json;

use super::pass::{LIMIT_VARIABLE, MANAGER, Pass};
use crate::{
    api::{Id, Meta, core::Secret, kinds, labels, release::Version},
    error::Result,
    hub::Limits,
    local::{binaries::kubernetes_minor, plane::Plane},
};

/// What a control plane says of itself.
pub struct Health {
    pub release: Version,
    pub kubernetes: String,
    pub url: String,
}

impl Health {
    pub fn simulated(release: Version) -> Self {
        Self {
            kubernetes: format!("v1.{}.0", kubernetes_minor(&release)),
            url: String::new(),
            release,
        }
    }
}

pub fn is_simulated(owner: &Meta) -> bool {
    owner.annotation(labels::FAKE_CLUSTER) == Some("true")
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

    /// For a new cluster: takes a place for it or, if there is none, marks it as simulated for good.
    /// Returns whether it has a place.
    pub async fn place(&self, id: &Id, plane: &Plane) -> Result<bool> {
        if self.admit(plane).is_ok() {
            return Ok(true);
        }
        let mark = json!({"metadata": {"annotations": {labels::FAKE_CLUSTER: "true"}}});
        self.patch(id, mark).await.map(|()| false)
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
}
