//! The Submariner add-on: one Broker for a group, and two objects for each member.

use serde_json::json;

use super::{Build, Remarks};
use crate::{
    api::{Id, Object, Policy, Snapshot, kinds, ocm::Broker},
    cluster::{Form, Group},
};

const ADDON: &str = "submariner";

pub fn broker_id(group: &Group) -> Id {
    kinds::BROKER.id(&format!("{}-broker", group.name), "submariner-broker")
}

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
    let namespace = Object::namespace(&id.namespace);
    vec![
        namespace,
        Object::new(id, json!({"spec": {"globalnetEnabled": globalnet}})).policy(Policy::Seed),
    ]
}

/// `login` names the cloud Secret in the cluster's namespace, with which the add-on creates gateways.
pub(super) fn member(build: &Build, cluster: &str, login: Option<&str>) -> Vec<Object> {
    let Some(mesh) = &build.group.submariner else {
        return Vec::new();
    };
    let cloud = build.entry.cloud;
    let id = kinds::SUBMARINER_CONFIG.id(cluster, ADDON);
    let mut config = Object::new(
        id.clone(),
        json!({"spec": {"gatewayConfig": {"gateways": mesh.gateways}}}),
    );
    match login.filter(|_| cloud.has_gateway_machines) {
        Some(login) => {
            config.set(&["spec", "credentialsSecret", "name"], login);
            if let Some(instance_type) = &mesh.instance_type {
                config.set(
                    &["spec", "gatewayConfig", cloud.name, "instanceType"],
                    instance_type.as_str(),
                );
            }
        }
        None if matches!(build.entry.form, Form::Hosted) => {
            config = config.annotate("submariner.io/skip-cloud-prepare", "true")
        }
        None => {}
    }
    let addon = Object::new(
        kinds::CLUSTER_ADDON.id(cluster, ADDON),
        json!({"spec": {"installNamespace": "submariner-operator"}}),
    );
    vec![
        config,
        addon.after([
            id,
            broker_id(build.group),
            kinds::MANAGED_CLUSTER.named(cluster),
        ]),
    ]
}
