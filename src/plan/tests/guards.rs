//! Each guard: what it refuses, and the nearest thing that it lets through.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    hub::Hub,
    script::{ADOPT, ANYWHERE, PLAIN, PRUNE, file, lone, site},
};
use crate::{
    api::{Id, Snapshot, kinds::*, labels},
    cluster::Scope,
    error::Result,
    plan::{Flags, Plan, fleet},
};

const FORCE: Flags = Flags {
    force: true,
    ..PRUNE
};
const CLUSTER: &str = "g: {clusterDeployments: {a: {AWS, clusterName: a}}}";
const HOSTED: &str = "g: {hostedClusters: {a: {KUBEVIRT, clusterName: a}}}";
const POOL: &str = "g: {clusterPools: {a: {AWS, size: 1, clusters: [c]}}}";

/// Its refusal, or its effects and notices, a line each.
pub fn told(plan: Result<Plan>) -> String {
    match plan {
        Ok(plan) => {
            let notices = plan
                .notices
                .iter()
                .map(|it| format!("notice: {}", it.problem));
            let effects = plan.effects.iter().map(ToString::to_string);
            effects.chain(notices).join("\n")
        }
        Err(refusal) => format!("refused: {refusal}"),
    }
}

#[track_caller]
pub fn refuses(plan: Result<Plan>, why: &str) {
    let told = told(plan);
    assert!(told.starts_with("refused") && told.contains(why), "{told}");
}

#[track_caller]
pub fn tells(plan: Result<Plan>, what: &str) {
    let told = told(plan);
    assert!(
        !told.starts_with("refused") && told.contains(what),
        "{told}"
    );
}

impl Hub {
    /// With what the fleet `red` made of these groups.
    pub fn of(groups: &str) -> Self {
        Self::with_credentials().after("red", groups, PLAIN)
    }

    pub fn after(mut self, fleet: &str, groups: &str, flags: Flags) -> Self {
        self.carry_out(&self.apply(fleet, groups, flags).unwrap());
        self
    }

    pub fn with(mut self, id: Id, patch: Value) -> Self {
        self.patch(&id, patch);
        self
    }

    fn without(mut self, id: Id) -> Self {
        self.objects.remove(&id).unwrap();
        self
    }

    pub fn apply(&self, fleet: &str, groups: &str, flags: Flags) -> Result<Plan> {
        self.plan(&file(fleet, groups).unwrap(), flags)
    }

    fn remove_in(&self, scope: Scope, typed: &str) -> Result<Plan> {
        let plan = self.plan_delete(&typed.parse().unwrap(), scope)?;
        Ok(plan.unwrap_or_default())
    }

    fn remove(&self, typed: &str) -> Result<Plan> {
        self.remove_in(ANYWHERE, typed)
    }
}

fn foreign(id: Id) -> Hub {
    Hub::with_credentials().with(id, json!({}))
}

fn deleted(plan: Result<Plan>) -> Vec<String> {
    plan.unwrap()
        .deletes()
        .map(|it| it.id.to_string())
        .collect()
}

