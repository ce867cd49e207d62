//! Where each installer finds an entry's install manifests.

use itertools::Itertools;

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, manifests_id},
    secrets::{OPAQUE, Secrets},
};
use crate::{
    api::{
        core::{ConfigMap, Secret},
        labels,
        specs::Ref,
    },
    cluster::spec::Form,
};

impl Blueprint<'_> {
    /// All that a single cluster refers to.
    pub(super) fn inputs(&self) -> Secrets {
        let mut secrets = self.secrets();
        self.add_loans(&mut secrets);
        self.add_manifests(&mut secrets);
        secrets
    }

    pub(super) fn manifests_ref(&self) -> Option<Ref> {
        (!self.entry.manifests.is_empty()).then(|| self.secret_ref(SecretRole::InstallManifests))
    }

    /// Offline they are withheld like any Secret, whatever holds them.
    fn add_manifests(&self, secrets: &mut Secrets) {
        let Some(id) = manifests_id(self.entry, &self.id.namespace) else {
            return;
        };
        if self.offline {
            return secrets.withheld.push(id);
        }
        let files = self
            .entry
            .manifests
            .iter()
            .map(|file| (&*file.name, &*file.text));
        let object = match self.entry.form {
            Form::Deployment(_) | Form::Pool(_) => {
                Secret::object(id, OPAQUE, files.map(|(name, text)| (name, text.into())))
            }
            Form::BareMetal(_) => {
                ConfigMap::object(id, files).annotate(labels::CONFIDENTIAL, "true")
            }
            Form::Hosted(_) => {
                let stream = files.map(|(_, text)| text).join("\n---\n");
                ConfigMap::object(id, [("config", &*stream)]).annotate(labels::CONFIDENTIAL, "true")
            }
        };
        secrets.objects.push(self.own(object));
    }
}
