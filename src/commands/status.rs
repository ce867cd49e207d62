//! The state of everything on a hub, once or as it changes.

use std::time::Duration;

use itertools::Itertools;
use tokio::time::Instant;

use super::conceal::{self, Causes};
use crate::{
    api::{
        Id, Snapshot,
        hive::{ClusterDeployment, ClusterProvision},
        kinds,
    },
    cluster::state::{
        Row, State, {self},
    },
    error::{COMMAND, Error, Result, unless_forbidden},
    hub::{Hub, Mirror, Query, after},
    text::tail,
};

/// How often Secrets that something waits for are looked up again.
const SECRET_CHECK: Duration = Duration::from_secs(5);
/// How many failed installs get their log.
const MOST_LOGS: usize = 10;

/// All objects that states are read from. A user who may not list them gets what they may see.
pub async fn survey(hub: &Hub) -> Result<Snapshot> {
    let mut inventory = Snapshot::default();
    let denied = hub.survey_into(&mut inventory, state::KINDS).await?;
    if inventory.lacks(kinds::MANAGED_CLUSTER) && inventory.lacks(kinds::CLUSTER_DEPLOYMENT) {
        let remedy =
            format!("Pick the hub with --context, or make this one with `{COMMAND} bootstrap`.");
        return Err(Error::failed(
            format!("{} is no hub: it serves neither Hive nor OCM", hub.name),
            remedy,
        ));
    }
    let Some((_, forbidden)) = denied.first() else {
        return Ok(inventory);
    };
    let visible = hub
        .list_visible(kinds::MANAGED_CLUSTER, kinds::VISIBLE_CLUSTER)
        .await?;
    let own = visible
        .iter()
        .flat_map(|cluster| objects_of(&cluster.meta.name))
        .collect_vec();
    inventory.insert_all(kinds::MANAGED_CLUSTER, visible);
    let near = denied
        .iter()
        .filter(|(kind, _)| kind.namespaced)
        .map(|(kind, _)| Query::all(*kind).within(&hub.namespace));
    let near = near.collect_vec();
    let sees_nothing = own.is_empty() && denied.len() == state::KINDS.len();
    if hub.survey_into(&mut inventory, near.clone()).await?.len() == near.len() && sees_nothing {
        return Err(forbidden.clone());
    }
    hub.load(&mut inventory, own).await?;
    let kinds = denied.iter().map(|(kind, _)| kind.plural).join(", ");
    hub.events.notice(format!(
        "you may not list {kinds}, so this shows your clusters and namespace {}",
        hub.namespace
    ));
    Ok(inventory)
}

/// The objects that share a cluster's name.
pub fn objects_of(cluster: &str) -> [Id; 4] {
    [
        kinds::CLUSTER_DEPLOYMENT,
        kinds::MANAGED_CLUSTER,
        kinds::CLUSTER_CURATOR,
        kinds::CLUSTER_INFO,
    ]
    .map(|kind| kind.named(cluster))
}

/// Finds out which of the Secrets that something waits for are missing.
pub async fn look_for_secrets(hub: &Hub, inventory: &mut Snapshot) -> Result<()> {
    let awaited = state::awaited_secrets(inventory);
    if !awaited.is_empty() && hub.needs_credentials().await? {
        let mut found = Snapshot::default();
        hub.load_metadata(&mut found, awaited).await?;
        inventory.absorb(found);
    }
    Ok(())
}

pub async fn rows(hub: &Hub, keep: impl Fn(&Row) -> bool) -> Result<Vec<Row>> {
    let mut inventory = survey(hub).await?;
    look_for_secrets(hub, &mut inventory).await?;
    let mut rows = state::rows(&inventory);
    rows.retain(keep);
    Causes::default().conceal(hub, &mut rows).await?;
    for row in rows
        .iter_mut()
        .filter(|row| row.verdict.state == State::Failed)
        .take(MOST_LOGS)
    {
        if let Some(deployment) = inventory.get(&row.namespace, &row.name) {
            row.log = install_log(hub, deployment, 5).await?;
        }
    }
    Ok(rows)
}

/// The last lines of the installer's log, without any value of the cluster's Secrets.
pub async fn install_log(
    hub: &Hub,
    deployment: &ClusterDeployment,
    lines: usize,
) -> Result<Vec<String>> {
    let Some(name) = deployment.status.provision_ref.get() else {
        return Ok(Vec::new());
    };
    let provision = unless_forbidden(
        hub.get::<ClusterProvision>(&deployment.metadata.namespace, name)
            .await,
    )?
    .flatten();
    let log = provision
        .map(|provision| provision.spec.install_log)
        .unwrap_or_default();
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
    next_secret_check: Instant,
    causes: Causes,
}

impl Watch {
    pub async fn all(hub: &Hub) -> Result<Self> {
        Ok(Self::new(hub, hub.mirror(state::KINDS).await?))
    }

    /// At least what `targets` depend on.
    pub async fn of(hub: &Hub, targets: &[Id]) -> Result<Self> {
        let ids = targets.iter().flat_map(|id| {
            objects_of(&id.name)
                .into_iter()
                .chain([id.clone(), kinds::NODE_POOL.id(&id.namespace, &id.name)])
        });
        let mirror = match targets
            .iter()
            .all(|id| id.kind == kinds::CLUSTER_DEPLOYMENT)
        {
            true => {
                hub.mirror_objects(
                    ids.filter(|id| id.kind != kinds::NODE_POOL)
                        .unique()
                        .collect_vec(),
                )
                .await?
            }
            false => hub.mirror_kinds(&state::KINDS, &ids.collect_vec()).await?,
        };
        Ok(Self::new(hub, mirror))
    }

    fn new(hub: &Hub, mirror: Mirror) -> Self {
        Self {
            hub: hub.clone(),
            mirror,
            next_secret_check: Instant::now(),
            causes: Causes::default(),
        }
    }

    pub async fn rows(&mut self) -> Result<Vec<Row>> {
        if Instant::now() >= self.next_secret_check {
            look_for_secrets(&self.hub, &mut self.mirror.inventory).await?;
            self.next_secret_check = after(SECRET_CHECK);
        }
        let mut rows = state::rows(&self.mirror.inventory);
        self.causes.conceal(&self.hub, &mut rows).await?;
        Ok(rows)
    }

    /// `false` once the deadline has passed.
    pub async fn changed(&mut self, longest: Duration) -> Result<bool> {
        self.mirror.changed(longest).await
    }
}
