//! The Submariner add-on: one Broker for a group, and two objects for each member.

use super::{blueprint::Blueprint, group, ids::SUBMARINER};
use crate::{
    api::{
        Id, Object, Policy, kinds, specs,
        specs::{ByCloud, Ref},
    },
    cluster::spec::{Form, Group},
};

pub fn broker_id(group: &Group) -> Id {
    broker_of(&group.name)
}

pub fn broker_of(set: &str) -> Id {
    kinds::BROKER.id(&format!("{set}-broker"), "submariner-broker")
}

/// The Broker's namespace, and the Broker. That reads its choice of Globalnet once, so it is only
/// ever a seed.
pub fn broker(group: &Group, globalnet_enabled: bool) -> [Object; 2] {
    let id = broker_id(group);
    let namespace = Object::namespace(&id.namespace);
    let broker = Object::with_spec(id, &specs::Broker { globalnet_enabled }).policy(Policy::Seed);
    [namespace, broker].map(|object| group::own(group, object))
}

impl Blueprint<'_> {
    /// The config and the add-on of one cluster, if the group has a mesh. `login` names the cloud
    /// Secret in the cluster's namespace, with which the add-on creates gateways.
    pub fn mesh(&self, cluster: &str, login: Option<&str>) -> Vec<Object> {
        let Some(mesh) = &self.group.submariner else {
            return Vec::new();
        };
        let login = login.filter(|_| self.entry.cloud.has_gateway_machines);
        let mut machine = ByCloud::new();
        if login.is_some()
            && let Some(instance_type) = &mesh.instance_type
        {
            machine.insert(
                self.entry.cloud.name,
                specs::GatewayMachine { instance_type },
            );
        }
        let spec = specs::SubmarinerConfig {
            gateway_config: specs::GatewayConfig {
                gateways: mesh.gateways,
                machine,
            },
            credentials_secret: login.map(Ref::to),
        };
        let mut config = self.object(kinds::SUBMARINER_CONFIG.id(cluster, SUBMARINER), &spec);
        if matches!(self.entry.form, Form::Hosted(_)) {
            config = config.annotate("submariner.io/skip-cloud-prepare", "true");
        }
        let needs = [
            config.id.clone(),
            broker_id(self.group),
            kinds::MANAGED_CLUSTER.named(cluster),
        ];
        let spec = specs::ClusterAddOn {
            install_namespace: "submariner-operator",
        };
        let addon = self.object(kinds::CLUSTER_ADDON.id(cluster, SUBMARINER), &spec);
        vec![config, addon.after(needs)]
    }
}
