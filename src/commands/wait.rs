//! Waiting for clusters, pools and claims, while telling what each is doing.

use std::{collections::HashMap, time::Duration};

use itertools::Itertools;

use super::status::Watch;
use crate::{
    api::Id,
    cluster::state::{Row, State, Verdict},
    error::{Error, Finding, Result},
    hub::Hub,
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
    format!(
        "{} is {state}{}{cause}",
        row.name,
        if cause.is_empty() { "" } else { ": " }
    )
}

/// Returns when each target has reached the goal. One that fails for good does not end the wait for the others.
pub async fn until(
    hub: &Hub,
    targets: &[Id],
    goal: &str,
    reached: impl Fn(&Row) -> bool,
) -> Result<Vec<Row>> {
    let mut watch = Watch::of(hub, targets).await?;
    let task = hub
        .events
        .task(format!("Waiting until {goal}"), targets.len());
    let mut told = HashMap::<Id, String>::new();
    loop {
        let mut rows: HashMap<_, _> = watch
            .rows()
            .await?
            .into_iter()
            .map(|row| (row.id.clone(), row))
            .collect();
        let (mut done, mut failed, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        for id in targets {
            let Some(row) = rows.remove(id) else {
                failed.push(Finding::new(
                    format!("{id} is gone"),
                    "Someone deleted it. Run the same command again to create it.",
                ));
                continue;
            };
            let is_trouble = matches!(
                row.verdict.state,
                State::Blocked | State::Failed | State::Unreachable
            );
            let is_news = told
                .get(id)
                .map_or(!reached(&row), |earlier| *earlier != summary(&row));
            if is_news && (is_trouble || targets.len() <= FEW) {
                hub.events.step(summary(&row));
                told.insert(id.clone(), summary(&row));
            }
            match row.verdict.state {
                _ if reached(&row) => done.push(row),
                State::Failed | State::Deleting => {
                    failed.push(Finding::new(summary(&row), &row.verdict.next))
                }
                _ => pending.push(row),
            }
        }
        let Some(first) = pending
            .iter()
            .max_by_key(|row| row.verdict.state == State::Blocked)
        else {
            return Error::unless_allowed(failed).map(|()| done);
        };
        task.update(done.len(), summary(first));
        if !watch.changed(Duration::from_secs(5)).await? {
            let lines = failed
                .into_iter()
                .map(|finding| finding.problem)
                .chain(pending.iter().map(summary))
                .take(FEW)
                .join("\n  ");
            return Err(Error::timed_out(format!(
                "timed out with {} of {} not {goal}:\n  {lines}",
                targets.len() - done.len(),
                targets.len()
            )));
        }
    }
}
