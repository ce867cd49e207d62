//! One entry, from the values file to the objects that the hub should have.

use itertools::Itertools;

use super::{
    adoption, bare_metal,
    build::Build,
    claims, deployment, hosted, loans, logins, ownership,
    ownership::Obstacle,
    pool, ranges,
    reads::EXTRAS,
    release,
    remarks::Remarks,
    settings,
    site::{Context, Credentials},
};
use crate::{
    api::{
        Id, Meta, Object, Policy,
        hive::{ClusterDeployment, ClusterPool},
        kinds,
        ocm::DEFAULT_SET,
        release::Release,
    },
    cluster::{
        ClusterId, ClusterKind, Entry, Form, Group, Totals,
        deployment::check_stands_alone,
        objects::{Blueprint, Revision, SecretNames},
        registration,
    },
    error::{COMMAND, Finding, Origin},
    plan::{
        Step,
        effect::{Consequence, Holder},
    },
};

/// The objects of one cluster, pool or claim.
pub(super) struct Part {
    pub owner: ClusterId,
    pub objects: Vec<Object>,
    /// To objects that controllers have made for it.
    pub edits: Vec<Step>,
}

/// Nothing, if the entry is left out or refused, for a reason that is added to `remarks`.
pub(super) fn parts(
    context: &Context,
    group: &Group,
    entry: &Entry,
    remarks: &mut Remarks,
) -> Vec<Part> {
    let parts = admit(context, group, entry, remarks).and_then(|build| build.parts(remarks));
    parts.unwrap_or_else(|obstacle| {
        report(obstacle, group, &entry.origin, remarks);
        Vec::new()
    })
}

fn report(obstacle: Obstacle, group: &Group, origin: &Origin, remarks: &mut Remarks) {
    match obstacle {
        Obstacle::LeftOut(Finding {
            problem, remedy, ..
        }) if group.declared => {
            remarks.left_out += 1;
            remarks.notices.push(origin.finding(problem, remedy));
        }
        Obstacle::LeftOut(refusal) | Obstacle::Refused(refusal) => remarks.refuse(origin, refusal),
    }
}

/// Finds the entry's cluster, and checks that the file may have it.
fn admit<'a, 'hub>(
    context: &'a Context<'hub>,
    group: &'a Group,
    entry: &'a Entry,
    remarks: &mut Remarks,
) -> Result<Build<'a, 'hub>, Obstacle> {
    let hub = context.site.hub;
    let id = context.site.locate(context.fleet, group, entry)?;
    let build = Build {
        context,
        group,
        entry,
        live: id.live(hub),
        secret_names: SecretNames::if_adopted(hub, &id),
        id,
    };
    let Some(live) = build.live else {
        ownership::check_no_chart_twin(hub, entry)?;
        ownership::check_name_is_free(hub, &build.id)?;
        ownership::check_no_hidden_twin(hub, &build.id)?;
        ownership::check_namespaces_are_apart(hub, entry, &build.id)?;
        return Ok(build);
    };
    ownership::check_single_takes_nothing(group, &build.id.object(), &live.meta)?;
    let holder = ownership::holder(context, group, &live.meta);
    if let Some(holder) = &holder {
        ownership::check_may_take(context, &build.id.object(), holder)?;
    }
    ownership::check_not_from_a_pool(hub, &build.id)?;
    if build.id.kind == ClusterKind::Deployment {
        check_stands_alone(&build.id, &live.meta)?;
    }
    ownership::check_registration_is_its_own(hub, &build.id, build.is_adopted())?;
    remarks
        .effects
        .extend(holder.map(|it| build.effect(Consequence::Take(it))));
    Ok(build)
}

impl Build<'_, '_> {
    /// What was installed is past such checks. A pool installs again and again, and one that `is_edited` in
    /// another way than before.
    fn check_can_install(&self, is_edited: bool, remarks: &mut Remarks) {
        let deployment = self
            .hub()
            .get::<ClusterDeployment>(&self.id.namespace, &self.id.name);
        let findings = match self.entry.form {
            _ if self.live.is_none() || is_edited => &mut remarks.errors,
            Form::Deployment(_) if deployment.is_some_and(|it| !it.has_started()) => {
                &mut remarks.errors
            }
            Form::Pool(_) => &mut remarks.notices,
            Form::Deployment(_) | Form::Hosted(_) | Form::BareMetal(_) => return,
        };
        // Offline, the input's own check has told all that can be known.
        if self.context.site.credentials != Credentials::Withheld {
            findings.extend(self.entry.hindrances.all());
        }
    }

