//! Waiting for clusters, pools and claims, while telling what each is doing.

use std::collections::HashMap;

use itertools::Itertools;

use super::status::Watch;
use crate::{
    api::Snapshot,
    cluster::{ClusterId, Row, State, Verdict},
    error::{Error, Finding, Result},
    hub::{Hub, Wait},
};

/// With more than this many, only trouble gets a line of its own.
const FEW: usize = 20;

/// Installed. Whether it sleeps or upgrades is another command's doing.
pub fn is_settled(row: &Row) -> bool {
    matches!(
        row.verdict.state,
        State::Ready | State::Hibernating | State::Upgrading
    )
}

fn summary(row: &Row) -> String {
    let Verdict { state, cause, .. } = &row.verdict;
    let colon = if cause.is_empty() { "" } else { ": " };
    format!("{} is {state}{colon}{cause}", row.name)
}

/// Returns when each target has reached the goal. One that fails for good does not end the wait for
/// the others.
pub async fn until(
    hub: &Hub,
    targets: &[ClusterId],
    goal: &str,
    reached: impl Fn(&Row) -> bool,
) -> Result<Vec<Row>> {
    let mut watch = Watch::of(hub, targets).await?;
    let task = hub
        .events
        .task(format!("Waiting until {goal}"), targets.len());
    let mut told = HashMap::<ClusterId, String>::new();
    let mut tell = |row: &Row| {
        let is_news = told
            .get(&row.id)
            .map_or(!reached(row), |it| *it != summary(row));
        if is_news && (row.verdict.state.is_trouble() || targets.len() <= FEW) {
            hub.events.step(summary(row));
            told.insert(row.id.clone(), summary(row));
        }
    };
    let check = |rows: Vec<Row>, seen: &Snapshot| {
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        let (mut done, mut failed, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        for id in targets {
            let Some(row) = rows.remove(id) else {
                failed.push(missing(id, seen));
                continue;
            };
            tell(&row);
            match row.verdict.state {
                _ if reached(&row) => done.push(row),
                State::Failed | State::Deleting | State::Unknown => {
                    failed.push(Finding::new(summary(&row), &row.verdict.next));
                }
                _ => pending.push(row),
            }
        }
        let Some(worst) = pending
            .iter()
            .max_by_key(|it| it.verdict.state == State::Blocked)
        else {
            return Error::unless_allowed(failed).map(|()| Wait::Done(done));
        };
        task.update(done.len(), summary(worst));
        let failed = failed.into_iter().map(|finding| finding.problem);
        let lines = failed
            .chain(pending.iter().map(summary))
            .take(FEW)
            .join("\n  ");
        let (left, all) = (targets.len() - done.len(), targets.len());
        Ok(Wait::For(format!(
            "{left} of {all} to be {goal}:\n  {lines}"
        )))
    };
    watch.until(check).await
}

fn missing(id: &ClusterId, seen: &Snapshot) -> Finding {
    match seen.known_live(&id.object()) {
        Err(unread) => unread,
        Ok(_) => Finding::new(
            format!("{id} is gone"),
            "Someone deleted it. Run the same command again to create it.",
        ),
    }
}
