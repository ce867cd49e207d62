//! Sharing a set through ACM's roles for it.

use std::collections::BTreeSet;

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::ClusterRoleBinding;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{contents, existing, members_of};
use crate::{
    api::{Object, Policy, kinds, labels},
    error::{Error, Result},
    hub::{
        Hub,
        engine::{Action, Change, Source},
    },
};

#[derive(
    Clone,
    Copy,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    View,
    Bind,
    Admin,
}

impl Role {
    fn name(self, set: &str) -> String {
        format!("open-cluster-management:managedclusterset:{self}:{set}")
    }

    /// What ACM's role allows on the set itself, for hubs that have no ACM to generate it.
    fn stand_in(self, set: &str) -> Object {
        let rule = |resource: &str, verbs: &[&str]| json!({"apiGroups": [kinds::OCM], "resources": [resource], "resourceNames": [set], "verbs": verbs});
        let mut rules = vec![rule(
            "managedclustersets",
            if self == Self::Admin {
                &["get", "update"]
            } else {
                &["get"]
            },
        )];
        rules.extend((self != Self::View).then(|| rule("managedclustersets/bind", &["create"])));
        rules.extend((self == Self::Admin).then(|| rule("managedclustersets/join", &["create"])));
        Object::new(
            kinds::CLUSTER_ROLE.named(&self.name(set)),
            json!({"rules": rules}),
        )
        .label(labels::GRANT, set)
        .policy(Policy::Seed)
    }
}

#[derive(Clone)]
pub struct Subject {
    /// `User` or `Group`.
    pub kind: &'static str,
    pub name: String,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.to_lowercase(), self.name)
    }
}

pub async fn grant(hub: &Hub, name: &str, role: Role, subjects: &[Subject]) -> Result<Vec<Change>> {
    let (set, (contents, _), has_acm) =
        tokio::try_join!(existing(hub, name), contents(hub), hub.has_acm())?;
    if role == Role::Admin && !set.is_exclusive() {
        return Err(Error::failed(
            format!("the set `{name}` goes by a label selector, and has no admin role"),
            "Grant view or bind.",
        ));
    }
    let members = members_of(&set, &contents);
    let namespaces: BTreeSet<_> = members
        .iter()
        .map(|id| {
            if id.kind.namespaced {
                &id.namespace
            } else {
                &id.name
            }
        })
        .collect();
    if !has_acm {
        hub.events.notice(
            "this hub has no ACM, so the role covers the set itself and opens no namespace",
        );
    }
    // ACM takes anyone who may get the set for a viewer.
    let right = if role == Role::Admin {
        Role::Admin
    } else {
        Role::View
    };
    let opened = if namespaces.is_empty() {
        "none yet".into()
    } else {
        namespaces.iter().join(", ")
    };
    let mut opens = vec![format!(
        "ACM gives them {right} in every namespace that holds a member: {opened}"
    )];
    opens.extend((role != Role::View).then(|| {
        "they may bind the set to their namespaces, and so place work on its clusters".into()
    }));
    hub.confirm(
        format!(
            "give {} the {role} role of the set {name}",
            subjects.iter().join(" and ")
        ),
        opens,
    )?;

    let binding = |subject: &Subject| {
        // A subject's name may hold anything, and an object's may not.
        let id = format!(
            "acm-provision:{name}:{role}:{}",
            hex::encode(&Sha256::digest(subject.to_string())[..8])
        );
        let group = kinds::CLUSTER_ROLE.group;
        let fields = json!({
            "roleRef": {"apiGroup": group, "kind": kinds::CLUSTER_ROLE.name, "name": role.name(name)},
            "subjects": [{"apiGroup": group, "kind": subject.kind, "name": subject.name}],
        });
        Object::new(kinds::CLUSTER_ROLE_BINDING.named(&id), fields)
            .label(labels::GRANT, name)
            .after([kinds::CLUSTER_ROLE.named(&role.name(name))])
    };

    hub.apply(
        Source::Fleet,
        (!has_acm)
            .then(|| role.stand_in(name))
            .into_iter()
            .chain(subjects.iter().map(binding))
            .collect(),
    )
    .await
}

/// Takes the subjects out of every binding to these roles of the set, whoever made it.
pub async fn revoke(
    hub: &Hub,
    name: &str,
    roles: &[Role],
    subjects: &[Subject],
) -> Result<Vec<Change>> {
    let is_named = |kind: &str, name: &str| {
        subjects
            .iter()
            .any(|subject| subject.kind == kind && subject.name == name)
    };
    let mut edits = Vec::new();
    for live in hub.list(kinds::CLUSTER_ROLE_BINDING).await? {
        let Ok(binding) = live.read::<ClusterRoleBinding>() else {
            continue;
        };
        let (going, staying): (Vec<_>, Vec<_>) = binding
            .subjects
            .into_iter()
            .flatten()
            .partition(|subject| is_named(&subject.kind, &subject.name));
        if !going.is_empty()
            && roles
                .iter()
                .any(|role| role.name(name) == binding.role_ref.name)
        {
            edits.push((live.id(kinds::CLUSTER_ROLE_BINDING), live.meta, staying));
        }
    }
    let who = subjects.iter().join(" and ");
    if edits.is_empty() {
        return Err(Error::failed(
            format!("no binding gives {who} such a role of the set `{name}`"),
            "Check the names, and whether it is a user or a group.",
        ));
    }
    hub.confirm(
        format!("end the access of {who} to the set {name}"),
        edits.iter().map(|(id, ..)| id.to_string()).collect(),
    )?;
    let mut changes = Vec::new();
    for (id, meta, staying) in edits {
        let action = if staying.is_empty() {
            Action::Deleted
        } else {
            Action::Configured
        };
        match action {
            Action::Deleted => hub.delete(&id, &meta).await?,
            _ => drop(
                hub.patch(&id, json!({"metadata": {"resourceVersion": meta.resource_version}, "subjects": staying}))
                    .await?,
            ),
        }
        changes.push(Change { object: id, action });
    }
    Ok(changes)
}
