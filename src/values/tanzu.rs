//! A Tanzu `mc.yaml`, as an entry of the values file and a credential.

use std::{cell::RefCell, collections::BTreeSet, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;

use super::{
    credential,
    credential::Draft,
    lone::LoneEntry,
    tanzu_keys::{AWS, AZURE, COMMON, Need::Required, SIZES, VSPHERE},
};
use crate::{
    api::{specs::to_json, templates::Topology},
    cluster::settings::Range,
    error::{Finding, Origin},
    platform,
    platform::Cloud,
    schema::Review,
    text::suggest,
    yaml,
    yaml::{Content, Node},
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

struct Config<'a> {
    file: &'a Node,
    environment: &'a dyn Fn(&str) -> Option<String>,
    used: RefCell<BTreeSet<String>>,
    from_environment: RefCell<BTreeSet<String>>,
}

impl Config<'_> {
    /// As in Tanzu, the environment beats the file, even with an empty value.
    fn get(&self, key: &str) -> Option<Node> {
        self.used.borrow_mut().insert(key.into());
        let Some(value) = (self.environment)(key) else {
            return self
                .file
                .at(key)
                .filter(|node| node.as_text() != Some(""))
                .cloned();
        };
        let hidden = may_be_credential(key, &value);
        self.from_environment
            .borrow_mut()
            .insert(format!("{key}={}", if hidden { "***" } else { &value }));
        (!value.is_empty()).then(|| Node::new_text(&Origin::whole(format!("${key}")), value))
    }

    fn text(&self, key: &str) -> Option<(String, Origin)> {
        let node = self.get(key)?;
        Some((node.as_text()?.into(), node.origin))
    }

    fn missing(&self, key: &str, what: &str, review: &mut Review) {
        review.error(
            &self.file.origin,
            format!("{key} is missing"),
            format!("Set it to {what}, in the file or the environment."),
        );
    }

    /// A value that may be written as `<encoded:BASE64>`.
    fn secret(&self, key: &str, review: &mut Review) -> Option<(String, Origin)> {
        let (text, origin) = self.text(key)?;
        let Some(encoded) = text
            .strip_prefix("<encoded:")
            .and_then(|rest| rest.strip_suffix('>'))
        else {
            return Some((text, origin));
        };
        Some((decoded(key, encoded, &origin, review), origin))
    }

    fn file_text(&self, key: &str, review: &mut Review) -> Option<(String, Origin)> {
        let (path, origin) = self.text(key)?;
        // The value is not quoted: it may be the secret itself, where a path should be.
        let unreadable = |_| {
            review.error(
                &origin,
                format!("the file that {key} names cannot be read"),
                "Check the path.",
            )
        };
        Some((
            yaml::read_text(Path::new(&path))
                .map_err(unreadable)
                .unwrap_or_default(),
            origin,
        ))
    }
}

/// Whether a value from the environment must not be echoed. A key for a path or a name may hold the
/// thing itself.
fn may_be_credential(key: &str, value: &str) -> bool {
    if key.ends_with("_FILE") {
        return !value.is_empty() && !Path::new(value).exists();
    }
    let is_secret_key = ["SECRET", "PASSWORD", "ACCESS_KEY", "TOKEN", "_B64"]
        .iter()
        .any(|word| key.contains(word));
    is_secret_key
        || value.contains(['@', '\n', '{'])
        || value.starts_with("<encoded:")
        || crate::redact::foreign(value) != value
}

fn decoded(key: &str, encoded: &str, origin: &Origin, review: &mut Review) -> String {
    let text = BASE64_STANDARD
        .decode(encoded.trim())
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    text.unwrap_or_else(|| {
        review.error(
            origin,
            format!("{key} is not valid base64"),
            "Encode the value again.",
        );
        String::new()
    })
}

