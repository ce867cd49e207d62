//! What a hub says of itself, in two ConfigMaps that every user may read.

use serde_json::json;

use super::Hub;
use crate::{
    api::{Id, Object, core::ConfigMap, kinds},
    error::{Result, unless_forbidden},
};

const NAMESPACE: &str = "kube-public";
const BOOTSTRAP: &str = "acm-provision";
const REHEARSAL: &str = "acm-provision-rehearsal";
const SYSTEM_NAMESPACE: &str = "systemNamespace";

/// The record that `bootstrap` leaves.
pub fn id() -> Id {
    kinds::CONFIG_MAP.id(NAMESPACE, BOOTSTRAP)
}

pub fn fill(record: &mut Object, system_namespace: &str) {
    record.set(&["data", SYSTEM_NAMESPACE], system_namespace);
}

/// Marks a hub whose clusters are in no cloud, and so need no credentials.
pub fn rehearsal_mark() -> Object {
    Object::new(
        kinds::CONFIG_MAP.id(NAMESPACE, REHEARSAL),
        json!({"data": {"cloud": "none"}}),
    )
}

impl Hub {
    async fn public_record(&self, name: &str) -> Result<Option<ConfigMap>> {
        Ok(unless_forbidden(self.get(NAMESPACE, name).await)?.flatten())
    }

    pub async fn recorded_system_namespace(&self) -> Result<Option<String>> {
        Ok(self
            .public_record(BOOTSTRAP)
            .await?
            .and_then(|mut record| record.data.remove(SYSTEM_NAMESPACE)))
    }

    pub async fn needs_credentials(&self) -> Result<bool> {
        Ok(self.public_record(REHEARSAL).await?.is_none())
    }
}
