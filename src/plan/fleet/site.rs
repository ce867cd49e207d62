//! Where a fleet's objects will go, and on what terms.

use crate::{
    api::{Id, Kind, Live, Snapshot, kinds, labels, release::Releases},
    cluster::{ClusterId, ClusterKind, Entry, Fleet, Group, conduct::Census, objects::home},
    error::Finding,
    plan::Flags,
};

/// All that the planner knows of the hub and the command line.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// Offline it holds only what the additional manifests define.
    pub hub: &'a Snapshot,
    /// Where templates and credentials are looked up.
    pub namespace: &'a str,
    pub credentials: Credentials,
    /// The kinds that the hub serves, among those that the fleet may need.
    pub served: &'a [Kind],
    /// Whether ACM guards the set labels.
    pub has_acm: bool,
    pub flags: Flags,
    /// Refuse to change a cluster that exists.
    pub only_creates: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Credentials {
    /// There is no hub to read them from, and nothing that holds one is built.
    Withheld,
    Required,
    /// The hub's clusters are in no cloud.
    Optional,
}

impl<'a> Site<'a> {
    pub fn offline(hub: &'a Snapshot, namespace: &'a str) -> Self {
        Self {
            hub,
            namespace,
            credentials: Credentials::Withheld,
            served: kinds::KNOWN,
            has_acm: true,
            flags: Flags::default(),
            only_creates: false,
        }
    }

    pub fn serves(&self, kind: Kind) -> bool {
        ["", kinds::ROLE.group].contains(&kind.group) || self.served.contains(&kind)
    }

    /// ExternalSecret, in the newest version that the hub serves.
    pub fn external_secret(&self) -> Kind {
        let newest = kinds::EXTERNAL_SECRET;
        let is_served = |kind: &Kind| {
            let mut served = self.served.iter();
            served.any(|it| it == kind && it.version == kind.version)
        };
        let mut versions = [newest].into_iter().chain(newest.older());
        versions.find(is_served).unwrap_or(newest)
    }

    /// The fleet's store, as the ExternalSecrets in `namespace` find it.
    pub fn store(&self, fleet: &Fleet, namespace: &str) -> Id {
        let kind = match fleet.store.kind == kinds::SECRET_STORE.name {
            true => kinds::SECRET_STORE,
            false => kinds::CLUSTER_SECRET_STORE,
        };
        let version = self.external_secret().version;
        Kind { version, ..kind }.id(namespace, &fleet.store.name)
    }

    /// The cluster that an entry stands for: the one that it has, or the one that it will get.
    ///
    /// A hosted cluster stays where it is when its entry moves to another group, and the Helm chart
    /// keeps pools in a namespace of its own, so those are looked for everywhere.
    pub fn locate(
        &self,
        fleet: &Fleet,
        group: &Group,
        entry: &Entry,
    ) -> Result<ClusterId, Finding> {
        let kind = entry.cluster_kind();
        let usual = kind.id(home(group, entry), &entry.name);
        self.hub.known_live(&usual.object())?;
        if usual.has_own_namespace() {
            return Ok(usual);
        }
        let mut namesakes = self.hub.namesakes(kind.api(), &entry.name);
        let is_home = |live: &Live| live.meta.namespace == usual.namespace;
        let is_fleets = |live: &Live| live.meta.is_ours() && live.meta.fleet() == fleet.label();
        if kind == ClusterKind::Pool && !self.flags.adopt {
            // Nothing keeps two fleets from having a pool of one name, each in its own namespace.
            namesakes.retain(|it| is_home(it) || is_fleets(it) || it.meta.fleet().is_none());
        }
        let closeness = |live: &&Live| (is_fleets(live), is_home(live), live.meta.is_ours());
        let closest = namesakes.iter().map(closeness).max();
        namesakes.retain(|live| Some(closeness(live)) == closest);
        match namesakes.as_slice() {
            [] => Ok(usual),
            [one, other, ..] if one.meta.is_ours() || self.flags.adopt => Err(Finding::new(
                format!(
                    "the entry fits {} and {}",
                    kind.id_of(one),
                    kind.id_of(other)
                ),
                "Set the group's `namespace` to that of the one that you mean.",
            )),
            [first, ..] => Ok(kind.id_of(first)),
        }
    }
}

/// What all entries look up.
pub(super) struct Context<'a> {
    pub fleet: &'a Fleet,
    pub site: Site<'a>,
    pub census: Census<'a>,
    pub releases: Releases,
    pub external_secret: Kind,
    /// The name of the hub's own ManagedCluster.
    pub hosting_cluster: &'a str,
}

impl<'a> Context<'a> {
    pub fn new(fleet: &'a Fleet, site: Site<'a>) -> Self {
        let mut managed = site.hub.all_live(kinds::MANAGED_CLUSTER);
        let own = managed.find(|live| live.meta.label(labels::LOCAL_CLUSTER) == Some("true"));
        Self {
            fleet,
            site,
            census: Census::new(site.hub),
            releases: Releases::on(site.hub),
            external_secret: site.external_secret(),
            hosting_cluster: own.map_or(labels::LOCAL_CLUSTER, |live| &live.meta.name),
        }
    }
}
