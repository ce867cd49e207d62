//! A hosted cluster, held against the hub.

use super::{
    build::{Build, Frozen, carry, changes, changes_or_drops},
    remarks::Remarks,
};
use crate::{
    api::{Object, hypershift::NodePool, labels},
    cluster::objects::{HostedObjects, SecretRole},
    plan::effect::Consequence,
};

/// What HyperShift freezes.
const FROZEN: [Frozen; 8] = [
    ("services", Some("apiServerAddress")),
    ("networking", Some("networking")),
    ("platform", Some("platform")),
    ("issuerURL", Some("issuerURL")),
    ("fips", Some("fips")),
    ("controllerAvailabilityPolicy", Some("controlPlane")),
    ("infraID", Some("infraID")),
    ("dns", Some("dns")),
];
const FROZEN_IN_POOL: [Frozen; 2] = [("arch", Some("workers.architecture")), ("management", None)];

pub(super) fn objects(build: &Build, fresh: HostedObjects, remarks: &mut Remarks) -> Vec<Object> {
    let (mut cluster, mut workers) = (fresh.cluster, fresh.workers);
    let mut objects = build.secrets(fresh.secrets, remarks);
    let (mut replacing, mut has_new_release) = (Vec::new(), false);
    remarks
        .shared
        .extend(fresh.agent_role.map(|role| (role.id.clone(), role)));
    if let Some(live) = build.on_hub(&cluster.id) {
        has_new_release = changes(&cluster, &live, "release");
        // Someone who has turned it off has chosen.
        if let Some(chosen) = live["metadata"]["annotations"].get(labels::CLEAN_CLOUD) {
            cluster.set(
                &["metadata", "annotations", labels::CLEAN_CLOUD],
                chosen.clone(),
            );
        }
        build.freeze(&mut cluster, &live, &FROZEN, remarks);
        if build.keeps_its_secrets() {
            carry(&mut cluster, &live, "pullSecret");
            carry(&mut cluster, &live, "sshKey");
        }
        if changes_or_drops(&cluster, &live, "sshKey") || changes_key(build, &objects) {
            replacing.push("SSH key");
        }
        if changes_or_drops(&cluster, &live, "pullSecret") {
            replacing.push("pull secret");
        }
    }
    let live = build.on_hub(&workers.id);
    if let Some(live) = &live {
        // The workers follow an upgrade in their own time, and a corrected version at once.
        let pool = build
            .hub()
            .get::<NodePool>(&workers.id.namespace, &workers.id.name);
        let is_stuck = pool.is_some_and(NodePool::is_stuck_on_its_release);
        if !has_new_release && !is_stuck {
            carry(&mut workers, live, "release");
        }
        build.freeze(&mut workers, live, &FROZEN_IN_POOL, remarks);
    }
    let workers = build.scaled(&mut cluster, workers, live.as_ref(), "autoScaling", remarks);
    if let (Some(workers), Some(live)) = (&workers, &live)
        && changes_or_drops(workers, live, "platform")
    {
        replacing.push("machine type or disk");
    }
    for because in replacing {
        let because = because.into();
        remarks
            .effects
            .push(build.effect(Consequence::ReplaceWorkers { because }));
    }

    objects.push(cluster);
    objects.extend(workers);
    // Its name is taken with its namespace, so that of two runs only one creates anything.
    for object in &mut objects {
        object.after.push(fresh.namespace.id.clone());
    }
    objects.extend([fresh.namespace, fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

/// Whether the Secret with the nodes' public key gets another one.
fn changes_key(build: &Build, secrets: &[Object]) -> bool {
    let is_key =
        |it: &&Object| SecretRole::of(build.entry, &it.id) == Some(SecretRole::SshPublicKey);
    secrets.iter().filter(is_key).any(|key| {
        let live = build.on_hub(&key.id);
        live.is_some_and(|live| live["data"] != key.body["data"])
    })
}
