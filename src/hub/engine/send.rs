//! One conditional write or delete.

use serde_json::{Value, json};

use crate::{
    api::{Forced, Id, Live, Object, labels},
    error::{Error, Finding, Result},
    hub::{Hub, write::Applying},
    plan::{Deletion, Edit, Prior, Source, Step, Write, handover},
};

/// How often a request is sent again because a controller keeps reporting on its object.
const ATTEMPTS: usize = 8;
/// No object has this version. The server ignores it when it creates one, and refuses it for one
/// that exists, so an apply with it can only create.
const NO_VERSION: &str = "1";

pub(super) enum Sent {
    Done(Option<Live>),
    /// What was to be created is there, just as it was to be: our answer was lost, or another run
    /// had the same plan.
    Found(Live),
    /// The object is no longer what the plan saw, and was left alone.
    Stale,
}

/// What a write requires of the object that is there.
#[derive(Clone, Copy)]
pub(super) enum Condition<'a> {
    Absent,
    As(&'a Prior),
    Nothing,
}

impl Hub {
    pub(super) async fn send_step(&self, step: &Step) -> Result<Sent> {
        let mut prior = step.prior.clone();
        if let Some(Write::Replace(_)) = step.write
            && let Some(old) = prior.take()
            && let Sent::Stale = self
                .send_delete(&step.id, &old, Deletion::Background)
                .await?
        {
            return Ok(Sent::Stale);
        }
        for _ in 0..ATTEMPTS {
            let condition = prior.as_ref().map_or(Condition::Absent, Condition::As);
            let refusal = match self.write_step(step, &step.id, condition, false).await {
                Err(error) if error.is_conflict() => error,
                Err(error) if error.is_not_found() && prior.is_some() => error,
                answer => return answer.map(Sent::Done),
            };
            match (prior, self.get_live(&step.id).await?) {
                (None, None) => return Err(refusal),
                (None, Some(live)) if is_as_wanted(step, &live) => return Ok(Sent::Found(live)),
                (Some(then), Some(live)) => {
                    let now = Prior::of(&step.id, &live.meta);
                    if now == then {
                        // The conflict is over who owns a field.
                        return Err(refusal);
                    } else if !then.is_untouched(&now) {
                        break;
                    }
                    prior = Some(now);
                }
                _ => break,
            }
        }
        Ok(Sent::Stale)
    }

    /// Sends the step's write to `id`, which is its own unless a rehearsal stands in for it.
    pub(super) async fn write_step(
        &self,
        step: &Step,
        id: &Id,
        condition: Condition<'_>,
        rehearse: bool,
    ) -> Result<Option<Live>> {
        let mut object = match &step.write {
            None => return Ok(None),
            Some(Write::Edit(edit)) => Object::new(id.clone(), merge_patch(edit)),
            Some(Write::Apply(it) | Write::Replace(it)) => Object::new(id.clone(), it.body()),
        };
        match condition {
            Condition::Absent => object.set(&["metadata", "resourceVersion"], NO_VERSION),
            Condition::As(prior) => {
                // Without the uid, an apply would create what someone has deleted meanwhile.
                object.set(&["metadata", "uid"], &*prior.uid);
                object.set(&["metadata", "resourceVersion"], &*prior.resource_version);
            }
            Condition::Nothing => {}
        }
        let Some(applied) = step.applied() else {
            return self.merge_patch(id, &object.body, rehearse).await;
        };
        if !applied.forced.is_empty() {
            if rehearse {
                // A dry run cannot build on another, so one patch stands for both writes.
                return self
                    .merge_patch(id, &with_forced(object, &applied.forced), true)
                    .await;
            }
            self.write_forced(&mut object, &applied.forced).await?;
        }
        let how = Applying {
            manager: applied.source.manager(),
            force: applied.force,
            rehearse,
        };
        let written = self.server_side_apply(id, &object.body, how).await?;
        match written {
            Some(live)
                if matches!(condition, Condition::As(_)) && applied.source == Source::Manifests =>
            {
                self.take_over_from_kubectl(id, live).await.map(Some)
            }
            written => Ok(written),
        }
    }

    /// Where someone else writes first, the next run finds the handover still to do.
    async fn take_over_from_kubectl(&self, id: &Id, live: Live) -> Result<Live> {
        let Some(entries) = handover::from_kubectl(&live.to_json(), Source::Manifests) else {
            return Ok(live);
        };
        let patch = json!({"metadata": {"resourceVersion": live.meta.resource_version, "managedFields": entries}});
        match self.merge_patch(id, &patch, false).await {
            Err(error) if error.is_conflict() => Ok(live),
            patched => Ok(patched?.unwrap_or(live)),
        }
    }

