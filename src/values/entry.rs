//! One entry of a group: a cluster, a pool or a hosted cluster.

use serde_json::Value;

use super::{
    form::{Completed, Completion},
    install_config, keys,
    names::LONGEST_NAME,
    version,
};
use crate::{
    api::{
        credential::{PULL_SECRET_PATH, SSH_KEY_PATH},
        labels::{is_dns_label, is_dns_name},
        release::Wanted,
        templates::{TemplateSpec, Topology},
    },
    cluster::{Entry, KeptDefaults, SecretSource},
    error::{COMMAND, Origin},
    formats, platform,
    platform::Cloud,
    schema::{Review, shape::Shape},
    templates::Catalog,
    text::suggest,
    yaml::Node,
};

/// ACM deletes a cluster's namespace with the cluster, so none of these may become one.
const RESERVED: [&str; 14] = [
    "default",
    "hive",
    "hypershift",
    "kube-node-lease",
    "kube-public",
    "kube-system",
    "local-cluster",
    "multicluster-engine",
    "open-cluster-management",
    "open-cluster-management-agent",
    "open-cluster-management-agent-addon",
    "open-cluster-management-global-set",
    "open-cluster-management-hub",
    "openshift",
];

/// The keys that an entry does not get from its template's defaults.
pub(super) const NOT_INHERITED: [&str; 5] = [
    "name",
    "clusterName",
    "template",
    "version",
    "openshiftVersion",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Deployments,
    Pools,
    Hosted,
}

impl Section {
    pub(super) fn shape(self) -> Shape {
        match self {
            Self::Deployments => keys::DEPLOYMENT,
            Self::Pools => keys::POOL,
            Self::Hosted => keys::HOSTED,
        }
    }

    fn topology(self) -> Topology {
        if self == Self::Hosted {
            Topology::Hosted
        } else {
            Topology::Standalone
        }
    }
}

/// What fills in the settings that an entry leaves out.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub templates: &'a Catalog,
    pub kept: &'a KeptDefaults,
}

/// The entry, still without labels, and the labels that it states.
pub fn read(
    node: &Node,
    section: Section,
    group: &Node,
    sources: Sources,
    review: &mut Review,
) -> Option<(Entry, Option<Node>)> {
    let group_name = group.text("name")?;
    let mut node = flattened(node.clone(), review);
    let template = match node.text("template") {
        Some(name) => Some(template(
            name,
            node.origin_of("template"),
            section,
            sources.templates,
            review,
        )?),
        None => None,
    };
    if let Some(template) = template {
        fill_in(&mut node, template, section, review);
    }
    let (name, chart_name, origin) = names(&node, section, group_name, review)?;
    let version = version::read(&node, template, review);
    let cloud = cloud(&node, template, review)?;
    check_common_keys(&node, &name, review);

    let secrets = secret_source(&node, group, review);
    let version_key = if node.get("version").is_some() {
        "version"
    } else {
        "template"
    };
    let version_origin = node.origin_of(version_key).clone();
    let template = node.text("template").map(Into::into);
    let states_ranges = !node.list("networking.clusterNetwork").is_empty()
        && !node.list("networking.serviceNetwork").is_empty();
    let labels = node.remove("labels");

    // Checks go on with a stand-in, to find the other mistakes too.
    let minor = version.as_ref().map_or((4, 21), Wanted::minor);
    let kept = sources.kept.get(&name).cloned();
    let defaults = kept.or_else(|| cloud.defaults(section.topology(), minor))?;
    let completion = Completion {
        name: Node::new_text(&origin, &name),
        group,
        cloud,
        minor,
        is_okd: matches!(&version, Some(Wanted::Exact(it)) if it.pre.contains("okd")),
        defaults: &defaults,
    };
    let Completed {
        form,
        ranges,
        lines,
        hindrances,
    } = match section {
        Section::Hosted => completion.hosted(node, review)?,
        _ => completion.installed(node, section == Section::Pools, review)?,
    };
    let entry = Entry {
        name,
        chart_name,
        origin,
        form,
        cloud,
        version: version.unwrap_or(Wanted::Minor(0, 0)),
        version_origin,
        template,
        secrets,
        labels: Default::default(),
        defaults,
        lines,
        ranges,
        states_ranges,
        hindrances,
    };
    Some((entry, labels))
}

