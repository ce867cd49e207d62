//! Events as bars on a terminal and as plain lines elsewhere, and the questions that need a yes.

use std::{
    io::{IsTerminal, Write},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anstyle::{AnsiColor, Style};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::{Format, Readable, harmless};
use crate::{
    error::{COMMAND, Error, Result},
    events::{Audience, Event, Progress, Question},
};

/// Off a terminal, a task gets a line after the first of these, then after the second if it has moved, else the third.
const PAUSES: [Duration; 3] = [
    Duration::from_secs(2),
    Duration::from_secs(10),
    Duration::from_secs(60),
];

/// How the user called us, so that a hint can be pasted and reaches the same hub.
#[derive(Clone)]
pub struct Invocation {
    pub command: String,
    /// The flags that picked the hub, each with a space before it.
    pub hub_flags: String,
}

impl Invocation {
    fn respell(&self, text: &str) -> String {
        let mut pieces = text.split(COMMAND);
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, rest| {
            let names_its_hub =
                rest.starts_with(" local ") || rest.starts_with(" bootstrap --local");
            format!(
                "{text}{}{}{rest}",
                self.command,
                if names_its_hub { "" } else { &self.hub_flags }
            )
        })
    }
}

pub struct Console {
    invocation: Invocation,
    verbosity: u8,
    assume_yes: bool,
    draws_bars: bool,
    task: Mutex<Option<Task>>,
}

struct Task {
    name: String,
    bar: Option<ProgressBar>,
    since: Instant,
    told: Option<Progress>,
}

impl Console {
    pub fn new(invocation: Invocation, verbosity: u8, assume_yes: bool) -> Self {
        let draws_bars = !indicatif::ProgressDrawTarget::stderr().is_hidden();
        Self {
            invocation,
            verbosity,
            assume_yes,
            draws_bars,
            task: Mutex::default(),
        }
    }

    /// Prints a result.
    pub fn result(&self, format: Format, result: &impl Readable) -> Result<()> {
        match format.serialize(result) {
            Some(data) => super::print([data]),
            None => {
                let text = self
                    .invocation
                    .respell(&result.text(format == Format::Wide));
                super::write(anstream::stdout().lock(), [text])
            }
        }
    }

    pub fn error(&self, error: Error) {
        self.show(Event::Finished);
        let style = AnsiColor::Red.on_default().bold();
        error
            .into_findings()
            .iter()
            .for_each(|finding| self.line(style, "error: ", &finding.to_string()));
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn line(&self, style: Style, label: &str, text: &str) {
        let line = format!(
            "{style}{label}{style:#}{}\n",
            harmless(&self.invocation.respell(text))
        );
        // With stderr gone there is nobody left to tell.
        let write = || drop(anstream::stderr().write_all(line.as_bytes()));
        match self.task().as_ref().and_then(|task| task.bar.as_ref()) {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn progress(&self, progress: Progress) {
        let mut current = self.task();
        current.take_if(|task| task.name != progress.task);
        let task = current.get_or_insert_with(|| Task {
            name: progress.task.clone(),
            bar: self.draws_bars.then(|| bar(&progress)),
            since: Instant::now(),
            told: None,
        });
        if let Some(bar) = &task.bar {
            bar.update(|state| {
                state.set_len(progress.total);
                state.set_pos(progress.done);
            });
            return bar.set_message(harmless(progress.note.lines().next().unwrap_or_default()));
        }
        let pause = task
            .told
            .as_ref()
            .map_or(PAUSES[0], |told| PAUSES[1 + usize::from(*told == progress)]);
        if task.since.elapsed() >= pause {
            (task.since, task.told) = (Instant::now(), Some(progress.clone()));
            drop(current);
            let Progress {
                task,
                done,
                total,
                in_bytes,
                note,
            } = progress;
            let [done, total] = [done, total].map(|n| {
                if in_bytes {
                    HumanBytes(n).to_string()
                } else {
                    n.to_string()
                }
            });
            let note = if note.is_empty() {
                note
            } else {
                format!(" ({note})")
            };
            self.line(
                Style::new(),
                "",
                &format!("{task}: {done} of {total}{note}"),
            );
        }
    }
}

fn bar(progress: &Progress) -> ProgressBar {
    let amount = if progress.in_bytes {
        "{bytes}/{total_bytes}"
    } else {
        "{pos}/{len}"
    };
    let style = ProgressStyle::with_template(&format!(
        "{{prefix}} [{{bar:12}}] {amount} {{elapsed}} {{wide_msg}}"
    ));
    let bar = ProgressBar::new(progress.total)
        .with_style(
            style
                .unwrap_or_else(|_| ProgressStyle::default_bar())
                .progress_chars("=> "),
        )
        .with_prefix(harmless(&progress.task))
        .with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

impl Audience for Console {
    fn show(&self, event: Event) {
        match event {
            Event::Step(text) => self.line(Style::new(), "", &text),
            Event::Notice(text) => {
                self.line(AnsiColor::Yellow.on_default().bold(), "notice: ", &text)
            }
            Event::Detail(level, text) if level <= self.verbosity => {
                self.line(Style::new(), "  ", &text)
            }
            Event::Detail(..) => {}
            Event::Progress(progress) => self.progress(progress),
            Event::Finished => *self.task() = None,
        }
    }

    fn confirm(&self, question: &Question) -> Result<()> {
        self.show(Event::Finished);
        self.line(
            Style::new(),
            "",
            &format!("On {}, this will {question}", question.hub),
        );
        if self.assume_yes {
            return Ok(());
        } else if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            return Err(Error::failed(
                "that needs a yes, and there is no terminal to ask on",
                "If you mean it, pass --yes.",
            ));
        }
        let mut answer = String::new();
        let asked = std::io::stderr()
            .write_all(b"Go on? [y/N] ")
            .and_then(|()| std::io::stdin().read_line(&mut answer));
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" if asked.is_ok() => Ok(()),
            _ => Err(Error::failed("stopped, as you asked", "")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_reaches_the_hub_that_the_command_did() {
        let invocation = Invocation {
            command: "tanzu acm-provision".into(),
            hub_flags: " --local".into(),
        };
        assert_eq!(
            invocation.respell(&format!("`{COMMAND} status`, `{COMMAND} local start`")),
            "`tanzu acm-provision --local status`, `tanzu acm-provision local start`"
        );
    }
}
