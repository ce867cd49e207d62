//! Which Secret, pool of machines or namespace belongs to which cluster. Each carries only the name
//! of its entry, so its place decides: it belongs to a cluster, never to a name.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::{ClusterId, ClusterKind, reference::namesakes};
use crate::api::{Id, Kind, Live, Query, Read, Snapshot, kinds, labels};

/// All that we made for entries, by the entry's name.
pub struct Estate<'a> {
    hub: &'a Snapshot,
    by_entry: HashMap<&'a str, Vec<Id>>,
}

/// The namespace that an object is in, or is.
pub fn site_of(id: &Id) -> &str {
    match id.kind.namespaced {
        true => &id.namespace,
        false => &id.name,
    }
}

impl ClusterId {
    /// The namespaces in which we write for it.
    pub fn sites(&self) -> Vec<&str> {
        match self.kind {
            ClusterKind::Deployment | ClusterKind::BareMetal | ClusterKind::Pool => {
                vec![&self.namespace]
            }
            ClusterKind::Hosted => vec![&self.namespace, &self.name],
            ClusterKind::Imported => vec![&self.name],
            ClusterKind::Claim => Vec::new(),
        }
    }
}

/// The kinds whose presence in a namespace means that it is not one cluster's alone.
fn resident_kinds() -> impl Iterator<Item = Kind> {
    let clusters = ClusterKind::built().map(ClusterKind::api);
    clusters.chain([kinds::PLACEMENT])
}

impl<'a> Estate<'a> {
    /// What `selector` finds of any entry, and every cluster that might share a name or a namespace
    /// with it. A user who may not list a kind everywhere gets what is in `sites`.
    pub fn reads(hub: &Snapshot, selector: &str, sites: &[&str]) -> Vec<Read> {
        let belongings = ClusterKind::belonging_kinds().into_iter();
        let belongings = belongings.map(|kind| Query::all(kind).labelled(selector));
        let neighbours = resident_kinds().chain([kinds::MANAGED_CLUSTER]);
        let mut reads = Vec::new();
        for query in belongings.chain(neighbours.map(Query::all)) {
            let query = query.metadata();
            if !hub.is_denied(query.clone()) {
                reads.push(query.into());
                continue;
            }
            for site in sites.iter().filter(|site| labels::is_dns_label(site)) {
                reads.push(match query.kind.namespaced {
                    true => query.clone().within(site).into(),
                    false => Read::Outline(query.kind.named(site)),
                });
            }
        }
        reads
    }

