//! A cluster that Hive installs.

use std::collections::HashSet;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage, check_not_protected},
    imported,
    objects::machine_pool_id,
    verdict::{late_secret, unknown},
};
use crate::{
    api::{
        Condition, Id, Meta, Query, Read, Snapshot,
        core::Secret,
        hive::{ClusterDeployment, InstalledMachines},
        kinds, labels,
    },
    error::{COMMAND, Finding},
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &[kinds::MACHINE_POOL],
    belongings: &[
        kinds::NAMESPACE,
        kinds::SECRET,
        kinds::EXTERNAL_SECRET,
        kinds::MACHINE_POOL,
        kinds::KLUSTERLET_ADDON_CONFIG,
    ],
    state_reads: |_, id| state_reads(&id.name),
    row,
    teardown_reads,
    dismantle,
};

pub(super) fn state_reads(name: &str) -> Vec<Read> {
    let mut reads = imported::state_reads(name);
    reads.extend(labels::is_dns_label(name).then(|| machine_pool_id(name).into()));
    reads
}

pub(super) fn row(census: &Census, meta: &Meta) -> Row {
    let cluster = Cluster::new(census.hub, ClusterKind::Deployment, meta);
    let platform = cluster.deployment.and_then(|it| it.spec.platform.first());
    cluster.row_of(platform.map(|(cloud, _)| cloud), verdict(&cluster))
}

pub(super) fn verdict(cluster: &Cluster) -> Verdict {
    let Some(deployment) = cluster.deployment else {
        return unknown::<ClusterDeployment>(cluster.hub, cluster.meta);
    };
    if cluster.meta.is_deleting() {
        deleting(deployment)
    } else if deployment.spec.installed {
        power(cluster, deployment).unwrap_or_else(|| with_workers(cluster, deployment))
    } else {
        install(cluster, deployment)
    }
}

/// The state of a cluster that runs, which is not ready while it cannot get its workers.
fn with_workers(cluster: &Cluster, deployment: &ClusterDeployment) -> Verdict {
    let standing = imported::standing(cluster);
    if standing.state != State::Ready {
        return standing;
    }
    let (mut ready, mut wanted) = (0, 0);
    for pool in deployment.machine_pools(cluster.hub) {
        if let Some(cause) = pool.trouble() {
            return State::Blocked
                .because(format!("MachinePool {}: {cause}", pool.name()))
                .then("Mend that. If a zone lacks the workers' machine type, apply the values file again.");
        }
        let tally = pool.tally();
        ready += u64::from(tally.0);
        wanted += u64::from(tally.1);
    }
    match ready < wanted {
        true => State::Ready.because(format!("{ready} of {wanted} workers are ready")),
        false => standing,
    }
}

fn deleting(deployment: &ClusterDeployment) -> Verdict {
    let conditions = &deployment.status.conditions;
    let provisioned = conditions.get("Provisioned");
    let failed = provisioned.filter(|condition| condition.reason == "DeprovisionFailed");
    match conditions.if_true("DeprovisionLaunchError").or(failed) {
        Some(why) => State::Deleting
            .because(why.cause())
            .then("Mend its cloud Secret; never remove the finalizer."),
        None => imported::held_by_finalizers(&deployment.metadata),
    }
}

fn install(cluster: &Cluster, deployment: &ClusterDeployment) -> Verdict {
    const BLOCKERS: [&str; 5] = [
        "AuthenticationFailure",
        "InstallImagesNotResolved",
        "InstallerImageResolutionFailed",
        "InstallLaunchError",
        "DNSNotReady",
    ];
    let conditions = &deployment.status.conditions;
    let failure = conditions.if_true("ProvisionFailed");
    if let Some(stopped) = conditions.if_true("ProvisionStopped") {
        let next = format!(
            "Read `{COMMAND} cluster describe {}`, delete it, and apply again.",
            cluster.name
        );
        return State::Failed
            .because(failure.unwrap_or(stopped).cause())
            .then(next);
    }
    let unmet = conditions.if_false("RequirementsMet");
    if let Some(blocker) =
        unmet.or_else(|| BLOCKERS.iter().find_map(|name| conditions.if_true(name)))
    {
        let next = match (blocker.name.as_str(), blocker.reason.as_str()) {
            (_, "ClusterImageSetNotFound") => {
                "Create that ClusterImageSet, or apply the values file again."
            }
            (_, "InstallConfigValidationFailed") => {
                "Mend the entry in the values file and apply it again."
            }
            ("AuthenticationFailure", _) => "Mend its cloud credentials and apply again.",
            ("DNSNotReady", _) => "Check the DNS zone of its base domain.",
            _ => "Check that its version exists, and that its pull secret can pull that release.",
        };
        return State::Blocked.because(blocker.cause()).then(next);
    }
    match (
        deployment.has_started(),
        failure,
        conditions.if_false("Provisioned"),
    ) {
        (_, Some(failure), _) => {
            State::Installing.because(format!("retrying after {}", failure.cause()))
        }
        (true, _, progress) => {
            State::Installing.because(progress.map_or("", |progress| &progress.message))
        }
        (false, _, progress) => late_secret(cluster.hub, deployment.needed_secrets())
            .unwrap_or_else(|| {
                State::Pending.because(
                    progress.map_or("Hive has not started the install", |progress| {
                        &progress.message
                    }),
                )
            }),
    }
}

