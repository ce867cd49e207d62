//! The objects of a hosted cluster.

use serde_json::Value;

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, agent_role_id, node_pool_id},
    secrets::{OPAQUE, Secrets},
};
use crate::{
    api::{
        Object, Policy,
        core::Secret,
        labels, specs,
        specs::{Availability, Fields, Publishing, to_json},
    },
    cluster::settings::{HostedSettings, Hosting, Networking},
    platform::{
        Workers,
        settings::{listed, stated},
    },
};

/// In the order in which they are applied.
pub struct HostedObjects {
    /// All clusters whose Agents are in its namespace share it.
    pub agent_role: Option<Object>,
    pub secrets: Secrets,
    pub cluster: Object,
    pub workers: Object,
    pub namespace: Object,
    pub managed: Object,
    pub addon_config: Object,
    pub mesh: Vec<Object>,
}

impl Blueprint<'_> {
    pub fn hosted(&self, hosting: &Hosting) -> HostedObjects {
        let mut secrets = self.secrets();
        let mut spec = self.hosted_cluster(hosting);
        if let Some(key) = self.public_key() {
            let secret = Secret::object(
                self.secret(SecretRole::SshPublicKey),
                OPAQUE,
                [("id_rsa.pub", key)],
            );
            secrets.objects.push(self.own(secret));
            spec.ssh_key = Some(self.secret_ref(SecretRole::SshPublicKey));
        }
        let managed = self
            .managed_cluster()
            .annotate(
                "import.open-cluster-management.io/klusterlet-deploy-mode",
                "Hosted",
            )
            .annotate(labels::HOSTING_CLUSTER, self.hosting_cluster)
            .annotate(labels::CREATED_VIA, "hypershift");
        let mut cluster = self.primary(&spec, &secrets.objects);
        if hosting.cloud.workers == Workers::InCloud {
            cluster = cluster.annotate(labels::CLEAN_CLOUD, "true");
        }
        HostedObjects {
            agent_role: hosting.agent_namespace().map(agent_role),
            cluster,
            secrets,
            workers: self.node_pool(hosting),
            namespace: self.namespace(),
            managed,
            addon_config: self.addon_config(),
            mesh: self.mesh(&self.entry.name, None),
        }
    }

    fn hosted_cluster<'a>(&'a self, hosting: &'a Hosting) -> specs::HostedCluster<'a> {
        let settings = &hosting.settings;
        let availability = if settings.is_highly_available() {
            Availability::HighlyAvailable
        } else {
            Availability::SingleReplica
        };
        specs::HostedCluster {
            release: self.release_image(),
            pull_secret: self.secret_ref(SecretRole::PullSecret),
            ssh_key: None,
            platform: self.hosted_platform(hosting, &hosting.platform),
            networking: networking(settings),
            services: services(settings),
            controller_availability_policy: availability,
            infra_id: settings.infra_id.as_deref().unwrap_or(&self.entry.name),
            issuer_url: settings.issuer_url.as_deref(),
            dns: dns(settings),
            service_account_signing_key: settings.service_account_signing_key.as_ref(),
            channel: settings.channel.as_deref(),
            fips: settings.fips,
        }
    }

    fn node_pool(&self, hosting: &Hosting) -> Object {
        let entry = self.entry;
        let spec = specs::NodePool {
            cluster_name: &entry.name,
            release: self.release_image(),
            replicas: entry.worker_count(),
            arch: entry.architecture(),
            management: specs::NodeManagement {
                upgrade_type: hosting.cloud.upgrade_type,
            },
            platform: self.hosted_platform(hosting, &hosting.machine),
        };
        self.object(node_pool_id(&self.id.namespace, &entry.name), &spec)
            .after([self.id.clone()])
    }

    fn release_image(&self) -> specs::ReleaseImage<'_> {
        specs::ReleaseImage {
            image: &self.release.image,
        }
    }

    fn hosted_platform<'a>(
        &self,
        hosting: &Hosting,
        settings: &'a Fields,
    ) -> specs::HostedPlatform<'a> {
        specs::HostedPlatform {
            r#type: hosting.cloud.platform_type,
            settings: [(self.entry.cloud.name, settings)].into(),
        }
    }
}

/// Up to 4.22, HyperShift binds this Role and leaves making it to its own command line. Without it,
/// a cluster gets no workers.
fn agent_role(namespace: &str) -> Object {
    let rule = specs::PolicyRule {
        api_groups: &["agent-install.openshift.io"],
        resources: &["agents"],
        verbs: &["*"],
    };
    let mut role = Object::new(agent_role_id(namespace), Value::Null);
    role.set(&["rules"], to_json(&[rule]));
    role.policy(Policy::Seed)
}

fn networking(settings: &HostedSettings) -> specs::HostedNetworking<'_> {
    let services = settings
        .networking
        .iter()
        .flat_map(|networking| listed(&networking.service_network));
    specs::HostedNetworking {
        service_network: services.map(|cidr| specs::Cidr { cidr }).collect(),
        rest: to_json(&Networking {
            service_network: None,
            ..settings.networking.clone().unwrap_or_default()
        }),
    }
}

fn services(settings: &HostedSettings) -> Vec<specs::Service<'_>> {
    let api = match stated(&settings.api_server_address) {
        Some(address) => Publishing::NodePort {
            node_port: specs::NodePort { address },
        },
        None => Publishing::LoadBalancer,
    };
    let publish = |service, strategy| specs::Service {
        service,
        service_publishing_strategy: strategy,
    };
    vec![
        publish("APIServer", api),
        publish("OAuthServer", Publishing::Route),
        publish("Konnectivity", Publishing::Route),
        publish("Ignition", Publishing::Route),
    ]
}

fn dns(settings: &HostedSettings) -> Option<specs::Dns<'_>> {
    let base_domain = stated(&settings.base_domain).map(|domain| domain.trim_end_matches('.'));
    let zones = settings.dns.as_ref();
    (base_domain.is_some() || zones.is_some()).then_some(specs::Dns { base_domain, zones })
}
