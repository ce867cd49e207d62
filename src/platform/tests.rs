use sha2::{Digest, Sha256};

use super::{
    CLOUDS, Defaults,
    defaults::{FIRST_RELEASE, table},
};
use crate::{api::templates::Topology, error::Origin, yaml::Node};

#[test]
fn the_first_defaults_never_change() {
    let digest = Sha256::digest(table(FIRST_RELEASE).to_string());
    assert_eq!(hex::encode(&digest[..8]), "015126e880dc9c6e");
}

/// A change of a default belongs in this list, and in the changelog.
#[test]
fn the_defaults_that_differ_from_the_first_are_known() {
    let mut changed = Vec::new();
    for cloud in CLOUDS {
        for topology in [Topology::Standalone, Topology::Hosted] {
            if cloud.defaults(topology, (4, 20)).as_deref() != Defaults::first(cloud.name, topology)
            {
                changed.push((cloud.name, topology));
            }
        }
    }
    let standalone = [
        "aws",
        "azure",
        "gcp",
        "vsphere",
        "openstack",
        "ibmcloud",
        "nutanix",
        "baremetal",
    ]
    .map(|cloud| (cloud, Topology::Standalone));
    assert_eq!(changed, standalone);
}

#[test]
fn a_types_name_tells_its_size_and_architecture_or_nothing() {
    for (cloud, name, told) in [
        ("aws", "t3.medium", "2 4096 amd64"),
        ("aws", "m6i.xlarge", "4 16384 amd64"),
        ("aws", "c7gn.4xlarge", "16 32768 arm64"),
        ("aws", "a1.large", "2 4096 arm64"),
        ("aws", "g4dn.xlarge", "4 ? amd64"),
        ("aws", "m7i-flex.large", "2 8192 amd64"),
        ("aws", "m6g.metal", "? ? arm64"),
        ("aws", "m5.99999999999xlarge", "? ? amd64"),
        ("aws", "custom", "? ? ?"),
        ("azure", "Standard_D2s_v3", "2 8192 amd64"),
        ("azure", "Standard_D4pls_v5", "4 8192 arm64"),
        ("azure", "Standard_F4s_v2", "4 8192 amd64"),
        ("azure", "Standard_E8-4ds_v5", "? ? ?"),
        ("azure", "Standard_DS3_v2", "? ? ?"),
        ("gcp", "n1-standard-4", "4 15360 amd64"),
        ("gcp", "n2-highcpu-8", "8 8192 amd64"),
        ("gcp", "c3-highcpu-8", "8 16384 amd64"),
        ("gcp", "t2a-standard-2", "2 8192 arm64"),
        ("gcp", "n2-custom-6-20480", "6 20480 amd64"),
        ("gcp", "custom-2-4096", "2 4096 amd64"),
        ("gcp", "e2-medium", "2 4096 amd64"),
    ] {
        let machine = Node::from_json(&serde_json::json!({"type": name}), &Origin::whole("test"));
        let size = (super::named(cloud)
            .unwrap()
            .standalone
            .as_ref()
            .unwrap()
            .size)(&machine);
        let [cpus, memory] =
            [size.cpus, size.memory].map(|it| it.map_or("?".into(), |it| it.to_string()));
        assert_eq!(
            format!("{cpus} {memory} {}", size.architecture.unwrap_or("?")),
            told,
            "{name}"
        );
    }
}
