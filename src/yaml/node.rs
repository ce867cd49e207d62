//! A YAML value that remembers where it was written, and how.

use serde_json::Value;

use super::scalar;
use crate::error::Origin;

#[derive(Clone, Debug)]
pub struct Node {
    /// For a value in a map, the line of its key.
    pub origin: Origin,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Null,
    /// An unquoted scalar, as typed. Only its reader knows whether `4.20` is a number.
    Bare(String),
    Text(String),
    List(Vec<Node>),
    /// Sorted by key.
    Map(Vec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub key: String,
    pub bare_key: bool,
    /// The line of an earlier mention of this key, which this one overrides.
    pub repeats: Option<u32>,
    pub node: Node,
}

impl Node {
    pub fn from_json(value: &Value, origin: &Origin) -> Self {
        let content = match value {
            Value::Null => Content::Null,
            Value::String(text) => Content::Text(text.clone()),
            Value::Bool(_) | Value::Number(_) => Content::Bare(value.to_string()),
            Value::Array(items) => Content::List(
                items
                    .iter()
                    .map(|item| Self::from_json(item, origin))
                    .collect(),
            ),
            Value::Object(map) => {
                return Self::map(
                    origin,
                    map.iter()
                        .map(|(key, value)| (key.as_str(), Self::from_json(value, origin))),
                );
            }
        };
        Self {
            origin: origin.clone(),
            content,
        }
    }

    pub fn map<'a>(origin: &Origin, fields: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let fields = fields.into_iter();
        let mut map = Self {
            origin: origin.clone(),
            content: Content::Map(Vec::with_capacity(fields.size_hint().0)),
        };
        fields.for_each(|(key, node)| map.set(key, node));
        map
    }

    pub fn list_of(item: Node) -> Self {
        Self {
            origin: item.origin.clone(),
            content: Content::List(vec![item]),
        }
    }

    pub fn new_text(origin: &Origin, text: impl Into<String>) -> Self {
        Self {
            origin: origin.clone(),
            content: Content::Text(text.into()),
        }
    }

    /// The value as kubectl reads it.
    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Bare(text) => scalar::resolve(text),
            Content::Text(text) => text.as_str().into(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(fields) => fields
                .iter()
                .map(|field| (field.json_key(), field.node.to_json()))
                .collect(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    /// Any scalar, as typed.
    pub fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Bare(text) | Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn fields(&self) -> &[Field] {
        match &self.content {
            Content::Map(fields) => fields,
            _ => &[],
        }
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        // Keys differ early, so a call to `memcmp` would cost more than it saves.
        self.fields()
            .binary_search_by(|field| field.key.bytes().cmp(key.bytes()))
    }

    /// The value under `key`, null included.
    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(&self.fields()[self.position(key).ok()?].node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        match (self.position(key), &mut self.content) {
            (Ok(index), Content::Map(fields)) => Some(&mut fields[index].node),
            _ => None,
        }
    }

    /// The value at a path of keys such as `platform.aws.region`, unless it is null.
    pub fn at(&self, path: &str) -> Option<&Node> {
        path.split('.')
            .try_fold(self, Self::get)
            .filter(|node| !node.is_null())
    }

    /// Whether `path` holds a map, or a scalar or list that is not empty.
    pub fn has(&self, path: &str) -> bool {
        self.at(path).is_some_and(|node| match &node.content {
            Content::List(items) => !items.is_empty(),
            _ => node.as_text() != Some(""),
        })
    }

    /// What each item of the list at `path` has under `key`.
    pub fn column<'a>(
        &'a self,
        path: &str,
        key: &'a str,
    ) -> impl Iterator<Item = &'a Node> + Clone + use<'a> {
        self.list(path).iter().filter_map(move |item| item.at(key))
    }

    /// The origin of the value at `path`, or of its nearest ancestor.
    pub fn origin_of(&self, path: &str) -> &Origin {
        let reached = path
            .split('.')
            .try_fold(self, |node, key| node.get(key).ok_or(node));
        &reached.unwrap_or_else(|ancestor| ancestor).origin
    }

    /// The scalar at `path`, unless it is empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_text().filter(|text| !text.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<u32> {
        self.text(path)?.parse().ok()
    }

    pub fn flag(&self, path: &str) -> Option<bool> {
        scalar::boolean(self.text(path)?)
    }

    pub fn as_flag(&self) -> Option<bool> {
        scalar::boolean(self.as_text()?)
    }

