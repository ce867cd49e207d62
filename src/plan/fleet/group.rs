//! A group's own objects, held against the hub.

use super::{Remarks, Site, submariner};
use crate::{
    api::{Object, Policy, kinds, ocm},
    cluster::{Group, objects::group},
};

pub fn objects(group: &Group, site: &Site, remarks: &mut Remarks) -> Vec<Object> {
    // A group whose entries were dropped, or moved to another file, still has its clusters.
    let has_set = !group.entries.is_empty()
        || site
            .hub
            .live(&kinds::CLUSTER_SET.named(&group.name))
            .is_some();
    let mut fresh = group::objects(group, has_set);
    if site.adopt {
        let adopted = |object: Object| object.policy(Policy::Adopt);
        fresh.placement = fresh.placement.map(adopted);
        if ![ocm::DEFAULT_SET, ocm::GLOBAL_SET].contains(&group.name.as_str()) {
            fresh.set = fresh.set.map(adopted);
        }
    }
    let own = [fresh.namespace, fresh.set, fresh.binding, fresh.placement];
    let mut objects: Vec<_> = own.into_iter().flatten().collect();
    if group.declared {
        objects.extend(submariner::broker(group, site.hub, remarks));
    }
    objects
}
