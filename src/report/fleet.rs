//! Clusters, and changes to a hub, as text.

use itertools::Itertools;

use super::{
    format::Readable,
    table::{only_if, table},
};
use crate::{
    cluster::{Row, State},
    commands::{describe::Description, input::Summary, provision::Applied},
    plan::Action,
    text::{count, harmless},
};

/// How many clusters in trouble get their next step under the table.
const MOST_HINTS: usize = 10;

fn log(row: &Row) -> String {
    row.log.iter().map(|line| format!("  | {line}\n")).join("")
}

impl Readable for Vec<Row> {
    fn text(&self, wide: bool) -> String {
        let line = |row: &Row| {
            [
                row.name.clone(),
                row.word.into(),
                row.verdict.state.to_string(),
                row.version.clone(),
                only_if(wide, &row.kubernetes),
                only_if(wide, &row.platform),
                row.set.clone(),
                row.verdict.cause.clone(),
            ]
        };
        let headings = [
            "NAME",
            "KIND",
            "STATE",
            "VERSION",
            "KUBERNETES",
            "PLATFORM",
            "SET",
            "DETAIL",
        ];
        let hinted = self.iter().filter(|row| !row.verdict.next.is_empty());
        let hinted = hinted.sorted_by_key(|row| {
            matches!(row.verdict.state, State::Hibernating | State::Upgrading)
        });
        let hint = |row: &Row| {
            harmless(&format!(
                "{} is {}. Next: {}\n{}",
                row.name,
                row.verdict.state,
                row.verdict.next,
                log(row)
            ))
        };
        let hints = hinted.take(MOST_HINTS).map(hint).join("");
        format!(
            "{}{}{hints}",
            table(headings, &["DETAIL"], self.iter().map(line)),
            if hints.is_empty() { "" } else { "\n" }
        )
    }
}

impl Readable for Description {
    fn text(&self, _: bool) -> String {
        let Self {
            row,
            details,
            labels,
            conditions,
            addons,
            machine_pools,
        } = self;
        let state = row.verdict.state.to_string();
        let labels = labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .join("\n");
        let addons = addons
            .iter()
            .map(|addon| format!("{}: {}", addon.name, addon.value))
            .join("\n");
        let first = [
            ("Name", &*row.name),
            ("Kind", row.kind),
            ("Namespace", &row.namespace),
            ("State", &state),
            ("Cause", &row.verdict.cause),
            ("Next", &row.verdict.next),
            ("Version", &row.version),
            ("Kubernetes", &row.kubernetes),
            ("Platform", &row.platform),
            ("Set", &row.set),
            ("Ours", if row.managed { "yes" } else { "no" }),
        ];
        let facts = first
            .into_iter()
            .chain(details.iter().map(|detail| (&*detail.name, &*detail.value)));
        let facts = facts
            .chain([("Labels", &*labels), ("Add-ons", &*addons)])
            .filter(|(_, value)| !value.is_empty());
        let fact = |(name, value): (&str, &str)| {
            format!(
                "{:12}{}\n",
                format!("{name}:"),
                value.replace('\n', &format!("\n{:12}", ""))
            )
        };
        let conditions = conditions
            .iter()
            .map(|said| [said.name.clone(), said.status.clone(), said.cause()]);
        let pools = machine_pools.iter().map(|it| {
            [
                it.name.clone(),
                it.scale.to_string(),
                it.wanted.to_string(),
                it.ready.to_string(),
                it.cause.clone(),
            ]
        });
        let log = if row.log.is_empty() {
            String::new()
        } else {
            format!("The installer's log ends:\n{}", log(row))
        };
        let parts = [
            harmless(&facts.map(fact).join("")),
            table(
                ["POOL", "SIZE", "WANTED", "READY", "DETAIL"],
                &["DETAIL"],
                pools,
            ),
            table(["CONDITION", "STATUS", "DETAIL"], &["DETAIL"], conditions),
            harmless(&log),
        ];
        parts.iter().filter(|part| !part.is_empty()).join("\n")
    }
}

/// The clusters that were waited for or, where none was, each object that changed.
impl Readable for Applied {
    fn text(&self, wide: bool) -> String {
        if !self.clusters.is_empty() {
            // Which Kubernetes each runs is news; its platform is not.
            let rows = self.clusters.iter().map(|row| Row {
                platform: only_if(wide, &row.platform),
                ..row.clone()
            });
            return rows.collect_vec().text(true);
        }
        let changed = self
            .changes
            .iter()
            .filter(|change| wide || change.action != Action::Unchanged);
        let suffix = if self.dry_run { " (dry run)" } else { "" };
        harmless(
            &changed
                .map(|change| format!("{} {}{suffix}\n", change.object, change.action))
                .join(""),
        )
    }
}

impl Readable for Summary {
    fn text(&self, _: bool) -> String {
        let fleet = self
            .totals
            .map(|totals| format!("{}; {totals}", count(self.groups, "group")));
        let manifests = (self.manifests > 0).then(|| count(self.manifests, "additional manifest"));
        let chart = match self.left_to_chart.as_slice() {
            [] => String::new(),
            keys => format!("Left to the Helm chart: {}\n", keys.join(", ")),
        };
        harmless(&format!(
            "Valid: {}\n{chart}",
            fleet.into_iter().chain(manifests).join("; ")
        ))
    }
}
