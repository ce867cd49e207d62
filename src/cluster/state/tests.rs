use super::*;
use crate::cluster::State;

const AVAILABLE: &str = "---\n{kind: ManagedCluster, metadata: {name: a}, status: {conditions: \
                         [{type: ManagedClusterConditionAvailable, status: 'True'}]}}\n";

fn verdicts(objects: &str) -> Vec<(State, String)> {
    rows(&Snapshot::of(objects))
        .into_iter()
        .map(|row| (row.verdict.state, row.verdict.cause))
        .collect()
}

fn deployment(spec: &str, status: &str, conditions: &[(&str, &str, &str)]) -> String {
    let conditions: Vec<_> = conditions
        .iter()
        .map(|(name, status, reason)| {
            format!("{{type: {name}, status: '{status}', reason: {reason}}}")
        })
        .collect();
    format!(
        "{{kind: ClusterDeployment, metadata: {{name: a, namespace: a}}, spec: {{{spec}}}, status: {{conditions: [{}], {status}}}}}\n",
        conditions.join(",")
    )
}

#[test]
fn hive_conditions_give_the_state_and_its_real_cause() {
    let failed = ("ProvisionFailed", "True", "VcpuLimitExceeded");
    let installed = "installed: true";
    for (objects, state, cause) in [
        (
            deployment("", "", &[("ProvisionStopped", "Unknown", "Initialized")]),
            State::Pending,
            "Hive has not started the install",
        ),
        (
            deployment("", "provisionRef: {name: p}", &[]),
            State::Installing,
            "",
        ),
        (
            deployment("", "", &[failed]),
            State::Installing,
            "retrying after VcpuLimitExceeded",
        ),
        (
            deployment("", "", &[failed, ("ProvisionStopped", "True", "Limit")]),
            State::Failed,
            "VcpuLimitExceeded",
        ),
        (
            deployment(
                "",
                "",
                &[("RequirementsMet", "False", "ClusterImageSetNotFound")],
            ),
            State::Blocked,
            "ClusterImageSetNotFound",
        ),
        (
            deployment("", "", &[("AuthenticationFailure", "True", "Denied")]),
            State::Blocked,
            "Denied",
        ),
        (
            deployment(installed, "powerState: Hibernating", &[]),
            State::Hibernating,
            "",
        ),
        (
            deployment(
                installed,
                "powerState: WaitingForNodes",
                &[("Ready", "False", "Nodes")],
            ),
            State::Resuming,
            "Nodes",
        ),
        (
            deployment(
                installed,
                "powerState: Running",
                &[("Unreachable", "True", "Lost")],
            ),
            State::Unreachable,
            "Lost",
        ),
        (
            deployment(installed, "powerState: Running", &[]) + AVAILABLE,
            State::Ready,
            "",
        ),
        (
            deployment(
                "installed: true, powerState: Hibernating",
                "powerState: Running",
                &[("Hibernating", "False", "Unsupported")],
            ) + AVAILABLE,
            State::Ready,
            "",
        ),
        (
            deployment(installed, "powerState: Running", &[])
                + "---\n{kind: ManagedCluster, metadata: {name: a}}",
            State::Installing,
            "installed; waiting for its agent to join the hub",
        ),
    ] {
        assert_eq!(verdicts(&objects), [(state, cause.into())], "{objects}");
    }
}

#[test]
fn an_imported_cluster_is_upgrading_while_its_desired_version_differs() {
    let info = "---\n{kind: ManagedClusterInfo, metadata: {name: a, namespace: a}, \
                status: {distributionInfo: {ocp: {version: 4.20.1, desiredVersion: 4.21.0}}}}";
    let row = rows(&Snapshot::of_whole_hub(&format!("{AVAILABLE}{info}"))).remove(0);
    assert_eq!(
        (row.word, row.verdict.state, &*row.verdict.cause),
        ("imported", State::Upgrading, "to 4.21.0")
    );
}

#[test]
fn a_cluster_whose_own_object_was_not_read_is_not_called_imported() {
    let row = rows(&Snapshot::of(AVAILABLE)).remove(0);
    assert_eq!(
        (row.word, &*row.verdict.cause),
        ("cluster", "you may not read what stands behind it")
    );
}

#[test]
fn a_secret_is_late_only_when_it_is_known_to_be_missing() {
    let mut hub = Snapshot::of(&deployment("pullSecretRef: {name: pull}", "", &[]));
    assert_eq!(rows(&hub)[0].verdict.state, State::Pending);
    hub.mark_absent(awaited_secrets(&hub).remove(0));
    assert_eq!(rows(&hub)[0].verdict.cause, "waiting for Secret pull");
}

#[test]
fn a_hosted_cluster_is_not_ready_before_its_workers() {
    let hosted = |replicas| {
        format!(
            "{{kind: HostedCluster, metadata: {{name: a, namespace: g}}, status: {{conditions: [{{type: Available, status: 'True'}}], \
             version: {{history: [{{state: Completed, version: 4.20.1}}], availableUpdates: null}}}}}}\n---\n\
             {{kind: NodePool, metadata: {{name: a, namespace: g}}, spec: {{clusterName: a, replicas: 2}}, \
             status: {{replicas: {replicas}, conditions: [{{type: Ready, status: 'True'}}]}}}}\n{AVAILABLE}"
        )
    };
    assert_eq!(
        (verdicts(&hosted(1))[0].0, verdicts(&hosted(2))[0].0),
        (State::Installing, State::Ready)
    );
}

#[test]
fn a_claim_shows_what_blocks_its_pool() {
    let objects = "{kind: ClusterPool, metadata: {name: p, namespace: g}, \
                   status: {conditions: [{type: MissingDependencies, status: 'True', message: no image set}]}}\n---\n\
                   {kind: ClusterClaim, metadata: {name: c, namespace: g}, spec: {clusterPoolName: p}}";
    assert_eq!(
        verdicts(objects),
        vec![(State::Blocked, "no image set".into()); 2]
    );
}
