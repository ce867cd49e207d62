//! Clusters: who each is, what it is made of, its state and its teardown.

mod spec;
pub mod state;

pub use spec::{Entry, Fleet, Form, Group, Pool, SecretSource, Store, Submariner, Totals};
