//! A values file or a Tanzu `mc.yaml`, to a checked model, to the objects that make it real.

pub mod build;
pub mod clouds;
pub mod credential;
mod model;
pub mod read;
pub mod tanzu;
#[cfg(test)]
mod tests;

pub use model::{Entry, Fleet, Form, Group, Pool, SecretSource, Store, Submariner, Totals};
