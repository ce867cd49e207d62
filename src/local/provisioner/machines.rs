//! Hive's part for a cluster's MachinePools, and its clocks. There are no nodes, so a pool has at
//! once what it asks for, and one that autoscales has its least.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::pass::Pass;
use crate::{
    api::{
        Id,
        duration::Span,
        hive::{ClusterDeployment, PowerState},
    },
    error::Result,
};

impl Pass {
    /// For a cluster that runs.
    pub(super) async fn tend(&self, deployment: &ClusterDeployment) -> Result<()> {
        for pool in deployment.machine_pools(&self.seen) {
            let (least, most) = (pool.scale().least(), pool.scale().most());
            let set = json!({"name": pool.name(), "replicas": least, "readyReplicas": least, "minReplicas": least, "maxReplicas": most});
            self.set_status(&pool.id(), json!({"replicas": least, "machineSets": [set]}))
                .await?;
        }
        let Some(limit) = deployment
            .spec
            .hibernate_after
            .parse()
            .ok()
            .filter(|_| !deployment.is_spare())
        else {
            return Ok(());
        };
        let id = deployment.id();
        let claimed = self
            .seen
            .live(&id)
            .map(|it| it.to_json()["spec"]["clusterPoolRef"]["claimedTimestamp"].take());
        let was_claimed_lately = claimed.is_some_and(|it| it.is_string() && !is_past(&it, limit));
        if !was_claimed_lately && self.has_been(&id, ("Ready", "True"), limit) {
            self.patch(
                &id,
                json!({"spec": {"powerState": PowerState::Hibernating}}),
            )
            .await?;
        }
        Ok(())
    }

    /// Whether a condition of the object has had this status for so long.
    pub(super) fn has_been(&self, id: &Id, (name, status): (&str, &str), span: Span) -> bool {
        let object = self
            .seen
            .live(id)
            .map(|it| it.to_json())
            .unwrap_or_default();
        let mut conditions = object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        conditions.any(|it| {
            it["type"] == name && it["status"] == status && is_past(&it["lastTransitionTime"], span)
        })
    }
}

fn is_past(start: &Value, span: Span) -> bool {
    let start = start.as_str().and_then(|it| it.parse::<Timestamp>().ok());
    start
        .and_then(|it| it.checked_add(span.as_duration()).ok())
        .is_some_and(|end| end < Timestamp::now())
}
