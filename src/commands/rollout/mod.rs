//! Upgrades in waves: planned, recorded on the hub, and carried out one verified hop at a time.

mod fence;
mod lease;
mod read;
mod run;
mod status;
mod store;
mod wave;
mod waves;
mod write;

pub use read::{Request, plan, unambiguous};
pub use run::{forget, run};
pub use status::status;
