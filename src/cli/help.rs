//! What every command's help is made of.

use super::host::Host;
use crate::error::KUBECTL_COMMAND;

pub const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Gives the whole tree of commands, for those that describe or complete it.
pub type Tree = fn(&Host) -> clap::Command;

/// The end of a command's help.
pub fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".into(), |text, line| {
        format!("{text}\n  {KUBECTL_COMMAND} {line}")
    })
}
