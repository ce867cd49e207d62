//! VMware vSphere.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{Cloud, Install, Login, Standalone, pick};
use crate::{
    schema::{
        Review,
        shape::{
            Others,
            Shape::{
                *, {self},
            },
            TEXTS,
        },
    },
    yaml::{Content, Node},
};

pub const CLOUD: Cloud = Cloud {
    name: "vsphere",
    label: "vSphere",
    credential_type: "vmw",
    credential_settings: &[
        ("vCenter", "vCenter"),
        ("datacenter", "datacenter"),
        ("cluster", "cluster"),
        ("defaultDatastore", "defaultDatastore"),
        ("vsphereFolder", "folder"),
        ("vsphereResourcePool", "resourcePool"),
        ("vsphereDiskType", "diskType"),
    ],
    has_gateway_machines: false,
    standalone: Some(Standalone {
        login: Login {
            path_key: "vsphereKeyPath",
            default_path: "vsphere",
            keys: &[("username", "username"), ("password", "password")],
            certificate: Some("cacertificate"),
            in_install_config: Some("vcenters"),
        },
        platform: PLATFORM,
        machine: MACHINE,
        default_machine: || json!({"cpus": 4, "coresPerSocket": 2, "memoryMB": 16384, "osDisk": {"diskSizeGB": 120}}),
        publishing: &["External"],
        hibernates: false,
        pools_need_inventory: true,
        complete,
        check,
        hive_platform,
        hive_machine,
        placeholder: || {
            json!({
                "vCenter": "placeholder.invalid", "datacenter": "dc", "cluster": "c", "defaultDatastore": "d", "network": "n",
                "apiVIPs": ["10.0.0.10"], "ingressVIPs": ["10.0.0.11"],
            })
        },
    }),
    hosted: None,
};

const MACHINE: Shape = Open(
    &[&[
        ("cpus", Count),
        ("coresPerSocket", Count),
        ("memoryMB", Count),
        ("osDisk", Record(&[&[("diskSizeGB", Count)]])),
        ("zones", TEXTS),
        ("dataDisks", Any),
    ]],
    Others::Passed,
);

const TOPOLOGY: Shape = Open(
    &[&[
        ("datacenter", Text),
        ("computeCluster", Text),
        ("datastore", Text),
        ("networks", TEXTS),
        ("folder", Text),
        ("resourcePool", Text),
        ("template", Text),
        ("tagIDs", TEXTS),
        ("hostGroup", Text),
    ]],
    Others::Passed,
);

/// The older, shorter way to describe one vCenter with one failure domain.
const FLAT: [(&str, Shape); 9] = [
    ("vCenter", Text),
    ("username", Text),
    ("password", Text),
    ("datacenter", Text),
    ("cluster", Text),
    ("defaultDatastore", Text),
    ("network", Text),
    ("folder", Text),
    ("resourcePool", Text),
];

const PLATFORM: Shape = Open(
    &[
        &FLAT,
        &[
            (
                "vcenters",
                List(&Record(&[&[
                    ("server", Text),
                    ("port", Count),
                    ("user", Text),
                    ("password", Text),
                    ("datacenters", TEXTS),
                ]])),
            ),
            (
                "failureDomains",
                List(&Open(
                    &[&[
                        ("name", Text),
                        ("region", Text),
                        ("zone", Text),
                        ("server", Text),
                        ("topology", TOPOLOGY),
                    ]],
                    Others::Passed,
                )),
            ),
            ("apiVIPs", TEXTS),
            ("apiVIP", TEXTS),
            ("ingressVIPs", TEXTS),
            ("ingressVIP", TEXTS),
            ("diskType", Choice(&["thin", "thick", "eagerZeroedThick"])),
            ("clusterOSImage", Text),
            ("loadBalancer", Any),
            ("hosts", Any),
            ("nodeNetworking", Any),
            ("defaultMachinePlatform", MACHINE),
        ],
    ],
    Others::Passed,
);

/// Rewrites the flat form as `vcenters` and `failureDomains`.
fn complete(platform: &mut Node, review: &mut Review) {
    review.unify(platform, "apiVIPs", "apiVIP");
    review.unify(platform, "ingressVIPs", "ingressVIP");
    let origin = platform.origin.clone();
    let flat = Node::map(
        &origin,
        FLAT.iter()
            .filter_map(|(key, _)| Some((*key, platform.remove(key)?))),
    );
    if platform.get("vcenters").is_some() || platform.get("failureDomains").is_some() {
        for field in flat.fields() {
            review.error(
                &field.node.origin,
                format!("`{}` has no effect beside `failureDomains`", field.key),
                "Use one of the two forms.",
            );
        }
        return;
    }
    for key in [
        "vCenter",
        "datacenter",
        "cluster",
        "defaultDatastore",
        "network",
    ] {
        review.require(
            &flat,
            key,
            "State it, or describe the site with `vcenters` and `failureDomains`.",
        );
    }
    let text = |key| flat.text(key).unwrap_or("unstated");
    let path = |key, folder| {
        if text(key).starts_with('/') {
            text(key).into()
        } else {
            format!("/{}/{folder}/{}", text("datacenter"), text(key))
        }
    };
    let mut topology = pick(&flat, &["folder", "resourcePool"]);
    topology["datacenter"] = text("datacenter").into();
    topology["computeCluster"] = path("cluster", "host").into();
    topology["datastore"] = path("defaultDatastore", "datastore").into();
    topology["networks"] = json!([text("network")]);
    let mut vcenter = pick(&flat, &["password"]);
    flat.text("username")
        .into_iter()
        .for_each(|user| vcenter["user"] = user.into());
    vcenter["server"] = text("vCenter").into();
    vcenter["datacenters"] = json!([text("datacenter")]);
    let domain = json!({"name": "default", "region": "default", "zone": "default", "server": text("vCenter"), "topology": topology});
    platform.default_to(&json!({"vcenters": [vcenter], "failureDomains": [domain]}));
}

fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let (vcenters, domains) = (platform.list("vcenters"), platform.list("failureDomains"));
    ["vcenters", "failureDomains"]
        .iter()
        .for_each(|key| review.require(platform, key, "State both lists."));
    for vcenter in vcenters {
        ["server", "datacenters"].iter().for_each(|key| {
            review.require(vcenter, key, "A vCenter has a server and datacenters.")
        });
    }
    for domain in domains {
        for path in [
            "name",
            "region",
            "zone",
            "server",
            "topology.datacenter",
            "topology.networks",
            "topology.computeCluster",
            "topology.datastore",
        ] {
            review.require(domain, path, "Every failure domain states it.");
        }
        let listed = |server: &str| {
            vcenters
                .iter()
                .any(|vcenter| vcenter.text("server") == Some(server))
        };
        review.check(domain, "server", listed, "It must be one of `vcenters`.");
        for (key, folder) in [
            ("topology.computeCluster", "/host/"),
            ("topology.datastore", "/datastore/"),
        ] {
            let is_path = |path: &str| path.starts_with('/') && path.contains(folder);
            review.check(
                domain,
                key,
                is_path,
                &format!("Write it as /<datacenter>{folder}<name>."),
            );
        }
    }
    for (zone, origin) in install.zones().filter(|(zone, _)| {
        domains
            .iter()
            .all(|domain| domain.text("name") != Some(zone))
    }) {
        review.error(
            origin,
            format!("the zone `{zone}` is not a failure domain"),
            "Use the `name` of one.",
        );
    }
    check_addresses(install, review);
    install.check_one_architecture(review);
    for machine in &install.machines {
        for path in ["cpus", "coresPerSocket", "memoryMB", "osDisk.diskSizeGB"] {
            review.check(machine, path, |number| number != "0", "It must be above 0.");
        }
        let cores = machine.number("coresPerSocket").unwrap_or(1).max(1);
        let whole_sockets = |cpus: &str| {
            cpus.parse()
                .is_ok_and(|cpus: u32| cpus.is_multiple_of(cores))
        };
        review.check(
            machine,
            "cpus",
            whole_sockets,
            &format!("It must be a multiple of `coresPerSocket`, which is {cores}."),
        );
    }
}

fn check_addresses(install: &Install, review: &mut Review) {
    let mut taken = Vec::new();
    for key in ["apiVIPs", "ingressVIPs"] {
        // A pool's clusters get theirs from its inventory.
        if !install.is_pool {
            review.require(
                install.platform,
                key,
                "State a free address on the machine network.",
            );
        }
        let user_managed = install.platform.text("loadBalancer.type") == Some("UserManaged");
        for node in install.platform.list(key) {
            let Content::Text(text) = &node.content else {
                continue;
            };
            match text.parse::<IpAddr>() {
                Err(_) => review.error(
                    &node.origin,
                    format!("`{text}` is not an IP address"),
                    "Write one, such as 10.0.0.10.",
                ),
                Ok(address) if taken.contains(&address) && !user_managed => {
                    review.error(
                        &node.origin,
                        format!("{address} is taken twice"),
                        "The API and the ingress need different addresses.",
                    );
                }
                Ok(address) => taken.push(address),
            }
        }
    }
}

/// Every supported Hive takes the flat fields.
fn hive_platform(platform: &Node) -> Value {
    let domain = platform.list("failureDomains").first().unwrap_or(platform);
    let mut flat = pick(
        domain.at("topology").unwrap_or(domain),
        &["datacenter", "folder"],
    );
    flat["vCenter"] = domain.text("server").into();
    flat["cluster"] = domain.text("topology.computeCluster").into();
    flat["defaultDatastore"] = domain.text("topology.datastore").into();
    flat["network"] = domain
        .list("topology.networks")
        .first()
        .and_then(Node::as_text)
        .into();
    flat
}

/// Hive deletes the MachineSets that it would not have made itself.
fn hive_machine(platform: &Node, machine: &Node) -> Result<Value, &'static str> {
    let [domain] = platform.list("failureDomains") else {
        return Err("Hive would keep only those of the first failure domain");
    };
    let mut pool = pick(machine, &["cpus", "coresPerSocket", "memoryMB", "osDisk"]);
    domain
        .text("topology.resourcePool")
        .into_iter()
        .for_each(|name| pool["resourcePool"] = name.into());
    Ok(pool)
}
