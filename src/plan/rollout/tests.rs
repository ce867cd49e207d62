use std::time::Duration;

use super::{record::Hop, step::*};
use crate::{api::Snapshot, cluster::state};

fn cluster(reports: &str, info: &str) -> String {
    format!(
        "{{kind: ManagedCluster, metadata: {{name: a}}, status: {{clusterClaims: [{{name: version.openshift.io, value: {reports}}}], \
         conditions: [{{type: ManagedClusterConditionAvailable, status: 'True'}}]}}}}\n---\n\
         {{kind: ManagedClusterInfo, metadata: {{name: a, namespace: a}}, status: {{distributionInfo: {{ocp: {{{info}}}}}}}}}\n"
    )
}

fn curator(asked: &str, reason: &str, of_version: &str) -> String {
    format!(
        "---\n{{kind: ClusterCurator, metadata: {{name: a, namespace: a}}, spec: {{desiredCuration: upgrade, upgrade: {{desiredUpdate: {asked}}}}}, \
         status: {{conditions: [{{type: clustercurator-job, status: 'True', reason: {reason}, message: 'Version ({of_version};;) Failed - why'}}]}}}}\n"
    )
}

fn step(objects: &str, attempt: &Attempt) -> Step {
    let hub = Snapshot::of(objects);
    next(
        &hub,
        &state::clusters(&hub)[0],
        &[Hop {
            version: "4.21.1".parse().unwrap(),
            template: None,
        }],
        attempt,
    )
}

fn asked() -> Attempt {
    Attempt {
        started: true,
        asked: "4.21.1".parse().ok(),
        ..Attempt::default()
    }
}

fn ask(anew: bool) -> Step {
    Step::Write(Write::Curate {
        version: "4.21.1".parse().ok(),
        channel: None,
        anew,
    })
}

const OLD: &str = "version: 4.20.1, availableUpdates: [4.21.1]";

#[test]
fn success_needs_the_curator_the_info_and_the_agent_to_agree() {
    let finished = curator("4.21.1", "Job_has_finished", "4.21.1");
    assert_eq!(
        step(
            &(cluster("4.21.1", "version: 4.21.1") + &finished),
            &asked()
        ),
        Step::Done
    );
    for objects in [
        cluster("4.20.1", OLD) + &finished,
        cluster("4.20.1", "version: 4.21.1") + &finished,
        cluster("4.21.1", "version: 4.21.1") + &curator("4.21.1", "Job_has_finished", "4.20.1"),
        cluster("4.21.1", "version: 4.21.1").replace("'True'", "Unknown") + &finished,
    ] {
        assert!(
            matches!(step(&objects, &asked()), Step::Wait(_)),
            "{objects}"
        );
    }
}

#[test]
fn a_failed_job_fails_this_run_and_is_retried_by_the_next() {
    let failed = curator("4.21.1", "Job_failed", "4.21.1");
    assert_eq!(
        step(&(cluster("4.21.1", "version: 4.21.1") + &failed), &asked()),
        Step::Fail("why".into())
    );
    assert_eq!(
        step(&(cluster("4.20.1", OLD) + &failed), &Attempt::default()),
        ask(true)
    );
    assert_eq!(
        step(
            &(cluster("4.20.1", OLD) + &curator("4.20.1", "Job_failed", "4.20.1")),
            &Attempt::default()
        ),
        ask(false)
    );
}

#[test]
fn a_minor_that_is_not_listed_takes_a_switch_of_channel_first() {
    let unlisted = |channel: &str| {
        cluster(
            "4.20.1",
            &format!(
                "version: 4.20.1, channel: {channel}, desired: {{channels: [fast-4.20, fast-4.21]}}"
            ),
        )
    };
    let switch = Write::Curate {
        version: None,
        channel: Some("fast-4.21".into()),
        anew: false,
    };
    assert_eq!(
        step(&unlisted("fast-4.20"), &Attempt::default()),
        Step::Write(switch)
    );
    let after = |idle| Attempt {
        started: true,
        idle: Duration::from_secs(idle),
        ..Attempt::default()
    };
    assert!(matches!(
        step(&unlisted("fast-4.21"), &after(1)),
        Step::Wait(_)
    ));
    assert_eq!(
        step(&unlisted("fast-4.21"), &after(999)),
        Step::Fail("it does not offer 4.21.1".into())
    );
}

