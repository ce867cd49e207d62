//! The `spec` of each kind that we write. The views beside this folder are for reading.
//!
//! An object's text is hashed into an annotation, so a field that appears or goes rewrites it on
//! every hub.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::object::{Id, Object};

/// Settings by their key, as they were stated.
pub type Fields = Map<String, Value>;

/// One of our own structs as JSON. Their keys are all text, so this cannot fail.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

impl Object {
    pub fn with_spec(id: Id, spec: &impl Serialize) -> Self {
        let mut object = Self::new(id, Value::Null);
        object.set(&["spec"], to_json(spec));
        object
    }
}

/// Declares structs that are only written, with their keys in camel case.
macro_rules! specs {
    ($($item:item)*) => {$(
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

mod hive;
mod hypershift;
mod ocm;
mod siteconfig;

pub use hive::*;
pub use hypershift::*;
pub use ocm::*;
pub use siteconfig::*;

/// A map of one key, the name of a platform.
pub type ByCloud<T> = BTreeMap<&'static str, T>;

specs! {
    pub struct Ref {
        pub name: String,
    }

    pub struct KindRef<'a> {
        pub kind: &'a str,
        pub name: &'a str,
    }
}

impl Ref {
    pub fn to(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

// External Secrets.
specs! {
    pub struct ExternalSecret<'a> {
        pub refresh_interval: &'a str,
        pub secret_store_ref: KindRef<'a>,
        pub data: Vec<StoredValue<'a>>,
        pub target: SecretTarget<'a>,
    }

    pub struct StoredValue<'a> {
        pub secret_key: String,
        pub remote_ref: RemoteRef<'a>,
    }

    pub struct RemoteRef<'a> {
        pub key: &'a str,
        pub property: &'a str,
    }

    pub struct SecretTarget<'a> {
        pub name: &'a str,
        pub creation_policy: &'a str,
        pub template: SecretTemplate<'a>,
    }

    pub struct SecretTemplate<'a> {
        pub r#type: &'a str,
        pub data: BTreeMap<&'a str, String>,
    }
}

// Kubernetes.
specs! {
    pub struct PolicyRule<'a> {
        pub api_groups: &'a [&'a str],
        pub resources: &'a [&'a str],
        pub verbs: &'a [&'a str],
    }
}
