//! Label and annotation keys. Ours are stored on users' hubs, so none may change its meaning.

/// Label: we created or adopted the object.
pub const MANAGED: &str = "acm-provision.io/managed";
/// Label: the named fleet that owns the object.
pub const FLEET: &str = "acm-provision.io/fleet";
/// Label: the group of the values file that `apply` made the object for.
pub const GROUP: &str = "acm-provision.io/group";
/// Label: the cluster or pool that the object belongs to.
pub const ENTRY: &str = "acm-provision.io/entry";
/// Label: the MachinePool or NodePool stands for the one of its entry's `machinePools` with this name.
pub const MACHINE_POOL: &str = "acm-provision.io/machine-pool";
/// Annotation: the ConfigMap holds install manifests, which are shown no more than a Secret's values.
pub const CONFIDENTIAL: &str = "acm-provision.io/confidential";
/// Label: the object is a copy that an access rule brought.
pub const DISTRIBUTED: &str = "acm-provision.io/distributed";
/// Label: the ConfigMap is the record of a rollout.
pub const ROLLOUT: &str = "acm-provision.io/rollout";
/// Annotation on a rollout's record: the run that wrote it last.
pub const RUN: &str = "acm-provision.io/run";
/// Label: the run of `e2e` that made the cluster, and that deletes it.
pub const E2E_RUN: &str = "e2e.acm-provision.io/run";
/// Label: the ClusterRoleBinding shares this cluster set.
pub const GRANT: &str = "acm-provision.io/grant";

/// Annotation: the SHA-256 of what we last applied from a values file or a command.
pub const FLEET_HASH: &str = "acm-provision.io/sha256";
/// Annotation: the SHA-256 of what we last applied from a manifest.
pub const MANIFEST_HASH: &str = "acm-provision.io/manifest-sha256";
/// Before a Job's name, an annotation of its namespace: the digest of the manifest that succeeded.
pub const FINISHED_JOB: &str = "finished-job.acm-provision.io/";
/// Starts either hash on an object that is not ours.
pub const SHARED: &str = "shared:";
/// Annotation on a Secret: the `NAMESPACE/NAME` of the credential that it is a copy of. On a pool's
/// cluster: that credential, or the place in the store, from which its login came.
pub const CREDENTIAL: &str = "acm-provision.io/credential";
/// Annotation: the version that the first apply picked.
pub const VERSION: &str = "acm-provision.io/version";
/// Annotation: the `NAMESPACE/NAME` of the template that the cluster was created from.
pub const FIRST_TEMPLATE: &str = "acm-provision.io/first-template";
/// Annotation on a ManagedCluster: the `NAMESPACE/NAME` of the template that it was last upgraded
/// to.
pub const TEMPLATE: &str = "acm-provision.io/template";
/// Annotation: digests of the install-config's sections at install time.
pub const INSTALLED_WITH: &str = "acm-provision.io/installed-with";
/// Annotation: the built-in defaults that a cluster or pool was made with, unless they are the
/// first release's.
pub const DEFAULTS: &str = "acm-provision.io/defaults";
/// Annotation: digests of the fields that adoption left as they were, until their lines change.
pub const ADOPTED: &str = "acm-provision.io/adopted";
/// Label on a ManagedCluster that is among `importedClusters`: that file's fleet, or empty.
pub const LISTED_BY: &str = "acm-provision.io/listed-by";
/// Annotation beside it: the keys of the labels that the file gave it, with commas between.
pub const LISTED_LABELS: &str = "acm-provision.io/listed-labels";
/// Annotation: while it is "true", no `apply` gives the cluster a ManagedCluster.
pub const DETACHED: &str = "acm-provision.io/detached";
/// Annotation on a ManagedCluster: the API server from which `cluster import` brought it.
pub const IMPORTED_FROM: &str = "acm-provision.io/imported-from";

