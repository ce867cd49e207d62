//! Carrying out a plan: each object is written as soon as what it needs is there.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;

use super::{Action, Change, Plan, Step};
use crate::{
    api::{
        Id, Live, Snapshot, kinds,
        readiness::{
            Readiness, {self},
        },
    },
    error::{Error, Result},
    hub::{Hub, after},
    manifests::order,
    text::count,
};

/// How long after its CRD is established a kind may still be unknown to one of the hub's API servers.
const CRD_SPREAD: Duration = Duration::from_secs(15);

impl Plan {
    /// Goes on past a refused object, leaving out only what depends on it. `inventory` gets the server's answers.
    pub async fn apply(&self, hub: &Hub, inventory: &mut Snapshot) -> Result<Vec<Change>> {
        let mut changes = self.changes();
        if hub.dry_run {
            return Ok(changes);
        }
        let unready = |id: &Id| {
            inventory
                .live(id)
                .is_some_and(|live| readiness::of(kinds::CRD, live) != Readiness::Ready)
        };
        let has_work = |step: &Step| {
            step.writes() || (step.desired.id.kind == kinds::CRD && unready(&step.desired.id))
        };
        let mut schedule = Schedule::new(&self.steps, self.steps.iter().map(has_work).collect());
        let total = schedule.left;
        let task = hub.events.task("Applying", total);
        let (mut running, mut findings) = (FuturesUnordered::new(), Vec::new());
        loop {
            while let Some(index) = schedule.next_if(running.len() < hub.limits.concurrency) {
                let after_crd = schedule.follows_crd[index];
                running.push(async move {
                    (
                        index,
                        self.perform(hub, &self.steps[index], after_crd).await,
                    )
                });
            }
            let Some((index, result)) = running.next().await else {
                break;
            };
            let step = &self.steps[index];
            match result {
                Ok(written) => {
                    let before = inventory
                        .live(&step.desired.id)
                        .map(|live| &live.meta.resource_version);
                    if before.is_some()
                        && before == written.as_ref().map(|live| &live.meta.resource_version)
                    {
                        changes[index].action = Action::Unchanged;
                    }
                    hub.events
                        .detail(1, format!("{} {}", step.desired.id, changes[index].action));
                    inventory.insert_all(step.desired.id.kind, written);
                    schedule.finish(index);
                    task.update(total - schedule.left, "");
                }
                Err(error) if is_about_the_object(&error) => findings.push(step.refused(error)),
                Err(error @ Error::TimedOut(_)) if findings.is_empty() => return Err(error),
                Err(error) => {
                    findings.push(step.refused(error));
                    break;
                }
            }
        }
        if schedule.left > findings.len() {
            hub.events.notice(format!(
                "{} not applied because of the errors",
                count(schedule.left - findings.len(), "more object")
            ));
        }
        Error::unless_allowed(findings).map(|()| changes)
    }

    async fn perform(&self, hub: &Hub, step: &Step, after_crd: bool) -> Result<Option<Live>> {
        let id = &step.desired.id;
        let spread = after(CRD_SPREAD);
        let write = || async {
            match self.send(hub, step, false).await {
                Err(error) if error.is_not_found() && after_crd && Instant::now() < spread => {
                    Ok(Err(format!("the kind of {id}")))
                }
                answer => answer.map(Ok),
            }
        };
        let written = if step.writes() {
            hub.poll(write).await?
        } else {
            None
        };
        if id.kind == kinds::CRD {
            established(hub, id).await.map(Some)
        } else {
            Ok(written)
        }
    }
}

async fn established(hub: &Hub, id: &Id) -> Result<Live> {
    hub.poll(|| async {
        let Some(live) = hub.get_live(id).await? else {
            return Ok(Err(id.to_string()));
        };
        match readiness::of(kinds::CRD, &live) {
            Readiness::Ready => Ok(Ok(live)),
            Readiness::Waiting(cause) => Ok(Err(format!("{id}: {cause}"))),
            Readiness::Failed(message) => Err(Error::Rejected { code: 422, message }),
        }
    })
    .await
}

/// Any other fault would hit every object after this one too.
fn is_about_the_object(error: &Error) -> bool {
    match error {
        Error::Rejected { code: 500, message } => message.contains("typed patch"),
        Error::Rejected { code, .. } => *code < 500 && *code != 401,
        _ => false,
    }
}

/// Which steps may start.
struct Schedule {
    ready: VecDeque<usize>,
    /// Webhooks and their like, which start when nothing else is left.
    last: Vec<usize>,
    waits_for: Vec<usize>,
    releases: Vec<Vec<usize>>,
    follows_crd: Vec<bool>,
    left: usize,
}

impl Schedule {
    fn new(steps: &[Step], has_work: Vec<bool>) -> Self {
        let working = || {
            steps
                .iter()
                .enumerate()
                .filter(|(index, _)| has_work[*index])
        };
        let index_of: HashMap<&Id, usize> = working()
            .map(|(index, step)| (&step.desired.id, index))
            .collect();
        let mut schedule = Self {
            ready: VecDeque::new(),
            last: Vec::new(),
            waits_for: vec![0; steps.len()],
            releases: vec![Vec::new(); steps.len()],
            follows_crd: vec![false; steps.len()],
            left: working().count(),
        };
        for (index, Step { desired, .. }) in working() {
            if order::comes_last(desired.id.kind) {
                schedule.last.push(index);
                continue;
            }
            for needed in order::foundations(&desired.id).chain(desired.after.iter().cloned()) {
                if let Some(&earlier) = index_of.get(&needed) {
                    schedule.waits_for[index] += 1;
                    schedule.releases[earlier].push(index);
                    schedule.follows_crd[index] |= needed.kind == kinds::CRD;
                }
            }
            if schedule.waits_for[index] == 0 {
                schedule.ready.push_back(index);
            }
        }
        schedule
    }

    fn next_if(&mut self, has_room: bool) -> Option<usize> {
        if self.left == self.last.len() {
            self.ready.extend(self.last.drain(..));
        }
        if has_room {
            self.ready.pop_front()
        } else {
            None
        }
    }

    fn finish(&mut self, index: usize) {
        self.left -= 1;
        for released in std::mem::take(&mut self.releases[index]) {
            self.waits_for[released] -= 1;
            if self.waits_for[released] == 0 {
                self.ready.push_back(released);
            }
        }
    }
}
