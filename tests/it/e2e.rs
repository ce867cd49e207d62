//! What `e2e` leaves when it is stopped, on a hub where no install ever ends.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::*;

const RUN: &str = "e2e --config e2e.yaml --junit report.xml";

fn hub_for_e2e() -> TestHub {
    let hub = TestHub::new();
    hub.write(
        "aws",
        "[default]\naws_access_key_id=A\naws_secret_access_key=Bcdef\n",
    );
    hub.write("pull.json", r#"{"auths":{"q":{"auth":"eDp5"}}}"#);
    hub.ok(
        "credentials create c --provider aws --login-file aws --pull-secret-file pull.json --yes",
    );
    let image = "quay.io/openshift-release-dev/ocp-release:4.21.1-multi";
    hub.api.create(
        CLUSTER_IMAGE_SET.named("img4.21.1-multi"),
        json!({"spec": {"releaseImage": image}}),
    );
    let values = "{baseDomain: example.com, platform: {aws: {region: us-east-1}}}";
    hub.write(
        "e2e.yaml",
        format!("aws: {{standalone: {{values: {values}}}}}"),
    );
    hub
}

#[track_caller]
fn assert_report_fails(hub: &TestHub, why: &str) {
    let report = hub.read("report.xml");
    assert!(
        report.contains(r#"failures="1""#) && report.contains(why),
        "{report}"
    );
}

#[test]
fn a_closed_terminal_cleans_up_like_any_other_signal() {
    let hub = hub_for_e2e();
    for which in [Signal::HUP, Signal::QUIT] {
        let mut command = hub.command(BINARY, RUN);
        let mut run = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("its cluster", || {
            !hub.api.names(CLUSTER_DEPLOYMENT).is_empty()
        });
        drop((run.stdout.take(), run.stderr.take()));
        signal(run.id().into(), which);
        // The shell passes the hangup on as well.
        std::thread::sleep(std::time::Duration::from_millis(100));
        signal(run.id().into(), Signal::HUP);
        assert_eq!(run.wait().unwrap().code(), Some(3));
        assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), [""; 0]);
        assert_report_fails(&hub, "interrupted");
    }
}

#[test]
fn a_killed_run_is_no_pass_and_the_next_names_what_it_left() {
    let hub = hub_for_e2e();
    let mut first = hub.start(RUN);
    first.until_it_says("is pending");
    let name = hub.api.names(CLUSTER_DEPLOYMENT).remove(0);
    let next = || {
        let mut run = hub.start("e2e --config e2e.yaml");
        run.until_it_says("is pending");
        run.interrupt();
        run.finish().exits(3)
    };
    next().hides(&name);
    drop(first);
    assert_report_fails(&hub, "the run did not finish");

    let delete = format!("cluster delete {name} -n {name}");
    next()
        .says(&format!("an earlier e2e run left the cluster {name}"))
        .says(&delete);
    // As release 0.1.0 made it.
    hub.api.patch(
        CLUSTER_DEPLOYMENT.named(&name),
        json!({"metadata": {"labels": {labels::E2E_RUN: null}}}),
    );
    next().says("unless that is still going").says(&delete);
    hub.ok(&format!("{delete} --yes"));
    assert_eq!(hub.api.names(CLUSTER_DEPLOYMENT), [""; 0]);
}
