//! SiteConfig's ClusterInstance.

use serde::Serialize;
use serde_json::Value;

use super::{Ranges, Ref};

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
