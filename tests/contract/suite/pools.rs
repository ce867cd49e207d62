//! Pools, and the claims on them.

use acm_provision::local::failures::Failure;

use super::{
    Scenario,
    component::{Component, Component::*},
    play::{AWS, Play},
    support::*,
};

const BUILDING: &[Component] = &[HiveWebhooks, HiveInstalls, HivePools];
const CLAIMING: &[Component] = &[
    HiveWebhooks,
    HiveInstalls,
    HivePools,
    Registration,
    Foundation,
    Claims,
    Import,
];

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "a pool is created, scaled, claimed from, kept in its set and deleted",
        needs: CLAIMING,
        play: life,
    },
    Scenario {
        name: "a set's admin claims, relabels, hibernates and deletes (B13)",
        needs: CLAIMING,
        play: life_under_a_sets_admin,
    },
    Scenario {
        name: "each edit of an install-config replaces the spares (B8)",
        needs: BUILDING,
        play: edited_install_config,
    },
    Scenario {
        name: "a rotation reaches a pool's clusters, and another login does not (B7)",
        needs: CLAIMING,
        play: rotation,
    },
    Scenario {
        name: "a claimed cluster keeps its region, and loses a dropped label (B10)",
        needs: CLAIMING,
        play: labels_of_claimed,
    },
    Scenario {
        name: "a pool whose installs fail is blocked, with the cause (B11)",
        needs: CLAIMING,
        play: failing,
    },
    Scenario {
        name: "a vSphere pool needs its inventory, and follows its vCenter (B9, B11)",
        needs: &[HiveWebhooks, HivePools],
        play: vsphere,
    },
    Scenario {
        name: "a claimed cluster that was detached is imported again (B16)",
        needs: CLAIMING,
        play: detached,
    },
];

fn state(play: &Play, keys: &str) {
    play.state(&format!("clusterPools: {{p: {{<<: {{{AWS}}}, {keys}}}}}"));
}

fn members(play: &Play) -> Vec<Value> {
    let is_member = |it: &Value| {
        it["spec"]["clusterPoolRef"]["namespace"] == *play.namespace
            && it["metadata"]["deletionTimestamp"].is_null()
    };
    play.list(CLUSTER_DEPLOYMENT)
        .into_iter()
        .filter(is_member)
        .collect()
}

fn spares(play: &Play) -> Vec<Value> {
    let mut all = members(play);
    all.retain(|it| it["spec"]["clusterPoolRef"]["claimName"].is_null());
    all
}

/// The name of the cluster that the claim `one` has.
pub fn claimed(play: &Play) -> String {
    let claim = play.get(CLUSTER_CLAIM.id(&play.namespace, play.of("one")));
    claim["spec"]["namespace"].as_str().unwrap().into()
}

/// A value of the Secret that the member refers to at `pointer`.
fn in_secret(play: &Play, member: &Value, pointer: &str, key: &str) -> Option<String> {
    let name = member["spec"].pointer(pointer)?["name"].as_str()?;
    let secret = play.get(SECRET.id(member["metadata"]["namespace"].as_str()?, name));
    (!secret.is_null()).then(|| decoded(&secret, key))
}

fn logins(play: &Play) -> Vec<String> {
    let login = |it: &Value| {
        in_secret(
            play,
            it,
            "/platform/aws/credentialsSecretRef",
            "aws_secret_access_key",
        )
    };
    members(play).iter().filter_map(login).collect()
}

