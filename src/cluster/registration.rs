//! Which cluster a ManagedCluster stands for. It has only a name, which several clusters may share.

use itertools::Itertools;

use super::{ClusterId, ClusterKind};
use crate::{
    api::{Live, Query, Snapshot, kinds, labels, ocm::ManagedCluster},
    error::Finding,
};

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
    let mut kinds = [ClusterKind::BareMetal, ClusterKind::Deployment].into_iter();
    let built = kinds.find_map(|kind| Some(kind.id_of(hub.find(kind.api(), name, name)?)));
    built.unwrap_or_else(|| ClusterKind::Imported.id_of(managed))
}

/// Fails unless the cluster behind the ManagedCluster would have been found, if there is one.
pub fn check_known(hub: &Snapshot, managed: &Live) -> Result<(), Finding> {
    let name = &managed.meta.name;
    if !is_hosted(hub, managed) {
        let deployment = kinds::CLUSTER_DEPLOYMENT.named(name);
        return hub.known_live(&deployment).map(drop);
    }
    if hub.has_listed(&Query::all(kinds::HOSTED_CLUSTER).named(name).metadata()) {
        return Ok(());
    }
    Err(Finding::new(
        format!("ManagedCluster/{name} stands for a hosted cluster, and you may not list those"),
        "Ask a hub admin for that right, or state that cluster's namespace.",
    ))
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

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = "labels: {acm-provision.io/managed: 'true'}";
    const HOSTED: &str = "annotations: {open-cluster-management/created-via: hypershift}";

    /// `managed` holds fields of the ManagedCluster `a`, and each namesake is a kind with metadata.
    fn owner_among(managed: &str, namesakes: &[(&str, &str)]) -> String {
        let mut text = format!("{{kind: ManagedCluster, metadata: {{name: a, {managed}}}}}");
        for (kind, metadata) in namesakes {
            text += &format!("\n---\n{{kind: {kind}, metadata: {{name: a, {metadata}}}}}");
        }
        let hub = Snapshot::of_whole_hub(&text);
        owner(&hub, hub.find(kinds::MANAGED_CLUSTER, "", "a").unwrap()).to_string()
    }

    #[test]
    fn a_managed_cluster_stands_for_one_of_its_namesakes_or_for_itself() {
        let deployment = ("ClusterDeployment", "namespace: a");
        let (in_x, in_y) = (
            ("HostedCluster", "namespace: x"),
            ("HostedCluster", "namespace: w"),
        );
        let ours = ("HostedCluster", &*format!("namespace: z, {OURS}"));
        let our_hosted = &*format!("{OURS}, {HOSTED}");
        let claims = |value| {
            format!("}}, status: {{clusterClaims: [{{name: {HOSTED_CLAIM}, value: '{value}'}}]")
        };
        let cases: [(&str, &[_], &str); 13] = [
            ("", &[deployment, in_x], "ClusterDeployment/a/a"),
            (
                "",
                &[("ClusterDeployment", "namespace: x")],
                "ManagedCluster/a",
            ),
            (HOSTED, &[deployment, in_x], "HostedCluster/x/a"),
            (HOSTED, &[deployment], "ClusterDeployment/a/a"),
            (HOSTED, &[in_x, in_y], "ManagedCluster/a"),
            (HOSTED, &[ours], "HostedCluster/z/a"),
            (HOSTED, &[ours, in_x], "HostedCluster/x/a"),
            (our_hosted, &[in_x, ours], "HostedCluster/z/a"),
            (our_hosted, &[in_x], "ManagedCluster/a"),
            (our_hosted, &[deployment], "ManagedCluster/a"),
            (&claims("true"), &[deployment, in_x], "HostedCluster/x/a"),
            (&claims("false"), &[in_x], "ManagedCluster/a"),
            (
                &(OURS.to_owned() + &claims("true")),
                &[deployment],
                "ClusterDeployment/a/a",
            ),
        ];
        for (managed, namesakes, expected) in cases {
            assert_eq!(
                owner_among(managed, namesakes),
                expected,
                "{managed} {namesakes:?}"
            );
        }
    }
}
