//! A group's Broker, held against the one that the hub has.

use super::Remarks;
use crate::{
    api::{Object, Snapshot, ocm::Broker},
    cluster::{
        Group,
        objects::submariner::{self, broker_id},
    },
};

/// The Broker reads its choice of Globalnet once, so an existing one is never changed.
pub fn broker(group: &Group, hub: &Snapshot, remarks: &mut Remarks) -> Vec<Object> {
    let Some(mesh) = &group.submariner else {
        return Vec::new();
    };
    if group.entries.is_empty() {
        let problem = "Submariner is enabled for a group that provisions nothing here";
        remarks.notices.push(mesh.origin.finding(
            problem,
            "It is set up only for the clusters that this file lists.",
        ));
        return Vec::new();
    }
    let id = broker_id(group);
    let chosen = hub
        .get::<Broker>(&id.namespace, &id.name)
        .map(|broker| broker.spec.globalnet_enabled);
    let own_ranges =
        group.entries.iter().all(|entry| entry.states_ranges) && group.overlap().is_none();
    let globalnet = chosen.or(mesh.globalnet).unwrap_or(!own_ranges);
    if mesh.globalnet.is_some_and(|stated| stated != globalnet) {
        let problem = format!(
            "the Broker exists with Globalnet {}, and that stands",
            if globalnet { "on" } else { "off" }
        );
        remarks.notices.push(mesh.origin.finding(
            problem,
            "To change it, remove Submariner from every member first.",
        ));
    }
    if !globalnet {
        remarks
            .errors
            .extend(group.overlap_finding("since this Broker has Globalnet off"));
    }
    submariner::broker(group, globalnet).into()
}
