//! The whole file: its entries, checked as any file's would be, in groups, and as text.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{
    describe,
    draft::Draft,
    groups,
    lift::{Quorum, lift},
    reads::subjects,
    tree::{empty, is_blank, put, take, under},
};
use crate::{
    api::{
        Live, Snapshot,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool, MachinePool},
        hypershift::{HostedCluster, NodePool},
        kinds, labels,
        ocm::{Broker, ManagedCluster},
        siteconfig::ClusterInstance,
        specs::to_json,
    },
    cluster::{ClusterId, ClusterKind, Store},
    error::{Error, Finding, Origin, Result},
    plan::fleet::fold_alike,
    schema::Review,
    templates::Catalog,
    text::suggest,
    values::{
        Values,
        keys::{DEFAULTS_KEY, FLEET_NAME_KEY, GROUPS_KEY, IMPORTED_KEY},
    },
    yaml::{self, Node},
};

/// The file, and what it cannot say.
pub fn file(hub: &Snapshot, fleet: Option<&str>) -> Result<(String, Vec<Finding>)> {
    check_is_understood(hub)?;
    let mut notices = Vec::new();
    let mut drafts = sound_drafts(hub, fleet, &mut notices);
    let placements = groups::placements(hub, fleet);
    if let Some(name) = fleet.filter(|_| drafts.is_empty() && placements.is_empty()) {
        let all = ClusterKind::built().flat_map(|kind| hub.all_live(kind.api()));
        let known = all.filter_map(|it| it.meta.fleet()).unique();
        return Err(Error::failed(
            format!("this hub has no fleet `{name}`"),
            suggest(name, known),
        ));
    }
    let store = store(&mut drafts);
    notices.extend(drafts.iter_mut().flat_map(|it| it.notices.drain(..)));
    notices.extend(stray_claims(hub).filter(|_| fleet.is_none()));

    let mut by_set: BTreeMap<_, Vec<Draft>> = placements
        .iter()
        .map(|it| (it.meta.name.clone(), Vec::new()))
        .collect();
    for draft in drafts {
        by_set.entry(draft.set.clone()).or_default().push(draft);
    }
    let mut all = empty();
    for (set, drafts) in &mut by_set {
        let own = placements.iter().copied().find(|it| it.meta.name == *set);
        // Adoption would take over another tool's Placement in the place of the group's.
        let placement = own.or(hub.find(kinds::PLACEMENT, &format!("{set}-fleet"), set));
        all[set] = groups::describe(hub, set, placement, drafts, &mut notices);
    }
    let defaults = shared(by_set.values_mut().flatten(), Quorum::All);
    for (set, mut drafts) in by_set {
        put(
            &mut all[&set],
            DEFAULTS_KEY,
            shared(drafts.iter_mut(), Quorum::Majority),
        );
        add_entries(&mut all[&set], drafts);
    }
    let head = [
        (FLEET_NAME_KEY, fleet.into()),
        ("secretStore", to_json(&store)),
        (DEFAULTS_KEY, defaults),
    ];
    let sections = head
        .into_iter()
        .filter(|(_, it)| !is_blank(it))
        .chain([(GROUPS_KEY, all)]);
    let text = sections
        .map(|(key, it)| yaml::to_string(&under(key, it)))
        .join("\n");
    Ok((text, fold_alike(notices)))
}

/// An object that was passed over would leave a file that looks whole.
fn check_is_understood(hub: &Snapshot) -> Result<()> {
    let flaws = itertools::chain!(
        hub.flaws::<ClusterDeployment>(),
        hub.flaws::<ClusterPool>(),
        hub.flaws::<ClusterClaim>(),
        hub.flaws::<MachinePool>(),
        hub.flaws::<HostedCluster>(),
        hub.flaws::<NodePool>(),
        hub.flaws::<ClusterInstance>(),
        hub.flaws::<ManagedCluster>(),
        hub.flaws::<Broker>(),
    );
    Error::unless_allowed(flaws.collect())
}

/// Where no entry can build a cluster, it gets one that keeps its labels, or none.
fn sound_drafts(hub: &Snapshot, fleet: Option<&str>, notices: &mut Vec<Finding>) -> Vec<Draft> {
    let describe = |(id, live): (ClusterId, &Live)| {
        let is_listed = !live.meta.is_ours()
            && hub
                .find(ClusterKind::Imported.api(), "", &id.name)
                .is_some_and(|it| it.meta.label(labels::LISTED_BY).is_some());
        match describe::imported(hub, &id).filter(|_| id.kind == ClusterKind::Imported || is_listed)
        {
            Some(imported) => Ok(imported),
            None => describe::built(hub, &id, live).map_err(|why| (id, why)),
        }
    };
    let described: Vec<_> = subjects(hub, fleet).into_par_iter().map(describe).collect();
    let (all, mut unsaid): (Vec<_>, Vec<_>) = described.into_iter().partition_result();
    let (mut problems, mut drafts) = (problems(&all), Vec::new());
    for (index, draft) in all.into_iter().enumerate() {
        match problems.remove(&index) {
            Some(problem) => unsaid.push((draft.id, problem)),
            None => drafts.push(draft),
        }
    }
    for (id, why) in unsaid {
        let imported = describe::imported(hub, &id)
            .filter(|it| self::problems(std::slice::from_ref(it)).is_empty());
        notices.push(match imported {
            Some(_) => Finding::new(
                format!("{id} is listed under `{IMPORTED_KEY}`, since {why}"),
                "The file keeps only its labels and its set.",
            ),
            None => Finding::new(
                format!("{id} is left out, since {why}"),
                "It stays as it is.",
            ),
        });
        drafts.extend(imported);
    }
    drafts
}

