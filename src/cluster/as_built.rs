//! What a cluster or pool on the hub was built with, whoever built it, in the words of an
//! install-config and without any login.

use serde_json::{Map, Value};

use super::{ClusterId, ClusterKind, Entry, settings::holds_login};
use crate::{
    api::{
        Id, Snapshot,
        core::Secret,
        hive::{ClusterDeployment, ClusterPool, install_config_in},
        kinds, swap_at,
    },
    platform::{self, bare_metal},
    schema::Review,
    yaml::Node,
};

pub const NETWORKING: [&str; 4] = [
    "networkType",
    "machineNetwork",
    "clusterNetwork",
    "serviceNetwork",
];
/// What Hive's own `platform` has just as an install-config has it.
const PLACE: [&str; 4] = [
    "region",
    "baseDomainResourceGroupName",
    "cloudName",
    "cloud",
];
const LOGINS: [&str; 4] = ["user", "username", "password", "pullSecret"];

pub struct AsBuilt {
    /// Its key under `platform`, which may be one that we do not know.
    pub cloud: String,
    pub settings: Value,
    /// Whether Hive's install-config could be read. Other kinds have all in their spec.
    pub is_whole: bool,
    /// Whether a proxy was left out, for the login in its URL.
    pub had_proxy_login: bool,
}

impl ClusterId {
    /// The Secret with its install-config, if Hive installs it.
    pub fn install_config(&self, hub: &Snapshot) -> Option<Id> {
        let (namespace, name) = (&self.namespace, &self.name);
        let reference = match self.kind {
            ClusterKind::Deployment => {
                &hub.get::<ClusterDeployment>(namespace, name)?
                    .spec
                    .provisioning
                    .install_config_secret_ref
            }
            ClusterKind::Pool => {
                &hub.get::<ClusterPool>(namespace, name)?
                    .spec
                    .install_config_secret_template_ref
            }
            _ => return None,
        };
        Some(kinds::SECRET.id(namespace, reference.get()?))
    }
}

impl AsBuilt {
    pub fn of(hub: &Snapshot, id: &ClusterId, spec: &Value) -> Self {
        let mut built = match id.kind {
            ClusterKind::Hosted => Self::hosted(spec),
            ClusterKind::BareMetal => Self::bare_metal(spec),
            _ => Self::of_hive(hub, id, spec),
        };
        drop_logins(&mut built.settings);
        let mut urls = built.settings["proxy"].as_object().into_iter().flatten();
        if urls.any(|(_, url)| holds_login(url)) {
            built.had_proxy_login = swap_at(&mut built.settings, "/proxy", None).is_some();
        }
        built
    }

    /// Brings an install-config to the form that the entry's has: with the installer's own ranges,
    /// and one spelling for each setting of the platform.
    pub fn complete(&mut self, entry: &Entry) {
        let mut config = Node::from_json(&self.settings, &entry.origin);
        let mut ranges = entry.defaults.networking.clone();
        // Neither tells what an older installer chose.
        swap_at(&mut ranges, "/networkType", None);
        if !config.has("networking.machineCIDR") {
            config.default_at(&["networking"], &ranges);
        }
        if let Some(cloud) = &entry.cloud.standalone {
            (cloud.complete)(
                config.map_at(&["platform", &self.cloud]),
                &mut Review::default(),
            );
        }
        self.settings = config.to_json();
    }

    fn new(cloud: &str, platform: Value, mut settings: Map<String, Value>) -> Self {
        settings.insert("platform".into(), Value::from_iter([(cloud, platform)]));
        settings.retain(|_, value| !value.is_null());
        Self {
            cloud: cloud.into(),
            settings: settings.into(),
            is_whole: true,
            had_proxy_login: false,
        }
    }

    fn of_hive(hub: &Snapshot, id: &ClusterId, spec: &Value) -> Self {
        let secret = id
            .install_config(hub)
            .and_then(|it| hub.get::<Secret>(&it.namespace, &it.name));
        let config = secret.and_then(install_config_in);
        let is_whole = config.is_some();
        let mut config = fields_of(config.unwrap_or_default());
        let mut platforms = spec["platform"].as_object().into_iter().flatten();
        let (cloud, own) = platforms
            .next()
            .map_or(("none", &Value::Null), |(name, own)| (name, own));
        let mut platform = fields_of(
            config
                .get("platform")
                .map(|it| it[cloud].clone())
                .unwrap_or_default(),
        );
        for key in PLACE {
            if let Some(value) = own.get(key).filter(|_| !is_whole || key == "region") {
                platform.insert(key.into(), value.clone());
            }
        }
        // Hive puts a pool's domain into the install-config of each of its clusters.
        if id.kind == ClusterKind::Pool || !config.contains_key("baseDomain") {
            config.insert("baseDomain".into(), spec["baseDomain"].clone());
        }
        Self {
            is_whole,
            ..Self::new(cloud, platform.into(), config)
        }
    }

    fn hosted(spec: &Value) -> Self {
        let stated = spec["platform"]["type"].as_str().unwrap_or("none");
        let mut clouds = platform::CLOUDS.into_iter();
        let known = clouds.find(|it| {
            it.hosted
                .as_ref()
                .is_some_and(|it| it.platform_type == stated)
        });
        let cloud = known.map_or(stated, |it| it.name);
        let settings = [
            ("baseDomain".into(), spec["dns"]["baseDomain"].clone()),
            ("networking".into(), networking(&spec["networking"])),
        ];
        Self::new(
            cloud,
            fields_of(spec["platform"][cloud].clone()).into(),
            settings.into_iter().collect(),
        )
    }

    fn bare_metal(spec: &Value) -> Self {
        let overrides =
            serde_json::from_str(spec["installConfigOverrides"].as_str().unwrap_or_default());
        let mut settings = fields_of(overrides.unwrap_or_default());
        for (key, field) in [
            ("baseDomain", "baseDomain"),
            ("proxy", "proxy"),
            ("sshKey", "sshPublicKey"),
        ] {
            settings.insert(key.into(), spec[field].clone());
        }
        settings.insert("networking".into(), networking(spec));
        let keys = [
            ("apiVIPs", "apiVIPs"),
            ("ingressVIPs", "ingressVIPs"),
            ("additionalNTPServers", "additionalNTPSources"),
        ];
        let platform = keys
            .into_iter()
            .filter_map(|(key, field)| Some((key, spec.get(field)?.clone())));
        Self::new(bare_metal::CLOUD.name, platform.collect(), settings)
    }
}

/// Those of a map, and none of anything else.
pub fn fields_of(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

/// HyperShift and SiteConfig write each service range as a map.
fn networking(holder: &Value) -> Value {
    let mut ranges: Value = NETWORKING
        .into_iter()
        .filter_map(|key| Some((key, holder.get(key)?.clone())))
        .collect();
    for range in ranges
        .get_mut("serviceNetwork")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        *range = range.get("cidr").cloned().unwrap_or_default();
    }
    ranges
}

fn drop_logins(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| {
                !LOGINS.iter().any(|it| it.eq_ignore_ascii_case(key)) || value == ""
            });
            // A tag may have any name.
            let settings = fields
                .iter_mut()
                .filter(|(key, _)| !key.to_lowercase().ends_with("tags"));
            settings.for_each(|(_, value)| drop_logins(value));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_logins),
        _ => {}
    }
}
