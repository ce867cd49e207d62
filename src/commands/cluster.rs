//! One cluster: finding it, describing it, its kubeconfig and its power.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::{conceal, status, wait};
use crate::{
    api::{
        Condition, Id, Kind, Labels, Snapshot,
        core::Secret,
        hive::{ClusterClaim, ClusterPool, PowerState},
        kinds,
        ocm::ClusterAddOn,
    },
    cluster::state::{
        Cluster, Row, State, {self},
    },
    error::{COMMAND, Error, Result},
    hub::{Hub, Query},
    platform,
    text::near_miss,
};

/// What a name stands for on the hub, with the objects around it.
pub struct Found {
    pub inventory: Snapshot,
    /// A cluster, a claim or a pool.
    pub id: Id,
}

impl Found {
    /// The cluster itself, or that of the claim.
    pub fn cluster(&self) -> Option<Cluster<'_>> {
        let assigned = self
            .claim()
            .and_then(ClusterClaim::cluster)
            .map(|name| kinds::CLUSTER_DEPLOYMENT.named(name));
        state::clusters(&self.inventory)
            .into_iter()
            .find(|cluster| cluster.id() == *assigned.as_ref().unwrap_or(&self.id))
    }

    fn claim(&self) -> Option<&ClusterClaim> {
        self.inventory
            .get(&self.id.namespace, &self.id.name)
            .filter(|_| self.id.kind == kinds::CLUSTER_CLAIM)
    }

    fn row(&self) -> Option<Row> {
        state::rows(&self.inventory)
            .into_iter()
            .find(|row| row.id == self.id)
    }

    fn not_ready(&self, what: &str) -> Error {
        let verdict = self
            .row()
            .map(|row| format!(": it is {} {}", row.verdict.state, row.verdict.cause))
            .unwrap_or_default();
        Error::failed(
            format!("{} {what}{}", self.id, verdict.trim_end()),
            format!("Follow it with `{COMMAND} status --watch`."),
        )
    }
}

pub async fn locate(hub: &Hub, name: &str) -> Result<Option<Found>> {
    const ROAMING: [Kind; 3] = [
        kinds::HOSTED_CLUSTER,
        kinds::CLUSTER_CLAIM,
        kinds::CLUSTER_POOL,
    ];
    let (mut inventory, mut anywhere) = (Snapshot::default(), Snapshot::default());
    let by_name = |kind| Query::all(kind).named(name);
    let (mut unread, unlisted) = tokio::try_join!(
        hub.load(&mut inventory, status::objects_of(name)),
        hub.survey_into(&mut anywhere, ROAMING.map(by_name))
    )?;
    inventory.absorb(anywhere);
    hub.load(
        &mut inventory,
        unlisted
            .iter()
            .map(|(kind, _)| kind.id(&hub.namespace, name))
            .collect_vec(),
    )
    .await?;
    let kinds = [
        [kinds::CLUSTER_DEPLOYMENT].as_slice(),
        &ROAMING,
        &[kinds::MANAGED_CLUSTER],
    ]
    .concat();
    if kinds
        .iter()
        .all(|kind| inventory.all_live(*kind).next().is_none())
    {
        hub.survey_into(&mut inventory, [by_name(kinds::CLUSTER_DEPLOYMENT)])
            .await?;
    }
    let Some(kind) = kinds
        .into_iter()
        .find(|kind| inventory.all_live(*kind).next().is_some())
    else {
        return unread
            .pop()
            .map_or(Ok(None), |(_, forbidden)| Err(forbidden));
    };
    let id = choose(
        hub,
        inventory.all_live(kind).map(|live| live.id(kind)).collect(),
    )?;
    let mut found = Found { inventory, id };
    let around = |claim: &ClusterClaim| {
        claim
            .cluster()
            .into_iter()
            .flat_map(status::objects_of)
            .chain([claim.pool()])
            .collect_vec()
    };
    let around = found.claim().map(around).unwrap_or_default();
    hub.load(&mut found.inventory, around).await?;
    if kind == kinds::HOSTED_CLUSTER {
        hub.survey_into(
            &mut found.inventory,
            [Query::all(kinds::NODE_POOL).within(&found.id.namespace)],
        )
        .await?;
    } else if kind == kinds::CLUSTER_POOL
        || found.claim().is_some_and(|claim| claim.cluster().is_none())
    {
        hub.survey_into(&mut found.inventory, [kinds::CLUSTER_DEPLOYMENT])
            .await?;
    }
    Ok(Some(found))
}

