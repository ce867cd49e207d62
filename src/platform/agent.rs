//! Hosted clusters whose workers are machines booted from a discovery image, on vSphere or anywhere else.

use serde_json::json;

use super::{Cloud, Hosted};
use crate::{api::labels::is_dns_label, schema::shape::Shape::*, values::keys::SELECTOR};

pub const CLOUD: Cloud = Cloud {
    name: "agent",
    label: "BareMetal",
    credential_type: "hostinventory",
    credential_settings: &[],
    has_gateway_machines: false,
    standalone: None,
    hosted: Some(Hosted {
        platform_type: "Agent",
        platform: Record(&[&[("agentNamespace", Text)]]),
        machine: Record(&[&[("agentLabelSelector", SELECTOR)]]),
        upgrade_type: "InPlace",
        complete: |entry, _, review| {
            review.check(
                entry,
                "platform.agent.agentNamespace",
                is_dns_label,
                "Name the namespace of the InfraEnv.",
            );
        },
        required: &["baseDomain", "platform.agent.agentNamespace"],
        placeholder: || json!({"platform": {"agent": {"agentNamespace": "placeholder"}}}),
    }),
};