pub const CLUSTER_SET: &str = "cluster.open-cluster-management.io/clusterset";
pub const PLACEMENT: &str = "cluster.open-cluster-management.io/placement";
pub const DECISION_GROUP_NAME: &str = "cluster.open-cluster-management.io/decision-group-name";
pub const DECISION_GROUP_INDEX: &str = "cluster.open-cluster-management.io/decision-group-index";
pub const CREDENTIALS: &str = "cluster.open-cluster-management.io/credentials";
pub const CREDENTIAL_TYPE: &str = "cluster.open-cluster-management.io/type";
pub const UNREACHABLE: &str = "cluster.open-cluster-management.io/unreachable";
pub const UNAVAILABLE: &str = "cluster.open-cluster-management.io/unavailable";
pub const CREATE_MANAGED_CLUSTER: &str = "cluster.open-cluster-management.io/createmanagedcluster";
pub const HOSTING_CLUSTER: &str = "import.open-cluster-management.io/hosting-cluster-name";
pub const DEPLOY_MODE: &str = "import.open-cluster-management.io/klusterlet-deploy-mode";
pub const CREATED_VIA: &str = "open-cluster-management/created-via";
/// Marks the namespace of a ManagedCluster, which goes after it.
pub const CLUSTER_NAMESPACE: &str = "cluster.open-cluster-management.io/managedCluster";
/// Keeps ACM from deleting a namespace along with its cluster.
pub const RETAIN_NAMESPACE: &str = "open-cluster-management.io/retain-namespace";
pub const PROTECTED: &str = "hive.openshift.io/protected-delete";
/// Hive's mark of a cluster that has every state and no machines.
pub const FAKE_CLUSTER: &str = "hive.openshift.io/fake-cluster";
/// Lets a MachinePool's platform change.
pub const OVERRIDE_PLATFORM: &str = "hive.openshift.io/override-machinepool-platform";
/// Names the cluster that a ClusterProvision is an attempt at.
pub const DEPLOYMENT_NAME: &str = "hive.openshift.io/cluster-deployment-name";
/// Has HyperShift remove the load balancers, volumes and DNS records that a cluster made.
pub const CLEAN_CLOUD: &str = "hypershift.openshift.io/cleanup-cloud-resources";
/// HyperShift puts it on the namespace of each control plane.
pub const CONTROL_PLANE: &str = "hypershift.openshift.io/hosted-control-plane";
/// SiteConfig puts it on all that it makes for a ClusterInstance.
pub const MADE_BY_SITECONFIG: &str = "siteconfig.open-cluster-management.io/owned-by";
/// Names the BareMetalHost that an Agent runs on.
pub const AGENT_HOST: &str = "agent-install.openshift.io/bmh";
pub const HIVE_VERSION: &str = "hive.openshift.io/version";
pub const OPENSHIFT_VERSION: &str = "openshiftVersion";
/// By it a group selects its clusters, unless it states labels or a selector.
pub const CLUSTER_GROUP: &str = "clusterGroup";
pub const LOCAL_CLUSTER: &str = "local-cluster";

/// As the value of the labels `cloud` and `vendor`, it asks ACM to fill them in.
pub const AUTO_DETECT: &str = "auto-detect";

fn is_word(text: &str, longest: usize, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

/// Fit to name a namespace or a cluster.
pub fn is_dns_label(text: &str) -> bool {
    is_word(
        text,
        63,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

/// Fit to name a domain and most kinds of object.
pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, 63, u8::is_ascii_alphanumeric, b"-_.")
}

pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_name) && !name.is_empty() && is_label_value(name)
}

/// Fit to be one segment of an API path, which is all that some kinds ask of a name.
pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && !text.contains(['/', '%'])
}

/// ACM writes these once the cluster runs.
pub fn is_set_by_acm(key: &str) -> bool {
    let form = key.strip_prefix(OPENSHIFT_VERSION);
    matches!(form, Some("" | "-major" | "-major-minor"))
        || key == "clusterID"
        || key.starts_with("feature.open-cluster-management.io/")
}

/// Whether the label or annotation is one of this program's.
pub fn is_ours(key: &str) -> bool {
    key.split_once('/')
        .is_some_and(|(domain, _)| domain.ends_with(super::kinds::OURS))
}
