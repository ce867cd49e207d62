//! The guards of `apply`.

use itertools::Itertools;
use serde_json::json;

use super::{cases::*, hub::Hub, script::*};
use crate::{
    api::{Snapshot, kinds::*, labels},
    plan::{Flags, fleet},
};

#[test]
fn may_take() {
    let hub = Hub::of(CLUSTER);
    for other in ["blue", ""] {
        refuses(
            hub.apply(other, CLUSTER, PLAIN),
            "belongs to the fleet `red`",
        );
        tells(
            hub.apply(other, CLUSTER, ADOPT),
            "a: take over from fleet red",
        );
    }
    let unnamed = Hub::default().after("", CLUSTER, PLAIN);
    tells(
        unnamed.apply("red", CLUSTER, PLAIN),
        "a: take over from a file without a fleetName",
    );
    assert_eq!(told(unnamed.apply("", CLUSTER, PLAIN)), "");

    let theirs = foreign(CLUSTER_DEPLOYMENT.named("a"));
    tells(
        theirs.apply("red", CLUSTER, PLAIN),
        "exists and is not ours, so it is left out",
    );
    assert_eq!(theirs.apply("red", CLUSTER, PLAIN).unwrap().left_out, 1);
    tells(
        theirs.apply("red", CLUSTER, ADOPT),
        "a: take over from the tool that made it",
    );
}

#[test]
fn single_takes_nothing() {
    let (hub, create) = (Hub::of(CLUSTER), lone("clusterName: a"));
    refuses(
        hub.plan(&create, PLAIN),
        "ClusterDeployment/a/a exists already",
    );
    refuses(
        foreign(CLUSTER_DEPLOYMENT.named("a")).plan(&create, PLAIN),
        "is not ours",
    );
    let begun = hub.without(CLUSTER_DEPLOYMENT.named("a"));
    refuses(begun.plan(&create, PLAIN), "Namespace/a exists already");

    let mut hub = Hub::default();
    hub.carry_out(&hub.plan(&create, PLAIN).unwrap());
    assert_eq!(told(hub.plan(&create, PLAIN)), "");
    refuses(
        hub.plan(&lone("clusterName: a, workers: {count: 9}"), PLAIN),
        "exists already",
    );
    tells(
        hub.apply("", CLUSTER, PLAIN),
        "a: take over from `cluster create`",
    );
}

#[test]
fn no_chart_twin() {
    let renamed = "g: {clusterDeployments: {key: {AWS, clusterName: a}}}";
    let entry = file("", renamed)
        .unwrap()
        .groups
        .remove(0)
        .entries
        .remove(0);
    let twin = CLUSTER_DEPLOYMENT.named(&entry.chart_name);
    assert_ne!(entry.name, entry.chart_name);
    tells(
        foreign(twin.clone()).apply("", renamed, PLAIN),
        "is what the Helm chart builds",
    );
    let ours = json!({"metadata": {"labels": {labels::MANAGED: "true"}}});
    tells(
        Hub::default().with(twin, ours).apply("", renamed, PLAIN),
        "new on aws",
    );
}

#[test]
fn name_is_free() {
    let taken = "is another cluster of this name";
    refuses(Hub::of(HOSTED).apply("red", CLUSTER, PLAIN), taken);
    refuses(Hub::of(CLUSTER).apply("red", HOSTED, PLAIN), taken);
    let plane = json!({"metadata": {"labels": {labels::CONTROL_PLANE: "true"}}});
    let hosted = foreign(HOSTED_CLUSTER.id("clusters", "a"));
    let hosted = hosted.with(NAMESPACE.named("clusters-a"), plane);
    for theirs in [hosted, foreign(MANAGED_CLUSTER.named("a"))] {
        tells(theirs.apply("red", CLUSTER, PLAIN), taken);
    }
    for kind in [CLUSTER_POOL, CLUSTER_CLAIM, CLUSTER_DEPLOYMENT] {
        tells(
            foreign(kind.id("x", "a")).apply("red", CLUSTER, PLAIN),
            "a: new",
        );
    }
    tells(
        foreign(MANAGED_CLUSTER.named("a-g")).apply("red", POOL, PLAIN),
        "pool a-g: new",
    );

    let registered = Hub::of(CLUSTER).without(CLUSTER_DEPLOYMENT.named("a"));
    tells(registered.apply("red", CLUSTER, PLAIN), "a: new");
    refuses(registered.apply("red", HOSTED, PLAIN), taken);
}

