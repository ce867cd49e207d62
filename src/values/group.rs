//! One group of the values file, and the names that groups must not share.

use std::collections::HashMap;

use super::{
    entry::{
        Section, {self},
    },
    keys,
};
use crate::{
    api::{
        Labels,
        labels::{
            is_dns_label, {self},
        },
        ocm::{
            GroupStrategy, {self},
        },
        selector::{Operator, Requirement, Selector},
    },
    cluster::{Entry, Form, Group, Submariner},
    error::{Finding, Origin},
    placement,
    schema::Review,
    templates::Catalog,
    yaml::{Content, Node},
};

pub const SECTIONS: [(&str, Section); 3] = [
    ("clusterDeployments", Section::Deployments),
    ("clusterPools", Section::Pools),
    ("hostedClusters", Section::Hosted),
];

const GROUP_LABEL: &str = "clusterGroup";
/// Leaves room for `-broker`.
const LONGEST_NAME: usize = 56;

pub fn read(
    node: &Node,
    declared: bool,
    templates: &Catalog,
    review: &mut Review,
) -> Option<Group> {
    review.require(node, "name", "Give the group a name.");
    let name = node.text("name")?;
    let remedy = format!("Use at most {LONGEST_NAME} lower-case letters, digits and dashes.");
    review.check(
        node,
        "name",
        |name| is_dns_label(name) && name.len() <= LONGEST_NAME,
        &remedy,
    );
    review.check(
        node,
        "namespace",
        is_dns_label,
        "Use at most 63 lower-case letters, digits and dashes.",
    );
    let stated_labels = stated_labels(node, name, review);
    let mut group = Group {
        name: name.into(),
        origin: node.origin_of("name").clone(),
        namespace: node
            .text("namespace")
            .map_or_else(|| format!("{name}-fleet"), Into::into),
        selector: selector(node, name, &stated_labels, review),
        decision_strategy: node
            .at("decisionStrategy")
            .map(|strategy| decision_strategy(strategy.clone(), review)),
        submariner: node
            .at("submariner")
            .filter(|mesh| mesh.flag("enabled") == Some(true))
            .map(|mesh| submariner(mesh, review)),
        entries: Vec::new(),
        declared,
    };
    let items = SECTIONS
        .into_iter()
        .flat_map(|(key, section)| node.list(key).iter().map(move |item| (item, section)));
    let entries = review.each(items.collect::<Vec<_>>(), |(item, section), review| {
        let (mut entry, settings) = entry::read(item, section, node, templates, review)?;
        entry.labels = cluster_labels(
            &group,
            &entry,
            [
                &stated_labels,
                &self::stated_labels(&settings, name, review),
            ],
        );
        if declared {
            check_selected(&group, &entry, node.origin_of("clusterSelector"), review);
        }
        Some(entry)
    });
    group.entries.extend(entries.into_iter().flatten());
    group.entries.sort_by(|a, b| a.name.cmp(&b.name));
    if name == ocm::GLOBAL_SET && !group.entries.is_empty() {
        review.error(
            &group.origin,
            "the set `global` holds every cluster, and none can join it",
            "Rename the group.",
        );
    }
    if group
        .submariner
        .as_ref()
        .is_some_and(|mesh| mesh.globalnet == Some(false))
    {
        review
            .errors
            .extend(group.overlap_finding("or drop `globalnet: false`"));
    }
    Some(group)
}

