//! What the commands do, step by step. They emit events and return results, and never print.

pub mod acm;
mod awaiting;
pub mod bootstrap;
pub mod cluster;
pub mod clusterset;
pub mod conceal;
mod consent;
pub mod credentials;
pub mod describe;
pub mod e2e;
pub mod export;
pub mod fleet;
pub mod input;
mod jobs;
pub mod management;
pub mod membership;
pub mod placement;
mod presence;
pub mod preview;
pub mod provision;
pub mod rollout;
pub mod single;
pub mod status;
pub mod system;
pub mod templates;
mod wait;
