use sha2::{Digest, Sha256};

use super::{
    CLOUDS, Defaults,
    defaults::{FIRST_RELEASE, table},
};
use crate::api::templates::Topology;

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
            if cloud.defaults(topology).map(AsRef::as_ref) != Defaults::first(cloud.name, topology)
            {
                changed.push((cloud.name, topology));
            }
        }
    }
    assert_eq!(changed, []);
}
