//! The engine that carries out plans. Each write and delete is conditional on what the plan saw.

mod deliveries;
mod diff;
mod execute;
mod rehearse;
mod removals;
mod schedule;
mod send;
mod writes;

pub use diff::{Difference, differences};
pub use execute::Planned;
pub use rehearse::Rehearsal;
