//! What every piece of the provisioner's work has at hand.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{Id, Meta, Object, Snapshot, includes, release::Version},
    error::{Error, Result},
    hub::Hub,
    local::{hub::LocalHub, plane::Plane},
};

/// Names how many clusters may run at once. The provisioner reads it when it starts.
pub const LIMIT_VARIABLE: &str = "ACM_PROVISION_LOCAL_CLUSTERS";
pub const MANAGER: &str = "acm-provision-local";
/// The reason of a condition that says why a control plane does not start.
pub const START_FAILED: &str = "StartFailed";

pub struct Provisioner {
    pub local: LocalHub,
    pub hub: Hub,
    pub limit: usize,
    /// The planes that hold one of the places.
    pub admitted: Mutex<HashSet<PathBuf>>,
    /// The releases that clusters are offered, beside those of the hub's image sets.
    pub releases: Vec<Version>,
}

impl Provisioner {
    /// Past `limit`, clusters are simulated.
    pub fn new(local: LocalHub, hub: Hub, limit: usize, releases: Vec<Version>) -> Arc<Self> {
        let is_awake = |plane: &Plane| matches!(plane.record(), Ok(Some(record)) if record.awake);
        let awake = local.members().into_iter().filter(is_awake);
        let admitted = Mutex::new(awake.map(|plane| plane.directory).collect());
        Arc::new(Self {
            local,
            hub,
            limit,
            admitted,
            releases,
        })
    }

    pub fn pass(self: &Arc<Self>, seen: Snapshot) -> Pass {
        Pass {
            provisioner: self.clone(),
            hub: self.hub.clone(),
            seen,
        }
    }
}

/// The provisioner, and the hub as it was when a piece of work began.
pub struct Pass {
    pub provisioner: Arc<Provisioner>,
    pub hub: Hub,
    pub seen: Snapshot,
}

impl Pass {
    /// Whether the object exists, and lacks something of `patch`.
    pub fn lacks(&self, id: &Id, patch: &Value) -> bool {
        self.seen
            .live(id)
            .is_some_and(|live| !includes(&live.to_json(), patch))
    }

    pub async fn patch(&self, id: &Id, patch: Value) -> Result<()> {
        if self.lacks(id, &patch) {
            self.hub.patch(id, patch).await.map(drop)
        } else {
            Ok(())
        }
    }

    /// Applies the object, unless it is there as it is wanted.
    pub async fn ensure(&self, object: &Object) -> Result<()> {
        if self.seen.live(&object.id).is_none() || self.lacks(&object.id, &object.body) {
            self.hub.put(MANAGER, object).await?;
        }
        Ok(())
    }

    pub async fn set_status(&self, id: &Id, status: Value) -> Result<()> {
        if self.lacks(id, &json!({"status": status})) {
            self.hub.patch_status(id, timed(status)).await.map(drop)
        } else {
            Ok(())
        }
    }

    /// Adds or removes a finalizer of ours, and leaves the others.
    pub async fn hold(&self, id: &Id, meta: &Meta, finalizer: &str, held: bool) -> Result<()> {
        if meta.finalizers.iter().any(|name| name == finalizer) == held {
            return Ok(());
        }
        let others = meta
            .finalizers
            .iter()
            .map(String::as_str)
            .filter(|name| *name != finalizer);
        let finalizers: Vec<_> = others.chain(held.then_some(finalizer)).collect();
        self.hub
            .patch(id, json!({"metadata": {"finalizers": finalizers, "resourceVersion": meta.resource_version}}))
            .await
            .map(drop)
    }
}

pub fn condition(name: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": message})
}

/// A status whose conditions say when they were written, as upstream's CRDs require.
pub fn timed(mut status: Value) -> Value {
    let conditions = status.get_mut("conditions").and_then(Value::as_array_mut);
    for condition in conditions.into_iter().flatten() {
        condition["lastTransitionTime"] = format!("{:.0}", Timestamp::now()).into();
    }
    status
}

/// Has Kubernetes delete an object along with `owner`.
pub fn owned_by(owner: &Id, uid: &str) -> Value {
    let kind = owner.kind;
    let reference = json!({"apiVersion": kind.api_version(), "kind": kind.name, "name": owner.name, "uid": uid, "controller": true});
    json!({"metadata": {"ownerReferences": [reference]}})
}

pub fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}

/// With its remedy, for a condition's message.
pub fn one_line(error: &Error) -> String {
    error.to_string().replace("\n  ", ". ")
}
