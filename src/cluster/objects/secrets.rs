//! An entry's Secrets: copies from an ACM credential, or ExternalSecrets on the store.

use std::collections::BTreeMap;

use super::{blueprint::Blueprint, ids::SecretRole};
use crate::{
    api::{Id, Object, core::Secret, credential, specs, specs::Fields},
    cluster::spec::{Entry, Form, SecretSource},
    platform::{Certificate, Login},
};

pub(super) const OPAQUE: &str = "Opaque";

pub const PULL_SECRET_PATH: &str = "openshiftPullSecret";
pub const PRIVATE_KEY_PATH: &str = "privatekey";

/// Where the store keeps it, unless an entry says otherwise.
pub fn default_path(name: &str) -> String {
    format!("secret/data/hub/{name}")
}

/// All but the install-config. A Secret whose content the credential lacks is left out.
#[derive(Default)]
pub struct Secrets {
    pub objects: Vec<Object>,
    /// Those that were not built offline, because they would hold a credential.
    pub withheld: Vec<Id>,
    /// Whether the nodes are sure to get no SSH key.
    pub keyless: bool,
}

/// One Secret, and where either source keeps its content.
pub(super) struct Recipe {
    role: SecretRole,
    secret_type: &'static str,
    /// The entry's key for its path in the store.
    path_key: &'static str,
    default_path: &'static str,
    items: Vec<Item>,
}

struct Item {
    key: &'static str,
    in_credential: &'static str,
    in_store: &'static str,
}

impl Recipe {
    fn pull_secret() -> Self {
        Self {
            role: SecretRole::PullSecret,
            secret_type: "kubernetes.io/dockerconfigjson",
            path_key: credential::PULL_SECRET_PATH,
            default_path: PULL_SECRET_PATH,
            items: vec![Item {
                key: ".dockerconfigjson",
                in_credential: credential::PULL_SECRET,
                in_store: "content",
            }],
        }
    }

    fn private_key() -> Self {
        Self {
            role: SecretRole::SshPrivateKey,
            secret_type: OPAQUE,
            path_key: credential::SSH_KEY_PATH,
            default_path: PRIVATE_KEY_PATH,
            items: vec![Item {
                key: "ssh-privatekey",
                in_credential: credential::PRIVATE_KEY,
                in_store: "content",
            }],
        }
    }

    pub(super) fn login(login: &Login, role: SecretRole) -> Self {
        let item = |&(key, in_store)| Item {
            key,
            in_credential: key,
            in_store,
        };
        Self {
            role,
            secret_type: OPAQUE,
            path_key: login.path_key,
            default_path: login.default_path,
            items: login.keys.iter().map(item).collect(),
        }
    }

    fn certificates(login: &Login) -> Option<Self> {
        let Certificate { key, file, .. } = login.certificate.filter(|it| it.is_required)?;
        Some(Self {
            items: vec![Item {
                key: file,
                in_credential: key,
                in_store: key,
            }],
            ..Self::login(login, SecretRole::Certificates)
        })
    }

    /// Those that an entry cannot do without.
    fn required(entry: &Entry) -> Vec<Self> {
        let mut recipes = vec![Self::pull_secret()];
        if let Some(installation) = entry.installation().filter(|it| it.platform.needs_login()) {
            let login = &installation.cloud.login;
            recipes.push(Self::login(login, SecretRole::CloudLogin));
            recipes.extend(Self::certificates(login));
        }
        recipes
    }

    fn copied(&self, blueprint: &Blueprint) -> Option<Object> {
        let mut data = Vec::new();
        for item in &self.items {
            data.push((item.key, blueprint.credential?.text(item.in_credential)?));
        }
        let secret = Secret::object(blueprint.secret(self.role), self.secret_type, data);
        Some(blueprint.own(secret))
    }

    fn stored(&self, blueprint: &Blueprint) -> Object {
        let mut template = BTreeMap::new();
        for (index, item) in self.items.iter().enumerate() {
            template.insert(item.key, format!("{{{{ .value{index} | toString }}}}"));
        }
        self.external(blueprint, template)
    }

