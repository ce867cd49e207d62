//! The kinds of Open Cluster Management, and those that ACM adds to it.

use std::collections::BTreeMap;

use k8s_openapi::{apimachinery::pkg::util::intstr::IntOrString, jiff::Timestamp};
use serde_json::Value;

use super::{
    Condition, Conditions, Labels, Meta, Object,
    hive::Unread,
    kinds, labels,
    release::Version,
    resource::{resources, views},
    selector::Selector,
    specs,
};

pub const AVAILABLE: &str = "ManagedClusterConditionAvailable";
pub const JOINED: &str = "ManagedClusterJoined";
pub const IMPORTED: &str = "ManagedClusterImportSucceeded";
/// The reason of that condition once ACM has tried, and failed.
pub const IMPORT_FAILED: &str = "ManagedClusterImportFailed";
/// ACM imports a cluster with the kubeconfig in the Secret of this name, in the cluster's namespace.
pub const IMPORT_SECRET: &str = "auto-import-secret";
pub const VERSION_CLAIM: &str = "version.openshift.io";
pub const CURATOR_JOB: &str = "clustercurator-job";
/// The set of every cluster that names no other.
pub const DEFAULT_SET: &str = "default";
/// The set of all clusters.
pub const GLOBAL_SET: &str = "global";

resources! {
    ManagedCluster = MANAGED_CLUSTER(ClusterSpec, ClusterStatus);
    ClusterSet = CLUSTER_SET(SetSpec, Unread);
    ClusterSetBinding = CLUSTER_SET_BINDING(BindingSpec, Unread);
    Placement = PLACEMENT(PlacementSpec, PlacementStatus);
    PlacementDecision = PLACEMENT_DECISION(Unread, DecisionStatus);
    PlacementScore = PLACEMENT_SCORE(Unread, ScoreStatus);
    ClusterCurator = CLUSTER_CURATOR(CuratorSpec, OnlyConditions);
    ClusterInfo = CLUSTER_INFO(Unread, InfoStatus);
    ClusterAddOn = CLUSTER_ADDON(Unread, OnlyConditions);
    Broker = BROKER(BrokerSpec, Unread);
    MultiClusterHub = MULTI_CLUSTER_HUB(Unread, HubStatus);
}

views! {
    OnlyConditions { conditions: Conditions }

    ClusterSpec { taints: Vec<Taint> }
    Taint { key: String, value: String, effect: String, time_added: Option<Timestamp> }
    ClusterStatus {
        conditions: Conditions,
        cluster_claims: Vec<Claim>,
        allocatable: BTreeMap<String, Value>,
        capacity: BTreeMap<String, Value>,
        version: KubernetesVersion,
    }
    Claim { name: String, value: String }
    KubernetesVersion { kubernetes: String }

    SetSpec { cluster_selector: SetSelector }
    SetSelector { selector_type: String, label_selector: Option<Selector> }
    BindingSpec { cluster_set: String }

    PlacementSpec {
        cluster_sets: Vec<String>,
        number_of_clusters: Option<usize>,
        predicates: Vec<Predicate>,
        tolerations: Vec<Toleration>,
        prioritizer_policy: PrioritizerPolicy,
        decision_strategy: DecisionStrategy,
    }
    Predicate { required_cluster_selector: ClusterSelector }
    ClusterSelector { label_selector: Selector, claim_selector: Selector, cel_selector: CelSelector }
    CelSelector { cel_expressions: Vec<String> }
    Toleration { key: String, operator: String, value: String, effect: String, toleration_seconds: Option<i64> }
    PrioritizerPolicy { mode: String, configurations: Vec<Prioritizer> }
    Prioritizer { score_coordinate: ScoreCoordinate, weight: Option<i64> }
    ScoreCoordinate { built_in: String, add_on: Option<AddOnScore> }
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    AddOnScore { resource_name: String, score_name: String }
    DecisionStrategy { group_strategy: GroupStrategy }
    GroupStrategy { clusters_per_decision_group: Option<IntOrString>, decision_groups: Vec<NamedGroup> }
    NamedGroup { group_name: String, group_cluster_selector: ClusterSelector }
    PlacementStatus { conditions: Conditions, number_of_selected_clusters: usize }
    DecisionStatus { decisions: Option<Vec<Decided>> }
    Decided { cluster_name: String }
    ScoreStatus { scores: Vec<Score>, valid_until: Option<Timestamp> }
    Score { name: String, value: i64 }

    CuratorSpec { desired_curation: String, upgrade: CuratorUpgrade }
    CuratorUpgrade { desired_update: String, intermediate_update: String, channel: String }

    InfoStatus { distribution_info: Distribution }
    Distribution { ocp: OpenShiftInfo }
    OpenShiftInfo {
        version: String,
        desired_version: String,
        desired: OfferedRelease,
        channel: String,
        available_updates: Vec<String>,
        version_available_updates: Vec<OfferedRelease>,
        upgrade_failed: bool,
    }
    OfferedRelease { version: String, channels: Vec<String> }

    BrokerSpec { globalnet_enabled: bool }

    HubStatus {
        phase: String,
        current_version: String,
        desired_version: String,
        components: BTreeMap<String, Condition>,
        conditions: Conditions,
    }
}

