//! Broken links, sick servers and killed commands.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::support::*;

fn write_fleet(home: &Home, clusters: std::ops::Range<usize>) -> Vec<String> {
    let names: Vec<_> = clusters.map(|n| format!("c{n:02}")).collect();
    let entries: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    home.write("v.yaml", of_fleet("f", values("g", "", &entries)));
    names
}

#[test]
fn resets_throttling_server_errors_and_silence_are_outlasted() {
    let hub = TestHub::new();
    let names = write_fleet(&hub, 0..20);
    let relay = Relay::new(&hub, |number, _| match number % 23 {
        3 | 4 | 11 => Some(Fault::Reset),
        7 | 8 => Some(Fault::status(429, "slow down")),
        13 => Some(Fault::status(500, "etcd is away")),
        17 if number < 100 => Some(Fault::Hang),
        _ => None,
    });
    hub.ok(&format!(
        "apply -f v.yaml --concurrency 4 --request-timeout 3s {}",
        relay.flags
    ));
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), names);
    hub.read_only("diff -f v.yaml").exits(0);

    let calm = Relay::new(&hub, |_, _| None);
    write_fleet(&hub, 0..40);
    hub.ok(&format!("apply -f v.yaml --concurrency 4 {}", calm.flags));
    assert!(
        (2..=4).contains(&calm.most_in_flight()),
        "{}",
        calm.most_in_flight()
    );
}

#[test]
fn no_wait_is_unbounded() {
    let hub = TestHub::new();
    write_fleet(&hub, 0..1);
    let silent = Relay::new(&hub, |_, _| Some(Fault::Hang));
    hub.run(&format!(
        "apply -f v.yaml --request-timeout 1s {}",
        silent.flags
    ))
    .exits(3)
    .says("does not answer");
    hub.run(&format!("status --timeout 1s {}", silent.flags))
        .exits(4);

    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let throttling = Relay::new(&hub, move |_, _| {
        Some(Fault::status(429, "slow down"))
            .inspect(|_| _ = counter.fetch_add(1, Ordering::SeqCst))
    });
    hub.run(&format!(
        "clusterset create a --timeout 3s {}",
        throttling.flags
    ))
    .exits(4)
    .says("slow down");
    let asked = asked.load(Ordering::SeqCst);
    assert!((2..12).contains(&asked), "it asked {asked} times");

    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    hub.run(&format!("apply -f v.yaml --server https://{closed}"))
        .exits(3)
        .says("cannot reach");
}

#[test]
fn the_server_may_restart_and_watches_may_expire() {
    let hub = TestHub::new();
    let names = write_fleet(&hub, 0..12);
    let mut apply = hub.start("apply -f v.yaml --wait --concurrency 1 -v");
    apply.until_it_says("Namespace/c02 created");
    hub.restart();
    apply.until_it_says("Fleet objects");
    hub.restart();
    names[1..]
        .iter()
        .for_each(|name| hub.api.finish_install(name));

    let expiries = Arc::new(AtomicUsize::new(0));
    let counter = expiries.clone();
    let relay = Relay::new(&hub, move |_, request| {
        let is_watch = request.uri.path().ends_with("/clusterdeployments")
            && request.uri.query()?.contains("watch=true");
        let gone = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 410, "reason": "Expired", "message": "too old"});
        (is_watch && counter.fetch_add(1, Ordering::SeqCst) < 2)
            .then(|| Fault::Answer(200, json!({"type": "ERROR", "object": gone})))
    });
    let second = hub.start(&format!("apply -f v.yaml --wait {}", relay.flags));
    eventually("a watch after two expiries", || {
        expiries.load(Ordering::SeqCst) > 2
    });
    hub.api.finish_install(&names[0]);
    for run in [apply, second] {
        run.finish().exits(0).shows("c00 cluster ready");
    }
    hub.read_only("diff -f v.yaml").exits(0);
}

#[test]
fn ctrl_c_stops_and_says_how_to_go_on() {
    let hub = TestHub::new();
    write_fleet(&hub, 0..1);
    let mut apply = hub.start("apply -f v.yaml --wait");
    apply.until_it_says("c00 is");
    apply.interrupt();
    apply.finish().exits(130).says("Run the same command again");
}

/// Kills the command at seeded points, each a few writes after its start, and then lets it finish.
fn kill_repeatedly(hub: &TestHub, line: &str, kills: usize, most_writes: usize) {
    let mut random = StdRng::seed_from_u64(2027);
    for _ in 0..kills {
        let (last, writes) = (
            random.random_range(1..=most_writes),
            Arc::new(AtomicUsize::new(0)),
        );
        let counter = writes.clone();
        let relay = Relay::new(hub, move |_, request| {
            let is_write = request.method != "GET"
                && !["reviews", "/leases"]
                    .iter()
                    .any(|part| request.uri.path().contains(part));
            (counter.fetch_add(is_write.into(), Ordering::SeqCst) >= last).then_some(Fault::Hang)
        });
        let doomed = hub.start(&format!("{line} {}", relay.flags));
        eventually("the point of the kill", || {
            writes.load(Ordering::SeqCst) >= last
        });
        std::thread::sleep(Duration::from_millis(random.random_range(0..50)));
        drop(doomed);
    }
    hub.ok(line);
}

#[test]
fn killed_at_any_point_bootstrap_and_prune_finish_when_run_again() {
    let hub = TestHub::new();
    let names = write_fleet(&hub, 0..12);
    kill_repeatedly(&hub, "bootstrap -f v.yaml --wait=false", 6, 25);
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), names);
    hub.read_only("bootstrap -f v.yaml --wait=false").exits(0);

    let names = write_fleet(&hub, 0..2);
    kill_repeatedly(&hub, "apply -f v.yaml --prune --yes", 6, 4);
    assert_eq!(
        [
            hub.api.names(CLUSTER_DEPLOYMENT),
            hub.api.names(MANAGED_CLUSTER)
        ],
        [names.clone(), names]
    );
    assert_eq!(
        hub.api
            .names(NAMESPACE)
            .iter()
            .filter(|name| name.starts_with('c'))
            .count(),
        2
    );
}

#[test]
fn killed_at_any_point_a_rollout_upgrades_no_cluster_twice() {
    let names = ["a", "b", "c", "canary", "d", "e", "f", "g"];
    let hub = crate::upgrades::hub_with_waves(&names, 3);
    let curator = Curator::start(&hub.api);
    kill_repeatedly(&hub, "upgrade run --group g --to 4.20.2 --yes", 2, 4);
    let mut started = curator.jobs().started.clone();
    assert_eq!(started[0], "canary");
    started.sort();
    assert_eq!(started, names);
}
