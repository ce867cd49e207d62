//! The planner on a hub in memory: each guard by itself, and random histories.

mod guards;
mod histories;
mod hub;
mod invariants;
mod moves;
mod saved;
mod script;
mod sets;
