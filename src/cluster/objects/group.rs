//! A group's own objects: its namespace, set, binding and Placement.

use serde_json::Value;

use crate::{
    api::Id,
    api::{Object, Policy, kinds, labels, ocm, specs},
    cluster::spec::{Form, Group},
};

/// A group that no file declares has at most a namespace.
pub struct GroupObjects {
    pub namespace: Option<Object>,
    pub set: Option<Object>,
    pub binding: Option<Object>,
    pub placement: Option<Object>,
}

/// Makes an object one that `--prune` may remove with its group.
pub(super) fn marked(group: &Group, object: Object) -> Object {
    if group.declared {
        object.label(labels::GROUP, &group.name)
    } else {
        object
    }
}

/// Marks an object as the group's own.
pub(super) fn own(group: &Group, object: Object) -> Object {
    marked(group, object).from(&group.origin)
}

/// Without a set of its own, a group is bound to the default one.
pub fn objects(group: &Group, has_set: bool) -> GroupObjects {
    let namespace = own(group, Object::namespace(&group.namespace));
    if !group.declared {
        let is_needed = group
            .entries
            .iter()
            .any(|entry| !matches!(entry.form, Form::Deployment(_)));
        return GroupObjects {
            namespace: is_needed.then(|| namespace.policy(Policy::Seed)),
            set: None,
            binding: None,
            placement: None,
        };
    }
    let bound = bound_set(group, has_set);
    let binding =
        Object::binding(bound, &group.namespace).after([kinds::CLUSTER_SET.named(&group.name)]);
    GroupObjects {
        namespace: Some(namespace),
        set: has_set.then(|| own(group, Object::cluster_set(bound)).policy(Policy::Leave)),
        binding: Some(own(group, binding).policy(Policy::Leave)),
        placement: Some(own(
            group,
            placement(
                group,
                kinds::PLACEMENT.id(&group.namespace, &group.name),
                bound,
                group.decision_strategy.as_ref(),
            ),
        )),
    }
}

/// It tolerates an outage, so that one moves no cluster between waves.
fn placement(group: &Group, id: Id, set: &str, decision_strategy: Option<&Value>) -> Object {
    let tolerate = |key| specs::Toleration {
        key,
        operator: "Exists",
    };
    let required_cluster_selector = specs::ClusterSelector {
        label_selector: &group.selector,
    };
    let spec = specs::Placement {
        cluster_sets: vec![set],
        predicates: vec![specs::Predicate {
            required_cluster_selector,
        }],
        tolerations: vec![tolerate(labels::UNREACHABLE), tolerate(labels::UNAVAILABLE)],
        decision_strategy,
    };
    Object::with_spec(id, &spec)
}

pub fn bound_set(group: &Group, has_set: bool) -> &str {
    if has_set {
        &group.name
    } else {
        ocm::DEFAULT_SET
    }
}

/// The binding, the Placement and the GitOpsCluster that give its clusters to an Argo CD. ACM wants
/// all three in the namespace of that Argo CD.
pub fn gitops(group: &Group, has_set: bool) -> Vec<Object> {
    let Some(namespace) = &group.argo_namespace else {
        return Vec::new();
    };
    let (set, name) = (bound_set(group, has_set), format!("{}-gitops", group.name));
    let binding = Object::binding(set, namespace).after([kinds::CLUSTER_SET.named(set)]);
    let placement = placement(group, kinds::PLACEMENT.id(namespace, &name), set, None);
    let spec = specs::GitOpsCluster {
        argo_server: specs::ArgoServer {
            argo_namespace: namespace,
        },
        placement_ref: specs::TypedRef {
            api_version: kinds::PLACEMENT.api_version(),
            kind: kinds::PLACEMENT.name,
            name: &name,
        },
    };
    let registration = Object::with_spec(kinds::GITOPS_CLUSTER.id(namespace, &name), &spec)
        .after([placement.id.clone()]);
    [binding.policy(Policy::Leave), placement, registration]
        .map(|it| own(group, it))
        .into()
}
