//! What a ClusterDeployment and a ClusterPool share.

use super::{blueprint::Blueprint, ids::SecretRole};
use crate::{api::specs, cluster::settings::Installation};

impl Blueprint<'_> {
    pub(super) fn hive_cluster<'a>(
        &self,
        installation: &'a Installation,
    ) -> specs::HiveCluster<'a> {
        let has_certificates = self.has_certificates(&installation.cloud.login);
        let platform = specs::HivePlatform {
            settings: installation.platform.hive_platform(),
            credentials_secret_ref: installation
                .platform
                .needs_login()
                .then(|| self.secret_ref(SecretRole::CloudLogin)),
            certificates_secret_ref: has_certificates
                .then(|| self.secret_ref(SecretRole::Certificates)),
        };
        specs::HiveCluster {
            base_domain: installation
                .config
                .base_domain
                .as_deref()
                .unwrap_or_default(),
            platform: [(installation.cloud_name, platform)].into(),
            pull_secret_ref: self.secret_ref(SecretRole::PullSecret),
            install_attempts_limit: installation.attempts,
            hibernate_after: self.entry.hibernate_after,
        }
    }
}
