//! Credentials that are known, in each form that a message may quote them in.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::shape;
use crate::{error::Origin, yaml, yaml::Node};

/// Anything shorter would be found in every message.
const SHORTEST: usize = 3;
/// Anything shorter is hidden only where it is a whole word.
const DISTINCT: usize = 8;
/// How far to look into documents that are the values of documents.
const DEEPEST: usize = 3;
/// The parts of a login that are the same for everyone, or that the cluster's own spec shows.
const PUBLIC_KEYS: [&str; 7] = [
    "type",
    "region",
    "project_id",
    "universe_domain",
    "auth_uri",
    "token_uri",
    "auth_provider_x509_cert_url",
];

/// Has no `Debug`, so that it cannot slip into a message.
#[derive(Default)]
pub struct Redactor {
    values: BTreeSet<String>,
}

impl Redactor {
    /// Takes in every value of a Secret, as the API has it.
    pub fn learn(&mut self, secret: &Value) {
        for encoded in secret["data"].as_object().into_iter().flatten() {
            let encoded = encoded.1.as_str().unwrap_or_default();
            let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            self.add(encoded);
            self.add_with_parts(&String::from_utf8_lossy(&bytes), 0);
        }
    }

    /// `text` without the values that are known, and without whatever has the shape of a
    /// credential.
    pub fn redact(&self, text: &str) -> String {
        let mut spans = shape::credentials(text);
        for value in &self.values {
            for (start, _) in text.match_indices(value) {
                let end = start + value.len();
                let is_in_a_word = text[..start].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if value.len() >= DISTINCT || !is_in_a_word {
                    spans.push(start..end);
                }
            }
        }
        shape::hide(text, spans).into_owned()
    }

    /// Forgets the values that `text` does not hold.
    pub fn narrowed_to(mut self, text: &str) -> Self {
        self.values.retain(|value| text.contains(value));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn add(&mut self, value: &str) {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'-')
            .remove(b'.')
            .remove(b'_')
            .remove(b'~');
        if value.trim().len() < SHORTEST {
            return;
        }
        let escaped = value.escape_debug().to_string().replace("\\'", "'");
        self.values.extend([
            value.to_owned(),
            value.trim().to_owned(),
            escaped.replace('\\', "\\\\").replace('"', "\\\""),
            escaped,
            utf8_percent_encode(value, RESERVED).to_string(),
            percent_decode_str(value).decode_utf8_lossy().into_owned(),
            BASE64_STANDARD.encode(value),
        ]);
    }

    fn add_with_parts(&mut self, text: &str, depth: usize) {
        self.add(text);
        self.add_shaped(text);
        match document(text).filter(|_| depth < DEEPEST) {
            // An install-config, a kubeconfig or the installer's record of a cluster is mostly
            // settings, which a log must be free to name.
            Some(settings)
                if settings
                    .get("apiVersion")
                    .or(settings.get("infraID"))
                    .is_some() =>
            {
                self.add_secret_settings(&settings, depth)
            }
            Some(login) => self.add_leaves("", &login, depth),
            None => self.add_lines(text),
        }
    }

    /// Such as the password in a proxy's URL.
    fn add_shaped(&mut self, text: &str) {
        for span in shape::credentials(text) {
            self.add(&text[span]);
        }
    }

    fn add_lines(&mut self, text: &str) {
        for line in text.lines() {
            self.add(line);
            if let Some((key, value)) = line.split_once('=')
                && !PUBLIC_KEYS.contains(&key.trim())
            {
                self.add(value.trim_matches([' ', '"', '\'']));
            }
        }
    }

    fn add_leaves(&mut self, key: &str, node: &Node, depth: usize) {
        if let Some(text) = node.as_text().filter(|_| !PUBLIC_KEYS.contains(&key)) {
            self.add_with_parts(text, depth + 1);
            if key == "auth" {
                self.add_registry_login(text);
            }
        }
        for field in node.fields() {
            self.add_leaves(&field.key, &field.node, depth);
        }
        for item in node.items() {
            self.add_leaves(key, item, depth);
        }
    }

    fn add_secret_settings(&mut self, node: &Node, depth: usize) {
        for field in node.fields() {
            if shape::secrecy(&field.key).is_some() {
                self.add_leaves(&field.key, &field.node, depth);
            } else {
                self.add_secret_settings(&field.node, depth);
            }
        }
        for item in node.items() {
            self.add_secret_settings(item, depth);
        }
    }

    /// A pull secret's `auth` is `user:password` in base64.
    fn add_registry_login(&mut self, auth: &str) {
        let bytes = BASE64_STANDARD.decode(auth).unwrap_or_default();
        let login = String::from_utf8_lossy(&bytes);
        if let Some((_, password)) = login.split_once(':') {
            self.add(&login);
            self.add(password);
        }
    }
}

/// `text` as JSON or YAML, if it is a map.
fn document(text: &str) -> Option<Node> {
    let source = Origin {
        file: "a Secret",
        line: 0,
    };
    let [only] = yaml::parse(text, &source).ok()?.try_into().ok()?;
    Some(only).filter(Node::is_map)
}
