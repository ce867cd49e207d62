//! A pool and its claims, held against the hub.

use serde_json::Value;

use super::{
    build::{Build, carry, changes},
    ownership,
    ownership::Obstacle,
    remarks::Remarks,
};
use crate::{
    api::{
        Object, Policy,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
    },
    cluster::{
        ClusterId, ClusterKind, Pool, claim,
        objects::{Blueprint, PoolObjects},
    },
    error::Finding,
    plan::{
        Source, drift,
        effect::{Consequence, Effect, Holder},
    },
};

/// The fields whose change has Hive replace every spare, each in the words of the values file.
const REPLACING: [(&str, &str); 4] = [
    ("platform", "platform"),
    ("baseDomain", "baseDomain"),
    ("imageSetRef", "version"),
    ("installConfigSecretTemplateRef", "install-config"),
];
/// Stands for the install-config among the digests of an adopted pool.
const INSTALL_CONFIG: &str = "installConfig";

/// The pool's own objects, and the fresh claims.
pub(super) fn objects(
    build: &Build,
    fresh: PoolObjects,
    settings: &Pool,
    remarks: &mut Remarks,
) -> (Vec<Object>, Vec<Object>) {
    let mut pool = fresh.pool;
    let mut objects = build.secrets(fresh.secrets, remarks);
    let mut keeps_install_config = false;
    if let Some(mut live) = build.on_hub(&pool.id) {
        // Hive derives it from the flat fields.
        let platform = live.pointer_mut(&format!("/spec/platform/{}", build.entry.cloud.name));
        if let Some(Value::Object(platform)) = platform {
            platform.remove("infrastructure");
        }
        keeps_install_config = keep_what_is_unstated(build, settings, &mut pool, &live);
        note_spares(build, &live["spec"], &pool.body["spec"], remarks);
    }
    if !keeps_install_config {
        objects.extend(build.install_config(fresh.install_config, remarks));
    }
    objects.push(pool);
    (objects, fresh.claims)
}

/// Leaves to the hub what the entry does not state, and what it has not changed since adoption.
/// Returns whether the install-config is among that.
fn keep_what_is_unstated(build: &Build, settings: &Pool, pool: &mut Object, live: &Value) -> bool {
    let limits = [
        ("size", settings.size),
        ("runningCount", settings.running_count),
    ];
    let mut stated = pool.body["spec"].clone();
    for (field, _) in limits.iter().filter(|(_, limit)| limit.is_none()) {
        stated.as_object_mut().map(|stated| stated.remove(*field));
        carry(pool, live, field);
    }
    if !build.is_adopted() {
        return false;
    }
    stated["imageSetRef"] = build.entry.version.to_string().into();
    stated[INSTALL_CONFIG] = settings.installation.fixed_settings(false);
    let kept = build.kept_since_adoption(pool, &stated);
    if kept.contains("imageSetRef")
        && changes(pool, live, "imageSetRef")
        && let Value::Object(annotations) = &mut pool.body["metadata"]["annotations"]
    {
        annotations.remove(labels::VERSION);
    }
    for field in kept.names() {
        carry(pool, live, field);
    }
    if build.keeps_its_secrets() {
        keep_logins(build, pool, live);
    }
    kept.contains(INSTALL_CONFIG)
}

fn keep_logins(build: &Build, pool: &mut Object, live: &Value) {
    let cloud = build.entry.cloud.name;
    carry(pool, live, "pullSecretRef");
    for field in ["credentialsSecretRef", "certificatesSecretRef"] {
        if let Some(theirs) = live["spec"]["platform"][cloud].get(field) {
            pool.set(&["spec", "platform", cloud, field], theirs.clone());
        }
    }
}

/// Tells which spares going from one spec to the other would build, destroy or replace.
fn note_spares(build: &Build, before: &Value, after: &Value, remarks: &mut Remarks) {
    let members = build.context.census.members(&build.id.object());
    let built = members.iter().filter(|member| member.is_spare()).count();
    let claimed = (members.len() - built) as u64;
    let wanted = |spec: &Value| {
        let room = spec["maxSize"]
            .as_u64()
            .map(|most| most.saturating_sub(claimed));
        let spares = spec["size"]
            .as_u64()
            .unwrap_or(0)
            .min(room.unwrap_or(u64::MAX));
        u32::try_from(spares).unwrap_or(u32::MAX)
    };
    let (from, to) = (wanted(before), wanted(after));
    if from != to {
        let each = i64::try_from(build.entry.machines()).unwrap_or(i64::MAX);
        let machines = (i64::from(to) - i64::from(from)).saturating_mul(each);
        let effect = build.effect(Consequence::Spares { from, to });
        remarks.effects.push(effect.gaining(machines));
    }

    let changed = REPLACING
        .iter()
        .filter(|(field, _)| before[field] != after[field]);
    let mut causes: Vec<_> = changed.map(|(_, key)| *key).collect();
    if before["inventory"].is_null() != after["inventory"].is_null() {
        causes.push("inventory");
    }
    let spares = if built > 0 { built } else { from as usize };
    if spares > 0 && !causes.is_empty() {
        let because = causes.join(" and ");
        remarks
            .effects
            .push(build.effect(Consequence::ReplaceSpares { spares, because }));
    }
}

