//! Reading and checking all input, with no hub.

use std::{collections::BTreeSet, path::PathBuf};

use itertools::Itertools;

use crate::{
    api::Query,
    api::{
        Id, Kind, Object, Snapshot, kinds,
        release::{Version, Wanted},
        templates::TemplateChain,
    },
    cluster::{Fleet, Totals},
    error::{Error, Finding, Result},
    events::Events,
    hub::Hub,
    manifests::system,
    manifests::{Manifests, embedded, remarks},
    plan::fleet,
    schema::Review,
    templates,
    templates::{Catalog, access},
    text::{count, some_of},
    values::{Values, template},
};

/// What is sure before a hub has been asked.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    /// `None` if a hub may have recorded one.
    pub system_namespace: Option<&'a str>,
    /// Whether a hub may have clusters that are installed, and templates beyond those that we ship
    /// and those in the manifests.
    pub has_hub: bool,
}

#[derive(Default)]
pub struct Input {
    pub values: Option<Values>,
    /// As far as it can be known without a hub's templates.
    pub fleet: Fleet,
    pub manifests: Manifests,
    /// The manifests' objects, with the scopes and the system namespace that are likely.
    pub objects: Vec<Object>,
    pub notices: Vec<Finding>,
    pub left_to_chart: BTreeSet<String>,
    pub obstacles: Vec<Obstacle>,
}

/// Why a cluster, a pool or a template cannot be made. One that a hub has already is not held up.
pub struct Obstacle {
    kind: Kind,
    name: String,
    findings: Vec<Finding>,
}

/// What sound input amounts to.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub groups: usize,
    pub totals: Option<Totals>,
    pub manifests: usize,
    pub left_to_chart: Vec<String>,
}

impl Input {
    /// Fails with every mistake in any of the files.
    pub fn read(values: &[PathBuf], manifests: &[PathBuf], outlook: Outlook) -> Result<Self> {
        let mut review = Review::default();
        let values = Values::load(values, &mut review);
        Self::of(values, manifests, review, outlook)
    }

    /// `review` holds what was found while `values` were made.
    pub fn of(
        values: Option<Values>,
        manifests: &[PathBuf],
        mut review: Review,
        outlook: Outlook,
    ) -> Result<Self> {
        let manifests = Manifests::load(manifests, &mut review.errors);
        let system_namespace = outlook
            .system_namespace
            .unwrap_or(system::DEFAULT_NAMESPACE);
        let placed = manifests.place(system_namespace, &[]);
        review.errors.extend(placed.findings);
        let own = placed
            .objects
            .iter()
            .filter(|object| object.id.kind.group == kinds::OURS)
            .collect::<Vec<_>>();
        let mut defined = Snapshot::default();
        if !own.is_empty() || values.as_ref().is_some_and(Values::names_templates) {
            let shipped = embedded::objects(embedded::BOOTSTRAP, system_namespace)?;
            defined.assume(
                shipped
                    .iter()
                    .filter(|object| templates::KINDS.contains(&object.id.kind))
                    .chain(own.iter().copied()),
            );
        }
        let catalog = Catalog::of_all(&defined).open(outlook.has_hub);
        let origin_of = |id: &Id| own.iter().find(|object| object.id == *id)?.origin.clone();
        review.errors.extend(access::check_chains(
            &catalog,
            defined.all::<TemplateChain>(),
            origin_of,
        ));
        review
            .errors
            .extend(access::check_rules(&defined, origin_of));
        let fleet = values
            .as_ref()
            .map(|values| values.fleet(&catalog, &mut review))
            .unwrap_or_default();
        if !outlook.has_hub {
            review.errors.append(&mut review.unknown_templates);
        }
        let flawed_templates = flawed_templates(&manifests);
        // Beside other mistakes they block nothing more, and one run should tell all.
        if !outlook.has_hub || !review.errors.is_empty() {
            for (_, entry) in fleet.entries() {
                review.errors.extend_from_slice(&entry.hindrances.certain);
                review
                    .notices
                    .extend_from_slice(&entry.hindrances.only_if_new);
            }
            review
                .errors
                .extend(flawed_templates.iter().flat_map(|it| it.findings.clone()));
        }
        Error::unless_sound(review.errors)?;
        let hindered = fleet.entries().filter_map(|(_, entry)| {
            Obstacle::new(entry.kind(), &entry.name, entry.hindrances.all().collect())
        });
        let obstacles = hindered.chain(flawed_templates).collect();
        review
            .notices
            .extend(values.as_ref().and_then(Values::why_nothing));
        if !outlook.has_hub {
            review.notices.extend(remarks::on_foreign_namespaces(
                &placed.objects,
                system_namespace,
            ));
        }
        review
            .notices
            .extend(remarks::on_subjects(&manifests, system_namespace));
        review
            .notices
            .extend(remarks::on_operator_groups(&placed.objects, []));
        review.notices.sort();
        review.notices.dedup();
        Ok(Self {
            values,
            fleet,
            manifests,
            objects: placed.objects,
            notices: review.notices,
            left_to_chart: review.left_to_chart,
            obstacles,
        })
    }

