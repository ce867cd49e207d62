//! The guards that keep a file to its own clusters: never another's, never a twin, and nothing of
//! a namesake's.

use super::site::Context;
use crate::{
    api::{Id, Live, Meta, Object, Snapshot, hive::ClusterDeployment, kinds, labels},
    cluster::{ClusterId, ClusterKind, Entry, Group, estate, namesakes, registration},
    error::{COMMAND, Finding},
    plan::effect::Holder,
};

/// Why an entry is not planned.
pub(super) enum Obstacle {
    /// Another tool's cluster is in its place. That is how a hub is shared with the Helm chart.
    LeftOut(Finding),
    Refused(Finding),
}

impl From<Finding> for Obstacle {
    fn from(refusal: Finding) -> Self {
        Self::Refused(refusal)
    }
}

fn left_out(id: &Id, why: &str, remedy: &str) -> Obstacle {
    Obstacle::LeftOut(Finding::new(
        format!("{id} {why}, so it is left out"),
        remedy,
    ))
}

/// From whom the object would be taken, if it is not the file's own.
pub(super) fn holder(context: &Context, group: &Group, meta: &Meta) -> Option<Holder> {
    match (meta.fleet(), context.fleet.label()) {
        _ if !meta.is_ours() => Some(Holder::AnotherTool),
        (Some(theirs), own) if Some(theirs) != own => Some(Holder::Fleet(theirs.into())),
        _ if group.declared && meta.group().is_none() => Some(Holder::NoFile),
        (None, Some(_)) => Some(Holder::UnnamedFleet),
        _ => None,
    }
}

/// Another tool's and another named fleet's are taken only with `--adopt`.
pub(super) fn check_may_take(context: &Context, id: &Id, holder: &Holder) -> Result<(), Obstacle> {
    match holder {
        _ if context.site.flags.adopt => Ok(()),
        Holder::AnotherTool => Err(left_out(
            id,
            "exists and is not ours",
            "Pass --adopt to manage it from this file.",
        )),
        Holder::Fleet(name) => Err(Obstacle::Refused(Finding::new(
            format!("{id} belongs to the fleet `{name}`"),
            "Give the entry another name. To move the cluster to this file, pass --adopt.",
        ))),
        Holder::NoFile | Holder::UnnamedFleet | Holder::Group(_) => Ok(()),
    }
}

/// `cluster create` and its like have no file that could say that they mean another's cluster.
pub(super) fn check_single_takes_nothing(
    group: &Group,
    id: &Id,
    meta: &Meta,
) -> Result<(), Finding> {
    if group.declared || meta.group().is_none() {
        return Ok(());
    }
    Err(exists_already(id))
}

pub(super) fn exists_already(id: &Id) -> Finding {
    Finding::new(
        format!("{id} exists already"),
        "Choose another name. To change a cluster, list it in a values file and apply that.",
    )
}

/// The Helm chart names some clusters otherwise than we do.
pub(super) fn check_no_chart_twin(hub: &Snapshot, entry: &Entry) -> Result<(), Obstacle> {
    let id = kinds::CLUSTER_DEPLOYMENT.named(&entry.chart_name);
    if hub.live(&id).is_none_or(|twin| twin.meta.is_ours()) || entry.pool().is_some() {
        return Ok(());
    }
    let name = &id.name;
    let remedy = format!("To manage that cluster, set `clusterName: {name}` and pass --adopt.");
    Err(left_out(
        &id,
        "is what the Helm chart builds for this entry",
        &remedy,
    ))
}

/// ACM knows a cluster by its name alone, so a new one needs a name that no running one has.
pub(super) fn check_name_is_free(hub: &Snapshot, id: &ClusterId) -> Result<(), Obstacle> {
    if id.kind == ClusterKind::Pool {
        return Ok(());
    }
    for other in namesakes(hub, &id.name) {
        let Some(live) = other.live(hub) else {
            continue;
        };
        let takes_the_name = match other.kind {
            ClusterKind::Pool | ClusterKind::Claim => false,
            ClusterKind::Deployment => other.has_own_namespace(),
            ClusterKind::Hosted | ClusterKind::BareMetal => true,
            ClusterKind::Imported => !is_left_from(hub, id, live),
        };
        if takes_the_name {
            let why = "is another cluster of this name";
            let remedy = format!("Rename the entry, or run `{COMMAND} cluster delete {other}`.");
            return Err(match live.meta.is_ours() {
                true => Finding::new(format!("{other} {why}"), remedy).into(),
                false => left_out(&other.object(), why, &remedy),
            });
        }
    }
    Ok(())
}

/// Whether the ManagedCluster was made for an earlier cluster of this name and kind.
fn is_left_from(hub: &Snapshot, id: &ClusterId, managed: &Live) -> bool {
    managed.meta.is_ours()
        && managed.meta.entry() == Some(&id.name)
        && registration::is_hosted(hub, managed) == (id.kind == ClusterKind::Hosted)
}

/// A hosted cluster may be in any namespace. Its ManagedCluster shows that it is there, to a user
/// who may not look for it.
pub(super) fn check_no_hidden_twin(hub: &Snapshot, id: &ClusterId) -> Result<(), Finding> {
    let managed = hub.live(&kinds::MANAGED_CLUSTER.named(&id.name));
    match managed.filter(|_| id.kind != ClusterKind::Pool) {
        Some(managed) if managed.meta.is_ours() => registration::check_known(hub, managed),
        _ => Ok(()),
    }
}

