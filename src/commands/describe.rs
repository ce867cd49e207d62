//! `cluster describe`: all that the hub knows of one cluster, pool or claim.

use itertools::Itertools;
use serde::Serialize;

use super::{cluster, cluster::Found, conceal, status};
use crate::{
    api::{
        Condition, Conditions, Labels, Query, Scale, Snapshot,
        duration::Span,
        hive::{ClusterClaim, ClusterPool},
        kinds,
        ocm::ClusterAddOn,
    },
    cluster::{
        Cluster, ClusterId, ClusterKind, PoolState, Reference, Row, State, bare_metal,
        conduct::Census,
    },
    error::Result,
    hub::Hub,
    plan::single,
};

const LOG_LINES: usize = 20;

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
    pub machine_pools: Vec<Pool>,
}

#[derive(Serialize)]
pub struct Detail {
    pub name: String,
    pub value: String,
}

#[derive(Serialize)]
pub struct Pool {
    pub name: String,
    pub scale: Scale,
    pub wanted: u32,
    pub ready: u32,
    /// Why those two differ. It is empty if they do not.
    pub cause: String,
}

pub async fn describe(hub: &Hub, reference: &Reference) -> Result<Description> {
    let Found { id, mut seen } = cluster::find(hub, reference).await?;
    status::look_for_delays(hub, &mut seen).await?;
    let managed = id.cluster(&seen).and_then(|cluster| cluster.managed);
    let addons = managed.map(|it| Query::all(kinds::CLUSTER_ADDON).within(it.name()));
    let deployment = id.cluster(&seen).and_then(|it| it.deployment);
    let pools = deployment.map(|it| Query::all(kinds::MACHINE_POOL).within(&it.metadata.namespace));
    hub.read(&mut seen, addons.into_iter().chain(pools)).await?;

    let row = id.row(&Census::new(&seen));
    let mut description = Description {
        row: row.ok_or_else(|| single::not_ready(&id, &seen, "cannot be described"))?,
        details: Vec::new(),
        labels: Labels::new(),
        conditions: conditions(&id, &seen),
        addons: seen.all().map(addon).collect(),
        machine_pools: Vec::new(),
    };
    if let Some(cluster) = id.cluster(&seen) {
        description.details = details(&cluster);
        let state = description.row.verdict.state;
        description.machine_pools = cluster
            .machine_pools()
            .into_iter()
            .map(|it| pool(it, state))
            .collect();
        description.labels = cluster
            .managed
            .map_or(cluster.meta, |it| &it.metadata)
            .labels
            .clone();
        let has_failed = description.row.verdict.state == State::Failed;
        if let Some(deployment) = cluster.deployment
            && (has_failed || deployment.status.conditions.is_true("ProvisionFailed"))
        {
            description.row.log = status::install_log(hub, deployment, LOG_LINES).await?;
        }
    }

    let redactor = conceal::redactor(hub, &id.object()).await?;
    description.row.verdict.cause = redactor.redact(&description.row.verdict.cause);
    for condition in &mut description.conditions {
        condition.message = redactor.redact(&condition.message);
    }
    for pool in &mut description.machine_pools {
        pool.cause = redactor.redact(&pool.cause);
    }
    for addon in description
        .addons
        .iter_mut()
        .chain(&mut description.details)
    {
        addon.value = redactor.redact(&addon.value);
    }
    Ok(description)
}

fn pool(pool: PoolState, cluster: State) -> Pool {
    let PoolState {
        name,
        scale,
        wanted,
        ready,
        cause,
    } = pool;
    let cause = match (cluster, cause) {
        _ if ready == wanted => String::new(),
        (State::Hibernating | State::Installing | State::Pending | State::Resuming, None) => {
            format!("the cluster is {cluster}")
        }
        (_, Some(cause)) => cause,
        _ if ready < wanted => "the others are starting, or not healthy".into(),
        _ => "some are yet to be removed".into(),
    };
    Pool {
        name,
        scale,
        wanted,
        ready,
        cause,
    }
}

