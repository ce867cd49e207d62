//! The description of a key, which checks input and gives the JSON Schema; findings, with their
//! lines.

mod conform;
pub mod json;
mod review;
pub mod selector;
pub mod shape;

pub use review::Review;