fn check_common_keys(node: &Node, name: &str, review: &mut Review) {
    let is_domain = |domain: &str| {
        let domain = domain.strip_suffix('.').unwrap_or(domain);
        is_dns_name(domain) && name.len() + domain.len() < 253
    };
    review.check(
        node,
        "baseDomain",
        is_domain,
        "Write a domain in lower case, such as example.com.",
    );
    check_public_keys(node, review);
    review.check(
        node,
        "installAttemptsLimit",
        |limit| limit != "0",
        "Allow at least one attempt.",
    );
}

/// One spelling for each setting, wherever and however the entry states it.
pub(super) fn flattened(mut node: Node, review: &mut Review) -> Node {
    review.unify(&mut node, "version", "openshiftVersion");
    for synonym in keys::LABEL_SYNONYMS {
        review.unify(&mut node, "labels", synonym);
    }
    for key in ["controlPlane", "workers"] {
        if let Some(machines) = node.get_mut(key) {
            review.unify(machines, "replicas", "count");
        }
    }
    install_config::lift(&mut node, review);
    node
}

fn template<'a>(
    name: &str,
    origin: &Origin,
    section: Section,
    templates: &'a Catalog,
    review: &mut Review,
) -> Option<&'a TemplateSpec> {
    let Some(template) = templates.get(name) else {
        let remedy = match crate::text::near_miss(name, templates.names()) {
            Some(_) => suggest(name, templates.names()),
            None => format!(
                "`{COMMAND} template list` shows those open to the namespace; `template sync` distributes more."
            ),
        };
        review.unknown_templates.push(origin.finding(
            format!("there is no template `{name}`{}", templates.place()),
            remedy,
        ));
        return None;
    };
    if template.topology != section.topology() {
        let section = if template.topology == Topology::Hosted {
            "hostedClusters"
        } else {
            "clusterDeployments or clusterPools"
        };
        review.error(
            origin,
            format!("`{name}` is a {} template", template.topology),
            format!("Move the entry to {section}."),
        );
        return None;
    }
    Some(template)
}

fn fill_in(node: &mut Node, template: &TemplateSpec, section: Section, review: &mut Review) {
    let mut defaults = Node::from_json(
        &Value::Object(template.defaults.clone()),
        node.origin_of("template"),
    );
    for own in NOT_INHERITED {
        defaults.remove(own);
    }
    section
        .shape()
        .conform(&mut defaults, "the template's defaults", review);
    let mut defaults = flattened(defaults, review);
    if node.get("platform").is_none() {
        defaults.map_at(&["platform", &template.provider]);
    }
    // A template's install-config must not turn the entry into one that is named by it.
    let named_by_config = node.get("install_config").is_some();
    node.default_to(&defaults.to_json());
    if !named_by_config && let Some(extra) = node.remove("install_config") {
        node.set(install_config::FROM_TEMPLATE, extra);
    }
}

/// Its name, the name that the chart would give it, and where the first comes from.
fn names(
    node: &Node,
    section: Section,
    group: &str,
    review: &mut Review,
) -> Option<(String, String, Origin)> {
    let chart_name = node.text("name").map(|name| format!("{name}-{group}"));
    let paths: &[&str] = match (section, node.get("install_config")) {
        (Section::Pools, _) => &[],
        (_, Some(_)) => &["clusterName", "install_config.metadata.name", "name"],
        (_, None) => &["clusterName"],
    };
    let exact = paths
        .iter()
        .find_map(|path| Some((node.text(path)?.to_owned(), *path)));
    let Some((name, path)) = exact.or_else(|| Some((chart_name.clone()?, "name"))) else {
        review.require(node, "name", "Give the entry a name.");
        return None;
    };
    let origin = node.origin_of(path).clone();
    if name.len() > LONGEST_NAME {
        let remedy =
            format!("Shorten it to {LONGEST_NAME}, or choose the whole name with `clusterName`.");
        review.error(
            &origin,
            format!("the name `{name}` has {} characters", name.len()),
            remedy,
        );
    } else if !is_dns_label(&name) {
        review.error(
            &origin,
            format!("`{name}` is not a cluster name"),
            "Use lower-case letters, digits and dashes.",
        );
    } else if RESERVED.contains(&name.as_str()) {
        review.error(
            &origin,
            format!("`{name}` is one of the hub's own namespaces"),
            "Choose another name.",
        );
    }
    Some((
        name.clone(),
        chart_name.filter(|name| is_dns_label(name)).unwrap_or(name),
        origin,
    ))
}

