//! Two rollouts on one cluster, and runs that stall, end or are overtaken.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use rustix::process::Signal;

use crate::{support::*, upgrades::hub_with_waves};

const SYSTEM: &str = "acm-provision-system";
const FIRST: &str = "upgrade run a b c --to 4.20.2 --max-concurrency 1 --yes";
const SECOND: &str = "upgrade run c --to 4.21.0 --yes";

/// A run that waits for `a`, and has `b` and `c` still to start.
fn held_at_a(hub: &TestHub, curator: &Curator) -> Running {
    curator.jobs().held.insert("a".into());
    let mut run = hub.start(FIRST);
    run.until_it_says("a is upgrading");
    run
}

fn leases(hub: &TestHub) -> Vec<String> {
    let mut names = hub.api.names(LEASE);
    names.retain(|name| name.starts_with("rollout-"));
    names
}

#[test]
fn a_short_stall_keeps_the_lease_and_after_a_long_one_nothing_is_written() {
    let hub = hub_with_waves(&["a", "b", "c"], 3);
    let curator = Curator::start(&hub.api);
    let first = held_at_a(&hub, &curator);
    first.signal(Signal::STOP);
    let second = hub.start(SECOND);
    std::thread::sleep(Duration::from_secs(9));
    first.signal(Signal::CONT);
    second
        .finish()
        .exits(3)
        .says("another upgrade is running on c");

    first.signal(Signal::STOP);
    hub.ok(SECOND);
    curator.jobs().held.clear();
    eventually("a is through", || {
        hub.api.get(CLUSTER_CURATOR.named("a"))["status"]["conditions"][0]["status"] == "True"
    });
    let mut writes = hub.writes(|| {
        first.signal(Signal::CONT);
        first.finish().exits(3).says("lost its lease");
    });
    writes.retain(|write| !write.starts_with("patch leases/"));
    assert_eq!(writes, [""; 0]);
    assert_eq!(curator.jobs().started, ["a", "c"]);
}

#[test]
fn a_run_that_has_ended_holds_nobody_up() {
    let hub = hub_with_waves(&["a", "b", "c"], 3);
    let curator = Curator::start(&hub.api);
    drop(held_at_a(&hub, &curator));
    hub.ok("upgrade status").shows("interrupted");
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
        let mut run = hub.start(FIRST);
        run.until_it_says("Wave 1 of 1");
        run.signal(signal);
        run.finish().exits(130).hides("Checking whether");
        assert_eq!(leases(&hub), [""; 0]);
    }

    // As release 0.1.0 leaves it, when it is killed.
    let name = hub.json("upgrade status")[0]["name"].take();
    let spec = json!({"holderIdentity": "00000000000000aa", "leaseDurationSeconds": 6});
    hub.api.create(
        LEASE.id(SYSTEM, name.as_str().unwrap()),
        json!({"metadata": {"labels": {labels::ROLLOUT: "true"}}, "spec": spec}),
    );
    curator.jobs().held.clear();
    let began = Instant::now();
    hub.ok(FIRST).says("for up to 6 s");
    assert!(began.elapsed() >= Duration::from_secs(6));
    assert_eq!(curator.jobs().started, ["a", "b", "c"]);
}

#[test]
fn a_write_that_meets_a_changed_object_is_decided_again() {
    let hub = hub_with_waves(&["new", "old"], 2);
    hub.api
        .create(CLUSTER_CURATOR.named("old"), json!({"spec": {}}));
    let theirs =
        json!({"spec": {"desiredCuration": "upgrade", "upgrade": {"desiredUpdate": "4.21.0"}}});
    for name in ["new", "old"] {
        let (api, theirs, is_first) = (
            hub.api.clone(),
            theirs.clone(),
            Arc::new(AtomicBool::new(true)),
        );
        let relay = Relay::new(&hub, move |_, request| {
            let is_write = request.method != http::Method::GET
                && request.uri.path().contains("clustercurators");
            if is_write && is_first.swap(false, Ordering::SeqCst) {
                tokio::task::block_in_place(|| {
                    api.create(CLUSTER_CURATOR.named(name), theirs.clone())
                });
            }
            None
        });
        hub.run(&format!(
            "upgrade run {name} --to 4.20.2 --yes -t 20s {}",
            relay.flags
        ))
        .exits(3)
        .says("it is already upgrading to 4.21.0");
        assert_eq!(
            hub.api.get(CLUSTER_CURATOR.named(name))["spec"]["upgrade"]["desiredUpdate"],
            "4.21.0"
        );
    }
}

#[test]
fn a_record_that_someone_else_has_changed_is_not_written_over() {
    let hub = hub_with_waves(&["a", "b", "c"], 3);
    let curator = Curator::start(&hub.api);
    let run = held_at_a(&hub, &curator);
    let id = CONFIG_MAP.id(SYSTEM, &leases(&hub)[0]);
    let stored = || hub.api.get(id.clone())["data"]["rollout.json"].take();
    let theirs = stored().as_str().unwrap().replace("running", "failed");
    hub.api
        .patch(id.clone(), json!({"data": {"rollout.json": theirs}}));
    curator.jobs().held.clear();
    run.finish()
        .exits(3)
        .says("someone else has changed the rollout record");
    assert_eq!(stored(), theirs);
}
