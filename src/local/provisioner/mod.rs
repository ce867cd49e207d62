//! Does on one machine what Hive, HyperShift and ACM do in a cloud, through the same objects.
//!
//! It is the only imitation of them: tests that need a controller's part call its steps.

mod access;
mod agent;
mod bare_metal;
mod claims;
mod curator;
mod deployment;
mod hosted;
mod imports;
mod install;
mod machines;
mod member;
mod pass;
mod placements;
mod pools;
mod registration;
mod run;
mod spares;

pub use curator::Job;
pub use member::Health;
pub use pass::{Pass, Provisioner, condition};
pub use run::run;