fn life(play: &Play) {
    state(play, "size: 1");
    play.apply()
        .shows("pool ready")
        .shows("1 of 1 spare, 0 claimed");
    eventually("the spare sleeps", || {
        spares(play)[0]["status"]["powerState"] == "Hibernating"
    });
    let first = spares(play)[0]["metadata"]["name"].take();

    state(play, "size: 2, runningCount: 1, clusters: [one]");
    let applied = play.apply().says("spares 1 → 2");
    let cluster = claimed(play);
    applied
        .shows("claim ready 4.20.1")
        .shows(&format!("{} cluster {cluster}", play.name));
    assert!(
        members(play)
            .iter()
            .any(|it| it["metadata"]["name"] == first)
    );
    assert_eq!(spares(play).len(), 2);
    let label = |key| play.label(MANAGED_CLUSTER.named(&cluster), key);
    assert_eq!(
        [labels::CLUSTER_SET, "cloud", "clusterClaimName"].map(label),
        [&play.name, "Amazon", &play.of("one")]
    );

    play.run(&format!("clusterset add default {cluster} --yes"))
        .exits(3);
    assert_eq!(label(labels::CLUSTER_SET), *play.name);
    play.run(&format!("cluster delete {} --yes", play.of("p")))
        .exits(3)
        .says("still has the claims");

    state(play, "size: 0, runningCount: 0");
    play.apply_with("--prune --force")
        .says(&format!("destroy its cluster {cluster}"));
    eventually("no cluster is left", || members(play).is_empty());
    assert!(!play.has(MANAGED_CLUSTER.named(&cluster)));
}

fn life_under_a_sets_admin(play: &Play) {
    state(play, "size: 0, clusters: [one]");
    play.apply();
    let cluster = claimed(play);
    let who = play.set_admin(&cluster);

    state(play, "size: 0, clusters: [one], labels: {tier: gold}");
    play.apply_with(&who).shows("claim ready");
    assert_eq!(play.label(MANAGED_CLUSTER.named(&cluster), "tier"), "gold");
    play.ok(&format!(
        "cluster hibernate {} -n {} --wait {who}",
        play.of("one"),
        play.namespace
    ));
    assert_eq!(
        play.get(CLUSTER_DEPLOYMENT.named(&cluster))["status"]["powerState"],
        "Hibernating"
    );

    play.ok(&format!("cluster delete {cluster} --yes {who}"));
    assert!(!play.has(CLUSTER_CLAIM.id(&play.namespace, play.of("one"))));
    assert!(!play.has(CLUSTER_DEPLOYMENT.named(&cluster)));

    play.ok(&format!("apply -f v.yaml --wait {who}"));
    assert_ne!(claimed(play), cluster);
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&claimed(play)), "tier"),
        "gold"
    );
}

fn edited_install_config(play: &Play) {
    let workers = |spare: &Value| {
        let config = in_secret(
            play,
            spare,
            "/provisioning/installConfigSecretRef",
            "install-config.yaml",
        )?;
        documents(&config)[0]["compute"][0]["replicas"].as_u64()
    };
    state(play, "size: 1");
    play.apply();
    for count in [5, 3] {
        state(play, &format!("size: 1, workers: {{replicas: {count}}}"));
        play.plan()
            .shows("1 spare replaced, because its install-config changes");
        play.run("apply -f v.yaml").exits(3);
        play.apply();
        eventually("a new spare", || {
            spares(play).iter().map(workers).eq([Some(count)])
        });
    }
    let mut configs = play.names(SECRET);
    configs.retain(|name| name.starts_with(&play.of("p")) && name.contains("install-config-"));
    assert_eq!(configs, [format!("{}-install-config-2", play.of("p"))]);
    assert!(!play.has(SECRET.id(&play.namespace, format!("{}-install-config", play.of("p")))));
}

fn rotation(play: &Play) {
    state(play, "size: 1, clusters: [one]");
    play.apply();
    assert_eq!(logins(play), ["first-secret"; 2]);
    let names = || {
        members(play)
            .iter()
            .map(|it| it["metadata"]["name"].clone())
            .collect::<Vec<_>>()
    };
    let before = names();

    play.store_login("aws", "second-secret");
    play.ok("apply -f v.yaml -vv").hides("second-secret");
    assert_eq!(logins(play), ["second-secret"; 2]);
    assert_eq!(names(), before);

    // Only the login of the account that a cluster is in can destroy it.
    play.store_login("other", "another-account");
    state(
        play,
        &format!(
            "size: 1, clusters: [one], credentials: {}/other",
            play.logins()
        ),
    );
    play.apply().says("may have another login");
    play.apply();
    assert_eq!(logins(play), ["second-secret"; 2]);
}

