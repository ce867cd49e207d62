//! A set as a group: its own keys, without its entries.

use itertools::Itertools;
use serde_json::Value;

use super::{
    draft::Draft,
    tree::{empty, if_any, put, strip, take, under},
};
use crate::{
    api::{Live, Snapshot, kinds, labels, ocm::Broker},
    cluster::objects::{SUBMARINER, submariner::broker_of},
    error::Finding,
    platform::defaults::table,
    values::keys::IMPORTED_KEY,
};

/// The Placements of the groups that the fleet has already.
pub fn placements<'a>(hub: &'a Snapshot, fleet: Option<&str>) -> Vec<&'a Live> {
    let is_a_groups =
        |it: &&Live| it.meta.group() == Some(&it.meta.name) && it.meta.fleet() == fleet;
    hub.all_live(kinds::PLACEMENT).filter(is_a_groups).collect()
}

/// It takes from the drafts the labels that the group gives them.
pub fn describe(
    hub: &Snapshot,
    set: &str,
    placement: Option<&Live>,
    drafts: &mut [Draft],
    notices: &mut Vec<Finding>,
) -> Value {
    let mut group = placement.map_or_else(empty, |it| of_placement(set, it));
    let mut given = under(labels::CLUSTER_GROUP, set.into());
    let is_elsewhere = |it: &Draft| {
        it.entry["labels"]
            .get(labels::CLUSTER_GROUP)
            .is_some_and(|it| it != set)
    };
    if placement.is_none() && drafts.iter().any(is_elsewhere) {
        let in_set = Value::from_iter([
            ("key", labels::CLUSTER_SET.into()),
            ("operator", "In".into()),
            ("values", Value::from([set])),
        ]);
        group["clusterSelector"] = under("matchExpressions", [in_set].into());
    }
    for stated in [
        &group["acmlabels"],
        &group["clusterSelector"]["matchLabels"],
    ]
    .into_iter()
    .filter(|it| it.is_object())
    {
        json_patch::merge(&mut given, stated);
    }
    for draft in drafts.iter_mut() {
        strip(&mut draft.entry, &under("labels", given.clone()));
    }
    let mut registrations = hub.all_live(kinds::GITOPS_CLUSTER);
    let gitops = registrations.find(|it| {
        it.meta.group() == Some(set)
            && placement.is_some_and(|own| own.meta.fleet() == it.meta.fleet())
    });
    put(
        &mut group,
        "gitops",
        gitops.map(|it| under("argoNamespace", it.meta.namespace.clone().into())),
    );
    match submariner(hub, set, drafts) {
        Ok(mesh) => put(&mut group, "submariner", mesh),
        Err(why) => notices.push(Finding::new(
            format!("Submariner is left out of {set}, since {why}"),
            "It stays as it is.",
        )),
    }
    group
}

fn of_placement(set: &str, placement: &Live) -> Value {
    let (mut group, mut spec) = (empty(), placement.to_json()["spec"].take());
    if placement.meta.namespace != format!("{set}-fleet") {
        group["namespace"] = placement.meta.namespace.clone().into();
    }
    let mut strategy = take(&mut spec, "/decisionStrategy");
    strip(
        &mut strategy,
        &table("groupStrategy: {clustersPerDecisionGroup: 100%}"),
    );
    put(&mut group, "decisionStrategy", strategy);
    let mut selector = take(
        &mut spec,
        "/predicates/0/requiredClusterSelector/labelSelector",
    );
    let but_the_hub = table("[{key: local-cluster, operator: NotIn, values: ['true']}]");
    match selector["matchExpressions"] == but_the_hub && selector["matchLabels"].is_object() {
        true if selector["matchLabels"] == under(labels::CLUSTER_GROUP, set.into()) => {}
        true => group["acmlabels"] = selector["matchLabels"].take(),
        false => put(&mut group, "clusterSelector", selector),
    }
    group
}

/// A group has it on all the clusters that it builds, and alike.
fn submariner(hub: &Snapshot, set: &str, drafts: &[Draft]) -> Result<Value, &'static str> {
    let (id, built) = (
        broker_of(set),
        drafts
            .iter()
            .filter(|it| it.section != IMPORTED_KEY)
            .collect_vec(),
    );
    let Some(broker) = hub
        .get::<Broker>(&id.namespace, &id.name)
        .filter(|_| !built.is_empty())
    else {
        return Ok(Value::Null);
    };
    let configs = built.iter().flat_map(|it| &it.members).map(|name| {
        Some(
            hub.find(kinds::SUBMARINER_CONFIG, name, SUBMARINER)?
                .to_json()["spec"]
                .take(),
        )
    });
    let configs: Vec<_> = configs
        .collect::<Option<_>>()
        .ok_or("only some of its clusters have it")?;
    let machine = |spec: &Value| {
        let mut clouds = spec["gatewayConfig"].as_object().into_iter().flatten();
        clouds
            .find_map(|(_, it)| it.get("instanceType").cloned())
            .unwrap_or_default()
    };
    let counts = configs
        .iter()
        .map(|it| it["gatewayConfig"]["gateways"].as_u64().unwrap_or(1));
    let types = configs
        .iter()
        .filter(|it| it.get("credentialsSecret").is_some())
        .map(machine);
    let differ = "the gateways of its clusters differ";
    let mut mesh = if_any(
        "instanceType",
        types
            .unique()
            .at_most_one()
            .map_err(|_| differ)?
            .unwrap_or_default(),
    );
    put(
        &mut mesh,
        "gateways",
        counts
            .unique()
            .at_most_one()
            .map_err(|_| differ)?
            .filter(|it| *it != 1),
    );
    put(
        &mut mesh,
        "globalnet",
        broker.spec.globalnet_enabled.then_some(true),
    );
    mesh["enabled"] = true.into();
    Ok(mesh)
}
