//! Making a real cluster a hub: use what it has, or install ACM through OLM.

use itertools::Itertools;

use super::consent;
use crate::{
    api::{
        Id, Kind, Live, Object, Policy, Query, Read, Snapshot, kinds, ocm::MultiClusterHub,
        readiness, readiness::Readiness,
    },
    error::{Error, Finding, Result, unless_forbidden},
    hub::{Hub, Wait},
    manifests::embedded,
    plan,
    plan::Source,
    text::some_of,
    values::AcmSettings,
};

/// What any hub must serve.
const CORE: [Kind; 4] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_SET,
    kinds::PLACEMENT,
];
const EXTRAS: [(Kind, &str); 5] = [
    (
        kinds::KLUSTERLET_ADDON_CONFIG,
        "the policy, application and search add-ons",
    ),
    (kinds::CLUSTER_CURATOR, "upgrades (ClusterCurator)"),
    (
        kinds::CLUSTER_INFO,
        "available updates (ManagedClusterInfo)",
    ),
    (kinds::HOSTED_CLUSTER, "hosted clusters"),
    (kinds::SUBMARINER_CONFIG, "Submariner"),
];
const PACKAGE: &str = "advanced-cluster-management";
const ENGINE_SUBSCRIPTION: &str = "installer.open-cluster-management.io/mce-subscription-spec";

/// Returns whether it is a hub now, which after a dry run it may not be.
pub async fn ready(hub: &Hub, settings: &AcmSettings) -> Result<bool> {
    let wanted = CORE
        .into_iter()
        .chain(EXTRAS.map(|(kind, _)| kind))
        .collect_vec();
    let (lacking, hubs) = tokio::try_join!(hub.lacking(&wanted), async {
        unless_forbidden(hub.list(kinds::MULTI_CLUSTER_HUB).await)
    })?;
    let existing = hubs
        .iter()
        .flatten()
        .next()
        .map(Live::to_view::<MultiClusterHub>);
    let existing = existing.transpose()?;
    let missing = lacking
        .iter()
        .filter(|kind| CORE.contains(kind))
        .map(Kind::resource)
        .join(", ");
    let id = match existing {
        // An install that was interrupted serves its APIs long before they work.
        Some(own)
            if own.metadata.is_ours()
                && own.status.current_version.is_empty()
                && own.status.phase != "Running" =>
        {
            own.id()
        }
        _ if missing.is_empty() => {
            let extras = EXTRAS
                .iter()
                .filter(|(kind, _)| lacking.contains(kind))
                .map(|(_, name)| name)
                .join("; ");
            hub.events
                .step(format!("Using {}, which serves Hive and OCM", hub.name));
            if !extras.is_empty() {
                hub.events.notice(format!(
                    "this hub lacks these parts of ACM, which are skipped: {extras}"
                ));
            }
            return Ok(true);
        }
        Some(other) => other.id(),
        None if is_openshift(hub).await? => install(hub, settings).await?,
        None => {
            let remedy = "ACM installs only on OpenShift. Pick such a context, install Hive and OCM here, or rehearse with --local.";
            return Err(Error::failed(
                format!(
                    "{} is not OpenShift, and does not serve {missing}",
                    hub.name
                ),
                remedy,
            ));
        }
    };
    if !hub.dry_run {
        wait_until_running(hub, &id).await?;
        let needed = CORE
            .into_iter()
            .chain(
                settings
                    .needs_hosted_clusters
                    .then_some(kinds::HOSTED_CLUSTER),
            )
            .collect_vec();
        hub.poll(|| async {
            Ok(hub
                .lacking(&needed)
                .await?
                .first()
                .map_or(Ok(()), |kind| Err(kind.resource())))
        })
        .await?;
    }
    Ok(!hub.dry_run)
}

async fn is_openshift(hub: &Hub) -> Result<bool> {
    let catalogs = kinds::NAMESPACE.named("openshift-marketplace");
    let (lacking, catalogs) = tokio::try_join!(
        hub.lacking(&[kinds::SUBSCRIPTION, kinds::OPENSHIFT_VERSION]),
        hub.get_live(&catalogs)
    )?;
    Ok(!lacking.contains(&kinds::SUBSCRIPTION) && (lacking.is_empty() || catalogs.is_some()))
}

