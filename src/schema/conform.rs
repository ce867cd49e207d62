//! Bringing input into its [`Shape`], and reporting what will not fit.

use std::mem;

use itertools::Itertools;

use super::{
    review::Review,
    shape::{Hint, Keys, Others, Shape, shape_of},
};
use crate::{
    text::{near_miss, suggest},
    yaml::{Content, Field, Node},
};

impl Shape {
    /// Brings `node` into this shape. A value that will not fit is reported and becomes null; the
    /// user's nulls go.
    pub fn conform(self, node: &mut Node, name: &str, review: &mut Review) {
        let hint = |_: &str, _: &str| None;
        let mut fitter = Fitter {
            review,
            hint,
            is_verbatim: false,
        };
        fitter.conform(self, node, name);
    }
}

/// Why a value does not fit. The problem follows the name of its key.
struct Misfit {
    problem: String,
    remedy: String,
}

fn misfit(problem: impl Into<String>, remedy: impl Into<String>) -> Result<(), Misfit> {
    Err(Misfit {
        problem: problem.into(),
        remedy: remedy.into(),
    })
}

struct Fitter<'a> {
    review: &'a mut Review,
    hint: Hint,
    is_verbatim: bool,
}

impl Fitter<'_> {
    fn conform(&mut self, shape: Shape, node: &mut Node, name: &str) {
        if let Err(Misfit { problem, remedy }) = self.fit(shape, node, name) {
            let problem = format!("`{name}` {problem}");
            self.review.error(&node.origin, problem, remedy);
            node.content = Content::Null;
        }
    }

    fn fit(&mut self, shape: Shape, node: &mut Node, name: &str) -> Result<(), Misfit> {
        let is_template = node.as_text().is_some_and(|text| text.contains("{{"));
        if is_template && !matches!(shape, Shape::ChartOnly) {
            return misfit(
                "holds an unexpanded `{{ }}` template",
                "Nothing expands it here: write the real value.",
            );
        }
        match (shape, &mut node.content) {
            (Shape::Doc(_, shape) | Shape::Named(_, shape), _) => {
                return self.fit(*shape, node, name);
            }
            (Shape::Hinted(hint, shape), _) => {
                let review = &mut *self.review;
                return Fitter {
                    review,
                    hint,
                    ..*self
                }
                .fit(*shape, node, name);
            }
            (Shape::Verbatim(shape), _) => {
                let review = &mut *self.review;
                return Fitter {
                    review,
                    is_verbatim: true,
                    ..*self
                }
                .fit(*shape, node, name);
            }
            (Shape::TextOr(map), Content::Map(_)) => self.conform(*map, node, name),
            (Shape::TextOr(_), _) => self.conform(Shape::Text, node, name),
            (Shape::ChartOnly | Shape::Deferred(Shape::ChartOnly), _) => {
                self.review.left_to_chart.extend([name.to_owned()])
            }
            (Shape::Deferred(_), _) => {}
            (Shape::Any, Content::List(items)) => {
                for item in items {
                    self.conform(shape, item, name);
                }
            }
            (Shape::Any, Content::Map(fields)) => self.fields(fields, |_, _| Some(shape)),
            (Shape::Any, _) | (Shape::Text, Content::Text(_)) => {}
            (Shape::Text | Shape::Count | Shape::Flag | Shape::Choice(_), _) => {
                return fit_scalar(shape, node);
            }
            (_, Content::Text(text)) if text.is_empty() => {
                node.content = Content::List(Vec::new());
                return self.fit(shape, node, name);
            }
            (Shape::List(item) | Shape::Entries(item), Content::List(items)) => {
                self.items(*item, items, name);
            }
            (Shape::Entries(item), Content::Map(fields)) => {
                node.content = Content::List(self.named_entries(*item, mem::take(fields)));
            }
            (Shape::List(_), Content::Bare(_) | Content::Text(_) | Content::Map(_))
                if self.is_verbatim =>
            {
                return misfit(
                    "must be a list",
                    "Put it in brackets, or on a line of its own after `- `.",
                );
            }
            (Shape::List(_), _) => {
                wrap_in_list(node);
                return self.fit(shape, node, name);
            }
            (_, Content::List(items)) if items.iter().all(is_map_or_null) => {
                let are_pairs = matches!(shape, Shape::Pairs);
                node.content = joined(mem::take(items), are_pairs, self.review);
                return self.fit(shape, node, name);
            }
            (Shape::Pairs, Content::Map(fields)) => self.pairs(fields),
            (Shape::Record(keys), Content::Map(fields)) => self.record(fields, keys, None, name),
            (Shape::Open(keys, others), Content::Map(fields)) => {
                self.record(fields, keys, Some(others), name);
            }
            (Shape::PerCloud(clouds), Content::Map(fields)) => self.platforms(fields, &clouds()),
            _ => {
                return misfit(
                    "must be a map",
                    "Write its keys on the lines below it, indented, as `key: value`.",
                );
            }
        }
        Ok(())
    }

    fn items(&mut self, shape: Shape, items: &mut Vec<Node>, name: &str) {
        items.retain(|item| !item.is_null());
        for item in items.iter_mut() {
            self.conform(shape, item, name);
        }
        items.retain(|item| !item.is_null());
    }

    /// The values of a map as a list, each named by its key unless it names itself.
    fn named_entries(&mut self, shape: Shape, fields: Vec<Field>) -> Vec<Node> {
        self.review.repeated_keys(&fields);
        let mut entries = Vec::with_capacity(fields.len());
        for Field { key, mut node, .. } in fields {
            if !node.is_null() {
                self.conform(shape, &mut node, &key);
            }
            if !node.is_map() {
                continue;
            }
            if node.get("name").is_none() {
                node.set("name", Node::new_text(&node.origin, key));
            }
            entries.push(node);
        }
        entries
    }

    fn pairs(&mut self, fields: &mut Vec<Field>) {
        // Dropping it from a selector would select more.
        for Field { key, node, .. } in fields.iter().filter(|field| field.node.is_null()) {
            self.review.error(
                &node.origin,
                format!("`{key}` has no value"),
                "State one, write \"\" for an empty one, or drop the line.",
            );
        }
        self.fields(fields, |_, _| Some(Shape::Text));
    }

    fn platforms(&mut self, fields: &mut Vec<Field>, clouds: &[(&'static str, Shape)]) {
        // `kubevirt:` alone picks a platform that needs no settings.
        if let [only] = fields.as_mut_slice() {
            only.node.default_to_map();
        }
        self.fields(fields, |field, review| {
            let shape = shape_of(&[clouds], &field.key);
            if shape.is_none() {
                review.error(
                    &field.node.origin,
                    format!("`{}` is not a platform for this kind of cluster", field.key),
                    suggest(&field.key, clouds.iter().map(|(name, _)| *name)),
                );
            }
            shape
        });
    }

    fn record(
        &mut self,
        fields: &mut Vec<Field>,
        keys: &[Keys],
        others: Option<Others>,
        name: &str,
    ) {
        let hint = self.hint;
        let known = || keys.iter().copied().flatten().map(|(key, _)| *key);
        let is_installers = matches!(others, Some(Others::Passed | Others::Refused));
        if is_installers {
            respell(fields, keys);
        }
        self.fields(fields, |field, review| {
            match shape_of(keys, &field.key) {
                // To the installer, an empty word is an unstated one.
                Some(Shape::Choice(_)) if is_installers && field.node.as_text() == Some("") => {
                    return Some(Shape::Text);
                }
                Some(shape) => return Some(shape),
                None => {}
            }
            let (key, origin) = (&field.key, &field.node.origin);
            let meant = near_miss(key, known());
            let remedy = match (hint(name, key), meant, others) {
                (Some(remedy), ..) => remedy.to_owned(),
                (_, Some(meant), _) => format!("Did you mean `{meant}`?"),
                (_, None, None | Some(Others::Refused)) => {
                    format!("Its keys are: {}.", known().join(", "))
                }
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
            shape_of(keys, &field.key)
        });
    }

    /// `shape_of` reports a key that has no shape, and may respell it.
    fn fields(
        &mut self,
        fields: &mut Vec<Field>,
        mut shape_of: impl FnMut(&mut Field, &mut Review) -> Option<Shape>,
    ) {
        fields.retain_mut(|field| {
            field.bare_key = false;
            if field.node.is_null() && field.repeats.is_none() {
                return false;
            }
            let shape = shape_of(field, self.review);
            self.field(field, shape)
        });
        fields.sort_by(|a, b| a.key.cmp(&b.key));
        fields.dedup_by(|a, b| a.key == b.key);
    }

    /// Returns whether the field stays.
    fn field(&mut self, field: &mut Field, shape: Option<Shape>) -> bool {
        if let Some(Shape::ChartOnly) = shape {
            self.conform(Shape::ChartOnly, &mut field.node, &field.key);
            return false;
        }
        if field.key.contains("{{") {
            self.review.error(
                &field.node.origin,
                "this key holds an unexpanded `{{ }}` template",
                "Write the real key.",
            );
            return false;
        }
        match shape {
            Some(shape) if !field.node.is_null() => {
                self.conform(shape, &mut field.node, &field.key)
            }
            _ => field.node.content = Content::Null,
        }
        self.review.repeated_keys(std::slice::from_ref(field));
        true
    }
}

/// Gives each key that differs from a known one only in its case that one's spelling.
fn respell(fields: &mut [Field], keys: &[Keys]) {
    for (known, _) in keys.iter().copied().flatten() {
        let is_alike = |field: &&mut Field| field.key.eq_ignore_ascii_case(known);
        if let Ok(field) = fields.iter_mut().filter(is_alike).exactly_one()
            && field.key != *known
        {
            field.key = (*known).into();
        }
    }
}

fn is_map_or_null(node: &Node) -> bool {
    node.is_map() || node.is_null()
}

fn fit_scalar(shape: Shape, node: &mut Node) -> Result<(), Misfit> {
    let (Content::Bare(text) | Content::Text(text)) = &mut node.content else {
        return misfit("must be a single value", "Write it on the line of its key.");
    };
    node.content = match shape {
        Shape::Count => match whole_number(text.trim()) {
            Some(number) => Content::Bare(number.to_string()),
            None => {
                let problem = format!("is `{text}`, not a whole number");
                return misfit(problem, "Write plain digits, from 0 up.");
            }
        },
        Shape::Flag => match node.as_flag() {
            Some(flag) => Content::Bare(flag.to_string()),
            None => return misfit("must be true or false", "Write one of the two."),
        },
        Shape::Choice(words) if !words.contains(&text.as_str()) => {
            let remedy = suggest(text, words.iter().copied());
            return misfit(format!("cannot be `{text}`"), remedy);
        }
        _ => Content::Text(mem::take(text)),
    };
    Ok(())
}

/// `010` is 8 to Helm and 10 to most people, so it is neither.
fn whole_number(text: &str) -> Option<u32> {
    let number = text.strip_suffix(".0").unwrap_or(text).parse().ok()?;
    (number <= i32::MAX as u32 && (number < 8 || !text.starts_with('0'))).then_some(number)
}

/// A lone value is a list of one, and an empty map a list of none.
fn wrap_in_list(node: &mut Node) {
    let items = match mem::replace(&mut node.content, Content::Null) {
        Content::Map(fields) if fields.is_empty() => Vec::new(),
        content => vec![Node {
            origin: node.origin.clone(),
            content,
        }],
    };
    node.content = Content::List(items);
}

/// A list of maps as one map.
fn joined(items: Vec<Node>, are_pairs: bool, review: &mut Review) -> Content {
    let mut fields = Vec::new();
    for item in items {
        review.repeated_keys(item.fields());
        if are_pairs {
            fields.extend(fields_of_pair(item, review));
        } else {
            fields.extend(own_fields(item));
        }
    }
    fields.sort_by(|a, b| a.key.cmp(&b.key));
    fields.dedup_by(|later, kept| {
        let same_key = later.key == kept.key;
        let same_text =
            later.node.as_text().is_some() && later.node.as_text() == kept.node.as_text();
        if same_key && !same_text {
            later.repeats = Some(kept.node.origin.line);
            mem::swap(later, kept);
        }
        same_key
    });
    Content::Map(fields)
}

/// The fields of an item whose repeated keys have been reported.
fn own_fields(item: Node) -> Vec<Field> {
    let Content::Map(mut fields) = item.content else {
        return Vec::new();
    };
    for field in &mut fields {
        field.repeats = None;
    }
    fields
}

/// An item is `name` or `key` with `value`, or else plain `key: value` lines.
fn fields_of_pair(mut item: Node, review: &mut Review) -> Vec<Field> {
    let named_by = |key| {
        let has_no_other = item
            .fields()
            .iter()
            .all(|field| field.key == key || field.key == "value");
        item.text(key).filter(|_| has_no_other)
    };
    let Some(key) = named_by("name").or(named_by("key")).map(str::to_owned) else {
        let is_half_named = item.get("name").is_some() || item.get("value").is_some();
        if item.fields().len() > 1 && is_half_named {
            review.error(
                &item.origin,
                "this item is neither `name` with `value`, nor one `key: value`",
                "Check its spelling.",
            );
            return Vec::new();
        }
        return own_fields(item);
    };
    let Some(mut node) = item.remove("value") else {
        let problem = format!("`{key}` has no value");
        review.error(&item.origin, problem, "Add `value:` under the name.");
        return Vec::new();
    };
    if node.is_null() {
        node = Node::new_text(&item.origin, "");
    }
    vec![Field {
        key,
        bare_key: false,
        repeats: None,
        node,
    }]
}
