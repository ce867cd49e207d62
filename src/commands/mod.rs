//! What the commands do, step by step. Flows emit events and return results; they never print.

pub mod acm;
pub mod bootstrap;
pub mod cluster;
pub mod clusterset;
pub mod conceal;
pub mod credentials;
pub mod e2e;
pub mod input;
pub mod management;
pub mod placement;
mod preflight;
mod presence;
pub mod provision;
pub mod rollout;
pub mod single;
pub mod status;
pub mod system;
pub mod teardown;
pub mod templates;
mod wait;
