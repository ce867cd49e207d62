//! The names that groups and entries must not share.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    cluster::{
        Entry, Group, Host,
        objects::{named_pool_id, node_pool_id, submariner::broker_id},
    },
    error::Origin,
    platform::bare_metal::bmc_identity,
    schema::Review,
};

/// The installer's limit for a cluster's name.
pub const LONGEST_NAME: usize = 54;

pub fn check(groups: &[Group], review: &mut Review) {
    let mut names = Names {
        taken: HashMap::new(),
        review,
    };
    for group in groups {
        names.take_group(group);
        for entry in &group.entries {
            names.take_entry(entry);
        }
        for imported in &group.imported {
            names.take(
                "name",
                &imported.name,
                &imported.origin,
                "List a cluster only once.",
            );
        }
    }
    for group in groups {
        names.take_derived(group);
    }
}

struct Names<'a> {
    /// Where each name was last taken, by what it names.
    taken: HashMap<(&'static str, Cow<'a, str>), &'a Origin>,
    review: &'a mut Review,
}

impl<'a> Names<'a> {
    fn take_group(&mut self, group: &'a Group) {
        let remedy = "Merge the two groups, or rename one.";
        if self.take("group name", &group.name, &group.origin, remedy) {
            let remedy = "Give each group its own: a set's admins get rights in it.";
            self.take("namespace", &group.namespace, &group.origin, remedy);
        }
    }

    fn take_entry(&mut self, entry: &'a Entry) {
        let is_free = self.take(
            "name",
            &entry.name,
            &entry.origin,
            "Rename one of the two entries.",
        );
        for host in entry.bare_metal().iter().flat_map(|site| &site.hosts) {
            self.take_host(host);
        }
        if let Some(pool) = entry.pool() {
            let remedy =
                "Claim names are lower-cased and leave out the pool: rename one of the two.";
            for (claim, origin) in &pool.claims {
                self.take("claim", claim, origin, remedy);
            }
        } else if is_free {
            let remedy = "A cluster's namespace goes with the cluster: rename one of the two.";
            self.take("namespace", &entry.name, &entry.origin, remedy);
        }
    }

    /// Two entries with one machine would wipe each other, and only a visit to the site shows why.
    fn take_host(&mut self, host: &'a Host) {
        let remedy = "Each host has its own: look it up again.";
        for (address, origin) in &host.mac_addresses {
            self.take("MAC address", address, origin, remedy);
        }
        if let Ok(bmc) = bmc_identity(&host.bmc_address) {
            self.take("BMC address", bmc, &host.bmc_origin, remedy);
        }
    }

    /// The names that ACM and HyperShift make of ours. What has such a name goes with its cluster.
    fn take_derived(&mut self, group: &'a Group) {
        if let Some(mesh) = &group.submariner {
            let remedy = "ACM keeps this group's Submariner broker there: rename one of the two.";
            self.take(
                "namespace",
                broker_id(group).namespace,
                &mesh.origin,
                remedy,
            );
        }
        for entry in &group.entries {
            let Some(hosting) = entry.hosting() else {
                continue;
            };
            let remedy = "HyperShift and ACM make that namespace for this hosted cluster, and \
                          delete it with the cluster: rename one of the two.";
            for namespace in entry.derived_namespaces(&group.namespace) {
                self.take("namespace", namespace, &entry.origin, remedy);
            }
            let remedy =
                "A NodePool is named after its cluster, and its pool: rename one of the two.";
            for pool in &entry.machine_pools {
                self.take(
                    "NodePool",
                    named_pool_id(entry, &group.namespace, &pool.name).path(),
                    &pool.origin,
                    remedy,
                );
            }
            self.take(
                "NodePool",
                node_pool_id(&group.namespace, &entry.name).path(),
                &entry.origin,
                remedy,
            );
            let infra_id = hosting.settings.infra_id.as_deref().unwrap_or(&entry.name);
            let remedy =
                "Cloud resources are found, and destroyed, by it: give each cluster its own.";
            self.take("infraID", infra_id, entry.origin_of("infraID"), remedy);
        }
    }

    /// Returns whether it was free.
    fn take(
        &mut self,
        what: &'static str,
        name: impl Into<Cow<'a, str>>,
        origin: &'a Origin,
        remedy: &str,
    ) -> bool {
        let name = name.into();
        let Some(earlier) = self.taken.insert((what, name.clone()), origin) else {
            return true;
        };
        let problem = format!("the {what} `{name}` is taken at {earlier}");
        self.review.error(origin, problem, remedy);
        false
    }
}
