//! What a cluster is built with: an install-config, or the settings of a hosted cluster.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::parts::SecretName;
use crate::{
    api::{
        hive::CHANGEABLE_PLATFORM,
        specs::{Cidr, Fields, NodeNetwork, Ranges, to_json},
        swap_at,
    },
    error::Origin,
    platform::{
        Hosted, Standalone, Workers,
        bare_metal::MASTER,
        settings::{CloudSettings, listed, settings, stated},
    },
};

const DEFAULT_ARCHITECTURE: &str = "amd64";

settings! {
    /// All of an install-config but the settings of its cloud.
    pub struct InstallConfig {
        base_domain: String,
        control_plane: MachinePool,
        /// The workers come first.
        compute: Vec<MachinePool>,
        networking: Networking,
        proxy: Proxy,
        ssh_key: String,
        additional_trust_bundle: String,
    }

    pub struct MachinePool { name: String, replicas: u32, architecture: String }

    pub struct Networking {
        network_type: String,
        machine_network: Vec<Range>,
        cluster_network: Vec<Range>,
        service_network: Vec<String>,
    }

    pub struct Range { cidr: String, host_prefix: u32 }

    pub struct Proxy { http_proxy: String, https_proxy: String, no_proxy: String }
}

impl InstallConfig {
    pub fn architecture(&self) -> &str {
        architecture(self.control_plane.as_ref())
    }

    pub fn machines(&self) -> u64 {
        let pools = listed(&self.compute).iter().chain(&self.control_plane);
        pools.filter_map(|pool| pool.replicas).map(u64::from).sum()
    }

    pub fn mirrors(&self) -> &[Value] {
        let mut lists = ["imageDigestSources", "imageContentSources"]
            .into_iter()
            .filter_map(|key| self.other.get(key)?.as_array());
        lists.find(|it| !it.is_empty()).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn ranges(networking: Option<&Networking>) -> Ranges<'_> {
    let services = networking
        .into_iter()
        .flat_map(|it| listed(&it.service_network));
    Ranges {
        service_network: services.map(|cidr| Cidr { cidr }).collect(),
        rest: to_json(&Networking {
            service_network: None,
            ..networking.cloned().unwrap_or_default()
        }),
    }
}

/// How Hive installs a cluster, or each cluster of a pool.
pub struct Installation {
    pub attempts: u32,
    pub config: InstallConfig,
    pub platform: Box<dyn CloudSettings>,
    pub cloud_name: &'static str,
    pub cloud: &'static Standalone,
}

impl Installation {
    /// The install-config, without the settings that Hive reads from its own objects.
    pub fn document(&self) -> Value {
        let mut document = self.as_stated();
        let own = [
            ("", self.cloud.hives_own),
            ("/compute/0", self.cloud.pools.hives_own),
        ];
        for (place, keys) in own {
            for key in keys {
                swap_at(
                    &mut document,
                    &format!("{place}/platform/{}/{key}", self.cloud_name),
                    None,
                );
            }
        }
        document
    }

    /// Whether the workers state a setting that only a MachinePool has.
    pub fn workers_need_a_pool(&self) -> bool {
        let stated = self.platform.workers();
        self.cloud
            .pools
            .hives_own
            .iter()
            .any(|key| stated.get(key).is_some())
    }

    pub fn as_stated(&self) -> Value {
        let mut document = to_json(&self.config);
        document["platform"] = self.under_cloud(self.platform.platform());
        if let Some(workers) = workers_in(&mut document) {
            workers.insert("platform".into(), self.under_cloud(self.platform.workers()));
        }
        document
    }

    fn under_cloud(&self, settings: Value) -> Value {
        Value::from_iter([(self.cloud_name, settings)])
    }

