//! The guards of the `clusterset` commands.

use serde_json::json;

use super::{
    cases::{refuses, tells},
    hub::Hub,
    script::ANYWHERE,
};
use crate::{
    api::{Kind, kinds, labels},
    error::Result,
    plan::{
        Plan,
        sets::{
            grants::{Grant, Role},
            life,
            members::Transfer,
        },
    },
};

/// Cluster `a-g` and pool `p-g` in the set `g`, the empty set `h`, and the selecting set `all`.
fn hub() -> Hub {
    let selector = json!({"spec": {"clusterSelector": {"selectorType": "LabelSelector", "labelSelector": {}}}});
    Hub::of("g: {clusterDeployments: {a: {AWS}}, clusterPools: {p: {AWS}}}")
        .with(kinds::CLUSTER_SET.named("h"), json!({}))
        .with(kinds::CLUSTER_SET.named("all"), selector)
}

fn transfer(joins: bool, set: &str, member: &str, has_acm: bool) -> Result<Plan> {
    let transfer = Transfer {
        set,
        joins,
        members: &[member.parse().unwrap()],
        scope: ANYWHERE,
    };
    transfer.plan(&hub().gather(|seen| transfer.reads(seen)), has_acm)
}

#[test]
fn only_an_exclusive_set_is_joined_and_default_is_never_left() {
    tells(
        transfer(true, "h", "a-g", true),
        "a-g: move from set g to set h",
    );
    refuses(transfer(true, "all", "a-g", true), "by a label selector");
    tells(transfer(false, "g", "a-g", true), "a-g: take out of set g");
    refuses(transfer(false, "h", "a-g", true), "is in the set g, not h");
    refuses(transfer(false, "default", "a-g", true), "is in `default`");
}

#[test]
fn not_pinned() {
    refuses(transfer(true, "h", "p-g", true), "ACM fixes the set of");
    assert!(transfer(true, "g", "p-g", true).unwrap().is_empty());
    tells(transfer(true, "h", "p-g", false), "pool p-g: move");
}

#[test]
fn a_set_goes_only_if_it_is_empty_and_not_the_hubs_own() {
    let delete = |name, force| {
        let seen = hub().gather(|seen| life::delete_reads(seen, name, "default"));
        life::delete(&seen, name, force, true)
    };
    tells(delete("h", false), "set h: delete");
    refuses(delete("g", false), "still has:\n  ManagedCluster/a-g");
    tells(delete("g", true), "set g: delete, and end the access");
    for own in ["default", "global"] {
        refuses(delete(own, true), "would create it again");
    }
}

#[test]
fn has_role() {
    let grant = |set, role| {
        let grant = Grant {
            set,
            role,
            subjects: &[],
            has_acm: true,
        };
        grant
            .plan(&hub().gather(|seen| grant.reads(seen, "default")))
            .is_ok()
    };
    let asked = [
        ("g", Role::Admin),
        ("all", Role::View),
        ("all", Role::Admin),
    ];
    assert_eq!(
        asked.map(|(set, role)| grant(set, role)),
        [true, true, false]
    );
}

#[test]
fn a_managed_clusters_name_is_ambiguous_beside_a_claim_and_not_beside_a_pool() {
    let add = |namesake: Kind, typed: &str| {
        let transfer = Transfer {
            set: "h",
            joins: true,
            members: &[typed.parse().unwrap(), "p-g".parse().unwrap()],
            scope: ANYWHERE,
        };
        let hub = hub().with(namesake.id("x", "a-g"), json!({}));
        transfer.plan(&hub.gather(|seen| transfer.reads(seen)), false)
    };
    refuses(add(kinds::CLUSTER_CLAIM, "a-g"), "`a-g` fits");
    tells(add(kinds::CLUSTER_POOL, "a-g"), "a-g: move from set g");
    tells(
        add(kinds::CLUSTER_POOL, "pool/a-g"),
        "pool a-g: add to set h",
    );
}

#[test]
fn a_pools_cluster_may_get_only_its_first_label_and_only_default() {
    let add = |set, member: &str, label: Option<&str>| {
        let of_pool = json!({"spec": {"clusterPoolRef": {"namespace": "x", "poolName": "q"}}});
        let labelled = json!({"metadata": {"labels": {labels::CLUSTER_SET: label}}});
        let hub = hub()
            .with(kinds::CLUSTER_SET.named("default"), json!({}))
            .with(kinds::CLUSTER_POOL.id("x", "q"), json!({}))
            .with(kinds::CLUSTER_DEPLOYMENT.named("s"), of_pool)
            .with(kinds::MANAGED_CLUSTER.named("s"), labelled);
        let transfer = Transfer {
            set,
            joins: true,
            members: &[member.parse().unwrap()],
            scope: ANYWHERE,
        };
        transfer.plan(&hub.gather(|seen| transfer.reads(seen)), true)
    };
    tells(add("default", "s", None), "s: add to set default");
    refuses(add("h", "s", None), "in the set of its pool");
    refuses(add("default", "s", Some("g")), "in the set of its pool");
    refuses(add("default", "q", None), "ACM fixes the set of");
}