fn within(namespace: &str) -> Scope<'_> {
    Scope {
        namespace,
        is_stated: true,
    }
}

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
    for theirs in [
        HOSTED_CLUSTER.id("clusters", "a"),
        MANAGED_CLUSTER.named("a"),
    ] {
        tells(foreign(theirs).apply("red", CLUSTER, PLAIN), taken);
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
fn is_named() {
    refuses(
        Hub::default().apply("", CLUSTER, PRUNE),
        "needs a `fleetName`",
    );
}

#[test]
fn empties_no_group() {
    let every = "would remove every cluster of the group `g`";
    let both = "g: {clusterDeployments: {a: {AWS}}, clusterPools: {p: {AWS}}}";
    for (before, after) in [
        (CLUSTER, ""),
        (CLUSTER, "g: {}"),
        (POOL, "g: {clusterPools: {a: {AWS, size: 1}}}"),
        ("g: {clusterPools: {p: {AWS}}}", "g: {}"),
        (both, "g: {clusterPools: {p: {AWS}}}"),
    ] {
        refuses(Hub::of(before).apply("red", after, PRUNE), every);
        assert!(
            Hub::of(before)
                .apply("red", after, FORCE)
                .unwrap()
                .needs_a_yes()
        );
    }
    let two = "g: {clusterDeployments: {a: {AWS}, b: {AWS}}}";
    let only_a = "g: {clusterDeployments: {a: {AWS}}}";
    let pools = "g: {clusterPools: {p: {AWS}, q: {AWS}}}";
    tells(Hub::of(two).apply("red", only_a, PRUNE), "b-g: destroy");
    tells(
        Hub::of(pools).apply("red", "g: {clusterPools: {p: {AWS}}}", PRUNE),
        "pool q-g: delete",
    );
    tells(
        Hub::of(only_a).apply("red", "g: {clusterPools: {a: {AWS}}}", PRUNE),
        "a-g: destroy",
    );

    // What is already on its way out is no new loss.
    let mut hub = Hub::of(CLUSTER);
    hub.delete(&CLUSTER_DEPLOYMENT.named("a"));
    tells(hub.apply("red", "", PRUNE), "a: remove what is left of it");
    tells(
        hub.without(CLUSTER_DEPLOYMENT.named("a"))
            .apply("red", "", PRUNE),
        "a: detach",
    );
}

#[test]
fn sees_everything() {
    let mut hub = Hub::of(CLUSTER);
    hub.unlistable.push(CLUSTER_IMAGE_SET);
    tells(hub.apply("red", "", FORCE), "a: destroy");
    hub.unlistable.push(CLUSTER_CLAIM);
    refuses(
        hub.apply("red", "", FORCE),
        "you may not list clusterclaims",
    );
}

#[test]
fn a_group_goes_only_when_nobodys_cluster_is_in_it() {
    let whole =
        "group g: delete its Placement, ManagedClusterSetBinding, ManagedClusterSet, Namespace";
    tells(Hub::of(POOL).apply("red", "", FORCE), whole);
    let member = json!({"metadata": {"labels": {labels::CLUSTER_SET: "g"}}});
    for (id, patch) in [
        (MANAGED_CLUSTER.named("x"), member),
        (CLUSTER_POOL.id("g-fleet", "x"), json!({})),
    ] {
        let plan = Hub::of(CLUSTER)
            .with(id.clone(), patch)
            .apply("red", "", FORCE);
        let told = told(plan);
        assert!(
            told.contains(&format!("ManagedClusterSet/g stays, for the sake of {id}")),
            "{told}"
        );
        assert!(!told.contains("group g: delete"), "{told}");
    }
}

#[test]
fn dropped_submariner_goes_before_its_broker() {
    let meshed = CLUSTER.replace("g: {", "g: {submariner: {enabled: true}, ");
    assert_eq!(
        deleted(Hub::of(&meshed).apply("red", CLUSTER, PRUNE)),
        [
            "ManagedClusterAddOn/a/submariner",
            "SubmarinerConfig/a/submariner",
            "Broker/g-broker/submariner-broker"
        ]
    );
    tells(
        Hub::of(&meshed).apply("red", CLUSTER, PLAIN),
        "no longer lists: Submariner on a",
    );
    let taken = Hub::of(&meshed).after("blue", CLUSTER, ADOPT);
    tells(taken.apply("blue", CLUSTER, PRUNE), "a: remove Submariner");
    let namesake = "h: {clusterPools: {a: {AWS}}}";
    let hub = Hub::of(&meshed.replace("Name: a", "Name: a-h")).after("blue", namesake, PLAIN);
    assert_eq!(told(hub.apply("blue", namesake, PRUNE)), "");
}

#[test]
fn a_renamed_cluster_is_asked_about_once() {
    let hub = Hub::of("g: {clusterDeployments: {a: {AWS}}}");
    let renamed = |groups| {
        let told = told(hub.apply("red", groups, PLAIN));
        let mut notices = told
            .lines()
            .filter(|line| line.contains("under a new name"));
        notices.join("\n")
    };
    assert_eq!(
        renamed("g: {clusterDeployments: {b: {AWS}, c: {AWS}}}"),
        "notice: b-g looks like a-g under a new name"
    );
    assert_eq!(
        renamed("g: {clusterDeployments: {b: {AWS}}}, h: {clusterDeployments: {a: {AWS}}}"),
        "notice: a-h looks like a-g under a new name"
    );
    assert_eq!(renamed("h: {clusterDeployments: {b: {AWS}}}"), "");
    let claim = POOL.replace("[c]", "[d]");
    tells(
        Hub::of(POOL).apply("red", &claim, PLAIN),
        "d-g looks like c-g",
    );
}

#[test]
fn not_just_its_registration() {
    let hub = Hub::of(CLUSTER);
    refuses(
        hub.remove("managedcluster/a"),
        "is part of ClusterDeployment/a/a",
    );
    tells(hub.remove("cluster/a"), "a: destroy");
    tells(
        foreign(MANAGED_CLUSTER.named("a")).remove("managedclusters/a"),
        "a: detach",
    );
}

#[test]
fn meant_here() {
    for kind in [CLUSTER_POOL, HOSTED_CLUSTER] {
        let hub = Hub::of(CLUSTER).with(kind.id("team", "other"), json!({}));
        refuses(
            hub.remove_in(within("team"), "a"),
            "fits only ClusterDeployment/a/a",
        );
        tells(hub.remove_in(within("team"), "cd/a"), "a: destroy");
        tells(hub.remove_in(within("team"), "other"), "other: de");
        tells(hub.remove_in(within("empty"), "a"), "a: destroy");
        let implied = Scope {
            is_stated: false,
            ..within("team")
        };
        tells(hub.remove_in(implied, "a"), "a: destroy");
    }
}

#[test]
fn a_protected_or_unreadable_cluster_stays() {
    let id = CLUSTER_DEPLOYMENT.named("a");
    let protected = json!({"metadata": {"annotations": {labels::PROTECTED: "true"}}});
    let hub = Hub::of(CLUSTER).with(id.clone(), protected);
    refuses(hub.remove("a"), "is protected");
    refuses(hub.apply("red", "", FORCE), "is protected");
    let odd = Hub::of(CLUSTER).with(id, json!({"spec": {"installed": []}}));
    refuses(odd.remove("a"), "cannot be understood");
    refuses(odd.apply("red", CLUSTER, PLAIN), "cannot be understood");
}

#[test]
fn not_the_hub_and_hosts_nobody() {
    let own = json!({"metadata": {"labels": {labels::LOCAL_CLUSTER: "true"}}});
    refuses(
        Hub::default()
            .with(MANAGED_CLUSTER.named("hub"), own)
            .remove("hub"),
        "is the hub itself",
    );
    refuses(
        foreign(MANAGED_CLUSTER.named("local-cluster")).remove("local-cluster"),
        "is the hub itself",
    );
    let guest = json!({"metadata": {"annotations": {labels::HOSTING_CLUSTER: "a"}}});
    let host = Hub::of(CLUSTER).with(MANAGED_CLUSTER.named("guest"), guest);
    refuses(host.remove("a"), "hosts the control planes of guest");
}

#[test]
fn nothing_is_behind() {
    let mut hub = Hub::of(CLUSTER);
    hub.unreadable.push(CLUSTER_DEPLOYMENT);
    refuses(hub.remove("a"), "ClusterDeployment/a/a: forbidden");

    let mut hub = Hub::of(HOSTED);
    let gone = hub.clone().without(HOSTED_CLUSTER.id("g-fleet", "a"));
    tells(gone.remove("a"), "a: detach");
    hub.unlistable.push(HOSTED_CLUSTER);
    refuses(hub.remove("a"), "stands for a hosted cluster");
    tells(
        hub.remove_in(within("g-fleet"), "a"),
        "hosted cluster a: destroy",
    );
}

#[test]
fn a_pool_outlasts_its_claims() {
    let mut hub = Hub::of(POOL);
    refuses(hub.remove("a-g"), "still has the claims c-g");
    hub.unreadable.push(CLUSTER_CLAIM);
    refuses(hub.remove("pool/a-g"), "you may not list the claims");
}

#[test]
fn a_namespace_goes_only_if_it_was_made_for_the_cluster_and_holds_no_other() {
    let namespace = "Namespace/a".to_owned();
    assert!(deleted(Hub::of(CLUSTER).remove("a")).contains(&namespace));
    let found = foreign(NAMESPACE.named("a")).after("red", CLUSTER, ADOPT);
    let shared = Hub::of(CLUSTER).with(CLUSTER_POOL.id("a", "theirs"), json!({}));
    for hub in [found, shared] {
        assert!(!deleted(hub.remove("a")).contains(&namespace));
        let retained = hub.remove("a").unwrap().steps.remove(0);
        assert_eq!(
            (retained.id.to_string(), &*retained.content),
            (namespace.clone(), "Retain")
        );
    }
}

#[test]
fn leftovers_go_only_under_a_name_that_could_have_had_them() {
    let hub = Hub::of("g: {clusterPools: {a: {AWS}}}").without(CLUSTER_POOL.id("g-fleet", "a-g"));
    for (typed, scope, goes) in [
        ("a-g", ANYWHERE, 3),
        ("pool/g-fleet/a-g", ANYWHERE, 3),
        ("a-g", within("g-fleet"), 3),
        ("a-g", within("other"), 0),
        ("pool/other/a-g", ANYWHERE, 0),
        ("cd/a-g", ANYWHERE, 0),
        ("claim/a-g", ANYWHERE, 0),
    ] {
        assert_eq!(
            deleted(hub.remove_in(scope, typed)).len(),
            goes,
            "{typed} {scope:?}"
        );
    }
}
