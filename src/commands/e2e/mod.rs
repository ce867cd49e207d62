//! Deploy, verify, upgrade, verify and delete, for each provider and topology.

pub mod config;

use std::time::{Duration, Instant};

pub use config::Case;
use futures::{FutureExt, StreamExt, future::Shared};
use serde::Serialize;
use serde_json::json;

use super::{
    cluster,
    input::Input,
    provision::{
        Options, {self},
    },
    rollout::{
        Goal, Pace, Request, Selection, {self},
    },
    single, teardown, templates, wait,
};
use crate::{
    api::{
        Conditions, Object, kinds,
        ocm::{DEFAULT_SET, OnlyConditions},
        templates::Topology,
    },
    cluster::state::State,
    error::{COMMAND, Error, Result},
    hub::{Hub, after},
    platform,
    templates::Catalog,
    yaml::Node,
};

/// Where templates and credentials are taken from.
pub const NAMESPACE: &str = "default";
/// A removal gets this long of its own, however the case ended.
const CLEANUP: Duration = Duration::from_secs(3600);

pub struct Settings<'a> {
    pub system_namespace: &'a str,
    /// How many cases run at once.
    pub parallel: usize,
    /// Fill what a case leaves out with values that name nothing real.
    pub placeholders: bool,
    /// What a dry run did not write.
    pub assumed: &'a [Object],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseResult {
    pub provider: String,
    pub topology: Topology,
    pub cluster: String,
    pub template: Option<String>,
    pub upgrade_template: Option<String>,
    pub seconds: f64,
    pub failure: Option<String>,
}

/// When `interrupted` ends, every case stops and removes what it made.
pub async fn run(
    hub: &Hub,
    cases: &[Case],
    settings: &Settings<'_>,
    interrupted: impl Future<Output = ()>,
) -> Result<Vec<CaseResult>> {
    let catalog = templates::catalog(hub, NAMESPACE, settings.assumed).await?;
    let interrupted = interrupted.shared();
    let runs = cases
        .iter()
        .map(|case| run_case(hub, case, &catalog, settings, interrupted.clone()));
    Ok(futures::stream::iter(runs)
        .buffered(settings.parallel)
        .collect()
        .await)
}

async fn run_case(
    hub: &Hub,
    case: &Case,
    catalog: &Catalog,
    settings: &Settings<'_>,
    interrupted: Shared<impl Future<Output = ()>>,
) -> CaseResult {
    let began = Instant::now();
    let suffix = if case.topology == Topology::Hosted {
        "-hosted"
    } else {
        ""
    };
    let name = format!(
        "e2e-{}{suffix}-{:05x}",
        case.provider,
        rand::random_range(0..1 << 20)
    );
    let hub = &mut hub.anywhere().telling(
        hub.events
            .prefixed(format!("{} {}", case.provider, case.topology)),
    );
    hub.namespace = NAMESPACE.into();
    let hub = &*hub;
    let stated = (
        case.template.as_deref().or(case.values.text("template")),
        case.upgrade_template.as_deref(),
    );
    let picked = catalog.pick((case.cloud.name, case.topology), case.upgrade, stated);
    let mut began_to_write = false;
    let steps = async {
        let (template, target) = picked.clone().map_err(|problem| {
            Error::failed(
                problem,
                format!("See `{COMMAND} template list -n {NAMESPACE}`."),
            )
        })?;
        let input = input(hub, case, &name, template, settings).await?;
        hub.events.step(format!("Deploying {name} from {template}"));
        began_to_write = !hub.dry_run;
        provision::fleet_after(
            hub,
            &input,
            Vec::new(),
            settings.assumed,
            Options {
                wait: true,
                ..Options::default()
            },
        )
        .await?;
        if hub.dry_run {
            Ok(())
        } else {
            exercise(hub, &name, target, settings).await
        }
    };
    let outcome = tokio::select! {
        biased;
        () = interrupted => Err(Error::failed("interrupted", "")),
        outcome = steps => outcome,
    };
    let removed = if began_to_write {
        remove(&hub.until(after(CLEANUP)), &name).await
    } else {
        Ok(())
    };
    let leaked = removed.err().map(|error| {
        format!("{name} may be left: {error}\n  Remove it with `{COMMAND} cluster delete {name}`.")
    });
    let failure = [outcome.err().map(|error| error.to_string()), leaked]
        .into_iter()
        .flatten()
        .reduce(|first, second| format!("{first}\n{second}"));
    hub.events.step(
        failure
            .as_ref()
            .map_or("Passed".into(), |failure| format!("Failed: {failure}")),
    );
    let (template, target) = picked.map_or((None, None), |(template, target)| {
        (Some(template.into()), target.map(Into::into))
    });
    CaseResult {
        provider: case.provider.clone(),
        topology: case.topology,
        cluster: name,
        template,
        upgrade_template: target,
        seconds: began.elapsed().as_secs_f64(),
        failure,
    }
}

