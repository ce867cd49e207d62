//! Templates, the chains between them, and who gets which.

pub mod access;
mod catalog;
mod chain;
#[cfg(test)]
mod tests;

pub use catalog::{Catalog, KINDS};
