//! Upgrading the clusters of one wave, and watching them soak.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use tokio::time::Instant;

use super::{fence::Fence, write, write::Outcome};
use crate::{
    api::{Snapshot, release},
    cluster::Cluster,
    error::{Error, Result},
    hub::{Hub, Mirror, after},
    plan::rollout::{
        Pace, change,
        record::{Record, Wave},
        step,
        step::{Attempt, Step, Write},
    },
    text::some_of,
};

/// With more clusters than this in a wave, only failures get a line of their own.
pub const FEW: usize = 20;
/// How often in a row a cluster's objects may change under a write before the cluster counts as
/// failed.
const MOST_CONFLICTS: u32 = 50;

pub struct WaveRun<'a> {
    hub: &'a Hub,
    fence: &'a Fence,
    record: &'a Record,
    wave: &'a Wave,
    pace: Pace,
    open: BTreeMap<&'a str, Open>,
    pub failed: BTreeMap<String, String>,
}

/// A cluster that is neither done nor failed.
struct Open {
    route: usize,
    attempt: Attempt,
    since: Instant,
    conflicts: u32,
}

impl<'a> WaveRun<'a> {
    pub fn new(
        hub: &'a Hub,
        fence: &'a Fence,
        record: &'a Record,
        wave: &'a Wave,
        pace: Pace,
    ) -> Self {
        let mut open = BTreeMap::new();
        for (name, &route) in &wave.clusters {
            let cluster = Open {
                route,
                attempt: Attempt::default(),
                since: Instant::now(),
                conflicts: 0,
            };
            open.insert(name.as_str(), cluster);
        }
        Self {
            hub,
            fence,
            record,
            wave,
            pace,
            open,
            failed: BTreeMap::new(),
        }
    }

    /// In a named wave, nothing may fail.
    pub fn is_past_budget(&self) -> bool {
        let budget = match self.wave.name.as_str() {
            "" => self.pace.max_failures.of(self.wave.clusters.len()),
            _ => 0,
        };
        self.failed.len() > budget
    }

    fn tell(&self, text: String) {
        self.hub
            .events
            .detail(u8::from(self.wave.clusters.len() > FEW), text);
    }

    fn fail(&mut self, cluster: &str, why: String) {
        self.hub.events.step(format!("{cluster} failed: {why}"));
        self.open.remove(cluster);
        self.failed.insert(cluster.into(), why);
    }

    /// Past the budget nothing new starts, and what is under way is seen to its end.
    pub async fn upgrade(&mut self, mirror: &mut Mirror, title: &str) -> Result<()> {
        let total = self.wave.clusters.len();
        let task = self.hub.events.task(title, total);
        loop {
            let (due, waiting) = self.judge(&mirror.seen);
            if self.open.is_empty() || (self.in_flight() == 0 && self.is_past_budget()) {
                return Ok(());
            }
            task.update(
                total - self.open.len(),
                waiting.first().map_or("", String::as_str),
            );
            let writes = self.admit(due);
            let longest = Duration::from_millis(if writes.is_empty() { 5000 } else { 200 });
            if self.fence.is_open() {
                self.send(&mirror.seen, writes).await?;
            }
            if !mirror.changed(longest).await? {
                return Err(Error::timed_out(format!(
                    "timed out in {title}; upgrades under way go on:\n  {}",
                    waiting.iter().take(FEW).join("\n  ")
                )));
            }
        }
    }

    fn in_flight(&self) -> usize {
        self.open
            .values()
            .filter(|cluster| cluster.attempt.started)
            .count()
    }

