//! The curator's part: upgrading a deployed cluster.

use serde_json::json;

use super::{
    member::Health,
    pass::{Pass, condition, timed},
};
use crate::{
    api::{
        ocm::{CURATOR_JOB, ClusterCurator, Curation},
        release::Version,
    },
    error::{Error, Result},
    local::{
        failures::{self, Failure},
        plane::Plane,
    },
};

/// An upgrade that a curator asks for, and that has not ended. One curator never runs the same
/// request twice.
pub struct Job<'a> {
    pass: &'a Pass,
    curator: &'a ClusterCurator,
    running: &'a Version,
}

impl Pass {
    pub fn job<'a>(&'a self, cluster: &str, running: &'a Version) -> Option<Job<'a>> {
        let curator = self.seen.named::<ClusterCurator>(cluster)?;
        let wanted = &curator.spec.upgrade.desired_update;
        let is_open = curator.curation(wanted) == Some(Curation::Running) && !wanted.is_empty();
        let is_needless = *wanted == running.to_string() && !curator.is_busy();
        (is_open && !is_needless).then_some(Job {
            pass: self,
            curator,
            running,
        })
    }

    /// Restarts the plane, unless the cluster is simulated, on the version that its curator asks for.
    pub(super) async fn curate(
        &self,
        cluster: &str,
        plane: Option<&Plane>,
        running: &Version,
    ) -> Result<()> {
        let Some(job) = self.job(cluster, running) else {
            return Ok(());
        };
        job.start().await?;
        let upgraded = match (job.target(), plane) {
            _ if failures::staged(&self.seen, [cluster]) == Some(Failure::Upgrade) => {
                Err(Error::failed(failures::CAUSE, ""))
            }
            (Ok(target), Some(plane)) => plane.start(&target, &self.hub.events).await,
            (Ok(target), None) => self.report(cluster, Some(&Health::simulated(target))).await,
            (Err(refusal), _) => Err(refusal),
        };
        // A conflict only means that it must be tried again.
        match upgraded {
            Err(conflict) if conflict.is_conflict() => Err(conflict),
            outcome => job.end(outcome).await,
        }
    }
}

impl Job<'_> {
    pub fn has_started(&self) -> bool {
        self.curator.is_busy()
    }

    /// Fails unless the cluster offers the version.
    pub fn target(&self) -> Result<Version> {
        let offered = self
            .pass
            .updates(self.running)
            .into_iter()
            .map(|(version, _)| version);
        let mut known = offered.chain([self.running.clone()]);
        let found = known.find(|it| it.to_string() == self.curator.spec.upgrade.desired_update);
        found.ok_or_else(|| Error::failed("the cluster does not offer that version", ""))
    }

    /// Fails with a conflict if the curator has changed since it was seen.
    pub async fn start(&self) -> Result<()> {
        let mut patch = self.state("False", "Job_has_finished", "", Some("curator-job"));
        patch["metadata"] = json!({"resourceVersion": self.curator.metadata.resource_version});
        self.pass
            .hub
            .patch(&self.curator.id(), patch)
            .await
            .map(drop)
    }

    pub async fn end(&self, outcome: Result<()>) -> Result<()> {
        let patch = match outcome {
            Ok(()) => self.state("True", "Job_has_finished", "", None),
            Err(error) => self.state("True", "Job_failed", &format!(" Failed - {error}"), None),
        };
        self.pass
            .hub
            .patch(&self.curator.id(), patch)
            .await
            .map(drop)
    }

    fn state(
        &self,
        status: &str,
        reason: &str,
        outcome: &str,
        job: Option<&str>,
    ) -> serde_json::Value {
        let wanted = &self.curator.spec.upgrade.desired_update;
        let message = format!("curator-job DesiredCuration: upgrade Version ({wanted};;){outcome}");
        let conditions = [condition(CURATOR_JOB, status, reason, &message)];
        json!({"spec": {"curatorJob": job}, "status": timed(json!({"conditions": conditions}))})
    }
}
