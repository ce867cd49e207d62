//! Clusters that Hive installs.

use acm_provision::local::failures::Failure;

use super::{
    Scenario,
    component::{
        Component::{Curator, *},
        condition_of,
    },
    play::{AWS, Play},
    support::*,
};

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "a cluster is created, edited, scaled, hibernated, rotated, moved and deleted",
        needs: &[
            HiveWebhooks,
            HiveInstalls,
            Registration,
            Placement,
            Foundation,
            Import,
        ],
        play: life,
    },
    Scenario {
        name: "a set's admin edits, scales, hibernates, rotates and deletes a cluster",
        needs: &[HiveWebhooks, HiveInstalls, Registration, Foundation, Import],
        play: life_under_a_sets_admin,
    },
    Scenario {
        name: "a failed install ends the wait, and shows its cause and its log",
        needs: &[HiveWebhooks, HiveInstalls],
        play: failed_install,
    },
    Scenario {
        name: "a lost heartbeat makes a cluster unreachable, and keeps it in its wave",
        needs: &[HiveInstalls, Registration, Placement],
        play: lost_heartbeat,
    },
    Scenario {
        name: "labels that ACM sets leave no difference (B14)",
        needs: &[HiveInstalls, Registration, Placement, Foundation, Import],
        play: labels_of_acm,
    },
    Scenario {
        name: "a late Secret costs no install attempt (B6)",
        needs: &[HiveWebhooks, HiveInstalls],
        play: late_secret,
    },
    Scenario {
        name: "a failed upgrade halts the run, and the next one succeeds",
        needs: &[HiveInstalls, Registration, Curator],
        play: failed_upgrade,
    },
];

/// States the one cluster `a`, and returns its name.
pub fn one(play: &Play, keys: &str) -> String {
    play.state(&format!("clusterDeployments: {{a: {{{AWS}, {keys}}}}}"));
    play.of("a")
}

fn login_of(play: &Play, name: &str) -> String {
    let secret = play.get(SECRET.id(name, format!("{name}-creds")));
    decoded(&secret, "aws_secret_access_key")
}

#[track_caller]
fn until_decided(play: &Play, cluster: &str) {
    let decision = PLACEMENT_DECISION.id(&play.namespace, format!("{}-decision-1", play.name));
    eventually("the decision", || {
        play.get(decision.clone())["status"]["decisions"][0]["clusterName"] == cluster
    });
}

/// What the hub's admin and a set's admin do alike. `who` is the flag that names the user.
fn day_two(play: &Play, who: &str) {
    let name = one(play, "labels: {tier: gold}, workers: {replicas: 5}");
    play.apply_with(who).says("workers 3 → 5");
    assert_eq!(play.label(MANAGED_CLUSTER.named(&name), "tier"), "gold");
    let workers = play.get(MACHINE_POOL.id(&name, format!("{name}-worker")));
    assert_eq!(workers["spec"]["replicas"], 5);

    let power = || play.get(CLUSTER_DEPLOYMENT.named(&name))["status"]["powerState"].take();
    play.ok(&format!("cluster hibernate {name} --wait {who}"));
    assert_eq!(power(), "Hibernating");
    play.store_login("aws", "second-secret");
    play.apply_with(who).says("gets the new values of");
    assert_eq!(
        [login_of(play, &name).into(), power()],
        [json!("second-secret"), json!("Hibernating")]
    );
    play.ok(&format!("cluster resume {name} --wait {who}"));
    assert_eq!(power(), "Running");
}

fn life(play: &Play) {
    let name = one(play, "");
    play.apply().shows(&format!("{name} cluster ready 4.20.1"));
    assert_eq!(
        play.get(CLUSTER_DEPLOYMENT.named(&name))["spec"]["installed"],
        true
    );
    until_decided(play, &name);
    day_two(play, "");

    let other = format!("{}-b", play.name);
    let entry = format!(
        "clusterDeployments: {{a: {{{AWS}, clusterName: {name}, workers: {{replicas: 5}}}}}}"
    );
    play.state_groups(&play.group(&other, &entry));
    play.apply()
        .says(&format!("move from set {} to set {other}", play.name));
    let set = |kind: acm_provision::api::Kind| play.label(kind.named(&name), labels::CLUSTER_SET);
    eventually("the move", || {
        set(MANAGED_CLUSTER) == other && set(CLUSTER_DEPLOYMENT) == other
    });
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&name), "tier"),
        Value::Null
    );

    play.ok(&format!("cluster delete {name} --yes"));
    assert!(!play.has(NAMESPACE.named(&name)));
}

fn life_under_a_sets_admin(play: &Play) {
    let name = one(play, "");
    play.apply();
    let who = play.set_admin(&name);
    play.ok(&format!("status {who}"))
        .shows(&format!("{name} cluster ready"));
    // ACM opens a group's namespace to them only if the set has a pool there.
    play.run(&format!("apply -f v.yaml {who}"))
        .exits(3)
        .says("cannot get resource");
    let of_the_group = json!([{"apiGroups": [OCM], "resources": ["placements", "managedclustersetbindings"], "verbs": ["get"]}]);
    play.allow(&play.of("admin"), Some(&play.namespace), of_the_group);
    day_two(play, &who);

    play.run(&format!("clusterset add default {name} --yes {who}"))
        .exits(3);
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&name), labels::CLUSTER_SET),
        *play.name
    );
    play.ok(&format!("cluster delete {name} --yes {who}"))
        .says("is left for ACM to delete");
    eventually("ACM deletes the namespace", || {
        !play.has(NAMESPACE.named(&name))
    });
}

