//! One entry of a group: a cluster, a pool or a hosted cluster.

use super::{
    bare_metal,
    form::{Completed, Completion},
    inherited,
    inherited::Sources,
    install_manifests, machine_pools,
    names::LONGEST_NAME,
    patches, secrets,
    section::{Section, flattened},
    typed, version,
};
use crate::{
    api::{
        duration::Span,
        labels::{is_dns_label, is_dns_name},
        release::Wanted,
        templates::TemplateSpec,
    },
    cluster::{Entry, as_built::NETWORKING},
    error::Origin,
    formats, platform,
    platform::Cloud,
    schema::Review,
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
    let own_patches = node.get("patches").map(|it| {
        it.fields()
            .iter()
            .map(|field| field.key.clone())
            .collect::<Vec<_>>()
    });
    let template = inherited::fill_in(&mut node, section, sources, review)?;
    let (name, chart_name, origin) = names(&node, section, group_name, review)?;
    let version = version::read(&node, template, review);
    let cloud = cloud(&node, template, review)?;
    check_common_keys(&node, &name, review);

    if cloud.is_bare_metal() {
        bare_metal::refuse_what_it_lacks(&node, section, review);
    }
    let secrets = secrets::source(&node, group, review);
    let patches = patches::read(
        &node,
        own_patches.as_deref().unwrap_or_default(),
        (section, cloud),
        group,
        review,
    );
    let manifests = install_manifests::read(&node, (section, cloud), sources.files, review);
    let signing_key = install_manifests::signing_key(&mut node, section, cloud, review);
    let release_image = version::image(&node, version.as_ref(), review);
    let hibernate_after = hibernate_after(&node, cloud, review);
    let protected = node.flag("protected");
    let workers = machine_pools::take_workers(&mut node, section, cloud, review);
    let own_lines = typed::OWN_KEYS.map(|key| node.get(key).map(|it| it.origin.clone()));
    let version_key = if node.get("version").is_some() {
        "version"
    } else {
        "template"
    };
    let version_origin = node.origin_of(version_key).clone();
    let template = node.text("template").map(Into::into);
    let is_stated = |key: &&str| node.at("networking").is_some_and(|it| it.has(key));
    let stated_networking = NETWORKING.into_iter().filter(is_stated).collect();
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
        manifests: &manifests,
    };
    let Completed {
        form,
        ranges,
        mut lines,
        hindrances,
        machine_pools,
        worker_count,
    } = match section {
        Section::Hosted => completion.hosted(node, review)?,
        Section::Deployments if cloud.is_bare_metal() => completion.bare_metal(node, review)?,
        _ => completion.installed(node, section == Section::Pools, review)?,
    };
    for (key, origin) in typed::OWN_KEYS.into_iter().zip(own_lines) {
        origin.inspect(|origin| lines.note(key, origin));
    }
    let mut entry = Entry {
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
        stated_networking,
        hindrances,
        workers: workers.counting(worker_count),
        machine_pools,
        manifests,
        signing_key,
        release_image,
        hibernate_after,
        protected,
        patches,
    };
    machine_pools::check_workers_have_a_pool(&entry, review);
    version::check_reaches_its_mirror(&mut entry);
    Some((entry, labels))
}

fn hibernate_after(node: &Node, cloud: &Cloud, review: &mut Review) -> Option<Span> {
    if cloud.standalone.as_ref().is_some_and(|it| !it.hibernates) {
        let remedy =
            "Hive cannot stop machines on this platform. To override a default, write \"\".";
        review.forbid(node, "hibernateAfter", remedy);
    }
    typed::span(node, "hibernateAfter", review)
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

/// Its name, the name that the chart would give it, and where the first comes from.
fn names(
    node: &Node,
    section: Section,
    group: &str,
    review: &mut Review,
) -> Option<(String, String, Origin)> {
    let chart_name = node.text("name").map(|name| format!("{name}-{group}"));
    let paths: &[&str] = match (section, node.get("install_config")) {
        (Section::Pools, _) => &["poolName"],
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
        let key = if section == Section::Pools {
            "poolName"
        } else {
            "clusterName"
        };
        let remedy =
            format!("Shorten it to {LONGEST_NAME}, or choose the whole name with `{key}`.");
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
    let named = node
        .at("machinePools")
        .map_or(&[][..], Node::fields)
        .iter()
        .map(|pool| &pool.node);
    let pools = named.chain(
        ["controlPlane", "workers"]
            .iter()
            .filter_map(|key| node.at(key)),
    );
    for machines in pools.filter_map(|pool| pool.at("platform")) {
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
