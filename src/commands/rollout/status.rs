//! The rollouts that the hub has a record of.

use super::{lease, read::fleet, store, store::Stored};
use crate::{
    error::Result,
    hub::Hub,
    plan::rollout::{
        Selection,
        record::{Phase, Record},
        view,
        view::RolloutView,
    },
};

/// Newest first; with a selection, those of it or of one of its clusters.
pub async fn status(
    hub: &Hub,
    system_namespace: &str,
    selection: Option<&Selection>,
) -> Result<Vec<RolloutView>> {
    let (records, fleet) = tokio::try_join!(store::all(hub, system_namespace), fleet(hub))?;
    if let Some(Selection::Clusters(references)) = selection {
        // One that is gone may still be in a record, but none may stand for several.
        for reference in references {
            reference.resolve(hub.scope(), &fleet)?;
        }
    }
    let mut views = Vec::new();
    for Stored { mut record, .. } in records {
        if selection.is_some_and(|selection| !concerns(&record, selection)) {
            continue;
        }
        if record.phase == Phase::Running
            && !lease::is_recent(hub, system_namespace, &record.name).await?
        {
            record.phase = Phase::Interrupted;
        }
        views.push(view::of(&record, &fleet));
    }
    Ok(views)
}

fn concerns(record: &Record, selection: &Selection) -> bool {
    match selection {
        Selection::Clusters(references) => {
            let is_named = |cluster: &String| references.iter().any(|it| it.name == *cluster);
            record.clusters().any(is_named)
        }
        other => other.to_string() == record.selection,
    }
}
