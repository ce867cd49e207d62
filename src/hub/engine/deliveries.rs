//! Holding a new cluster back until the secret store has delivered its Secrets.

use std::time::Duration;

use itertools::Itertools;
use tokio::time::Instant;

use crate::{
    api::{
        Id, Read, Snapshot,
        external_secrets::{ExternalSecret, reports_a_state},
        kinds,
    },
    error::Result,
    hub::{Hub, after},
    plan::{Delivery, Step},
};

/// An operator that is at work says something of a new ExternalSecret within this time.
const SIGN_OF_LIFE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(500);
/// How many of the clusters that are held back a timeout names.
const MOST_CAUSES: usize = 20;

fn secret_of(source: &Id) -> Id {
    kinds::SECRET.id(&source.namespace, &source.name)
}

impl Hub {
    /// Waits until some of the `held` steps have their Secrets, and returns those.
    pub(super) async fn await_delivery(
        &self,
        steps: &[Step],
        held: &[usize],
    ) -> Result<Vec<usize>> {
        let deliveries = held
            .iter()
            .filter_map(|at| Some((*at, steps[*at].delivery.as_deref()?)));
        let sources = deliveries.clone().flat_map(|(_, it)| &it.sources);
        let needs = |seen: &Snapshot| {
            let read = |source: &Id| match seen.is_absent(&secret_of(source)) {
                true => Read::Object(source.clone()),
                false => Read::Outline(secret_of(source)),
            };
            sources.clone().map(read).collect()
        };
        let task = self.events.task("Waiting for Secrets", held.len());
        let patience = after(SIGN_OF_LIFE);
        let look = || async {
            let seen = self.gather(needs).await?;
            let (mut delivered, mut late) = (Vec::new(), Vec::new());
            for (index, delivery) in deliveries.clone() {
                match lateness(delivery, &seen, Instant::now() < patience) {
                    Some(cause) => late.push(format!("{}: {cause}", steps[index].id.name)),
                    None => delivered.push(index),
                }
            }
            if !delivered.is_empty() {
                return Ok(Ok(delivered));
            }
            task.update(0, late.first().cloned().unwrap_or_default());
            let late = late.iter().take(MOST_CAUSES).join("\n  ");
            Ok(Err(format!(
                "Secrets, without which these are not created:\n  {late}"
            )))
        };
        self.poll_every(POLL, look).await
    }
}

/// Why the cluster must wait on, if it must.
fn lateness(delivery: &Delivery, seen: &Snapshot, is_early: bool) -> Option<String> {
    let is_late = |source: &&Id| seen.is_absent(&secret_of(source));
    let source = delivery.sources.iter().find(is_late)?;
    let is_at_work = delivery.is_store_at_work || seen.live(source).is_some_and(reports_a_state);
    let view = seen.get::<ExternalSecret>(&source.namespace, &source.name);
    let failure = view.and_then(|it| it.status.conditions.if_false("Ready"));
    let cause = failure.map_or("the store has not filled it yet".into(), |it| it.cause());
    (is_at_work || is_early).then(|| format!("{source}: {cause}"))
}
