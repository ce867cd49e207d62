//! Manifest files to objects in dependency order.

mod document;
pub mod embedded;
mod kustomize;
mod load;
pub mod order;
mod place;
pub mod remarks;
mod secret;
pub mod system;
#[cfg(test)]
mod tests;
mod tidy;
mod walk;

pub use document::Document;
pub use load::{Manifests, read_source};
pub use place::{Placed, defined_kinds, is_assumed};
pub use walk::{is_manifest, sources};