    fn parts(&self, remarks: &mut Remarks) -> Result<Vec<Part>, Obstacle> {
        let Self { context, entry, .. } = *self;
        if let Err(untrue) = adoption::check_is_described(self) {
            remarks.errors.push(untrue);
            return Ok(Vec::new());
        }
        let credential = logins::credential(&context.site, entry, remarks);
        let Some(release) = release::of(context, entry, &self.id, remarks)? else {
            return Ok(Vec::new());
        };
        self.note_size(&release, remarks);
        self.note_set(remarks);
        let is_ours = release == Release::public(release.version.clone())
            || Some(&release) == release::stated(entry).as_ref();
        if entry.hosting().is_none() && is_ours {
            remarks
                .releases
                .insert(release.image_set.clone(), release.clone());
        }
        let mut blueprint = Blueprint {
            fleet: context.fleet,
            group: self.group,
            entry,
            id: self.id.object(),
            release,
            credential,
            template: self.first_template(),
            external_secret: context.external_secret,
            hosting_cluster: context.hosting_cluster,
            offline: context.site.credentials == Credentials::Withheld,
            revision: Revision::default(),
            secret_names: &self.secret_names,
            names_private_key: deployment::names_private_key(self),
            names_certificates: deployment::names_certificates(self),
            hub: self.hub(),
            working_namespace: context.site.namespace,
        };
        let only = |own| pool::Objects {
            own,
            ..pool::Objects::default()
        };
        let pool::Objects {
            own: mut objects,
            edits,
            claims,
            is_edited,
        } = match &entry.form {
            Form::Deployment(installation) => {
                let fresh = blueprint.deployment(installation);
                only(deployment::objects(self, fresh, installation, remarks))
            }
            Form::Hosted(hosting) => {
                only(hosted::objects(self, blueprint.hosted(hosting), remarks))
            }
            Form::BareMetal(site) => only(bare_metal::objects(self, &blueprint, site, remarks)),
            Form::Pool(pool) => pool::objects(self, &mut blueprint, pool, remarks),
        };
        self.check_can_install(is_edited, remarks);
        if self.live.is_none() {
            ranges::check_apart_from_the_hub(entry, self.hub(), remarks);
        }
        logins::hold(self, &mut objects, remarks);
        loans::hold(self, &mut objects, remarks);
        adoption::keep_the_rest(self, &mut objects, remarks);
        self.leave_detached(&mut objects, remarks);
        settings::note_changes(self, &objects, remarks);
        self.take_what_is_there(&mut objects, remarks)?;

        let owner = self.id.clone();
        let mut parts = vec![Part {
            owner,
            objects,
            edits,
        }];
        for claim in claims {
            let owner = claims::claim_id(&claim);
            let origin = claim.origin.clone().unwrap_or_else(|| entry.origin.clone());
            match claims::claim(self, &blueprint, &owner, claim, remarks) {
                Ok(objects) => parts.push(Part {
                    owner,
                    objects,
                    edits: Vec::new(),
                }),
                Err(obstacle) => report(obstacle, self.group, &origin, remarks),
            }
        }
        remarks
            .targets
            .extend(parts.iter().map(|part| part.owner.clone()));
        Ok(parts)
    }

    fn leave_detached(&self, objects: &mut Vec<Object>, remarks: &mut Remarks) {
        if self.live.is_some_and(|it| it.meta.is_detached()) {
            objects
                .retain(|it| it.id.kind != kinds::MANAGED_CLUSTER && !EXTRAS.contains(&it.id.kind));
            remarks.notices.push(self.entry.origin.finding(
                format!("{} was detached, and stays so", self.entry.name),
                format!("`{COMMAND} cluster import NAME` attaches it again."),
            ));
        }
    }

    /// Adds it to the bill, and tells of it if it is new.
    fn note_size(&self, release: &Release, remarks: &mut Remarks) {
        let entry = self.entry;
        let pool = entry.pool().and(
            self.hub()
                .get::<ClusterPool>(&self.id.namespace, &self.id.name),
        );
        let sizes = pool.map(|pool| (pool.spec.size, pool.spec.running_count));
        let totals = Totals::of_entry(self.group, entry, sizes);
        remarks.totals.absorb(totals);
        if self.live.is_some() {
            return;
        }
        let mut place = format!("on {}", entry.cloud.name);
        if let Some(region) = entry.region() {
            place += &format!(" in {region}");
        }
        let traits = settings::traits(entry);
        if !traits.is_empty() {
            place += &format!(", with {}", traits.join(", "));
        }
        let mut machines = totals.machines;
        if let Some(pool) = entry.pool() {
            let spares = pool.size.unwrap_or(0);

            machines = entry.machines().saturating_mul(spares.into());
        }
        let version = Some(release.version.to_string());
        let effect = self.effect(Consequence::Create { place, version });
        remarks
            .effects
            .push(effect.gaining(machines.try_into().unwrap_or(i64::MAX)));
    }

