//! Hosted clusters whose workers are OpenShift Virtualization machines.

use super::{
    cloud::{Cloud, Hosted, Workers},
    defaults::Defaults,
};
use crate::schema::shape::Shape::*;

pub const CLOUD: Cloud = Cloud {
    name: "kubevirt",
    label: "Other",
    credential_type: "kubevirt",
    credential_settings: &[],
    has_gateway_machines: false,
    standalone: None,
    hosted: Some(Hosted {
        platform_type: "KubeVirt",
        platform: Record(&[&[
            ("baseDomainPassthrough", Flag),
            ("credentials", Any),
            ("storageDriver", Any),
        ]]),
        machine: Record(&[&[
            (
                "compute",
                Record(&[&[
                    ("cores", Count),
                    ("memory", Text),
                    ("qosClass", Choice(&["Burstable", "Guaranteed"])),
                ]]),
            ),
            ("rootVolume", Any),
            ("nodeSelector", Pairs),
            ("additionalNetworks", Any),
            ("attachDefaultNetwork", Flag),
            ("networkInterfaceMultiqueue", Choice(&["Enable", "Disable"])),
            ("hostDevices", Any),
        ]]),
        region_key: None,
        upgrade_type: "Replace",
        workers: Workers::OnHub,
        takes_node_port: true,
        scales_to_zero: false,
        reserved: &["100.66.0.0/16", "fd99::/64"],
        defaults: || Defaults::hosted("{}"),
        // Without a domain of its own, a cluster lives under the hub's.
        complete: |entry, _, _| {
            if entry.text("baseDomain").is_none() {
                entry.default_at(
                    &["platform", "kubevirt", "baseDomainPassthrough"],
                    &true.into(),
                );
            }
        },
        required: &[],
        placeholder: "platform: {kubevirt: {}}",
    }),
};
