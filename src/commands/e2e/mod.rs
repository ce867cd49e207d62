//! Deploy, verify, upgrade, verify and delete, for each provider and topology.

mod exercise;
mod input;
mod leftovers;
mod run;
mod settings;

pub use run::{CaseResult, run};
pub use settings::Settings;
