use std::{collections::HashMap, time::Duration};

use clap::Args;

use super::{examples, flags::Reporting, session::Session};
use crate::{
    cluster::state::{Row, State},
    commands::{cluster, status},
    error::Result,
    hub::Hub,
    report::{
        Format, {self},
    },
};

/// Show each cluster, pool and claim: its state, version and set, and what blocks it
#[derive(Args)]
#[command(after_help = examples(&["status", "status --watch --clusterset prod", "status -o json"]))]
pub struct Status {
    /// Only these
    #[arg(value_name = "CLUSTER")]
    names: Vec<String>,
    /// Only the members of this set
    #[arg(long, visible_alias = "group", value_name = "SET")]
    clusterset: Option<String>,
    /// Go on, and show each change
    #[arg(short, long)]
    pub watch: bool,
    /// Has no effect: the whole hub is shown in any case
    #[arg(short = 'A', long, hide = true)]
    all_namespaces: bool,
    #[command(flatten)]
    report: Reporting,
}

impl Status {
    fn keeps(&self, row: &Row) -> bool {
        (self.names.is_empty() || self.names.contains(&row.name))
            && self.clusterset.as_ref().is_none_or(|set| *set == row.set)
    }

    pub async fn run(self, session: &Session) -> Result<()> {
        let hub = session.hub().await?;
        let rows = status::rows(&hub, |row| self.keeps(row)).await?;
        if let Some(name) = self
            .names
            .iter()
            .find(|name| !self.watch && rows.iter().all(|row| row.name != **name))
        {
            return Err(cluster::unknown(&hub, name).await);
        } else if let Some(set) = self.clusterset.as_ref().filter(|_| rows.is_empty()) {
            crate::commands::clusterset::existing(&hub, set).await?;
        }
        session.list(
            self.report.output,
            &rows,
            &format!("No clusters on {}", hub.name),
        )?;
        if !self.watch {
            return Ok(());
        }
        session.console.flush()?;
        tokio::select! {
            ended = self.follow(session, &hub, rows) => ended,
            () = report::reader_gone() => Ok(()),
        }
    }

    /// Prints the rows that change, until the timeout.
    async fn follow(&self, session: &Session, hub: &Hub, shown: Vec<Row>) -> Result<()> {
        let plain = |row: Row| {
            (
                row.id.clone(),
                Row {
                    log: Vec::new(),
                    ..row
                },
            )
        };
        let mut shown: HashMap<_, _> = shown.into_iter().map(plain).collect();
        let mut watch = status::Watch::all(hub).await?;
        loop {
            let mut rows = watch.rows().await?;
            rows.retain(|row| self.keeps(row));
            let mut changed: Vec<Row> = rows
                .iter()
                .filter(|row| shown.remove(&row.id).as_ref() != Some(row))
                .cloned()
                .collect();
            changed.extend(shown.into_values().map(|row| Row {
                verdict: State::Deleted.plain(),
                ..row
            }));
            if !changed.is_empty() {
                let separator = match self.report.output {
                    Format::Json => "",
                    Format::Yaml => "---\n",
                    Format::Table | Format::Wide => "\n",
                };
                report::print([separator])?;
                session.console.result(self.report.output, &changed)?;
                session.console.flush()?;
            }
            shown = rows.into_iter().map(plain).collect();
            if !watch.changed(Duration::from_secs(5)).await? {
                return Ok(());
            }
        }
    }
}
