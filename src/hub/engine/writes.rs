//! A plan's writes: each starts as soon as what it needs is there.

use std::time::Duration;

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;

use super::{
    schedule::Schedule,
    send::{Sent, is_about_the_object, refused},
};
use crate::{
    api::{Id, Live, Snapshot, kinds, readiness, readiness::Readiness},
    error::{Error, Result},
    hub::{Hub, after},
    plan::{Action, Change, Source, Step},
    text::count,
};

/// How long after its CRD is established a kind may still be unknown to one of the API servers.
const CRD_SPREAD: Duration = Duration::from_secs(15);

/// What a part of a plan came to.
#[derive(Default)]
pub(super) struct Round {
    pub done: Vec<Change>,
    /// Objects that had changed since the plan was made. What depends on them was not done.
    pub stale: Vec<Id>,
}

impl Hub {
    /// Goes on past a refused object, and leaves out only what depends on it. `seen` gets the
    /// server's answers for manifests, whose readiness is judged next.
    pub(super) async fn write_all(&self, steps: &[Step], seen: &mut Snapshot) -> Result<Round> {
        let is_unready_crd = |step: &Step| {
            let live = seen.live(&step.id).filter(|_| step.id.kind == kinds::CRD);
            live.is_some_and(|live| readiness::of(kinds::CRD, live) != Readiness::Ready)
        };
        let mut schedule = Schedule::new(steps, |step| step.writes() || is_unready_crd(step));
        let total = schedule.left;
        let task = self.events.task("Applying", total);
        let (mut running, mut round, mut findings) =
            (FuturesUnordered::new(), Round::default(), Vec::new());
        loop {
            while running.len() < self.limits.concurrency
                && let Some(index) = schedule.next()
            {
                let after_crd = schedule.follows_crd[index];
                running.push(async move { (index, self.perform(&steps[index], after_crd).await) });
            }
            let Some((index, result)) = running.next().await else {
                // After a refusal or a conflict, the run ends or plans again without waiting.
                if schedule.held.is_empty() || !findings.is_empty() || !round.stale.is_empty() {
                    break;
                }
                let delivered = self.await_delivery(steps, &schedule.held).await?;
                schedule.deliver(delivered);
                continue;
            };
            let step = &steps[index];
            let (action, live) = match result {
                Ok(Sent::Done(live)) if has_changed(step, live.as_ref()) => (step.action, live),
                Ok(Sent::Done(live)) => (Action::Unchanged, live),
                Ok(Sent::Found(live)) => (Action::Unchanged, Some(live)),
                Ok(Sent::Stale) => {
                    round.stale.push(step.id.clone());
                    continue;
                }
                Err(error @ Error::TimedOut(_)) if findings.is_empty() => return Err(error),
                Err(error) => {
                    let is_general = !is_about_the_object(&error);
                    findings.push(refused(step, error));
                    if is_general { break } else { continue }
                }
            };
            self.events.detail(1, format!("{} {action}", step.id));
            if step
                .applied()
                .is_none_or(|it| it.source == Source::Manifests)
            {
                seen.insert_all(step.id.kind, live);
            }
            round.done.push(Change {
                object: step.id.clone(),
                action,
            });
            schedule.finish(index);
            task.update(total - schedule.left, "");
        }
        if !findings.is_empty() && schedule.left > findings.len() {
            let rest = count(schedule.left - findings.len(), "more object");
            self.events
                .notice(format!("{rest} not applied because of the errors"));
        }
        Error::unless_allowed(findings).map(|()| round)
    }

    async fn perform(&self, step: &Step, after_crd: bool) -> Result<Sent> {
        let spread = after(CRD_SPREAD);
        let write = || async {
            match self.send_step(step).await {
                Err(error) if error.is_not_found() && after_crd && Instant::now() < spread => {
                    Ok(Err(format!("the kind of {}", step.id)))
                }
                answer => answer.map(Ok),
            }
        };
        let sent = self.poll(write).await?;
        if step.id.kind != kinds::CRD || matches!(sent, Sent::Stale) {
            return Ok(sent);
        }
        Ok(Sent::Done(Some(self.established(&step.id).await?)))
    }

    async fn established(&self, id: &Id) -> Result<Live> {
        let check = || async {
            let Some(live) = self.get_live(id).await? else {
                return Ok(Err(id.to_string()));
            };
            match readiness::of(kinds::CRD, &live) {
                Readiness::Ready => Ok(Ok(live)),
                Readiness::Waiting(cause) => Ok(Err(format!("{id}: {cause}"))),
                Readiness::Failed(message) => Err(Error::Rejected { code: 422, message }),
            }
        };
        self.poll(check).await
    }
}

/// The server keeps an object's version if a write changes nothing.
fn has_changed(step: &Step, written: Option<&Live>) -> bool {
    let before = step.prior.as_ref().map(|prior| &prior.resource_version);
    before.is_none() || before != written.map(|live| &live.meta.resource_version)
}
