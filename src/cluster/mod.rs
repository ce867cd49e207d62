//! Clusters: who each is, what it is made of, its state and its teardown.

mod defaults;
mod digest;
pub mod objects;
pub mod settings;
mod spec;
pub mod state;
mod totals;

pub use defaults::KeptDefaults;
pub use settings::{Hosting, Installation};
pub use spec::{
    Entry, Fleet, FleetName, Form, Group, Lines, Pool, SecretSource, Store, Submariner,
};
pub use totals::Totals;
