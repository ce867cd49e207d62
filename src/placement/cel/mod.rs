//! CEL selectors, with the functions that OCM registers: its own two, and Kubernetes' libraries.

mod cost;
mod expressions;
mod formats;
mod function;
mod lists;
mod numbers;
mod text;

pub use expressions::Expressions;
