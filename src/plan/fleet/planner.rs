//! The whole fleet: groups and entries side by side, then what concerns them all.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{
    entry,
    entry::Part,
    gitops, group, imported,
    prune::{Prune, check_is_named},
    ranges,
    remarks::Remarks,
    site::{Context, Credentials, Site},
    steps,
    unlisted::{Listed, Unlisted},
};
use crate::{
    api::{
        Id, Object, Policy, Read, Right, Snapshot, kinds, labels,
        ocm::DEFAULT_SET,
        release::{Release, Wanted},
    },
    cluster::{Entry, Fleet, KeptDefaults, SecretSource, conduct::Stage},
    error::{Error, Finding, Result},
    plan::{
        Action, Deletion, Plan, Removal,
        effect::{Consequence, Effect, Subject},
    },
    text::some_of,
};

/// Fails with every problem that the snapshot shows.
pub fn plan(fleet: &Fleet, site: Site) -> Result<Plan> {
    if site.flags.prune {
        check_is_named(fleet)?;
    }
    check_is_a_hub(fleet, &site)?;
    let context = Context::new(fleet, site);
    let (mut plan, mut remarks) = (Plan::default(), Remarks::default());
    for group in &fleet.groups {
        let objects = marked(fleet, group::objects(&context, group, &mut remarks));
        plan.steps.extend(steps::of_group(
            &context,
            &group.name,
            objects,
            &mut remarks,
        ));
    }
    let of_entries = each_entry(&context, &mut remarks, |entry, part, known, remarks| {
        steps::of_part(&context, entry, part, known, remarks)
    });
    plan.steps.extend(of_entries);
    imported::add_to(&mut plan, &context, &mut remarks);
    add_image_sets(&context, &mut plan, &mut remarks);
    add_shared(&context, &mut plan, &mut remarks);
    steps::report_unserved(&mut remarks);
    plan.rights = rights(&plan, &remarks);

    let superseded = std::mem::take(&mut remarks.superseded);
    if !superseded.is_empty() {
        plan.remove(Removal {
            deletion: Deletion::Orphan,
            ..Removal::new(site.hub, [Stage::delete_and_await(superseded)])
        });
    }
    let outdated = std::mem::take(&mut remarks.outdated);
    if !outdated.is_empty() {
        plan.remove(Removal::new(site.hub, [Stage::delete(outdated)]));
    }
    if let Some(name) = fleet.label() {
        add_unlisted(&context, name, &mut plan, &mut remarks);
    }
    note_what_is_unchecked(&context, &mut remarks);
    remarks.verdict()?;

    if site.credentials == Credentials::Optional {
        remarks.keyless.clear();
    }
    remarks.notices.append(&mut plan.notices);
    plan.notices = remarks.take_notices();
    plan.effects.extend(remarks.effects);
    plan.targets = remarks.targets;
    plan.left_out = remarks.left_out;
    plan.totals = Some(remarks.totals);
    Ok(plan)
}

/// A cluster that serves neither Hive nor OCM was most likely picked by mistake, and nothing else
/// about it is worth saying.
pub fn check_is_a_hub(fleet: &Fleet, site: &Site) -> Result<()> {
    let mut needed = Vec::new();
    needed.extend(
        fleet
            .groups
            .iter()
            .any(|it| it.declared)
            .then_some(kinds::PLACEMENT),
    );
    needed.extend(fleet.entries().map(|(_, entry)| entry.kind()).unique());
    needed.retain(|kind| [kinds::HIVE, kinds::OCM].contains(&kind.group) && !site.serves(*kind));
    Error::unless_allowed(needed.into_iter().map(steps::not_served).collect())
}

/// Runs `finish` on the parts of all entries at once, each as soon as it is built, so that a large
/// fleet takes little memory. It also gets the index at which the entry's effects begin.
fn each_entry<T: Send>(
    context: &Context,
    remarks: &mut Remarks,
    finish: impl Fn(&Entry, Part, usize, &mut Remarks) -> Vec<T> + Sync,
) -> Vec<T> {
    let entries = context.fleet.entries().collect_vec().into_par_iter();
    let batches = entries.fold(
        <(Vec<T>, Remarks)>::default,
        |(mut done, mut found), (group, entry)| {
            let known = found.effects.len();
            for mut part in entry::parts(context, group, entry, &mut found) {
                part.objects = marked(context.fleet, part.objects);
                done.extend(finish(entry, part, known, &mut found));
            }
            (done, found)
        },
    );
    let mut all = Vec::new();
    for (done, found) in batches.collect::<Vec<_>>() {
        all.extend(done);
        remarks.absorb(found);
    }
    all
}

