//! Values files to a [`crate::cluster::Fleet`]. No YAML node gets further.

pub mod credential;
mod entry;
mod file;
mod form;
mod group;
mod hosted;
mod install_config;
pub mod keys;
mod layers;
mod names;
mod network;
pub mod overrides;
mod pool;
mod ssh;
pub mod tanzu;
mod tanzu_keys;
#[cfg(test)]
mod tests;
mod typed;

pub use file::documents;
pub use layers::{AcmSettings, Values};
