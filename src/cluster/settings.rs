//! What a cluster is built with: an install-config, or the settings of a hosted cluster.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    api::specs::{Fields, to_json},
    platform::{
        Hosted, Standalone, Workers,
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

/// How Hive installs a cluster, or each cluster of a pool.
pub struct Installation {
    pub attempts: u32,
    pub config: InstallConfig,
    pub platform: Box<dyn CloudSettings>,
    pub cloud_name: &'static str,
    pub cloud: &'static Standalone,
}

impl Installation {
    pub fn workers(&self) -> Option<&MachinePool> {
        listed(&self.config.compute).first()
    }

    pub fn architecture(&self) -> &str {
        architecture(self.config.control_plane.as_ref())
    }

    pub fn machines(&self) -> u64 {
        let pools = listed(&self.config.compute)
            .iter()
            .chain(&self.config.control_plane);
        pools.filter_map(|pool| pool.replicas).map(u64::from).sum()
    }

    /// The whole install-config, as the entry states it.
    pub fn document(&self) -> Value {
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
        let mut fixed = self.document();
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
pub(super) fn holds_login(url: &Value) -> bool {
    url.as_str().is_some_and(|url| url.contains('@'))
}

fn architecture(pool: Option<&MachinePool>) -> &str {
    pool.and_then(|pool| stated(&pool.architecture))
        .unwrap_or(DEFAULT_ARCHITECTURE)
}

/// How HyperShift runs a cluster whose control plane is on the hub.
#[derive(Serialize)]
pub struct Hosting {
    pub settings: HostedSettings,
    /// `platform.<name>` of the HostedCluster, which takes it whole.
    pub platform: Fields,
    /// The same of its NodePool.
    pub machine: Fields,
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
}

impl HostedSettings {
    pub fn architecture(&self) -> &str {
        architecture(self.workers.as_ref())
    }

    pub fn is_highly_available(&self) -> bool {
        self.control_plane.as_ref().and_then(|plane| plane.replicas) != Some(1)
    }
}
