//! Finding in a process's log why it ended. The last lines are mostly a stack trace.

use serde::Deserialize;

use crate::text::tail;

pub const FULL_DISK: &str = "no space left on device";
/// These explain whatever else the log says.
const NO_ROOM: [&str; 2] = [FULL_DISK, "disk quota exceeded"];
const FATAL_STARTS: [&str; 4] = [
    "panic: ",
    "fatal error: ",
    "Error: ",
    "flag provided but not defined",
];
const FATAL_MARKS: [&str; 4] = [
    r#""level":"fatal""#,
    r#""level":"panic""#,
    r#""command failed""#,
    " C | ",
];
const LONGEST: usize = 400;

#[derive(Debug, PartialEq)]
pub enum Cause {
    NoRoom(String),
    Fatal(String),
    /// Nothing stands out, as after a kill. These are its last words.
    Unknown(String),
}

pub fn in_log(log: &str) -> Cause {
    for line in log.lines() {
        let lower = line.to_lowercase();
        if let Some(phrase) = NO_ROOM.iter().find(|phrase| lower.contains(**phrase)) {
            let said = message(line);
            return Cause::NoRoom(if said.to_lowercase().contains(phrase) {
                said
            } else {
                phrase.to_string()
            });
        }
    }
    if let Some(line) = log.lines().find(|line| is_fatal(line)) {
        return Cause::Fatal(message(line));
    }
    let before_trace = log.split("\ngoroutine ").next().unwrap_or_default();
    let last: Vec<_> = tail(before_trace.trim_end(), 2)
        .into_iter()
        .map(message)
        .collect();
    Cause::Unknown(last.join(" "))
}

fn is_fatal(line: &str) -> bool {
    FATAL_STARTS.iter().any(|start| line.starts_with(start))
        || FATAL_MARKS.iter().any(|mark| line.contains(mark))
        || klog(line).is_some_and(|(level, _)| level == 'F')
}

/// The level and the message of a line like `F0102 15:04:05.000000 1 file.go:1] message`.
fn klog(line: &str) -> Option<(char, &str)> {
    let (head, message) = line.split_once("] ")?;
    let is_dated = head.get(1..5)?.bytes().all(|byte| byte.is_ascii_digit());
    Some((head.chars().next()?, message)).filter(|_| is_dated)
}

/// The line without its time and its stack.
fn message(line: &str) -> String {
    #[derive(Deserialize)]
    struct Zap {
        msg: String,
        error: Option<String>,
    }
    let said = match serde_json::from_str(line) {
        Ok(Zap {
            msg,
            error: Some(error),
        }) => format!("{msg}: {error}"),
        Ok(Zap { msg, error: None }) => msg,
        Err(_) => klog(line).map_or(line, |(_, message)| message).into(),
    };
    said.chars().take(LONGEST).collect()
}

#[cfg(test)]
mod tests {
    use super::{Cause::*, *};

    #[test]
    fn the_cause_is_found_above_the_stack_trace() {
        let trace = "\n\ngoroutine 1 [running]:\nmain.main()\n\tmain.go:28 +0x20\n";
        for (log, cause) in [
            (
                "panic: no WAL\n{\"level\":\"error\",\"msg\":\"cannot allocate\",\"error\":\"no space left on device\"}",
                NoRoom("cannot allocate: no space left on device".into()),
            ),
            (
                r#"{"level":"fatal","ts":"1","msg":"cannot open","error":"permission denied","stacktrace":"a"}"#,
                Fatal("cannot open: permission denied".into()),
            ),
            (
                "W0102 1 a.go:1] slow\nE0102 1 run.go:72] \"command failed\" err=\"bad key\"\nI0102 1 a.go:1] bye",
                Fatal(r#""command failed" err="bad key""#.into()),
            ),
            (
                "F0102 1 hooks.go:2] a hook failed",
                Fatal("a hook failed".into()),
            ),
            (
                "one\n\u{e9}\u{e9}\u{e9}] two\nthree",
                Unknown("\u{e9}\u{e9}\u{e9}] two three".into()),
            ),
        ] {
            assert_eq!(in_log(&format!("{log}{trace}")), cause);
        }
    }
}
