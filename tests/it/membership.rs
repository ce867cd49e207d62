//! `cluster import`, `cluster detach`, `importedClusters`, `gitops`, and a hub with only OCM.

use crate::{export::hub_with, production::one, support::*};

fn listing(clusters: &str) -> String {
    format!("fleetName: f\nmanagedClusterGroups:\n  g:\n    importedClusters: {{{clusters}}}\n")
}

#[test]
fn the_local_hub_imports_a_real_cluster_and_notices_when_it_goes() {
    let (mut home, cluster) = (Home::new(), TestHub::bare());
    home.environment
        .push(("ACM_PROVISION_LOCAL_CLUSTERS", "0".into()));
    home.ok("local start");
    let hub = Api::new(&home.ok("local kubeconfig").out);
    let mut wrong = documents(&cluster.read("kubeconfig")).remove(0);
    wrong["users"][0]["user"] = json!({"token": "hunter2"});
    home.write("wrong", wrong.to_string());
    home.write("right", cluster.read("kubeconfig"));
    let offer = || hub.has(SECRET.id("eks", "auto-import-secret"));

    home.run("cluster import eks --cluster-kubeconfig wrong --local -v 9")
        .exits(3)
        .says("the hub cannot import eks")
        .hides("hunter2");
    assert!(!offer());
    let import = "cluster import eks --cluster-kubeconfig right --label tier=gold --local";
    home.ok(import).shows("eks imported ready");
    assert!(!offer());
    let managed = hub.get(MANAGED_CLUSTER.named("eks"));
    assert_eq!(
        managed["status"]["version"]["kubernetes"],
        block_on(cluster.api.0.version()).unwrap()
    );
    assert_eq!(managed["metadata"]["labels"]["tier"], "gold");
    home.ok(import).hides("import from");

    drop(cluster);
    eventually("it is missed", || {
        home.ok("status --local").out.contains("unreachable")
    });
    home.run("cluster detach eks --local")
        .exits(3)
        .says("it keeps running");
    home.ok("cluster detach eks --local --yes");
    assert!(!hub.has(MANAGED_CLUSTER.named("eks")));
}

const KUBECONFIG: &str = "
current-context: other
contexts:
- {name: other, context: {cluster: other, user: other}}
- {name: eks, context: {cluster: eks, user: eks}}
clusters:
- {name: other, cluster: {server: 'https://other.example.com'}}
- {name: eks, cluster: {server: 'https://eks.example.com', certificate-authority: ca.pem}}
users:
- {name: other, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: aws}}}
- {name: eks, user: {tokenFile: token}}
";

#[test]
fn the_hub_gets_one_context_and_only_while_the_import_lasts() {
    let hub = hub_with(&["console"]);
    hub.write(
        "k/config",
        format!("\u{feff}{}", KUBECONFIG.replace('\n', "\r\n")),
    );
    hub.write("k/ca.pem", CERTIFICATE);
    hub.write("k/token", "hunter2\n");
    let import = |rest: &str| format!("cluster import --cluster-kubeconfig k/config {rest}");
    hub.read_only(&import("new"))
        .exits(2)
        .says("exec plugin")
        .says("kubectl create token");
    hub.read_only(&import("new --cluster-context ekz"))
        .exits(2)
        .says("Did you mean `eks`?");
    for (taken, problem) in [
        ("shop", "has this name"),
        ("eks-1", "exists already"),
        ("kube-system", "ACM would delete it"),
    ] {
        hub.read_only(&import(&format!("{taken} --cluster-context eks")))
            .exits(3)
            .says(problem);
    }

    let offer = || SECRET.id("new", "auto-import-secret");
    let running = hub.start(&import("new --cluster-context eks --clusterset legacy"));
    eventually("the offer", || hub.api.has(offer()));
    let given = documents(&decoded(&hub.api.get(offer()), "kubeconfig")).remove(0);
    assert_eq!(
        given["users"],
        json!([{"name": "imported", "user": {"token": "hunter2"}}])
    );
    let [cluster] = &given["clusters"].as_array().unwrap()[..] else {
        panic!("{given}")
    };
    assert_eq!(
        decoded(
            &json!({"data": cluster["cluster"]}),
            "certificate-authority-data"
        ),
        CERTIFICATE
    );
    running.interrupt();
    running.finish().exits(130).hides("hunter2");
    assert!(!hub.api.has(offer()));

    hub.run(&import("new --cluster-context eks --timeout 2s"))
        .exits(4);
    assert!(!hub.api.has(offer()));
    assert_eq!(
        hub.api
            .label(MANAGED_CLUSTER.named("new"), labels::CLUSTER_SET),
        "legacy"
    );
}

