//! An install-config as the installer's rules see it, and the rules that several platforms share.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::{
    api::{labels::is_dns_label, release::Minor},
    error::Origin,
    schema::Review,
    yaml::Node,
};

pub struct Install<'a> {
    pub config: &'a Node,
    pub platform: &'a Node,
    /// The control plane, and then those of `compute`.
    pub pools: Vec<Pool<'a>>,
    pub ranges: Vec<Range<'a>>,
    pub minor: Minor,
    /// Whether it is that of a pool of clusters.
    pub is_template: bool,
}

/// A pool of machines.
pub struct Pool<'a> {
    pub node: &'a Node,
    pub is_control_plane: bool,
    /// Its settings for the platform.
    pub machine: Option<&'a Node>,
}

impl Pool<'_> {
    pub fn architecture(&self) -> &str {
        self.node.text("architecture").unwrap_or("amd64")
    }

    pub fn replicas(&self) -> u32 {
        self.node.number("replicas").unwrap_or(0)
    }
}

#[derive(Clone, Copy, PartialEq, strum::Display, strum::IntoStaticStr)]
pub enum RangeKind {
    #[strum(serialize = "machineNetwork")]
    Machines,
    #[strum(serialize = "clusterNetwork")]
    Pods,
    #[strum(serialize = "serviceNetwork")]
    Services,
}

pub struct Range<'a> {
    pub kind: RangeKind,
    pub net: IpNet,
    pub origin: &'a Origin,
    /// Whether the install-config has it, and does not leave it to the installer.
    pub is_stated: bool,
    /// The length of each node's share of a range for pods.
    pub host_prefix: Option<u32>,
}

impl Range<'_> {
    pub fn is_v4(&self) -> bool {
        self.net.addr().is_ipv4()
    }
}

