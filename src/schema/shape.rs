//! What a part of the input may look like. One description checks the input, tidies it, and gives the JSON Schema.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::Review;
use crate::{
    platform::{CLOUDS, Cloud},
    text::{near_miss, suggest},
    yaml::{Content, Field, Node},
};

pub type Keys = &'static [(&'static str, Shape)];

#[derive(Clone, Copy)]
pub enum Shape {
    /// Any scalar, as typed.
    Text,
    Count,
    Flag,
    Choice(&'static [&'static str]),
    /// Passed on as kubectl would read it.
    Any,
    /// The Helm chart's business.
    ChartOnly,
    List(&'static Shape),
    /// A list, or a map whose keys are the default names. It becomes a list.
    Entries(&'static Shape),
    /// Text by name: a map, or a list of name/value or one-key items. It becomes a map.
    Pairs,
    /// A map with only these keys.
    Record(&'static [Keys]),
    /// A map that may hold other keys too, unless they look like typos.
    Open(&'static [Keys], Others),
    /// A map from the name of a platform to its settings.
    PerCloud(fn(&'static Cloud) -> Option<Shape>),
    /// A shape with a line of documentation.
    Doc(&'static str, &'static Shape),
}

/// What becomes of an unknown key.
#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    /// It goes to the installer, which may be newer than we are.
    Passed,
    /// It belongs to some other chart.
    Ignored,
}

pub const TEXTS: Shape = Shape::List(&Shape::Text);

impl Shape {
    /// Brings `node` into this shape. A value that will not fit is reported and becomes null; the user's nulls go.
    pub fn conform(self, node: &mut Node, name: &str, review: &mut Review) {
        if let Err((problem, remedy)) = self.fit(node, name, review) {
            review.error(&node.origin, format!("`{name}` {problem}"), remedy);
            node.content = Content::Null;
        }
    }

    fn fit(self, node: &mut Node, name: &str, review: &mut Review) -> Result<(), (String, String)> {
        let wrong = |problem: &str, remedy: &str| Err((problem.to_owned(), remedy.to_owned()));
        if node.as_text().is_some_and(|text| text.contains("{{"))
            && !matches!(self, Self::ChartOnly)
        {
            return wrong(
                "holds an unexpanded `{{ }}` template",
                "Nothing expands it here: write the real value.",
            );
        }
        match (self, &mut node.content) {
            (Self::Doc(_, shape), _) => return shape.fit(node, name, review),
            (Self::ChartOnly, _) => review.left_to_chart.extend([name.to_owned()]),
            (Self::Any, Content::List(items)) => items
                .iter_mut()
                .for_each(|item| self.conform(item, name, review)),
            (Self::Any, Content::Map(fields)) => conform_fields(fields, review, |_, _| Some(self)),
            (Self::Any, _) | (Self::Text, Content::Text(_)) => {}
            (Self::Text, Content::Bare(text)) => node.content = Content::Text(std::mem::take(text)),
            (Self::Count, Content::Bare(text) | Content::Text(text)) => {
                match whole_number(text.trim()) {
                    Some(number) => node.content = Content::Bare(number.to_string()),
                    None => {
                        return wrong(
                            &format!("is `{text}`, not a whole number"),
                            "Write plain digits, from 0 up.",
                        );
                    }
                }
            }
            (Self::Flag, Content::Bare(_) | Content::Text(_)) => match node.as_flag() {
                Some(flag) => node.content = Content::Bare(flag.to_string()),
                None => return wrong("must be true or false", "Write one of the two."),
            },
            (Self::Choice(words), Content::Bare(text) | Content::Text(text)) => {
                match words.contains(&text.as_str()) {
                    true => node.content = Content::Text(std::mem::take(text)),
                    false => {
                        return wrong(
                            &format!("cannot be `{text}`"),
                            &suggest(text, words.iter().copied()),
                        );
                    }
                }
            }
            (Self::Text | Self::Count | Self::Flag | Self::Choice(_), _) => {
                return wrong("must be a single value", "Write it on the line of its key.");
            }
            (_, Content::Text(text)) if text.is_empty() => {
                node.content = Content::List(Vec::new());
                return self.fit(node, name, review);
            }
            (Self::List(item) | Self::Entries(item), Content::List(items)) => {
                items.retain(|item| !item.is_null());
                items
                    .iter_mut()
                    .for_each(|node| item.conform(node, name, review));
                items.retain(|item| !item.is_null());
            }
            (Self::Entries(item), Content::Map(fields)) => {
                review.repeated_keys(fields);
                let stated = std::mem::take(fields)
                    .into_iter()
                    .filter(|field| !field.node.is_null());
                let entries = stated.filter_map(|Field { key, mut node, .. }| {
                    item.conform(&mut node, &key, review);
                    if node.is_map() && node.get("name").is_none() {
                        node.set("name", Node::new_text(&node.origin, key));
                    }
                    node.is_map().then_some(node)
                });
                node.content = Content::List(entries.collect());
            }
            (Self::List(_), content) => {
                let empty = matches!(content, Content::Map(fields) if fields.is_empty());
                let only = Node {
                    origin: node.origin.clone(),
                    content: std::mem::replace(content, Content::Null),
                };
                node.content = Content::List(if empty { Vec::new() } else { vec![only] });
                return self.fit(node, name, review);
            }
            (_, Content::List(items))
                if items.iter().all(|item| item.is_map() || item.is_null()) =>
            {
                node.content = joined(std::mem::take(items), matches!(self, Self::Pairs), review);
                return self.fit(node, name, review);
            }
            (Self::Pairs, Content::Map(fields)) => {
                // Dropping it from a selector would select more.
                for Field { key, node, .. } in fields.iter().filter(|field| field.node.is_null()) {
                    review.error(
                        &node.origin,
                        format!("`{key}` has no value"),
                        "State one, write \"\" for an empty one, or drop the line.",
                    );
                }
                conform_fields(fields, review, |_, _| Some(Self::Text))
            }
            (Self::Record(keys), Content::Map(fields)) => {
                conform_record(fields, keys, None, name, review)
            }
            (Self::Open(keys, others), Content::Map(fields)) => {
                conform_record(fields, keys, Some(others), name, review)
            }
            (Self::PerCloud(shape_of), Content::Map(fields)) => {
                // `kubevirt:` alone picks a platform that needs no settings.
                if let [only] = fields.as_mut_slice() {
                    only.node.default_to_map();
                }
                let fitting = || {
                    CLOUDS
                        .iter()
                        .filter_map(|cloud| Some((cloud.name, shape_of(cloud)?)))
                };
                conform_fields(fields, review, |field, review| {
                    let found = fitting().find(|(name, _)| *name == field.key);
                    if found.is_none() {
                        let remedy = suggest(&field.key, fitting().map(|(name, _)| name));
                        review.error(
                            &field.node.origin,
                            format!("`{}` is not a platform for this kind of cluster", field.key),
                            remedy,
                        );
                    }
                    found.map(|(_, shape)| shape)
                });
            }
            _ => {
                return wrong(
                    "must be a map",
                    "Write its keys on the lines below it, indented, as `key: value`.",
                );
            }
        }
        Ok(())
    }

    pub fn schema(self) -> Value {
        let object = |keys: &[Keys], open: bool| {
            let properties: Map<_, _> = keys
                .iter()
                .copied()
                .flatten()
                .map(|(key, shape)| ((*key).into(), shape.schema()))
                .collect();
            json!({"type": ["object", "null"], "properties": properties, "additionalProperties": open})
        };
        match self {
            Self::Text => json!({"type": ["string", "number", "boolean", "null"]}),
            Self::Count => {
                json!({"type": ["integer", "string", "null"], "minimum": 0, "pattern": "^[0-9]+$"})
            }
            Self::Flag => json!({"type": ["boolean", "string", "null"]}),
            Self::Choice(words) => json!({"enum": words}),
            Self::Any => json!({}),
            Self::ChartOnly => json!({"description": "Left to the Helm chart."}),
            Self::List(item) => json!({"type": ["array", "null"], "items": item.schema()}),
            Self::Entries(item) => {
                json!({"type": ["array", "object", "null"], "items": item.schema(), "additionalProperties": item.schema()})
            }
            Self::Pairs => {
                json!({"type": ["array", "object", "null"], "items": {"type": "object"}, "additionalProperties": Self::Text.schema()})
            }
            Self::Record(keys) => object(keys, false),
            Self::Open(keys, _) => object(keys, true),
            Self::PerCloud(shape_of) => {
                let clouds: Map<_, _> = CLOUDS
                    .iter()
                    .filter_map(|cloud| Some((cloud.name.into(), shape_of(cloud)?.schema())))
                    .collect();
                json!({"type": ["object", "null"], "properties": clouds, "additionalProperties": false})
            }
            Self::Doc(text, shape) => {
                let mut schema = shape.schema();
                schema["description"] = text.into();
                schema
            }
        }
    }
}

/// `010` is 8 to Helm and 10 to most people, so it is neither.
fn whole_number(text: &str) -> Option<u32> {
    let number = text.strip_suffix(".0").unwrap_or(text).parse().ok()?;
    (number <= i32::MAX as u32 && (number < 8 || !text.starts_with('0'))).then_some(number)
}

/// A list of maps as one map.
fn joined(items: Vec<Node>, pairs: bool, review: &mut Review) -> Content {
    let mut fields = Vec::new();
    for mut item in items {
        review.repeated_keys(item.fields());
        let named = |key| {
            item.text(key).filter(|_| {
                item.fields()
                    .iter()
                    .all(|field| field.key == key || field.key == "value")
            })
        };
        match named("name")
            .or(named("key"))
            .filter(|_| pairs)
            .map(str::to_owned)
        {
            Some(key) if item.get("value").is_none() => {
                review.error(
                    &item.origin,
                    format!("`{key}` has no value"),
                    "Add `value:` under the name.",
                );
            }
            Some(key) => {
                let node = item.remove("value").filter(|value| !value.is_null());
                fields.push(Field {
                    key,
                    bare_key: false,
                    repeats: None,
                    node: node.unwrap_or(Node::new_text(&item.origin, "")),
                });
            }
            None if pairs
                && item.fields().len() > 1
                && (item.get("name").is_some() || item.get("value").is_some()) =>
            {
                review.error(
                    &item.origin,
                    "this item is neither `name` with `value`, nor one `key: value`",
                    "Check its spelling.",
                );
            }
            None => fields.extend(item.fields().iter().cloned().map(|field| Field {
                repeats: None,
                ..field
            })),
        }
    }
    fields.sort_by(|a, b| a.key.cmp(&b.key));
    fields.dedup_by(|later, kept| {
        let same = later.key == kept.key;
        if same && (later.node.as_text().is_none() || later.node.as_text() != kept.node.as_text()) {
            later.repeats = Some(kept.node.origin.line);
            std::mem::swap(later, kept);
        }
        same
    });
    Content::Map(fields)
}

/// `shape_of` reports a key that has no shape, and may respell it.
fn conform_fields(
    fields: &mut Vec<Field>,
    review: &mut Review,
    mut shape_of: impl FnMut(&mut Field, &mut Review) -> Option<Shape>,
) {
    for mut field in std::mem::replace(fields, Vec::with_capacity(fields.len())) {
        field.bare_key = false;
        if field.node.is_null() && field.repeats.is_none() {
            continue;
        }
        match shape_of(&mut field, review) {
            Some(Shape::ChartOnly) => {
                Shape::ChartOnly.conform(&mut field.node, &field.key, review);
                continue;
            }
            _ if field.key.contains("{{") => {
                review.error(
                    &field.node.origin,
                    "this key holds an unexpanded `{{ }}` template",
                    "Write the real key.",
                );
                continue;
            }
            Some(shape) if !field.node.is_null() => {
                shape.conform(&mut field.node, &field.key, review)
            }
            _ => field.node.content = Content::Null,
        }
        review.repeated_keys(std::slice::from_ref(&field));
        fields.push(field);
    }
    fields.sort_by(|a, b| a.key.cmp(&b.key));
    fields.dedup_by(|a, b| a.key == b.key);
}

fn conform_record(
    fields: &mut Vec<Field>,
    keys: &[Keys],
    others: Option<Others>,
    name: &str,
    review: &mut Review,
) {
    let known = || keys.iter().copied().flatten();
    let shape_of = |key: &str| {
        known()
            .find(|(known, _)| *known == key)
            .map(|(_, shape)| *shape)
    };
    conform_fields(fields, review, |field, review| {
        if let Some(shape) = shape_of(&field.key) {
            return Some(shape);
        }
        let (key, origin) = (field.key.clone(), &field.node.origin);
        let meant = near_miss(&key, known().map(|(key, _)| *key));
        let remedy = match (
            crate::values::keys::misplaced(name, &key, others),
            meant,
            others,
        ) {
            (Some(remedy), ..) => remedy.to_owned(),
            (_, Some(meant), _) => format!("Did you mean `{meant}`?"),
            (_, None, None) => format!("Its keys are: {}.", known().map(|(key, _)| key).join(", ")),
            (_, None, Some(Others::Ignored)) => return Some(Shape::ChartOnly),
            (_, None, Some(Others::Passed)) => {
                review.notice(
                    origin,
                    format!("`{key}` is passed to the installer unchecked"),
                    "The installer ignores keys that it does not know.",
                );
                return Some(Shape::Any);
            }
        };
        review.error(origin, format!("`{key}` is not a key of `{name}`"), remedy);
        // Read on as if it were spelt right, to find the mistakes inside it too.
        field.key = meant?.into();
        shape_of(&field.key)
    });
}
