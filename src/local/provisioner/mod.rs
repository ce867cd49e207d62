//! Does on one machine what Hive, HyperShift and ACM do in a cloud, through the same objects.

mod claims;
mod curator;
mod deployment;
mod hosted;
mod member;
mod pass;
mod placements;
mod pools;
mod run;

pub use run::run;
