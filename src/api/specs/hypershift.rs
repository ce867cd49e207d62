//! HyperShift's kinds.

use serde::Serialize;
use serde_json::Value;

use super::{ByCloud, Fields, Ref, Taint};
use crate::api::{Labels, Scale};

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
