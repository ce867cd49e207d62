//! Fields that plain `kubectl apply` wrote before a manifest did.
//!
//! The server keeps a field for as long as anyone owns it, and kubectl's old record never lets go.
//! So the fields that we apply are struck from that record. Its other fields stay as they are.

use serde_json::Value;

use super::{drift::owned_fields, step::Source};

const KUBECTL: &str = "kubectl-client-side-apply";

/// The object's `managedFields` after the handover, if there is anything to hand over.
pub fn from_kubectl(live: &Value, source: Source) -> Option<Vec<Value>> {
    let entries = live["metadata"]["managedFields"].as_array()?;
    let index = entries
        .iter()
        .position(|entry| entry["manager"] == KUBECTL)?;
    let ours = owned_fields(live, source.manager()).filter(|_| source == Source::Manifests)?;
    let mut after = entries.clone();
    strike(&mut after[index]["fieldsV1"], ours);
    (after != *entries).then_some(after)
}

/// Both are sets of fields as the server writes them, in which `.` is the parent itself.
fn strike(theirs: &mut Value, ours: &Value) {
    let is_leaf = |set: &Value| set.as_object().is_some_and(|members| members.is_empty());
    let Some(members) = theirs.as_object_mut() else {
        return;
    };
    members.retain(|key, member| match ours.get(key) {
        None => true,
        Some(own) if is_leaf(member) => !is_leaf(own) && own.get(".").is_none(),
        Some(own) => {
            strike(member, own);
            !is_leaf(member)
        }
    });
    // The server writes a parent that is left alone as a leaf.
    for member in members.values_mut().filter_map(Value::as_object_mut) {
        if member.len() == 1 {
            member.remove(".");
        }
    }
}
