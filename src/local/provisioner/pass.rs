//! What every piece of the provisioner's work has at hand.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::{
    api::{Id, Meta, Snapshot, includes},
    error::{Error, Result},
    hub::Hub,
    local::hub::LocalHub,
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

    pub async fn set_status(&self, id: &Id, status: Value) -> Result<()> {
        if self.lacks(id, &json!({"status": status})) {
            self.hub.patch_status(id, status).await.map(drop)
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

pub fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}

/// With its remedy, for a condition's message.
pub fn one_line(error: &Error) -> String {
    error.to_string().replace("\n  ", ". ")
}
