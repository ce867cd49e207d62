//! Putting members into a set and taking them out, in the way that takes effect for each kind.

use std::{collections::BTreeMap, str::FromStr};

use itertools::Itertools;
use serde_json::json;

use super::{MEMBER_KINDS, existing};
use crate::{
    api::{
        Id, Kind, Snapshot,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
        ocm::DEFAULT_SET,
    },
    commands::cluster,
    error::{COMMAND, Error, Finding, Result},
    hub::{
        Hub, Query, Right,
        engine::{Action, Change},
    },
};

/// `KIND/NAME`, `KIND/NAMESPACE/NAME`, or the name of a ManagedCluster.
#[derive(Clone, Debug)]
pub struct Member {
    kind: Kind,
    namespace: Option<String>,
    name: String,
}

impl FromStr for Member {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match text.split('/').collect_vec()[..] {
            [name] => ("managedcluster", None, name),
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace), name),
            _ => return Err("write KIND/NAME, KIND/NAMESPACE/NAME or a cluster's name".into()),
        };
        let word = kind.to_lowercase();
        let word = word
            .split('.')
            .next()
            .unwrap_or_default()
            .trim_end_matches('s');
        let short = [
            ["cluster", "mcl"],
            ["deployment", "cd"],
            ["pool", "cp"],
            ["claim", "claim"],
        ];
        let found = MEMBER_KINDS
            .into_iter()
            .zip(short)
            .find(|(kind, short)| kind.name.eq_ignore_ascii_case(word) || short.contains(&word));
        let (kind, _) = found.ok_or_else(|| {
            format!(
                "`{kind}` is not ManagedCluster, ClusterDeployment, ClusterPool or ClusterClaim"
            )
        })?;
        if !labels::is_dns_name(name) || !namespace.is_none_or(labels::is_dns_label) {
            return Err("names have lower-case letters, digits and dashes".into());
        }
        Ok(Self {
            kind,
            namespace: namespace.map(Into::into),
            name: name.into(),
        })
    }
}

pub async fn add(hub: &Hub, set: &str, members: &[Member]) -> Result<Vec<Change>> {
    let (found, (world, ids)) = tokio::try_join!(existing(hub, set), resolve(hub, members))?;
    if !found.is_exclusive() {
        return Err(Error::failed(
            format!("the set `{set}` picks its members by a label selector"),
            "Label the cluster to match it.",
        ));
    }
    world.relabel(hub, &ids, Some(set), set).await
}

pub async fn remove(hub: &Hub, set: &str, members: &[Member]) -> Result<Vec<Change>> {
    let (world, ids) = resolve(hub, members).await?;
    if set == DEFAULT_SET {
        return Err(Error::failed(
            "a cluster that is in no other set is in `default`",
            "Add it to another set instead.",
        ));
    }
    world.relabel(hub, &ids, None, set).await
}

/// Takes the members out of a set that is being deleted. Those that ACM pins to it keep their label.
pub(super) async fn release(hub: &Hub, set: &str, members: Vec<Id>) -> Result<Vec<Change>> {
    let world = World::read(hub, Snapshot::default(), &members).await?;
    let (free, pinned): (Vec<_>, Vec<_>) = members
        .iter()
        .map(|id| world.carriers(id, None))
        .partition_result();
    pinned.iter().for_each(|finding: &Finding| {
        hub.events.notice(format!(
            "{}, so it keeps the label of {set}",
            finding.problem
        ))
    });
    let labelled = |id: &Id| world.set_of(id) == Some(set);
    write(
        hub,
        free.concat()
            .into_iter()
            .filter(labelled)
            .unique()
            .collect(),
        None,
    )
    .await
}

/// The members' objects and those behind them.
struct World {
    objects: Snapshot,
    has_acm: bool,
}

