//! The shape that all typed views of live objects share.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Id, Kind, labels};

pub type Labels = BTreeMap<String, String>;

/// Declares structs that read a part of an object and pass over the rest. Whatever is absent is the
/// default.
macro_rules! views {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        pub struct $name { $($(#[$field_attribute])* pub $field: $type),* }
    )*};
}
pub(in crate::api) use views;

/// Names the view of a kind that has this spec and status.
macro_rules! resources {
    ($($name:ident = $kind:ident($spec:ty, $status:ty);)*) => {$(
        pub type $name = $crate::api::Resource<$spec, $status>;
        impl $crate::api::View for $name {
            const KIND: $crate::api::Kind = $crate::api::kinds::$kind;
        }
    )*};
}
pub(super) use resources;

pub trait View: DeserializeOwned + Clone + Send + Sync + 'static {
    const KIND: Kind;
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resource<Spec: Default, Status: Default> {
    pub metadata: Meta,
    pub spec: Spec,
    pub status: Status,
}

impl<Spec: Default, Status: Default> Resource<Spec, Status>
where
    Self: View,
{
    pub fn id(&self) -> Id {
        Self::KIND.id(&self.metadata.namespace, &self.metadata.name)
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }
}

views! {
    Meta {
        name: String,
        namespace: String,
        uid: String,
        resource_version: String,
        generation: i64,
        labels: Labels,
        annotations: Labels,
        finalizers: Vec<String>,
        creation_timestamp: Option<Timestamp>,
        deletion_timestamp: Option<Timestamp>,
    }

    #[derive(Serialize)]
    Condition {
        #[serde(rename = "type")]
        name: String,
        status: String,
        reason: String,
        #[serde(deserialize_with = "without_credentials")]
        message: String,
        #[serde(skip_serializing)]
        observed_generation: Option<i64>,
    }
}

impl Meta {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    /// Either mark will do, so that one taken away is drift like any other.
    pub fn is_ours(&self) -> bool {
        let signed = |key| {
            self.annotation(key)
                .is_some_and(|hash| !hash.starts_with(labels::SHARED))
        };
        self.label(labels::MANAGED) == Some("true")
            || signed(labels::FLEET_HASH)
            || signed(labels::MANIFEST_HASH)
    }

    /// Whether we may remove it. What a manifest defines is never removed.
    pub fn is_removable(&self) -> bool {
        self.is_ours() && self.annotation(labels::MANIFEST_HASH).is_none()
    }

    /// Whether another tool made the cluster or pool, be it ours by now or not.
    pub fn is_adopted(&self) -> bool {
        !self.is_ours() || self.annotation(labels::ADOPTED).is_some()
    }

    pub fn is_detached(&self) -> bool {
        self.annotation(labels::DETACHED) == Some("true")
    }

    pub fn fleet(&self) -> Option<&str> {
        self.label(labels::FLEET)
    }

    pub fn group(&self) -> Option<&str> {
        self.label(labels::GROUP)
    }

    /// The name of the cluster or pool that we made it for.
    pub fn entry(&self) -> Option<&str> {
        self.label(labels::ENTRY)
    }

    /// Hive reads the annotation with Go's `ParseBool`. We heed it on every kind of cluster.
    pub fn is_protected(&self) -> bool {
        matches!(
            self.annotation(labels::PROTECTED),
            Some("true" | "True" | "TRUE" | "t" | "T" | "1")
        )
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn cluster_set(&self) -> Option<&str> {
        self.label(labels::CLUSTER_SET)
            .filter(|set| !set.is_empty())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[schemars(!default)]
pub struct NameRef {
    pub name: String,
}

impl NameRef {
    pub fn get(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }
}

/// Controllers quote what they were given. Since no view holds it, nothing can show it.
pub(super) fn without_credentials<'de, D: serde::Deserializer<'de>>(
    message: D,
) -> Result<String, D::Error> {
    let message = String::deserialize(message)?;
    Ok(match crate::redact::foreign(&message) {
        std::borrow::Cow::Owned(redacted) => redacted,
        std::borrow::Cow::Borrowed(_) => message,
    })
}

impl Condition {
    pub fn cause(&self) -> String {
        match (self.reason.as_str(), self.message.trim()) {
            ("", "") => format!("{} is {}", self.name, self.status),
            ("", only) | (only, "") => only.into(),
            (reason, message) => format!("{reason}: {message}"),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Option<Vec<Condition>>")]
pub struct Conditions(pub Vec<Condition>);

impl From<Option<Vec<Condition>>> for Conditions {
    fn from(conditions: Option<Vec<Condition>>) -> Self {
        Self(conditions.unwrap_or_default())
    }
}

impl Conditions {
    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    pub fn if_true(&self, name: &str) -> Option<&Condition> {
        self.get(name)
            .filter(|condition| condition.status == "True")
    }

    pub fn if_false(&self, name: &str) -> Option<&Condition> {
        self.get(name)
            .filter(|condition| condition.status == "False")
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.if_true(name).is_some()
    }
}
