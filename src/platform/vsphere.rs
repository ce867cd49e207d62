//! VMware vSphere.

use std::net::IpAddr;

use serde_json::Value;

use super::{
    cloud::{Cloud, Login, Standalone},
    defaults::Defaults,
    install::Install,
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    vsphere_hive::infrastructure,
};
use crate::{
    api::specs::to_json,
    schema::{
        Review,
        shape::{Others, Shape, Shape::*, TEXTS},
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
        defaults: || Defaults::standalone(DEFAULT_MACHINE),
        publishing: &["External"],
        hibernates: false,
        pools_need_inventory: true,
        complete,
        check,
        read: read::<Platform, Machine>,
        placeholder: PLACEHOLDER,
    }),
    hosted: None,
};

const DEFAULT_MACHINE: &str =
    "{cpus: 4, coresPerSocket: 2, memoryMB: 16384, osDisk: {diskSizeGB: 120}}";

const PLACEHOLDER: &str = "
vCenter: placeholder.invalid
datacenter: dc
cluster: c
defaultDatastore: d
network: 'n'
apiVIPs: [10.0.0.10]
ingressVIPs: [10.0.0.11]";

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
    platform.default_to(&to_json(&one_site(&flat)));
}

/// The vCenter and the failure domain that the flat form describes.
fn one_site(flat: &Node) -> Platform {
    let required = |key| flat.text(key).unwrap_or("unstated").to_owned();
    let optional = |key| flat.at(key)?.as_text().map(String::from);
    let (server, datacenter) = (required("vCenter"), required("datacenter"));
    let path = |key, folder| match required(key) {
        path if path.starts_with('/') => path,
        name => format!("/{datacenter}/{folder}/{name}"),
    };
    let topology = Topology {
        datacenter: Some(datacenter.clone()),
        compute_cluster: Some(path("cluster", "host")),
        datastore: Some(path("defaultDatastore", "datastore")),
        networks: Some(vec![required("network")]),
        folder: optional("folder"),
        resource_pool: optional("resourcePool"),
        ..Topology::default()
    };
    let domain = FailureDomain {
        name: Some("default".into()),
        region: Some("default".into()),
        zone: Some("default".into()),
        server: Some(server.clone()),
        topology: Some(topology),
        ..FailureDomain::default()
    };
    let vcenter = Vcenter {
        server: Some(server),
        datacenters: Some(vec![datacenter]),
        user: flat.text("username").map(Into::into),
        password: optional("password"),
        ..Vcenter::default()
    };
    Platform {
        vcenters: Some(vec![vcenter]),
        failure_domains: Some(vec![domain]),
        ..Platform::default()
    }
}

fn check(install: &Install, review: &mut Review) {
    check_sites(install, review);
    check_addresses(install, review);
    install.check_one_architecture(review);
    check_machines(install, review);
}

fn check_sites(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let (vcenters, domains) = (platform.list("vcenters"), platform.list("failureDomains"));
    for key in ["vcenters", "failureDomains"] {
        review.require(platform, key, "State both lists.");
    }
    for vcenter in vcenters {
        for key in ["server", "datacenters"] {
            review.require(vcenter, key, "A vCenter has a server and datacenters.");
        }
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
    for (zone, origin) in install.zones() {
        if domains
            .iter()
            .all(|domain| domain.text("name") != Some(zone))
        {
            let problem = format!("the zone `{zone}` is not a failure domain");
            review.error(origin, problem, "Use the `name` of one.");
        }
    }
}

fn check_machines(install: &Install, review: &mut Review) {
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

settings! {
    struct Platform { vcenters: Vec<Vcenter>, failure_domains: Vec<FailureDomain> }

    struct Vcenter { server: String, datacenters: Vec<String>, user: String, password: String }

    struct FailureDomain {
        name: String,
        region: String,
        zone: String,
        server: String,
        topology: Topology,
    }

    struct Topology {
        datacenter: String,
        compute_cluster: String,
        datastore: String,
        networks: Vec<String>,
        folder: String,
        resource_pool: String,
    }

    struct Machine {
        cpus: u32,
        cores_per_socket: u32,
        #[serde(rename = "memoryMB")]
        memory_mb: u32,
        os_disk: Value,
    }

    /// Every supported Hive takes the flat fields.
    struct HivePlatform {
        v_center: String,
        datacenter: String,
        cluster: String,
        default_datastore: String,
        network: String,
        folder: String,
    }

    struct HiveMachine {
        #[serde(flatten)]
        machine: Machine,
        resource_pool: String,
    }
}

impl CloudSettings for Settings<Platform, Machine> {
    /// The installer knows none here, but one that is stated still labels the cluster.
    fn region(&self) -> Option<&str> {
        let text = |key| {
            self.platform
                .other
                .get(key)?
                .as_str()
                .filter(|text| !text.is_empty())
        };
        text("region").or(text("location"))
    }

    fn platform(&self) -> Value {
        to_json(&self.platform)
    }

    fn workers(&self) -> Value {
        to_json(&self.workers)
    }

    fn hive_platform(&self) -> Value {
        let domain = listed(&self.platform.failure_domains)
            .first()
            .cloned()
            .unwrap_or_default();
        let topology = domain.topology.unwrap_or_default();
        to_json(&HivePlatform {
            v_center: domain.server,
            network: listed(&topology.networks).first().cloned(),
            datacenter: topology.datacenter,
            cluster: topology.compute_cluster,
            default_datastore: topology.datastore,
            folder: topology.folder,
            ..HivePlatform::default()
        })
    }

    fn hive_derived(&self) -> Option<(&'static str, Value)> {
        Some(("infrastructure", infrastructure(&self.hive_platform())))
    }

    /// Hive deletes the MachineSets that it would not have made itself.
    fn hive_workers(&self, _: &Defaults) -> Result<Value, &'static str> {
        let [domain] = listed(&self.platform.failure_domains) else {
            return Err("Hive would keep only those of the first failure domain");
        };
        let hosts = self.platform.other.get("hosts").and_then(Value::as_array);
        if hosts.is_some_and(|hosts| !hosts.is_empty()) {
            return Err("Hive would add workers beside those of the static `hosts`");
        }
        let resource_pool = domain
            .topology
            .as_ref()
            .and_then(|topology| stated(&topology.resource_pool));
        let machine = Machine {
            other: Default::default(),
            ..self.workers.clone()
        };
        Ok(to_json(&HiveMachine {
            machine: Some(machine),
            resource_pool: resource_pool.map(Into::into),
            ..HiveMachine::default()
        }))
    }
}
