//! The description of a key, which checks input and gives the JSON Schema; findings, with their lines.

mod review;
pub mod shape;

pub use review::Review;
