//! Values files to a [`Fleet`].

pub mod credential;
mod entry;
mod group;
mod hosted;
pub mod install_config;
pub mod keys;
mod network;
pub mod tanzu;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use crate::schema::Review;
pub use entry::are_public_keys;
use keys::{GROUPS_KEY, ROOT_KEY};
use serde_json::Value;

use crate::{
    api::{labels, templates::Topology},
    cluster::{Fleet, Store},
    error::Origin,
    templates::Catalog,
    text::near_miss,
    yaml::{
        Content, Node, {self},
    },
};

/// The parts of the values files that we read, layered and in shape.
#[derive(Clone)]
pub struct Values {
    root: Node,
    /// Whether the groups come from a file; see [`crate::cluster::Group::declared`].
    declared: bool,
}

/// What the values say about installing ACM.
#[derive(Default)]
pub struct AcmSettings {
    pub hub_spec: Option<Value>,
    pub engine_subscription: Option<Value>,
    pub channel: Option<String>,
    pub source: Option<String>,
    /// HyperShift comes some time after the rest.
    pub needs_hosted_clusters: bool,
}

impl Values {
    pub fn load(files: &[PathBuf], review: &mut Review) -> Option<Self> {
        let (mut layers, known) = (Vec::new(), review.errors.len());
        for file in files {
            match yaml::read(file) {
                Ok(documents) => layers.extend(documents),
                Err(finding) => review.errors.push(finding),
            }
        }
        // Without one layer, the others would give errors that are none.
        (review.errors.len() == known)
            .then(|| Self::layered(layers, &Origin::whole(files.first()?.display()), review))?
    }

    pub fn layered(layers: Vec<Node>, first: &Origin, review: &mut Review) -> Option<Self> {
        let known = review.errors.len();
        let mut root = Node::map(first, []);
        let mut start = None;
        for layer in layers {
            start.get_or_insert(layer.origin.clone());
            root.merge(relevant_part(layer, review));
        }
        let Some(groups) = root.get_mut(GROUPS_KEY) else {
            if review.errors.len() == known {
                let remedy = format!(
                    "Pass a values-hub.yaml: it has `{GROUPS_KEY}` under `{ROOT_KEY}`, or at the top."
                );
                review.error(
                    &start.unwrap_or(first.at(1)),
                    format!("there is no `{GROUPS_KEY}` section"),
                    remedy,
                );
            }
            return None;
        };
        if !groups.is_null() {
            keys::GROUPS.conform(groups, GROUPS_KEY, review);
        }
        for (key, shape) in [("secretStore", keys::STORE), ("acm", keys::ACM)] {
            if let Some(node) = root.get_mut(key).filter(|node| !node.is_null()) {
                shape.conform(node, key, review);
            }
        }
        review.check(
            &root,
            "secretStore.name",
            labels::is_dns_name,
            "Name the store as `kubectl get` shows it.",
        );
        Some(Self {
            root,
            declared: true,
        })
    }

    /// One cluster that goes into `set`, from flags or another format.
    pub fn single(set: &str, topology: Topology, entry: Node, review: &mut Review) -> Option<Self> {
        let section = if topology == Topology::Hosted {
            "hostedClusters"
        } else {
            "clusterDeployments"
        };
        let origin = entry.origin.clone();
        let list = |item| Node {
            origin: origin.clone(),
            content: Content::List(vec![item]),
        };
        let group = Node::map(
            &origin,
            [
                ("name", Node::new_text(&origin, set)),
                (section, list(entry)),
            ],
        );
        let values = Self::layered(
            vec![Node::map(&origin, [(GROUPS_KEY, list(group))])],
            &origin,
            review,
        )?;
        Some(Self {
            declared: false,
            ..values
        })
    }

    pub fn names_templates(&self) -> bool {
        let entries = self
            .root
            .list(GROUPS_KEY)
            .iter()
            .flat_map(|group| group::SECTIONS.map(|(key, _)| group.list(key)));
        entries
            .flatten()
            .any(|entry| entry.text("template").is_some())
    }

