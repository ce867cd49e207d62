//! One group of the values file.

use super::{
    defaults::ClusterDefaults, entry, inherited::Sources, keys, patches, section::Section,
};
use crate::{
    api::{
        Labels, labels,
        labels::is_dns_label,
        ocm,
        ocm::GroupStrategy,
        selector::{Operator, Requirement, Selector},
    },
    cluster::{Entry, Group, Imported, Submariner},
    error::Origin,
    placement,
    schema::Review,
    yaml::{Content, Node},
};

pub const SECTIONS: [(&str, Section); 3] = [
    ("clusterDeployments", Section::Deployments),
    ("clusterPools", Section::Pools),
    ("hostedClusters", Section::Hosted),
];

/// Leaves room for `-broker`.
const LONGEST_NAME: usize = 56;

pub fn read(node: &Node, declared: bool, sources: Sources, review: &mut Review) -> Option<Group> {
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
        imported: Vec::new(),
        argo_namespace: argo_namespace(node, review),
        helm_overrides: node
            .has("helmOverrides")
            .then(|| node.origin_of("helmOverrides").clone()),
        declared,
    };
    let of_fleet = sources
        .defaults
        .iter()
        .map(|it| it.clone().under_group(node, stated_labels.keys()));
    let defaults: Vec<_> = ClusterDefaults::of(node, review)
        .into_iter()
        .chain(of_fleet)
        .collect();
    let sources = Sources {
        defaults: &defaults,
        ..sources
    };
    let items = SECTIONS
        .into_iter()
        .flat_map(|(key, section)| node.list(key).iter().map(move |item| (item, section)));
    let entries = review.each(items.collect::<Vec<_>>(), |(item, section), review| {
        let (mut entry, own) = entry::read(item, section, node, sources, review)?;
        let own = checked_labels(own.as_ref(), name, review);
        entry.labels = cluster_labels(&group, facts(&entry), [&stated_labels, &own]);
        patches::check_labels(&entry, review);
        if declared {
            check_selected(
                &group,
                (&entry.name, &entry.labels),
                node.origin_of("clusterSelector"),
                review,
            );
        }
        Some(entry)
    });
    group.entries.extend(entries.into_iter().flatten());
    group.entries.sort_by(|a, b| a.name.cmp(&b.name));
    for item in node.list(keys::IMPORTED_KEY) {
        let imported = imported(item, &group, &stated_labels, &defaults, review);
        group.imported.extend(imported);
    }
    if name == ocm::GLOBAL_SET && !group.is_empty() {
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

fn argo_namespace(group: &Node, review: &mut Review) -> Option<String> {
    let (gitops, remedy) = (
        group.get("gitops")?,
        "Name the namespace of Argo CD, such as openshift-gitops.",
    );
    review.require(gitops, "argoNamespace", remedy);
    review.check(gitops, "argoNamespace", is_dns_label, remedy);
    gitops.text("argoNamespace").map(Into::into)
}

fn imported(
    item: &Node,
    group: &Group,
    of_group: &Labels,
    defaults: &[ClusterDefaults],
    review: &mut Review,
) -> Option<Imported> {
    let remedy = "Name it as `status` shows it.";
    review.require(item, "name", remedy);
    review.check(item, "name", is_dns_label, remedy);
    let mut own = Labels::new();
    for layer in defaults
        .iter()
        .rev()
        .map(|it| it.for_section(Section::Deployments))
        .chain([item])
    {
        own.extend(stated_labels(layer, &group.name, review));
    }
    Some(Imported {
        name: item.text("name")?.into(),
        origin: item.origin_of("name").clone(),
        labels: cluster_labels(group, Labels::new(), [of_group, &own]),
    })
}

/// The labels of a group or an entry, under any of their names.
fn stated_labels(node: &Node, group: &str, review: &mut Review) -> Labels {
    let keys = keys::LABEL_SYNONYMS.into_iter().chain(["labels"]);
    let mut all = Node::map(
        &node.origin,
        keys.filter_map(|key| Some((key, node.at(key)?.clone()))),
    );
    for synonym in keys::LABEL_SYNONYMS {
        review.unify(&mut all, "labels", synonym);
    }
    checked_labels(all.get("labels"), group, review)
}

fn checked_labels(map: Option<&Node>, group: &str, review: &mut Review) -> Labels {
    let mut stated = Labels::new();
    for field in map.map_or(&[][..], Node::fields) {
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
        } else if key == "name" || labels::is_set_by_acm(key) {
            review.notice(
                origin,
                format!(
                    "ACM sets the label `{key}` itself, so no cluster gets this value from here"
                ),
                "Drop it, or choose another key.",
            );
        }
        // We know both, and ACM would replace the request with its answer at each apply.
        let asks_acm = matches!(key.as_str(), "cloud" | "vendor") && value == labels::AUTO_DETECT;
        if !asks_acm && key != "name" {
            stated.insert(key.clone(), value.into());
        }
    }
    stated
}

/// As in the chart: the stated selector, else the labels or the group's name, without the hub
/// itself.
fn selector(node: &Node, name: &str, stated_labels: &Labels, review: &mut Review) -> Selector {
    let Some(stated) = node
        .at("clusterSelector")
        .filter(|selector| !selector.fields().is_empty())
    else {
        let match_labels = if stated_labels.is_empty() {
            [(labels::CLUSTER_GROUP.into(), name.into())].into()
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
        for key in ["key", "operator"] {
            review.require(
                expression,
                key,
                "Each expression has a key and an operator.",
            );
        }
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

/// The labels that follow from what an entry is.
fn facts(entry: &Entry) -> Labels {
    let name = entry.pool().is_none().then_some(entry.name.as_str());
    let facts = [
        ("vendor", Some("OpenShift")),
        ("cloud", Some(entry.cloud.label)),
        ("region", entry.region()),
        ("name", name),
    ];
    facts
        .into_iter()
        .filter_map(|(key, value)| Some((key.into(), value?.into())))
        .collect()
}

/// What the selector asks for gives way to facts, and facts to what the user states.
fn cluster_labels(group: &Group, facts: Labels, stated: [&Labels; 2]) -> Labels {
    let mut all = Labels::from([(labels::CLUSTER_GROUP.into(), group.name.clone())]);
    all.extend(group.selector.match_labels.clone());
    all.extend(facts);
    all.extend(stated.into_iter().flat_map(Labels::clone));
    all.retain(|key, _| {
        key != labels::CLUSTER_SET && key != labels::LOCAL_CLUSTER && !labels::is_set_by_acm(key)
    });
    all
}

fn check_selected(
    group: &Group,
    (name, labels): (&str, &Labels),
    selector_origin: &Origin,
    review: &mut Review,
) {
    let mut labels = labels.clone();
    labels.insert(labels::CLUSTER_SET.into(), group.name.clone());
    let mut requirements = group
        .selector
        .requirements()
        .filter(|requirement| !labels::is_set_by_acm(&requirement.key));
    if let Some(unmet) = requirements.find(|requirement| !requirement.matches(&labels)) {
        let has = labels
            .get(&unmet.key)
            .map_or(format!("no `{}` label", unmet.key), |value| {
                format!("`{}={value}`", unmet.key)
            });
        let problem = format!(
            "the group's selector would miss its own `{name}`: it asks for `{unmet}`, and that has {has}"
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
    if let Some(size) = size
        && let Some(Ok(number)) = size.as_text().map(str::parse::<u32>)
    {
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
