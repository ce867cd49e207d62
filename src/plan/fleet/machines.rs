//! A cluster's pools of machines, held against the hub. Hive and HyperShift differ in little more
//! than their words.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    build::{Build, carry, changes_or_drops},
    remarks::Remarks,
};
use crate::{
    api::{Object, Scale, kinds, specs::to_json},
    cluster::{NamedPool, PoolState},
    plan::{Source, drift, effect::Consequence},
};

const WORKERS: &str = "worker";

/// The fields of a pool's spec for its bounds, and for its nodes' labels.
fn words(pool: &Object) -> (&'static str, &'static str) {
    match pool.id.kind == kinds::MACHINE_POOL {
        true => ("autoscaling", "labels"),
        false => ("autoScaling", "nodeLabels"),
    }
}

/// Whether someone else has told it to autoscale, and the entry states a count.
fn is_left_to_an_autoscaler(pool: &Object, live: Option<&Value>, remarks: &mut Remarks) -> bool {
    let (field, _) = words(pool);
    let Some(live) =
        live.filter(|it| it["spec"].get(field).is_some() && pool.body["spec"].get(field).is_none())
    else {
        return false;
    };
    let owned = drift::owned_fields(live, Source::Fleet.manager());
    if owned.is_some_and(|it| it["f:spec"].get(format!("f:{field}")).is_some()) {
        return false;
    }
    remarks.notices.extend(pool.origin.as_ref().map(|origin| {
        origin.finding(
            format!("{} autoscales, so the worker count is not applied", pool.id),
            format!("State its `autoscaling` in the entry, or remove its `{field}` on the hub."),
        )
    }));
    true
}

/// The pool of workers, unless writing it would rescale a cluster against its owner's will.
pub(super) fn workers(
    build: &Build,
    cluster: &mut Object,
    mut pool: Object,
    live: Option<&Value>,
    remarks: &mut Remarks,
) -> Option<Object> {
    if build.live.is_none() {
        return Some(pool);
    }
    let wanted = &build.entry.workers;
    let stated = to_json(&BTreeMap::from([("workers", wanted.scale)]));
    let is_kept = build
        .kept_since_adoption(cluster, &stated)
        .contains("workers");
    let states_more = !wanted.is_plain() || build.entry.patch(pool.id.kind).is_some();
    if is_left_to_an_autoscaler(&pool, live, remarks) {
        return None;
    } else if is_kept && !states_more {
        // A NodePool's machines may change, so it is taken with the record of what they were.
        let live = live.filter(|_| pool.id.kind == kinds::NODE_POOL)?;
        carry(&mut pool, live, "replicas");
        return Some(pool);
    } else if live.is_none() && build.is_adopted() && pool.id.kind == kinds::MACHINE_POOL {
        remarks.notices.push(build.entry.origin.finding(
            format!(
                "{} was installed without a MachinePool, so Hive does not know its workers",
                build.entry.name
            ),
            "Label its worker MachineSets `hive.openshift.io/machine-pool=worker`, and the count \
             takes effect.",
        ));
        return Some(pool);
    }
    note_changes(build, WORKERS, wanted.scale, &mut pool, live, remarks);
    Some(pool)
}

/// One of `machinePools`, unless it is left to an autoscaler.
pub(super) fn named(
    build: &Build,
    stated: &NamedPool,
    mut pool: Object,
    live: Option<&Value>,
    remarks: &mut Remarks,
) -> Option<Object> {
    if is_left_to_an_autoscaler(&pool, live, remarks) {
        return None;
    } else if build.live.is_some() {
        note_changes(
            build,
            &stated.name,
            stated.machines.scale,
            &mut pool,
            live,
            remarks,
        );
    }
    Some(pool)
}

/// For a field of a pool that its controller cannot change.
pub(super) fn refuse_change(build: &Build, pool: &NamedPool, key: &str, remarks: &mut Remarks) {
    let (name, cluster) = (&pool.name, &build.entry.name);
    remarks.errors.push(pool.origin.finding(
        format!("`{key}` of the machine pool {name} of {cluster} cannot change in place"),
        format!("Put it back, and add a new pool under another name. Once that is ready, drop `{name}` and apply with --prune."),
    ));
}

fn note_changes(
    build: &Build,
    name: &str,
    to: Scale,
    pool: &mut Object,
    live: Option<&Value>,
    remarks: &mut Remarks,
) {
    let state = PoolState::of(build.hub(), &pool.id);
    let (from, count) = state.map_or((None, 0), |it| (Some(it.scale), it.wanted));
    let consequence = match (from.unwrap_or(Scale::Fixed(0)), to) {
        (Scale::Fixed(from), Scale::Fixed(to)) if name == WORKERS => {
            (from != to).then_some(Consequence::Scale { from, to })
        }
        _ => (from != Some(to)).then(|| Consequence::Resize {
            pool: name.into(),
            from,
            to,
        }),
    };
    let gained = i64::from(to.nearest_to(count)) - i64::from(count);
    remarks
        .effects
        .extend(consequence.map(|it| build.effect(it).gaining(gained)));
    let Some(live) = live else { return };
    swap_count_and_bounds(pool, live);
    if [words(pool).1, "taints"]
        .iter()
        .any(|field| changes_or_drops(pool, live, field))
    {
        remarks
            .effects
            .push(build.effect(Consequence::Mark { pool: name.into() }));
    }
}

/// A pool has a count or bounds, and never both or neither, whoever has scaled it by hand.
fn swap_count_and_bounds(pool: &mut Object, live: &Value) {
    let fields = ["replicas", words(pool).0];
    let is_dropped =
        |field: &&str| live["spec"].get(field).is_some() && pool.body["spec"].get(field).is_none();
    if fields.iter().any(is_dropped) {
        for field in fields {
            pool.force(&["spec", field], pool.body["spec"][field].clone());
        }
    }
}
