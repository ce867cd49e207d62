//! The main job on a hub that is ready: our manifests, the user's, the templates, and the fleet.

use std::collections::HashSet;

use super::{
    input::Input,
    provision::{
        Applied, Options, {self},
    },
    system, templates,
};
use crate::{
    api::{Object, Policy, kinds},
    error::{Error, Result},
    hub::{
        Hub,
        engine::{Action, Change, Source, tally},
        record,
    },
    manifests::embedded,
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
        let (now, _) = system::place(hub, &input.manifests, system_namespace).await?;
        let mut changes = own_manifests(hub, &now, system_namespace, assumed).await?;
        changes.extend(
            system::apply(
                hub,
                &input.manifests,
                system_namespace,
                options.for_manifests(),
                assumed,
            )
            .await?,
        );
        changes.extend(templates::sync(hub, system_namespace, assumed).await?);
        Ok(changes)
    };
    steps.await.map_err(|error: Error| hub.honest(error))
}

/// What `additional` defines too is left to those manifests.
async fn own_manifests(
    hub: &Hub,
    additional: &[Object],
    system_namespace: &str,
    assumed: &mut Vec<Object>,
) -> Result<Vec<Change>> {
    let overridden: HashSet<_> = additional.iter().map(|object| &object.id).collect();
    let mut objects = embedded::objects(embedded::BOOTSTRAP, system_namespace)?;
    for shipped in objects.iter_mut() {
        if shipped.id == record::id() {
            record::fill(shipped, system_namespace);
        } else if shipped.id.kind == kinds::TEMPLATE_MANAGEMENT {
            shipped.policy = Policy::Seed;
        } else if shipped.id.kind == kinds::TEMPLATE_CHAIN {
            // Its spec is immutable, so another release's chain has to go first.
            let wanted = additional
                .iter()
                .find(|object| object.id == shipped.id)
                .unwrap_or(shipped);
            let live = hub.get_live(&shipped.id).await?.filter(|live| {
                live.meta.is_ours() && live.to_json()["spec"] != wanted.body["spec"]
            });
            if let Some(outdated) = live {
                hub.delete(&shipped.id, &outdated.meta).await?;
            }
        }
    }
    objects.retain(|object| !overridden.contains(&object.id));
    let objects = system::with_namespace(objects, system_namespace);
    let kept = objects
        .iter()
        .filter(|_| hub.dry_run)
        .cloned()
        .collect::<Vec<_>>();
    let changes = hub.apply(Source::Manifests, objects).await?;
    let written: HashSet<_> = changes
        .iter()
        .filter(|change| change.action != Action::Unchanged)
        .map(|change| &change.object)
        .collect();
    assumed.extend(
        kept.into_iter()
            .filter(|object| written.contains(&object.id)),
    );
    hub.events
        .step(format!("Bootstrap manifests: {}", tally(&changes)));
    Ok(changes)
}
