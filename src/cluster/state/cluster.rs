//! The state of one cluster, whoever made it.

use super::{Row, State, Verdict, late_secret};
use crate::{
    api::{
        Condition, Id, Meta, Snapshot,
        hive::{ClusterDeployment, ClusterImageSet},
        hypershift::HostedCluster,
        kinds, labels,
        ocm::{
            ClusterCurator, ClusterInfo, Curation, ManagedCluster, OpenShiftInfo, {self},
        },
        release::{
            Version, {self},
        },
    },
    error::COMMAND,
};

/// The objects that together are one cluster.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    hub: &'a Snapshot,
    pub name: &'a str,
    /// The metadata of the object that made it.
    pub meta: &'a Meta,
    pub deployment: Option<&'a ClusterDeployment>,
    pub hosted: Option<&'a HostedCluster>,
    pub managed: Option<&'a ManagedCluster>,
}

impl<'a> Cluster<'a> {
    fn new(hub: &'a Snapshot, meta: &'a Meta, managed: Option<&'a ManagedCluster>) -> Self {
        Self {
            hub,
            name: &meta.name,
            meta,
            deployment: None,
            hosted: None,
            managed,
        }
    }

    pub fn deployed(hub: &'a Snapshot, deployment: &'a ClusterDeployment) -> Self {
        let meta = &deployment.metadata;
        // ACM imports only a deployment that is named like its namespace.
        let managed = hub
            .named(&meta.name)
            .filter(|_| meta.name == meta.namespace);
        Self {
            deployment: Some(deployment),
            ..Self::new(hub, meta, managed)
        }
    }

    pub fn hosted(hub: &'a Snapshot, hosted: &'a HostedCluster) -> Self {
        Self {
            hosted: Some(hosted),
            ..Self::new(hub, &hosted.metadata, hub.named(hosted.name()))
        }
    }

    pub fn imported(hub: &'a Snapshot, managed: &'a ManagedCluster) -> Self {
        Self::new(hub, &managed.metadata, Some(managed))
    }

    /// The deployed or imported cluster of this name.
    pub fn named(hub: &'a Snapshot, name: &str) -> Option<Self> {
        let deployed = hub
            .named(name)
            .map(|deployment| Self::deployed(hub, deployment));
        deployed.or_else(|| Some(Self::imported(hub, hub.named(name)?)))
    }

    pub fn id(&self) -> Id {
        let made = self
            .deployment
            .map(ClusterDeployment::id)
            .or(self.hosted.map(HostedCluster::id));
        made.unwrap_or_else(|| kinds::MANAGED_CLUSTER.named(self.name))
    }

