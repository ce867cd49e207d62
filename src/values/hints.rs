//! Remedies for keys that are real, and in the wrong place.

pub(super) const AT_THE_TOP: &str = "Move it to the top of the file, without indentation.";

/// A remedy for a key that is real, but belongs elsewhere or to an older API.
pub(super) fn misplaced(parent: &str, key: &str) -> Option<&'static str> {
    match (parent, key) {
        (_, "fleetName") => Some(AT_THE_TOP),
        ("bmc", "username" | "password") => Some(
            "Put the login in a Secret with `username` and `password`, and name that in `credentials`.",
        ),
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
    let remedy = "It belongs to an entry, or under `clusterDefaults`: check its indentation.";
    let is_an_entrys = OF_AN_ENTRY.contains(&key) || key.ends_with("KeyPath");
    misplaced(parent, key).or(is_an_entrys.then_some(remedy))
}

pub(super) fn in_a_deployment(parent: &str, key: &str) -> Option<&'static str> {
    match (parent, key) {
        (_, "claimLifetime") => Some("Only a pool has claims."),
        ("azure" | "gcp", "spotMarketOptions") => {
            Some("Pools of spot instances exist only on AWS.")
        }
        _ => misplaced(parent, key),
    }
}

pub(super) fn in_a_pool(parent: &str, key: &str) -> Option<&'static str> {
    match (parent, key) {
        (_, "machinePools") | ("workers", "autoscaling" | "labels" | "taints") => Some(
            "Hive cannot give a pool's clusters pools of machines. Move the entry to `clusterDeployments`.",
        ),
        (_, "installManifests" | "serviceAccountSigningKey") => Some(
            "Hive cannot give one to a pool's clusters. Move the entry to `clusterDeployments`.",
        ),
        _ => misplaced(parent, key),
    }
}

pub(super) fn in_a_hosted_cluster(parent: &str, key: &str) -> Option<&'static str> {
    match (parent, key) {
        (_, "hibernateAfter") => {
            Some("HyperShift cannot hibernate a cluster. Scale its workers to 0 instead.")
        }
        ("aws", "zones") => {
            Some("A hosted cluster's pool lies in one `subnet`: add a pool for each zone.")
        }
        ("azure", "zones") => {
            Some("A hosted cluster's pool lies in one `availabilityZone`: add a pool for each.")
        }
        ("aws", "privateLink") => Some("A hosted cluster has `endpointAccess` for that."),
        ("aws", "credentialsAssumeRole") => {
            Some("A hosted cluster always assumes the roles of `rolesRef`.")
        }
        _ => in_a_deployment(parent, key),
    }
}
