//! Checking a deployed cluster, upgrading it, and checking it again.

use serde_json::json;

use crate::{
    api::{Live, Object, kinds, ocm::OnlyConditions},
    cluster::{Reference, State},
    commands::{cluster, rollout, rollout::Request, wait},
    error::{Error, Result},
    hub::Hub,
    plan::rollout::{Goal, Pace, Selection},
};

/// The upgrade of one case's cluster.
pub fn upgrade<'a>(name: &str, template: &str, system_namespace: &'a str) -> Request<'a> {
    Request {
        selection: Selection::Clusters(vec![Reference::named(name)]),
        goal: Goal::Template(template.into()),
        system_namespace,
        restart: true,
    }
}

pub async fn run(hub: &Hub, name: &str, upgrade: Option<&Request<'_>>) -> Result<()> {
    let mark = Object::new(
        kinds::CONFIG_MAP.id("default", "acm-provision-e2e"),
        json!({"data": {"cluster": name}}),
    );
    healthy(hub, name)
        .await?
        .put("acm-provision", &mark)
        .await?;
    let Some(upgrade) = upgrade else {
        return Ok(());
    };
    let never = std::future::pending();
    let (_, upgraded) = rollout::run(hub, upgrade, Pace::default(), never).await?;
    upgraded?;
    match healthy(hub, name).await?.get_live(&mark.id).await? {
        Some(_) => Ok(()),
        None => Err(Error::failed(
            format!("{} was lost in the upgrade", mark.id),
            "",
        )),
    }
}

/// A connection to the cluster, once the hub, its API server and all its nodes say that it is
/// ready.
async fn healthy(hub: &Hub, name: &str) -> Result<Hub> {
    let reference = &Reference::named(name);
    let id = cluster::find(hub, reference).await?.id;
    wait::until(hub, &[id], "ready", |row| row.verdict.state == State::Ready).await?;
    let cluster = Hub::with_kubeconfig(
        name,
        &cluster::kubeconfig(hub, reference).await?,
        hub.limits,
        hub.events.clone(),
    )?;
    let check = || async {
        if !cluster.probe("/readyz").await {
            return Ok(Err(format!("the API server of {name}")));
        }
        let nodes = cluster.list(kinds::NODE).await?;
        let unready = nodes.iter().find(|node| !is_ready(node));
        Ok(unready.map_or(Ok(nodes.len()), |node| {
            Err(format!("node {} of {name}", node.meta.name))
        }))
    };
    let nodes = cluster.poll(check).await?;
    hub.events.step(format!(
        "{name} is healthy: Kubernetes {}, {}",
        cluster.version().await?,
        crate::text::count(nodes, "node")
    ));
    Ok(cluster)
}

fn is_ready(node: &Live) -> bool {
    #[derive(serde::Deserialize)]
    struct Report {
        status: OnlyConditions,
    }
    node.read::<Report>()
        .is_ok_and(|report| report.status.conditions.is_true("Ready"))
}
