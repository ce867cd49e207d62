//! The parts of Kubernetes', Hive's, OCM's and our own types that we use, and the states that they add up to.

pub mod core;
pub mod hive;
pub mod hypershift;
mod inventory;
pub mod kinds;
pub mod labels;
mod object;
pub mod ocm;
pub mod readiness;
pub mod release;
mod resource;
pub mod selector;
pub mod state;
pub mod templates;

pub use inventory::{Inventory, Live};
pub use kinds::Kind;
pub use object::{Id, Object, Policy, includes};
pub use resource::{Condition, Conditions, Labels, Meta, NameRef, Resource, View};
