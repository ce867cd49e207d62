//! Which copies of the system namespace's chains, templates and credentials the access rules call for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Catalog;
use crate::{
    api::{
        Id, Kind, Object, Policy, Snapshot, kinds, labels,
        selector::Selector,
        templates::{AccessRule, DEFAULT, TargetNamespaces, TemplateChain, TemplateManagement},
    },
    error::{Finding, Origin},
};

/// The kinds that are copied.
pub const COPIED: [Kind; 3] = [
    kinds::CLUSTER_TEMPLATE,
    kinds::TEMPLATE_CHAIN,
    kinds::SECRET,
];
/// The kinds whose annotations say that a template is in use.
pub const USERS: [Kind; 4] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::HOSTED_CLUSTER,
    kinds::CLUSTER_POOL,
    kinds::MANAGED_CLUSTER,
];

#[derive(Default)]
pub struct Distribution {
    pub copies: Vec<Object>,
    /// Copies that no rule covers any more.
    pub revoked: Vec<Id>,
    /// Copies whose source was replaced. Their specs are immutable, so they must go before they come again.
    pub outdated: Vec<Id>,
}

pub fn rules(hub: &Snapshot) -> &[AccessRule] {
    hub.named::<TemplateManagement>(DEFAULT)
        .map_or(&[], |management| &management.spec.access_rules)
}

/// What is wrong with the chains of a namespace. `origin_of` knows where an object was written, if it was in a file.
pub fn check_chains<'a>(
    catalog: &Catalog,
    chains: impl Iterator<Item = &'a TemplateChain>,
    origin_of: impl Fn(&Id) -> Option<Origin>,
) -> Vec<Finding> {
    let remedy = "Mend the chain. Its spec is immutable, so on a hub that means a new name, or deleting it first.";
    let of_chain = |chain: &TemplateChain| {
        let (id, problems) = (chain.id(), catalog.check_chain(&chain.spec));
        problems
            .into_iter()
            .map(|problem| Finding {
                origin: origin_of(&id),
                ..Finding::new(format!("{id}: {problem}"), remedy)
            })
            .collect::<Vec<_>>()
    };
    chains.flat_map(of_chain).collect()
}

impl TargetNamespaces {
    /// The selector, if the rule goes by one. No target is a mistake, and never means "everywhere".
    fn check(&self) -> Result<Option<Selector>, String> {
        match (
            self.list.is_empty(),
            self.selector.is_empty(),
            self.string_selector.trim().is_empty(),
        ) {
            (true, true, true) => Err("it has no targetNamespaces".into()),
            (false, true, true) => {
                match self.list.iter().find(|name| !labels::is_dns_label(name)) {
                    Some(name) => Err(format!("`{name}` is not the name of a namespace")),
                    None => Ok(None),
                }
            }
            (true, false, true) => self.selector.check().map(|()| Some(self.selector.clone())),
            (true, true, false) => self.string_selector.parse().map(Some),
            _ => Err("it has more than one of list, selector and stringSelector".into()),
        }
    }
}

pub fn check_rules(hub: &Snapshot, origin_of: impl Fn(&Id) -> Option<Origin>) -> Vec<Finding> {
    let origin = origin_of(&kinds::TEMPLATE_MANAGEMENT.named(DEFAULT));
    let problems = rules(hub)
        .iter()
        .enumerate()
        .filter_map(|(index, rule)| Some((index, rule.target_namespaces.check().err()?)));
    problems
        .map(|(index, problem)| Finding {
            origin: origin.clone(),
            ..rule_finding(index, &problem)
        })
        .collect()
}

fn rule_finding(index: usize, problem: &str) -> Finding {
    let remedy = "Mend spec.accessRules of the TemplateManagement `default`: each rule names its namespaces in one way.";
    Finding::new(format!("access rule {}: {problem}", index + 1), remedy)
}

