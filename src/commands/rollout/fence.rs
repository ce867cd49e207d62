//! Keeps a run from writing once another may have taken its place.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Mutex, PoisonError},
    task::Poll,
    time::{Duration, Instant, SystemTime},
};

/// How long a renewal lets us write: well short of the lease's expiry, so that what is on its way
/// has time to arrive.
const FRESH: Duration = Duration::from_secs(10);

/// When a renewal was sent, by both clocks, since the monotonic one stands still while the machine
/// sleeps.
#[derive(Clone, Copy)]
pub struct Moment(Instant, SystemTime);

impl Moment {
    pub fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn age(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

#[derive(Default)]
pub struct Fence {
    renewed: Mutex<Option<Moment>>,
}

impl Fence {
    /// The hub has confirmed the renewal that was sent at `sent`.
    pub fn renew(&self, sent: Moment) {
        *self.renewed.lock().unwrap_or_else(PoisonError::into_inner) = Some(sent);
    }

    pub fn is_open(&self) -> bool {
        let renewed = *self.renewed.lock().unwrap_or_else(PoisonError::into_inner);
        renewed.is_some_and(|sent| sent.age() < FRESH)
    }

    /// Drives `write`, with its retries, only while the last renewal is fresh. `None` if it was
    /// given up part-way.
    pub async fn pass<T>(&self, write: impl Future<Output = T>) -> Option<T> {
        let mut write = pin!(write);
        poll_fn(|context| match self.is_open() {
            true => write.as_mut().poll(context).map(Some),
            false => Poll::Ready(None),
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_write_passes_only_after_a_renewal_that_is_fresh_by_both_clocks() {
        let fence = Fence::default();
        let write = || fence.pass(async { "written" }).now_or_never().unwrap();
        assert_eq!(write(), None);
        let Moment(steady, wall) = Moment::now();
        for (sent, outcome) in [
            (Moment(steady, wall), Some("written")),
            (Moment(steady - FRESH, wall), None),
            (Moment(steady, wall - FRESH), None),
            (Moment(steady, wall + FRESH), Some("written")),
        ] {
            fence.renew(sent);
            assert_eq!(write(), outcome);
        }
    }
}
