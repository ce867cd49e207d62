//! Taking the waves in turn, and halting when one fails.

use std::{
    collections::{BTreeMap, HashMap},
    str::FromStr,
    time::Duration,
};

use itertools::Itertools;
use tokio::time::Instant;

use super::{
    record::{Phase, Record, Wave},
    step::{
        Attempt, Step, Write, {self},
    },
    write,
};
use crate::{
    api::{kinds, release},
    cluster::state,
    error::{Error, Result},
    hub::{Hub, Mirror, after},
    text::{count, some_of},
};

/// With more clusters than this in a wave, only failures get a line of their own.
const FEW: usize = 20;

/// A number of clusters, or a share of a wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Count(usize),
    Percent(usize),
}

impl Amount {
    fn of(self, clusters: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => (clusters * percent).div_ceil(100),
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text
            .strip_suffix('%')
            .and_then(|number| number.parse().ok())
            .filter(|percent| *percent <= 100);
        percent
            .map(Self::Percent)
            .or(text.parse().ok().map(Self::Count))
            .ok_or("write a number, or a percentage such as 25%")
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub max_concurrency: Amount,
    /// For each unnamed wave.
    pub max_failures: Amount,
    /// How long a wave must stay healthy before the next starts.
    pub soak: Duration,
    /// How long a cluster may take over one step.
    pub cluster_timeout: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        let cluster_timeout = Duration::from_secs(3 * 3600);
        Self {
            max_concurrency: Amount::Percent(100),
            max_failures: Amount::Count(0),
            soak: Duration::ZERO,
            cluster_timeout,
        }
    }
}

pub async fn waves(
    hub: &Hub,
    mirror: &mut Mirror,
    record: &mut Record,
    namespace: &str,
    pace: Pace,
) -> Result<()> {
    record.failures.clear();
    let waves = record.waves.clone();
    let (mut all_failed, mut halted) = (Vec::new(), None);
    for (index, wave) in waves.iter().enumerate() {
        let title = format!(
            "Wave {} of {}{}",
            index + 1,
            waves.len(),
            if wave.name.is_empty() {
                String::new()
            } else {
                format!(" ({})", wave.name)
            }
        );
        hub.events
            .step(format!("{title}: {}", some_of(wave.clusters.keys())));
        let budget = if wave.name.is_empty() {
            pace.max_failures.of(wave.clusters.len())
        } else {
            0
        };
        let mut run = WaveRun {
            hub,
            record,
            wave,
            pace,
            budget,
            failed: BTreeMap::new(),
        };
        run.upgrade(mirror, &title).await?;
        if index + 1 < waves.len() && index >= run.record.passed {
            run.soak(mirror).await?;
        }
        let failed = run.failed;
        failed
            .iter()
            .for_each(|(cluster, why)| record.fail(cluster, why));
        halted = (failed.len() > budget)
            .then(|| format!("{title} failed, and no later wave was touched"));
        all_failed.extend(
            failed
                .into_iter()
                .map(|(cluster, why)| format!("{cluster}: {why}")),
        );
        if halted.is_some() {
            // What is mended must soak again.
            record.passed = record.passed.min(index);
            break;
        }
        record.passed = record.passed.max(index + 1);
        // A rollout of many small waves would otherwise write its record, which names them all, as many times.
        if !pace.soak.is_zero() {
            record.save(hub, namespace).await?;
        }
    }
    record.phase = if all_failed.is_empty() {
        Phase::Succeeded
    } else {
        Phase::Failed
    };
    record.save(hub, namespace).await?;
    let summary = halted.unwrap_or_else(|| {
        format!(
            "every wave ran, but {} failed",
            count(all_failed.len(), "cluster")
        )
    });
    let problem = format!("{summary}:\n  {}", all_failed.iter().take(FEW).join("\n  "));
    if all_failed.is_empty() {
        Ok(())
    } else {
        Err(Error::failed(
            problem,
            "Mend the cause. The same command then retries, with the same waves.",
        ))
    }
}

struct WaveRun<'a> {
    hub: &'a Hub,
    record: &'a Record,
    wave: &'a Wave,
    pace: Pace,
    budget: usize,
    failed: BTreeMap<String, String>,
}

/// A cluster that is neither done nor failed.
struct Open {
    route: usize,
    attempt: Attempt,
    since: Instant,
}

