//! A hub's clusters as a values file: the way back from `values` and `cluster::objects`.
//!
//! Its law is that applying the file with `--adopt` changes no spec, and no Secret's data.

mod bare_metal;
mod describe;
mod draft;
mod file;
mod groups;
mod hive;
mod hosted;
mod labels;
mod lift;
mod machines;
mod reads;
mod sources;
mod tree;

pub use file::file;
pub use reads::reads;
