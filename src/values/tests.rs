use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    api::{Meta, Object, core::Secret, kinds, labels, templates::Topology},
    cluster::{
        Fleet,
        objects::{SecretRole, home, ids},
    },
    error::{Finding, Origin},
    plan::fleet::render,
    platform::{CLOUDS, Defaults},
    schema::Review,
    templates::Catalog,
    values::Values,
    yaml,
};

fn fleet(layers: &[String]) -> Result<Fleet, Vec<Finding>> {
    let (origin, mut review) = (Origin::whole("values.yaml"), Review::default());
    let layers = layers
        .iter()
        .map(|text| yaml::parse(text, &origin))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|finding| vec![finding])?;
    let fleet = Values::layered(layers.concat(), &origin, &mut review)
        .map(|values| values.fleet(&Catalog::default(), &mut review));
    review.errors.append(&mut review.unknown_templates);
    fleet
        .filter(|_| review.errors.is_empty())
        .ok_or(review.errors)
}

fn objects(fleet: &Fleet) -> Vec<Object> {
    let rendered = render(fleet, "default", [], |object| object);
    rendered.unwrap().objects
}

/// The objects of some layers of YAML.
fn built(layers: &[String]) -> Result<Vec<Value>, Vec<Finding>> {
    let fleet = fleet(layers)?;
    let hindrances = fleet
        .entries()
        .flat_map(|(_, entry)| entry.hindrances.certain.clone());
    crate::error::Error::unless_sound(hindrances.collect()).map_err(|it| it.into_findings())?;
    let objects = objects(&fleet);
    Ok(objects.into_iter().map(|object| object.body).collect())
}

fn cluster(extra: Value) -> String {
    let mut entry = json!({"name": "a", "version": "4.20.1", "baseDomain": "example.com", "platform": {"aws": {"region": "us-east-1"}}});
    extra
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| entry[key] = value.clone());
    yaml::to_json(&json!({"managedClusterGroups": {"g": {"clusterDeployments": [entry]}}}))
}

/// The object of a kind, as it is read back from our YAML.
fn read_back(objects: &[Value], kind: &str) -> Value {
    let text = yaml::to_string(
        objects
            .iter()
            .find(|object| object["kind"] == kind)
            .unwrap(),
    );
    yaml::parse(&text, &Origin::whole("rendered")).unwrap()[0].to_json()
}

fn install_config(objects: &[Value]) -> Value {
    let secret: Secret = serde_json::from_value(read_back(objects, "Secret")).unwrap();
    let text = secret.text("install-config.yaml").unwrap();
    yaml::parse(&text, &Origin::whole("install-config")).unwrap()[0].to_json()
}

/// Whether it has letters and digits at its ends, and between them those and `inner`.
fn is_word(text: &str, inner: &str) -> bool {
    let is_edge = |character: char| character.is_ascii_alphanumeric();
    text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text
            .chars()
            .all(|character| is_edge(character) || inner.contains(character))
}

