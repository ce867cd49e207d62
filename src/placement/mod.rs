//! Which clusters a Placement selects, and in which decision groups, exactly as OCM's controller
//! decides it.

mod cel;
mod decide;
mod explain;
mod groups;
mod outcome;
mod score;
mod select;
#[cfg(test)]
mod tests;

pub use decide::{KINDS, decide, decide_by, decided, flaws};
pub use explain::{Explanation, explain};
pub use groups::check_strategy;
pub use outcome::{DecisionGroup, Outcome, SATISFIED};
