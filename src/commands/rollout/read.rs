//! Reading what a rollout is planned from.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::{store, store::Stored};
use crate::{
    api::hypershift::SupportedVersions,
    api::{
        Kind, Query, Snapshot, kinds,
        ocm::{ManagedCluster, Placement},
    },
    cluster::ClusterKind,
    commands,
    commands::{cluster, clusterset, templates},
    error::Finding,
    error::{Error, Result},
    hub::Hub,
    hub::Mirror,
    placement,
    plan::rollout::{
        Goal, Selection,
        record::{Phase, Record},
        route, view,
        view::RolloutView,
        waves,
        waves::{Group, Selected, Templates},
    },
    text::some_of,
};

pub struct Request<'a> {
    pub selection: Selection,
    pub goal: Goal,
    pub system_namespace: &'a str,
    /// Plan afresh, though an earlier run of the same request is unfinished.
    pub restart: bool,
}

impl Request<'_> {
    /// The name of its record and of its lease.
    pub fn name(&self) -> String {
        Record::name_for(&self.selection, &self.goal)
    }
}

/// What a run would do.
pub struct Proposal {
    pub record: Record,
    /// What the hub had under the record's name.
    pub earlier: Option<Stored>,
    pub view: RolloutView,
}

fn watched() -> Vec<Kind> {
    let mut watched = vec![kinds::CLUSTER_IMAGE_SET];
    watched.extend(ClusterKind::state_kinds());
    watched.retain(|kind| ![kinds::CLUSTER_POOL, kinds::MACHINE_POOL].contains(kind));
    watched
}

pub async fn fleet(hub: &Hub) -> Result<Snapshot> {
    let mut seen = hub.snapshot(watched()).await?.whole()?;
    add_supported_versions(hub, &mut seen).await?;
    Ok(seen)
}

/// As [`fleet`], kept current.
pub async fn follow(hub: &Hub) -> Result<Mirror> {
    let mut mirror = hub.mirror(watched()).await?;
    add_supported_versions(hub, &mut mirror.seen).await?;
    Ok(mirror)
}

/// What HyperShift takes, where that matters and the user may read it.
async fn add_supported_versions(hub: &Hub, seen: &mut Snapshot) -> Result<()> {
    if seen.all_live(kinds::HOSTED_CLUSTER).next().is_some() {
        let id = SupportedVersions::id();
        seen.refresh(&hub.snapshot([id.clone()]).await?, [id]);
    }
    Ok(())
}

/// The same words must never find the record of another namespace's Placement.
pub async fn unambiguous(hub: &Hub, selection: Selection) -> Result<Selection> {
    match selection {
        Selection::Placement(name) if !name.contains('/') => {
            let placement = commands::placement::find(hub, &name, false).await?;
            Ok(Selection::Placement(placement.id().path()))
        }
        other => Ok(other),
    }
}

/// What `run` would do.
pub async fn plan(hub: &Hub, request: &Request<'_>) -> Result<RolloutView> {
    Ok(propose(hub, request, &fleet(hub).await?).await?.view)
}

/// Goes on with an unfinished run of this request, or plans a new one.
pub async fn propose(hub: &Hub, request: &Request<'_>, fleet: &Snapshot) -> Result<Proposal> {
    let earlier = store::load(hub, request.system_namespace, &request.name()).await?;
    let record = match &earlier {
        Some(Stored { record, .. }) if record.phase != Phase::Succeeded && !request.restart => {
            hub.events.step(format!(
                "Going on with the waves of {}; --restart plans afresh",
                record.started
            ));
            record.clone()
        }
        _ => new_record(hub, request, fleet).await?,
    };
    Ok(Proposal {
        view: view::of(&record, fleet),
        record,
        earlier,
    })
}

