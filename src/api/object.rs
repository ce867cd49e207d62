//! An object as we want it to be.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Kind, kinds};
use crate::error::Origin;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub kind: Kind,
    /// Empty for a cluster-scoped kind.
    pub namespace: String,
    pub name: String,
}

impl Kind {
    /// An object of this kind. A cluster-scoped kind ignores `namespace`.
    pub fn id(self, namespace: &str, name: impl Into<String>) -> Id {
        Id {
            kind: self,
            namespace: if self.namespaced {
                namespace.into()
            } else {
                String::new()
            },
            name: name.into(),
        }
    }

    /// The object of this kind that shares its name with its namespace, as a cluster's objects do.
    pub fn named(self, name: &str) -> Id {
        self.id(name, name)
    }
}

impl Id {
    /// The Namespace that holds it.
    pub fn home(&self) -> Option<Id> {
        self.kind
            .namespaced
            .then(|| kinds::NAMESPACE.named(&self.namespace))
    }

    /// `NAMESPACE/NAME`, or the name alone.
    pub fn path(&self) -> String {
        if self.kind.namespaced {
            format!("{}/{}", self.namespace, self.name)
        } else {
            self.name.clone()
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind.name, self.path())
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What to do when the object is on the hub already.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Policy {
    /// If it is not ours, apply our fields beside its owner's, unforced.
    #[default]
    Share,
    /// If it is not ours, leave it as it is.
    Leave,
    /// If it is not ours, make it ours.
    Adopt,
    /// Leave it even if it is ours: it is only a starting point.
    Seed,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub id: Id,
    pub body: Value,
    pub origin: Option<Origin>,
    /// What must be applied first, beside its Namespace and its CRD.
    pub after: Vec<Id>,
    pub policy: Policy,
    pub forced: Vec<Forced>,
}

/// A value that is written before the apply, which removes only what nobody else owns. Null
/// removes the field.
#[derive(Clone, Debug)]
pub struct Forced {
    pub path: Vec<String>,
    pub value: Value,
}

impl Object {
    /// Completes `fields` with the type, name and namespace of `id`.
    pub fn new(id: Id, fields: Value) -> Self {
        let mut object = Self {
            id,
            body: fields,
            origin: None,
            after: Vec::new(),
            policy: Policy::default(),
            forced: Vec::new(),
        };
        object.set(&["apiVersion"], object.id.kind.api_version());
        object.set(&["kind"], object.id.kind.name);
        object.set(&["metadata", "name"], object.id.name.clone());
        if object.id.kind.namespaced {
            object.set(&["metadata", "namespace"], object.id.namespace.clone());
        }
        object
    }

    pub fn namespace(name: &str) -> Self {
        Self::new(kinds::NAMESPACE.named(name), Value::Null).policy(Policy::Leave)
    }

    /// Sets the value at a path of keys, making maps on the way.
    pub fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let place = path.iter().fold(&mut self.body, |parent, key| {
            if !parent.is_object() {
                *parent = Value::Object(Map::new());
            }
            &mut parent[key]
        });
        *place = value.into();
    }

    pub fn rename(&mut self, name: &str) {
        self.id.name = name.into();
        self.set(&["metadata", "name"], name);
    }

    pub fn force(&mut self, path: &[&str], value: Value) {
        let path = path.iter().map(ToString::to_string).collect();
        self.forced.push(Forced { path, value });
    }

    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.set(&["metadata", "labels", key], value);
        self
    }

    pub fn labels<'a>(self, labels: impl IntoIterator<Item = (&'a String, &'a String)>) -> Self {
        labels
            .into_iter()
            .fold(self, |object, (key, value)| object.label(key, value))
    }

    pub fn annotate(mut self, key: &str, value: &str) -> Self {
        self.set(&["metadata", "annotations", key], value);
        self
    }

    pub fn after(mut self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.after.extend(ids);
        self
    }

    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    pub fn from(mut self, origin: &Origin) -> Self {
        self.origin = Some(origin.clone());
        self
    }
}

/// Whether `live` is `desired`, plus whatever the server or a controller added.
pub fn includes(live: &Value, desired: &Value) -> bool {
    match (live, desired) {
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .all(|(key, value)| includes(&live[key], value)),
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len() && live.iter().zip(items).all(|(a, b)| includes(a, b))
        }
        _ => live == desired,
    }
}

/// Puts `value` at a JSON pointer whose parent exists, or removes what is there. Returns that.
pub fn swap_at(document: &mut Value, pointer: &str, value: Option<Value>) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    let parent = document.pointer_mut(parent)?.as_object_mut()?;
    match value {
        Some(value) => parent.insert(key.into(), value),
        None => parent.remove(key),
    }
}

/// The first value that both have and that differs: its path, and what `live` has there.
pub fn contradiction<'a>(live: &'a Value, stated: &Value) -> Option<(String, &'a Value)> {
    let is_blank = |it: &Value| it.is_null() || it == "";
    match (live, stated) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().find_map(|(key, value)| {
            let (below, found) = contradiction(&live[key], value)?;
            Some((format!(".{key}{below}"), found))
        }),
        (Value::Array(had), Value::Array(items)) => {
            let differs = |(a, b)| contradiction(a, b).is_some();
            let is_other = had.len() != items.len() || had.iter().zip(items).any(differs);
            is_other.then(|| (String::new(), live))
        }
        _ => {
            (live != stated && !is_blank(live) && !is_blank(stated)).then(|| (String::new(), live))
        }
    }
}
