mod component;
mod deployments;
mod existing;
mod hosted;
mod hub;
mod play;
mod pools;
mod production;
mod sets;
#[allow(dead_code, unused_imports, reason = "the other tests use more of it")]
#[path = "../../it/support/mod.rs"]
mod support;

use std::{
    process::ExitCode,
    sync::{Arc, OnceLock},
};

use component::Component;
use hub::ContractHub;
use itertools::Itertools;
use libtest_mimic::{Arguments, Completion, Trial};
use play::Play;

/// Scenarios mostly wait for controllers.
const AT_ONCE: usize = 6;

pub struct Scenario {
    name: &'static str,
    /// Its expected values are what these did, at their revisions. If one has none, they rest on
    /// reading.
    needs: &'static [Component],
    play: fn(&Play),
}

impl Scenario {
    fn basis(&self) -> &'static str {
        match self.needs.iter().all(|it| it.revision().is_some()) {
            true => "confirmed",
            false => "read",
        }
    }

    fn trial(&'static self, hub: Arc<OnceLock<Result<ContractHub, String>>>) -> Trial {
        let run = move || {
            let hub = hub.get_or_init(ContractHub::open).as_ref()?;
            let lacking = self.needs.iter().filter(|it| !hub.has(**it)).join(", ");
            if !lacking.is_empty() {
                return Ok(Completion::ignored_with(format!(
                    "skipped: the hub lacks {lacking}"
                )));
            }
            let play = Play::on(hub);
            (self.play)(&play);
            play.end();
            Ok(Completion::Completed)
        };
        Trial::ignorable_test(self.name, run).with_kind(self.basis())
    }
}

pub fn run() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(AT_ONCE);
    let hub = Arc::default();
    let all = [
        deployments::ALL,
        pools::ALL,
        hosted::ALL,
        sets::ALL,
        production::ALL,
        existing::ALL,
    ]
    .into_iter()
    .flatten();
    let trials = all
        .map(|scenario| scenario.trial(Arc::clone(&hub)))
        .collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}