fn cloud(
    node: &Node,
    template: Option<&TemplateSpec>,
    review: &mut Review,
) -> Option<&'static Cloud> {
    let Some(platform) = node
        .get("platform")
        .filter(|platform| platform.is_null() || !platform.fields().is_empty())
    else {
        review.error(
            node.origin_of("platform"),
            "`platform` is missing",
            "Add one, such as `platform: {aws: {region: us-east-1}}`.",
        );
        return None;
    };
    let chosen = match platform.fields() {
        [only] => only,
        [] => return None,
        [first, second, ..] => {
            review.error(
                &second.node.origin,
                format!("`{}` and `{}` are two platforms", first.key, second.key),
                "Keep one.",
            );
            return None;
        }
    };
    if let Some(template) = template.filter(|template| template.provider != chosen.key) {
        let problem = format!(
            "the template is for {}, not {}",
            template.provider, chosen.key
        );
        review.error(
            &chosen.node.origin,
            problem,
            "Pick a template of this platform.",
        );
        return None;
    }
    for machines in ["controlPlane.platform", "workers.platform"]
        .iter()
        .filter_map(|path| node.at(path))
    {
        for other in machines
            .fields()
            .iter()
            .filter(|field| field.key != chosen.key && !field.node.is_null())
        {
            let problem = format!(
                "these machine settings are for {}, and the cluster is on {}",
                other.key, chosen.key
            );
            review.error(
                &other.node.origin,
                problem,
                format!("Put them under `{}`.", chosen.key),
            );
        }
    }
    platform::named(&chosen.key).filter(|_| !chosen.node.is_null())
}

/// An entry's own paths beat its group's credential.
fn secret_source(node: &Node, group: &Node, review: &mut Review) -> SecretSource {
    let logins = platform::CLOUDS
        .iter()
        .filter_map(|cloud| Some(cloud.standalone.as_ref()?.login.path_key));
    let keys = logins.chain([PULL_SECRET_PATH, SSH_KEY_PATH]);
    let paths: std::collections::BTreeMap<_, String> = keys
        .filter_map(|key| Some((key, node.text(key)?.into())))
        .collect();
    let owner = if node.text("credentials").is_some() || !paths.is_empty() {
        node
    } else {
        group
    };
    let Some(credential) = owner.text("credentials") else {
        return SecretSource::Store(paths);
    };
    for key in paths.keys() {
        review.error(
            node.origin_of(key),
            format!("`{key}` has no effect beside `credentials`"),
            "Keep one of the two.",
        );
    }
    let (namespace, name) = credential
        .split_once('/')
        .map_or((None, credential), |(namespace, name)| {
            (Some(namespace), name)
        });
    let origin = owner.origin_of("credentials").clone();
    if !is_dns_name(name) || !namespace.is_none_or(is_dns_label) {
        review.error(
            &origin,
            "`credentials` is not the name of a Secret",
            "Write NAME or NAMESPACE/NAME; see `credentials list`.",
        );
    }
    SecretSource::Credential {
        namespace: namespace.map(Into::into),
        name: name.into(),
        origin,
    }
}

/// Never quotes the text, which may be a private key pasted by mistake.
fn check_public_keys(node: &Node, review: &mut Review) {
    if node
        .text("sshKey")
        .is_some_and(|keys| !formats::are_public_keys(keys))
    {
        review.error(
            node.origin_of("sshKey"),
            "`sshKey` is not an SSH public key",
            "Paste the whole line of your .pub file.",
        );
    }
}
