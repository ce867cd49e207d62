//! All output. Results go to stdout, as text, JSON or YAML; events and errors go to stderr.

mod console;
pub mod fleet;
pub mod junit;
pub mod lists;
mod table;
pub mod waves;

use std::io::{BufWriter, ErrorKind, Write};

pub use console::{Console, Invocation};
use serde::Serialize;

use crate::{
    error::{Error, Result},
    yaml,
};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Wide,
    Json,
    Yaml,
}

impl Format {
    /// `None` for the formats that are for people.
    fn serialize(self, value: &impl Serialize) -> Option<String> {
        match self {
            Self::Table | Self::Wide => None,
            Self::Json => Some(serde_json::to_string_pretty(value).unwrap_or_default() + "\n"),
            Self::Yaml => Some(yaml::to_string(
                &serde_json::to_value(value).unwrap_or_default(),
            )),
        }
    }
}

/// A result that has a form for people.
pub trait Readable: Serialize {
    /// `wide` asks for every column and every name.
    fn text(&self, wide: bool) -> String;
}

/// Writes to stdout exactly what it is given.
pub fn print(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    write(std::io::stdout().lock(), pieces)
}

fn write(stream: impl Write, pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    let mut stream = BufWriter::with_capacity(1 << 16, stream);
    match pieces
        .into_iter()
        .try_for_each(|piece| stream.write_all(piece.as_ref()))
        .and_then(|()| stream.flush())
    {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::failed(
            format!("cannot write the output: {error}"),
            "Check the free disk space.",
        )),
        _ => Ok(()),
    }
}

/// Text from a hub or a file must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() && !matches!(character, '\n' | '\t'),
        "\u{fffd}",
    )
}
