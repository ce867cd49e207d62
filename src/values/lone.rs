//! One entry that stands in no values file, and may still take settings from the hub.

use super::{credential, layers::Values};
use crate::{
    api::{core::Secret, templates::Topology},
    platform::Cloud,
    schema::Review,
    yaml::Node,
};

#[derive(Clone)]
pub struct LoneEntry(pub(super) Node);

impl LoneEntry {
    pub fn template(&self) -> Option<&str> {
        self.0.text("template")
    }

    pub fn platform(&self) -> Option<&str> {
        let mut paths = ["platform", "install_config.platform"].into_iter();
        let first = paths.find_map(|path| self.0.at(path)?.fields().first())?;
        Some(&first.key)
    }

    pub fn credentials(&self) -> Option<&str> {
        self.0.text("credentials")
    }

    /// Whether it names a path in the secret store.
    pub fn uses_the_store(&self) -> bool {
        let mut fields = self.0.fields().iter();
        fields.any(|field| field.key.ends_with("KeyPath"))
    }

    /// Names the credential, and fills the entry's gaps from its settings.
    pub fn borrow_from(&mut self, secret: &Secret, cloud: &Cloud, topology: Topology) {
        let name = secret.metadata.name.as_str();
        self.0.default_at(&["credentials"], &name.into());
        credential::lend_settings(secret, cloud, topology, &mut self.0);
    }

    /// The values of a file that lists only this entry, in the group `set`.
    pub fn into_values(self, set: &str, topology: Topology, review: &mut Review) -> Option<Values> {
        Values::single(set, topology, self.0, review)
    }
}
