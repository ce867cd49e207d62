//! Clusters: who each is, what it is made of, its state and its teardown.

pub mod as_built;
pub mod bare_metal;
pub mod claim;
pub mod conduct;
mod defaults;
pub mod deployment;
mod digest;
pub mod estate;
mod hosted;
mod identity;
pub mod imported;
mod machine_pools;
pub mod objects;
mod parts;
pub mod pool;
mod reference;
pub mod registration;
pub mod settings;
mod spec;
pub mod state;
mod table;
mod totals;
mod verdict;
mod view;

pub use defaults::KeptDefaults;
pub use identity::{ClusterId, ClusterKind};
pub use machine_pools::PoolState;
pub use parts::{Machines, ManifestFile, NamedPool, Patch, SecretName};
pub use reference::{Reference, Scope, namesakes};
pub use settings::{BareMetal, Host, Hosting, Installation};
pub use spec::{
    Entry, Fleet, FleetName, Form, Group, Hindrances, Imported, Lines, Pool, SecretSource, Store,
    Submariner,
};
pub use totals::Totals;
pub use verdict::{Row, State, Verdict};
pub use view::Cluster;
