//! From a case to the entry that is applied for it.

use serde_json::json;

use super::{
    config::Case,
    settings::{NAMESPACE, Settings},
};
use crate::{
    api::{labels, ocm::DEFAULT_SET, templates::Topology},
    commands::{input::Input, single},
    error::{COMMAND, Error, Result},
    hub::Hub,
    platform,
    yaml::Node,
};

/// The case's values, over the credential's settings, over placeholders.
pub async fn of(
    hub: &Hub,
    case: &Case,
    (name, run): (&str, &str),
    template: &str,
    settings: &Settings<'_>,
) -> Result<Input> {
    let mut entry = case.values.clone();
    for (key, value) in [("clusterName", name), ("template", template)] {
        entry.set(key, Node::new_text(&entry.origin, value));
    }
    // Agents on vSphere may as well use its credential's pull secret and domain.
    let provider = platform::named(&case.provider).unwrap_or(case.cloud);
    let kind = (case.cloud, case.topology);
    let has_secrets = single::lend_credential(hub, case.cloud, kind, &mut entry).await?
        || single::lend_credential(hub, provider, kind, &mut entry).await?;
    if !has_secrets && !settings.placeholders {
        let remedy = format!(
            "Create one with `{COMMAND} credentials create -n {NAMESPACE}`, or distribute one by an access rule."
        );
        return Err(Error::failed(
            format!(
                "namespace {NAMESPACE} has no credential for {}",
                case.provider
            ),
            remedy,
        ));
    }
    if settings.placeholders {
        case.cloud.fill_with_placeholders(case.topology, &mut entry);
    }
    if let Some(architecture) = &case.architecture {
        let pools = if case.topology == Topology::Hosted {
            &["workers"][..]
        } else {
            &["controlPlane", "workers"]
        };
        pools
            .iter()
            .for_each(|pool| entry.default_to(&json!({*pool: {"architecture": architecture}})));
    }
    entry.default_to(&json!({"labels": {labels::E2E_RUN: run}}));
    single::input(DEFAULT_SET, case.topology, entry)
}
