//! Starting from what a hub has, once its controllers have edited it.

use super::{
    Scenario,
    component::Component::*,
    play::{AWS, Play},
    support::*,
};

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "a cluster and a pool are exported, and adopted unchanged",
        needs: &[
            HiveWebhooks,
            HiveInstalls,
            HivePools,
            Registration,
            Foundation,
            Import,
        ],
        play: exported,
    },
    Scenario {
        name: "a cluster that Hive built stays detached, until it is imported again",
        needs: &[HiveWebhooks, HiveInstalls, Registration, Foundation, Import],
        play: detached,
    },
    Scenario {
        name: "an imported cluster is listed, chosen for Argo CD, and let go",
        needs: &[Registration, Placement, Foundation, Import],
        play: listed,
    },
];

fn exported(play: &Play) {
    play.state(&format!(
        "clusterDeployments: {{a: {{{AWS}, labels: {{tier: gold}}, hibernateAfter: 90m, machinePools: {{gpu: {{replicas: 2}}}}}}}}, \
         clusterPools: {{p: {{{AWS}, size: 1, runningCount: 1}}}}"
    ));
    play.apply();
    let own = export_and_adopt(play, &format!("--fleet {}", play.name));
    let entry = &own["managedClusterGroups"][&play.name]["clusterDeployments"]["a"];
    assert_eq!(entry["labels"], json!({"tier": "gold"}));
    assert_eq!(entry["machinePools"], json!({"gpu": {"replicas": 2}}));

    disown(play);
    let mut theirs = export_and_adopt(play, "");
    theirs["managedClusterGroups"][&play.name]["clusterDeployments"]["a"]["workers"]["replicas"] =
        4.into();
    play.home.write("v.yaml", theirs.to_string());
    play.apply().says("workers 3 → 4");
    let name = play.of("a");
    let workers = play.get(MACHINE_POOL.id(&name, format!("{name}-worker")));
    assert_eq!(workers["spec"]["replicas"], 4);
}

/// Makes each of this play's objects look like another tool's.
fn disown(play: &Play) {
    let mark = &play.name;
    for kind in Api::FLEET_KINDS
        .into_iter()
        .chain([NAMESPACE, CLUSTER_SET_BINDING])
    {
        for object in play.list(kind) {
            let meta = &object["metadata"];
            let [namespace, name] =
                ["namespace", "name"].map(|it| meta[it].as_str().unwrap_or_default());
            if !(namespace.contains(mark) || name.contains(mark)) {
                continue;
            }
            let removed = |marks: &str| {
                let keys = meta[marks].as_object().into_iter().flat_map(|it| it.keys());
                Value::from_iter(
                    keys.filter(|key| labels::is_ours(key))
                        .map(|key| (key, Value::Null)),
                )
            };
            let patch = json!({"labels": removed("labels"), "annotations": removed("annotations"), "managedFields": [{}]});
            play.patch(kind.id(namespace, name), json!({"metadata": patch}));
        }
    }
}

/// Returns the file. Of its groups, only this play's is kept.
#[track_caller]
fn export_and_adopt(play: &Play, flags: &str) -> Value {
    let mut before = play.contents(&play.name);
    // Hive goes on editing a cluster's Secrets for a moment after its install.
    eventually("the controllers rest", || {
        std::thread::sleep(std::time::Duration::from_secs(3));
        std::mem::replace(&mut before, play.contents(&play.name)) == before
    });
    let exported = play.ok(&format!("export {flags}")).hides("first-secret");
    let mut file = documents(&exported.out).remove(0);
    file["fleetName"] = play.name.clone().into();
    let groups = file["managedClusterGroups"].as_object_mut().unwrap();
    groups.retain(|name, _| *name == play.name);
    play.home.write("v.yaml", file.to_string());
    play.apply_with("--adopt");
    play.assert_still_has(&before, &exported.out);
    file
}

fn detached(play: &Play) {
    let name = play.of("a");
    play.state(&format!("clusterDeployments: {{a: {{{AWS}}}}}"));
    play.apply();
    let before = play.get(CLUSTER_DEPLOYMENT.named(&name));

    play.ok(&format!("cluster detach {name} --yes"));
    play.ok(&format!("cluster describe {name}"))
        .shows("detached");
    play.ok("apply -f v.yaml --prune")
        .says("was detached, and stays so");
    assert!(!play.has(MANAGED_CLUSTER.named(&name)));
    let after = play.get(CLUSTER_DEPLOYMENT.named(&name));
    assert_eq!(after["spec"], before["spec"]);
    assert_eq!(after["metadata"]["deletionTimestamp"], Value::Null);

    play.ok(&format!("cluster import {name}"));
    play.apply().hides("detached");
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&name), labels::CLUSTER_SET),
        *play.name
    );
}

fn listed(play: &Play) {
    let (name, argo) = (play.of("theirs"), play.logins());
    let managed = MANAGED_CLUSTER.named(&name);
    let label = |key| play.label(managed.clone(), key);
    play.create(managed.clone(), json!({"spec": {"hubAcceptsClient": true}}));
    eventually("its defaults", || label("name") == *name);

    play.state(&format!(
        "gitops: {{argoNamespace: {argo}}}, importedClusters: {{{name}: {{labels: {{tier: gold}}}}}}"
    ));
    play.ok("apply -f v.yaml --yes");
    play.ok("plan -f v.yaml").says("No changes");
    assert_eq!(
        [label("tier"), label(labels::CLUSTER_SET)],
        ["gold", &play.name]
    );
    let registration = play.get(GITOPS_CLUSTER.id(&argo, format!("{}-gitops", play.name)));
    let placement = registration["spec"]["placementRef"]["name"]
        .as_str()
        .unwrap();
    eventually("its Placement chooses it", || {
        let decision = PLACEMENT_DECISION.id(&argo, format!("{placement}-decision-1"));
        play.get(decision)["status"]["decisions"][0]["clusterName"] == *name
    });

    play.state("importedClusters: {}");
    play.apply_with("--prune");
    eventually("the default set", || {
        label(labels::CLUSTER_SET) == "default"
    });
    assert_eq!(label("tier"), Value::Null);
    assert!(!play.has(GITOPS_CLUSTER.id(&argo, placement)));
    play.ok(&format!("cluster detach {name} --yes"));
}
