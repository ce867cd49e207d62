//! Nutanix.

use serde_json::Value;

use super::{
    cloud::{Certificate, Cloud, Login, MachinePools, Standalone},
    defaults::Defaults,
    install::{Install, RangeKind},
    settings::{CloudSettings, Settings, listed, read, settings},
    size::Size,
    spelling::{HOST_REMEDY, is_host},
    virtual_ips::{self, LOAD_BALANCER},
};
use crate::{
    api::specs::to_json,
    schema::{
        Review,
        shape::{Keys, Others, Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

pub const CLOUD: Cloud = Cloud {
    name: "nutanix",
    label: "Nutanix",
    credential_type: "nutanix",
    credential_settings: &[],
    has_gateway_machines: false,
    standalone: Some(Standalone {
        login: Login {
            path_key: "nutanixKeyPath",
            default_path: "nutanix",
            keys: &[("username", "username"), ("password", "password")],
            certificate: Some(Certificate {
                key: "cacertificate",
                file: "ca.crt",
                is_required: false,
            }),
            in_install_config: None,
            check: |_, _| Ok(()),
        },
        platform: PLATFORM,
        machine: MACHINE,
        hives_own: &[],
        pools: MachinePools {
            machine: Open(&[MACHINE_KEYS], Others::Refused),
            hives_own: &[],
            zone_separator: None,
            scales_to_zero: false,
        },
        defaults: |_| Defaults::standalone(DEFAULT_MACHINE, None),
        publishing: &["External"],
        credentials_modes: &["Manual"],
        architectures: &["amd64"],
        mixes_architectures: false,
        hibernates: false,
        pools_need_inventory: true,
        complete,
        complete_workers: |_| {},
        check,
        size,
        read: read::<Platform, Machine>,
        placeholder: PLACEHOLDER,
    }),
    hosted: None,
};

const DEFAULT_MACHINE: &str =
    "{cpus: 4, coresPerSocket: 1, memoryMiB: 16384, osDisk: {diskSizeGiB: 120}}";
const PLACEHOLDER: &str = "
    prismCentral: {endpoint: &endpoint {address: placeholder.invalid, port: 9440}}
    prismElements: [{uuid: placeholder, endpoint: *endpoint}]
    subnetUUIDs: [placeholder]
    apiVIPs: [10.0.0.10]
    ingressVIPs: [10.0.0.11]";

/// Hive spells `dataDisks` otherwise than the installer, so a pool gets those from `patches`.
const MACHINE_KEYS: Keys = &[
    ("cpus", Count),
    ("coresPerSocket", Count),
    ("memoryMiB", Count),
    ("osDisk", installer_map! { Refused; "diskSizeGiB": Count }),
    ("bootType", Choice(&["Legacy", "UEFI", "SecureBoot"])),
    (
        "project",
        installer_map! { Refused; "type": Choice(&["uuid", "name"]), "uuid": Text, "name": Text },
    ),
    (
        "categories",
        List(&installer_map! { Refused; "key": Text, "value": Text }),
    ),
    (
        "gpus",
        List(
            &installer_map! { Refused; "type": Choice(&["Name", "DeviceID"]), "name": Text, "deviceID": Count },
        ),
    ),
    ("failureDomains", TEXTS),
];
const MACHINE: Shape = Open(&[MACHINE_KEYS, &[("dataDisks", Any)]], Others::Refused);

const ENDPOINT: Shape = installer_map! { Refused; "address": Text, "port": Count };
const ELEMENT: Shape = installer_map! { Refused; "uuid": Text, "name": Text, "endpoint": ENDPOINT };
const STORAGE: Shape =
    List(&installer_map! { Refused; "referenceName": Text, "uuid": Text, "name": Text });

const PLATFORM: Shape = installer_map! { Passed;
    "prismCentral": installer_map! { Refused; "endpoint": ENDPOINT, "username": Text, "password": Text },
    "prismElements": List(&ELEMENT),
    "subnetUUIDs": TEXTS,
    "failureDomains": List(&installer_map! { Refused;
        "name": Text,
        "prismElement": ELEMENT,
        "subnetUUIDs": TEXTS,
        "storageContainers": STORAGE,
        "dataSourceImages": STORAGE,
    }),
    "apiVIPs": TEXTS,
    "apiVIP": Text,
    "ingressVIPs": TEXTS,
    "ingressVIP": Text,
    "loadBalancer": LOAD_BALANCER,
    "dnsRecordsType": Text,
    "clusterOSImage": Text,
    "preloadedOSImageName": Text,
    "prismAPICallTimeout": Count,
    "defaultMachinePlatform": MACHINE,
};

fn size(machine: &Node) -> Size {
    Size {
        cpus: machine.number("cpus"),
        memory: machine.number("memoryMiB"),
        architecture: None,
    }
}

fn complete(platform: &mut Node, review: &mut Review) {
    virtual_ips::unify(platform, review);
    // As the installer does, on this platform alone.
    virtual_ips::put_ipv4_first(platform);
    let needed = [
        "prismCentral.endpoint.address",
        "prismCentral.endpoint.port",
        "prismElements",
        "subnetUUIDs",
    ];
    review.require_all(platform, &needed, "State it as in an install-config.");
    for key in ["prismCentral.username", "prismCentral.password"] {
        review.forbid(
            platform,
            key,
            "Hive fills it in from `credentials`, or from the secret store.",
        );
    }
}

fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    virtual_ips::check(install, review);
    virtual_ips::check_are_stated(install, review);
    install.check_both_families(&[RangeKind::Machines, RangeKind::Pods], review);
    review.at_most(platform, "prismElements", 1);
    let domains = platform.list("failureDomains");
    for element in platform.list("prismElements") {
        review.require_all(
            element,
            &["uuid", "endpoint.address", "endpoint.port"],
            "A Prism Element has it.",
        );
    }
    for endpoint in platform
        .column("prismElements", "endpoint")
        .chain(platform.at("prismCentral.endpoint"))
    {
        review.check(endpoint, "address", is_host, HOST_REMEDY);
        review.check(
            endpoint,
            "port",
            |port| port.parse::<u16>().is_ok_and(|it| it > 0),
            "Write 1 to 65535, such as 9440.",
        );
    }
    review.check(
        platform,
        "prismAPICallTimeout",
        |it| it != "0",
        "Write a number of minutes.",
    );
    for domain in domains {
        check_failure_domain(domain, review);
    }
    for holder in domains.iter().chain([platform]) {
        review.at_most(holder, "subnetUUIDs", 32);
        review.check_items(
            holder,
            "subnetUUIDs",
            |it| !it.is_empty(),
            "Write the subnet's UUID.",
        );
        review.distinct(holder.list("subnetUUIDs"));
    }
    for machine in install.machines() {
        let is_known = |name: &str| domains.iter().any(|it| it.text("name") == Some(name));
        review.check_items(
            machine,
            "failureDomains",
            is_known,
            "Use the `name` of a failure domain.",
        );
    }
}

fn check_failure_domain(domain: &Node, review: &mut Review) {
    review.require_all(
        domain,
        &["name", "prismElement.uuid", "subnetUUIDs"],
        "A failure domain has it.",
    );
    let is_name =
        |name: &str| name.contains(|it: char| it.is_ascii_lowercase() || it.is_ascii_digit());
    review.check(
        domain,
        "name",
        is_name,
        "Use lower-case letters, digits and hyphens.",
    );
    for container in domain.list("storageContainers") {
        review.require_all(
            container,
            &["referenceName", "uuid"],
            "A storage container has it.",
        );
    }
    for image in domain.list("dataSourceImages") {
        let identity = if image.has("name") { "name" } else { "uuid" };
        review.require_all(
            image,
            &["referenceName", identity],
            "An image has `referenceName`, and `uuid` or `name`.",
        );
    }
}

settings! {
    struct Platform {
        prism_central: PrismCentral,
        prism_elements: Vec<Value>,
        #[serde(rename = "subnetUUIDs")]
        subnets: Value,
        failure_domains: Vec<FailureDomain>,
    }
    struct PrismCentral { endpoint: Value }
    struct FailureDomain {
        name: String,
        prism_element: Value,
        #[serde(rename = "subnetUUIDs")]
        subnets: Value,
    }
    struct Machine { failure_domains: Vec<String>, data_disks: Value }
    struct HivePlatform { prism_central: Value, failure_domains: Vec<FailureDomain> }
}

impl CloudSettings for Settings<Platform, Machine> {
    fn region(&self) -> Option<&str> {
        None
    }

    /// Hive knows the Prism Element and the subnets only from a failure domain.
    fn hive_platform(&self) -> Value {
        let platform = &self.platform;
        let only = || FailureDomain {
            name: Some("default".into()),
            prism_element: listed(&platform.prism_elements).first().cloned(),
            subnets: platform.subnets.clone(),
            ..FailureDomain::default()
        };
        let stated = platform.failure_domains.clone().filter(|it| !it.is_empty());
        to_json(&HivePlatform {
            prism_central: platform
                .prism_central
                .as_ref()
                .and_then(|it| it.endpoint.clone()),
            failure_domains: Some(stated.unwrap_or_else(|| vec![only()])),
            ..HivePlatform::default()
        })
    }

    fn hive_workers(&self, _: &Defaults) -> Result<Value, &'static str> {
        if listed(&self.platform.failure_domains).len() > 1
            && listed(&self.workers.failure_domains).is_empty()
        {
            return Err("Hive needs their `failureDomains`, since the cluster has several");
        }
        Ok(to_json(&Machine {
            data_disks: None,
            ..self.workers.clone()
        }))
    }
}