/// HyperShift and ACM delete the namespaces that they make for a hosted cluster, whatever was there.
pub(super) fn check_namespaces_are_apart(
    hub: &Snapshot,
    entry: &Entry,
    id: &ClusterId,
) -> Result<(), Finding> {
    let namespace = |name: &str| hub.live(&kinds::NAMESPACE.named(name));
    let own = namespace(&id.name).filter(|_| id.kind != ClusterKind::Pool);
    if own.is_some_and(|it| it.meta.label(labels::CONTROL_PLANE).is_some()) {
        return Err(Finding::new(
            format!(
                "the namespace {} holds the control plane of a hosted cluster, and goes with that",
                id.name
            ),
            "Choose another name.",
        ));
    }
    let derived = entry.derived_namespaces(&id.namespace);
    match derived.iter().find(|name| namespace(name).is_some()) {
        Some(name) => Err(Finding::new(
            format!(
                "{id} needs the namespace {name} for itself and would take it along, but it exists"
            ),
            "Choose another name. If it is left from an earlier cluster of this name, wait until it is gone.",
        )),
        None => Ok(()),
    }
}

/// A pool's cluster goes with its claim, whoever else has listed it.
pub(super) fn check_not_from_a_pool(hub: &Snapshot, id: &ClusterId) -> Result<(), Finding> {
    let deployment = ClusterKind::Deployment == id.kind;
    let deployment = hub
        .named::<ClusterDeployment>(&id.name)
        .filter(|_| deployment);
    let unlisted = deployment.filter(|it| it.metadata.entry() != Some(&id.name));
    match unlisted.and_then(ClusterDeployment::pool) {
        Some(pool) => Err(Finding::new(
            format!("{id} belongs to {pool}"),
            "List its claim among the `clusters` of that pool instead.",
        )),
        None => Ok(()),
    }
}

/// A cluster that exists must not relabel the ManagedCluster of a namesake.
pub(super) fn check_registration_is_its_own(
    hub: &Snapshot,
    id: &ClusterId,
    is_being_adopted: bool,
) -> Result<(), Finding> {
    let managed = hub.live(&kinds::MANAGED_CLUSTER.named(&id.name));
    let Some(managed) = managed.filter(|_| id.kind != ClusterKind::Pool) else {
        return Ok(());
    };
    let owner = registration::owner(hub, managed);
    // A hosted cluster may have been imported like any other.
    let is_unclaimed = owner.kind == ClusterKind::Imported && !managed.meta.is_ours();
    let is_sole = hub.namesakes(id.kind.api(), &id.name).len() == 1;
    if owner == *id || (is_being_adopted && is_unclaimed && is_sole) {
        return Ok(());
    }
    Err(Finding::new(
        format!(
            "the ManagedCluster {} stands for {owner}, not for {id}",
            id.name
        ),
        "ACM can manage only one cluster of a name: delete one of the two, or drop the entry.",
    ))
}

/// An object of ours that is there already must have been made for this cluster.
pub(super) fn check_is_its_own(hub: &Snapshot, id: &ClusterId, part: &Id) -> Result<(), Finding> {
    let live = hub.live(part).filter(|live| live.meta.is_removable());
    let Some(meta) = live.map(|live| &live.meta) else {
        return Ok(());
    };
    let whose = match (meta.entry(), meta.group()) {
        (Some(entry), _) if entry != id.name => format!("the entry {entry}"),
        (None, Some(group)) => format!("the group {group}"),
        (None, None) if meta.label(labels::CREDENTIALS).is_some() => "no cluster".into(),
        // What exists has been using it, so only a newcomer is kept off.
        _ if id.live(hub).is_some() => return Ok(()),
        _ => {
            let users = estate::users(hub, &id.name, part).into_iter();
            let mut running = users.filter(|user| user.kind != ClusterKind::Imported);
            match running.next() {
                Some(user) => user.to_string(),
                None => return Ok(()),
            }
        }
    };
    Err(Finding::new(
        format!("{id} needs {part}, which belongs to {whose}"),
        "Choose another name.",
    ))
}

/// What looks left over may be in use by a pool or a hosted cluster that we may not see.
pub(super) fn check_users_are_known(hub: &Snapshot, id: &ClusterId) -> Result<(), Finding> {
    if !id.has_own_namespace() {
        for kind in [kinds::CLUSTER_POOL, kinds::HOSTED_CLUSTER] {
            hub.known_live(&kind.id(&id.namespace, &id.name))?;
        }
    }
    Ok(())
}

/// Whether it is another tool's Secret or pool of machines, on which we have never written.
pub(super) fn is_anothers_part(hub: &Snapshot, object: &Object) -> bool {
    let parts = [
        kinds::SECRET,
        kinds::EXTERNAL_SECRET,
        kinds::CONFIG_MAP,
        kinds::MACHINE_POOL,
        kinds::NODE_POOL,
    ];
    let is_untouched =
        |meta: &Meta| !meta.is_ours() && meta.annotation(labels::FLEET_HASH).is_none();
    parts.contains(&object.id.kind)
        && hub
            .live(&object.id)
            .is_some_and(|it| is_untouched(&it.meta))
}

/// Writing on another tool's part could cost that tool's cluster its login or its machines.
pub(super) fn check_may_share(context: &Context, part: &Id) -> Result<(), Finding> {
    let flags = context.site.flags;
    if flags.adopt || flags.force_conflicts {
        return Ok(());
    }
    Err(Finding::new(
        format!("{part} exists and is not ours"),
        "Choose another name, or pass --adopt to take it over.",
    ))
}
