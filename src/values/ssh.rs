//! Telling SSH public keys from whatever else was pasted.

use base64::{Engine, prelude::BASE64_STANDARD};

pub fn are_public_keys(text: &str) -> bool {
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .all(is_public_key)
}

fn is_public_key(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let (Some(algorithm), Some(encoded)) = (words.next(), words.next()) else {
        return false;
    };
    let blob = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    fields_of(&blob).is_some_and(|fields| fields.len() > 1 && fields[0] == algorithm.as_bytes())
}

/// A key is a row of length-prefixed fields, of which the first names the algorithm again.
fn fields_of(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !blob.is_empty() {
        let (length, rest) = blob.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        blob = rest;
    }
    Some(fields)
}
