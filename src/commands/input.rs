//! Reading and checking all input, with no hub.

use std::{collections::BTreeSet, path::PathBuf};

use crate::{
    api::{
        Id, Object, Snapshot, kinds,
        release::{Version, Wanted},
        templates::TemplateChain,
    },
    cluster::{Fleet, Totals},
    error::{Error, Finding, Result},
    events::Events,
    manifests::system,
    manifests::{Manifests, embedded},
    plan::fleet,
    schema::Review,
    templates,
    templates::{Catalog, access},
    text::{count, some_of},
    values::Values,
};

/// What is sure before a hub has been asked.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    /// `None` if a hub may have recorded one.
    pub system_namespace: Option<&'a str>,
    /// Whether a hub may have templates beyond those that we ship and those in the manifests.
    pub more_templates: bool,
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
        let catalog = Catalog::of_all(&defined).open(outlook.more_templates);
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
        if !outlook.more_templates {
            review.errors.append(&mut review.unknown_templates);
        }
        if outlook.system_namespace.is_some() || !review.errors.is_empty() {
            review.errors.extend(placed.strays);
        }
        Error::unless_sound(review.errors)?;
        review.notices.sort();
        review.notices.dedup();
        Ok(Self {
            values,
            fleet,
            manifests,
            objects: placed.objects,
            notices: review.notices,
            left_to_chart: review.left_to_chart,
        })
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
