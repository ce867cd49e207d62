//! What a user must be allowed, for a plan to go through.

use std::fmt;

use super::{Id, Kind, kinds};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    pub verb: &'static str,
    /// An empty name stands for all objects of the kind.
    pub id: Id,
    pub subresource: &'static str,
}

impl Right {
    pub fn to(verb: &'static str, id: Id) -> Self {
        Self {
            verb,
            id,
            subresource: "",
        }
    }

    /// To put a cluster into a set, or take it out.
    pub fn join(set: &str) -> Self {
        Self {
            subresource: "join",
            ..Self::to("create", kinds::CLUSTER_SET.named(set))
        }
    }

    pub fn bind(set: &str) -> Self {
        Self {
            subresource: "bind",
            ..Self::join(set)
        }
    }

    /// To create a ManagedCluster that the hub accepts.
    pub fn accept(cluster: &str) -> Self {
        let kind = Kind {
            group: "register.open-cluster-management.io",
            ..kinds::MANAGED_CLUSTER
        };
        Self {
            subresource: "accept",
            ..Self::to("update", kind.named(cluster))
        }
    }

    /// The same right on every object of the kind.
    pub fn on_all(&self) -> Self {
        Self {
            id: self.id.kind.id("", ""),
            ..self.clone()
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            verb,
            id,
            subresource,
        } = self;
        let slash = if subresource.is_empty() { "" } else { "/" };
        let resource = id.kind.resource();
        write!(
            f,
            "{verb} {resource}{slash}{subresource} for `{}`",
            id.path()
        )
    }
}
