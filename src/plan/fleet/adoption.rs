//! A cluster that another tool built: the file must be true of it, and it keeps what it has.

use serde_json::Value;

use super::{
    build::{Build, carry, changes},
    digests::Digests,
    remarks::Remarks,
    site::Site,
};
use crate::{
    api::{
        Object, Query, Read, contradiction, kinds, labels, siteconfig::ClusterInstance,
        specs::to_json,
    },
    cluster::{ClusterId, Entry, Form, objects::SecretNames},
    error::Finding,
};

/// What it was built with, and its parts under their own names.
pub(super) fn reads(site: &Site, entry: &Entry, id: &ClusterId) -> Vec<Read> {
    let (hub, namespace) = (site.hub, &id.namespace);
    if !id.live(hub).is_some_and(|it| it.meta.is_adopted()) {
        return Vec::new();
    }
    let mut reads: Vec<Read> = id.install_config(hub).map(Into::into).into_iter().collect();
    let instance = hub.get::<ClusterInstance>(namespace, &id.name);
    let of_hosts = instance
        .iter()
        .flat_map(|it| &it.spec.nodes)
        .filter_map(|it| it.bmc_credentials_name.get());
    for name in SecretNames::of(hub, id).all().chain(of_hosts) {
        reads.extend(
            [kinds::SECRET, site.external_secret()].map(|kind| kind.id(namespace, name).into()),
        );
    }
    reads.extend(
        entry
            .hosting()
            .map(|_| Query::all(kinds::NODE_POOL).within(namespace).into()),
    );
    reads
}

/// Its platform, domain and ranges must be those that the entry states. A pool may get others, once
/// it is ours.
pub(super) fn check_is_described(build: &Build) -> Result<(), Finding> {
    let entry = build.entry;
    let may_change = entry.pool().is_some() && build.live.is_some_and(|it| it.meta.is_ours());
    let Some(built) = build.as_built().filter(|_| !may_change) else {
        return Ok(());
    };
    let (key, truth) = match contradiction(&built.settings, &facts_of(entry)) {
        _ if built.cloud != entry.cloud.name => ("platform".into(), built.cloud.clone()),
        Some((path, Value::String(truth))) => (path[1..].to_owned(), truth.clone()),
        Some((path, truth)) => (path[1..].to_owned(), truth.to_string()),
        None => return Ok(()),
    };
    Err(entry.origin_of(&key).finding(
        format!(
            "`{key}` of {} is {truth}, and the entry says otherwise",
            entry.name
        ),
        "Write the true value. `export` prints the whole entry.",
    ))
}

fn facts_of(entry: &Entry) -> Value {
    let under_cloud = |platform: Value| Value::from_iter([(entry.cloud.name, platform)]);
    let (stated, platform) = match &entry.form {
        Form::Hosted(hosting) => (
            to_json(&hosting.settings),
            under_cloud(hosting.platform.clone()),
        ),
        Form::BareMetal(site) => {
            let addresses = [
                ("apiVIPs", &site.api_addresses),
                ("ingressVIPs", &site.ingress_addresses),
            ];
            let stated = addresses.into_iter().filter(|(_, it)| !it.is_empty());
            (
                to_json(&site.config),
                under_cloud(stated.map(|(key, it)| (key, it.clone())).collect()),
            )
        }
        Form::Deployment(_) | Form::Pool(_) => {
            let stated = entry
                .installation()
                .map(|it| it.document())
                .unwrap_or_default();
            let platform = stated["platform"].clone();
            (stated, platform)
        }
    };
    let ranges = entry
        .stated_networking
        .iter()
        .map(|key| (*key, stated["networking"][key].clone()));
    Value::from_iter([
        ("baseDomain", stated["baseDomain"].clone()),
        ("platform", platform),
        ("networking", ranges.collect()),
    ])
}