    /// `template` gives each key's content, in which item N is `.valueN`.
    pub(super) fn external(
        &self,
        blueprint: &Blueprint,
        template: BTreeMap<&str, String>,
    ) -> Object {
        let (store, path) = (&blueprint.fleet.store, self.path(blueprint.entry));
        let name = blueprint.secret_name(self.role);
        let mut data = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            data.push(specs::StoredValue {
                secret_key: format!("value{index}"),
                remote_ref: specs::RemoteRef {
                    key: &path,
                    property: item.in_store,
                },
            });
        }
        let spec = specs::ExternalSecret {
            refresh_interval: "24h0m0s",
            secret_store_ref: specs::KindRef {
                kind: &store.kind,
                name: &store.name,
            },
            data,
            target: specs::SecretTarget {
                name: &name,
                creation_policy: "Owner",
                template: specs::SecretTemplate {
                    r#type: self.secret_type,
                    data: template,
                },
            },
        };
        blueprint.object(
            blueprint.external_secret.id(&blueprint.id.namespace, &name),
            &spec,
        )
    }

    fn path(&self, entry: &Entry) -> String {
        if let SecretSource::Store(paths) = &entry.secrets
            && let Some(stated) = paths.get(self.path_key)
        {
            return stated.clone();
        }
        default_path(self.default_path)
    }
}

/// The keys that the entry's ACM credential must have.
pub fn required_keys(entry: &Entry) -> Vec<&'static str> {
    let items = Recipe::required(entry)
        .into_iter()
        .flat_map(|recipe| recipe.items);
    items.map(|item| item.in_credential).collect()
}

impl Blueprint<'_> {
    pub(super) fn in_credential(&self, key: &str) -> Option<String> {
        self.credential?.text(key)
    }

    pub(super) fn public_key(&self) -> Option<String> {
        let stated = self.entry.ssh_key().map(String::from);
        stated.or_else(|| self.in_credential(credential::PUBLIC_KEY))
    }

    pub(super) fn trust_bundle(&self) -> Option<String> {
        let lent = || {
            self.in_credential(credential::TRUST_BUNDLE)
                .filter(|_| self.entry.may_have_trust_bundle())
        };
        self.entry.trust_bundle().map(String::from).or_else(lent)
    }

    /// The nodes trust the bundle anyway. The operators, which also pull from the mirror that the
    /// release is on, trust it only under this policy.
    pub(super) fn widen_trust(&self, install_config: &mut Fields) {
        if self.entry.release_image.is_some()
            && install_config.contains_key(credential::TRUST_BUNDLE)
        {
            install_config
                .entry("additionalTrustBundlePolicy")
                .or_insert("Always".into());
        }
    }

    /// A cloud that may do without a CA gets the credential's, or else the cluster's own bundle,
    /// which Hive's pods would not trust otherwise.
    fn optional_ca(&self, login: &Login) -> Option<(&'static str, String)> {
        let Certificate { key, file, .. } = login.certificate.filter(|it| !it.is_required)?;
        let text = self.in_credential(key).or_else(|| self.trust_bundle());
        Some((
            file,
            text.filter(|it| !it.is_empty() && self.names_certificates != Some(false))?,
        ))
    }

    pub(super) fn has_certificates(&self, login: &Login) -> bool {
        login.certificate.is_some_and(|it| it.is_required)
            || self.names_certificates == Some(true)
            || self.optional_ca(login).is_some()
    }

    /// Hive gathers the logs of a failed install with it, and fails the install if it is named and
    /// missing. So the store's is named only where there is reason to think that it exists. Only a
    /// ClusterDeployment has a field for one.
    pub(super) fn has_private_key(&self) -> bool {
        let exists = match &self.entry.secrets {
            SecretSource::Store(paths) => {
                self.names_private_key
                    || self.entry.ssh_key().is_some()
                    || paths.contains_key(credential::SSH_KEY_PATH)
            }
            SecretSource::Credential { .. } => {
                self.credential.is_none() || self.in_credential(credential::PRIVATE_KEY).is_some()
            }
        };
        exists && matches!(self.entry.form, Form::Deployment(_))
    }

    pub(super) fn secrets(&self) -> Secrets {
        let mut recipes = Recipe::required(self.entry);
        if self.has_private_key() {
            recipes.push(Recipe::private_key());
        }
        let credential_lacks_key = self.credential.is_some() && self.public_key().is_none();
        let mut secrets = Secrets {
            keyless: self.entry.is_keyless() || credential_lacks_key,
            ..Secrets::default()
        };
        for recipe in recipes {
            match self.entry.secrets {
                SecretSource::Store(_) => secrets.objects.push(recipe.stored(self)),
                _ if self.offline => secrets.withheld.push(self.secret(recipe.role)),
                _ => secrets.objects.extend(recipe.copied(self)),
            }
        }
        if let Some(ca) = self
            .entry
            .installation()
            .and_then(|it| self.optional_ca(&it.cloud.login))
        {
            secrets.objects.push(self.own(Secret::object(
                self.secret(SecretRole::Certificates),
                OPAQUE,
                [ca],
            )));
        }
        secrets
    }
}
