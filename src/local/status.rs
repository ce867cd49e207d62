//! What `local status` shows.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;

use super::{hub::LocalHub, plane::Plane};
use crate::{error::Result, events::Events, hub::Limits};

#[derive(Serialize)]
pub struct Status {
    pub directory: PathBuf,
    pub running: bool,
    /// The provisioner's process id.
    pub provisioner: Option<i32>,
    /// The hub's first.
    pub planes: Vec<PlaneStatus>,
}

#[derive(Serialize)]
pub struct PlaneStatus {
    pub name: String,
    pub state: &'static str,
    pub kubernetes: String,
    pub url: String,
    pub processes: BTreeMap<&'static str, i32>,
}

/// A plane that has ended by itself gets a notice with the cause.
pub async fn status(hub: &LocalHub, limits: Limits, events: &Events) -> Result<Status> {
    let own = Plane {
        name: "hub".into(),
        ..hub.plane()
    };
    let mut planes = Vec::new();
    for plane in std::iter::once(own).chain(hub.members()) {
        planes.extend(of_plane(plane, limits, events).await?);
    }
    let provisioner = hub.provisioner().id();
    Ok(Status {
        directory: hub.root().into(),
        running: hub.is_running() && provisioner.is_some(),
        provisioner,
        planes,
    })
}

async fn of_plane(plane: Plane, limits: Limits, events: &Events) -> Result<Option<PlaneStatus>> {
    let Some(record) = plane.record()? else {
        return Ok(None);
    };
    let kubernetes = plane.answering(limits, events).await;
    let state = match (&kubernetes, plane.is_running(), record.awake) {
        (Some(_), ..) => "running",
        (None, true, _) => "not answering",
        (None, false, true) => "stopped",
        (None, false, false) => "hibernating",
    };
    if record.awake
        && let Some(crash) = plane.crash()
    {
        events.notice(format!("{}: {crash}", plane.name));
    }
    let mut processes = BTreeMap::new();
    for process in plane.processes() {
        processes.extend(process.id().map(|id| (process.name, id)));
    }
    Ok(Some(PlaneStatus {
        name: plane.name,
        state,
        kubernetes: kubernetes.unwrap_or_default(),
        url: record.url(),
        processes,
    }))
}
