//! `cluster describe`: all that the hub knows of one cluster, pool or claim.

use itertools::Itertools;
use serde::Serialize;

use super::{cluster, cluster::Found, conceal, status};
use crate::{
    api::{
        Condition, Conditions, Labels, Query, Snapshot,
        hive::{ClusterClaim, ClusterPool, MachinePool},
        kinds,
        ocm::ClusterAddOn,
    },
    cluster::{Cluster, ClusterId, ClusterKind, Reference, Row, State, conduct::Census},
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
}

#[derive(Serialize)]
pub struct Detail {
    pub name: String,
    pub value: String,
}

pub async fn describe(hub: &Hub, reference: &Reference) -> Result<Description> {
    let Found { id, mut seen } = cluster::find(hub, reference).await?;
    status::look_for_secrets(hub, &mut seen).await?;
    let managed = id.cluster(&seen).and_then(|cluster| cluster.managed);
    let addons = managed.map(|it| Query::all(kinds::CLUSTER_ADDON).within(it.name()));
    hub.read(&mut seen, addons).await?;

    let row = id.row(&Census::new(&seen));
    let mut description = Description {
        row: row.ok_or_else(|| single::not_ready(&id, &seen, "cannot be described"))?,
        details: Vec::new(),
        labels: Labels::new(),
        conditions: conditions(&id, &seen),
        addons: seen.all().map(addon).collect(),
    };
    if let Some(cluster) = id.cluster(&seen) {
        description.details = details(&cluster);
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
    for addon in &mut description.addons {
        addon.value = redactor.redact(&addon.value);
    }
    Ok(description)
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
        let protection = if deployment.is_protected() {
            "cannot be deleted"
        } else {
            ""
        };
        details.extend([
            (
                "Region",
                platform
                    .map(|(_, it)| it.region.clone())
                    .unwrap_or_default(),
            ),
            ("API", deployment.status.api_url.clone()),
            ("Console", deployment.status.web_console_url.clone()),
            (
                "Pool",
                deployment.pool().map(|it| it.path()).unwrap_or_default(),
            ),
            ("Protection", protection.into()),
        ]);
    }
    if let Some((ready, wanted @ 1..)) = cluster.workers().map(MachinePool::tally) {
        details.push(("Workers", format!("{ready} of {wanted} are ready")));
    }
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
            all.extend(cluster.workers().map(|it| &it.status.conditions));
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
