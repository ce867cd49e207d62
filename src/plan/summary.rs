//! A plan's effects as lines: one for each subject, and one for all subjects that fare alike.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::effect::{Consequence, Effect, Subject, Weight};
use crate::text::{count, some_of};

#[derive(Debug)]
pub struct Line {
    pub weight: Weight,
    pub subjects: Vec<Subject>,
    text: String,
    /// Whether the subjects are new, and nothing else is to be said of them.
    is_new: bool,
    versions: BTreeSet<String>,
    machines: Machines,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Machines {
    pub gained: u64,
    pub lost: u64,
    /// Whether more go than the hub tells of.
    pub is_partial: bool,
}

impl Machines {
    pub fn of<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> Self {
        let mut machines = Self::default();
        for effect in effects {
            machines.add(effect.machines);
        }
        machines
    }

    fn add(&mut self, change: Option<i64>) {
        let total = match change {
            None => return self.is_partial = true,
            Some(0..) => &mut self.gained,
            Some(_) => &mut self.lost,
        };
        *total = total.saturating_add(change.unwrap_or(0).unsigned_abs());
    }

    /// Such as "6 machines gained and 10 lost". It is empty if none changes.
    pub fn text(self) -> String {
        let at_least = if self.is_partial { "at least " } else { "" };
        match (self.gained, self.lost) {
            (0, 0) if self.is_partial => "an unknown number of machines lost".into(),
            (0, 0) => String::new(),
            (gained, 0) if !self.is_partial => format!("{} gained", count(gained, "machine")),
            (0, lost) => format!("{at_least}{} lost", count(lost, "machine")),
            (gained, lost) => {
                format!(
                    "{} gained and {at_least}{lost} lost",
                    count(gained, "machine")
                )
            }
        }
    }
}

/// The heaviest first.
pub fn lines<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> Vec<Line> {
    let mut by_subject = BTreeMap::<&Subject, Vec<&Effect>>::new();
    for effect in effects {
        by_subject.entry(&effect.subject).or_default().push(effect);
    }
    let mut alike = BTreeMap::<(Weight, &str, String), Line>::new();
    for (subject, mut effects) in by_subject {
        effects.sort_by_key(|effect| effect.weight());
        let weight = effects[0].weight();
        let text = effects.iter().map(|effect| &effect.consequence).join("; ");
        let is_new = |effect: &&Effect| matches!(effect.consequence, Consequence::Create { .. });
        let key = (weight, subject.noun(), text.clone());
        let line = alike.entry(key).or_insert_with(|| Line {
            weight,
            subjects: Vec::new(),
            text,
            is_new: effects.iter().all(is_new),
            versions: BTreeSet::new(),
            machines: Machines::default(),
        });
        line.subjects.push(subject.clone());
        for effect in effects {
            line.machines.add(effect.machines);
            if let Consequence::Create { version, .. } = &effect.consequence {
                line.versions.extend(version.clone());
            }
        }
    }
    alike.into_values().collect()
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text(false))
    }
}

impl Line {
    /// Whether [`Self::text`] leaves names out unless it is asked for all.
    pub fn is_cut(&self) -> bool {
        self.text(true) != self.text(false)
    }

    pub fn text(&self, all_names: bool) -> String {
        let (text, size) = (&self.text, self.size());
        let (first, many) = match self.subjects.as_slice() {
            [only] => return format!("{only}: {text}{size}"),
            [first, ..] => (first, self.subjects.len()),
            [] => return String::new(),
        };
        let mut names = self.subjects.iter().map(Subject::name);
        let names = if all_names {
            names.join(", ")
        } else {
            some_of(names)
        };
        match first.noun() {
            "cluster" if self.is_new => format!("{many} {text}{size} ({names})"),
            noun => format!("{}: {text}{size} ({names})", count(many, noun)),
        }
    }

    /// What follows the text: the machines, and for new clusters their versions.
    fn size(&self) -> String {
        let machines = match self.machines.text() {
            text if text.is_empty() => text,
            _ if self.is_new => format!(": {}", count(self.machines.gained, "machine")),
            text => format!(": {text}"),
        };
        match self.versions.is_empty() {
            true => machines,
            false => format!("{machines}, OpenShift {}", some_of(&self.versions)),
        }
    }
}
