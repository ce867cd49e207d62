//! Our own kinds. Their CRDs are generated from the types here.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Kind, NameRef, Object, View, hive::Unread, kinds, resource::resources, selector::Selector,
};

resources! {
    ClusterTemplate = CLUSTER_TEMPLATE(TemplateSpec, Unread);
    TemplateChain = TEMPLATE_CHAIN(ChainSpec, Unread);
    TemplateManagement = TEMPLATE_MANAGEMENT(ManagementSpec, Unread);
}

/// The name of the one TemplateManagement, and of the chain that we ship.
pub const DEFAULT: &str = "default";

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Topology {
    #[default]
    Standalone,
    Hosted,
}

/// A starting point for clusters of one provider, topology and version.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct TemplateSpec {
    /// The platform, as the values file names it.
    pub provider: String,
    /// `standalone` for a Hive cluster, `hosted` for a HyperShift one.
    pub topology: Topology,
    /// "4.20" for the newest 4.20.z on offer, or an exact version.
    #[schemars(pattern(r"^[0-9]+\.[0-9]+(\.[0-9]+(-[0-9A-Za-z.-]+)?)?$"))]
    pub version: String,
    /// What an entry of the values file gets where it is silent.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_fields")]
    pub defaults: Map<String, Value>,
}

fn any_fields(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// Templates, and the upgrades allowed between them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChainSpec {
    pub supported_templates: Vec<SupportedTemplate>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SupportedTemplate {
    pub name: String,
    /// Templates of this chain that a cluster may move to in one step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub available_upgrades: Vec<NameRef>,
}

/// Which namespaces get which chains and credentials of the system namespace.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManagementSpec {
    #[serde(default)]
    pub access_rules: Vec<AccessRule>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessRule {
    pub target_namespaces: TargetNamespaces,
    pub cluster_template_chains: Vec<String>,
    /// Names of ACM credential Secrets.
    pub credentials: Vec<String>,
}

/// Exactly one way to name the namespaces.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetNamespaces {
    /// Namespaces by name. Missing ones are created.
    pub list: Vec<String>,
    pub selector: Selector,
    /// A selector in the syntax of `kubectl -l`.
    pub string_selector: String,
}

pub fn definitions() -> [Object; 3] {
    [
        definition::<TemplateSpec>(
            ClusterTemplate::KIND,
            true,
            &["provider", "topology", "version"],
        ),
        definition::<ChainSpec>(TemplateChain::KIND, true, &[]),
        definition::<ManagementSpec>(TemplateManagement::KIND, false, &[]),
    ]
}

fn definition<Spec: JsonSchema>(kind: Kind, immutable: bool, columns: &[&str]) -> Object {
    let settings = SchemaSettings::openapi3().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut spec = settings
        .into_generator()
        .into_root_schema_for::<Spec>()
        .to_value();
    if immutable {
        let rule = json!({"rule": "self == oldSelf", "message": "the spec is immutable: give the new one a new name"});
        spec["x-kubernetes-validations"] = json!([rule]);
    }
    let mut schema = json!({"type": "object", "required": ["spec"], "properties": {"spec": spec}});
    if !kind.namespaced {
        let rule = json!({"rule": "self.metadata.name == 'default'", "message": "the name must be default"});
        schema["x-kubernetes-validations"] = json!([rule]);
    }
    let column =
        |field| json!({"name": field, "type": "string", "jsonPath": format!(".spec.{field}")});
    let columns: Vec<_> = columns.iter().map(column).collect();
    crd(
        kind,
        json!({"schema": {"openAPIV3Schema": schema}, "additionalPrinterColumns": columns}),
    )
}

/// The CRD of `kind`, with `version` as the schema and subresources of its one version.
pub fn crd(kind: Kind, mut version: Value) -> Object {
    version["name"] = kind.version.into();
    version["served"] = true.into();
    version["storage"] = true.into();
    let spec = json!({
        "group": kind.group,
        "names": {"kind": kind.name, "plural": kind.plural},
        "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
        "versions": [version],
    });
    Object::new(kinds::CRD.named(&kind.resource()), json!({"spec": spec}))
}
