//! The main job on a hub that is ready: our manifests, the user's, the templates, and the fleet.
//! Each stage makes the next readable, so each has a plan of its own.

use std::collections::HashSet;

use super::{
    consent, consent::Consent, fleet::Options, input::Input, provision, provision::Applied, system,
    templates,
};
use crate::{
    api::{Object, Policy, Read, kinds},
    error::Result,
    hub::{Hub, record},
    manifests::embedded,
    manifests::system::with_namespace,
    plan,
    plan::{Action, Change, tally},
};

pub async fn run(
    hub: &Hub,
    input: &Input,
    system_namespace: &str,
    options: Options,
) -> Result<Applied> {
    let mut assumed = Vec::new();
    let changes = prepare(hub, input, system_namespace, options, &mut assumed).await?;
    provision::fleet_after(hub, input, changes, &assumed, options).await
}

/// All but the fleet. In a dry run, `assumed` gets what would have been written.
pub async fn prepare(
    hub: &Hub,
    input: &Input,
    system_namespace: &str,
    options: Options,
    assumed: &mut Vec<Object>,
) -> Result<Vec<Change>> {
    let steps = async {
        let (additional, _) = system::place(hub, &input.manifests, system_namespace).await?;
        let mut changes = own_manifests(hub, &additional, system_namespace, assumed).await?;

        let stage =
            system::Stage::new(&input.manifests, system_namespace, options).without_distribution();
        let mut manifests = stage.plan(hub, hub.dry_run).await?;
        assumed.append(&mut manifests.brought);
        changes.extend(stage.apply(hub, manifests, Consent::GIVEN).await?);

        changes.extend(templates::sync(hub, system_namespace, assumed).await?);
        Ok(changes)
    };
    steps.await.map_err(|error| hub.honest(error))
}

async fn own_manifests(
    hub: &Hub,
    additional: &[Object],
    system_namespace: &str,
    assumed: &mut Vec<Object>,
) -> Result<Vec<Change>> {
    let mut shipped = embedded::objects(embedded::BOOTSTRAP, system_namespace)?;
    for object in &mut shipped {
        if object.id == record::id() {
            record::fill(object, system_namespace);
        } else if object.id.kind == kinds::TEMPLATE_MANAGEMENT {
            object.policy = Policy::Seed;
        }
    }
    let shipped = with_namespace(shipped, system_namespace);
    let needs = |_: &_| {
        shipped
            .iter()
            .map(|it| Read::Object(it.id.clone()))
            .collect()
    };
    let plan = |seen: &_| plan::system::shipped(seen, shipped.clone(), additional);
    let changes = consent::change(hub, needs, plan).await?;
    if hub.dry_run {
        let written = changes.iter().filter(|it| it.action != Action::Unchanged);
        let written: HashSet<_> = written.map(|change| &change.object).collect();
        assumed.extend(shipped.into_iter().filter(|it| written.contains(&it.id)));
    }
    hub.events
        .step(format!("Bootstrap manifests: {}", tally(&changes)));
    Ok(changes)
}
