//! What a rollout writes. Each patch holds only for the object that its step was decided on.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::step::Write;
use crate::api::{Id, Labels, Live, Meta, Snapshot, kinds, labels, release::Version};

const DEFAULT_MONITOR_MINUTES: u64 = 120;
const LONGEST_MONITOR_MINUTES: u64 = 7 * 24 * 60;
const UPGRADE: &str = "upgrade";

/// The metadata that makes the hub refuse a write to anything but the object as it was seen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Seen {
    uid: String,
    resource_version: String,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    annotations: Labels,
}

impl Seen {
    pub fn of(meta: &Meta) -> Self {
        Self {
            uid: meta.uid.clone(),
            resource_version: meta.resource_version.clone(),
            annotations: Labels::new(),
        }
    }

    /// The same, also setting an annotation.
    pub fn annotate(mut self, key: &str, value: &str) -> Self {
        self.annotations.insert(key.into(), value.into());
        self
    }
}

pub enum Change {
    Patch(Id, Patch),
    /// Makes the cluster's curator, in place of the one that is given, if any.
    Curator {
        id: Id,
        old: Option<Box<(Meta, Curator)>>,
        upgrade: Upgrade,
    },
}

#[derive(Serialize)]
pub struct Patch {
    metadata: Seen,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<Spec>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Spec {
    Release {
        release: Image,
    },
    Curation {
        desired_curation: &'static str,
        upgrade: Upgrade,
    },
}

#[derive(Serialize)]
struct Image {
    image: String,
}

/// What a curator is asked. `None` clears a field, except the timeout, which it leaves.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade {
    desired_update: Option<Version>,
    channel: Option<String>,
    intermediate_update: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    monitor_timeout: Option<u64>,
}

/// All of a curator that outlives its replacement. Hubs may hold one as a backup, from any release.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Curator {
    metadata: Marks,
    /// Its owner's hooks, and whatever else.
    spec: Option<Map<String, Value>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Marks {
    labels: Labels,
    annotations: Labels,
}

impl Curator {
    fn of(live: &Live) -> Self {
        let metadata = Marks {
            labels: live.meta.labels.clone(),
            annotations: live.meta.annotations.clone(),
        };
        Self {
            metadata,
            spec: live.to_json()["spec"].as_object().cloned(),
        }
    }

    fn monitor_minutes(&self) -> Option<u64> {
        self.spec.as_ref()?.get(UPGRADE)?["monitorTimeout"].as_u64()
    }

    /// A new curator like this one, that is asked for `upgrade`.
    pub fn asking(mut self, upgrade: &Upgrade) -> Self {
        let spec = self.spec.get_or_insert_default();
        let mut fields = match spec.remove(UPGRADE) {
            Some(Value::Object(fields)) => fields,
            _ => Map::new(),
        };
        if let Value::Object(asked) = body(upgrade) {
            fields.extend(asked);
        }
        fields.retain(|_, value| !value.is_null());
        spec.retain(|key, value| key != "curatorJob" && !value.is_null());
        spec.insert(UPGRADE.into(), fields.into());
        spec.insert("desiredCuration".into(), UPGRADE.into());
        self
    }
}

/// As it is sent. Our structs have only text for keys, so none fails.
pub fn body(fields: &impl Serialize) -> Value {
    serde_json::to_value(fields).unwrap_or_default()
}

/// The changes that `write` comes to, on the snapshot that it was decided on.
pub fn of(hub: &Snapshot, cluster: &str, write: &Write, patience: Duration) -> Vec<Change> {
    let mut changes = Vec::new();
    match write {
        Write::Arrive(template) => {
            let id = kinds::MANAGED_CLUSTER.named(cluster);
            if let Some(live) = hub.live(&id) {
                let metadata = Seen::of(&live.meta).annotate(labels::TEMPLATE, template);
                changes.push(Change::Patch(
                    id,
                    Patch {
                        metadata,
                        spec: None,
                    },
                ));
            }
        }
        Write::Release(ids, release) => {
            for id in ids {
                let release = Image {
                    image: release.image.clone(),
                };
                changes.extend(
                    hub.live(id)
                        .map(|live| patch(id, live, Spec::Release { release })),
                );
            }
        }
        Write::Curate {
            version,
            channel,
            anew,
        } => {
            let id = kinds::CLUSTER_CURATOR.named(cluster);
            let live = hub.live(&id);
            let old = live.map(|live| (live.meta.clone(), Curator::of(live)));
            let stated = old
                .as_ref()
                .and_then(|(_, curator)| curator.monitor_minutes());
            let upgrade = Upgrade {
                desired_update: version.clone(),
                channel: channel.clone(),
                intermediate_update: None,
                monitor_timeout: monitor_timeout(stated, patience),
            };
            changes.push(match live {
                Some(live) if !anew => patch(
                    &id,
                    live,
                    Spec::Curation {
                        desired_curation: UPGRADE,
                        upgrade,
                    },
                ),
                _ => Change::Curator {
                    id,
                    old: old.map(Box::new),
                    upgrade,
                },
            });
        }
    }
    changes
}

fn patch(id: &Id, seen: &Live, spec: Spec) -> Change {
    Change::Patch(
        id.clone(),
        Patch {
            metadata: Seen::of(&seen.meta),
            spec: Some(spec),
        },
    )
}

/// The curator must not give up on a slow upgrade before we do, unless its owner says so.
fn monitor_timeout(stated: Option<u64>, patience: Duration) -> Option<u64> {
    let minutes = (patience.as_secs() / 60).clamp(DEFAULT_MONITOR_MINUTES, LONGEST_MONITOR_MINUTES);
    stated
        .is_none_or(|stated| stated == DEFAULT_MONITOR_MINUTES)
        .then_some(minutes)
}