/// The one of `candidates`, which share a name, that is meant. After it is deleted, the same command must not pick
/// another, so nothing is guessed.
pub fn choose(hub: &Hub, candidates: Vec<Id>) -> Result<Id> {
    let is_meant = |id: &&Id| {
        let has_own_namespace = !id.kind.namespaced
            || (id.kind == kinds::CLUSTER_DEPLOYMENT && id.name == id.namespace);
        !hub.namespace_is_stated
            || id.namespace == hub.namespace
            || (has_own_namespace && candidates.len() == 1)
    };
    let all = || candidates.iter().join(" and ");
    match candidates.iter().filter(is_meant).at_most_one() {
        Ok(Some(id)) => Ok(id.clone()),
        Ok(None) => Err(Error::failed(
            format!(
                "the name fits only {}, outside namespace {}",
                all(),
                hub.namespace
            ),
            "If you mean that, leave out -n.",
        )),
        Err(_) => Err(Error::usage(
            format!("the name fits {}", all()),
            "Pick its namespace with -n.",
        )),
    }
}

pub async fn find(hub: &Hub, name: &str) -> Result<Found> {
    match locate(hub, name).await? {
        Some(found) => Ok(found),
        None => Err(unknown(hub, name).await),
    }
}

/// The names of clusters and claims, as far as the user may list them.
pub async fn names(hub: &Hub) -> Result<Vec<String>> {
    let kinds = [
        kinds::MANAGED_CLUSTER,
        kinds::CLUSTER_DEPLOYMENT,
        kinds::HOSTED_CLUSTER,
        kinds::CLUSTER_CLAIM,
    ];
    let mut all = Snapshot::default();
    hub.survey_into(&mut all, kinds.map(|kind| Query::all(kind).metadata()))
        .await?;
    Ok(kinds
        .into_iter()
        .flat_map(|kind| all.all_live(kind))
        .map(|live| live.meta.name.clone())
        .sorted()
        .dedup()
        .collect())
}

pub async fn unknown(hub: &Hub, name: &str) -> Error {
    let names = names(hub).await.unwrap_or_default();
    let longer = || {
        names
            .iter()
            .map(String::as_str)
            .find(|known| known.starts_with(&format!("{name}-")))
    };
    let remedy = match near_miss(name, names.iter().map(String::as_str)).or_else(longer) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("`{COMMAND} status` lists those that there are."),
    };
    Error::failed(
        format!("there is no cluster `{name}` on {}", hub.name),
        remedy,
    )
}

pub async fn kubeconfig(hub: &Hub, name: &str) -> Result<String> {
    let found = find(hub, name).await?;
    if found.id.kind == kinds::MANAGED_CLUSTER {
        return Err(Error::failed(
            format!("{name} was imported, so the hub holds no kubeconfig for it"),
            "Ask whoever installed it.",
        ));
    }
    let missing = || found.not_ready("has no kubeconfig");
    let id = found
        .cluster()
        .and_then(|cluster| cluster.kubeconfig())
        .ok_or_else(missing);
    let id = conceal::in_error(hub, &found.id, id).await?;
    hub.get::<Secret>(&id.namespace, &id.name)
        .await?
        .and_then(|secret| secret.text("kubeconfig"))
        .ok_or_else(missing)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    #[serde(flatten)]
    pub row: Row,
    /// Further facts, by their heading.
    pub details: Vec<Detail>,
    pub labels: Labels,
    pub conditions: Vec<Condition>,
    pub addons: Vec<Detail>,
}

#[derive(Serialize)]
pub struct Detail {
    pub name: String,
    pub value: String,
}

pub async fn describe(hub: &Hub, name: &str) -> Result<Description> {
    let mut description = description(hub, name).await?;
    let redactor = conceal::redactor(hub, &description.row.id).await?;
    description.row.verdict.cause = redactor.redact(&description.row.verdict.cause);
    for condition in &mut description.conditions {
        condition.message = redactor.redact(&condition.message);
    }
    for addon in &mut description.addons {
        addon.value = redactor.redact(&addon.value);
    }
    Ok(description)
}

