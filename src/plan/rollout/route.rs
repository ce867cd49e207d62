//! One cluster's way to the goal.

use itertools::Itertools;

use super::{
    offer::{Offer, offer, offered},
    record::Hop,
    request::Goal,
    step,
};
use crate::{
    api::{Snapshot, release::Wanted, templates::Topology},
    cluster::Cluster,
    error::Finding,
    templates::Catalog,
    text::{some_of, suggest},
};

/// The namespace whose templates the cluster follows.
pub fn home<'a>(cluster: &Cluster<'a>, working_namespace: &'a str) -> &'a str {
    cluster
        .template()
        .map_or(working_namespace, |(namespace, _)| namespace)
}

/// The hops from where the cluster is to the goal. The first gets its exact version now, so that
/// all waves get the same.
pub fn route(
    fleet: &Snapshot,
    cluster: &Cluster,
    goal: &Goal,
    namespace: &str,
    catalog: &Catalog,
) -> Result<Vec<Hop>, Finding> {
    let mut hops = match goal {
        Goal::Version(version) => vec![Hop {
            version: version.clone(),
            template: None,
        }],
        Goal::Template(_) | Goal::Next => {
            let hop = |name: &str| {
                Some(Hop {
                    version: catalog.version(name)?,
                    template: Some(format!("{namespace}/{name}")),
                })
            };
            template_path(cluster, goal, catalog)?
                .into_iter()
                .filter_map(hop)
                .collect()
        }
    };
    // One that cannot say what it runs or is offered fails in its wave, by name.
    let (Some(running), Some(first), None) = (
        cluster.running_version(),
        hops.first_mut(),
        step::obstacle(cluster),
    ) else {
        return Ok(hops);
    };
    let is_past = first.version.precedes(&Wanted::Exact(running.clone()));
    if is_past && first.template.is_none() {
        return Err(Finding::new(
            format!(
                "it runs {running}, and OpenShift cannot go back to {}",
                first.version
            ),
            "Leave it out, or pick a later version.",
        ));
    }
    match offer(fleet, cluster, &first.version) {
        Offer::Release(release) => first.version = Wanted::Exact(release.version),
        Offer::AfterSwitchTo(_) => {}
        Offer::None
            if is_past
                || [Some(running.clone()), step::heading(cluster)]
                    .iter()
                    .flatten()
                    .any(|version| first.version.admits(version)) => {}
        Offer::None => {
            let offered = offered(fleet, cluster)
                .into_iter()
                .map(|release| release.version)
                .sorted()
                .rev()
                .dedup()
                .collect_vec();
            let remedy = if offered.is_empty() {
                "It offers no update at all: check its channel.".into()
            } else {
                format!("It offers {}.", some_of(offered))
            };
            return Err(Finding::new(
                format!("it runs {running}, and does not offer {}", first.version),
                remedy,
            ));
        }
    }
    Ok(hops)
}

fn template_path<'a>(
    cluster: &Cluster,
    goal: &Goal,
    catalog: &'a Catalog,
) -> Result<Vec<&'a str>, Finding> {
    let topology = if cluster.hosted.is_some() {
        Topology::Hosted
    } else {
        Topology::Standalone
    };
    let version = cluster.running_version().or(cluster.first_version());
    let describes = |name: &&str| {
        catalog
            .version(name)
            .zip(version.as_ref())
            .is_some_and(|(wanted, version)| wanted.admits(version))
    };
    // A cluster that was made without a template is on the one that describes it.
    let current = cluster.template().map(|(_, name)| name).or_else(|| {
        catalog
            .of_type(&cluster.row().platform, topology)
            .into_iter()
            .find(describes)
    });
    let none = || {
        Finding::new(
            format!(
                "it was made without a template, and none{} describes it",
                catalog.place()
            ),
            "Pass --to VERSION.",
        )
    };
    let current = current.ok_or_else(none)?;
    match goal {
        Goal::Template(target) if target == current => Ok(Vec::new()),
        Goal::Template(target) => {
            let mut paths = catalog.paths(current);
            let remedy = if paths.is_empty() {
                "Add a chain that has such an upgrade.".into()
            } else {
                suggest(target, paths.keys().copied())
            };
            paths.remove(target.as_str()).ok_or_else(|| {
                Finding::new(
                    format!(
                        "no chain{} leads from `{current}` to `{target}`",
                        catalog.place()
                    ),
                    remedy,
                )
            })
        }
        _ => Ok(catalog.upgrades(current).pop().into_iter().collect()),
    }
}
