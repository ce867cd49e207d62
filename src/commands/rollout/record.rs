//! A rollout's record: a ConfigMap in the system namespace that freezes its waves and each cluster's way.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Request;
use crate::{
    api::{Live, Object, core::ConfigMap, kinds, labels, release::Wanted},
    error::{Error, Result},
    hub::{Hub, Query},
};

pub const FORMAT: u32 = 1;
const KEY: &str = "rollout.json";
/// How many records of succeeded rollouts are kept.
const KEPT: usize = 20;
/// How many failures, and how much of each, a record holds, so that it stays within an object's size.
const FAILURES: (usize, usize) = (500, 300);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Planned,
    Running,
    /// It was running, and nobody is at it any more.
    Interrupted,
    Failed,
    Succeeded,
}

/// Users' hubs keep these across releases.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub format: u32,
    pub name: String,
    pub selection: String,
    pub goal: String,
    pub started: Timestamp,
    pub phase: Phase,
    /// Each distinct way from a cluster's start to its target.
    pub routes: Vec<Vec<Hop>>,
    pub waves: Vec<Wave>,
    /// How many waves are through, their soak included.
    pub passed: usize,
    pub failures: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wave {
    /// Empty unless it is a named decision group, in which nothing may fail.
    pub name: String,
    /// Each cluster with the index of its route.
    pub clusters: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    /// Exact wherever the cluster's offer was known when the rollout began.
    pub version: Wanted,
    /// `NAMESPACE/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
}

impl Record {
    /// The same request finds the same record.
    pub fn name_for(request: &Request) -> String {
        format!(
            "rollout-{}",
            hex::encode(&Sha256::digest(format!("{} {}", request.selection, request.goal))[..5])
        )
    }

    pub fn clusters(&self) -> impl Iterator<Item = &String> {
        self.waves.iter().flat_map(|wave| wave.clusters.keys())
    }

    pub fn route(&self, index: usize) -> &[Hop] {
        self.routes.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn fail(&mut self, cluster: &str, why: &str) {
        if self.failures.len() < FAILURES.0 {
            self.failures
                .insert(cluster.into(), why.chars().take(FAILURES.1).collect());
        }
    }

    fn parse(live: &Live) -> Result<Self> {
        let text = live
            .to_view::<ConfigMap>()
            .data
            .remove(KEY)
            .unwrap_or_default();
        let problem = || {
            format!(
                "the rollout record {} cannot be understood",
                live.id(kinds::CONFIG_MAP).path()
            )
        };
        let record = serde_json::from_str::<Self>(&text)
            .ok()
            .filter(|record| record.format == FORMAT);
        record.ok_or_else(|| {
            Error::failed(
                problem(),
                "It may be from a later release: use that one, or delete the ConfigMap.",
            )
        })
    }

    pub async fn load(hub: &Hub, namespace: &str, name: &str) -> Result<Option<Self>> {
        hub.get_live(&kinds::CONFIG_MAP.id(namespace, name))
            .await?
            .as_ref()
            .map(Self::parse)
            .transpose()
    }

    /// Newest first.
    pub async fn all(hub: &Hub, namespace: &str) -> Result<Vec<Self>> {
        let stored = hub
            .list(
                Query::all(kinds::CONFIG_MAP)
                    .within(namespace)
                    .labelled(labels::ROLLOUT),
            )
            .await?;
        let mut records = stored.iter().map(Self::parse).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| std::cmp::Reverse(record.started));
        Ok(records)
    }

    pub async fn save(&self, hub: &Hub, namespace: &str) -> Result<()> {
        let object = Object::new(
            kinds::CONFIG_MAP.id(namespace, &self.name),
            json!({"data": {KEY: json!(self).to_string()}}),
        );
        hub.put(
            "acm-provision",
            &object
                .label(labels::ROLLOUT, "true")
                .label(labels::MANAGED, "true"),
        )
        .await
        .map(drop)
    }

    pub async fn delete(&self, hub: &Hub, namespace: &str) -> Result<()> {
        hub.delete_if_present(&kinds::CONFIG_MAP.id(namespace, &self.name))
            .await
    }

    pub async fn forget_old(hub: &Hub, namespace: &str) -> Result<()> {
        for old in Self::all(hub, namespace)
            .await?
            .iter()
            .filter(|record| record.phase == Phase::Succeeded)
            .skip(KEPT)
        {
            old.delete(hub, namespace).await?;
        }
        Ok(())
    }
}
