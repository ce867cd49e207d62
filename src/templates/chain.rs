//! What makes a chain of upgrades sound.

use itertools::Itertools;

use super::catalog::{Catalog, Edges, edges_of};
use crate::api::templates::ChainSpec;

impl Catalog {
    /// What is wrong with a chain whose templates should be in this catalog.
    pub fn check_chain(&self, chain: &ChainSpec) -> Vec<String> {
        let edges = edges_of([chain]);
        let mut problems = Vec::new();
        for (name, targets) in &edges {
            if self.get(name).is_none() && !self.open {
                problems.push(format!("there is no template `{name}`{}", self.place()));
            }
            for target in targets {
                if edges.contains_key(target) {
                    problems.extend(self.check_upgrade(name, target));
                } else {
                    problems.push(format!(
                        "`{name}` upgrades to `{target}`, which is not among its supportedTemplates"
                    ));
                }
            }
        }
        if let Some(name) = cycle(&edges) {
            problems.push(format!(
                "its upgrades form a cycle, which leads to `{name}`"
            ));
        }
        problems
    }

    fn check_upgrade(&self, name: &str, target: &str) -> Option<String> {
        let versions = self.version(name).zip(self.version(target));
        if versions.is_some_and(|(from, to)| to.precedes(&from)) {
            return Some(format!("`{name}` to `{target}` is a downgrade"));
        }
        let (from, to) = (self.get(name)?, self.get(target)?);
        let differ = from.provider != to.provider || from.topology != to.topology;
        differ.then(|| format!("`{name}` and `{target}` differ in provider or topology"))
    }
}

/// A template that is left when those with no way in are taken away, again and again.
fn cycle(edges: &Edges) -> Option<&str> {
    let mut ways_in = edges.values().flatten().map(String::as_str).counts();
    let mut free = edges
        .keys()
        .map(String::as_str)
        .filter(|name| !ways_in.contains_key(name))
        .collect_vec();
    while let Some(name) = free.pop() {
        for target in edges.get(name).into_iter().flatten() {
            let ways = ways_in.entry(target).or_insert(1);
            *ways -= 1;
            free.extend((*ways == 0).then_some(target.as_str()));
        }
    }
    ways_in
        .into_iter()
        .filter(|(_, ways)| *ways > 0)
        .map(|(name, _)| name)
        .min()
}