fn failed_install(play: &Play) {
    let name = one(play, "");
    play.fail(&name, Some(Failure::Install));
    play.run("apply -f v.yaml --yes --wait")
        .exits(3)
        .says(&format!("{name} is failed: UnknownError"));
    let deployment = play.get(CLUSTER_DEPLOYMENT.named(&name));
    assert_eq!(
        condition_of(&deployment, "ProvisionStopped")["reason"],
        "InstallAttemptsLimitReached"
    );
    let status = &deployment["status"];
    assert_eq!(
        [&status["installRestarts"], &status["provisionRef"]],
        [&json!(1), &Value::Null]
    );
    play.ok(&format!("cluster describe {name}"))
        .shows("| level=fatal msg=this failure was staged");

    play.fail(&name, None);
    play.ok(&format!("cluster delete {name} --yes"));
    play.apply().shows(&format!("{name} cluster ready"));
}

fn lost_heartbeat(play: &Play) {
    let name = one(play, "");
    play.apply();
    play.fail(&name, Some(Failure::Heartbeat));
    let cause = play.until(&name, "unreachable");
    assert!(
        cause.starts_with("ManagedClusterLeaseUpdateStopped"),
        "{cause}"
    );
    let taint = || play.get(MANAGED_CLUSTER.named(&name))["spec"]["taints"][0]["key"].take();
    eventually("the taint", || taint() == labels::UNREACHABLE);
    until_decided(play, &name);
    play.ok("plan -f v.yaml").says("No changes");

    play.fail(&name, None);
    play.until(&name, "ready");
}

fn labels_of_acm(play: &Play) {
    let name = play.of("a");
    let own = "labels: {name: other, openshiftVersion: 4.19.0}";
    let group = "labels: {cloud: auto-detect, vendor: auto-detect}";
    play.state(&format!(
        "{group}, clusterDeployments: {{a: {{{AWS}, {own}}}}}"
    ));
    play.ok("apply -f v.yaml --wait")
        .says("ACM sets the label `name` itself");
    let label = |key| play.label(MANAGED_CLUSTER.named(&name), key);
    eventually("ACM's labels", || label("openshiftVersion") == "4.20.1");
    assert_eq!(
        ["name", "cloud", "vendor"].map(label),
        [&name, "Amazon", "OpenShift"]
    );
    play.ok("plan -f v.yaml").says("No changes");
    until_decided(play, &name);
}

/// The scenario plays the secret store, which no hub here runs.
fn late_secret(play: &Play) {
    let store = CLUSTER_SECRET_STORE.named(&play.name);
    play.create(
        store.clone(),
        json!({"spec": {"provider": {"fake": {"data": []}}}}),
    );
    play.set_status(
        store,
        json!({"conditions": [condition("Ready", "True", "Valid", "")]}),
    );
    let name = play.of("a");
    play.state_groups(&format!(
        "{}: {{clusterDeployments: {{a: {{{AWS}}}}}}}",
        play.name
    ));
    let id = |kind: acm_provision::api::Kind, role: &str| kind.id(&name, format!("{name}-{role}"));
    let deliver = |role, data: Value| play.create(id(SECRET, role), json!({"stringData": data}));

    let apply = play.start("apply -f v.yaml --timeout 10s");
    eventually("the ExternalSecrets", || {
        play.has(id(EXTERNAL_SECRET, "creds"))
    });
    deliver(
        "pull-secret",
        json!({".dockerconfigjson": r#"{"auths":{}}"#}),
    );
    let denied = condition("Ready", "False", "SecretSyncedError", "permission denied");
    play.set_status(
        id(EXTERNAL_SECRET, "creds"),
        json!({"conditions": [denied]}),
    );
    let gave_up = apply.finish();
    assert!(!play.has(CLUSTER_DEPLOYMENT.named(&name)));
    gave_up.exits(4).says(&format!(
        "{name}-creds: SecretSyncedError: permission denied"
    ));

    // The store has no private key, and the entry no public one.
    let apply = play.start("apply -f v.yaml --wait");
    deliver(
        "creds",
        json!({"aws_access_key_id": "AKIAEXAMPLE", "aws_secret_access_key": "late"}),
    );
    apply.finish().exits(0);
    assert_eq!(
        play.get(CLUSTER_DEPLOYMENT.named(&name))["status"]["installRestarts"],
        Value::Null
    );
    play.ok("plan -f v.yaml").says("No changes");
}

fn failed_upgrade(play: &Play) {
    let name = one(play, "");
    play.apply();
    let upgrade = format!("upgrade run {name} --to 4.20.2 --yes");
    play.fail(&name, Some(Failure::Upgrade));
    play.run(&upgrade).exits(3).says("this failure was staged");
    let curator = play.get(CLUSTER_CURATOR.named(&name));
    assert_eq!(
        condition_of(&curator, "clustercurator-job")["reason"],
        "Job_failed"
    );

    play.fail(&name, None);
    play.ok(&upgrade).shows("succeeded");
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&name), "openshiftVersion"),
        "4.20.2"
    );
}
