//! The flags of `cluster create`, laid over the entry in its file. A flag wins wherever and however
//! the file states the same setting.

use std::path::Path;

use super::{file::documents, keys::LABEL_SYNONYMS, lone::LoneEntry};
use crate::{
    api::{release::Wanted, templates::TemplateSpec},
    error::{Origin, Result},
    platform::Cloud,
    yaml::{Content, Node},
};

const VERSION_KEYS: [&str; 2] = ["version", "openshiftVersion"];
const WHOLE: &str = "install_config";

pub struct Overrides {
    pub name: String,
    pub template: Option<String>,
    pub platform: Option<&'static Cloud>,
    pub version: Option<String>,
    pub region: Option<String>,
    pub base_domain: Option<String>,
    pub credentials: Option<String>,
    pub workers: Option<String>,
    pub worker_type: Option<String>,
    pub labels: Vec<(String, String)>,
}

impl Overrides {
    /// The file's entry with the flags that decide what kind of cluster it is. `template` is what
    /// `--template` names.
    pub fn entry(&self, file: Option<&Path>, template: Option<&TemplateSpec>) -> Result<LoneEntry> {
        let mut entry = Node::map(&Origin::whole("cluster create"), []);
        for document in file.map(documents).transpose()?.unwrap_or_default() {
            if !document.is_map() {
                let remedy = "Write the keys of one cluster, as `key: value`.";
                return Err(document.origin.finding("this is no entry", remedy).into());
            }
            entry.merge(document);
        }
        set(&mut entry, &["clusterName"], "NAME", &self.name);
        if let Some(name) = &self.template {
            set(&mut entry, &["template"], "--template", name);
        }
        if let Some(template) = template {
            drop_versions_outside(&mut entry, template);
        }
        let of_template = template.map(|template| template.provider.as_str());
        if let Some(platform) = self.platform.map(|cloud| cloud.name).or(of_template) {
            drop_other_platforms(&mut entry, platform);
        }
        Ok(LoneEntry(entry))
    }

    /// Adds the other flags, once the platform is known.
    pub fn complete(&self, LoneEntry(entry): &mut LoneEntry, cloud: &Cloud) {
        map_at(entry, &["platform", cloud.name]);
        if let Some(version) = &self.version {
            remove(entry, &[], &VERSION_KEYS);
            set(entry, &["version"], "--version", version);
        }
        if let Some(domain) = &self.base_domain {
            remove(entry, &[WHOLE], &["baseDomain"]);
            set(entry, &["baseDomain"], "--base-domain", domain);
        }
        if let Some(credentials) = &self.credentials {
            entry.retain(|key, _| !key.ends_with("KeyPath"));
            set(entry, &["credentials"], "--credentials", credentials);
        }
        if let Some(region) = &self.region {
            remove(entry, &["platform", cloud.name], &["location"]);
            remove(entry, &[WHOLE, "platform", cloud.name], &["region"]);
            let path = ["platform", cloud.name, "region"];
            set(entry, &path, "--region", region);
        }
        if let Some(count) = &self.workers {
            each_worker_pool(entry, |pool| {
                remove(pool, &[], &["count", "replicas", "autoscaling"])
            });
            set(entry, &["workers", "replicas"], "--workers", count);
        }
        if let Some(machine) = &self.worker_type {
            let synonyms = ["type", "instanceType", "vmSize"];
            each_worker_pool(entry, |pool| {
                remove(pool, &["platform", cloud.name], &synonyms)
            });
            let path = ["workers", "platform", cloud.name, "type"];
            set(entry, &path, "--worker-type", machine);
        }
        for (key, value) in &self.labels {
            set_label(entry, key, value);
        }
    }
}

/// A template allows the versions of its minor.
fn drop_versions_outside(entry: &mut Node, template: &TemplateSpec) {
    let minor = |text: &str| Some(text.parse::<Wanted>().ok()?.minor());
    for key in VERSION_KEYS {
        let stated = entry.text(key).and_then(minor);
        if stated.is_some() && stated != minor(&template.version) {
            entry.remove(key);
        }
    }
}

fn drop_other_platforms(entry: &mut Node, platform: &str) {
    let drop_others = |holder: &mut Node| {
        if let Some(platforms) = existing(holder, &["platform"]) {
            platforms.retain(|key, _| key == platform || crate::platform::named(key).is_none());
        }
    };
    for path in [
        &[][..],
        &["controlPlane"],
        &[WHOLE],
        &[WHOLE, "controlPlane"],
    ] {
        if let Some(holder) = existing(entry, path) {
            drop_others(holder);
        }
    }
    each_worker_pool(entry, drop_others);
}

/// `workers`, and the install-config's compute pool that means the same.
fn each_worker_pool(entry: &mut Node, change: impl Fn(&mut Node)) {
    if let Some(workers) = existing(entry, &["workers"]) {
        change(workers);
    }
    let Some(compute) = existing(entry, &[WHOLE]).and_then(|whole| whole.get_mut("compute")) else {
        return;
    };
    let pools = if compute.is_map() {
        std::slice::from_mut(compute)
    } else {
        compute.items_mut()
    };
    for pool in pools {
        if pool.text("name").is_none_or(|name| name == "worker") {
            change(pool);
        }
    }
}

/// Labels are a map, or a list of `name` with `value` or of one-key maps.
fn set_label(entry: &mut Node, key: &str, value: &str) {
    for synonym in LABEL_SYNONYMS.into_iter().chain(["labels"]) {
        let Some(labels) = entry.get_mut(synonym) else {
            continue;
        };
        labels.remove(key);
        if let Content::List(items) = &mut labels.content {
            items.retain_mut(|item| match item.get("value") {
                Some(_) => item.text("name").or(item.text("key")) != Some(key),
                None => item.remove(key).is_none() || !item.fields().is_empty(),
            });
        }
    }
    let origin = Origin::whole("--label");
    let text = |text| Node::new_text(&origin, text);
    match entry.get_mut("labels").map(|labels| &mut labels.content) {
        Some(Content::List(items)) => items.push(Node::map(
            &origin,
            [("name", text(key)), ("value", text(value))],
        )),
        _ => set(entry, &["labels", key], "--label", value),
    }
}

/// The map at `path`, if the file has one. The chart's way to write a map, as a list of maps,
/// becomes a plain one.
fn existing<'a>(mut node: &'a mut Node, path: &[&str]) -> Option<&'a mut Node> {
    for key in path {
        node = node.get_mut(key)?;
        if let Content::List(items) = &mut node.content
            && items.iter().all(Node::is_map)
        {
            let items = std::mem::take(items);
            *node = Node::map(&node.origin, []);
            items.into_iter().for_each(|item| node.merge(item));
        }
    }
    Some(node).filter(|node| node.is_map())
}

fn map_at<'a>(entry: &'a mut Node, path: &[&str]) -> &'a mut Node {
    existing(entry, path);
    entry.map_at(path)
}

fn set(entry: &mut Node, path: &[&str], flag: &str, value: &str) {
    if let Some((key, parent)) = path.split_last() {
        map_at(entry, parent).set(key, Node::new_text(&Origin::whole(flag), value));
    }
}

fn remove(node: &mut Node, path: &[&str], keys: &[&str]) {
    if let Some(map) = existing(node, path) {
        map.retain(|key, _| !keys.contains(&key));
    }
}
