//! What a hub's objects say of each cluster, pool and claim: one state, its cause, and what to do next.

mod cluster;
mod pool;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

pub use cluster::Cluster;
use serde::Serialize;

use crate::{
    api::{
        Id, Kind, Meta, Snapshot,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool},
        hypershift::HostedCluster,
        kinds,
        ocm::ManagedCluster,
    },
    error::COMMAND,
};

/// The kinds that states are read from.
pub const KINDS: [Kind; 8] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_POOL,
    kinds::CLUSTER_CLAIM,
    kinds::HOSTED_CLUSTER,
    kinds::NODE_POOL,
    kinds::CLUSTER_CURATOR,
    kinds::CLUSTER_INFO,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Ready,
    Pending,
    Installing,
    /// Held up by something that can be mended.
    Blocked,
    /// For good: it must be deleted and created again.
    Failed,
    Hibernating,
    Resuming,
    Upgrading,
    /// It was ready once, and the hub has lost touch with it.
    Unreachable,
    Deleting,
    /// Only a watch shows it.
    Deleted,
}

/// A state with its explanation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub state: State,
    pub cause: String,
    pub next: String,
}

impl State {
    pub fn plain(self) -> Verdict {
        self.because("")
    }

    fn because(self, cause: impl Into<String>) -> Verdict {
        Verdict {
            state: self,
            cause: cause.into(),
            next: String::new(),
        }
    }
}

impl Verdict {
    fn then(self, next: impl Into<String>) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    fn then_run(self, verb: &str, cluster: &str) -> Self {
        self.then(format!("{COMMAND} cluster {verb} {cluster}"))
    }
}

/// One line of `status`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(skip)]
    pub id: Id,
    pub kind: &'static str,
    pub name: String,
    pub namespace: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub version: String,
    /// As the cluster reports it.
    pub kubernetes: String,
    pub set: String,
    pub platform: String,
    /// Whether we created or adopted it.
    pub managed: bool,
    /// The end of the installer's log, after a failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
}

impl Row {
    fn new(kind: Kind, meta: &Meta, verdict: Verdict) -> Self {
        Self {
            id: kind.id(&meta.namespace, &meta.name),
            kind: kind.name,
            name: meta.name.clone(),
            namespace: meta.namespace.clone(),
            verdict,
            version: String::new(),
            kubernetes: String::new(),
            set: meta.cluster_set().unwrap_or_default().into(),
            platform: String::new(),
            managed: meta.is_ours(),
            log: Vec::new(),
        }
    }
}

pub fn hosted_clusters(hub: &Snapshot) -> impl Iterator<Item = Cluster<'_>> {
    hub.all::<HostedCluster>()
        .map(|hosted| Cluster::hosted(hub, hosted))
}

/// Every cluster on the hub, by name.
pub fn clusters(hub: &Snapshot) -> Vec<Cluster<'_>> {
    let deployed = hub
        .all::<ClusterDeployment>()
        .map(|deployment| Cluster::deployed(hub, deployment));
    let mut clusters: Vec<_> = deployed.chain(hosted_clusters(hub)).collect();
    let known: HashSet<_> = clusters
        .iter()
        .filter_map(|cluster| Some(cluster.managed?.name()))
        .collect();
    let imported = hub
        .all::<ManagedCluster>()
        .filter(|managed| !known.contains(managed.name()));
    clusters.extend(imported.map(|managed| Cluster::imported(hub, managed)));
    clusters.sort_by_key(|cluster| cluster.name);
    clusters
}

/// Every cluster, then every pool, then every claim.
pub fn rows(hub: &Snapshot) -> Vec<Row> {
    let mut members = BTreeMap::<Id, Vec<&ClusterDeployment>>::new();
    for deployment in hub.all::<ClusterDeployment>() {
        if let Some(pool) = deployment.pool() {
            members.entry(pool).or_default().push(deployment);
        }
    }
    let of = |pool: Id| members.get(&pool).map_or(&[][..], Vec::as_slice);
    let pools = hub
        .all::<ClusterPool>()
        .map(|pool| pool::pool_row(hub, pool, of(pool.id())));
    let claims = hub
        .all::<ClusterClaim>()
        .map(|claim| pool::claim_row(hub, claim, of(claim.pool())));
    clusters(hub)
        .iter()
        .map(Cluster::row)
        .chain(pools)
        .chain(claims)
        .collect()
}

/// The Secrets that something is waiting to start with. Hive says nothing when one is missing.
pub fn awaited_secrets(hub: &Snapshot) -> Vec<Id> {
    let unstarted = hub
        .all::<ClusterDeployment>()
        .filter(|deployment| !deployment.has_started());
    let deployments = unstarted.flat_map(ClusterDeployment::needed_secrets);
    let hosted = hub
        .all::<HostedCluster>()
        .filter(|hosted| hosted.completed_version().is_none());
    let hosted = hosted
        .map(|hosted| kinds::SECRET.id(&hosted.metadata.namespace, &hosted.spec.pull_secret.name));
    let all = deployments.chain(hosted).chain(
        hub.all::<ClusterPool>()
            .flat_map(ClusterPool::needed_secrets),
    );
    all.filter(|secret| !secret.name.is_empty()).collect()
}

fn late_secret(hub: &Snapshot, needed: Vec<Id>) -> Option<Verdict> {
    let secret = needed.into_iter().find(|secret| hub.is_absent(secret))?;
    let verdict = State::Blocked.because(format!("waiting for Secret {}", secret.name));
    Some(verdict.then(format!(
        "kubectl describe externalsecret -n {} {}",
        secret.namespace, secret.name
    )))
}
