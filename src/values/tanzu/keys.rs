//! The keys of a Tanzu `mc.yaml` that set one path of an entry each.

/// A key, the paths of the entry that it sets, and whether a cluster needs it. Of two keys for a
/// path, the later wins.
pub type Mapping = (&'static str, &'static [&'static str], Need);

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Optional,
    /// With what to put there.
    Required(&'static str),
}
use Need::{Optional, Required};

const MACHINE_TYPES: [&str; 2] = ["controlPlane.platform.*.type", "workers.platform.*.type"];

pub const COMMON: &[Mapping] = &[
    (
        "BASE_DOMAIN",
        &["baseDomain"],
        Required("the domain for the cluster's DNS names"),
    ),
    (
        "OPENSHIFT_VERSION",
        &["version"],
        Required("a version such as 4.20.1"),
    ),
];

pub const SIZES: &[Mapping] = &[
    ("SIZE", &MACHINE_TYPES, Optional),
    ("CONTROLPLANE_SIZE", &[MACHINE_TYPES[0]], Optional),
    ("WORKER_SIZE", &[MACHINE_TYPES[1]], Optional),
];

pub const AWS: &[Mapping] = &[
    (
        "AWS_REGION",
        &["platform.*.region"],
        Required("a region such as us-east-1"),
    ),
    ("CONTROL_PLANE_MACHINE_TYPE", &[MACHINE_TYPES[0]], Optional),
    ("NODE_MACHINE_TYPE", &[MACHINE_TYPES[1]], Optional),
    (
        "AWS_CONTROL_PLANE_OS_DISK_SIZE_GIB",
        &["controlPlane.platform.*.rootVolume.size"],
        Optional,
    ),
    (
        "AWS_NODE_OS_DISK_SIZE_GIB",
        &["workers.platform.*.rootVolume.size"],
        Optional,
    ),
    (
        "AWS_SECURITY_GROUP_CONTROLPLANE",
        &["controlPlane.platform.*.additionalSecurityGroupIDs"],
        Optional,
    ),
    (
        "AWS_SECURITY_GROUP_NODE",
        &["workers.platform.*.additionalSecurityGroupIDs"],
        Optional,
    ),
];

pub const AZURE: &[Mapping] = &[
    (
        "AZURE_LOCATION",
        &["platform.*.region"],
        Required("a region such as eastus"),
    ),
    (
        "AZURE_BASE_DOMAIN_RESOURCE_GROUP",
        &["platform.*.baseDomainResourceGroupName"],
        Required("the DNS zone's resource group"),
    ),
    ("AZURE_ENVIRONMENT", &["platform.*.cloudName"], Optional),
    (
        "AZURE_RESOURCE_GROUP",
        &["platform.*.resourceGroupName"],
        Optional,
    ),
    ("AZURE_VNET_NAME", &["platform.*.virtualNetwork"], Optional),
    (
        "AZURE_VNET_RESOURCE_GROUP",
        &["platform.*.networkResourceGroupName"],
        Optional,
    ),
    (
        "AZURE_CONTROL_PLANE_SUBNET_NAME",
        &["platform.*.controlPlaneSubnet"],
        Optional,
    ),
    (
        "AZURE_NODE_SUBNET_NAME",
        &["platform.*.computeSubnet"],
        Optional,
    ),
    (
        "AZURE_CONTROL_PLANE_MACHINE_TYPE",
        &[MACHINE_TYPES[0]],
        Optional,
    ),
    ("AZURE_NODE_MACHINE_TYPE", &[MACHINE_TYPES[1]], Optional),
    (
        "AZURE_CONTROL_PLANE_OS_DISK_SIZE_GIB",
        &["controlPlane.platform.*.osDisk.diskSizeGB"],
        Optional,
    ),
    (
        "AZURE_NODE_OS_DISK_SIZE_GIB",
        &["workers.platform.*.osDisk.diskSizeGB"],
        Optional,
    ),
    (
        "AZURE_CONTROL_PLANE_OS_DISK_STORAGE_ACCOUNT_TYPE",
        &["controlPlane.platform.*.osDisk.diskType"],
        Optional,
    ),
    (
        "AZURE_NODE_OS_DISK_STORAGE_ACCOUNT_TYPE",
        &["workers.platform.*.osDisk.diskType"],
        Optional,
    ),
];

pub const VSPHERE: &[Mapping] = &[
    (
        "VSPHERE_SERVER",
        &["platform.*.vCenter"],
        Required("the vCenter's address"),
    ),
    (
        "VSPHERE_DATASTORE",
        &["platform.*.defaultDatastore"],
        Required("the datastore"),
    ),
    (
        "VSPHERE_CONTROL_PLANE_ENDPOINT",
        &["platform.*.apiVIPs"],
        Required("a free IP address for the API"),
    ),
    (
        "VSPHERE_INGRESS_VIP",
        &["platform.*.ingressVIPs"],
        Required("a free IP address for the ingress"),
    ),
];
