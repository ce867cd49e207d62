//! The hub's own settings, where it is an OpenShift cluster.

use ipnet::IpNet;

use super::{
    Id,
    hive::Unread,
    kinds,
    resource::{resources, views},
};

resources! {
    Network = OPENSHIFT_NETWORK(NetworkSpec, Unread);
}

views! {
    NetworkSpec { cluster_network: Vec<Range>, service_network: Vec<IpNet> }
    Range { cidr: IpNet }
}

/// There is only this one.
pub fn network_id() -> Id {
    kinds::OPENSHIFT_NETWORK.named("cluster")
}

impl Network {
    /// Those of its pods and its services.
    pub fn ranges(&self) -> Vec<IpNet> {
        let pods = self.spec.cluster_network.iter().map(|range| range.cidr);
        pods.chain(self.spec.service_network.clone()).collect()
    }
}
