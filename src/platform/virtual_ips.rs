//! The addresses of the API and the ingress, on platforms that have no load balancer to offer.

use std::net::IpAddr;

use super::install::{Gate, Install};
use crate::{
    schema::{
        Review,
        shape::{Shape, Shape::Choice, installer_map},
    },
    yaml::{Content, Node},
};

pub const KEYS: [&str; 2] = ["apiVIPs", "ingressVIPs"];
pub const ADDRESS: &str = "Write an IP address, such as 10.0.0.10.";
pub const LOAD_BALANCER: Shape =
    installer_map! { Passed; "type": Choice(&["OpenShiftManagedDefault", "UserManaged"]) };

pub fn is_address(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

pub fn has_own_load_balancer(platform: &Node) -> bool {
    platform.text("loadBalancer.type") == Some("UserManaged")
}

/// Moves the addresses under the older keys into the lists.
pub fn unify(platform: &mut Node, review: &mut Review) {
    for (list, older) in [("apiVIPs", "apiVIP"), ("ingressVIPs", "ingressVIP")] {
        unify_addresses(platform, list, older, review);
    }
}

/// The older key may repeat one of the list.
fn unify_addresses(platform: &mut Node, list: &str, older: &str, review: &mut Review) {
    let Some(address) = platform.remove(older).filter(|it| it.as_text() != Some("")) else {
        return;
    };
    let is_listed = platform
        .list(list)
        .iter()
        .any(|it| it.as_text() == address.as_text());
    if !platform.has(list) {
        platform.remove(list);
    }
    if !is_listed {
        let addresses = if address.as_text().is_some() {
            Node::list_of(address)
        } else {
            address
        };
        review.combine(platform, list, addresses, older);
    }
}

pub fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let is_user_managed = has_own_load_balancer(platform);
    if platform.has("loadBalancer") {
        review.require(
            platform,
            "loadBalancer.type",
            "Write OpenShiftManagedDefault or UserManaged.",
        );
    }
    if platform.text("dnsRecordsType") == Some("External") {
        install.gate(
            platform,
            "dnsRecordsType",
            Gate::preview("OnPremDNSRecords"),
            review,
        );
        review.check(
            platform,
            "dnsRecordsType",
            |_| is_user_managed,
            "It needs `loadBalancer.type: UserManaged`.",
        );
    }
    let addresses = |key| {
        platform
            .list(key)
            .iter()
            .take(2)
            .filter_map(|it| it.as_text()?.parse::<IpAddr>().ok())
    };
    for key in KEYS {
        review.at_most(platform, key, 2);
        review.check_items(platform, key, is_address, ADDRESS);
        let families: Vec<_> = addresses(key).map(|address| address.is_ipv4()).collect();
        let remedy = match families[..] {
            [first, second] if first == second => "A second one is for the other IP family.",
            [first, ..] if !install.puts_first(first) => {
                "Put the same IP family first here and in every list of `networking`."
            }
            _ => continue,
        };
        review.error(
            platform.origin_of(key),
            format!("`{key}` does not suit the IP families"),
            remedy,
        );
    }
    if let Some(shared) =
        addresses("apiVIPs").find(|api| addresses("ingressVIPs").any(|it| it == *api))
        && !is_user_managed
    {
        review.error(
            platform.origin_of("ingressVIPs"),
            format!("{shared} is taken twice"),
            "The API and the ingress need different addresses.",
        );
    }
}

/// Both are stated, or neither. A pool's clusters get theirs from its inventory.
pub fn check_are_stated(install: &Install, review: &mut Review) {
    let platform = install.platform;
    if KEYS.iter().any(|key| platform.has(key)) {
        review.require_all(
            platform,
            &KEYS,
            "State a free address on the machine network.",
        );
    } else if !install.is_template {
        let problem = "without `apiVIPs` and `ingressVIPs`, the install needs a load balancer and DNS records of yours";
        review.notice(
            &platform.origin,
            problem,
            "State both, unless you have those.",
        );
    }
}

pub fn check_in_machine_network(install: &Install, review: &mut Review) {
    for key in KEYS
        .into_iter()
        .filter(|_| !has_own_load_balancer(install.platform))
    {
        let is_inside = |text: &str| {
            text.parse()
                .ok()
                .is_none_or(|it| install.is_in_machine_network(it))
        };
        review.check_items(
            install.platform,
            key,
            is_inside,
            "It must lie in `networking.machineNetwork`.",
        );
    }
}

pub fn put_ipv4_first(platform: &mut Node) {
    for key in KEYS {
        if let Some(Content::List(addresses)) = platform.get_mut(key).map(|it| &mut it.content) {
            addresses.sort_by_key(|it| it.as_text().is_some_and(|text| text.contains(':')));
        }
    }
}
