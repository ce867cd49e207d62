//! A snapshot that follows the hub, on one watch for each query.

use std::{collections::HashSet, time::Duration};

use futures::{
    FutureExt, StreamExt,
    stream::{AbortHandle, BoxStream, SelectAll},
};
use itertools::Itertools;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
    runtime::{WatchStreamExt, watcher},
};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Hub, after, fetch::field_selector};
use crate::{
    api::{Id, Kind, Live, Query, Snapshot},
    error::{Error, Result, unless_forbidden},
};

/// Changes that come this close together are handled as one.
const SETTLE: Duration = Duration::from_millis(25);
/// How long a wait goes without a look at the hub, if nothing changes.
const GLANCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_secs(2);

type Step = watcher::Result<watcher::Event<DynamicObject>>;

/// What a look at the hub came to.
pub enum Wait<T> {
    Done(T),
    /// Completes "timed out waiting for".
    For(String),
}

struct Feed {
    query: Query,
    /// The objects that matter, if not all do. They are polled where the user may not watch.
    wanted: Option<Vec<Id>>,
    stop: AbortHandle,
    state: FeedState,
    held: HashSet<Id>,
    /// A list in progress, which replaces `held` when it is whole.
    listing: Vec<Live>,
}

#[derive(PartialEq)]
enum FeedState {
    Starting,
    Watching,
    Polling,
}

pub struct Mirror {
    hub: Hub,
    pub seen: Snapshot,
    feeds: Vec<Feed>,
    steps: SelectAll<BoxStream<'static, (usize, Step)>>,
    next_poll: Instant,
    /// Whether a watch has failed since the hub last answered.
    is_in_doubt: bool,
    keeps_the_deleted: bool,
}

impl Hub {
    /// Follows whatever the queries find.
    pub async fn mirror(
        &self,
        queries: impl IntoIterator<Item = impl Into<Query>>,
    ) -> Result<Mirror> {
        Mirror::start(
            self,
            queries
                .into_iter()
                .map(|query| (query.into(), None))
                .collect(),
        )
        .await
    }

    /// Follows these objects, and perhaps others of their kinds.
    pub async fn mirror_objects(&self, ids: impl IntoIterator<Item = Id>) -> Result<Mirror> {
        let by_kind = ids.into_iter().into_group_map_by(|id| id.kind).into_iter();
        Mirror::start(
            self,
            by_kind
                .map(|(kind, ids)| (Query::covering(kind, ids.iter()), Some(ids)))
                .collect(),
        )
        .await
    }

    /// Follows whole kinds, or only the objects in `fallback` for a user who may not list them.
    pub async fn mirror_kinds(&self, kinds: &[Kind], fallback: &[Id]) -> Result<Mirror> {
        let feed = |kind| {
            (
                Query::all(kind),
                Some(
                    fallback
                        .iter()
                        .filter(|id| id.kind == kind)
                        .cloned()
                        .collect(),
                ),
            )
        };
        Mirror::start(self, kinds.iter().copied().map(feed).collect()).await
    }

    fn watch(&self, query: &Query) -> BoxStream<'static, Step> {
        let kind = query.kind;
        let gvk = kube::api::GroupVersionKind::gvk(kind.group, kind.version, kind.name);
        let resource = ApiResource::from_gvk_with_plural(&gvk, kind.plural);
        let client = self.link.client.clone();
        let api: Api<DynamicObject> = match query.namespace.as_str() {
            "" => Api::all_with(client, &resource),
            namespace => Api::namespaced_with(client, namespace, &resource),
        };
        let stated =
            |selector: &String| Some(selector.clone()).filter(|selector| !selector.is_empty());
        let config = watcher::Config {
            label_selector: stated(&query.labels),
            field_selector: stated(&field_selector(query)),
            ..Default::default()
        };
        watcher(api, config).default_backoff().boxed()
    }
}

impl Mirror {
    /// Returns once every feed has been listed.
    async fn start(hub: &Hub, queries: Vec<(Query, Option<Vec<Id>>)>) -> Result<Self> {
        // Watches retry in silence, so a hub that cannot be reached is found out first.
        if !queries.is_empty() {
            hub.version().await?;
        }
        let (mut feeds, mut steps) = (Vec::new(), SelectAll::new());
        for (index, (query, wanted)) in queries.into_iter().enumerate() {
            let (watch, stop) = futures::stream::abortable(hub.watch(&query));
            steps.push(watch.map(move |step| (index, step)).boxed());
            feeds.push(Feed {
                query,
                wanted,
                stop,
                state: FeedState::Starting,
                held: HashSet::new(),
                listing: Vec::new(),
            });
        }
        let mut mirror = Self {
            hub: hub.clone(),
            seen: Snapshot::default(),
            feeds,
            steps,
            next_poll: Instant::now(),
            is_in_doubt: false,
            keeps_the_deleted: false,
        };
        while mirror
            .feeds
            .iter()
            .any(|feed| feed.state == FeedState::Starting)
        {
            match timeout_at(hub.limits.deadline, mirror.steps.next()).await {
                Ok(Some((index, step))) => mirror.take(index, step)?,
                _ => {
                    return Err(Error::timed_out(format!(
                        "timed out reading from {}",
                        hub.name
                    )));
                }
            }
        }
        mirror.poll().await?;
        Ok(mirror)
    }

