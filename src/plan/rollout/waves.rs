//! From groups of clusters and a goal to a record's waves.

use std::collections::{BTreeMap, HashMap};

use super::{
    record::{Record, Wave},
    request::{Goal, Selection},
    route,
};
use crate::{
    api::{Snapshot, ocm::ManagedCluster},
    cluster::{Cluster, ClusterId},
    error::{COMMAND, Error, Finding, Result},
    templates::Catalog,
    text::some_of,
};

/// The clusters that a selection puts in one wave.
pub struct Group<Member> {
    /// Empty unless it is a named decision group.
    pub name: String,
    pub members: Vec<Member>,
}

/// What a selection stands for on the hub.
pub struct Selected {
    pub groups: Vec<Group<String>>,
    /// The named decision groups, each of which must hold a cluster.
    pub required: Vec<String>,
}

/// The templates of each namespace that a selected cluster follows.
pub struct Templates<'a> {
    pub working_namespace: &'a str,
    pub catalogs: HashMap<&'a str, Catalog>,
}

/// A rollout knows its clusters by name, as ACM does. A claim stands for its cluster.
pub fn name_in_rollout(id: &ClusterId, fleet: &Snapshot) -> Result<String> {
    let Some(cluster) = id.cluster(fleet) else {
        let problem = format!("{id} is no running cluster");
        return Err(Error::failed(
            problem,
            "Name a cluster, or a claim that has one.",
        ));
    };
    if Cluster::named(fleet, cluster.name).is_none_or(|known| known.id() != cluster.id()) {
        let problem = format!("{id} shares its name, and is not the cluster that ACM knows by it");
        return Err(Error::failed(
            problem,
            "Upgrade it from the cluster itself.",
        ));
    }
    Ok(cluster.name.into())
}

impl Selected {
    /// Takes the hub itself out, and returns its names.
    pub fn leave_out_hub(&mut self, fleet: &Snapshot) -> Vec<String> {
        let is_hub = |name: &mut String| fleet.named(name).is_some_and(ManagedCluster::is_hub);
        let mut left_out = Vec::new();
        for group in &mut self.groups {
            left_out.extend(group.members.extract_if(.., is_hub));
        }
        left_out
    }

    /// The groups that hold any of `clusters`, the named ones first.
    pub fn among<'a>(
        self,
        selection: &Selection,
        fleet: &'a Snapshot,
    ) -> Result<Vec<Group<Cluster<'a>>>> {
        let mut groups = Vec::new();
        for Group { name, members } in self.groups {
            let known = members
                .iter()
                .filter_map(|name| Cluster::named(fleet, name));
            let members: Vec<_> = known.collect();
            if !members.is_empty() {
                groups.push(Group { name, members });
            }
        }
        groups.sort_by_key(|group| group.name.is_empty());
        if groups.is_empty() {
            return Err(Error::failed(
                format!("`{selection}` selects no cluster"),
                format!("`{COMMAND} placement preview --explain CLUSTER` tells why one is out."),
            ));
        }
        let mut findings = Vec::new();
        for name in self.required {
            if groups.iter().all(|group| group.name != name) {
                findings.push(Finding::new(
                    format!("the decision group `{name}` matches no cluster, so nothing would be tried first"),
                    "Label a cluster for it, or drop the group.",
                ));
            }
        }
        Error::unless_allowed(findings)?;
        Ok(groups)
    }
}

/// Gives `record` a wave for each group. Fails with every cluster that has no way to the goal.
pub fn fill(
    record: &mut Record,
    fleet: &Snapshot,
    groups: &[Group<Cluster>],
    goal: &Goal,
    templates: &Templates,
) -> Result<()> {
    let no_templates = Catalog::default();
    let mut refused = BTreeMap::<Finding, Vec<&str>>::new();
    for group in groups {
        let mut clusters = BTreeMap::new();
        for cluster in &group.members {
            let namespace = route::home(cluster, templates.working_namespace);
            let catalog = templates.catalogs.get(namespace).unwrap_or(&no_templates);
            match route::route(fleet, cluster, goal, namespace, catalog) {
                Ok(hops) => {
                    clusters.insert(cluster.name.to_owned(), record.add_route(hops));
                }
                Err(finding) => refused.entry(finding).or_default().push(cluster.name),
            }
        }
        record.waves.push(Wave {
            name: group.name.clone(),
            clusters,
        });
    }
    let named = |(finding, names): (Finding, Vec<&str>)| Finding {
        problem: format!("{}: {}", some_of(names), finding.problem),
        ..finding
    };
    Error::unless_allowed(refused.into_iter().map(named).collect())
}
