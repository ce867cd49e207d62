//! The plans that bring a running cluster to the hub, and that let one go.

use std::collections::HashSet;

use super::{
    Edit, Judge, Plan, Removal, Source, Step,
    effect::{Consequence, Effect},
    single,
    teardown::Teardown,
};
use crate::{
    api::{
        Id, Labels, Live, Object, Policy, Query, Read, Right, Snapshot, core::Secret, kinds,
        labels, ocm, ocm::ManagedCluster, specs,
    },
    cluster::{
        Cluster, ClusterId, ClusterKind, Reference, Scope,
        conduct::{Census, Fate, Stage},
        imported, namesakes, registration,
    },
    error::{COMMAND, Error, Finding, Result},
};

pub struct Import<'a> {
    pub name: &'a str,
    /// Without one, a new cluster joins the default set, and a detached one its own.
    pub set: Option<&'a str>,
    pub labels: Labels,
    /// Its API server's address, and a kubeconfig for it. A cluster that the hub built needs none.
    pub access: Option<(&'a str, &'a str)>,
}

impl Import<'_> {
    pub fn secret(&self) -> Id {
        kinds::SECRET.id(self.name, ocm::IMPORT_SECRET)
    }

    pub fn reads(&self) -> Vec<Read> {
        let own = [
            kinds::NAMESPACE,
            kinds::MANAGED_CLUSTER,
            kinds::KLUSTERLET_ADDON_CONFIG,
            kinds::CLUSTER_DEPLOYMENT,
            kinds::CLUSTER_INSTANCE,
        ];
        let mut reads: Vec<Read> = own.map(|kind| kind.named(self.name).into()).into();
        reads.push(self.secret().into());
        reads.push(
            Query::all(kinds::HOSTED_CLUSTER)
                .named(self.name)
                .metadata()
                .into(),
        );
        reads.push(
            Query::all(kinds::CLUSTER_POOL)
                .within(self.name)
                .metadata()
                .into(),
        );
        reads
    }

    /// `has_addons` says whether the hub has ACM's add-ons to give.
    pub fn plan(&self, hub: &Snapshot, has_addons: bool) -> Result<Plan> {
        let managed = hub
            .known::<ManagedCluster>("", self.name)
            .map_err(Finding::refusal)?;
        let built = namesakes(hub, self.name)
            .into_iter()
            .find(|it| it.kind != ClusterKind::Imported);
        let mut plan = match (self.access, built) {
            (Some(access), None) => self.bring(access, managed, hub, has_addons)?,
            (None, Some(id)) if id.has_own_namespace() => self.attach(&id, hub)?,
            (None, _) => {
                return Err(Error::usage(
                    format!("the hub has no way to reach {}", self.name),
                    "Pass --cluster-kubeconfig.",
                ));
            }
            (Some(_), Some(id)) => {
                let remedy = "Choose another name. To attach that cluster again, leave out --cluster-kubeconfig.";
                return Err(Error::failed(format!("{id} has this name"), remedy));
            }
        };
        plan.rights.extend(
            plan.writes()
                .map(|it| Right::to("patch", it.id.clone()))
                .collect::<Vec<_>>(),
        );
        plan.rights.extend(self.set.map(Right::join));
        plan.rights
            .extend(managed.is_none().then(|| Right::accept(self.name)));
        Ok(plan)
    }

    fn managed_cluster(&self, set: Option<&str>) -> Object {
        let spec = specs::ManagedCluster {
            hub_accepts_client: true,
        };
        let managed =
            Object::with_spec(kinds::MANAGED_CLUSTER.named(self.name), &spec).labels(&self.labels);
        managed.label(
            labels::CLUSTER_SET,
            self.set.or(set).unwrap_or(ocm::DEFAULT_SET),
        )
    }

    fn bring(
        &self,
        (server, kubeconfig): (&str, &str),
        managed: Option<&ManagedCluster>,
        hub: &Snapshot,
        has_addons: bool,
    ) -> Result<Plan> {
        let id = ClusterKind::Imported.id("", self.name);
        let has_joined = managed.is_some_and(|it| it.status.conditions.is_true(ocm::JOINED));
        if let Some(managed) = managed {
            // A first try may have had a wrong address.
            let from = managed.metadata.annotation(labels::IMPORTED_FROM);
            if from.is_none() || (has_joined && from != Some(server)) {
                let remedy = format!(
                    "Choose another name, or run `{COMMAND} cluster detach {}` first.",
                    self.name
                );
                return Err(Error::failed(format!("{id} exists already"), remedy));
            }
        } else {
            self.check_namespace_is_free(hub)?;
        }
        let set = managed.and_then(|it| it.metadata.cluster_set());
        let mut registration = self
            .managed_cluster(set)
            .annotate(labels::IMPORTED_FROM, server);
        if !has_joined {
            registration = registration
                .label("cloud", labels::AUTO_DETECT)
                .label("vendor", labels::AUTO_DETECT)
                .labels(&self.labels);
        } else if let Some(managed) = managed {
            registration =
                registration.labels(managed.metadata.labels.iter().filter(|(key, _)| {
                    ["cloud", "vendor"].contains(&key.as_str()) && !self.labels.contains_key(*key)
                }));
        }
        let mut objects = vec![
            Object::namespace(self.name).policy(Policy::Seed),
            registration,
        ];
        if has_addons {
            let config = Object::with_spec(
                kinds::KLUSTERLET_ADDON_CONFIG.named(self.name),
                &specs::KlusterletAddonConfig::ALL_ON,
            );
            objects.push(config.policy(Policy::Seed));
        }
        if !has_joined {
            let secret = Secret::object(
                self.secret(),
                "Opaque",
                [("kubeconfig", kubeconfig.to_owned())],
            );
            objects.push(secret.policy(Policy::Adopt).after([id.object()]));
        }
        let mut plan = Plan::applying(Judge::new(hub, Source::Fleet), objects)?;
        let seen = managed.map(|it| &it.metadata);
        plan.effects.extend(
            (!has_joined).then(|| Effect::new(&id, seen, Consequence::Import(server.into()))),
        );
        if set.is_some() && self.set.is_some_and(|it| Some(it) != set) {
            plan.effects.push(Effect::new(
                &id,
                seen,
                Consequence::move_of(&id, set, self.set),
            ));
        }
        plan.targets.push(id);
        Ok(plan)
    }

    /// ACM deletes a cluster's namespace when it loses the cluster, with whatever is in it.
    fn check_namespace_is_free(&self, hub: &Snapshot) -> Result<()> {
        let namespace = hub
            .known_live(&kinds::NAMESPACE.named(self.name))
            .map_err(Finding::refusal)?;
        let is_a_clusters = |it: &Live| {
            it.meta.label(labels::CLUSTER_NAMESPACE).is_some()
                || (it.meta.is_removable() && it.meta.group().is_none())
        };
        match namespace {
            Some(it) if it.meta.is_deleting() => Err(Error::failed(
                format!("the namespace {} is being deleted", self.name),
                "Try again once it is gone.",
            )),
            Some(it)
                if !is_a_clusters(it)
                    || hub.live_in(kinds::CLUSTER_POOL, self.name).next().is_some() =>
            {
                Err(Error::failed(
                    format!(
                        "the namespace {} exists, and ACM would delete it along with a cluster of that name",
                        self.name
                    ),
                    "Choose another name.",
                ))
            }
            _ => Ok(()),
        }
    }

    /// ACM imports a cluster that Hive installed as soon as it has a ManagedCluster.
    fn attach(&self, id: &ClusterId, hub: &Snapshot) -> Result<Plan> {
        let live = id.live(hub).filter(|_| registration::of(hub, id).is_none());
        let objects = live.map(|it| self.managed_cluster(it.meta.cluster_set()));
        let mut plan = Plan::applying(
            Judge::new(hub, Source::Fleet),
            objects.into_iter().collect(),
        )?;
        plan.effects
            .extend(live.map(|it| Effect::new(id, Some(&it.meta), Consequence::Attach)));
        plan.steps.extend(mark(id, hub, false));
        plan.targets.push(id.clone());
        Ok(plan)
    }
}