/// `hub` holds the rules, the namespaces, the system namespace's objects, the copies, and the users of templates.
pub fn distribute(hub: &Snapshot, system: &str) -> Result<Distribution, Vec<Finding>> {
    let named: BTreeSet<_> = rules(hub)
        .iter()
        .flat_map(|rule| &rule.cluster_template_chains)
        .collect();
    let mut findings = check_chains(
        &Catalog::of(hub, system),
        named.iter().filter_map(|name| hub.get(system, name)),
        |_| None,
    );
    let mut wanted = BTreeMap::<Id, Id>::new();
    let mut distribution = Distribution::default();
    for (index, rule) in rules(hub).iter().enumerate() {
        let sources = sources(hub, system, rule);
        let missing = sources
            .iter()
            .filter(|id| id.kind != kinds::CLUSTER_TEMPLATE && hub.live(id).is_none());
        findings.extend(missing.map(|id| rule_finding(index, &format!("there is no {id}"))));
        let targets: Vec<&str> = match rule.target_namespaces.check() {
            Ok(None) => rule
                .target_namespaces
                .list
                .iter()
                .map(String::as_str)
                .collect(),
            Ok(Some(selector)) => {
                let namespaces = hub.all_live(kinds::NAMESPACE).map(|live| &live.meta);
                namespaces
                    .filter(|meta| !meta.is_deleting() && selector.matches(&meta.labels))
                    .map(|meta| meta.name.as_str())
                    .collect()
            }
            Err(problem) => {
                findings.push(rule_finding(index, &problem));
                continue;
            }
        };
        for target in targets.into_iter().filter(|target| *target != system) {
            wanted.extend(
                sources
                    .iter()
                    .map(|source| (source.kind.id(target, &source.name), source.clone())),
            );
        }
    }
    if !findings.is_empty() {
        return Err(findings);
    }
    let homes: BTreeSet<_> = wanted
        .keys()
        .filter_map(Id::home)
        .filter(|home| hub.live(home).is_none())
        .collect();
    distribution.copies.extend(
        homes
            .iter()
            .map(|home| Object::namespace(&home.name).policy(Policy::Seed)),
    );
    let in_use = templates_in_use(hub);
    let is_copy = |id: &Id| {
        hub.live(id)
            .is_some_and(|live| live.meta.label(labels::DISTRIBUTED).is_some())
    };
    for (id, source) in &wanted {
        let Some(copy) = copy(hub, source, id) else {
            continue;
        };
        match hub.live(id) {
            // The namespace's own object of that name.
            Some(_) if !is_copy(id) => continue,
            Some(live)
                if ["spec", "type"]
                    .iter()
                    .any(|field| live.to_json()[field] != copy.body[field]) =>
            {
                if in_use.contains(id) {
                    continue;
                }
                distribution.outdated.push(id.clone());
            }
            _ => {}
        }
        distribution.copies.push(copy);
    }
    let held = COPIED
        .into_iter()
        .flat_map(|kind| hub.all_live(kind).map(move |live| live.id(kind)));
    distribution.revoked = held
        .filter(|id| {
            id.namespace != system
                && is_copy(id)
                && !wanted.contains_key(id)
                && !in_use.contains(id)
        })
        .collect();
    Ok(distribution)
}

fn sources(hub: &Snapshot, system: &str, rule: &AccessRule) -> Vec<Id> {
    let chains = rule.cluster_template_chains.iter();
    let supported = chains
        .clone()
        .filter_map(|name| hub.get::<TemplateChain>(system, name))
        .flat_map(|chain| &chain.spec.supported_templates);
    (chains.map(|name| kinds::TEMPLATE_CHAIN.id(system, name)))
        .chain(supported.map(|supported| kinds::CLUSTER_TEMPLATE.id(system, &supported.name)))
        .chain(
            rule.credentials
                .iter()
                .map(|name| kinds::SECRET.id(system, name)),
        )
        .collect()
}

fn copy(hub: &Snapshot, source: &Id, id: &Id) -> Option<Object> {
    let live = hub.live(source)?;
    let Value::Object(mut fields) = live.to_json() else {
        return None;
    };
    fields.retain(|key, _| matches!(key.as_str(), "spec" | "type" | "data"));
    // Other labels would make a tool such as Argo CD take the copy for its own.
    let kept =
        live.meta.labels.iter().filter(|(key, _)| {
            [labels::CREDENTIALS, labels::CREDENTIAL_TYPE].contains(&key.as_str())
        });
    Some(
        Object::new(id.clone(), fields.into())
            .labels(kept)
            .label(labels::DISTRIBUTED, "true"),
    )
}

fn templates_in_use(hub: &Snapshot) -> BTreeSet<Id> {
    let annotations = USERS
        .into_iter()
        .flat_map(|kind| hub.all_live(kind))
        .flat_map(|live| {
            [labels::TEMPLATE, labels::FIRST_TEMPLATE]
                .into_iter()
                .filter_map(|key| live.meta.annotation(key)?.split_once('/'))
        });
    annotations
        .map(|(namespace, name)| kinds::CLUSTER_TEMPLATE.id(namespace, name))
        .collect()
}