impl WaveRun<'_> {
    fn tell(&self, text: String) {
        self.hub
            .events
            .detail(u8::from(self.wave.clusters.len() > FEW), text);
    }

    fn fail(&mut self, cluster: &str, why: String) {
        self.hub.events.step(format!("{cluster} failed: {why}"));
        self.failed.insert(cluster.into(), why);
    }

    /// Past the budget nothing new starts, and what is under way is seen to its end.
    async fn upgrade(&mut self, mirror: &mut Mirror, title: &str) -> Result<()> {
        let (hub, total) = (self.hub, self.wave.clusters.len());
        let open = |(name, route): (&String, &usize)| {
            (
                name.clone(),
                Open {
                    route: *route,
                    attempt: Attempt::default(),
                    since: Instant::now(),
                },
            )
        };
        let mut open: BTreeMap<_, _> = self.wave.clusters.iter().map(open).collect();
        let task = hub.events.task(title, total);
        loop {
            let (mut writes, waiting) = self.judge(mirror, &mut open);
            let in_flight = open
                .values()
                .filter(|cluster| cluster.attempt.started)
                .count();
            let mut places = if self.failed.len() > self.budget {
                0
            } else {
                self.pace
                    .max_concurrency
                    .of(total)
                    .max(1)
                    .saturating_sub(in_flight)
            };
            writes.retain(|(name, _)| {
                open[name].attempt.started
                    || places
                        .checked_sub(1)
                        .inspect(|left| places = *left)
                        .is_some()
            });
            if open.is_empty()
                || (writes.is_empty() && in_flight == 0 && self.failed.len() > self.budget)
            {
                return Ok(());
            }
            task.update(
                total - open.len(),
                waiting.first().map_or("", String::as_str),
            );
            let patience = self.pace.cluster_timeout;
            let perform = |(name, write): (String, Write)| {
                let curator = mirror.inventory.live(&kinds::CLUSTER_CURATOR.named(&name));
                async move {
                    Ok((
                        write::perform(hub, &name, curator, &write, patience).await,
                        name,
                        write,
                    ))
                }
            };
            let results = hub.each(writes, perform).await?;
            let longest = if results.is_empty() {
                Duration::from_secs(5)
            } else {
                Duration::from_millis(200)
            };
            for (result, name, write) in results {
                match (result, open.get_mut(&name)) {
                    (Ok(written), Some(cluster)) => {
                        let asked = self
                            .announce(&name, &write)
                            .or(cluster.attempt.asked.take());
                        (cluster.attempt, cluster.since) = (
                            Attempt {
                                started: true,
                                asked,
                                written,
                                idle: Duration::ZERO,
                            },
                            Instant::now(),
                        );
                    }
                    (Err(refused @ Error::Rejected { .. }), _) => {
                        open.remove(&name);
                        self.fail(&name, refused.to_string());
                    }
                    (other, _) => other.map(drop)?,
                }
            }
            if !mirror.changed(longest).await? {
                return Err(Error::timed_out(format!(
                    "timed out in {title}; upgrades under way go on:\n  {}",
                    waiting.iter().take(FEW).join("\n  ")
                )));
            }
        }
    }

    /// Closes the clusters that are done or have failed. Returns the writes that are due, and what the rest wait for.
    fn judge(
        &mut self,
        mirror: &Mirror,
        open: &mut BTreeMap<String, Open>,
    ) -> (Vec<(String, Write)>, Vec<String>) {
        let (mut writes, mut waiting) = (Vec::new(), Vec::new());
        let hosted: HashMap<_, _> = state::hosted_clusters(&mirror.inventory)
            .map(|cluster| (cluster.name, cluster))
            .collect();
        open.retain(
            |name,
             Open {
                 route,
                 attempt,
                 since,
             }| {
                let Some(cluster) = hosted
                    .get(name.as_str())
                    .copied()
                    .or_else(|| state::Cluster::named(&mirror.inventory, name))
                else {
                    self.hub
                        .events
                        .notice(format!("{name} is no longer on the hub, and is left out"));
                    return false;
                };
                let route = self.record.route(*route);
                // What an earlier run started is this one's to see through.
                if let Some(version) = step::under_way(&cluster)
                    .filter(|version| route.iter().any(|hop| hop.version.admits(version)))
                {
                    (attempt.started, attempt.asked) = (true, Some(version));
                }
                attempt.idle = since.elapsed();
                let step = match step::next(&mirror.inventory, &cluster, route, attempt) {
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
                };
                let stays_open = matches!(step, Step::Write(_) | Step::Wait(_));
                match step {
                    Step::Write(write) => writes.push((name.clone(), write)),
                    Step::Wait(why) => waiting.push(format!("{name}: {why}")),
                    Step::Fail(why) => self.fail(name, why),
                    Step::Done => self.tell(format!("{name} runs {}", cluster.row().version)),
                }
                stays_open
            },
        );
        (writes, waiting)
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
    async fn soak(&mut self, mirror: &mut Mirror) -> Result<()> {
        let (hub, end) = (self.hub, after(self.pace.soak));
        let task = hub
            .events
            .task("Soaking", self.pace.soak.as_secs() as usize);
        while Instant::now() < end && self.failed.len() <= self.budget {
            task.update(
                self.pace
                    .soak
                    .saturating_sub(end - Instant::now())
                    .as_secs() as usize,
                "seconds",
            );
            if !mirror
                .changed((end - Instant::now()).min(Duration::from_secs(1)))
                .await?
            {
                return Err(Error::timed_out("timed out while a wave was soaking"));
            }
            for cluster in state::clusters(&mirror.inventory) {
                let is_soaking = self.wave.clusters.contains_key(cluster.name)
                    && !self.failed.contains_key(cluster.name);
                if let Some(why) = is_soaking.then(|| step::obstacle(&cluster)).flatten() {
                    self.fail(cluster.name, format!("while soaking, {why}"));
                }
            }
        }
        Ok(())
    }
}
