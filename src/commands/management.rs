//! What Tanzu's `management-cluster create` does with an `mc.yaml`, on Hive.

use std::path::PathBuf;

use super::{
    bootstrap, cluster, credentials,
    fleet::Options,
    input::{Input, Outlook},
    provision,
    provision::Applied,
};
use crate::{
    api::{kinds, ocm::DEFAULT_SET, templates::Topology},
    cluster::{ClusterKind, Reference},
    error::{Error, Finding, Result},
    hub::Hub,
    platform::Cloud,
    schema::Review,
    values::{credential::Draft, sources::TanzuFile, tanzu},
};

pub struct Management {
    pub name: String,
    pub is_docker: bool,
    pub input: Input,
    credential: Option<(Draft, &'static Cloud)>,
}

impl Management {
    /// Fails with every key that is missing or unusable.
    pub fn read(
        file: &TanzuFile,
        manifests: &[PathBuf],
        system_namespace: &str,
        rehearsal: bool,
    ) -> Result<Self> {
        let mut review = Review::default();
        let cluster = file.cluster(rehearsal, &mut review);
        let values = cluster.as_ref().and_then(|cluster| {
            let entry = cluster.entry.clone();
            entry.into_values(DEFAULT_SET, Topology::Standalone, &mut review)
        });
        let notices = review.notices.clone();
        let input = Input::of(
            values,
            manifests,
            review,
            Outlook {
                system_namespace: Some(system_namespace),
                has_hub: false,
            },
        );
        match (input, cluster) {
            (
                Ok(input),
                Some(tanzu::ManagementCluster {
                    name,
                    is_docker,
                    cloud,
                    credential,
                    ..
                }),
            ) => Ok(Self {
                name,
                is_docker,
                input,
                credential: credential.zip(Some(cloud)),
            }),
            (input, _) => {
                let mut findings = input.err().map(Error::into_findings).unwrap_or_default();
                findings
                    .iter_mut()
                    .for_each(|finding| file.name_key(finding));
                let seen = notices
                    .iter()
                    .map(|notice| notice.problem.as_str())
                    .collect::<Vec<_>>()
                    .join("\n  ");
                let problem = format!(
                    "this command builds an OpenShift cluster from a Tanzu file{}{seen}",
                    if seen.is_empty() { "" } else { "\n  " }
                );
                findings.push(Finding::new(
                    problem,
                    "For a TKG cluster, use VMware's: `tanzu kubernetes management-cluster create`.",
                ));
                Err(Error::Input(findings))
            }
        }
    }

    /// Creates the cluster from `hub`, and returns a connection to it if it was waited for.
    pub async fn create(
        &mut self,
        hub: &Hub,
        system_namespace: &str,
        options: Options,
    ) -> Result<(Applied, Option<Hub>)> {
        let mut changes =
            bootstrap::prepare(hub, &self.input, system_namespace, options, &mut Vec::new())
                .await?;
        if let Some((draft, cloud)) = self.credential.take() {
            let credential = draft.into_object(
                kinds::SECRET.id(&hub.namespace, tanzu::credential_name(&self.name)),
                cloud,
            );
            changes
                .extend(credentials::store(hub, credential, options.flags.force_conflicts).await?);
        }
        let applied = provision::fleet_after(hub, &self.input, changes, &[], options).await?;
        if !options.wait {
            return Ok((applied, None));
        }
        let id = ClusterKind::Deployment.id(&self.name, &self.name);
        let kubeconfig = cluster::kubeconfig(hub, &Reference::from(&id)).await?;
        let name = format!("cluster {}", self.name);
        let second = Hub::with_kubeconfig(&name, &kubeconfig, hub.limits, hub.events.clone())?;
        Ok((applied, Some(second)))
    }
}
