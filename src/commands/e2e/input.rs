//! From a case to the entry that is applied for it.

use super::settings::{NAMESPACE, Settings};
use crate::{
    api::ocm::DEFAULT_SET,
    commands::{input::Input, single},
    error::{COMMAND, Error, Result},
    hub::Hub,
    platform,
    values::e2e::Case,
};

/// The case's values, over the credential's settings, over placeholders.
pub async fn of(
    hub: &Hub,
    case: &Case,
    (name, run): (&str, &str),
    template: &str,
    settings: &Settings<'_>,
) -> Result<Input> {
    let mut entry = case.entry(name, template);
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
    case.complete(&mut entry, run, settings.placeholders);
    single::input(DEFAULT_SET, case.topology, entry)
}
