//! VMware vSphere.

mod derived;
mod flat;
mod rules;
mod sites;

pub use derived::infrastructure;
use serde_json::Value;

use super::{
    cloud::{Certificate, Cloud, Login, MachinePools, Standalone},
    defaults::Defaults,
    settings::{CloudSettings, Settings, listed, read, settings, stated},
    size::Size,
};
use crate::{api::specs::to_json, yaml::Node};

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
            certificate: Some(Certificate {
                key: "cacertificate",
                file: ".cacert",
                is_required: true,
            }),
            in_install_config: Some("vcenters"),
            check: |_, _| Ok(()),
        },
        platform: rules::PLATFORM,
        machine: rules::MACHINE,
        hives_own: &[],
        pools: MachinePools {
            machine: rules::POOL_MACHINE,
            hives_own: &[],
            zone_separator: None,
            scales_to_zero: true,
        },
        defaults: |_| Defaults::standalone(DEFAULT_MACHINE, None),
        publishing: &["External"],
        credentials_modes: &[],
        architectures: &["amd64"],
        mixes_architectures: false,
        hibernates: false,
        pools_need_inventory: true,
        complete: flat::complete,
        complete_workers: |_| {},
        check: rules::check,
        size,
        read: read::<Platform, Machine>,
        placeholder: PLACEHOLDER,
    }),
    hosted: None,
};

const DEFAULT_MACHINE: &str =
    "{cpus: 4, coresPerSocket: 4, memoryMB: 16384, osDisk: {diskSizeGB: 120}}";

const PLACEHOLDER: &str = "
vCenter: placeholder.invalid
datacenter: dc
cluster: c
defaultDatastore: d
network: 'n'
apiVIPs: [10.0.0.10]
ingressVIPs: [10.0.0.11]";

fn size(machine: &Node) -> Size {
    let stated = |key| machine.number(key).filter(|number| *number > 0);
    Size {
        cpus: stated("cpus"),
        memory: stated("memoryMB"),
        architecture: None,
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
