//! The stages in which one cluster, claim or pool goes.

use std::collections::{HashMap, HashSet, VecDeque};

use itertools::Itertools;

use super::{BELONGINGS, OWNERS};
use crate::{
    api::{
        Id, Meta, Snapshot,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
        ocm::ManagedCluster,
    },
    error::{COMMAND, Error, Result},
    hub::Deletion,
    text::{count, some_of},
};

pub const SUBMARINER: &str = "submariner";

pub struct Removal {
    /// Completes "this will ...".
    pub description: String,
    pub(super) stages: VecDeque<Stage>,
    /// A namespace that holds more than this cluster.
    pub(super) retained: Option<Id>,
    pub(super) deletion: Deletion,
}

#[derive(Default)]
pub(super) struct Stage {
    pub deletes: Vec<(Id, Meta)>,
    /// What must be gone before the next stage, each with its uid.
    pub awaits: Vec<(Id, String)>,
}

/// Whether we may remove it. What a manifest defines is never removed.
pub fn is_removable(meta: &Meta) -> bool {
    meta.is_ours() && meta.annotation(labels::MANIFEST_HASH).is_none()
}

pub struct Planner<'a> {
    hub: &'a Snapshot,
    belongings: HashMap<&'a str, Vec<Id>>,
    /// The hosted clusters' ManagedClusters, by the cluster that hosts them.
    guests: HashMap<&'a str, Vec<&'a str>>,
    /// Clusters, pools and claims by namespace.
    residents: HashMap<&'a str, Vec<Id>>,
}