async fn resolve(hub: &Hub, members: &[Member]) -> Result<(World, Vec<Id>)> {
    let mut objects = Snapshot::default();
    let roaming = members
        .iter()
        .filter(|member| member.kind.namespaced && member.namespace.is_none());
    hub.survey_into(
        &mut objects,
        roaming
            .map(|member| member.kind)
            .unique()
            .map(Query::all)
            .collect_vec(),
    )
    .await?;
    let by_name = MEMBER_KINDS.into_iter().flat_map(|kind| {
        objects
            .all_live(kind)
            .map(move |live| ((kind, &live.meta.name), live.id(kind)))
    });
    let by_name = by_name.into_group_map();
    let id_of = |Member {
                     kind,
                     namespace,
                     name,
                 }: &Member| match (namespace, by_name.get(&(*kind, name))) {
        (None, Some(candidates)) => cluster::choose(hub, candidates.clone()),
        (None, None) if *kind == kinds::CLUSTER_DEPLOYMENT => Ok(kind.named(name)),
        (namespace, _) => Ok(kind.id(namespace.as_ref().unwrap_or(&hub.namespace), name)),
    };
    let ids: Vec<Id> = members.iter().map(id_of).try_collect()?;
    Ok((World::read(hub, objects, &ids).await?, ids))
}

impl World {
    async fn read(hub: &Hub, mut objects: Snapshot, members: &[Id]) -> Result<Self> {
        let of_cluster = |name: &str| {
            [
                kinds::MANAGED_CLUSTER.named(name),
                kinds::CLUSTER_DEPLOYMENT.named(name),
            ]
        };
        let (mut near, homes) = (
            Snapshot::default(),
            members
                .iter()
                .filter(|id| MEMBER_KINDS[..2].contains(&id.kind)),
        );
        let homes = homes
            .flat_map(|id| {
                of_cluster(if id.kind.namespaced {
                    &id.namespace
                } else {
                    &id.name
                })
            })
            .filter(|id| !members.contains(id));
        let homes = homes.collect_vec();
        let (has_acm, (), _) = tokio::try_join!(
            hub.has_acm(),
            hub.load_all(&mut objects, members.to_vec()),
            hub.load(&mut near, homes)
        )?;
        objects.absorb(near);
        if members
            .iter()
            .any(|id| MEMBER_KINDS[2..].contains(&id.kind))
        {
            hub.survey_into(&mut objects, MEMBER_KINDS[..2].to_vec())
                .await?;
        }
        Ok(Self { objects, has_acm })
    }

    fn set_of(&self, id: &Id) -> Option<&str> {
        self.objects.live(id)?.meta.cluster_set()
    }

    /// The objects whose label must change for `member` to end up in the set `to`.
    fn carriers(&self, member: &Id, to: Option<&str>) -> Result<Vec<Id>, Finding> {
        let hub = &self.objects;
        if hub.live(member).is_none() {
            return Err(Finding::new(
                format!("there is no {member}"),
                format!("`{COMMAND} status` lists what there is."),
            ));
        }
        let (namespace, name) = (&member.namespace, &member.name);
        let (pool, clusters) = match member.kind {
            kind if kind == kinds::CLUSTER_POOL => {
                let members = hub
                    .all::<ClusterDeployment>()
                    .filter(|deployment| deployment.pool().as_ref() == Some(member));
                (
                    Some(member.clone()),
                    members.map(ClusterDeployment::name).collect(),
                )
            }
            kind if kind == kinds::CLUSTER_CLAIM => {
                let claim = hub.get::<ClusterClaim>(namespace, name);
                (
                    claim.map(ClusterClaim::pool),
                    claim.and_then(ClusterClaim::cluster).into_iter().collect(),
                )
            }
            kind if kind == kinds::CLUSTER_DEPLOYMENT => (
                hub.get(namespace, name).and_then(ClusterDeployment::pool),
                vec![namespace.as_str()],
            ),
            _ => (
                hub.named(name).and_then(ClusterDeployment::pool),
                Vec::new(),
            ),
        };
        let behind = clusters
            .into_iter()
            .map(|name| kinds::MANAGED_CLUSTER.named(name))
            .filter(|id| hub.live(id).is_some())
            .collect_vec();
        let is_first_label = member.kind == kinds::MANAGED_CLUSTER
            && self.set_of(member).is_none()
            && to == Some(DEFAULT_SET);
        match pool {
            _ if !self.has_acm => Ok([vec![member.clone()], behind].concat()),
            Some(pool) if self.set_of(member) != to && !is_first_label => {
                let problem = match pool == *member {
                    true => format!("ACM fixes the set of {member} when it is created"),
                    false => format!("ACM keeps {member} in the set of its pool, {}", pool.path()),
                };
                let remedy = format!(
                    "Create a pool in that set's group, or share the pool's own set: `{COMMAND} clusterset grant --help`."
                );
                Err(Finding::new(problem, remedy))
            }
            // ACM would revert an edit of the deployment, and copies the label there itself.
            None if !behind.is_empty() => Ok(behind),
            _ => Ok(vec![member.clone()]),
        }
    }

