//! One object as a file has it, checked as far as that needs no knowledge of its kind.

use itertools::Itertools;
use serde_json::Value;

use super::{secret, tidy};
use crate::{
    api::{core::Secret, kinds, labels},
    error::{Finding, Origin},
    yaml::{Content, Field, Node},
};

#[derive(Clone)]
pub struct Document {
    pub origin: Origin,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub body: Value,
    /// A template keeps its lines, for its checks.
    pub node: Option<Node>,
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
        if matches!(document.api_version.as_str(), "v1" | "apps/v1" | "batch/v1") {
            node.get("spec")
                .into_iter()
                .for_each(|spec| check_keyed_lists(spec, findings));
        }
        tidy::drop_the_servers_fields(&mut document.body);
        tidy::drop_controllers_fields(&mut document.body);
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
        // The kind SopsSecret is meant to be stored encrypted.
        if node.has("sops.mac") && node.text("kind") != Some("SopsSecret") {
            let problem = "this document is still encrypted with SOPS";
            return Err(node
                .origin_of("sops")
                .finding(problem, "Pass the output of `sops --decrypt`."));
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
                "Pass its folder, in which it is named kustomization.yaml."
            }
            _ => "Give it a fixed name without `/` or `%`, in quotes if it looks like a number.",
        };
        let name = word("metadata.name", labels::is_path_segment, remedy)?;
        let mut namespace = None;
        if node.text("metadata.namespace").is_some() {
            let remedy = "Use a lower-case name, as text.";
            namespace = Some(word("metadata.namespace", labels::is_dns_label, remedy)?);
        }
        let is_template = kinds::CLUSTER_TEMPLATE.is(&api_version, &kind);
        Ok(Self {
            origin: node.origin.clone(),
            api_version,
            kind,
            name,
            namespace,
            body,
            node: is_template.then(|| node.clone()),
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

/// Plain `kubectl apply` lets an item of these lists repeat, and server-side apply does not.
fn check_keyed_lists(node: &Node, findings: &mut Vec<Finding>) {
    for Field { key, node, .. } in node.fields() {
        let identity = |item: &Node| match key.as_str() {
            "env" | "imagePullSecrets" => item.text("name").map(String::from),
            "hostAliases" => item.text("ip").map(String::from),
            "ports" => {
                let port = item.text("containerPort").or(item.text("port"))?;
                Some(format!("{port}/{}", item.text("protocol").unwrap_or("TCP")))
            }
            _ => None,
        };
        let items = node
            .items()
            .iter()
            .filter_map(|item| Some((identity(item)?, &item.origin)));
        for (name, origin) in items.duplicates_by(|(name, _)| name.clone()) {
            let problem = format!("`{name}` is in `{key}` twice, which server-side apply refuses");
            findings.push(origin.finding(problem, "Keep one of them."));
        }
        for child in node.items().iter().chain([node]) {
            check_keyed_lists(child, findings);
        }
    }
}