impl<'a> Planner<'a> {
    pub fn new(hub: &'a Snapshot) -> Self {
        let all = |kinds: &'static [_]| {
            kinds.iter().flat_map(move |kind| {
                hub.all_live(*kind)
                    .map(move |live| (live.id(*kind), &live.meta))
            })
        };
        let own = all(&BELONGINGS).filter(|(_, meta)| is_removable(meta));
        let guests = hub.all_live(kinds::MANAGED_CLUSTER).filter_map(|live| {
            Some((
                live.meta.annotation(labels::HOSTING_CLUSTER)?,
                &*live.meta.name,
            ))
        });
        Self {
            hub,
            belongings: own
                .filter_map(|(id, meta)| Some((meta.label(labels::ENTRY)?, id)))
                .into_group_map(),
            guests: guests.into_group_map(),
            residents: all(&OWNERS)
                .map(|(id, meta)| (meta.namespace.as_str(), id))
                .into_group_map(),
        }
    }

    /// Deletes `deleted` and awaits `awaited`, as far as they exist.
    fn stage(
        &self,
        deleted: impl IntoIterator<Item = Id>,
        awaited: impl IntoIterator<Item = Id>,
    ) -> Stage {
        let meta = |id: Id| self.hub.live(&id).map(|live| (id, live.meta.clone()));
        let awaits = awaited
            .into_iter()
            .filter_map(meta)
            .map(|(id, meta)| (id, meta.uid))
            .collect();
        Stage {
            deletes: deleted.into_iter().filter_map(meta).collect(),
            awaits,
        }
    }

    /// Deletes each of `ids` only when the one before it is gone.
    pub fn in_turn(&self, description: String, ids: impl IntoIterator<Item = Id>) -> Removal {
        Removal {
            description,
            stages: ids
                .into_iter()
                .map(|id| self.stage([id.clone()], [id]))
                .collect(),
            retained: None,
            deletion: Deletion::Background,
        }
    }

    /// `owner` stands for the entry `name`, unless it is gone already. `doomed` is what goes in the same run.
    pub fn remove(
        &self,
        name: &str,
        owner: Option<&Id>,
        doomed: &HashSet<Id>,
    ) -> Result<Option<Removal>> {
        let mut removal = match owner {
            Some(pool) if pool.kind == kinds::CLUSTER_POOL => self.pool(pool, doomed)?,
            Some(claim) if claim.kind == kinds::CLUSTER_CLAIM => {
                return self.claim(claim).map(Some);
            }
            Some(owner) => match self
                .hub
                .get::<ClusterDeployment>(&owner.namespace, &owner.name)
                .and_then(|found| found.spec.cluster_pool_ref.as_ref())
            {
                Some(pool)
                    if self
                        .hub
                        .live(&kinds::CLUSTER_CLAIM.id(&pool.namespace, &pool.claim_name))
                        .is_some() =>
                {
                    return self
                        .claim(&kinds::CLUSTER_CLAIM.id(&pool.namespace, &pool.claim_name))
                        .map(Some);
                }
                _ => self.cluster(name, owner, owner)?,
            },
            None if self.belongings.contains_key(name) => {
                self.in_turn(format!("remove what is left of {name}"), [])
            }
            None => return Ok(None),
        };
        let (namespaces, rest): (Vec<_>, Vec<_>) = self
            .belongings
            .get(name)
            .into_iter()
            .flatten()
            .cloned()
            .partition(|id| id.kind == kinds::NAMESPACE);
        // Deleting a namespace under another cluster would leak that one's cloud resources.
        let is_shared = self
            .residents
            .get(name)
            .into_iter()
            .flatten()
            .any(|resident| Some(resident) != owner);
        let namespace = namespaces
            .into_iter()
            .find(|id| id.name == name && !is_shared);
        let is_ours = owner
            .and_then(|owner| self.hub.live(owner))
            .is_some_and(|live| live.meta.is_ours());
        let has_home = owner.is_some_and(|owner| owner.kind != kinds::CLUSTER_POOL);
        let home = Some(kinds::NAMESPACE.named(name)).filter(|home| self.hub.live(home).is_some());
        removal.retained =
            home.filter(|_| namespace.is_none() && (is_ours || is_shared) && has_home);
        let (sources, rest): (Vec<_>, Vec<_>) = rest
            .into_iter()
            .filter(|id| namespace.is_none() || id.namespace != name)
            .partition(|id| id.kind == kinds::EXTERNAL_SECRET);
        let managed = has_home
            .then(|| kinds::MANAGED_CLUSTER.named(name))
            .filter(|managed| removal.deletes(managed));
        removal.stages.extend([
            self.stage(sources.clone(), sources),
            self.stage(rest, []),
            self.stage(namespace.clone(), namespace.into_iter().chain(managed)),
        ]);
        Ok(Some(removal))
    }

    /// The add-on, then the ManagedCluster, then `trigger`, whose deletion destroys `owner`.
    fn cluster(&self, name: &str, owner: &Id, trigger: &Id) -> Result<Removal> {
        let deployment = self
            .hub
            .get::<ClusterDeployment>(&owner.namespace, &owner.name)
            .filter(|_| owner.kind == kinds::CLUSTER_DEPLOYMENT);
        // A ManagedCluster of the same name is another cluster unless the deployment is named like its namespace.
        let is_imported = deployment.is_none_or(|_| owner.namespace == name);
        let managed = self
            .hub
            .named::<ManagedCluster>(name)
            .filter(|_| is_imported);
        if deployment.is_some_and(ClusterDeployment::is_protected) {
            let remedy = format!(
                "If you mean it, run `kubectl annotate -n {} clusterdeployment {name} {}-` first.",
                owner.namespace,
                labels::PROTECTED
            );
            return Err(Error::failed(
                format!("cluster {name} is protected against deletion"),
                remedy,
            ));
        } else if managed.is_some_and(ManagedCluster::is_hub) {
            return Err(Error::failed(
                format!("{name} is the hub itself"),
                "It cannot be removed from here.",
            ));
        } else if let Some(guests) = self.guests.get(name) {
            return Err(Error::failed(
                format!(
                    "cluster {name} hosts the control planes of {}",
                    some_of(guests)
                ),
                "Delete those first.",
            ));
        }
        let foreign = if self
            .hub
            .live(trigger)
            .is_some_and(|live| live.meta.is_ours())
        {
            ""
        } else {
            ", which is not ours"
        };
        let description = match deployment {
            Some(deployment) if deployment.spec.preserve_on_delete => {
                format!(
                    "forget cluster {name}{foreign}: it has preserveOnDelete, so its cloud resources stay, and cost"
                )
            }
            Some(_) => format!("destroy cluster {name}{foreign}, with all its data"),
            None if owner.kind == kinds::HOSTED_CLUSTER => {
                format!(
                    "destroy hosted cluster {name}{foreign}; the infrastructure that it was given stays"
                )
            }
            None => format!("detach cluster {name} from the hub; if it exists, it keeps running"),
        };
        let mesh =
            [kinds::CLUSTER_ADDON, kinds::SUBMARINER_CONFIG].map(|kind| kind.id(name, SUBMARINER));
        let mut removal = self.in_turn(description, mesh.into_iter().filter(|_| is_imported));
        let managed = managed
            .map(ManagedCluster::id)
            .filter(|managed| managed != trigger);
        removal.stages.extend([
            self.stage(managed, []),
            self.stage([trigger.clone()], [owner.clone(), trigger.clone()]),
        ]);
        Ok(removal)
    }

    fn claim(&self, id: &Id) -> Result<Removal> {
        match self
            .hub
            .get::<ClusterClaim>(&id.namespace, &id.name)
            .and_then(ClusterClaim::cluster)
        {
            None => Ok(self.in_turn(
                format!("withdraw the claim {}, which has no cluster yet", id.path()),
                [id.clone()],
            )),
            Some(name) => {
                let removal = self.cluster(name, &kinds::CLUSTER_DEPLOYMENT.named(name), id)?;
                Ok(Removal {
                    description: format!(
                        "delete the claim {} and destroy its cluster {name}, with all its data",
                        id.path()
                    ),
                    ..removal
                })
            }
        }
    }

    fn pool(&self, id: &Id, doomed: &HashSet<Id>) -> Result<Removal> {
        let claims = self
            .hub
            .all_in::<ClusterClaim>(&id.namespace)
            .filter(|claim| claim.pool() == *id)
            .map(ClusterClaim::id)
            .collect_vec();
        let staying = claims
            .iter()
            .filter(|claim| !doomed.contains(claim))
            .map(|claim| &claim.name)
            .collect_vec();
        if !staying.is_empty() {
            let remedy = format!("Delete each with `{COMMAND} cluster delete NAME` first.");
            return Err(Error::failed(
                format!("pool {} still has the claims {}", id.name, some_of(staying)),
                remedy,
            ));
        }
        let members = self
            .hub
            .all::<ClusterDeployment>()
            .filter(|member| member.pool().as_ref() == Some(id))
            .collect_vec();
        let spares = count(
            members.iter().filter(|member| member.is_spare()).count(),
            "spare",
        );
        let stages = [
            self.stage([], claims),
            self.stage(
                [id.clone()],
                members.iter().map(|member| member.id()).chain([id.clone()]),
            ),
        ];
        Ok(Removal {
            description: format!(
                "delete pool {} and the Secrets that it refers to, and destroy its {spares}",
                id.path()
            ),
            stages: stages.into(),
            retained: None,
            deletion: Deletion::Background,
        })
    }
}

impl Removal {
    fn deletes(&self, id: &Id) -> bool {
        self.stages
            .iter()
            .flat_map(|stage| &stage.deletes)
            .any(|(doomed, _)| doomed == id)
    }
}
