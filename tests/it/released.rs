//! What version 0.1.0 stored is opened whole, and the files that it took mean what they meant.
//!
//! The fixtures are that binary's own work. When a test here fails, mend the product, not the
//! fixture.

mod stored;

use std::collections::BTreeSet;

use stored::{Objects, Restored, copy_input, fixture, home_with_local_hub, key_of, unzipped_text};

use crate::support::*;

const FILES: &str = "-f every-platform.yaml -f shop.yaml --additional-system-manifests manifests";

/// Keys of a result that hold a sentence for people, which may be reworded.
const PROSE: [&str; 2] = ["cause", "next"];

/// A result may gain keys. It may not lose or change any, nor gain or lose an item of a list.
#[track_caller]
fn assert_keeps(current: &Value, released: &Value, place: &str) {
    match (current, released) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                if PROSE.contains(&key.as_str()) {
                    assert!(current[key].is_string(), "{place}.{key} is gone");
                } else {
                    assert_keeps(&current[key], value, &format!("{place}.{key}"));
                }
            }
        }
        (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => {
            for (index, (item, wanted)) in items.iter().zip(wanted).enumerate() {
                assert_keeps(item, wanted, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(current, released, "{place}"),
    }
}

#[track_caller]
fn assert_answers_as_released(hub: &TestHub, line: &str, output: &str) {
    let released = std::fs::read_to_string(fixture(&format!("output/{output}.json"))).unwrap();
    let current = hub.read_only(&format!("{line} -o json")).exits(0).out;
    let [current, released] = [current, released].map(|text| serde_json::from_str(&text).unwrap());
    assert_keeps(&current, &released, output);
}

/// Nothing went, nothing was made again, and nothing asks for anything else than it did.
#[track_caller]
fn assert_same_objects(before: &Objects, after: &Objects) {
    // A pool gains the record of its login, which Hive does not count as a change of its spares.
    let part = |object: &Value, field: &str| {
        let mut part = object.pointer(field).cloned();
        if let Some(Value::Object(spec)) = &mut part {
            spec.remove("annotations");
        }
        part
    };
    for (key, old) in before {
        let new = after.get(key).unwrap_or_else(|| panic!("{key} is gone"));
        for field in ["/metadata/uid", "/spec", "/data", "/type"] {
            assert_eq!(part(new, field), part(old, field), "{field} of {key}");
        }
    }
}

#[test]
fn the_same_files_render_the_same_objects() {
    let home = Home::new();
    copy_input(&home);
    let mut current = documents(&home.ok(&format!("render {FILES}")).out);
    let mut released = documents(&unzipped_text("rendered.yaml.gz"));
    take_out_what_is_meant_to_differ(&mut current, &mut released);
    let keys = |objects: &[Value]| objects.iter().map(key_of).collect::<Vec<_>>();

    assert_eq!(keys(&current), keys(&released));
    for (current, released) in current.iter().zip(&released) {
        assert_eq!(current, released, "{}", key_of(released));
    }
}

/// A new cluster gets these otherwise, as CHANGELOG.md says.
fn take_out_what_is_meant_to_differ(current: &mut Vec<Value>, released: &mut Vec<Value>) {
    let remove = |object: &mut Value, map: &str, key: &str| {
        let map = object.pointer_mut(map).and_then(Value::as_object_mut);
        map.and_then(|map| map.remove(key));
    };
    current.retain(|object| object["metadata"]["name"] != "capi-provider-role");
    released.retain(|object| !key_of(object).ends_with("-ssh-private-key"));
    current.retain(|object| !key_of(object).ends_with("-ssh-private-key"));
    for object in current.iter_mut().chain(released) {
        remove(object, "/spec/provisioning", "sshPrivateKeySecretRef");
        remove(object, "/spec", "annotations");
        for key in [
            labels::CLEAN_CLOUD,
            labels::DEFAULTS,
            labels::INSTALLED_WITH,
        ] {
            remove(object, "/metadata/annotations", key);
        }
        if object["metadata"]["annotations"] == json!({}) {
            remove(object, "/metadata", "annotations");
        }
        if object["kind"] == MACHINE_POOL.name {
            take_out_machine_sizes(&mut object["spec"]);
        } else if let Some(mut config) = install_config_in(object) {
            take_out_machine_sizes(&mut config["controlPlane"]);
            take_out_machine_sizes(&mut config["compute"][0]);
            remove(object, "/spec/target/template", "data");
            object["data"] = config;
        }
    }
}

fn take_out_machine_sizes(pool: &mut Value) {
    const SIZES: [&str; 6] = [
        "type",
        "rootVolume",
        "osDisk",
        "cpus",
        "coresPerSocket",
        "memoryMB",
    ];
    for machine in pool["platform"].as_object_mut().unwrap().values_mut() {
        machine
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !SIZES.contains(&key.as_str()));
    }
}

#[test]
fn a_hub_opens_whole_and_the_same_files_change_nothing() {
    let restored = Restored::from_fixture("hub.jsonl.gz");
    every_reader_answers_as_released(&restored.hub);
    the_same_files_apply_without_a_question(&restored);
    drift_is_still_seen(&restored.hub);
    the_grant_is_still_ours(&restored.hub);
}

fn every_reader_answers_as_released(hub: &TestHub) {
    assert_answers_as_released(hub, "status", "status");
    assert_answers_as_released(hub, "clusterset list", "clusterset-list");
    assert_answers_as_released(hub, "template list -n team", "template-list");
    assert_answers_as_released(hub, "credentials list -A", "credentials-list");
    for (name, cluster) in [
        ("east-shop", "east-shop"),
        ("solo", "solo"),
        ("old", "old"),
        ("lab-shop", "lab-shop"),
        ("jo-shop", "ci-shop-taken"),
    ] {
        let printed = hub.ok(&format!("cluster kubeconfig {name}")).out;
        assert_eq!(printed.trim(), format!("fake kubeconfig of {cluster}"));
    }
}

fn the_same_files_apply_without_a_question(restored: &Restored) {
    let (hub, before) = (&restored.hub, restored.objects());
    let mut writes = hub.writes(|| {
        hub.ok(&format!("apply {FILES}"));
        hub.ok("template sync");
    });
    // Copies of a login and pools gain a record of where it came from, hosted clusters in a cloud
    // the request to clean up, and those on Agents their Role. A claimed cluster is accepted by us too.
    let allowed = [
        " secrets/",
        " clusterpools/",
        " hostedclusters/aws-hosted-all",
        " hostedclusters/az-hosted-all",
        " roles/capi-provider-role",
        " namespaces/hosts",
        "-taken",
    ];
    writes.retain(|write| !allowed.iter().any(|allowed| write.contains(allowed)));
    assert_eq!(writes, [""; 0]);

    let after = restored.objects();
    assert_same_objects(&before, &after);
    let mut new_secrets = after.keys().filter(|key| key.starts_with("Secret/"));
    assert_eq!(new_secrets.find(|key| !before.contains_key(*key)), None);
    hub.read_only(&format!("diff {FILES}")).exits(0);
}

fn drift_is_still_seen(hub: &TestHub) {
    let workers = MACHINE_POOL.id("east-shop", "east-shop-worker");
    hub.api
        .patch(workers.clone(), json!({"spec": {"replicas": 4}}));
    hub.read_only(&format!("diff {FILES}"))
        .exits(1)
        .shows("+ replicas: 5");
    hub.ok(&format!("apply {FILES} --yes"));
    assert_eq!(hub.api.get(workers)["spec"]["replicas"], 5);
}

fn the_grant_is_still_ours(hub: &TestHub) {
    let grants = || {
        let mut names = hub.api.names(CLUSTER_ROLE_BINDING);
        names.retain(|name| name.starts_with("acm-provision:shop:"));
        names.len()
    };
    hub.ok("clusterset grant shop --role admin --to-group sre --yes");
    assert_eq!(grants(), 1);
    hub.ok("clusterset revoke shop --to-group sre --yes");
    assert_eq!(grants(), 0);
}

/// What `cluster delete` of one name takes.
#[derive(Default)]
struct Deletion {
    name: &'static str,
    /// These go, with all that is in those that are namespaces.
    takes: &'static [&'static str],
    /// Once the first is gone, Hive deletes the ClusterDeployment that the second names.
    hive_follows: Option<(Id, &'static str)>,
}

fn deletions() -> [Deletion; 8] {
    [
        Deletion {
            name: "aws-all",
            takes: &["Namespace/aws-all", "ManagedCluster/aws-all"],
            ..Deletion::default()
        },
        Deletion {
            name: "west",
            takes: &["Namespace/west", "ManagedCluster/west"],
            ..Deletion::default()
        },
        Deletion {
            name: "solo",
            takes: &["Namespace/solo", "ManagedCluster/solo"],
            ..Deletion::default()
        },
        // The release labelled this namespace as its own, though someone else had made it.
        Deletion {
            name: "old",
            takes: &[
                "ClusterDeployment/old/old",
                "ExternalSecret/old/old-creds",
                "ExternalSecret/old/old-pull-secret",
                "ExternalSecret/old/old-ssh-private-key",
                "KlusterletAddonConfig/old/old",
                "ManagedCluster/old",
                "Secret/old/old-admin-kubeconfig",
                "Secret/old/old-creds",
                "Secret/old/old-pull-secret",
                "Secret/old/old-ssh-private-key",
            ],
            ..Deletion::default()
        },
        Deletion {
            name: "virt-all",
            takes: &[
                "HostedCluster/all-fleet/virt-all",
                "NodePool/all-fleet/virt-all",
                "ExternalSecret/all-fleet/virt-all-pull-secret",
                "Secret/all-fleet/virt-all-pull-secret",
                "Secret/all-fleet/virt-all-admin-kubeconfig",
                "Namespace/virt-all",
                "ManagedCluster/virt-all",
            ],
            ..Deletion::default()
        },
        Deletion {
            name: "jo-shop",
            takes: &[
                "ClusterClaim/shop-fleet/jo-shop",
                "ClusterDeployment/ci-shop-taken/ci-shop-taken",
                "Secret/ci-shop-taken/ci-shop-taken-admin-kubeconfig",
                "ManagedCluster/ci-shop-taken",
            ],
            hive_follows: Some((CLUSTER_CLAIM.id("shop-fleet", "jo-shop"), "ci-shop-taken")),
        },
        Deletion {
            name: "ci-shop",
            takes: &[
                "ClusterPool/shop-fleet/ci-shop",
                "Secret/shop-fleet/ci-shop-creds",
                "Secret/shop-fleet/ci-shop-install-config",
                "Secret/shop-fleet/ci-shop-pull-secret",
                "ClusterDeployment/ci-shop-spare/ci-shop-spare",
                "Secret/ci-shop-spare/ci-shop-spare-admin-kubeconfig",
            ],
            hive_follows: Some((CLUSTER_POOL.id("shop-fleet", "ci-shop"), "ci-shop-spare")),
        },
        Deletion {
            name: "imported",
            takes: &["ManagedCluster/imported"],
            ..Deletion::default()
        },
    ]
}

/// The keys of a namespace and of all that is in it.
fn namespace_with_contents(objects: &Objects, namespace: &str) -> Vec<String> {
    let inside = objects
        .values()
        .filter(|object| object["metadata"]["namespace"] == namespace);
    let mut keys: Vec<_> = inside.map(key_of).collect();
    keys.push(format!("Namespace/{namespace}"));
    keys
}

impl Deletion {
    fn run(&self, hub: &TestHub) {
        let command = hub.start(&format!("cluster delete {} --yes --timeout 2m", self.name));
        if let Some((trigger, deployment)) = &self.hive_follows {
            eventually(&format!("{} is deleted", self.name), || {
                !hub.api.has(trigger.clone())
            });
            hub.api.delete(CLUSTER_DEPLOYMENT.named(deployment));
        }
        command.finish().exits(0);
    }

    fn expected(&self, before: &Objects) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for key in self.takes {
            match key.strip_prefix("Namespace/") {
                Some(namespace) => keys.extend(namespace_with_contents(before, namespace)),
                None => keys.extend([key.to_string()]),
            }
        }
        keys
    }
}

