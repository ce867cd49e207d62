//! The one place that knows the YAML library: text to [`Node`]s with their lines, and values back
//! to text.

mod file;
mod limits;
mod node;
mod parse;
mod scalar;
#[cfg(test)]
mod tests;
mod typed;
mod write;

pub use file::{decode, read, read_output, read_text, refusal};
pub use node::{Content, Field, Node};
pub use parse::parse;
pub use write::{to_json, to_string};
