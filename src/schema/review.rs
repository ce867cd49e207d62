//! All that is found while the input is read, so that one run reports every mistake.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use crate::{
    error::{Finding, Origin},
    yaml::{Field, Node},
};

#[derive(Default)]
pub struct Review {
    pub errors: Vec<Finding>,
    pub notices: Vec<Finding>,
    /// Keys that we passed over.
    pub left_to_chart: BTreeSet<String>,
    /// Templates that were named and not found, which a hub may yet have.
    pub unknown_templates: Vec<Finding>,
}

impl Review {
    /// Runs `work` on all items at once, and keeps what each finds.
    pub fn each<I: Send, T: Send>(
        &mut self,
        items: impl IntoParallelIterator<Item = I>,
        work: impl Fn(I, &mut Self) -> T + Sync,
    ) -> Vec<T> {
        let alone = |item| {
            let mut review = Self::default();
            (work(item, &mut review), review)
        };
        let absorb = |(result, found): (T, Self)| {
            self.errors.extend(found.errors);
            self.notices.extend(found.notices);
            self.left_to_chart.extend(found.left_to_chart);
            self.unknown_templates.extend(found.unknown_templates);
            result
        };
        items
            .into_par_iter()
            .map(alone)
            .collect::<Vec<_>>()
            .into_iter()
            .map(absorb)
            .collect()
    }

    pub fn error(
        &mut self,
        origin: &Origin,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.errors.push(origin.finding(problem, remedy));
    }

    pub fn notice(
        &mut self,
        origin: &Origin,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.notices.push(origin.finding(problem, remedy));
    }

    /// Reports that `path` is missing from `node`, unless it is there and was reported as wrong.
    pub fn require(&mut self, node: &Node, path: &str, remedy: &str) {
        let reached = path
            .split('.')
            .try_fold(node, |node, key| node.get(key).ok_or(node));
        let missing = match reached {
            Ok(found) => {
                found.as_text() == Some("")
                    || (matches!(found.content, crate::yaml::Content::List(_))
                        && found.items().is_empty())
            }
            Err(ancestor) => !ancestor.is_null(),
        };
        if missing {
            self.error(node.origin_of(path), format!("`{path}` is missing"), remedy);
        }
    }

    /// Reports the text at `path`, if there is any and it fails `valid`.
    pub fn check(
        &mut self,
        node: &Node,
        path: &str,
        valid: impl FnOnce(&str) -> bool,
        remedy: &str,
    ) {
        if let Some(text) = node.text(path).filter(|text| !valid(text)) {
            self.error(
                node.origin_of(path),
                format!("`{path}` cannot be `{text}`"),
                remedy,
            );
        }
    }

    /// As [`Self::require`], for each of the paths.
    pub fn require_all(&mut self, node: &Node, paths: &[&str], remedy: &str) {
        for path in paths {
            self.require(node, path, remedy);
        }
    }

    /// Reports `path` if it is stated.
    pub fn forbid(&mut self, node: &Node, path: &str, remedy: &str) {
        if node.has(path) {
            self.error(
                node.origin_of(path),
                format!("`{path}` cannot be set here"),
                remedy,
            );
        }
    }

    /// As [`Self::check`], for each item of the list at `path`.
    pub fn check_items(
        &mut self,
        node: &Node,
        path: &str,
        valid: impl Fn(&str) -> bool,
        remedy: &str,
    ) {
        for item in node.list(path) {
            if let Some(text) = item.as_text().filter(|text| !valid(text)) {
                self.error(
                    &item.origin,
                    format!("`{path}` cannot hold `{text}`"),
                    remedy,
                );
            }
        }
    }

    /// As [`Self::check`], for a number. The installer takes 0 for an unstated one.
    pub fn check_number(
        &mut self,
        node: &Node,
        path: &str,
        valid: impl FnOnce(u32) -> bool,
        remedy: &str,
    ) {
        let valid = |text: &str| {
            text.parse()
                .is_ok_and(|number| number == 0 || valid(number))
        };
        self.check(node, path, valid, remedy);
    }

    /// Reports a list or a map that has more than `most` items.
    pub fn at_most(&mut self, node: &Node, path: &str, most: usize) {
        let length = node
            .at(path)
            .map_or(0, |it| it.items().len() + it.fields().len());
        if length > most {
            let problem = format!("`{path}` has {length} items, and the installer takes {most}");
            self.error(node.origin_of(path), problem, "Drop some.");
        }
    }

    /// Reports each of the scalars that an earlier one equals.
    pub fn distinct<'a>(&mut self, scalars: impl IntoIterator<Item = &'a Node>) {
        let mut seen = HashSet::new();
        for scalar in scalars {
            if let Some(text) = scalar.as_text().filter(|text| !seen.insert(*text)) {
                self.error(
                    &scalar.origin,
                    format!("`{text}` is listed twice"),
                    "State each once.",
                );
            }
        }
    }

    pub fn repeated_keys(&mut self, fields: &[Field]) {
        self.errors.extend(fields.iter().filter_map(repetition));
    }

    /// In a part that we do not read, a repeated key is only worth a word.
    pub fn repeated_keys_below(&mut self, node: &Node) {
        self.notices
            .extend(node.fields().iter().filter_map(repetition));
        node.fields()
            .iter()
            .map(|field| &field.node)
            .chain(node.items())
            .for_each(|child| self.repeated_keys_below(child));
    }

    /// Moves the value of `synonym` to `key`. Both may be stated only if they agree.
    pub fn unify(&mut self, node: &mut Node, key: &str, synonym: &str) {
        if let Some(value) = node.remove(synonym) {
            self.combine(node, key, value, synonym);
        }
    }

    /// Merges `value`, which came from `source`, into `key`, and reports where the two disagree.
    pub fn combine(&mut self, node: &mut Node, key: &str, value: Node, source: &str) {
        match (node.get_mut(key), value) {
            (
                Some(stated),
                Node {
                    content: crate::yaml::Content::Map(fields),
                    ..
                },
            ) if stated.is_map() => {
                fields
                    .into_iter()
                    .for_each(|field| self.combine(stated, &field.key, field.node, source));
            }
            (Some(_), value) if value.is_null() || value.as_text() == Some("") => {}
            (Some(stated), value) if !stated.is_null() && stated.as_text() != Some("") => {
                if stated.to_json() != value.to_json() {
                    let problem = format!(
                        "`{source}` disagrees with `{key}` at line {}",
                        stated.origin.line
                    );
                    self.error(
                        &value.origin,
                        problem,
                        "They mean the same: keep one of them.",
                    );
                }
            }
            (_, value) => node.set(key, value),
        }
    }
}

fn repetition(field: &Field) -> Option<Finding> {
    let problem = format!(
        "`{}` overrides the same key at line {}",
        field.key, field.repeats?
    );
    Some(field.node.origin.finding(
        problem,
        "State it once. A merge key (`<<`) must come before the keys that override it.",
    ))
}
