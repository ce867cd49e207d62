//! Whether a live object still is what we applied.
//!
//! Comparing values alone would miss a key that someone added to an atomic map, and would take
//! other controllers' list items for drift. The server's record of who owns which field settles
//! both: whoever edits or removes one of our fields takes it from us. A wrong "no" costs one write
//! that changes nothing.

use serde_json::{Map, Value};

use crate::api::{Live, core::quantity, labels};

/// Set by the server, whatever the object says.
const UNTRACKED_METADATA: [&str; 6] = [
    "name",
    "namespace",
    "creationTimestamp",
    "generation",
    "resourceVersion",
    "uid",
];

/// The server's record of the fields that `manager` has applied.
pub fn owned_fields<'a>(live: &'a Value, manager: &str) -> Option<&'a Value> {
    let mut entries = live["metadata"]["managedFields"].as_array()?.iter();
    let applied = entries.find(|it| it["manager"] == manager && it["operation"] == "Apply")?;
    Some(&applied["fieldsV1"])
}

/// Whether applying `desired` would take away a field that is `owned` now.
pub fn drops(desired: &Value, owned: &Value) -> bool {
    let keys = fields(owned).filter_map(|(key, inner)| Some((key.strip_prefix("f:")?, inner)));
    desired.is_null()
        || keys
            .into_iter()
            .any(|(key, inner)| drops(&desired[key], inner))
}

/// Those of the object's labels `keys` that `manager` has applied.
pub fn owned_labels<'a>(
    live: &Live,
    manager: &str,
    keys: impl Iterator<Item = &'a String>,
) -> Vec<&'a String> {
    let mut keys: Vec<_> = keys.collect();
    if !keys.is_empty() {
        let live = live.to_json();
        let owned = owned_fields(&live, manager).unwrap_or(&Value::Null);
        keys.retain(|key| {
            owned["f:metadata"]["f:labels"]
                .get(format!("f:{key}"))
                .is_some()
        });
    }
    keys
}

pub fn holds(desired: &Value, live: &Value, manager: &str) -> bool {
    let Some(owned) = owned_fields(live, manager) else {
        return false;
    };
    fields(desired).all(|(key, value)| match key.as_str() {
        "apiVersion" | "kind" => true,
        // A status subresource ignores it.
        "status" if owned.get("f:status").is_none() => true,
        "metadata" => fields(value)
            .filter(|(key, _)| !UNTRACKED_METADATA.contains(&key.as_str()))
            .all(|(key, value)| field_holds(key, value, &live["metadata"], &owned["f:metadata"])),
        _ => field_holds(key, value, live, owned),
    })
}

fn fields(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn field_holds(key: &str, desired: &Value, live_parent: &Value, owned_parent: &Value) -> bool {
    match (owned_parent.get(format!("f:{key}")), desired) {
        (Some(owned), _) => value_holds(desired, &live_parent[key], owned),
        (None, Value::Null) => true,
        (None, Value::Array(items)) => items.is_empty() && is_zero(&live_parent[key]),
        (None, Value::Object(map)) => map.is_empty() && !live_parent[key].is_null(),
        // ACM copies a cluster's set between its objects, and so may take the label during a move.
        (None, _) => key == labels::CLUSTER_SET && live_parent[key] == *desired,
    }
}

fn value_holds(desired: &Value, live: &Value, owned: &Value) -> bool {
    match desired {
        // We own it as a whole.
        _ if fields(owned).all(|(key, _)| key == ".") => contains(live, desired),
        Value::Object(map) => map
            .iter()
            .all(|(key, value)| field_holds(key, value, live, owned)),
        Value::Array(items) => {
            let live = live.as_array().map_or(&[][..], Vec::as_slice);
            let keyed = |(key, owned): (&String, _)| {
                Some((serde_json::from_str(key.strip_prefix("k:")?).ok()?, owned))
            };
            let keys: Vec<(Map<_, _>, &Value)> = fields(owned).filter_map(keyed).collect();
            items.iter().all(|item| {
                if keys.is_empty() {
                    live.contains(item)
                } else {
                    item_holds(item, live, &keys)
                }
            })
        }
        _ => contains(live, desired),
    }
}

/// An item of a list that merges by key. The server may have defaulted a part of the key.
fn item_holds(item: &Value, live: &[Value], keys: &[(Map<String, Value>, &Value)]) -> bool {
    keys.iter()
        .filter(|(key, _)| {
            key.iter()
                .all(|(name, value)| item.get(name).is_none_or(|own| own == value))
        })
        .any(|(key, owned)| {
            let live = live
                .iter()
                .find(|candidate| key.iter().all(|(name, value)| candidate[name] == *value));
            live.is_some_and(|live| value_holds(item, live, owned))
        })
}

/// Whether `live` is `desired` plus defaults.
fn contains(live: &Value, desired: &Value) -> bool {
    let amount = |value: &Value| value.as_f64().or_else(|| quantity(value.as_str()?));
    match (live, desired) {
        (_, Value::Null) => true,
        (Value::Null, _) => is_zero(desired),
        (Value::Object(_), Value::Object(map)) => {
            map.iter().all(|(key, value)| contains(&live[key], value))
        }
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len()
                && live
                    .iter()
                    .zip(items)
                    .all(|(live, item)| contains(live, item))
        }
        _ => {
            live == desired
                || amount(live)
                    .zip(amount(desired))
                    .is_some_and(|(a, b)| (a - b).abs() <= a.abs() * 1e-15)
        }
    }
}

/// Whether Go would leave it out when it writes the object.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_zero),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec_holds(desired: Value, live: Value, owned: Value) -> bool {
        let entry = json!({"manager": "us", "operation": "Apply", "fieldsV1": {"f:spec": owned}});
        holds(
            &json!({"spec": desired}),
            &json!({"metadata": {"managedFields": [entry]}, "spec": live}),
            "us",
        )
    }

    #[test]
    fn defaults_canonical_quantities_and_others_items_are_no_drift() {
        let desired = json!({"cpu": "1000m", "paused": false, "ports": [{"port": 80}]});
        let live = json!({"cpu": "1", "extra": 1, "ports": [{"port": 53}, {"port": 80, "protocol": "TCP"}]});
        let owned = json!({"f:cpu": {}, "f:paused": {}, "f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {".": {}, "f:port": {}}}});
        assert!(spec_holds(desired, live, owned));
    }

    #[test]
    fn a_field_that_we_lost_or_that_differs_is_drift() {
        let desired = || json!({"a": 1, "selector": {"x": "1"}});
        assert!(!spec_holds(
            desired(),
            json!({"a": 1, "selector": {"x": "1", "y": "2"}}),
            json!({"f:a": {}})
        ));
        assert!(!spec_holds(
            desired(),
            json!({"a": 2, "selector": {"x": "1"}}),
            json!({"f:a": {}, "f:selector": {}})
        ));
        assert!(!spec_holds(desired(), json!({}), json!({".": {}})));
    }
}
