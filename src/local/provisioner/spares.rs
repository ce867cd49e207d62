//! How Hive builds a pool's spares, and which it replaces.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    install::has_failed_for_good,
    pass::{MANAGER, Pass},
};
use crate::{
    api::{
        Labels, Live, Object,
        hive::{ClusterDeployment, ClusterPool},
        kinds, labels,
    },
    error::Result,
    platform::vsphere::infrastructure,
};

/// Marks the namespace of a pool's cluster.
pub const POOL_LABEL: &str = "hive.openshift.io/cluster-pool-name";
/// On a spare: what its pool was like when it was built.
const POOL_VERSION: &str = "hive.openshift.io/cluster-pool-spec-hash";
/// How long a failed spare stays on show before the next is built. Hive takes a minute.
const LINGER: Duration = Duration::from_secs(10);

impl Pass {
    fn spec_of(&self, pool: &ClusterPool) -> Value {
        let live = self.seen.live(&pool.id());
        live.map(Live::to_json).unwrap_or_default()["spec"].take()
    }

    /// Hive goes by the names of the Secrets, and never by their content.
    fn version_of_pool(&self, pool: &ClusterPool) -> String {
        let spec = self.spec_of(pool);
        let fields = [
            "platform",
            "baseDomain",
            "imageSetRef",
            "installConfigSecretTemplateRef",
        ];
        let counted = json!([
            fields.map(|field| &spec[field]),
            pool.spec.inventory.is_empty()
        ]);
        hex::encode(&Sha256::digest(counted.to_string())[..8])
    }

    /// Hive converts the flat vSphere fields once. Returns whether it has just done so.
    pub(super) async fn derive_platform(&self, pool: &ClusterPool) -> Result<bool> {
        let flat = &self.spec_of(pool)["platform"]["vsphere"];
        let is_due = flat.is_object() && flat.get("infrastructure").is_none();
        if is_due {
            let platform = json!({"vsphere": {"infrastructure": infrastructure(flat)}});
            self.hub
                .patch(&pool.id(), json!({"spec": {"platform": platform}}))
                .await?;
        }
        Ok(is_due)
    }

    /// Deletes the spares that have failed, are out of date or are too many. Returns the rest, the
    /// readiest first.
    pub(super) async fn trim_spares<'a>(
        &self,
        pool: &ClusterPool,
        members: &[&'a ClusterDeployment],
        wanted: usize,
    ) -> Result<Vec<&'a ClusterDeployment>> {
        let version = self.version_of_pool(pool);
        let (mut spares, mut surplus) = (Vec::new(), Vec::new());
        for &member in members
            .iter()
            .filter(|it| it.is_spare() && !it.metadata.is_deleting())
        {
            let meta = &member.metadata;
            let is_old = meta
                .creation_timestamp
                .is_some_and(|born| born + LINGER < Timestamp::now());
            match meta.annotation(POOL_VERSION) {
                _ if has_failed_for_good(member) && is_old => surplus.push(member),
                Some(own) if own != version => surplus.push(member),
                Some(_) => spares.push(member),
                // Release 0.1.0 recorded none, and left no spare that was out of date.
                None => {
                    self.patch(
                        &member.id(),
                        json!({"metadata": {"annotations": {POOL_VERSION: version}}}),
                    )
                    .await?;
                    spares.push(member);
                }
            }
        }
        spares.sort_by_key(|spare| {
            let is_asleep = spare.status.power_state != "Running";
            (
                !spare.spec.installed,
                is_asleep,
                spare.metadata.creation_timestamp,
            )
        });
        surplus.extend(spares.drain(wanted.min(spares.len())..));
        for spare in surplus {
            self.hub.delete(&spare.id(), &spare.metadata).await?;
        }
        Ok(spares)
    }

    /// `entry` is the one that it takes of the pool's inventory.
    pub(super) async fn build_spare(&self, pool: &ClusterPool, entry: Option<&str>) -> Result<()> {
        let letters = std::iter::repeat_with(|| rand::random_range('a'..='z'));
        let name = format!("{}-{}", pool.name(), String::from_iter(letters.take(5)));
        self.hub
            .put(
                MANAGER,
                &Object::namespace(&name).label(POOL_LABEL, pool.name()),
            )
            .await?;

        let mut from = self.spec_of(pool);
        let copy = async |reference: &mut Value, role: &str| {
            self.copy_secret(pool, reference, &name, role).await
        };
        for (cloud, platform) in from["platform"].as_object_mut().into_iter().flatten() {
            for (key, role) in [
                ("credentialsSecretRef", "creds"),
                ("certificatesSecretRef", "certs"),
            ] {
                if let Some(reference) = platform.get_mut(key) {
                    copy(reference, &format!("{cloud}-{role}")).await?;
                }
            }
        }
        copy(&mut from["pullSecretRef"], "pull-secret").await?;
        copy(
            &mut from["installConfigSecretTemplateRef"],
            "install-config",
        )
        .await?;

        let mut spec = json!({
            "clusterName": name,
            "baseDomain": from["baseDomain"],
            "platform": from["platform"],
            "pullSecretRef": from["pullSecretRef"],
            "provisioning": {"imageSetRef": from["imageSetRef"], "installConfigSecretRef": from["installConfigSecretTemplateRef"]},
            "clusterPoolRef": {"namespace": pool.metadata.namespace, "poolName": pool.name()},
        });
        if let Some(limit) = from.get("hibernateAfter") {
            spec["hibernateAfter"] = limit.clone();
        }
        if let Some(entry) = entry {
            spec["clusterPoolRef"]["customizationRef"] = json!({"name": entry});
        }
        let stated =
            |key: &str| serde_json::from_value::<Labels>(from[key].clone()).unwrap_or_default();
        let set = pool
            .metadata
            .labels
            .iter()
            .filter(|(key, _)| *key == labels::CLUSTER_SET);
        let mut spare = Object::with_spec(kinds::CLUSTER_DEPLOYMENT.named(&name), &spec)
            .labels(&stated("labels"))
            .labels(set)
            .annotate(POOL_VERSION, &self.version_of_pool(pool));
        for (key, value) in stated("annotations") {
            spare = spare.annotate(&key, &value);
        }
        self.hub.put(MANAGER, &spare).await.map(drop)
    }

    /// Has `reference` name the cluster's own copy. None is needed here, so a missing one is let be.
    async fn copy_secret(
        &self,
        pool: &ClusterPool,
        reference: &mut Value,
        cluster: &str,
        role: &str,
    ) -> Result<()> {
        let copy = kinds::SECRET.id(cluster, format!("{cluster}-{role}"));
        let original = std::mem::replace(reference, json!({"name": copy.name}));
        let Some(name) = original["name"]
            .as_str()
            .filter(|name| labels::is_dns_name(name))
        else {
            return Ok(());
        };
        if let Some(live) = self
            .hub
            .get_live(&kinds::SECRET.id(&pool.metadata.namespace, name))
            .await?
        {
            let secret = live.to_json();
            let fields = json!({"type": secret["type"], "data": secret["data"]});
            self.hub.put(MANAGER, &Object::new(copy, fields)).await?;
        }
        Ok(())
    }
}
