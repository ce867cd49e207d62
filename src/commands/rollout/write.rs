//! The writes that move a cluster along.

use std::time::Duration;

use serde_json::{Value, json};

use super::step::Write;
use crate::{
    api::{Id, Live, Meta, Object, core::ConfigMap, kinds, labels},
    error::Result,
    hub::Hub,
};

/// Holds a curator between its deletion and its creation, so that being killed there loses no hook.
const BACKUP: &str = "acm-provision-curator";
const BACKUP_KEY: &str = "curator.json";
const DEFAULT_MONITOR_MINUTES: u64 = 120;

/// `curator` is the cluster's, if it has one. Returns each object as the hub then had it.
pub async fn perform(
    hub: &Hub,
    cluster: &str,
    curator: Option<&Live>,
    write: &Write,
    patience: Duration,
) -> Result<Vec<(Id, Meta)>> {
    let patches = match write {
        Write::Arrive(template) => vec![(
            kinds::MANAGED_CLUSTER.named(cluster),
            json!({"metadata": {"annotations": {labels::TEMPLATE: template}}}),
        )],
        Write::Release(ids, release) => ids
            .iter()
            .map(|id| {
                (
                    id.clone(),
                    json!({"spec": {"release": {"image": release.image}}}),
                )
            })
            .collect(),
        Write::Curate {
            version,
            channel,
            anew,
        } => {
            let id = kinds::CLUSTER_CURATOR.named(cluster);
            let mut upgrade =
                json!({"desiredUpdate": version, "channel": channel, "intermediateUpdate": null});
            // The curator must not give up on a slow upgrade before we do, unless its owner says so.
            if curator
                .and_then(|live| live.to_json()["spec"]["upgrade"]["monitorTimeout"].as_u64())
                .is_none_or(|minutes| minutes == DEFAULT_MONITOR_MINUTES)
            {
                upgrade["monitorTimeout"] = (patience.as_secs() / 60)
                    .clamp(DEFAULT_MONITOR_MINUTES, 7 * 24 * 60)
                    .into();
            }
            if curator.is_none() || *anew {
                return Ok(create_curator(hub, &id, curator, &upgrade)
                    .await?
                    .map(|live| (id, live.meta))
                    .into_iter()
                    .collect());
            }
            vec![(
                id,
                json!({"spec": {"desiredCuration": "upgrade", "upgrade": upgrade}}),
            )]
        }
    };
    let mut written = Vec::new();
    for (id, patch) in patches {
        written.extend(hub.patch(&id, patch).await?.map(|live| (id, live.meta)));
    }
    Ok(written)
}

/// The same request never runs twice on one curator, so a retry needs a new one with all that the old one had.
async fn create_curator(
    hub: &Hub,
    id: &Id,
    old: Option<&Live>,
    upgrade: &Value,
) -> Result<Option<Live>> {
    let backup = kinds::CONFIG_MAP.id(&id.namespace, BACKUP);
    let kept = match old {
        Some(old) => {
            let kept = json!({"metadata": {"labels": old.meta.labels, "annotations": old.meta.annotations}, "spec": old.to_json()["spec"]});
            hub.put(
                "acm-provision",
                &Object::new(
                    backup.clone(),
                    json!({"data": {BACKUP_KEY: kept.to_string()}}),
                ),
            )
            .await?;
            hub.delete(id, &old.meta).await?;
            hub.poll(|| async {
                Ok(hub
                    .get_live(id)
                    .await?
                    .map_or(Ok(()), |_| Err(format!("{id} to go"))))
            })
            .await?;
            Some(kept)
        }
        None => hub
            .get::<ConfigMap>(&backup.namespace, BACKUP)
            .await?
            .and_then(|saved| serde_json::from_str(saved.data.get(BACKUP_KEY)?).ok()),
    };
    let has_backup = kept.is_some();
    let mut curator = Object::new(id.clone(), kept.unwrap_or_default());
    curator.set(&["spec", "desiredCuration"], "upgrade");
    upgrade
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| curator.set(&["spec", "upgrade", key], value.clone()));
    for pointer in ["/spec", "/spec/upgrade"] {
        if let Some(fields) = curator
            .body
            .pointer_mut(pointer)
            .and_then(Value::as_object_mut)
        {
            fields.retain(|key, value| key != "curatorJob" && !value.is_null());
        }
    }
    let created = hub.put("acm-provision", &curator).await?;
    if has_backup {
        hub.delete_if_present(&backup).await?;
    }
    Ok(created)
}
