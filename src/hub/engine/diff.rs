//! What a plan would change, line by line, with no Secret value in it.

use serde::Serialize;
use serde_json::Value;

use super::{Action, Change, Plan, Step};
use crate::{
    api::{Live, Snapshot, kinds, labels},
    error::{Error, Result},
    hub::Hub,
    yaml,
};

#[derive(Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub change: Change,
    /// In unified format.
    pub diff: String,
}

impl Plan {
    /// The server works out each update, so its defaults never show as changes.
    pub async fn differences(&self, hub: &Hub, inventory: &Snapshot) -> Result<Vec<Difference>> {
        let compare = async |step: &Step| {
            let id = &step.desired.id;
            let before = inventory.live(id).map(Live::to_json);
            let after = match before {
                None => None,
                Some(_) => self
                    .send(hub, step, true)
                    .await
                    .map_err(|error| Error::Failed(vec![step.refused(error)]))?,
            };
            let mut sides = [
                before.unwrap_or_default(),
                after.map_or_else(|| step.desired.body(), |live| live.to_json()),
            ];
            if id.kind == kinds::SECRET {
                mask(&mut sides);
            }
            let [before, after] = sides.map(shown);
            let diff = similar::TextDiff::from_lines(&before, &after);
            let old = if step.action == Action::Created {
                "/dev/null".into()
            } else {
                format!("{id} (on the hub)")
            };
            let diff = diff
                .unified_diff()
                .header(&old, &id.to_string())
                .to_string();
            Ok((before != after).then(|| Difference {
                change: Change {
                    object: id.clone(),
                    action: step.action,
                },
                diff,
            }))
        };
        let found = hub
            .each(self.steps.iter().filter(|step| step.writes()), &compare)
            .await?;
        let mut differences: Vec<_> = found.into_iter().flatten().collect();
        differences.sort_by(|a, b| a.change.object.cmp(&b.change.object));
        Ok(differences)
    }
}

/// Hides the values, and still shows which of them change.
fn mask([before, after]: &mut [Value; 2]) {
    let (old, new) = (before["data"].clone(), after["data"].clone());
    for (side, other, changed) in [(before, new, "*** (before)"), (after, old, "*** (after)")] {
        for (key, value) in side
            .get_mut("data")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            *value = if other.get(key).is_some_and(|other| other != value) {
                changed
            } else {
                "***"
            }
            .into();
        }
    }
}

/// The object without bookkeeping. kubectl's copy of what it last applied may hold a Secret's values.
fn shown(mut object: Value) -> String {
    const HIDDEN: [(&str, &[&str]); 3] = [
        (
            "/metadata/annotations",
            &[
                labels::FLEET_HASH,
                labels::MANIFEST_HASH,
                "kubectl.kubernetes.io/last-applied-configuration",
            ],
        ),
        (
            "/metadata",
            &[
                "managedFields",
                "resourceVersion",
                "generation",
                "uid",
                "creationTimestamp",
            ],
        ),
        ("", &["apiVersion", "kind", "status"]),
    ];
    for (pointer, keys) in HIDDEN {
        if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
            map.retain(|key, value| {
                !keys.contains(&key.as_str())
                    && (key != "annotations" || *value != serde_json::json!({}))
            });
        }
    }
    if object.is_null() {
        String::new()
    } else {
        yaml::to_string(&object)
    }
}
