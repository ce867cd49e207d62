//! A rollout's record, which freezes its waves and each cluster's way.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::request::{Goal, Selection};
use crate::api::release::Wanted;

pub const FORMAT: u32 = 1;
/// How many failures, and how much of each, a record holds, so that it stays within an object's
/// size.
const FAILURES: (usize, usize) = (500, 300);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Planned,
    Running,
    /// It was running, and nobody is at it any more.
    Interrupted,
    Failed,
    Succeeded,
}

/// Users' hubs keep these across releases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub format: u32,
    pub name: String,
    pub selection: String,
    pub goal: String,
    pub started: Timestamp,
    pub phase: Phase,
    /// Each distinct way from a cluster's start to its target.
    pub routes: Vec<Vec<Hop>>,
    pub waves: Vec<Wave>,
    /// How many waves are through, their soak included.
    pub passed: usize,
    pub failures: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wave {
    /// Empty unless it is a named decision group, in which nothing may fail.
    pub name: String,
    /// Each cluster with the index of its route.
    pub clusters: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    /// Exact wherever the cluster's offer was known when the rollout began.
    pub version: Wanted,
    /// `NAMESPACE/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
}

impl Record {
    /// The same request finds the same record.
    pub fn name_for(selection: &Selection, goal: &Goal) -> String {
        let digest = Sha256::digest(format!("{selection} {goal}"));
        format!("rollout-{}", hex::encode(&digest[..5]))
    }

    /// One that has no wave yet.
    pub fn new(selection: &Selection, goal: &Goal, started: Timestamp) -> Self {
        Self {
            format: FORMAT,
            name: Self::name_for(selection, goal),
            selection: selection.to_string(),
            goal: goal.to_string(),
            started,
            phase: Phase::Planned,
            routes: Vec::new(),
            waves: Vec::new(),
            passed: 0,
            failures: BTreeMap::new(),
        }
    }

    /// The index of `route`, which is added unless another cluster has it too.
    pub fn add_route(&mut self, route: Vec<Hop>) -> usize {
        if let Some(index) = self.routes.iter().position(|known| *known == route) {
            return index;
        }
        self.routes.push(route);
        self.routes.len() - 1
    }

    pub fn clusters(&self) -> impl Iterator<Item = &String> {
        self.waves.iter().flat_map(|wave| wave.clusters.keys())
    }

    pub fn route(&self, index: usize) -> &[Hop] {
        self.routes.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn fail(&mut self, cluster: &str, why: &str) {
        if self.failures.len() < FAILURES.0 {
            self.failures
                .insert(cluster.into(), why.chars().take(FAILURES.1).collect());
        }
    }

    /// `None` unless it is a record of the format that we know.
    pub fn parse(text: &str) -> Option<Self> {
        let record: Self = serde_json::from_str(text).ok()?;
        (record.format == FORMAT).then_some(record)
    }
}

impl Wave {
    /// Such as "Wave 1 of 3 (canary)".
    pub fn title(&self, index: usize, waves: usize) -> String {
        match self.name.as_str() {
            "" => format!("Wave {} of {waves}", index + 1),
            name => format!("Wave {} of {waves} ({name})", index + 1),
        }
    }
}
