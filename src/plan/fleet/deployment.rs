//! A cluster that Hive installs, held against the hub.

use itertools::Itertools;
use serde_json::Value;

use super::{
    adoption,
    build::{Build, Frozen, carry, changes_or_drops},
    machines,
    remarks::Remarks,
    workers,
};
use crate::{
    api::{
        Object,
        hive::{CHANGEABLE_PLATFORM, ClusterDeployment},
        includes, swap_at,
    },
    cluster::{
        Installation,
        objects::{DeploymentObjects, SecretRole},
    },
    plan::effect::Consequence,
};

const FROZEN: [Frozen; 4] = [
    ("baseDomain", Some("baseDomain")),
    ("platform", Some("platform")),
    ("clusterName", None),
    ("pullSecretRef", None),
];
/// A change of the version is an upgrade's business, and any other has been reported.
const CARRIED: [&str; 2] = ["provisioning", "boundServiceAccountSigningKeySecretRef"];
/// What Hive lets change.
const CHANGEABLE: [&str; 10] = [
    "powerState",
    "hibernateAfter",
    "preserveOnDelete",
    "installAttemptsLimit",
    "ingress",
    "certificateBundles",
    "controlPlaneConfig",
    "installed",
    "clusterMetadata",
    "clusterPoolRef",
];
const MANIFESTS: &str = "installManifests";
const SIGNING_KEY: &str = "serviceAccountSigningKey";

