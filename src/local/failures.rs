//! Failures that a user has staged on the local hub, to rehearse what follows from them.

use serde_json::Value;

use crate::{
    api::{Id, Object, Snapshot, core::ConfigMap, kinds},
    error::Result,
    hub::Hub,
};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Failure {
    Install,
    Upgrade,
    Heartbeat,
}

/// What a staged failure gives as its cause.
pub const CAUSE: &str = "this failure was staged";

/// Holds a failure for each name of a cluster or a pool.
pub fn id() -> Id {
    kinds::CONFIG_MAP.id("kube-public", "acm-provision-failures")
}

/// That of the first of the names that has one.
pub fn staged<'a>(hub: &Snapshot, names: impl IntoIterator<Item = &'a str>) -> Option<Failure> {
    let id = id();
    let all = &hub.get::<ConfigMap>(&id.namespace, &id.name)?.data;
    names
        .into_iter()
        .find_map(|name| all.get(name)?.parse().ok())
}

/// Stages a failure for `name` in place of any other, or clears it.
pub async fn stage(hub: &Hub, name: &str, failure: Option<Failure>) -> Result<()> {
    let mut object = Object::new(id(), Value::Null);
    match hub.create(&object).await {
        Err(error) if !error.is_conflict() => return Err(error),
        _ => {}
    }
    object.set(&["data", name], failure.map(|it| it.to_string()));
    hub.patch(&object.id, object.body).await.map(drop)
}

pub async fn clear_all(hub: &Hub) -> Result<()> {
    hub.delete_if_present(&id()).await
}