impl ManagedCluster {
    pub fn is_available(&self) -> bool {
        self.status.conditions.is_true(AVAILABLE)
    }

    /// The hub's record of itself.
    /// Why ACM could not install its agent, if that has never joined.
    pub fn import_failure(&self) -> Option<&Condition> {
        let conditions = &self.status.conditions;
        let failure = conditions
            .if_false(IMPORTED)
            .filter(|it| it.reason == IMPORT_FAILED);
        failure.filter(|_| !conditions.is_true(JOINED))
    }

    pub fn is_hub(&self) -> bool {
        self.metadata.label(labels::LOCAL_CLUSTER) == Some("true")
            || self.name() == labels::LOCAL_CLUSTER
    }

    pub fn claims(&self) -> Labels {
        self.status
            .cluster_claims
            .iter()
            .map(|claim| (claim.name.clone(), claim.value.clone()))
            .collect()
    }

    /// The OpenShift version that the cluster itself reports.
    pub fn version(&self) -> Option<Version> {
        let claim = self
            .status
            .cluster_claims
            .iter()
            .find(|claim| claim.name == VERSION_CLAIM);
        claim
            .map(|claim| claim.value.as_str())
            .or(self.metadata.label(labels::OPENSHIFT_VERSION))?
            .parse()
            .ok()
    }
}

impl ClusterSet {
    /// Whether membership is by the set label, and not by a selector.
    pub fn is_exclusive(&self) -> bool {
        self.spec.cluster_selector.selector_type != "LabelSelector"
    }

    pub fn holds(&self, member: &Meta) -> bool {
        match &self.spec.cluster_selector.label_selector {
            _ if self.is_exclusive() => member.cluster_set() == Some(self.name()),
            selector => selector
                .as_ref()
                .is_some_and(|selector| selector.matches(&member.labels)),
        }
    }
}

impl PlacementDecision {
    pub fn clusters(&self) -> impl Iterator<Item = &str> {
        self.status
            .decisions
            .iter()
            .flatten()
            .map(|decision| decision.cluster_name.as_str())
    }

    pub fn is_of(&self, placement: &Meta) -> bool {
        self.metadata.namespace == placement.namespace
            && self.metadata.label(labels::PLACEMENT) == Some(&placement.name)
    }
}

/// How far a curator is with an upgrade to one version.
#[derive(Debug, PartialEq)]
pub enum Curation {
    Running,
    Finished,
    Failed(String),
}

impl ClusterCurator {
    /// `None` unless it was asked for `version`. A result that names another version is that of an
    /// earlier run.
    pub fn curation(&self, version: &str) -> Option<Curation> {
        if self.spec.desired_curation != "upgrade" || self.spec.upgrade.desired_update != version {
            return None;
        }
        let ended = self.status.conditions.if_true(CURATOR_JOB);
        Some(
            match ended.filter(|job| job.message.contains(&format!("Version ({version};"))) {
                None => Curation::Running,
                Some(job) if job.reason == "Job_has_finished" => Curation::Finished,
                Some(job) => Curation::Failed(
                    job.message
                        .split_once("Failed - ")
                        .map_or(&*job.message, |(_, why)| why)
                        .into(),
                ),
            },
        )
    }

    /// Whether its job is at work, on whatever it was asked.
    pub fn is_busy(&self) -> bool {
        self.status.conditions.if_false(CURATOR_JOB).is_some()
    }
}

impl OpenShiftInfo {
    pub fn offered(&self) -> impl Iterator<Item = Version> {
        let detailed = self
            .version_available_updates
            .iter()
            .map(|release| &release.version);
        detailed
            .chain(&self.available_updates)
            .filter_map(|version| version.parse().ok())
    }

    /// The version that it is on its way to.
    pub fn upgrading_to(&self) -> Option<&str> {
        let desired = [&self.desired.version, &self.desired_version]
            .into_iter()
            .find(|version| !version.is_empty())?;
        (!self.version.is_empty() && *desired != self.version).then_some(desired)
    }
}

impl Object {
    pub fn cluster_set(name: &str) -> Self {
        let cluster_selector = specs::SetSelector {
            selector_type: "ExclusiveClusterSetLabel",
        };
        Self::with_spec(
            kinds::CLUSTER_SET.named(name),
            &specs::ClusterSet { cluster_selector },
        )
    }

    pub fn binding(set: &str, namespace: &str) -> Self {
        let id = kinds::CLUSTER_SET_BINDING.id(namespace, set);
        Self::with_spec(id, &specs::ClusterSetBinding { cluster_set: set })
    }
}
