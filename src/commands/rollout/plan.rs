//! From a selection and a goal to waves, and each cluster's way.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::{
    Request,
    record::{FORMAT, Hop, Phase, Record, Wave},
    step::{
        Offer, {self},
    },
};
use crate::{
    api::{
        Snapshot,
        hive::ClusterClaim,
        kinds,
        ocm::{ManagedCluster, Placement},
        release::Wanted,
        templates::Topology,
    },
    cluster::state::{
        Cluster, {self},
    },
    commands::{
        cluster, clusterset, templates, {self},
    },
    error::{COMMAND, Error, Finding, Result},
    hub::{Hub, Query},
    placement,
    templates::Catalog,
    text::{some_of, suggest},
};

#[derive(Clone)]
pub enum Selection {
    Clusters(Vec<String>),
    Group(String),
    ClusterSet(String),
    Placement(String),
}

impl Selection {
    /// The same words must never find the record of another namespace's Placement.
    pub async fn unambiguous(self, hub: &Hub) -> Result<Self> {
        match self {
            Self::Placement(name) if !name.contains('/') => Ok(Self::Placement(
                commands::placement::find(hub, &name, false)
                    .await?
                    .id()
                    .path(),
            )),
            other => Ok(other),
        }
    }
}

/// As on the command line.
impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Clusters(names) => write!(f, "{}", names.iter().sorted().dedup().join(" ")),
            Self::Group(name) => write!(f, "--group {name}"),
            Self::ClusterSet(name) => write!(f, "--clusterset {name}"),
            Self::Placement(name) => write!(f, "--placement {name}"),
        }
    }
}

#[derive(Clone)]
pub enum Goal {
    Version(Wanted),
    Template(String),
    /// The next template in each cluster's chain.
    Next,
}

/// As on the command line.
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "--to {version}"),
            Self::Template(name) => write!(f, "--template {name}"),
            Self::Next => Ok(()),
        }
    }
}

/// Fails with every cluster that has no way to the goal.
pub async fn plan(hub: &Hub, request: &Request<'_>, fleet: &Snapshot) -> Result<Record> {
    let clusters: HashMap<_, _> = state::clusters(fleet)
        .into_iter()
        .map(|cluster| (cluster.name, cluster))
        .collect();
    let groups = groups(hub, &request.selection, fleet, &clusters).await?;
    let selected = groups
        .iter()
        .flat_map(|(_, names)| names)
        .filter_map(|name| clusters.get(name.as_str()))
        .collect_vec();
    if selected.iter().any(|cluster| cluster.hosted.is_none())
        && fleet.lacks(kinds::CLUSTER_CURATOR)
    {
        return Err(Error::failed(
            format!(
                "{} does not serve ClusterCurator, through which ACM upgrades",
                hub.name
            ),
            "Upgrade from a hub with ACM.",
        ));
    }
    let mut catalogs = HashMap::new();
    let home = |cluster: &Cluster<'_>| {
        cluster
            .template()
            .map_or(hub.namespace.clone(), |(namespace, _)| namespace.into())
    };
    for namespace in selected
        .iter()
        .filter(|_| !matches!(request.goal, Goal::Version(_)))
        .map(|cluster| home(cluster))
        .unique()
        .collect_vec()
    {
        catalogs.insert(
            namespace.clone(),
            templates::catalog(hub, &namespace, &[]).await?,
        );
    }
    let (mut routes, mut waves, mut refused) = (
        Vec::new(),
        Vec::new(),
        BTreeMap::<Finding, Vec<&str>>::new(),
    );
    for (name, members) in &groups {
        let mut wave = Wave {
            name: name.clone(),
            clusters: BTreeMap::new(),
        };
        for cluster in members
            .iter()
            .filter_map(|name| clusters.get(name.as_str()))
        {
            let namespace = home(cluster);
            match route(
                fleet,
                cluster,
                &request.goal,
                &namespace,
                catalogs.get(&namespace).unwrap_or(&Catalog::default()),
            ) {
                Ok(route) => {
                    let known = routes.iter().position(|known| *known == route);
                    wave.clusters
                        .insert(cluster.name.into(), known.unwrap_or(routes.len()));
                    routes.extend(known.is_none().then_some(route));
                }
                Err(finding) => refused.entry(finding).or_default().push(cluster.name),
            }
        }
        waves.push(wave);
    }
    let named = |(finding, names): (Finding, Vec<&str>)| Finding {
        problem: format!("{}: {}", some_of(names), finding.problem),
        ..finding
    };
    Error::unless_allowed(refused.into_iter().map(named).collect())?;
    Ok(Record {
        format: FORMAT,
        name: Record::name_for(request),
        selection: request.selection.to_string(),
        goal: request.goal.to_string(),
        started: Timestamp::now(),
        phase: Phase::Planned,
        routes,
        waves,
        passed: 0,
        failures: BTreeMap::new(),
    })
}

