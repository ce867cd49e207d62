//! A group's own objects: its namespace, set, binding and Placement.

use serde_json::json;

use super::{Remarks, Site, submariner};
use crate::{
    api::{Object, Policy, kinds, labels, ocm},
    cluster::{Form, Group},
};

/// Makes an object one that `--prune` may remove with its group.
pub(super) fn marked(group: &Group, object: Object) -> Object {
    if group.declared {
        object.label(labels::GROUP, &group.name)
    } else {
        object
    }
}

pub fn objects(group: &Group, site: &Site, remarks: &mut Remarks) -> Vec<Object> {
    let mut objects = Vec::new();
    if group.declared
        || group
            .entries
            .iter()
            .any(|entry| !matches!(entry.form, Form::Deployment { .. }))
    {
        objects.push(
            Object::namespace(&group.namespace).policy(if group.declared {
                Policy::Leave
            } else {
                Policy::Seed
            }),
        );
    }
    if group.declared {
        // A group whose entries were dropped, or moved to another file, still has its clusters.
        let set = kinds::CLUSTER_SET.named(&group.name);
        let has_set = !group.entries.is_empty() || site.hub.live(&set).is_some();
        let bound = if has_set {
            group.name.as_str()
        } else {
            ocm::DEFAULT_SET
        };
        if has_set {
            let hubs_own = [ocm::DEFAULT_SET, ocm::GLOBAL_SET].contains(&bound);
            let policy = if site.adopt && !hubs_own {
                Policy::Adopt
            } else {
                Policy::Leave
            };
            objects.push(Object::cluster_set(bound).policy(policy));
        }
        objects.push(
            Object::binding(bound, &group.namespace)
                .after([set])
                .policy(Policy::Leave),
        );
        objects.push(placement(group, bound).policy(if site.adopt {
            Policy::Adopt
        } else {
            Policy::Share
        }));
        objects.extend(submariner::broker(group, site.hub, remarks));
    }
    objects
        .into_iter()
        .map(|object| marked(group, object).from(&group.origin))
        .collect()
}

/// It tolerates an outage, so that one moves no cluster between waves.
fn placement(group: &Group, set: &str) -> Object {
    let tolerations = [labels::UNREACHABLE, labels::UNAVAILABLE]
        .map(|key| json!({"key": key, "operator": "Exists"}));
    let spec = json!({
        "clusterSets": [set],
        "predicates": [{"requiredClusterSelector": {"labelSelector": group.selector}}],
        "tolerations": tolerations,
    });
    let mut placement = Object::new(
        kinds::PLACEMENT.id(&group.namespace, &group.name),
        json!({"spec": spec}),
    );
    if let Some(strategy) = &group.decision_strategy {
        placement.set(&["spec", "decisionStrategy"], strategy.clone());
    }
    placement
}
