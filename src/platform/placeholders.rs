//! Made-up values for what a rehearsal's entry leaves out.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{
    bare_metal::{CLOUD, MASTER, WORKER},
    cloud::Cloud,
    defaults::table,
    virtual_ips,
};
use crate::{api::templates::Topology, yaml::Node};

const MOST_HOSTS: u32 = 2000;

impl Cloud {
    /// Fills what an entry leaves out with values that pass every check and name nothing real.
    pub fn fill_with_placeholders(&self, topology: Topology, entry: &mut Node) {
        entry.default_at(&["baseDomain"], &"local.test".into());
        if self.is_bare_metal() {
            return fill_site(entry);
        }
        let platform = entry.map_at(&["platform", self.name]);
        let is_described = platform.get("failureDomains").is_some();
        match (topology, &self.standalone, &self.hosted) {
            (Topology::Standalone, Some(cloud), _) if !is_described => {
                platform.default_to(&table(cloud.placeholder))
            }
            (Topology::Hosted, _, Some(cloud)) => entry.default_to(&table(cloud.placeholder)),
            _ => {}
        }
    }
}

/// As many hosts as the entry counts, and shared addresses in its machine network.
fn fill_site(entry: &mut Node) {
    let has_shared_addresses = virtual_ips::KEYS
        .iter()
        .any(|key| entry.has(&format!("platform.baremetal.{key}")));
    let masters = entry
        .number("controlPlane.replicas")
        .unwrap_or(if has_shared_addresses { 3 } else { 1 });
    let workers = entry.number("workers.replicas").unwrap_or(0);
    let host = |index: u32| {
        json!({
            "name": format!("node-{index}"),
            "role": if index < masters { MASTER } else { WORKER },
            "bootMACAddress": format!("52:54:00:00:{:02x}:{:02x}", index / 256, index % 256),
            "bmc": {"address": format!("redfish-virtualmedia://bmc-{index}.local.test"), "credentials": "bmc"},
        })
    };
    let hosts: Value = (0..masters.saturating_add(workers).min(MOST_HOSTS))
        .map(host)
        .collect();
    entry.default_at(&["platform", CLOUD.name, "hosts"], &hosts);
    entry.default_at(
        &["networking", "machineNetwork"],
        &json!([{"cidr": "10.0.0.0/16"}]),
    );
    let range = entry
        .column("networking.machineNetwork", "cidr")
        .find_map(|it| it.as_text()?.parse::<IpNet>().ok());
    let free = range
        .filter(|_| masters > 1)
        .into_iter()
        .flat_map(|it| it.hosts().skip(2));
    for (key, address) in virtual_ips::KEYS.into_iter().zip(free) {
        entry.default_at(&["platform", CLOUD.name, key], &json!([address]));
    }
}
