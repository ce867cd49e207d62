//! ACM's entry among the `subscriptions` of a values file.

use crate::{
    api::{labels::is_dns_label, specs::Fields},
    error::Finding,
    schema::Review,
    yaml::Node,
};

#[derive(Default)]
pub struct Subscription {
    pub namespace: Option<String>,
    /// What it states of the Subscription's spec.
    pub spec: Fields,
    /// For the keys that only the Helm chart reads.
    pub notices: Vec<Finding>,
}

/// The keys that go into the Subscription's spec, each with its name there.
const IN_SPEC: [(&str, &str); 6] = [
    ("channel", "channel"),
    ("source", "source"),
    ("sourceNamespace", "sourceNamespace"),
    ("csv", "startingCSV"),
    ("installPlanApproval", "installPlanApproval"),
    ("config", "config"),
];

pub fn find(chart: &Node) -> Option<&Node> {
    let all = chart.get("subscriptions")?;
    let in_map = all.fields().iter().map(|field| &field.node);
    in_map
        .chain(all.items())
        .find(|node| node.text("name") == Some("advanced-cluster-management"))
}

pub fn check(node: &Node, review: &mut Review) {
    for key in ["namespace", "sourceNamespace"] {
        let remedy = "Use at most 63 lower-case letters, digits and dashes.";
        review.check(node, key, is_dns_label, remedy);
    }
    let is_known = |approval: &str| matches!(approval, "Automatic" | "Manual");
    let remedy = "Write Automatic or Manual.";
    review.check(node, "installPlanApproval", is_known, remedy);
}

pub fn read(node: &Node) -> Subscription {
    let mut subscription = Subscription::default();
    for field in node.fields().iter().filter(|it| !it.node.is_null()) {
        let text = field.node.as_text();
        match IN_SPEC.iter().find(|(key, _)| *key == field.key) {
            _ if text == Some("") || field.key == "name" => {}
            _ if field.key == "namespace" => subscription.namespace = text.map(Into::into),
            Some((_, name)) => {
                let value = text.map_or_else(|| field.node.to_json(), Into::into);
                subscription.spec.insert((*name).into(), value);
            }
            None => subscription.notices.push(field.node.origin.finding(
                format!("`{}` of ACM's subscription has no effect here", field.key),
                "If you need it, create the Subscription yourself first, and it is used as it is.",
            )),
        }
    }
    subscription
}