const KEYS: [&str; 5] = [
    "version: 4.20.1",
    "baseDomain: example.com",
    "platform: {aws: {region: us-east-1}}",
    "workers: {count: 2}",
    "labels: {x: y}",
];
const ANY_TEXT: &str = "\\PC{0,8}|[-a-c0-9._:/ ]{1,6}|true|no|null|~|0x1f|1e3|0644|\\{\\{a\\}\\}";

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn the_order_of_files_keys_and_entries_changes_nothing(
        keys in Just(KEYS.to_vec()).prop_shuffle(),
        names in Just(vec!["a", "b", "c"]).prop_shuffle(),
        groups in Just(vec!["f", "g", "h"]).prop_shuffle(),
    ) {
        let files = |keys: &[&str], names: &[&str], groups: &[&str]| {
            let entries = names.iter().map(|name| format!("{{name: {name}, {}}}", keys.join(", "))).collect::<Vec<_>>().join(", ");
            let file = |group: &&str| format!("managedClusterGroups: {{{group}: {{clusterDeployments: [{entries}], clusterPools: {{p: {{clusters: [{}], {}}}}}}}}}", names.join(", "), keys.join(", "));
            built(&groups.iter().map(file).collect::<Vec<_>>()).unwrap()
        };
        prop_assert_eq!(files(&keys, &names, &groups), files(&KEYS, &["a", "b", "c"], &["f", "g", "h"]));
    }

    #[test]
    fn exactly_the_label_values_of_kubernetes_are_taken_and_kept(text in ANY_TEXT) {
        let objects = built(&[cluster(json!({"labels": {"key": text}}))]).ok();
        let label = objects.map(|objects| read_back(&objects, "ManagedCluster")["metadata"]["labels"]["key"].take());
        let is_valid = text.is_empty() || is_word(&text, "-_.");
        prop_assert_eq!(label, is_valid.then(|| json!(text)));
    }

    #[test]
    fn exactly_the_dns_labels_are_taken_as_names_and_kept(text in ANY_TEXT) {
        let objects = built(&[cluster(json!({"clusterName": text}))]).ok();
        let name = objects.map(|objects| read_back(&objects, "ClusterDeployment")["spec"]["clusterName"].take());
        let expected = match text.as_str() {
            "" => Some(json!("a-g")),
            text => (is_word(text, "-") && text == text.to_lowercase()).then(|| json!(text)),
        };
        prop_assert_eq!(name, expected);
    }

    #[test]
    fn exactly_the_tags_of_aws_are_taken_and_kept(key in ANY_TEXT, value in ANY_TEXT) {
        let platform = json!({"aws": {"region": "us-east-1", "userTags": {&key: value}}});
        let objects = built(&[cluster(json!({"platform": platform}))]).ok();
        let written = objects.map(|objects| install_config(&objects)["platform"].take());
        let is_valid = |text: &str| !text.is_empty() && is_word(&format!("a{text}a"), " _.:/=+,-;<>?@");
        prop_assert_eq!(written, (is_valid(&key) && is_valid(&value)).then_some(platform));
    }

    #[test]
    fn junk_deep_in_any_key_is_refused_with_its_line(
        key in "name|version|platform|workers|controlPlane|proxy|sshKey|credentials|template|install_config",
        inner in "aws|vsphere|platform|replicas|compute|clusterNetwork|serviceNetwork|failureDomains",
        junk in prop::sample::select(vec![json!(-1), json!(1e30), json!([[1]]), json!([{"cidr": 1}]), json!([null, 2])]),
    ) {
        // An install-config passes on the keys that it does not know, so there the junk goes into
        // one that it knows.
        let outer = if key == "install_config" { "baseDomain" } else { &inner };
        let value = json!({outer: {"region": {&inner: junk}}});
        let findings = built(&[cluster(json!({key: value}))]).err().unwrap_or_default();
        prop_assert!(!findings.is_empty());
        prop_assert!(findings.iter().all(|finding| finding.origin.as_ref().is_some_and(|origin| origin.line == 1)));
    }
}

#[test]
fn of_junk_in_a_key_only_what_is_empty_or_passed_on_is_taken() {
    const JUNK: [&str; 9] = [
        "null",
        r#""""#,
        "[]",
        r#"[{"cidr":1}]"#,
        r#"{"":{}}"#,
        "-1",
        "1e30",
        "[[]]",
        "[null,2]",
    ];
    // Each key takes so many of the first, and so many of those are the same as leaving it out.
    for (key, taken, unstated) in [
        ("name", 0, 0),
        ("version", 0, 0),
        ("platform", 0, 0),
        ("credentials", 2, 2),
        ("template", 2, 2),
        ("sshKey", 2, 1),
        ("workers", 3, 3),
        ("controlPlane", 3, 3),
        ("proxy", 1, 1),
        ("labels", 4, 3),
        ("networking", 5, 3),
        ("install_config", 5, 1),
    ] {
        let plain = built(&[cluster(json!({}))]);
        for (index, junk) in JUNK.into_iter().enumerate() {
            let value: Value = serde_json::from_str(junk).unwrap();
            let objects = built(&[cluster(json!({key: value}))]);
            assert_eq!(objects.is_ok(), index < taken, "{key}: {junk}");
            assert_eq!(objects == plain, index < unstated, "{key}: {junk}");
        }
    }
}

#[test]
fn a_setting_that_no_shape_has_checked_must_still_fit_its_type() {
    let entry = cluster(json!({"install_config": {"workers": {"replicas": "many"}}}));
    let findings = built(&[entry]).unwrap_err();
    assert!(findings[0].problem.contains("does not fit"), "{findings:?}");
}

fn every_platform() -> Fleet {
    fleet(&[include_str!("../../tests/fixtures/every-platform.yaml").into()]).unwrap()
}

