//! Clusters on bare metal: what is checked before a visit to the site, and what `status` tells.

use crate::{production::entry, support::*};

fn host(index: usize) -> String {
    let card = format!(
        "{{name: eno1, type: ethernet, ipv4: {{address: [{{ip: 10.0.0.1{index}, prefix-length: 24}}]}}}}"
    );
    format!(
        "{{name: n{index}, bootMACAddress: '52:54:00:00:00:a{index}', networkConfig: {{interfaces: [{card}]}}, \
         bmc: {{address: 'redfish-virtualmedia://bmc{index}/s/1', credentials: bmc}}}}"
    )
}

/// The keys of an entry with so many hosts, and `more` under its platform.
pub fn site(hosts: usize, more: &str) -> String {
    let shared = if hosts > 1 {
        "apiVIPs: [10.0.0.2], ingressVIPs: [10.0.0.3],"
    } else {
        ""
    };
    let hosts = (0..hosts).map(host).collect::<Vec<_>>().join(", ");
    format!(
        "networking: {{machineNetwork: [{{cidr: 10.0.0.0/24}}]}}, platform: {{baremetal: {{{shared} hosts: [{hosts}], {more}}}}}"
    )
}

fn fleet(hosts: usize) -> String {
    entry(
        "clusterDeployments",
        &format!("credentials: aws-prod, {}", site(hosts, "")),
    )
}

#[test]
fn the_count_of_hosts_decides_the_roles() {
    let home = Home::new();
    for (hosts, kind, masters) in [
        (1, "SNO", 1),
        (3, "HighlyAvailable", 3),
        (5, "HighlyAvailable", 3),
    ] {
        let out = home.with(&fleet(hosts), "render").exits(0).out;
        let spec = &rendered(&out, "ClusterInstance")["spec"];
        let nodes = spec["nodes"].as_array().unwrap();
        assert_eq!((&spec["clusterType"], nodes.len()), (&json!(kind), hosts));
        assert_eq!(
            nodes.iter().filter(|it| it["role"] == "master").count(),
            masters
        );
        assert_eq!(
            nodes[0]["nodeNetwork"]["interfaces"],
            json!([{"name": "eno1", "macAddress": "52:54:00:00:00:a0"}])
        );
    }
}

#[test]
fn what_would_cost_a_visit_to_the_site_is_refused() {
    let home = Home::new();
    for (old, new, problem) in [
        ("00:a1", "00:A0", "52:54:00:00:00:a0"),
        (
            "redfish-virtualmedia://bmc1/s/1",
            "idrac-virtualmedia+https://BMC0:443/s/1/",
            "BMC",
        ),
        (
            "10.0.0.11",
            "10.0.1.11",
            "10.0.1.11 of n1 lies outside the machine network",
        ),
        ("10.0.0.11", "10.0.0.2", "10.0.0.2"),
        ("[10.0.0.3]", "[10.9.0.3]", "10.9.0.3"),
        ("name: n2,", "name: n2, role: worker,", "A single node"),
        ("name: n2,", "name: n1,", "n1"),
        (
            "credentials: aws-prod",
            "controlPlane: {replicas: 5}",
            "`hosts` has 3 with the role master",
        ),
        (
            "redfish-virtualmedia://bmc1",
            "ipmi://bmc1",
            "no driver with virtual media",
        ),
        ("://bmc1", "://root:hunter2@bmc1", "holds a login"),
        (
            "credentials: aws-prod",
            "hibernateAfter: 8h",
            "Nothing can hibernate",
        ),
        (
            "credentials: aws-prod",
            "machinePools: {a: {replicas: 1}}",
            "platform.baremetal.hosts",
        ),
        (
            "clusterDeployments",
            "clusterPools",
            "no pools on bare metal",
        ),
    ] {
        home.refuses(&edited(&fleet(3), old, new), problem)
            .says("v.yaml:4: ")
            .hides("hunter2");
    }
    home.refuses(
        &fleet(2).replace("name: n", "role: master, name: n"),
        "2 of the hosts are masters",
    );

    let second = |edit: (&str, &str)| {
        format!(
            "{}      b: {{version: 4.20.1, baseDomain: example.com, {}}}\n",
            fleet(1),
            site(1, "").replace(edit.0, edit.1)
        )
    };
    home.refuses(&second(("bmc0", "other")), "52:54:00:00:00:a0")
        .says("v.yaml:5: ")
        .says("v.yaml:4");
    home.refuses(&second(("00:a0", "00:ff")), "BMC")
        .says("v.yaml:5: ")
        .says("v.yaml:4");
}

