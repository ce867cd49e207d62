//! The local hub: real control planes on this machine, and a provisioner that plays Hive and ACM.

pub mod apis;
mod binaries;
mod cause;
pub mod failures;
mod files;
mod flags;
mod hub;
mod os;
mod pki;
mod plane;
mod process;
pub mod provisioner;
mod record;
mod status;
mod storage;

pub use binaries::{Binaries, hub_release, kubernetes_minor};
pub use hub::{LocalHub, NAME};
pub use plane::Plane;
pub use status::{PlaneStatus, Status, status};
