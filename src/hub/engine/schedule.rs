//! Which steps of a plan may start.

use std::collections::{HashMap, VecDeque};

use crate::{
    api::{Id, kinds},
    manifests::order,
    plan::Step,
};

pub(super) struct Schedule {
    ready: VecDeque<usize>,
    /// Webhooks and their like, which start when nothing else is left.
    last: Vec<usize>,
    /// Those that need nothing more but their Secrets from the store.
    pub held: Vec<usize>,
    awaits_delivery: Vec<bool>,
    waits_for: Vec<usize>,
    releases: Vec<Vec<usize>>,
    pub follows_crd: Vec<bool>,
    pub left: usize,
}

impl Schedule {
    pub fn new(steps: &[Step], has_work: impl Fn(&Step) -> bool) -> Self {
        let working: Vec<_> = steps
            .iter()
            .enumerate()
            .filter(|(_, it)| has_work(it))
            .collect();
        let index_of: HashMap<&Id, usize> = working.iter().map(|(at, it)| (&it.id, *at)).collect();
        let mut schedule = Self {
            ready: VecDeque::new(),
            last: Vec::new(),
            held: Vec::new(),
            awaits_delivery: steps.iter().map(|step| step.delivery.is_some()).collect(),
            waits_for: vec![0; steps.len()],
            releases: vec![Vec::new(); steps.len()],
            follows_crd: vec![false; steps.len()],
            left: working.len(),
        };
        for (index, step) in working {
            if order::comes_last(step.id.kind) {
                schedule.last.push(index);
                continue;
            }
            for needed in order::foundations(&step.id).chain(step.after.iter().cloned()) {
                if let Some(&earlier) = index_of.get(&needed) {
                    schedule.waits_for[index] += 1;
                    schedule.releases[earlier].push(index);
                    schedule.follows_crd[index] |= needed.kind == kinds::CRD;
                }
            }
            if schedule.waits_for[index] == 0 {
                schedule.ready.push_back(index);
            }
        }
        schedule
    }

    pub fn next(&mut self) -> Option<usize> {
        if self.left == self.last.len() {
            self.ready.extend(self.last.drain(..));
        }
        while let Some(index) = self.ready.pop_front() {
            if !self.awaits_delivery[index] {
                return Some(index);
            }
            self.held.push(index);
        }
        None
    }

    pub fn deliver(&mut self, delivered: Vec<usize>) {
        for index in &delivered {
            self.awaits_delivery[*index] = false;
        }
        self.held.retain(|index| self.awaits_delivery[*index]);
        self.ready.extend(delivered);
    }

    pub fn finish(&mut self, index: usize) {
        self.left -= 1;
        for released in std::mem::take(&mut self.releases[index]) {
            self.waits_for[released] -= 1;
            if self.waits_for[released] == 0 {
                self.ready.push_back(released);
            }
        }
    }
}