/// `rehearsal` is whether the hub will be one that needs no credentials.
pub(super) fn read(
    file: &Node,
    environment: &dyn Fn(&str) -> Option<String>,
    rehearsal: bool,
    review: &mut Review,
) -> Option<ManagementCluster> {
    let config = Config {
        file,
        environment,
        used: RefCell::default(),
        from_environment: RefCell::default(),
    };
    review.repeated_keys(file.fields());
    let Some((provider, origin)) = config.text(PROVIDER) else {
        config.missing(PROVIDER, "aws, azure, vsphere or docker", review);
        return None;
    };
    let provider = provider.split(':').next().unwrap_or_default();
    let (cloud, mappings) = match provider {
        "aws" => ("aws", [AWS, SIZES].concat()),
        "azure" => ("azure", [AZURE, SIZES].concat()),
        "vsphere" => ("vsphere", VSPHERE.to_vec()),
        DOCKER => ("aws", Vec::new()),
        other => {
            review.error(
                &origin,
                format!("{PROVIDER} cannot be `{other}`"),
                suggest(other, ["aws", "azure", "vsphere", DOCKER]),
            );
            return None;
        }
    };
    let (cloud, is_docker) = (platform::named(cloud)?, provider == DOCKER);
    let mut entry = Node::map(&file.origin, []);
    for (key, paths, need) in COMMON.iter().chain(&mappings) {
        match (config.get(key), need) {
            (Some(value), _) => paths
                .iter()
                .for_each(|path| put(&mut entry, path, cloud, value.clone())),
            (None, Required(what)) if !is_docker => config.missing(key, what, review),
            (None, _) => {}
        }
    }
    // The same command must find the same cluster again, so the default has no timestamp as Tanzu's
    // does.
    let (name, origin) = config
        .text("CLUSTER_NAME")
        .unwrap_or((format!("tkg-mgmt-{provider}"), file.origin.clone()));
    entry.set("clusterName", Node::new_text(&origin, &name));
    plan(&config, &mut entry, is_docker, review);
    if !is_docker {
        network(&config, &mut entry, cloud, review);
    }
    let named = config.get("ACM_CREDENTIALS");
    let credential = (named.is_none() && !is_docker)
        .then(|| login(&config, &mut entry, provider, rehearsal, review));
    let reference = named.or(credential
        .as_ref()
        .map(|_| Node::new_text(&file.origin, credential_name(&name))));
    reference
        .into_iter()
        .for_each(|reference| entry.set("credentials", reference));
    // What is missing has been reported by its Tanzu name, and must not be again by its other.
    cloud.fill_with_placeholders(Topology::Standalone, &mut entry);
    entry.default_at(&["version"], &"4.21.0".into());
    report(&config, review);
    Some(ManagementCluster {
        is_docker,
        cloud,
        name,
        entry: LoneEntry(entry),
        credential,
    })
}

/// The ACM credential that holds the file's login.
pub fn credential_name(cluster: &str) -> String {
    format!("{cluster}-credential")
}

/// In `path`, `*` stands for the platform.
fn put(entry: &mut Node, path: &str, cloud: &Cloud, value: Node) {
    let keys = path
        .split('.')
        .map(|key| if key == "*" { cloud.name } else { key })
        .collect_vec();
    if let Some((last, parents)) = keys.split_last() {
        entry.map_at(parents).set(last, value);
    }
}

fn plan(config: &Config, entry: &mut Node, is_docker: bool, review: &mut Review) {
    let nodes = match config.text("CLUSTER_PLAN") {
        Some((plan, _)) if plan == "prod" => 3,
        Some((plan, _)) if plan == "dev" => 1,
        None if is_docker => 1,
        None => return config.missing("CLUSTER_PLAN", "dev or prod", review),
        Some((other, origin)) => {
            return review.error(
                &origin,
                format!("CLUSTER_PLAN cannot be `{other}`"),
                "Choose dev or prod.",
            );
        }
    };
    let per_zone = (0..3)
        .filter_map(|zone| {
            config
                .text(&format!("WORKER_MACHINE_COUNT_{zone}"))?
                .0
                .parse::<u16>()
                .ok()
        })
        .collect_vec();
    let workers = if per_zone.len() == 3 {
        per_zone.into_iter().map(u32::from).sum()
    } else {
        nodes
    };
    entry.default_at(&["controlPlane", "replicas"], &nodes.into());
    entry.default_at(&["workers", "replicas"], &workers.into());
}

fn network(config: &Config, entry: &mut Node, cloud: &Cloud, review: &mut Review) {
    let list = |items: Vec<Node>| {
        Some(Node {
            origin: items.first()?.origin.clone(),
            content: Content::List(items),
        })
    };
    let machines = format!(
        "{}_CIDR",
        match cloud.name {
            "aws" => "AWS_VPC",
            "azure" => "AZURE_VNET",
            _ => "VSPHERE_MACHINE",
        }
    );
    for (key, path) in [
        ("CLUSTER_CIDR", "clusterNetwork"),
        ("SERVICE_CIDR", "serviceNetwork"),
        (&machines, "machineNetwork"),
    ] {
        let Some((ranges, origin)) = config.text(key) else {
            continue;
        };
        let item = |range| network_item(path, range);
        entry.map_at(&["networking"]).set(
            path,
            Node::from_json(
                &ranges.split(',').map(str::trim).map(item).collect(),
                &origin,
            ),
        );
    }
    let numbered = |keys: &[&str]| {
        let keys = keys.iter().cartesian_product(["", "_1", "_2"]);
        list(
            keys.filter_map(|(key, suffix)| config.get(&format!("{key}{suffix}")))
                .collect(),
        )
    };
    let private = match cloud.name {
        "aws" => {
            for path in ["controlPlane.platform.*.zones", "workers.platform.*.zones"] {
                numbered(&["AWS_NODE_AZ"])
                    .into_iter()
                    .for_each(|zones| put(entry, path, cloud, zones));
            }
            let subnets = numbered(&["AWS_PRIVATE_SUBNET_ID", "AWS_PUBLIC_SUBNET_ID"]);
            subnets
                .into_iter()
                .for_each(|subnets| put(entry, "platform.*.subnets", cloud, subnets));
            config.get("AWS_LOAD_BALANCER_SCHEME_INTERNAL")
        }
        "azure" => {
            if let Some((key, origin)) = config.text("AZURE_SSH_PUBLIC_KEY_B64") {
                entry.set(
                    "sshKey",
                    Node::new_text(
                        &origin,
                        decoded("AZURE_SSH_PUBLIC_KEY_B64", &key, &origin, review),
                    ),
                );
            }
            config.get("AZURE_ENABLE_PRIVATE_CLUSTER")
        }
        _ => None,
    };
    if let Some(private) = private.filter(|private| private.as_flag() == Some(true)) {
        entry.set("publish", Node::new_text(&private.origin, "Internal"));
    }
}

