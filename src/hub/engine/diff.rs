//! What a plan would change, line by line, with no Secret value in it.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::rehearse::Rehearsal;
use crate::{
    api::{Live, Snapshot, kinds, labels},
    plan::{Action, Change, Plan, Step},
    yaml,
};

#[derive(Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub change: Change,
    /// In unified format.
    pub diff: String,
}

/// The server works out each update, so its defaults never show as changes.
pub fn differences(plan: &Plan, seen: &Snapshot, rehearsal: &Rehearsal) -> Vec<Difference> {
    let writes = plan.writes().collect_vec().into_par_iter();
    let found = writes.filter_map(|step| difference(step, seen, rehearsal));
    let mut differences: Vec<_> = found.collect();
    differences.sort_by(|a, b| a.change.object.cmp(&b.change.object));
    differences
}

fn difference(step: &Step, seen: &Snapshot, rehearsal: &Rehearsal) -> Option<Difference> {
    let id = &step.id;
    let before = seen.live(id).map(Live::to_json).unwrap_or_default();
    let after = match rehearsal.updated.get(id) {
        Some(live) => live.to_json(),
        None => laid_over(before.clone(), step.applied()?.body()),
    };
    let mut sides = [before, after];
    let is_confidential =
        |side: &Value| side["metadata"]["annotations"][labels::CONFIDENTIAL].is_string();
    if id.kind == kinds::SECRET || sides.iter().any(is_confidential) {
        mask(&mut sides);
    }
    let [before, after] = sides.map(shown);
    if before == after {
        return None;
    }
    let old = match step.action {
        Action::Created => "/dev/null".into(),
        _ => format!("{id} (on the hub)"),
    };
    let lines = similar::TextDiff::from_lines(&before, &after);
    Some(Difference {
        change: Change {
            object: id.clone(),
            action: step.action,
        },
        diff: lines
            .unified_diff()
            .header(&old, &id.to_string())
            .to_string(),
    })
}

/// What an apply would most likely leave, where the server has not said.
fn laid_over(live: Value, wanted: Value) -> Value {
    match (live, wanted) {
        (Value::Object(mut live), Value::Object(wanted)) => {
            for (key, value) in wanted {
                let under = live.remove(&key).unwrap_or_default();
                live.insert(key, laid_over(under, value));
            }
            live.into()
        }
        (_, wanted) => wanted,
    }
}

/// Hides the values, and still shows which of them change.
fn mask([before, after]: &mut [Value; 2]) {
    let (old, new) = (before["data"].clone(), after["data"].clone());
    for (side, other, changed) in [(before, new, "*** (before)"), (after, old, "*** (after)")] {
        for (key, value) in side
            .get_mut("data")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            *value = if other.get(key).is_some_and(|other| other != value) {
                changed
            } else {
                "***"
            }
            .into();
        }
    }
}

/// The object without bookkeeping. kubectl's copy of what it last applied may hold a Secret's
/// values.
fn shown(mut object: Value) -> String {
    const HIDDEN: [(&str, &[&str]); 3] = [
        (
            "/metadata/annotations",
            &[
                labels::FLEET_HASH,
                labels::MANIFEST_HASH,
                "kubectl.kubernetes.io/last-applied-configuration",
            ],
        ),
        (
            "/metadata",
            &[
                "managedFields",
                "resourceVersion",
                "generation",
                "uid",
                "creationTimestamp",
            ],
        ),
        ("", &["apiVersion", "kind", "status"]),
    ];
    for (pointer, keys) in HIDDEN {
        if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
            map.retain(|key, value| {
                !keys.contains(&key.as_str())
                    && (key != "annotations" || *value != serde_json::json!({}))
            });
        }
    }
    if object.is_null() {
        String::new()
    } else {
        yaml::to_string(&object)
    }
}
