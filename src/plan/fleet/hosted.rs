//! A hosted cluster, held against the hub.

use itertools::Itertools;
use serde_json::Value;

use super::{
    adoption,
    build::{Build, Frozen, carry, changes, changes_or_drops},
    machines,
    remarks::Remarks,
};
use crate::{
    api::{Object, hypershift::NodePool, kinds, labels},
    cluster::objects::NodePools,
    cluster::{
        NamedPool,
        objects::{HostedObjects, SecretRole},
    },
    plan::effect::Consequence,
    text::some_of,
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
const MANIFESTS: &str = "installManifests";
const TRUST_BUNDLE: &str = "trust bundle";
/// The fields of a cluster that reach its nodes, each in the words of the values file.
const REPLACING: [(&str, &str); 4] = [
    ("pullSecret", "pull secret"),
    ("additionalTrustBundle", TRUST_BUNDLE),
    ("imageContentSources", "list of mirrors"),
    ("configuration", "patched configuration"),
];
const FROZEN_IN_POOL: [Frozen; 1] = [("arch", Some("workers.architecture"))];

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
        for (field, what) in REPLACING {
            replacing.extend(changes_or_drops(&cluster, &live, field).then_some(what));
        }
        for map in objects
            .iter()
            .filter(|it| it.id.kind == kinds::CONFIG_MAP && changes_data(build, it))
        {
            let is_manifests = map.id.name == SecretRole::InstallManifests.name(build.entry);
            replacing.push(if is_manifests {
                MANIFESTS
            } else {
                TRUST_BUNDLE
            });
        }
    }
    let found = NodePools::of(build.hub(), &build.id);
    let candidates = if build.is_adopted() {
        found.workers(build.entry)
    } else {
        Vec::new()
    };
    if let [only] = candidates[..] {
        workers.rename(only);
    }
    let live = build.on_hub(&workers.id);
    if let Some(live) = &live {
        adoption::keep_machines(build, &mut workers, live, remarks);
        keep_upgrades(build, &mut workers, live, has_new_release);
        build.freeze(&mut workers, live, &FROZEN_IN_POOL, remarks);
    }
    let workers = machines::workers(build, &mut cluster, workers, live.as_ref(), remarks);
    if workers.is_some() && candidates.len() > 1 {
        remarks
            .errors
            .push(build.entry.origin_of("workers").finding(
                format!(
                    "{} has the NodePools {}, and `workers` stands for only one",
                    build.entry.name,
                    some_of(&candidates)
                ),
                "List the others under `machinePools`, as `export` does.",
            ));
    }
    if let (Some(workers), Some(live)) = (&workers, &live) {
        replacing.extend(replacing_in_pool(workers, live));
    }
    for because in replacing.into_iter().unique() {
        let because = because.into();
        remarks
            .effects
            .push(build.effect(Consequence::ReplaceWorkers { because }));
    }
    objects.push(cluster);
    objects.extend(workers);
    for (stated, mut pool) in build.entry.machine_pools.iter().zip(fresh.machine_pools) {
        if let Some(name) = found
            .named(build.entry, &stated.name)
            .filter(|_| build.is_adopted())
        {
            pool.rename(name);
        }
        objects.extend(named_pool(build, stated, pool, has_new_release, remarks));
    }
    // Its name is taken with its namespace, so that of two runs only one creates anything.
    for object in &mut objects {
        object.after.push(fresh.namespace.id.clone());
    }
    objects.extend([fresh.namespace, fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

/// The workers follow an upgrade in their own time, and a corrected version at once.
fn keep_upgrades(build: &Build, pool: &mut Object, live: &Value, has_new_release: bool) {
    let view = build
        .hub()
        .get::<NodePool>(&pool.id.namespace, &pool.id.name);
    // Their way to do so is frozen.
    pool.set(
        &["spec", "management", "upgradeType"],
        live["spec"]["management"]["upgradeType"].clone(),
    );
    if !has_new_release && !view.is_some_and(NodePool::is_stuck_on_its_release) {
        carry(pool, live, "release");
    }
}

/// Why HyperShift would replace the machines of a pool.
fn replacing_in_pool(pool: &Object, live: &Value) -> Vec<&'static str> {
    let fields = [
        ("platform", "machine type or disk"),
        ("config", MANIFESTS),
        ("tuningConfig", "patched tuning"),
    ];
    let changed = fields
        .into_iter()
        .filter(|(field, _)| changes_or_drops(pool, live, field));
    changed.map(|(_, what)| what).collect()
}

fn named_pool(
    build: &Build,
    stated: &NamedPool,
    mut pool: Object,
    has_new_release: bool,
    remarks: &mut Remarks,
) -> Option<Object> {
    let live = build.on_hub(&pool.id);
    if let Some(live) = &live {
        adoption::keep_machines(build, &mut pool, live, remarks);
        keep_upgrades(build, &mut pool, live, has_new_release);
        if changes(&pool, live, "arch") {
            machines::refuse_change(build, stated, "architecture", remarks);
        }
    }
    let pool = machines::named(build, stated, pool, live.as_ref(), remarks)?;
    for because in live.iter().flat_map(|live| replacing_in_pool(&pool, live)) {
        let (pool, because) = (stated.name.clone(), because.into());
        remarks
            .effects
            .push(build.effect(Consequence::ReplaceMachines { pool, because }));
    }
    Some(pool)
}

fn changes_data(build: &Build, object: &Object) -> bool {
    build
        .on_hub(&object.id)
        .is_some_and(|live| live["data"] != object.body["data"])
}

/// Whether the Secret with the nodes' public key gets another one.
fn changes_key(build: &Build, secrets: &[Object]) -> bool {
    let is_key = |it: &&Object| build.role_of(&it.id) == Some(SecretRole::SshPublicKey);
    secrets
        .iter()
        .filter(is_key)
        .any(|key| changes_data(build, key))
}
