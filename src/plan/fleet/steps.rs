//! From a fleet's objects to steps, and to the effects that only the steps show.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;

use super::{entry::Part, ownership, reads::EXTRAS, remarks::Remarks, site::Context};
use crate::{
    api::{Id, Kind, Object, Snapshot, external_secrets::reports_a_state, kinds, labels},
    cluster::{ClusterKind, Entry, objects::SecretRole},
    error::{COMMAND, Finding},
    plan::{
        Action, Delivery, Judge, Source, Step, drift,
        effect::{Consequence, Effect, Subject, Weight},
    },
};

/// An object of a kind that the hub does not serve gets no step.
pub(super) fn judged(context: &Context, objects: Vec<Object>, remarks: &mut Remarks) -> Vec<Step> {
    let site = &context.site;
    let judge = Judge {
        force_conflicts: site.flags.force_conflicts,
        ..Judge::new(site.hub, Source::Fleet)
    };
    let mut steps = Vec::with_capacity(objects.len());
    for object in objects {
        if !site.serves(object.id.kind) {
            remarks.unserved.insert(object.id.kind);
            continue;
        }
        // A set's admin may not read it. It has no setting of the user's, and a notice names it.
        if object.id.kind == kinds::KLUSTERLET_ADDON_CONFIG && site.hub.is_denied(object.id.clone())
        {
            steps.push(Step::idle(object.id, Action::Skipped));
            continue;
        }
        match judge.step(object) {
            Ok(step) => steps.push(step),
            Err(refusal) => remarks.refusals.push(refusal),
        }
    }
    steps
}

pub(super) fn of_group(
    context: &Context,
    name: &str,
    objects: Vec<Object>,
    remarks: &mut Remarks,
) -> Vec<Step> {
    let subject = Subject::Group(name.into());
    let steps = judged(context, objects, remarks);
    let is_new = |step: &Step| {
        step.id.kind == kinds::PLACEMENT && step.id.name == name && step.action == Action::Created
    };
    let is_taken = remarks
        .effects
        .last()
        .is_some_and(|it| it.subject == subject);
    let consequence = match steps.iter().any(is_new) {
        true => Some(Consequence::Create {
            place: String::new(),
            version: None,
        }),
        false => update(steps.iter().filter(|step| step.writes() && !is_taken)),
    };
    remarks
        .effects
        .extend(consequence.map(|it| Effect::new(subject, None, it)));
    steps
}

/// `known` is where the entry's effects begin in `remarks`.
pub(super) fn of_part(
    context: &Context,
    entry: &Entry,
    Part {
        owner,
        objects,
        edits,
    }: Part,
    known: usize,
    remarks: &mut Remarks,
) -> Vec<Step> {
    let hub = context.site.hub;
    let seen = owner.live(hub).map(|live| &live.meta);
    let mut steps = judged(context, objects, remarks);
    steps.extend(edits);
    if seen.is_none() {
        await_secrets(context, &owner.object(), &mut steps);
    }
    let owner = Arc::new(owner);
    for step in &mut steps {
        step.owner = Some(owner.clone());
        if step.id.kind == kinds::SECRET && step.writes() {
            step.content += &witness(context, entry, step);
        }
    }
    if seen.is_none() {
        return steps;
    }

    let mut effects = Vec::new();
    let relabelled = relabelled(hub, &steps);
    if !relabelled.is_empty() {
        effects.push(Consequence::Relabel(relabelled.into_iter().collect()));
    }
    let is_its = |effect: &&Effect| effect.subject.cluster() == Some(&owner);
    let mut told = remarks.effects[known..].iter().filter(is_its);
    let is_explained = !effects.is_empty() || told.any(|it| it.weight() != Weight::Awaits);
    let unexplained = steps.iter().filter(|step| match step.action {
        Action::Created => true,
        _ => step.writes() && !is_explained,
    });
    effects.extend(update(unexplained));
    remarks
        .effects
        .extend(effects.into_iter().map(|it| Effect::new(&*owner, seen, it)));

    if context.site.only_creates && steps.iter().any(|it| it.action == Action::Configured) {
        let is_only_a_record = |step: &Step| step.id.kind == kinds::SECRET && !is_explained;
        let mut changed = steps.iter().filter(|it| it.action == Action::Configured);
        if !changed.all(is_only_a_record) {
            remarks
                .refusals
                .push(ownership::exists_already(&owner.object()));
        }
    }
    steps
}