pub(super) fn objects(
    build: &Build,
    fresh: DeploymentObjects,
    installation: &Installation,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let mut objects = vec![fresh.namespace];
    objects.extend(build.secrets(fresh.secrets, remarks));

    let mut deployment = fresh.deployment;
    let view = build.hub().named::<ClusterDeployment>(&build.entry.name);
    let has_started = view.is_some_and(ClusterDeployment::has_started);
    // One that once got a MachinePool was recorded without its worker count.
    let was_scaled = || has_started && build.was_installed_with(&installation.fixed_settings(true));
    let scales = fresh.workers.is_ok() || was_scaled();
    let fixed = installation.fixed_settings(scales);
    let is_as_installed = build.hold_settings(&mut deployment, &fixed, has_started, remarks);
    let is_settled = has_started && is_as_installed;
    if let Some(live) = build.on_hub(&deployment.id) {
        if is_settled {
            keep_without_later_keys(build, &mut deployment, &live, &fixed["platform"], remarks);
        }
        hold_spec(build, &mut deployment, &live, remarks);
    }
    if has_started {
        for (role, key) in [
            (SecretRole::InstallManifests, MANIFESTS),
            (SecretRole::SigningKey, SIGNING_KEY),
        ] {
            build.hold_input(&mut objects, &role.name(build.entry), key, remarks);
        }
    }
    if is_as_installed && !build.is_adopted() {
        objects.extend(build.install_config(fresh.install_config, remarks));
    }

    let workers = match fresh.workers {
        Ok(mut pool) => {
            let live = build.on_hub(&pool.id);
            if let Some(live) = live.as_ref().filter(|_| is_settled) {
                keep_without_later_keys(
                    build,
                    &mut pool,
                    live,
                    &fixed["compute"][0]["platform"],
                    remarks,
                );
            }
            workers::hold(build, installation, &mut deployment, pool, live, remarks)
        }
        Err(why) => {
            workers::note_unscaled(build, why, scales, remarks);
            // An adoption is recorded whether or not there is a count to keep.
            build.kept_since_adoption(&mut deployment, &Value::Null);
            None
        }
    };
    objects.push(deployment);
    objects.extend(workers);
    for (stated, mut pool) in build.entry.machine_pools.iter().zip(fresh.machine_pools) {
        let live = build.on_hub(&pool.id);
        if let Some(live) = &live {
            adoption::keep_machines(build, &mut pool, live, remarks);
        }
        if live
            .as_ref()
            .is_some_and(|live| changes_or_drops(&pool, live, "platform"))
        {
            machines::refuse_change(build, stated, "platform", remarks);
        }
        objects.extend(machines::named(build, stated, pool, live.as_ref(), remarks));
    }
    objects.extend([fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

/// Keeps what Hive freezes, and reports what would change of it.
fn hold_spec(build: &Build, deployment: &mut Object, live: &Value, remarks: &mut Remarks) {
    let on_hub = |pointer: &str| live["spec"]["platform"].pointer(pointer).cloned();
    let swap = |deployment: &mut Object, pointer, value| {
        swap_at(&mut deployment.body["spec"]["platform"], pointer, value)
    };
    let changeable =
        CHANGEABLE_PLATFORM.map(|pointer| (pointer, swap(deployment, pointer, on_hub(pointer))));
    let (wanted, had) = (&deployment.body["spec"], &live["spec"]);
    let mut changed = Vec::new();
    for (pointer, key) in [
        ("/provisioning/manifestsSecretRef", MANIFESTS),
        ("/boundServiceAccountSigningKeySecretRef", SIGNING_KEY),
    ] {
        // What only the install needed may be dropped once that is over.
        let is_past = wanted.pointer(pointer).is_none() && had["installed"] == true;
        changed
            .extend((wanted.pointer(pointer) != had.pointer(pointer) && !is_past).then_some(key));
    }
    let patched = build
        .entry
        .patch(deployment.id.kind)
        .and_then(|it| it.body["spec"].get("provisioning"));
    changed.extend(
        patched
            .filter(|it| !includes(&had["provisioning"], it))
            .map(|_| "patches"),
    );
    changed.extend(changes_or_drops(deployment, live, "platform").then_some("platform"));
    for key in changed.into_iter().filter(|_| !build.is_adopted()) {
        build.report_frozen(key, remarks);
    }
    build.freeze(deployment, live, &FROZEN, remarks);
    for field in CARRIED {
        carry(deployment, live, field);
    }
    let is_free = |field: &str| {
        CHANGEABLE.contains(&field)
            || CARRIED.contains(&field)
            || FROZEN.iter().any(|(it, _)| *it == field)
    };
    build.freeze_the_rest(deployment, live, is_free, remarks);
    for (pointer, value) in changeable
        .into_iter()
        .filter(|(_, value)| value.is_some() || !build.is_adopted())
    {
        if value != on_hub(pointer) && value.is_some() {
            let key = pointer.rsplit('/').next().unwrap_or_default().into();
            remarks.effects.push(build.effect(Consequence::Set {
                key,
                to: value.as_ref().map(Value::to_string),
            }));
        }
        swap(deployment, pointer, value);
    }
}

/// Release 0.1.0 gave some of an entry's `stated` settings only to the installer. An object that was
/// made without them cannot get them.
fn keep_without_later_keys(
    build: &Build,
    object: &mut Object,
    live: &Value,
    stated: &Value,
    remarks: &mut Remarks,
) {
    let cloud = build.entry.cloud.name;
    let wanted = object.body["spec"]["platform"][cloud]
        .as_object()
        .into_iter()
        .flatten();
    let is_lacking = |key: &&String| {
        stated[cloud].get(key).is_some() && live["spec"]["platform"][cloud].get(key).is_none()
    };
    let lacking = wanted.map(|(key, _)| key).filter(is_lacking).join("`, `");
    if !lacking.is_empty() && !build.is_adopted() {
        remarks.notices.push(build.entry.origin.finding(
            format!(
                "{} was made without `{lacking}`, and Hive cannot add that",
                object.id
            ),
            "Only a new cluster, or a new one of `machinePools`, gets it.",
        ));
        carry(object, live, "platform");
    }
}

/// Whether the deployment names a Secret with its cloud's CA, if it exists.
pub(super) fn names_certificates(build: &Build) -> Option<bool> {
    let view = build
        .hub()
        .get::<ClusterDeployment>(&build.id.namespace, &build.id.name)?;
    Some(
        view.spec
            .platform
            .first()?
            .1
            .certificates_secret_ref
            .get()
            .is_some(),
    )
}

pub(super) fn names_private_key(build: &Build) -> bool {
    let view = build.hub().named::<ClusterDeployment>(&build.entry.name);
    view.is_some_and(|it| {
        it.spec
            .provisioning
            .ssh_private_key_secret_ref
            .get()
            .is_some()
    })
}