/// A hub with the site's ClusterInstance, for which the test plays SiteConfig.
fn applied(hosts: usize) -> TestHub {
    let hub = TestHub::new();
    hub.store_example_logins(&hub.api, "default");
    hub.settle(&fleet(hosts), "").hides("hunter2");
    let made = json!({"labels": {labels::MADE_BY_SITECONFIG: "a-g_a-g"}});
    let spec = json!({"clusterName": "a-g", "platform": {"agentBareMetal": {}}});
    hub.api.create(
        CLUSTER_DEPLOYMENT.named("a-g"),
        json!({"metadata": made, "spec": spec}),
    );
    hub
}

fn finish_install(hub: &TestHub) {
    hub.api.finish_install("a-g");
    let done = condition("Provisioned", "True", "Completed", "");
    hub.api
        .set_status(CLUSTER_INSTANCE.named("a-g"), json!({"conditions": [done]}));
}

#[test]
fn status_names_the_host_that_holds_an_install_up() {
    let hub = applied(3);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "agents.agent-install.openshift.io"},
        "spec": {"group": "agent-install.openshift.io", "scope": "Namespaced", "names": {"kind": "Agent", "plural": "agents"},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}]}});
    hub.api.put(&definition.to_string());
    let boot = |name: &str, said: Value| {
        let metadata = json!({"labels": {labels::AGENT_HOST: name}});
        hub.api.create(
            AGENT.id("a-g", name),
            json!({"metadata": metadata, "status": {"conditions": [said]}}),
        );
    };
    for name in ["n0", "n1", "n2"] {
        hub.api
            .create(BARE_METAL_HOST.id("a-g", name), json!({"spec": {}}));
    }
    let fail_bmc = |message| {
        hub.api.set_status(
            BARE_METAL_HOST.id("a-g", "n1"),
            json!({"errorType": "registration error", "errorMessage": message}),
        )
    };
    fail_bmc("401 Unauthorized");
    hub.ok("status")
        .shows("a-g baremetal blocked")
        .shows("host n1: registration error: 401 Unauthorized");
    fail_bmc("");
    for name in ["n0", "n1"] {
        boot(
            name,
            condition("Validated", "True", "ValidationsPassing", ""),
        );
    }
    hub.ok("status")
        .shows("a-g baremetal installing")
        .shows("waiting for n2 to boot");
    boot(
        "n2",
        condition(
            "Validated",
            "False",
            "ValidationsFailing",
            "No eligible disks",
        ),
    );
    hub.ok("status")
        .shows("host n2: ValidationsFailing: No eligible disks");
    hub.run("apply -f v.yaml --wait --timeout 2s")
        .exits(4)
        .says("host n2");
}

#[test]
fn workers_are_added_to_a_running_site_and_nothing_else_of_its_hosts_changes() {
    let hub = applied(3);
    let login = hub.api.get(SECRET.id("a-g", "a-g-bmc-n0"));
    assert_eq!(
        ["username", "password"].map(|key| decoded(&login, key)),
        ["root", "hunter2"]
    );
    hub.with(&fleet(4), "apply --yes")
        .exits(2)
        .says("until it is installed");
    finish_install(&hub);
    hub.settle(&fleet(4), "--yes")
        .says("wipe and add the workers n3");
    for (values, problem) in [
        (fleet(3), "has the host n3, which the entry does not list"),
        (
            edited(&fleet(4), "00:a1", "00:ff"),
            "the host n1 of a-g differs",
        ),
        (
            edited(&fleet(4), "[10.0.0.2]", "[10.0.0.4]"),
            "cannot change",
        ),
    ] {
        hub.write("v.yaml", values);
        hub.read_only("apply -f v.yaml --yes")
            .exits(2)
            .says(problem);
    }
}

#[test]
fn a_site_is_grouped_upgraded_and_deleted_like_any_cluster() {
    let hub = applied(1);
    finish_install(&hub);
    assert_eq!(hub.json("status").as_array().unwrap().len(), 1);
    hub.ok("status").shows("a-g baremetal ready 4.20.1");
    assert_eq!(
        hub.api
            .label(MANAGED_CLUSTER.named("a-g"), labels::CLUSTER_SET),
        "g"
    );
    let _curator = Curator::start(&hub.api);
    hub.ok("upgrade run a-g --to 4.20.2 --yes")
        .shows("succeeded");
    hub.read_only("cluster hibernate a-g").exits(3);

    let delete = hub.start("cluster delete a-g --yes");
    eventually("the ClusterInstance goes", || {
        !hub.api.has(CLUSTER_INSTANCE.named("a-g"))
    });
    hub.api.delete(CLUSTER_DEPLOYMENT.named("a-g"));
    delete.finish().exits(0).says("its hosts are not wiped");
    assert!(!hub.api.has(MANAGED_CLUSTER.named("a-g")));
}
