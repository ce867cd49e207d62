//! The state of everything on a hub, once or as it changes.

use std::{collections::HashSet, time::Duration};

use itertools::Itertools;
use tokio::time::Instant;

use super::{conceal, conceal::Causes};
use crate::{
    api::{
        Id, Live, Query, Read, Snapshot,
        hive::{ClusterDeployment, ClusterProvision},
        kinds, labels,
    },
    cluster::{ClusterId, ClusterKind, Row, State, bare_metal, objects::node_pool_id, state},
    error::{COMMAND, Error, Result, unless_forbidden},
    hub::{Hub, Mirror, Wait, after},
    text::tail,
};

/// How often what holds installs up is looked at again.
const DELAY_CHECK: Duration = Duration::from_secs(5);
/// How many failed installs get their log.
const MOST_LOGS: usize = 10;

/// All objects that states are read from. A user who may not list them gets what they may see.
pub async fn survey(hub: &Hub) -> Result<Snapshot> {
    let state_kinds = ClusterKind::state_kinds();
    let mut seen = hub.snapshot(state_kinds.clone()).await?;
    if seen.lacks(kinds::MANAGED_CLUSTER) && seen.lacks(kinds::CLUSTER_DEPLOYMENT) {
        return Err(Error::failed(
            format!("{} is no hub: it serves neither Hive nor OCM", hub.name),
            format!("Pick the hub with --context, or make this one with `{COMMAND} bootstrap`."),
        ));
    }
    let unlisted = seen.unlisted();
    if unlisted.is_empty() {
        return Ok(seen);
    }
    let namespaced = unlisted.iter().filter(|kind| kind.namespaced);
    let near = namespaced
        .map(|it| Query::all(*it).within(&hub.namespace))
        .collect_vec();
    let needs = |seen: &Snapshot| {
        let mut reads = vec![Read::Visible(kinds::MANAGED_CLUSTER)];
        reads.extend(near.iter().cloned().map(Read::List));
        for Live { meta, .. } in seen.all_live(kinds::MANAGED_CLUSTER) {
            if labels::is_dns_label(&meta.name) {
                reads.extend(
                    ClusterKind::Deployment
                        .id(&meta.name, &meta.name)
                        .state_reads(seen),
                );
            }
        }
        reads
    };
    hub.gather_into(&mut seen, needs).await?;
    let sees_nothing = state_kinds
        .iter()
        .all(|kind| unlisted.contains(kind) || seen.lacks(*kind))
        && seen.all_live(kinds::MANAGED_CLUSTER).next().is_none()
        && !near.iter().any(|query| seen.has_listed(query));
    if sees_nothing {
        return seen.whole();
    }
    hub.events.notice(format!(
        "you may not list {}, so this shows your clusters and namespace {}",
        unlisted.iter().map(|kind| kind.plural).join(", "),
        hub.namespace
    ));
    Ok(seen)
}

/// Finds out what holds installs up: which of their Secrets are missing, and how their hosts are.
pub async fn look_for_delays(hub: &Hub, seen: &mut Snapshot) -> Result<()> {
    let mut hosts = hub.snapshot(bare_metal::host_reads(seen)).await?;
    for kind in bare_metal::HOST_KINDS {
        seen.replace(kind, &mut hosts);
    }
    let awaited = state::awaited_secrets(seen);
    if !awaited.is_empty() && hub.needs_credentials().await? {
        let reads = awaited.iter().cloned().map(Read::Outline);
        seen.refresh(&hub.snapshot(reads.collect_vec()).await?, awaited);
    }
    Ok(())
}

/// The rows that `select` keeps, with the logs of the first failed installs.
pub async fn rows(
    hub: &Hub,
    seen: &mut Snapshot,
    select: impl Fn(Vec<Row>) -> Result<Vec<Row>>,
) -> Result<Vec<Row>> {
    look_for_delays(hub, seen).await?;
    let mut rows = select(state::rows(seen))?;
    Causes::default().conceal(hub, &mut rows).await?;
    let failed = rows
        .iter_mut()
        .filter(|row| row.verdict.state == State::Failed);
    for row in failed.take(MOST_LOGS) {
        if let Some(deployment) = row.id.cluster(seen).and_then(|it| it.deployment) {
            row.log = install_log(hub, deployment, 5).await?;
        }
    }
    Ok(rows)
}

/// Hive refers to an attempt only until it has dealt with its failure, and keeps it after that.
async fn last_attempt(
    hub: &Hub,
    deployment: &ClusterDeployment,
) -> Result<Option<ClusterProvision>> {
    let namespace = &deployment.metadata.namespace;
    if let Some(name) = deployment.status.provision_ref.get() {
        return Ok(unless_forbidden(hub.get(namespace, name).await)?.flatten());
    }
    let its_own = format!("{}={}", labels::DEPLOYMENT_NAME, deployment.name());
    let attempts = Query::all(kinds::CLUSTER_PROVISION)
        .within(namespace)
        .labelled(its_own);
    let seen = hub.snapshot([attempts]).await?;
    Ok(seen
        .all::<ClusterProvision>()
        .max_by_key(|it| it.spec.attempt)
        .cloned())
}