#[test]
fn registration_is_its_own() {
    let theirs = Hub::of(HOSTED).with(CLUSTER_DEPLOYMENT.named("a"), json!({}));
    refuses(
        theirs.apply("red", CLUSTER, ADOPT),
        "stands for HostedCluster/g-fleet/a",
    );

    let imported =
        foreign(HOSTED_CLUSTER.id("g-fleet", "a")).with(MANAGED_CLUSTER.named("a"), json!({}));
    tells(imported.apply("red", HOSTED, ADOPT), "take over");
    let twice = imported.with(HOSTED_CLUSTER.id("clusters", "a"), json!({}));
    refuses(
        twice.apply("red", HOSTED, ADOPT),
        "stands for ManagedCluster/a",
    );
    let replaced = Hub::of(HOSTED)
        .without(MANAGED_CLUSTER.named("a"))
        .with(MANAGED_CLUSTER.named("a"), json!({}));
    refuses(
        replaced.apply("red", HOSTED, PLAIN),
        "stands for ManagedCluster/a",
    );
}

#[test]
fn is_its_own() {
    let hub = Hub::of(POOL);
    refuses(
        hub.plan(&lone("clusterName: g-fleet"), PLAIN),
        "belongs to the group g",
    );
    for login in ["", "credentials: one"] {
        let hosted = format!("g: {{hostedClusters: {{a: {{KUBEVIRT, {login}}}}}}}");
        refuses(
            hub.apply("red", &hosted, PLAIN),
            "belongs to ClusterPool/g-fleet/a-g",
        );
    }
    let labelled = |key: &str| {
        let marks = json!({"metadata": {"labels": {labels::MANAGED: "true", key: "b"}}});
        Hub::default().with(SECRET.id("a", "a-install-config"), marks)
    };
    refuses(
        labelled(labels::ENTRY).apply("", CLUSTER, PLAIN),
        "belongs to the entry b",
    );
    refuses(
        labelled(labels::CREDENTIALS).apply("", CLUSTER, PLAIN),
        "belongs to no cluster",
    );
    tells(labelled("other").apply("", CLUSTER, PLAIN), "a: new");
}

#[test]
fn users_are_known() {
    let mut hub = Hub::of(HOSTED).without(HOSTED_CLUSTER.id("g-fleet", "a"));
    tells(
        hub.apply("blue", HOSTED, ADOPT),
        "a: take over from fleet red",
    );
    hub.unlistable.push(CLUSTER_POOL);
    tells(
        hub.apply("blue", HOSTED, ADOPT),
        "a: take over from fleet red",
    );
    hub.unreadable.push(CLUSTER_POOL);
    refuses(
        hub.apply("blue", HOSTED, ADOPT),
        "ClusterPool/g-fleet/a: forbidden",
    );
    tells(hub.apply("red", HOSTED, PLAIN), "a: new");
}

#[test]
fn may_share() {
    let hub = foreign(SECRET.id("a", "a-install-config"));
    refuses(
        hub.apply("", CLUSTER, PLAIN),
        "Secret/a/a-install-config exists and is not ours",
    );
    let forced = Flags {
        force_conflicts: true,
        ..PLAIN
    };
    for flags in [ADOPT, forced] {
        tells(
            hub.apply("", CLUSTER, flags),
            "a: take over from the tool that made it",
        );
    }
}

#[test]
fn may_change_set() {
    let pool = |group| format!("{group}: {{namespace: x, clusterPools: {{a: {{AWS}}}}}}");
    let set = json!({"metadata": {"labels": {labels::CLUSTER_SET: "other"}}});
    let hub = Hub::of(&pool("g")).with(CLUSTER_POOL.id("x", "a-g"), set);
    refuses(
        hub.apply("red", &pool("g"), PLAIN),
        "ACM never lets a pool change its set",
    );
    let moved = CLUSTER.replacen('g', "h", 1);
    tells(
        Hub::of(CLUSTER).apply("red", &moved, PLAIN),
        "a: move from set g to set h",
    );
}

#[test]
fn stays_in_its_pool() {
    let other = POOL.replace("a: {", "b: {");
    refuses(
        Hub::of(POOL).apply("red", &other, PLAIN),
        "`c-g` belongs to ClusterPool/g-fleet/a-g",
    );
    let theirs = foreign(CLUSTER_CLAIM.id("g-fleet", "c-g"));
    tells(theirs.apply("red", POOL, ADOPT), "and cannot move");
}

#[test]
fn lives_there() {
    let inside = |namespace| format!("h: {{namespace: {namespace}, clusterPools: {{p: {{AWS}}}}}}");
    let hub = Hub::of(CLUSTER);
    refuses(
        hub.apply("blue", &inside("a"), ADOPT),
        "the namespace a belongs to the cluster a",
    );
    refuses(
        hub.apply("blue", &inside("g-fleet"), PLAIN),
        "g-fleet belongs to the group g",
    );
    tells(
        hub.apply("blue", &inside("g-fleet"), ADOPT),
        "group h: take over from fleet red",
    );
    tells(
        hub.apply("red", &inside("g-fleet"), PLAIN),
        "group h: take over from group g",
    );
    tells(
        hub.apply("blue", POOL, PLAIN),
        "the fleet `red` has the group `g` too",
    );

    // Release 0.1.0 let a cluster take a group's namespace.
    let taken = json!({"metadata": {"labels": {labels::ENTRY: "g-fleet"}}});
    let hub = hub.with(NAMESPACE.named("g-fleet"), taken);
    assert_eq!(told(hub.apply("red", CLUSTER, PLAIN)), "");
}

