//! A Tanzu `mc.yaml`, as an entry of the values file and a credential.

mod config;
mod keys;
mod login;
mod machines;
mod network;
mod translation;
mod vsphere;

use self::{
    config::{Config, Environment, Setting},
    keys::{AWS, AZURE, COMMON, Need::Required, SIZES, VSPHERE},
    translation::Translation,
};
use super::{credential::Draft, lone::LoneEntry};
use crate::{
    api::templates::Topology, error::Finding, platform, platform::Cloud, schema::Review,
    text::suggest, yaml, yaml::Node,
};

const PROVIDER: &str = "INFRASTRUCTURE_PROVIDER";
/// Tanzu's provider for a cluster on this machine.
const DOCKER: &str = "docker";

pub struct ManagementCluster {
    /// Whether the file asks for a cluster on this machine.
    pub is_docker: bool,
    pub cloud: &'static Cloud,
    pub name: String,
    pub entry: LoneEntry,
    /// The login in the file, unless it names an ACM credential.
    pub credential: Option<Draft>,
}

/// Whether a document is a Tanzu configuration, and not a values file.
pub(super) fn is_config(document: &Node) -> bool {
    let shouts =
        |key: &str| key.contains('_') && !key.contains(|character: char| character.is_lowercase());
    document.fields().iter().any(|field| shouts(&field.key))
        && ["clusterGroup", "managedClusterGroups"]
            .iter()
            .all(|key| document.get(key).is_none())
}

/// `rehearsal` is whether the hub will be one that needs no credentials.
pub(super) fn read(
    file: &Node,
    environment: Environment,
    rehearsal: bool,
    review: &mut Review,
) -> Option<ManagementCluster> {
    const PROVIDERS: [&str; 4] = ["aws", "azure", "vsphere", DOCKER];
    let mut config = Config::new(file, environment, review);
    let stated = config.required(PROVIDER, "aws, azure, vsphere or docker")?;
    let provider = stated.text.split(':').next().unwrap_or_default();
    config.parsed(
        PROVIDER,
        |_| PROVIDERS.contains(&provider).then_some(()),
        &suggest(provider, PROVIDERS),
    )?;
    let is_docker = provider == DOCKER;
    let cloud = platform::named(if is_docker { "aws" } else { provider })?;
    let mut cluster = Translation {
        entry: Node::map(&file.origin, []),
        cloud,
    };
    carry_plain_keys(&mut config, &mut cluster, provider);
    // The same command must find the same cluster again, so the default has no timestamp as Tanzu's
    // does.
    let name = config.get("CLUSTER_NAME").unwrap_or(Setting {
        text: format!("tkg-mgmt-{provider}"),
        origin: file.origin.clone(),
    });
    cluster.put("clusterName", name.node());
    machines::carry_counts(&mut config, &mut cluster, is_docker);
    network::carry_proxy(&mut config, &mut cluster);
    if !is_docker {
        machines::carry_settings(&mut config, &mut cluster);
        network::carry(&mut config, &mut cluster);
        login::carry_ssh_key(&mut config, &mut cluster);
    }
    if provider == "vsphere" {
        vsphere::carry(&mut config, &mut cluster);
    }
    let mut credential = None;
    if let Some(named) = config.get("ACM_CREDENTIALS") {
        cluster.put("credentials", named.node());
    } else if !is_docker {
        credential = Some(login::read(&mut config, provider, rehearsal));
        cluster.put(
            "credentials",
            Node::new_text(&file.origin, credential_name(&name.text)),
        );
    }
    config.finish();
    // What is missing has been reported by its Tanzu name, and must not be again by its other.
    let mut entry = cluster.entry;
    cloud.fill_with_placeholders(Topology::Standalone, &mut entry);
    entry.default_at(&["version"], &"4.21.0".into());
    Some(ManagementCluster {
        is_docker,
        cloud,
        name: name.text,
        entry: LoneEntry(entry),
        credential,
    })
}

fn carry_plain_keys(config: &mut Config, cluster: &mut Translation, provider: &str) {
    let own = match provider {
        "aws" => [AWS, SIZES].concat(),
        "azure" => [AZURE, SIZES].concat(),
        "vsphere" => VSPHERE.to_vec(),
        _ => Vec::new(),
    };
    for (key, paths, need) in COMMON.iter().chain(&own) {
        match (config.get(key), need) {
            (Some(setting), _) => paths
                .iter()
                .for_each(|path| cluster.put(path, setting.node())),
            (None, Required(what)) if provider != DOCKER => config.missing(key, what),
            (None, _) => {}
        }
    }
}

/// The ACM credential that holds the file's login.
pub fn credential_name(cluster: &str) -> String {
    format!("{cluster}-credential")
}

pub(super) fn name_key(file: &Node, finding: &mut Finding) {
    let at = |field: &&yaml::Field| Some(&field.node.origin) == finding.origin.as_ref();
    let named = finding.problem.split([' ', ',', ':']).any(|word| {
        file.get(word).is_some() || (word.contains('_') && word.to_uppercase() == word)
    });
    if let Some(field) = file.fields().iter().find(at).filter(|_| !named) {
        finding.problem = format!("{}: {}", field.key, finding.problem);
    }
}
