//! What the commands tell whoever is watching. Only `report` turns it into output.

use std::sync::Arc;

use crate::error::{Finding, Result};

#[derive(Clone, Debug)]
pub enum Event {
    /// A stage began or ended, or something on the hub changed state.
    Step(String),
    /// Something that the user should know, though it stops nothing.
    Notice(Finding),
    /// Shown from the given verbosity up.
    Detail(u8, String),
    /// A long task moved on. The task ends with `Finished`.
    Progress(Progress),
    Finished,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub task: String,
    pub done: u64,
    pub total: u64,
    pub in_bytes: bool,
    /// What it waits on just now.
    pub note: String,
}

/// Something that needs a yes first.
#[derive(Clone, Debug)]
pub struct Question {
    pub hub: String,
    /// Completes "this will ...".
    pub action: String,
    pub affected: Vec<String>,
}

/// The action, and under it what it affects.
impl std::fmt::Display for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{}{}",
            self.action,
            if self.affected.is_empty() { "." } else { ":" }
        )?;
        self.affected
            .iter()
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}

pub trait Audience: Send + Sync {
    fn show(&self, event: Event);
    /// Fails unless the answer is yes.
    fn confirm(&self, question: &Question) -> Result<()>;

    /// Whether a question goes to a person, during whose answer the hub may change.
    fn waits_for_answers(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Events(pub Arc<dyn Audience>);

impl Events {
    pub fn step(&self, text: impl Into<String>) {
        self.0.show(Event::Step(text.into()));
    }

    pub fn notice(&self, notice: impl Into<Finding>) {
        self.0.show(Event::Notice(notice.into()));
    }

    pub fn detail(&self, level: u8, text: impl Into<String>) {
        self.0.show(Event::Detail(level, text.into()));
    }

    /// Whether a question goes to a person, during whose answer the hub may change.
    pub fn waits_for_answers(&self) -> bool {
        self.0.waits_for_answers()
    }

    /// For work whose events have been shown before.
    pub fn muted(&self) -> Self {
        self.filtered(|_| None)
    }

    /// For one of several jobs that run at once: its lines start with `name`, and it draws no bar.
    pub fn prefixed(&self, name: String) -> Self {
        self.filtered(move |event| match event {
            Event::Step(text) => Some(Event::Step(format!("[{name}] {text}"))),
            Event::Notice(notice) => Some(Event::Notice(Finding {
                problem: format!("[{name}] {}", notice.problem),
                ..notice
            })),
            Event::Detail(..) => Some(event),
            Event::Progress(_) | Event::Finished => None,
        })
    }

    /// For work on what the caller has made itself, to which nobody need agree.
    pub fn unasked(&self) -> Self {
        Self(Arc::new(Unasked(self.clone())))
    }

    fn filtered(&self, filter: impl Fn(Event) -> Option<Event> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Filtered(self.clone(), filter)))
    }

    /// Starts a task that is shown as a bar until it is dropped.
    pub fn task(&self, task: impl Into<String>, total: usize) -> Task<'_> {
        Task {
            events: self,
            start: Progress {
                task: task.into(),
                total: total as u64,
                ..Progress::default()
            },
        }
    }
}

struct Filtered<F>(Events, F);

impl<F: Fn(Event) -> Option<Event> + Send + Sync> Audience for Filtered<F> {
    fn show(&self, event: Event) {
        self.1(event)
            .into_iter()
            .for_each(|event| self.0.0.show(event));
    }

    fn confirm(&self, question: &Question) -> Result<()> {
        self.0.0.confirm(question)
    }

    fn waits_for_answers(&self) -> bool {
        self.0.0.waits_for_answers()
    }
}

struct Unasked(Events);

impl Audience for Unasked {
    fn show(&self, event: Event) {
        self.0.0.show(event);
    }

    fn confirm(&self, _: &Question) -> Result<()> {
        Ok(())
    }
}

pub struct Task<'a> {
    events: &'a Events,
    start: Progress,
}

impl Task<'_> {
    pub fn in_bytes(mut self) -> Self {
        self.start.in_bytes = true;
        self
    }

    pub fn resize(&mut self, total: usize) {
        self.start.total = total as u64;
    }

    pub fn update(&self, done: usize, note: impl Into<String>) {
        self.events.0.show(Event::Progress(Progress {
            done: done as u64,
            note: note.into(),
            ..self.start.clone()
        }));
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.events.0.show(Event::Finished);
    }
}