    /// The maps of its `document` that take the cloud's `user` and `password`.
    pub fn logins_in<'a>(&self, document: &'a mut Value) -> Vec<&'a mut Fields> {
        let Some(key) = self.cloud.login.in_install_config else {
            return Vec::new();
        };
        match document.pointer_mut(&format!("/platform/{}/{key}", self.cloud_name)) {
            Some(Value::Array(items)) => {
                items.iter_mut().filter_map(Value::as_object_mut).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The install-config without what may change later: logins, and the worker count if a
    /// MachinePool `scales` it.
    pub fn fixed_settings(&self, scales: bool) -> Value {
        let mut fixed = self.as_stated();
        for pointer in CHANGEABLE_PLATFORM {
            swap_at(&mut fixed["platform"], pointer, None);
        }
        if scales && let Some(workers) = workers_in(&mut fixed) {
            workers.insert("replicas".into(), Value::Null);
        }
        for login in self.logins_in(&mut fixed) {
            login.remove("user");
            login.remove("password");
        }
        if let Some(Value::Object(proxy)) = fixed.get_mut("proxy") {
            proxy.retain(|_, url| !holds_login(url));
        }
        fixed
    }
}

fn workers_in(document: &mut Value) -> Option<&mut Fields> {
    document.get_mut("compute")?.get_mut(0)?.as_object_mut()
}

/// Whether a proxy's URL has a user or password in it.
pub fn holds_login(url: &Value) -> bool {
    url.as_str().is_some_and(|url| url.contains('@'))
}

fn architecture(pool: Option<&MachinePool>) -> &str {
    pool.and_then(|pool| stated(&pool.architecture))
        .unwrap_or(DEFAULT_ARCHITECTURE)
}

/// How SiteConfig installs a cluster on machines of one's own.
pub struct BareMetal {
    /// What it has beside its typed fields is laid over the assisted installer's own.
    pub config: InstallConfig,
    pub hosts: Vec<Host>,
    pub api_addresses: Vec<String>,
    pub ingress_addresses: Vec<String>,
    pub time_servers: Vec<String>,
}

pub struct Host {
    pub name: String,
    pub origin: Origin,
    pub role: &'static str,
    pub bmc_address: String,
    pub bmc_origin: Origin,
    pub login: SecretName,
    pub boot_mac_address: String,
    /// Those of all its interfaces, in lower case, each with its line.
    pub mac_addresses: Vec<(String, Origin)>,
    pub boot_mode: Option<String>,
    pub root_device_hints: Option<Value>,
    pub network: Option<NodeNetwork>,
}

impl BareMetal {
    pub fn is_single_node(&self) -> bool {
        self.hosts.iter().filter(|host| host.role == MASTER).count() == 1
    }

    /// All but what follows from its hosts.
    pub fn fixed_settings(&self) -> Value {
        let mut fixed = to_json(&InstallConfig {
            compute: None,
            control_plane: None,
            ..self.config.clone()
        });
        fixed["platform"] = to_json(&[
            &self.api_addresses,
            &self.ingress_addresses,
            &self.time_servers,
        ]);
        fixed
    }
}

/// How HyperShift runs a cluster whose control plane is on the hub.
#[derive(Serialize)]
pub struct Hosting {
    pub settings: HostedSettings,
    /// `platform.<name>` of the HostedCluster, which takes it whole.
    pub platform: Value,
    /// The same of its NodePool.
    pub machine: Value,
    #[serde(skip)]
    pub cloud: &'static Hosted,
}

impl Hosting {
    pub fn agent_namespace(&self) -> Option<&str> {
        match self.cloud.workers {
            Workers::OnAgents(key) => self.platform.get(key)?.as_str(),
            Workers::InCloud | Workers::OnHub => None,
        }
    }

    pub fn region(&self) -> Option<&str> {
        let region = self.platform.get(self.cloud.region_key?)?.as_str();
        region.filter(|region| !region.is_empty())
    }
}

/// The settings of a hosted cluster that are the same on every platform.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostedSettings {
    pub base_domain: Option<String>,
    pub control_plane: Option<MachinePool>,
    pub workers: Option<MachinePool>,
    pub networking: Option<Networking>,
    pub ssh_key: Option<String>,
    pub fips: Option<bool>,
    #[serde(rename = "infraID")]
    pub infra_id: Option<String>,
    #[serde(rename = "issuerURL")]
    pub issuer_url: Option<String>,
    pub dns: Option<Fields>,
    pub service_account_signing_key: Option<Fields>,
    pub api_server_address: Option<String>,
    pub channel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_trust_bundle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_digest_sources: Option<Vec<Value>>,
}

impl HostedSettings {
    pub fn architecture(&self) -> &str {
        architecture(self.workers.as_ref())
    }

    pub fn is_highly_available(&self) -> bool {
        self.control_plane.as_ref().and_then(|plane| plane.replicas) != Some(1)
    }
}