#[test]
fn no_hidden_twin() {
    let mut hub = Hub::of(HOSTED);
    hub.unlistable.push(HOSTED_CLUSTER);
    tells(
        hub.apply("red", HOSTED, PLAIN),
        "could not check: other hostedclusters",
    );
    refuses(
        hub.apply("red", &HOSTED.replacen('g', "h", 1), PLAIN),
        "you may not list those",
    );
}

#[test]
fn not_from_a_pool() {
    let mut hub = Hub::of(POOL);
    hub.fill_claims();
    let (cluster, _) = hub.of_kind(CLUSTER_DEPLOYMENT).exactly_one().ok().unwrap();
    let listing = CLUSTER.replace("Name: a", &format!("Name: {}", cluster.name));
    refuses(
        hub.apply("blue", &listing, ADOPT),
        "belongs to ClusterPool/g-fleet/a-g",
    );
}

#[test]
fn without_acm_a_claims_cluster_is_kept_in_its_set() {
    let mut hub = Hub::of(POOL);
    hub.lacks_acm = true;
    hub.fill_claims();
    let (managed, _) = hub.of_kind(MANAGED_CLUSTER).exactly_one().ok().unwrap();
    let (managed, moved) = (
        managed.clone(),
        json!({"metadata": {"labels": {labels::CLUSTER_SET: "x"}}}),
    );
    let hub = hub.with(managed.clone(), moved);
    tells(
        hub.apply("red", POOL, PLAIN),
        "claim c-g: move from set x to set g",
    );
    let hub = hub.after("red", POOL, PLAIN);
    assert_eq!(hub.objects[&managed].live.meta.cluster_set(), Some("g"));
    assert!(hub.apply("red", POOL, PLAIN).unwrap().is_empty());
}

#[test]
fn credential() {
    let using = |name: &str| CLUSTER.replace("AWS", &format!("AWS, credentials: {name}"));
    let (hub, one) = (Hub::with_credentials(), SECRET.id("default", "one"));
    tells(hub.apply("", &using("one"), PLAIN), "a: new");
    refuses(
        hub.apply("", &using("three"), PLAIN),
        "default/three does not exist",
    );
    let typed = |word| json!({"metadata": {"labels": {labels::CREDENTIAL_TYPE: word}}});
    tells(
        hub.clone()
            .with(one.clone(), typed("aws"))
            .apply("", &using("one"), PLAIN),
        "a: new",
    );
    let google = hub.clone().with(one.clone(), typed("gcp"));
    refuses(
        google.apply("", &using("one"), PLAIN),
        "is of type gcp, not aws",
    );
    let hosted = HOSTED.replace("KUBEVIRT", "KUBEVIRT, credentials: one");
    tells(google.apply("", &hosted, PLAIN), "a: new");
    let mut hub = hub.with(one, json!({"data": {"pullSecret": null}}));
    refuses(
        hub.apply("", &using("one"), PLAIN),
        "has no value for pullSecret",
    );
    hub.unreadable.push(SECRET);
    refuses(
        hub.apply("", &using("one"), PLAIN),
        "is one that you may not read",
    );
}

#[test]
fn is_a_hub() {
    let (seen, fleet) = (Snapshot::of_empty_hub(), file("", CLUSTER).unwrap());
    for (served, lacks) in [
        (PLACEMENT, "clusterdeployments"),
        (CLUSTER_DEPLOYMENT, "placements"),
    ] {
        let served = &[served];
        let site = fleet::Site {
            served,
            ..site(&seen, &fleet, PLAIN)
        };
        let refusal = fleet::check_is_a_hub(&fleet, &site).unwrap_err();
        let problems = refusal.into_findings().into_iter().map(|it| it.problem);
        assert!(problems.exactly_one().unwrap().contains(lacks));
    }
}

#[test]
fn a_copy_that_replaces_an_external_secret_outlives_it() {
    let copied = CLUSTER.replace("AWS", "AWS, credentials: one");
    let plan = Hub::of(CLUSTER).apply("red", &copied, PLAIN).unwrap();
    assert!(plan.needs_a_yes());
    let deletions = plan.removals.iter().map(|it| it.deletion.to_string());
    assert_eq!(deletions.collect_vec(), ["Orphan"]);
}

#[test]
fn only_an_unclaimed_registration_is_adopted_with_a_hosted_cluster() {
    let theirs = foreign(HOSTED_CLUSTER.id("g-fleet", "a"));
    let ours = json!({"metadata": {"labels": {labels::MANAGED: "true"}}});
    let hub = theirs.with(MANAGED_CLUSTER.named("a"), ours);
    refuses(
        hub.apply("red", HOSTED, ADOPT),
        "stands for ManagedCluster/a",
    );
}
