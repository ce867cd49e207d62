//! Clusters that others built, and what the webhooks refuse of anyone.

use super::{
    Scenario,
    component::Component::*,
    play::{AWS, Play},
    pools,
    support::*,
};

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "an imported cluster joins a set, leaves it and is detached",
        needs: &[Registration, Foundation, Import],
        play: imported,
    },
    Scenario {
        name: "the webhooks refuse these writes",
        needs: &[
            HiveWebhooks,
            HiveInstalls,
            HivePools,
            Registration,
            Foundation,
            Claims,
        ],
        play: refusals,
    },
];

fn imported(play: &Play) {
    let name = play.of("theirs");
    let managed = MANAGED_CLUSTER.named(&name);
    play.ok(&format!("clusterset create {}", play.name));
    play.create(managed.clone(), json!({"spec": {"hubAcceptsClient": true}}));
    let set = || play.label(managed.clone(), labels::CLUSTER_SET);
    eventually("its defaults", || {
        set() == "default" && play.label(managed.clone(), "name") == *name
    });
    eventually("its namespace", || play.has(NAMESPACE.named(&name)));

    play.ok(&format!("clusterset add {} {name} --yes", play.name));
    assert_eq!(set(), *play.name);
    play.ok(&format!("clusterset remove {} {name} --yes", play.name));
    eventually("the default set", || set() == "default");

    play.ok(&format!("cluster delete {name} --yes"))
        .says("detach from the hub");
    eventually("ACM deletes the namespace", || {
        !play.has(NAMESPACE.named(&name))
    });
}

#[track_caller]
fn assert_refused<T>(what: &str, answer: acm_provision::error::Result<T>) {
    let error = answer
        .err()
        .unwrap_or_else(|| panic!("{what} was accepted"))
        .to_string();
    assert!(error.contains("denied"), "{what}: {error}");
}

fn refusals(play: &Play) {
    play.state(&format!("clusterDeployments: {{a: {{{AWS}}}}}, clusterPools: {{p: {{{AWS}, size: 0, clusters: [one]}}}}"));
    play.apply();
    let name = play.of("a");
    let (deployment, workers) = (
        CLUSTER_DEPLOYMENT.named(&name),
        MACHINE_POOL.id(&name, format!("{name}-worker")),
    );
    let pool = CLUSTER_POOL.id(&play.namespace, play.of("p"));
    let to_default = json!({"metadata": {"labels": {labels::CLUSTER_SET: "default"}}});
    let spec = |spec: Value| json!({"spec": spec});
    let changes = [
        (
            deployment.clone(),
            spec(json!({"baseDomain": "example.org"})),
        ),
        (
            deployment.clone(),
            spec(json!({"provisioning": {"imageSetRef": {"name": "other"}}})),
        ),
        (deployment.clone(), spec(json!({"pullSecretRef": null}))),
        (deployment.clone(), spec(json!({"installed": false}))),
        (
            workers.clone(),
            spec(json!({"platform": {"aws": {"type": "m5.2xlarge"}}})),
        ),
        (
            workers.clone(),
            spec(json!({"autoscaling": {"minReplicas": 3, "maxReplicas": 6}})),
        ),
        (pool.clone(), to_default.clone()),
        (MANAGED_CLUSTER.named(&pools::claimed(play)), to_default),
    ];
    for (id, patch) in changes {
        assert_refused(&format!("{id} {patch}"), block_on(play.0.patch(&id, patch)));
    }

    let without = |id: &Id, key: &str, empty: Value| {
        let mut spec = play.get(id.clone())["spec"].take();
        spec[key] = empty;
        spec
    };
    let (new, home) = (play.of("new"), play.logins());
    let bare = json!({"clusterName": new, "baseDomain": "example.com", "platform": play.get(deployment.clone())["spec"]["platform"]});
    let creations = [
        (CLUSTER_DEPLOYMENT.id(&home, &new), bare),
        (
            CLUSTER_POOL.id(&home, &new),
            without(&pool, "platform", json!({})),
        ),
        (
            MACHINE_POOL.id(&name, &new),
            play.get(workers.clone())["spec"].take(),
        ),
        (
            MACHINE_POOL.id(&name, format!("{name}-master")),
            without(&workers, "name", json!("master")),
        ),
        (CLUSTER_IMAGE_SET.named(&new), json!({"releaseImage": ""})),
        (
            CLUSTER_SET.named(&new),
            json!({"clusterSelector": {"selectorType": "LabelSelector"}}),
        ),
        (
            CLUSTER_SET_BINDING.id(&home, &new),
            json!({"clusterSet": "default"}),
        ),
    ];
    for (id, spec) in creations {
        let object = acm_provision::api::Object::with_spec(id, &spec);
        assert_refused(&object.id.to_string(), block_on(play.0.create(&object)));
    }

    // This is how a pool of workers is kept to the zones that can start them.
    let annotate = |id: &Id, key: &str, value: Value| {
        play.patch(
            id.clone(),
            json!({"metadata": {"annotations": {key: value}}}),
        )
    };
    annotate(&workers, labels::OVERRIDE_PLATFORM, json!("true"));
    play.patch(
        workers,
        spec(json!({"platform": {"aws": {"zones": ["us-east-1a"]}}})),
    );

    annotate(&deployment, labels::PROTECTED, json!("true"));
    assert_refused(
        "a protected delete",
        block_on(play.0.delete_if_present(&deployment)),
    );
    annotate(&deployment, labels::PROTECTED, Value::Null);
    without_the_sets_rights(play, &name);
}

/// The user may write the objects, and has no right on any set.
fn without_the_sets_rights(play: &Play, cluster: &str) {
    let user = play.of("stranger");
    let resources = ["managedclusters", "managedclustersetbindings"];
    play.allow(
        &user,
        None,
        json!([{"apiGroups": [OCM], "resources": resources, "verbs": ["*"]}]),
    );
    let stranger = play.acting_as(&user);
    let to_default = json!({"metadata": {"labels": {labels::CLUSTER_SET: "default"}}});
    assert_refused(
        "a move",
        block_on(
            stranger
                .0
                .patch(&MANAGED_CLUSTER.named(cluster), to_default),
        ),
    );
    let binding = acm_provision::api::Object::binding(&play.name, &play.logins());
    assert_refused("a binding", block_on(stranger.0.create(&binding)));
}