/// Returns the id of the MultiClusterHub.
async fn install(hub: &Hub, settings: &AcmSettings) -> Result<Id> {
    let shipped = embedded::objects(embedded::ACM, "")?;
    let subscribed = hub
        .list(kinds::SUBSCRIPTION)
        .await?
        .into_iter()
        .find(|live| live.to_json()["spec"]["name"] == PACKAGE);
    let default_namespace = shipped
        .iter()
        .find(|object| object.id.kind == kinds::NAMESPACE)
        .map(|object| object.id.name.clone());
    let namespace = subscribed
        .as_ref()
        .map(|live| live.meta.namespace.clone())
        .or(settings.subscription.namespace.clone())
        .or(default_namespace)
        .unwrap_or_default();
    for notice in &settings.subscription.notices {
        hub.events.notice(notice.clone());
    }
    // A second OperatorGroup would break every operator in the namespace.
    let has_group = !hub
        .list(Query::all(kinds::OPERATOR_GROUP).within(&namespace))
        .await?
        .is_empty();
    let (mut operator, mut instance): (Vec<_>, Vec<_>) = shipped
        .into_iter()
        .map(|object| configured(moved(object, &namespace), settings).policy(Policy::Seed))
        .partition(|object| object.id.kind != kinds::MULTI_CLUSTER_HUB);
    operator.retain(|object| {
        subscribed.is_none() && !(has_group && object.id.kind == kinds::OPERATOR_GROUP)
    });
    let instance = instance.remove(0);
    let subscription = subscribed.map_or_else(
        || kinds::SUBSCRIPTION.id(&namespace, PACKAGE),
        |live| live.id(kinds::SUBSCRIPTION),
    );
    let needs = |_: &_| {
        operator
            .iter()
            .map(|it| Read::Object(it.id.clone()))
            .collect()
    };
    let plan = |seen: &_| plan::system::acm(seen, operator.clone(), &instance.id);
    consent::change(hub, needs, plan).await?;
    if hub.dry_run {
        return Ok(instance.id);
    }
    let task = hub.events.task("Installing ACM's operator", 1);
    let create = || async {
        let awaited = if hub.lacking(&[kinds::MULTI_CLUSTER_HUB]).await?.is_empty() {
            task.update(0, "its webhook");
            match hub.apply(Source::Manifests, vec![instance.clone()]).await {
                Err(error) if error.to_string().contains("failed calling webhook") => {
                    "the operator's webhook".into()
                }
                created => return created.map(Ok),
            }
        } else {
            operator_progress(&subscription, hub.get_live(&subscription).await?)
        };
        task.update(0, &awaited);
        Ok(Err(awaited))
    };
    hub.poll(create).await?;
    Ok(instance.id.clone())
}

fn operator_progress(id: &Id, subscription: Option<Live>) -> String {
    match subscription.map(|live| readiness::of(id.kind, &live)) {
        Some(Readiness::Waiting(cause) | Readiness::Failed(cause)) => format!("{id}: {cause}"),
        _ => "the operator's MultiClusterHub CRD".into(),
    }
}

/// A shipped object, in the namespace that ACM is installed in.
fn moved(Object { id, body, .. }: Object, namespace: &str) -> Object {
    let is_named_after_it = [kinds::NAMESPACE, kinds::OPERATOR_GROUP].contains(&id.kind);
    let name = if is_named_after_it {
        namespace
    } else {
        &id.name
    };
    let mut object = Object::new(id.kind.id(namespace, name), body);
    if id.kind == kinds::OPERATOR_GROUP {
        object.set(&["spec", "targetNamespaces"], vec![namespace]);
    }
    object
}

fn configured(mut object: Object, settings: &AcmSettings) -> Object {
    if object.id.kind == kinds::SUBSCRIPTION {
        for (key, value) in &settings.subscription.spec {
            object.set(&["spec", key], value.clone());
        }
        // OLM acts on a Subscription only in a namespace that has its group.
        object
            .after
            .push(kinds::OPERATOR_GROUP.named(&object.id.namespace));
    } else if object.id.kind == kinds::MULTI_CLUSTER_HUB {
        settings
            .hub_spec
            .iter()
            .for_each(|spec| object.set(&["spec"], spec.clone()));
        settings.engine_subscription.iter().for_each(|spec| {
            object.set(
                &["metadata", "annotations", ENGINE_SUBSCRIPTION],
                spec.to_string(),
            )
        });
    }
    object
}

async fn wait_until_running(hub: &Hub, id: &Id) -> Result<()> {
    let mut mirror = hub.mirror_objects([id.clone()]).await?;
    let mut task = hub.events.task("Installing ACM", 1);
    let check = async |seen: &mut Snapshot| {
        let found = seen
            .known(&id.namespace, &id.name)
            .map_err(Finding::refusal)?;
        let Some(MultiClusterHub { status, .. }) = found else {
            let remedy = "Run the same command again to create it.";
            return Err(Error::failed(format!("{id} was deleted"), remedy));
        };
        if status.phase == "Running" && status.current_version == status.desired_version {
            return Ok(Wait::Done(status.current_version.clone()));
        }
        let mut behind = Vec::new();
        for (name, component) in &status.components {
            if component.status != "True" {
                behind.push(format!("{name} ({})", component.cause()));
            }
        }
        let causes = match status.conditions.0.last() {
            Some(last) if behind.is_empty() => last.cause(),
            _ => some_of(&behind),
        };
        let phase = if status.phase.is_empty() {
            "Pending"
        } else {
            &status.phase
        };
        let awaited = format!("{id}, which is {phase}: {causes}");
        task.resize(status.components.len().max(1));
        task.update(status.components.len() - behind.len(), &awaited);
        Ok(Wait::For(awaited))
    };
    let version = mirror.until(check).await?;
    hub.events.step(format!("ACM {version} is running"));
    Ok(())
}
