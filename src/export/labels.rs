//! Which of a cluster's labels and annotations are its user's.

use serde_json::Value;

use crate::{
    api::{Labels, Live, labels},
    plan::{Source, drift},
};

/// Controllers keep the keys of these domains.
const DOMAINS: [&str; 6] = [
    "open-cluster-management.io",
    "open-cluster-management",
    "hive.openshift.io",
    "argocd.argoproj.io",
    "velero.io",
    "hypershift.openshift.io",
];
const KEPT_BY_OTHERS: [&str; 4] = [
    "name",
    "clusterClaimName",
    labels::LOCAL_CLUSTER,
    "app.kubernetes.io/instance",
];

pub fn of_user(all: &Labels) -> Labels {
    let is_users = |(key, value): &(&String, &String)| {
        let is_a_controllers = key
            .split_once('/')
            .is_some_and(|(domain, _)| DOMAINS.iter().any(|it| domain.ends_with(it)));
        !is_a_controllers
            && !labels::is_ours(key)
            && !labels::is_set_by_acm(key)
            && !KEPT_BY_OTHERS.contains(&key.as_str())
            && *value != labels::AUTO_DETECT
    };
    all.iter()
        .filter(is_users)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// Those that a patch of ours gave it.
pub fn patched_annotations(live: &Live, body: &Value) -> Value {
    const OF_KEYS: [&str; 5] = [
        labels::PROTECTED,
        labels::CLEAN_CLOUD,
        labels::HOSTING_CLUSTER,
        labels::CREATED_VIA,
        labels::DEPLOY_MODE,
    ];
    let owned = drift::owned_fields(body, Source::Fleet.manager())
        .map_or(&Value::Null, |it| &it["f:metadata"]["f:annotations"]);
    let is_patched = |key: &str| {
        !labels::is_ours(key) && !OF_KEYS.contains(&key) && owned.get(format!("f:{key}")).is_some()
    };
    live.meta
        .annotations
        .iter()
        .filter(|(key, _)| is_patched(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
