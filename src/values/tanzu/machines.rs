//! How many machines a Tanzu file asks for, and of what sort.

use itertools::Itertools;

use super::{
    config::{Config, Setting},
    translation::Translation,
};

const POOLS: [&str; 2] = ["controlPlane", "workers"];

pub fn carry_counts(config: &mut Config, cluster: &mut Translation, is_docker: bool) {
    if !is_docker {
        config.required("CLUSTER_PLAN", "dev or prod");
    }
    let nodes_of = |plan: &str| match plan {
        "dev" | "devcc" => Some(1),
        "prod" | "prodcc" => Some(3),
        _ => None,
    };
    let plan = config.parsed("CLUSTER_PLAN", nodes_of, "Choose dev or prod.");
    let nodes: u32 = plan.map_or(1, |(nodes, _)| nodes);
    for pool in POOLS {
        cluster.entry.default_at(&[pool, "replicas"], &nodes.into());
    }
    match config.number("CONTROL_PLANE_MACHINE_COUNT") {
        Some((count, setting)) if count % 2 == 0 => {
            let problem = format!(
                "CONTROL_PLANE_MACHINE_COUNT is even, so as in Tanzu the plan's {nodes} holds"
            );
            config
                .review
                .notice(&setting.origin, problem, "State an odd number.");
        }
        Some((_, setting)) => cluster.put("controlPlane.replicas", setting.node()),
        None => {}
    }
    if let Some((_, setting)) = config.number("WORKER_MACHINE_COUNT") {
        cluster.put("workers.replicas", setting.node());
    }
    carry_counts_by_zone(config, cluster, nodes == 3);
    if let Some(enabled) = config.if_flag("ENABLE_AUTOSCALER", true) {
        carry_bounds(config, cluster, &enabled);
    }
}

/// Tanzu has a pair of bounds for each zone, and Hive spreads one pair over all.
fn carry_bounds(config: &mut Config, cluster: &mut Translation, enabled: &Setting) {
    cluster.entry.remove_at("workers.replicas");
    for (bound, key) in [
        ("min", "AUTOSCALER_MIN_SIZE"),
        ("max", "AUTOSCALER_MAX_SIZE"),
    ] {
        let first = config.required(&format!("{key}_0"), "a number of workers");
        let sizes = (0..3).filter_map(|zone| config.number(&format!("{key}_{zone}")));
        let sum: u64 = sizes.map(|(size, _)| u64::from(size)).sum();
        // One that is missing has been reported by its Tanzu name.
        let value = first.map_or_else(
            || enabled.with_json(3.into()),
            |it| it.with_json(sum.into()),
        );
        cluster.put(&format!("workers.autoscaling.{bound}"), value);
    }
}

fn carry_counts_by_zone(config: &mut Config, cluster: &mut Translation, is_prod: bool) {
    let counts = (0..3)
        .filter_map(|zone| config.number(&format!("WORKER_MACHINE_COUNT_{zone}")))
        .collect_vec();
    let Some((_, first)) = counts.first() else {
        return;
    };
    if counts.len() < 3 || !is_prod {
        let problem =
            "Tanzu reads the counts by zone only for the plan prod, and only if all three are set";
        return config.review.error(
            &first.origin,
            problem,
            "State WORKER_MACHINE_COUNT instead.",
        );
    }
    let counts = counts.iter().map(|(count, _)| u64::from(*count));
    cluster.put(
        "workers.replicas",
        first.with_json(counts.clone().sum::<u64>().into()),
    );
    if !counts.clone().all_equal() {
        let problem = "the counts by zone are added up, and OpenShift spreads the workers evenly";
        config.review.notice(&first.origin, problem, "");
    }
}

pub fn carry_settings(config: &mut Config, cluster: &mut Translation) {
    if let Some(architecture) = config.get("OS_ARCH").filter(|it| it.text != "amd64") {
        for pool in POOLS {
            cluster.put(&format!("{pool}.architecture"), architecture.node());
        }
    }
    match cluster.cloud.name {
        "aws" => carry_aws(config, cluster),
        "azure" => carry_azure(config, cluster),
        _ => {}
    }
}

fn carry_aws(config: &mut Config, cluster: &mut Translation) {
    let zones = config.numbered("AWS_NODE_AZ");
    for pool in POOLS {
        cluster.put_list(&format!("{pool}.platform.*.zones"), &zones);
    }
    let first = config.get("NODE_MACHINE_TYPE").map(|it| it.text);
    for key in ["NODE_MACHINE_TYPE_1", "NODE_MACHINE_TYPE_2"] {
        let is_the_same = |other: &str| (first.as_deref() == Some(other)).then_some(());
        config.parsed(
            key,
            is_the_same,
            "All workers get NODE_MACHINE_TYPE: state the same, or drop the line.",
        );
    }
}

fn carry_azure(config: &mut Config, cluster: &mut Translation) {
    cluster.put_list(
        "workers.platform.*.zones",
        &config.numbered("AZURE_NODE_AZ"),
    );
    if let Some(off) = config.if_flag("AZURE_ENABLE_ACCELERATED_NETWORKING", false) {
        for pool in POOLS {
            cluster.put(
                &format!("{pool}.platform.*.vmNetworkingType"),
                off.with("Basic"),
            );
        }
    }
    let parse_tags = |text: &str| {
        let pairs = text.split(',').map(|tag| tag.split_once('='));
        pairs
            .map(|pair| pair.map(|(key, value)| (key.trim(), value.trim())))
            .collect()
    };
    let remedy = "Write KEY=VALUE, with commas between several.";
    if let Some((tags, setting)) = config.parsed("AZURE_CUSTOM_TAGS", parse_tags, remedy) {
        cluster.put("platform.*.userTags", setting.with_json(tags));
    }
}