/// Keeps the machines of a pool as they were found, for as long as their lines stay as they were
/// then. Those lines have our defaults in them, which the pool's maker did not share.
pub(super) fn keep_machines(build: &Build, pool: &mut Object, live: &Value, remarks: &mut Remarks) {
    let Some(meta) = build
        .hub()
        .live(&pool.id)
        .map(|it| &it.meta)
        .filter(|it| it.is_adopted() && build.is_adopted())
    else {
        return;
    };
    let wanted = &pool.body["spec"]["platform"];
    let stated = Digests::of(&Value::from_iter([("platform", wanted.clone())]));
    let kept = match meta.annotation(labels::ADOPTED) {
        Some(recorded) => Digests::parse(recorded).shared_with(&stated),
        None => stated,
    };
    if kept.contains("platform") {
        if let Some((path, truth)) = contradiction(&live["spec"]["platform"], wanted) {
            remarks.notices.push(build.entry.origin.finding(
                format!(
                    "{} keeps its machines, whose `platform{path}` is {truth}",
                    pool.id
                ),
                "State that in the entry.",
            ));
        }
        carry(pool, live, "platform");
    }
    pool.set(
        &["metadata", "annotations", labels::ADOPTED],
        kept.to_string(),
    );
}

/// Leaves to the hub what we write only by default, and refuses a Secret that is not the cluster's alone.
pub(super) fn keep_the_rest(build: &Build, objects: &mut Vec<Object>, remarks: &mut Remarks) {
    if !build.is_adopted() {
        return;
    }
    objects.retain_mut(|object| {
        let kind = object.id.kind;
        let patched = build
            .entry
            .patch(kind)
            .map_or(&Value::Null, |it| &it.body["spec"]);
        let Some(live) = build.on_hub(&object.id) else {
            return kind != kinds::KLUSTERLET_ADDON_CONFIG || !patched.is_null();
        };
        let unasked: &[&str] = match kind.name {
            "KlusterletAddonConfig" => &[
                "applicationManager",
                "policyController",
                "searchCollector",
                "certPolicyController",
            ],
            "ManagedCluster" => &["hubAcceptsClient"],
            "SubmarinerConfig" => &["credentialsSecret"],
            "ManagedClusterAddOn" => &["installNamespace"],
            "ClusterDeployment"
                if live["spec"]["installed"] == true
                    || object.body["spec"]["installAttemptsLimit"] == 1 =>
            {
                &["installAttemptsLimit"]
            }
            _ => &[],
        };
        for field in unasked {
            if patched.get(field).is_none() && changes(object, &live, field) {
                carry(object, &live, field);
            }
        }
        if kind == kinds::SECRET {
            object.set(&["type"], live["type"].clone());
            remarks
                .errors
                .extend(check_is_not_shared(build, object).err());
        }
        true
    });
}

fn check_is_not_shared(build: &Build, secret: &Object) -> Result<(), Finding> {
    let (hub, id) = (build.hub(), &secret.id);
    let neighbours = hub
        .live_in(build.id.kind.api(), &id.namespace)
        .map(|it| build.id.kind.id_of(it));
    let uses_it = |other: &ClusterId| {
        *other != build.id && SecretNames::of(hub, other).all().any(|it| it == id.name)
    };
    let source = build.context.external_secret.id(&id.namespace, &id.name);
    let (why, remedy) = if let Some(other) = neighbours.into_iter().find(uses_it) {
        (
            format!("{other} uses too"),
            "Give it a Secret of its own first, or drop `credentials`.",
        )
    } else if hub
        .live(id)
        .is_some_and(|it| it.meta.label(labels::CREDENTIALS).is_some())
    {
        (
            "is itself a credential".into(),
            "Drop `credentials`, and rotate that one.",
        )
    } else if hub.live(&source).is_some_and(|it| !it.meta.is_ours()) {
        (
            format!("{source} fills"),
            "Delete that with --cascade=orphan first, or drop `credentials`.",
        )
    } else {
        return Ok(());
    };
    Err(build.entry.origin.finding(
        format!("the values of `credentials` would go into {id}, which {why}"),
        remedy,
    ))
}
