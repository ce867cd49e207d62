//! Keeping credentials out of what is shown. A Secret that may be read is hidden by its values;
//! since many users may read none, text from a hub is also searched for whatever has the shape of a
//! credential.

mod shape;
#[cfg(test)]
mod tests;
mod values;

pub use shape::{HIDDEN, foreign, unmistakable, without_login};
pub use values::Redactor;
