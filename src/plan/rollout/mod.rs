//! Upgrades in waves: each cluster's way, the record that freezes it, and what a cluster needs
//! next.

pub mod change;
mod offer;
mod pace;
pub mod record;
mod request;
pub mod route;
pub mod step;
#[cfg(test)]
mod tests;
pub mod view;
pub mod waves;

pub use pace::{Amount, Pace};
pub use request::{Goal, Selection};
