//! The objects of a cluster on bare metal.

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, bmc_secret},
    secrets::Secrets,
};
use crate::{
    api::{
        Object, credential, kinds, siteconfig, specs,
        specs::{Fields, PlacedRef, Ref, to_json},
    },
    cluster::settings::{BareMetal, Host, ranges},
    platform::settings::stated,
};

/// In the order in which they are applied.
pub struct BareMetalObjects {
    pub namespace: Object,
    pub secrets: Secrets,
    pub instance: Object,
    pub managed: Object,
    pub addon_config: Object,
    pub mesh: Vec<Object>,
}

impl Blueprint<'_> {
    /// `templates` is the namespace in which SiteConfig keeps its own.
    pub fn bare_metal(&self, site: &BareMetal, templates: &str) -> BareMetalObjects {
        let (secrets, config) = (self.inputs(), &site.config);
        let spec = specs::ClusterInstance {
            cluster_name: &self.entry.name,
            base_domain: stated(&config.base_domain)
                .unwrap_or_default()
                .trim_end_matches('.'),
            cluster_image_set_name_ref: &self.release.image_set,
            pull_secret_ref: self.secret_ref(SecretRole::PullSecret),
            cluster_type: if site.is_single_node() {
                "SNO"
            } else {
                "HighlyAvailable"
            },
            cpu_architecture: if self.entry.architecture() == "arm64" {
                "aarch64"
            } else {
                "x86_64"
            },
            ssh_public_key: self.public_key().as_deref().map(quotable_key),
            api_vips: &site.api_addresses,
            ingress_vips: &site.ingress_addresses,
            time_servers: &site.time_servers,
            networking: ranges(config.networking.as_ref()),
            proxy: config.proxy.as_ref().map(to_json),
            install_config_overrides: self.overrides(site),
            extra_manifests_refs: self.manifests_ref().into_iter().collect(),
            // We write these two, so that labels and the set can change while the spec cannot.
            suppressed_manifests: [
                kinds::MANAGED_CLUSTER.name,
                kinds::KLUSTERLET_ADDON_CONFIG.name,
            ],
            template_refs: [PlacedRef {
                namespace: templates,
                name: siteconfig::CLUSTER_TEMPLATES,
            }],
            nodes: site
                .hosts
                .iter()
                .map(|host| self.node(host, templates))
                .collect(),
        };
        BareMetalObjects {
            namespace: self.namespace(),
            instance: self.primary(&spec, &secrets.objects),
            secrets,
            managed: self.managed_cluster(),
            addon_config: self.addon_config(),
            mesh: self.mesh(&self.entry.name, None),
        }
    }

    fn node<'a>(&self, host: &'a Host, templates: &'a str) -> specs::InstanceNode<'a> {
        specs::InstanceNode {
            host_name: &host.name,
            role: host.role,
            bmc_address: &host.bmc_address,
            bmc_credentials_name: Ref::to(bmc_secret(&self.entry.name, &host.name)),
            boot_mac_address: &host.boot_mac_address,
            boot_mode: host.boot_mode.as_deref(),
            root_device_hints: host.root_device_hints.as_ref(),
            node_network: host.network.as_ref(),
            template_refs: [PlacedRef {
                namespace: templates,
                name: siteconfig::HOST_TEMPLATES,
            }],
        }
    }

    /// The settings of the install-config that a ClusterInstance has no field for.
    fn overrides(&self, site: &BareMetal) -> Option<String> {
        let mut overrides: Fields = site.config.other.clone();
        if let Some(bundle) = self.trust_bundle() {
            overrides.insert(credential::TRUST_BUNDLE.into(), bundle.into());
            self.widen_trust(&mut overrides);
        }
        // SiteConfig puts it between single quotes as it is.
        (!overrides.is_empty()).then(|| to_json(&overrides).to_string().replace('\'', r"\u0027"))
    }
}

/// SiteConfig puts it between double quotes as it is, where only one line survives.
fn quotable_key(keys: &str) -> String {
    keys.trim()
        .lines()
        .next()
        .unwrap_or_default()
        .replace(['"', '\\'], "")
}
