//! The objects that together are one running cluster, whoever made it.

use itertools::Itertools;

use super::{ClusterId, ClusterKind, Row, Verdict, reference::namesakes, registration};
use crate::{
    api::{
        Id, Meta, Snapshot,
        hive::{ClusterDeployment, ClusterImageSet},
        hypershift::HostedCluster,
        kinds, labels,
        ocm::{ClusterCurator, ClusterInfo, ManagedCluster, OpenShiftInfo},
        release,
        release::Version,
        siteconfig::ClusterInstance,
    },
    error::Finding,
};

#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub hub: &'a Snapshot,
    pub kind: ClusterKind,
    pub name: &'a str,
    /// The metadata of the object that stands for it.
    pub meta: &'a Meta,
    pub deployment: Option<&'a ClusterDeployment>,
    pub hosted: Option<&'a HostedCluster>,
    pub instance: Option<&'a ClusterInstance>,
    pub managed: Option<&'a ManagedCluster>,
    is_registered: bool,
}

impl<'a> Cluster<'a> {
    /// `meta` is that of the object that stands for a cluster of this `kind`.
    pub fn new(hub: &'a Snapshot, kind: ClusterKind, meta: &'a Meta) -> Self {
        let (namespace, name) = (&meta.namespace, &meta.name);
        let is_registered = registration::of(hub, &kind.id(namespace, name)).is_some();
        Self {
            hub,
            kind,
            name,
            meta,
            deployment: match kind {
                ClusterKind::Deployment | ClusterKind::BareMetal => hub.get(namespace, name),
                _ => None,
            },
            hosted: match kind {
                ClusterKind::Hosted => hub.get(namespace, name),
                _ => None,
            },
            instance: match kind {
                ClusterKind::BareMetal => hub.get(namespace, name),
                _ => None,
            },
            managed: if is_registered { hub.named(name) } else { None },
            is_registered,
        }
    }

    pub fn of(hub: &'a Snapshot, id: &ClusterId) -> Option<Self> {
        Some(Self::new(hub, id.kind, &id.live(hub)?.meta))
    }

    /// The cluster that the ManagedCluster of this name stands for or, without one, the only
    /// cluster that could get it.
    pub fn named(hub: &'a Snapshot, name: &str) -> Option<Self> {
        if let Some(managed) = hub.find(kinds::MANAGED_CLUSTER, "", name) {
            return Self::of(hub, &registration::owner(hub, managed));
        }
        let runs = |id: &ClusterId| {
            matches!(
                id.kind,
                ClusterKind::Deployment | ClusterKind::Hosted | ClusterKind::BareMetal
            )
        };
        let running = namesakes(hub, name).into_iter().filter(runs);
        Self::of(hub, &running.exactly_one().ok()?)
    }

    pub fn id(&self) -> ClusterId {
        self.kind.id(&self.meta.namespace, self.name)
    }

    /// Whether what ACM keeps under its name is about it, and not about a namesake.
    fn owns_its_name(&self) -> bool {
        self.is_registered
            || self
                .hub
                .find(kinds::MANAGED_CLUSTER, "", self.name)
                .is_none()
    }

    /// What is wrong with the first of ACM's objects about it that cannot be understood.
    pub(super) fn flaw(&self) -> Option<Finding> {
        if !self.is_registered {
            return None;
        }
        let (hub, name) = (self.hub, self.name);
        hub.flaw::<ManagedCluster>(name, name)
            .or_else(|| hub.flaw::<ClusterInfo>(name, name))
            .or_else(|| hub.flaw::<ClusterCurator>(name, name))
    }

    pub fn set(&self) -> Option<&'a str> {
        self.managed
            .map_or(self.meta, |managed| &managed.metadata)
            .cluster_set()
    }

    pub fn info(&self) -> Option<&'a OpenShiftInfo> {
        let info = self.hub.named::<ClusterInfo>(self.name)?;
        self.owns_its_name()
            .then_some(&info.status.distribution_info.ocp)
    }

    pub fn curator(&self) -> Option<&'a ClusterCurator> {
        self.hub.named(self.name).filter(|_| self.owns_its_name())
    }

    /// Whether the user may not find out if it has a ManagedCluster.
    pub fn is_registration_hidden(&self) -> bool {
        let id = kinds::MANAGED_CLUSTER.named(self.name);
        self.hub.known_live(&id).is_err()
    }

    /// Whether it has every state, and no machines or processes.
    pub fn is_simulated(&self) -> bool {
        let meta = self.deployment.map_or(self.meta, |it| &it.metadata);
        meta.annotation(labels::FAKE_CLUSTER) == Some("true")
    }

    /// The version that it runs, as far as it has told the hub.
    pub fn running_version(&self) -> Option<Version> {
        let hosted = self.hosted.and_then(HostedCluster::completed_version);
        let hive = || self.meta.label(labels::HIVE_VERSION)?.parse().ok();
        hosted
            .or_else(|| self.info()?.version.parse().ok())
            .or_else(|| self.managed?.version())
            .or_else(hive)
    }

    /// The version that it was created with.
    pub fn first_version(&self) -> Option<Version> {
        let recorded = self
            .meta
            .annotation(labels::VERSION)
            .and_then(|version| version.parse().ok());
        recorded
            .or_else(|| self.hosted?.wanted_version())
            .or_else(|| {
                let deployment = self.deployment?;
                (deployment.status.install_version.parse().ok()).or_else(|| {
                    release::version_of_image(&deployment.spec.provisioning.release_image)
                })
            })
            .or_else(|| {
                let name = self.image_set()?;
                let set = self.hub.named::<ClusterImageSet>(name);
                set.and_then(ClusterImageSet::version)
                    .or_else(|| release::version_of_image_set(name))
            })
    }

    /// The name of the one that it was created with.
    pub fn image_set(&self) -> Option<&'a str> {
        match self.instance {
            Some(instance) => Some(&instance.spec.cluster_image_set_name_ref),
            None => Some(&self.deployment?.spec.provisioning.image_set_ref.name),
        }
    }

    /// The namespace and name of the template that it is on.
    pub fn template(&self) -> Option<(&'a str, &'a str)> {
        let upgraded = self
            .managed
            .and_then(|managed| managed.metadata.annotation(labels::TEMPLATE));
        let first = || self.managed?.metadata.annotation(labels::FIRST_TEMPLATE);
        upgraded
            .or(self.meta.annotation(labels::FIRST_TEMPLATE))
            .or_else(first)?
            .split_once('/')
    }

    /// The Secret that holds its admin kubeconfig.
    pub fn kubeconfig(&self) -> Option<Id> {
        let hive = self
            .deployment
            .map(|deployment| &deployment.spec.cluster_metadata.admin_kubeconfig_secret_ref);
        let name = hive
            .or(self.hosted.map(|hosted| &hosted.status.kubeconfig))?
            .get()?;
        Some(kinds::SECRET.id(&self.meta.namespace, name))
    }

    /// Its line of `status`.
    pub(super) fn row_of(&self, platform: Option<&str>, verdict: Verdict) -> Row {
        let version = self.running_version().or_else(|| self.first_version());
        let kubernetes = self.managed.map(|it| it.status.version.kubernetes.clone());
        let platform = platform.or(self.meta.label("cloud"));
        Row {
            version: version.map(|it| it.to_string()).unwrap_or_default(),
            kubernetes: kubernetes.unwrap_or_default(),
            set: self.set().unwrap_or_default().into(),
            platform: platform.unwrap_or_default().to_lowercase(),
            ..Row::new(self.kind, self.meta, verdict)
        }
    }
}
