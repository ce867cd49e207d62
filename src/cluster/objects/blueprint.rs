//! All that is needed to build an entry's objects, and the objects that every kind of entry has
//! alike.

use serde::Serialize;

use super::{
    found_names::SecretNames,
    group::marked,
    ids::{Revision, SecretRole},
};
use crate::{
    api::{
        Id, Kind, Object, Snapshot, core::Secret, kinds, labels, release::Release, specs,
        specs::Ref,
    },
    cluster::{
        parts::NamedPool,
        spec::{Entry, Fleet, Group},
    },
};

pub struct Blueprint<'a> {
    pub fleet: &'a Fleet,
    pub group: &'a Group,
    pub entry: &'a Entry,
    /// Of the object that stands for the entry.
    pub id: Id,
    pub release: Release,
    /// The ACM credential that the entry names, if it could be read.
    pub credential: Option<&'a Secret>,
    /// The `NAMESPACE/NAME` of the template that it starts from.
    pub template: Option<String>,
    /// ExternalSecret, in the version that the hub serves.
    pub external_secret: Kind,
    /// The name of the hub's own ManagedCluster.
    pub hosting_cluster: &'a str,
    /// Whether Secrets that would hold a credential are withheld.
    pub offline: bool,
    /// Which of a pool's install-configs it is. Only another name has Hive replace the spares.
    pub revision: Revision,
    pub secret_names: &'a SecretNames,
    /// Whether the cluster exists and names a private key, which Hive never lets it drop.
    pub names_private_key: bool,
    /// Whether the cluster names a Secret with its cloud's CA, if it exists.
    pub names_certificates: Option<bool>,
    /// Where the Secrets that the entry names are looked up.
    pub hub: &'a Snapshot,
    pub working_namespace: &'a str,
}

impl Blueprint<'_> {
    pub(super) fn secret_name(&self, role: SecretRole) -> String {
        match role {
            SecretRole::InstallConfig => self.revision.name(self.entry),
            _ => self.secret_names.name(self.entry, role),
        }
    }

    pub fn secret(&self, role: SecretRole) -> Id {
        kinds::SECRET.id(&self.id.namespace, self.secret_name(role))
    }

    pub(super) fn secret_ref(&self, role: SecretRole) -> Ref {
        Ref::to(self.secret_name(role))
    }

    /// Marks an object as the entry's, and gives it the entry's patch.
    pub(super) fn own(&self, mut object: Object) -> Object {
        if let Some(patch) = self.entry.patch(object.id.kind) {
            json_patch::merge(&mut object.body, &patch.body);
        }
        marked(self.group, object)
            .label(labels::ENTRY, &self.entry.name)
            .from(&self.entry.origin)
    }

    pub(super) fn object(&self, id: Id, spec: &impl Serialize) -> Object {
        self.own(Object::with_spec(id, spec))
    }

    /// Gives an object the labels of the entry's clusters, and their set.
    pub(super) fn in_set(&self, object: Object) -> Object {
        object
            .labels(&self.entry.labels)
            .label(labels::CLUSTER_SET, &self.group.name)
    }

    pub(super) fn protect(&self, object: Object) -> Object {
        match self.entry.protected {
            Some(is_protected) => object.annotate(labels::PROTECTED, &is_protected.to_string()),
            None => object,
        }
    }

    /// Marks the object of one of `machinePools`, which `--prune` may take by itself.
    pub(super) fn named(&self, pool: &NamedPool, object: Object) -> Object {
        object
            .label(labels::MACHINE_POOL, &pool.name)
            .from(&pool.origin)
    }

    fn with_template(&self, object: Object) -> Object {
        match &self.template {
            Some(template) => object.annotate(labels::FIRST_TEMPLATE, template),
            None => object,
        }
    }

    /// The object that stands for the entry, with its labels and the record of what it started
    /// from.
    pub(super) fn primary(&self, spec: &impl Serialize, secrets: &[Object]) -> Object {
        let mut object = self.protect(self.in_set(self.object(self.id.clone(), spec)));
        if self.release.version.major > 0 {
            object = object.annotate(labels::VERSION, &self.release.version.to_string());
        }
        if let Some(record) = self.entry.defaults_record() {
            object = object.annotate(labels::DEFAULTS, &record);
        }
        let needs = [
            kinds::CLUSTER_SET.named(&self.group.name),
            kinds::CLUSTER_IMAGE_SET.named(&self.release.image_set),
        ];
        self.with_template(object)
            .after(needs)
            .after(secrets.iter().map(|secret| secret.id.clone()))
    }

    /// The namespace that ACM gives each cluster, named after it.
    pub(super) fn namespace(&self) -> Object {
        self.own(Object::namespace(&self.entry.name))
    }

    /// It follows the cluster's own object, so that a refused cluster leaves no record behind.
    pub(super) fn managed_cluster(&self) -> Object {
        self.in_set(self.registration(&self.entry.name))
            .after([self.id.clone()])
    }

    /// A ManagedCluster without its set, which a claim's cluster gets from ACM.
    pub fn registration(&self, name: &str) -> Object {
        let spec = specs::ManagedCluster {
            hub_accepts_client: true,
        };
        let object = self.object(kinds::MANAGED_CLUSTER.named(name), &spec);
        self.with_template(object).labels(&self.entry.labels)
    }

    pub(super) fn addon_config(&self) -> Object {
        self.object(
            kinds::KLUSTERLET_ADDON_CONFIG.named(&self.entry.name),
            &specs::KlusterletAddonConfig::ALL_ON,
        )
    }
}
