//! The last step from checked YAML to a struct.

use crate::{api::duration::Span, cluster::Lines, error::Origin, schema::Review, yaml::Node};

/// Where the top-level keys of `settings` were written, and the one deeper key that cannot change
/// later.
pub fn lines(settings: &Node) -> Lines {
    const ARCHITECTURE: &str = "workers.architecture";
    let mut lines = Lines::new(settings.origin.clone());
    for field in settings.fields() {
        lines.note(&field.key, &field.node.origin);
    }
    if let Some(architecture) = settings.at(ARCHITECTURE) {
        lines.note(ARCHITECTURE, &architecture.origin);
    }
    lines
}

/// Takes `platform` out of an entry or one of its pools of machines, and returns what it has for
/// `cloud`.
pub fn take_platform(owner: &mut Node, cloud: &str) -> Node {
    let settings = owner
        .remove("platform")
        .and_then(|mut platform| platform.remove(cloud));
    settings
        .filter(Node::is_map)
        .unwrap_or_else(|| Node::map(&owner.origin, []))
}

/// Shapes have checked nearly every type before. What gets past them is reported here.
pub fn reported<T>(
    typed: serde_json::Result<T>,
    origin: &Origin,
    review: &mut Review,
) -> Option<T> {
    if let Err(error) = &typed {
        review.error(
            origin,
            format!("a setting of this entry does not fit: {error}"),
            "Compare it with the output of `schema`.",
        );
    }
    typed.ok()
}

/// The keys of an entry that are no part of its install-config, and may be reported later.
pub const OWN_KEYS: [&str; 5] = [
    "installManifests",
    "serviceAccountSigningKey",
    "releaseImage",
    "claimLifetime",
    "patches",
];

pub fn span(node: &Node, key: &str, review: &mut Review) -> Option<Span> {
    let remedy = "Write a length of time with its unit, such as 30m, 8h or 2d.";
    review.check(node, key, |text| text.parse::<Span>().is_ok(), remedy);
    node.text(key)?.parse().ok()
}

pub fn texts(node: &Node, path: &str) -> Vec<String> {
    node.list(path)
        .iter()
        .filter_map(Node::as_text)
        .map(Into::into)
        .collect()
}