    /// Refuses what could not be made, before a hub is readied for it. An obstacle passes if `hub`
    /// has its object, or may have; the plan then decides.
    pub async fn check_can_install(&self, hub: Option<&Hub>) -> Result<()> {
        let list = |obstacle: &Obstacle| Query::all(obstacle.kind).metadata();
        let mut seen = Snapshot::of_empty_hub();
        if let Some(hub) = hub {
            let lists = self.obstacles.iter().unique_by(|it| it.kind).map(list);
            seen = hub.snapshot(lists).await.unwrap_or(seen);
        }
        let is_new = |it: &&Obstacle| {
            seen.has_listed(&list(it)) && seen.namesakes(it.kind, &it.name).is_empty()
        };
        let new = self.obstacles.iter().filter(is_new);
        Error::unless_sound(new.flat_map(|it| it.findings.clone()).collect())
    }

    pub fn summary(&self) -> Summary {
        Summary {
            groups: self.fleet.groups.len(),
            totals: self.values.as_ref().map(|_| Totals::of(&self.fleet)),
            manifests: self.objects.len(),
            left_to_chart: self.left_to_chart.iter().cloned().collect(),
        }
    }

    /// Tells what was passed over.
    pub fn announce(&self, events: &Events) {
        self.notices.iter().for_each(|notice| events.notice(notice));
        let Manifests { skipped, files, .. } = &self.manifests;
        if !skipped.is_empty() {
            let paths = some_of(skipped.iter().map(|path| path.display()));
            events.step(format!(
                "Read {}; skipped {} (hidden, not a manifest, or read already): {paths}",
                count(files, "manifest file"),
                skipped.len()
            ));
        }
    }

    /// One release of each minor that the fleet asks for.
    pub fn minors(&self) -> Vec<Version> {
        let minors: BTreeSet<_> = self
            .fleet
            .entries()
            .map(|(_, entry)| Wanted::minor(&entry.version))
            .collect();
        minors
            .into_iter()
            .map(|(major, minor)| Version::new(major, minor, 0))
            .collect()
    }

    /// All objects in apply order, each packed by `pack`, without the Secrets that would hold a
    /// credential.
    pub fn render<T: Send>(
        &self,
        namespace: &str,
        system_namespace: &str,
        events: &Events,
        pack: impl Fn(Object) -> T + Sync,
    ) -> Result<Vec<T>> {
        let offered = self.objects.iter();
        let offered = offered.filter(|object| object.id.kind == kinds::CLUSTER_IMAGE_SET);
        let mut rendered = fleet::render(&self.fleet, namespace, offered, &pack)?;
        let has_values = |object: &Object| {
            object.id.kind == kinds::SECRET
                && object.body["data"]
                    .as_object()
                    .is_some_and(|data| !data.is_empty())
        };
        let (secrets, manifests): (Vec<_>, Vec<_>) =
            system::with_namespace(self.objects.clone(), system_namespace)
                .into_iter()
                .partition(has_values);
        rendered
            .withheld
            .extend(secrets.into_iter().map(|secret| secret.id));
        rendered
            .notices
            .iter()
            .for_each(|notice| events.notice(notice));
        if !rendered.withheld.is_empty() {
            let (how_many, which) = (
                count(rendered.withheld.len(), "Secret"),
                some_of(rendered.withheld.iter().map(Id::path)),
            );
            events.notice(format!(
                "left out {how_many} that would hold a credential: {which}"
            ));
        }
        Ok(manifests
            .into_iter()
            .map(&pack)
            .chain(rendered.objects)
            .collect())
    }
}

impl Obstacle {
    fn new(kind: Kind, name: &str, findings: Vec<Finding>) -> Option<Self> {
        (!findings.is_empty()).then(|| Self {
            kind,
            name: name.into(),
            findings,
        })
    }
}

fn flawed_templates(manifests: &Manifests) -> Vec<Obstacle> {
    let templates = manifests.of_kind(kinds::CLUSTER_TEMPLATE);
    templates
        .filter_map(|it| {
            Obstacle::new(
                kinds::CLUSTER_TEMPLATE,
                &it.name,
                template::check(it.node.as_ref()?),
            )
        })
        .collect()
}
