//! One object as a file has it, checked as far as that needs no knowledge of its kind.

use serde_json::Value;

use super::secret;
use crate::{
    api::{core::Secret, kinds, labels},
    error::{Finding, Origin},
    yaml::{Content, Node},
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
        let mut document = match Self::identify(node, inherited) {
            Ok(document) => document,
            Err(finding) => {
                findings.push(finding);
                return None;
            }
        };
        let known = findings.len();
        for path in ["metadata.labels", "metadata.annotations"] {
            check_text_map(node, path, findings);
        }
        if kinds::SECRET.is(&document.api_version, &document.kind) {
            secret::check(node, findings);
            secret::tidy_base64(&mut document.body);
            Secret::fold_string_data(&mut document.body);
        } else {
            findings.extend(secret::in_disguise(
                node,
                &document.api_version,
                &document.kind,
            ));
        }
        (findings.len() == known).then_some(document)
    }

    fn identify(node: &Node, inherited: Option<(&str, &str)>) -> Result<Self, Finding> {
        const NEEDED: &str =
            "Every object needs it. Move a file that is no manifest out of the directory.";
        if !node.is_map() {
            let remedy = "Give each document apiVersion, kind and metadata.name, and separate documents with `---`.";
            return Err(node
                .origin
                .finding("this is not a Kubernetes object", remedy));
        }
        let mut body = node.to_json();
        if let Some((api_version, kind)) = inherited.filter(|_| node.at("kind").is_none()) {
            body["apiVersion"] = api_version.into();
            body["kind"] = kind.into();
        }
        let word = |path: &str, is_valid: fn(&str) -> bool, remedy: &str| {
            let problem = match path.split('.').fold(&body, |parent, key| &parent[key]) {
                Value::String(text) if is_valid(text) => return Ok(text.clone()),
                Value::Null => format!("{path} is missing"),
                _ => format!("{path} is not valid"),
            };
            Err(node.origin_of(path).finding(problem, remedy))
        };
        let is_api_version = |text: &str| text.splitn(2, '/').all(labels::is_dns_name);
        let is_kind = |text: &str| labels::is_dns_label(&text.to_ascii_lowercase());
        let api_version = word("apiVersion", is_api_version, NEEDED)?;
        let kind = word("kind", is_kind, NEEDED)?;
        let remedy = match kind.as_str() {
            "Kustomization" if api_version.starts_with("kustomize.config.") => {
                "Pass the output of `kubectl kustomize` instead."
            }
            _ => "Give it a fixed name without `/` or `%`, in quotes if it looks like a number.",
        };
        let name = word("metadata.name", labels::is_path_segment, remedy)?;
        let mut namespace = None;
        if node.text("metadata.namespace").is_some() {
            let remedy = "Use a lower-case name, as text.";
            namespace = Some(word("metadata.namespace", labels::is_dns_label, remedy)?);
        }
        Ok(Self {
            origin: node.origin.clone(),
            api_version,
            kind,
            name,
            namespace,
            body,
        })
    }
}

/// Calls `each` with every object, and with the type that the items of a `ConfigMapList` or its
/// like may leave out.
fn unpack<'a>(
    node: &'a Node,
    inherited: Option<(&'a str, &'a str)>,
    each: &mut impl FnMut(&Node, Option<(&str, &str)>),
) {
    let item_kind = node.text("kind").and_then(|kind| kind.strip_suffix("List"));
    let is_list = |items: &&Node| matches!(items.content, Content::Null | Content::List(_));
    let Some((kind, items)) = item_kind.zip(node.get("items").filter(is_list)) else {
        return each(node, inherited);
    };
    let item_type = node
        .text("apiVersion")
        .filter(|_| !kind.is_empty())
        .zip(Some(kind));
    for item in items.items() {
        unpack(item, item_type, each);
    }
}

fn check_text_map(node: &Node, path: &str, findings: &mut Vec<Finding>) {
    let Some(map) = node.at(path) else {
        return;
    };
    if !map.is_map() {
        findings.push(map.origin.finding(
            format!("{path} must be a map"),
            "Write one `key: value` a line, without dashes.",
        ));
    }
    for field in map.fields() {
        if !field.node.to_json().is_string() {
            findings.push(field.node.origin.finding(
                format!("`{}` in {path} is not a string", field.key),
                "Put the value in quotes.",
            ));
        }
    }
}
