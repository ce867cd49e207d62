//! Values files to a [`crate::cluster::Fleet`]. No YAML node gets further.

pub mod credential;
pub mod e2e;
mod entry;
mod file;
mod form;
mod group;
mod hints;
mod hosted;
mod install_config;
pub mod keys;
mod layers;
mod lone;
mod names;
mod network;
pub mod overrides;
mod placement_keys;
mod pool;
pub mod sources;
mod subscription;
pub mod tanzu;
pub mod template;
#[cfg(test)]
mod tests;
mod typed;
mod version;

pub use layers::{AcmSettings, Values};
pub use lone::LoneEntry;
