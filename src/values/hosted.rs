//! The settings of a hosted cluster: their defaults, and HyperShift's rules that hold on every
//! platform.

use super::{
    install_config::{mirrors, rules},
    typed::{reported, take_platform},
};
use crate::{
    api::hypershift::control_plane_namespace,
    api::labels::is_dns_name,
    cluster::Hosting,
    platform::{Cloud, Defaults},
    schema::Review,
    yaml::Node,
};

/// Checks an entry, and completes it.
pub fn complete(
    config: &mut Node,
    cloud: &Cloud,
    minor: Option<(u64, u64)>,
    defaults: &Defaults,
    review: &mut Review,
) {
    let Some(hosted) = &cloud.hosted else {
        return;
    };
    check(config, minor, review);
    config.default_at(
        &["controlPlane", "replicas"],
        &defaults.control_plane_replicas.into(),
    );
    config.default_at(&["workers", "replicas"], &defaults.worker_replicas.into());
    config.default_at(&["networking"], &defaults.networking);
    // The platform settles its synonyms first, or they would meet our defaults.
    (hosted.complete)(config, minor, review);
    config.default_at(&["workers", "platform", cloud.name], &defaults.machine);
    let remedy = "HyperShift builds no infrastructure: create it first (`hypershift create infra` and `create iam`), and state its IDs.";
    for path in hosted.required {
        review.require(config, path, remedy);
    }
}

/// A completed entry as structs.
pub fn typed(mut config: Node, cloud: &'static Cloud, review: &mut Review) -> Option<Hosting> {
    let origin = config.origin.clone();
    let platform = take_platform(&mut config, cloud.name);
    let machine = take_platform(config.map_at(&["workers"]), cloud.name);
    Some(Hosting {
        settings: reported(config.into_typed(), &origin, review)?,
        platform: reported(platform.into_typed(), &origin, review)?,
        machine: reported(machine.into_typed(), &origin, review)?,
        cloud: cloud.hosted.as_ref()?,
    })
}

/// HyperShift names a namespace after the cluster and the namespace that it is in.
pub fn check_name(name: &Node, group: &Node, review: &mut Review) {
    let namespace = group.text("namespace").map_or(
        format!("{}-fleet", group.text("name").unwrap_or_default()),
        Into::into,
    );
    let control_plane = control_plane_namespace(&namespace, name.as_text().unwrap_or_default());
    if control_plane.len() > 63 {
        let problem = format!(
            "its control plane's namespace, `{control_plane}`, is longer than 63 characters"
        );
        review.error(
            &name.origin,
            problem,
            "Shorten the cluster's name, or the group's `namespace`.",
        );
    }
}

fn check(config: &Node, minor: Option<(u64, u64)>, review: &mut Review) {
    if minor.is_some_and(|minor| minor < (4, 14)) {
        review.error(
            config.origin_of("version"),
            "hosted clusters start at OpenShift 4.14",
            "Choose a later version.",
        );
    }
    review.check(
        config,
        "controlPlane.replicas",
        |replicas| matches!(replicas, "1" | "3"),
        "A control plane has 1 replica, or 3.",
    );
    review.check(
        config,
        "issuerURL",
        |url| url.starts_with("https://"),
        "It must be an https:// URL.",
    );
    review.check(
        config,
        "infraID",
        is_dns_name,
        "Use lower-case letters, digits and dashes.",
    );
    rules::check_trust_bundle(config, review);
    mirrors::check(config, review);
    for item in config.list("imageDigestSources") {
        review.forbid(item, "sourcePolicy", "HyperShift has no such setting.");
    }
    let types = ["OVNKubernetes", "OpenShiftSDN", "Calico", "Other"];
    review.check(
        config,
        "networking.networkType",
        |name| types.contains(&name),
        &format!("Choose from: {}.", types.join(", ")),
    );
}