    pub fn set(&self) -> Option<&'a str> {
        self.managed
            .map_or(self.meta, |managed| &managed.metadata)
            .cluster_set()
    }

    pub fn info(&self) -> Option<&'a OpenShiftInfo> {
        self.hub
            .named::<ClusterInfo>(self.name)
            .map(|info| &info.status.distribution_info.ocp)
    }

    pub fn curator(&self) -> Option<&'a ClusterCurator> {
        self.hub.named(self.name)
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
                let provisioning = &deployment.spec.provisioning;
                let name = &provisioning.image_set_ref.name;
                (deployment.status.install_version.parse().ok())
                    .or_else(|| release::version_of_image(&provisioning.release_image))
                    .or_else(|| self.hub.named::<ClusterImageSet>(name)?.version())
                    .or_else(|| release::version_of_image_set(name))
            })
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

    pub fn row(&self) -> Row {
        let hive = self
            .deployment
            .and_then(|deployment| Some(deployment.spec.platform.first()?.0));
        let hosted = self.hosted.map(|hosted| hosted.spec.platform.name.as_str());
        Row {
            version: self
                .running_version()
                .or_else(|| self.first_version())
                .map(|v| v.to_string())
                .unwrap_or_default(),
            kubernetes: self
                .managed
                .map(|managed| managed.status.version.kubernetes.clone())
                .unwrap_or_default(),
            set: self.set().unwrap_or_default().into(),
            platform: hive
                .or(hosted)
                .or(self.meta.label("cloud"))
                .unwrap_or_default()
                .to_lowercase(),
            ..Row::new(self.id().kind, self.meta, self.verdict())
        }
    }

    pub fn verdict(&self) -> Verdict {
        let own = match (self.deployment, self.hosted) {
            _ if self.meta.is_deleting() => Some(self.deleting()),
            (Some(deployment), _) if deployment.spec.installed => self.power(deployment),
            (Some(deployment), _) => Some(self.install(deployment)),
            (_, Some(hosted)) => self.hosted_progress(hosted),
            _ => None,
        };
        own.or_else(|| self.upgrade())
            .unwrap_or_else(|| self.reach())
    }

    fn deleting(&self) -> Verdict {
        let stuck = self.deployment.and_then(|deployment| {
            let conditions = &deployment.status.conditions;
            let failed = conditions
                .get("Provisioned")
                .filter(|condition| condition.reason == "DeprovisionFailed");
            conditions.if_true("DeprovisionLaunchError").or(failed)
        });
        match stuck {
            Some(why) => State::Deleting
                .because(why.cause())
                .then("Mend its cloud Secret; never remove the finalizer."),
            None => State::Deleting.because(format!("held by {}", self.meta.finalizers.join(", "))),
        }
    }

    fn install(&self, deployment: &ClusterDeployment) -> Verdict {
        const BLOCKERS: [&str; 5] = [
            "AuthenticationFailure",
            "InstallImagesNotResolved",
            "InstallerImageResolutionFailed",
            "InstallLaunchError",
            "DNSNotReady",
        ];
        let conditions = &deployment.status.conditions;
        let failure = conditions.if_true("ProvisionFailed");
        if let Some(stopped) = conditions.if_true("ProvisionStopped") {
            let next = format!(
                "Read `{COMMAND} cluster describe {}`, delete it, and apply again.",
                self.name
            );
            return State::Failed
                .because(failure.unwrap_or(stopped).cause())
                .then(next);
        }
        let unmet = conditions.if_false("RequirementsMet");
        if let Some(blocker) =
            unmet.or_else(|| BLOCKERS.iter().find_map(|name| conditions.if_true(name)))
        {
            let next = match (blocker.name.as_str(), blocker.reason.as_str()) {
                (_, "ClusterImageSetNotFound") => {
                    "Create that ClusterImageSet, or apply the values file again."
                }
                (_, "InstallConfigValidationFailed") => {
                    "Mend the entry in the values file and apply it again."
                }
                ("AuthenticationFailure", _) => "Mend its cloud credentials and apply again.",
                ("DNSNotReady", _) => "Check the DNS zone of its base domain.",
                _ => "Check that the hub can pull its release image with its pull secret.",
            };
            return State::Blocked.because(blocker.cause()).then(next);
        }
        match (
            deployment.has_started(),
            failure,
            conditions.if_false("Provisioned"),
        ) {
            (_, Some(failure), _) => {
                State::Installing.because(format!("retrying after {}", failure.cause()))
            }
            (true, _, progress) => {
                State::Installing.because(progress.map_or("", |progress| &progress.message))
            }
            (false, _, progress) => late_secret(self.hub, deployment.needed_secrets())
                .unwrap_or_else(|| {
                    State::Pending.because(
                        progress.map_or("Hive has not started the install", |progress| {
                            &progress.message
                        }),
                    )
                }),
        }
    }

    /// `None` while it is installed and running.
    fn power(&self, deployment: &ClusterDeployment) -> Option<Verdict> {
        let conditions = &deployment.status.conditions;
        let cause = |name| {
            conditions
                .get(name)
                .map(Condition::cause)
                .unwrap_or_default()
        };
        let unsupported = conditions
            .if_false("Hibernating")
            .is_some_and(|condition| condition.reason == "Unsupported");
        Some(match deployment.status.power_state.as_str() {
            "Hibernating" if deployment.spec.power_state == "Running" => {
                State::Resuming.because("Hive has not started it yet")
            }
            "Hibernating" if deployment.is_spare() => {
                State::Hibernating.because("a spare of its pool")
            }
            "Hibernating" => State::Hibernating.plain().then_run("resume", self.name),
            "Stopping" | "WaitingForMachinesToStop" | "FailedToStop" | "SyncSetsNotApplied" => {
                State::Hibernating.because(cause("Hibernating"))
            }
            _ if deployment.wants_hibernation() && !unsupported => {
                State::Hibernating.because("Hive has not stopped it yet")
            }
            "Running" | "" | "Unknown" => match conditions.if_true("Unreachable") {
                Some(lost) => State::Unreachable
                    .because(lost.cause())
                    .then_run("describe", self.name),
                None => State::Resuming.because(conditions.if_false("Ready")?.cause()),
            },
            _ => State::Resuming.because(cause("Ready")),
        })
    }

    /// `None` once its control plane and all its workers are up.
    fn hosted_progress(&self, hosted: &HostedCluster) -> Option<Verdict> {
        const REQUIRED: [&str; 4] = [
            "ValidConfiguration",
            "ValidReleaseImage",
            "ValidOIDCConfiguration",
            "PlatformCredentialsFound",
        ];
        let conditions = &hosted.status.conditions;
        let installed = hosted.completed_version();
        let pull_secret =
            vec![kinds::SECRET.id(&self.meta.namespace, &hosted.spec.pull_secret.name)];
        let held = conditions
            .if_false("Progressing")
            .filter(|condition| condition.reason == "Blocked");
        let unmet = REQUIRED
            .iter()
            .find_map(|name| conditions.if_false(name))
            .or(held);
        let unmet = unmet.map(|unmet| {
            State::Blocked
                .because(unmet.cause())
                .then_run("describe", self.name)
        });
        if let Some(blocked) = late_secret(self.hub, pull_secret).or(unmet) {
            return Some(blocked);
        }
        if !conditions.is_true("Available") {
            let cause = (conditions.if_false("InfrastructureReady"))
                .or(conditions.if_true("Degraded"))
                .or(conditions.get("Available"));
            return Some(match (cause, installed) {
                (None, _) => State::Pending.because("HyperShift has not started the install"),
                (Some(cause), None) => State::Installing.because(cause.cause()),
                (Some(cause), Some(_)) => State::Unreachable
                    .because(cause.cause())
                    .then_run("describe", self.name),
            });
        }
        let target = hosted.wanted_version();
        if installed.is_some()
            && (!hosted.is_settled() || target.as_ref().is_some_and(|_| target != installed))
        {
            return Some(
                State::Upgrading.because(
                    target
                        .map(|version| format!("to {version}"))
                        .unwrap_or_default(),
                ),
            );
        }
        for pool in hosted.node_pools(self.hub) {
            let conditions = &pool.status.conditions;
            if installed.is_some() && conditions.is_true("UpdatingVersion") {
                return Some(
                    State::Upgrading.because(format!("NodePool {} is updating", pool.name())),
                );
            }
            if !pool.is_ready() {
                let why = ["AllMachinesReady", "AllNodesHealthy"]
                    .iter()
                    .find_map(|name| conditions.if_false(name));
                let why = why.map_or("its workers are not ready".into(), Condition::cause);
                return Some(State::Installing.because(format!("NodePool {}: {why}", pool.name())));
            }
        }
        (installed.is_none() && !hosted.is_scaled_to_zero(self.hub))
            .then(|| State::Installing.because("its release is rolling out"))
    }

    fn upgrade(&self) -> Option<Verdict> {
        let info = self.info();
        let asked = self
            .curator()
            .filter(|curator| curator.is_busy() && curator.spec.desired_curation == "upgrade");
        let asked = asked
            .map(|curator| curator.spec.upgrade.desired_update.as_str())
            .filter(|target| !target.is_empty());
        let target = info.and_then(OpenShiftInfo::upgrading_to).or(asked)?;
        let failing = if info.is_some_and(|info| info.upgrade_failed) {
            ", and the cluster reports failure"
        } else {
            ""
        };
        Some(
            State::Upgrading
                .because(format!("to {target}{failing}"))
                .then(format!("{COMMAND} upgrade status")),
        )
    }

    /// Whether the hub is in touch with it.
    fn reach(&self) -> Verdict {
        let Some(managed) = self.managed else {
            let spare = self.deployment.is_some_and(ClusterDeployment::is_spare);
            return State::Ready.because(if spare {
                "a spare of its pool"
            } else {
                "not imported: it has no ManagedCluster"
            });
        };
        let conditions = &managed.status.conditions;
        match conditions.get(ocm::AVAILABLE) {
            _ if managed.metadata.is_deleting() => {
                State::Deleting.because("it is being detached from the hub")
            }
            _ if managed.is_available() => {
                State::Ready.because(self.failed_upgrade().unwrap_or_default())
            }
            Some(lost)
                if conditions.is_true(ocm::JOINED) || self.id().kind == kinds::MANAGED_CLUSTER =>
            {
                State::Unreachable
                    .because(lost.cause())
                    .then_run("describe", self.name)
            }
            _ if self.id().kind == kinds::MANAGED_CLUSTER => {
                State::Pending.because("its agent has not joined the hub")
            }
            _ => State::Installing.because("installed; waiting for its agent to join the hub"),
        }
    }

    fn failed_upgrade(&self) -> Option<String> {
        let curator = self.curator()?;
        let target = &curator.spec.upgrade.desired_update;
        let behind = self.running_version()? < target.parse().ok()?;
        match curator.curation(target)? {
            Curation::Failed(why) if behind => {
                Some(format!("its upgrade to {target} failed: {why}"))
            }
            _ => None,
        }
    }
}
