//! A rollout as it is shown: its record, held against the clusters as they are now.

use std::collections::HashMap;

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{
    record::{Hop, Phase, Record},
    step::{
        Attempt, Step, Write, {self},
    },
};
use crate::{
    api::Snapshot,
    cluster::state::{
        Cluster, {self},
    },
};

#[derive(Serialize)]
pub struct RolloutView {
    pub name: String,
    /// What follows `upgrade run` to run it, or to go on with it.
    pub arguments: String,
    pub started: Timestamp,
    pub phase: Phase,
    pub waves: Vec<WaveView>,
}

#[derive(Serialize)]
pub struct WaveView {
    pub name: String,
    pub clusters: Vec<ClusterView>,
}

#[derive(Serialize)]
pub struct ClusterView {
    pub name: String,
    pub version: String,
    pub hops: Vec<Hop>,
    pub state: Progress,
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    Failed,
    /// It would fail, if its wave came now.
    Blocked,
    Upgrading,
    Pending,
    Done,
    Gone,
}

pub fn of(record: &Record, hub: &Snapshot) -> RolloutView {
    let clusters: HashMap<_, _> = state::clusters(hub)
        .into_iter()
        .map(|cluster| (cluster.name, cluster))
        .collect();
    let view = |(name, route): (&String, &usize)| {
        let (cluster, hops) = (clusters.get(name.as_str()), record.route(*route));
        let (state, cause) = cluster.map_or((Progress::Gone, String::new()), |cluster| {
            progress(record, hub, cluster, hops)
        });
        ClusterView {
            name: name.clone(),
            version: cluster
                .map(|cluster| cluster.row().version)
                .unwrap_or_default(),
            hops: hops.to_vec(),
            state,
            cause,
        }
    };
    RolloutView {
        name: record.name.clone(),
        arguments: [&record.selection, &record.goal]
            .into_iter()
            .filter(|words| !words.is_empty())
            .join(" "),
        started: record.started,
        phase: record.phase,
        waves: record
            .waves
            .iter()
            .map(|wave| WaveView {
                name: wave.name.clone(),
                clusters: wave.clusters.iter().map(view).collect(),
            })
            .collect(),
    }
}

fn progress(
    record: &Record,
    hub: &Snapshot,
    cluster: &Cluster,
    hops: &[Hop],
) -> (Progress, String) {
    let attempt = Attempt {
        started: step::under_way(cluster).is_some(),
        ..Attempt::default()
    };
    match (
        step::next(hub, cluster, hops, &attempt),
        record.failures.get(cluster.name),
    ) {
        _ if record.phase == Phase::Succeeded => (Progress::Done, String::new()),
        (Step::Wait(why), _) => (Progress::Upgrading, why),
        (_, Some(why)) => (Progress::Failed, why.clone()),
        (Step::Done, _) => (
            Progress::Done,
            if hops.is_empty() {
                "there is no later template"
            } else {
                ""
            }
            .into(),
        ),
        (Step::Fail(why), _) => (Progress::Blocked, why),
        (
            Step::Write(Write::Curate {
                version: None,
                channel: Some(channel),
                ..
            }),
            _,
        ) => (
            Progress::Pending,
            format!("first it switches to the channel {channel}, which must offer the version"),
        ),
        (Step::Write(_), _) => (Progress::Pending, String::new()),
    }
}