#[test]
fn a_cluster_that_is_down_before_its_upgrade_fails() {
    assert!(
        matches!(step(&cluster("4.20.1", OLD).replace("'True'", "Unknown"), &Attempt::default()), Step::Fail(why) if why.contains("unreachable"))
    );
}

#[test]
fn hosted_workers_wait_for_their_control_plane() {
    let hosted = |history: &str| {
        format!(
            "{{kind: HostedCluster, metadata: {{name: a, namespace: g}}, spec: {{release: {{image: 'r:4.21.1'}}}}, \
             status: {{conditions: [{{type: Available, status: 'True'}}], version: {{history: [{history}, {{state: Completed, version: 4.20.1}}]}}}}}}\n---\n\
             {{kind: NodePool, metadata: {{name: p, namespace: g}}, spec: {{clusterName: a, replicas: 0, release: {{image: 'r:4.20.1'}}}}}}"
        )
    };
    assert!(matches!(
        step(&hosted("{state: Partial, version: 4.21.1}"), &asked()),
        Step::Wait(_)
    ));
    let after = step(&hosted("{state: Completed, version: 4.21.1}"), &asked());
    assert!(
        matches!(after, Step::Write(Write::Release(pools, release)) if pools[0].name == "p" && release.image == "r:4.21.1")
    );
}

/// Users' hubs hold records like this one.
#[test]
fn a_record_of_format_1_is_read_whole() {
    let stored = serde_json::json!({
        "format": 1, "name": "rollout-0123456789", "selection": "--group prod", "goal": "", "started": "2027-01-01T00:00:00Z",
        "phase": "failed", "passed": 1, "failures": {"b": "why"},
        "routes": [[{"version": "4.20.3", "template": "default/t"}, {"version": "4.21"}]],
        "waves": [{"name": "canary", "clusters": {"a": 0}}, {"name": "", "clusters": {"b": 0}}],
    });
    let record: super::record::Record = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(
        (serde_json::json!(record), record.format),
        (stored, super::record::FORMAT)
    );
}

#[test]
fn every_patch_names_the_object_that_it_was_decided_on() {
    use super::{change, change::Change};
    use crate::api::{kinds, release::Release};

    let object = |kind: &str, version: u8| {
        format!(
            "{{kind: {kind}, metadata: {{name: a, namespace: a, uid: u{version}, resourceVersion: '{version}'}}}}"
        )
    };
    let objects = [
        object("HostedCluster", 1),
        object("NodePool", 2),
        object("ClusterCurator", 3),
        object("ManagedCluster", 4),
    ];
    let hub = Snapshot::of(&objects.join("\n---\n"));
    let hosted = vec![
        kinds::HOSTED_CLUSTER.named("a"),
        kinds::NODE_POOL.named("a"),
    ];
    let version = "4.21.1".parse().unwrap();
    let writes = [
        Write::Release(hosted, Release::public(version)),
        Write::Curate {
            version: None,
            channel: Some("fast-4.21".into()),
            anew: false,
        },
        Write::Arrive("default/t".into()),
    ];
    let mut conditions = Vec::new();
    for change in writes
        .iter()
        .flat_map(|write| change::of(&hub, "a", write, Duration::ZERO))
    {
        let Change::Patch(_, patch) = change else {
            panic!("each is a patch")
        };
        let metadata = &change::body(&patch)["metadata"];
        conditions
            .push(format!("{} {}", metadata["uid"], metadata["resourceVersion"]).replace('"', ""));
    }
    assert_eq!(conditions, ["u1 1", "u2 2", "u3 3", "u4 4"]);
}