fn labels_of_claimed(play: &Play) {
    state(play, "size: 0, clusters: [one], labels: {tier: gold}");
    play.apply();
    let label = |key| play.label(MANAGED_CLUSTER.named(&claimed(play)), key);
    assert_eq!(["region", "tier"].map(label), ["us-east-1", "gold"]);

    state(
        play,
        "size: 0, clusters: [one], platform: {aws: {region: eu-west-1}}",
    );
    play.apply().says("labels tier-");
    assert_eq!(
        ["region", "tier"].map(label),
        [json!("us-east-1"), Value::Null]
    );
}

fn failing(play: &Play) {
    let pool = play.of("p");
    play.fail(&pool, Some(Failure::Install));
    state(play, "size: 0, clusters: [one]");
    play.ok("apply -f v.yaml");
    for name in [&pool, &play.of("one")] {
        let cause = play.until(name, "blocked");
        assert!(cause.contains("failed to install: UnknownError"), "{cause}");
    }
    let failed = spares(play)[0]["metadata"]["name"].take();

    play.fail(&pool, None);
    play.apply().shows("claim ready");
    assert_ne!(failed, claimed(play));
}

fn vsphere(play: &Play) {
    let data = json!({"username": "user", "password": "vcenter-password", "cacertificate": "a CA", "pullSecret": r#"{"auths":{}}"#});
    play.create(
        SECRET.id(&play.logins(), "vmware"),
        json!({"stringData": data}),
    );
    let state_at = |vcenter: &str| {
        let platform = format!(
            "vCenter: {vcenter}, datacenter: dc, cluster: c, defaultDatastore: d, network: net"
        );
        let login = format!("credentials: {}/vmware", play.logins());
        state(
            play,
            &format!("size: 1, inventory: [first], {login}, platform: {{vsphere: {{{platform}}}}}"),
        );
    };
    let pool = CLUSTER_POOL.id(&play.namespace, play.of("p"));
    state_at("old.example.com");
    play.ok("apply -f v.yaml");
    let cause = play.until(&pool.name, "blocked");
    assert!(cause.contains(r#""Missing":["first"]"#), "{cause}");
    play.ok("plan -f v.yaml").says("No changes");

    state_at("new.example.com");
    play.ok("apply -f v.yaml --yes");
    play.create(
        CUSTOMIZATION.id(&play.namespace, "first"),
        json!({"spec": {}}),
    );
    eventually("a spare", || !spares(play).is_empty());
    let spare = spares(play).remove(0);
    let derived = &spare["spec"]["platform"]["vsphere"]["infrastructure"];
    assert_eq!(
        [
            &derived["vcenters"][0]["server"],
            &derived["failureDomains"][0]["server"]
        ],
        ["new.example.com"; 2]
    );
    let config = in_secret(
        play,
        &spare,
        "/provisioning/installConfigSecretRef",
        "install-config.yaml",
    );
    assert_eq!(
        documents(&config.unwrap())[0]["platform"]["vsphere"]["vcenters"][0]["server"],
        "new.example.com"
    );
    play.ok("plan -f v.yaml").says("No changes");
}

fn detached(play: &Play) {
    state(play, "size: 0, clusters: [one]");
    play.apply();
    let managed = MANAGED_CLUSTER.named(&claimed(play));
    play.delete(managed.clone());
    let cause = play.until(&play.of("one"), "blocked");
    assert_eq!(
        cause,
        format!("cluster {} was detached from the hub", managed.name)
    );

    play.apply().shows("claim ready");
    assert_eq!(play.label(managed, labels::CLUSTER_SET), *play.name);
}