/// The case's values, over the credential's settings, over placeholders.
async fn input(
    hub: &Hub,
    case: &Case,
    name: &str,
    template: &str,
    settings: &Settings<'_>,
) -> Result<Input> {
    let mut entry = case.values.clone();
    for (key, value) in [("clusterName", name), ("template", template)] {
        entry.set(key, Node::new_text(&entry.origin, value));
    }
    // Agents on vSphere may as well use its credential's pull secret and domain.
    let provider = platform::named(&case.provider).unwrap_or(case.cloud);
    let kind = (case.cloud, case.topology);
    let has_secrets = single::lend_credential(hub, case.cloud, kind, &mut entry).await?
        || single::lend_credential(hub, provider, kind, &mut entry).await?;
    if !has_secrets && !settings.placeholders {
        let remedy = format!(
            "Create one with `{COMMAND} credentials create -n {NAMESPACE}`, or distribute one by an access rule."
        );
        return Err(Error::failed(
            format!(
                "namespace {NAMESPACE} has no credential for {}",
                case.provider
            ),
            remedy,
        ));
    }
    if settings.placeholders {
        case.cloud.fill_with_placeholders(case.topology, &mut entry);
    }
    if let Some(architecture) = &case.architecture {
        let pools = if case.topology == Topology::Hosted {
            &["workers"][..]
        } else {
            &["controlPlane", "workers"]
        };
        pools
            .iter()
            .for_each(|pool| entry.default_to(&json!({*pool: {"architecture": architecture}})));
    }
    single::input(DEFAULT_SET, case.topology, entry)
}

async fn exercise(
    hub: &Hub,
    name: &str,
    target: Option<&str>,
    settings: &Settings<'_>,
) -> Result<()> {
    let mark = Object::new(
        kinds::CONFIG_MAP.id("default", "acm-provision-e2e"),
        json!({"data": {"cluster": name}}),
    );
    healthy(hub, name)
        .await?
        .put("acm-provision", &mark)
        .await?;
    let Some(target) = target else { return Ok(()) };
    let selection = Selection::Clusters(vec![name.into()]);
    let request = Request {
        selection,
        goal: Goal::Template(target.into()),
        system_namespace: settings.system_namespace,
        restart: true,
    };
    let upgraded = rollout::run(hub, &request, Pace::default()).await?.1;
    rollout::forget(hub, &request).await?;
    upgraded?;
    match healthy(hub, name).await?.get_live(&mark.id).await? {
        Some(_) => Ok(()),
        None => Err(Error::failed(
            format!("{} was lost in the upgrade", mark.id),
            "",
        )),
    }
}

/// A connection to the cluster, once the hub, its API server and all its nodes say that it is ready.
async fn healthy(hub: &Hub, name: &str) -> Result<Hub> {
    #[derive(Default, serde::Deserialize)]
    struct NodeReport {
        status: OnlyConditions,
    }
    let id = cluster::find(hub, name).await?.id;
    wait::until(hub, &[id], "ready", |row| row.verdict.state == State::Ready).await?;
    let cluster = Hub::with_kubeconfig(
        name,
        &cluster::kubeconfig(hub, name).await?,
        hub.limits,
        hub.events.clone(),
    )?;
    let is_ready = |conditions: &Conditions| conditions.is_true("Ready");
    let check = || async {
        if !cluster.probe("/readyz").await {
            return Ok(Err(format!("the API server of {name}")));
        }
        let nodes = cluster.list(kinds::NODE).await?;
        let unready = nodes.iter().find(|node| {
            !is_ready(
                &node
                    .read::<NodeReport>()
                    .unwrap_or_default()
                    .status
                    .conditions,
            )
        });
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

async fn remove(hub: &Hub, name: &str) -> Result<()> {
    let Some(removal) = teardown::plan(hub, name).await? else {
        return Ok(());
    };
    hub.events.step(format!("Deleting {name}"));
    teardown::run(hub, vec![removal]).await.map(drop)
}
