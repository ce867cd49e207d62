//! The parts of Kubernetes', Hive's, OCM's and our own types that we use, and the states that they
//! add up to.

pub mod core;
pub mod credential;
pub mod duration;
pub mod external_secrets;
pub mod hive;
pub mod hypershift;
pub mod kinds;
pub mod labels;
mod live;
mod object;
pub mod ocm;
pub mod openshift;
mod read;
pub mod readiness;
pub mod release;
mod resource;
mod rights;
mod scale;
pub mod selector;
pub mod siteconfig;
mod snapshot;
pub mod specs;
pub mod templates;

pub use kinds::Kind;
pub use live::{Flaw, Live};
pub use object::{Forced, Id, Object, Policy, contradiction, includes, swap_at};
pub use read::{Query, Read};
pub use resource::{Condition, Conditions, Labels, Meta, NameRef, Resource, View};
pub use rights::Right;
pub use scale::Scale;
pub use snapshot::{Seen, Snapshot};
