//! Several values files as one.

use std::{path::PathBuf, sync::Arc};

use serde_json::Value;

use super::{
    defaults::ClusterDefaults,
    file, group,
    inherited::Sources,
    install_manifests::Files,
    keys,
    keys::{DEFAULTS_KEY, GROUPS_KEY, ROOT_KEY},
    names, regional_dr, subscription,
    subscription::Subscription,
};
use crate::{
    api::{labels, templates::Topology},
    cluster::{Fleet, FleetName, KeptDefaults, Store},
    error::{Finding, Origin},
    schema::Review,
    templates::Catalog,
    yaml::Node,
};

/// The parts of the values files that we read, layered and in shape.
#[derive(Clone)]
pub struct Values {
    root: Node,
    name: Option<FleetName>,
    defaults: Option<ClusterDefaults>,
    files: Arc<Files>,
    /// Whether the groups come from a file; see [`crate::cluster::Group::declared`].
    declared: bool,
}

/// What the values say about installing ACM.
#[derive(Default)]
pub struct AcmSettings {
    pub hub_spec: Option<Value>,
    pub engine_subscription: Option<Value>,
    pub subscription: Subscription,
    /// HyperShift comes some time after the rest.
    pub needs_hosted_clusters: bool,
}

impl Values {
    pub fn load(files: &[PathBuf], review: &mut Review) -> Option<Self> {
        let (mut layers, known) = (Vec::new(), review.errors.len());
        for path in files {
            match file::documents(path) {
                Ok(documents) => layers.extend(documents),
                Err(finding) => review.errors.push(finding),
            }
        }
        // Without one layer, the others would give errors that are none.
        if review.errors.len() > known {
            return None;
        }
        Self::layered(layers, &Origin::whole(files.first()?.display()), review)
    }

    pub fn layered(layers: Vec<Node>, first: &Origin, review: &mut Review) -> Option<Self> {
        let known = review.errors.len();
        let mut root = Node::map(first, []);
        let start = layers
            .first()
            .map_or(first.at(1), |layer| layer.origin.clone());
        let mut name = None;
        for layer in layers {
            let mut part = file::relevant_part(layer, review);
            file::take_fleet_name(&mut part, &mut name, review);
            root.merge(part);
        }
        if root.has(regional_dr::KEY) {
            root.default_at(&[GROUPS_KEY], &Value::Null);
        }
        let Some(groups) = root.get_mut(GROUPS_KEY) else {
            if review.errors.len() == known {
                let remedy = format!(
                    "Pass a values-hub.yaml: it has `{GROUPS_KEY}` under `{ROOT_KEY}`, or at the top."
                );
                review.error(
                    &start,
                    format!("there is no `{GROUPS_KEY}` section"),
                    remedy,
                );
            }
            return None;
        };
        if !groups.is_null() {
            keys::GROUPS.conform(groups, GROUPS_KEY, review);
        }
        regional_dr::add_groups(&mut root, review);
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
            defaults: ClusterDefaults::of(&root, review),
            files: Arc::default(),
            root,
            name,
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
        let group = Node::map(
            &origin,
            [
                ("name", Node::new_text(&origin, set)),
                (section, Node::list_of(entry)),
            ],
        );
        let values = Self::layered(
            vec![Node::map(&origin, [(GROUPS_KEY, Node::list_of(group))])],
            &origin,
            review,
        )?;
        Some(Self {
            declared: false,
            ..values
        })
    }

    fn entries(&self) -> impl Iterator<Item = &Node> {
        let groups = self.root.list(GROUPS_KEY).iter();
        let sections = groups.flat_map(|group| group::SECTIONS.map(|(key, _)| group.list(key)));
        sections.flatten()
    }

    pub fn names_templates(&self) -> bool {
        let holders = self.root.list(GROUPS_KEY).iter().chain([&self.root]);
        let defaults = holders
            .filter_map(|it| it.at(DEFAULTS_KEY))
            .flat_map(|it| it.items().iter().chain([it]));
        self.entries()
            .chain(defaults)
            .any(|entry| entry.has("template"))
    }

    /// The notice for values that list no cluster.
    pub fn why_nothing(&self) -> Option<Finding> {
        let cause = match self.root.list(GROUPS_KEY) {
            _ if self.entries().next().is_some() => return None,
            groups if groups.iter().any(|it| it.has(keys::IMPORTED_KEY)) => return None,
            [] => "there is no group",
            _ => "no group lists one",
        };
        Some(self.root.origin_of(GROUPS_KEY).finding(
            format!("no cluster is provisioned, because {cause}"),
            "A group lists them under `clusterDeployments`, `clusterPools` or `hostedClusters`.",
        ))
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
            subscription: self
                .root
                .at("subscription")
                .map(subscription::read)
                .unwrap_or_default(),
        }
    }

    pub fn fleet(&self, templates: &Catalog, review: &mut Review) -> Fleet {
        self.fleet_keeping(templates, &KeptDefaults::new(), review)
    }

    /// The fleet, in which some entries are completed with the defaults that their clusters were
    /// made with.
    pub fn fleet_keeping(
        &self,
        templates: &Catalog,
        kept: &KeptDefaults,
        review: &mut Review,
    ) -> Fleet {
        let sources = Sources {
            templates,
            kept,
            defaults: self.defaults.as_slice(),
            files: &self.files,
        };
        let groups = review.each(self.root.list(GROUPS_KEY), |node, review| {
            group::read(node, self.declared, sources, review)
        });
        let mut groups: Vec<_> = groups.into_iter().flatten().collect();
        names::check(&groups, review);
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        Fleet {
            name: self.name.clone(),
            groups,
            store: self.store(),
        }
    }

    fn store(&self) -> Store {
        let default = Store::default();
        let stated = |path| self.root.text(path).map(String::from);
        Store {
            name: stated("secretStore.name").unwrap_or(default.name),
            kind: stated("secretStore.kind").unwrap_or(default.kind),
        }
    }
}
