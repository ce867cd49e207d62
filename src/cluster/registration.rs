//! Which cluster a ManagedCluster stands for. It has only a name, which several clusters may share.

use itertools::Itertools;

use super::{ClusterId, ClusterKind};
use crate::api::{Live, Snapshot, kinds, labels, ocm::ManagedCluster};

/// What a hosted cluster's own agent reports.
const HOSTED_CLAIM: &str = "hostedcluster.hypershift.openshift.io";

/// The cluster's ManagedCluster, if the one of its name is its own.
pub fn of<'a>(hub: &'a Snapshot, cluster: &ClusterId) -> Option<&'a Live> {
    let managed = hub.find(kinds::MANAGED_CLUSTER, "", &cluster.name)?;
    (owner(hub, managed) == *cluster).then_some(managed)
}

/// Where it cannot be told, the ManagedCluster stands for itself, and so goes with no other.
pub fn owner(hub: &Snapshot, managed: &Live) -> ClusterId {
    let name = &managed.meta.name;
    let is_hosted = is_hosted(hub, managed);
    let hosted = hub.namesakes(kinds::HOSTED_CLUSTER, name);
    if is_hosted && (managed.meta.is_ours() || !hosted.is_empty()) {
        return match hosted_owner(managed, hosted) {
            Some(hosted) => ClusterKind::Hosted.id_of(hosted),
            None => ClusterKind::Imported.id_of(managed),
        };
    }
    // ACM imports only a deployment that is named like its namespace.
    match hub.find(kinds::CLUSTER_DEPLOYMENT, name, name) {
        Some(deployment) => ClusterKind::Deployment.id_of(deployment),
        None => ClusterKind::Imported.id_of(managed),
    }
}

pub fn is_hosted(hub: &Snapshot, managed: &Live) -> bool {
    let says_so = |view: &ManagedCluster| {
        let mut claims = view.status.cluster_claims.iter();
        claims.any(|claim| claim.name == HOSTED_CLAIM && claim.value == "true")
    };
    let has_namesake = || {
        !hub.namesakes(kinds::HOSTED_CLUSTER, &managed.meta.name)
            .is_empty()
    };
    managed.meta.annotation(labels::HOSTING_CLUSTER).is_some()
        || managed.meta.annotation(labels::CREATED_VIA) == Some("hypershift")
        || (has_namesake() && hub.named(&managed.meta.name).is_some_and(says_so))
}

fn hosted_owner<'a>(managed: &Live, mut namesakes: Vec<&'a Live>) -> Option<&'a Live> {
    // ACM may have registered a cluster of ours, but we never register another's.
    if managed.meta.is_ours() || namesakes.len() > 1 {
        namesakes.retain(|hosted| hosted.meta.is_ours() == managed.meta.is_ours());
    }
    namesakes.into_iter().exactly_one().ok()
}
