//! Tests through the binary, each against an API server of its own.
//!
//! The ignored ones need `kubectl` or `krew` on PATH, or the folder that `ACM_PROVISION_SHARED`
//! names, or minutes.
#![cfg(unix)]

mod acm;
mod adoption;
mod bare_metal;
mod bundles;
mod clusters;
mod docs;
mod e2e;
mod export;
mod faults;
mod flags;
mod fleet;
mod generated;
mod hive;
mod hosts;
mod hypershift;
mod installer;
mod leaks;
mod leases;
mod limits;
mod local;
mod local_state;
mod logins;
mod machine_pools;
mod manifests;
mod membership;
mod namesakes;
mod offline;
mod output;
mod owners;
mod packages;
mod plans;
mod production;
mod regional_dr;
mod released;
mod sets;
mod specs;
mod support;
mod tanzu;
mod templates;
mod upgrades;
mod upstream;
