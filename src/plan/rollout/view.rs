//! A rollout as it is shown: its record, held against the clusters as they are now.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{
    record::{Hop, Phase, Record},
    step,
    step::{Attempt, Step, Write},
};
use crate::{
    api::Snapshot,
    cluster::Cluster,
    text::{count, some_of},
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

impl ClusterView {
    /// Its version, and each that it has yet to reach.
    fn way(&self) -> String {
        let running = self.version.parse().ok();
        let is_reached = |hop: &Hop| running.as_ref().is_some_and(|now| hop.version.admits(now));
        let passed = self
            .hops
            .iter()
            .position(is_reached)
            .map_or(0, |index| index + 1);
        let mut way = self.version.clone();
        for hop in &self.hops[passed..] {
            way = format!("{way} > {}", hop.version);
        }
        way
    }
}

impl RolloutView {
    fn clusters(&self) -> impl Iterator<Item = &ClusterView> {
        self.waves.iter().flat_map(|wave| &wave.clusters)
    }

    /// What running it would do, to complete "this will ...", and a line for each wave's alike
    /// clusters. `None` if there is nothing to upgrade.
    pub fn question(&self) -> Option<(String, Vec<String>)> {
        let (mut lines, mut total) = (Vec::new(), 0);
        for (index, wave) in self.waves.iter().enumerate() {
            let mut alike = BTreeMap::<_, Vec<&str>>::new();
            for cluster in &wave.clusters {
                if !matches!(cluster.state, Progress::Done | Progress::Gone) {
                    let obstacle = (cluster.state == Progress::Blocked).then_some(&cluster.cause);
                    alike
                        .entry((cluster.way(), obstacle))
                        .or_default()
                        .push(&cluster.name);
                    total += 1;
                }
            }
            let title = match wave.name.as_str() {
                "" => format!("wave {}", index + 1),
                name => format!("wave {} ({name})", index + 1),
            };
            for ((way, obstacle), names) in alike {
                let obstacle = obstacle
                    .map(|why| format!(", but {why}"))
                    .unwrap_or_default();
                lines.push(format!("{title}: {}: {way}{obstacle}", some_of(names)));
            }
        }
        let action = format!(
            "upgrade {}, which cannot be undone",
            count(total, "cluster")
        );
        (total > 0).then_some((action, lines))
    }

    /// The clusters whose wave, version or way is not what `shown` has, and those that only one of
    /// the two has.
    pub fn differences<'a>(&'a self, shown: &'a Self) -> Vec<&'a str> {
        let (now, before) = (self.outline(), shown.outline());
        let names = self
            .clusters()
            .chain(shown.clusters())
            .map(|cluster| cluster.name.as_str());
        names
            .filter(|name| now.get(name) != before.get(name))
            .sorted()
            .dedup()
            .collect()
    }

    fn outline(&self) -> HashMap<&str, Place<'_>> {
        let mut places = HashMap::new();
        for (index, wave) in self.waves.iter().enumerate() {
            for cluster in &wave.clusters {
                let place = Place {
                    wave: (index, &wave.name),
                    version: &cluster.version,
                    hops: &cluster.hops,
                };
                places.insert(cluster.name.as_str(), place);
            }
        }
        places
    }
}

/// What a yes agrees to for one cluster.
#[derive(PartialEq)]
struct Place<'a> {
    wave: (usize, &'a str),
    version: &'a str,
    hops: &'a [Hop],
}

pub fn of(record: &Record, hub: &Snapshot) -> RolloutView {
    let view = |(name, route): (&String, &usize)| {
        let (cluster, hops) = (Cluster::named(hub, name), record.route(*route));
        let (state, cause) = cluster.map_or((Progress::Gone, String::new()), |cluster| {
            progress(record, hub, &cluster, hops)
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
        (Step::Done, _) if hops.is_empty() => (Progress::Done, "there is no later template".into()),
        (Step::Done, _) => (Progress::Done, String::new()),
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