    /// It has the condition that `object` states, and leaves it with the one that holds afterwards.
    async fn write_forced(&self, object: &mut Object, forced: &[Forced]) -> Result<()> {
        let seen = &object.body["metadata"];
        let condition =
            json!({"metadata": {"uid": seen["uid"], "resourceVersion": seen["resourceVersion"]}});
        let patch = with_forced(Object::new(object.id.clone(), condition), forced);
        if let Some(live) = self.merge_patch(&object.id, &patch, false).await? {
            object.set(&["metadata", "resourceVersion"], live.meta.resource_version);
        }
        Ok(())
    }

    pub(super) async fn send_delete(&self, id: &Id, seen: &Prior, how: Deletion) -> Result<Sent> {
        let mut version = seen.resource_version.clone();
        for _ in 0..ATTEMPTS {
            match self
                .delete_exactly(id, &seen.uid, Some(&version), how)
                .await
            {
                Err(error) if error.is_conflict() => {}
                answer => return answer.map(|()| Sent::Done(None)),
            }
            let Some(live) = self.fetch(id, true).await? else {
                return Ok(Sent::Done(None));
            };
            let now = Prior::of(id, &live.meta);
            if now.uid == seen.uid && live.meta.is_deleting() {
                return Ok(Sent::Done(None));
            } else if !seen.is_same_in_substance(&now) {
                break;
            }
            version = now.resource_version;
        }
        Ok(Sent::Stale)
    }
}

fn with_forced(mut patch: Object, forced: &[Forced]) -> Value {
    for Forced { path, value } in forced {
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        patch.set(&path, value.clone());
    }
    patch.body
}

fn is_as_wanted(step: &Step, live: &Live) -> bool {
    step.applied().is_some_and(|applied| {
        let key = applied.source.hash_key();
        let wanted = &applied.body()["metadata"]["annotations"][key];
        !live.meta.is_deleting() && live.meta.annotation(key) == wanted.as_str()
    })
}

fn merge_patch(edit: &Edit) -> Value {
    match edit {
        Edit::Set(set) => json!({"metadata": {"labels": {labels::CLUSTER_SET: set}}}),
        Edit::Power(power) => json!({"spec": {"powerState": power}}),
        Edit::Annotate(key, value) => json!({"metadata": {"annotations": {*key: value}}}),
        Edit::Mark {
            labels,
            annotations,
        } => json!({"metadata": {"labels": labels, "annotations": annotations}}),
        Edit::Data(data) => json!({"data": data.0}),
        Edit::Subjects(subjects) => json!({"subjects": subjects}),
    }
}

/// Any other fault would hit every object after this one too.
pub(super) fn is_about_the_object(error: &Error) -> bool {
    match error {
        Error::Rejected { code: 500, message } => message.contains("typed patch"),
        Error::Rejected { code, .. } => *code < 500 && *code != 401,
        _ => false,
    }
}

/// The server's reason for refusing the object, at the object's line.
pub(super) fn refused(step: &Step, error: Error) -> Finding {
    let is_manifest = step
        .applied()
        .is_some_and(|it| it.source == Source::Manifests);
    if let Some(fields) = immutable_fields(&error).filter(|_| is_manifest) {
        return step.finding(
            format!(
                "{fields} cannot change once the {} exists",
                step.id.kind.name
            ),
            "Give it a new name, or delete it first.",
        );
    }
    let is_unforced = step.applied().is_some_and(|applied| !applied.force);
    let remedy = if error.is_conflict() && is_unforced {
        Some("It is not ours. Drop those fields, or take them with --force-conflicts.")
    } else if error.is_not_found() {
        Some("Check its apiVersion, and that its namespace and its CRD are on the hub.")
    } else {
        None
    };
    let reason = error.into_findings().remove(0);
    step.finding(reason.problem, remedy.map_or(reason.remedy, Into::into))
}

/// The server quotes each such field's whole value, which buries the cause.
fn immutable_fields(error: &Error) -> Option<String> {
    let Error::Rejected { code: 422, message } = error else {
        return None;
    };
    let (complaints, _) = message.rsplit_once("field is immutable")?;
    let field = |complaint: &str| {
        let (before, _) = complaint.rsplit_once(": Invalid value: ")?;
        let path = before.rsplit(' ').next()?.trim_start_matches('[');
        Some(format!("`{path}`"))
    };
    let fields: Option<Vec<_>> = complaints.split("field is immutable").map(field).collect();
    Some(fields?.join(" and "))
}
