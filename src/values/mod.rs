//! Values files to a [`crate::cluster::Fleet`]. No YAML node gets further.

mod bare_metal;
pub mod credential;
mod defaults;
pub mod e2e;
mod entry;
mod file;
mod form;
mod group;
mod hints;
mod hosted;
mod inherited;
mod install_config;
mod install_manifests;
pub mod keys;
mod layers;
mod lone;
mod machine_pools;
mod names;
mod network;
pub mod overrides;
mod patches;
mod placement_keys;
mod pool;
mod regional_dr;
mod secrets;
mod section;
pub mod sources;
mod subscription;
pub mod tanzu;
pub mod template;
#[cfg(test)]
mod tests;
mod typed;
mod version;

pub use install_config::FLAT;
pub use layers::{AcmSettings, Values};
pub use lone::LoneEntry;
