//! What must be on the hub before what.

use crate::api::{Id, Kind, Object, kinds};

/// Whether it intercepts requests, and so would block its own service if it came first.
pub fn comes_last(kind: Kind) -> bool {
    matches!(
        kind.group,
        "admissionregistration.k8s.io" | "apiregistration.k8s.io"
    )
}

/// Sorts objects so that each follows what it needs, and records those needs.
pub fn arrange(objects: &mut [Object]) {
    for object in objects.iter_mut() {
        object.after = references(object);
    }
    let rank = |object: &Object| match object.id.kind {
        kind if kind == kinds::NAMESPACE => 0,
        kind if kind == kinds::CRD => 1,
        kind if comes_last(kind) => 4,
        _ if object.after.is_empty() => 2,
        _ => 3,
    };
    objects.sort_by(|a, b| (rank(a), &a.id).cmp(&(rank(b), &b.id)));
}

/// The Namespace and the CRD, without which no object can exist.
pub fn foundations(id: &Id) -> impl Iterator<Item = Id> {
    let crd = id
        .kind
        .group
        .contains('.')
        .then(|| kinds::CRD.named(&id.kind.resource()));
    id.home().into_iter().chain(crd)
}

/// Objects that the server looks up when it admits this one.
fn references(object: &Object) -> Vec<Id> {
    let named = |kind: Kind, pointer| {
        Some(kind.id(
            &object.id.namespace,
            object.body.pointer(pointer)?.as_str()?,
        ))
    };
    let references = match object.id.kind {
        kind if kind == kinds::ROLE_BINDING || kind == kinds::CLUSTER_ROLE_BINDING => {
            let role = if object.body["roleRef"]["kind"] == "Role" {
                kinds::ROLE
            } else {
                kinds::CLUSTER_ROLE
            };
            vec![named(role, "/roleRef/name")]
        }
        kind if kind == kinds::POD => vec![
            named(kinds::SERVICE_ACCOUNT, "/spec/serviceAccountName"),
            named(kinds::PRIORITY_CLASS, "/spec/priorityClassName"),
            named(kinds::RUNTIME_CLASS, "/spec/runtimeClassName"),
        ],
        // The token controller deletes a token whose account does not exist.
        kind if kind == kinds::SECRET => {
            vec![named(
                kinds::SERVICE_ACCOUNT,
                "/metadata/annotations/kubernetes.io~1service-account.name",
            )]
        }
        _ => Vec::new(),
    };
    references.into_iter().flatten().collect()
}
