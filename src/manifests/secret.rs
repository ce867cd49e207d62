//! A Secret's manifest. Only `data` and `stringData` are ever masked, so a value that a slip has
//! put anywhere else must be refused before something prints it. No message here quotes a value,
//! nor a key that may be one.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::tidy::OF_THE_SERVER;
use crate::{
    error::Finding,
    text::near_miss,
    yaml::{Field, Node},
};

const VALUE_KEYS: [&str; 2] = ["data", "stringData"];
const KEYS: [&str; 7] = [
    "apiVersion",
    "kind",
    "metadata",
    "type",
    "immutable",
    "data",
    "stringData",
];
/// Beside those that the server sets.
const METADATA_KEYS: [&str; 7] = [
    "name",
    "generateName",
    "namespace",
    "labels",
    "annotations",
    "finalizers",
    "ownerReferences",
];

/// A Secret whose `kind` or `apiVersion` is wrong. Operators have kinds of that name too, which
/// have a `spec`.
pub fn in_disguise(node: &Node, api_version: &str, kind: &str) -> Option<Finding> {
    let is_custom = api_version.contains('.') && !api_version.contains(".k8s.io/");
    let has_values = VALUE_KEYS.iter().any(|key| node.get(key).is_some());
    if is_custom && node.get("spec").is_some() && !has_values {
        return None;
    }
    let is_named_alike = kind.len() < 9 && near_miss(kind, ["Secret"]).is_some();
    let has_string_data = !is_custom && node.get("stringData").is_some();
    let wrong = if kind == "Secret" {
        "apiVersion"
    } else {
        "kind"
    };
    (is_named_alike || has_string_data).then(|| {
        node.origin_of(wrong).finding(
            format!("this looks like a Secret, but its {wrong} is not that of one"),
            "Write `apiVersion: v1` and `kind: Secret`. Other kinds have no `stringData`.",
        )
    })
}

pub fn check(secret: &Node, findings: &mut Vec<Finding>) {
    check_keys(secret, "a Secret", &KEYS, findings);
    if let Some(metadata) = secret.get("metadata") {
        let known = [&METADATA_KEYS[..], &OF_THE_SERVER].concat();
        check_keys(metadata, "metadata", &known, findings);
    }
    let is_word = |text: &str| !text.contains(char::is_whitespace);
    if let Some(stated) = secret
        .at("type")
        .filter(|node| !node.as_text().is_some_and(is_word))
    {
        let remedy = "Write one such as Opaque, and put values under `stringData`.";
        findings.push(stated.origin.finding("type is not valid", remedy));
    }
    if let Some(stated) = secret
        .at("immutable")
        .filter(|node| node.as_flag().is_none())
    {
        findings.push(
            stated
                .origin
                .finding("immutable is not valid", "Write true or false."),
        );
    }
    for section in VALUE_KEYS {
        let Some(values) = secret.at(section) else {
            continue;
        };
        if !values.is_map() {
            findings.push(values.origin.finding(
                format!("{section} must be a map"),
                "Write one `key: value` a line, with a space after the colon and without dashes.",
            ));
        }
        findings.extend(
            values
                .fields()
                .iter()
                .filter_map(|field| check_value(section, field)),
        );
    }
}

fn check_keys(map: &Node, place: &str, known: &[&str], findings: &mut Vec<Finding>) {
    for field in map.fields() {
        let key = field.key.as_str();
        if known.contains(&key) {
            continue;
        }
        let remedy = match near_miss(key, known.iter().copied()) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None if VALUE_KEYS.contains(&key) => "Indent it as far as `metadata`.".into(),
            None => "Indent a Secret's values under `stringData`.".into(),
        };
        // A value that has lost its key stands alone.
        let problem = if is_key(key) && !field.node.is_null() {
            format!("`{key}` is not a key of {place}")
        } else {
            format!("this is not a key of {place}")
        };
        findings.push(field.node.origin.finding(problem, remedy));
    }
}

fn check_value(section: &str, Field { key, node, .. }: &Field) -> Option<Finding> {
    if !is_key(key) {
        return Some(node.origin.finding(
            format!("a key in {section} has a character that a Secret's keys cannot have"),
            "Put a space after the colon. A key has only letters, digits, `-`, `_` and `.`.",
        ));
    }
    let (problem, remedy) = match node.to_json() {
        Value::String(text) if section == "data" && !is_base64(&text) => {
            ("is not base64", "Encode it, or move it to stringData.")
        }
        Value::String(_) | Value::Null => return None,
        _ => ("is not a string", "Put the value in quotes."),
    };
    Some(
        node.origin
            .finding(format!("`{key}` in {section} {problem}"), remedy),
    )
}

fn is_key(text: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (1..=253).contains(&text.len()) && text.bytes().all(fits)
}

fn is_base64(text: &str) -> bool {
    BASE64_STANDARD
        .decode(text.replace(['\n', '\r'], ""))
        .is_ok()
}

/// Drops the line breaks that `base64` writes, as the server does.
pub fn tidy_base64(body: &mut Value) {
    let Some(Value::Object(data)) = body.get_mut("data") else {
        return;
    };
    for value in data.values_mut() {
        if let Value::String(text) = value {
            text.retain(|character| !matches!(character, '\n' | '\r'));
        }
    }
}
