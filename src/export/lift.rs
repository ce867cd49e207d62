//! Moving what entries share into `clusterDefaults`.
//!
//! A value moves only if every entry has one there, so no entry inherits what it did not have.

use itertools::Itertools;
use serde_json::Value;

use super::tree::{empty, is_blank};
use crate::api::specs::Fields;

/// What is one entry's own, or does not merge as the rest does.
const STAYING: [&str; 7] = [
    "clusterName",
    "poolName",
    "clusters",
    "install_config",
    "patches",
    "machinePools",
    "hosts",
];

#[derive(Clone, Copy)]
pub enum Quorum {
    All,
    Majority,
}

/// Takes the shared values out of the maps, and returns them.
pub fn lift(maps: &mut [&mut Fields], quorum: Quorum) -> Value {
    let mut shared = empty();
    let keys = maps
        .first()
        .filter(|_| maps.len() > 1)
        .into_iter()
        .flat_map(|it| it.keys());
    let keys = keys.filter(|key| {
        !STAYING.contains(&key.as_str()) && maps.iter().all(|it| it.contains_key(*key))
    });
    for key in keys.cloned().collect_vec() {
        let value = match maps
            .iter()
            .all(|it| it[&key].is_object() && !is_blank(&it[&key]))
        {
            true => {
                let mut inner = maps
                    .iter_mut()
                    .filter_map(|it| it[&key].as_object_mut())
                    .collect_vec();
                let Some(value) = Some(lift(&mut inner, quorum)).filter(|it| !is_blank(it)) else {
                    continue;
                };
                maps.iter_mut()
                    .for_each(|it| it.retain(|own, value| *own != key || !is_blank(value)));
                value
            }
            false => {
                let Some(value) = commonest(maps.iter().map(|it| &it[&key]).collect(), quorum)
                else {
                    continue;
                };
                maps.iter_mut()
                    .for_each(|it| it.retain(|own, stated| *own != key || *stated != value));
                value
            }
        };
        shared[key] = value;
    }
    shared
}

fn commonest(values: Vec<&Value>, quorum: Quorum) -> Option<Value> {
    let needed = match quorum {
        // Maps merge, so one that an entry states would not replace the default.
        Quorum::Majority if !values.iter().any(|it| it.is_object()) => values.len() / 2 + 1,
        _ => values.len(),
    };
    let mut counts = values.into_iter().counts().into_iter();
    counts
        .find(|(_, count)| *count >= needed)
        .map(|(value, _)| value.clone())
}
