//! What a decision comes to.

use serde::{Deserialize, Serialize};

use crate::{
    api::ocm::Placement,
    error::{Error, Finding},
};

pub const CLUSTERS_PER_DECISION: usize = 100;
pub const SATISFIED: &str = "AllDecisionsScheduled";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub namespace: String,
    pub name: String,
    pub number_of_selected_clusters: usize,
    pub decision_groups: Vec<DecisionGroup>,
    /// The reason of its `PlacementSatisfied` condition.
    #[serde(skip)]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub misconfigured: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionGroup {
    pub decision_group_index: usize,
    pub decision_group_name: String,
    /// The names of its PlacementDecisions.
    pub decisions: Vec<String>,
    pub clusters: Vec<String>,
}

impl DecisionGroup {
    /// Each of its PlacementDecisions with its clusters.
    pub fn slices(&self) -> impl Iterator<Item = (&String, &[String])> {
        self.decisions
            .iter()
            .zip(self.clusters.chunks(CLUSTERS_PER_DECISION).chain([&[][..]]))
    }
}

/// Why there is no selection.
#[derive(Clone, Debug)]
pub enum Undecided {
    /// The hub would say so too, and select nothing.
    Misconfigured(String),
    /// We gave up on this CEL expression, and so cannot say what the hub selects.
    TooCostly(String),
    /// A CEL expression is wrong, or uses what we lack.
    Unevaluable(String),
    TimedOut,
}

impl Undecided {
    /// What is wrong with a misconfigured Placement, which is an answer. The rest are errors.
    pub fn misconfiguration(self, placement: &Placement) -> Result<String, Error> {
        let id = placement.id();
        match self {
            Self::Misconfigured(problem) => Ok(problem),
            Self::TooCostly(source) => Err(Error::from(Finding::new(
                format!("{id}: `{source:.80}` is past CEL's cost limit of 1,000,000"),
                "Nest fewer loops, over shorter lists. A hub has such a limit too, and leaves out a cluster that meets it.",
            ))),
            Self::Unevaluable(problem) => Err(Error::from(Finding::new(
                format!("{id}: {problem}"),
                "Mend the expression. If a hub takes it as it is, `placement get` shows what it selects.",
            ))),
            Self::TimedOut => Err(Error::timed_out(format!(
                "timed out evaluating the CEL expressions of {id}"
            ))),
        }
    }
}
