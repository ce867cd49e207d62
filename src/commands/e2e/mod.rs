//! Deploy, verify, upgrade, verify and delete, for each provider and topology.

pub mod config;
mod exercise;
mod input;
mod leftovers;
mod run;
mod settings;

pub use config::Case;
pub use run::{CaseResult, run};
pub use settings::Settings;
