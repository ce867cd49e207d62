//! One cluster or pool on its way to being an entry.

use serde_json::Value;

use super::tree::{drop_zeros, empty, is_blank, put, strip, take, under};
use crate::{
    api::{Kind, Live, Snapshot, labels, release::Version},
    cluster::{ClusterId, Store, as_built::AsBuilt},
    error::Finding,
    plan::fleet::digests::Digests,
    platform::{Cloud, Defaults},
};

pub const TO_REBUILD: &str =
    "The cluster needs no more. Add them to its entry before you build another like it.";

/// What is known of it.
pub struct Found<'a> {
    pub hub: &'a Snapshot,
    pub id: &'a ClusterId,
    pub live: &'a Live,
    pub set: &'a str,
    pub cloud: &'static Cloud,
    pub version: Version,
    /// What its entry need not state. `None` if we made it with others than today's.
    pub defaults: Option<&'a Defaults>,
}

impl Found<'_> {
    /// Whether we made it. Then the entry must say just what the first one did.
    pub fn is_own(&self) -> bool {
        !self.live.meta.is_adopted()
    }

    /// The sections of its settings that its first entry stated, if we recorded them.
    pub fn first_entry(&self) -> Option<Digests> {
        let recorded = self
            .live
            .meta
            .annotation(labels::INSTALLED_WITH)
            .filter(|_| self.is_own());
        recorded.map(Digests::parse)
    }

    /// Its settings, without those that its credential lent it.
    pub fn stated(&self, built: AsBuilt, draft: &mut Draft) -> Value {
        let mut settings = built.settings;
        let first = self.first_entry();
        if let (Some(first), Value::Object(sections)) = (&first, &mut settings) {
            sections.retain(|key, value| first.contains(key) || value == "");
        }
        if built.had_proxy_login && first.is_none_or(|it| it.contains("proxy")) {
            draft.notice(
                "has a proxy with a login, which is left out",
                "Unless its credential holds the proxy, add `proxy` to its entry.",
            );
        }
        settings
    }
}

pub struct Draft {
    pub id: ClusterId,
    pub set: String,
    /// The key of its group that lists it.
    pub section: &'static str,
    pub entry: Value,
    /// The clusters that run, by the names that ACM knows them under.
    pub members: Vec<String>,
    pub store: Option<Store>,
    pub notices: Vec<Finding>,
}

impl Draft {
    pub fn new(id: &ClusterId, set: &str, section: &'static str) -> Self {
        Self {
            id: id.clone(),
            set: set.into(),
            section,
            entry: empty(),
            members: Vec::new(),
            store: None,
            notices: Vec::new(),
        }
    }

    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        put(&mut self.entry, key, value);
    }

    /// Makes each of these fields of `spec` the key of its name.
    pub fn take_keys(&mut self, spec: &mut Value, fields: &[&str]) {
        for field in fields {
            self.put(field, take(spec, &format!("/{field}")));
        }
    }

    /// `problem` follows its name.
    pub fn notice(&mut self, problem: &str, remedy: &str) {
        self.notices
            .push(Finding::new(format!("{} {problem}", self.id.name), remedy));
    }

    pub fn patch(&mut self, kind: Kind, part: &str, value: Value) {
        if !is_blank(&value) {
            json_patch::merge(
                &mut self.entry,
                &under("patches", under(kind.name, under(part, value))),
            );
        }
    }

    /// What no key has said of a spec becomes a patch, but for `usual` values.
    pub fn patch_rest(&mut self, kind: Kind, spec: Value, usual: &Value) {
        self.patch(kind, "spec", rest(spec, usual));
    }
}

pub fn rest(mut spec: Value, usual: &Value) -> Value {
    strip(&mut spec, usual);
    drop_zeros(&mut spec);
    spec
}

/// Removes fields that say which object this is, or that a controller sets.
pub fn forget(spec: &mut Value, pointers: &[&str]) {
    for pointer in pointers {
        take(spec, pointer);
    }
}
