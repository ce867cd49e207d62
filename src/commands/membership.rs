//! `cluster import` and `cluster detach`.

use std::time::Duration;

use super::{cluster::not_found, clusterset, consent::carry_out, wait};
use crate::{
    api::{kinds, ocm::ManagedCluster},
    cluster::{Reference, Row},
    error::{Error, Result},
    hub::{Hub, after, engine::Planned},
    plan::{Change, membership, membership::Import},
};

/// How long taking the Secret back may take, once the command's own time is up.
const TIDYING: Duration = Duration::from_secs(20);

/// Returns once the cluster is ready. However it ends, and if `interrupted` ends first, the hub keeps
/// no kubeconfig.
pub async fn import(
    hub: &Hub,
    request: &Import<'_>,
    interrupted: impl Future<Output = Error>,
) -> Result<(Vec<Change>, Vec<Row>)> {
    let served = hub
        .discover([kinds::CLUSTER_INFO, kinds::KLUSTERLET_ADDON_CONFIG].map(|it| it.api_version()))
        .await?;
    if !served.contains(&kinds::CLUSTER_INFO) {
        return Err(Error::failed(
            format!(
                "{} lacks the import controller of ACM's multicluster engine",
                hub.name
            ),
            "On a hub with only OCM, run `clusteradm join` and `clusteradm accept`, and list the cluster under `importedClusters`.",
        ));
    }
    if let Some(set) = request.set {
        clusterset::existing(hub, set).await?;
    }
    let has_offered = std::cell::Cell::new(false);
    let planner = async || {
        let seen = hub.snapshot(request.reads()).await?;
        let plan = request.plan(&seen, served.contains(&kinds::KLUSTERLET_ADDON_CONFIG))?;
        has_offered.set(request.access.is_some());
        Ok(Planned { plan, seen })
    };
    let work = async {
        let (changes, Planned { plan, .. }) = carry_out(hub, planner).await?;
        if hub.dry_run {
            return Ok((changes, Vec::new()));
        } else if request.access.is_some() {
            until_joined(hub, request.name).await?;
        }
        Ok((
            changes,
            wait::until(hub, &plan.targets, "ready", wait::is_settled).await?,
        ))
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        error = interrupted => Err(error),
    };
    if has_offered.get() {
        hub.until(after(TIDYING))
            .delete_if_present(&request.secret())
            .await?;
    }
    outcome
}

/// ACM would try a kubeconfig that fails for ever. Its verdict on an earlier one stands until it
/// has tried this one, so a failure counts only once it has lasted.
async fn until_joined(hub: &Hub, name: &str) -> Result<()> {
    const GRACE: Duration = Duration::from_secs(10);
    let patience = after(GRACE);
    let check = || async move {
        let Some(managed) = hub.get::<ManagedCluster>("", name).await? else {
            return Err(Error::failed(
                format!("{name} was detached meanwhile"),
                "Run the same command again.",
            ));
        };
        match managed.import_failure() {
            Some(failure) if tokio::time::Instant::now() >= patience => Err(Error::failed(
                format!("the hub cannot import {name}: {}", failure.cause()),
                "The hub must reach that address, and the login must be a cluster admin's. Mend that, and run the same command again.",
            )),
            _ if managed.is_available() => Ok(Ok(())),
            _ => Ok(Err(format!("the agent of {name} to join the hub"))),
        }
    };
    hub.poll(check).await
}

pub async fn detach(hub: &Hub, reference: &Reference) -> Result<Vec<Change>> {
    let planner = async || {
        let seen = hub
            .gather(|seen| membership::detach_reads(reference, hub.scope(), seen))
            .await?;
        let Some(id) = reference.resolve(hub.scope(), &seen)? else {
            return Err(not_found(hub, reference, &seen).await);
        };
        Ok(Planned {
            plan: membership::detach(&id, &seen)?,
            seen,
        })
    };
    Ok(carry_out(hub, planner).await?.0)
}
