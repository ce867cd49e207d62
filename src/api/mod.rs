//! The parts of Kubernetes', Hive's, OCM's and our own types that we use, and the states that they add up to.

pub mod core;
pub mod credential;
pub mod hive;
pub mod hypershift;
pub mod kinds;
pub mod labels;
mod object;
pub mod ocm;
pub mod readiness;
pub mod release;
mod resource;
pub mod selector;
mod snapshot;
pub mod specs;
pub mod templates;

pub use kinds::Kind;
pub use object::{Id, Object, Policy, includes};
pub use resource::{Condition, Conditions, Labels, Meta, NameRef, Resource, View};
pub use snapshot::{Live, Snapshot};
