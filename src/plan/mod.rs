//! From what is wanted and a snapshot of the hub, to writes, deletes and their consequences.
//! Nothing here reads or writes. Each guard is a function named `check_...` that gives its reason.

mod agreement;
pub mod credential;
pub mod drift;
pub mod effect;
pub mod fleet;
pub mod handover;
mod judge;
pub mod manifests;
pub mod membership;
mod model;
mod removal;
pub mod rollout;
mod saved;
pub mod sets;
pub mod single;
mod step;
pub mod summary;
pub mod system;
mod teardown;
#[cfg(test)]
mod tests;

pub use agreement::Agreement;
pub use judge::Judge;
pub use model::Plan;
pub use removal::{Deletion, Removal, Target};
pub use saved::{Flags, HubIdentity, SavedPlan};
pub use step::{
    Action, Applied, Change, Delivery, Edit, Marks, Prior, SecretData, Source, Step, Write, tally,
};
