//! Hosted clusters whose workers are machines booted from a discovery image, on vSphere or anywhere
//! else.

use super::{
    cloud::{Cloud, Hosted, Workers},
    defaults::Defaults,
};
use crate::{
    api::labels::is_dns_label,
    schema::{selector::SELECTOR, shape::Shape::*},
};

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
        region_key: None,
        upgrade_type: "InPlace",
        workers: Workers::OnAgents("agentNamespace"),
        takes_node_port: true,
        scales_to_zero: false,
        reserved: &[],
        defaults: || Defaults::hosted("{}"),
        complete: |entry, _, review| {
            review.check(
                entry,
                "platform.agent.agentNamespace",
                is_dns_label,
                "Name the namespace of the InfraEnv.",
            );
        },
        required: &["baseDomain", "platform.agent.agentNamespace"],
        placeholder: "platform: {agent: {agentNamespace: placeholder}}",
    }),
};