/// Each wave's name and clusters, without the hub itself.
async fn groups(
    hub: &Hub,
    selection: &Selection,
    fleet: &Snapshot,
    clusters: &HashMap<&str, Cluster<'_>>,
) -> Result<Vec<(String, Vec<String>)>> {
    let mut required = Vec::new();
    let mut groups = match selection {
        Selection::Clusters(names) => {
            let claimed = |name: &str| {
                fleet
                    .all::<ClusterClaim>()
                    .filter(|claim| claim.name() == name)
                    .exactly_one()
                    .ok()?
                    .cluster()
            };
            let mut found = Vec::new();
            for name in names {
                match clusters
                    .get(name.as_str())
                    .map(|cluster| cluster.name)
                    .or_else(|| claimed(name))
                {
                    Some(name) => found.push(name.into()),
                    None => return Err(cluster::unknown(hub, name).await),
                }
            }
            vec![(String::new(), found)]
        }
        Selection::ClusterSet(name) => {
            let set = clusterset::existing(hub, name).await?;
            vec![(
                String::new(),
                fleet
                    .all::<ManagedCluster>()
                    .filter(|cluster| set.holds(&cluster.metadata))
                    .map(|cluster| cluster.name().into())
                    .collect(),
            )]
        }
        Selection::Group(name) | Selection::Placement(name) => {
            let placement =
                commands::placement::find(hub, name, matches!(selection, Selection::Group(_)))
                    .await?;
            required.extend(
                placement
                    .spec
                    .decision_strategy
                    .group_strategy
                    .decision_groups
                    .iter()
                    .map(|group| group.group_name.clone()),
            );
            decision_groups(hub, &placement).await?
        }
    };
    for (_, names) in &mut groups {
        for own in names.extract_if(.., |name| {
            fleet.named(name).is_some_and(ManagedCluster::is_hub)
        }) {
            hub.events
                .notice(format!("{own} is the hub itself, and is left out"));
        }
        names.retain(|name| clusters.contains_key(name.as_str()));
    }
    groups.retain(|(_, names)| !names.is_empty());
    groups.sort_by_key(|(name, _)| name.is_empty());
    if groups.is_empty() {
        return Err(Error::failed(
            format!("`{selection}` selects no cluster"),
            format!("`{COMMAND} placement preview --explain CLUSTER` tells why one is out."),
        ));
    }
    let empty = required
        .iter()
        .filter(|required| groups.iter().all(|(name, _)| name != *required));
    let no_canary = |name| {
        Finding::new(
            format!(
                "the decision group `{name}` matches no cluster, so nothing would be tried first"
            ),
            "Label a cluster for it, or drop the group.",
        )
    };
    Error::unless_allowed(empty.map(no_canary).collect()).map(|()| groups)
}

/// How long the hub's controller gets to catch up with a Placement or a label that has just changed.
const CATCH_UP: std::time::Duration = std::time::Duration::from_secs(5);

/// What the hub has decided or, where it has not yet, what it will. OCM does not say which generation it has seen, so
/// only our own answer can show that it is behind.
async fn decision_groups(hub: &Hub, placement: &Placement) -> Result<Vec<(String, Vec<String>)>> {
    let mut world = commands::placement::survey(hub).await?;
    let expected = placement::decide(&world, placement, Timestamp::now());
    let mut outcome = placement::decided(&world, placement);
    let patience = crate::hub::after(CATCH_UP);
    while outcome.decision_groups != expected.decision_groups {
        if outcome.decision_groups.is_empty() {
            outcome = expected;
            break;
        } else if tokio::time::Instant::now() >= patience {
            hub.events.notice(format!(
                "the waves are the hub's decisions for {}, which differ from `placement preview`",
                placement.id()
            ));
            break;
        }
        tokio::time::sleep(CATCH_UP / 10).await;
        world = hub
            .survey([Query::all(kinds::PLACEMENT_DECISION).within(&placement.metadata.namespace)])
            .await?;
        outcome = placement::decided(&world, placement);
    }
    match outcome.misconfigured {
        Some(problem) => Err(Error::failed(
            format!("{} is misconfigured: {problem}", placement.id()),
            "Mend it first.",
        )),
        None => Ok(outcome
            .decision_groups
            .into_iter()
            .map(|group| (group.decision_group_name, group.clusters))
            .collect()),
    }
}

/// The hops from where the cluster is to the goal. The first gets its exact version now, so that all waves get the same.
fn route(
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
    match step::offer(fleet, cluster, &first.version) {
        Offer::Release(release) => first.version = Wanted::Exact(release.version),
        Offer::AfterSwitchTo(_) => {}
        Offer::None
            if is_past
                || [Some(running.clone()), step::heading(cluster)]
                    .iter()
                    .flatten()
                    .any(|version| first.version.admits(version)) => {}
        Offer::None => {
            let offered = step::offered(fleet, cluster)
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
