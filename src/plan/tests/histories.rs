//! Random histories of one hub, which three teams and other tools share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rayon::prelude::*;

use super::{
    hub::Hub,
    invariants::{Actor, Ledger, Run},
    moves,
    moves::{File, NAMES, one_of},
    script,
    script::{ANYWHERE, PLAIN, Request},
};
use crate::{
    cluster::{ClusterKind, Reference},
    plan::{
        Plan,
        effect::{Consequence, Effect, Subject},
    },
};

const STEPS: usize = 12;

struct History {
    random: StdRng,
    hub: Hub,
    ledger: Ledger,
    files: [File; 3],
    /// What has happened, for when it fails.
    story: Vec<String>,
    /// The kinds of consequence that it has seen.
    met: Vec<std::mem::Discriminant<Consequence>>,
}

impl History {
    fn step(&mut self) {
        if self.random.random_ratio(1, 6) {
            moves::restrict(&mut self.hub, &mut self.random);
            let (lists, reads) = (&self.hub.unlistable, &self.hub.unreadable);
            let kinds = [lists, reads].map(|it| it.iter().map(|kind| kind.name).join(""));
            self.story.push(format!("may not list or read {kinds:?}:"));
        }
        match self.random.random_range(0..12) {
            0 | 1 => {
                let id = moves::intrude(&mut self.hub, &mut self.random);
                self.story.push(format!("another tool wants {id}"));
            }
            2 => {
                self.story.push("Hive catches up".into());
                self.hub.settle();
                self.hub.fill_claims();
            }
            3 => self.create(),
            4 | 5 => self.delete(),
            _ => self.apply(),
        }
        (self.hub.unlistable, self.hub.unreadable) = Default::default();
    }

    fn apply(&mut self) {
        let slot = &mut self.files[one_of(&mut self.random, &[0, 0, 0, 1, 1, 2])];
        let mut file = slot.clone();
        file.edit(&mut self.random);
        let Some(fleet) = file.fleet() else { return };
        *slot = file.clone();
        let (name, flags) = (file.fleet_name, file.flags(&mut self.random));
        let options = serde_json::to_string(&flags).unwrap();
        self.story
            .push(format!("apply {name:?} {options}: {}", file.groups()));
        let planner = |hub: &Hub| hub.plan(&fleet, flags).map_err(|it| it.to_string());
        self.run(Actor::File(name), flags.adopt, planner);
    }

    fn create(&mut self) {
        let name = one_of(&mut self.random, &NAMES);
        self.story.push(format!("cluster create {name}"));
        let fleet = script::lone(&format!("clusterName: {name}"));
        let planner = |hub: &Hub| hub.plan(&fleet, PLAIN).map_err(|it| it.to_string());
        self.run(Actor::Create, false, planner);
    }

    /// Names a cluster in full, or gives a name that no cluster has.
    fn delete(&mut self) {
        let name = one_of(&mut self.random, &NAMES);
        let mut namesakes = Vec::new();
        for kind in ClusterKind::ALL {
            let all = self.hub.of_kind(kind.api());
            namesakes.extend(all.map(|(_, it)| kind.id_of(&it.live)));
        }
        namesakes.retain(|cluster| cluster.name == name);
        let pick = self.random.random_range(0..namesakes.len().max(1));
        let meant = namesakes.get(pick).cloned();
        let reference = meant.as_ref().map_or(Reference::named(name), Into::into);
        self.story.push(format!("cluster delete {reference}"));
        let planner = |hub: &Hub| match hub.plan_delete(&reference, ANYWHERE) {
            Ok(plan) => Ok(plan.unwrap_or_default()),
            Err(refusal) => Err(refusal.to_string()),
        };
        self.run(Actor::Delete(meant), false, planner);
    }

    /// A run that is killed is mostly run again. Once one has ended, the next has nothing to do.
    fn run(&mut self, actor: Actor, adopts: bool, planner: impl Fn(&Hub) -> Result<Plan, String>) {
        let is_foreign =
            matches!(&actor, Actor::Delete(Some(it)) if self.ledger.owner(&it.object()).is_none());
        let mut has_ended = false;
        loop {
            let plan = match planner(&self.hub) {
                Ok(plan) => plan,
                Err(refusal) => {
                    self.story.push(format!("  refused: {refusal}"));
                    return assert!(!has_ended, "the second plan is refused");
                }
            };
            self.story
                .push(format!("  {}", plan.effects.iter().join("\n  ")));
            // With the cluster gone, its name may stand for what is left of another.
            let is_other = |effect: &Effect| matches!(effect.subject, Subject::Remains(_));
            if has_ended && is_foreign && plan.effects.iter().all(is_other) {
                return;
            } else if has_ended {
                let writes = plan.writes().map(|step| &step.id);
                let left = writes.chain(plan.deletes().map(|it| &it.id)).join(", ");
                return assert_eq!(left, "", "the second plan is not empty");
            }
            let consequences = plan.effects.iter().map(|it| &it.consequence);
            self.met.extend(consequences.map(std::mem::discriminant));
            let run = Run {
                actor: actor.clone(),
                adopts,
                plan: &plan,
            };
            // Another's removal may end meanwhile, and give the next plan something to do.
            let mut objects = self.hub.objects.iter();
            let is_busy = objects.any(|(id, it)| it.live.meta.is_deleting() && !run.deletes(id));
            has_ended = self.send(&run);
            if is_busy || (!has_ended && self.random.random_ratio(1, 3)) {
                return;
            }
        }
    }

    /// Returns whether it came to its end.
    fn send(&mut self, run: &Run) -> bool {
        let requests = script::requests(run.plan, |below| self.random.random_range(0..below));
        let mut last = requests.len();
        if self.random.random_ratio(1, 4) {
            last = self.random.random_range(0..=last);
            self.story
                .push(format!("  killed after {last} of {}", requests.len()));
        }
        for request in &requests[..last] {
            if let Request::Write(step) = request
                && step.id.home().is_some_and(|home| !self.hub.has(&home))
            {
                self.story.push(format!("  {} has no namespace", step.id));
                return false;
            }
            self.ledger.watch(&mut self.hub, run, *request);
        }
        last == requests.len()
    }
}

/// Set `HISTORIES` to play more.
#[test]
fn no_history_breaks_a_rule() {
    let histories = std::env::var("HISTORIES").map_or(300, |it| it.parse().unwrap());
    let play = |seed: u64| {
        let mut history = History {
            random: StdRng::seed_from_u64(seed),
            hub: Hub::with_credentials(),
            ledger: Ledger::default(),
            files: ["red", "blue", ""].map(File::new),
            story: Vec::new(),
            met: Vec::new(),
        };
        let steps = AssertUnwindSafe(|| (0..STEPS).for_each(|_| history.step()));
        match catch_unwind(steps) {
            Ok(()) => Ok(history.met),
            Err(panic) => {
                let (rule, story) = (panic.downcast_ref::<String>(), history.story.join("\n"));
                Err(format!("seed {seed}: {rule:?}\n{story}"))
            }
        }
    };
    let played: Vec<_> = (0..histories).into_par_iter().map(play).collect();
    let (met, broken): (Vec<_>, Vec<_>) = played.into_iter().partition_result();
    if let Some(shortest) = broken.iter().min_by_key(|story| story.len()) {
        panic!(
            "{} histories break a rule, such as {shortest}",
            broken.len()
        );
    }
    // Histories in which little happens would prove little.
    let kinds = met.iter().flatten().unique().count();
    assert!(kinds >= 12, "only {kinds} kinds of consequence came up");
}