/// The claim, and what its cluster gets once it has one.
pub(super) fn claim(
    build: &Build,
    blueprint: &Blueprint,
    id: &ClusterId,
    mut claim: Object,
    remarks: &mut Remarks,
) -> Result<Vec<Object>, Obstacle> {
    let hub = build.hub();
    let Some(live) = hub.known::<ClusterClaim>(&id.namespace, &id.name)? else {
        let creation = Consequence::Create {
            place: format!("from pool {}", build.entry.name),
            version: None,
        };
        let machines = i64::try_from(build.entry.machines()).unwrap_or(i64::MAX);
        remarks
            .effects
            .push(Effect::new(id, None, creation).gaining(machines));
        return Ok(vec![claim]);
    };
    let holder = ownership::holder(build.context, build.group, &live.metadata);
    if let Some(holder) = &holder {
        ownership::check_may_take(build.context, &claim.id, holder)?;
    }
    if let Err(mut misplaced) = check_stays_in_its_pool(build, live) {
        if !live.metadata.is_ours() {
            return Err(Obstacle::LeftOut(misplaced));
        }
        misplaced.origin = claim.origin.clone();
        remarks.errors.push(misplaced);
    }
    if let Some(holder) = holder {
        if holder == Holder::AnotherTool {
            claim.policy = Policy::Adopt;
        }
        remarks.effects.push(Effect::new(
            id,
            Some(&live.metadata),
            Consequence::Take(holder),
        ));
    }
    let origin = claim.origin.clone();
    let mut objects = vec![claim];
    for mut object in of_its_cluster(build, blueprint, id)? {
        object.origin = origin.clone();
        objects.push(object);
    }
    if !build.context.site.has_acm {
        let moves = hold_set(build, &mut objects);
        let effect = |it| Effect::new(id, Some(&live.metadata), it);
        remarks.effects.extend(moves.map(effect));
    }
    Ok(objects)
}

/// Without ACM, nothing else keeps a claim and its cluster in the set of their pool.
fn hold_set(build: &Build, objects: &mut [Object]) -> Option<Consequence> {
    let (set, mut movement) = (&build.group.name, None);
    let is_member = |object: &&mut Object| ClusterKind::of(object.id.kind).is_some();
    for object in objects.iter_mut().filter(is_member) {
        let Some(live) = build.hub().live(&object.id) else {
            continue;
        };
        let current = live.meta.cluster_set();
        if current != Some(set) {
            movement = Some(Consequence::Move {
                from: current.map(Into::into),
                to: Some(set.clone()),
            });
        }
        // A label that we have once applied would go if we left it out.
        let key = live
            .meta
            .labels
            .keys()
            .filter(|key| *key == labels::CLUSTER_SET);
        let is_owned = !drift::owned_labels(live, Source::Fleet.manager(), key).is_empty();
        if is_owned || current != Some(set) {
            object.set(&["metadata", "labels", labels::CLUSTER_SET], &**set);
        }
    }
    movement
}

fn check_stays_in_its_pool(build: &Build, claim: &ClusterClaim) -> Result<(), Finding> {
    if claim.pool() == build.id.object() {
        return Ok(());
    }
    Err(Finding::new(
        format!(
            "the claim `{}` belongs to {}, and cannot move",
            claim.name(),
            claim.pool()
        ),
        "Give it another name here, or delete that cluster first.",
    ))
}

fn of_its_cluster(
    build: &Build,
    blueprint: &Blueprint,
    claim: &ClusterId,
) -> Result<Vec<Object>, Finding> {
    let hub = build.hub();
    let Some(cluster) = claim::assigned(hub, claim) else {
        return Ok(Vec::new());
    };
    let deployment = hub.known::<ClusterDeployment>(&cluster.namespace, &cluster.name)?;
    let Some(deployment) = deployment.filter(|it| !it.metadata.is_deleting()) else {
        return Ok(Vec::new());
    };
    let mut objects = Vec::new();
    if hub
        .known_live(&kinds::MANAGED_CLUSTER.named(&cluster.name))?
        .is_some()
    {
        objects.push(blueprint.claimed_cluster(&cluster.name));
    }
    let platform = deployment.spec.platform.first();
    let login = platform.and_then(|(_, platform)| platform.credentials_secret_ref.get());
    objects.extend(blueprint.mesh(&cluster.name, login));
    Ok(objects)
}

pub(super) fn claim_id(claim: &Object) -> ClusterId {
    ClusterKind::Claim.id(&claim.id.namespace, &claim.id.name)
}
