//! Events as bars on a terminal and as plain lines elsewhere, and the questions that need a yes.

use std::{
    io::{IsTerminal, Write},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anstyle::{AnsiColor, Style};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::{
    document::{Document, to_json},
    format::{Format, Readable},
    stdout,
};
use crate::{
    error::{Error, Result},
    events::{Audience, Event, Progress, Question},
    redact,
    text::harmless,
};

/// Off a terminal, a task gets a line after the first of these, then after the second if it has
/// moved, else the third.
const PAUSES: [Duration; 3] = [
    Duration::from_secs(2),
    Duration::from_secs(10),
    Duration::from_secs(60),
];

pub struct Console {
    /// Whether a failure is told on stdout too, as JSON.
    in_json: bool,
    document: Mutex<Document>,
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
    pub fn new(verbosity: u8, assume_yes: bool, in_json: bool) -> Self {
        Self {
            in_json,
            document: Mutex::default(),
            verbosity,
            assume_yes,
            draws_bars: !indicatif::ProgressDrawTarget::stderr().is_hidden(),
            task: Mutex::default(),
        }
    }

    /// Prints a result. One in JSON waits for [`Self::flush`] or [`Self::error`].
    pub fn result(&self, format: Format, result: &impl Readable) -> Result<()> {
        match format {
            Format::Json => self.json(to_json(result)),
            Format::Yaml => stdout::print([self.document().to_yaml(result)]),
            Format::Table => stdout::print_styled(&result.text(false)),
            Format::Wide => stdout::print_styled(&result.text(true)),
        }
    }

    /// A result that is JSON already.
    pub fn json(&self, result: String) -> Result<()> {
        let mut document = self.document();
        document.flush()?;
        document.result = Some(result);
        Ok(())
    }

    /// Ends a run that succeeded, or one result of a stream.
    pub fn flush(&self) -> Result<()> {
        self.document().flush()
    }

    /// Ends a run that failed.
    pub fn error(&self, error: Error) {
        self.show(Event::Finished);
        let findings = error.into_findings();
        let style = AnsiColor::Red.on_default().bold();
        for finding in &findings {
            self.line(style, "error: ", &finding.to_string());
        }
        let mut document = self.document();
        if self.in_json || document.result.is_some() {
            // The run has failed already, and stderr says why.
            let _ = document.fail(&findings);
        }
    }

    /// As [`Self::error`], for one that has been told on stderr in another form.
    pub fn told_error(&self, error: Error) {
        if self.in_json {
            let _ = self.document().fail(&error.into_findings());
        }
    }

    fn document(&self) -> MutexGuard<'_, Document> {
        self.document.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn line(&self, style: Style, label: &str, text: &str) {
        let line = format!("{style}{label}{style:#}{}\n", shown(text));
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
            return bar.set_message(shown(progress.note.lines().next().unwrap_or_default()));
        }
        let pause = task
            .told
            .as_ref()
            .map_or(PAUSES[0], |told| PAUSES[1 + usize::from(*told == progress)]);
        if task.since.elapsed() >= pause {
            (task.since, task.told) = (Instant::now(), Some(progress.clone()));
            drop(current);
            self.line(Style::new(), "", &in_words(&progress));
        }
    }
}

fn shown(text: &str) -> String {
    harmless(&redact::unmistakable(text))
}

fn in_words(progress: &Progress) -> String {
    let amount = |number: u64| match progress.in_bytes {
        true => HumanBytes(number).to_string(),
        false => number.to_string(),
    };
    let (done, total) = (amount(progress.done), amount(progress.total));
    match progress.note.as_str() {
        "" => format!("{}: {done} of {total}", progress.task),
        note => format!("{}: {done} of {total} ({note})", progress.task),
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
            Event::Notice(notice) => {
                let style = AnsiColor::Yellow.on_default().bold();
                self.line(style, "notice: ", &notice.to_string());
                self.document().notices.insert(notice);
            }
            Event::Detail(level, text) if level <= self.verbosity => {
                self.line(Style::new(), "  ", &text)
            }
            Event::Detail(..) => {}
            Event::Progress(progress) => self.progress(progress),
            Event::Finished => *self.task() = None,
        }
    }

    fn waits_for_answers(&self) -> bool {
        !self.assume_yes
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