/// `None` while it is installed and running.
fn power(cluster: &Cluster, deployment: &ClusterDeployment) -> Option<Verdict> {
    let conditions = &deployment.status.conditions;
    let cause = |name| {
        conditions
            .get(name)
            .map(Condition::cause)
            .unwrap_or_default()
    };
    let unsupported = conditions
        .if_false("Hibernating")
        .is_some_and(|condition| condition.reason == "Unsupported");
    Some(match deployment.status.power_state.as_str() {
        "Hibernating" if deployment.spec.power_state == "Running" => {
            State::Resuming.because("Hive has not started it yet")
        }
        "Hibernating" if deployment.is_spare() => State::Hibernating.because("a spare of its pool"),
        "Hibernating" => State::Hibernating.plain().then_run("resume", cluster.name),
        "Stopping" | "WaitingForMachinesToStop" | "FailedToStop" | "SyncSetsNotApplied" => {
            State::Hibernating.because(cause("Hibernating"))
        }
        _ if deployment.wants_hibernation() && !unsupported => {
            State::Hibernating.because("Hive has not stopped it yet")
        }
        "Running" | "" | "Unknown" => match conditions.if_true("Unreachable") {
            Some(lost) => State::Unreachable
                .because(lost.cause())
                .then_run("describe", cluster.name),
            None => State::Resuming.because(conditions.if_false("Ready")?.cause()),
        },
        _ => State::Resuming.because(cause("Ready")),
    })
}

/// The claim that holds it, if it came from a pool.
fn claim_of(deployment: &ClusterDeployment) -> Option<ClusterId> {
    let pool = deployment.spec.cluster_pool_ref.as_ref()?;
    (!deployment.is_spare()).then(|| ClusterKind::Claim.id(&pool.namespace, &pool.claim_name))
}

fn install_config(deployment: &ClusterDeployment) -> Option<Id> {
    let name = deployment
        .spec
        .provisioning
        .install_config_secret_ref
        .get()?;
    Some(kinds::SECRET.id(&deployment.metadata.namespace, name))
}

pub(super) fn teardown_reads(hub: &Snapshot, id: &ClusterId) -> Vec<Read> {
    let mut reads = imported::detach_reads(&id.name);
    reads.push(id.object().into());
    reads.push(Query::all(kinds::MACHINE_POOL).within(&id.namespace).into());
    if let Some(deployment) = hub.get(&id.namespace, &id.name) {
        reads.extend(install_config(deployment).map(Read::Object));
        reads.extend(claim_of(deployment).map(|claim| claim.object().into()));
    }
    reads
}

/// Its control plane as it was installed, and its other machines as they are scaled now.
pub(super) fn machines(hub: &Snapshot, deployment: &ClusterDeployment) -> Option<u64> {
    let config = install_config(deployment)?;
    let installed = InstalledMachines::of(hub.get::<Secret>(&config.namespace, &config.name)?)?;
    let (mut workers, mut others) = (installed.workers(), 0);
    for pool in deployment.machine_pools(hub) {
        let count = u64::from(pool.scale().nearest_to(pool.tally().1));
        match pool.id() == machine_pool_id(deployment.name()) {
            true => workers = count,
            false => others += count,
        }
    }
    Some(installed.control_plane() + workers + others)
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    _: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    let hub = census.hub;
    let mut dismantling = Dismantling {
        subject: id.clone(),
        fate: Fate::Destroyed,
        machines: None,
        stages: imported::detach(census, id)?,
        mark: None,
    };
    if let Some(deployment) = check(hub, id)? {
        dismantling.machines = machines(hub, deployment);
        if let Some(claim) = claim_of(deployment)
            && hub.known_live(&claim.object())?.is_some()
        {
            dismantling.subject = claim;
            dismantling.fate = Fate::Released(id.name.clone());
        } else if deployment.spec.preserve_on_delete {
            dismantling.fate = Fate::Forgotten;
            dismantling.machines = Some(0);
        }
    }
    let end = Stage::delete_and_await([dismantling.subject.object()]);
    dismantling.stages.push(end.awaiting([id.object()]));
    Ok(dismantling)
}

/// The deployment, unless it is gone. Fails unless it is known not to be protected.
pub(super) fn check<'a>(
    hub: &'a Snapshot,
    id: &ClusterId,
) -> Result<Option<&'a ClusterDeployment>, Finding> {
    let deployment = hub.known::<ClusterDeployment>(&id.namespace, &id.name)?;
    if let Some(deployment) = deployment {
        check_not_protected(&id.object(), &deployment.metadata)?;
        check_stands_alone(id, &deployment.metadata)?;
    }
    Ok(deployment)
}

/// SiteConfig's deployment is taken for a cluster by those who may not see its ClusterInstance.
pub fn check_stands_alone(id: &ClusterId, deployment: &Meta) -> Result<(), Finding> {
    match deployment.label(labels::MADE_BY_SITECONFIG) {
        None => Ok(()),
        Some(owner) => Err(Finding::new(
            format!(
                "{id} is part of ClusterInstance/{}",
                owner.replace('_', "/")
            ),
            "Name that instead. In a values file, its platform is `baremetal`.",
        )),
    }
}
