//! Taking the waves in turn, and halting when one fails.

use itertools::Itertools;

use super::{
    store::Recorder,
    wave::{FEW, WaveRun},
};
use crate::{
    error::{Error, Result},
    hub::Mirror,
    plan::rollout::{
        Pace,
        record::{Phase, Record},
    },
    text::{count, some_of},
};

pub async fn run(
    recorder: &mut Recorder<'_>,
    mirror: &mut Mirror,
    record: &mut Record,
    pace: Pace,
) -> Result<()> {
    let (hub, fence) = (recorder.hub, &recorder.lease.fence);
    record.failures.clear();
    let waves = record.waves.clone();
    let (mut failures, mut halted) = (Vec::new(), None);
    for (index, wave) in waves.iter().enumerate() {
        let title = wave.title(index, waves.len());
        hub.events
            .step(format!("{title}: {}", some_of(wave.clusters.keys())));
        let mut run = WaveRun::new(hub, fence, record, wave, pace);
        run.upgrade(mirror, &title).await?;
        if index + 1 < waves.len() && index >= record.passed {
            run.soak(mirror).await?;
        }
        let has_failed = run.is_past_budget();
        for (cluster, why) in run.failed {
            record.fail(&cluster, &why);
            failures.push(format!("{cluster}: {why}"));
        }
        if has_failed {
            halted = Some(format!("{title} failed, and no later wave was touched"));
            // What is mended must soak again.
            record.passed = record.passed.min(index);
            break;
        }
        record.passed = record.passed.max(index + 1);
        // A rollout of many small waves would otherwise write its record, which names them all, as
        // many times.
        if !pace.soak.is_zero() {
            recorder.save(record).await?;
        }
    }
    if failures.is_empty() {
        record.phase = Phase::Succeeded;
        return recorder.save(record).await;
    }
    record.phase = Phase::Failed;
    recorder.save(record).await?;
    let summary = halted.unwrap_or_else(|| {
        format!(
            "every wave ran, but {} failed",
            count(failures.len(), "cluster")
        )
    });
    Err(Error::failed(
        format!("{summary}:\n  {}", failures.iter().take(FEW).join("\n  ")),
        "Mend the cause. The same command then retries, with the same waves.",
    ))
}
