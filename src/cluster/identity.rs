//! Who a cluster is: a kind, a namespace and a name.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::api::{Id, Kind, Live, Snapshot, hypershift::control_plane_namespace, kinds};

/// Pools and claims count as clusters here, since commands take them wherever they take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClusterKind {
    Deployment,
    Hosted,
    BareMetal,
    Pool,
    Claim,
    /// A ManagedCluster that no other kind stands behind.
    Imported,
}

impl ClusterKind {
    pub const ALL: [Self; 6] = [
        Self::Deployment,
        Self::Hosted,
        Self::BareMetal,
        Self::Pool,
        Self::Claim,
        Self::Imported,
    ];

    /// The kind of the object that stands for such a cluster, and our word for it.
    fn names(self) -> (Kind, &'static str) {
        match self {
            Self::Deployment => (kinds::CLUSTER_DEPLOYMENT, "cluster"),
            Self::Hosted => (kinds::HOSTED_CLUSTER, "hosted"),
            Self::BareMetal => (kinds::CLUSTER_INSTANCE, "baremetal"),
            Self::Pool => (kinds::CLUSTER_POOL, "pool"),
            Self::Claim => (kinds::CLUSTER_CLAIM, "claim"),
            Self::Imported => (kinds::MANAGED_CLUSTER, "imported"),
        }
    }

    pub fn api(self) -> Kind {
        self.names().0
    }

    pub fn word(self) -> &'static str {
        self.names().1
    }

    pub fn of(api: Kind) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.api() == api)
    }

    /// Those whose object lives in a namespace, and from which clusters are built.
    pub fn built() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|kind| kind.api().namespaced)
    }

    pub fn id(self, namespace: &str, name: &str) -> ClusterId {
        let Id {
            namespace, name, ..
        } = self.api().id(namespace, name);
        ClusterId {
            kind: self,
            namespace,
            name,
        }
    }

    pub fn id_of(self, live: &Live) -> ClusterId {
        self.id(&live.meta.namespace, &live.meta.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClusterId {
    pub kind: ClusterKind,
    /// Empty for an imported cluster.
    pub namespace: String,
    pub name: String,
}

impl ClusterId {
    /// The object that stands for it.
    pub fn object(&self) -> Id {
        self.kind.api().id(&self.namespace, &self.name)
    }

    pub fn live<'a>(&self, hub: &'a Snapshot) -> Option<&'a Live> {
        hub.find(self.kind.api(), &self.namespace, &self.name)
    }

    /// The ClusterDeployment that a controller keeps for it, and which is no cluster of its own.
    pub fn part(&self) -> Option<Id> {
        let namespace = match self.kind {
            ClusterKind::BareMetal => self.namespace.clone(),
            // Only HyperShift's Agent provider does.
            ClusterKind::Hosted => control_plane_namespace(&self.namespace, &self.name),
            _ => return None,
        };
        Some(kinds::CLUSTER_DEPLOYMENT.id(&namespace, &self.name))
    }

    /// Whether its namespace is named after it, as that of an imported cluster always is.
    pub fn has_own_namespace(&self) -> bool {
        match self.kind {
            ClusterKind::Deployment | ClusterKind::BareMetal => self.namespace == self.name,
            kind => kind == ClusterKind::Imported,
        }
    }
}

/// As `KIND/NAMESPACE/NAME`, which every command takes.
impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.object().fmt(f)
    }
}