/// Holds the step of a new `cluster` back for its ExternalSecrets, unless the store is known to
/// report nothing, as where no operator runs.
fn await_secrets(context: &Context, cluster: &Id, steps: &mut [Step]) {
    let sources = steps
        .iter()
        .filter(|it| it.id.kind == kinds::EXTERNAL_SECRET);
    let sources = sources.map(|step| step.id.clone()).collect_vec();
    let store = context.site.store(context.fleet, &cluster.namespace);
    let is_store_at_work = context.site.hub.live(&store).is_some_and(reports_a_state);
    let may_be_at_work = is_store_at_work || context.site.hub.is_denied(store);
    let own = steps.iter_mut().find(|step| step.id == *cluster);
    if let Some(step) = own.filter(|_| may_be_at_work && !sources.is_empty()) {
        step.delivery = Some(Box::new(Delivery {
            sources,
            is_store_at_work,
        }));
    }
}

pub(super) fn update<'a>(steps: impl Iterator<Item = &'a Step>) -> Option<Consequence> {
    let kinds = steps.map(|step| step.id.kind.name.to_owned());
    let kinds = kinds.sorted().dedup().collect_vec();
    (!kinds.is_empty()).then_some(Consequence::Update(kinds))
}

/// The user's labels that would be set or taken off, as kubectl writes them.
fn relabelled(hub: &Snapshot, steps: &[Step]) -> BTreeSet<String> {
    let is_users = |key: &str| !key.starts_with(kinds::OURS) && key != labels::CLUSTER_SET;
    let mut changes = BTreeSet::new();
    for step in steps
        .iter()
        .filter(|it| ClusterKind::of(it.id.kind).is_some())
    {
        let (Some(live), Some(applied)) = (hub.live(&step.id), step.applied()) else {
            continue;
        };
        let wanted = &applied.body()["metadata"]["labels"];
        for (key, value) in wanted.as_object().into_iter().flatten() {
            if is_users(key) && live.meta.label(key) != value.as_str() {
                changes.insert(format!("{key}={}", value.as_str().unwrap_or_default()));
            }
        }
        let others = live.meta.labels.keys();
        let others = others.filter(|key| is_users(key) && wanted.get(key).is_none());
        let dropped = drift::owned_labels(live, Source::Fleet.manager(), others);
        changes.extend(dropped.into_iter().map(|key| format!("{key}-")));
    }
    changes
}

/// Stands for a Secret's values in a saved plan: what they are made from, and nothing of them.
fn witness(context: &Context, entry: &Entry, secret: &Step) -> String {
    let source = |id: Id| {
        // One that the manifests bring has no version until they are applied.
        let stored = context
            .site
            .hub
            .live(&id)
            .filter(|live| live.meta.annotation(labels::MANIFEST_HASH).is_none());
        format!(
            "{};{}",
            id.path(),
            stored.map_or("", |live| &live.meta.resource_version)
        )
    };
    let settings = match SecretRole::of(entry, &secret.id) {
        Some(
            SecretRole::InstallConfig
            | SecretRole::SshPublicKey
            | SecretRole::InstallManifests
            | SecretRole::Certificates,
        ) => entry.settings_digest(),
        _ => String::new(),
    };
    let lent = entry
        .loans()
        .find(|loan| loan.copy == secret.id.name)
        .map(|loan| loan.source.id(context.site.namespace));
    let source = lent
        .or(entry.credential(context.site.namespace))
        .map_or(";".into(), source);
    format!(";{source};{settings}")
}

/// A hub works without ACM's extras, and not without the rest.
pub(super) fn report_unserved(remarks: &mut Remarks) {
    let unserved = std::mem::take(&mut remarks.unserved).into_iter();
    let (extras, needed): (Vec<_>, Vec<_>) = unserved.partition(|kind| EXTRAS.contains(kind));
    remarks.refusals.extend(needed.into_iter().map(not_served));
    if !extras.is_empty() {
        let kinds = extras.iter().map(|kind| kind.name).join(", ");
        let problem = format!("skipped, since this hub lacks these parts of ACM: {kinds}");
        remarks.notices.push(Finding::new(problem, ""));
    }
}

pub(super) fn not_served(kind: Kind) -> Finding {
    let remedy = if kind == kinds::EXTERNAL_SECRET {
        "Install the External Secrets operator, or name an ACM credential in `credentials`.".into()
    } else if kind == kinds::GITOPS_CLUSTER {
        "`gitops` needs ACM's application lifecycle, which a hub with only OCM lacks.".into()
    } else if kind == kinds::CLUSTER_INSTANCE {
        "Enable the `siteconfig` component of the MultiClusterHub, and the assisted installer."
            .into()
    } else if kind.group == kinds::HOSTED_CLUSTER.group {
        "Enable the `hypershift` component of the MultiClusterEngine.".into()
    } else {
        format!(
            "Pick the hub with --context, make this one with `{COMMAND} bootstrap`, or rehearse \
             with `bootstrap --local`."
        )
    };
    Finding::new(
        format!("this hub does not serve {}", kind.resource()),
        remedy,
    )
}
