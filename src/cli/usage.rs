//! A command line that cannot be parsed.

use std::{ffi::OsString, io::Write, process::ExitCode};

use clap::error::{ContextKind, ContextValue};

use crate::{error::Error, redact, report::Console, text::harmless};

/// Whether `-o json` is on the line, in any of its spellings. It must be known even if the rest is
/// wrong.
pub fn asks_for_json(arguments: &[OsString]) -> bool {
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_str().unwrap_or_default())
        .take_while(|word| *word != "--")
        .collect();
    for (index, word) in words.iter().enumerate() {
        // Short flags that take no value may share its dash.
        let short = || {
            let flags = word.strip_prefix('-')?;
            flags
                .trim_start_matches(['A', 'e', 'v', 'w', 'y'])
                .strip_prefix('o')
        };
        match word.strip_prefix("--output").or_else(short) {
            Some("json" | "=json") => return true,
            Some("") if words.get(index + 1) == Some(&"json") => return true,
            _ => {}
        }
    }
    false
}

/// Prints help, or what is wrong. The parser quotes the word that it stopped at, which may be a
/// credential.
pub fn explain(mut error: clap::Error, in_json: bool) -> ExitCode {
    if !error.use_stderr() {
        error.exit();
    }
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    if flag.is_some_and(|flag| flag.starts_with("--from-literal ")) {
        let hidden = ContextValue::String(redact::HIDDEN.into());
        error.insert(ContextKind::InvalidValue, hidden);
    }
    let mut is_altered = false;
    for kind in [
        ContextKind::InvalidArg,
        ContextKind::InvalidValue,
        ContextKind::InvalidSubcommand,
    ] {
        if let Some(ContextValue::String(word)) = error.get(kind) {
            let shown = harmless(&redact::foreign(word));
            is_altered |= shown != *word;
            error.insert(kind, ContextValue::String(shown));
        }
    }
    if is_altered {
        // It would quote the word again.
        error.remove(ContextKind::Suggested);
    }
    let rendered = error.render();
    let plain = rendered.to_string();
    let shown = harmless(&redact::unmistakable(&plain));
    // With stderr gone there is nobody left to tell.
    let _ = match shown == plain {
        true => error.print(),
        false => std::io::stderr().write_all(shown.as_bytes()),
    };
    let (problem, remedy) = shown.split_once("\n\n").unwrap_or((&shown, ""));
    let error = Error::usage(problem.trim_start_matches("error: ").trim(), remedy.trim());
    let code = error.exit_code();
    Console::new(0, false, in_json).told_error(error);
    code.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_asked_for_in_any_spelling() {
        let asks = |line: &str| asks_for_json(&line.split(' ').map(Into::into).collect::<Vec<_>>());
        for line in [
            "-o json",
            "-ojson",
            "-o=json",
            "-yo json",
            "--output json",
            "--output=json",
        ] {
            assert!(asks(line), "{line}");
        }
        for line in ["-o yaml", "-fo json", "json -o", "exec -- oc -o json"] {
            assert!(!asks(line), "{line}");
        }
    }
}