#[test]
fn deleting_a_cluster_of_any_kind_takes_its_belongings_and_nothing_else() {
    let restored = Restored::from_fixture("hub.jsonl.gz");
    for deletion in deletions() {
        let before = restored.objects();
        let expected = deletion.expected(&before);

        deletion.run(&restored.hub);

        let after = restored.objects();
        let (kept, gone): (Objects, Objects) = before
            .into_iter()
            .partition(|(key, _)| after.contains_key(key));
        let gone: BTreeSet<_> = gone.into_keys().collect();
        assert_eq!(gone, expected, "cluster delete {}", deletion.name);
        assert_same_objects(&kept, &after);
    }
}

/// The release upgraded `canary` and `b`, halted when `c` failed, and never reached `d` and `e`.
#[test]
fn a_halted_rollout_goes_on_with_its_waves_and_upgrades_no_cluster_twice() {
    let restored = Restored::from_fixture("rollout.jsonl.gz");
    let hub = &restored.hub;
    assert_answers_as_released(hub, "upgrade status", "upgrade-status");
    hub.ok("upgrade status").shows("etcd is degraded");
    let record = hub.json("upgrade status")[0]["name"].take();
    let finished_jobs = || ["canary", "b"].map(|name| hub.api.get(CLUSTER_CURATOR.named(name)));
    let jobs_before = finished_jobs();

    // Waves that were planned afresh would have this cluster, and would put `c` beside `d`.
    hub.api.import("g", &["a"]);
    let curator = Curator::start(&hub.api);
    hub.ok("upgrade run --group g --to 4.20.2 --yes --timeout 2m")
        .says("Wave 3 of 3: d, e");

    let mut started = curator.jobs().started.clone();
    started[1..].sort();
    assert_eq!(started, ["c", "d", "e"]);
    assert_eq!(finished_jobs(), jobs_before);
    let done = |name: &str| json!({"name": name, "version": "4.20.2", "state": "done"});
    let waves = json!([
        {"name": "canary", "clusters": [done("canary")]},
        {"clusters": [done("b"), done("c")]},
        {"clusters": [done("d"), done("e")]},
    ]);
    let rollouts = json!([{"name": record, "phase": "succeeded", "waves": waves}]);
    assert_keeps(&hub.json("upgrade status"), &rollouts, "upgrade status");
}

