//! Kinds of object. Those named here need no discovery.

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
};

/// Two versions of one kind are equal, since they name the same objects.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
}

impl Kind {
    /// A kind met in the input or on the hub. A run meets few, so their names may live as long as
    /// it does.
    pub fn new(api_version: &str, name: &str, plural: &str, namespaced: bool) -> Self {
        let (group, version) = split(api_version);
        let [group, version, name, plural] =
            [group, version, name, plural].map(|text| &*text.to_owned().leak());
        Self {
            group,
            version,
            name,
            plural,
            namespaced,
        }
    }

    pub fn known(api_version: &str, name: &str) -> Option<Self> {
        KNOWN
            .iter()
            .copied()
            .find(|kind| kind.is(api_version, name))
    }

    pub fn is(&self, api_version: &str, name: &str) -> bool {
        self.name == name && (self.group, self.version) == split(api_version)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.into()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    /// As kubectl and RBAC spell it: `clusterpools.hive.openshift.io`.
    pub fn resource(&self) -> String {
        if self.group.is_empty() {
            self.plural.into()
        } else {
            format!("{}.{}", self.plural, self.group)
        }
    }

    /// The version that some hubs still serve in place of this one.
    pub fn older(self) -> Option<Self> {
        let older = Self {
            version: "v1beta1",
            ..self
        };
        (self == EXTERNAL_SECRET && self.version != older.version).then_some(older)
    }

    /// Whether most hubs lack it, so that most users were never given a right to it.
    pub fn is_optional(self) -> bool {
        self == CLUSTER_INSTANCE || self == GITOPS_CLUSTER
    }

    /// ACM's copy of the kind, which lists only what the user may see.
    pub fn filtered(self) -> Option<Self> {
        let copies = [VISIBLE_CLUSTER, VISIBLE_CLUSTER_SET];
        copies.into_iter().find(|copy| copy.name == self.name)
    }

    fn key(&self) -> (&str, &str) {
        (self.name, self.group)
    }
}

/// The group and the version of an `apiVersion`.
pub fn split(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Kind {}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

const NAMESPACED: bool = true;
const CLUSTER: bool = false;

pub const OURS: &str = "acm-provision.io";
pub const HIVE: &str = "hive.openshift.io";
pub const OCM: &str = "cluster.open-cluster-management.io";
const RBAC: &str = "rbac.authorization.k8s.io";
const HYPERSHIFT: &str = "hypershift.openshift.io";
const OLM: &str = "operators.coreos.com";
const ESO: &str = "external-secrets.io";

macro_rules! kinds {
    ($($constant:ident = $group:expr, $version:expr, $name:expr, $plural:expr, $scope:expr;)*) => {
        $(pub const $constant: Kind =
            Kind { group: $group, version: $version, name: $name, plural: $plural, namespaced: $scope };)*
        pub const KNOWN: &[Kind] = &[$($constant),*];
    };
}

kinds! {
    NAMESPACE = "", "v1", "Namespace", "namespaces", CLUSTER;
    JOB = "batch", "v1", "Job", "jobs", NAMESPACED;
    NODE = "", "v1", "Node", "nodes", CLUSTER;
    SECRET = "", "v1", "Secret", "secrets", NAMESPACED;
    CONFIG_MAP = "", "v1", "ConfigMap", "configmaps", NAMESPACED;
    SERVICE_ACCOUNT = "", "v1", "ServiceAccount", "serviceaccounts", NAMESPACED;
    POD = "", "v1", "Pod", "pods", NAMESPACED;
    ROLE = RBAC, "v1", "Role", "roles", NAMESPACED;
    ROLE_BINDING = RBAC, "v1", "RoleBinding", "rolebindings", NAMESPACED;
    CLUSTER_ROLE = RBAC, "v1", "ClusterRole", "clusterroles", CLUSTER;
    CLUSTER_ROLE_BINDING = RBAC, "v1", "ClusterRoleBinding", "clusterrolebindings", CLUSTER;
    CRD = "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", CLUSTER;
    LEASE = "coordination.k8s.io", "v1", "Lease", "leases", NAMESPACED;
    PRIORITY_CLASS = "scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses", CLUSTER;
    RUNTIME_CLASS = "node.k8s.io", "v1", "RuntimeClass", "runtimeclasses", CLUSTER;
    ACCESS_REVIEW = "authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", CLUSTER;
    RULES_REVIEW = "authorization.k8s.io", "v1", "SelfSubjectRulesReview", "selfsubjectrulesreviews", CLUSTER;
    VALIDATING_WEBHOOK = "admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", CLUSTER;
    ADMISSION_POLICY = "admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", CLUSTER;
    ADMISSION_BINDING = "admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", CLUSTER;

    CLUSTER_DEPLOYMENT = HIVE, "v1", "ClusterDeployment", "clusterdeployments", NAMESPACED;
    CLUSTER_PROVISION = HIVE, "v1", "ClusterProvision", "clusterprovisions", NAMESPACED;
    CLUSTER_POOL = HIVE, "v1", "ClusterPool", "clusterpools", NAMESPACED;
    CLUSTER_CLAIM = HIVE, "v1", "ClusterClaim", "clusterclaims", NAMESPACED;
    CLUSTER_IMAGE_SET = HIVE, "v1", "ClusterImageSet", "clusterimagesets", CLUSTER;
    CUSTOMIZATION = HIVE, "v1", "ClusterDeploymentCustomization", "clusterdeploymentcustomizations", NAMESPACED;
    MACHINE_POOL = HIVE, "v1", "MachinePool", "machinepools", NAMESPACED;
    CLUSTER_INSTANCE = "siteconfig.open-cluster-management.io", "v1alpha1", "ClusterInstance", "clusterinstances", NAMESPACED;
    BARE_METAL_HOST = "metal3.io", "v1alpha1", "BareMetalHost", "baremetalhosts", NAMESPACED;
    AGENT = "agent-install.openshift.io", "v1beta1", "Agent", "agents", NAMESPACED;
    HOSTED_CLUSTER = HYPERSHIFT, "v1beta1", "HostedCluster", "hostedclusters", NAMESPACED;
    NODE_POOL = HYPERSHIFT, "v1beta1", "NodePool", "nodepools", NAMESPACED;

    MANAGED_CLUSTER = OCM, "v1", "ManagedCluster", "managedclusters", CLUSTER;
    CLUSTER_SET = OCM, "v1beta2", "ManagedClusterSet", "managedclustersets", CLUSTER;
    CLUSTER_SET_BINDING = OCM, "v1beta2", "ManagedClusterSetBinding", "managedclustersetbindings", NAMESPACED;
    PLACEMENT = OCM, "v1beta1", "Placement", "placements", NAMESPACED;
    PLACEMENT_DECISION = OCM, "v1beta1", "PlacementDecision", "placementdecisions", NAMESPACED;
    PLACEMENT_SCORE = OCM, "v1alpha1", "AddOnPlacementScore", "addonplacementscores", NAMESPACED;
    CLUSTER_CURATOR = OCM, "v1beta1", "ClusterCurator", "clustercurators", NAMESPACED;
    CLUSTER_INFO = "internal.open-cluster-management.io", "v1beta1", "ManagedClusterInfo", "managedclusterinfos", NAMESPACED;
    KLUSTERLET_ADDON_CONFIG = "agent.open-cluster-management.io", "v1", "KlusterletAddonConfig", "klusterletaddonconfigs", NAMESPACED;
    CLUSTER_ADDON = "addon.open-cluster-management.io", "v1alpha1", "ManagedClusterAddOn", "managedclusteraddons", NAMESPACED;
    SUBMARINER_CONFIG = "submarineraddon.open-cluster-management.io", "v1alpha1", "SubmarinerConfig", "submarinerconfigs", NAMESPACED;
    BROKER = "submariner.io", "v1alpha1", "Broker", "brokers", NAMESPACED;
    VISIBLE_CLUSTER_SET = "clusterview.open-cluster-management.io", "v1alpha1", "ManagedClusterSet", "managedclustersets", CLUSTER;
    VISIBLE_CLUSTER = "clusterview.open-cluster-management.io", "v1", "ManagedCluster", "managedclusters", CLUSTER;

    MULTI_CLUSTER_HUB = "operator.open-cluster-management.io", "v1", "MultiClusterHub", "multiclusterhubs", NAMESPACED;
    SUBSCRIPTION = OLM, "v1alpha1", "Subscription", "subscriptions", NAMESPACED;
    OPERATOR_GROUP = OLM, "v1", "OperatorGroup", "operatorgroups", NAMESPACED;
    OPENSHIFT_VERSION = "config.openshift.io", "v1", "ClusterVersion", "clusterversions", CLUSTER;
    OPENSHIFT_NETWORK = "config.openshift.io", "v1", "Network", "networks", CLUSTER;
    GITOPS_CLUSTER = "apps.open-cluster-management.io", "v1beta1", "GitOpsCluster", "gitopsclusters", NAMESPACED;
    POLICY = "policy.open-cluster-management.io", "v1", "Policy", "policies", NAMESPACED;
    ARGO_APPLICATION = "argoproj.io", "v1alpha1", "Application", "applications", NAMESPACED;
    EXTERNAL_SECRET = ESO, "v1", "ExternalSecret", "externalsecrets", NAMESPACED;
    SECRET_STORE = ESO, "v1", "SecretStore", "secretstores", NAMESPACED;
    CLUSTER_SECRET_STORE = ESO, "v1", "ClusterSecretStore", "clustersecretstores", CLUSTER;

    CLUSTER_TEMPLATE = OURS, "v1alpha1", "ClusterTemplate", "clustertemplates", NAMESPACED;
    TEMPLATE_CHAIN = OURS, "v1alpha1", "ClusterTemplateChain", "clustertemplatechains", NAMESPACED;
    TEMPLATE_MANAGEMENT = OURS, "v1alpha1", "TemplateManagement", "templatemanagements", CLUSTER;
}