async fn description(hub: &Hub, name: &str) -> Result<Description> {
    let mut found = find(hub, name).await?;
    status::look_for_secrets(hub, &mut found.inventory).await?;
    let home = found
        .cluster()
        .map_or(name, |cluster| cluster.name)
        .to_owned();
    hub.survey_into(
        &mut found.inventory,
        [Query::all(kinds::CLUSTER_ADDON).within(&home)],
    )
    .await?;
    let row = found
        .row()
        .ok_or_else(|| found.not_ready("cannot be described"))?;
    let mut description = Description {
        row,
        details: Vec::new(),
        labels: Labels::new(),
        conditions: Vec::new(),
        addons: Vec::new(),
    };
    let mut detail = |name: &str, value: String| {
        description
            .details
            .extend((!value.is_empty()).then(|| Detail {
                name: name.into(),
                value,
            }))
    };
    let Some(cluster) = found.cluster() else {
        let pool = found
            .inventory
            .get::<ClusterPool>(&found.id.namespace, &found.id.name)
            .map(|pool| &pool.status.conditions);
        let conditions = found.claim().map(|claim| &claim.status.conditions).or(pool);
        description.conditions.extend(
            conditions
                .into_iter()
                .flat_map(|conditions| conditions.0.clone()),
        );
        return Ok(description);
    };
    detail(
        "Template",
        cluster
            .template()
            .map(|(_, name)| name.into())
            .unwrap_or_default(),
    );
    let hosted_updates = cluster
        .hosted
        .into_iter()
        .flat_map(|hosted| hosted.updates())
        .filter_map(|update| update.version.parse().ok());
    detail(
        "Updates",
        cluster
            .info()
            .into_iter()
            .flat_map(|info| info.offered())
            .chain(hosted_updates)
            .sorted()
            .dedup()
            .join(", "),
    );
    if let Some(deployment) = cluster.deployment {
        detail(
            "Region",
            deployment
                .spec
                .platform
                .first()
                .map(|(_, platform)| platform.region.clone())
                .unwrap_or_default(),
        );
        detail("API", deployment.status.api_url.clone());
        detail("Console", deployment.status.web_console_url.clone());
        detail(
            "Pool",
            deployment
                .pool()
                .map(|pool| pool.path())
                .unwrap_or_default(),
        );
        detail(
            "Protection",
            if deployment.is_protected() {
                "cannot be deleted"
            } else {
                ""
            }
            .into(),
        );
        if deployment.status.conditions.is_true("ProvisionFailed")
            || description.row.verdict.state == State::Failed
        {
            description.row.log = status::install_log(hub, deployment, 20).await?;
        }
    }
    description.labels = cluster
        .managed
        .map_or(cluster.meta, |managed| &managed.metadata)
        .labels
        .clone();
    let conditions = [
        cluster
            .deployment
            .map(|deployment| &deployment.status.conditions),
        cluster.hosted.map(|hosted| &hosted.status.conditions),
        cluster.managed.map(|managed| &managed.status.conditions),
    ];
    let said = conditions
        .into_iter()
        .flatten()
        .flat_map(|conditions| &conditions.0)
        .filter(|condition| condition.reason != "Initialized");
    description.conditions = said.cloned().collect();
    description.addons = found
        .inventory
        .all::<ClusterAddOn>()
        .map(|addon| Detail {
            name: addon.name().into(),
            value: addon_state(addon),
        })
        .collect();
    Ok(description)
}

fn addon_state(addon: &ClusterAddOn) -> String {
    let conditions = &addon.status.conditions;
    let is_bad = |condition: &&Condition| match condition.name.as_str() {
        "Available" | "SubmarinerBrokerConfigApplied" | "SubmarinerGatewayNodesLabeled" => {
            condition.status != "True"
        }
        name => name.ends_with("Degraded") && condition.status == "True",
    };
    let otherwise = if conditions.is_true("Available") {
        "available"
    } else {
        "pending"
    };
    conditions
        .0
        .iter()
        .find(is_bad)
        .map_or(otherwise.into(), Condition::cause)
}

/// Hibernates or resumes, and returns the cluster's state if it waited for it.
pub async fn set_power(hub: &Hub, name: &str, power: PowerState, wait: bool) -> Result<Vec<Row>> {
    let found = find(hub, name).await?;
    let refuse = |why: &str, remedy: &str| Err(Error::failed(format!("{name} {why}"), remedy));
    let Some(deployment) = found.cluster().and_then(|cluster| cluster.deployment) else {
        return refuse(
            "is not a cluster that Hive installed",
            "Only those can hibernate. Scale a hosted cluster's workers to 0 instead.",
        );
    };
    let cloud = deployment
        .spec
        .platform
        .first()
        .and_then(|(cloud, _)| platform::named(cloud));
    if let Some(cloud) = cloud.filter(|cloud| {
        power == PowerState::Hibernating && cloud.standalone.iter().any(|hive| !hive.hibernates)
    }) {
        return refuse(
            &format!(
                "is on {}, where Hive accepts the request and leaves it running",
                cloud.name
            ),
            "Stop its machines there.",
        );
    } else if deployment.is_spare() {
        return refuse(
            "is a spare, whose power its pool decides",
            "Set the pool's `runningCount`.",
        );
    } else if !deployment.spec.installed || deployment.metadata.is_deleting() {
        return conceal::in_error(hub, &found.id, Err(found.not_ready("is not installed"))).await;
    }
    if deployment.wants_hibernation() != (power == PowerState::Hibernating) {
        hub.patch(&deployment.id(), json!({"spec": {"powerState": power}}))
            .await?;
    }
    hub.events.step(format!(
        "Asked {name} to {}",
        if power == PowerState::Running {
            "resume"
        } else {
            "hibernate"
        }
    ));
    match power {
        _ if !wait || hub.dry_run => Ok(Vec::new()),
        PowerState::Running => {
            wait::until(hub, &[deployment.id()], "ready", |row| {
                matches!(row.verdict.state, State::Ready | State::Upgrading)
            })
            .await
        }
        // On the way there, it has a cause.
        PowerState::Hibernating => {
            wait::until(hub, &[deployment.id()], "hibernating", |row| {
                row.verdict.state == State::Hibernating && row.verdict.cause.is_empty()
            })
            .await
        }
    }
}
