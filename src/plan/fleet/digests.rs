//! Short fingerprints of named values, small enough for an annotation. They tell which lines of an
//! entry have changed.

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;
use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digests(BTreeMap<String, String>);

impl Digests {
    /// One for each field of a map.
    pub fn of(map: &Value) -> Self {
        let digest = |value: &Value| hex::encode(&Sha256::digest(value.to_string())[..4]);
        let fields = map
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| **value != "");
        Self(
            fields
                .map(|(name, value)| (name.replace(['=', ','], "_"), digest(value)))
                .collect(),
        )
    }

    pub fn parse(text: &str) -> Self {
        Self(
            text.split(',')
                .filter_map(|pair| pair.split_once('='))
                .map(|(name, digest)| (name.into(), digest.into()))
                .collect(),
        )
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.names()
            .merge(other.names())
            .dedup()
            .filter(|name| self.0.get(*name) != other.0.get(*name))
    }

    pub fn take_from(&mut self, other: &Self, name: &str) {
        self.0.extend(
            other
                .0
                .get_key_value(name)
                .map(|(name, digest)| (name.clone(), digest.clone())),
        );
    }

    pub fn shared_with(mut self, other: &Self) -> Self {
        self.0
            .retain(|name, digest| other.0.get(name) == Some(digest));
        self
    }
}

impl fmt::Display for Digests {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}",
            self.0
                .iter()
                .format_with(",", |(name, digest), f| f(&format_args!("{name}={digest}")))
        )
    }
}
