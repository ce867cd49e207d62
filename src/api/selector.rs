//! Kubernetes label selectors.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Labels, labels};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub match_labels: Labels,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    // What a hub stored without checking. It makes the selector invalid.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl Requirement {
    pub fn matches(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        match self.operator {
            Operator::In => value.is_some_and(|value| self.values.contains(value)),
            Operator::NotIn => value.is_none_or(|value| !self.values.contains(value)),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Unknown => false,
        }
    }

    fn check(&self) -> Result<(), String> {
        let key = &self.key;
        match (self.operator, self.values.is_empty()) {
            _ if !labels::is_label_key(key) => Err(format!("`{key}` is not a label key")),
            (Operator::Unknown, _) => Err(format!(
                "the operator for `{key}` is not In, NotIn, Exists or DoesNotExist"
            )),
            (Operator::In | Operator::NotIn, true) => {
                Err(format!("{:?} needs values for `{key}`", self.operator))
            }
            (Operator::Exists | Operator::DoesNotExist, false) => {
                Err(format!("{:?} takes no values", self.operator))
            }
            _ => match self
                .values
                .iter()
                .find(|value| !labels::is_label_value(value))
            {
                Some(value) => Err(format!("`{value}` is not a label value")),
                None => Ok(()),
            },
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let key = &self.key;
        match (self.operator, self.values.as_slice()) {
            (Operator::In, [value]) => write!(f, "{key}={value}"),
            (Operator::In, values) => write!(f, "{key} in ({})", values.join(",")),
            (Operator::NotIn, values) => write!(f, "{key} notin ({})", values.join(",")),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Exists | Operator::Unknown, _) => write!(f, "{key}"),
        }
    }
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value))
            && self
                .match_expressions
                .iter()
                .all(|requirement| requirement.matches(labels))
    }

    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let equal = |(key, value): (&String, &String)| Requirement {
            key: key.clone(),
            operator: Operator::In,
            values: vec![value.clone()],
        };
        self.match_labels
            .iter()
            .map(equal)
            .chain(self.match_expressions.iter().cloned())
    }

    /// The first requirement that `labels` fail.
    pub fn unmet(&self, labels: &Labels) -> Option<Requirement> {
        if self.matches(labels) {
            None
        } else {
            self.requirements()
                .find(|requirement| !requirement.matches(labels))
        }
    }

    /// Says why Kubernetes would refuse it.
    pub fn check(&self) -> Result<(), String> {
        self.requirements()
            .try_for_each(|requirement| requirement.check())
    }
}

/// Reads kubectl's `-l` syntax.
impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut in_list = false;
        let terms = text.split(|character| {
            in_list = character == '(' || (in_list && character != ')');
            character == ',' && !in_list
        });
        let match_expressions = terms
            .map(|term| term_of(term.trim()))
            .collect::<Option<_>>();
        let match_expressions =
            match_expressions.ok_or_else(|| format!("`{text}` is not a label selector"))?;
        let selector = Self {
            match_labels: Labels::new(),
            match_expressions,
        };
        selector.check().map(|()| selector)
    }
}

fn term_of(term: &str) -> Option<Requirement> {
    let (key, operator, values) = if let Some((head, list)) = term.split_once('(') {
        let (key, word) = head.split_whitespace().collect_tuple()?;
        let (_, operator) = [("in", Operator::In), ("notin", Operator::NotIn)]
            .into_iter()
            .find(|(name, _)| *name == word)?;
        (key, operator, list.strip_suffix(')')?.split(',').collect())
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, Operator::NotIn, vec![value])
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, Operator::In, vec![value])
    } else {
        term.strip_prefix('!')
            .map_or((term, Operator::Exists, vec![]), |key| {
                (key, Operator::DoesNotExist, vec![])
            })
    };
    Some(Requirement {
        key: key.trim().into(),
        operator,
        values: values.iter().map(|value| value.trim().into()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn string_selectors_read_as_in_kubectl() {
        let selector: Selector = "a=1, b != 2,c in (3, 4),d notin (5),e,!f".parse().unwrap();
        assert_eq!(
            selector.requirements().join(" & "),
            "a=1 & b notin (2) & c in (3,4) & d notin (5) & e & !f"
        );
        let labels = |pairs: &[(&str, &str)]| {
            pairs
                .iter()
                .map(|(k, v)| (k.to_string(), v.to_string()))
                .collect()
        };
        assert!(selector.matches(&labels(&[("a", "1"), ("c", "4"), ("e", "")])));
        assert_eq!(
            selector
                .unmet(&labels(&[("a", "1"), ("c", "4")]))
                .unwrap()
                .key,
            "e"
        );
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for text in [
            "",
            "a=1,",
            "a in 1",
            "a in (1",
            "a b",
            "a=b=c",
            "a within (1)",
        ] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
