//! Jobs that their TTL removes once they have ended, whether they succeeded or not.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    api::{Id, Live, Snapshot, kinds, readiness, readiness::Readiness},
    error::{Error, Result, unless_forbidden},
    hub::{Hub, Mirror, Wait},
    plan::{Step, manifests::PassingJob},
};

/// How long after its write a watch may take to show a Job.
const LAG: Duration = Duration::from_secs(4);

pub struct Jobs {
    jobs: Vec<PassingJob>,
    mirror: Mirror,
}

impl Jobs {
    /// Must precede their writes, since a Job may be gone a moment after.
    pub async fn follow(hub: &Hub, jobs: Vec<PassingJob>) -> Result<Self> {
        let mirror = hub
            .mirror_objects(jobs.iter().map(|job| job.id.clone()))
            .await?;
        Ok(Self {
            jobs,
            mirror: mirror.keeping_the_deleted(),
        })
    }

    pub fn follows(&self, id: &Id) -> bool {
        self.jobs.iter().any(|job| job.id == *id)
    }

    /// Waits until those that are `running` have ended, and writes the receipt of each that has
    /// succeeded, by then or in `written`.
    pub async fn see_out(
        &mut self,
        hub: &Hub,
        written: &Snapshot,
        running: &[&Step],
    ) -> Result<()> {
        let began = Instant::now();
        let has_succeeded = |seen: &Snapshot, id: &Id| {
            seen.live(id).and_then(readiness::end_of_job) == Some(Readiness::Ready)
        };
        let jobs = &mut self.jobs;
        let check = async |seen: &mut Snapshot| {
            let is_done = |job: &mut PassingJob| {
                has_succeeded(written, &job.id)
                    || (is_current(written, seen, &job.id) && has_succeeded(seen, &job.id))
            };
            let done: Vec<_> = jobs.extract_if(.., is_done).collect();
            for job in done {
                write_receipt(hub, &job).await?;
            }
            let mut waiting = None;
            for step in running
                .iter()
                .filter(|step| jobs.iter().any(|job| job.id == step.id))
            {
                let live = seen
                    .live(&step.id)
                    .filter(|_| is_current(written, seen, &step.id));
                match live.map(progress) {
                    Some(Readiness::Failed(cause)) => {
                        return Err(step.finding(cause, Readiness::REMEDY).refusal());
                    }
                    Some(Readiness::Waiting(cause)) => {
                        waiting = Some(format!("{}: {cause}", step.id))
                    }
                    None if began.elapsed() < LAG => waiting = Some(step.id.to_string()),
                    None => return Err(unknown_end(step)),
                    Some(Readiness::Ready) => {}
                }
            }
            Ok(waiting.map_or(Wait::Done(()), Wait::For))
        };
        self.mirror.until(check).await
    }
}

/// A Job's result holds though it is being removed.
fn progress(job: &Live) -> Readiness {
    match readiness::end_of_job(job) {
        Some(end) => end,
        None if job.meta.is_deleting() => Readiness::Failed("it was deleted".into()),
        None => readiness::of(kinds::JOB, job),
    }
}

/// Whether `seen` has the Job that was written, and not an earlier one of its name.
fn is_current(written: &Snapshot, seen: &Snapshot, id: &Id) -> bool {
    let [then, now] = [written, seen].map(|it| it.live(id).map(|live| &live.meta.uid));
    then == now
}

fn unknown_end(step: &Step) -> Error {
    let remedy = "Give it a longer `ttlSecondsAfterFinished`, or get the right to watch Jobs.";
    step.finding("it was removed before its result could be read", remedy)
        .refusal()
}

async fn write_receipt(hub: &Hub, job: &PassingJob) -> Result<()> {
    let (key, value) = &job.receipt;
    if unless_forbidden(hub.annotate(&job.namespace(), key, value).await)?.is_none() {
        hub.events.notice(format!(
            "{} will run again with each apply, since you may not annotate its namespace",
            job.id
        ));
    }
    Ok(())
}
