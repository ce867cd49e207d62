//! Listing templates, and distributing them by the access rules.

use itertools::Itertools;
use serde::Serialize;

use super::consent::carry_out;
use crate::{
    api::{
        Object, Query, kinds,
        templates::{ClusterTemplate, TemplateChain, Topology},
    },
    error::{Result, unless_forbidden},
    hub::{Hub, engine::Planned},
    plan::{
        Change,
        system::{distribution, distribution_reads, new_copies},
        tally,
    },
    templates,
    templates::Catalog,
};

/// `assumed` holds what an earlier stage is yet to write.
pub async fn catalog(hub: &Hub, namespace: &str, assumed: &[Object]) -> Result<Catalog> {
    let queries = templates::KINDS.map(|kind| Query::all(kind).within(namespace));
    let mut seen = hub.snapshot(queries).await?.whole()?;
    seen.assume(
        assumed
            .iter()
            .filter(|it| templates::KINDS.contains(&it.id.kind)),
    );
    for flaw in seen
        .flaws::<ClusterTemplate>()
        .chain(seen.flaws::<TemplateChain>())
    {
        hub.events.notice(flaw);
    }
    Ok(Catalog::of(&seen, namespace))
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

/// The copies that must come with `manifests`, for the same change to be able to use their
/// templates. A user who may not read the rules gets none.
pub async fn copies_for(hub: &Hub, system: &str, manifests: &[Object]) -> Result<Vec<Object>> {
    if manifests.iter().all(|it| it.id.kind.group != kinds::OURS) {
        return Ok(Vec::new());
    }
    let needs = |seen: &_| distribution_reads(seen, system, manifests);
    let Some(seen) = unless_forbidden(hub.gather(needs).await?.whole())? else {
        return Ok(Vec::new());
    };
    // A rule may name what a later change brings, so the manifests are applied all the same.
    Ok(
        new_copies(&seen, system, manifests).unwrap_or_else(|findings| {
            findings.into_iter().for_each(|it| hub.events.notice(it));
            Vec::new()
        }),
    )
}

/// In a dry run, `assumed` holds what earlier stages did not write, and gets the copies too.
pub async fn sync(hub: &Hub, system: &str, assumed: &mut Vec<Object>) -> Result<Vec<Change>> {
    let planner = async || {
        let needs = |seen: &_| distribution_reads(seen, system, assumed);
        let seen = hub.gather(needs).await?.whole()?;
        let (plan, _) = distribution(&seen, system, assumed)?;
        Ok(Planned { plan, seen })
    };
    let (changes, planned) = carry_out(hub, planner).await?;
    if hub.dry_run {
        let (_, copies) = distribution(&planned.seen, system, assumed)?;
        assumed.extend(copies);
    }
    hub.events.step(format!(
        "Distributed templates and credentials: {}",
        tally(&changes)
    ));
    Ok(changes)
}