#[test]
fn a_cluster_of_hive_stays_detached_until_it_is_imported_again() {
    let hub = TestHub::new();
    let values = of_fleet("f", one(""));
    hub.settle(&values, "");
    hub.api.finish_install("a");
    hub.ok("cluster detach a --yes");
    hub.read_only("apply -f v.yaml --prune")
        .exits(0)
        .says("a was detached, and stays so");
    assert_eq!(
        [
            hub.api.names(MANAGED_CLUSTER).len(),
            hub.api.names(CLUSTER_DEPLOYMENT).len()
        ],
        [0, 1]
    );
    hub.ok("status").shows("detached");

    hub.run("cluster import a --timeout 1s")
        .says("attach to the hub again");
    hub.settle(&values, "").hides("detached");
    assert_eq!(
        hub.api.label(MANAGED_CLUSTER.named("a"), labels::ENTRY),
        "a"
    );
}

#[test]
fn pruning_an_imported_cluster_takes_off_its_labels_and_no_more() {
    let hub = hub_with(&["console"]);
    let labels = || hub.api.get(MANAGED_CLUSTER.named("eks-1"))["metadata"]["labels"].take();
    let gold = listing("eks-1: {labels: {tier: gold, zone: a}}, absent: {}");
    hub.with(&gold, "apply")
        .exits(3)
        .says("move from set legacy to set g");
    hub.settle(&gold, "--yes").says("absent is not on this hub");
    hub.settle(&listing("eks-1: {labels: {tier: iron}}"), "")
        .says("labels tier=iron zone-");
    assert_eq!(
        [
            &labels()["tier"],
            &labels()["zone"],
            &labels()["clusterGroup"]
        ],
        [&json!("iron"), &Value::Null, &json!("g")]
    );
    hub.with(
        &listing("eks-1: {}").replace(": f", ": other"),
        "apply --yes",
    )
    .exits(3)
    .says("the fleet `f` lists eks-1");

    hub.settle(&listing(""), "")
        .says("no longer lists the imported eks-1");
    hub.settle(&listing(""), "--prune --yes");
    assert_eq!(
        labels(),
        json!({"cloud": "Amazon", "env": "prod", "vendor": "EKS"})
    );
}

#[test]
#[ignore = "needs the upstream CRDs"]
fn a_hub_with_only_ocm_serves_what_needs_no_more() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|name| {
        name.contains(".cluster.open-cluster-management.io") && !name.contains("curator")
    });
    hub.api.create(
        MANAGED_CLUSTER.named("kind-1"),
        json!({"spec": {"hubAcceptsClient": true}}),
    );
    hub.settle(&listing("kind-1: {labels: {tier: gold}}"), "--yes --prune");
    hub.ok("status").shows("kind-1 imported");
    hub.ok("placement preview -f v.yaml").shows("kind-1");
    hub.ok("clusterset create other");
    hub.ok("clusterset list").shows("other");
    hub.export_and_adopt("--fleet f").shows("tier: gold");

    hub.with(&one(""), "apply")
        .exits(3)
        .says("clusterdeployments.hive.openshift.io");
    hub.with(
        &format!(
            "{}    gitops: {{argoNamespace: default}}",
            listing("kind-1: {}")
        ),
        "apply --yes",
    )
    .exits(3)
    .says("gitopsclusters");
    hub.run("cluster import x --cluster-kubeconfig kubeconfig")
        .exits(3)
        .says("lacks the import controller");
    hub.ok("cluster detach kind-1 --yes");
    assert!(!hub.api.has(MANAGED_CLUSTER.named("kind-1")));
}

#[test]
fn gitops_gives_a_group_to_argo_cd_and_asks_first() {
    let hub = TestHub::new();
    let with = |keys: &str| of_fleet("f", values("g", keys, &[("a", "")]));
    let registered = with("gitops: {argoNamespace: argo}");
    hub.refuses(&with("gitops: {}"), "`argoNamespace` is missing");
    hub.with(&registered, "apply --yes")
        .exits(3)
        .says("no namespace argo");
    hub.api.create(NAMESPACE.named("argo"), json!({}));
    hub.settle(&with(""), "");
    hub.with(&registered, "apply")
        .exits(3)
        .says("give the Argo CD in namespace argo full access");
    hub.settle(&registered, "--yes --prune");
    let spec = hub.api.get(GITOPS_CLUSTER.id("argo", "g-gitops"))["spec"].take();
    assert_eq!(
        [
            &spec["argoServer"]["argoNamespace"],
            &spec["placementRef"]["name"]
        ],
        ["argo", "g-gitops"]
    );
    assert_eq!(
        hub.api.get(PLACEMENT.id("argo", "g-gitops"))["spec"]["clusterSets"],
        json!(["g"])
    );
    assert!(hub.api.has(CLUSTER_SET_BINDING.id("argo", "g")));
    hub.export_and_adopt("--fleet f")
        .shows("argoNamespace: argo");

    hub.with(&with(""), "apply --prune")
        .exits(3)
        .says("GitOpsCluster");
    hub.settle(&with(""), "--prune --yes");
    assert_eq!(
        [hub.api.names(GITOPS_CLUSTER), hub.api.names(PLACEMENT)],
        [vec![], vec!["g"]]
    );
    assert!(hub.api.has(NAMESPACE.named("argo")));

    hub.settle(&with("helmOverrides: [{name: a, value: b}]"), "")
        .says("so its applications will not arrive");
}