/// One range, as the list `networking.<list>` spells it.
fn network_item(list: &str, range: &str) -> serde_json::Value {
    let host_prefix = match list {
        "serviceNetwork" => return range.into(),
        "machineNetwork" => None,
        _ if range.contains(':') => Some(64),
        _ => Some(23),
    };
    to_json(&Range {
        cidr: Some(range.into()),
        host_prefix,
        ..Range::default()
    })
}

fn login(
    config: &Config,
    entry: &mut Node,
    provider: &str,
    rehearsal: bool,
    review: &mut Review,
) -> Draft {
    let mut draft = Draft::default();
    let required = |key: &str, review: &mut Review| {
        let is_file = key.ends_with("_FILE");
        let value = if is_file {
            config.file_text(key, review)
        } else {
            config.secret(key, review)
        };
        if value.is_none() && !rehearsal {
            let what = if is_file {
                "the path of that file"
            } else {
                "its value"
            };
            config.missing(
                key,
                &format!("{what} (or name an ACM credential in ACM_CREDENTIALS)"),
                review,
            );
        }
        value
    };
    let keys: &[_] = match provider {
        "aws" => &[
            ("AWS_ACCESS_KEY_ID", "aws_access_key_id"),
            ("AWS_SECRET_ACCESS_KEY", "aws_secret_access_key"),
        ],
        "vsphere" => &[
            ("VSPHERE_USERNAME", "username"),
            ("VSPHERE_PASSWORD", "password"),
            ("VSPHERE_CA_FILE", "cacertificate"),
        ],
        _ => {
            let keys = [
                ("SUBSCRIPTION_ID", "subscriptionId"),
                ("TENANT_ID", "tenantId"),
                ("CLIENT_ID", "clientId"),
                ("CLIENT_SECRET", "clientSecret"),
            ];
            let fields = keys
                .map(|(key, field)| Some((field, required(&format!("AZURE_{key}"), review)?.0)));
            if let Some(principal) = fields.into_iter().collect::<Option<serde_json::Value>>() {
                draft.set(
                    "osServicePrincipal.json",
                    &principal.to_string(),
                    &config.file.origin,
                );
            }
            &[]
        }
    };
    for (key, name) in keys
        .iter()
        .chain(&[("PULL_SECRET_FILE", credential::PULL_SECRET)])
    {
        required(key, review)
            .into_iter()
            .for_each(|(value, origin)| draft.set(name, &value, &origin));
    }
    if let Some((key, origin)) = config.file_text("SSH_PUBLIC_KEY_FILE", review) {
        entry.set("sshKey", Node::new_text(&origin, key.trim()));
    }
    config
        .file_text("SSH_PRIVATE_KEY_FILE", review)
        .into_iter()
        .for_each(|(key, origin)| draft.set(credential::PRIVATE_KEY, &key, &origin));
    review.errors.extend(draft.check());
    draft
}

fn report(config: &Config, review: &mut Review) {
    for setting in config.from_environment.borrow().iter() {
        review
            .notices
            .push(Finding::new(format!("from the environment: {setting}"), ""));
    }
    let used = config.used.borrow();
    let unused = config
        .file
        .fields()
        .iter()
        .filter(|field| !used.contains(&field.key) && config.file.text(&field.key).is_some());
    let unused = unused.map(|field| &field.key).join(", ");
    if !unused.is_empty() {
        review.notice(
            &config.file.origin.at(0),
            format!("these keys have no counterpart here, and no effect: {unused}"),
            "",
        );
    }
}

pub(super) fn name_key(file: &Node, finding: &mut Finding) {
    let at = |field: &&yaml::Field| Some(&field.node.origin) == finding.origin.as_ref();
    let named = finding
        .problem
        .split(' ')
        .any(|word| word.contains('_') && word.to_uppercase() == word);
    if let Some(field) = file.fields().iter().find(at).filter(|_| !named) {
        finding.problem = format!("{}: {}", field.key, finding.problem);
    }
}
