//! The connection to a hub: one way to read, one way to wait, and the engine that carries out
//! plans.

mod access;
mod client;
mod connection;
pub mod engine;
mod fetch;
mod kubeconfig;
mod portable;
mod read;
pub mod record;
mod request;
mod tls;
mod watch;
mod write;

pub use client::install_tls;
pub use connection::{Hub, Limits, after};
pub use kubeconfig::Login;
pub use portable::Portable;
pub use watch::{Mirror, Wait};