    /// The writes of clusters that have started, and of as many more as there is room for.
    fn admit(&self, due: Vec<(&'a str, Write)>) -> Vec<(&'a str, Write)> {
        let most = self
            .pace
            .max_concurrency
            .of(self.wave.clusters.len())
            .max(1);
        let mut room = if self.is_past_budget() {
            0
        } else {
            most.saturating_sub(self.in_flight())
        };
        let mut admitted = Vec::new();
        for (name, write) in due {
            if !self.open[name].attempt.started {
                if room == 0 {
                    continue;
                }
                room -= 1;
            }
            admitted.push((name, write));
        }
        admitted
    }

    async fn send(&mut self, fleet: &Snapshot, writes: Vec<(&'a str, Write)>) -> Result<()> {
        let (hub, fence, patience) = (self.hub, self.fence, self.pace.cluster_timeout);
        let perform = |(name, write): (&'a str, Write)| {
            let changes = change::of(fleet, name, &write, patience);
            async move { Ok((name, write, write::perform(hub, fence, changes).await)) }
        };
        for (name, write, result) in hub.each(writes, perform).await? {
            match result {
                Ok(outcome) => self.note(name, &write, outcome),
                Err(refused @ Error::Rejected { .. }) => self.fail(name, refused.to_string()),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Whether or not the write went through, the cluster is next judged on what the hub had after
    /// it.
    fn note(&mut self, name: &str, write: &Write, outcome: Outcome) {
        let asked = outcome
            .is_whole
            .then(|| self.announce(name, write))
            .flatten();
        let Some(cluster) = self.open.get_mut(name) else {
            return;
        };
        cluster.since = Instant::now();
        cluster.attempt.written = outcome.seen;
        cluster.attempt.started |= outcome.is_whole;
        cluster.attempt.asked = asked.or(cluster.attempt.asked.take());
        cluster.conflicts = if outcome.is_whole {
            0
        } else {
            cluster.conflicts + 1
        };
        if cluster.conflicts >= MOST_CONFLICTS {
            self.fail(name, "someone else keeps changing its objects".into());
        }
    }

    /// Closes the clusters that are done or have failed. Returns the writes that are due, and what
    /// the rest wait for.
    fn judge(&mut self, fleet: &Snapshot) -> (Vec<(&'a str, Write)>, Vec<String>) {
        let (mut due, mut waiting) = (Vec::new(), Vec::new());
        for (name, mut open) in std::mem::take(&mut self.open) {
            let Some(cluster) = Cluster::named(fleet, name) else {
                self.hub
                    .events
                    .notice(format!("{name} is no longer on the hub, and is left out"));
                continue;
            };
            match self.next_step(fleet, &cluster, &mut open) {
                Step::Write(write) => due.push((name, write)),
                Step::Wait(why) => waiting.push(format!("{name}: {why}")),
                Step::Fail(why) => {
                    self.fail(name, why);
                    continue;
                }
                Step::Done => {
                    self.tell(format!("{name} runs {}", cluster.row().version));
                    continue;
                }
            }
            self.open.insert(name, open);
        }
        (due, waiting)
    }

    fn next_step(&self, fleet: &Snapshot, cluster: &Cluster, open: &mut Open) -> Step {
        let (route, attempt) = (self.record.route(open.route), &mut open.attempt);
        // What an earlier run started is this one's to see through.
        if let Some(version) = step::under_way(cluster)
            && route.iter().any(|hop| hop.version.admits(&version))
        {
            (attempt.started, attempt.asked) = (true, Some(version));
        }
        attempt.idle = open.since.elapsed();
        match step::next(fleet, cluster, route, attempt) {
            Step::Wait(why) if attempt.idle >= self.pace.cluster_timeout => {
                // Only the curator's own pod ever says that its job has ended.
                let is_stuck = cluster.curator().is_some_and(|curator| curator.is_busy());
                let remedy = if is_stuck {
                    "; if the curator's pod is gone, delete the ClusterCurator"
                } else {
                    ""
                };
                Step::Fail(format!("timed out: {why}{remedy}"))
            }
            step => step,
        }
    }

    /// Tells of a write, and returns the version that it asks for.
    fn announce(&self, cluster: &str, write: &Write) -> Option<release::Version> {
        let (text, version) = match write {
            Write::Curate {
                version: Some(version),
                ..
            } => (format!("is upgrading to {version}"), Some(version.clone())),
            Write::Curate { channel, .. } => (
                format!(
                    "is switching to the channel {}",
                    channel.as_deref().unwrap_or_default()
                ),
                None,
            ),
            Write::Release(ids, release) => (
                format!("is upgrading {} to {}", some_of(ids), release.version),
                Some(release.version.clone()),
            ),
            Write::Arrive(template) => (format!("is on the template {template}"), None),
        };
        self.tell(format!("{cluster} {text}"));
        version
    }

    /// A cluster that goes down while its wave soaks has failed.
    pub async fn soak(&mut self, mirror: &mut Mirror) -> Result<()> {
        let (soak, end) = (self.pace.soak, after(self.pace.soak));
        let task = self.hub.events.task("Soaking", soak.as_secs() as usize);
        while Instant::now() < end && !self.is_past_budget() {
            let left = end - Instant::now();
            task.update(soak.saturating_sub(left).as_secs() as usize, "seconds");
            if !mirror.changed(left.min(Duration::from_secs(1))).await? {
                return Err(Error::timed_out("timed out while a wave was soaking"));
            }
            for name in self.wave.clusters.keys() {
                if !self.failed.contains_key(name)
                    && let Some(cluster) = Cluster::named(&mirror.seen, name)
                    && let Some(why) = step::obstacle(&cluster)
                {
                    self.fail(name, format!("while soaking, {why}"));
                }
            }
        }
        Ok(())
    }
}
