//! The keys that only a pool has: its claims, its limits and its inventory.

use super::{names::LONGEST_NAME, typed};
use crate::{
    api::labels::is_dns_label,
    cluster::{Installation, Pool},
    error::Origin,
    platform::Standalone,
    schema::Review,
    yaml::Node,
};

pub fn read(node: &Node, installation: Installation, group: &str, review: &mut Review) -> Pool {
    let cloud = installation.cloud;
    let claims = claims(node, group, review);
    if cloud.pools_need_inventory {
        review.require(
            node,
            "inventory",
            "Each cluster needs its own name and addresses: list a ClusterDeploymentCustomization for each.",
        );
    }
    check_limits(node, claims.len(), cloud, review);
    let running = if cloud.hibernates {
        "runningCount"
    } else {
        "size"
    };
    if !claims.is_empty() {
        let remedy = "It would end the claims under `clusters`, and each apply would build them again. Keep one of the two.";
        review.forbid(node, "claimLifetime", remedy);
    }
    Pool {
        installation,
        size: node.number("size"),
        running_count: node.number(running),
        max_size: node.number("maxSize"),
        max_concurrent: node.number("maxConcurrent"),
        inventory: typed::texts(node, "inventory"),
        claim_lifetime: typed::span(node, "claimLifetime", review),
        claims,
    }
}

/// Hive names each cluster after its pool, unless the inventory names it.
pub fn check_name(name: &Node, pool: &Node, review: &mut Review) {
    const LONGEST: usize = LONGEST_NAME - "-xxxxx".len();
    let text = name.as_text().unwrap_or_default();
    if (LONGEST + 1..=LONGEST_NAME).contains(&text.len()) && pool.list("inventory").is_empty() {
        review.error(
            &name.origin,
            format!("Hive adds 6 characters to `{text}`, and the installer takes {LONGEST_NAME}"),
            format!("Shorten the pool's name, with its group's, to {LONGEST}."),
        );
    }
}

fn claims(node: &Node, group: &str, review: &mut Review) -> Vec<(String, Origin)> {
    let mut claims = Vec::new();
    for item in node.list("clusters") {
        let claim = match item.as_text() {
            Some(name) => format!("{}-{group}", name.to_lowercase()),
            None => item.text("claimName").unwrap_or_default().into(),
        };
        if !is_dns_label(&claim) {
            let problem = format!("`{claim}` is not a claim name");
            review.error(
                &item.origin,
                problem,
                "Use at most 63 letters, digits and dashes.",
            );
        }
        claims.push((claim, item.origin.clone()));
    }
    claims.sort();
    claims
}

fn check_limits(node: &Node, claims: usize, cloud: &Standalone, review: &mut Review) {
    let (size, running) = (node.number("size"), node.number("runningCount"));
    review.check(
        node,
        "runningCount",
        |_| size.is_none() || running <= size,
        "It counts spares, so it cannot exceed `size`.",
    );
    review.check(
        node,
        "maxSize",
        |most| most.parse().is_ok_and(|most: usize| most >= claims),
        "It counts claimed clusters too, so it cannot be less than the claims.",
    );
    review.check(
        node,
        "maxConcurrent",
        |most| most != "0",
        "With 0 the pool would never build a cluster.",
    );
    review.check(
        node,
        "runningCount",
        |_| cloud.hibernates || running == size,
        "Nothing hibernates on this platform, so it must equal `size`.",
    );
}
