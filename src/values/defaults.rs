//! What an entry gets from `clusterDefaults` and from its template. Each value keeps its own line.

use itertools::Itertools;

use super::{
    bare_metal,
    keys::DEFAULTS_KEY,
    section::{Section, flattened},
};
use crate::{
    platform,
    schema::{Review, shape::Shape},
    yaml::{Content, Node},
};

/// What decides a name.
const NAMES: [&str; 5] = [
    "name",
    "poolName",
    "clusterName",
    "install_config.metadata.name",
    "clusters",
];

/// One `clusterDefaults`, as each kind of entry has its keys.
#[derive(Clone)]
pub struct ClusterDefaults([Node; 3]);

impl ClusterDefaults {
    /// Those that `holder`, a file or a group, states.
    pub fn of(holder: &Node, review: &mut Review) -> Option<Self> {
        let mut stated = holder.at(DEFAULTS_KEY)?.clone();
        for path in NAMES {
            review.forbid(&stated, path, "A name is one entry's own: state it there.");
            stated.remove_at(path);
        }
        let mut found = Review::default();
        let fitted = Section::ALL.map(|section| {
            let mut defaults = stated.clone();
            drop_others_keys(
                &mut defaults,
                section.shape(),
                &Section::ALL.map(Section::shape),
            );
            section
                .shape()
                .conform(&mut defaults, DEFAULTS_KEY, &mut found);
            flattened(defaults, &mut found)
        });
        // Every kind finds the same mistakes, and one of them may know what was meant.
        let errors = found
            .errors
            .into_iter()
            .sorted_by_key(|it| !it.remedy.starts_with("Did you mean"));
        review.errors.extend(errors.unique_by(|it| {
            (
                it.origin.as_ref().map(|at| (at.file, at.line)),
                it.problem.clone(),
            )
        }));
        review.notices.append(&mut found.notices);
        Some(Self(fitted))
    }

    pub fn for_section(&self, section: Section) -> &Node {
        &self.0[section as usize]
    }

    /// The fleet's, without what a group says for itself outside its own.
    pub fn under_group(
        mut self,
        group: &Node,
        labels: impl Iterator<Item: AsRef<str>> + Clone,
    ) -> Self {
        for defaults in &mut self.0 {
            if group.has("credentials") {
                defaults.retain(|key, _| !is_secret_source(key));
            }
            if let Some(own) = defaults.get_mut("labels") {
                own.retain(|key, _| !labels.clone().any(|it| it.as_ref() == key));
            }
        }
        self
    }
}

/// Drops the keys that `own` lacks and one of `all` has. Any other is left, to be reported.
fn drop_others_keys(node: &mut Node, own: Shape, all: &[Shape]) {
    if let Content::List(items) = &mut node.content {
        // A list of entries holds what a map of them would. Any other stands for one map.
        let inner = |shape: Shape| shape.of("").unwrap_or(shape);
        let all = all.iter().copied().map(inner).collect_vec();
        return items
            .iter_mut()
            .for_each(|item| drop_others_keys(item, inner(own), &all));
    }
    node.retain(|key, value| {
        let all = all.iter().filter_map(|shape| shape.of(key)).collect_vec();
        let own = own.of(key);
        if let Some(own) = own {
            drop_others_keys(value, own, &all);
        }
        own.is_some() || all.is_empty()
    });
}

fn is_secret_source(key: &str) -> bool {
    key == "credentials" || key.ends_with("KeyPath")
}

/// The platform of a layer, if it states just one.
pub fn platform_of(layer: &Node) -> Option<&str> {
    Some(
        &layer
            .at("platform")?
            .fields()
            .iter()
            .exactly_one()
            .ok()?
            .key,
    )
}

/// Fills in what the entry leaves out, as far as it suits the entry and its platform.
pub fn inherit(entry: &mut Node, mut layer: Node, platform: Option<&str>) {
    if platform == Some(platform::bare_metal::CLOUD.name) {
        bare_metal::drop_what_it_lacks(&mut layer);
    }
    if entry
        .fields()
        .iter()
        .any(|field| is_secret_source(&field.key))
    {
        let has_credential = entry.has("credentials");
        layer.retain(|key, _| !is_secret_source(key) || (!has_credential && key != "credentials"));
    }
    // The image is that of the layer's own version.
    if entry.has("version")
        && layer.has("version")
        && entry.text("version") != layer.text("version")
    {
        layer.remove("releaseImage");
    }
    keep_platform(&mut layer, platform);
    for key in ["controlPlane", "workers"] {
        if let Some(pool) = layer.get_mut(key) {
            fit_pool(pool, entry.get(key), platform);
        }
    }
    if let Some(pools) = layer.get_mut("machinePools") {
        pools.retain(|name, pool| {
            let own = entry.get("machinePools").and_then(|it| it.get(name));
            // One that is described only for other platforms is not for this entry.
            let is_described = pool
                .at("platform")
                .is_some_and(|it| !it.fields().is_empty());
            fit_pool(pool, own, platform);
            own.is_some()
                || !is_described
                || pool
                    .at("platform")
                    .is_some_and(|it| !it.fields().is_empty())
        });
    }
    entry.inherit(&layer);
}

fn keep_platform(holder: &mut Node, platform: Option<&str>) {
    if let (Some(platforms), Some(platform)) = (holder.get_mut("platform"), platform) {
        platforms.retain(|name, _| name == platform);
    }
}

/// A pool has a count or autoscales, so whichever the entry states replaces both.
fn fit_pool(pool: &mut Node, own: Option<&Node>, platform: Option<&str>) {
    keep_platform(pool, platform);
    for (stated, other) in [("replicas", "autoscaling"), ("autoscaling", "replicas")] {
        if own.is_some_and(|own| own.has(stated)) {
            pool.remove(other);
        }
    }
}
