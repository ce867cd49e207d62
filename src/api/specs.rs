//! The `spec` of each kind that we write. The views beside this file are for reading.
//!
//! An object's text is hashed into an annotation, so a field that appears or goes rewrites it on
//! every hub.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    Labels, Scale,
    duration::Span,
    object::{Id, Object},
    selector::Selector,
};

/// Settings by their key, as they were stated.
pub type Fields = Map<String, Value>;

/// One of our own structs as JSON. Their keys are all text, so this cannot fail.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

impl Object {
    pub fn with_spec(id: Id, spec: &impl Serialize) -> Self {
        let mut object = Self::new(id, Value::Null);
        object.set(&["spec"], to_json(spec));
        object
    }
}

/// Declares structs that are only written, with their keys in camel case.
macro_rules! specs {
    ($($item:item)*) => {$(
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// A map of one key, the name of a platform.
pub type ByCloud<T> = BTreeMap<&'static str, T>;

specs! {
    pub struct Ref {
        pub name: String,
    }

    pub struct KindRef<'a> {
        pub kind: &'a str,
        pub name: &'a str,
    }
}

impl Ref {
    pub fn to(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

// Hive.
specs! {
    /// What a ClusterDeployment and a ClusterPool share.
    pub struct HiveCluster<'a> {
        pub base_domain: &'a str,
        pub platform: ByCloud<HivePlatform>,
        pub pull_secret_ref: Ref,
        pub install_attempts_limit: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub hibernate_after: Option<Span>,
    }

    pub struct HivePlatform {
        #[serde(flatten)]
        pub settings: Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub credentials_secret_ref: Option<Ref>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub certificates_secret_ref: Option<Ref>,
    }

    pub struct ClusterDeployment<'a> {
        #[serde(flatten)]
        pub cluster: HiveCluster<'a>,
        pub cluster_name: &'a str,
        pub provisioning: Provisioning,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bound_service_account_signing_key_secret_ref: Option<Ref>,
    }

    pub struct Provisioning {
        pub install_config_secret_ref: Ref,
        pub image_set_ref: Ref,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ssh_private_key_secret_ref: Option<Ref>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub manifests_secret_ref: Option<Ref>,
    }

    pub struct MachinePool<'a> {
        pub cluster_deployment_ref: Ref,
        pub name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub replicas: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub autoscaling: Option<Autoscaling>,
        #[serde(skip_serializing_if = "Labels::is_empty")]
        pub labels: &'a Labels,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        pub taints: &'a [Taint],
        pub platform: ByCloud<Value>,
    }

    pub struct Autoscaling {
        pub min_replicas: u32,
        pub max_replicas: u32,
    }

    pub struct Taint {
        pub key: String,
        #[serde(skip_serializing_if = "String::is_empty")]
        pub value: String,
        pub effect: String,
    }

    pub struct ClusterPool<'a> {
        #[serde(flatten)]
        pub cluster: HiveCluster<'a>,
        pub image_set_ref: Ref,
        pub install_config_secret_template_ref: Ref,
        pub skip_machine_pools: bool,
        pub size: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub running_count: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub max_size: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub max_concurrent: Option<u32>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub inventory: Vec<KindRef<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub claim_lifetime: Option<ClaimLifetime>,
    }

    pub struct ClaimLifetime {
        pub default: Span,
    }

    pub struct ClusterClaim<'a> {
        pub cluster_pool_name: &'a str,
    }

    pub struct ClusterImageSet<'a> {
        pub release_image: &'a str,
    }
}

// HyperShift.
specs! {
    pub struct HostedCluster<'a> {
        pub release: ReleaseImage<'a>,
        pub pull_secret: Ref,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ssh_key: Option<Ref>,
        pub platform: HostedPlatform<'a>,
        pub networking: Ranges<'a>,
        pub services: Vec<Service<'a>>,
        pub controller_availability_policy: Availability,
        #[serde(rename = "infraID")]
        pub infra_id: &'a str,
        #[serde(rename = "issuerURL", skip_serializing_if = "Option::is_none")]
        pub issuer_url: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub dns: Option<Dns<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub service_account_signing_key: Option<&'a Fields>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub channel: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fips: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub additional_trust_bundle: Option<Ref>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        pub image_content_sources: &'a [Value],
    }

    pub struct ReleaseImage<'a> {
        pub image: &'a str,
    }

    pub struct HostedPlatform<'a> {
        pub r#type: &'a str,
        #[serde(flatten)]
        pub settings: ByCloud<&'a Value>,
    }

    /// A cluster's networks, as HyperShift and SiteConfig take them.
    pub struct Ranges<'a> {
        pub service_network: Vec<Cidr<'a>>,
        /// The rest is spelt as in an install-config.
        #[serde(flatten)]
        pub rest: Value,
    }

    pub struct Cidr<'a> {
        pub cidr: &'a str,
    }

    pub struct Service<'a> {
        pub service: &'a str,
        pub service_publishing_strategy: Publishing<'a>,
    }

    pub struct Dns<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub base_domain: Option<&'a str>,
        #[serde(flatten)]
        pub zones: Option<&'a Fields>,
    }

    pub struct NodePool<'a> {
        pub cluster_name: &'a str,
        pub release: ReleaseImage<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub replicas: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub auto_scaling: Option<Scale>,
        #[serde(skip_serializing_if = "Labels::is_empty")]
        pub node_labels: &'a Labels,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        pub taints: &'a [Taint],
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub config: Vec<Ref>,
        pub arch: &'a str,
        pub management: NodeManagement<'a>,
        pub platform: HostedPlatform<'a>,
    }

    pub struct NodeManagement<'a> {
        pub upgrade_type: &'a str,
    }

    pub struct NodePort<'a> {
        pub address: &'a str,
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Publishing<'a> {
    LoadBalancer,
    NodePort { node_port: NodePort<'a> },
    Route,
}

