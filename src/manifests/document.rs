//! One object as a file has it, checked as far as that needs no knowledge of its kind.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::{
    api::{core::Secret, kinds, labels},
    error::{Finding, Origin},
    yaml::Node,
};

#[derive(Clone)]
pub struct Document {
    pub origin: Origin,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub body: Value,
}

impl Document {
    /// The objects in YAML documents, with lists unpacked.
    pub fn all_in(nodes: Vec<Node>) -> (Vec<Self>, Vec<Finding>) {
        let (mut documents, mut findings) = (Vec::new(), Vec::new());
        for node in nodes {
            unpack(&node, None, &mut |node, inherited| {
                documents.extend(Self::read(node, inherited, &mut findings))
            });
        }
        (documents, findings)
    }

    fn read(
        node: &Node,
        inherited: Option<(&str, &str)>,
        findings: &mut Vec<Finding>,
    ) -> Option<Self> {
        let known = findings.len();
        let mut body = node.to_json();
        if !body.is_object() {
            let remedy = "Give each document apiVersion, kind and metadata.name, and separate documents with `---`.";
            findings.push(
                node.origin
                    .finding("this is not a Kubernetes object", remedy),
            );
            return None;
        }
        if let Some((api_version, kind)) = inherited.filter(|_| node.at("kind").is_none()) {
            body["apiVersion"] = api_version.into();
            body["kind"] = kind.into();
        }
        let mut word = |path: &str, valid: fn(&str) -> bool, remedy: &str| {
            let value = path.split('.').fold(&body, |parent, key| &parent[key]);
            let text = value.as_str().filter(|text| valid(text));
            if text.is_none() {
                let problem = if value.is_null() {
                    "is missing"
                } else {
                    "is not valid"
                };
                findings.push(
                    node.origin_of(path)
                        .finding(format!("{path} {problem}"), remedy),
                );
            }
            text.map(str::to_owned)
        };
        let not_a_manifest =
            "Every object needs it. Move a file that is no manifest out of the directory.";
        let api_version = word(
            "apiVersion",
            |text| text.splitn(2, '/').all(labels::is_dns_name),
            not_a_manifest,
        )?;
        let kind = word(
            "kind",
            |text| labels::is_dns_label(&text.to_ascii_lowercase()),
            not_a_manifest,
        )?;
        let name = match kind.as_str() {
            "Kustomization" if api_version.starts_with("kustomize.config.") => {
                "Pass the output of `kubectl kustomize` instead."
            }
            _ => "Give it a fixed name without `/` or `%`, in quotes if it looks like a number.",
        };
        let name = word("metadata.name", labels::is_path_segment, name)?;
        let namespace = match node.text("metadata.namespace") {
            Some(_) => Some(word(
                "metadata.namespace",
                labels::is_dns_label,
                "Use a lower-case name, as text.",
            )?),
            None => None,
        };
        let is_secret = kinds::SECRET.is(&api_version, &kind);
        let text_maps = [
            "metadata.labels",
            "metadata.annotations",
            "data",
            "stringData",
        ];
        for path in &text_maps[..if is_secret { 4 } else { 2 }] {
            findings.extend(
                node.at(path)
                    .into_iter()
                    .flat_map(|map| non_text(map, path)),
            );
        }
        if is_secret {
            findings.extend(tidy_base64(node, &mut body));
            Secret::fold_string_data(&mut body);
        }
        (findings.len() == known).then(|| Self {
            origin: node.origin.clone(),
            api_version,
            kind,
            name,
            namespace,
            body,
        })
    }
}

/// Calls `each` with every object, and with the type that the items of a `ConfigMapList` or its like may leave out.
fn unpack<'a>(
    node: &'a Node,
    inherited: Option<(&'a str, &'a str)>,
    each: &mut impl FnMut(&Node, Option<(&str, &str)>),
) {
    match (
        node.text("kind").and_then(|kind| kind.strip_suffix("List")),
        node.get("items"),
    ) {
        (Some(kind), Some(items))
            if items.is_null() || !(items.is_map() || items.as_text().is_some()) =>
        {
            let inherited = node
                .text("apiVersion")
                .zip(Some(kind).filter(|kind| !kind.is_empty()));
            items
                .items()
                .iter()
                .for_each(|item| unpack(item, inherited, each));
        }
        _ => each(node, inherited),
    }
}

/// Never quotes a value, which may be a Secret's.
fn non_text(map: &Node, path: &str) -> Vec<Finding> {
    if !map.is_map() {
        return vec![map.origin.finding(
            format!("{path} must be a map"),
            "Write one `key: value` a line, without dashes.",
        )];
    }
    let may_be_null = !path.starts_with("metadata");
    let fields = map
        .fields()
        .iter()
        .filter(|field| !(field.node.to_json().is_string() || may_be_null && field.node.is_null()));
    fields
        .map(|field| {
            field.node.origin.finding(
                format!("`{}` in {path} is not a string", field.key),
                "Put the value in quotes.",
            )
        })
        .collect()
}

/// Drops the line breaks that `base64` writes, as the server does.
fn tidy_base64(node: &Node, body: &mut Value) -> Vec<Finding> {
    let data = body
        .get_mut("data")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    data.filter_map(|(key, value)| {
        let Value::String(text) = value else {
            return None;
        };
        text.retain(|character| !matches!(character, '\n' | '\r'));
        BASE64_STANDARD.decode(text).err()?;
        let origin = &node.get("data")?.get(key)?.origin;
        Some(origin.finding(
            format!("`{key}` in data is not base64"),
            "Encode it, or move it to stringData.",
        ))
    })
    .collect()
}