    pub fn list(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Self::items)
    }

    /// Sets a key of a map. Anything else becomes a map first.
    pub fn set(&mut self, key: &str, node: Node) {
        let field = Field {
            key: key.into(),
            bare_key: false,
            repeats: None,
            node,
        };
        match (self.position(key), &mut self.content) {
            (Ok(index), Content::Map(fields)) => fields[index] = field,
            (Err(index), Content::Map(fields)) => {
                fields.reserve_exact(1);
                fields.insert(index, field)
            }
            (_, other) => *other = Content::Map(vec![field]),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        match (self.position(key), &mut self.content) {
            (Ok(index), Content::Map(fields)) => Some(fields.remove(index).node),
            _ => None,
        }
    }

    /// Removes the value at a path of keys such as `workers.autoscaling`.
    pub fn remove_at(&mut self, path: &str) -> Option<Node> {
        match path.split_once('.') {
            Some((key, rest)) => self.get_mut(key)?.remove_at(rest),
            None => self.remove(path),
        }
    }

    /// Keeps those fields of a map that `keep` accepts. It may change their values.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Node) -> bool) {
        if let Content::Map(fields) = &mut self.content {
            fields.retain_mut(|field| keep(&field.key, &mut field.node));
        }
    }

    /// Lays `over` on top as Helm does: maps merge, null removes a single value, and anything else
    /// replaces.
    pub fn merge(&mut self, over: Node) {
        match (&mut self.content, over.content) {
            (Content::Map(fields), Content::Map(later)) => merge_fields(fields, later),
            (_, content) => {
                *self = Node {
                    origin: over.origin,
                    content,
                }
            }
        }
    }

    /// Makes each scalar in a map text, whatever it looks like.
    pub fn keep_as_typed(&mut self) {
        self.retain(|_, value| {
            if let Content::Bare(text) = &mut value.content {
                value.content = Content::Text(std::mem::take(text));
            }
            true
        });
    }

    /// Makes a null an empty map.
    pub fn default_to_map(&mut self) {
        if self.is_null() {
            self.content = Content::Map(Vec::new());
        }
    }

    /// The map at a path of keys, made if need be.
    pub fn map_at(&mut self, path: &[&str]) -> &mut Node {
        let Some((key, rest)) = path.split_first() else {
            return self;
        };
        if !self.get(key).is_some_and(Self::is_map) {
            self.set(key, Self::map(&self.origin, []));
        }
        self.get_mut(key)
            .expect("the key was just set")
            .map_at(rest)
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.content {
            Content::List(items) => items,
            _ => &mut [],
        }
    }

    /// Fills in from `defaults` whatever is not stated here.
    pub fn default_to(&mut self, defaults: &Value) {
        for (key, default) in defaults.as_object().into_iter().flatten() {
            match self.get_mut(key) {
                Some(stated) if stated.is_map() => stated.default_to(default),
                Some(_) => {}
                None => self.set(key, Self::from_json(default, &self.origin)),
            }
        }
    }

    /// As [`Self::default_to`], with values that keep their own lines.
    pub fn inherit(&mut self, defaults: &Node) {
        for Field { key, node, .. } in defaults.fields() {
            match self.get_mut(key) {
                Some(stated) if stated.is_map() => stated.inherit(node),
                Some(_) => {}
                None => self.set(key, node.clone()),
            }
        }
    }

    /// Fills in `default` at a path of keys, as far as it is not stated.
    pub fn default_at(&mut self, path: &[&str], default: &Value) {
        let Some((key, rest)) = path.split_first() else {
            return self.default_to(default);
        };
        if self.get(key).is_none() {
            if rest.is_empty() {
                return self.set(key, Self::from_json(default, &self.origin));
            }
            self.set(key, Self::map(&self.origin, []));
        }
        if let Some(stated) = self.get_mut(key).filter(|stated| stated.is_map()) {
            stated.default_at(rest, default);
        }
    }
}

/// Both are sorted by key, and so is the result.
fn merge_fields(fields: &mut Vec<Field>, later: Vec<Field>) {
    let mut earlier = std::mem::take(fields).into_iter().peekable();
    for over in later {
        while let Some(untouched) = earlier.next_if(|field| field.key < over.key) {
            fields.push(untouched);
        }
        match earlier.next_if(|field| field.key == over.key) {
            None => fields.push(over),
            Some(removed) if over.node.is_null() && removed.node.as_text().is_some() => {}
            Some(mut kept) => {
                kept.repeats = kept.repeats.or(over.repeats);
                kept.node.merge(over.node);
                fields.push(kept);
            }
        }
    }
    fields.extend(earlier);
}

impl Field {
    pub(super) fn json_key(&self) -> String {
        match self.bare_key.then(|| scalar::resolve(&self.key)) {
            Some(value @ (Value::Bool(_) | Value::Number(_))) => value.to_string(),
            _ => self.key.clone(),
        }
    }
}
