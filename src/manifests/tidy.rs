//! Takes out of a manifest what is not its author's to state.

use serde_json::Value;

use crate::api::kinds;

/// An object that was saved from a cluster has these, and they would tie it to that cluster's copy.
pub const OF_THE_SERVER: [&str; 8] = [
    "uid",
    "resourceVersion",
    "generation",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The annotations that have cert-manager or OpenShift fill in each `caBundle`.
const CA_INJECTIONS: [&str; 4] = [
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
];

pub fn drop_the_servers_fields(body: &mut Value) {
    if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
        metadata.retain(|key, value| value.is_null() || !OF_THE_SERVER.contains(&key.as_str()));
    }
    remove(body, "/metadata/annotations", LAST_APPLIED);
}

/// To apply these would undo a controller's work, each time anew.
pub fn drop_controllers_fields(body: &mut Value) {
    if body["kind"] == kinds::CLUSTER_ROLE.name && body["aggregationRule"].is_object() {
        remove(body, "", "rules");
    }
    let metadata = &body["metadata"];
    let is_injected = CA_INJECTIONS
        .iter()
        .any(|key| metadata["annotations"][key].is_string());
    let wants_trust = metadata["labels"]["config.openshift.io/inject-trusted-cabundle"] == "true";
    if is_injected {
        remove(body, "/spec", "caBundle");
        remove(body, "/spec/conversion/webhook/clientConfig", "caBundle");
        remove(body, "/data", "service-ca.crt");
        let webhooks = body.get_mut("webhooks").and_then(Value::as_array_mut);
        for webhook in webhooks.into_iter().flatten() {
            remove(webhook, "/clientConfig", "caBundle");
        }
    }
    if wants_trust {
        remove(body, "/data", "ca-bundle.crt");
    }
}

fn remove(body: &mut Value, parent: &str, key: &str) {
    if let Some(Value::Object(fields)) = body.pointer_mut(parent) {
        fields.remove(key);
    }
}
