//! Asking the hub what the user may do, before the first write.

use std::collections::BTreeSet;

use http::Method;
use k8s_openapi::api::authorization::v1::{SelfSubjectAccessReview, SelfSubjectRulesReview};
use serde_json::json;

use super::{
    Hub,
    request::{JSON, Request},
};
use crate::{
    api::{Kind, Right, kinds},
    error::{Finding, Result, unless_forbidden},
};

impl Hub {
    /// A finding for each right that the user lacks. One question settles an admin, and one a right
    /// on a whole kind.
    pub async fn missing_rights(&self, rights: &[Right]) -> Result<Vec<Finding>> {
        let every_kind = Kind {
            group: "*",
            plural: "*",
            ..kinds::NAMESPACE
        };
        let everything = Right::to("*", every_kind.id("", ""));
        if rights.is_empty() || self.denied(vec![everything]).await?.is_empty() {
            return Ok(Vec::new());
        }
        let broad: BTreeSet<_> = rights.iter().map(Right::on_all).collect();
        let lacked = self.denied(broad.into_iter().collect()).await?;
        let doubtful = rights.iter().filter(|it| lacked.contains(&it.on_all()));
        let doubtful: BTreeSet<_> = doubtful.cloned().collect();
        let mut denied = self.denied(doubtful.into_iter().collect()).await?;
        denied.sort();
        Ok(denied.iter().map(lack_of).collect())
    }

    /// The objects of a kind that the user's own rules name.
    pub(super) async fn names_in_own_rules(&self, kind: Kind) -> Result<Vec<String>> {
        let review = json!({"spec": {"namespace": self.namespace}}).to_string();
        let request = Request::collection(Method::POST, kinds::RULES_REVIEW, "").body(JSON, review);
        let answer: SelfSubjectRulesReview = self.decode(&self.send(&request).await?)?;
        let mut names = Vec::new();
        for rule in answer.status.unwrap_or_default().resource_rules {
            let resources = rule.resources.unwrap_or_default();
            if resources.iter().any(|resource| resource == kind.plural) {
                names.extend(rule.resource_names.unwrap_or_default());
            }
        }
        Ok(names)
    }

    /// Whether ACM's webhook and label sync guard the cluster sets. Users differ in which sign of
    /// it they may see.
    pub async fn has_acm(&self) -> Result<bool> {
        let webhook = kinds::VALIDATING_WEBHOOK.named("ocm-validating-webhook");
        let (webhook, hubs) =
            tokio::join!(self.get_live(&webhook), self.list(kinds::MULTI_CLUSTER_HUB));
        let (webhook, hubs) = (
            unless_forbidden(webhook)?.flatten(),
            unless_forbidden(hubs)?.unwrap_or_default(),
        );
        // The views come last: they are an aggregated API, which may be down.
        Ok(webhook.is_some()
            || !hubs.is_empty()
            || self
                .lacking(&[kinds::VISIBLE_CLUSTER_SET])
                .await?
                .is_empty())
    }

    pub(super) async fn denied(&self, rights: Vec<Right>) -> Result<Vec<Right>> {
        let ask = |right: Right| async move {
            let Right {
                verb,
                id,
                subresource,
            } = &right;
            let review = json!({"spec": {"resourceAttributes": {
                "verb": verb, "group": id.kind.group, "resource": id.kind.plural, "subresource": subresource,
                "namespace": id.namespace, "name": id.name,
            }}});
            let request = Request::collection(Method::POST, kinds::ACCESS_REVIEW, "")
                .body(JSON, review.to_string());
            let answer: SelfSubjectAccessReview = self.decode(&self.send(&request).await?)?;
            Ok((!answer.status.is_some_and(|status| status.allowed)).then_some(right))
        };
        Ok(self
            .each(rights, ask)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}

fn lack_of(right: &Right) -> Finding {
    let remedy = match right.subresource {
        "" => "Ask a hub admin for that right.",
        _ => {
            "Ask a hub admin to share the set with you: \
             `clusterset grant SET --role admin --to-user YOU`."
        }
    };
    Finding::new(format!("you may not {right}"), remedy)
}
