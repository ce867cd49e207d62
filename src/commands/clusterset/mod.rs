//! Cluster sets: which there are, and where they may be used.

mod grants;
mod members;

use std::collections::BTreeMap;

pub use grants::{Role, Subject, grant, revoke};
use itertools::Itertools;
pub use members::{Member, add, remove};
use serde::Serialize;

use crate::{
    api::{
        Id, Kind, Object, Policy, Snapshot, kinds, labels,
        ocm::{ClusterSet, DEFAULT_SET, GLOBAL_SET},
    },
    error::{COMMAND, Error, Result},
    hub::{
        Hub, Query, Right,
        engine::{Action, Change, Source},
    },
    text::{near_miss, some_of},
};

/// The kinds that can be in a set.
pub const MEMBER_KINDS: [Kind; 4] = [
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_DEPLOYMENT,
    kinds::CLUSTER_POOL,
    kinds::CLUSTER_CLAIM,
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub name: String,
    /// `NAMESPACE/NAME` or the name of each member, by kind.
    pub members: BTreeMap<&'static str, Vec<String>>,
    pub bound_to: Vec<String>,
}

/// Members and bindings, as far as the user may see them, and the kinds that they may not list.
async fn contents(hub: &Hub) -> Result<(Snapshot, Vec<Kind>)> {
    let namespaced = [&MEMBER_KINDS[1..], &[kinds::CLUSTER_SET_BINDING]].concat();
    let mut inventory = Snapshot::default();
    let queries = namespaced
        .into_iter()
        .map(|kind| Query::all(kind).metadata())
        .collect_vec();
    let (denied, clusters) = tokio::try_join!(
        hub.survey_into(&mut inventory, queries),
        hub.list_visible(kinds::MANAGED_CLUSTER, kinds::VISIBLE_CLUSTER)
    )?;
    inventory.insert_all(kinds::MANAGED_CLUSTER, clusters);
    let denied = denied.into_iter().map(|(kind, _)| kind).collect_vec();
    hub.survey_into(
        &mut inventory,
        denied
            .iter()
            .map(|kind| Query::all(*kind).within(&hub.namespace).metadata())
            .collect_vec(),
    )
    .await?;
    Ok((inventory, denied))
}

fn members_of(set: &ClusterSet, hub: &Snapshot) -> Vec<Id> {
    let kinds = &MEMBER_KINDS[..if set.is_exclusive() {
        MEMBER_KINDS.len()
    } else {
        1
    }];
    kinds
        .iter()
        .flat_map(|kind| {
            hub.all_live(*kind)
                .filter(|live| set.holds(&live.meta))
                .map(|live| live.id(*kind))
        })
        .collect()
}

fn bindings_of(set: &str, hub: &Snapshot) -> Vec<Id> {
    hub.all_live(kinds::CLUSTER_SET_BINDING)
        .filter(|live| live.meta.name == set)
        .map(|live| live.id(kinds::CLUSTER_SET_BINDING))
        .collect()
}

pub async fn names(hub: &Hub) -> Result<Vec<String>> {
    Ok(hub
        .list_visible(kinds::CLUSTER_SET, kinds::VISIBLE_CLUSTER_SET)
        .await?
        .into_iter()
        .map(|live| live.meta.name)
        .collect())
}

pub async fn list(hub: &Hub) -> Result<Vec<Listed>> {
    let (sets, (contents, denied)) = tokio::try_join!(
        hub.list_visible(kinds::CLUSTER_SET, kinds::VISIBLE_CLUSTER_SET),
        contents(hub)
    )?;
    if !denied.is_empty() {
        let kinds = denied.iter().map(|kind| kind.plural).join(", ");
        hub.events.notice(format!(
            "you may not list all {kinds}, so only those in namespace {} are counted",
            hub.namespace
        ));
    }
    let listed = |set: ClusterSet| {
        let mut members: BTreeMap<_, _> = MEMBER_KINDS.map(|kind| (kind.name, Vec::new())).into();
        members_of(&set, &contents)
            .iter()
            .for_each(|id| members.entry(id.kind.name).or_default().push(id.path()));
        Listed {
            members,
            bound_to: bindings_of(set.name(), &contents)
                .into_iter()
                .map(|id| id.namespace)
                .collect(),
            name: set.metadata.name,
        }
    };
    Ok(sets.iter().map(|live| listed(live.to_view())).collect())
}

/// No webhook checks that a set exists, so a typo would go unnoticed.
pub async fn existing(hub: &Hub, name: &str) -> Result<ClusterSet> {
    if let Some(set) = hub.get("", name).await? {
        return Ok(set);
    }
    let names = names(hub).await.unwrap_or_default();
    let remedy = match near_miss(name, names.iter().map(String::as_str)) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("Create it with `{COMMAND} clusterset create {name}`."),
    };
    Err(Error::failed(
        format!("there is no cluster set `{name}` on {}", hub.name),
        remedy,
    ))
}

