//! ACM credentials on a hub.

use serde::Serialize;

use super::consent;
use crate::{
    api::{Object, Query, Snapshot, core::Secret, kinds, labels},
    error::{COMMAND, Error, Result},
    hub::Hub,
    plan,
    plan::{Change, Judge, Source},
    platform::{CLOUDS, Cloud},
    values::credential,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub namespace: String,
    pub name: String,
    pub provider: String,
    pub base_domain: String,
    /// Keys that it needs and lacks.
    pub missing: Vec<&'static str>,
}

/// Those in `namespace`, or everywhere if it is empty.
async fn all(hub: &Hub, namespace: &str) -> Result<Vec<Secret>> {
    let secrets = hub
        .list(
            Query::all(kinds::SECRET)
                .within(namespace)
                .labelled(labels::CREDENTIALS),
        )
        .await?;
    secrets.iter().map(|live| live.to_view()).collect()
}

pub async fn list(hub: &Hub, namespace: &str) -> Result<Vec<Listed>> {
    let listed = |secret: Secret| {
        let stated = secret
            .metadata
            .label(labels::CREDENTIAL_TYPE)
            .unwrap_or_default();
        let cloud = CLOUDS
            .into_iter()
            .find(|cloud| cloud.credential_type == stated);
        Listed {
            provider: cloud.map_or(stated, |cloud| cloud.name).into(),
            base_domain: secret.text(credential::BASE_DOMAIN).unwrap_or_default(),
            missing: cloud
                .into_iter()
                .flat_map(credential::required_keys)
                .filter(|key| secret.text(key).is_none())
                .collect(),
            namespace: secret.metadata.namespace,
            name: secret.metadata.name,
        }
    };
    Ok(all(hub, namespace).await?.into_iter().map(listed).collect())
}

/// The credential that `reference` names, NAME or NAMESPACE/NAME, or else the working namespace's
/// only one for the cloud.
pub async fn pick(hub: &Hub, cloud: &Cloud, reference: Option<&str>) -> Result<Option<Secret>> {
    if let Some(reference) = reference {
        let (namespace, name) = reference
            .split_once('/')
            .unwrap_or((&hub.namespace, reference));
        return hub.get(namespace, name).await;
    }
    let mut fitting = all(hub, &hub.namespace).await?;
    fitting.retain(|secret| {
        secret.metadata.label(labels::CREDENTIAL_TYPE) == Some(cloud.credential_type)
    });
    if fitting.len() > 1 {
        let remedy = format!("Name one in `credentials`; `{COMMAND} credentials list` shows them.");
        return Err(Error::failed(
            format!(
                "namespace {} has several credentials for {}",
                hub.namespace, cloud.name
            ),
            remedy,
        ));
    }
    Ok(fitting.pop())
}

pub async fn store(hub: &Hub, credential: Object, force_conflicts: bool) -> Result<Vec<Change>> {
    let plan = |seen: &Snapshot| {
        let judge = Judge {
            force_conflicts,
            ..Judge::new(seen, Source::Fleet)
        };
        plan::credential::store(judge, credential.clone())
    };
    consent::change(hub, |_| vec![credential.id.clone().into()], plan).await
}
