use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    api::{Snapshot, core::Secret},
    error::{Finding, Origin},
    plan::{fleet as build, fleet::Site},
    schema::Review,
    templates::Catalog,
    values::Values,
    yaml,
};

/// The objects of some layers of YAML.
fn built(layers: &[String]) -> Result<Vec<Value>, Vec<Finding>> {
    let (origin, mut review) = (Origin::whole("values.yaml"), Review::default());
    let layers = layers
        .iter()
        .map(|text| yaml::parse(text, &origin))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|finding| vec![finding])?;
    let fleet = Values::layered(layers.concat(), &origin, &mut review)
        .map(|values| values.fleet(&Catalog::default(), &mut review));
    let fleet = fleet
        .filter(|_| review.errors.is_empty())
        .ok_or(review.errors)?;
    Ok(build::objects(
        &fleet,
        &Site::offline(&Snapshot::default(), "default"),
        |object| object.body,
    )
    .0)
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
    fn a_label_or_a_name_is_refused_or_kept(text in ANY_TEXT) {
        if let Ok(objects) = built(&[cluster(json!({"labels": {"key": text}}))]) {
            prop_assert_eq!(&read_back(&objects, "ManagedCluster")["metadata"]["labels"]["key"], &text);
        }
        if let Ok(objects) = built(&[cluster(json!({"clusterName": text}))]) && !text.is_empty() {
            prop_assert_eq!(&read_back(&objects, "ClusterDeployment")["spec"]["clusterName"], &text);
        }
    }

    #[test]
    fn a_tag_is_refused_or_kept(key in ANY_TEXT, value in ANY_TEXT) {
        let platform = json!({"aws": {"region": "us-east-1", "userTags": {&key: value}}});
        if let Ok(objects) = built(&[cluster(json!({"platform": platform}))]) {
            let secret: Secret = serde_json::from_value(read_back(&objects, "Secret")).unwrap();
            let config = yaml::parse(&secret.text("install-config.yaml").unwrap(), &Origin::whole("install-config")).unwrap();
            prop_assert_eq!(&config[0].to_json()["platform"], &platform);
        }
    }

    #[test]
    fn no_value_in_any_place_panics(
        key in "name|version|platform|workers|controlPlane|networking|install_config|labels|proxy|sshKey|credentials|template",
        inner in "aws|vsphere|platform|replicas|compute|clusterNetwork|serviceNetwork|metadata|failureDomains",
        junk in prop::sample::select(vec![json!(null), json!(""), json!(-1), json!(1e30), json!([]), json!([[]]), json!([{"cidr": 1}]), json!({"": {}}), json!([null, 2])]),
        depth in 0..3,
    ) {
        let value = (0..depth).fold(junk, |value, _| json!({&inner: value}));
        if let Err(findings) = built(&[cluster(json!({key: value}))]) {
            prop_assert!(!findings.is_empty() && findings.iter().all(|finding| finding.origin.is_some()));
        }
    }
}
