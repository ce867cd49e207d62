//! The commands, on the hub in memory.

use std::collections::VecDeque;

use itertools::Itertools;

use super::hub::Hub;
use crate::{
    api::{Id, Snapshot, kinds, templates::Topology},
    cluster::{Fleet, Reference, Scope},
    error::{Origin, Result},
    plan::{
        Flags, Plan, Removal, Step, fleet,
        fleet::{Credentials, Site, reads},
        single,
    },
    schema::Review,
    templates::Catalog,
    values::Values,
    yaml,
};

pub const PRUNE: Flags = Flags {
    prune: true,
    ..PLAIN
};
pub const ADOPT: Flags = Flags {
    adopt: true,
    ..PLAIN
};
pub const PLAIN: Flags = Flags {
    prune: false,
    force: false,
    adopt: false,
    force_conflicts: false,
};
pub const ANYWHERE: Scope = Scope {
    namespace: "default",
    is_stated: false,
};

/// `AWS` and `KUBEVIRT` stand for an entry's usual keys.
fn nodes(text: &str) -> Vec<yaml::Node> {
    let aws = "version: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}";
    let kubevirt = "version: 4.20.1, platform: {kubevirt: {}}";
    let text = text.replace("AWS", aws).replace("KUBEVIRT", kubevirt);
    yaml::parse(&text, &Origin::whole("v.yaml")).unwrap()
}

fn checked(values: impl FnOnce(&mut Review) -> Option<Values>) -> Option<Fleet> {
    let mut review = Review::default();
    let fleet = values(&mut review)?.fleet(&Catalog::default(), &mut review);
    review.errors.is_empty().then_some(fleet)
}

/// The fleet of a file with this `fleetName`, which may be empty, and these groups.
pub fn file(name: &str, groups: &str) -> Option<Fleet> {
    let mut text = format!("managedClusterGroups: {{{groups}}}\n");
    if !name.is_empty() {
        text += &format!("fleetName: {name}");
    }
    checked(|review| Values::layered(nodes(&text), &Origin::whole("v.yaml"), review))
}

/// That of `cluster create`.
pub fn lone(keys: &str) -> Fleet {
    let entry = nodes(&format!("{{AWS, {keys}}}")).remove(0);
    checked(|review| Values::single("default", Topology::Standalone, entry, review)).unwrap()
}

pub fn site<'a>(seen: &'a Snapshot, fleet: &Fleet, flags: Flags) -> Site<'a> {
    Site {
        credentials: Credentials::Required,
        flags,
        only_creates: fleet.groups.iter().any(|group| !group.declared),
        ..Site::offline(seen, "default")
    }
}

/// One request of a plan, or a wait between two.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    Write(&'a Step),
    Delete(&'a Id),
    Await(&'a Id),
}

/// The plan's requests, in one of the orders that the executor may send them in. `pick` gives a
/// number below its argument.
pub fn requests(plan: &Plan, mut pick: impl FnMut(usize) -> usize) -> Vec<Request<'_>> {
    let (mut requests, mut due) = (Vec::new(), Vec::from_iter(plan.writes()));
    while !due.is_empty() {
        let is_due = |id: &Id| due.iter().any(|step| step.id == *id);
        let is_ready = |step: &&Step| !step.id.home().iter().chain(&step.after).any(is_due);
        let ready = due.iter().positions(is_ready).collect_vec();
        requests.push(Request::Write(due.remove(ready[pick(ready.len())])));
    }
    let mut removals = plan.removals.iter().map(in_turn).collect_vec();
    while removals.iter().any(|rest| !rest.is_empty()) {
        let is_due = |id: &Id| {
            let mut due = removals.iter().flatten();
            due.any(|request| matches!(request, Request::Delete(other) if *other == id))
        };
        let is_ready = |rest: &VecDeque<Request>| match rest.front() {
            Some(Request::Await(id)) => !is_due(id),
            next => next.is_some(),
        };
        let ready = removals.iter().positions(is_ready).collect_vec();
        assert!(!ready.is_empty(), "the removals wait for each other");
        requests.extend(removals[ready[pick(ready.len())]].pop_front());
    }
    requests
}

fn in_turn(removal: &Removal) -> VecDeque<Request<'_>> {
    let mut requests = VecDeque::new();
    for stage in &removal.stages {
        requests.extend(stage.deletes.iter().map(|it| Request::Delete(&it.id)));
        requests.extend(stage.awaits.iter().map(|it| Request::Await(&it.id)));
    }
    requests
}

impl Hub {
    pub fn plan(&self, fleet: &Fleet, flags: Flags) -> Result<Plan> {
        let first = reads::first(fleet, "default");
        let mut seen = self.gather(|_| first.clone());
        self.gather_into(&mut seen, |seen| {
            reads::next(fleet, &site(seen, fleet, flags))
        });
        let site = Site {
            has_acm: !self.lacks_acm,
            ..site(&seen, fleet, flags)
        };
        fleet::plan(fleet, site)
    }

    pub fn plan_delete(&self, reference: &Reference, scope: Scope) -> Result<Option<Plan>> {
        let seen = self.gather(|seen| single::delete_reads(reference, scope, seen));
        single::delete(reference, scope, &seen)
    }

    /// Returns what is gone at once.
    pub fn send(&mut self, request: Request) -> Vec<Id> {
        match request {
            Request::Write(step) => self.write(step),
            Request::Delete(id) if self.has(id) => return self.delete(id),
            Request::Delete(_) => {}
            Request::Await(id) => {
                self.settle();
                assert!(!self.has(id), "{id} is awaited, and never goes");
            }
        }
        Vec::new()
    }

    pub fn carry_out(&mut self, plan: &Plan) {
        for request in requests(plan, |_| 0) {
            self.send(request);
        }
    }

    /// With the two ACM credentials `one` and `two`.
    pub fn with_credentials() -> Self {
        let mut hub = Self::default();
        for (name, value) in [("one", "b25l"), ("two", "dHdv")] {
            let keys = ["aws_access_key_id", "aws_secret_access_key", "pullSecret"];
            let data = serde_json::Value::from_iter(keys.map(|key| (key, value)));
            hub.patch(
                &kinds::SECRET.id("default", name),
                serde_json::json!({"data": data}),
            );
        }
        hub
    }
}
