//! The plans of the `clusterset` commands.

pub mod contents;
pub mod grants;
pub mod life;
pub mod members;
