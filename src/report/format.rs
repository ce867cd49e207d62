//! The forms that a result can take.

use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Wide,
    Json,
    Yaml,
}

/// A result that has a form for people.
pub trait Readable: Serialize {
    /// `wide` asks for every column and every name.
    fn text(&self, wide: bool) -> String;
}
