//! The installer's rules for pools of machines, and what OpenShift needs of them beyond those.

use crate::{
    platform::{Gate, Install, Pool, Standalone},
    schema::Review,
    yaml::Node,
};

/// The least CPUs, and MiB of memory, that the installer takes on any cloud.
const CONTROL_PLANE_MINIMUM: (u32, u32) = (4, 15360);
const WORKER_MINIMUM: (u32, u32) = (2, 7680);
const SINGLE_NODE_CPUS: u32 = 8;

pub fn check(install: &Install, name: &str, cloud: &Standalone, review: &mut Review) {
    let config = install.config;
    let is_quorum = |replicas: &str| matches!(replicas, "1" | "3" | "4" | "5");
    review.check(
        config,
        "controlPlane.replicas",
        is_quorum,
        "A control plane has 1 node, or 3 to 5.",
    );
    review.forbid(
        config,
        "arbiter",
        "Only bare metal has clusters of two nodes.",
    );
    for (index, pool) in install.pools.iter().enumerate() {
        if index > 1 && !(index == 2 && name == "aws" && pool.node.text("name") == Some("edge")) {
            let problem = "the installer takes one compute pool, `worker`, and on AWS `edge`";
            review.error(&pool.node.origin, problem, "Add others as MachinePools.");
        }
        review.forbid(
            pool.node,
            "fencing",
            "Only bare metal has clusters of two nodes.",
        );
        check_architecture(install, pool, cloud, review);
        check_size(pool, cloud, review);
        note_small_single_node(install, pool, cloud, review);
        check_hives_keys(install, index, pool, cloud, review);
        check_management(install, pool, name, review);
        check_disk_setup(install, pool, review);
        for other in pool
            .node
            .at("platform")
            .map_or(&[][..], Node::fields)
            .iter()
            .filter(|it| it.key != name && index > 1)
        {
            review.error(
                &other.node.origin,
                format!("these settings are for {}", other.key),
                format!("Put them under `{name}`."),
            );
        }
    }
}

/// The two routers need a node each, and once there is a worker the control plane runs none.
pub fn check_one_worker(install: &Install, review: &mut Review) {
    if let [control_plane, workers, ..] = &install.pools[..]
        && control_plane.replicas() > 1
        && workers.replicas() == 1
    {
        let problem = "with several control plane nodes and one worker, an install never finishes";
        review.error(
            workers.node.origin_of("replicas"),
            problem,
            "Install with 0 workers, or with 2 or more.",
        );
    }
}

fn check_architecture(install: &Install, pool: &Pool, cloud: &Standalone, review: &mut Review) {
    review.check(
        pool.node,
        "architecture",
        |it| cloud.architectures.contains(&it),
        "This platform has no such machines.",
    );
    if !cloud.mixes_architectures && pool.architecture() != install.pools[0].architecture() {
        let problem = "the workers' architecture differs from the control plane's";
        review.error(
            pool.node.origin_of("architecture"),
            problem,
            "This platform needs the same for both.",
        );
    }
}

pub fn check_size(pool: &Pool, cloud: &Standalone, review: &mut Review) {
    let Some(machine) = pool.machine else { return };
    let size = (cloud.size)(machine);
    let origin = |key| machine.origin_of(if machine.has("type") { "type" } else { key });
    if let Some(built_for) = size.architecture.filter(|it| *it != pool.architecture()) {
        let problem = format!(
            "this type's machines are {built_for}, and their pool is {}",
            pool.architecture()
        );
        review.error(
            origin("type"),
            problem,
            "Change the type, or the pool's `architecture`.",
        );
    }
    let (role, (cpus, memory)) = match pool.is_control_plane {
        true => ("a control plane node", CONTROL_PLANE_MINIMUM),
        false => ("a worker", WORKER_MINIMUM),
    };
    let has_few_cpus = size.cpus.is_some_and(|it| it < cpus);
    if has_few_cpus || size.memory.is_some_and(|it| it < memory) {
        review.error(
            origin(if has_few_cpus { "cpus" } else { "memoryMB" }),
            format!("these machines are below OpenShift's minimum for {role}"),
            format!(
                "Choose at least {cpus} CPUs and {} GiB of memory.",
                cpus * 4
            ),
        );
    }
}

fn note_small_single_node(install: &Install, pool: &Pool, cloud: &Standalone, review: &mut Review) {
    let Some(machine) = pool.machine.filter(|_| pool.is_control_plane) else {
        return;
    };
    let is_small = (cloud.size)(machine)
        .cpus
        .is_some_and(|it| (CONTROL_PLANE_MINIMUM.0..SINGLE_NODE_CPUS).contains(&it));
    if is_small
        && install
            .pools
            .iter()
            .map(Pool::replicas)
            .fold(0, u32::saturating_add)
            == 1
    {
        let problem = format!("a single node should have {SINGLE_NODE_CPUS} CPUs");
        review.notice(
            machine.origin_of(if machine.has("type") { "type" } else { "cpus" }),
            problem,
            "Choose a larger machine.",
        );
    }
}

/// Only the workers of a single cluster get a MachinePool.
fn check_hives_keys(
    install: &Install,
    index: usize,
    pool: &Pool,
    cloud: &Standalone,
    review: &mut Review,
) {
    if let Some(machine) = pool.machine.filter(|_| index != 1 || install.is_template) {
        for key in cloud.pools.hives_own {
            review.forbid(
                machine,
                key,
                "Only a MachinePool has it, and these machines have none.",
            );
        }
    }
}

fn check_management(install: &Install, pool: &Pool, cloud: &str, review: &mut Review) {
    if pool.node.text("management") == Some("ClusterAPI") {
        let is_possible = cloud == "aws" && !pool.is_control_plane;
        review.check(
            pool.node,
            "management",
            |_| is_possible,
            "Cluster API manages only workers, on AWS.",
        );
        install.gate(
            pool.node,
            "management",
            Gate::preview("ClusterAPIMachineManagementAWS"),
            review,
        );
    }
}

fn check_disk_setup(install: &Install, pool: &Pool, review: &mut Review) {
    install.gate(
        pool.node,
        "diskSetup",
        Gate::preview("MultiDiskSetup"),
        review,
    );
    let types = pool.node.column("diskSetup", "type");
    review.distinct(types.filter(|it| matches!(it.as_text(), Some("etcd" | "swap"))));
    for setup in pool.node.list("diskSetup") {
        let key = match setup.text("type") {
            Some(key @ ("etcd" | "swap")) => key,
            Some("user-defined") => "userDefined",
            _ => continue,
        };
        review.require(setup, key, "State its `platformDiskID` there.");
        review.check(
            setup,
            "type",
            |it| it != "etcd" || pool.is_control_plane,
            "Only the control plane runs etcd.",
        );
        if key == "userDefined" {
            review.check(
                setup,
                "userDefined.platformDiskID",
                |id| id.len() <= 12,
                "Use at most 12 characters.",
            );
        }
    }
}