fn marked(fleet: &Fleet, mut objects: Vec<Object>) -> Vec<Object> {
    if let Some(name) = fleet.label() {
        for object in &mut objects {
            object.set(&["metadata", "labels", labels::FLEET], name);
        }
    }
    objects
}

/// They are shared by all fleets, so they carry no fleet's name.
fn image_sets(remarks: &Remarks) -> Vec<Object> {
    remarks.releases.values().map(|it| it.image_set()).collect()
}

fn add_image_sets(context: &Context, plan: &mut Plan, remarks: &mut Remarks) {
    let steps = steps::judged(context, image_sets(remarks), remarks);
    let new = steps.iter().filter(|step| step.writes());
    let new = new.map(|step| step.id.name.clone()).collect_vec();
    if !new.is_empty() {
        remarks
            .effects
            .push(Effect::new(Subject::Hub, None, Consequence::Offer(new)));
    }
    plan.steps.splice(0..0, steps);
}

/// Each comes with its namespace, unless that is one that the plan has already.
fn add_shared(context: &Context, plan: &mut Plan, remarks: &mut Remarks) {
    let shared = std::mem::take(&mut remarks.shared);
    let mut homes: BTreeSet<_> = shared.keys().filter_map(Id::home).collect();
    if !homes.is_empty() {
        for step in &plan.steps {
            homes.remove(&step.id);
        }
    }
    let homes = homes
        .iter()
        .map(|it| Object::namespace(&it.name).policy(Policy::Seed));
    let objects = homes.chain(shared.into_values()).collect();
    let steps = steps::judged(context, objects, remarks);
    let update = steps::update(steps.iter().filter(|step| step.writes()));
    remarks
        .effects
        .extend(update.map(|it| Effect::new(Subject::Hub, None, it)));
    plan.steps.extend(steps);
}

fn add_unlisted(context: &Context, name: &str, plan: &mut Plan, remarks: &mut Remarks) {
    let (fleet, site) = (context.fleet, &context.site);
    let listed = &Listed::of(fleet, site);
    let unlisted = &Unlisted::of(name, listed, site.hub);
    unlisted.note_renamed(fleet, remarks);
    if site.flags.prune {
        let prune = Prune {
            fleet,
            site,
            listed,
            unlisted,
        };
        prune.add_to(plan, remarks);
    } else {
        remarks.notices.extend(unlisted.notices(name));
    }
}

/// Those that ACM's webhooks ask for, and those without which a cluster would be left half made.
fn rights(plan: &Plan, remarks: &Remarks) -> Vec<Right> {
    let mut rights = remarks
        .joins
        .iter()
        .map(|set| Right::join(set))
        .collect_vec();
    for step in plan.writes() {
        let id = &step.id;
        // Every write is an apply, which is a patch even where it creates.
        rights.push(Right::to("patch", id.clone()));
        if step.action != Action::Created {
            continue;
        }
        rights.push(Right::to("create", id.clone()));
        if id.kind == kinds::CLUSTER_SET_BINDING {
            rights.push(Right::bind(&id.name));
        } else if id.kind == kinds::MANAGED_CLUSTER {
            rights.push(Right::accept(&id.name));
        }
    }
    rights
}

/// Says what could not be read or cannot be known, and asks if the chart would build twins.
fn note_what_is_unchecked(context: &Context, remarks: &mut Remarks) {
    let (fleet, hub) = (context.fleet, context.site.hub);
    let (mut unchecked, mut unread) = (Vec::new(), Vec::new());
    // Namespaces are listed only to spare other lists.
    for kind in hub
        .unlisted()
        .into_iter()
        .filter(|it| ![kinds::NAMESPACE, kinds::POLICY].contains(it))
    {
        unchecked.push(match kind == kinds::ARGO_APPLICATION {
            true => "whether Argo CD runs the chart here".into(),
            false => format!("other {} (no right to list them)", kind.plural),
        });
    }
    for (read, _) in hub.denials() {
        if let Read::Object(id) | Read::Outline(id) = read {
            unread.push(id);
        }
    }
    if !unread.is_empty() {
        unchecked.push(format!("{} (no right to read them)", some_of(unread)));
    }
    let creates = remarks.effects.iter().any(|effect| {
        effect.subject.cluster().is_some()
            && matches!(effect.consequence, Consequence::Create { .. })
    });
    if creates && context.site.credentials == Credentials::Required {
        if fleet
            .entries()
            .any(|(_, it)| matches!(it.secrets, SecretSource::Store(_)))
        {
            unchecked.push(format!(
                "that the store {} holds the secrets",
                fleet.store.name
            ));
        }
        unchecked.push("the cloud's logins, quotas and DNS zones".into());
    }
    if !unchecked.is_empty() {
        let problem = format!("could not check: {}", unchecked.join("; "));
        remarks.notices.push(Finding::new(problem, ""));
    }
    // The chart builds only what a values file lists.
    if creates
        && fleet.groups.iter().any(|group| group.declared)
        && let Some(application) = gitops::chart_application(hub)
    {
        let application = application.id(kinds::ARGO_APPLICATION).to_string();
        let consequence = Consequence::CreateBesideChart(application);
        remarks
            .effects
            .push(Effect::new(Subject::Hub, None, consequence));
    }
}

