//! Bootstraps a Red Hat ACM hub, then provisions, groups and upgrades OpenShift clusters.
//! `docs/architecture.md` explains the layers; each module here uses only those listed before it.

pub mod error;
pub mod events;
pub mod formats;
pub mod text;
pub mod yaml;

pub mod redact;

pub mod api;
pub mod manifests;
pub mod placement;
pub mod templates;

pub mod schema;

pub mod platform;

pub mod cluster;

pub mod values;

pub mod plan;

pub mod export;

pub mod hub;
pub mod local;

pub mod commands;

pub mod report;

pub mod cli;

/// Property tests are quick, and fail the same way every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2027);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
