//! The settings of a hosted cluster: their defaults, and HyperShift's rules that hold on every platform.

use serde_json::json;

use super::network;
use crate::{api::templates::Topology, platform::Cloud, schema::Review, yaml::Node};

pub fn assemble(
    mut config: Node,
    name: Node,
    cloud: &'static Cloud,
    group: &Node,
    minor: Option<(u64, u64)>,
    review: &mut Review,
) -> Option<Node> {
    let hosted = cloud.hosted.as_ref()?;
    let namespace = group
        .text("namespace")
        .map_or(format!("{}-fleet", group.text("name")?), Into::into);
    let control_plane = format!("{namespace}-{}", name.as_text()?);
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
    if minor.is_some_and(|minor| minor < (4, 14)) {
        review.error(
            config.origin_of("version"),
            "hosted clusters start at OpenShift 4.14",
            "Choose a later version.",
        );
    }
    review.check(
        &config,
        "controlPlane.replicas",
        |replicas| matches!(replicas, "1" | "3"),
        "A control plane has 1 replica, or 3.",
    );
    review.check(
        &config,
        "issuerURL",
        |url| url.starts_with("https://"),
        "It must be an https:// URL.",
    );
    review.check(
        &config,
        "infraID",
        crate::api::labels::is_dns_name,
        "Use lower-case letters, digits and dashes.",
    );
    let types = ["OVNKubernetes", "OpenShiftSDN", "Calico", "Other"];
    review.check(
        &config,
        "networking.networkType",
        |name| types.contains(&name),
        &format!("Choose from: {}.", types.join(", ")),
    );
    let (pods, services) = network::default_ranges(Topology::Hosted);
    config.default_to(&json!({
        "workers": {"replicas": 3, "platform": {cloud.name: {}}},
        "networking": {"networkType": "OVNKubernetes", "clusterNetwork": [{"cidr": pods}], "serviceNetwork": [services]},
    }));
    (hosted.complete)(&mut config, minor, review);
    let remedy = "HyperShift builds no infrastructure: create it first (`hypershift create infra` and `create iam`), and state its IDs.";
    hosted
        .required
        .iter()
        .for_each(|path| review.require(&config, path, remedy));
    Some(config)
}
