//! Results for programs. With `-o json`, a run prints one document, which also holds its notices
//! and its errors.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::stdout::print;
use crate::{
    error::{Finding, Result},
    redact,
    text::escape_invisible,
    yaml,
};

/// An error or a notice. What has no place in a file has null for it.
#[derive(Serialize)]
struct Remark {
    file: Option<&'static str>,
    line: Option<u32>,
    message: String,
    remedy: String,
}

fn remarks<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Remark> {
    let remark = |finding: &Finding| {
        let origin = finding.origin.as_ref();
        Remark {
            file: origin.map(|origin| origin.file),
            line: origin.map(|origin| origin.line).filter(|line| *line > 0),
            message: redact::unmistakable(&finding.problem).into(),
            remedy: redact::unmistakable(&finding.remedy).into(),
        }
    };
    findings.into_iter().map(remark).collect()
}

/// What the run has to tell a program so far.
#[derive(Default)]
pub struct Document {
    /// As JSON text, which keeps the order of its keys. It waits for the end of the run, which may
    /// yet fail.
    pub result: Option<String>,
    pub notices: BTreeSet<Finding>,
}

impl Document {
    pub fn to_yaml(&self, result: &impl Serialize) -> String {
        let mut value = serde_json::to_value(result).unwrap_or_default();
        if let Value::Object(members) = &mut value {
            members.insert("notices".into(), json!(remarks(&self.notices)));
        }
        yaml::to_string(&value)
    }

    /// Prints the result that waits, if there is one.
    pub fn flush(&mut self) -> Result<()> {
        match self.result.take() {
            Some(object) if object.starts_with('{') => self.print_object(&object, Vec::new()),
            Some(list) => print_json(&[&list, "\n"]),
            None => Ok(()),
        }
    }

    /// A result that is an object gains `errors`, and one that is a list goes beside them, as
    /// `results`.
    pub fn fail(&mut self, errors: &[Finding]) -> Result<()> {
        let mut members = vec![("errors", to_json(&remarks(errors)))];
        match self.result.take() {
            Some(object) if object.starts_with('{') => self.print_object(&object, members),
            list => {
                members.extend(list.map(|list| ("results", list)));
                self.print_object("{}", members)
            }
        }
    }

    fn print_object(&self, object: &str, mut members: Vec<(&str, String)>) -> Result<()> {
        members.push(("notices", to_json(&remarks(&self.notices))));
        let start = object.strip_suffix('}').unwrap_or(object).trim_end();
        let mut end = String::new();
        for (key, value) in members {
            let comma = if start == "{" && end.is_empty() {
                ""
            } else {
                ","
            };
            end += &format!("{comma}\n  \"{key}\": {}", value.replace('\n', "\n  "));
        }
        print_json(&[start, &end, "\n}\n"])
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default()
}

/// Invisible characters are escaped, so that a program gets the value and a terminal takes no harm.
fn print_json(pieces: &[&str]) -> Result<()> {
    let escape = |character: char| {
        let mut units = [0; 2];
        let units = character.encode_utf16(&mut units).iter();
        units.map(|unit| format!("\\u{unit:04x}")).collect()
    };
    let pieces: Vec<_> = pieces
        .iter()
        .map(|piece| escape_invisible(piece, escape))
        .collect();
    print(pieces.iter().map(|piece| piece.as_bytes()))
}
