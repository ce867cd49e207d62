//! What teams and other tools may do next, at random. There are few names, so that they collide.

use itertools::Itertools;
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

use super::{hub::Hub, script};
use crate::{
    api::{Id, kinds, labels},
    cluster::{ClusterKind, Fleet},
    plan::Flags,
};

pub const NAMES: [&str; 4] = ["a", "b", "a-g", "a-h"];
const GROUPS: [&str; 2] = ["g", "h"];
const NAMESPACES: [&str; 4] = ["g-fleet", "h-fleet", "clusters", "a"];
const SECTIONS: [&str; 3] = ["clusterDeployments", "hostedClusters", "clusterPools"];
const LOGINS: [&str; 3] = ["", "credentials: one", "credentials: two"];

pub fn one_of<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

#[derive(Clone)]
struct Line {
    group: &'static str,
    section: &'static str,
    key: &'static str,
    /// Whether its name is its key, without its group's.
    is_bare: bool,
    size: u32,
    claims: &'static str,
    login: &'static str,
}

impl Line {
    fn random(random: &mut StdRng) -> Self {
        Self {
            group: one_of(random, &GROUPS),
            section: one_of(random, &SECTIONS),
            key: one_of(random, &NAMES[..2]),
            is_bare: random.random(),
            size: random.random_range(2..5),
            claims: one_of(random, &["", "a", "a, b"]),
            login: one_of(random, &LOGINS),
        }
    }

    fn text(&self) -> String {
        let Self { key, size, .. } = self;
        let name = match self.is_bare {
            true => format!("clusterName: {key},"),
            false => String::new(),
        };
        let keys = match self.section {
            "clusterDeployments" => format!("AWS, {name} workers: {{count: {size}}}"),
            "hostedClusters" => format!("KUBEVIRT, {name} workers: {{count: {size}}}"),
            _ => format!("AWS, size: {size}, clusters: [{}]", self.claims),
        };
        format!("{key}: {{{keys}, {}}}", self.login)
    }
}

/// A team's values file.
#[derive(Clone, Default)]
pub struct File {
    pub fleet_name: &'static str,
    lines: Vec<Line>,
    has_mesh: bool,
}

impl File {
    pub fn new(fleet_name: &'static str) -> Self {
        Self {
            fleet_name,
            ..Self::default()
        }
    }

    pub fn edit(&mut self, random: &mut StdRng) {
        let other = Line::random(random);
        if self.lines.is_empty() || random.random_ratio(1, 4) {
            return self.lines.push(other);
        }
        let index = random.random_range(0..self.lines.len());
        let line = &mut self.lines[index];
        match random.random_range(0..9) {
            0 => line.group = other.group,
            1 => line.section = other.section,
            2 => line.key = other.key,
            3 => line.size = other.size,
            4 => line.claims = other.claims,
            5 => line.login = other.login,
            6 => self.has_mesh ^= true,
            _ => drop(self.lines.remove(index)),
        }
    }

    pub fn groups(&self) -> String {
        let group = |name: &'static str| {
            let section = |section: &str| {
                let is_its = |line: &&Line| line.group == name && line.section == section;
                let lines = self.lines.iter().filter(is_its).unique_by(|line| line.key);
                format!("{section}: {{{}}}", lines.map(Line::text).join(", "))
            };
            let (sections, mesh) = (SECTIONS.map(section).join(", "), self.has_mesh);
            format!("{name}: {{submariner: {{enabled: {mesh}}}, {sections}}}")
        };
        let names = self.lines.iter().map(|line| line.group).unique();
        names.map(group).join(", ")
    }

    /// `None` if it is not valid.
    pub fn fleet(&self) -> Option<Fleet> {
        script::file(self.fleet_name, &self.groups())
    }

    pub fn flags(&self, random: &mut StdRng) -> Flags {
        let prune = !self.fleet_name.is_empty() && random.random_ratio(2, 3);
        Flags {
            prune,
            force: prune && random.random_ratio(2, 3),
            adopt: random.random_ratio(1, 5),
            force_conflicts: false,
        }
    }
}

/// Another tool creates something of a name that is likely to collide.
pub fn intrude(hub: &mut Hub, random: &mut StdRng) -> Id {
    let (name, namespace) = (one_of(random, &NAMES), one_of(random, &NAMESPACES));
    let login = json!({"name": "theirs"});
    let platform = json!({"aws": {"region": "us-east-1", "credentialsSecretRef": login}});
    let release = json!({"name": "img4.20.1-multi"});
    let (id, spec) = match random.random_range(0..7) {
        0 => (
            kinds::CLUSTER_DEPLOYMENT.named(name),
            json!({"installed": true, "platform": platform, "provisioning": {"imageSetRef": release}}),
        ),
        1 => (
            kinds::HOSTED_CLUSTER.id(namespace, name),
            json!({"pullSecret": login, "release": {"image": "release:4.20.1-multi"}}),
        ),
        2 => (
            kinds::CLUSTER_POOL.id(namespace, name),
            json!({"size": 3, "platform": platform, "imageSetRef": release}),
        ),
        3 => (
            kinds::CLUSTER_CLAIM.id(namespace, name),
            json!({"clusterPoolName": one_of(random, &NAMES)}),
        ),
        4 => (kinds::MANAGED_CLUSTER.named(name), json!({})),
        5 => (kinds::NAMESPACE.named(name), json!({})),
        _ => (
            kinds::SECRET.id(namespace, format!("{name}-pull-secret")),
            json!({}),
        ),
    };
    if !hub.has(&id) {
        let set = json!({labels::CLUSTER_SET: one_of(random, &GROUPS)});
        hub.patch(&id, json!({"metadata": {"labels": set}, "spec": spec}));
    }
    id
}

/// Takes the right to read or to list one kind from the user.
pub fn restrict(hub: &mut Hub, random: &mut StdRng) {
    let kinds = ClusterKind::ALL.map(ClusterKind::api);
    let kinds = [&kinds[..], &ClusterKind::belonging_kinds()].concat();
    let kind = one_of(random, &kinds);
    match random.random() {
        true => hub.unlistable.push(kind),
        false => hub.unreadable.push(kind),
    }
}
