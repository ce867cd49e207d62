//! A cluster or pool keeps the built-in defaults that it was made with, and records them unless
//! they are the first.

use std::{collections::HashMap, sync::Arc};

use super::spec::Entry;
use crate::{
    api::{Meta, labels, specs::to_json},
    error::Finding,
    platform::Defaults,
};

/// By the name of their entry, the defaults that it must be completed with in place of today's.
pub type KeptDefaults = HashMap<String, Arc<Defaults>>;

impl Entry {
    fn first_defaults(&self) -> Option<&'static Defaults> {
        Defaults::first(self.cloud.name, self.topology())
    }

    /// The value of the annotation that records its defaults, if it needs one.
    pub fn defaults_record(&self) -> Option<String> {
        let defaults = self.defaults.as_ref();
        (Some(defaults) != self.first_defaults()).then(|| to_json(defaults).to_string())
    }

    /// The defaults of the `live` object that stands for it, if it was completed with others.
    pub fn kept_defaults(&self, live: &Meta) -> Result<Option<Defaults>, Finding> {
        let differs = |kept: &Defaults| kept != self.defaults.as_ref();
        let Some(record) = live.annotation(labels::DEFAULTS) else {
            return Ok(self
                .first_defaults()
                .filter(|first| differs(first))
                .cloned());
        };
        match serde_json::from_str(record) {
            Ok(kept) => Ok(Some(kept).filter(differs)),
            Err(error) => Err(self.origin.finding(
                format!(
                    "the annotation {} of {} cannot be read: {error}",
                    labels::DEFAULTS,
                    self.name
                ),
                "Restore it, or remove it and state in the entry what the cluster was made with.",
            )),
        }
    }
}
