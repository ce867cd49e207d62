//! What one cluster needs next on its way, judged by the hub's objects alone.

use std::time::Duration;

use super::{
    offer::{Offer, offer, offered},
    record::Hop,
};
use crate::{
    api::{
        Id, Meta, Snapshot,
        hypershift::{HostedCluster, NodePool},
        ocm::Curation,
        release::{Release, Version, Wanted},
    },
    cluster::{Cluster, State},
};

/// How long a cluster may take to list its updates after an upgrade or a change of channel.
const OFFER_DELAY: Duration = Duration::from_secs(300);

#[derive(Debug, PartialEq)]
pub enum Step {
    Done,
    Wait(String),
    Fail(String),
    Write(Write),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// Asks the curator for a version, or for a channel alone. One that has had this request must
    /// be made anew.
    Curate {
        version: Option<Version>,
        channel: Option<String>,
        anew: bool,
    },
    /// Sets the release of a HostedCluster, or of NodePools.
    Release(Vec<Id>, Release),
    /// Records on the ManagedCluster that the cluster is on this template now.
    Arrive(String),
}

/// What this run has done to the cluster so far.
#[derive(Default)]
pub struct Attempt {
    /// Whether it has written, or found an upgrade under way.
    pub started: bool,
    /// The version whose result is this run's, and not an earlier one's.
    pub asked: Option<Version>,
    /// What it wrote last, or found in the way of that write. Nothing is judged until the hub shows
    /// that.
    pub written: Vec<(Id, Meta)>,
    /// How long ago that was.
    pub idle: Duration,
}

/// Why an upgrade cannot start on it, or its success cannot stand.
pub fn obstacle(cluster: &Cluster) -> Option<String> {
    let verdict = cluster.verdict();
    match verdict.state {
        State::Ready | State::Upgrading if cluster.hosted.is_some() => None,
        State::Ready | State::Upgrading => match (cluster.managed, cluster.info()) {
            (None, _) => Some("it has no ManagedCluster".into()),
            (Some(managed), _) if !managed.is_available() => Some("it is unreachable".into()),
            (_, info) => info
                .is_none_or(|info| info.version.is_empty())
                .then(|| "it reports no OpenShift version".into()),
        },
        state => Some(format!(
            "it is {state}{}{}",
            if verdict.cause.is_empty() { "" } else { ": " },
            verdict.cause
        )),
    }
}

/// The version that someone has asked for and that has no result yet.
pub fn under_way(cluster: &Cluster) -> Option<Version> {
    let running = cluster.running_version();
    if let Some(hosted) = cluster.hosted {
        let newest = hosted
            .status
            .version
            .history
            .iter()
            .flatten()
            .next()
            .and_then(|entry| entry.version.parse().ok());
        return hosted
            .wanted_version()
            .or(newest)
            .filter(|wanted| Some(wanted) > running.as_ref());
    }
    let curator = cluster.curator()?;
    let version: Version = curator.spec.upgrade.desired_update.parse().ok()?;
    let is_open = curator.curation(&version.to_string()) == Some(Curation::Running)
        && (curator.is_busy() || Some(&version) > running.as_ref());
    is_open.then_some(version)
}

/// The version that the cluster itself says it is on its way to, whoever asked for it.
pub fn heading(cluster: &Cluster) -> Option<Version> {
    cluster
        .info()
        .filter(|_| cluster.hosted.is_none())?
        .upgrading_to()?
        .parse()
        .ok()
}

pub fn next(hub: &Snapshot, cluster: &Cluster, route: &[Hop], attempt: &Attempt) -> Step {
    let lags = |(id, written): &(Id, Meta)| {
        let version = |meta: &Meta| meta.resource_version.parse::<u64>().ok();
        hub.live(id).is_none_or(|live| {
            live.meta.uid != written.uid
                || live.meta.generation < written.generation
                || version(&live.meta) < version(written)
        })
    };
    if attempt.written.iter().any(lags) {
        return Step::Wait("the hub has not shown the request yet".into());
    }
    let on = cluster
        .template()
        .map(|(namespace, name)| format!("{namespace}/{name}"));
    let passed = route
        .iter()
        .position(|hop| hop.template.is_some() && hop.template == on)
        .map_or(0, |index| index + 1);
    let Some(hop) = route.get(passed) else {
        return obstacle(cluster).map_or(Step::Done, |why| wait_or_fail(cluster, attempt, why));
    };
    match (advance(hub, cluster, &hop.version, attempt), &hop.template) {
        (Step::Done, Some(template)) if cluster.managed.is_some() => {
            Step::Write(Write::Arrive(template.clone()))
        }
        (Step::Done, _) if passed + 1 < route.len() => {
            next(hub, cluster, &route[passed + 1..], attempt)
        }
        (step, _) => step,
    }
}

