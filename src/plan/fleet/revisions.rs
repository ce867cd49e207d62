//! Hive tells a pool's install-config by the name of its Secret. So an edit gets a Secret of a new
//! name, which has Hive replace the spares, and the old one goes.

use super::{build::Build, remarks::Remarks, site::Site};
use crate::{
    api::{Id, Snapshot, hive::ClusterPool},
    cluster::{
        ClusterId, Entry, Installation,
        objects::{InstallConfigSecret, Revision, settings_in},
    },
};

/// The one that the pool refers to, if it has a name of ours.
fn current(hub: &Snapshot, entry: &Entry, id: &ClusterId) -> Option<Revision> {
    let pool = hub.get::<ClusterPool>(&id.namespace, &id.name)?;
    Revision::of(entry, &pool.spec.install_config_secret_template_ref.name)
}

/// The current one, the one that an edit would get, and the one that a killed run may have left.
pub(super) fn reads(site: &Site, entry: &Entry, id: &ClusterId) -> Vec<Id> {
    let Some(current) = current(site.hub, entry, id) else {
        return Vec::new();
    };
    let near = [current, current.next()]
        .into_iter()
        .chain(current.previous());
    near.flat_map(|it| it.ids(entry, &id.namespace, site.external_secret()))
        .collect()
}

/// The revision that `wanted` must be written as.
pub(super) fn choose(
    build: &Build,
    installation: &Installation,
    wanted: &InstallConfigSecret,
) -> Revision {
    let Some(current) = current(build.hub(), build.entry, &build.id) else {
        return Revision::default();
    };
    // An ExternalSecret comes after its Secret, and is what we wrote.
    let stored = ids(build, current)
        .iter()
        .rev()
        .find_map(|id| build.on_hub(id));
    let settings = |holder| settings_in(holder, installation);
    match (&stored, wanted.object()) {
        (Some(stored), Some(wanted)) if settings(stored) != settings(&wanted.body) => {
            current.next()
        }
        _ => current,
    }
}

/// Has those of ours removed that come before `chosen`.
pub(super) fn retire_before(build: &Build, chosen: Revision, remarks: &mut Remarks) {
    let earlier = std::iter::successors(chosen.previous(), |it| it.previous());
    for id in earlier.take(2).flat_map(|revision| ids(build, revision)) {
        let meta = build.hub().live(&id).map(|live| &live.meta);
        if meta.is_some_and(|it| it.is_removable() && it.entry() == Some(&build.entry.name)) {
            remarks.outdated.push(id);
        }
    }
}

fn ids(build: &Build, revision: Revision) -> Vec<Id> {
    revision.ids(
        build.entry,
        &build.id.namespace,
        build.context.external_secret,
    )
}
