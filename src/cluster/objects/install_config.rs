//! The Secret that holds an install-config, with what the entry's credential or the store adds to
//! it.

use serde::Deserialize;
use serde_json::Value;

use super::{
    blueprint::Blueprint,
    ids::SecretRole,
    secrets::{OPAQUE, Recipe},
};
use crate::{
    api::{Id, Object, core::Secret, credential, hive::INSTALL_CONFIG_KEY},
    cluster::{
        settings::{Installation, holds_login},
        spec::SecretSource,
    },
    error::{Finding, Origin},
    yaml,
};

pub enum InstallConfigSecret {
    /// A Secret, or an ExternalSecret if the store fills in a login.
    Built(Object),
    /// Offline, since it would hold a credential.
    Withheld(Id),
    /// It cannot be built without showing a password.
    Refused(Finding),
}

impl InstallConfigSecret {
    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Built(object) => Some(object),
            Self::Withheld(_) | Self::Refused(_) => None,
        }
    }
}

/// The keys of a cloud's login in an install-config, each with what the store replaces. Users' text
/// cannot hold `{{`.
const SLOTS: [(&str, &str); 2] = [
    ("user", "{{ .value0 | toString | toJson }}"),
    ("password", "{{ .value1 | toString | toJson }}"),
];

/// What the cloud's logins in an install-config have come to.
#[derive(Default)]
struct Logins {
    has_slots: bool,
    has_password: bool,
}

impl Blueprint<'_> {
    pub(super) fn install_config(&self, installation: &Installation) -> InstallConfigSecret {
        let mut document = installation.document();
        self.lend_settings(installation, &mut document);
        let logins = self.fill_in_logins(installation, &mut document);
        let has_proxy_login = credential::PROXY_KEYS
            .iter()
            .any(|key| holds_login(&document["proxy"][key]));
        let holds_credential = logins.has_password || has_proxy_login;
        let id = self.secret(SecretRole::InstallConfig);
        if holds_credential && logins.has_slots {
            return InstallConfigSecret::Refused(self.entry.origin.finding(
                "a password in the values file would end up in an ExternalSecret, which is no secret",
                "Use `credentials` for this entry.",
            ));
        }
        if holds_credential && self.offline {
            return InstallConfigSecret::Withheld(id);
        }
        let text = yaml::to_string(&document);
        InstallConfigSecret::Built(if logins.has_slots {
            let recipe = Recipe::login(&installation.cloud.login, SecretRole::InstallConfig);
            recipe.external(self, [(INSTALL_CONFIG_KEY, with_bare_slots(text))].into())
        } else {
            self.own(Secret::object(id, OPAQUE, [(INSTALL_CONFIG_KEY, text)]))
        })
    }

    /// The credential's SSH key, proxy and trust bundle, where the entry has none.
    fn lend_settings(&self, installation: &Installation, document: &mut Value) {
        if let Some(key) = self.public_key() {
            document["sshKey"] = key.into();
        }
        if installation.config.proxy.is_none() {
            for key in credential::PROXY_KEYS {
                if let Some(value) = self.in_credential(key) {
                    document["proxy"][key] = value.into();
                }
            }
        }
        if let Some(bundle) = self.trust_bundle()
            && let Some(fields) = document.as_object_mut()
        {
            fields.insert(credential::TRUST_BUNDLE.into(), bundle.into());
            self.widen_trust(fields);
        }
    }

    fn fill_in_logins(&self, installation: &Installation, document: &mut Value) -> Logins {
        let uses_store = matches!(self.entry.secrets, SecretSource::Store(_));
        let in_credential = installation.cloud.login.keys;
        let mut logins = Logins::default();
        for login in installation.logins_in(document) {
            for ((key, slot), (credential_key, _)) in SLOTS.into_iter().zip(in_credential) {
                let is_stated = login.get(key).is_some_and(|value| *value != "");
                if !is_stated && uses_store {
                    login.insert(key.into(), slot.into());
                    logins.has_slots = true;
                    continue;
                }
                if !is_stated {
                    let value = self.in_credential(credential_key).unwrap_or_default();
                    login.insert(key.into(), value.into());
                }
                logins.has_password |= key == "password";
            }
        }
        logins
    }
}

/// The store's values come with quotes of their own.
fn with_bare_slots(mut text: String) -> String {
    for (_, slot) in SLOTS {
        text = text.replace(yaml::to_string(&slot.into()).trim_end(), slot);
    }
    text
}

/// The install-config in a Secret or an ExternalSecret, without the cloud's logins.
pub fn settings_in(holder: &Value, installation: &Installation) -> Option<Value> {
    let template = &holder["spec"]["target"]["template"]["data"][INSTALL_CONFIG_KEY];
    let mut text = match template.as_str() {
        Some(template) => template.to_owned(),
        None => Secret::deserialize(holder).ok()?.text(INSTALL_CONFIG_KEY)?,
    };
    for (_, slot) in SLOTS {
        text = text.replace(slot, "stored");
    }
    let documents = yaml::parse(&text, &Origin::whole(INSTALL_CONFIG_KEY)).ok()?;
    let mut settings = documents.first()?.to_json();
    for login in installation.logins_in(&mut settings) {
        login.retain(|key, _| SLOTS.iter().all(|(name, _)| name != key));
    }
    Some(settings)
}
