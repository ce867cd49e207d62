//! The lists of entries that a group has, and the one form that every entry is brought to.

use super::{install_config, keys};
use crate::{
    api::templates::Topology,
    schema::{Review, shape::Shape},
    yaml::{Content, Node},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Deployments,
    Pools,
    Hosted,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Deployments, Self::Pools, Self::Hosted];

    pub fn shape(self) -> Shape {
        match self {
            Self::Deployments => keys::DEPLOYMENT,
            Self::Pools => keys::POOL,
            Self::Hosted => keys::HOSTED,
        }
    }

    pub fn topology(self) -> Topology {
        if self == Self::Hosted {
            Topology::Hosted
        } else {
            Topology::Standalone
        }
    }
}

/// One spelling for each setting, wherever and however the entry states it.
pub fn flattened(mut node: Node, review: &mut Review) -> Node {
    review.unify(&mut node, "version", "openshiftVersion");
    for synonym in keys::LABEL_SYNONYMS {
        review.unify(&mut node, "labels", synonym);
    }
    for key in ["controlPlane", "workers"] {
        if let Some(machines) = node.get_mut(key) {
            review.unify(machines, "replicas", "count");
        }
    }
    if let Some(pools) = node.get_mut("machinePools") {
        name_pools(pools, review);
    }
    install_config::lift(&mut node, review);
    node
}

/// Makes a map of the list, so that an entry can change one pool of its defaults.
fn name_pools(pools: &mut Node, review: &mut Review) {
    let Content::List(items) = &mut pools.content else {
        return;
    };
    let items = std::mem::take(items);
    review.distinct(items.iter().filter_map(|pool| pool.at("name")));
    *pools = Node::map(&pools.origin, []);
    for mut pool in items {
        review.require(&pool, "name", "Give the pool a name.");
        review.unify(&mut pool, "replicas", "count");
        if let Some(name) = pool.remove("name").as_ref().and_then(Node::as_text) {
            pools.set(name, pool);
        }
    }
}
