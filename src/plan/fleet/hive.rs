//! The objects of a cluster or a pool that Hive installs, held against the hub.

use serde_json::Value;

use super::{
    Build, Remarks,
    existing::{carry, changes},
    secrets,
};
use crate::{
    api::{
        Live, Object,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
    },
    cluster::{Installation, Pool, objects::Blueprint},
    error::Origin,
    text::{count, some_of},
};

pub(super) fn deployment(
    build: &Build,
    blueprint: &Blueprint,
    installation: &Installation,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let fresh = blueprint.deployment(installation);
    let mut deployment = fresh.deployment;
    let mut objects = vec![fresh.namespace];
    objects.extend(secrets::noted(build, fresh.secrets, remarks));
    let frozen = [
        ("baseDomain", "baseDomain"),
        ("platform", "platform"),
        ("clusterName", ""),
        ("pullSecretRef", ""),
    ];
    build.freeze(&mut deployment, &frozen, remarks);
    if let Some(live) = build.live {
        carry(&mut deployment, &live.to_json(), "provisioning");
    }
    let started = build
        .hub()
        .named::<ClusterDeployment>(&build.entry.name)
        .is_some_and(ClusterDeployment::has_started);
    let workers = machine_pool(build, fresh.workers, remarks);
    let fixed = installation.fixed_settings(workers.is_some());
    if build.hold_settings(&mut deployment, &fixed, started, remarks) && !build.is_adopted() {
        objects.extend(secrets::install_config(fresh.install_config, remarks));
    } else if let Some(unwritten) = fresh.install_config.object() {
        deployment.after.retain(|id| *id != unwritten.id);
    }
    let workers =
        workers.and_then(|workers| build.scaled(&mut deployment, workers, "autoscaling", remarks));
    objects.push(deployment);
    objects.extend(workers);
    objects.extend([fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

fn machine_pool(
    build: &Build,
    fresh: Result<Object, &str>,
    remarks: &mut Remarks,
) -> Option<Object> {
    let entry = build.entry;
    if let Err(why) = &fresh
        && build.live.is_none()
    {
        let problem = format!(
            "the workers of {} cannot be scaled from this file: {why}",
            entry.name
        );
        let remedy = "Scale their MachineSets on the cluster.";
        remarks.notices.push(entry.origin.finding(problem, remedy));
    }
    let mut pool = fresh.ok()?;
    build.freeze(&mut pool, &[("platform", "compute")], remarks);
    Some(pool)
}

pub(super) fn pool(
    build: &Build,
    blueprint: &Blueprint,
    settings: &Pool,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let fresh = blueprint.pool(settings);
    let mut pool = fresh.pool;
    let mut objects = secrets::noted(build, fresh.secrets, remarks);
    objects.extend(secrets::install_config(fresh.install_config, remarks));
    if let Some(live) = build.live {
        if settings.size.is_none()
            && let Some(spec) = pool.body["spec"].as_object_mut()
        {
            spec.remove("size");
        }
        edit_pool(build, &mut pool, live, remarks);
    }
    objects.push(pool);
    for (fresh, (_, origin)) in fresh.claims.into_iter().zip(&settings.claims) {
        objects.extend(claim(build, blueprint, fresh, origin, remarks));
    }
    objects
}

/// Keeps what the entry leaves to the hub, and tells which spares the rest would cost.
fn edit_pool(build: &Build, pool: &mut Object, live: &Live, remarks: &mut Remarks) {
    const REPLACING: [&str; 4] = [
        "platform",
        "baseDomain",
        "imageSetRef",
        "installConfigSecretTemplateRef",
    ];
    let mut live = live.to_json();
    // Hive derives it from the flat fields.
    live.pointer_mut(&format!("/spec/platform/{}", build.entry.cloud.name))
        .and_then(Value::as_object_mut)
        .map(|platform| platform.remove("infrastructure"));
    let mut stated = pool.body["spec"].clone();
    stated["imageSetRef"] = build.entry.version.to_string().into();
    for field in build.kept_since_adoption(pool, &stated).names() {
        if field == "imageSetRef" && changes(pool, &live, field) {
            pool.body["metadata"]["annotations"]
                .as_object_mut()
                .map(|annotations| annotations.remove(labels::VERSION));
        }
        carry(pool, &live, field);
    }
    for unstated in ["size", "runningCount"]
        .into_iter()
        .filter(|field| stated.get(field).is_none())
    {
        carry(pool, &live, unstated);
    }
    let (before, after) = (&live["spec"], &pool.body["spec"]);
    let mut causes: Vec<_> = REPLACING
        .into_iter()
        .filter(|field| before[field] != after[field])
        .collect();
    causes.extend(
        (before["inventory"].is_null() != after["inventory"].is_null()).then_some("inventory"),
    );
    let (name, spares) = (
        &build.entry.name,
        build
            .context
            .spares
            .get(&build.id)
            .map_or(&[][..], Vec::as_slice),
    );
    let size = |spec: &Value| spec["size"].as_u64().unwrap_or(0);
    let keeps_spares = !spares.is_empty() || size(before) > 0;
    if keeps_spares && !causes.is_empty() {
        let which = if spares.is_empty() {
            "the spares".into()
        } else {
            format!("the spares {}", some_of(spares))
        };
        remarks.consequences.push(format!(
            "replace {which} of pool {name}, because its {} changes",
            causes.join(" and ")
        ));
    }
    let surplus = size(before)
        .min(spares.len() as u64)
        .saturating_sub(size(after));
    if surplus > 0 {
        remarks.consequences.push(format!(
            "destroy {} of pool {name}, because its size shrinks",
            count(surplus, "spare")
        ));
    }
}

/// The claim, and what its cluster gets once it has one.
fn claim(
    build: &Build,
    blueprint: &Blueprint,
    claim: Object,
    origin: &Origin,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let id = claim.id.clone();
    let name = &id.name;
    let live = build
        .context
        .find(id.kind, &id.namespace, name)
        .map(Live::to_view::<ClusterClaim>);
    match &live {
        Some(live)
            if !(live.metadata.is_ours()
                || (build.context.site.adopt && live.pool() == build.id)) =>
        {
            remarks.notices.push(origin.finding(
                format!("{} exists and is not ours, so it is left out", live.id()),
                "Pass --adopt with its pool's entry.",
            ));
            return Vec::new();
        }
        Some(live) if live.pool() != build.id => {
            let problem = format!(
                "the claim `{name}` belongs to {}, and cannot move",
                live.pool()
            );
            remarks.errors.push(origin.finding(
                problem,
                "Give it another name here, or delete that cluster first.",
            ));
        }
        _ => {}
    }
    let mut objects = vec![claim];
    remarks.targets.push(id);
    let cluster = live
        .as_ref()
        .and_then(ClusterClaim::cluster)
        .and_then(|name| build.hub().named::<ClusterDeployment>(name));
    if let Some(cluster) = cluster.filter(|cluster| !cluster.metadata.is_deleting()) {
        let managed = kinds::MANAGED_CLUSTER.named(cluster.name());
        if build.hub().live(&managed).is_some() {
            objects.push(blueprint.claimed_cluster(cluster.name()));
        }
        let login = cluster
            .spec
            .platform
            .first()
            .and_then(|(_, platform)| platform.credentials_secret_ref.get());
        objects.extend(blueprint.mesh(cluster.name(), login));
    }
    objects
        .into_iter()
        .map(|object| object.from(origin))
        .collect()
}
