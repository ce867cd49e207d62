//! Hive's kinds.

use serde::Serialize;
use serde_json::Value;

use super::{ByCloud, KindRef, Ref};
use crate::api::{Labels, duration::Span};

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
