//! A ClusterTemplate's spec, checked as an entry that uses it would be.

use super::{
    entry,
    inherited::NOT_INHERITED,
    inherited::Sources,
    install_manifests,
    install_manifests::Files,
    section::{Section, flattened},
};
use crate::{
    api::{release::Wanted, templates::Topology},
    cluster::KeptDefaults,
    error::Finding,
    platform,
    platform::{CLOUDS, Cloud},
    schema::{Review, shape::Shape, shape::Shape::*},
    templates::Catalog,
    text::suggest,
    yaml::Node,
};

const SPEC: Shape = Record(&[&[
    ("provider", Text),
    ("topology", Choice(&["standalone", "hosted"])),
    ("version", Text),
    ("defaults", Any),
]]);

/// All that is wrong with a template's manifest. What its defaults leave out, an entry may state.
pub fn check(manifest: &Node) -> Vec<Finding> {
    let mut review = Review::default();
    let mut spec = manifest
        .at("spec")
        .cloned()
        .unwrap_or(Node::map(&manifest.origin, []));
    if let Some(version) = spec.at("version").filter(|it| it.to_json().is_number()) {
        review.error(
            &version.origin,
            "`version` is a number",
            "Put it in quotes.",
        );
    }
    SPEC.conform(&mut spec, "spec", &mut review);
    review.require_all(
        &spec,
        &["provider", "topology", "version"],
        "Every template states it.",
    );
    let topology = match spec.text("topology") {
        Some("hosted") => Topology::Hosted,
        _ => Topology::Standalone,
    };
    let is_version = |text: &str| text.parse::<Wanted>().is_ok();
    review.check(
        &spec,
        "version",
        is_version,
        "Write one such as \"4.20\" or \"4.20.1\".",
    );
    let cloud = provider(&spec, topology, &mut review);
    let (defaults, section) = shaped_defaults(&spec, topology, &mut review);
    if let Some(cloud) = cloud.filter(|_| review.errors.is_empty()) {
        let entry = sample_entry(&spec, defaults, cloud, topology, &mut review);
        let findings = mistakes_in(&entry, section);
        let is_for_the_entry = |it: &Finding| it.problem.ends_with("is missing");
        review
            .errors
            .extend(findings.into_iter().filter(|it| !is_for_the_entry(it)));
    }
    review.errors
}

fn provider(spec: &Node, topology: Topology, review: &mut Review) -> Option<&'static Cloud> {
    let is_offered = |cloud: &&Cloud| cloud.offers(topology);
    let name = spec.text("provider")?;
    let cloud = platform::named(name).filter(is_offered);
    let offered = CLOUDS
        .into_iter()
        .filter(is_offered)
        .map(|cloud| cloud.name);
    review.check(
        spec,
        "provider",
        |_| cloud.is_some(),
        &suggest(name, offered),
    );
    cloud
}

/// The defaults, in the shape of the kind of entry that they fit best.
fn shaped_defaults(spec: &Node, topology: Topology, review: &mut Review) -> (Node, Section) {
    let mut stated = spec
        .at("defaults")
        .cloned()
        .unwrap_or(Node::map(&spec.origin, []));
    for key in NOT_INHERITED {
        stated.remove(key);
    }
    let fit = |section: Section| {
        let (mut defaults, mut review) = (stated.clone(), Review::default());
        section
            .shape()
            .conform(&mut defaults, "defaults", &mut review);
        (review.errors, defaults, section)
    };
    let (errors, defaults, section) = match topology {
        Topology::Hosted => fit(Section::Hosted),
        Topology::Standalone => {
            std::cmp::min_by_key(fit(Section::Deployments), fit(Section::Pools), |fit| {
                fit.0.len()
            })
        }
    };
    review.errors.extend(errors);
    (defaults, section)
}

/// An entry that states no more than it must.
fn sample_entry(
    spec: &Node,
    defaults: Node,
    cloud: &Cloud,
    topology: Topology,
    review: &mut Review,
) -> Node {
    let mut entry = flattened(defaults, review);
    // Its files lie beside the values file that uses it.
    install_manifests::confine(&mut entry, review);
    entry.remove("installManifests");
    let site = entry.map_at(&["platform", cloud.name]);
    // Zones can be judged only with their site.
    if !site.has("region") && !site.has("failureDomains") {
        site.remove("defaultMachinePlatform");
        for pool in ["controlPlane", "workers"] {
            let machines = entry
                .get_mut(pool)
                .and_then(|it| it.get_mut("platform")?.get_mut(cloud.name));
            machines.map(|machine| machine.remove("zones"));
        }
    }
    cloud.fill_with_placeholders(topology, &mut entry);
    let version = match spec.text("version").and_then(|text| text.parse().ok()) {
        Some(Wanted::Minor(major, minor)) => format!("{major}.{minor}.0"),
        _ => spec.text("version").unwrap_or_default().into(),
    };
    entry.default_at(&["version"], &version.into());
    entry.default_at(&["name"], &"sample".into());
    entry
}

fn mistakes_in(entry: &Node, section: Section) -> Vec<Finding> {
    let mut review = Review::default();
    let group = Node::map(
        &entry.origin,
        [("name", Node::new_text(&entry.origin, "group"))],
    );
    let sources = Sources {
        templates: &Catalog::default(),
        kept: &KeptDefaults::new(),
        defaults: &[],
        files: &Files::default(),
    };
    if let Some((entry, _)) = entry::read(entry, section, &group, sources, &mut review) {
        review.errors.extend(entry.hindrances.certain);
    }
    review.errors
}