fn mark(id: &ClusterId, hub: &Snapshot, is_detached: bool) -> Option<Step> {
    let live = id
        .live(hub)
        .filter(|it| it.meta.is_detached() != is_detached)?;
    let annotations = [(labels::DETACHED.into(), is_detached.then(|| "true".into()))].into();
    Some(Step::edit(
        id.object(),
        live,
        Edit::Mark {
            labels: Default::default(),
            annotations,
        },
    ))
}

/// What [`detach`] needs next.
pub fn detach_reads(reference: &Reference, scope: Scope, hub: &Snapshot) -> Vec<Read> {
    let mut reads = single::delete_reads(reference, scope, hub);
    let found = reference.resolve(scope, hub).ok().flatten();
    reads.extend(found.iter().flat_map(|id| id.state_reads(hub)));
    reads.extend(
        found
            .and_then(|id| id.cluster(hub))
            .into_iter()
            .flat_map(|it| imported::detach_reads(it.name)),
    );
    reads
}

/// Takes the cluster out of ACM, and leaves it running, with all that Hive has of it.
pub fn detach(id: &ClusterId, hub: &Snapshot) -> Result<Plan> {
    let Some(cluster) = id.cluster(hub).as_ref().map(Cluster::id) else {
        return Err(single::not_ready(id, hub, "is not a cluster that runs"));
    };
    match cluster.kind {
        ClusterKind::Imported => {
            return Teardown::new(hub)
                .of_cluster(&cluster, &HashSet::new())
                .map_err(Finding::refusal);
        }
        ClusterKind::Hosted => {
            let problem = format!(
                "the control plane of {} runs on the hub, so it cannot leave",
                cluster.name
            );
            return Err(Error::failed(
                problem,
                "To take it out of its set, use `clusterset remove`.",
            ));
        }
        _ => {}
    }
    let mut plan = Plan::default();
    plan.steps.extend(mark(&cluster, hub, true));
    plan.rights.push(Right::to("patch", cluster.object()));
    let mut stages = imported::detach(&Census::new(hub), &cluster).map_err(Finding::refusal)?;
    if registration::of(hub, &cluster).is_some() {
        stages.push(Stage::default().awaiting([kinds::MANAGED_CLUSTER.named(&cluster.name)]));
        let consequence = Consequence::Remove {
            fate: Fate::Detached,
            namespace: String::new(),
            is_foreign: false,
        };
        plan.effects.push(Effect::new(
            &cluster,
            cluster.live(hub).map(|it| &it.meta),
            consequence,
        ));
    }
    plan.remove(Removal::new(hub, stages));
    Ok(plan)
}
