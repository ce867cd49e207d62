//! One run at a time for any cluster. A holder counts as gone when its Lease stays unchanged for a while, so no two
//! clocks need agree.

use std::{collections::HashSet, time::Duration};

use k8s_openapi::{
    api::coordination::v1 as coordination, apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{busy, record::Record};
use crate::{
    api::{Id, Live, Object, kinds, labels},
    error::{Error, Result},
    hub::{Hub, Query, after},
    text::some_of,
};

const RENEWAL: Duration = Duration::from_secs(1);
const EXPIRY: Duration = Duration::from_secs(6);

pub struct Lease {
    hub: Hub,
    id: Id,
    holder: String,
}

fn spec_of(live: &Live) -> coordination::LeaseSpec {
    live.read::<coordination::Lease>()
        .ok()
        .and_then(|lease| lease.spec)
        .unwrap_or_default()
}

/// Whether someone renews the Lease that was `seen`.
async fn is_held(hub: &Hub, seen: &Live) -> Result<bool> {
    let (id, expiry) = (seen.id(kinds::LEASE), after(EXPIRY));
    while Instant::now() < expiry {
        sleep(RENEWAL / 3).await;
        match hub.get_live(&id).await? {
            None => return Ok(false),
            Some(now) if now.meta.resource_version != seen.meta.resource_version => {
                return Ok(true);
            }
            Some(_) => {}
        }
    }
    Ok(false)
}

/// A quick guess by the clock, good enough to show.
pub async fn is_recent(hub: &Hub, namespace: &str, name: &str) -> Result<bool> {
    let renewed = hub
        .get_live(&kinds::LEASE.id(namespace, name))
        .await?
        .and_then(|live| spec_of(&live).renew_time);
    Ok(renewed.is_some_and(|time| {
        Timestamp::now().as_second() - time.0.as_second() < 5 * EXPIRY.as_secs() as i64
    }))
}

/// Fails if another rollout is at work on one of this one's clusters.
pub async fn check_alone(hub: &Hub, namespace: &str, record: &Record) -> Result<()> {
    let own: HashSet<_> = record.clusters().collect();
    for lease in hub
        .list(
            Query::all(kinds::LEASE)
                .within(namespace)
                .labelled(labels::ROLLOUT),
        )
        .await?
    {
        let Some(other) = Record::load(hub, namespace, &lease.meta.name)
            .await?
            .filter(|other| other.name != record.name)
        else {
            continue;
        };
        let shared: Vec<_> = other
            .clusters()
            .filter(|cluster| own.contains(cluster))
            .collect();
        if !shared.is_empty() && is_held(hub, &lease).await? {
            return Err(busy(&some_of(shared)));
        }
    }
    Ok(())
}

impl Lease {
    pub async fn take(hub: &Hub, namespace: &str, name: &str) -> Result<Self> {
        // Its renewals must not queue behind the run's own requests.
        let lease = Self {
            hub: hub.with_own_lane(),
            id: kinds::LEASE.id(namespace, name),
            holder: format!("{:016x}", rand::random::<u64>()),
        };
        if let Some(seen) = hub.get_live(&lease.id).await? {
            hub.events
                .step("Checking whether an earlier run is still at work");
            if is_held(hub, &seen).await? {
                return Err(busy("these clusters"));
            }
            hub.delete(&lease.id, &seen.meta).await?;
        }
        match hub
            .create(
                &Object::new(lease.id.clone(), json!({"spec": lease.spec()}))
                    .label(labels::ROLLOUT, "true"),
            )
            .await
        {
            // It may be our own request, whose answer was lost.
            Err(error) if error.is_conflict() => lease.held().await.map(|_| lease),
            created => created.map(|_| lease),
        }
    }

    fn spec(&self) -> Value {
        json!({"holderIdentity": self.holder, "leaseDurationSeconds": EXPIRY.as_secs(), "renewTime": MicroTime(Timestamp::now())})
    }

    async fn held(&self) -> Result<Live> {
        let live = self.hub.get_live(&self.id).await?;
        live.filter(|live| spec_of(live).holder_identity.as_ref() == Some(&self.holder))
            .ok_or_else(|| busy("these clusters"))
    }

    /// Renews it for ever. Returns only when it is lost.
    pub async fn keep(&self) -> Error {
        let mut version = None;
        loop {
            sleep(RENEWAL).await;
            let renew = async {
                let version = match version.take() {
                    Some(version) => version,
                    None => self.held().await?.meta.resource_version,
                };
                self.hub
                    .patch(
                        &self.id,
                        json!({"metadata": {"resourceVersion": version}, "spec": self.spec()}),
                    )
                    .await
            };
            match renew.await {
                Ok(renewed) => version = renewed.map(|live| live.meta.resource_version),
                // The next round finds out whose it is now.
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                // The run itself reports the deadline, with more to say.
                Err(Error::TimedOut(_)) => std::future::pending().await,
                Err(error) => return error,
            }
        }
    }

    pub async fn release(self, hub: &Hub) -> Result<()> {
        let lease = Self {
            hub: hub.clone(),
            ..self
        };
        hub.delete(&lease.id, &lease.held().await?.meta).await
    }
}