/// The built-in defaults of those entries that were made with others than today's.
pub fn kept_defaults(fleet: &Fleet, site: &Site) -> Result<KeptDefaults> {
    let (mut kept, mut unreadable) = (KeptDefaults::new(), Vec::new());
    for (group, entry) in fleet.entries() {
        let id = site.locate(fleet, group, entry).ok();
        let live = id.and_then(|id| id.live(site.hub));
        let Some(live) = live.filter(|live| live.meta.is_ours()) else {
            continue;
        };
        match entry.kept_defaults(&live.meta) {
            Ok(None) => {}
            Ok(Some(defaults)) => drop(kept.insert(entry.name.clone(), defaults.into())),
            Err(finding) => unreadable.push(finding),
        }
    }
    Error::unless_allowed(unreadable).map(|()| kept)
}

/// A fleet's objects as they would be on a hub that has none of them.
pub struct Rendered<T> {
    /// In apply order.
    pub objects: Vec<T>,
    /// The Secrets that are left out, since they would hold a credential.
    pub withheld: Vec<Id>,
    pub notices: Vec<Finding>,
}

/// `offered` are image sets that the hub will have.
pub fn render<'a, T: Send>(
    fleet: &Fleet,
    namespace: &str,
    offered: impl IntoIterator<Item = &'a Object>,
    pack: impl Fn(Object) -> T + Sync,
) -> Result<Rendered<T>> {
    let mut hub = Snapshot::of_empty_hub();
    hub.assume(offered);
    let context = Context::new(fleet, Site::offline(&hub, namespace));
    let (mut objects, mut remarks) = (Vec::new(), Remarks::default());
    for group in &fleet.groups {
        let own = marked(fleet, group::objects(&context, group, &mut remarks));
        objects.extend(own.into_iter().map(&pack));
    }
    objects.extend(each_entry(&context, &mut remarks, |_, part, _, _| {
        part.objects.into_iter().map(&pack).collect()
    }));
    objects.extend(imported::objects(fleet).map(&pack));
    objects.splice(0..0, image_sets(&remarks).into_iter().map(&pack));
    objects.extend(std::mem::take(&mut remarks.shared).into_values().map(&pack));
    remarks.verdict()?;
    Ok(Rendered {
        objects,
        notices: remarks.take_notices(),
        withheld: remarks.withheld,
    })
}

/// What `render` would refuse or remark on, without the cost of building any cluster's objects.
pub fn foresee(fleet: &Fleet) -> Result<Vec<Finding>> {
    let hub = Snapshot::of_empty_hub();
    let context = Context::new(fleet, Site::offline(&hub, ""));
    let mut remarks = Remarks::default();
    for group in fleet.groups.iter().filter(|it| it.submariner.is_some()) {
        group::objects(&context, group, &mut remarks);
    }
    for (_, entry) in fleet.entries() {
        ranges::check_apart_from_the_hub(entry, &hub, &mut remarks);
        // A hub may have an image set with a digest.
        if let (Wanted::Exact(version), None, [_, ..]) =
            (&entry.version, &entry.release_image, entry.mirrors())
        {
            remarks
                .notices
                .extend(entry.mirror_finding(&Release::public(version.clone()).image));
        }
        remarks
            .keyless
            .extend(entry.is_keyless().then(|| entry.name.clone()));
    }
    remarks.verdict()?;
    Ok(remarks.take_notices())
}

/// The objects that decide placement: the groups' own, and a ManagedCluster for each cluster that
/// has a name already.
pub fn outline(fleet: &Fleet) -> Vec<Object> {
    let hub = Snapshot::of_empty_hub();
    let context = Context::new(fleet, Site::offline(&hub, ""));
    let mut objects = Vec::new();
    for group in &fleet.groups {
        objects.extend(group::objects(&context, group, &mut Remarks::default()));
    }
    if !fleet.groups.is_empty() {
        objects.push(Object::cluster_set(DEFAULT_SET));
    }
    objects.extend(imported::objects(fleet));
    for (group, entry) in fleet.entries().filter(|(_, it)| it.pool().is_none()) {
        let managed = Object::new(kinds::MANAGED_CLUSTER.named(&entry.name), Value::Null);
        objects.push(
            managed
                .labels(&entry.labels)
                .label(labels::CLUSTER_SET, &group.name),
        );
    }
    objects
}
