//! What all cases of a run share.

use crate::api::Object;

/// Where templates and credentials are taken from.
pub const NAMESPACE: &str = "default";

pub struct Settings<'a> {
    pub system_namespace: &'a str,
    /// How many cases run at once.
    pub parallel: usize,
    /// Fill what a case leaves out with values that name nothing real.
    pub placeholders: bool,
    /// What a dry run did not write.
    pub assumed: &'a [Object],
}
