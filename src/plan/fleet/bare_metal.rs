//! A cluster on bare metal, held against the hub. SiteConfig lets nothing of its spec change while
//! it installs, and then little more than its hosts.

use serde_json::Value;

use super::{
    build::{Build, carry},
    remarks::Remarks,
};
use crate::{
    api::{
        Object, contradiction, includes, kinds, siteconfig, siteconfig::ClusterInstance, swap_at,
    },
    cluster::{
        BareMetal, Host,
        objects::{Blueprint, SecretRole},
    },
    plan::effect::Consequence,
    platform::bare_metal::MASTER,
};

/// What the entry's digests stand for, what a credential lends, and what the hub decides.
const KEPT: [&str; 16] = [
    "baseDomain",
    "clusterName",
    "clusterType",
    "cpuArchitecture",
    "machineNetwork",
    "clusterNetwork",
    "serviceNetwork",
    "networkType",
    "apiVIPs",
    "ingressVIPs",
    "proxy",
    "sshPublicKey",
    "installConfigOverrides",
    "pullSecretRef",
    "clusterImageSetNameRef",
    "extraManifestsRefs",
];
/// What a patch may change later.
const FREE: [&str; 5] = [
    "extraLabels",
    "extraAnnotations",
    "pruneManifests",
    "holdInstallation",
    "nodes",
];

pub(super) fn objects(
    build: &Build,
    blueprint: &Blueprint,
    site: &BareMetal,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let view = build
        .hub()
        .get::<ClusterInstance>(&build.id.namespace, &build.id.name);
    let fresh = blueprint.bare_metal(site, templates_namespace(build, view));
    let (mut instance, mut objects) = (fresh.instance, vec![fresh.namespace]);
    objects.extend(build.secrets(fresh.secrets, remarks));
    let is_as_installed = build.hold_settings(
        &mut instance,
        &site.fixed_settings(),
        view.is_some(),
        remarks,
    );
    if let (Some(view), Some(live)) = (view, build.on_hub(&instance.id)) {
        let has_manifests = |it: &Value| it["spec"].get("extraManifestsRefs").is_some();
        let is_past = !has_manifests(&instance.body) && view.is_installed();
        if has_manifests(&instance.body) != has_manifests(&live) && !is_past && !build.is_adopted()
        {
            build.report_frozen("installManifests", remarks);
        }
        build.hold_input(
            &mut objects,
            &SecretRole::InstallManifests.name(build.entry),
            "installManifests",
            remarks,
        );
        if instance.body["spec"]["cpuArchitecture"] != live["spec"]["cpuArchitecture"]
            && !build.is_adopted()
        {
            build.report_frozen("controlPlane", remarks);
        }
        for field in KEPT {
            carry(&mut instance, &live, field);
        }
        let is_free = |field: &str| KEPT.contains(&field) || FREE.contains(&field);
        build.freeze_the_rest(
            &mut instance,
            &live,
            |field| is_free(field) || !is_as_installed,
            remarks,
        );
        build.kept_since_adoption(&mut instance, &Value::Null);
        hold_hosts(build, site, view, &mut instance, &live, remarks);
    }
    objects.extend([instance, fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}

/// That of the templates that it has, or else of the hub's.
fn templates_namespace<'a>(
    build: &Build<'a, '_>,
    instance: Option<&'a ClusterInstance>,
) -> &'a str {
    let own = instance
        .and_then(|it| it.spec.template_refs.first())
        .map(|it| it.namespace.as_str());
    let of_hub = || {
        Some(
            build
                .hub()
                .namesakes(kinds::CONFIG_MAP, siteconfig::CLUSTER_TEMPLATES)
                .first()?
                .meta
                .namespace
                .as_str(),
        )
    };
    own.or_else(of_hub).unwrap_or(siteconfig::USUAL_NAMESPACE)
}

/// The hosts that it has stay as they are and in their order, and new workers follow them.
fn hold_hosts(
    build: &Build,
    site: &BareMetal,
    view: &ClusterInstance,
    instance: &mut Object,
    live: &Value,
    remarks: &mut Remarks,
) {
    let nodes = |it: &Value| it["spec"]["nodes"].as_array().cloned().unwrap_or_default();
    let mut stated: Vec<(&Host, Value)> = site.hosts.iter().zip(nodes(&instance.body)).collect();
    let (name, mut held) = (&build.entry.name, Vec::new());
    for node in nodes(live) {
        let host_name = node["hostName"].as_str().unwrap_or_default();
        let Some(index) = stated.iter().position(|(host, _)| host.name == host_name) else {
            remarks.errors.push(build.entry.origin_of("platform").finding(
                format!("{name} has the host {host_name}, which the entry does not list"),
                "Put it back. To remove a worker, scale the ClusterInstance in as ACM's manual says, and drop its line then.",
            ));
            continue;
        };
        let (host, wanted) = stated.remove(index);
        let drops_something = ["rootDeviceHints", "nodeNetwork"]
            .iter()
            .any(|key| !includes(&wanted[key], &node[key]));
        let differs = match build.is_adopted() {
            true => contradicts(&node, wanted.clone()),
            false => !includes(&node, &wanted) || drops_something,
        };
        if differs {
            remarks.errors.push(host.origin.finding(
                format!("the host {host_name} of {name} differs from what it was installed with, and cannot change"),
                "Put it back. If its install cannot end as it is, delete the cluster, and apply again.",
            ));
        }
        held.push(if build.is_adopted() { node } else { wanted });
    }
    for (host, _) in &stated {
        let (problem, remedy) = match (host.role, view.is_installed()) {
            (MASTER, _) => (
                "cannot get another master",
                "Make the host a worker, or create a new cluster.",
            ),
            (_, false) => (
                "cannot get another host until it is installed",
                "Apply this again once it is ready.",
            ),
            _ => continue,
        };
        remarks
            .errors
            .push(host.origin.finding(format!("{name} {problem}"), remedy));
    }
    if !stated.is_empty() {
        let added =
            Consequence::AddHosts(stated.iter().map(|(host, _)| host.name.clone()).collect());
        remarks.effects.push(
            build
                .effect(added)
                .gaining(stated.len().try_into().unwrap_or(i64::MAX)),
        );
    }
    held.extend(stated.into_iter().map(|(_, node)| node));
    instance.set(&["spec", "nodes"], held);
}

/// Another tool names a host's Secret and templates, and spells its MAC addresses, in its own way.
fn contradicts(node: &Value, mut wanted: Value) -> bool {
    for theirs in [
        "/bmcCredentialsName",
        "/templateRefs",
        "/nodeNetwork/interfaces",
    ] {
        swap_at(&mut wanted, theirs, None);
    }
    let mut node = node.clone();
    if let Some(Value::String(address)) = node.get_mut("bootMACAddress") {
        address.make_ascii_lowercase();
    }
    contradiction(&node, &wanted).is_some()
}