    /// From now on, a deleted object stays in the snapshot as it last was, marked as being deleted.
    pub fn keeping_the_deleted(self) -> Self {
        Self {
            keeps_the_deleted: true,
            ..self
        }
    }

    /// The one way to wait: calls `check` now and after each change, until it is done or the
    /// deadline has passed.
    pub async fn until<T>(
        &mut self,
        mut check: impl AsyncFnMut(&mut Snapshot) -> Result<Wait<T>>,
    ) -> Result<T> {
        loop {
            let awaited = match check(&mut self.seen).await? {
                Wait::Done(value) => return Ok(value),
                Wait::For(awaited) => awaited,
            };
            if !self.changed(GLANCE).await? {
                return Err(Error::timed_out(format!("timed out waiting for {awaited}")));
            }
        }
    }

    /// Whether it follows only the objects that were named, of some kind that the user may not watch.
    pub fn polls(&self) -> bool {
        self.feeds
            .iter()
            .any(|feed| feed.state == FeedState::Polling)
    }

    /// Waits until something may have changed, or for `longest`. `false` means that the deadline
    /// has passed.
    pub async fn changed(&mut self, longest: Duration) -> Result<bool> {
        let polls = self.polls();
        let until =
            after(if polls { longest.min(POLL) } else { longest }).min(self.hub.limits.deadline);
        match timeout_at(until, self.steps.next()).await {
            Ok(Some((index, step))) => {
                self.take(index, step)?;
                sleep(SETTLE).await;
                let enough = after(SETTLE * 8);
                // Yielding lets the connection hand over more of what has arrived.
                while Instant::now() < enough {
                    tokio::task::yield_now().await;
                    let Some(Some((index, step))) = self.steps.next().now_or_never() else {
                        break;
                    };
                    self.take(index, step)?;
                }
            }
            Ok(None) => tokio::time::sleep_until(until).await,
            Err(_) => {}
        }
        // Watches retry for ever, and would hide a login that has ended or a hub that is gone.
        if std::mem::take(&mut self.is_in_doubt) {
            match unless_forbidden(self.hub.version().await) {
                Err(Error::TimedOut(_)) => return Ok(false),
                answer => drop(answer?),
            }
        }
        if Instant::now() >= self.hub.limits.deadline {
            return Ok(false);
        }
        self.poll().await?;
        Ok(true)
    }

    fn take(&mut self, index: usize, step: Step) -> Result<()> {
        let (feed, seen) = (&mut self.feeds[index], &mut self.seen);
        let kind = feed.query.kind;
        let live = |mut object: DynamicObject| {
            object.metadata.managed_fields = None;
            self.hub
                .decode_object(&serde_json::to_vec(&object).unwrap_or_default())
        };
        match step {
            Ok(watcher::Event::Init) => feed.listing.clear(),
            Ok(watcher::Event::InitApply(object)) => feed.listing.push(live(object)?),
            Ok(watcher::Event::InitDone) => {
                for id in feed.held.drain() {
                    seen.mark_absent(id);
                }
                feed.held = feed.listing.iter().map(|live| live.id(kind)).collect();
                seen.insert_all(kind, feed.listing.drain(..));
                seen.mark_listed(feed.query.clone());
                feed.state = FeedState::Watching;
            }
            Ok(watcher::Event::Apply(object)) => {
                let live = live(object)?;
                feed.held.insert(live.id(kind));
                seen.insert(kind, live);
            }
            Ok(watcher::Event::Delete(object)) => {
                let mut last = live(object)?;
                feed.held.remove(&last.id(kind));
                if self.keeps_the_deleted {
                    last.meta.deletion_timestamp = Some(k8s_openapi::jiff::Timestamp::now());
                    seen.insert(kind, last);
                } else {
                    seen.mark_absent(last.id(kind));
                }
            }
            // Later on no refusal is final, since a server that is restarting may say anything.
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                if feed.state == FeedState::Starting && matches!(status.code, 401 | 403 | 404) =>
            {
                feed.stop.abort();
                feed.state = match status.code {
                    404 => {
                        seen.mark_unserved(kind);
                        FeedState::Watching
                    }
                    403 if feed.wanted.as_ref().is_none_or(Vec::is_empty) && kind.is_optional() => {
                        FeedState::Watching
                    }
                    403 if feed.wanted.is_some() => FeedState::Polling,
                    code => {
                        return Err(Error::Rejected {
                            code,
                            message: status.message,
                        });
                    }
                };
            }
            Err(watcher::Error::WatchStartFailed(kube::Error::Api(status)))
                if status.code == 403 && feed.wanted.is_some() =>
            {
                feed.state = FeedState::Polling;
            }
            Err(_) => {
                self.hub
                    .events
                    .detail(1, format!("watching {} again", kind.resource()));
                self.is_in_doubt = true;
            }
        }
        Ok(())
    }

    async fn poll(&mut self) -> Result<()> {
        if Instant::now() < self.next_poll {
            return Ok(());
        }
        let polled = self
            .feeds
            .iter()
            .filter(|feed| feed.state == FeedState::Polling);
        let ids = polled
            .flat_map(|feed| feed.wanted.iter().flatten().cloned())
            .collect_vec();
        let fresh = self.hub.snapshot(ids.clone()).await?;
        self.seen.refresh(&fresh, ids);
        self.next_poll = after(POLL);
        Ok(())
    }
}