async fn new_record(hub: &Hub, request: &Request<'_>, fleet: &Snapshot) -> Result<Record> {
    let Request {
        selection, goal, ..
    } = request;
    let mut selected = select(hub, selection, fleet).await?;
    for own in selected.leave_out_hub(fleet) {
        hub.events
            .notice(format!("{own} is the hub itself, and is left out"));
    }
    let groups = selected.among(selection, fleet)?;
    let members = groups.iter().flat_map(|group| &group.members).collect_vec();
    if members.iter().any(|cluster| cluster.hosted.is_none()) && fleet.lacks(kinds::CLUSTER_CURATOR)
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
    if !matches!(goal, Goal::Version(_)) {
        for cluster in members {
            let namespace = route::home(cluster, &hub.namespace);
            if !catalogs.contains_key(namespace) {
                catalogs.insert(namespace, templates::catalog(hub, namespace, &[]).await?);
            }
        }
    }
    let templates = Templates {
        working_namespace: &hub.namespace,
        catalogs,
    };
    let mut record = Record::new(selection, goal, Timestamp::now());
    waves::fill(&mut record, fleet, &groups, goal, &templates)?;
    Ok(record)
}

async fn select(hub: &Hub, selection: &Selection, fleet: &Snapshot) -> Result<Selected> {
    let mut members = Vec::new();
    match selection {
        Selection::Clusters(references) => {
            for reference in references {
                match reference.resolve(hub.scope(), fleet)? {
                    Some(id) => members.push(waves::name_in_rollout(&id, fleet)?),
                    None => return Err(cluster::not_found(hub, reference, fleet).await),
                }
            }
        }
        Selection::ClusterSet(name) => {
            let set = clusterset::existing(hub, name).await?;
            for cluster in fleet.all::<ManagedCluster>() {
                if set.holds(&cluster.metadata) {
                    members.push(cluster.name().into());
                }
            }
        }
        Selection::Group(name) | Selection::Placement(name) => {
            let is_group = matches!(selection, Selection::Group(_));
            let placement = commands::placement::find(hub, name, is_group).await?;
            let named = &placement
                .spec
                .decision_strategy
                .group_strategy
                .decision_groups;
            let groups = decision_groups(hub, &placement).await?;
            if is_group {
                note_unselected(hub, name, &groups, fleet);
            }
            return Ok(Selected {
                groups,
                required: named.iter().map(|group| group.group_name.clone()).collect(),
            });
        }
    }
    Ok(Selected {
        groups: vec![Group {
            name: String::new(),
            members,
        }],
        required: Vec::new(),
    })
}

/// A group's waves are those of its Placement, which may miss a member of its set.
fn note_unselected(hub: &Hub, name: &str, waves: &[Group<String>], fleet: &Snapshot) {
    let selected: HashSet<_> = waves.iter().flat_map(|it| &it.members).collect();
    let members = fleet
        .all::<ManagedCluster>()
        .filter(|it| it.metadata.cluster_set() == Some(name) && !it.is_hub());
    let missed = some_of(
        members
            .map(|it| &it.metadata.name)
            .filter(|it| !selected.contains(it)),
    );
    if !missed.is_empty() {
        hub.events.notice(Finding::new(
            format!("left out, since the group does not select these members of its set: {missed}"),
            format!("List them under its `importedClusters`, or pass `--clusterset {name}` to upgrade the whole set."),
        ));
    }
}

/// How long the hub's controller gets to catch up with a Placement or a label that has just
/// changed.
const CATCH_UP: Duration = Duration::from_secs(5);

/// What the hub has decided or, where it has not yet, what it will. OCM does not say which
/// generation it has seen, so only our own answer can show that it is behind.
async fn decision_groups(hub: &Hub, placement: &Placement) -> Result<Vec<Group<String>>> {
    let mut world = commands::placement::survey(hub).await?;
    let deadline = hub.limits.deadline.into_std();
    let expected = placement::decide_by(&world, placement, Timestamp::now(), deadline)?;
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
        let decisions = Query::all(kinds::PLACEMENT_DECISION).within(&placement.metadata.namespace);
        world = hub.snapshot([decisions]).await?.whole()?;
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
            .map(|group| Group {
                name: group.decision_group_name,
                members: group.clusters,
            })
            .collect()),
    }
}
