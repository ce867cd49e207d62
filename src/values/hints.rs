//! Remedies for keys that are real, and in the wrong place.

pub(super) const FLEET_NAME_PLACE: &str = "Move it to the top of the file, without indentation.";

/// A remedy for a key that is real, but belongs elsewhere or to an older API.
pub(super) fn misplaced(parent: &str, key: &str) -> Option<&'static str> {
    match (parent, key) {
        (_, "fleetName") => Some(FLEET_NAME_PLACE),
        (_, "numberOfClustersPerDecisionGroup") => {
            Some("Today it is `decisionStrategy.groupStrategy.clustersPerDecisionGroup`.")
        }
        ("decisionStrategy", "decisionGroups" | "clustersPerDecisionGroup") => {
            Some("Move it under `groupStrategy`.")
        }
        ("decisionGroups", "label") => Some("Today it is `groupName`."),
        ("decisionGroups", "clusterSelector") => {
            Some("Today it is `groupClusterSelector.labelSelector`.")
        }
        _ => None,
    }
}

pub(super) fn outside_an_entry(parent: &str, key: &str) -> Option<&'static str> {
    const OF_AN_ENTRY: [&str; 10] = [
        "openshiftVersion",
        "baseDomain",
        "platform",
        "controlPlane",
        "workers",
        "install_config",
        "template",
        "clusters",
        "size",
        "sshKey",
    ];
    let remedy = "It belongs to an entry of clusterDeployments, clusterPools or hostedClusters: check its indentation.";
    let is_an_entrys = OF_AN_ENTRY.contains(&key) || key.ends_with("KeyPath");
    misplaced(parent, key).or(is_an_entrys.then_some(remedy))
}