/// A feature gate of OpenShift, and the first minor in which it is, or may be, on by default.
#[derive(Clone, Copy)]
pub struct Gate(pub &'static str, pub Minor);

impl Gate {
    /// One that is off in the newest installer that we know.
    pub const fn preview(name: &'static str) -> Self {
        Self(name, (5, 1))
    }
}

impl<'a> Install<'a> {
    /// The platform's settings of each pool, and those that they start from.
    pub fn machines(&self) -> impl Iterator<Item = &'a Node> {
        let own = self.pools.iter().filter_map(|pool| pool.machine);
        own.chain(self.platform.at("defaultMachinePlatform"))
    }

    /// Those that the control plane gets.
    pub(super) fn control_plane_machines(&self) -> impl Iterator<Item = &'a Node> {
        let own = self.pools.first().and_then(|pool| pool.machine);
        own.into_iter()
            .chain(self.platform.at("defaultMachinePlatform"))
    }

    pub fn ranges_of(&self, kind: RangeKind) -> impl Iterator<Item = &Range<'a>> + Clone {
        self.ranges.iter().filter(move |range| range.kind == kind)
    }

    /// Whether every list of ranges starts with this IP family, or there is only one family.
    pub fn puts_first(&self, is_v4: bool) -> bool {
        let kinds = [RangeKind::Machines, RangeKind::Pods, RangeKind::Services];
        let mut primaries = kinds
            .into_iter()
            .filter_map(|kind| self.ranges_of(kind).next());
        !self.is_dual_stack() || primaries.all(|it| it.is_v4() == is_v4)
    }

    pub fn is_in_machine_network(&self, address: IpAddr) -> bool {
        self.ranges_of(RangeKind::Machines)
            .any(|range| range.net.contains(&address))
    }

    /// Whether ranges of this kind are of IPv4, and whether of IPv6.
    pub(super) fn families(&self, kind: RangeKind) -> (bool, bool) {
        let has = |is_v4| self.ranges_of(kind).any(|range| range.is_v4() == is_v4);
        (has(true), has(false))
    }

    /// The service ranges decide that.
    pub(super) fn is_dual_stack(&self) -> bool {
        self.families(RangeKind::Services) == (true, true)
    }

    pub(super) fn has_login_of_its_own(&self) -> bool {
        !matches!(
            self.config.text("credentialsMode"),
            Some("Manual" | "Passthrough")
        )
    }

    /// Reports `path` if it is stated, and its gate is off.
    pub fn gate(&self, node: &Node, path: &str, Gate(name, usual_from): Gate, review: &mut Review) {
        if !node.has(path) {
            return;
        }
        let turns_it_on = |gate: &Node| {
            let parts = gate.as_text().and_then(|gate| gate.split_once('='));
            parts.is_some_and(|(gate, value)| gate == name && value.starts_with(['t', 'T', '1']))
        };
        let remedy = match self.config.text("featureSet") {
            Some("TechPreviewNoUpgrade" | "DevPreviewNoUpgrade") => return,
            Some("CustomNoUpgrade") if self.config.list("featureGates").iter().any(turns_it_on) => {
                return;
            }
            Some("CustomNoUpgrade") => format!("Add `{name}=true` to `featureGates`."),
            _ if self.minor >= usual_from => return,
            _ => "Drop it, or set `featureSet: TechPreviewNoUpgrade`, which rules out upgrades."
                .into(),
        };
        let problem = format!("this `{path}` needs the feature gate {name}");
        review.error(node.origin_of(path), problem, remedy);
    }

    /// Tells of each key that this minor's installer does not know yet.
    pub fn note_later_keys(&self, node: &Node, keys: &[(&str, Minor)], review: &mut Review) {
        for (path, (major, minor)) in keys.iter().filter(|(_, since)| self.minor < *since) {
            if node.has(path) {
                let problem = format!("installers before {major}.{minor} ignore `{path}`");
                review.notice(
                    node.origin_of(path),
                    problem,
                    "Drop it, or choose a later version.",
                );
            }
        }
    }

    pub(super) fn check_name(
        &self,
        valid: impl FnOnce(&str) -> bool,
        remedy: &str,
        review: &mut Review,
    ) {
        if let Some(name) = self.config.text("metadata.name")
            && !valid(name)
        {
            let problem = format!("this platform does not allow the name `{name}`");
            review.error(self.config.origin_of("metadata.name"), problem, remedy);
        }
    }

    pub(super) fn check_region_and_zones(
        &self,
        separator: &str,
        example: &str,
        review: &mut Review,
    ) {
        let Some(region) = self.platform.text("region") else {
            return;
        };
        if !is_dns_label(region) || !region.ends_with(|last: char| last.is_ascii_digit()) {
            let remedy = format!("Write a region such as {example}, not a zone.");
            review.check(self.platform, "region", |_| false, &remedy);
        }
        for machine in self.machines() {
            check_zones(machine, region, separator, review);
        }
    }

    /// For clouds that have no cluster of IPv6 alone. `dual_stack_remedy` is `None` if it may have
    /// both families.
    pub(super) fn check_families(&self, dual_stack_remedy: Option<&str>, review: &mut Review) {
        let Some(range) = self
            .ranges_of(RangeKind::Services)
            .find(|range| !range.is_v4())
        else {
            return;
        };
        match dual_stack_remedy {
            _ if !self.is_dual_stack() => {
                let problem = "this platform has no cluster of IPv6 alone";
                review.error(range.origin, problem, "Use IPv4 ranges.");
            }
            Some(remedy) => review.error(
                range.origin,
                "this cluster cannot have both IP families",
                remedy,
            ),
            None => {}
        }
    }

    /// In a cluster of both IP families, each of these lists needs both.
    pub(super) fn check_both_families(&self, kinds: &[RangeKind], review: &mut Review) {
        for kind in kinds.iter().filter(|_| self.is_dual_stack()) {
            if let Some(range) = self.ranges_of(*kind).next()
                && self.families(*kind) != (true, true)
            {
                let problem = format!("the services have both IP families, and `{kind}` has one");
                review.error(
                    range.origin,
                    problem,
                    "State an IPv4 and an IPv6 range in it.",
                );
            }
        }
    }

    /// Reports each of `userTags` that is not `valid`.
    pub(super) fn check_tags(
        &self,
        valid: fn(&str, &str) -> bool,
        remedy: &str,
        review: &mut Review,
    ) {
        for tag in self.platform.at("userTags").map_or(&[][..], Node::fields) {
            if let Some(value) = tag.node.as_text().filter(|value| !valid(&tag.key, value)) {
                let problem = format!("the tag `{}: {value}` is not allowed", tag.key);
                review.error(&tag.node.origin, problem, remedy);
            }
        }
    }
}

/// Whether it has this many bytes, and only ASCII letters, digits and the `others`.
pub(super) fn is_made_of(
    text: &str,
    length: std::ops::RangeInclusive<usize>,
    others: &str,
) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || others.contains(it);
    length.contains(&text.len()) && text.chars().all(is_allowed)
}

/// Checks that each of a pool's zones is `<region><separator>...`, and not of a longer region.
pub fn check_zones(machine: &Node, region: &str, separator: &str, review: &mut Review) {
    // Only IBM Cloud numbers its zones, and not its regions.
    let is_numbered = separator.is_empty() || region.ends_with(|last: char| last.is_ascii_digit());
    for zone in machine.list("zones") {
        let name = zone.as_text().unwrap_or_default();
        let rest = name
            .strip_prefix(region)
            .and_then(|rest| rest.strip_prefix(separator));
        if !rest.is_some_and(|rest| {
            rest.starts_with(|first: char| first.is_ascii_digit() != is_numbered)
        }) {
            let example = if is_numbered { 'b' } else { '1' };
            review.error(
                &zone.origin,
                format!("the zone `{name}` is not in the region `{region}`"),
                format!("Use a zone such as {region}{separator}{example}, or change the region."),
            );
        }
    }
}
