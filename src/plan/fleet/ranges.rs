//! The address ranges that upstream uses beside a cluster's own.

use ipnet::IpNet;

use super::remarks::Remarks;
use crate::{
    api::{Snapshot, openshift, openshift::Network},
    cluster::{Entry, Group, objects::home},
    platform::{Workers, guest_network::overlap},
};

/// What the installer gives the pods and services of a hub that states no ranges.
const USUAL_FOR_A_HUB: [&str; 2] = ["10.128.0.0/14", "172.30.0.0/16"];
/// Where Submariner's Globalnet takes its addresses from.
const GLOBALNET: [&str; 1] = ["242.0.0.0/8"];

fn parsed(ranges: &[&str]) -> Vec<IpNet> {
    ranges.iter().filter_map(|it| it.parse().ok()).collect()
}

/// The first of the entry's ranges that overlaps one of `others`, with that one.
fn clash(entry: &Entry, others: &[IpNet]) -> Option<(IpNet, IpNet)> {
    entry
        .ranges
        .iter()
        .find_map(|own| Some((*own, *others.iter().find(|it| overlap(own, it))?)))
}

/// Workers that are pods of the hub cannot reach it on ranges that are also their own.
pub(super) fn check_apart_from_the_hub(entry: &Entry, hub: &Snapshot, remarks: &mut Remarks) {
    let is_nested = entry
        .hosting()
        .is_some_and(|it| it.cloud.workers == Workers::OnHub);
    if !is_nested {
        return;
    }
    let known = hub.named::<Network>(&openshift::network_id().name);
    let (ranges, whose, findings) = match known {
        Some(network) => (network.ranges(), "the hub's own", &mut remarks.errors),
        None => (
            parsed(&USUAL_FOR_A_HUB),
            "a default hub's",
            &mut remarks.notices,
        ),
    };
    if let Some((own, theirs)) = clash(entry, &ranges) {
        findings.push(entry.origin_of("networking").finding(
            format!("{own} of {} overlaps {whose} {theirs}, and on such a hub it never finishes its install", entry.name),
            "Choose ranges that the hub does not use, or drop them to get HyperShift's defaults.",
        ));
    }
}

/// A member that exists cannot change its ranges, and so gets only a notice.
pub(super) fn check_apart_from_globalnet(group: &Group, hub: &Snapshot, remarks: &mut Remarks) {
    let globalnet = parsed(&GLOBALNET);
    for entry in &group.entries {
        let Some((own, theirs)) = clash(entry, &globalnet) else {
            continue;
        };
        let findings = match hub.live(&entry.kind().id(home(group, entry), &entry.name)) {
            Some(_) => &mut remarks.notices,
            None => &mut remarks.errors,
        };
        findings.push(entry.origin_of("networking").finding(
            format!(
                "{own} of {} overlaps {theirs}, from which Globalnet gives out addresses",
                entry.name
            ),
            "Choose another range.",
        ));
    }
}
