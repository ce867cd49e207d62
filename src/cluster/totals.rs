//! How many clusters and machines a fleet comes to.

use std::fmt;

use serde::Serialize;

use super::spec::{Entry, Fleet, Form, Group};
use crate::text::count;

/// The bill, before the install.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// Those that will run.
    pub clusters: u64,
    pub machines: u64,
    /// Installed, then stopped. Their disks still cost money.
    pub hibernating_spares: u64,
}

impl Totals {
    /// `live` is the size and running count of the pool on the hub, for what the entry leaves
    /// unstated.
    pub fn of_entry(group: &Group, entry: &Entry, live: Option<(u32, u32)>) -> Self {
        let (live_size, live_running) = live.unwrap_or_default();
        let (spares, running) = entry.pool().map_or((0, 0), |pool| {
            let spares = pool.size.unwrap_or(live_size);
            (
                spares,
                pool.running_count.unwrap_or(live_running).min(spares),
            )
        });
        let has_gateways =
            entry.cloud.has_gateway_machines && !matches!(entry.form, Form::Hosted(_));
        let gateways = group
            .submariner
            .as_ref()
            .filter(|_| has_gateways)
            .map_or(0, |mesh| u64::from(mesh.gateways));
        let members = entry.members() as u64;
        let clusters = members + u64::from(running);
        let machines = clusters
            .saturating_mul(entry.machines())
            .saturating_add(members * gateways);
        Self {
            clusters,
            machines,
            hibernating_spares: (spares - running).into(),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.clusters += other.clusters;
        self.machines = self.machines.saturating_add(other.machines);
        self.hibernating_spares += other.hibernating_spares;
    }

    pub fn of(fleet: &Fleet) -> Self {
        let mut totals = Self::default();
        fleet
            .entries()
            .for_each(|(group, entry)| totals.absorb(Self::of_entry(group, entry, None)));
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} will run, on {}",
            count(self.clusters, "cluster"),
            count(self.machines, "machine")
        )?;
        match self.hibernating_spares {
            0 => Ok(()),
            spares => write!(
                f,
                "; {} will be installed and hibernate",
                count(spares, "pool spare")
            ),
        }
    }
}
