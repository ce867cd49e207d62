//! `machinePools` and `autoscaling`, on day one and on day two.

use crate::{
    offline::find,
    production::{entry, one},
    support::*,
};

fn pools(stated: &str) -> String {
    of_fleet("f", one(&format!("machinePools: {{{stated}}}")))
}

fn pool(name: &str) -> Id {
    MACHINE_POOL.id("a", format!("a-{name}"))
}

fn running(values: &str) -> TestHub {
    let hub = TestHub::new();
    hub.settle(values, "");
    hub.api.finish_install("a");
    hub
}

#[test]
fn a_pool_has_its_clouds_own_words() {
    let home = Home::new();
    let cases = [
        (
            "aws: {region: us-east-1}",
            "aws: {type: g5.xlarge, zones: [us-east-1a], spotMarketOptions: {}}",
            json!({"aws": {"type": "g5.xlarge", "zones": ["us-east-1a"], "spotMarketOptions": {}, "rootVolume": {"size": 120, "type": "gp3"}}}),
        ),
        (
            "openstack: {cloud: lab, externalNetwork: public}",
            "openstack: {type: large}",
            json!({"openstack": {"flavor": "large"}}),
        ),
    ];
    for (site, machine, expected) in cases {
        let stated = format!(
            "replicas: '2', labels: {{gpu: true}}, taints: [{{key: gpu, effect: NoSchedule}}], platform: {{{machine}}}"
        );
        let objects = home.objects(&entry(
            "clusterDeployments",
            &format!("platform: {{{site}}}, machinePools: {{gpu: {{{stated}}}}}"),
        ));
        assert_eq!(
            find(&objects, "MachinePool", "a-g-gpu")["spec"],
            json!({
                "clusterDeploymentRef": {"name": "a-g"}, "name": "gpu", "replicas": 2, "platform": expected,
                "labels": {"gpu": "true"}, "taints": [{"key": "gpu", "effect": "NoSchedule"}],
            })
        );
    }
}

#[test]
fn a_pool_that_could_not_be_made_is_refused() {
    let home = Home::new();
    for (stated, problem) in [
        ("gpu: {}", "`replicas` is missing"),
        ("worker: {replicas: 1}", "a pool cannot be named `worker`"),
        ("GPU: {replicas: 1}", "is not a name for a pool"),
        (
            "gpu: {replicas: 1, autoscaling: {min: 1, max: 2}}",
            "The autoscaler decides it",
        ),
        ("gpu: {autoscaling: {min: 3, max: 2}}", "at least `min`"),
        ("gpu: {replicas: 1, labels: {a b: c}}", "is not a label"),
        (
            "gpu: {replicas: 1, taints: [{key: a, effect: Never}]}",
            "NoSchedule",
        ),
        (
            "gpu: {replicas: 1, platform: {aws: {zones: [eu-west-1a]}}}",
            "eu-west-1a",
        ),
        ("gpu: {replicas: 1, platform: {gcp: {}}}", "gcp"),
    ] {
        home.refuses(&pools(stated), problem).says("v.yaml:5: ");
    }
    home.refuses(
        &entry(
            "clusterPools",
            "platform: {aws: {region: us-east-1}}, machinePools: {gpu: {replicas: 1}}",
        ),
        "machinePools",
    );
}

#[test]
fn a_pool_is_added_scaled_relabelled_and_replaced() {
    let hub = running(&pools(""));
    hub.settle(&pools("old: {replicas: 2}"), "")
        .says("new machine pool old (2)");
    hub.settle(&pools("old: {replicas: 4, labels: {a: b}}"), "")
        .says("machine pool old 2 → 4")
        .says("new labels and taints for machine pool old");
    hub.with(&pools("old: {replicas: 1}"), "apply")
        .exits(3)
        .says("3 machines lost");
    let spec = || hub.api.get(pool("old"))["spec"].take();
    assert_eq!(
        [&spec()["replicas"], &spec()["labels"]],
        [&json!(4), &json!({"a": "b"})]
    );

    let larger = "{replicas: 4, platform: {aws: {type: m6i.4xlarge}}}";
    hub.with(&pools(&format!("old: {larger}")), "apply --yes")
        .exits(2)
        .says("cannot change in place")
        .says("add a new pool");
    let replaced = pools(&format!("new: {larger}"));
    hub.settle(&replaced, "").says("--prune");
    hub.run("apply -f v.yaml --prune")
        .exits(3)
        .says("remove machine pool old, with its machines");
    assert_eq!(hub.api.names(MACHINE_POOL), ["a-new", "a-old", "a-worker"]);
    hub.settle(&replaced, "--prune --yes");
    assert_eq!(hub.api.names(MACHINE_POOL), ["a-new", "a-worker"]);
}

#[test]
fn the_autoscaler_alone_decides_the_count() {
    let bounded = one("workers: {autoscaling: {min: 2, max: 9}}");
    let hub = running(&one(""));
    let size = || {
        let spec = hub.api.get(pool("worker"))["spec"].take();
        json!([spec["replicas"], spec["autoscaling"]])
    };
    hub.api
        .patch(pool("worker"), json!({"spec": {"replicas": 5}}));
    hub.with(&bounded, "diff").exits(1).shows("- replicas: 5");
    hub.settle(&bounded, "")
        .says("workers 5 → autoscaling 2 to 9");
    assert_eq!(size(), json!([null, {"minReplicas": 2, "maxReplicas": 9}]));

    let set = json!({"name": "a-worker-1a", "replicas": 8, "readyReplicas": 6, "errorReason": "InsufficientResources", "errorMessage": "no capacity"});
    hub.api
        .set_status(pool("worker"), json!({"replicas": 8, "machineSets": [set]}));
    hub.read_only("apply -f v.yaml").exits(0);
    hub.ok("cluster describe a")
        .shows("worker autoscaling 2 to 9 8 6")
        .shows("no capacity");
    hub.with(&one(""), "apply").exits(3).says("5 machines lost");
    hub.settle(&one(""), "--yes");
    assert_eq!(size(), json!([3, null]));
}

#[test]
fn a_hosted_clusters_pools_are_node_pools() {
    let hub = TestHub::new();
    let hosted = |pools: &str| {
        of_fleet(
            "f",
            entry(
                "hostedClusters",
                &format!("platform: {{kubevirt: {{}}}}, machinePools: {{{pools}}}"),
            ),
        )
    };
    let large = |cores| {
        hosted(&format!(
            "large: {{autoscaling: {{min: 1, max: 3}}, labels: {{a: b}}, platform: {{kubevirt: {{compute: {{cores: {cores}}}}}}}}}"
        ))
    };
    hub.settle(&large(8), "");
    let spec = || hub.api.get(NODE_POOL.id("g-fleet", "a-g-large"))["spec"].take();
    assert_eq!(
        [
            &spec()["autoScaling"],
            &spec()["nodeLabels"],
            &spec()["replicas"]
        ],
        [
            &json!({"min": 1, "max": 3}),
            &json!({"a": "b"}),
            &Value::Null
        ]
    );
    hub.with(&large(16), "apply")
        .exits(3)
        .says("every machine of pool large replaced");
    hub.settle(&large(16), "--yes");
    assert_eq!(spec()["platform"]["kubevirt"]["compute"]["cores"], 16);
    hub.settle(&hosted(""), "--prune --yes")
        .says("remove machine pool large");
    assert_eq!(hub.api.names(NODE_POOL), ["a-g"]);
}
