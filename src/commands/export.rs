//! `export`: the hub as a values file.

use crate::{error::Result, export, hub::Hub};

/// A file that lacked what the user may not read would look whole, so that is a failure.
pub async fn values(hub: &Hub, fleet: Option<&str>) -> Result<String> {
    let seen = hub
        .gather(|seen| export::reads(seen, fleet))
        .await?
        .whole()?;
    let (text, notices) = export::file(&seen, fleet)?;
    for notice in notices {
        hub.events.notice(notice);
    }
    Ok(text)
}
