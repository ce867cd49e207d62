//! A cluster that the hub manages and did not build, and ACM's side of every other cluster.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage},
    objects::SUBMARINER,
    registration,
};
use crate::{
    api::{
        Id, Kind, Meta, Read,
        hive::ClusterDeployment,
        kinds, labels, ocm,
        ocm::{Curation, OpenShiftInfo},
    },
    error::{COMMAND, Finding},
    text::some_of,
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &REPORTS,
    belongings: &[kinds::NAMESPACE, kinds::KLUSTERLET_ADDON_CONFIG],
    state_reads: |_, id| {
        // Without one of these behind it, it is known to be imported.
        let behind = labels::is_dns_label(&id.name)
            .then(|| kinds::CLUSTER_DEPLOYMENT.named(&id.name).into());
        state_reads(&id.name).into_iter().chain(behind).collect()
    },
    row,
    teardown_reads: |_, id| detach_reads(&id.name),
    dismantle,
};

/// What ACM keeps about a cluster, under its name.
pub(super) const REPORTS: [Kind; 3] = [
    kinds::MANAGED_CLUSTER,
    kinds::CLUSTER_CURATOR,
    kinds::CLUSTER_INFO,
];

pub(super) fn state_reads(name: &str) -> Vec<Read> {
    if !labels::is_dns_label(name) {
        return Vec::new();
    }
    REPORTS.map(|kind| kind.named(name).into()).into()
}

fn row(census: &Census, meta: &Meta) -> Row {
    let cluster = Cluster::new(census.hub, ClusterKind::Imported, meta);
    let row = cluster.row_of(None, verdict(&cluster));
    let managed = cluster.id().live(census.hub);
    if managed.is_none_or(|it| registration::check_known(census.hub, it).is_ok()) {
        return row;
    }
    let cause = [&row.verdict.cause, "you may not read what stands behind it"];
    let cause = cause.into_iter().filter(|it| !it.is_empty()).join("; ");
    Row {
        word: ClusterKind::Deployment.word(),
        verdict: Verdict {
            cause,
            ..row.verdict
        },
        ..row
    }
}

fn verdict(cluster: &Cluster) -> Verdict {
    match cluster.meta.is_deleting() {
        true => held_by_finalizers(cluster.meta),
        false => standing(cluster),
    }
}

pub(super) fn held_by_finalizers(meta: &Meta) -> Verdict {
    State::Deleting.because(format!("held by {}", meta.finalizers.join(", ")))
}

/// The state of a cluster that is installed and running, as ACM has it.
pub(super) fn standing(cluster: &Cluster) -> Verdict {
    if let Some(flaw) = cluster.flaw() {
        return flaw.into();
    }
    upgrade(cluster).unwrap_or_else(|| reach(cluster))
}

fn upgrade(cluster: &Cluster) -> Option<Verdict> {
    let info = cluster.info();
    let asked = cluster
        .curator()
        .filter(|curator| curator.is_busy() && curator.spec.desired_curation == "upgrade");
    let asked = asked
        .map(|curator| curator.spec.upgrade.desired_update.as_str())
        .filter(|target| !target.is_empty());
    let target = info.and_then(OpenShiftInfo::upgrading_to).or(asked)?;
    let failing = if info.is_some_and(|info| info.upgrade_failed) {
        ", and the cluster reports failure"
    } else {
        ""
    };
    Some(
        State::Upgrading
            .because(format!("to {target}{failing}"))
            .then(format!("{COMMAND} upgrade status")),
    )
}

