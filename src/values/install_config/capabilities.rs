//! The parts of OpenShift that an install-config may leave out.

use crate::{
    api::release::Minor,
    platform::Install,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    text::suggest,
};

const BASELINE: &str = "baselineCapabilitySet";
const ADDITIONAL: &str = "additionalEnabledCapabilities";
const OLM: &str = "OperatorLifecycleManager";

/// Each with the first baseline that has it. Before that version, it could not be left out.
const CAPABILITIES: [(&str, Minor); 19] = [
    ("baremetal", (4, 11)),
    ("marketplace", (4, 11)),
    ("openshift-samples", (4, 11)),
    ("MachineAPI", (4, 11)),
    ("Console", (4, 12)),
    ("Insights", (4, 12)),
    ("Storage", (4, 12)),
    ("CSISnapshot", (4, 12)),
    ("NodeTuning", (4, 13)),
    ("Build", (4, 14)),
    ("DeploymentConfig", (4, 14)),
    ("ImageRegistry", (4, 14)),
    (OLM, (4, 15)),
    ("CloudCredential", (4, 15)),
    ("Ingress", (4, 16)),
    ("CloudControllerManager", (4, 16)),
    ("OperatorLifecycleManagerV1", (4, 18)),
    ("CompatibilityRequirements", (4, 22)),
    ("ClusterAPI", (4, 22)),
];
/// No cluster on a cloud does without these, and none at all without the last.
const NEEDED: [&str; 3] = ["CloudCredential", "CloudControllerManager", "Ingress"];

pub const SHAPE: Shape = installer_map! { Passed;
    "baselineCapabilitySet": Choice(&[
        "vCurrent", "None", "v4.11", "v4.12", "v4.13", "v4.14", "v4.15", "v4.16", "v4.17", "v4.18",
    ]),
    "additionalEnabledCapabilities": TEXTS,
};

pub fn check(install: &Install, is_in_a_cloud: bool, review: &mut Review) {
    let Some(stated) = install.config.at("capabilities") else {
        return;
    };
    review.require(stated, BASELINE, "State one, such as vCurrent.");
    let baseline = match stated.text(BASELINE) {
        Some("None") => (0, 0),
        other => other
            .and_then(|it| Some((4, it.strip_prefix("v4.")?.parse().ok()?)))
            .unwrap_or(install.minor),
    };
    review.check(
        stated,
        BASELINE,
        |_| baseline <= install.minor,
        "It is newer than this version.",
    );

    let optional = CAPABILITIES
        .iter()
        .filter(|(_, since)| *since <= install.minor);
    let names = optional.clone().map(|(name, _)| *name);
    for item in stated.list(ADDITIONAL) {
        if let Some(name) = item
            .as_text()
            .filter(|name| !names.clone().any(|it| it == *name))
        {
            review.error(
                &item.origin,
                format!("this version has no capability `{name}`"),
                suggest(name, names.clone()),
            );
        }
    }
    let is_added = |name: &str| {
        stated
            .list(ADDITIONAL)
            .iter()
            .any(|it| it.as_text() == Some(name))
    };
    let left_out: Vec<_> = optional
        .filter(|(name, since)| *since > baseline && !is_added(name))
        .map(|(name, _)| *name)
        .collect();
    let needed = NEEDED
        .into_iter()
        .filter(|name| is_in_a_cloud || !name.starts_with("Cloud"))
        .chain((!left_out.contains(&"marketplace")).then_some(OLM));
    for name in needed.filter(|name| left_out.contains(name)) {
        review.error(
            &stated.origin,
            format!("this cluster cannot do without the capability {name}"),
            format!("Add it to `{ADDITIONAL}`."),
        );
    }
}
