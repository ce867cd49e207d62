//! Sending the changes that move a cluster along.

use serde::Serialize;
use serde_json::Value;

use super::fence::Fence;
use crate::{
    api::{Id, Live, Meta, Object, core::ConfigMap, includes, kinds},
    error::Result,
    hub::Hub,
    plan::rollout::change::{Change, Curator, Upgrade, body},
};

/// Holds a curator between its deletion and its creation, so that being killed there loses no hook.
const BACKUP: &str = "acm-provision-curator";
const BACKUP_KEY: &str = "curator.json";

#[derive(Serialize)]
struct Backup {
    data: crate::api::Labels,
}

#[derive(Default)]
pub struct Outcome {
    /// Whether all was written. If not, the step must be decided again.
    pub is_whole: bool,
    /// Each object as the hub then had it.
    pub seen: Vec<(Id, Meta)>,
}

enum Sent {
    Written(Option<Live>),
    /// The object is not the one that the step was decided on, or the lease was not fresh.
    Stale(Option<Live>),
}

pub async fn perform(hub: &Hub, fence: &Fence, changes: Vec<Change>) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    for change in changes {
        let (id, sent) = match change {
            Change::Patch(id, patch) => {
                let sent = send_patch(hub, fence, &id, body(&patch)).await?;
                (id, sent)
            }
            Change::Curator { id, old, upgrade } => {
                let sent = create_curator(hub, fence, &id, old.map(|old| *old), &upgrade).await?;
                (id, sent)
            }
        };
        let is_stale = matches!(sent, Sent::Stale(_));
        let (Sent::Written(live) | Sent::Stale(live)) = sent;
        outcome.seen.extend(live.map(|live| (id, live.meta)));
        if is_stale {
            return Ok(outcome);
        }
    }
    outcome.is_whole = true;
    Ok(outcome)
}

async fn send_patch(hub: &Hub, fence: &Fence, id: &Id, patch: Value) -> Result<Sent> {
    match fence.pass(hub.patch(id, patch.clone())).await {
        Some(Ok(written)) => Ok(Sent::Written(written)),
        Some(Err(error)) if !error.is_conflict() && !error.is_not_found() => Err(error),
        _ => look(hub, id, &patch["spec"]).await,
    }
}

/// After a conflict, which may be with our own request whose answer was lost.
async fn look(hub: &Hub, id: &Id, spec: &Value) -> Result<Sent> {
    Ok(match hub.get_live(id).await? {
        Some(live) if includes(&live.to_json()["spec"], spec) => Sent::Written(Some(live)),
        other => Sent::Stale(other),
    })
}

/// The same request never runs twice on one curator, so a retry needs a new one with all that the
/// old one had.
async fn create_curator(
    hub: &Hub,
    fence: &Fence,
    id: &Id,
    old: Option<(Meta, Curator)>,
    upgrade: &Upgrade,
) -> Result<Sent> {
    let backup = kinds::CONFIG_MAP.id(&id.namespace, BACKUP);
    let kept = match old {
        Some((seen, curator)) => {
            let removed = fence.pass(set_aside(hub, id, &seen, &curator)).await;
            if removed.transpose()? != Some(true) {
                return Ok(Sent::Stale(hub.get_live(id).await?));
            }
            Some(curator)
        }
        None => {
            let saved = hub.get::<ConfigMap>(&id.namespace, BACKUP).await?;
            saved.and_then(|saved| serde_json::from_str(saved.data.get(BACKUP_KEY)?).ok())
        }
    };
    let has_backup = kept.is_some();
    let curator = Object::new(id.clone(), body(&kept.unwrap_or_default().asking(upgrade)));
    let sent = match fence.pass(hub.create(&curator)).await {
        Some(Ok(created)) => Sent::Written(created),
        Some(Err(error)) if !error.is_conflict() => return Err(error),
        _ => look(hub, id, &curator.body["spec"]).await?,
    };
    if has_backup && matches!(sent, Sent::Written(_)) {
        fence
            .pass(hub.delete_if_present(&backup))
            .await
            .transpose()?;
    }
    Ok(sent)
}

/// Backs the curator up, and deletes it. `false` if it has changed since it was `seen`.
async fn set_aside(hub: &Hub, id: &Id, seen: &Meta, curator: &Curator) -> Result<bool> {
    let data = [(BACKUP_KEY.into(), body(curator).to_string())].into();
    let backup = Object::new(
        kinds::CONFIG_MAP.id(&id.namespace, BACKUP),
        body(&Backup { data }),
    );
    hub.put("acm-provision", &backup).await?;
    if !hub.delete_unchanged(id, seen).await? {
        return Ok(false);
    }
    let is_gone = || async {
        Ok(match hub.get_live(id).await? {
            Some(live) if live.meta.uid == seen.uid => Err(format!("{id} to go")),
            _ => Ok(true),
        })
    };
    hub.poll(is_gone).await
}
