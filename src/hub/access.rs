//! Asking the hub what the user may do, before the first write.

use std::{collections::BTreeSet, fmt};

use http::Method;
use k8s_openapi::api::authorization::v1::{SelfSubjectAccessReview, SelfSubjectRulesReview};
use serde_json::json;

use super::{
    Hub,
    request::{JSON, Request},
};
use crate::{
    api::{Id, Kind, Live, Snapshot, kinds},
    error::{Finding, Result, unless_forbidden},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    verb: &'static str,
    /// An empty name stands for all objects of the kind.
    id: Id,
    subresource: &'static str,
}

impl Right {
    pub fn to(verb: &'static str, id: Id) -> Self {
        Self {
            verb,
            id,
            subresource: "",
        }
    }

    /// To put a cluster into a set, or take it out.
    pub fn join(set: &str) -> Self {
        Self {
            verb: "create",
            id: kinds::CLUSTER_SET.named(set),
            subresource: "join",
        }
    }

    pub fn bind(set: &str) -> Self {
        Self {
            subresource: "bind",
            ..Self::join(set)
        }
    }

    /// To create a ManagedCluster that the hub accepts.
    pub fn accept(cluster: &str) -> Self {
        let kind = Kind {
            group: "register.open-cluster-management.io",
            ..kinds::MANAGED_CLUSTER
        };
        Self {
            verb: "update",
            id: kind.named(cluster),
            subresource: "accept",
        }
    }

    fn on_all(&self) -> Self {
        Self {
            id: self.id.kind.id("", ""),
            ..self.clone()
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.subresource.is_empty() { "" } else { "/" };
        write!(
            f,
            "{} {}{slash}{} for `{}`",
            self.verb,
            self.id.kind.resource(),
            self.subresource,
            self.id.path()
        )
    }
}

impl Hub {
    /// A finding for each right that the user lacks. One question settles an admin, and one a right on a whole kind.
    pub async fn missing_rights(
        &self,
        rights: impl IntoIterator<Item = Right>,
    ) -> Result<Vec<Finding>> {
        let rights: BTreeSet<_> = rights.into_iter().collect();
        let everything = Right::to(
            "*",
            Kind {
                group: "*",
                plural: "*",
                ..kinds::NAMESPACE
            }
            .id("", ""),
        );
        if rights.is_empty() || self.denied(vec![everything]).await?.is_empty() {
            return Ok(Vec::new());
        }
        let broad: BTreeSet<_> = rights.iter().map(Right::on_all).collect();
        let lacked = self.denied(broad.into_iter().collect()).await?;
        let denied = self
            .denied(
                rights
                    .into_iter()
                    .filter(|right| lacked.contains(&right.on_all()))
                    .collect(),
            )
            .await?;
        let finding = |right: &Right| {
            let remedy = match right.subresource {
                "" => "Ask a hub admin for that right.",
                _ => {
                    "Ask a hub admin to share the set with you: `clusterset grant SET --role admin --to-user YOU`."
                }
            };
            Finding::new(format!("you may not {right}"), remedy)
        };
        Ok(denied.iter().map(finding).collect())
    }

    /// All of a cluster-scoped kind or, for a user who may not list it, those that they may see.
    /// `view` is ACM's filtered copy of the kind. Without it, the user's own rules name the objects.
    pub async fn list_visible(&self, kind: Kind, view: Kind) -> Result<Vec<Live>> {
        if let Some(all) = unless_forbidden(self.list(kind).await)? {
            return Ok(all);
        } else if let Some(Some(visible)) =
            unless_forbidden(self.list_if_served(&view.into()).await)?
        {
            return Ok(visible);
        }
        let review = json!({"spec": {"namespace": self.namespace}}).to_string();
        let request = Request::collection(Method::POST, kinds::RULES_REVIEW, "").body(JSON, review);
        let answer: SelfSubjectRulesReview = self.decode(&self.send(&request).await?)?;
        let rules = answer
            .status
            .into_iter()
            .flat_map(|status| status.resource_rules);
        let rules = rules.filter(|rule| {
            rule.resources
                .iter()
                .flatten()
                .any(|resource| resource == kind.plural)
        });
        let names = rules.flat_map(|rule| rule.resource_names.unwrap_or_default());
        let mut visible = Snapshot::default();
        self.load(
            &mut visible,
            names.map(|name| kind.named(&name)).collect::<Vec<_>>(),
        )
        .await?;
        Ok(visible.all_live(kind).cloned().collect())
    }

    /// Whether ACM's webhook and label sync guard the cluster sets. Users differ in which sign of it they may see.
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

    async fn denied(&self, rights: Vec<Right>) -> Result<Vec<Right>> {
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
