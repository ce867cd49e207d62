//! Rollout records on the hub: ConfigMaps in the system namespace.

use std::time::Duration;

use serde::Serialize;

use super::lease::Lease;
use crate::{
    api::{Id, Live, Meta, Object, Query, core::ConfigMap, kinds, labels},
    error::{Error, Result},
    hub::Hub,
    plan::rollout::{
        change::{Seen, body},
        record::{Phase, Record},
    },
};

/// How many records of succeeded rollouts are kept.
const KEPT: usize = 20;
const KEY: &str = "rollout.json";

/// A record as the hub has it.
#[derive(Clone)]
pub struct Stored {
    pub meta: Meta,
    pub record: Record,
}

#[derive(Serialize)]
struct Fields {
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Seen>,
    data: Data,
}

#[derive(Serialize)]
struct Data {
    #[serde(rename = "rollout.json")]
    record: String,
}

fn parse(live: Live) -> Result<Stored> {
    let text = live
        .read::<ConfigMap>()
        .ok()
        .and_then(|mut map| map.data.remove(KEY));
    match text.as_deref().and_then(Record::parse) {
        Some(record) => Ok(Stored {
            meta: live.meta,
            record,
        }),
        None => Err(Error::failed(
            format!(
                "the rollout record {} cannot be understood",
                live.id(kinds::CONFIG_MAP).path()
            ),
            "It may be from a later release: use that one, or delete the ConfigMap.",
        )),
    }
}

pub async fn load(hub: &Hub, namespace: &str, name: &str) -> Result<Option<Stored>> {
    let live = hub.get_live(&kinds::CONFIG_MAP.id(namespace, name)).await?;
    live.map(parse).transpose()
}

/// Newest first.
pub async fn all(hub: &Hub, namespace: &str) -> Result<Vec<Stored>> {
    let query = Query::all(kinds::CONFIG_MAP)
        .within(namespace)
        .labelled(labels::ROLLOUT);
    let mut records = Vec::new();
    for live in hub.list(query).await? {
        records.push(parse(live)?);
    }
    records.sort_by_key(|stored| std::cmp::Reverse(stored.record.started));
    Ok(records)
}

pub async fn forget_old(hub: &Hub, namespace: &str) -> Result<()> {
    let mut records = all(hub, namespace).await?;
    records.retain(|stored| stored.record.phase == Phase::Succeeded);
    for Stored { meta, .. } in records.iter().skip(KEPT) {
        hub.delete_unchanged(&kinds::CONFIG_MAP.id(namespace, &meta.name), meta)
            .await?;
    }
    Ok(())
}

/// Writes the record of the run that holds `lease`, and never over what another has written.
pub struct Recorder<'a> {
    pub hub: &'a Hub,
    pub lease: &'a Lease,
    pub id: Id,
    /// What this run last read or wrote.
    pub last: Option<Stored>,
}

impl Recorder<'_> {
    pub async fn save(&mut self, record: &Record) -> Result<()> {
        let mut pause = Duration::from_millis(10);
        loop {
            match self.lease.fence.pass(self.write(record)).await {
                Some(Ok(written)) => {
                    self.last = written.map(|live| Stored {
                        meta: live.meta,
                        record: record.clone(),
                    });
                    return Ok(());
                }
                Some(Err(error)) if !self.may_be_stale(&error) => return Err(error),
                _ => tokio::time::sleep(pause).await,
            }
            pause = (pause * 2).min(Duration::from_secs(1));
            self.read_again(record).await?;
        }
    }

    fn may_be_stale(&self, error: &Error) -> bool {
        error.is_conflict() || (error.is_not_found() && self.last.is_some())
    }

    /// The hub may hold our own write, whose answer was lost, or the last one with other labels.
    async fn read_again(&mut self, wanted: &Record) -> Result<()> {
        let now = load(self.hub, &self.id.namespace, &self.id.name).await?;
        let last = self.last.as_ref().map(|last| &last.record);
        if now
            .as_ref()
            .is_some_and(|now| now.record != *wanted && Some(&now.record) != last)
        {
            return Err(Error::failed(
                format!(
                    "someone else has changed the rollout record {}",
                    self.id.path()
                ),
                "See `upgrade status`, then run the same command again.",
            ));
        }
        self.last = now;
        Ok(())
    }

    /// Naming the run changes the object even where the record is the same, which voids a late
    /// write of the run before.
    async fn write(&self, record: &Record) -> Result<Option<Live>> {
        let holder = self.lease.holder();
        let fields = Fields {
            metadata: self
                .last
                .as_ref()
                .map(|last| Seen::of(&last.meta).annotate(labels::RUN, holder)),
            data: Data {
                record: body(record).to_string(),
            },
        };
        if self.last.is_some() {
            return self.hub.patch(&self.id, body(&fields)).await;
        }
        let object = Object::new(self.id.clone(), body(&fields))
            .label(labels::ROLLOUT, "true")
            .label(labels::MANAGED, "true")
            .annotate(labels::RUN, holder);
        self.hub.create(&object).await
    }

    /// Puts back what was there before this run wrote.
    pub async fn restore(&mut self, earlier: Option<&Record>) -> Result<()> {
        match (earlier, &self.last) {
            (Some(earlier), _) => self.save(earlier).await,
            (None, Some(ours)) => self
                .hub
                .delete_unchanged(&self.id, &ours.meta)
                .await
                .map(drop),
            (None, None) => Ok(()),
        }
    }
}
