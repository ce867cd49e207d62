//! The objects of a hosted cluster.

use serde_json::Value;

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, agent_role_id, named_pool_id, node_pool_id, trust_bundle_id},
    secrets::{OPAQUE, Secrets},
};
use crate::{
    api::{
        Id, Object, Policy,
        core::{ConfigMap, Secret},
        labels, specs,
        specs::{Availability, Publishing, to_json},
    },
    cluster::{
        parts::{Machines, NamedPool},
        settings::{HostedSettings, Hosting, ranges},
    },
    platform::{Workers, settings::stated},
};

/// In the order in which they are applied.
pub struct HostedObjects {
    /// All clusters whose Agents are in its namespace share it.
    pub agent_role: Option<Object>,
    pub secrets: Secrets,
    pub cluster: Object,
    pub workers: Object,
    /// One for each of the entry's `machinePools`, in that order.
    pub machine_pools: Vec<Object>,
    pub namespace: Object,
    pub managed: Object,
    pub addon_config: Object,
    pub mesh: Vec<Object>,
}

impl Blueprint<'_> {
    pub fn hosted(&self, hosting: &Hosting) -> HostedObjects {
        let mut secrets = self.inputs();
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
        if let Some(bundle) = self.trust_bundle() {
            let id = trust_bundle_id(&self.entry.name, &self.id.namespace);
            spec.additional_trust_bundle = Some(specs::Ref::to(&id.name));
            secrets
                .objects
                .push(self.own(ConfigMap::object(id, [("ca-bundle.crt", &*bundle)])));
        }
        let managed = self
            .managed_cluster()
            .annotate(labels::DEPLOY_MODE, "Hosted")
            .annotate(labels::HOSTING_CLUSTER, self.hosting_cluster)
            .annotate(labels::CREATED_VIA, "hypershift");
        let mut cluster = self.primary(&spec, &secrets.objects);
        if hosting.cloud.workers == Workers::InCloud {
            cluster = cluster.annotate(labels::CLEAN_CLOUD, "true");
        }
        let (entry, namespace) = (self.entry, &self.id.namespace);
        let named = |pool: &NamedPool| {
            let id = named_pool_id(entry, namespace, &pool.name);
            self.named(
                pool,
                self.node_pool(
                    id,
                    hosting,
                    &pool.machines,
                    &pool.architecture,
                    &pool.platform,
                ),
            )
        };
        let workers = node_pool_id(namespace, &entry.name);
        HostedObjects {
            agent_role: hosting.agent_namespace().map(agent_role),
            cluster,
            secrets,
            workers: self.node_pool(
                workers,
                hosting,
                &entry.workers,
                entry.architecture(),
                &hosting.machine,
            ),
            machine_pools: entry.machine_pools.iter().map(named).collect(),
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
            networking: ranges(settings.networking.as_ref()),
            services: services(settings),
            controller_availability_policy: availability,
            infra_id: settings.infra_id.as_deref().unwrap_or(&self.entry.name),
            issuer_url: settings.issuer_url.as_deref(),
            dns: dns(settings),
            service_account_signing_key: settings.service_account_signing_key.as_ref(),
            channel: settings.channel.as_deref(),
            fips: settings.fips,
            additional_trust_bundle: None,
            image_content_sources: self.entry.mirrors(),
        }
    }

    fn node_pool(
        &self,
        id: Id,
        hosting: &Hosting,
        machines: &Machines,
        arch: &str,
        platform: &Value,
    ) -> Object {
        let spec = specs::NodePool {
            cluster_name: &self.entry.name,
            release: self.release_image(),
            replicas: machines.scale.fixed(),
            auto_scaling: machines.scale.bounds().map(|_| machines.scale),
            node_labels: &machines.labels,
            taints: &machines.taints,
            config: self.manifests_ref().into_iter().collect(),
            arch,
            management: specs::NodeManagement {
                upgrade_type: hosting.cloud.upgrade_type,
            },
            platform: self.hosted_platform(hosting, platform),
        };
        self.object(id, &spec).after([self.id.clone()])
    }

    fn release_image(&self) -> specs::ReleaseImage<'_> {
        specs::ReleaseImage {
            image: &self.release.image,
        }
    }

    fn hosted_platform<'a>(
        &self,
        hosting: &Hosting,
        settings: &'a Value,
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
