//! How far an object has come.

use crate::api::{Condition, Conditions};

#[derive(Clone, Debug, PartialEq)]
pub enum Readiness {
    Ready,
    Waiting(String),
    Failed(String),
}

impl Readiness {
    /// For an object that has failed.
    pub const REMEDY: &str = "Mend it, then run the same command again.";
}

pub const UNSEEN: &str = "its controller has not seen the latest change";

pub fn until(is_ready: bool, cause: impl Into<String>) -> Readiness {
    match is_ready {
        true => Readiness::Ready,
        false => Readiness::Waiting(cause.into()),
    }
}

pub fn until_true(conditions: &Conditions, name: &str) -> Readiness {
    let absent = || format!("it has no {name} condition yet");
    until(
        conditions.is_true(name),
        conditions.get(name).map_or_else(absent, Condition::cause),
    )
}
