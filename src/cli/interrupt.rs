//! Ctrl-C, a cancelled job, a closed terminal: each ends the command at once, unless it has
//! something to undo first.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use futures::{StreamExt, stream::BoxStream};
use tokio::sync::oneshot;

use crate::{error::Error, events::Events, report::Console};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// Signals this close together are one, sent to the process and to its group.
const ECHO: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
enum Signal {
    Stop,
    /// The terminal has closed. It may come twice, and never means that someone has lost patience.
    #[cfg_attr(not(unix), expect(dead_code))]
    Hangup,
}

struct Catcher {
    meanwhile: &'static str,
    wake: oneshot::Sender<()>,
}

#[derive(Clone, Default)]
pub struct Interrupts {
    catcher: Arc<Mutex<Option<Catcher>>>,
    was_caught: Arc<AtomicBool>,
}

impl Interrupts {
    /// Handles the signals from now on.
    pub fn listen(&self, console: Arc<Console>) {
        let (interrupts, mut signals) = (self.clone(), signals());
        tokio::spawn(async move {
            if signals.next().await.is_none() {
                return;
            }
            let first = Instant::now();
            if !interrupts.hand_over(&Events(console.clone())) {
                exit(&console);
            }
            while let Some(signal) = signals.next().await {
                if signal == Signal::Stop && first.elapsed() > ECHO {
                    exit(&console);
                }
            }
        });
    }

    /// `false` if nobody waits in [`Self::caught`].
    fn hand_over(&self, events: &Events) -> bool {
        let catcher = self
            .catcher
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let Some(Catcher { meanwhile, wake }) = catcher.filter(|catcher| !catcher.wake.is_closed())
        else {
            return false;
        };
        self.was_caught.store(true, Ordering::SeqCst);
        events.step(meanwhile);
        wake.send(()).is_ok()
    }

    /// Ends at the first signal, which then leaves the process running, and shows `meanwhile`. A
    /// second one ends it.
    pub async fn caught(&self, meanwhile: &'static str) {
        let (wake, woken) = oneshot::channel();
        *self.catcher.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Catcher { meanwhile, wake });
        if woken.await.is_err() {
            std::future::pending().await
        }
    }

    pub fn was_caught(&self) -> bool {
        self.was_caught.load(Ordering::SeqCst)
    }
}

pub fn error() -> Error {
    Error::failed(
        "interrupted",
        "What was started on the hub goes on. Run the same command again to finish.",
    )
}

pub fn exit(console: &Console) -> ! {
    console.error(error());
    std::process::exit(INTERRUPTED)
}

#[cfg(unix)]
fn signals() -> BoxStream<'static, Signal> {
    use tokio::signal::unix::{SignalKind, signal};
    let stops = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::quit(),
    ];
    let mut kinds = stops.map(|kind| (kind, Signal::Stop)).to_vec();
    if !ignores_hangups() {
        kinds.push((SignalKind::hangup(), Signal::Hangup));
    }
    let mut streams = Vec::new();
    for (kind, meaning) in kinds {
        if let Ok(mut listener) = signal(kind) {
            let stream = futures::stream::poll_fn(move |context| listener.poll_recv(context));
            streams.push(stream.map(move |()| meaning));
        }
    }
    futures::stream::select_all(streams).boxed()
}

/// Whether we run under `nohup`, which a handler of ours would undo.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(mask) = status.lines().find_map(|line| line.strip_prefix("SigIgn:")) {
        return u128::from_str_radix(mask.trim(), 16).is_ok_and(|ignored| ignored & 1 == 1);
    }
    // A child inherits what we ignore.
    let child = std::process::Command::new("/bin/sh")
        .args(["-c", "kill -HUP $$"])
        .status();
    child.is_ok_and(|status| status.success())
}

#[cfg(not(unix))]
fn signals() -> BoxStream<'static, Signal> {
    let next = |()| async {
        tokio::signal::ctrl_c()
            .await
            .ok()
            .map(|()| (Signal::Stop, ()))
    };
    futures::stream::unfold((), next).boxed()
}