    /// Checks every member and every right, asks, and only then writes.
    async fn relabel(
        &self,
        hub: &Hub,
        members: &[Id],
        to: Option<&str>,
        set: &str,
    ) -> Result<Vec<Change>> {
        let (mut carriers, mut refusals) = (BTreeMap::new(), Vec::new());
        for member in members {
            match self.carriers(member, to) {
                Ok(ids) if to.is_none() && ids.iter().all(|id| self.set_of(id) != Some(set)) => {
                    match self.set_of(&ids[0]) {
                        Some(other) if other != DEFAULT_SET => refusals.push(Finding::new(
                            format!("{member} is in the set {other}, not {set}"),
                            "Name that set.",
                        )),
                        _ => hub
                            .events
                            .notice(format!("{member} is not in the set {set}")),
                    }
                }
                Ok(ids) => carriers.extend(
                    ids.into_iter()
                        .map(|id| (id.clone(), self.set_of(&id)))
                        .filter(|(_, from)| to.is_some() || *from == Some(set)),
                ),
                Err(finding) => refusals.push(finding),
            }
        }
        let (moving, staying): (Vec<_>, Vec<_>) =
            carriers.into_iter().partition(|(_, from)| *from != to);
        let sets = moving
            .iter()
            .flat_map(|(_, from)| from.iter().copied().chain([to.unwrap_or(DEFAULT_SET)]))
            .unique();
        let rights = sets
            .map(Right::join)
            .chain(moving.iter().map(|(id, _)| Right::to("patch", id.clone())))
            .collect_vec();
        refusals.extend(hub.missing_rights(rights).await?);
        Error::unless_allowed(refusals)?;
        let line = |(id, from): &(Id, Option<&str>)| match (from, to) {
            (Some(from), Some(to)) => format!("move {id} from the set {from} to {to}"),
            (None, _) => format!("add {id} to the set {set}"),
            (_, None) => format!("take {id} out of the set {set}, back to {DEFAULT_SET}"),
        };
        if !moving.is_empty() {
            hub.confirm(
                "change who can reach these",
                moving.iter().map(line).collect(),
            )?;
        }
        let declared = moving
            .iter()
            .filter_map(|(id, _)| self.objects.live(id)?.meta.label(labels::GROUP))
            .filter(|group| Some(*group) != to);
        for group in declared.unique() {
            hub.events.notice(format!(
                "the values file still lists some of these in the group {group}, and `apply` will ask to move them back"
            ));
        }
        let mut changes = write(hub, moving.into_iter().map(|(id, _)| id).collect(), to).await?;
        changes.extend(staying.into_iter().map(|(object, _)| Change {
            object,
            action: Action::Unchanged,
        }));
        Ok(changes)
    }
}

async fn write(hub: &Hub, ids: Vec<Id>, set: Option<&str>) -> Result<Vec<Change>> {
    hub.each(&ids, |id| {
        hub.patch(
            id,
            json!({"metadata": {"labels": {labels::CLUSTER_SET: set}}}),
        )
    })
    .await?;
    Ok(ids
        .into_iter()
        .map(|object| Change {
            object,
            action: Action::Configured,
        })
        .collect())
}
