//! `regionalDR`, as the Validated Patterns charts read it: pairs of clusters that stand in for each
//! other. Each pair becomes a group, or joins the one of its name.

use super::keys::{self, GROUPS_KEY, IMPORTED_KEY};
use crate::{
    schema::Review,
    text::near_miss,
    yaml::{Content, Node},
};

pub const KEY: &str = "regionalDR";
const OVERRIDES: &str = "clusterOverrides";
/// What the chart reads of a file's top level, for its clusters.
pub const KEYS: [&str; 5] = [KEY, OVERRIDES, "byoc", "global", "submariner"];
/// The chart reads others too, for the replication of storage.
const OF_A_PAIR: [&str; 3] = ["name", "clusters", "globalnetEnabled"];
const ROLES: [&str; 2] = ["primary", "secondary"];

/// Adds the pairs to the groups of `root`, which are in shape.
pub fn add_groups(root: &mut Node, review: &mut Review) {
    let Some(pairs) = root.remove(KEY).filter(|it| !it.is_null()) else {
        if root.has(OVERRIDES) {
            let remedy =
                format!("Pass the file with `{KEY}` too, which may be the chart's values.yaml.");
            review.notice(
                root.origin_of(OVERRIDES),
                format!("`{OVERRIDES}` has nothing to override"),
                remedy,
            );
        }
        return;
    };
    let pairs = match pairs.content {
        Content::List(pairs) => pairs,
        _ => vec![pairs],
    };
    let mut groups = root.list(GROUPS_KEY).to_vec();
    for (index, pair) in pairs.iter().enumerate() {
        let overrides = root.at(OVERRIDES).filter(|_| index == 0);
        let mut own = Node::list_of(group(pair, overrides, root, review));
        keys::GROUPS.conform(&mut own, KEY, review);
        for group in own.items() {
            match groups
                .iter_mut()
                .find(|it| it.text("name") == group.text("name"))
            {
                Some(stated) => join(stated, group),
                None => groups.push(group.clone()),
            }
        }
        review.notice(
            &pair.origin,
            "this pair gets its clusters, their set and Submariner, and no storage replication",
            "That stays the job of the regional DR chart.",
        );
    }
    let origin = root.origin_of(GROUPS_KEY).clone();
    root.set(
        GROUPS_KEY,
        Node {
            origin,
            content: Content::List(groups),
        },
    );
}

fn group(pair: &Node, overrides: Option<&Node>, root: &Node, review: &mut Review) -> Node {
    let origin = &pair.origin;
    review.require(
        pair,
        "name",
        "Name the pair. It is also the name of its set.",
    );
    for field in pair.fields() {
        if let Some(meant) = near_miss(&field.key, OF_A_PAIR).filter(|it| *it != field.key) {
            review.error(
                &field.node.origin,
                format!("`{}` is not a key of a pair", field.key),
                format!("Did you mean `{meant}`?"),
            );
        }
    }
    let is_brought = root.flag("byoc") == Some(true);
    let mut clusters = Vec::new();
    for role in ROLES {
        let path = format!("clusters.{role}");
        review.require(pair, &path, "A pair has a primary and a secondary cluster.");
        let Some(mut cluster) = pair.at(&path).cloned() else {
            continue;
        };
        let is_partial = !cluster.has("install_config");
        if let Some(over) = overrides.and_then(|it| it.at(role)) {
            cluster.merge(over.clone());
        }
        if is_partial && !is_brought {
            review.error(
                pair.origin_of(&path),
                format!("the {role} cluster has no `install_config`, and would get the chart's own"),
                format!("Pass the chart's values.yaml with -f, and state only what differs, under `{OVERRIDES}`."),
            );
            continue;
        }
        clusters.push(entry(cluster, root, is_brought, review));
    }
    let mut group = Node::map(origin, pair.at("name").map(|name| ("name", name.clone())));
    let section = if is_brought {
        IMPORTED_KEY
    } else {
        "clusterDeployments"
    };
    group.set(
        section,
        Node {
            origin: origin.clone(),
            content: Content::List(clusters),
        },
    );
    group.default_at(&["clusterSelector", "matchLabels", "purpose"], &KEY.into());
    group.default_at(&["submariner", "enabled"], &true.into());
    for (key, stated) in [
        ("globalnet", pair.at("globalnetEnabled")),
        ("instanceType", root.at("submariner.instanceType")),
    ] {
        if let Some(stated) = stated {
            group.map_at(&["submariner"]).set(key, stated.clone());
        }
    }
    group
}

/// With `is_brought`, someone else has built it.
fn entry(mut cluster: Node, root: &Node, is_brought: bool, review: &mut Review) -> Node {
    review.require(&cluster, "name", "Name the cluster.");
    if let Some(group) = cluster.remove("clusterGroup") {
        cluster.map_at(&["labels"]).set("clusterGroup", group);
    }
    cluster.default_at(&["labels", "purpose"], &KEY.into());
    if is_brought {
        cluster.retain(|key, _| ["name", "labels"].contains(&key));
        return cluster;
    } else if let Some(name) = cluster.at("name").cloned() {
        cluster.set("clusterName", name);
    }
    fill_in_domain(cluster.map_at(&["install_config"]), root, review);
    cluster
}

/// In place of a domain, the chart has a template for that of the hub.
fn fill_in_domain(config: &mut Node, root: &Node, review: &mut Review) {
    const HUBS: &str = "global.clusterDomain";
    if config
        .text("baseDomain")
        .is_some_and(|it| !it.contains(HUBS))
    {
        return;
    }
    match root.text(HUBS).and_then(|it| it.split_once('.')) {
        Some((_, domain)) => config.set("baseDomain", Node::new_text(root.origin_of(HUBS), domain)),
        None => {
            let problem = format!("`baseDomain` comes from `{HUBS}`, which no file states");
            review.error(
                config.origin_of("baseDomain"),
                problem,
                "State one of the two.",
            );
            config.set(
                "baseDomain",
                Node::new_text(&config.origin, "unstated.invalid"),
            );
        }
    }
}

/// The group keeps what it states itself, and how it selects its clusters.
fn join(stated: &mut Node, pair: &Node) {
    for field in pair
        .fields()
        .iter()
        .filter(|it| it.key != "clusterSelector")
    {
        match stated.get_mut(&field.key) {
            Some(Node {
                content: Content::List(own),
                ..
            }) => own.extend_from_slice(field.node.items()),
            Some(own) if !own.is_null() => own.inherit(&field.node),
            _ => stated.set(&field.key, field.node.clone()),
        }
    }
}
