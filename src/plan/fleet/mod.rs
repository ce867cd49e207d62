//! The plan of `apply`: a fleet, held against what its hub has.

mod adoption;
mod bare_metal;
mod build;
mod claims;
mod copies;
mod deployment;
pub mod digests;
mod entry;
mod gitops;
mod group;
mod hosted;
mod imported;
mod loans;
mod logins;
mod machines;
mod ownership;
mod planner;
mod pool;
mod prune;
mod ranges;
pub mod reads;
mod release;
mod remarks;
mod renames;
mod revisions;
mod settings;
mod site;
mod steps;
mod unlisted;
mod workers;

pub use planner::{Rendered, check_is_a_hub, foresee, kept_defaults, outline, plan, render};
pub use prune::check_is_named;
pub use remarks::fold_alike;
pub use site::{Credentials, Site};
