//! A fingerprint of an entry that may be stored and shown.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    settings::Installation,
    spec::{Entry, Form, Pool, SecretSource},
};
use crate::api::{Labels, release::Wanted, specs::to_json};

#[derive(Serialize)]
struct Digested<'a> {
    kind: &'a str,
    cloud: &'a str,
    version: &'a Wanted,
    template: Option<&'a str>,
    labels: Labels,
    secrets: Value,
    attempts: Option<u32>,
    limits: Option<[Option<u32>; 4]>,
    inventory: Option<&'a [String]>,
    settings: Value,
    /// A file that holds a Secret counts only by its name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    manifests: Vec<(&'a str, Option<&'a str>)>,
}

impl Entry {
    /// The SHA-256 of its settings, without its name, its claims, and any password or login that
    /// they hold.
    pub fn settings_digest(&self) -> String {
        let mut labels = self.labels.clone();
        labels.retain(|key, value| key != "name" || *value != self.name);
        let limits = |pool: &Pool| {
            [
                pool.size,
                pool.running_count,
                pool.max_size,
                pool.max_concurrent,
            ]
        };
        let mut settings = match &self.form {
            Form::Deployment(installation) => nameless(installation),
            Form::Pool(pool) => nameless(&pool.installation),
            Form::Hosted(hosting) => to_json(hosting),
            Form::BareMetal(site) => site.fixed_settings(),
        };
        drop_logins(&mut settings);
        let digested = Digested {
            kind: self.kind().name,
            cloud: self.cloud.name,
            version: &self.version,
            template: self.template.as_deref(),
            labels,
            secrets: match &self.secrets {
                SecretSource::Credential(it) => to_json(&(&it.namespace, &it.name)),
                SecretSource::Store(paths) => to_json(paths),
            },
            attempts: self
                .installation()
                .map(|installation| installation.attempts),
            limits: self.pool().map(limits),
            inventory: self.pool().map(|pool| pool.inventory.as_slice()),
            settings,
            manifests: self
                .manifests
                .iter()
                .map(|file| (&*file.name, (!file.holds_secret()).then_some(&*file.text)))
                .collect(),
        };
        hex::encode(Sha256::digest(to_json(&digested).to_string()))
    }
}

fn nameless(installation: &Installation) -> Value {
    let mut document = installation.document();
    if let Some(Value::Object(metadata)) = document.get_mut("metadata") {
        metadata.remove("name");
    }
    document
}

/// At any depth, since settings that only pass through may hold them too.
fn drop_logins(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !is_login_key(key));
            fields.values_mut().for_each(drop_logins);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_logins),
        Value::String(text) => {
            if let Some((scheme, rest)) = text.split_once("://")
                && let Some((_, address)) = rest.rsplit_once('@')
            {
                *text = format!("{scheme}://{address}");
            }
        }
        _ => {}
    }
}

fn is_login_key(key: &str) -> bool {
    matches!(key, "user" | "username" | "pullSecret") || key.to_lowercase().contains("password")
}