    /// Tells if it would change its set.
    fn note_set(&self, remarks: &mut Remarks) {
        let wanted = &self.group.name;
        let Some(live) = self.live else {
            remarks.joins.insert(wanted.clone());
            return;
        };
        let managed = registration::of(self.hub(), &self.id);
        let current = managed.unwrap_or(live).meta.cluster_set();
        // ACM counts a pool without the label to the default set, and never lets it get one.
        if current == Some(wanted) || (current.is_none() && wanted == DEFAULT_SET) {
            return;
        }
        if let Err(error) = self.check_may_change_set(current) {
            return remarks.errors.push(error);
        }
        remarks
            .joins
            .extend(current.into_iter().chain([&**wanted]).map(Into::into));
        let movement = Consequence::move_of(&self.id, current, Some(wanted));
        remarks.effects.push(self.effect(movement));
    }

    fn check_may_change_set(&self, current: Option<&str>) -> Result<(), Finding> {
        if self.entry.pool().is_none() || !self.context.site.has_acm {
            return Ok(());
        }
        let name = &self.entry.name;
        let current = current.map_or("no set".into(), |set| format!("the set `{set}`"));
        Err(self.entry.origin.finding(
            format!("pool {name} is in {current}, and ACM never lets a pool change its set"),
            "Rename the pool, to build a new one in this group.",
        ))
    }

    /// Decides for each of its objects that exists whether it may be written, and as whose.
    fn take_what_is_there(
        &self,
        objects: &mut [Object],
        remarks: &mut Remarks,
    ) -> Result<(), Obstacle> {
        let (hub, mut holders) = (self.hub(), Vec::new());
        for object in objects {
            for id in [Some(object.id.clone()), self.other_source(&object.id)]
                .iter()
                .flatten()
            {
                ownership::check_is_its_own(hub, &self.id, id)?;
                holders.extend(self.take_leftover(id)?);
            }
            let Some(live) = hub.live(&object.id) else {
                continue;
            };
            if object.id.kind == kinds::NAMESPACE && live.meta.entry().is_none() {
                // It was not made for this cluster, so it must never look as if it was.
                if live.meta.is_ours() {
                    object.policy = Policy::Seed;
                }
            } else if self.is_adopted() {
                object.policy = Policy::Adopt;
            } else if object.policy != Policy::Adopt && ownership::is_anothers_part(hub, object) {
                ownership::check_may_share(self.context, &object.id)?;
                if self.context.site.flags.adopt {
                    object.policy = Policy::Adopt;
                }
                holders.push(Holder::AnotherTool);
            }
        }
        let effects = holders
            .into_iter()
            .unique()
            .map(|it| self.effect(Consequence::Take(it)));
        remarks.effects.extend(effects);
        Ok(())
    }

    /// A Secret and the ExternalSecret of its name would fill the same place.
    fn other_source(&self, id: &Id) -> Option<Id> {
        let kinds = [kinds::SECRET, self.context.external_secret];
        let other = kinds.iter().find(|kind| **kind != id.kind)?;
        let is_one = kinds.contains(&id.kind);
        is_one.then(|| other.id(&id.namespace, &id.name))
    }

    /// Who made the object for a cluster that is not there, if it was not this entry.
    fn take_leftover(&self, id: &Id) -> Result<Option<Holder>, Obstacle> {
        let meta = self.hub().live(id).map(|live| &live.meta);
        let is_left = |meta: &&Meta| meta.is_removable() && meta.entry().is_some();
        let Some(meta) = meta.filter(is_left).filter(|_| self.live.is_none()) else {
            return Ok(None);
        };
        ownership::check_single_takes_nothing(self.group, id, meta)?;
        let other_group = meta.group().filter(|group| *group != self.group.name);
        let holder = ownership::holder(self.context, self.group, meta);
        let holder = holder.or(other_group.map(|group| Holder::Group(group.into())));
        if let Some(holder) = &holder {
            ownership::check_may_take(self.context, id, holder)?;
            ownership::check_users_are_known(self.hub(), &self.id)?;
        }
        Ok(holder)
    }
}