fn details(cluster: &Cluster) -> Vec<Detail> {
    let template = cluster.template().map_or("", |(_, name)| name);
    let offered = cluster.info().into_iter().flat_map(|info| info.offered());
    let advised = cluster
        .hosted
        .into_iter()
        .flat_map(|hosted| hosted.updates());
    let advised = advised.filter_map(|update| update.version.parse().ok());
    let updates = offered.chain(advised).sorted().dedup().join(", ");
    let mut details = vec![("Template", template.to_owned()), ("Updates", updates)];
    if let Some(deployment) = cluster.deployment {
        let platform = deployment.spec.platform.first();

        details.extend([
            (
                "Region",
                platform
                    .map(|(_, it)| it.region.clone())
                    .unwrap_or_default(),
            ),
            (
                "Sleeps",
                deployment
                    .spec
                    .hibernate_after
                    .parse::<Span>()
                    .map_or(String::new(), |it| format!("after {it}")),
            ),
            ("API", deployment.status.api_url.clone()),
            ("Console", deployment.status.web_console_url.clone()),
            (
                "Pool",
                deployment.pool().map(|it| it.path()).unwrap_or_default(),
            ),
        ]);
    }
    details.extend(
        cluster
            .meta
            .is_protected()
            .then(|| ("Protection", "cannot be deleted".into())),
    );
    let hosts = cluster
        .instance
        .into_iter()
        .flat_map(|it| bare_metal::hosts(cluster.hub, it));
    details.push((
        "Hosts",
        hosts
            .map(|host| {
                format!("{} {}", host.name, host.summary())
                    .trim_end()
                    .to_owned()
            })
            .join("\n"),
    ));
    details.retain(|(_, value)| !value.is_empty());
    let detail = |(name, value): (&str, String)| Detail {
        name: name.into(),
        value,
    };
    details.into_iter().map(detail).collect()
}

/// Those of the running cluster or, where there is none, of the claim or the pool.
fn conditions(id: &ClusterId, seen: &Snapshot) -> Vec<Condition> {
    let (namespace, name) = (&id.namespace, &id.name);
    let mut all = Vec::<&Conditions>::new();
    match id.cluster(seen) {
        Some(cluster) => {
            all.extend(cluster.deployment.map(|it| &it.status.conditions));
            all.extend(cluster.hosted.map(|it| &it.status.conditions));
            all.extend(cluster.managed.map(|it| &it.status.conditions));
            all.extend(cluster.instance.map(|it| &it.status.conditions));
            let pools = cluster
                .deployment
                .into_iter()
                .flat_map(|it| it.machine_pools(seen));
            all.extend(
                pools
                    .filter(|it| it.trouble().is_some())
                    .map(|it| &it.status.conditions),
            );
            let pools = cluster
                .hosted
                .into_iter()
                .flat_map(|it| it.node_pools(seen));
            all.extend(
                pools
                    .filter(|it| !it.is_ready())
                    .map(|it| &it.status.conditions),
            );
        }
        None if id.kind == ClusterKind::Claim => {
            all.extend(
                seen.get::<ClusterClaim>(namespace, name)
                    .map(|it| &it.status.conditions),
            );
        }
        None => all.extend(
            seen.get::<ClusterPool>(namespace, name)
                .map(|it| &it.status.conditions),
        ),
    }
    let all = all.into_iter().flat_map(|conditions| &conditions.0);
    all.filter(|it| it.reason != "Initialized")
        .unique_by(|it| (&it.name, &it.status))
        .cloned()
        .collect()
}

fn addon(addon: &ClusterAddOn) -> Detail {
    let conditions = &addon.status.conditions;
    let is_bad = |condition: &&Condition| match condition.name.as_str() {
        "Available" | "SubmarinerBrokerConfigApplied" | "SubmarinerGatewayNodesLabeled" => {
            condition.status != "True"
        }
        name => name.ends_with("Degraded") && condition.status == "True",
    };
    let value = match conditions.0.iter().find(is_bad) {
        Some(bad) => bad.cause(),
        None if conditions.is_true("Available") => "available".into(),
        None => "pending".into(),
    };
    Detail {
        name: addon.name().into(),
        value,
    }
}
