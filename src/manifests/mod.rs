//! Manifest files to objects in dependency order.

mod document;
pub mod embedded;
mod load;
pub mod order;
mod place;
mod secret;
pub mod system;
#[cfg(test)]
mod tests;
mod walk;

pub use document::Document;
pub use load::Manifests;
pub use place::{Placed, defined_kinds, is_assumed};
pub use walk::files;