/// The first mistake that `validate` would find in each draft, by its index. Each is read as if it
/// stood on the line of that number.
fn problems(drafts: &[Draft]) -> BTreeMap<usize, String> {
    let whole = Origin::whole("export");
    let mut groups = Node::map(&whole, []);
    let by_set = drafts
        .iter()
        .enumerate()
        .into_group_map_by(|(_, it)| &it.set);
    for (set, members) in &by_set {
        let mut group = Node::map(&whole.at(members[0].0 + 1), []);
        for (section, listed) in members.iter().into_group_map_by(|(_, it)| it.section) {
            let entries = listed.into_iter().map(|(index, draft)| {
                let mut entry = named_exactly(draft);
                entry["name"] = draft.id.name.clone().into();
                // Whether the group selects it is settled later.
                take(&mut entry, "/labels/clusterGroup");
                Node::from_json(&entry, &whole.at(index + 1))
            });
            group.set(
                section,
                Node {
                    origin: group.origin.clone(),
                    content: yaml::Content::List(entries.collect()),
                },
            );
        }
        groups.set(set, group);
    }
    let mut review = Review::default();
    if let Some(values) = Values::layered(
        vec![Node::map(&whole, [(GROUPS_KEY, groups)])],
        &whole,
        &mut review,
    ) {
        values.fleet(&Catalog::default(), &mut review);
    }
    let index = |it: &Finding| (it.origin.as_ref()?.line as usize).checked_sub(1);
    review
        .errors
        .into_iter()
        .rev()
        .filter_map(|it| Some((index(&it)?, it.problem)))
        .collect()
}

fn named_exactly(draft: &Draft) -> Value {
    let mut entry = draft.entry.clone();
    match draft.id.kind {
        _ if draft.section == IMPORTED_KEY => {}
        ClusterKind::Pool => entry["poolName"] = draft.id.name.clone().into(),
        _ => entry["clusterName"] = draft.id.name.clone().into(),
    }
    entry
}

/// A file has one store, which is named unless it is the usual one.
fn store(drafts: &mut [Draft]) -> Option<Store> {
    let first = drafts.iter().find_map(|it| it.store.clone())?;
    for draft in drafts
        .iter_mut()
        .filter(|it| it.store.as_ref().is_some_and(|own| *own != first))
    {
        draft.notice(
            &format!("has another secret store than {}", first.name),
            "Move it to a file of its own, with its `secretStore`.",
        );
    }
    (first != Store::default()).then_some(first)
}

fn stray_claims(hub: &Snapshot) -> impl Iterator<Item = Finding> {
    let stray = hub
        .all::<ClusterClaim>()
        .filter(|it| hub.is_absent(&it.pool()));
    stray.map(|it| {
        Finding::new(
            format!("{} is left out, since its pool is gone", it.id()),
            "It stays as it is.",
        )
    })
}

/// An imported cluster inherits labels, and nothing else.
fn shared<'a>(drafts: impl Iterator<Item = &'a mut Draft>, quorum: Quorum) -> Value {
    let (imported, built): (Vec<_>, Vec<_>) = drafts.partition(|it| it.section == IMPORTED_KEY);
    let count = built.len();
    let mut entries = built
        .into_iter()
        .chain(imported)
        .filter_map(|it| it.entry.as_object_mut())
        .collect_vec();
    let mut labels = entries
        .iter_mut()
        .map(|it| it.remove_entry("labels").into_iter().collect())
        .collect_vec();
    let mut defaults = lift(&mut entries[..count], quorum);
    json_patch::merge(
        &mut defaults,
        &lift(&mut labels.iter_mut().collect_vec(), quorum),
    );
    for (entry, own) in entries.into_iter().zip(labels) {
        entry.extend(own);
    }
    defaults
}

/// Each goes under the key from which its name follows, or else states its name.
fn add_entries(group: &mut Value, drafts: Vec<Draft>) {
    let names: HashSet<_> = drafts.iter().map(|it| it.id.name.as_str()).collect();
    for draft in &drafts {
        let name = draft.id.name.as_str();
        let stem = name
            .strip_suffix(&draft.set)
            .and_then(|it| it.strip_suffix('-'));
        let is_derived = draft.section != IMPORTED_KEY
            && (draft.id.kind == ClusterKind::Pool || draft.entry.get("install_config").is_none());
        match stem.filter(|it| is_derived && labels::is_dns_label(it) && !names.contains(it)) {
            Some(stem) => group[draft.section][stem] = draft.entry.clone(),
            None => group[draft.section][name] = named_exactly(draft),
        }
    }
}