#[derive(Serialize)]
pub enum Availability {
    HighlyAvailable,
    SingleReplica,
}

// SiteConfig.
specs! {
    pub struct ClusterInstance<'a> {
        pub cluster_name: &'a str,
        pub base_domain: &'a str,
        pub cluster_image_set_name_ref: &'a str,
        pub pull_secret_ref: Ref,
        pub cluster_type: &'a str,
        pub cpu_architecture: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ssh_public_key: Option<String>,
        #[serde(skip_serializing_if = "<[_]>::is_empty", rename = "apiVIPs")]
        pub api_vips: &'a [String],
        #[serde(skip_serializing_if = "<[_]>::is_empty", rename = "ingressVIPs")]
        pub ingress_vips: &'a [String],
        #[serde(skip_serializing_if = "<[_]>::is_empty", rename = "additionalNTPSources")]
        pub time_servers: &'a [String],
        #[serde(flatten)]
        pub networking: Ranges<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub proxy: Option<Value>,
        /// JSON, which the assisted installer lays over its own install-config.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub install_config_overrides: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub extra_manifests_refs: Vec<Ref>,
        pub suppressed_manifests: [&'a str; 2],
        pub template_refs: [PlacedRef<'a>; 1],
        pub nodes: Vec<InstanceNode<'a>>,
    }

    pub struct InstanceNode<'a> {
        pub host_name: &'a str,
        pub role: &'a str,
        pub bmc_address: &'a str,
        pub bmc_credentials_name: Ref,
        #[serde(rename = "bootMACAddress")]
        pub boot_mac_address: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub boot_mode: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub root_device_hints: Option<&'a Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub node_network: Option<&'a NodeNetwork>,
        pub template_refs: [PlacedRef<'a>; 1],
    }

    pub struct NodeNetwork {
        /// In NMState's format.
        pub config: Value,
        pub interfaces: Vec<Interface>,
    }

    pub struct Interface {
        pub name: String,
        pub mac_address: String,
    }

    pub struct PlacedRef<'a> {
        pub namespace: &'a str,
        pub name: &'a str,
    }
}

// Open Cluster Management, and what ACM adds to it.
specs! {
    pub struct ManagedCluster {
        pub hub_accepts_client: bool,
    }

    pub struct KlusterletAddonConfig {
        pub application_manager: Switch,
        pub policy_controller: Switch,
        pub search_collector: Switch,
        pub cert_policy_controller: Switch,
    }

    pub struct Switch {
        pub enabled: bool,
    }

    pub struct ClusterSet {
        pub cluster_selector: SetSelector,
    }

    pub struct SetSelector {
        pub selector_type: &'static str,
    }

    pub struct ClusterSetBinding<'a> {
        pub cluster_set: &'a str,
    }

    pub struct Placement<'a> {
        pub cluster_sets: Vec<&'a str>,
        pub predicates: Vec<Predicate<'a>>,
        pub tolerations: Vec<Toleration<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub decision_strategy: Option<&'a Value>,
    }

    pub struct Predicate<'a> {
        pub required_cluster_selector: ClusterSelector<'a>,
    }

    pub struct ClusterSelector<'a> {
        pub label_selector: &'a Selector,
    }

    pub struct Toleration<'a> {
        pub key: &'a str,
        pub operator: &'a str,
    }

    pub struct GitOpsCluster<'a> {
        pub argo_server: ArgoServer<'a>,
        pub placement_ref: TypedRef<'a>,
    }

    pub struct ArgoServer<'a> {
        pub argo_namespace: &'a str,
    }

    pub struct TypedRef<'a> {
        pub api_version: String,
        pub kind: &'a str,
        pub name: &'a str,
    }

    pub struct ClusterAddOn<'a> {
        pub install_namespace: &'a str,
    }
}

// Submariner.
specs! {
    pub struct Broker {
        pub globalnet_enabled: bool,
    }

    pub struct SubmarinerConfig<'a> {
        pub gateway_config: GatewayConfig<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub credentials_secret: Option<Ref>,
    }

    pub struct GatewayConfig<'a> {
        pub gateways: u32,
        #[serde(flatten)]
        pub machine: ByCloud<GatewayMachine<'a>>,
    }

    pub struct GatewayMachine<'a> {
        pub instance_type: &'a str,
    }
}

// External Secrets.
specs! {
    pub struct ExternalSecret<'a> {
        pub refresh_interval: &'a str,
        pub secret_store_ref: KindRef<'a>,
        pub data: Vec<StoredValue<'a>>,
        pub target: SecretTarget<'a>,
    }

    pub struct StoredValue<'a> {
        pub secret_key: String,
        pub remote_ref: RemoteRef<'a>,
    }

    pub struct RemoteRef<'a> {
        pub key: &'a str,
        pub property: &'a str,
    }

    pub struct SecretTarget<'a> {
        pub name: &'a str,
        pub creation_policy: &'a str,
        pub template: SecretTemplate<'a>,
    }

    pub struct SecretTemplate<'a> {
        pub r#type: &'a str,
        pub data: BTreeMap<&'a str, String>,
    }
}

// Kubernetes.
specs! {
    pub struct PolicyRule<'a> {
        pub api_groups: &'a [&'a str],
        pub resources: &'a [&'a str],
        pub verbs: &'a [&'a str],
    }
}

impl KlusterletAddonConfig {
    pub const ALL_ON: Self = Self {
        application_manager: Switch { enabled: true },
        policy_controller: Switch { enabled: true },
        search_collector: Switch { enabled: true },
        cert_policy_controller: Switch { enabled: true },
    };
}
