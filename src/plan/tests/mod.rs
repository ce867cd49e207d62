//! The planner on a hub in memory: each guard by itself, and random histories.

mod apply;
mod cases;
mod delete;
mod histories;
mod hub;
mod invariants;
mod moves;
mod prune;
mod saved;
mod script;
mod sets;
