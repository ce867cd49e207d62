//! The releases that a cluster can go to.

use crate::{
    api::hypershift::{HostedCluster, SupportedVersions},
    api::{
        Snapshot,
        release::{Release, Releases, Wanted, is_one_step},
    },
    cluster::Cluster,
};

pub enum Offer {
    Release(Release),
    /// A minor upgrade is listed only on the next minor's channel.
    AfterSwitchTo(String),
    None,
}

pub fn offered(hub: &Snapshot, cluster: &Cluster) -> Vec<Release> {
    let Some(hosted) = cluster.hosted else {
        return cluster
            .info()
            .into_iter()
            .flat_map(|info| info.offered())
            .map(Release::public)
            .collect();
    };
    // A hosted cluster's own list is only advice, and is empty without a channel.
    let (releases, running) = (Releases::on(hub), hosted.completed_version());
    let architecture = architecture(hub, hosted);
    let supported = SupportedVersions::on(hub);
    let reachable = releases.versions(architecture).filter(|version| {
        running
            .as_ref()
            .is_some_and(|running| is_one_step(running, version))
    });
    let advised = hosted.updates().iter().filter_map(|update| {
        Some(Release {
            image: update.image.clone(),
            ..Release::public(update.version.parse().ok()?)
        })
    });
    reachable
        .filter_map(|version| releases.find(&version, architecture).cloned())
        .chain(advised)
        .filter(|release| {
            supported
                .as_ref()
                .is_none_or(|it| it.admit(&release.version))
        })
        .collect()
}

/// What a release must be built for to suit all its workers.
fn architecture<'a>(hub: &'a Snapshot, hosted: &'a HostedCluster) -> &'a str {
    const DEFAULT: &str = "amd64";
    let stated = hosted.node_pools(hub).map(|pool| pool.spec.arch.as_str());
    let mut all = stated.map(|it| if it.is_empty() { DEFAULT } else { it });
    let first = all.next().unwrap_or(DEFAULT);
    if all.all(|other| other == first) {
        first
    } else {
        "multi"
    }
}

pub fn offer(hub: &Snapshot, cluster: &Cluster, wanted: &Wanted) -> Offer {
    let fitting = offered(hub, cluster)
        .into_iter()
        .filter(|release| wanted.admits(&release.version));
    // Of two for one version, the hub's own image comes first and wins.
    if let Some(release) = fitting.rev().max_by(|a, b| a.version.cmp(&b.version)) {
        return Offer::Release(release);
    }
    let switch = || {
        let info = cluster.info().filter(|_| cluster.hosted.is_none())?;
        let ((major, minor), stream) = (
            wanted.minor(),
            info.channel
                .rsplit_once('-')
                .map_or("stable", |(stream, _)| stream),
        );
        let running = cluster.running_version()?;
        let channels = [stream, "stable"].map(|stream| format!("{stream}-{major}.{minor}"));
        let is_next_minor = (major, minor) == (running.major, running.minor + 1);
        channels
            .into_iter()
            .find(|channel| is_next_minor && info.desired.channels.contains(channel))
            .filter(|channel| *channel != info.channel)
    };
    switch().map_or(Offer::None, Offer::AfterSwitchTo)
}
