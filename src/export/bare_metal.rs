//! A cluster on bare metal as an entry.

use serde_json::Value;

use super::{
    draft::{Draft, Found, TO_REBUILD, forget},
    hive::put_settings,
    tree::{drop_zeros, empty, is_blank, put, take, under},
};
use crate::{
    api::{kinds, labels},
    cluster::as_built::{AsBuilt, NETWORKING},
    plan::fleet::digests::Digests,
    platform::defaults::table,
};

/// What the CRD fills in.
const USUAL: &str = "{cpuPartitioningMode: None, diskEncryption: {type: none}}";

pub fn cluster(found: &Found, built: AsBuilt, mut spec: Value, draft: &mut Draft) {
    let mut settings = found.stated(built, draft);
    // SiteConfig got it without its line's end.
    if let (Some(first), Some(key)) = (found.first_entry(), settings["sshKey"].as_str())
        && !Digests::of(&settings)
            .shared_with(&first)
            .contains("sshKey")
    {
        settings["sshKey"] = format!("{key}\n").into();
    }
    drop_zeros(&mut settings);
    let nodes = take(&mut spec, "/nodes")
        .as_array()
        .cloned()
        .unwrap_or_default();
    settings["platform"][found.cloud.name]["hosts"] =
        nodes.into_iter().map(|node| host(found, node)).collect();
    if take(&mut spec, "/cpuArchitecture") == "aarch64" {
        settings["controlPlane"] = under("architecture", "arm64".into());
    }
    put_settings(found, settings, draft);
    if !is_blank(&take(&mut spec, "/extraManifestsRefs")) {
        draft.notice(
            "was installed with manifests, which are left out",
            TO_REBUILD,
        );
    }
    for field in NETWORKING {
        take(&mut spec, &format!("/{field}"));
    }
    forget(
        &mut spec,
        &[
            "/clusterName",
            "/baseDomain",
            "/clusterType",
            "/clusterImageSetNameRef",
            "/pullSecretRef",
            "/suppressedManifests",
            "/templateRefs",
            "/installConfigOverrides",
            "/sshPublicKey",
            "/proxy",
            "/apiVIPs",
            "/ingressVIPs",
            "/additionalNTPSources",
        ],
    );
    draft.patch_rest(kinds::CLUSTER_INSTANCE, spec, &table(USUAL));
}

fn host(found: &Found, mut node: Value) -> Value {
    let mut host = empty();
    for (key, field) in [
        ("name", "hostName"),
        ("role", "role"),
        ("bootMACAddress", "bootMACAddress"),
        ("rootDeviceHints", "rootDeviceHints"),
    ] {
        put(&mut host, key, node[field].take());
    }
    if node["bootMode"] != "UEFI" || found.is_own() {
        put(&mut host, "bootMode", node["bootMode"].take());
    }
    let login = kinds::SECRET.id(
        &found.id.namespace,
        node["bmcCredentialsName"]["name"]
            .as_str()
            .unwrap_or_default(),
    );
    let source = found
        .hub
        .live(&login)
        .and_then(|it| it.meta.annotation(labels::CREDENTIAL));
    host["bmc"] = Value::from_iter([
        ("address", node["bmcAddress"].take()),
        (
            "credentials",
            source.map_or(login.path(), Into::into).into(),
        ),
    ]);
    let network = network(&node["nodeNetwork"], &host["bootMACAddress"]);
    put(&mut host, "networkConfig", network);
    host
}

/// SiteConfig lists the cards' MAC addresses beside the config, and an entry has them in it.
fn network(stated: &Value, boot: &Value) -> Value {
    let (mut config, cards) = (
        stated["config"].clone(),
        stated["interfaces"]
            .as_array()
            .map_or(&[][..], Vec::as_slice),
    );
    let is_plain = matches!(cards, [only] if only["macAddress"] == *boot);
    for interface in config
        .get_mut("interfaces")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let card = cards.iter().find(|it| it["name"] == interface["name"]);
        if let Some(card) = card
            .filter(|_| !is_plain && interface.is_object() && interface["mac-address"].is_null())
        {
            interface["mac-address"] = card["macAddress"].clone();
        }
    }
    config
}
