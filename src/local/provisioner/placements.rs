//! OCM's part for Placements: the decisions that `placement preview` shows, written to the hub.

use std::{collections::HashSet, sync::Arc};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::pass::{Pass, condition, owned_by, truth};
use crate::{
    api::{
        Id, Object, kinds, labels,
        ocm::{ClusterSet, ClusterSetBinding, Placement, PlacementDecision},
    },
    error::Result,
    placement,
    placement::DecisionGroup,
};

const UNMANAGED: &str = "cluster.open-cluster-management.io/experimental-scheduling-disable";

impl Pass {
    pub(super) async fn placements(self: Arc<Self>) -> Result<()> {
        for binding in self.seen.all::<ClusterSetBinding>() {
            let bound = self.seen.named::<ClusterSet>(binding.name()).is_some();
            let state = condition(
                "Bound",
                truth(bound),
                if bound {
                    "ClusterSetBound"
                } else {
                    "ClusterSetNotFound"
                },
                "",
            );
            self.set_status(&binding.id(), json!({"conditions": [state]}))
                .await?;
        }
        let scheduled = |placement: &&Placement| {
            placement.metadata.annotation(UNMANAGED) != Some("true")
                && !placement.metadata.is_deleting()
        };
        let results = futures::future::join_all(
            self.seen
                .all()
                .filter(scheduled)
                .map(|placement| self.schedule(placement)),
        )
        .await;
        results.into_iter().collect()
    }

    async fn schedule(&self, placement: &Placement) -> Result<()> {
        let outcome = placement::decide(&self.seen, placement, Timestamp::now());
        let mut written = HashSet::new();
        for group in &outcome.decision_groups {
            for (name, clusters) in group.slices() {
                written.insert(
                    self.write_decision(placement, group, name, clusters)
                        .await?,
                );
            }
        }
        let existing = self
            .seen
            .all_in::<PlacementDecision>(&placement.metadata.namespace);
        for surplus in existing.filter(|decision| {
            decision.is_of(&placement.metadata) && !written.contains(&decision.id())
        }) {
            self.hub.delete(&surplus.id(), &surplus.metadata).await?;
        }
        let summary = |group: &DecisionGroup| {
            json!({
                "decisionGroupIndex": group.decision_group_index,
                "decisionGroupName": group.decision_group_name,
                "decisions": group.decisions,
                "clusterCount": group.clusters.len(),
            })
        };
        let problem = outcome.misconfigured.as_deref();
        let conditions = [
            condition(
                "PlacementMisconfigured",
                truth(problem.is_some()),
                "Configuration",
                problem.unwrap_or_default(),
            ),
            condition(
                "PlacementSatisfied",
                truth(outcome.reason == placement::SATISFIED),
                &outcome.reason,
                "",
            ),
        ];
        let status = json!({
            "numberOfSelectedClusters": outcome.number_of_selected_clusters,
            "decisionGroups": outcome.decision_groups.iter().map(summary).collect_vec(),
            "conditions": conditions,
        });
        self.set_status(&placement.id(), status).await
    }

    async fn write_decision(
        &self,
        placement: &Placement,
        group: &DecisionGroup,
        name: &str,
        clusters: &[String],
    ) -> Result<Id> {
        let decision = Object::new(
            kinds::PLACEMENT_DECISION.id(&placement.metadata.namespace, name),
            owned_by(&placement.id(), &placement.metadata.uid),
        )
        .label(labels::PLACEMENT, placement.name())
        .label(labels::DECISION_GROUP_NAME, &group.decision_group_name)
        .label(
            labels::DECISION_GROUP_INDEX,
            &group.decision_group_index.to_string(),
        );
        let status = json!({"decisions": clusters.iter().map(|name| json!({"clusterName": name, "reason": ""})).collect_vec()});
        let is_new = self.seen.live(&decision.id).is_none();
        self.ensure(&decision).await?;
        if is_new || self.lacks(&decision.id, &json!({"status": status})) {
            self.hub.patch_status(&decision.id, status).await?;
        }
        Ok(decision.id)
    }
}
