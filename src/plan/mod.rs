//! From what is wanted and a snapshot of the hub, to writes, deletes and their consequences.

pub mod fleet;
pub mod rollout;
