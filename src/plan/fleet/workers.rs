//! The installer's workers, which Hive scales through a MachinePool.

use serde_json::Value;

use super::{build::Build, machines, remarks::Remarks};
use crate::{
    api::{
        Object,
        hive::{MachinePool, MachineSet},
        labels,
    },
    cluster::{Installation, objects::machine_pool_id},
    plan::effect::Consequence,
};

/// For workers that Hive would mishandle, for the reason `why`.
pub(super) fn note_unscaled(build: &Build, why: &str, was_scaled: bool, remarks: &mut Remarks) {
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

pub(super) fn hold(
    build: &Build,
    installation: &Installation,
    deployment: &mut Object,
    mut pool: Object,
    live: Option<Value>,
    remarks: &mut Remarks,
) -> Option<Object> {
    if let Some(live) = &live {
        build.freeze(&mut pool, live, &[("platform", Some("compute"))], remarks);
    }
    let mut pool = machines::workers(build, deployment, pool, live.as_ref(), remarks)?;
    // Otherwise Hive would leave the installer's MachineSets as they are.
    if pool.body["spec"]["platform"][build.entry.cloud.name]
        .get("spotMarketOptions")
        .is_some()
        && !build.is_adopted()
    {
        pool.set(
            &["metadata", "annotations", labels::OVERRIDE_PLATFORM],
            "true",
        );
        remarks.notices.extend(live.is_none().then(|| build.entry.origin_of("compute").finding(
            format!("the installer has no spot instances, so of the workers of {} only later ones are such", build.entry.name),
            "For spot instances from the start, add one of `machinePools`.",
        )));
    }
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
