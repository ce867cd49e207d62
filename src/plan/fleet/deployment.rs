//! A cluster that Hive installs, held against the hub.

use serde_json::Value;

use super::{
    build::{Build, Frozen, carry},
    remarks::Remarks,
};
use crate::{
    api::{
        Object,
        hive::{ClusterDeployment, MachinePool, MachineSet},
        labels,
    },
    cluster::{
        Installation,
        objects::{DeploymentObjects, machine_pool_id},
    },
    plan::effect::Consequence,
};

const FROZEN: [Frozen; 4] = [
    ("baseDomain", Some("baseDomain")),
    ("platform", Some("platform")),
    ("clusterName", None),
    ("pullSecretRef", None),
];

pub(super) fn objects(
    build: &Build,
    fresh: DeploymentObjects,
    installation: &Installation,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let mut objects = vec![fresh.namespace];
    objects.extend(build.secrets(fresh.secrets, remarks));

    let mut deployment = fresh.deployment;
    if let Some(live) = build.on_hub(&deployment.id) {
        build.freeze(&mut deployment, &live, &FROZEN, remarks);
        carry(&mut deployment, &live, "provisioning");
    }
    let view = build.hub().named::<ClusterDeployment>(&build.entry.name);
    let has_started = view.is_some_and(ClusterDeployment::has_started);
    // One that once got a MachinePool was recorded without its worker count.
    let was_scaled = || has_started && build.was_installed_with(&installation.fixed_settings(true));
    let scales = fresh.workers.is_ok() || was_scaled();
    let fixed = installation.fixed_settings(scales);
    let is_as_installed = build.hold_settings(&mut deployment, &fixed, has_started, remarks);
    if is_as_installed && !build.is_adopted() {
        objects.extend(build.install_config(fresh.install_config, remarks));
    }

    let workers = match fresh.workers {
        Ok(pool) => workers(build, installation, &mut deployment, pool, remarks),
        Err(why) => {
            note_unscaled(build, why, scales, remarks);
            // An adoption is recorded whether or not there is a count to keep.
            build.kept_since_adoption(&mut deployment, &Value::Null);
            None
        }
    };
    objects.push(deployment);
    objects.extend(workers);
    objects.extend([fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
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

/// For workers that Hive would mishandle, for the reason `why`.
fn note_unscaled(build: &Build, why: &str, was_scaled: bool, remarks: &mut Remarks) {
    let name = &build.entry.name;
    let pool = machine_pool_id(name);
    let remedy = match build.hub().live(&pool).filter(|it| it.meta.is_ours()) {
        Some(_) => format!(
            "Its MachinePool does that now. Drain those machines, and run `kubectl delete \
             machinepool -n {name} {}`.",
            pool.name
        ),
        None if build.live.is_none() || was_scaled => {
            "Scale their MachineSets on the cluster.".into()
        }
        None => return,
    };
    let problem = format!("the workers of {name} cannot be scaled from this file: {why}");
    remarks
        .notices
        .push(build.entry.origin.finding(problem, remedy));
}

fn workers(
    build: &Build,
    installation: &Installation,
    deployment: &mut Object,
    mut pool: Object,
    remarks: &mut Remarks,
) -> Option<Object> {
    let live = build.on_hub(&pool.id);
    if let Some(live) = &live {
        build.freeze(&mut pool, live, &[("platform", Some("compute"))], remarks);
    }
    let mut pool = build.scaled(deployment, pool, live.as_ref(), "autoscaling", remarks)?;
    if let Some(live) = &live {
        confine(build, installation, &mut pool, live, remarks);
    }
    Some(pool)
}

/// Without `zones`, Hive spreads the workers over all of the region's, and only the cloud knows
/// which offer their type. Once one has shown that it does not, the pool is kept to the others.
fn confine(
    build: &Build,
    installation: &Installation,
    pool: &mut Object,
    live: &Value,
    remarks: &mut Remarks,
) {
    let cloud = build.entry.cloud.name;
    let is_confined = live["metadata"]["annotations"]
        .get(labels::OVERRIDE_PLATFORM)
        .is_some();
    let chosen = live["spec"]["platform"][cloud].get("zones");
    let is_unstated = pool.body["spec"]["platform"][cloud].get("zones").is_none();
    let view = build
        .hub()
        .get::<MachinePool>(&pool.id.namespace, &pool.id.name);
    let zones = match (chosen, view.and_then(|it| usable_zones(installation, it))) {
        (None, Some(usable)) => {
            remarks
                .effects
                .push(build.effect(Consequence::Confine(usable.clone())));
            usable.into()
        }
        (Some(chosen), _) if is_confined && is_unstated => chosen.clone(),
        _ => return,
    };
    pool.set(&["spec", "platform", cloud, "zones"], zones);
    pool.set(
        &["metadata", "annotations", labels::OVERRIDE_PLATFORM],
        "true",
    );
}

/// `None` unless some zones refuse the very machines that run in others.
fn usable_zones(installation: &Installation, pool: &MachinePool) -> Option<Vec<String>> {
    let refuses = |set: &&MachineSet| {
        set.is_failing() && set.ready_replicas == 0 && set.error_reason == "InvalidConfiguration"
    };
    let (refusing, others): (Vec<_>, Vec<_>) = pool.status.machine_sets.iter().partition(refuses);
    if refusing.is_empty() || others.iter().all(|set| set.ready_replicas == 0) {
        return None;
    }
    others
        .iter()
        .map(|set| installation.platform.unchosen_zone(&set.name))
        .collect()
}
