//! One values file: its documents, and the parts of them that are ours.

use std::path::Path;

use super::{
    group, hints, keys,
    keys::{DEFAULTS_KEY, FLEET_NAME_KEY, GROUPS_KEY, ROOT_KEY},
    regional_dr, subscription,
};
use crate::{
    api::labels::is_dns_label,
    cluster::FleetName,
    error::{Finding, Origin},
    schema::Review,
    text::near_miss,
    yaml,
    yaml::Node,
};

/// The documents of a file given with `-f`. An empty one is most likely what a failed command left
/// behind.
pub fn documents(file: &Path) -> Result<Vec<Node>, Finding> {
    let documents = yaml::read(file)?;
    let is_empty = |document: &Node| document.is_map() && document.fields().is_empty();
    if !documents.iter().all(is_empty) {
        return Ok(documents);
    }
    let problem = if file == Path::new("-") {
        "standard input is empty"
    } else {
        "this file is empty"
    };
    Err(Origin::whole(file.display())
        .finding(problem, "Check what was to write it, or drop its -f."))
}

/// Of one document: the groups, wherever it has them, the fleet's name, the store, and ACM's
/// settings.
pub fn relevant_part(mut file: Node, review: &mut Review) -> Node {
    let mut part = Node::map(&file.origin, []);
    if !file.is_map() {
        review.error(
            &file.origin,
            "a values file must be a map",
            format!("Put its groups under `{GROUPS_KEY}:`."),
        );
        return part;
    }
    check_keys(
        &file,
        &[
            ROOT_KEY,
            GROUPS_KEY,
            FLEET_NAME_KEY,
            DEFAULTS_KEY,
            "secretStore",
        ],
        review,
    );
    let mut chart = file.remove(ROOT_KEY).unwrap_or_else(|| part.clone());
    check_keys(&chart, &[GROUPS_KEY], review);
    for key in [FLEET_NAME_KEY, DEFAULTS_KEY] {
        if let Some(misplaced) = chart.get(key) {
            review.error(
                &misplaced.origin,
                format!("`{key}` is under `{ROOT_KEY}`"),
                hints::AT_THE_TOP,
            );
        }
    }
    match (chart.remove(GROUPS_KEY), file.remove(GROUPS_KEY)) {
        (Some(nested), Some(top)) if !nested.is_null() => {
            let problem = format!(
                "`{GROUPS_KEY}` is here, and under `{ROOT_KEY}` at line {}",
                nested.origin.line
            );
            review.error(&top.origin, problem, "Keep one of the two.");
        }
        (_, Some(groups)) | (Some(groups), None) => part.set(GROUPS_KEY, groups),
        (None, None) => {}
    }
    for key in [FLEET_NAME_KEY, DEFAULTS_KEY, "secretStore", "acm"] {
        if let Some(node) = file.remove(key) {
            part.set(key, node);
        }
    }
    if let Some(stated) = subscription::find(&chart) {
        subscription::check(stated, review);
        part.set("subscription", stated.clone());
    }
    review.repeated_keys_below(&file);
    review.repeated_keys_below(&chart);
    for key in regional_dr::KEYS {
        if let Some(node) = file.remove(key) {
            part.set(key, node);
        }
    }
    part
}

/// Takes `fleetName` out of a document's relevant part. Unlike other keys, a later one never
/// overrides an earlier.
pub fn take_fleet_name(part: &mut Node, known: &mut Option<FleetName>, review: &mut Review) {
    let Some(mut node) = part.remove(FLEET_NAME_KEY) else {
        return;
    };
    let remedy = "Use at most 63 lower-case letters, digits and dashes.";
    if node.is_null() || node.as_text() == Some("") {
        return review.error(
            &node.origin,
            format!("`{FLEET_NAME_KEY}` has no value"),
            remedy,
        );
    }
    keys::FLEET_NAME.conform(&mut node, FLEET_NAME_KEY, review);
    let Some(name) = node.as_text() else {
        return;
    };
    match known {
        _ if !is_dns_label(name) => {
            let problem = format!("`{FLEET_NAME_KEY}` cannot be `{name}`");
            review.error(&node.origin, problem, remedy);
        }
        Some(first) if first.name != name => review.error(
            &node.origin,
            format!(
                "the fleet is named `{name}` here, and `{}` at {}",
                first.name, first.origin
            ),
            "One run covers one fleet: pass each fleet's files on their own.",
        ),
        Some(_) => {}
        None => {
            *known = Some(FleetName {
                name: name.into(),
                origin: node.origin,
            })
        }
    }
}

/// Most keys at this level are other charts', so only what is almost ours is a mistake.
fn check_keys(map: &Node, ours: &[&'static str], review: &mut Review) {
    for field in map.fields() {
        let (key, origin) = (&field.key, &field.node.origin);
        let holds_groups = field.node.get(GROUPS_KEY).is_some() && ours.contains(&ROOT_KEY);
        match near_miss(key, ours.iter().copied()) {
            Some(exact) if exact == key => review.repeated_keys(std::slice::from_ref(field)),
            Some(meant) => review.error(
                origin,
                format!("`{key}` is not a key that we read"),
                format!("Did you mean `{meant}`?"),
            ),
            None if holds_groups => {
                review.error(
                    origin,
                    format!("`{GROUPS_KEY}` is under `{key}`"),
                    format!("Put it under `{ROOT_KEY}`, or at the top."),
                );
            }
            // The regional DR chart has settings of its own under such a name.
            None if map.has(regional_dr::KEY) => {}
            None if key == keys::IMPORTED_KEY
                || group::SECTIONS.iter().any(|(section, _)| section == key) =>
            {
                review.error(
                    origin,
                    format!("`{key}` is outside any group"),
                    format!("Indent it under a group of `{GROUPS_KEY}`."),
                );
            }
            None => {}
        }
    }
}