    pub fn new(hub: &'a Snapshot) -> Self {
        let mut by_entry = HashMap::<_, Vec<_>>::new();
        for kind in ClusterKind::belonging_kinds() {
            for (id, live) in hub.all_with_ids(kind) {
                if let Some(entry) = live.meta.entry()
                    && live.meta.is_removable()
                    && (kind != kinds::NAMESPACE || (id.name == entry && is_our_making(live)))
                {
                    by_entry.entry(entry).or_default().push(id);
                }
            }
        }
        Self { hub, by_entry }
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a str> {
        self.by_entry.keys().copied()
    }

    fn made_for(&self, entry: &str) -> impl Iterator<Item = &Id> {
        self.by_entry.get(entry).into_iter().flatten()
    }

    /// What goes with the cluster: nothing if it is not ours, and nothing that another may use.
    pub fn belongings(&self, cluster: &ClusterId) -> Vec<Id> {
        if !cluster.live(self.hub).is_some_and(|it| it.meta.is_ours()) {
            return Vec::new();
        }
        let is_its = |id: &&Id| {
            let users = users(self.hub, &cluster.name, id);
            users == std::slice::from_ref(cluster)
        };
        self.made_for(&cluster.name)
            .filter(is_its)
            .cloned()
            .collect()
    }

    /// What was made for an entry whose cluster is known to be gone, or never to have come.
    pub fn leftovers(&self, entry: &str) -> Vec<Id> {
        let is_left = |id: &&Id| {
            let site = site_of(id);
            let mut kinds = ClusterKind::built().map(ClusterKind::api);
            let is_known = kinds.all(|kind| self.hub.known_live(&kind.id(site, entry)).is_ok());
            is_known && users(self.hub, entry, id).is_empty()
        };
        self.made_for(entry).filter(is_left).cloned().collect()
    }

    /// The clusters, pools, claims and Placements in a namespace, or `None` if not all are known.
    pub fn residents(&self, namespace: &str) -> Option<Vec<Id>> {
        let mut residents = Vec::new();
        for kind in resident_kinds() {
            if !self
                .hub
                .has_listed(&Query::all(kind).within(namespace).metadata())
            {
                return None;
            }
            residents.extend(self.hub.live_in(kind, namespace).map(|live| live.id(kind)));
        }
        Some(residents)
    }
}

/// The clusters of the entry's name that may be using the object, whoever's they are.
pub fn users(hub: &Snapshot, entry: &str, belonging: &Id) -> Vec<ClusterId> {
    let mut users = namesakes(hub, entry);
    users.retain(|cluster| {
        let is_ours = cluster.live(hub).is_some_and(|it| it.meta.is_ours());
        let site = site_of(belonging);
        // Only a cluster of ours has anything of ours outside the namespace that it is in.
        let is_near = cluster.namespace == site || is_ours || cluster.has_own_namespace();
        is_near && cluster.sites().contains(&site)
    });
    users
}

/// Whether we created the namespace. Release 0.1.0 also put our marks on those that it adopted,
/// and there the server still credits their maker with the label that it adds at creation.
fn is_our_making(namespace: &Live) -> bool {
    #[derive(Deserialize)]
    struct Namespace {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(default, rename = "managedFields")]
        owners: Vec<Value>,
    }
    const BIRTHMARK: &str = "/fieldsV1/f:metadata/f:labels/f:kubernetes.io~1metadata.name";
    let created_it =
        |owner: &Value| owner["operation"] == "Update" && owner.pointer(BIRTHMARK).is_some();
    let read = namespace.read::<Namespace>();
    read.is_ok_and(|namespace| !namespace.metadata.owners.iter().any(created_it))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const OURS: &str = "labels: {acm-provision.io/managed: 'true', acm-provision.io/entry: a}";

    /// Each object is a kind, a namespace and more of its metadata, and is called `a`.
    fn hub(objects: &[(&str, &str, &str)]) -> Snapshot {
        let text = |(kind, namespace, more): &(&str, &str, &str)| {
            format!("{{kind: {kind}, metadata: {{name: a, namespace: '{namespace}', {more}}}}}")
        };
        Snapshot::of_whole_hub(&objects.iter().map(text).join("\n---\n"))
    }

    #[test]
    fn a_secret_is_used_by_the_namesakes_that_would_look_for_it_there() {
        let hub = hub(&[
            ("HostedCluster", "x", OURS),
            ("HostedCluster", "z", ""),
            ("ClusterPool", "z", ""),
            ("ClusterClaim", "z", ""),
        ]);
        let users_in = |namespace| users(&hub, "a", &kinds::SECRET.id(namespace, "s"));
        assert_eq!(
            ["x", "a", "z", "w"].map(|namespace| users_in(namespace).iter().join(" ")),
            [
                "HostedCluster/x/a",
                "HostedCluster/x/a",
                "HostedCluster/z/a ClusterPool/z/a",
                ""
            ]
        );
    }

    #[test]
    fn a_namespace_that_someone_else_created_is_no_belonging_whatever_its_marks() {
        let birthmark =
            "fieldsV1: {'f:metadata': {'f:labels': {'f:kubernetes.io/metadata.name': {}}}}";
        let belongs = |owner: &str| {
            let marks = format!("{OURS}, managedFields: [{{{owner}}}]");
            let hub = hub(&[("ClusterDeployment", "a", OURS), ("Namespace", "", &marks)]);
            let belongings = Estate::new(&hub).belongings(&ClusterKind::Deployment.id("a", "a"));
            belongings == [kinds::NAMESPACE.named("a")]
        };
        assert!(!belongs(&format!("operation: Update, {birthmark}")));
        assert!(belongs(&format!("operation: Apply, {birthmark}")));
        assert!(belongs("operation: Update"));
    }
}
