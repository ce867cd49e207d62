//! Decision groups and rollouts, one line for each group of clusters that fare alike.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{format::Readable, table::table};
use crate::{
    placement::{Explanation, Outcome},
    plan::rollout::view::{ClusterView, RolloutView},
    text::{count, harmless, some_of},
};

fn names(names: &[impl std::fmt::Display], wide: bool) -> String {
    if wide {
        names.iter().join(", ")
    } else {
        some_of(names)
    }
}

impl Readable for Vec<Outcome> {
    fn text(&self, wide: bool) -> String {
        let one = |outcome: &Outcome| {
            let groups = outcome
                .decision_groups
                .iter()
                .filter(|group| !group.clusters.is_empty())
                .map(|group| {
                    let (index, size) = (
                        group.decision_group_index.to_string(),
                        group.clusters.len().to_string(),
                    );
                    [
                        index,
                        group.decision_group_name.clone(),
                        size,
                        names(&group.clusters, wide),
                    ]
                });
            let why = match (&outcome.misconfigured, outcome.reason.as_str()) {
                (Some(problem), _) => format!(" (misconfigured: {problem})"),
                (None, "" | crate::placement::SATISFIED) => String::new(),
                (None, reason) => format!(" ({reason})"),
            };
            let selected = count(outcome.number_of_selected_clusters, "cluster");
            let title = harmless(&format!(
                "{}/{} selects {selected}{why}\n",
                outcome.namespace, outcome.name
            ));
            title + &table(["GROUP", "NAME", "SIZE", "CLUSTERS"], &["CLUSTERS"], groups)
        };
        self.iter().map(one).join("\n")
    }
}

impl Readable for Vec<Explanation> {
    fn text(&self, _: bool) -> String {
        let line = |Explanation {
                        placement,
                        cluster,
                        selected,
                        why,
                    }: &_| {
            harmless(&format!(
                "{cluster} is {} {placement}: {why}\n",
                if *selected { "in" } else { "out of" }
            ))
        };
        self.iter().map(line).join("")
    }
}

/// Its version, and those that it has yet to reach.
fn way(cluster: &ClusterView, wide: bool) -> String {
    let hops = cluster.hops.iter().map(|hop| match &hop.template {
        Some(template) if wide => format!("{} ({template})", hop.version),
        _ => hop.version.to_string(),
    });
    let reached = cluster.hops.iter().position(|hop| {
        cluster
            .version
            .parse()
            .is_ok_and(|now| hop.version.admits(&now))
    });
    std::iter::once(cluster.version.clone())
        .chain(hops.skip(reached.map_or(0, |index| index + 1)))
        .join(" > ")
}

impl Readable for RolloutView {
    fn text(&self, wide: bool) -> String {
        let mut rows = Vec::new();
        for (index, wave) in self.waves.iter().enumerate() {
            let mut alike = BTreeMap::<_, Vec<&str>>::new();
            for cluster in &wave.clusters {
                alike
                    .entry((cluster.state, way(cluster, wide), &cluster.cause))
                    .or_default()
                    .push(&cluster.name);
            }
            let mut title = format!("{} {}", index + 1, wave.name);
            for ((state, way, cause), clusters) in alike {
                let size = clusters.len().to_string();
                rows.push([
                    std::mem::take(&mut title),
                    size,
                    names(&clusters, wide),
                    way,
                    state.to_string(),
                    cause.clone(),
                ]);
            }
        }
        let clusters = count(
            self.waves
                .iter()
                .map(|wave| wave.clusters.len())
                .sum::<usize>(),
            "cluster",
        );
        let title = format!(
            "{}: {clusters} in {}, {}\n",
            self.arguments,
            count(self.waves.len(), "wave"),
            self.phase
        );
        harmless(&title)
            + &table(
                ["WAVE", "SIZE", "CLUSTERS", "VERSION", "STATE", "DETAIL"],
                &["CLUSTERS", "DETAIL"],
                rows,
            )
    }
}

impl Readable for Vec<RolloutView> {
    fn text(&self, wide: bool) -> String {
        self.iter().map(|rollout| rollout.text(wide)).join("\n")
    }
}
