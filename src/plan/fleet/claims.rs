//! The claims on a pool and their clusters, held against the hub.

use itertools::Itertools;
use serde_json::Value;

use super::{build::Build, ownership, ownership::Obstacle, remarks::Remarks};
use crate::{
    api::{
        Live, Object, Policy,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
    },
    cluster::{ClusterId, ClusterKind, claim, objects::Blueprint},
    error::Finding,
    plan::{
        Source, drift,
        effect::{Consequence, Effect, Holder},
    },
    platform,
};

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
    let mut objects = with_its_cluster(build, blueprint, live, claim)?;
    let moves = hold_set(build, id, &mut objects);
    let effect = |it| Effect::new(id, Some(&live.metadata), it);
    remarks.effects.extend(moves.map(effect));
    Ok(objects)
}

/// ACM keeps a claim and its cluster in the set of their pool. Without it, nothing else does.
fn hold_set(build: &Build, claim: &ClusterId, objects: &mut [Object]) -> Option<Consequence> {
    let (set, mut movement) = (&build.group.name, None);
    let is_member = |object: &&mut Object| ClusterKind::of(object.id.kind).is_some();
    for object in objects.iter_mut().filter(is_member) {
        let live = build.hub().live(&object.id);
        let current = live.and_then(|live| live.meta.cluster_set());
        let moves = live.is_some() && current != Some(set) && !build.context.site.has_acm;
        if moves {
            movement = Some(Consequence::move_of(claim, current, Some(set)));
        }
        // A label that we have once applied would go if we left it out.
        let is_owned = |live| {
            owned_labels(live)
                .iter()
                .any(|key| *key == labels::CLUSTER_SET)
        };
        if moves || live.is_none_or(is_owned) {
            object.set(&["metadata", "labels", labels::CLUSTER_SET], &**set);
        }
    }
    movement
}

fn owned_labels(live: &Live) -> Vec<&String> {
    drift::owned_labels(live, Source::Fleet.manager(), live.meta.labels.keys())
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

/// The claim, and after it the objects of its cluster, once it has one.
fn with_its_cluster(
    build: &Build,
    blueprint: &Blueprint,
    live: &ClusterClaim,
    mut claim: Object,
) -> Result<Vec<Object>, Finding> {
    let hub = build.hub();
    let Some(cluster) = claim::assigned(hub, &claim_id(&claim)) else {
        return Ok(vec![claim]);
    };
    let deployment = hub.known::<ClusterDeployment>(&cluster.namespace, &cluster.name)?;
    let Some(deployment) =
        deployment.filter(|it| !it.metadata.is_deleting() && !it.metadata.is_detached())
    else {
        return Ok(vec![claim]);
    };
    keep_facts(build, deployment, &mut claim);
    let mut objects = Vec::new();
    let mut managed = blueprint.registration(&cluster.name);
    let registered = hub.known_live(&managed.id)?;
    // ACM imports a cluster only once, so one that was detached is ours to bring back.
    if registered.is_some() || (!live.awaits_import() && live.metadata.is_ours()) {
        keep_facts(build, deployment, &mut managed);
        for key in dropped_labels(build, &claim, &managed) {
            managed.force(&["metadata", "labels", &key], Value::Null);
        }
        // Until that is done, the claim's own labels show what was dropped.
        claim.after.push(managed.id.clone());
        objects.push(managed);
    }
    let platform = deployment.spec.platform.first();
    let login = platform.and_then(|(_, platform)| platform.credentials_secret_ref.get());
    objects.extend(blueprint.mesh(&cluster.name, login));
    for object in &mut objects {
        object.origin = claim.origin.clone();
    }
    objects.insert(0, claim);
    Ok(objects)
}

/// A cluster stays where it was built, wherever its pool builds now.
fn keep_facts(build: &Build, deployment: &ClusterDeployment, object: &mut Object) {
    let Some((cloud, platform)) = deployment.spec.platform.first() else {
        return;
    };
    let region = Some(platform.region.as_str()).filter(|region| !region.is_empty());
    let facts = [
        (
            "cloud",
            Some(build.entry.cloud.label),
            platform::named(cloud).map(|it| it.label),
        ),
        ("region", build.entry.region(), region),
    ];
    let Some(labels) = object.body["metadata"]["labels"].as_object_mut() else {
        return;
    };
    for (key, of_pool, own) in facts {
        let is_users = build.entry.labels.get(key).map(String::as_str) != of_pool;
        match own {
            _ if is_users => None,
            Some(own) => labels.insert(key.into(), own.into()),
            None => labels.remove(key),
        };
    }
}

/// The labels that the file no longer has, and that ACM has copied to the ManagedCluster.
fn dropped_labels(build: &Build, claim: &Object, managed: &Object) -> Vec<String> {
    let Some(registered) = build.hub().live(&managed.id) else {
        return Vec::new();
    };
    let is_dropped = |key: &&String| {
        let mut wanted = [claim, managed]
            .into_iter()
            .map(|it| &it.body["metadata"]["labels"]);
        registered.meta.labels.contains_key(*key)
            && !key.starts_with(kinds::OURS)
            && wanted.all(|labels| labels.get(key).is_none())
    };
    let lives = [build.hub().live(&claim.id), Some(registered)];
    let owned = lives.into_iter().flatten().flat_map(owned_labels);
    owned.filter(is_dropped).unique().cloned().collect()
}

pub(super) fn claim_id(claim: &Object) -> ClusterId {
    ClusterKind::Claim.id(&claim.id.namespace, &claim.id.name)
}