/// The last lines of the installer's log, without any value of the cluster's Secrets.
pub async fn install_log(
    hub: &Hub,
    deployment: &ClusterDeployment,
    lines: usize,
) -> Result<Vec<String>> {
    let log = last_attempt(hub, deployment)
        .await?
        .map(|it| it.spec.install_log);
    let log = log.unwrap_or_default();
    // Before it is cut, which might leave half of a private key.
    let log = conceal::redactor(hub, &deployment.id()).await?.redact(&log);
    // The installer prints the console's password when it ends.
    let shown = |line: &str| {
        if line.to_lowercase().contains("password") {
            "(a line with a password is left out)".into()
        } else {
            line.into()
        }
    };
    Ok(tail(&log, lines).into_iter().map(shown).collect())
}

/// States that follow the hub.
pub struct Watch {
    hub: Hub,
    mirror: Mirror,
    /// The claims whose clusters must be read by name, since the user may not watch them.
    unwatched: Vec<ClusterId>,
}

impl Watch {
    pub async fn all(hub: &Hub) -> Result<Self> {
        let mirror = hub.mirror(ClusterKind::state_kinds()).await?;
        Ok(Self {
            hub: hub.clone(),
            mirror,
            unwatched: Vec::new(),
        })
    }

    /// At least what `targets` depend on.
    pub async fn of(hub: &Hub, targets: &[ClusterId]) -> Result<Self> {
        let (mut ids, mut needs_lists) = (Vec::new(), false);
        for target in targets {
            for read in target.state_reads(&Snapshot::default()) {
                match read {
                    Read::Object(id) => ids.push(id),
                    _ => needs_lists = true,
                }
            }
            if target.kind == ClusterKind::Hosted {
                ids.push(node_pool_id(&target.namespace, &target.name));
            }
        }
        if !needs_lists {
            ids.extend(machine_pools(hub, targets).await?);
        }
        let mirror = match needs_lists {
            true => hub.mirror_kinds(&ClusterKind::state_kinds(), &ids).await?,
            false => {
                hub.mirror_objects(ids.into_iter().unique().collect_vec())
                    .await?
            }
        };
        let claims = targets.iter().filter(|it| it.kind == ClusterKind::Claim);
        let unwatched = claims.filter(|_| mirror.polls()).cloned().collect();
        Ok(Self {
            hub: hub.clone(),
            mirror,
            unwatched,
        })
    }

    /// Calls `check` with all rows, now and after each change, until it is done.
    pub async fn until<T>(
        &mut self,
        mut check: impl FnMut(Vec<Row>, &Snapshot) -> Result<Wait<T>>,
    ) -> Result<T> {
        let (mut causes, mut next_delay_check) = (Causes::default(), Instant::now());
        let look = async |seen: &mut Snapshot| {
            read_claimed(&self.hub, &self.unwatched, seen).await?;
            if Instant::now() >= next_delay_check {
                look_for_delays(&self.hub, seen).await?;
                next_delay_check = after(DELAY_CHECK);
            }
            let mut rows = state::rows(seen);
            causes.conceal(&self.hub, &mut rows).await?;
            check(rows, seen)
        };
        self.mirror.until(look).await
    }
}

/// The further pools of the deployments among `targets`, as far as the user may list them.
async fn machine_pools(hub: &Hub, targets: &[ClusterId]) -> Result<Vec<Id>> {
    let homes: HashSet<_> = targets
        .iter()
        .filter(|it| it.kind == ClusterKind::Deployment)
        .map(|it| &*it.namespace)
        .collect();
    let all = Query::all(kinds::MACHINE_POOL)
        .labelled(labels::MACHINE_POOL)
        .metadata();
    let needs = |seen: &Snapshot| match homes.len() <= 1 || seen.is_denied(all.clone()) {
        true => homes
            .iter()
            .map(|home| all.clone().within(home).into())
            .collect(),
        false => vec![all.clone().into()],
    };
    let seen = hub.gather(needs).await?;
    Ok(seen
        .all_with_ids(kinds::MACHINE_POOL)
        .map(|(id, _)| id)
        .filter(|id| homes.contains(&*id.namespace))
        .collect())
}

/// Hive names a claim's cluster, so it can be read only once the claim has one.
async fn read_claimed(hub: &Hub, claims: &[ClusterId], seen: &mut Snapshot) -> Result<()> {
    let mut ids = Vec::new();
    for read in claims.iter().flat_map(|claim| claim.state_reads(seen)) {
        if let Read::Object(id) = read {
            ids.push(id);
        }
    }
    seen.refresh(&hub.snapshot(ids.clone()).await?, ids);
    Ok(())
}