/// The labels of a group or an entry, under any of their names.
fn stated_labels(node: &Node, group: &str, review: &mut Review) -> Labels {
    let keys = keys::LABEL_SYNONYMS.into_iter().chain(["labels"]);
    let mut all = Node::map(
        &node.origin,
        keys.filter_map(|key| Some((key, node.at(key)?.clone()))),
    );
    keys::LABEL_SYNONYMS
        .iter()
        .for_each(|synonym| review.unify(&mut all, "labels", synonym));
    let mut stated = Labels::new();
    for field in all.get("labels").map_or(&[][..], Node::fields) {
        let (key, value, origin) = (
            &field.key,
            field.node.as_text().unwrap_or_default(),
            &field.node.origin,
        );
        if !labels::is_label_key(key) || !labels::is_label_value(value) {
            let remedy = "A label's name and value have at most 63 letters, digits and `-_.`, with a letter or digit at each end.";
            review.error(origin, format!("`{key}: {value}` is not a label"), remedy);
        } else if key.starts_with("acm-provision.io/")
            || (key == labels::CLUSTER_SET && value != group)
        {
            review.error(
                origin,
                format!("the label `{key}` is set for you"),
                "Drop it. A cluster's set is its group.",
            );
        }
        stated.insert(key.clone(), value.into());
    }
    stated
}

/// As in the chart: the stated selector, else the labels or the group's name, without the hub itself.
fn selector(node: &Node, name: &str, stated_labels: &Labels, review: &mut Review) -> Selector {
    let Some(stated) = node
        .at("clusterSelector")
        .filter(|selector| !selector.fields().is_empty())
    else {
        let match_labels = if stated_labels.is_empty() {
            [(GROUP_LABEL.into(), name.into())].into()
        } else {
            stated_labels.clone()
        };
        let not_the_hub = Requirement {
            key: labels::LOCAL_CLUSTER.into(),
            operator: Operator::NotIn,
            values: vec!["true".into()],
        };
        return Selector {
            match_labels,
            match_expressions: vec![not_the_hub],
        };
    };
    for expression in stated.list("matchExpressions") {
        ["key", "operator"].iter().for_each(|key| {
            review.require(
                expression,
                key,
                "Each expression has a key and an operator.",
            )
        });
    }
    let selector: Selector = serde_json::from_value(stated.to_json()).unwrap_or_default();
    if let Err(problem) = selector.check() {
        review.error(
            &stated.origin,
            problem,
            "Write it as a Kubernetes label selector.",
        );
    }
    selector
}

/// ACM writes these once the cluster runs.
fn is_set_by_acm(key: &str) -> bool {
    key.starts_with(labels::OPENSHIFT_VERSION)
        || key == "clusterID"
        || key.starts_with("feature.open-cluster-management.io/")
}

/// What the selector asks for gives way to facts, and facts to what the user states.
fn cluster_labels(group: &Group, entry: &Entry, stated: [&Labels; 2]) -> Labels {
    let mut all = Labels::from([(GROUP_LABEL.into(), group.name.clone())]);
    all.extend(
        group
            .selector
            .match_labels
            .clone()
            .into_iter()
            .filter(|(key, _)| !is_set_by_acm(key)),
    );
    let region = entry
        .platform()
        .text("region")
        .or(entry.platform().text("location"));
    let name = entry.pool().is_none().then_some(entry.name.as_str());
    let facts = [
        ("vendor", Some("OpenShift")),
        ("cloud", Some(entry.cloud.label)),
        ("region", region),
        ("name", name),
    ];
    all.extend(
        facts
            .into_iter()
            .filter_map(|(key, value)| Some((key.into(), value?.into()))),
    );
    all.extend(stated.into_iter().flat_map(Labels::clone));
    all.retain(|key, _| key != labels::CLUSTER_SET && key != labels::LOCAL_CLUSTER);
    all
}

fn check_selected(group: &Group, entry: &Entry, selector_origin: &Origin, review: &mut Review) {
    let mut labels = entry.labels.clone();
    labels.insert(labels::CLUSTER_SET.into(), group.name.clone());
    let mut requirements = group
        .selector
        .requirements()
        .filter(|requirement| !is_set_by_acm(&requirement.key));
    if let Some(unmet) = requirements.find(|requirement| !requirement.matches(&labels)) {
        let has = labels
            .get(&unmet.key)
            .map_or(format!("no `{}` label", unmet.key), |value| {
                format!("`{}={value}`", unmet.key)
            });
        let problem = format!(
            "the group's selector would miss its own `{}`: it asks for `{unmet}`, and that has {has}",
            entry.name
        );
        review.error(
            selector_origin,
            problem,
            "Make `acmlabels` and `clusterSelector` agree.",
        );
    }
}

