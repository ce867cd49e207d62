//! All that differs between platforms. A new one is a file here and a line in [`CLOUDS`].

mod agent;
mod aws;
mod azure;
pub mod bare_metal;
mod gcp;
mod ibmcloud;
mod kubevirt;
mod nutanix;
mod openstack;
pub mod vsphere;

mod cloud;
pub mod defaults;
pub mod guest_network;
mod install;
mod placeholders;
pub mod settings;
mod size;
mod spelling;
#[cfg(test)]
mod tests;
mod virtual_ips;

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, RwLock},
};

pub use cloud::{Certificate, Cloud, Hosted, Login, MachinePools, Standalone, Workers};
pub use defaults::Defaults;
pub use install::{Gate, Install, Pool, Range, RangeKind, check_zones};
pub use size::Size;

use crate::api::{release::Minor, templates::Topology};

pub const CLOUDS: [&Cloud; 10] = [
    &aws::CLOUD,
    &azure::CLOUD,
    &gcp::CLOUD,
    &vsphere::CLOUD,
    &openstack::CLOUD,
    &ibmcloud::CLOUD,
    &nutanix::CLOUD,
    &bare_metal::CLOUD,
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
    /// SiteConfig installs its clusters, and not Hive.
    pub fn is_bare_metal(&self) -> bool {
        self.name == bare_metal::CLOUD.name
    }

    pub fn offers(&self, topology: Topology) -> bool {
        match topology {
            Topology::Standalone => self.standalone.is_some() || self.is_bare_metal(),
            Topology::Hosted => self.hosted.is_some(),
        }
    }

    /// Today's defaults for a version, if it has clusters of this topology.
    pub fn defaults(&self, topology: Topology, minor: Minor) -> Option<Arc<Defaults>> {
        type Tables = BTreeMap<(&'static str, bool, Minor), Arc<Defaults>>;
        static MADE: RwLock<Tables> = RwLock::new(Tables::new());
        let key = (self.name, topology == Topology::Hosted, minor);
        if let Some(made) = MADE
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
        {
            return Some(made.clone());
        }
        let defaults = match topology {
            Topology::Standalone if self.is_bare_metal() => bare_metal::defaults(),
            Topology::Standalone => (self.standalone.as_ref()?.defaults)(minor),
            Topology::Hosted => (self.hosted.as_ref()?.defaults)(),
        };
        let mut made = MADE.write().unwrap_or_else(PoisonError::into_inner);
        Some(made.entry(key).or_insert(Arc::new(defaults)).clone())
    }
}
