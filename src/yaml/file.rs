//! The files that a run is given.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use super::{
    limits::{Budget, MAX_FILE_BYTES, Resource},
    node::Node,
    parse::parse_within,
};
use crate::error::{Finding, Origin};

/// A process is one run.
static INPUT: Budget = Budget::new();

/// The documents of a file, without the empty ones.
pub fn read(path: &Path) -> Result<Vec<Node>, Finding> {
    let origin = Origin::of_path(path);
    let bytes = read_bytes(path, &origin)?;
    parse_within(&decode(&bytes, &origin)?, &origin, &INPUT)
}

/// The documents that a program printed.
pub fn read_output(bytes: &[u8], origin: &Origin) -> Result<Vec<Node>, Finding> {
    INPUT.spend(Resource::Bytes, bytes.len(), origin)?;
    parse_within(&decode(bytes, origin)?, origin, &INPUT)
}

pub fn read_text(path: &Path) -> Result<String, Finding> {
    let origin = Origin::of_path(path);
    decode(&read_bytes(path, &origin)?, &origin).map(Cow::into_owned)
}

/// The limit that the files read so far have passed, if they have.
pub fn refusal() -> Option<&'static Finding> {
    INPUT.refusal()
}

/// `-` is standard input.
fn read_bytes(path: &Path, origin: &Origin) -> Result<Vec<u8>, Finding> {
    let unreadable = |error| {
        origin.finding(
            format!("cannot be read: {error}"),
            "Check the path and its permissions.",
        )
    };
    let too_large = || {
        origin.finding(
            "is larger than the limit of 64 MiB",
            "Split it into several files.",
        )
    };
    let (source, size): (Box<dyn Read>, u64) = if path == "-" {
        (Box::new(std::io::stdin()), 0)
    } else {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        (Box::new(file), size)
    };
    if size > MAX_FILE_BYTES as u64 {
        return Err(too_large());
    }
    // A file is paid for before it is read. A pipe's size is known only afterwards.
    let size = size as usize;
    INPUT.spend(Resource::Bytes, size, origin)?;
    let mut bytes = Vec::with_capacity(size + 1);
    source
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    INPUT.spend(Resource::Bytes, bytes.len().saturating_sub(size), origin)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Text, whatever byte order mark it was saved with.
pub fn decode<'a>(bytes: &'a [u8], origin: &Origin) -> Result<Cow<'a, str>, Finding> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let index = text
        .lines()
        .position(|line| line.contains(char::REPLACEMENT_CHARACTER));
    let origin = origin.at(index.unwrap_or(0) + 1);
    Err(origin.finding("this is not UTF-8 text", "Save the file as UTF-8."))
}
