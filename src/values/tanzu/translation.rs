//! The entry that a Tanzu file's keys are carried over to.

use itertools::Itertools;

use super::config::Setting;
use crate::{
    platform::Cloud,
    yaml::{Content, Node},
};

pub struct Translation {
    pub entry: Node,
    pub cloud: &'static Cloud,
}

impl Translation {
    /// In `path`, `*` stands for the platform.
    pub fn put(&mut self, path: &str, value: Node) {
        let keys = path
            .split('.')
            .map(|key| if key == "*" { self.cloud.name } else { key });
        if let Some((last, parents)) = keys.collect_vec().split_last() {
            self.entry.map_at(parents).set(last, value);
        }
    }

    pub fn put_list(&mut self, path: &str, items: &[Setting]) {
        if let Some(first) = items.first() {
            let content = Content::List(items.iter().map(Setting::node).collect());
            self.put(
                path,
                Node {
                    origin: first.origin.clone(),
                    content,
                },
            );
        }
    }
}