/// A cluster may drop out for a while as it upgrades, but not before, and never by going to sleep.
fn wait_or_fail(cluster: &Cluster, attempt: &Attempt, why: String) -> Step {
    let is_final = matches!(
        cluster.verdict().state,
        State::Hibernating | State::Deleting | State::Failed
    );
    if attempt.started && !is_final {
        Step::Wait(why)
    } else {
        Step::Fail(why)
    }
}

fn advance(hub: &Snapshot, cluster: &Cluster, wanted: &Wanted, attempt: &Attempt) -> Step {
    let asked = attempt.asked.as_ref().filter(|asked| wanted.admits(asked));
    if let Some(Curation::Failed(why)) =
        asked.and_then(|asked| cluster.curator()?.curation(&asked.to_string()))
    {
        return Step::Fail(why);
    }
    if let Some(why) = obstacle(cluster) {
        return wait_or_fail(cluster, attempt, why);
    }
    let Some(running) = cluster.running_version() else {
        return Step::Fail("it reports no OpenShift version".into());
    };
    let has_arrived = asked.map_or_else(
        || wanted.admits(&running) || wanted.precedes(&Wanted::Exact(running.clone())),
        |asked| *asked == running,
    );
    match (under_way(cluster), cluster.hosted) {
        (Some(version), _) if wanted.admits(&version) => {
            return Step::Wait(progress(cluster, &version));
        }
        (Some(version), _) => return Step::Fail(format!("it is already upgrading to {version}")),
        (None, Some(hosted)) if has_arrived => return workers(hub, cluster, hosted, &running),
        (None, None) if has_arrived => {
            let has_result = |asked: &Version| {
                cluster.curator().is_none_or(|curator| {
                    curator.curation(&asked.to_string()) != Some(Curation::Running)
                })
            };
            return if asked.is_none_or(has_result) {
                confirmed(cluster, &running)
            } else {
                Step::Wait("its curator has no result yet".into())
            };
        }
        (None, _) => {}
    }
    match asked {
        Some(asked) => Step::Wait(format!("it still reports {running}, not {asked}")),
        None => start(hub, cluster, (&running, wanted), attempt),
    }
}

/// The step of a cluster that is short of `wanted`, and that this run has not asked yet.
fn start(
    hub: &Snapshot,
    cluster: &Cluster,
    (running, wanted): (&Version, &Wanted),
    attempt: &Attempt,
) -> Step {
    let curator = cluster.curator().filter(|_| cluster.hosted.is_none());
    if curator.is_some_and(|curator| curator.is_busy()) {
        return wait_or_fail(cluster, attempt, "its curator is busy".into());
    }
    let has_failed = |version: &Version| {
        matches!(
            curator.and_then(|curator| curator.curation(&version.to_string())),
            Some(Curation::Failed(_))
        )
    };
    let can_be_retried = |version: &Version| {
        has_failed(version)
            && offered(hub, cluster)
                .iter()
                .any(|release| release.version == *version)
    };
    match heading(cluster).filter(|version| !can_be_retried(version)) {
        Some(version) if wanted.admits(&version) => {
            return Step::Wait(format!("upgrading to {version}"));
        }
        Some(version) => return Step::Fail(format!("it is already upgrading to {version}")),
        None => {}
    }
    if let Some(why) = cluster.hosted.and_then(|hosted| {
        hosted_obstacle(
            hub,
            hosted,
            wanted.minor() != (running.major, running.minor),
        )
    }) {
        return Step::Fail(why);
    }
    ask_for(hub, cluster, wanted, attempt)
}

