//! One cluster that no values file lists, made through the same model.

use super::{
    clusterset, credentials,
    fleet::Options,
    input::{Input, Outlook},
    provision,
    provision::Applied,
    templates,
};
use crate::{
    api::{ocm::DEFAULT_SET, templates::Topology},
    error::{Error, Result},
    hub::Hub,
    platform,
    platform::Cloud,
    schema::Review,
    text::suggest,
    values::LoneEntry,
};

/// The platform and the topology: as stated, else as the entry or its template has them.
pub async fn kind(
    hub: &Hub,
    entry: &LoneEntry,
    stated: Option<&'static Cloud>,
    hosted: bool,
) -> Result<(&'static Cloud, Topology)> {
    let mut template = None;
    if let Some(name) = entry.template() {
        let catalog = templates::catalog(hub, &hub.namespace, &[]).await?;
        let unknown = || {
            Error::usage(
                format!("there is no template `{name}`{}", catalog.place()),
                suggest(name, catalog.names()),
            )
        };
        template = Some(catalog.get(name).ok_or_else(unknown)?.clone());
    }
    let of_template = template.as_ref().map(|it| it.provider.as_str());
    let name = entry.platform().or(of_template);
    let cloud = stated.or_else(|| platform::named(name?));
    let cloud = cloud.ok_or_else(|| {
        Error::usage(
            "the cluster has no platform",
            "Pass --platform or --template.",
        )
    })?;
    let hosted = hosted
        || !cloud.offers(Topology::Standalone)
        || template.is_some_and(|template| template.topology == Topology::Hosted);
    Ok((
        cloud,
        if hosted {
            Topology::Hosted
        } else {
            Topology::Standalone
        },
    ))
}

/// Fills the entry's gaps from its credential, or from the namespace's only one for `provider`.
/// Returns whether the entry now says where its secrets come from.
pub async fn lend_credential(
    hub: &Hub,
    provider: &Cloud,
    (cloud, topology): (&Cloud, Topology),
    entry: &mut LoneEntry,
) -> Result<bool> {
    if entry.uses_the_store() {
        return Ok(true);
    }
    if let Some(found) = credentials::pick(hub, provider, entry.credentials()).await? {
        entry.borrow_from(&found, cloud, topology);
    }
    Ok(entry.credentials().is_some())
}

pub fn input(set: &str, topology: Topology, entry: LoneEntry) -> Result<Input> {
    let mut review = Review::default();
    let values = entry.into_values(set, topology, &mut review);
    Input::of(
        values,
        &[],
        review,
        Outlook {
            system_namespace: None,
            has_hub: true,
        },
    )
}

/// The same request may be made again. One that would change a cluster is refused.
pub async fn create(
    hub: &Hub,
    set: &str,
    (cloud, topology): (&Cloud, Topology),
    mut entry: LoneEntry,
    wait: bool,
) -> Result<Applied> {
    if set != DEFAULT_SET {
        clusterset::existing(hub, set).await?;
    }
    lend_credential(hub, cloud, (cloud, topology), &mut entry).await?;
    let input = input(set, topology, entry)?;
    input.announce(&hub.events);
    provision::fleet_after(
        hub,
        &input,
        Vec::new(),
        &[],
        Options {
            wait,
            only_creates: true,
            ..Options::default()
        },
    )
    .await
}
