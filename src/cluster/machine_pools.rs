//! A running cluster's pools of machines, whether Hive or HyperShift keeps them.

use super::view::Cluster;
use crate::api::{
    Condition, Id, Scale, Snapshot, hive::MachinePool, hypershift::NodePool, kinds, labels,
};

pub struct PoolState {
    pub name: String,
    pub scale: Scale,
    /// What it is to have now. If it autoscales, that is the autoscaler's choice.
    pub wanted: u32,
    pub ready: u32,
    /// Why the two differ, if the hub tells.
    pub cause: Option<String>,
}

impl PoolState {
    /// `id` is that of a MachinePool or a NodePool.
    pub fn of(hub: &Snapshot, id: &Id) -> Option<Self> {
        match id.kind == kinds::MACHINE_POOL {
            true => hub.get(&id.namespace, &id.name).map(Self::of_hive),
            false => hub.get(&id.namespace, &id.name).map(Self::of_hypershift),
        }
    }

    fn of_hive(pool: &MachinePool) -> Self {
        let (scale, (ready, asked)) = (pool.scale(), pool.tally());
        let is_unreported = pool.status.machine_sets.is_empty();
        Self {
            name: pool.spec.name.clone(),
            scale,
            wanted: scale.nearest_to(asked),
            ready,
            cause: pool
                .trouble()
                .or_else(|| is_unreported.then(|| "Hive has not made its machines yet".into())),
        }
    }

    fn of_hypershift(pool: &NodePool) -> Self {
        let scale = pool.scale();
        let is_workers = pool.name() == pool.spec.cluster_name;
        let name = pool
            .metadata
            .label(labels::MACHINE_POOL)
            .unwrap_or(if is_workers { "worker" } else { pool.name() });
        Self {
            name: name.into(),
            scale,
            wanted: scale.nearest_to(pool.status.replicas),
            ready: pool.status.replicas,
            cause: pool.obstacle().or(pool.delay()).map(Condition::cause),
        }
    }
}

impl Cluster<'_> {
    pub fn machine_pools(&self) -> Vec<PoolState> {
        let of_hive = self
            .deployment
            .into_iter()
            .flat_map(|it| it.machine_pools(self.hub));
        let of_hypershift = self
            .hosted
            .into_iter()
            .flat_map(|it| it.node_pools(self.hub));
        of_hive
            .map(PoolState::of_hive)
            .chain(of_hypershift.map(PoolState::of_hypershift))
            .collect()
    }
}
