//! The curator's part: upgrading a deployed cluster.

use serde_json::json;

use super::pass::{Pass, condition};
use crate::{
    api::{
        hive::ClusterDeployment,
        ocm::{CURATOR_JOB, ClusterCurator, Curation},
        release::Version,
    },
    error::{Error, Result},
    local::plane::Plane,
};

impl Pass {
    /// Restarts the plane on the binaries of the version that its curator asks for.
    pub(super) async fn curate(
        &self,
        deployment: &ClusterDeployment,
        plane: &Plane,
        running: &Version,
    ) -> Result<()> {
        let Some(curator) = self.seen.named::<ClusterCurator>(deployment.name()) else {
            return Ok(());
        };
        let wanted = &curator.spec.upgrade.desired_update;
        let is_open = curator.curation(wanted) == Some(Curation::Running) && !wanted.is_empty();
        if !is_open || (*wanted == running.to_string() && !curator.is_busy()) {
            return Ok(());
        }
        let write = |status, reason, outcome: &str, job: Option<&str>| {
            let message =
                format!("curator-job DesiredCuration: upgrade Version ({wanted};;){outcome}");
            json!({"spec": {"curatorJob": job}, "status": {"conditions": [condition(CURATOR_JOB, status, reason, &message)]}})
        };
        let mut started = write("False", "Job_has_finished", "", Some("curator-job"));
        started["metadata"] = json!({"resourceVersion": curator.metadata.resource_version});
        self.hub.patch(&curator.id(), started).await?;
        let mut offered = self
            .updates(running)
            .into_iter()
            .map(|(version, _)| version)
            .chain([running.clone()]);
        let upgraded = match offered.find(|version| version.to_string() == *wanted) {
            Some(target) => plane.start(&target, &self.hub.events).await,
            None => Err(Error::failed("Provided version is not valid", "")),
        };
        let ended = match upgraded {
            Ok(()) => write("True", "Job_has_finished", "", None),
            Err(error) => write("True", "Job_failed", &format!(" Failed - {error}"), None),
        };
        self.hub.patch(&curator.id(), ended).await.map(drop)
    }
}
