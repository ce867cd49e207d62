//! Kubernetes' own kinds.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Id, Kind, Labels, Meta, Object, View, kinds};
use crate::redact::Redactor;

/// Has no `Debug`, so that it cannot slip into a message.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Secret {
    pub metadata: Meta,
    data: BTreeMap<String, Option<String>>,
}

impl Secret {
    /// The text under `key`, unless it is missing or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(self.data.get(key)?.as_ref()?).ok()?;
        String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.trim().is_empty())
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.data.keys().map(String::as_str)
    }

    pub fn object<'a>(
        id: Id,
        secret_type: &str,
        data: impl IntoIterator<Item = (&'a str, String)>,
    ) -> Object {
        let data: Map<_, _> = data
            .into_iter()
            .map(|(key, text)| (key.into(), BASE64_STANDARD.encode(text).into()))
            .collect();
        let mut secret = Object::new(id, json!({"type": secret_type}));
        secret.set(&["data"], data);
        secret
    }

    /// Moves a Secret's `stringData` into `data`, as the server would, so that it compares with
    /// what is stored.
    pub fn fold_string_data(body: &mut Value) {
        let Some(fields) = body.as_object_mut() else {
            return;
        };
        let Some(Value::Object(strings)) = fields.remove("stringData") else {
            return;
        };
        let mut data = fields
            .get("data")
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        data.extend(strings.into_iter().map(|(key, text)| {
            (
                key,
                BASE64_STANDARD.encode(text.as_str().unwrap_or("")).into(),
            )
        }));
        fields.insert("data".into(), data.into());
    }

    /// `message` without any value of the Secret `body`: encoded, decoded, or a part of it.
    pub fn redact(body: &Value, message: &str) -> String {
        let mut redactor = Redactor::default();
        redactor.learn(body);
        redactor.redact(message)
    }
}

impl View for Secret {
    const KIND: Kind = kinds::SECRET;
}

super::resource::views! {
    ConfigMap { metadata: Meta, data: Labels }
}

impl ConfigMap {
    pub fn object<'a>(id: Id, data: impl IntoIterator<Item = (&'a str, &'a str)>) -> Object {
        let mut object = Object::new(id, Value::Null);
        object.set(&["data"], Value::from_iter(data));
        object
    }
}

impl View for ConfigMap {
    const KIND: Kind = kinds::CONFIG_MAP;
}

/// A quantity such as `1000m` or `32Gi` as a number.
pub fn quantity(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(|last: char| last.is_ascii_alphabetic());
    let scale = match &text[digits.len()..] {
        "" => 1.0,
        "n" => 1e-9,
        "u" => 1e-6,
        "m" => 1e-3,
        suffix => {
            let (base, units) = if suffix.ends_with('i') {
                (1024f64, "KMGTPE")
            } else {
                (1000f64, "kMGTPE")
            };
            let unit = Some(suffix.trim_end_matches('i')).filter(|unit| unit.len() == 1)?;
            base.powi(units.find(unit)? as i32 + 1)
        }
    };
    Some(digits.parse::<f64>().ok()? * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_with_their_suffix() {
        let read = ["1000m", "2Ki", "1.5k", "1e3", "3", "1Zi", "m", ""].map(quantity);
        assert_eq!(
            read,
            [
                Some(1.0),
                Some(2048.0),
                Some(1500.0),
                Some(1000.0),
                Some(3.0),
                None,
                None,
                None
            ]
        );
    }

    #[test]
    fn every_form_of_a_secret_value_is_redacted() {
        let secret = Secret::object(
            kinds::SECRET.id("a", "b"),
            "Opaque",
            [("k", "user: me\npassword: hunter2\n".into())],
        );
        let message = format!(
            "{} or hunter2 or \"user: me\\npassword: hunter2\\n\"",
            secret.body["data"]["k"]
        );
        assert_eq!(
            Secret::redact(&secret.body, &message),
            "\"***\" or *** or \"***\""
        );
    }
}
