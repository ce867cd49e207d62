//! A connection to one hub, and the limits that all its requests keep.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, atomic::AtomicBool},
    time::Duration,
};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use tokio::{sync::Semaphore, time::Instant};

use super::{Login, client};
use crate::{
    cluster::Scope,
    error::{Error, Result},
    events::{Events, Question},
};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many requests may be in flight.
    pub concurrency: usize,
    /// How long one request may take before it is sent again.
    pub request_timeout: Duration,
    /// When every wait ends.
    pub deadline: Instant,
}

impl Limits {
    pub const CONCURRENCY: usize = 32;
    pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

    pub fn lasting(timeout: Duration) -> Self {
        Self {
            concurrency: Self::CONCURRENCY,
            request_timeout: Self::REQUEST_TIMEOUT,
            deadline: after(timeout),
        }
    }
}

/// The moment that `duration` from now is. Ten years stand for anything longer.
pub fn after(duration: Duration) -> Instant {
    Instant::now() + duration.min(Duration::from_secs(10 * 365 * 24 * 3600))
}

#[derive(Clone)]
pub struct Hub {
    /// How messages name it.
    pub name: String,
    /// The host and port of its API server.
    pub address: String,
    /// The working namespace.
    pub namespace: String,
    /// Whether the user named it. A name then stands for nothing in another namespace.
    pub namespace_is_stated: bool,
    /// Every write is passed over.
    pub dry_run: bool,
    pub limits: Limits,
    pub events: Events,
    pub(super) link: Arc<Link>,
    pub(super) in_flight: Arc<Semaphore>,
}

pub(super) struct Link {
    pub client: kube::Client,
    /// Whether the hub has answered yet. One that has is worth waiting for.
    pub answered: AtomicBool,
    pub written: AtomicBool,
    pub warnings: Mutex<HashSet<String>>,
}

impl Hub {
    pub fn new(
        name: impl Into<String>,
        config: kube::Config,
        limits: Limits,
        events: Events,
    ) -> Result<Self> {
        let name = name.into();
        let namespace = config.default_namespace.clone();
        let url = &config.cluster_url;
        let port = url.port_u16().unwrap_or(443);
        let address = format!("{}:{port}", url.host().unwrap_or_default());
        let client = client::connect(config).map_err(|error| client::unusable(&name, &error))?;
        let in_flight = Arc::new(Semaphore::new(limits.concurrency));
        let link = Arc::new(Link {
            client,
            answered: false.into(),
            written: false.into(),
            warnings: Mutex::default(),
        });
        Ok(Self {
            name,
            address,
            namespace,
            namespace_is_stated: false,
            dry_run: false,
            limits,
            events,
            link,
            in_flight,
        })
    }

    /// Connects with the text of a kubeconfig, such as that of a cluster we made.
    pub fn with_kubeconfig(
        name: &str,
        kubeconfig: &str,
        limits: Limits,
        events: Events,
    ) -> Result<Self> {
        // The parser's own message would quote the credentials.
        let broken = || {
            Error::failed(
                format!("the kubeconfig of {name} is not valid"),
                "Look at where it is stored.",
            )
        };
        let kubeconfig = kube::config::Kubeconfig::from_yaml(kubeconfig).map_err(|_| broken())?;
        let login = Login::of(&kubeconfig, None, None)?;
        // Whoever can write a Secret must not get to run programs, or read files, on this machine.
        let user = &login.user;
        if user.exec.is_some()
            || user.auth_provider.is_some()
            || user.token_file.is_some()
            || user.client_key.is_some()
        {
            return Err(broken());
        }
        Self::new(name, login.into_config()?, limits, events)
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope {
            namespace: &self.namespace,
            is_stated: self.namespace_is_stated,
        }
    }

    /// The same connection with a deadline of its own.
    pub fn until(&self, deadline: Instant) -> Self {
        Self {
            limits: Limits {
                deadline,
                ..self.limits
            },
            ..self.clone()
        }
    }

    /// The same connection, on which a name may stand for something in any namespace.
    pub fn anywhere(&self) -> Self {
        Self {
            namespace_is_stated: false,
            ..self.clone()
        }
    }

    /// The same connection, telling another audience.
    pub fn telling(&self, events: Events) -> Self {
        Self {
            events,
            ..self.clone()
        }
    }

    /// The same connection with one place of its own among the requests in flight.
    pub fn with_own_lane(&self) -> Self {
        Self {
            in_flight: Arc::new(Semaphore::new(1)),
            ..self.clone()
        }
    }

    /// Asks before something that cannot be undone. A dry run only tells.
    pub fn confirm(&self, action: impl Into<String>, affected: Vec<String>) -> Result<()> {
        let question = Question {
            hub: self.name.clone(),
            action: action.into(),
            affected,
        };
        if !self.dry_run {
            return self.events.0.confirm(&question);
        }
        self.events
            .step(format!("Without --dry-run this would {question}"));
        Ok(())
    }

    /// Runs `work` on all items, as many at once as requests may be in flight, up to the first
    /// failure.
    pub async fn each<I, T, F>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl FnMut(I) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T>>,
    {
        let work: Vec<F> = items.into_iter().map(work).collect();
        self.bounded(work).try_collect().await
    }

    fn bounded<F: Future>(&self, work: Vec<F>) -> impl Stream<Item = F::Output> + use<F> {
        stream::iter(work).buffer_unordered(self.limits.concurrency)
    }

    /// Calls `check` until it gives a value, for what cannot be watched. `Err` in its answer says
    /// what is awaited.
    pub async fn poll<T, F>(&self, check: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Result<T, String>>>,
    {
        self.poll_every(Duration::from_secs(2), check).await
    }

    /// As [`Self::poll`], with pauses that grow to `longest`.
    pub async fn poll_every<T, F>(
        &self,
        longest: Duration,
        mut check: impl FnMut() -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Result<T, String>>>,
    {
        let mut pause = Duration::from_millis(10);
        loop {
            match check().await? {
                Ok(value) => return Ok(value),
                Err(awaited) if Instant::now() + pause >= self.limits.deadline => {
                    return Err(Error::timed_out(format!("timed out waiting for {awaited}")));
                }
                Err(_) => tokio::time::sleep(pause).await,
            }
            pause = (pause * 3 / 2).min(longest);
        }
    }
}
