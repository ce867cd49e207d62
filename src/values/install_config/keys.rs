//! The keys of an install-config that are the same on every platform.

use super::capabilities;
use crate::{
    platform::{CLOUDS, Cloud, bare_metal},
    schema::shape::{Keys, Others, Shape, Shape::*, TEXTS, installer_map},
};

/// The clouds that have some shape, each with it.
pub fn per_cloud(shape_of: fn(&Cloud) -> Option<Shape>) -> Vec<(&'static str, Shape)> {
    let named = |cloud: &'static Cloud| Some((cloud.name, shape_of(cloud)?));
    CLOUDS.into_iter().filter_map(named).collect()
}

fn platform() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| match &cloud.standalone {
        Some(hive) => Some(hive.platform),
        None => cloud.is_bare_metal().then_some(bare_metal::PLATFORM),
    })
}

fn machine() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| match &cloud.standalone {
        Some(hive) => Some(hive.machine),
        None => cloud.is_bare_metal().then_some(Record(&[])),
    })
}

pub const PLATFORM: Shape = Named("platform", &PerCloud(platform));
pub const ARCHITECTURE: Shape = Choice(&["amd64", "arm64", "ppc64le", "s390x"]);
pub const PUBLISH: Shape = Choice(&["External", "Internal", "Mixed"]);
pub const CREDENTIALS_MODE: Shape = Choice(&["Mint", "Passthrough", "Manual"]);
pub const TRUST_POLICY: Shape = Choice(&["Proxyonly", "Always"]);
pub const MIRRORS: Shape = List(&installer_map! { Passed;
    "source": Text, "mirrors": TEXTS, "sourcePolicy": Choice(&["NeverContactSource", "AllowContactingSource"]),
});
pub const PROXY: Shape =
    installer_map! { Refused; "httpProxy": Text, "httpsProxy": Text, "noProxy": Text };

pub const MACHINE_POOL: Keys = &[
    ("platform", Named("machine", &PerCloud(machine))),
    ("architecture", ARCHITECTURE),
    ("hyperthreading", Choice(&["Enabled", "Disabled"])),
];
const NAMED_POOL: Shape = Open(&[MACHINE_POOL, NAME_AND_MORE], Others::Passed);
const NAME_AND_MORE: Keys = &[
    ("name", Text),
    ("replicas", Count),
    ("count", Count),
    ("fencing", Any),
    ("management", Text),
    ("diskSetup", List(&DISK_SETUP)),
];
const DISK_SETUP: Shape = installer_map! { Passed;
    "type": Text,
    "etcd": installer_map! { Passed; "platformDiskID": Text },
    "swap": installer_map! { Passed; "platformDiskID": Text },
    "userDefined": installer_map! { Passed; "platformDiskID": Text, "mountPath": Text },
};

pub const RANGES: Keys = &[
    ("networkType", Text),
    ("machineNetwork", List(&Record(&[&[("cidr", Text)]]))),
    (
        "clusterNetwork",
        List(&Record(&[&[("cidr", Text), ("hostPrefix", Count)]])),
    ),
    ("serviceNetwork", TEXTS),
];
const POD_RANGES: Shape =
    List(&installer_map! { Refused; "cidr": Text, "hostPrefix": Count, "hostSubnetLength": Count });
pub const NETWORKING: Shape = installer_map! { Passed;
    "networkType": Text,
    "machineNetwork": List(&installer_map! { Refused; "cidr": Text }),
    "clusterNetwork": POD_RANGES,
    "serviceNetwork": TEXTS,
    "clusterNetworkMTU": Count,
    "ovnKubernetesConfig": installer_map! { Passed; "ipv4": installer_map! { Passed; "internalJoinSubnet": Text } },
    "type": Doc("The older name of networkType.", &Text),
    "machineCIDR": Doc("The older form of machineNetwork.", &Text),
    "clusterNetworks": Doc("The older name of clusterNetwork.", &POD_RANGES),
    "serviceCIDR": Doc("The older form of serviceNetwork.", &Text),
};

const SIDE: Shape = Choice(&["External", "Internal"]);
const SIGNER_KEY: Shape = installer_map! { Passed;
    "algorithm": Choice(&["RSA", "ECDSA"]),
    "rsa": installer_map! { Passed; "keySize": Count },
    "ecdsa": installer_map! { Passed; "curve": Choice(&["P256", "P384", "P521"]) },
};

pub const WHOLE: Shape = Named("installConfig", &WHOLE_KEYS);
const WHOLE_KEYS: Shape = Verbatim(&installer_map! { Passed;
    "apiVersion": Choice(&["v1", "v1beta3", "v1beta4"]),
    "kind": Text,
    "metadata": installer_map! { Passed; "name": Text, "creationTimestamp": Any },
    "baseDomain": Text,
    "platform": PLATFORM,
    "controlPlane": NAMED_POOL,
    "compute": List(&NAMED_POOL),
    "arbiter": Any,
    "networking": NETWORKING,
    "publish": PUBLISH,
    "operatorPublishingStrategy": installer_map! { Passed; "apiserver": SIDE, "ingress": SIDE },
    "proxy": PROXY,
    "fips": Flag,
    "sshKey": Text,
    "pullSecret": Text,
    "additionalTrustBundle": Text,
    "additionalTrustBundlePolicy": TRUST_POLICY,
    "credentialsMode": CREDENTIALS_MODE,
    "cpuPartitioningMode": Text,
    "capabilities": capabilities::SHAPE,
    "featureSet": Choice(&["TechPreviewNoUpgrade", "DevPreviewNoUpgrade", "CustomNoUpgrade", "OKD"]),
    "featureGates": TEXTS,
    "imageContentSources": List(&installer_map! { Passed; "source": Text, "mirrors": TEXTS }),
    "imageDigestSources": MIRRORS,
    "osImageStream": Choice(&["rhel-9", "rhel-10", "centos-10"]),
    "pki": installer_map! { Passed; "signerCertificates": installer_map! { Passed; "key": SIGNER_KEY } },
});
