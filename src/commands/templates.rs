//! Listing templates, and distributing them by the access rules.

use itertools::Itertools;
use serde::Serialize;

use crate::{
    api::{
        Id, Object, Snapshot, kinds, labels,
        templates::{DEFAULT, Topology},
    },
    error::{COMMAND, Error, Result},
    hub::{
        Hub, Query,
        engine::{Action, Change, Source, tally},
    },
    templates::{
        Catalog, access, {self},
    },
};

/// `assumed` holds what a dry run did not write.
pub async fn catalog(hub: &Hub, namespace: &str, assumed: &[Object]) -> Result<Catalog> {
    let mut inventory = hub
        .survey(templates::KINDS.map(|kind| Query::all(kind).within(namespace)))
        .await?;
    inventory.assume(
        assumed
            .iter()
            .filter(|object| templates::KINDS.contains(&object.id.kind)),
    );
    Ok(Catalog::of(&inventory, namespace))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub name: String,
    pub provider: String,
    pub topology: Topology,
    pub version: String,
    /// The shortest way to each template that it can reach.
    pub upgrade_paths: Vec<Vec<String>>,
}

pub async fn list(hub: &Hub) -> Result<Vec<Listed>> {
    let catalog = catalog(hub, &hub.namespace, &[]).await?;
    let listed = |name: &str| {
        let spec = catalog.get(name)?.clone();
        let paths = catalog
            .paths(name)
            .into_values()
            .sorted_by_key(Vec::len)
            .map(|path| path.into_iter().map(Into::into).collect());
        Some(Listed {
            name: name.into(),
            provider: spec.provider,
            topology: spec.topology,
            version: spec.version,
            upgrade_paths: paths.collect(),
        })
    };
    Ok(catalog.names().filter_map(listed).collect())
}

/// In a dry run, `assumed` holds what earlier steps did not write, and gets the copies too.
pub async fn sync(hub: &Hub, system: &str, assumed: &mut Vec<Object>) -> Result<Vec<Change>> {
    let whole = [
        kinds::TEMPLATE_MANAGEMENT,
        kinds::CLUSTER_TEMPLATE,
        kinds::TEMPLATE_CHAIN,
    ]
    .map(Query::all);
    let others = [
        Query::all(kinds::NAMESPACE).metadata(),
        Query::all(kinds::SECRET).labelled(labels::DISTRIBUTED),
    ];
    let mut inventory = hub.survey(whole.into_iter().chain(others)).await?;
    let mut view = inventory.clone();
    view.assume(assumed.iter());
    if view
        .live(&kinds::TEMPLATE_MANAGEMENT.named(DEFAULT))
        .is_none()
    {
        return Err(Error::failed(
            format!("{} has no access rules", hub.name),
            format!("`{COMMAND} bootstrap` creates the default ones."),
        ));
    }
    let credentials = access::rules(&view)
        .iter()
        .flat_map(|rule| &rule.credentials)
        .map(|name| kinds::SECRET.id(system, name))
        .collect_vec();
    hub.load_all(&mut view, credentials).await?;
    let mut distribution = access::distribute(&view, system).map_err(Error::Input)?;
    // Only now is it known which namespaces might have a Secret of their own by a credential's name.
    let secrets = distribution
        .copies
        .iter()
        .map(|copy| copy.id.clone())
        .filter(|id| id.kind == kinds::SECRET)
        .collect_vec();
    hub.load_all(&mut view, secrets).await?;
    if !(distribution.revoked.is_empty() && distribution.outdated.is_empty()) {
        view.absorb(
            hub.survey(access::USERS.map(|kind| Query::all(kind).metadata()))
                .await?,
        );
    }
    distribution = access::distribute(&view, system).map_err(Error::Input)?;
    delete(hub, &mut inventory, &distribution.outdated).await?;
    if hub.dry_run {
        assumed.extend(distribution.copies.iter().cloned());
    }
    let plan = hub
        .plan(
            Source::Manifests,
            distribution.copies.into_iter().map(Into::into).collect(),
            &mut inventory,
        )
        .await?;
    let mut changes = plan.apply(hub, &mut inventory).await?;
    delete(hub, &mut inventory, &distribution.revoked).await?;
    changes.extend(distribution.revoked.into_iter().map(|object| Change {
        object,
        action: Action::Deleted,
    }));
    hub.events.step(format!(
        "Distributed templates and credentials: {}",
        tally(&changes)
    ));
    Ok(changes)
}

async fn delete(hub: &Hub, inventory: &mut Snapshot, ids: &[Id]) -> Result<()> {
    hub.each(
        ids.iter().filter_map(|id| Some((id, inventory.live(id)?))),
        |(id, live)| hub.delete(id, &live.meta),
    )
    .await?;
    ids.iter().for_each(|id| inventory.mark_absent(id.clone()));
    Ok(())
}
