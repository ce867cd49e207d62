//! The system namespace, in which a manifest lands unless it names another.

use crate::api::{Object, Policy};

pub const DEFAULT_NAMESPACE: &str = "acm-provision-system";

/// Adds the system namespace if something lands in it and nothing defines it.
pub fn with_namespace(mut objects: Vec<Object>, name: &str) -> Vec<Object> {
    let namespace = Object::namespace(name).policy(Policy::Seed);
    if objects.iter().any(|object| object.id.namespace == name)
        && objects.iter().all(|object| object.id != namespace.id)
    {
        objects.insert(0, namespace);
    }
    objects
}
