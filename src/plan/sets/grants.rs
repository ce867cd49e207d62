//! Sharing a set through ACM's roles for it.

use std::{collections::BTreeSet, fmt};

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::{
    ClusterRoleBinding, PolicyRule, RoleRef, {self as rbac},
};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    contents,
    contents::{existing, members_of},
    life::effect,
};
use crate::{
    api::{Flaw, Id, Object, Policy, Read, Snapshot, kinds, labels, ocm::ClusterSet},
    cluster::{conduct::Stage, estate::site_of},
    error::{Error, Finding, Result},
    plan::{
        Edit, Judge, Plan, Removal, Source, Step, effect,
        effect::{Consequence, Effect},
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

#[derive(Clone)]
pub struct Subject {
    /// `User` or `Group`.
    pub kind: &'static str,
    pub name: String,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind.to_lowercase(), self.name)
    }
}

fn object(id: Id, fields: impl Serialize, set: &str) -> Object {
    Object::new(id, serde_json::to_value(fields).unwrap_or_default()).label(labels::GRANT, set)
}

impl Role {
    pub fn id(self, set: &str) -> Id {
        let name = format!("open-cluster-management:managedclusterset:{self}:{set}");
        kinds::CLUSTER_ROLE.named(&name)
    }

    /// What ACM's role allows on the set itself.
    pub fn rules(self, set: &str) -> Vec<PolicyRule> {
        let rule = |resource: &str, verbs: &[&str]| PolicyRule {
            api_groups: Some(vec![kinds::OCM.into()]),
            resources: Some(vec![resource.into()]),
            resource_names: Some(vec![set.into()]),
            verbs: verbs.iter().map(ToString::to_string).collect(),
            ..PolicyRule::default()
        };
        let bind = rule("managedclustersets/bind", &["create"]);
        match self {
            Self::View => vec![rule("managedclustersets", &["get"])],
            Self::Bind => vec![rule("managedclustersets", &["get"]), bind],
            Self::Admin => vec![
                rule("managedclustersets", &["get", "update"]),
                bind,
                rule("managedclustersets/join", &["create"]),
            ],
        }
    }

    /// For hubs that have no ACM to generate the role.
    fn stand_in(self, set: &str) -> Object {
        let role = rbac::ClusterRole {
            rules: Some(self.rules(set)),
            ..Default::default()
        };
        object(self.id(set), role, set).policy(Policy::Seed)
    }

    fn binding(self, set: &str, subject: &Subject) -> Object {
        // A subject's name may hold anything, and an object's may not.
        let digest = hex::encode(&Sha256::digest(subject.to_string())[..8]);
        let id = kinds::CLUSTER_ROLE_BINDING.named(&format!("acm-provision:{set}:{self}:{digest}"));
        let role = self.id(set);
        let binding = ClusterRoleBinding {
            role_ref: RoleRef {
                api_group: role.kind.group.into(),
                kind: role.kind.name.into(),
                name: role.name.clone(),
            },
            subjects: Some(vec![rbac::Subject {
                api_group: Some(role.kind.group.into()),
                kind: subject.kind.into(),
                name: subject.name.clone(),
                namespace: None,
            }]),
            ..Default::default()
        };
        object(id, binding, set).after([role])
    }

    /// What its holder can do beyond the set itself, as sentences.
    fn opens(self, set: &ClusterSet, hub: &Snapshot) -> Vec<String> {
        let members = members_of(set, hub);
        let namespaces: BTreeSet<_> = members.iter().map(site_of).collect();
        let opened = match namespaces.is_empty() {
            true => "none yet".into(),
            false => namespaces.iter().join(", "),
        };
        // ACM takes anyone who may get the set for a viewer.
        let right = if self == Self::Admin {
            self
        } else {
            Self::View
        };
        let mut opens = vec![format!(
            "ACM gives them {right} in every namespace that holds a member: {opened}."
        )];
        if self != Self::View {
            let binds = "They may bind the set to their namespaces, and so place work on it.";
            opens.push(binds.into());
        }
        opens
    }
}

pub struct Grant<'a> {
    pub set: &'a str,
    pub role: Role,
    pub subjects: &'a [Subject],
    pub has_acm: bool,
}

impl Grant<'_> {
    fn objects(&self) -> Vec<Object> {
        let stand_in = (!self.has_acm).then(|| self.role.stand_in(self.set));
        let bindings = self
            .subjects
            .iter()
            .map(|it| self.role.binding(self.set, it));
        let objects = stand_in.into_iter().chain(bindings);
        objects.unique_by(|object| object.id.clone()).collect()
    }

    pub fn reads(&self, hub: &Snapshot, namespace: &str) -> Vec<Read> {
        let mut reads = contents::reads(hub, namespace);
        reads.extend(contents::set_reads(hub, self.set));
        reads.extend(self.objects().into_iter().map(|object| object.id.into()));
        reads
    }

    pub fn plan(&self, hub: &Snapshot) -> Result<Plan> {
        let set = existing(hub, self.set)?;
        check_has_role(set, self.role)?;
        let mut plan = Plan::applying(Judge::new(hub, Source::Fleet), self.objects())?;
        if !self.has_acm {
            let problem =
                "this hub has no ACM, so the role covers the set itself and opens no namespace";
            plan.notices.push(Finding::new(problem, ""));
        }
        if !plan.is_empty() {
            let consequence = Consequence::Grant {
                who: self.subjects.iter().join(" and "),
                role: self.role.to_string(),
                opens: self.role.opens(set, hub),
            };
            plan.effects.push(effect(set, consequence));
        }
        Ok(plan)
    }
}

fn check_has_role(set: &ClusterSet, role: Role) -> Result<()> {
    if role == Role::Admin && !set.is_exclusive() {
        let name = set.name();
        let problem = format!("the set `{name}` goes by a label selector, and has no admin role");
        return Err(Error::failed(problem, "Grant view or bind."));
    }
    Ok(())
}

/// Takes the subjects out of every binding to these roles of the set, whoever made it.
pub fn revoke(hub: &Snapshot, set: &str, roles: &[Role], subjects: &[Subject]) -> Result<Plan> {
    let is_named = |held: &rbac::Subject| {
        let mut named = subjects.iter();
        named.any(|subject| subject.kind == held.kind && subject.name == held.name)
    };
    let (mut plan, mut bindings, mut emptied) = (Plan::default(), Vec::new(), Vec::new());
    for (id, live) in hub.all_with_ids(kinds::CLUSTER_ROLE_BINDING) {
        let binding = live.read::<ClusterRoleBinding>();
        let binding = binding.map_err(|_| Flaw.of(&id).refusal())?;
        let is_of_set = roles
            .iter()
            .any(|it| it.id(set).name == binding.role_ref.name);
        let mut staying = binding.subjects.unwrap_or_default();
        if !is_of_set || !staying.iter().any(is_named) {
            continue;
        }
        staying.retain(|held| !is_named(held));
        bindings.push(id.to_string());
        match staying.is_empty() {
            true => emptied.push(id),
            false => plan
                .steps
                .push(Step::edit(id, live, Edit::Subjects(staying))),
        }
    }
    if !bindings.is_empty() {
        let who = subjects.iter().join(" and ");
        let consequence = Consequence::Revoke { who, bindings };
        plan.effects.push(Effect::new(
            effect::Subject::Set(set.into()),
            None,
            consequence,
        ));
        plan.remove(Removal::new(hub, [Stage::delete(emptied)]));
    }
    Ok(plan)
}
