//! The provisioner's loop: whenever the hub changes, start each piece of work that is not running.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::json;
use tokio::task::{JoinHandle, LocalSet};

use super::{
    access,
    pass::{LIMIT_VARIABLE, Pass, Provisioner, condition},
};
use crate::{
    api::{
        Kind, Meta, Query, hive::ClusterDeployment, hypershift::HostedCluster, kinds,
        siteconfig::ClusterInstance,
    },
    api::{labels, ocm},
    cluster::ClusterKind,
    error::Result,
    events::Events,
    hub::Limits,
    local::{apis, failures, hub::LocalHub},
    placement,
};

/// Each takes about 400 MB.
const DEFAULT_LIMIT: usize = 8;
/// How often the clusters' health is read.
const TICK: Duration = Duration::from_secs(2);

type Work = LocalBoxFuture<'static, Result<()>>;

/// Runs until it is killed, or the hub's state is removed.
pub async fn run(local: LocalHub, events: Events) -> Result<()> {
    let hub = local
        .plane()
        .connect(Limits::lasting(Duration::MAX), &events)?;
    let limit = std::env::var(LIMIT_VARIABLE)
        .ok()
        .and_then(|limit| limit.parse().ok())
        .unwrap_or(DEFAULT_LIMIT);
    let provisioner = Provisioner::new(local, hub, limit, apis::versions().collect());
    LocalSet::new().run_until(provisioner.watch()).await
}

/// Logs a failure, and holds the next try back.
async fn attempt(name: String, work: Work, events: Events) {
    match work.await {
        // A conflict only means that the mirror was behind, and the next pass sees why.
        Err(error) if !error.is_conflict() && !error.is_not_found() => {
            events.notice(format!("{name}: {error}"));
            tokio::time::sleep(TICK).await;
        }
        _ => {}
    }
}

impl Provisioner {
    async fn watch(self: Arc<Self>) -> Result<()> {
        let more = [
            kinds::CLUSTER_IMAGE_SET,
            kinds::PLACEMENT,
            kinds::CLUSTER_ADDON,
            kinds::CLUSTER_ROLE_BINDING,
            kinds::BARE_METAL_HOST,
        ];
        let watched: HashSet<Kind> = ClusterKind::state_kinds()
            .into_iter()
            .chain(placement::KINDS)
            .chain(more)
            .collect();
        let staged = failures::id();
        let some = [
            Query::covering(staged.kind, [&staged].into_iter()),
            Query::all(kinds::NAMESPACE).labelled(labels::CLUSTER_NAMESPACE),
            Query::all(kinds::SECRET).named(ocm::IMPORT_SECRET),
            Query::all(kinds::CLUSTER_ROLE).labelled(access::LABEL),
            Query::all(kinds::ROLE_BINDING).labelled(access::LABEL),
        ];
        let queries = watched.into_iter().map(Query::all).chain(some);
        let mut mirror = self.hub.mirror(queries).await?;
        let mut running = HashMap::<String, JoinHandle<()>>::new();
        while self.local.exists() {
            running.retain(|_, task| !task.is_finished());
            let pass = Arc::new(self.pass(mirror.seen.clone()));
            // What happened while a piece of work ran has not been handled yet.
            let mut pause = TICK;
            for (name, work) in pass.work() {
                if running.contains_key(&name) {
                    pause = TICK / 8;
                    continue;
                }
                let task = attempt(name.clone(), work, self.hub.events.clone());
                running.insert(name, tokio::task::spawn_local(task));
            }
            mirror.changed(pause).await?;
        }
        Ok(())
    }
}

impl Pass {
    /// Each piece of work with its name. No two of one name run at once.
    fn work(self: &Arc<Self>) -> Vec<(String, Work)> {
        let mut work = vec![
            ("pools".into(), self.clone().pools().boxed_local()),
            ("placements".into(), self.clone().placements().boxed_local()),
            (
                "registrations".into(),
                self.clone().registrations().boxed_local(),
            ),
            ("access".into(), self.clone().access().boxed_local()),
            ("imports".into(), self.clone().imports().boxed_local()),
            ("add-ons".into(), self.clone().addons().boxed_local()),
        ];
        let name = |meta: &Meta| self.plane(meta).directory.display().to_string();
        for deployment in self.seen.all::<ClusterDeployment>() {
            work.push((
                name(&deployment.metadata),
                self.clone().deployment(deployment.clone()).boxed_local(),
            ));
        }
        for hosted in self.seen.all::<HostedCluster>() {
            work.push((
                name(&hosted.metadata),
                self.clone().hosted(hosted.clone()).boxed_local(),
            ));
        }
        for instance in self.seen.all::<ClusterInstance>() {
            work.push((
                instance.id().to_string(),
                self.clone().instance(instance.clone()).boxed_local(),
            ));
        }
        // A cluster whose object went without its finalizer.
        let objects = [kinds::CLUSTER_DEPLOYMENT, kinds::HOSTED_CLUSTER].into_iter();
        let objects = objects.flat_map(|kind| self.seen.all_live(kind));
        let owned: HashSet<_> = objects.map(|live| name(&live.meta)).collect();
        let sees_all =
            !self.seen.lacks(kinds::CLUSTER_DEPLOYMENT) && !self.seen.lacks(kinds::HOSTED_CLUSTER);
        for plane in self.provisioner.local.members() {
            let (name, pass) = (plane.directory.display().to_string(), self.clone());
            if sees_all && !owned.contains(&name) {
                work.push((
                    name,
                    async move { pass.destroy(&plane).await }.boxed_local(),
                ));
            }
        }
        work
    }

    async fn addons(self: Arc<Self>) -> Result<()> {
        let not_run = condition(
            "Available",
            "Unknown",
            "NotRun",
            "the local hub stores add-ons and does not run them",
        );
        for addon in self.seen.all_live(kinds::CLUSTER_ADDON) {
            self.set_status(
                &addon.id(kinds::CLUSTER_ADDON),
                json!({"conditions": [not_run]}),
            )
            .await?;
        }
        Ok(())
    }
}
