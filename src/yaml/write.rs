//! JSON values as YAML that kubectl reads back unchanged.
//!
//! The library's serializer took a third of `render`'s time deciding what to quote. Here only plain
//! words go bare, and everything else is written as JSON writes it.

use std::borrow::Cow;

use serde_json::Value;

use crate::text::{escape_invisible, is_invisible};

/// YAML allows no longer key without a `?` before it.
const LONGEST_KEY: usize = 1000;

/// One document.
pub fn to_string(value: &Value) -> String {
    let mut text = String::with_capacity(2048);
    write(&mut text, value, 0);
    // A fleet has tens of thousands, so none keeps spare room.
    text.as_str().into()
}

/// JSON that is also YAML, which forbids or folds a few characters that JSON leaves bare.
pub fn to_json(value: &Value) -> String {
    // The two have no escape in common for what lies beyond 16 bits, and both take it bare.
    escaped(value, |character| character.into())
}

/// As JSON writes it, with every invisible character escaped.
fn quoted(value: &Value) -> String {
    escaped(value, |character| {
        format!("\\U{:08x}", u32::from(character))
    })
}

fn escaped(value: &Value, beyond_16_bits: fn(char) -> String) -> String {
    let json = value.to_string();
    let escape = |character| match u16::try_from(character) {
        Ok(unit) => format!("\\u{unit:04x}"),
        Err(_) => beyond_16_bits(character),
    };
    match escape_invisible(&json, escape) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => json,
    }
}

fn start_line(text: &mut String, indent: usize) {
    (0..indent / 2).for_each(|_| text.push_str("  "));
}

/// Writes `value` from where the line stands, which is column `indent` unless it is a scalar, and
/// ends the line.
fn write(text: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in map.iter().enumerate() {
                start_line(text, if index == 0 { 0 } else { indent });
                write_key(text, key, indent);
                let below = match value {
                    Value::Object(map) if !map.is_empty() => Some(indent + 2),
                    Value::Array(items) if !items.is_empty() => Some(indent),
                    _ => None,
                };
                text.push_str(if below.is_some() { ":\n" } else { ": " });
                start_line(text, below.unwrap_or(0));
                write(text, value, below.unwrap_or(indent + 2));
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(text, if index == 0 { 0 } else { indent });
                text.push_str("- ");
                write(text, item, indent + 2);
            }
        }
        Value::String(word) if is_plain(word) => text.extend([word, "\n"]),
        Value::String(lines) if indent > 0 && is_block(lines) => {
            text.push_str(if lines.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in lines.lines() {
                start_line(text, if line.is_empty() { 0 } else { indent });
                text.extend([line, "\n"]);
            }
        }
        other => text.extend([&quoted(other), "\n"]),
    }
}

fn write_key(text: &mut String, key: &str, indent: usize) {
    if is_plain(key) && key.len() <= LONGEST_KEY {
        return text.push_str(key);
    }
    let quoted = quoted(&key.into());
    if quoted.len() <= LONGEST_KEY {
        return text.push_str(&quoted);
    }
    text.extend(["? ", &quoted, "\n"]);
    start_line(text, indent);
}

/// No number, date, tag or indicator starts with a letter.
fn is_plain(word: &str) -> bool {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    const SAFE: [bool; 256] = {
        let (mut safe, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            safe[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(byte, b'+'..=b'/' | b':' | b'=' | b'@' | b'_');
            byte += 1;
        }
        safe
    };
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.bytes().all(|byte| SAFE[usize::from(byte)])
        && !word.ends_with(':')
        && (word.len() > 5
            || !RESERVED
                .iter()
                .any(|reserved| reserved.eq_ignore_ascii_case(word)))
}

/// Several lines that a literal block keeps as they are.
fn is_block(lines: &str) -> bool {
    lines.contains('\n')
        && !lines.starts_with([' ', '\n'])
        && !lines.ends_with("\n\n")
        && !lines.contains(|character| character == '\t' || is_invisible(character))
        && lines.lines().all(|line| !line.ends_with(' '))
}