/// Whether the hub is in touch with it.
fn reach(cluster: &Cluster) -> Verdict {
    let Some(managed) = cluster.managed else {
        let spare = cluster.deployment.is_some_and(ClusterDeployment::is_spare);
        return State::Ready.because(if spare {
            "a spare of its pool"
        } else if cluster.meta.is_detached() {
            "detached"
        } else if cluster.is_registration_hidden() {
            "you may not read its ManagedCluster"
        } else {
            "not imported: it has no ManagedCluster"
        });
    };
    let conditions = &managed.status.conditions;
    if let Some(failure) = managed
        .import_failure()
        .filter(|_| !managed.metadata.is_deleting())
    {
        return State::Blocked
            .because(failure.cause())
            .then("Mend what it names, so that ACM can import the cluster.");
    }
    match conditions.get(ocm::AVAILABLE) {
        _ if managed.metadata.is_deleting() => {
            State::Deleting.because("it is being detached from the hub")
        }
        _ if managed.is_available() => {
            let simulated = cluster.is_simulated().then(|| "simulated".into());
            State::Ready.because(failed_upgrade(cluster).or(simulated).unwrap_or_default())
        }
        Some(lost) if conditions.is_true(ocm::JOINED) || cluster.kind == ClusterKind::Imported => {
            State::Unreachable
                .because(lost.cause())
                .then_run("describe", cluster.name)
        }
        _ if cluster.kind == ClusterKind::Imported => {
            State::Pending.because("its agent has not joined the hub")
        }
        _ => State::Installing.because("installed; waiting for its agent to join the hub"),
    }
}

fn failed_upgrade(cluster: &Cluster) -> Option<String> {
    let curator = cluster.curator()?;
    let target = &curator.spec.upgrade.desired_update;
    let behind = cluster.running_version()? < target.parse().ok()?;
    match curator.curation(target)? {
        Curation::Failed(why) if behind => Some(format!("its upgrade to {target} failed: {why}")),
        _ => None,
    }
}

/// A cluster's Submariner objects, in the order in which they must go.
pub fn mesh_objects(cluster: &str) -> [Id; 2] {
    [kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG].map(|kind| kind.id(cluster, SUBMARINER))
}

pub fn detach_reads(name: &str) -> Vec<Read> {
    let mut reads = vec![kinds::MANAGED_CLUSTER.named(name).into()];
    if labels::is_dns_label(name) {
        reads.extend(mesh_objects(name).map(Read::Outline));
    }
    reads
}

/// The stages that take a cluster out of ACM: Submariner, then its ManagedCluster.
pub fn detach(census: &Census, cluster: &ClusterId) -> Result<Vec<Stage>, Finding> {
    let (hub, name) = (census.hub, &cluster.name);
    let managed = kinds::MANAGED_CLUSTER.named(name);
    let mesh = mesh_objects(name).map(|id| Stage::delete_and_await([id]));
    let Some(registration) = registration::of(hub, cluster) else {
        // An earlier removal may have stopped between the two.
        let is_alone = cluster.has_own_namespace() && hub.is_absent(&managed);
        return Ok(if is_alone { mesh.into() } else { Vec::new() });
    };
    check_not_the_hub(&registration.meta)?;
    check_hosts_nobody(census, name)?;
    Ok(mesh.into_iter().chain([Stage::delete([managed])]).collect())
}

fn check_not_the_hub(managed: &Meta) -> Result<(), Finding> {
    let name = &managed.name;
    if managed.label(labels::LOCAL_CLUSTER) == Some("true") || name == labels::LOCAL_CLUSTER {
        let problem = format!("{name} is the hub itself");
        return Err(Finding::new(problem, "It cannot be removed from here."));
    }
    Ok(())
}

fn check_hosts_nobody(census: &Census, name: &str) -> Result<(), Finding> {
    match census.guests(name) {
        [] => Ok(()),
        guests => Err(Finding::new(
            format!(
                "cluster {name} hosts the control planes of {}",
                some_of(guests)
            ),
            "Delete those first.",
        )),
    }
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    _: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    // One of ours whose cluster we may not see would lose its Secrets while it runs.
    if let Some(managed) = id.live(census.hub).filter(|live| live.meta.is_ours()) {
        registration::check_known(census.hub, managed)?;
    }
    let mut stages = detach(census, id)?;
    stages.push(Stage::default().awaiting([id.object()]));
    Ok(Dismantling {
        subject: id.clone(),
        fate: Fate::Detached,
        machines: Some(0),
        stages,
        mark: None,
    })
}
