use std::collections::{HashMap, HashSet};

use clap::Args;

use super::{flags::Reporting, help::examples, session::Session};
use crate::{
    cluster::{Reference, Row, State},
    commands::{cluster, clusterset, status},
    error::{Error, Result},
    hub::{Hub, Wait},
    report,
    report::Format,
};

/// Show each cluster, pool and claim: its state, version and set, and what blocks it
#[derive(Args)]
#[command(after_help = examples(&["status", "status --watch --clusterset prod", "status -o json"]))]
pub struct Status {
    /// Only these, each as NAME, KIND/NAME or KIND/NAMESPACE/NAME
    #[arg(value_name = "CLUSTER")]
    names: Vec<Reference>,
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
    /// The rows that are asked for. A name that fits none is passed over.
    fn select(&self, hub: &Hub, mut rows: Vec<Row>) -> Result<Vec<Row>> {
        let mut named = HashSet::new();
        for reference in &self.names {
            let fitting = rows
                .iter()
                .map(|row| &row.id)
                .filter(|id| reference.fits(id));
            named.extend(reference.choose(hub.scope(), fitting.cloned().collect())?);
        }
        rows.retain(|row| self.names.is_empty() || named.contains(&row.id));
        rows.retain(|row| self.clusterset.as_ref().is_none_or(|set| *set == row.set));
        Ok(rows)
    }

    pub async fn run(self, session: &Session) -> Result<()> {
        let hub = session.hub().await?;
        let mut seen = status::survey(&hub).await?;
        // A watch may be waiting for a cluster that is yet to come.
        for reference in self.names.iter().filter(|_| !self.watch) {
            if reference.resolve(hub.scope(), &seen)?.is_none() {
                return Err(cluster::not_found(&hub, reference, &seen).await);
            }
        }
        let rows = status::rows(&hub, &mut seen, |rows| self.select(&hub, rows)).await?;
        drop(seen);
        if let Some(set) = self.clusterset.as_ref().filter(|_| rows.is_empty()) {
            clusterset::existing(&hub, set).await?;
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
        let by_id = |mut row: Row| {
            row.log.clear();
            (row.id.clone(), row)
        };
        let mut shown: HashMap<_, _> = shown.into_iter().map(by_id).collect();
        let show_changes = |rows, _: &_| {
            let rows = self.select(hub, rows)?;
            let mut changed = rows.clone();
            changed.retain(|row| shown.remove(&row.id).as_ref() != Some(row));
            let gone = std::mem::replace(&mut shown, rows.into_iter().map(by_id).collect());
            changed.extend(gone.into_values().map(|row| Row {
                verdict: State::Deleted.plain(),
                ..row
            }));
            if !changed.is_empty() {
                self.print_more(session, &changed)?;
            }
            Ok(Wait::For(String::new()))
        };
        match status::Watch::all(hub).await?.until(show_changes).await {
            Err(Error::TimedOut(_)) => Ok(()),
            ended => ended,
        }
    }

    fn print_more(&self, session: &Session, rows: &Vec<Row>) -> Result<()> {
        let separator = match self.report.output {
            Format::Json => "",
            Format::Yaml => "---\n",
            Format::Table | Format::Wide => "\n",
        };
        report::print([separator])?;
        session.console.result(self.report.output, rows)?;
        session.console.flush()
    }
}