#[test]
fn a_local_hub_starts_with_its_clusters_and_their_data() {
    let home = home_with_local_hub();
    assert_planes(&home, ["stopped", "hibernating", "stopped"]);
    home.ok("local start");
    assert_planes(&home, ["running", "hibernating", "running"]);
    assert_keeps_its_mark(&home, "awake");

    let hub = Api::new(&home.ok("local kubeconfig").out);
    let uids = || {
        let deployments = hub.list(CLUSTER_DEPLOYMENT).into_iter();
        deployments
            .map(|mut deployment| deployment["metadata"]["uid"].take())
            .collect::<Vec<_>>()
    };
    let before = uids();
    home.ok("bootstrap --local -f local.yaml --wait=false");
    home.ok("diff --local -f local.yaml");
    assert_eq!(uids(), before);

    home.ok("cluster resume asleep --local --yes");
    assert_keeps_its_mark(&home, "asleep");
    let ready =
        |name: &str| json!({"name": name, "state": "ready", "version": "4.21.0", "set": "dev"});
    let clusters = json!([ready("asleep"), ready("awake")]);
    assert_keeps(&home.json("status --local"), &clusters, "status");
}

#[track_caller]
fn assert_planes(home: &Home, [hub, asleep, awake]: [&str; 3]) {
    let planes = json!([
        {"name": "hub", "state": hub},
        {"name": "asleep", "state": asleep},
        {"name": "awake", "state": awake},
    ]);
    assert_keeps(&home.json("local status")["planes"], &planes, "planes");
}

/// Each cluster was given a ConfigMap with its name.
fn assert_keeps_its_mark(home: &Home, name: &str) {
    let status = home.json("local status");
    let mut planes = status["planes"].as_array().unwrap().iter();
    let plane = planes.find(|plane| plane["name"] == name).unwrap();
    let mut kubeconfig = String::new();
    eventually("the hub has the cluster's new address", || {
        kubeconfig = home.ok(&format!("cluster kubeconfig {name} --local")).out;
        kubeconfig.contains(plane["url"].as_str().unwrap())
    });
    let mark = Api::new(&kubeconfig).get(CONFIG_MAP.id("default", "mark"));
    assert_eq!(mark["data"], json!({"cluster": name}));
}
