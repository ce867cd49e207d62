//! A cluster on bare metal. SiteConfig makes a ClusterDeployment of its name, and an object for
//! each host.

use std::collections::HashSet;

use super::{
    Cluster, ClusterId, ClusterKind, Row, State, Verdict,
    conduct::{Census, Conduct, Dismantling, Fate, Stage, check_not_protected},
    deployment, imported,
    verdict::unknown,
};
use crate::{
    api::{
        Condition, Kind, Meta, Query, Read, Snapshot, kinds, labels,
        siteconfig::{Agent, BareMetalHost, ClusterInstance},
    },
    error::{COMMAND, Finding},
    platform,
    text::some_of,
};

pub const CONDUCT: Conduct = Conduct {
    state_kinds: &[kinds::CLUSTER_DEPLOYMENT],
    belongings: &[
        kinds::NAMESPACE,
        kinds::SECRET,
        kinds::EXTERNAL_SECRET,
        kinds::CONFIG_MAP,
        kinds::KLUSTERLET_ADDON_CONFIG,
    ],
    state_reads: |_, id| with_own(id, imported::state_reads(&id.name)),
    row,
    teardown_reads: |_, id| with_own(id, imported::detach_reads(&id.name)),
    dismantle,
};

/// They are large, so they are read only while a cluster is being installed.
pub const HOST_KINDS: [Kind; 2] = [kinds::BARE_METAL_HOST, kinds::AGENT];

fn with_own(id: &ClusterId, mut reads: Vec<Read>) -> Vec<Read> {
    reads.extend([id.object()].into_iter().chain(id.part()).map(Read::Object));
    reads
}

/// What tells of the hosts of each cluster that is not installed.
pub fn host_reads(hub: &Snapshot) -> Vec<Query> {
    const FEW: usize = 16;
    let unfinished = hub.all::<ClusterInstance>().filter(|it| !it.is_installed());
    let mut namespaces: Vec<_> = unfinished
        .map(|it| it.metadata.namespace.as_str())
        .take(FEW + 1)
        .collect();
    if namespaces.len() > FEW {
        namespaces = vec![""];
    }
    let queries = |namespace| HOST_KINDS.map(|kind| Query::all(kind).within(namespace));
    namespaces.into_iter().flat_map(queries).collect()
}

fn row(census: &Census, meta: &Meta) -> Row {
    let cluster = Cluster::new(census.hub, ClusterKind::BareMetal, meta);
    cluster.row_of(Some(platform::bare_metal::CLOUD.name), verdict(&cluster))
}

fn verdict(cluster: &Cluster) -> Verdict {
    let Some(instance) = cluster.instance else {
        return unknown::<ClusterInstance>(cluster.hub, cluster.meta);
    };
    if cluster.meta.is_deleting() {
        return imported::held_by_finalizers(cluster.meta);
    } else if let Some(obstacle) = instance.obstacle() {
        return State::Blocked
            .because(obstacle)
            .then("Mend what it names. SiteConfig keeps trying.");
    }
    match cluster.deployment {
        Some(own) if own.spec.installed => deployment::verdict(cluster),
        _ if instance.is_installed() => imported::standing(cluster),
        _ => install(cluster, instance),
    }
}

fn install(cluster: &Cluster, instance: &ClusterInstance) -> Verdict {
    let (hosts, told) = (
        hosts(cluster.hub, instance),
        &instance.status.deployment_conditions,
    );
    let trouble = hosts
        .iter()
        .find_map(|host| Some(format!("host {}: {}", host.name, host.trouble()?)));
    if instance.has_failed() {
        let failure = told
            .if_true("ClusterInstallFailed")
            .or(instance.status.conditions.get("Provisioned"));
        let next = format!(
            "Mend that, run `{COMMAND} cluster delete {}`, and apply again.",
            cluster.name
        );
        return State::Failed
            .because(
                trouble
                    .or(failure.map(Condition::cause))
                    .unwrap_or_default(),
            )
            .then(next);
    } else if let Some(trouble) = trouble {
        return State::Blocked
            .because(trouble)
            .then("Mend that host, or the Secret with its BMC login.");
    }
    let unmet = told
        .if_false("ClusterInstallRequirementsMet")
        .or(told.if_false("ClusterInstallCompleted"));
    match (progress(&hosts), unmet) {
        (Some(progress), _) => State::Installing.because(progress),
        (None, Some(unmet)) => State::Installing.because(unmet.cause()),
        (None, None) if cluster.deployment.is_some() => State::Installing.plain(),
        (None, None) => State::Pending.because("SiteConfig has not started the install"),
    }
}

/// One machine, as far as the hub tells of it.
pub struct HostState<'a> {
    pub name: &'a str,
    machine: Option<&'a BareMetalHost>,
    /// It has one once it has booted from the installer's image.
    agent: Option<&'a Agent>,
    is_agent_known: bool,
}

pub fn hosts<'a>(hub: &'a Snapshot, instance: &'a ClusterInstance) -> Vec<HostState<'a>> {
    let namespace = &instance.metadata.namespace;
    let is_agent_known = hub.has_listed(&Query::all(kinds::AGENT).within(namespace));
    let state = |name: &'a str| HostState {
        name,
        machine: hub.get(namespace, name),
        agent: hub
            .all_in::<Agent>(namespace)
            .find(|it| it.metadata.label(labels::AGENT_HOST) == Some(name)),
        is_agent_known,
    };
    instance
        .spec
        .nodes
        .iter()
        .map(|node| state(&node.host_name))
        .collect()
}

impl HostState<'_> {
    fn trouble(&self) -> Option<String> {
        let of_agent = || Some(self.agent?.trouble()?.cause());
        self.machine
            .and_then(BareMetalHost::trouble)
            .or_else(of_agent)
    }

    fn is_yet_to_boot(&self) -> bool {
        self.machine.is_some() && self.agent.is_none() && self.is_agent_known
    }

    /// Empty if the hub tells nothing.
    pub fn summary(&self) -> String {
        let progress = || Some(self.agent?.progress()?.message.clone());
        let state = || Some(self.machine?.status.provisioning.state.clone());
        self.trouble()
            .or_else(progress)
            .or_else(state)
            .unwrap_or_default()
    }
}

/// No host is installed before all have booted.
fn progress(hosts: &[HostState]) -> Option<String> {
    let late = some_of(
        hosts
            .iter()
            .filter(|it| it.is_yet_to_boot())
            .map(|it| it.name),
    );
    if !late.is_empty() {
        return Some(format!("waiting for {late} to boot"));
    }
    let busy = hosts
        .iter()
        .find(|it| it.agent.is_some_and(|agent| agent.progress().is_some()))?;
    Some(format!("host {}: {}", busy.name, busy.summary()))
}

fn dismantle(
    census: &Census,
    id: &ClusterId,
    _: &HashSet<ClusterId>,
) -> Result<Dismantling, Finding> {
    let instance = census
        .hub
        .known::<ClusterInstance>(&id.namespace, &id.name)?;
    if let Some(part) = id.part()
        && let Some(live) = census.hub.known_live(&part)?
    {
        check_not_protected(&part, &live.meta)?;
    }
    let mut stages = imported::detach(census, id)?;
    stages.push(Stage::delete_and_await([id.object()]).awaiting(id.part()));
    Ok(Dismantling {
        subject: id.clone(),
        fate: Fate::Abandoned,
        machines: instance.map(|it| it.spec.nodes.len() as u64),
        stages,
        mark: None,
    })
}
