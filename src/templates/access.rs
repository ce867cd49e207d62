//! Which copies of the system namespace's chains, templates and credentials the access rules call
//! for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::catalog::Catalog;
use crate::{
    api::{
        Id, Kind, Live, Object, Policy, Snapshot, kinds, labels,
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
pub const USERS: [Kind; 5] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::CLUSTER_INSTANCE,
    kinds::HOSTED_CLUSTER,
    kinds::CLUSTER_POOL,
    kinds::MANAGED_CLUSTER,
];

#[derive(Default)]
pub struct Distribution {
    pub copies: Vec<Object>,
    /// Copies that no rule covers any more.
    pub revoked: Vec<Id>,
    /// Copies whose source was replaced. Their specs are immutable, so they must go before they
    /// come again.
    pub outdated: Vec<Id>,
}

pub fn rules(hub: &Snapshot) -> &[AccessRule] {
    hub.named::<TemplateManagement>(DEFAULT)
        .map_or(&[], |management| &management.spec.access_rules)
}

/// What is wrong with the chains of a namespace. `origin_of` knows where an object was written, if
/// it was in a file.
pub fn check_chains<'a>(
    catalog: &Catalog,
    chains: impl Iterator<Item = &'a TemplateChain>,
    origin_of: impl Fn(&Id) -> Option<Origin>,
) -> Vec<Finding> {
    let remedy = "Mend the chain. Its spec is immutable, so on a hub that means a new name, or deleting it first.";
    let mut findings = Vec::new();
    for chain in chains {
        let id = chain.id();
        for problem in catalog.check_chain(&chain.spec) {
            findings.push(Finding {
                origin: origin_of(&id),
                ..Finding::new(format!("{id}: {problem}"), remedy)
            });
        }
    }
    findings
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
    let mut findings = Vec::new();
    for (index, rule) in rules(hub).iter().enumerate() {
        if let Err(problem) = rule.target_namespaces.check() {
            findings.push(Finding {
                origin: origin.clone(),
                ..rule_finding(index, &problem)
            });
        }
    }
    findings
}

fn rule_finding(index: usize, problem: &str) -> Finding {
    let remedy = "Mend spec.accessRules of the TemplateManagement `default`: each rule names its namespaces in one way.";
    Finding::new(format!("access rule {}: {problem}", index + 1), remedy)
}

/// `hub` holds the rules, the namespaces, the system namespace's objects, the copies, and the users
/// of templates.
pub fn distribute(hub: &Snapshot, system: &str) -> Result<Distribution, Vec<Finding>> {
    let wanted = wanted_copies(hub, system)?;
    let in_use = templates_in_use(hub);
    let mut distribution = Distribution::default();
    let homes: BTreeSet<_> = wanted.keys().filter_map(Id::home).collect();
    for home in homes.iter().filter(|home| hub.live(home).is_none()) {
        distribution
            .copies
            .push(Object::namespace(&home.name).policy(Policy::Seed));
    }
    for (id, source) in &wanted {
        let Some(copy) = copy(hub, source, id) else {
            continue;
        };
        if let Some(live) = hub.live(id) {
            let stored = live.to_json();
            let is_outdated = ["spec", "type"]
                .iter()
                .any(|field| stored[field] != copy.body[field]);
            // The namespace's own object of that name stays, and so does a template in use.
            if !is_copy(live) || (is_outdated && in_use.contains(id)) {
                continue;
            } else if is_outdated {
                distribution.outdated.push(id.clone());
            }
        }
        distribution.copies.push(copy);
    }
    for kind in COPIED {
        for live in hub.all_live(kind).filter(|live| is_copy(live)) {
            let id = live.id(kind);
            if id.namespace != system && !wanted.contains_key(&id) && !in_use.contains(&id) {
                distribution.revoked.push(id);
            }
        }
    }
    Ok(distribution)
}

fn is_copy(live: &Live) -> bool {
    live.meta.label(labels::DISTRIBUTED).is_some()
}

/// Each copy that the rules call for, with its source.
fn wanted_copies(hub: &Snapshot, system: &str) -> Result<BTreeMap<Id, Id>, Vec<Finding>> {
    let named: BTreeSet<_> = rules(hub)
        .iter()
        .flat_map(|rule| &rule.cluster_template_chains)
        .collect();
    let chains = named.iter().filter_map(|name| hub.get(system, name));
    let mut findings = check_chains(&Catalog::of(hub, system), chains, |_| None);
    let mut wanted = BTreeMap::new();
    for (index, rule) in rules(hub).iter().enumerate() {
        let sources = sources(hub, system, rule);
        for id in &sources {
            if id.kind != kinds::CLUSTER_TEMPLATE && hub.live(id).is_none() {
                findings.push(rule_finding(index, &format!("there is no {id}")));
            }
        }
        let targets = targets(hub, rule).unwrap_or_else(|problem| {
            findings.push(rule_finding(index, &problem));
            Vec::new()
        });
        for target in targets.into_iter().filter(|target| *target != system) {
            for source in &sources {
                wanted.insert(source.kind.id(target, &source.name), source.clone());
            }
        }
    }
    if findings.is_empty() {
        Ok(wanted)
    } else {
        Err(findings)
    }
}

/// The namespaces that a rule names or selects.
fn targets<'a>(hub: &'a Snapshot, rule: &'a AccessRule) -> Result<Vec<&'a str>, String> {
    let Some(selector) = rule.target_namespaces.check()? else {
        return Ok(rule
            .target_namespaces
            .list
            .iter()
            .map(String::as_str)
            .collect());
    };
    let mut selected = Vec::new();
    for Live { meta, .. } in hub.all_live(kinds::NAMESPACE) {
        if !meta.is_deleting() && selector.matches(&meta.labels) {
            selected.push(meta.name.as_str());
        }
    }
    Ok(selected)
}

fn sources(hub: &Snapshot, system: &str, rule: &AccessRule) -> Vec<Id> {
    let mut sources = Vec::new();
    for name in &rule.cluster_template_chains {
        sources.push(kinds::TEMPLATE_CHAIN.id(system, name));
        if let Some(chain) = hub.get::<TemplateChain>(system, name) {
            for supported in &chain.spec.supported_templates {
                sources.push(kinds::CLUSTER_TEMPLATE.id(system, &supported.name));
            }
        }
    }
    for name in &rule.credentials {
        sources.push(kinds::SECRET.id(system, name));
    }
    sources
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
    let mut in_use = BTreeSet::new();
    for live in USERS.into_iter().flat_map(|kind| hub.all_live(kind)) {
        for key in [labels::TEMPLATE, labels::FIRST_TEMPLATE] {
            let template = live.meta.annotation(key).unwrap_or_default();
            if let Some((namespace, name)) = template.split_once('/') {
                in_use.insert(kinds::CLUSTER_TEMPLATE.id(namespace, name));
            }
        }
    }
    in_use
}
