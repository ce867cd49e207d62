//! A cluster that Hive installs, held against the hub.

use super::{
    build::{Build, Frozen, carry},
    remarks::Remarks,
};
use crate::{
    api::{Object, hive::ClusterDeployment},
    cluster::{Installation, objects::DeploymentObjects},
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
    let fixed = installation.fixed_settings(fresh.workers.is_ok());
    let is_as_installed = build.hold_settings(&mut deployment, &fixed, has_started, remarks);
    if is_as_installed && !build.is_adopted() {
        objects.extend(build.install_config(fresh.install_config, remarks));
    }

    let workers = workers(build, &mut deployment, fresh.workers, remarks);
    objects.push(deployment);
    objects.extend(workers);
    objects.extend([fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

/// `fresh` is the MachinePool, or why Hive would mishandle one.
fn workers(
    build: &Build,
    deployment: &mut Object,
    fresh: Result<Object, &str>,
    remarks: &mut Remarks,
) -> Option<Object> {
    let entry = build.entry;
    let mut pool = match fresh {
        Ok(pool) => pool,
        Err(why) => {
            if build.live.is_none() {
                remarks.notices.push(entry.origin.finding(
                    format!(
                        "the workers of {} cannot be scaled from this file: {why}",
                        entry.name
                    ),
                    "Scale their MachineSets on the cluster.",
                ));
            }
            // An adoption is recorded whether or not there is a count to keep.
            build.kept_since_adoption(deployment, &serde_json::Value::Null);
            return None;
        }
    };
    let live = build.on_hub(&pool.id);
    if let Some(live) = &live {
        build.freeze(&mut pool, live, &[("platform", Some("compute"))], remarks);
    }
    build.scaled(deployment, pool, live.as_ref(), "autoscaling", remarks)
}