#[test]
fn the_ids_of_an_entry_cover_its_objects_and_tell_its_logins() {
    let fleet = every_platform();
    let objects = objects(&fleet);
    for (group, entry) in fleet.entries() {
        let mut foretold = ids(group, entry, home(group, entry), kinds::EXTERNAL_SECRET);
        for object in &objects {
            if object.body["metadata"]["labels"][labels::ENTRY] == entry.name {
                let index = foretold.iter().position(|id| *id == object.id);
                foretold.remove(index.unwrap_or_else(|| panic!("{} is not foretold", object.id)));
            }
        }
        let mut unbuilt: Vec<_> = foretold
            .iter()
            .map(|id| SecretRole::of(entry, id))
            .collect();
        // Without a public key, there is no reason to think that the store has a private one.
        unbuilt
            .retain(|role| *role != Some(SecretRole::SshPrivateKey) || entry.ssh_key().is_some());
        match (entry.topology(), entry.cloud.name) {
            (Topology::Hosted, _) => assert_eq!(unbuilt, [Some(SecretRole::SshPublicKey)]),
            (_, "vsphere") => assert_eq!(unbuilt, [Some(SecretRole::InstallConfig)]),
            _ => assert_eq!(unbuilt, []),
        }
    }
    let (group, entry) = fleet
        .entries()
        .find(|(_, entry)| entry.name == "vmware-all")
        .unwrap();
    let mut logins = ids(group, entry, "vmware-all", kinds::EXTERNAL_SECRET);
    logins.retain(|id| SecretRole::of(entry, id).is_some_and(SecretRole::is_login));
    let names: Vec<_> = logins.iter().map(|id| id.name.as_str()).collect();
    assert_eq!(names, ["vmware-all-pull-secret", "vmware-all-creds"]);
}

#[test]
fn the_digest_of_an_entry_follows_its_settings_and_none_of_its_logins() {
    let digest = |name: &str, login: &str, proxy: &str, workers: u32| {
        let vsphere = json!({
            "vCenter": "vc", "datacenter": "dc", "cluster": "c", "defaultDatastore": "d", "network": "n",
            "apiVIPs": ["10.0.0.10"], "ingressVIPs": ["10.0.0.11"], "username": login, "password": login,
        });
        let entry = cluster(json!({
            "name": name,
            "platform": {"vsphere": vsphere},
            "proxy": {"httpProxy": format!("http://{login}:{login}@{proxy}")},
            "workers": {"replicas": workers},
        }));
        fleet(&[entry]).unwrap().groups[0].entries[0].settings_digest()
    };
    let first = digest("a", "one", "proxy", 2);
    assert_eq!(digest("b", "t/w@o", "proxy", 2), first);
    assert_ne!(digest("a", "one", "other", 2), first);
    assert_ne!(digest("a", "one", "proxy", 3), first);
}

#[test]
fn an_entry_knows_its_fleet_its_size_and_its_lines() {
    let text = "managedClusterGroups:
  g:
    hostedClusters:
      a:
        version: 4.20.1
        platform: {kubevirt: {}}
        workers:
          count: 2
          architecture: arm64";
    let fleet = fleet(&["# The name\nfleetName: shop".into(), text.into()]).unwrap();
    let name = fleet.name.as_ref().unwrap();
    assert_eq!((name.name.as_str(), name.origin.line), ("shop", 2));
    let entry = &fleet.groups[0].entries[0];
    assert_eq!(
        (entry.machines(), entry.architecture(), entry.region()),
        (2, "arm64", None)
    );
    let keys = [
        "networking",
        "platform",
        "workers.count",
        "workers.architecture",
    ];
    assert_eq!(keys.map(|key| entry.origin_of(key).line), [4, 6, 7, 9]);
}

#[test]
fn once_a_default_changes_new_clusters_record_it_and_those_without_a_record_keep_the_first() {
    let mut fleet = fleet(&[cluster(json!({}))]).unwrap();
    let entry = &mut fleet.groups[0].entries[0];
    let first = Defaults::first("aws", Topology::Standalone).unwrap();
    entry.defaults = Defaults {
        worker_replicas: 2,
        ..first.clone()
    }
    .into();
    let mut live = Meta::default();
    assert_eq!(entry.kept_defaults(&live), Ok(Some(first.clone())));
    live.annotations
        .insert(labels::DEFAULTS.into(), entry.defaults_record().unwrap());
    assert_eq!(entry.kept_defaults(&live), Ok(None));
}

#[test]
fn every_placeholder_passes_every_check() {
    let origin = Origin::whole("placeholder");
    for cloud in CLOUDS {
        for topology in [Topology::Standalone, Topology::Hosted] {
            if cloud.defaults(topology, (4, 20)).is_none() {
                continue;
            }
            let mut entry =
                yaml::Node::from_json(&json!({"name": "a", "version": "4.20.1"}), &origin);
            cloud.fill_with_placeholders(topology, &mut entry);
            let mut review = Review::default();
            let values = Values::single("g", topology, entry, &mut review).unwrap();
            let fleet = values.fleet(&Catalog::default(), &mut review);
            assert_eq!(review.errors, []);
            assert_eq!(fleet.groups[0].entries[0].cloud.name, cloud.name);
        }
    }
}
