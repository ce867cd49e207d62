//! Which clusters a rollout takes, and where to.

use std::fmt;

use itertools::Itertools;

use crate::{api::release::Wanted, cluster::Reference};

#[derive(Clone)]
pub enum Selection {
    Clusters(Vec<Reference>),
    Group(String),
    ClusterSet(String),
    Placement(String),
}

/// As on the command line.
impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Clusters(references) => {
                let typed = references.iter().map(Reference::to_string);
                f.write_str(&typed.sorted().dedup().join(" "))
            }
            Self::Group(name) => write!(f, "--group {name}"),
            Self::ClusterSet(name) => write!(f, "--clusterset {name}"),
            Self::Placement(name) => write!(f, "--placement {name}"),
        }
    }
}

#[derive(Clone)]
pub enum Goal {
    Version(Wanted),
    Template(String),
    /// The next template in each cluster's chain.
    Next,
}

/// As on the command line.
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "--to {version}"),
            Self::Template(name) => write!(f, "--template {name}"),
            Self::Next => Ok(()),
        }
    }
}
