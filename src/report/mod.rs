//! All output. Results go to stdout, as text, JSON or YAML; events and errors go to stderr.

mod console;
mod document;
pub mod fleet;
mod format;
pub mod junit;
pub mod lists;
pub mod plan;
mod stdout;
mod table;
pub mod waves;

pub use console::Console;
pub use format::{Format, Readable};
pub use stdout::{print, reader_gone};