    pub fn acm(&self) -> AcmSettings {
        let stated = |path| {
            self.root
                .at(path)
                .filter(|node| !node.fields().is_empty())
                .map(Node::to_json)
        };
        AcmSettings {
            needs_hosted_clusters: self
                .root
                .list(GROUPS_KEY)
                .iter()
                .any(|group| !group.list("hostedClusters").is_empty()),
            hub_spec: stated("acm.mch_spec"),
            engine_subscription: stated("acm.mce_operator"),
            channel: self.root.text("subscription.channel").map(Into::into),
            source: self.root.text("subscription.source").map(Into::into),
        }
    }

    pub fn fleet(&self, templates: &Catalog, review: &mut Review) -> Fleet {
        let default = Store::default();
        let store = Store {
            name: self
                .root
                .text("secretStore.name")
                .map_or(default.name, Into::into),
            kind: self
                .root
                .text("secretStore.kind")
                .map_or(default.kind, Into::into),
        };
        let groups = review.each(self.root.list(GROUPS_KEY), |node, review| {
            group::read(node, self.declared, templates, review)
        });
        let mut groups: Vec<_> = groups.into_iter().flatten().collect();
        group::check_names(&groups, review);
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        Fleet { groups, store }
    }
}

/// Of one file: the groups, wherever it has them, the store, and ACM's settings.
fn relevant_part(mut file: Node, review: &mut Review) -> Node {
    let mut part = Node::map(&file.origin, []);
    if !file.is_map() {
        review.error(
            &file.origin,
            "a values file must be a map",
            format!("Put its groups under `{GROUPS_KEY}:`."),
        );
        return part;
    }
    check_keys(&file, &[ROOT_KEY, GROUPS_KEY, "secretStore"], review);
    let mut chart = file.remove(ROOT_KEY).unwrap_or_else(|| part.clone());
    check_keys(&chart, &[GROUPS_KEY], review);
    match (chart.remove(GROUPS_KEY), file.remove(GROUPS_KEY)) {
        (Some(nested), Some(top)) if !nested.is_null() => {
            let problem = format!(
                "`{GROUPS_KEY}` is here, and under `{ROOT_KEY}` at line {}",
                nested.origin.line
            );
            review.error(&top.origin, problem, "Keep one of the two.");
        }
        (nested, top) => top
            .or(nested)
            .into_iter()
            .for_each(|groups| part.set(GROUPS_KEY, groups)),
    }
    for key in ["secretStore", "acm"] {
        file.remove(key)
            .into_iter()
            .for_each(|node| part.set(key, node));
    }
    let subscriptions = chart.get("subscriptions").into_iter();
    let mut subscriptions = subscriptions.flat_map(|all| {
        all.fields()
            .iter()
            .map(|field| &field.node)
            .chain(all.items())
    });
    if let Some(acm) =
        subscriptions.find(|node| node.text("name") == Some("advanced-cluster-management"))
    {
        part.set("subscription", acm.clone());
    }
    review.repeated_keys_below(&file);
    review.repeated_keys_below(&chart);
    part
}

/// Most keys at this level are other charts', so only what is almost ours is a mistake.
fn check_keys(map: &Node, ours: &[&'static str], review: &mut Review) {
    for field in map.fields() {
        let (key, origin) = (&field.key, &field.node.origin);
        let holds_groups = field.node.get(GROUPS_KEY).is_some() && ours.contains(&ROOT_KEY);
        match near_miss(key, ours.iter().copied()) {
            Some(exact) if exact == key => review.repeated_keys(std::slice::from_ref(field)),
            Some(meant) => review.error(
                origin,
                format!("`{key}` is not a key that we read"),
                format!("Did you mean `{meant}`?"),
            ),
            None if holds_groups => {
                review.error(
                    origin,
                    format!("`{GROUPS_KEY}` is under `{key}`"),
                    format!("Put it under `{ROOT_KEY}`, or at the top."),
                );
            }
            None if group::SECTIONS.iter().any(|(section, _)| section == key) => {
                review.error(
                    origin,
                    format!("`{key}` is outside any group"),
                    format!("Indent it under a group of `{GROUPS_KEY}`."),
                );
            }
            None => {}
        }
    }
}
