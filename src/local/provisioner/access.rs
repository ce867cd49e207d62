//! ACM's roles for each set, and the rights that their holders get on its members.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, Subject};
use serde_json::{Value, json};

use super::pass::{Pass, owned_by};
use crate::{
    api::{Object, Right, kinds, ocm::ClusterSet},
    cluster::{ClusterKind, estate::site_of},
    error::Result,
    plan::sets::grants::Role,
};

/// Marks the roles and the bindings that are kept here.
pub const LABEL: &str = "acm-provision.io/local-access";

impl Pass {
    pub(super) async fn access(self: Arc<Self>) -> Result<()> {
        let holders = self.holders();
        // Whom each namespace is open to, as its admin or its viewer.
        let mut guests = BTreeMap::<(String, &str), Vec<&Subject>>::new();
        for set in self
            .seen
            .all::<ClusterSet>()
            .filter(|it| !it.metadata.is_deleting())
        {
            for role in [Role::View, Role::Bind, Role::Admin] {
                if role == Role::Admin && !set.is_exclusive() {
                    continue;
                }
                let subjects = holders.get(&role.id(set.name()).name);
                self.ensure(&self.role(set, role, subjects.is_some()))
                    .await?;
                let Some(subjects) = subjects else { continue };
                let right = if role == Role::Admin { "admin" } else { "view" };
                for namespace in self.namespaces_of(set) {
                    guests
                        .entry((namespace, right))
                        .or_default()
                        .extend(subjects);
                }
            }
        }
        let bindings = guests
            .iter()
            .map(|((namespace, right), subjects)| binding(namespace, right, subjects));
        let bindings = bindings.collect_vec();
        for (id, live) in self.seen.all_with_ids(kinds::ROLE_BINDING) {
            if !bindings.iter().any(|binding| binding.id == id) {
                self.hub.delete(&id, &live.meta).await?;
            }
        }
        let results = futures::future::join_all(bindings.iter().map(|it| self.ensure(it))).await;
        // A namespace that is being deleted takes no new binding.
        results
            .into_iter()
            .filter(|it| !it.as_ref().is_err_and(|it| it.is_forbidden()))
            .collect()
    }

    /// The users and groups that hold each role.
    fn holders(&self) -> BTreeMap<String, Vec<Subject>> {
        let mut holders = BTreeMap::<_, Vec<_>>::new();
        let all = self.seen.all_live(kinds::CLUSTER_ROLE_BINDING);
        let own = all.filter(|live| !live.meta.name.starts_with("system:"));
        for binding in own.filter_map(|live| live.read::<ClusterRoleBinding>().ok()) {
            let subjects = binding.subjects.into_iter().flatten();
            let people = subjects.filter(|subject| subject.kind != "ServiceAccount");
            holders
                .entry(binding.role_ref.name)
                .or_default()
                .extend(people);
        }
        holders
    }

    fn namespaces_of(&self, set: &ClusterSet) -> Vec<String> {
        let kinds = ClusterKind::ALL
            .into_iter()
            .filter(|kind| *kind != ClusterKind::Hosted);
        let all = kinds.flat_map(|kind| self.seen.all_with_ids(kind.api()));
        let members = all.filter(|(_, live)| set.holds(&live.meta));
        members
            .map(|(id, _)| site_of(&id).to_owned())
            .unique()
            .collect()
    }

    /// ACM gives the rights on the members through further roles. Here they are in the set's own,
    /// once it `is_held`.
    fn role(&self, set: &ClusterSet, role: Role, is_held: bool) -> Object {
        let mut rules = Vec::from_iter(role.rules(set.name()).iter().map(|rule| json!(rule)));
        let mut verbs = vec!["get", "list", "watch"];
        if role == Role::Admin {
            verbs.extend(["update", "patch", "delete"]);
            let accept = Right::accept("");
            rules.push(rule(
                accept.id.kind.group,
                "managedclusters/accept",
                &[accept.verb],
            ));
            rules.push(rule(kinds::OCM, "managedclusters", &["create"]));
        }
        let all = self.seen.all_live(kinds::MANAGED_CLUSTER);
        let members = all
            .filter(|it| is_held && set.holds(&it.meta))
            .map(|it| &it.meta.name)
            .collect_vec();
        // A rule without names would be about all.
        if !members.is_empty() {
            let mut on_members = rule(kinds::OCM, "managedclusters", &verbs);
            on_members["resourceNames"] = json!(members);
            rules.push(on_members);
        }
        let mut object = Object::new(role.id(set.name()), owned_by(&set.id(), &set.metadata.uid));
        object.set(&["rules"], rules);
        object.label(LABEL, "true")
    }
}

fn rule(group: &str, resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": [resource], "verbs": verbs})
}

fn binding(namespace: &str, right: &str, subjects: &[&Subject]) -> Object {
    let name = format!("open-cluster-management:managedclusterset:{right}");
    let role = json!({"apiGroup": kinds::ROLE.group, "kind": "ClusterRole", "name": right});
    let fields = json!({"roleRef": role, "subjects": subjects});
    Object::new(kinds::ROLE_BINDING.id(namespace, name), fields).label(LABEL, "true")
}
