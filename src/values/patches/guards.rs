//! The fields of each kind that a patch must leave alone.

use crate::{api::Kind, yaml::Node};

/// Why a patch may not touch a field.
#[derive(Clone, Copy)]
pub enum Guard {
    /// It says which cluster this is, or which Secrets it has, or is a controller's to set.
    Fixed,
    /// Only this key of the entry sets it, since more than the field follows from that.
    Only(&'static str),
    /// This key of the entry sets it, as far as it is stated.
    Unless(&'static str),
}
use Guard::{Fixed, Only, Unless};

type Fields = &'static [(&'static str, Guard)];

/// In paths, `*` stands for the entry's platform.
const OF_HIVE: Fields = &[
    ("baseDomain", Only("baseDomain")),
    ("pullSecretRef", Fixed),
    ("platform.*.credentialsSecretRef", Fixed),
    ("platform.*.certificatesSecretRef", Fixed),
    ("platform.*.region", Only("platform")),
    ("platform.*.credentialsAssumeRole", Only("platform")),
    ("platform.*", Unless("platform.*")),
    ("hibernateAfter", Unless("hibernateAfter")),
    ("installAttemptsLimit", Unless("installAttemptsLimit")),
];
const OF_A_DEPLOYMENT: Fields = &[
    ("clusterName", Fixed),
    ("installed", Fixed),
    ("clusterMetadata", Fixed),
    ("clusterPoolRef", Fixed),
    ("clusterInstallRef", Fixed),
    ("powerState", Fixed),
    ("provisioning.installConfigSecretRef", Fixed),
    ("provisioning.sshPrivateKeySecretRef", Fixed),
    ("provisioning.imageSetRef", Only("openshiftVersion")),
    ("provisioning.releaseImage", Only("releaseImage")),
    ("provisioning.manifestsSecretRef", Only("installManifests")),
    (
        "provisioning.manifestsConfigMapRef",
        Only("installManifests"),
    ),
    (
        "boundServiceAccountSigningKeySecretRef",
        Only("serviceAccountSigningKey"),
    ),
];
const OF_A_POOL: Fields = &[
    ("installConfigSecretTemplateRef", Fixed),
    ("imageSetRef", Only("openshiftVersion")),
    ("size", Only("size")),
    ("runningCount", Only("runningCount")),
    ("inventory", Only("inventory")),
    ("claimLifetime.default", Only("claimLifetime")),
    ("claimLifetime", Unless("clusters")),
    ("maxSize", Unless("maxSize")),
    ("maxConcurrent", Unless("maxConcurrent")),
];
const OF_A_CLAIM: Fields = &[
    ("clusterPoolName", Fixed),
    ("namespace", Fixed),
    ("lifetime", Only("claimLifetime")),
];
const OF_A_HOSTED_CLUSTER: Fields = &[
    ("pullSecret", Fixed),
    ("platform.type", Fixed),
    ("platform.*", Unless("platform.*")),
    ("release", Only("releaseImage")),
    ("sshKey", Only("sshKey")),
    ("infraID", Only("infraID")),
    ("networking.machineNetwork", Only("networking")),
    ("networking.clusterNetwork", Only("networking")),
    ("networking.serviceNetwork", Only("networking")),
    ("networking", Unless("networking")),
    ("dns.baseDomain", Only("baseDomain")),
    ("dns", Unless("dns")),
    ("services", Unless("apiServerAddress")),
    (
        "controllerAvailabilityPolicy",
        Unless("controlPlane.replicas"),
    ),
    ("issuerURL", Unless("issuerURL")),
    (
        "serviceAccountSigningKey",
        Unless("serviceAccountSigningKey"),
    ),
    ("channel", Unless("channel")),
    ("fips", Unless("fips")),
    ("additionalTrustBundle", Unless("additionalTrustBundle")),
    ("imageContentSources", Unless("imageDigestSources")),
];
const OF_AN_INSTANCE: Fields = &[
    ("clusterName", Fixed),
    ("pullSecretRef", Fixed),
    ("suppressedManifests", Fixed),
    ("clusterType", Only("platform.baremetal.hosts")),
    ("nodes", Only("platform.baremetal.hosts")),
    ("baseDomain", Only("baseDomain")),
    ("clusterImageSetNameRef", Only("openshiftVersion")),
    ("installConfigOverrides", Only("install_config")),
    ("machineNetwork", Only("networking")),
    ("clusterNetwork", Only("networking")),
    ("serviceNetwork", Only("networking")),
    ("networkType", Only("networking")),
    ("apiVIPs", Only("platform.baremetal.apiVIPs")),
    ("ingressVIPs", Only("platform.baremetal.ingressVIPs")),
    (
        "additionalNTPSources",
        Unless("platform.baremetal.additionalNTPServers"),
    ),
    ("cpuArchitecture", Unless("controlPlane.architecture")),
    ("extraManifestsRefs", Unless("installManifests")),
    ("sshPublicKey", Unless("sshKey")),
    ("proxy", Unless("proxy")),
];
/// Their keys are those of `workers`, and of each of `machinePools`.
const OF_MACHINES: Fields = &[
    ("name", Fixed),
    ("clusterName", Fixed),
    ("clusterDeploymentRef", Fixed),
    ("platform.type", Fixed),
    ("release", Fixed),
    ("replicas", Only("replicas")),
    ("autoscaling", Only("autoscaling")),
    ("autoScaling", Only("autoscaling")),
    ("arch", Only("architecture")),
    ("platform.*.instanceType", Unless("platform.*.type")),
    ("platform.*.vmSize", Unless("platform.*.type")),
    ("platform.*.flavor", Unless("platform.*.type")),
    ("platform.*", Unless("platform.*")),
    ("labels", Unless("labels")),
    ("nodeLabels", Unless("labels")),
    ("taints", Unless("taints")),
];
/// Their keys are those of the group.
const OF_A_MESH: Fields = &[
    ("credentialsSecret", Fixed),
    ("gatewayConfig.gateways", Only("submariner.gateways")),
    (
        "gatewayConfig.*.instanceType",
        Unless("submariner.instanceType"),
    ),
];

/// The guarded fields of a kind's spec, each list with what states their keys.
pub fn guards<'a>(kind: Kind, entry: &'a Node, group: &'a Node) -> Vec<(Fields, Option<&'a Node>)> {
    let own = |lists: &[Fields]| {
        lists
            .iter()
            .map(|fields| (*fields, Some(entry)))
            .collect::<Vec<_>>()
    };
    match kind.name {
        "ClusterDeployment" => own(&[OF_HIVE, OF_A_DEPLOYMENT]),
        "ClusterPool" => own(&[OF_HIVE, OF_A_POOL]),
        "ClusterClaim" => own(&[OF_A_CLAIM]),
        "HostedCluster" => own(&[OF_A_HOSTED_CLUSTER]),
        "ClusterInstance" => own(&[OF_AN_INSTANCE]),
        "ManagedCluster" => own(&[&[("hubAcceptsClient", Fixed)]]),
        "SubmarinerConfig" => vec![(OF_A_MESH, Some(group))],
        "MachinePool" | "NodePool" => {
            let named = entry
                .at("machinePools")
                .map_or(&[][..], Node::fields)
                .iter()
                .map(|pool| Some(&pool.node));
            let pools = named
                .chain([entry.at("workers")])
                .map(|pool| (OF_MACHINES, pool));
            pools
                .chain(own(&[&[("config", Unless("installManifests"))]]))
                .collect()
        }
        _ => Vec::new(),
    }
}
