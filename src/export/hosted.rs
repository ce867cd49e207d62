//! A hosted cluster as an entry.

use serde_json::Value;

use super::{
    draft::{Draft, Found, forget, rest},
    machines::{self, Machines},
    tree::{drop_zeros, empty, put, strip, take, take_unknown, under},
};
use crate::{
    api::{
        core::{ConfigMap, Secret},
        hypershift::HostedCluster,
        kinds, labels,
    },
    cluster::{
        as_built::{AsBuilt, NETWORKING},
        objects::trust_bundle_id,
    },
    platform::{Hosted, defaults::table},
};

/// What the CRDs, HyperShift and `hcp` fill in.
const USUAL: &str = "
olmCatalogPlacement: management
infrastructureAvailabilityPolicy: SingleReplica
etcd: {managementType: Managed, managed: {storage: {type: PersistentVolume, persistentVolume: {size: 8Gi}}}}
autoscaling: {scaling: ScaleUpAndScaleDown}
management: {replace: {strategy: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}";
const OWN_ISSUER: &str = "https://kubernetes.default.svc";

pub fn cluster(found: &Found, cloud: &Hosted, built: AsBuilt, mut spec: Value, draft: &mut Draft) {
    let (name, usual, mut settings) = (found.cloud.name, table(USUAL), built.settings);
    spec["platform"] = under(
        name,
        take_unknown(&mut settings["platform"][name], cloud.platform),
    );
    if let Some(defaults) = found.defaults {
        strip(
            &mut settings,
            &under("networking", defaults.networking.clone()),
        );
    }
    draft.take_keys(&mut settings, &["baseDomain", "networking", "platform"]);
    for key in NETWORKING {
        take(&mut spec, &format!("/networking/{key}"));
    }
    forget(
        &mut spec,
        &["/dns/baseDomain", "/release", "/pullSecret", "/clusterID"],
    );
    strip(
        &mut spec,
        &Value::from_iter(
            [("infraID", &*found.id.name), ("issuerURL", OWN_ISSUER)]
                .into_iter()
                .filter(|(key, _)| !cloud.required.contains(key)),
        ),
    );
    if !found.is_own() {
        drop_zeros(&mut spec);
    }
    draft.take_keys(
        &mut spec,
        &[
            "infraID",
            "issuerURL",
            "dns",
            "serviceAccountSigningKey",
            "channel",
            "fips",
        ],
    );
    draft.put(
        "imageDigestSources",
        take(&mut spec, "/imageContentSources"),
    );
    if take(&mut spec, "/controllerAvailabilityPolicy") == "SingleReplica" {
        draft.put("controlPlane", under("replicas", 1.into()));
    }
    let key = found.hub.get::<Secret>(
        &found.id.namespace,
        take(&mut spec, "/sshKey")["name"]
            .as_str()
            .unwrap_or_default(),
    );
    draft.put("sshKey", key.and_then(|it| it.text("id_rsa.pub")));
    let id = trust_bundle_id(&found.id.name, &found.id.namespace);
    let bundle = found
        .hub
        .get::<ConfigMap>(&id.namespace, &id.name)
        .filter(|it| it.metadata.is_ours());
    if let Some(bundle) = bundle.filter(|_| spec["additionalTrustBundle"]["name"] == *id.name) {
        draft.put(
            "additionalTrustBundle",
            bundle.data.values().next().cloned(),
        );
        take(&mut spec, "/additionalTrustBundle");
    }
    services(&mut spec, draft);
    node_pools(found, cloud, &usual, draft);
    draft.patch_rest(kinds::HOSTED_CLUSTER, spec, &usual);
}

/// Leaves them in the spec, unless they are published as we would publish them.
fn services(spec: &mut Value, draft: &mut Draft) {
    let all = spec["services"].as_array().cloned().unwrap_or_default();
    let (api, others): (Vec<_>, Vec<_>) = all.iter().partition(|it| it["service"] == "APIServer");
    let is_route = |it: &&Value| it["servicePublishingStrategy"] == under("type", "Route".into());
    let Some(api) = api
        .first()
        .filter(|_| others.iter().all(is_route))
        .map(|it| &it["servicePublishingStrategy"])
    else {
        return;
    };
    if api["type"] == "NodePort" || *api == under("type", "LoadBalancer".into()) {
        draft.put("apiServerAddress", api["nodePort"]["address"].clone());
        take(spec, "/services");
    }
}

fn node_pools(found: &Found, cloud: &Hosted, usual: &Value, draft: &mut Draft) {
    let (hub, id) = (found.hub, found.id);
    let cluster = hub.get::<HostedCluster>(&id.namespace, &id.name);
    let mut pools: Vec<_> = cluster
        .into_iter()
        .flat_map(|it| it.node_pools(hub))
        .filter(|it| !it.metadata.is_deleting())
        .collect();
    // The likeliest to stand for `workers` comes first.
    pools.sort_by_key(|it| {
        (
            it.metadata.label(labels::MACHINE_POOL).is_some(),
            !it.metadata.is_ours(),
            it.name() != id.name,
        )
    });
    let (mut workers, mut named, mut rests) = (under("replicas", 0.into()), empty(), Vec::new());
    for (index, pool) in pools.into_iter().enumerate() {
        let mut spec = hub
            .live(&pool.id())
            .map(|it| it.to_json()["spec"].take())
            .unwrap_or_default();
        forget(&mut spec, &["/clusterName", "/release", "/arch"]);
        strip(
            &mut spec,
            &under(
                "management",
                under("upgradeType", cloud.upgrade_type.into()),
            ),
        );
        let mut machines = Machines::of(found, spec, pool.scale(), "/nodeLabels", cloud.machine);
        rests.push(rest(machines.rest.take(), usual));
        if !["", "amd64"].contains(&&*pool.spec.arch) {
            put(&mut machines.keys, "architecture", &*pool.spec.arch);
        }
        let key = pool.metadata.label(labels::MACHINE_POOL);
        if index > 0 || key.is_some() {
            let ending = pool
                .name()
                .strip_prefix(&format!("{}-", id.name))
                .filter(|it| *it != "worker");
            named[key.or(ending).unwrap_or(pool.name())] = machines.into_keys(found.cloud.name);
            continue;
        }
        if let Some(defaults) = found.defaults {
            strip(&mut machines.platform, &defaults.machine);
            strip(
                &mut machines.keys,
                &under("replicas", defaults.worker_replicas.into()),
            );
        }
        workers = machines.into_keys(found.cloud.name);
    }
    machines::patch_all(draft, kinds::NODE_POOL, rests);
    draft.put("workers", workers);
    draft.put("machinePools", named);
}
