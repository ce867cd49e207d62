//! Reading the hub for a fleet, and making its plan.

use std::collections::HashSet;

use super::{input::Input, templates};
use crate::{
    api::{Kind, Object, Snapshot, kinds},
    cluster::{Fleet, KeptDefaults, SecretSource},
    error::{Error, Result},
    hub::{Hub, engine::Planned},
    manifests::defined_kinds,
    plan::{
        Flags, fleet,
        fleet::{Credentials, Site, reads},
    },
    schema::Review,
    templates::Catalog,
};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub flags: Flags,
    pub wait: bool,
    /// Refuse to change a cluster that exists.
    pub only_creates: bool,
}

/// All that was read for one plan.
pub struct Survey<'a> {
    hub: &'a Hub,
    input: &'a Input,
    options: Options,
    catalog: Catalog,
    /// The fleet with this hub's templates, if it names any.
    with_templates: Option<Fleet>,
    seen: Snapshot,
    served: Vec<Kind>,
    has_acm: bool,
    pub needs_credentials: bool,
}

impl<'a> Survey<'a> {
    /// `assumed` holds what an earlier stage is yet to write.
    pub async fn read(
        hub: &'a Hub,
        input: &'a Input,
        assumed: &[Object],
        options: Options,
    ) -> Result<Self> {
        let (mut catalog, mut with_templates) = (Catalog::default(), None);
        if input.values.as_ref().is_some_and(|it| it.names_templates()) {
            catalog = templates::catalog(hub, &hub.namespace, assumed).await?;
            with_templates = Some(completed(input, &catalog, &KeptDefaults::new())?);
        }
        let fleet = with_templates.as_ref().unwrap_or(&input.fleet);
        let has_pools = fleet.entries().any(|(_, entry)| entry.pool().is_some());
        let (mut seen, mut served, needs_credentials, has_acm) = tokio::try_join!(
            hub.snapshot(reads::first(fleet, &hub.namespace)),
            hub.discover(reads::api_versions(fleet)),
            hub.needs_credentials(),
            async { Ok(!has_pools || hub.has_acm().await?) }
        )?;
        let crds = assumed.iter().filter(|object| object.id.kind == kinds::CRD);
        served.extend(crds.flat_map(|crd| defined_kinds(&crd.body)));
        let credentials = fleet
            .entries()
            .flat_map(|(_, it)| it.sources(&hub.namespace));
        let credentials: HashSet<_> = credentials.collect();
        // What the fleet itself writes must stay as the hub has it.
        seen.assume(assumed.iter().filter(|object| {
            object.id.kind == kinds::CLUSTER_IMAGE_SET || credentials.contains(&object.id)
        }));
        let mut survey = Self {
            hub,
            input,
            options,
            catalog,
            with_templates,
            seen: Snapshot::default(),
            served,
            has_acm,
            needs_credentials,
        };
        fleet::check_is_a_hub(survey.fleet(), &survey.site(&seen))?;
        let needs = |seen: &Snapshot| reads::next(survey.fleet(), &survey.site(seen));
        hub.gather_into(&mut seen, needs).await?;
        survey.seen = seen;
        Ok(survey)
    }

    fn fleet(&self) -> &Fleet {
        self.with_templates.as_ref().unwrap_or(&self.input.fleet)
    }

    fn site<'s>(&'s self, seen: &'s Snapshot) -> Site<'s> {
        Site {
            hub: seen,
            namespace: &self.hub.namespace,
            credentials: match self.needs_credentials {
                true => Credentials::Required,
                false => Credentials::Optional,
            },
            served: &self.served,
            has_acm: self.has_acm,
            flags: self.options.flags,
            only_creates: self.options.only_creates,
        }
    }

    /// Whether the fleet needs a kind or a credential that an operator could still bring.
    pub fn lacks_something(&self) -> bool {
        let site = self.site(&self.seen);
        self.fleet().entries().any(|(_, entry)| {
            let has_secrets = match (&entry.secrets, entry.credential(site.namespace)) {
                (SecretSource::Store(_), _) => site.serves(kinds::EXTERNAL_SECRET),
                (_, credential) => credential.is_none_or(|id| !self.seen.is_absent(&id)),
            };
            let lacks_a_loan = entry
                .loans()
                .any(|it| self.seen.is_absent(&it.source.id(site.namespace)));
            !has_secrets || lacks_a_loan || !site.serves(entry.kind())
        })
    }

    pub fn plan(self) -> Result<Planned> {
        let site = self.site(&self.seen);
        let kept = fleet::kept_defaults(self.fleet(), &site)?;
        let plan = match kept.is_empty() {
            true => fleet::plan(self.fleet(), site)?,
            false => fleet::plan(&completed(self.input, &self.catalog, &kept)?, site)?,
        };
        Ok(Planned {
            plan,
            seen: self.seen,
        })
    }
}

/// The fleet with a hub's templates, and with the defaults that its clusters were made with.
fn completed(input: &Input, catalog: &Catalog, kept: &KeptDefaults) -> Result<Fleet> {
    let mut review = Review::default();
    let values = input.values.as_ref();
    let fleet = values.map(|values| values.fleet_keeping(catalog, kept, &mut review));
    Error::unless_sound([review.errors, review.unknown_templates].concat())?;
    Ok(fleet.unwrap_or_default())
}
