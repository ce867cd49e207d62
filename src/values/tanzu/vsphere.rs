//! Tanzu's inventory paths and machine sizes, as the installer wants them on vSphere.

use super::{
    config::{Config, Setting},
    translation::Translation,
};

/// Each with its CPUs, and its MiB of memory. Their disks are all too small, so the installer's
/// default holds.
const SIZES: [(&str, u32, u32); 4] = [
    ("small", 2, 4096),
    ("medium", 2, 8192),
    ("large", 4, 16384),
    ("extra-large", 8, 32768),
];
const LEAST_DISK_GIB: u32 = 100;

pub fn carry(config: &mut Config, cluster: &mut Translation) {
    carry_paths(config, cluster);
    carry_size(
        config,
        cluster,
        "controlPlane",
        ["VSPHERE_CONTROL_PLANE", "CONTROLPLANE_SIZE"],
    );
    carry_size(
        config,
        cluster,
        "workers",
        ["VSPHERE_WORKER", "WORKER_SIZE"],
    );
    for key in ["VSPHERE_AZ_0", "VSPHERE_AZ_1", "VSPHERE_AZ_2"] {
        let remedy = "OpenShift needs each zone's cluster, datastore and network: use a values file, with `failureDomains`.";
        config.parsed(key, |_| None::<()>, remedy);
    }
}

/// Tanzu takes a name or a whole path for each of them.
fn carry_paths(config: &mut Config, cluster: &mut Translation) {
    let mut datacenter = String::from("dc");
    if let Some(stated) = config.required("VSPHERE_DATACENTER", "the datacenter") {
        datacenter = stated.text.trim_matches('/').into();
        cluster.put("platform.*.datacenter", stated.with(&datacenter));
    }
    let whole = |folder: &str, name: &str| match name.starts_with('/') {
        true => name.trim_end_matches('/').to_owned(),
        false => format!("/{datacenter}/{folder}/{name}"),
    };
    if let Some(network) = config.required("VSPHERE_NETWORK", "the network") {
        let name = network
            .text
            .rsplit('/')
            .next()
            .filter(|_| network.text.starts_with('/'));
        cluster.put(
            "platform.*.network",
            network.with(name.unwrap_or(&network.text)),
        );
    }
    // For the root folder the installer has no name. It makes a folder there for the cluster.
    if let Some(folder) = config.get("VSPHERE_FOLDER") {
        let path = whole("vm", &folder.text);
        if path != format!("/{datacenter}/vm") {
            cluster.put("platform.*.folder", folder.with(&path));
        }
    }
    let pool = config
        .get("VSPHERE_RESOURCE_POOL")
        .filter(|it| it.text != "*/Resources");
    let owner_of =
        |pool: &Setting| Some(pool.with(&whole("host", pool.text.split_once("/Resources")?.0)));
    let stated = config.get("VSPHERE_CLUSTER").map(|it| it.node());
    let Some(compute) = stated.or_else(|| owner_of(pool.as_ref()?)) else {
        return config.missing("VSPHERE_CLUSTER", "the compute cluster");
    };
    if let Some(pool) = pool {
        let root = format!(
            "{}/Resources",
            whole("host", compute.as_text().unwrap_or_default())
        );
        let path = match pool.text.as_str() {
            "Resources" => root,
            path if path.starts_with('/') || path.contains("/Resources") => whole("host", path),
            name => format!("{root}/{name}"),
        };
        cluster.put("platform.*.resourcePool", pool.with(&path));
    }
    cluster.put("platform.*.cluster", compute);
}

/// A named size beats the pool's own numbers, and those beat the numbers for all machines.
fn carry_size(
    config: &mut Config,
    cluster: &mut Translation,
    pool: &str,
    [prefix, size_key]: [&str; 2],
) {
    let mut put = |key: &str, (number, setting): &(u32, Setting)| {
        cluster.put(
            &format!("{pool}.platform.*.{key}"),
            setting.with_json((*number).into()),
        );
    };
    let [mut cpus, mut memory, disk] = ["NUM_CPUS", "MEM_MIB", "DISK_GIB"].map(|what| {
        let shared = config.number(&format!("VSPHERE_{what}"));
        config.number(&format!("{prefix}_{what}")).or(shared)
    });
    for key in ["SIZE", size_key] {
        let find = |name: &str| SIZES.into_iter().find(|size| size.0 == name);
        if let Some(((_, its_cpus, its_memory), setting)) =
            config.parsed(key, find, "Choose large or extra-large.")
        {
            (cpus, memory) = (
                Some((its_cpus, setting.clone())),
                Some((its_memory, setting)),
            );
        }
    }
    if let Some(cpus) = cpus {
        put("cpus", &cpus);
        // The installer's default of 4 must divide them.
        if cpus.0 % 4 != 0 {
            put("coresPerSocket", &(2 - cpus.0 % 2, cpus.1));
        }
    }
    memory.iter().for_each(|memory| put("memoryMB", memory));
    match disk {
        Some((size, setting)) if size < LEAST_DISK_GIB => config.review.error(
            &setting.origin,
            format!("a disk of {size} GiB is below OpenShift's minimum"),
            format!("State at least {LEAST_DISK_GIB}, or drop the line to get 120."),
        ),
        Some(disk) => put("osDisk.diskSizeGB", &disk),
        None => {}
    }
}
