//! What a values file leaves to built-in defaults, what names its fleet, and what an empty one
//! does.

use crate::{fleet::pool, support::*};

/// As another release might have recorded them.
fn other_defaults() -> String {
    let networking = json!({
        "networkType": "OVNKubernetes",
        "machineNetwork": [{"cidr": "10.1.0.0/16"}],
        "clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}],
        "serviceNetwork": ["172.30.0.0/16"],
    });
    let defaults = json!({
        "controlPlaneReplicas": 1,
        "workerReplicas": 2,
        "installAttempts": 2,
        "networking": networking,
        "machine": {"type": "m7i.xlarge", "rootVolume": {"size": 120, "type": "gp3"}},
        "unheardOf": true,
    });
    defaults.to_string()
}

/// The keys of an entry that come to the same as `other_defaults`.
const SPELT_OUT: &str = "installAttemptsLimit: 2, networking: {machineNetwork: [{cidr: 10.1.0.0/16}]}, \
    controlPlane: {replicas: 1, platform: {aws: {type: m7i.xlarge, rootVolume: {size: 120, type: gp3}}}}, \
    workers: {replicas: 2, platform: {aws: {type: m7i.xlarge, rootVolume: {size: 120, type: gp3}}}}";

fn record(hub: &TestHub, id: &Id, defaults: impl Into<Value>) {
    let annotations = json!({labels::DEFAULTS: defaults.into()});
    hub.api.patch(
        id.clone(),
        json!({"metadata": {"annotations": annotations}}),
    );
}

fn recorded(hub: &TestHub, id: &Id) -> Value {
    hub.api.get(id.clone())["metadata"]["annotations"][labels::DEFAULTS].clone()
}

#[test]
fn clusters_and_pools_keep_the_defaults_that_they_were_made_with() {
    let hub = TestHub::new();
    let (cluster, spares) = (
        CLUSTER_DEPLOYMENT.named("a"),
        CLUSTER_POOL.id("g-fleet", "p-g"),
    );
    hub.write("a.yaml", values("g", "", &[("a", SPELT_OUT)]));
    hub.write("p.yaml", pool(SPELT_OUT));
    let apply = "apply -f a.yaml -f p.yaml";
    hub.ok(apply);
    hub.api.finish_install("a");
    for id in [&cluster, &spares] {
        assert!(recorded(&hub, id).as_str().unwrap().contains("m6i.xlarge"));
        record(&hub, id, other_defaults());
    }
    // Now the hub is as that release would have left it.
    hub.ok(apply);

    hub.write("a.yaml", values("g", "", &[("a", "")]));
    hub.write("p.yaml", pool(""));
    hub.read_only(apply).exits(0).says("on 3 machines");
    assert_eq!(recorded(&hub, &cluster), other_defaults());
    assert_eq!(recorded(&hub, &spares), other_defaults());

    hub.write("a.yaml", values("g", "", &[("a", ""), ("new", "")]));
    hub.ok(apply);
    let workers = &hub.api.get(MACHINE_POOL.id("new", "new-worker"))["spec"];
    assert_eq!(workers["replicas"], 3);
    assert_eq!(workers["platform"]["aws"]["type"], "m6i.xlarge");

    record(&hub, &cluster, "{broken");
    hub.read_only(apply)
        .exits(3)
        .says("acm-provision.io/defaults of a cannot be read");
    record(&hub, &cluster, Value::Null);
    hub.read_only(apply)
        .exits(2)
        .says("`controlPlane` of a differs");
}

#[test]
fn a_fleet_has_one_name_at_the_top_of_any_of_its_files() {
    let home = Home::new();
    home.write("v.yaml", values("g", "", &[("a", "")]));
    home.write("shop.yaml", "fleetName: shop\n");
    home.ok("validate -f shop.yaml -f v.yaml -f shop.yaml");
    home.run("validate -f shop.yaml")
        .exits(2)
        .says("no `managedClusterGroups`");
    for (text, message) in [
        (
            "fleetName: bank",
            "other.yaml:1: the fleet is named `bank` here, and `shop` at shop.yaml:1",
        ),
        ("fleetName: Shop", "`fleetName` cannot be `Shop`"),
        ("fleetName:", "`fleetName` has no value"),
        ("fleetName: [shop]", "`fleetName` must be a single value"),
        ("fleet_name: shop", "Did you mean `fleetName`?"),
        ("clusterGroup: {fleetName: shop}", "Move it to the top"),
        (
            "managedClusterGroups: {g: {fleetName: shop}}",
            "Move it to the top",
        ),
    ] {
        home.write("other.yaml", text);
        home.run("validate -f shop.yaml -f v.yaml -f other.yaml")
            .exits(2)
            .says(message);
    }
}

#[test]
fn an_empty_file_is_an_input_error_even_beside_others() {
    let home = Home::new();
    home.write("v.yaml", values("g", "", &[("a", "")]));
    for command in ["validate", "apply", "management-cluster create --dry-run"] {
        for text in ["", "# nothing\n", "null", "{}", "---\n---\n{}\n"] {
            home.write("empty.yaml", text);
            home.run(&format!("{command} -f v.yaml -f empty.yaml"))
                .exits(2)
                .says("empty.yaml: this file is empty");
        }
        home.run(&format!("{command} -f v.yaml -f -"))
            .exits(2)
            .says("standard input is empty");
    }
}
