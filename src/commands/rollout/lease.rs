//! One run at a time for any cluster.
//!
//! A holder counts as gone when its Lease stays unchanged for as long as the Lease states, so no
//! two clocks need agree; or at once, when it ran on this machine and its process has ended.

use std::time::Duration;

use k8s_openapi::{
    api::coordination::v1::{
        LeaseSpec, {self as coordination},
    },
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::fence::{Fence, Moment};
use crate::{
    api::{Id, Live, Meta, Object, kinds, labels},
    commands::{
        presence,
        presence::{Presence, Whereabouts},
    },
    error::{Error, Result},
    hub::{Hub, after},
    plan::rollout::change::{Seen, body},
};

const RENEWAL: Duration = Duration::from_secs(1);
/// A renewal that has no answer by then is sent again, in time to keep the lease.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);
const EXPIRY_SECONDS: i32 = 30;
/// What release 0.1.0 states, and the least that anyone gets.
const SHORTEST_EXPIRY_SECONDS: i32 = 6;

pub struct Lease {
    hub: Hub,
    id: Id,
    presence: Presence,
    pub fence: Fence,
}

#[derive(Serialize)]
struct Fields {
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Seen>,
    spec: LeaseSpec,
}

fn spec_of(live: &Live) -> LeaseSpec {
    let lease = live.read::<coordination::Lease>().ok();
    lease.and_then(|lease| lease.spec).unwrap_or_default()
}

/// Empty once it is marked as lost.
fn holder_of(live: &Live) -> String {
    spec_of(live).holder_identity.unwrap_or_default()
}

fn is_abandoned(live: &Live) -> bool {
    let holder = holder_of(live);
    holder.is_empty() || presence::of(&holder) == Whereabouts::Gone
}

pub fn busy(what: &str) -> Error {
    Error::failed(
        format!("another upgrade is running on {what}"),
        "Follow it with `upgrade status`, or stop it first.",
    )
}

fn lost() -> Error {
    Error::failed(
        "this run has lost its lease to another, and starts nothing more",
        "Follow the other with `upgrade status`. When it has ended, the same command goes on.",
    )
}

/// A quick guess, by the clock, whether someone is at it: good enough to show.
pub async fn is_recent(hub: &Hub, namespace: &str, name: &str) -> Result<bool> {
    let Some(live) = hub.get_live(&kinds::LEASE.id(namespace, name)).await? else {
        return Ok(false);
    };
    let age = spec_of(&live)
        .renew_time
        .map(|time| Timestamp::now().as_second() - time.0.as_second());
    Ok(!is_abandoned(&live) && age.is_some_and(|age| age < EXPIRY_SECONDS.into()))
}

/// Removes the Lease that was `seen`, so that its holder writes no more. `false` if that holder is
/// at work.
pub async fn take_away(hub: &Hub, mut seen: Live) -> Result<bool> {
    let id = seen.id(kinds::LEASE);
    let stated = spec_of(&seen)
        .lease_duration_seconds
        .unwrap_or(EXPIRY_SECONDS);
    let seconds = stated
        .clamp(SHORTEST_EXPIRY_SECONDS, EXPIRY_SECONDS)
        .unsigned_abs();
    let expiry = after(Duration::from_secs(seconds.into()));
    if !is_abandoned(&seen) {
        hub.events.step(format!(
            "Checking whether an earlier run is still at work, for up to {seconds} s"
        ));
    }
    loop {
        let is_over = is_abandoned(&seen) || Instant::now() >= expiry;
        if is_over && mark_lost(hub, &id, &seen.meta).await? {
            hub.delete(&id, &seen.meta).await?;
            presence::forget(&holder_of(&seen));
            return Ok(true);
        }
        sleep(RENEWAL / 3).await;
        if Instant::now() + RENEWAL >= hub.limits.deadline {
            return Err(Error::timed_out(format!(
                "timed out waiting for the lease of another upgrade, which lasts {seconds} s"
            )));
        }
        let Some(now) = hub.get_live(&id).await? else {
            return Ok(true);
        };
        if now.meta.resource_version != seen.meta.resource_version && !is_abandoned(&now) {
            return Ok(false);
        }
        seen = now;
    }
}

/// `false` if it has changed since it was `seen`: of a renewal and this mark, only one succeeds.
async fn mark_lost(hub: &Hub, id: &Id, seen: &Meta) -> Result<bool> {
    let spec = LeaseSpec {
        holder_identity: Some(String::new()),
        ..LeaseSpec::default()
    };
    let mark = Fields {
        metadata: Some(Seen::of(seen)),
        spec,
    };
    match hub.patch(id, body(&mark)).await {
        Err(error) if error.is_conflict() || error.is_not_found() => Ok(false),
        marked => marked.map(|_| true),
    }
}

impl Lease {
    /// One that is not taken yet.
    pub fn new(hub: &Hub, namespace: &str, name: &str) -> Self {
        // Its renewals must not queue behind the run's own requests.
        let mut hub = hub.with_own_lane();
        hub.limits.request_timeout = hub.limits.request_timeout.min(RENEWAL_TIMEOUT);
        Self {
            hub,
            id: kinds::LEASE.id(namespace, name),
            presence: Presence::new(),
            fence: Fence::default(),
        }
    }

    pub fn holder(&self) -> &str {
        &self.presence.id
    }

    pub async fn take(&self) -> Result<()> {
        if let Some(seen) = self.hub.get_live(&self.id).await?
            && !take_away(&self.hub, seen).await?
        {
            return Err(busy("these clusters"));
        }
        let lease =
            Object::new(self.id.clone(), body(&self.fields(None))).label(labels::ROLLOUT, "true");
        let sent = Moment::now();
        match self.hub.create(&lease).await {
            // It may be our own request, whose answer was lost.
            Err(error) if error.is_conflict() => {
                self.held(&self.hub)
                    .await?
                    .ok_or_else(|| busy("these clusters"))?;
            }
            created => drop(created?),
        }
        self.fence.renew(sent);
        Ok(())
    }

    fn fields(&self, seen: Option<&Meta>) -> Fields {
        let spec = LeaseSpec {
            holder_identity: Some(self.holder().into()),
            lease_duration_seconds: Some(EXPIRY_SECONDS),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        };
        Fields {
            metadata: seen.map(Seen::of),
            spec,
        }
    }

    /// `None` unless it is ours.
    async fn held(&self, hub: &Hub) -> Result<Option<Meta>> {
        let live = hub.get_live(&self.id).await?;
        Ok(live
            .filter(|live| holder_of(live) == self.holder())
            .map(|live| live.meta))
    }

    async fn renew(&self, last: Option<Meta>) -> Result<Option<Meta>> {
        let seen = match last {
            Some(last) => last,
            None => self.held(&self.hub).await?.ok_or_else(lost)?,
        };
        let sent = Moment::now();
        let renewed = self
            .hub
            .patch(&self.id, body(&self.fields(Some(&seen))))
            .await?;
        self.fence.renew(sent);
        Ok(renewed.map(|live| live.meta))
    }

    /// Renews it for ever. Returns only when it is lost.
    pub async fn keep(&self) -> Error {
        let mut last = None;
        loop {
            sleep(RENEWAL).await;
            match self.renew(last.take()).await {
                Ok(renewed) => last = renewed,
                // The next round finds out whose it is now.
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                // The run itself reports the deadline, with more to say.
                Err(Error::TimedOut(_)) => std::future::pending().await,
                Err(error) => return error,
            }
        }
    }

    /// Whoever takes over makes a new Lease, so deleting by uid never removes theirs.
    pub async fn release(&self, hub: &Hub) -> Result<()> {
        match self.held(hub).await? {
            Some(ours) => hub.delete(&self.id, &ours).await,
            None => Ok(()),
        }
    }
}