/// The write that starts the upgrade, if the cluster offers it.
fn ask_for(hub: &Snapshot, cluster: &Cluster, wanted: &Wanted, attempt: &Attempt) -> Step {
    let curator = cluster.curator().filter(|_| cluster.hosted.is_none());
    let upgrade = curator.map(|curator| &curator.spec.upgrade);
    let is_frozen = upgrade.is_some_and(|upgrade| !upgrade.intermediate_update.is_empty());
    match (offer(hub, cluster, wanted), cluster.hosted) {
        (Offer::Release(release), Some(hosted)) => {
            Step::Write(Write::Release(vec![hosted.id()], release))
        }
        (Offer::Release(Release { version, .. }), None) => {
            // A channel that the curator was given earlier must not take the cluster back there.
            let channel = upgrade
                .filter(|upgrade| !upgrade.channel.is_empty())
                .and(cluster.info())
                .map(|info| info.channel.clone());
            let anew = is_frozen
                || upgrade.is_some_and(|upgrade| {
                    upgrade
                        .desired_update
                        .parse()
                        .is_ok_and(|earlier: Version| earlier >= version)
                });
            Step::Write(Write::Curate {
                version: Some(version),
                channel,
                anew,
            })
        }
        (Offer::AfterSwitchTo(channel), _)
            if !attempt.started || upgrade.is_none_or(|upgrade| upgrade.channel != channel) =>
        {
            Step::Write(Write::Curate {
                version: None,
                anew: is_frozen || upgrade.is_some_and(|upgrade| upgrade.channel == channel),
                channel: Some(channel),
            })
        }
        _ if attempt.started && attempt.idle < OFFER_DELAY => {
            Step::Wait(format!("it does not offer {wanted} yet"))
        }
        _ => Step::Fail(format!("it does not offer {wanted}")),
    }
}

/// HyperShift takes a release that it will not roll out, and then stops looking after the cluster.
fn hosted_obstacle(hub: &Snapshot, hosted: &HostedCluster, is_next_minor: bool) -> Option<String> {
    let veto = hosted
        .status
        .conditions
        .get("ClusterVersionUpgradeable")
        .filter(|said| is_next_minor && said.status != "True");
    let veto = veto.map(|said| format!("it cannot take a minor upgrade: {}", said.cause()));
    veto.or_else(|| {
        hosted
            .is_scaled_to_zero(hub)
            .then(|| "it has no workers, without which an upgrade never ends".into())
    })
}

fn progress(cluster: &Cluster, version: &Version) -> String {
    let monitor = cluster
        .curator()
        .and_then(|curator| curator.status.conditions.if_false("monitor-upgrade"));
    monitor.map_or(format!("upgrading to {version}"), |monitor| {
        format!("upgrading to {version}: {}", monitor.message)
    })
}

/// The cluster's own agent must agree with the hub's objects.
fn confirmed(cluster: &Cluster, version: &Version) -> Step {
    let elsewhere = cluster
        .info()
        .and_then(|info| info.upgrading_to())
        .filter(|_| cluster.hosted.is_none());
    match (
        cluster.managed.and_then(|managed| managed.version()),
        elsewhere,
    ) {
        (_, Some(other)) => Step::Wait(format!("it is upgrading to {other}")),
        (Some(reported), _) if reported != *version => {
            Step::Wait(format!("its agent still reports {reported}"))
        }
        _ if cluster
            .managed
            .is_some_and(|managed| !managed.is_available()) =>
        {
            Step::Wait("it is not available again yet".into())
        }
        _ => Step::Done,
    }
}

/// NodePools follow only when the control plane is through.
fn workers(hub: &Snapshot, cluster: &Cluster, hosted: &HostedCluster, version: &Version) -> Step {
    let image = &hosted.spec.release.image;
    let behind: Vec<_> = hosted
        .node_pools(hub)
        .filter(|pool| {
            pool.spec.release.image != *image && pool.status.version != version.to_string()
        })
        .map(|pool| pool.id())
        .collect();
    let is_through = |pool: &&NodePool| {
        pool.status.version == version.to_string()
            && !pool.status.conditions.is_true("UpdatingVersion")
            && pool.is_ready()
    };
    match hosted.node_pools(hub).find(|pool| !is_through(pool)) {
        _ if !hosted.is_settled() => Step::Wait("its control plane is upgrading".into()),
        _ if !behind.is_empty() => Step::Write(Write::Release(
            behind,
            Release {
                image: image.clone(),
                ..Release::public(version.clone())
            },
        )),
        Some(pool) => Step::Wait(format!("NodePool {} is upgrading", pool.name())),
        None => confirmed(cluster, version),
    }
}
