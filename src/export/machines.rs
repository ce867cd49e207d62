//! A cluster's MachinePools or NodePools, as `workers` and `machinePools`.

use itertools::Itertools;
use serde_json::Value;

use super::{
    draft::{Draft, Found},
    tree::{empty, if_any, put, take, take_unknown, under},
};
use crate::{
    api::{Kind, Scale, specs::to_json},
    schema::shape::Shape,
};

pub struct Machines {
    /// Its keys in the entry, but for `platform`.
    pub keys: Value,
    /// `platform.<name>`, as far as there are keys for it.
    pub platform: Value,
    /// What is left of its spec.
    pub rest: Value,
}

impl Machines {
    /// `labels` is the spec's field for those of the nodes.
    pub fn of(found: &Found, mut spec: Value, scale: Scale, labels: &str, shape: Shape) -> Self {
        let mut keys = match scale.fixed() {
            Some(count) => under("replicas", count.into()),
            None => under("autoscaling", to_json(&scale)),
        };
        for pointer in ["/replicas", "/autoscaling", "/autoScaling"] {
            take(&mut spec, pointer);
        }
        put(&mut keys, "labels", take(&mut spec, labels));
        let mut taints = take(&mut spec, "/taints");
        for taint in taints.as_array_mut().into_iter().flatten() {
            take(taint, "/timeAdded");
        }
        put(&mut keys, "taints", taints);
        let mut platform = take(&mut spec, "/platform")
            .get_mut(found.cloud.name)
            .map_or_else(empty, Value::take);
        spec["platform"] = under(found.cloud.name, take_unknown(&mut platform, shape));
        Self {
            keys,
            platform,
            rest: spec,
        }
    }

    pub fn into_keys(mut self, cloud: &str) -> Value {
        put(&mut self.keys, "platform", if_any(cloud, self.platform));
        self.keys
    }
}

/// A patch goes to every pool of its kind, so it can say only what they all have.
pub fn patch_all(draft: &mut Draft, kind: Kind, rests: Vec<Value>) {
    match rests.into_iter().dedup().at_most_one() {
        Ok(rest) => draft.patch(kind, "spec", rest.unwrap_or_default()),
        Err(_) => draft.notice(
            &format!(
                "has {}s that differ in fields for which there is no key",
                kind.name
            ),
            "Those fields are left out. `diff` shows whether an apply would change them.",
        ),
    }
}
