//! What an entry may state beside the cluster itself: further machines, files, Secrets and patches.

use serde::Serialize;
use serde_json::Value;

use crate::{
    api::{Id, Labels, Scale, kinds, specs::Taint},
    error::Origin,
};

/// What may change of a pool of machines while it runs.
#[derive(Serialize)]
pub struct Machines {
    pub scale: Scale,
    /// Of its nodes.
    pub labels: Labels,
    pub taints: Vec<Taint>,
}

impl Machines {
    /// Whether it is no more than a number.
    pub fn is_plain(&self) -> bool {
        self.scale.fixed().is_some() && self.labels.is_empty() && self.taints.is_empty()
    }
}

/// One of an entry's `machinePools`.
pub struct NamedPool {
    pub name: String,
    pub origin: Origin,
    pub machines: Machines,
    pub architecture: String,
    /// `spec.platform.<name>` of its MachinePool or NodePool.
    pub platform: Value,
}

/// One file of `installManifests`. It has no `Debug`, since it may hold a credential.
pub struct ManifestFile {
    pub name: String,
    pub text: String,
    /// The kind of each of its objects, with its line.
    pub kinds: Vec<(String, Origin)>,
    /// Whether it has the cluster sign its service accounts' tokens as an issuer of the user's.
    pub names_issuer: bool,
}

impl ManifestFile {
    pub fn holds_secret(&self) -> bool {
        self.kinds
            .iter()
            .any(|(kind, _)| kind == kinds::SECRET.name)
    }
}

/// A Secret on the hub, in the working namespace unless it names another.
pub struct SecretName {
    pub namespace: Option<String>,
    pub name: String,
    pub origin: Origin,
}

impl SecretName {
    pub fn id(&self, working_namespace: &str) -> Id {
        kinds::SECRET.id(
            self.namespace.as_deref().unwrap_or(working_namespace),
            &self.name,
        )
    }
}

/// A JSON merge patch for each of the entry's objects of one kind.
pub struct Patch {
    pub kind: &'static str,
    pub body: Value,
    pub origin: Origin,
}
