//! Cluster sets: which there are, what is in them, and who may use them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::consent::{carry_out, change};
use crate::{
    api::{Read, Snapshot, kinds, ocm::ClusterSet},
    cluster::Reference,
    error::{Error, Result},
    hub::{Hub, engine::Planned},
    plan::{
        Change, Plan,
        sets::{
            contents,
            contents::{MEMBER_KINDS, bindings_of, members_of},
            grants,
            grants::{Grant, Role, Subject},
            life,
            members::Transfer,
        },
    },
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub name: String,
    /// `NAMESPACE/NAME` or the name of each member, by kind.
    pub members: BTreeMap<&'static str, Vec<String>>,
    pub bound_to: Vec<String>,
}

pub async fn names(hub: &Hub) -> Result<Vec<String>> {
    let seen = hub.snapshot([Read::Visible(kinds::CLUSTER_SET)]).await?;
    let sets = seen.all_live(kinds::CLUSTER_SET);
    Ok(sets.map(|live| live.meta.name.clone()).collect())
}

pub async fn list(hub: &Hub) -> Result<Vec<Listed>> {
    let needs = |seen: &Snapshot| {
        let mut reads = contents::reads(seen, &hub.namespace);
        reads.push(Read::Visible(kinds::CLUSTER_SET));
        reads
    };
    let seen = hub.gather(needs).await?;
    let unlisted = seen.unlisted().iter().map(|kind| kind.plural).join(", ");
    if !unlisted.is_empty() {
        hub.events.notice(format!(
            "you may not list all {unlisted}, so only those in namespace {} are counted",
            hub.namespace
        ));
    }
    for flaw in seen.flaws::<ClusterSet>() {
        hub.events.notice(flaw);
    }
    let listed = |set: &ClusterSet| {
        let mut members = BTreeMap::from(MEMBER_KINDS.map(|kind| (kind.name, Vec::new())));
        for id in members_of(set, &seen) {
            members.entry(id.kind.name).or_default().push(id.path());
        }
        let bindings = bindings_of(set.name(), &seen).into_iter();
        Listed {
            name: set.name().into(),
            members,
            bound_to: bindings.map(|id| id.namespace).collect(),
        }
    };
    Ok(seen.all().map(listed).collect())
}

pub async fn existing(hub: &Hub, name: &str) -> Result<ClusterSet> {
    let seen = hub.gather(|seen| contents::set_reads(seen, name)).await?;
    contents::existing(&seen, name).cloned()
}

/// Carries out a plan that depends on whether the hub has ACM.
async fn change_on_acm(
    hub: &Hub,
    needs: impl Fn(&Snapshot) -> Vec<Read>,
    plan: impl Fn(&Snapshot, bool) -> Result<Plan>,
) -> Result<Vec<Change>> {
    let planner = async || {
        let (seen, has_acm) = tokio::try_join!(hub.gather(&needs), hub.has_acm())?;
        let plan = plan(&seen, has_acm)?;
        Ok(Planned { plan, seen })
    };
    Ok(carry_out(hub, planner).await?.0)
}

pub async fn create(hub: &Hub, name: &str) -> Result<Vec<Change>> {
    let needs = |_: &_| vec![kinds::CLUSTER_SET.named(name).into()];
    change(hub, needs, |seen| life::create(seen, name)).await
}

pub async fn delete(hub: &Hub, name: &str, force: bool) -> Result<Vec<Change>> {
    let needs = |seen: &_| life::delete_reads(seen, name, &hub.namespace);
    change_on_acm(hub, needs, |seen, has_acm| {
        life::delete(seen, name, force, has_acm)
    })
    .await
}

/// Puts the members into the set if they `join` it, and else takes them out.
pub async fn transfer(
    hub: &Hub,
    set: &str,
    joins: bool,
    members: &[Reference],
) -> Result<Vec<Change>> {
    let transfer = Transfer {
        set,
        joins,
        members,
        scope: hub.scope(),
    };
    change_on_acm(
        hub,
        |seen| transfer.reads(seen),
        |seen, has_acm| transfer.plan(seen, has_acm),
    )
    .await
}

pub async fn bind(hub: &Hub, name: &str, namespace: &str) -> Result<Vec<Change>> {
    let needs = |seen: &_| life::binding_reads(seen, name, namespace);
    change(hub, needs, |seen| life::bind(seen, name, namespace)).await
}

pub async fn unbind(hub: &Hub, name: &str, namespace: &str) -> Result<Vec<Change>> {
    let needs = |seen: &_| life::binding_reads(seen, name, namespace);
    change(hub, needs, |seen| life::unbind(seen, name, namespace)).await
}

pub async fn grant(hub: &Hub, set: &str, role: Role, subjects: &[Subject]) -> Result<Vec<Change>> {
    let grant = Grant {
        set,
        role,
        subjects,
        has_acm: hub.has_acm().await?,
    };
    let needs = |seen: &_| grant.reads(seen, &hub.namespace);
    change(hub, needs, |seen| grant.plan(seen)).await
}

pub async fn revoke(
    hub: &Hub,
    set: &str,
    roles: &[Role],
    subjects: &[Subject],
) -> Result<Vec<Change>> {
    let planner = async || {
        let seen = hub.snapshot([kinds::CLUSTER_ROLE_BINDING]).await?.whole()?;
        let plan = grants::revoke(&seen, set, roles, subjects)?;
        Ok(Planned { plan, seen })
    };
    let (changes, _) = carry_out(hub, planner).await?;
    if changes.is_empty() {
        let who = subjects.iter().join(" and ");
        return Err(Error::failed(
            format!("no binding gives {who} such a role of the set `{set}`"),
            "Check the names, and whether it is a user or a group.",
        ));
    }
    Ok(changes)
}
