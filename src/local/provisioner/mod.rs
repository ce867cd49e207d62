//! Does on one machine what Hive, HyperShift and ACM do in a cloud, through the same objects.

mod deployment;
mod hosted;
mod member;
mod placements;
mod pools;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::{Value, json};
use tokio::task::{JoinHandle, LocalSet};

use super::LocalHub;
use crate::{
    api::{
        Id, Kind, Meta, Snapshot, hive::ClusterDeployment, hypershift::HostedCluster, includes,
        kinds,
    },
    cluster::state,
    error::Result,
    events::Events,
    hub::{Hub, Limits},
    placement,
};

/// Names how many clusters may run at once. The provisioner reads it when it starts.
pub const LIMIT_VARIABLE: &str = "ACM_PROVISION_LOCAL_CLUSTERS";
/// Each takes about 400 MB.
const DEFAULT_LIMIT: usize = 8;
/// How often the clusters' health is read.
const TICK: Duration = Duration::from_secs(2);
const MANAGER: &str = "acm-provision-local";

struct Provisioner {
    local: LocalHub,
    hub: Hub,
    limit: usize,
    /// The planes that hold one of the places.
    admitted: Mutex<HashSet<PathBuf>>,
}

/// The provisioner, and the hub as it was when a piece of work began.
struct Pass {
    provisioner: Arc<Provisioner>,
    hub: Hub,
    seen: Snapshot,
}

/// Runs until it is killed, or the hub's state is removed.
pub async fn run(local: LocalHub, events: Events) -> Result<()> {
    let hub = local
        .plane()
        .connect(Limits::lasting(Duration::MAX), &events)?;
    let limit = std::env::var(LIMIT_VARIABLE)
        .ok()
        .and_then(|limit| limit.parse().ok())
        .unwrap_or(DEFAULT_LIMIT);
    let awake = local.members().into_iter().filter(|member| {
        member
            .record()
            .is_ok_and(|record| record.is_some_and(|record| record.awake))
    });
    let admitted = Mutex::new(awake.map(|member| member.directory).collect());
    LocalSet::new()
        .run_until(
            Arc::new(Provisioner {
                local,
                hub,
                limit,
                admitted,
            })
            .watch(),
        )
        .await
}

impl Provisioner {
    async fn watch(self: Arc<Self>) -> Result<()> {
        let more = [
            kinds::CLUSTER_IMAGE_SET,
            kinds::PLACEMENT,
            kinds::CLUSTER_ADDON,
        ];
        let watched: HashSet<Kind> = state::KINDS
            .into_iter()
            .chain(placement::KINDS)
            .chain(more)
            .collect();
        let mut mirror = self.hub.mirror(watched).await?;
        let mut running = HashMap::<String, JoinHandle<()>>::new();
        // What happened while a piece of work ran has not been handled yet.
        let mut missed = false;
        while self.local.exists() {
            running.retain(|_, task| !task.is_finished());
            let pass = Arc::new(Pass {
                provisioner: self.clone(),
                hub: self.hub.clone(),
                seen: mirror.inventory.clone(),
            });
            for (name, work) in pass.work() {
                missed |= running.contains_key(&name);
                running.entry(name.clone()).or_insert_with(|| {
                    let events = self.hub.events.clone();
                    tokio::task::spawn_local(async move {
                        // A conflict only means that the mirror was behind, and the next pass sees why.
                        if let Some(error) = work
                            .await
                            .err()
                            .filter(|error| !error.is_conflict() && !error.is_not_found())
                        {
                            events.notice(format!("{name}: {error}"));
                            tokio::time::sleep(TICK).await;
                        }
                    })
                });
            }
            mirror
                .changed(if std::mem::take(&mut missed) {
                    TICK / 8
                } else {
                    TICK
                })
                .await?;
        }
        Ok(())
    }
}

impl Pass {
    /// Each piece of work with its name. No two of one name run at once.
    fn work(self: &Arc<Self>) -> Vec<(String, LocalBoxFuture<'static, Result<()>>)> {
        let mut work = vec![
            ("pools".into(), self.clone().pools().boxed_local()),
            ("placements".into(), self.clone().placements().boxed_local()),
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
        // A cluster whose object went without its finalizer.
        let owned: HashSet<_> = work.iter().map(|(name, _)| name.clone()).collect();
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

    /// Whether the object exists, and lacks something of `patch`.
    fn lacks(&self, id: &Id, patch: &Value) -> bool {
        self.seen
            .live(id)
            .is_some_and(|live| !includes(&live.to_json(), patch))
    }

    async fn patch(&self, id: &Id, patch: Value) -> Result<()> {
        if self.lacks(id, &patch) {
            self.hub.patch(id, patch).await.map(drop)
        } else {
            Ok(())
        }
    }

    async fn set_status(&self, id: &Id, status: Value) -> Result<()> {
        if self.lacks(id, &json!({"status": status})) {
            self.hub.patch_status(id, status).await.map(drop)
        } else {
            Ok(())
        }
    }

    /// Adds or removes a finalizer of ours, and leaves the others.
    async fn hold(&self, id: &Id, meta: &Meta, finalizer: &str, held: bool) -> Result<()> {
        if meta.finalizers.iter().any(|name| name == finalizer) == held {
            return Ok(());
        }
        let others = meta
            .finalizers
            .iter()
            .map(String::as_str)
            .filter(|name| *name != finalizer);
        let finalizers: Vec<_> = others.chain(held.then_some(finalizer)).collect();
        self.hub
            .patch(id, json!({"metadata": {"finalizers": finalizers, "resourceVersion": meta.resource_version}}))
            .await
            .map(drop)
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

fn condition(name: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": message})
}

fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}
