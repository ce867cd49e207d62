//! The keys of a Kubernetes label selector.

use super::shape::{
    Keys, Shape,
    Shape::{Choice, List, Pairs, Record, Text},
    TEXTS,
};

const OPERATOR: Shape = Choice(&["In", "NotIn", "Exists", "DoesNotExist"]);
const EXPRESSION: Shape = Record(&[&[("key", Text), ("operator", OPERATOR), ("values", TEXTS)]]);

pub const EXPRESSIONS: Keys = &[("matchExpressions", List(&EXPRESSION))];
pub const SELECTOR: Shape = Record(&[&[("matchLabels", Pairs)], EXPRESSIONS]);
