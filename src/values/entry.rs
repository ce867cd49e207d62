//! One entry of a group: a cluster, a pool or a hosted cluster.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{hosted, install_config, keys, network};
use crate::{
    api::{
        labels::{is_dns_label, is_dns_name},
        release::Wanted,
        templates::{TemplateSpec, Topology},
    },
    cluster::{Entry, Form, Pool, SecretSource},
    error::{COMMAND, Origin},
    platform::{
        Cloud, {self},
    },
    schema::{Review, shape::Shape},
    templates::Catalog,
    text::suggest,
    yaml::Node,
};

/// The installer's limit.
const LONGEST_NAME: usize = 54;
/// ACM deletes a cluster's namespace with the cluster, so none of these may become one.
const RESERVED: [&str; 9] = [
    "default",
    "hive",
    "kube-node-lease",
    "kube-public",
    "kube-system",
    "local-cluster",
    "multicluster-engine",
    "open-cluster-management",
    "openshift",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Deployments,
    Pools,
    Hosted,
}

impl Section {
    fn shape(self) -> Shape {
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

/// The entry, still without labels, and the settings that did not go into its config.
pub fn read(
    node: &Node,
    section: Section,
    group: &Node,
    templates: &Catalog,
    review: &mut Review,
) -> Option<(Entry, Node)> {
    let group_name = group.text("name")?;
    let mut node = flattened(node.clone(), review);
    let template = match node.text("template") {
        Some(name) => Some(template(
            name,
            node.origin_of("template"),
            section,
            templates,
            review,
        )?),
        None => None,
    };
    if let Some(template) = template {
        fill_in(&mut node, template, section, review);
    }
    let (name, chart_name, name_origin) = names(&node, section, group_name, review)?;
    let version = version(&node, template, review);
    let cloud = cloud(&node, template, review)?;
    // Checks go on with a stand-in, to find the other mistakes too.
    let minor = version.as_ref().map(Wanted::minor);
    let version_origin = node
        .origin_of(if node.get("version").is_some() {
            "version"
        } else {
            "template"
        })
        .clone();
    let domain = |domain: &str| {
        is_dns_name(&format!("a.{}", domain.trim_end_matches('.')))
            && name.len() + domain.len() < 253
    };
    review.check(
        &node,
        "baseDomain",
        domain,
        "Write a domain in lower case, such as example.com.",
    );
    check_public_keys(&node, review);
    let secrets = secret_source(&node, group, review);
    let states_ranges = ["networking.clusterNetwork", "networking.serviceNetwork"]
        .iter()
        .all(|path| !node.list(path).is_empty());
    let install_attempts = node.number("installAttemptsLimit").unwrap_or(1);
    review.check(
        &node,
        "installAttemptsLimit",
        |limit| limit != "0",
        "Allow at least one attempt.",
    );
    let form = match section {
        Section::Deployments => Form::Deployment { install_attempts },
        Section::Pools => Form::Pool(pool(&node, cloud, group_name, install_attempts, review)),
        Section::Hosted => Form::Hosted,
    };
    let name_node = Node::new_text(&name_origin, &name);
    let config = match section {
        Section::Hosted => hosted::assemble(node.clone(), name_node, cloud, group, minor, review)?,
        _ => install_config::assemble(
            &mut node,
            name_node,
            cloud,
            section == Section::Pools,
            review,
        )?,
    };
    let ranges = network::check(&config, section.topology(), minor, review);
    let entry = Entry {
        name,
        chart_name,
        origin: name_origin,
        form,
        cloud,
        version: version.unwrap_or(Wanted::Minor(0, 0)),
        version_origin,
        template: node.text("template").map(Into::into),
        secrets,
        labels: Default::default(),
        config,
        ranges,
        states_ranges,
    };
    Some((entry, node))
}

/// One spelling for each setting, wherever and however the entry states it.
fn flattened(mut node: Node, review: &mut Review) -> Node {
    review.unify(&mut node, "version", "openshiftVersion");
    keys::LABEL_SYNONYMS
        .iter()
        .for_each(|synonym| review.unify(&mut node, "labels", synonym));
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
    for own in [
        "name",
        "clusterName",
        "template",
        "version",
        "openshiftVersion",
    ] {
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

fn version(node: &Node, template: Option<&TemplateSpec>, review: &mut Review) -> Option<Wanted> {
    let mut parse = |text: &str, path| {
        let parsed = text.parse::<Wanted>();
        parsed
            .map_err(|problem| {
                review.error(node.origin_of(path), problem, "Write all three numbers.")
            })
            .ok()
    };
    let of_template = template.and_then(|template| parse(&template.version, "template"));
    let Some(text) = node.text("version") else {
        if template.is_none() && node.get("version").is_none_or(|stated| !stated.is_null()) {
            review.error(
                &node.origin,
                "`openshiftVersion` is missing",
                "State one, such as 4.20.1, or name a `template`.",
            );
        }
        return of_template;
    };
    let origin = node.origin_of("version");
    match (parse(text, "version")?, of_template) {
        (Wanted::Minor(..), _) => {
            review.error(
                origin,
                format!("the version {text} has no patch number"),
                format!("Write all three numbers, such as {text}.1."),
            );
            None
        }
        (Wanted::Exact(stated), Some(of_template))
            if of_template.minor() != (stated.major, stated.minor) =>
        {
            review.error(
                origin,
                format!("{stated} is outside the template's version, {of_template}"),
                "Change one of the two.",
            );
            None
        }
        (stated, _) => Some(stated),
    }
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
    let keys = logins.chain([keys::PULL_SECRET_PATH, keys::SSH_KEY_PATH]);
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

fn pool(
    node: &Node,
    cloud: &Cloud,
    group: &str,
    install_attempts: u32,
    review: &mut Review,
) -> Pool {
    let mut claims = Vec::new();
    for item in node.list("clusters") {
        let claim = format!(
            "{}-{group}",
            item.as_text().unwrap_or_default().to_lowercase()
        );
        if !is_dns_label(&claim) {
            review.error(
                &item.origin,
                format!("`{claim}` is not a claim name"),
                "Use at most 63 letters, digits and dashes.",
            );
        }
        claims.push((claim, item.origin.clone()));
    }
    claims.sort();
    let inventory: Vec<String> = node
        .list("inventory")
        .iter()
        .filter_map(|item| Some(item.as_text()?.into()))
        .collect();
    if cloud
        .standalone
        .as_ref()
        .is_some_and(|standalone| standalone.pools_need_inventory)
    {
        review.require(
            node,
            "inventory",
            "Each cluster needs its own name and addresses: list a ClusterDeploymentCustomization for each.",
        );
    }
    let size = node.number("size");
    let at_most =
        |limit: u32| move |text: &str| text.parse().is_ok_and(|number: u32| number <= limit);
    review.check(
        node,
        "runningCount",
        at_most(size.unwrap_or(u32::MAX)),
        "It counts spares, so it cannot exceed `size`.",
    );
    let room = |text: &str| text.parse().is_ok_and(|most: usize| most >= claims.len());
    review.check(
        node,
        "maxSize",
        room,
        "It counts claimed clusters too, so it cannot be less than the claims.",
    );
    review.check(
        node,
        "maxConcurrent",
        |most| most != "0",
        "With 0 the pool would never build a cluster.",
    );
    let [mut running_count, max_size, max_concurrent] =
        ["runningCount", "maxSize", "maxConcurrent"].map(|key| node.number(key));
    if cloud
        .standalone
        .as_ref()
        .is_some_and(|standalone| !standalone.hibernates)
    {
        review.check(
            node,
            "runningCount",
            |_| running_count == size,
            "Nothing hibernates on this platform, so it must equal `size`.",
        );
        running_count = size;
    }
    Pool {
        size,
        running_count,
        max_size,
        max_concurrent,
        install_attempts,
        inventory,
        claims,
    }
}

/// Never quotes the text, which may be a private key pasted by mistake.
fn check_public_keys(node: &Node, review: &mut Review) {
    if node
        .text("sshKey")
        .is_some_and(|keys| !are_public_keys(keys))
    {
        review.error(
            node.origin_of("sshKey"),
            "`sshKey` is not an SSH public key",
            "Paste the whole line of your .pub file.",
        );
    }
}

pub fn are_public_keys(text: &str) -> bool {
    let is_key = |line: &str| {
        let mut words = line.split_whitespace();
        let (algorithm, blob) = (words.next()?, BASE64_STANDARD.decode(words.next()?).ok()?);
        // The blob is a row of length-prefixed fields, of which the first names the algorithm again.
        let (mut rest, mut fields) = (blob.as_slice(), Vec::new());
        while let Some((length, tail)) = rest.split_first_chunk() {
            let (field, tail) = tail.split_at_checked(u32::from_be_bytes(*length) as usize)?;
            fields.push(field);
            rest = tail;
        }
        (rest.is_empty() && fields.len() > 1 && fields[0] == algorithm.as_bytes()).then_some(())
    };
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .all(|line| is_key(line).is_some())
}
