//! `importedClusters`: the labels and the set of clusters that stay someone else's. An edit takes
//! nothing over, so no prune or teardown ever finds them ours.

use std::collections::HashSet;

use itertools::Itertools;

use super::{remarks::Remarks, site::Context};
use crate::{
    api::{Labels, Live, Object, Query, Read, kinds, labels, ocm::DEFAULT_SET, specs},
    cluster::{ClusterKind, Fleet, Group, Imported},
    error::{COMMAND, Finding},
    plan::{
        Edit, Marks, Plan, Step,
        effect::{Consequence, Effect, Holder},
    },
    text::some_of,
};

fn all(fleet: &Fleet) -> impl Iterator<Item = (&Group, &Imported)> {
    fleet
        .groups
        .iter()
        .flat_map(|group| group.imported.iter().map(move |it| (group, it)))
}

pub(super) fn reads(fleet: &Fleet) -> Vec<Read> {
    let listed = all(fleet).map(|(_, it)| kinds::MANAGED_CLUSTER.named(&it.name).into());
    let earlier = fleet.label().map(|name| {
        Query::all(kinds::MANAGED_CLUSTER).labelled(format!("{}={name}", labels::LISTED_BY))
    });
    listed.chain(earlier.map(Read::List)).collect()
}

/// As they would be in a file of manifests.
pub(super) fn objects(fleet: &Fleet) -> impl Iterator<Item = Object> {
    all(fleet).map(|(group, it)| {
        let managed = Object::with_spec(
            kinds::MANAGED_CLUSTER.named(&it.name),
            &specs::ManagedCluster {
                hub_accepts_client: true,
            },
        );
        managed
            .labels(&it.labels)
            .label(labels::CLUSTER_SET, &group.name)
    })
}

pub(super) fn add_to(plan: &mut Plan, context: &Context, remarks: &mut Remarks) {
    let (fleet, hub) = (context.fleet, context.site.hub);
    for (group, imported) in all(fleet) {
        match admit(context, imported, remarks) {
            Ok(Some(live)) => {
                let mut wanted = imported.labels.clone();
                wanted.insert(labels::CLUSTER_SET.into(), group.name.clone());
                wanted.insert(
                    labels::LISTED_BY.into(),
                    fleet.label().unwrap_or_default().into(),
                );
                relabel(live, &wanted, plan, remarks);
            }
            Ok(None) => {
                remarks.left_out += 1;
                let problem = format!("{} is not on this hub, so it is left out", imported.name);
                remarks.notices.push(imported.origin.finding(
                    problem,
                    format!("Bring it in with `{COMMAND} cluster import`."),
                ));
            }
            Err(refusal) => remarks.refuse(&imported.origin, refusal),
        }
    }
    let of_entries = fleet.entries().map(|(_, it)| &it.name);
    let listed: HashSet<_> = all(fleet)
        .map(|(_, it)| &it.name)
        .chain(of_entries)
        .collect();
    let is_dropped = |it: &&Live| {
        fleet
            .label()
            .is_some_and(|name| it.meta.label(labels::LISTED_BY) == Some(name))
            && !listed.contains(&it.meta.name)
            && it.meta.entry().is_none()
    };
    let dropped = hub
        .all_live(kinds::MANAGED_CLUSTER)
        .filter(is_dropped)
        .collect_vec();
    if context.site.flags.prune {
        dropped
            .into_iter()
            .for_each(|live| relabel(live, &Labels::new(), plan, remarks));
    } else if !dropped.is_empty() {
        let names = some_of(dropped.iter().map(|it| &it.meta.name));
        remarks.notices.push(Finding::new(
            format!("the file no longer lists the imported {names}"),
            "They keep its labels and set until you apply with --prune.",
        ));
    }
}

/// Its ManagedCluster, if it has one and the file may label that.
fn admit<'a>(
    context: &Context<'a>,
    imported: &Imported,
    remarks: &mut Remarks,
) -> Result<Option<&'a Live>, Finding> {
    let name = &imported.name;
    let Some(live) = context
        .site
        .hub
        .known_live(&kinds::MANAGED_CLUSTER.named(name))?
    else {
        return Ok(None);
    };
    if live.meta.entry().is_some() && live.meta.is_ours() {
        return Err(Finding::new(
            format!("{name} has an entry that builds it, and is not imported"),
            "List it as `export` prints it.",
        ));
    }
    let lister = live
        .meta
        .label(labels::LISTED_BY)
        .filter(|it| !it.is_empty());
    if let Some(other) = lister.filter(|it| Some(*it) != context.fleet.label()) {
        if !context.site.flags.adopt {
            return Err(Finding::new(
                format!("the fleet `{other}` lists {name}"),
                "Drop it here. To move it to this file, pass --adopt.",
            ));
        }
        let taking = Consequence::Take(Holder::Fleet(other.into()));
        remarks.effects.push(Effect::new(
            &ClusterKind::Imported.id_of(live),
            Some(&live.meta),
            taking,
        ));
    }
    Ok(Some(live))
}

/// Gives it the `wanted` labels, in place of those that a file gave it before.
fn relabel(live: &Live, wanted: &Labels, plan: &mut Plan, remarks: &mut Remarks) {
    let (id, meta) = (ClusterKind::Imported.id_of(live), &live.meta);
    let recorded = meta.annotation(labels::LISTED_LABELS);
    let keys = recorded
        .into_iter()
        .flat_map(|it| it.split(','))
        .chain(wanted.keys().map(String::as_str));
    let changed = keys.filter(|key| meta.label(key) != wanted.get(*key).map(String::as_str));
    let changed: Marks = changed
        .map(|key| (key.into(), wanted.get(key).cloned()))
        .collect();
    let record = (!wanted.is_empty()).then(|| wanted.keys().join(","));
    if changed.is_empty() && record.as_deref() == recorded {
        return;
    }
    let mut consequences = Vec::new();
    if let Some(to) = changed.get(labels::CLUSTER_SET) {
        let sets = [meta.cluster_set(), to.as_deref()].map(|it| it.unwrap_or(DEFAULT_SET));
        if sets[0] != sets[1] {
            remarks.joins.extend(sets.map(Into::into));
            consequences.push(Consequence::move_of(&id, meta.cluster_set(), to.as_deref()));
        }
    }
    let of_user = changed
        .iter()
        .filter(|(key, _)| ![labels::CLUSTER_SET, labels::LISTED_BY].contains(&key.as_str()));
    let told = of_user
        .map(|(key, value)| {
            value
                .as_ref()
                .map_or(format!("{key}-"), |it| format!("{key}={it}"))
        })
        .collect_vec();
    if !told.is_empty() {
        consequences.push(Consequence::Relabel(told));
    } else if consequences.is_empty() {
        consequences.push(Consequence::Update(vec![
            kinds::MANAGED_CLUSTER.name.into(),
        ]));
    }
    remarks.effects.extend(
        consequences
            .into_iter()
            .map(|it| Effect::new(&id, Some(meta), it)),
    );
    let edit = Edit::Mark {
        labels: changed,
        annotations: [(labels::LISTED_LABELS.into(), record)].into(),
    };
    let mut step = Step::edit(id.object(), live, edit);
    step.after.extend(
        wanted
            .get(labels::CLUSTER_SET)
            .map(|set| kinds::CLUSTER_SET.named(set)),
    );
    plan.steps.push(step);
}
