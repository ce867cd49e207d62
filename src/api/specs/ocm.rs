//! The kinds of Open Cluster Management, and those that ACM and Submariner add to it.

use serde::Serialize;
use serde_json::Value;

use super::{ByCloud, Ref};
use crate::api::selector::Selector;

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

impl KlusterletAddonConfig {
    pub const ALL_ON: Self = Self {
        application_manager: Switch { enabled: true },
        policy_controller: Switch { enabled: true },
        search_collector: Switch { enabled: true },
        cert_policy_controller: Switch { enabled: true },
    };
}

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
