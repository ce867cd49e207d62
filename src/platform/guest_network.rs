//! HyperShift's rules for the addresses of a hosted cluster.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::cloud::Hosted;

/// Where the workers reach their API server, by the family of the first pod range.
const API_V4: IpAddr = IpAddr::V4(Ipv4Addr::new(172, 20, 0, 1));
const API_V6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 1));

/// Of each list, the first range is the primary one.
pub struct GuestNetwork<'a> {
    pub machines: Vec<IpNet>,
    pub pods: Vec<IpNet>,
    pub services: Vec<IpNet>,
    pub is_ovn: bool,
    /// The address on which its API server is published, if that is one of the hub's nodes.
    pub node_port: Option<&'a str>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("{0} comes first in its list, and is of another IP family than the first pod range")]
    MixedFamilies(IpNet),
    #[error("{0} holds {1}, where the workers reach their API server")]
    HoldsApiServer(IpNet, IpAddr),
    #[error("{0} overlaps {1}, which OVN-Kubernetes uses itself on this platform")]
    Reserved(IpNet, IpNet),
    #[error("HyperShift publishes the API server only through a load balancer on this platform")]
    NoNodePort,
    #[error("the API server's address lies in the service range {0}")]
    NodePortInServices(IpNet),
}

pub fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

impl GuestNetwork<'_> {
    /// What HyperShift would refuse.
    pub fn faults(&self, cloud: &Hosted) -> Vec<Fault> {
        let lists = [&self.machines, &self.pods, &self.services];
        let api_server = match self.pods.first() {
            Some(IpNet::V6(_)) => API_V6,
            _ => API_V4,
        };
        let mut faults = Vec::new();
        for primary in lists.iter().filter_map(|list| list.first()) {
            if primary.addr().is_ipv4() != api_server.is_ipv4() {
                faults.push(Fault::MixedFamilies(*primary));
            } else if primary.contains(&api_server) {
                faults.push(Fault::HoldsApiServer(*primary, api_server));
            }
        }
        let reserved = cloud.reserved.iter().filter(|_| self.is_ovn);
        for reserved in reserved.filter_map(|range| range.parse().ok()) {
            let ranges = lists.into_iter().flatten();
            let overlapping = ranges.filter(|range| overlap(range, &reserved));
            faults.extend(overlapping.map(|range| Fault::Reserved(*range, reserved)));
        }
        if self.node_port.is_some() && !cloud.takes_node_port {
            faults.push(Fault::NoNodePort);
        } else if let Some(Ok(address)) = self.node_port.map(str::parse::<IpAddr>) {
            let holding = self.services.iter().filter(|it| it.contains(&address));
            faults.extend(holding.copied().map(Fault::NodePortInServices));
        }
        faults
    }
}