pub async fn create(hub: &Hub, name: &str) -> Result<Vec<Change>> {
    hub.apply(
        Source::Fleet,
        vec![Object::cluster_set(name).policy(Policy::Seed)],
    )
    .await
}

/// With `force`, its bindings and grants go too, and its members leave it where the hub lets them.
pub async fn delete(hub: &Hub, name: &str, force: bool) -> Result<Vec<Change>> {
    if [DEFAULT_SET, GLOBAL_SET].contains(&name) {
        return Err(Error::failed(
            format!("the hub keeps the set `{name}`, and would create it again"),
            "Leave it.",
        ));
    }
    let (set, (mut contents, denied)) = tokio::try_join!(existing(hub, name), contents(hub))?;
    let (members, bindings) = (members_of(&set, &contents), bindings_of(name, &contents));
    let unseen = denied
        .iter()
        .map(|kind| format!("perhaps {} that you may not list", kind.plural));
    let held = members
        .iter()
        .chain(&bindings)
        .map(Id::to_string)
        .chain(unseen)
        .collect_vec();
    if !held.is_empty() && !force {
        let remedy =
            "Take them out with `clusterset remove` and `clusterset unbind`, or pass --force.";
        return Err(Error::failed(
            format!("the set `{name}` still has:\n  {}", held.join("\n  ")),
            remedy,
        ));
    } else if !held.is_empty() {
        hub.confirm(
            format!("delete the set {name}, and end the access that it gives to these"),
            held,
        )?;
    }
    let mut changes = if set.is_exclusive() {
        members::release(hub, name, members).await?
    } else {
        Vec::new()
    };
    let grants =
        Query::all(kinds::CLUSTER_ROLE_BINDING).labelled(format!("{}={name}", labels::GRANT));
    hub.survey_into(
        &mut contents,
        [
            grants.clone(),
            Query {
                kind: kinds::CLUSTER_ROLE,
                ..grants
            },
        ],
    )
    .await?;
    let grants = [kinds::CLUSTER_ROLE_BINDING, kinds::CLUSTER_ROLE]
        .into_iter()
        .flat_map(|kind| contents.all_live(kind).map(move |live| live.id(kind)));
    let others = bindings
        .into_iter()
        .chain(grants)
        .filter_map(|id| contents.live(&id).map(|live| (id, &live.meta)));
    for (id, meta) in others.chain([(set.id(), &set.metadata)]) {
        hub.delete(&id, meta).await?;
        changes.push(Change {
            object: id,
            action: Action::Deleted,
        });
    }
    Ok(changes)
}

/// Asks, if the set has clusters, whose reach a binding changes.
async fn confirm_binding(hub: &Hub, set: &ClusterSet, action: String) -> Result<()> {
    let clusters = hub
        .list_visible(kinds::MANAGED_CLUSTER, kinds::VISIBLE_CLUSTER)
        .await?;
    let clusters = clusters
        .iter()
        .filter(|live| set.holds(&live.meta))
        .map(|live| &live.meta.name)
        .collect_vec();
    if clusters.is_empty() {
        Ok(())
    } else {
        hub.confirm(action, vec![some_of(clusters)])
    }
}

pub async fn bind(hub: &Hub, name: &str, namespace: &str) -> Result<Vec<Change>> {
    let binding = Object::binding(name, namespace).policy(Policy::Seed);
    let (set, bound, missing) = tokio::try_join!(
        existing(hub, name),
        hub.get_live(&binding.id),
        hub.missing_rights([Right::bind(name)])
    )?;
    if bound.is_none() {
        Error::unless_allowed(missing)?;
        confirm_binding(
            hub,
            &set,
            format!(
                "let Placements in namespace {namespace} select the clusters of the set {name}"
            ),
        )
        .await?;
    }
    hub.apply(Source::Fleet, vec![binding]).await
}

pub async fn unbind(hub: &Hub, name: &str, namespace: &str) -> Result<Vec<Change>> {
    let id = kinds::CLUSTER_SET_BINDING.id(namespace, name);
    let Some(binding) = hub.get_live(&id).await? else {
        existing(hub, name).await?;
        hub.events.notice(format!(
            "the set {name} is not bound to namespace {namespace}"
        ));
        return Ok(Vec::new());
    };
    if let Some(set) = hub.get("", name).await? {
        confirm_binding(
            hub,
            &set,
            format!(
                "make the Placements in namespace {namespace} drop the clusters of the set {name}"
            ),
        )
        .await?;
    }
    hub.delete(&id, &binding.meta).await?;
    Ok(vec![Change {
        object: id,
        action: Action::Deleted,
    }])
}
