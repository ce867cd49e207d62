//! Taking settings apart, and putting them together.

use serde_json::Value;

use crate::{
    api::{specs::Fields, swap_at},
    schema::shape::Shape,
};

/// Removes the value at a JSON pointer, and returns it, or null.
pub fn take(tree: &mut Value, pointer: &str) -> Value {
    swap_at(tree, pointer, None).unwrap_or_default()
}

/// Whether it says nothing.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Sets a key, unless the value is blank.
pub fn put(map: &mut Value, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if !is_blank(&value) {
        map[key] = value;
    }
}

pub fn empty() -> Value {
    Fields::new().into()
}

pub fn under(key: &str, value: Value) -> Value {
    Value::from_iter([(key, value)])
}

/// As [`under`], or an empty map if the value is blank.
pub fn if_any(key: &str, value: Value) -> Value {
    let mut map = empty();
    put(&mut map, key, value);
    map
}

/// Removes what equals its default, and the maps that this empties.
pub fn strip(tree: &mut Value, defaults: &Value) {
    let Value::Object(fields) = tree else { return };
    fields.retain(|key, value| match (defaults.get(key), value.is_object()) {
        (None, _) => true,
        (Some(default), false) => value != default,
        (Some(default), true) => {
            strip(value, default);
            !is_blank(value)
        }
    });
}

/// Removes the zero values, which Go's clients write for every field that they have.
pub fn drop_zeros(tree: &mut Value) {
    let Value::Object(fields) = tree else { return };
    fields.retain(|_, value| {
        drop_zeros(value);
        !is_blank(value) && *value != false && *value != "0s"
    });
}

/// Takes out the keys that a map of this shape lacks, at any depth, and those without a value.
pub fn take_unknown(tree: &mut Value, shape: Shape) -> Value {
    let mut unknown = empty();
    let Some(fields) = tree.as_object_mut().filter(|_| shape.has_keys()) else {
        return unknown;
    };
    fields.retain(|key, value| {
        let known = shape.of(key);
        put(
            &mut unknown,
            key,
            known.map_or(value.clone(), |inner| take_unknown(value, inner)),
        );
        known.is_some() && !value.is_null() && *value != ""
    });
    unknown
}