fn decision_strategy(mut strategy: Node, review: &mut Review) -> serde_json::Value {
    // OCM takes a quoted number for a broken percentage.
    let size = strategy
        .get_mut("groupStrategy")
        .and_then(|groups| groups.get_mut("clustersPerDecisionGroup"));
    if let Some((size, number)) = size.and_then(|size| {
        size.as_text()?
            .parse::<u32>()
            .ok()
            .map(|number| (size, number))
    }) {
        size.content = Content::Bare(number.to_string());
    }
    if let Some(groups) = strategy.at("groupStrategy") {
        let known = review.errors.len();
        for named in groups.list("decisionGroups") {
            review.require(named, "groupName", "Name the decision group.");
            let valid = |name: &str| name.len() >= 2 && labels::is_label_value(name);
            review.check(
                named,
                "groupName",
                valid,
                "Use 2 to 63 letters, digits and `-_.`.",
            );
            if named.get("groupClusterSelector").is_none() {
                review.require(
                    named,
                    "groupClusterSelector",
                    "Say which clusters it takes; `{}` takes all that remain.",
                );
            }
        }
        let parsed = serde_json::from_value::<GroupStrategy>(groups.to_json())
            .map_err(|error| error.to_string());
        if let Err(problem) = parsed.and_then(|parsed| placement::check_strategy(&parsed))
            && review.errors.len() == known
        {
            review.error(&groups.origin, problem, "Write it as in a Placement.");
        }
    }
    strategy.to_json()
}

fn submariner(mesh: &Node, review: &mut Review) -> Submariner {
    review.check(
        mesh,
        "gateways",
        |gateways| gateways != "0",
        "A cluster needs at least one gateway.",
    );
    Submariner {
        origin: mesh.origin_of("globalnet").clone(),
        globalnet: mesh.flag("globalnet"),
        gateways: mesh.number("gateways").unwrap_or(1),
        instance_type: mesh.text("instanceType").map(Into::into),
    }
}

impl Group {
    /// Why its mesh cannot work without Globalnet, if it cannot.
    pub fn overlap_finding(&self, other_remedy: &str) -> Option<Finding> {
        let (a, b, range) = self.overlap()?;
        let who = if a.name == b.name {
            format!("the clusters of pool `{}`", a.name)
        } else {
            format!("`{}` and `{}`", a.name, b.name)
        };
        Some(self.submariner.as_ref()?.origin.finding(
            format!("{who} overlap on {range}, which Submariner cannot route without Globalnet"),
            format!("Give each member its own clusterNetwork and serviceNetwork, {other_remedy}."),
        ))
    }
}

pub fn check_names(groups: &[Group], review: &mut Review) {
    let mut taken = HashMap::<(&str, &str), &Origin>::new();
    let mut take = |space, name, origin, remedy: &str| {
        let earlier = taken.insert((space, name), origin);
        earlier
            .inspect(|earlier| {
                review.error(
                    origin,
                    format!("the {space} `{name}` is taken at {earlier}"),
                    remedy,
                )
            })
            .is_none()
    };
    for group in groups {
        if take(
            "group name",
            &*group.name,
            &group.origin,
            "Merge the two groups, or rename one.",
        ) {
            take(
                "namespace",
                &group.namespace,
                &group.origin,
                "Give each group its own: a set's admins get rights in it.",
            );
        }
        for entry in &group.entries {
            if take(
                "name",
                &entry.name,
                &entry.origin,
                "Rename one of the two entries.",
            ) && !matches!(entry.form, Form::Pool(_))
            {
                take(
                    "namespace",
                    &entry.name,
                    &entry.origin,
                    "A cluster's namespace goes with the cluster: rename one of the two.",
                );
            }
            for (claim, origin) in entry.pool().iter().flat_map(|pool| &pool.claims) {
                take(
                    "claim",
                    claim,
                    origin,
                    "Claim names are lower-cased and leave out the pool: rename one of the two.",
                );
            }
        }
    }
}
