//! The older, shorter way to describe one vCenter with one failure domain.

use itertools::Itertools;

use crate::{
    platform::virtual_ips,
    schema::Review,
    yaml::{Content, Node},
};

const OF_VCENTER: [&str; 3] = ["vCenter", "username", "password"];
const OF_DOMAIN: [&str; 6] = [
    "datacenter",
    "cluster",
    "defaultDatastore",
    "network",
    "folder",
    "resourcePool",
];
const REMEDY: &str = "State it, or describe the site with `vcenters` and `failureDomains`.";

/// Rewrites it as `vcenters` and `failureDomains`, either of which may be stated instead.
pub fn complete(platform: &mut Node, review: &mut Review) {
    virtual_ips::unify(platform, review);
    let origin = platform.origin.clone();
    let keys = OF_VCENTER.into_iter().chain(OF_DOMAIN);
    let flat = Node::map(
        &origin,
        keys.filter_map(|key| Some((key, platform.remove(key)?))),
    );
    let (has_vcenters, has_domains) = (platform.has("vcenters"), platform.has("failureDomains"));
    for key in flat.fields().iter().map(|field| field.key.as_str()) {
        let has_no_effect = match key {
            "datacenter" => has_vcenters && has_domains,
            _ if OF_VCENTER.contains(&key) => has_vcenters,
            _ => has_domains,
        };
        if has_no_effect && flat.has(key) {
            let problem = format!("`{key}` has no effect beside `vcenters` and `failureDomains`");
            review.notice(flat.origin_of(key), problem, "Use one of the two forms.");
        }
    }
    if !has_vcenters {
        review.require(&flat, "vCenter", REMEDY);
    }
    let server = platform
        .column("vcenters", "server")
        .next()
        .or(flat.at("vCenter"));
    let server = server.cloned().unwrap_or_else(|| unstated(&flat));
    if !has_domains {
        review.require_all(&flat, &OF_DOMAIN[..4], REMEDY);
        platform.set(
            "failureDomains",
            Node::list_of(domain(&flat, server.clone())),
        );
    }
    if !has_vcenters {
        let vcenter = vcenter(platform, &flat, server);
        platform.set("vcenters", Node::list_of(vcenter));
    }
}

/// Stands in for a value that is reported as missing, so that its other checks pass.
fn unstated(flat: &Node) -> Node {
    Node::new_text(&flat.origin, "unstated")
}

fn domain(flat: &Node, server: Node) -> Node {
    let required = |key| {
        flat.at(key)
            .filter(|_| flat.has(key))
            .cloned()
            .unwrap_or_else(|| unstated(flat))
    };
    let datacenter = required("datacenter");
    let path = |key, folder| {
        let name = required(key);
        let whole = whole_path(
            datacenter.as_text().unwrap_or_default(),
            folder,
            name.as_text().unwrap_or_default(),
        );
        Node::new_text(&name.origin, whole)
    };
    let topology = [
        ("computeCluster", path("cluster", "host")),
        ("datastore", path("defaultDatastore", "datastore")),
        ("networks", Node::list_of(required("network"))),
        ("datacenter", datacenter.clone()),
    ];
    let optional = ["folder", "resourcePool"]
        .into_iter()
        .filter_map(|key| Some((key, flat.at(key)?.clone())));
    let topology = Node::map(&flat.origin, topology.into_iter().chain(optional));
    let names =
        ["name", "region", "zone"].map(|key| (key, Node::new_text(&flat.origin, "default")));
    Node::map(
        &flat.origin,
        names
            .into_iter()
            .chain([("server", server), ("topology", topology)]),
    )
}

/// The one vCenter, which the failure domains get too where they name none.
fn vcenter(platform: &mut Node, flat: &Node, server: Node) -> Node {
    let datacenter = flat.at("datacenter").filter(|_| flat.has("datacenter"));
    for domain in platform
        .get_mut("failureDomains")
        .map_or(&mut [][..], Node::items_mut)
    {
        if !domain.has("server") {
            domain.set("server", server.clone());
        }
        if let Some(datacenter) = datacenter.filter(|_| !domain.has("topology.datacenter")) {
            domain
                .map_at(&["topology"])
                .set("datacenter", datacenter.clone());
        }
    }
    let all = datacenter
        .into_iter()
        .chain(platform.column("failureDomains", "topology.datacenter"));
    let datacenters = Node {
        origin: flat.origin.clone(),
        content: Content::List(all.unique_by(|it| it.as_text()).cloned().collect()),
    };
    let user = flat.at("username").filter(|_| flat.has("username"));
    let login = [("user", user), ("password", flat.at("password"))];
    let login = login
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?.clone())));
    Node::map(
        &flat.origin,
        login.chain([("server", server), ("datacenters", datacenters)]),
    )
}

/// The installer takes a bare name for one directly in that folder of the datacenter.
pub fn whole_path(datacenter: &str, folder: &str, name: &str) -> String {
    match name.starts_with('/') {
        true => name.into(),
        false => format!("/{datacenter}/{folder}/{name}"),
    }
}
