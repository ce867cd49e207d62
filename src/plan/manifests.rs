//! The plan for the additional manifests.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    drift::owned_fields,
    judge::{Judge, digest},
    model::Plan,
    step::{Action, Step},
};
use crate::{
    api::{Id, Object, Query, Read, Snapshot, kinds, labels},
    error::{Finding, Result},
    manifests::remarks,
};

/// A Job that its TTL removes once it has ended. Its namespace keeps the receipt of its success,
/// so that it is not run again.
pub struct PassingJob {
    pub id: Id,
    /// The key and the value of the receipt, which is an annotation.
    pub receipt: (String, String),
}

impl PassingJob {
    fn of(object: &Object) -> Option<Self> {
        let passes = object.id.kind == kinds::JOB
            && object.body["spec"]["ttlSecondsAfterFinished"].is_number();
        passes.then(|| Self {
            id: object.id.clone(),
            receipt: (
                format!("{}{}", labels::FINISHED_JOB, object.id.name),
                digest(object),
            ),
        })
    }

    pub fn namespace(&self) -> Id {
        kinds::NAMESPACE.named(&self.id.namespace)
    }

    fn has_run(&self, hub: &Snapshot) -> bool {
        let (key, value) = &self.receipt;
        let namespace = hub.live(&self.namespace());
        namespace.is_some_and(|it| it.meta.annotation(key) == Some(value))
    }
}

pub fn reads(objects: &[Object]) -> Vec<Read> {
    let mut reads = objects
        .iter()
        .map(|it| Read::Object(it.id.clone()))
        .collect_vec();
    let receipts = objects
        .iter()
        .filter_map(PassingJob::of)
        .map(|job| job.namespace());
    reads.extend(receipts.unique().map(Read::Object));
    let groups = objects
        .iter()
        .filter(|it| it.id.kind == kinds::OPERATOR_GROUP);
    reads.extend(groups.map(|it| Query::all(it.id.kind).within(&it.id.namespace).into()));
    reads
}

/// The plan, and the passing Jobs that have yet to succeed.
pub fn plan(judge: Judge, mut objects: Vec<Object>) -> Result<(Plan, Vec<PassingJob>)> {
    let notices = second_operator_groups(judge.hub, &objects);
    leave_replicas_to_autoscalers(judge, &mut objects);
    let jobs = objects.iter().filter_map(PassingJob::of);
    let (finished, pending): (Vec<_>, Vec<_>) = jobs.partition(|job| job.has_run(judge.hub));
    let finished: HashSet<_> = finished.into_iter().map(|job| job.id).collect();
    objects.retain(|object| !finished.contains(&object.id));

    let mut plan = Plan::applying(judge, objects)?;
    let idle = finished
        .into_iter()
        .sorted()
        .map(|id| Step::idle(id, Action::Unchanged));
    plan.steps.extend(idle);
    plan.notices = notices;
    Ok((plan, pending))
}

/// Those among the manifests themselves were told when they were read.
fn second_operator_groups(hub: &Snapshot, objects: &[Object]) -> Vec<Finding> {
    let stored = hub.all_with_ids(kinds::OPERATOR_GROUP).map(|(id, _)| id);
    let others = stored.filter(|id| objects.iter().all(|object| object.id != *id));
    let told = remarks::on_operator_groups(objects, []);
    let mut notices = remarks::on_operator_groups(objects, others);
    notices.retain(|notice| !told.contains(notice));
    notices
}

/// A workload starts with the `replicas` of its manifest, and keeps what its autoscaler then sets.
fn leave_replicas_to_autoscalers(judge: Judge, objects: &mut [Object]) {
    let target_of = |autoscaler: &Object| {
        let target = &autoscaler.body["spec"]["scaleTargetRef"];
        let [kind, name] = ["kind", "name"].map(|key| target[key].as_str().map(String::from));
        Some((autoscaler.id.namespace.clone(), kind?, name?))
    };
    let autoscalers = objects
        .iter()
        .filter(|it| it.id.kind.name == "HorizontalPodAutoscaler");
    let targets: HashSet<_> = autoscalers.filter_map(target_of).collect();
    for Object { id, body, .. } in objects.iter_mut().filter(|_| !targets.is_empty()) {
        if targets.contains(&(id.namespace.clone(), id.kind.name.into(), id.name.clone()))
            && let Some(live) = judge.hub.live(id).map(|live| live.to_json())
            && owned_fields(&live, judge.source.manager())
                .is_none_or(|it| it["f:spec"].get("f:replicas").is_none())
            && let Some(spec) = body.get_mut("spec").and_then(|spec| spec.as_object_mut())
        {
            spec.remove("replicas");
        }
    }
}
