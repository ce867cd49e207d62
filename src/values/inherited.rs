//! What an entry inherits: from `clusterDefaults`, and then from its template.

use serde_json::Value;

use super::{
    defaults,
    defaults::ClusterDefaults,
    install_config, install_manifests,
    install_manifests::Files,
    section::{Section, flattened},
};
use crate::{
    api::templates::{TemplateSpec, Topology},
    cluster::KeptDefaults,
    error::{COMMAND, Origin},
    schema::Review,
    templates::Catalog,
    text::suggest,
    yaml::{Content, Node},
};

/// The keys that an entry does not get from its template's defaults.
pub(super) const NOT_INHERITED: [&str; 6] = [
    "name",
    "poolName",
    "clusterName",
    "template",
    "version",
    "openshiftVersion",
];

/// What fills in the settings that an entry leaves out.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub templates: &'a Catalog,
    pub kept: &'a KeptDefaults,
    /// The group's, and then the fleet's.
    pub defaults: &'a [ClusterDefaults],
    pub files: &'a Files,
}

/// Adds what the defaults and then the template state. Returns the template, or `None` if one is
/// named that cannot be used.
pub fn fill_in<'a>(
    node: &mut Node,
    section: Section,
    sources: Sources<'a>,
    review: &mut Review,
) -> Option<Option<&'a TemplateSpec>> {
    let defaults: Vec<&Node> = sources
        .defaults
        .iter()
        .map(|it| it.for_section(section))
        .collect();
    let layers = [&[&*node], defaults.as_slice()].concat();
    let template = match layers.iter().find_map(|layer| layer.get("template")) {
        Some(Node {
            origin,
            content: Content::Text(name),
        }) if !name.is_empty() => Some(template(name, origin, section, sources.templates, review)?),
        _ => None,
    };
    if template.is_none() && sources.defaults.is_empty() {
        return Some(None);
    }
    let platform = layers.iter().find_map(|layer| {
        let of_template = template
            .filter(|_| layer.has("template"))
            .map(|it| it.provider.as_str());
        defaults::platform_of(layer)
            .or(of_template)
            .map(String::from)
    });
    let is_named_by_config = node.get("install_config").is_some();
    for layer in defaults {
        defaults::inherit(node, layer.clone(), platform.as_deref());
    }
    if let Some(template) = template {
        let layer = defaults_of(template, node, section, review);
        defaults::inherit(node, layer, Some(&template.provider));
    }
    // An inherited install-config must not turn the entry into one that is named by it.
    if !is_named_by_config && let Some(extra) = node.remove("install_config") {
        node.set(install_config::INHERITED, extra);
    }
    Some(template)
}

fn template<'a>(
    name: &str,
    origin: &Origin,
    section: Section,
    templates: &'a Catalog,
    review: &mut Review,
) -> Option<&'a TemplateSpec> {
    let Some(template) = templates.get(name) else {
        let remedy = match crate::text::near_miss(name, templates.names()) {
            Some(_) => suggest(name, templates.names()),
            None => format!(
                "`{COMMAND} template list` shows those open to the namespace; `template sync` distributes more."
            ),
        };
        review.unknown_templates.push(origin.finding(
            format!("there is no template `{name}`{}", templates.place()),
            remedy,
        ));
        return None;
    };
    if template.topology != section.topology() {
        let section = if template.topology == Topology::Hosted {
            "hostedClusters"
        } else {
            "clusterDeployments or clusterPools"
        };
        review.error(
            origin,
            format!("`{name}` is a {} template", template.topology),
            format!("Move the entry to {section}."),
        );
        return None;
    }
    Some(template)
}

fn defaults_of(
    template: &TemplateSpec,
    entry: &Node,
    section: Section,
    review: &mut Review,
) -> Node {
    let mut defaults = Node::from_json(
        &Value::Object(template.defaults.clone()),
        entry.origin_of("template"),
    );
    for own in NOT_INHERITED {
        defaults.remove(own);
    }
    section
        .shape()
        .conform(&mut defaults, "the template's defaults", review);
    let mut defaults = flattened(defaults, review);
    install_manifests::confine(&mut defaults, review);
    if entry.has("version") && entry.text("version") != Some(&template.version) {
        defaults.remove("releaseImage");
    }
    if entry.at("platform").is_none_or(|it| it.fields().is_empty()) {
        defaults.map_at(&["platform", &template.provider]);
    }
    defaults
}
