//! All that differs between platforms. A new one is a file here and a line in [`CLOUDS`].

mod agent;
mod aws;
mod azure;
mod gcp;
mod kubevirt;
mod vsphere;
pub mod vsphere_hive;

mod cloud;
mod defaults;
pub mod guest_network;
mod install;
pub mod settings;
mod tags;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub use cloud::{Cloud, Hosted, Login, Standalone, Workers};
pub use defaults::Defaults;
pub use install::Install;

use crate::api::templates::Topology;

pub const CLOUDS: [&Cloud; 6] = [
    &aws::CLOUD,
    &azure::CLOUD,
    &gcp::CLOUD,
    &vsphere::CLOUD,
    &kubevirt::CLOUD,
    &agent::CLOUD,
];

pub fn named(name: &str) -> Option<&'static Cloud> {
    CLOUDS.into_iter().find(|cloud| cloud.name == name)
}

/// By HyperShift's `platform.type`.
pub fn hosted(platform_type: &str) -> Option<&'static Hosted> {
    let mut all = CLOUDS.iter().filter_map(|cloud| cloud.hosted.as_ref());
    all.find(|hosted| hosted.platform_type == platform_type)
}

impl Cloud {
    /// Today's defaults, if it has clusters of this topology.
    pub fn defaults(&self, topology: Topology) -> Option<&'static Arc<Defaults>> {
        type Tables = [OnceLock<Arc<Defaults>>; CLOUDS.len()];
        static STANDALONE: Tables = [const { OnceLock::new() }; _];
        static HOSTED: Tables = [const { OnceLock::new() }; _];
        let (tables, make) = match topology {
            Topology::Standalone => (&STANDALONE, self.standalone.as_ref()?.defaults),
            Topology::Hosted => (&HOSTED, self.hosted.as_ref()?.defaults),
        };
        let row = CLOUDS.iter().position(|cloud| cloud.name == self.name)?;
        Some(tables[row].get_or_init(|| Arc::new(make())))
    }
}
