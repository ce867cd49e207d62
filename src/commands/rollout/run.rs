//! One run of a rollout: read, ask, take the lease, upgrade, let go.

use std::{collections::HashSet, time::Duration};

use super::{
    lease,
    lease::Lease,
    read::{Proposal, Request, follow, propose},
    store,
    store::Recorder,
    waves,
};
use crate::{
    api::{Object, Policy, Query, kinds, labels},
    error::{Error, Result},
    hub::{Hub, Mirror, after},
    plan::{
        Source,
        rollout::{
            Pace,
            record::{Phase, Record},
            view,
            view::RolloutView,
        },
    },
    text::some_of,
};

/// Letting go gets this long of its own, since the deadline may be what ended the run.
const RELEASE: Duration = Duration::from_secs(10);

/// Returns the rollout as it ended, with the error if it did not succeed.
///
/// `interrupted` is first polled after the question. When it ends, so does the run, which gives up
/// its lease.
pub async fn run(
    hub: &Hub,
    request: &Request<'_>,
    pace: Pace,
    interrupted: impl Future<Output = Error>,
) -> Result<(RolloutView, Result<()>)> {
    let system = request.system_namespace;
    let mirror = follow(hub).await?;
    let proposal = propose(hub, request, &mirror.seen).await?;
    let mut run = Run {
        hub,
        request,
        mirror,
        proposal,
    };
    run.ask().await?;
    let namespace = Object::namespace(system).policy(Policy::Seed);
    hub.apply(Source::Manifests, vec![namespace]).await?;

    let lease = Lease::new(hub, system, &request.name());
    let outcome = tokio::select! {
        biased;
        error = interrupted => Err(error),
        outcome = run.under(&lease, pace) => outcome,
    };
    let hub = &hub.until(after(RELEASE));
    let released = lease.release(hub).await;
    let result = outcome?.and(released);
    if result.is_ok() {
        store::forget_old(hub, system).await?;
    }
    Ok((view::of(&run.proposal.record, &run.mirror.seen), result))
}

/// Removes all trace of a rollout whose clusters the caller is about to delete.
pub async fn forget(hub: &Hub, request: &Request<'_>) -> Result<()> {
    for kind in [kinds::CONFIG_MAP, kinds::LEASE] {
        hub.delete_if_present(&kind.id(request.system_namespace, request.name()))
            .await?;
    }
    Ok(())
}

struct Run<'a> {
    hub: &'a Hub,
    request: &'a Request<'a>,
    mirror: Mirror,
    proposal: Proposal,
}

impl Run<'_> {
    async fn ask(&mut self) -> Result<()> {
        let Some((action, waves)) = self.proposal.view.question() else {
            self.hub
                .events
                .step(format!("On {}, there is nothing to upgrade", self.hub.name));
            return Ok(());
        };
        self.hub.confirm(action, waves)?;
        if self.hub.events.waits_for_answers() {
            self.read_again().await?;
        }
        Ok(())
    }

    /// Plans again on the hub as it is now. What a person was shown must still hold.
    async fn read_again(&mut self) -> Result<()> {
        self.mirror = follow(self.hub).await?;
        let quiet = self.hub.telling(self.hub.events.muted());
        let now = propose(&quiet, self.request, &self.mirror.seen).await?;
        let changed = now.view.differences(&self.proposal.view);
        if self.hub.events.waits_for_answers() && !changed.is_empty() {
            return Err(Error::failed(
                format!(
                    "the waves or versions are no longer those shown, for {}; nothing was upgraded",
                    some_of(changed)
                ),
                "Run the same command again to see them as they are now.",
            ));
        }
        self.proposal = now;
        Ok(())
    }

    /// The outer error is one that leaves no rollout to show.
    async fn under(&mut self, lease: &Lease, pace: Pace) -> Result<Result<()>> {
        lease.take().await?;
        let work = async {
            let mut recorder = self.claim(lease).await?;
            Ok(waves::run(
                &mut recorder,
                &mut self.mirror,
                &mut self.proposal.record,
                pace,
            )
            .await)
        };
        tokio::select! {
            outcome = work => outcome,
            lost = lease.keep() => Err(lost),
        }
    }

    /// Records that the clusters are this run's, unless they are another's.
    async fn claim<'a>(&mut self, lease: &'a Lease) -> Result<Recorder<'a>>
    where
        Self: 'a,
    {
        let (hub, system, name) = (self.hub, self.request.system_namespace, self.request.name());
        clear_the_way(hub, system, &self.proposal.record).await?;
        // The lease's last holder may have gone on while we waited for it.
        let stored = store::load(hub, system, &name).await?;
        let planned_on = self
            .proposal
            .earlier
            .as_ref()
            .map(|earlier| &earlier.record);
        if stored.as_ref().map(|stored| &stored.record) != planned_on {
            self.read_again().await?;
        }
        let Proposal {
            record, earlier, ..
        } = &mut self.proposal;
        let mut recorder = Recorder {
            hub,
            lease,
            id: kinds::CONFIG_MAP.id(system, name),
            last: earlier.clone(),
        };
        record.phase = Phase::Running;
        recorder.save(record).await?;
        // Only now can others see our clusters, so of two runs that start together at least one
        // stops here.
        if let Err(busy) = clear_the_way(hub, system, record).await {
            recorder
                .restore(earlier.as_ref().map(|earlier| &earlier.record))
                .await?;
            return Err(busy);
        }
        Ok(recorder)
    }
}

/// Takes the lease from each rollout that has one of this one's clusters. Fails if one of them is
/// at work.
async fn clear_the_way(hub: &Hub, namespace: &str, record: &Record) -> Result<()> {
    let own: HashSet<_> = record.clusters().collect();
    let leases = Query::all(kinds::LEASE)
        .within(namespace)
        .labelled(labels::ROLLOUT);
    for lease in hub.list(leases).await? {
        if lease.meta.name == record.name {
            continue;
        }
        let Some(other) = store::load(hub, namespace, &lease.meta.name).await? else {
            continue;
        };
        let shared: Vec<_> = other
            .record
            .clusters()
            .filter(|cluster| own.contains(cluster))
            .collect();
        if !shared.is_empty() && !lease::take_away(hub, lease).await? {
            return Err(lease::busy(&some_of(shared)));
        }
    }
    Ok(())
}
