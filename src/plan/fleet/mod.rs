//! A fleet, and what its hub holds already, to the objects that we want there.

mod digests;
mod existing;
mod group;
mod hive;
mod hosted;
mod secrets;
mod submariner;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use crate::{
    api::{
        Id, Kind, Live, Object, Policy, Snapshot,
        core::Secret,
        hive::ClusterDeployment,
        kinds, labels,
        release::{Release, Releases},
    },
    cluster::{
        Entry, Fleet, Form, Group, KeptDefaults, Totals,
        objects::{Blueprint, home, machine_pool_id, submariner::broker_id},
    },
    error::Finding,
    text::some_of,
};

/// Where the objects will go.
pub struct Site<'a> {
    /// Offline it holds only what the additional manifests define.
    pub hub: &'a Snapshot,
    /// Where templates and credentials are looked up.
    pub namespace: &'a str,
    pub credentials: Credentials,
    /// ExternalSecret, in the version that the hub serves.
    pub external_secret: Kind,
    pub adopt: bool,
    /// Whether ACM guards the set labels.
    pub has_acm: bool,
}

impl<'a> Site<'a> {
    pub fn offline(hub: &'a Snapshot, namespace: &'a str) -> Self {
        Self {
            hub,
            namespace,
            credentials: Credentials::Withheld,
            external_secret: kinds::EXTERNAL_SECRET,
            adopt: false,
            has_acm: true,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Credentials {
    /// There is no hub to read them from, and nothing that holds one is built.
    Withheld,
    Required,
    /// The hub's clusters are in no cloud.
    Optional,
}

/// What building found, beside the objects.
#[derive(Default)]
pub struct Remarks {
    /// The input is at odds with the hub.
    pub errors: Vec<Finding>,
    /// The hub lacks something.
    pub refusals: Vec<Finding>,
    pub notices: Vec<Finding>,
    /// What would be moved, replaced or destroyed, and so needs a yes.
    pub consequences: Vec<String>,
    /// The sets that a cluster would join or leave.
    pub joins: BTreeSet<String>,
    pub totals: Totals,
    /// The clusters, pools and claims to wait for.
    pub targets: Vec<Id>,
    /// Entries that exist and are not ours.
    pub untouched: BTreeSet<String>,
    /// Secrets that were not built because they would hold a credential.
    pub withheld: Vec<Id>,
    keyless: Vec<String>,
    releases: BTreeMap<String, Release>,
}

impl Remarks {
    fn absorb(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.refusals.extend(other.refusals);
        self.notices.extend(other.notices);
        self.consequences.extend(other.consequences);
        self.joins.extend(other.joins);
        self.totals.absorb(other.totals);
        self.targets.extend(other.targets);
        self.untouched.extend(other.untouched);
        self.withheld.extend(other.withheld);
        self.keyless.extend(other.keyless);
        self.releases.extend(other.releases);
    }
}

/// Kinds that may hold an entry's name in any namespace.
pub fn kinds_to_list(fleet: &Fleet) -> Vec<Kind> {
    let has = |kind| fleet.entries().any(|(_, entry)| entry.kind() == kind);
    let pools = [
        kinds::CLUSTER_POOL,
        kinds::CLUSTER_CLAIM,
        kinds::CLUSTER_DEPLOYMENT,
        kinds::MANAGED_CLUSTER,
    ];
    let mut listed = vec![kinds::CLUSTER_IMAGE_SET];
    listed.extend(if has(kinds::CLUSTER_POOL) {
        &pools[..]
    } else {
        &[]
    });
    listed.extend(if has(kinds::HOSTED_CLUSTER) {
        &[kinds::HOSTED_CLUSTER, kinds::MANAGED_CLUSTER][..]
    } else {
        &[]
    });
    listed.into_iter().unique().collect()
}

/// The objects that building looks at by name.
pub fn objects_to_read(fleet: &Fleet, namespace: &str) -> Vec<Id> {
    let of_group = |group: &Group| {
        let broker = group.submariner.as_ref().map(|_| broker_id(group));
        broker
            .into_iter()
            .chain([kinds::CLUSTER_SET.named(&group.name)])
    };
    let of_entry = |(group, entry): (&Group, &Entry)| {
        let mut ids = vec![entry.kind().id(home(group, entry), &entry.name)];
        ids.extend(entry.credential(namespace));
        match &entry.form {
            Form::Pool(pool) => ids.extend(
                pool.claims
                    .iter()
                    .map(|(claim, _)| kinds::CLUSTER_CLAIM.id(&group.namespace, claim)),
            ),
            Form::Hosted(_) => ids.push(kinds::NODE_POOL.id(&group.namespace, &entry.name)),
            Form::Deployment(_) => ids.push(machine_pool_id(&entry.name)),
        }
        if entry.pool().is_none() {
            let names = [&entry.name, &entry.chart_name].into_iter().dedup();
            ids.extend(
                names
                    .map(|name| kinds::CLUSTER_DEPLOYMENT.named(name))
                    .chain([kinds::MANAGED_CLUSTER.named(&entry.name)]),
            );
        }
        ids
    };
    fleet
        .groups
        .iter()
        .flat_map(of_group)
        .chain(fleet.entries().flat_map(of_entry))
        .collect()
}

/// The defaults that the hub's clusters and pools were made with, where the fleet was completed with others.
pub fn kept_defaults(fleet: &Fleet, hub: &Snapshot) -> Result<KeptDefaults, Vec<Finding>> {
    let site = Site::offline(hub, "");
    let context = Context::new(fleet, &site);
    let (mut kept, mut unreadable) = (KeptDefaults::new(), Vec::new());
    for (group, entry) in fleet.entries() {
        let live = context.find(entry.kind(), home(group, entry), &entry.name);
        let Some(live) = live.filter(|live| live.meta.is_ours()) else {
            continue;
        };
        match entry.kept_defaults(&live.meta) {
            Ok(Some(defaults)) => kept.extend([(entry.name.clone(), defaults.into())]),
            Ok(None) => {}
            Err(finding) => unreadable.push(finding),
        }
    }
    if unreadable.is_empty() {
        Ok(kept)
    } else {
        Err(unreadable)
    }
}

/// All objects in apply order. Each is packed as soon as it is built, so that a large fleet takes little memory.
pub fn objects<T: Send>(
    fleet: &Fleet,
    site: &Site,
    pack: impl Fn(Object) -> T + Sync,
) -> (Vec<T>, Remarks) {
    let context = Context::new(fleet, site);
    let mut remarks = Remarks::default();
    let mut packed = Vec::new();
    for group in &fleet.groups {
        packed.extend(
            group::objects(group, site, &mut remarks)
                .into_iter()
                .map(&pack),
        );
    }
    let build = |(mut packed, mut remarks): (Vec<T>, Remarks), (group, entry): (&Group, &Entry)| {
        let objects = existing::resolve(&context, group, entry, &mut remarks)
            .map(|build| build.objects(&mut remarks));
        packed.extend(objects.into_iter().flatten().map(&pack));
        (packed, remarks)
    };
    for (objects, found) in fleet
        .entries()
        .collect_vec()
        .into_par_iter()
        .fold(Default::default, build)
        .collect::<Vec<_>>()
    {
        packed.extend(objects);
        remarks.absorb(found);
    }
    packed.splice(
        0..0,
        remarks
            .releases
            .values()
            .map(|release| pack(release.image_set())),
    );
    remarks.notices.extend(
        keyless_notice(&remarks.keyless).filter(|_| site.credentials != Credentials::Optional),
    );
    remarks.notices.sort();
    remarks.notices.dedup();
    (packed, remarks)
}

/// The objects that decide placement: the groups' own, and a ManagedCluster for each cluster that has a name already.
pub fn outline(fleet: &Fleet) -> Vec<Object> {
    let nothing = Snapshot::default();
    let own = fleet.groups.iter().flat_map(|group| {
        group::objects(group, &Site::offline(&nothing, ""), &mut Remarks::default())
    });
    let cluster = |(group, entry): (&Group, &Entry)| {
        Object::new(kinds::MANAGED_CLUSTER.named(&entry.name), Value::Null)
            .labels(&entry.labels)
            .label(labels::CLUSTER_SET, &group.name)
    };
    let default_set =
        (!fleet.groups.is_empty()).then(|| Object::cluster_set(crate::api::ocm::DEFAULT_SET));
    own.chain(default_set)
        .chain(
            fleet
                .entries()
                .filter(|(_, entry)| entry.pool().is_none())
                .map(cluster),
        )
        .collect()
}

pub fn keyless_notice(entries: &[String]) -> Option<Finding> {
    let problem = format!("the nodes of {} will have no SSH key", some_of(entries));
    (!entries.is_empty()).then(|| {
        Finding::new(
            problem,
            "To reach them, and to get the logs of a failed install, set `sshKey`.",
        )
    })
}

/// What all entries look up.
struct Context<'a> {
    fleet: &'a Fleet,
    site: &'a Site<'a>,
    releases: Releases,
    /// Pools, claims and hosted clusters, in whichever namespace.
    by_name: HashMap<(Kind, String), &'a Live>,
    spares: HashMap<Id, Vec<&'a str>>,
    /// The name of the hub's own ManagedCluster.
    hosting_cluster: &'a str,
}

impl<'a> Context<'a> {
    fn new(fleet: &'a Fleet, site: &'a Site) -> Self {
        let hub = site.hub;
        let roaming = [
            kinds::CLUSTER_POOL,
            kinds::CLUSTER_CLAIM,
            kinds::HOSTED_CLUSTER,
        ]
        .into_iter();
        let by_name = roaming.flat_map(|kind| {
            hub.all_live(kind)
                .map(move |live| ((kind, live.meta.name.clone()), live))
        });
        let has_pools = hub.all_live(kinds::CLUSTER_POOL).next().is_some();
        let spares = has_pools.then(|| {
            hub.all::<ClusterDeployment>()
                .filter(|deployment| deployment.is_spare())
        });
        let spares = spares
            .into_iter()
            .flatten()
            .filter_map(|spare| Some((spare.pool()?, spare.name())));
        let own = hub
            .all_live(kinds::MANAGED_CLUSTER)
            .find(|live| live.meta.label(labels::LOCAL_CLUSTER) == Some("true"));
        Self {
            fleet,
            site,
            releases: Releases::on(hub),
            by_name: by_name.collect(),
            spares: spares.into_group_map(),
            hosting_cluster: own.map_or(labels::LOCAL_CLUSTER, |live| &live.meta.name),
        }
    }

    /// The object of this name: in `namespace` if there is one, else anywhere.
    fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Live> {
        let anywhere = || self.by_name.get(&(kind, name.into())).copied();
        self.site
            .hub
            .live(&kind.id(namespace, name))
            .or_else(anywhere)
    }
}

/// One entry, with all that is needed to build its objects.
struct Build<'a> {
    context: &'a Context<'a>,
    group: &'a Group,
    entry: &'a Entry,
    /// Of the object that stands for it.
    id: Id,
    live: Option<&'a Live>,
    release: Release,
    credential: Option<&'a Secret>,
}

impl Build<'_> {
    fn objects(&self, remarks: &mut Remarks) -> Vec<Object> {
        remarks.targets.push(self.id.clone());
        if !matches!(self.entry.form, Form::Hosted(_))
            && self.release == Release::public(self.release.version.clone())
        {
            remarks
                .releases
                .insert(self.release.image_set.clone(), self.release.clone());
        }
        let blueprint = self.blueprint();
        let mut objects = match &self.entry.form {
            Form::Deployment(installation) => {
                hive::deployment(self, &blueprint, installation, remarks)
            }
            Form::Pool(pool) => hive::pool(self, &blueprint, pool, remarks),
            Form::Hosted(hosting) => hosted::cluster(self, blueprint.hosted(hosting), remarks),
        };
        if self.context.site.adopt || self.is_adopted() {
            for object in objects
                .iter_mut()
                .filter(|object| object.policy != Policy::Seed)
            {
                object.policy = Policy::Adopt;
            }
        }
        objects
    }

    fn blueprint(&self) -> Blueprint<'_> {
        let Context {
            fleet,
            site,
            hosting_cluster,
            ..
        } = self.context;
        Blueprint {
            fleet,
            group: self.group,
            entry: self.entry,
            id: self.id.clone(),
            release: self.release.clone(),
            credential: self.credential,
            template: self.first_template(),
            external_secret: site.external_secret,
            hosting_cluster,
            offline: site.credentials == Credentials::Withheld,
        }
    }

    fn hub(&self) -> &Snapshot {
        self.context.site.hub
    }
}
