//! A plan's deletes: each removal goes through its stages by itself.

use itertools::Itertools;

use super::{send::Sent, writes::Round};
use crate::{
    api::{Id, Seen, Snapshot, kinds},
    cluster::{ClusterKind, conduct::Census},
    error::Result,
    hub::{Hub, Wait},
    plan::{Action, Change, Prior, Removal, Target},
};

/// How many of the objects that are held up a timeout names.
const MOST_CAUSES: usize = 20;

/// How far a removal has come.
struct Cursor<'a> {
    removal: &'a Removal,
    stage: usize,
    has_sent: bool,
}

impl Hub {
    /// Stops at the first object that is not what the plan saw.
    pub(super) async fn remove_all(&self, removals: &[Removal]) -> Result<Round> {
        let awaited = removals.iter().flat_map(Removal::awaits);
        let awaited = awaited.map(|target| target.id.clone()).collect_vec();
        let mut mirror = self.mirror_objects(awaited).await?;
        let mut round = Round::default();
        // A cluster is detached first, and must not be if it has changed hands since.
        let doomed = removals.iter().flat_map(Removal::deletes);
        let changed = doomed.filter(|target| has_changed(&mirror.seen, target));
        round.stale.extend(changed.map(|target| target.id.clone()));

        let begin = |removal| Cursor {
            removal,
            stage: 0,
            has_sent: false,
        };
        let mut cursors = removals.iter().map(begin).collect_vec();
        let task = self.events.task("Removing", removals.len());
        let advance = async |seen: &mut Snapshot| {
            loop {
                cursors.retain(|cursor| cursor.stage < cursor.removal.stages.len());
                if cursors.is_empty() || !round.stale.is_empty() {
                    return Ok(Wait::Done(()));
                }
                self.send_due(&mut cursors, &mut round).await?;
                let held = move_on(seen, &mut cursors, &mut round.stale);
                // A cause may quote a credential, so the bar shows only the object.
                let note = held.first().map(|(id, _)| id.to_string());
                task.update(removals.len() - cursors.len(), note.unwrap_or_default());
                if held.len() == cursors.len() && round.stale.is_empty() {
                    let causes = held.iter().map(|(id, cause)| format!("{id}: {cause}"));
                    return Ok(Wait::For(format!(
                        "the removal; Secrets and namespaces stay until their cluster is gone:\n  {}",
                        causes.take(MOST_CAUSES).join("\n  ")
                    )));
                }
            }
        };
        mirror.until(advance).await?;
        Ok(round)
    }

    async fn send_due(&self, cursors: &mut [Cursor<'_>], round: &mut Round) -> Result<()> {
        let mut due = Vec::new();
        for cursor in cursors.iter_mut().filter(|cursor| !cursor.has_sent) {
            let deletes = &cursor.removal.stages[cursor.stage].deletes;
            due.extend(deletes.iter().map(|target| (target, cursor.removal)));
            cursor.has_sent = true;
        }
        let send = async |(target, removal): (&Target, &Removal)| {
            let Target { id, prior, .. } = target;
            let sent = match target.is_going {
                true => Ok(Sent::Done(None)),
                false => self.send_delete(id, prior, removal.deletion).await,
            };
            match sent {
                Err(error) if error.is_forbidden() && removal.can_leave(id) => Ok(None),
                sent => Ok(Some((id.clone(), sent?))),
            }
        };
        for (object, sent) in self.each(due, &send).await?.into_iter().flatten() {
            match sent {
                Sent::Stale => round.stale.push(object),
                Sent::Done(_) | Sent::Found(_) => round.done.push(Change {
                    object,
                    action: Action::Deleted,
                }),
            }
        }
        Ok(())
    }
}

fn has_changed(hub: &Snapshot, target: &Target) -> bool {
    let live = hub.live(&target.id).filter(|live| !live.meta.is_deleting());
    live.is_some_and(|live| {
        let now = Prior::of(&target.id, &live.meta);
        !target.prior.is_same_in_substance(&now)
    })
}

/// Takes each removal whose stage is over to its next, and returns what holds up the others.
fn move_on(hub: &Snapshot, cursors: &mut [Cursor], stale: &mut Vec<Id>) -> Vec<(Id, String)> {
    let mut held = Vec::new();
    for cursor in cursors {
        let awaits = &cursor.removal.stages[cursor.stage].awaits;
        // A new cluster of the same name may be using the Secrets that would go next.
        let is_new = |it: &&Target| {
            hub.live(&it.id)
                .is_some_and(|now| now.meta.uid != it.prior.uid)
        };
        stale.extend(awaits.iter().filter(is_new).map(|target| target.id.clone()));
        let held_by = |it: &Target| Some((it.id.clone(), holding(hub, &it.id)?));
        match awaits.iter().find_map(held_by) {
            Some(cause) => held.push(cause),
            None => (cursor.stage, cursor.has_sent) = (cursor.stage + 1, false),
        }
    }
    held
}

/// Why the object is still there, unless it is known to be gone.
fn holding(hub: &Snapshot, id: &Id) -> Option<String> {
    let live = match hub.look(id) {
        Seen::Found(live) => live,
        Seen::Absent => return None,
        // A set's users lose their right to read a member as soon as it is gone.
        Seen::NotRead if id.kind == kinds::MANAGED_CLUSTER => return None,
        Seen::NotRead | Seen::Malformed(_) => return Some("you may not read it".into()),
    };
    let cluster = ClusterKind::of(id.kind).filter(|_| live.meta.is_deleting());
    let row = cluster.and_then(|kind| kind.id_of(live).row(&Census::new(hub)));
    Some(match row {
        Some(row) => row.verdict.cause,
        None if live.meta.finalizers.is_empty() => "being deleted".into(),
        None => format!("held by {}", live.meta.finalizers.join(", ")),
    })
}
