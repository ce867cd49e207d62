//! What the server would store without a word, though it cannot work.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::{load::Manifests, place::is_assumed};
use crate::{
    api::{Id, Object, kinds},
    error::Finding,
    text::some_of,
};

/// The first object in each namespace that the manifests do not bring, and so the hub must have.
pub fn in_foreign_namespaces<'a>(objects: &'a [Object], system_namespace: &str) -> Vec<&'a Object> {
    let namespaces = objects
        .iter()
        .filter(|object| object.id.kind == kinds::NAMESPACE);
    let mut met: HashSet<_> = namespaces.map(|it| it.id.name.as_str()).collect();
    met.extend(["", system_namespace]);
    // The scope of an assumed kind is a guess.
    let placed = objects.iter().filter(|object| !is_assumed(object.id.kind));
    placed
        .filter(|object| met.insert(&object.id.namespace))
        .collect()
}

/// For when there is no hub to ask.
pub fn on_foreign_namespaces(objects: &[Object], system_namespace: &str) -> Option<Finding> {
    let names = in_foreign_namespaces(objects, system_namespace)
        .into_iter()
        .map(|it| &it.id.namespace);
    let names = some_of(
        names
            .filter(|name| !matches!(name.as_str(), "default" | "kube-system" | "kube-public"))
            .collect_vec(),
    );
    let problem = format!(
        "the hub must have these namespaces, since the manifests do not define them: {names}"
    );
    (!names.is_empty()).then(|| Finding::new(problem, ""))
}

/// Bindings that expect an account in another namespace than the one that it lands in.
pub fn on_subjects(manifests: &Manifests, system_namespace: &str) -> Vec<Finding> {
    let accounts: HashSet<_> = manifests
        .of_kind(kinds::SERVICE_ACCOUNT)
        .map(|account| (account.namespace.as_deref(), account.name.as_str()))
        .collect();
    let mut remarks = Vec::new();
    for binding in manifests
        .of_kind(kinds::ROLE_BINDING)
        .chain(manifests.of_kind(kinds::CLUSTER_ROLE_BINDING))
    {
        for subject in binding.body["subjects"].as_array().into_iter().flatten() {
            if let (Some(name), Some(namespace)) =
                (subject["name"].as_str(), subject["namespace"].as_str())
                && subject["kind"] == kinds::SERVICE_ACCOUNT.name
                && namespace != system_namespace
                && accounts.contains(&(None, name))
                && !accounts.contains(&(Some(namespace), name))
            {
                remarks.push(binding.origin.finding(
                    format!("this binding names the account `{name}` in `{namespace}`, and the manifests' `{name}` lands in `{system_namespace}`"),
                    "Give the account and the subject the same namespace.",
                ));
            }
        }
    }
    remarks
}

/// Namespaces that would have more than one OperatorGroup, with those that are `stored`.
pub fn on_operator_groups(
    objects: &[Object],
    stored: impl IntoIterator<Item = Id>,
) -> Vec<Finding> {
    let mut first: BTreeMap<_, _> = stored
        .into_iter()
        .map(|id| (id.namespace.clone(), id))
        .collect();
    let mut remarks = Vec::new();
    for group in objects
        .iter()
        .filter(|it| it.id.kind.name == kinds::OPERATOR_GROUP.name)
    {
        let other = first
            .entry(group.id.namespace.clone())
            .or_insert_with(|| group.id.clone());
        if other.name != group.id.name {
            let problem = format!(
                "{} is a second OperatorGroup, beside `{}`",
                group.id, other.name
            );
            remarks.push(Finding {
                origin: group.origin.clone(),
                ..Finding::new(
                    problem,
                    "Keep one: OLM installs nothing in a namespace that has two.",
                )
            });
        }
    }
    remarks
}
