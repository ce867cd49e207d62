//! The command line: a file a command. Each parses, calls its part of `commands` and shows its
//! result.

mod apply;
mod bootstrap;
mod cluster;
mod clusterset;
mod complete;
mod connection;
mod credentials;
mod e2e;
mod export;
mod flags;
mod help;
mod host;
mod import;
mod interrupt;
mod local;
mod management;
mod offline;
mod placement;
mod plan;
mod reference;
mod root;
mod session;
mod status;
pub mod tanzu;
mod template;
mod upgrade;
mod usage;

pub use help::VERSION;
pub use root::{check, main, manual};
