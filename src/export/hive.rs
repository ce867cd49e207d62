//! A cluster that Hive installs, or a pool of them, as an entry.

use serde_json::Value;

use super::{
    draft::{Draft, Found, TO_REBUILD, forget, rest},
    machines::{self, Machines},
    tree::{empty, is_blank, put, strip, take, under},
};
use crate::{
    api::{
        duration::Span,
        hive::{ClusterClaim, ClusterDeployment, ClusterPool},
        kinds, labels,
    },
    cluster::{
        ClusterKind,
        as_built::{AsBuilt, fields_of},
    },
    plan::fleet::digests::Digests,
    platform::{Standalone, defaults::table},
    values::FLAT,
};

/// What the installer assumes, and other tools write out.
const INSTALLERS_OWN: &str = "
publish: External
fips: false
sshKey: ''
pullSecret: ''
additionalTrustBundlePolicy: Proxyonly
controlPlane: &machines
  hyperthreading: Enabled
  architecture: amd64
  platform:
    aws: {rootVolume: {iops: 0, size: 0, type: ''}}
    azure: &disk {osDisk: {diskSizeGB: 0, diskType: ''}}
    gcp: *disk
workers: *machines";

pub fn deployment(
    found: &Found,
    cloud: &Standalone,
    built: AsBuilt,
    mut spec: Value,
    draft: &mut Draft,
) {
    let mut settings = install_config(found, cloud, built, &mut spec, draft);
    machine_pools(found, cloud, &mut settings, draft);
    put_settings(found, without_assumed(found, settings), draft);
    let inputs = [
        "/provisioning/manifestsSecretRef",
        "/provisioning/manifestsConfigMapRef",
        "/boundServiceAccountSigningKeySecretRef",
    ];
    if inputs
        .map(|pointer| take(&mut spec, pointer))
        .iter()
        .any(|it| !it.is_null())
    {
        draft.notice(
            "was installed with manifests or a signing key, which are left out",
            TO_REBUILD,
        );
    }
    forget(
        &mut spec,
        &[
            "/clusterName",
            "/installed",
            "/clusterMetadata",
            "/powerState",
            "/clusterInstallRef",
            "/provisioning/installConfigSecretRef",
            "/provisioning/sshPrivateKeySecretRef",
            "/provisioning/imageSetRef",
            "/provisioning/releaseImage",
        ],
    );
    draft.patch_rest(kinds::CLUSTER_DEPLOYMENT, spec, &Value::Null);
}

pub fn pool(found: &Found, cloud: &Standalone, built: AsBuilt, mut spec: Value, draft: &mut Draft) {
    let settings = install_config(found, cloud, built, &mut spec, draft);
    put_settings(found, without_assumed(found, settings), draft);
    for field in ["size", "runningCount"] {
        let count = take(&mut spec, &format!("/{field}"));
        if count != 0 && (cloud.hibernates || field == "size") {
            draft.put(field, count);
        }
    }
    draft.take_keys(&mut spec, &["maxSize", "maxConcurrent"]);
    let inventory = take(&mut spec, "/inventory");
    draft.put(
        "inventory",
        inventory
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["name"].clone())
            .collect::<Value>(),
    );
    draft.put(
        "claimLifetime",
        span(&take(&mut spec, "/claimLifetime/default")),
    );
    claims(found, draft);
    if let Some(annotations) = spec.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.remove(labels::CREDENTIAL);
    }
    forget(
        &mut spec,
        &[
            "/installConfigSecretTemplateRef",
            "/imageSetRef",
            "/skipMachinePools",
        ],
    );
    draft.patch_rest(kinds::CLUSTER_POOL, spec, &Value::Null);
}

fn without_assumed(found: &Found, mut settings: Value) -> Value {
    if !found.is_own() {
        strip(&mut settings, &table(INSTALLERS_OWN));
    }
    settings
}

fn span(value: &Value) -> Option<String> {
    Some(value.as_str()?.parse::<Span>().ok()?.to_string())
}

/// A file that listed a claim that expires would build it again.
fn claims(found: &Found, draft: &mut Draft) {
    let Some(pool) = found
        .hub
        .get::<ClusterPool>(&found.id.namespace, &found.id.name)
    else {
        return;
    };
    let (mut listed, ending) = (Vec::new(), format!("-{}", found.set));
    for claim in found.hub.all_in::<ClusterClaim>(&found.id.namespace) {
        let (name, meta) = (claim.name(), &claim.metadata);
        if claim.pool() != pool.id()
            || meta.is_deleting()
            || meta
                .fleet()
                .is_some_and(|it| Some(it) != pool.metadata.fleet())
        {
            continue;
        } else if claim.lifetime(&pool.spec.claim_lifetime).is_some() {
            draft.notice(
                &format!("has the claim {name}, which expires, and is left out"),
                "A file that listed it would build it again.",
            );
        } else if !labels::is_dns_label(name) {
            draft.notice(
                &format!("has the claim {name}, whose name no file can state"),
                "It stays as it is.",
            );
        } else {
            let stem = name.strip_suffix(&ending).filter(|it| !it.is_empty());
            listed.push(stem.map_or_else(|| under("claimName", name.into()), Into::into));
            draft.members.extend(claim.cluster().map(Into::into));
        }
    }
    draft.put("clusters", listed);
}

/// The install-config, with `workers` in place of the first of `compute`. It takes from `spec` what
/// deployments and pools share.
fn install_config(
    found: &Found,
    cloud: &Standalone,
    built: AsBuilt,
    spec: &mut Value,
    draft: &mut Draft,
) -> Value {
    if !built.is_whole {
        draft.notice(
            "has no install-config on the hub, so its entry lacks its machines and ranges",
            TO_REBUILD,
        );
    }
    let mut settings = found.stated(built, draft);
    let platform = take(spec, "/platform");
    let own: Value = cloud
        .hives_own
        .iter()
        .filter_map(|key| Some((*key, platform[found.cloud.name].get(key)?.clone())))
        .collect();
    // If the first entry's platform had none of them, they came from a patch.
    let were_patched = found.first_entry().is_some_and(|first| {
        Digests::of(&settings)
            .shared_with(&first)
            .contains("platform")
    });
    match were_patched && !is_blank(&own) {
        true => draft.patch(
            found.id.kind.api(),
            "spec",
            under("platform", under(found.cloud.name, own)),
        ),
        false => json_patch::merge(&mut settings["platform"][found.cloud.name], &own),
    }
    let mut compute = take(&mut settings, "/compute")
        .as_array()
        .cloned()
        .unwrap_or_default();
    if let Some(index) = compute
        .iter()
        .position(|it| it["name"] == "worker" || it["name"].is_null())
    {
        settings["workers"] = compute.remove(index);
    }
    // The console lists each MachinePool there too.
    compute.retain(|it| found.is_own() || it["name"] == "edge");
    put(&mut settings, "compute", compute);
    forget(
        &mut settings,
        &[
            "/apiVersion",
            "/metadata",
            "/controlPlane/name",
            "/workers/name",
        ],
    );
    draft.put("hibernateAfter", span(&take(spec, "/hibernateAfter")));
    let attempts = take(spec, "/installAttemptsLimit");
    if attempts.as_u64().is_some_and(|it| it > 1) {
        draft.put("installAttemptsLimit", attempts);
    }
    forget(spec, &["/baseDomain", "/pullSecretRef"]);
    settings
}

/// The MachinePool named `worker` says more of the workers than the install-config still does.
fn machine_pools(found: &Found, cloud: &Standalone, settings: &mut Value, draft: &mut Draft) {
    let (hub, name) = (found.hub, found.cloud.name);
    let deployment = hub.get::<ClusterDeployment>(&found.id.namespace, &found.id.name);
    let (mut named, mut rests) = (empty(), Vec::new());
    for pool in deployment
        .into_iter()
        .flat_map(|it| it.machine_pools(hub))
        .filter(|it| !it.metadata.is_deleting())
    {
        let mut spec = hub
            .live(&pool.id())
            .map(|it| it.to_json()["spec"].take())
            .unwrap_or_default();
        forget(&mut spec, &["/name", "/clusterDeploymentRef"]);
        let mut machines = Machines::of(found, spec, pool.scale(), "/labels", cloud.pools.machine);
        rests.push(rest(machines.rest.take(), &Value::Null));
        if machines.platform.get("subnets") == Some(&subnets(&settings["platform"][name])) {
            take(&mut machines.platform, "/subnets");
        }
        if let Some(flavor) = machines
            .platform
            .as_object_mut()
            .and_then(|it| it.remove("flavor"))
        {
            machines.platform["type"] = flavor;
        }
        if pool.spec.name != "worker" {
            named[&pool.spec.name] = machines.into_keys(name);
            continue;
        }
        let mut platform = fields_of(machines.platform.take());
        platform.retain(|key, _| {
            cloud.pools.hives_own.contains(&key.as_str())
                || (!found.is_own() && cloud.machine.of(key).is_some())
        });
        machines.platform = platform.into();
        take(settings, "/workers/replicas");
        json_patch::merge(settings, &under("workers", machines.into_keys(name)));
    }
    machines::patch_all(draft, kinds::MACHINE_POOL, rests);
    draft.put("machinePools", named);
}

/// Those that each pool gets from the platform, unless it states its own.
fn subnets(platform: &Value) -> Value {
    let newer = platform["vpc"]["subnets"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| &it["id"]);
    platform["subnets"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(newer)
        .cloned()
        .collect()
}

/// Gives the entry the settings that have keys of their own, and the rest as `install_config`.
pub fn put_settings(found: &Found, mut settings: Value, draft: &mut Draft) {
    let mut flat: Value = FLAT
        .iter()
        .filter_map(|key| Some((*key, settings.as_object_mut()?.remove(*key)?)))
        .collect();
    let defaults = found
        .defaults
        .map(|it| &it.networking)
        .and_then(Value::as_object);
    let lacks_a_range =
        defaults.is_none_or(|it| it.keys().any(|key| flat["networking"].get(key).is_none()));
    // Only an entry without `install_config` gets our ranges.
    if found.is_own()
        && lacks_a_range
        && is_blank(&settings)
        && found.id.kind != ClusterKind::BareMetal
    {
        settings["apiVersion"] = "v1".into();
    }
    let name = found.cloud.name;
    let inherits = flat["platform"][name]
        .get("defaultMachinePlatform")
        .is_some();
    let mut usual = empty();
    for pool in ["controlPlane", "workers"] {
        usual[pool]["platform"][name] = empty();
    }
    if let Some(defaults) = found.defaults {
        usual["controlPlane"]["replicas"] = defaults.control_plane_replicas.into();
        usual["workers"]["replicas"] = defaults.worker_replicas.into();
        if is_blank(&settings) {
            usual["networking"] = defaults.networking.clone();
        }
        for pool in ["controlPlane", "workers"]
            .into_iter()
            .filter(|_| !inherits)
        {
            usual[pool]["platform"][name] = defaults.machine.clone();
        }
        if let Some(workers) = defaults.workers.as_ref().filter(|_| {
            !inherits
                && found.id.kind == ClusterKind::Deployment
                && flat["workers"]["architecture"] != "arm64"
        }) {
            json_patch::merge(&mut usual["workers"]["platform"][name], &workers.machine);
        }
    }
    // The other pools get the workers' defaults, for the control plane's architecture.
    if flat["controlPlane"]["architecture"] != "arm64" {
        let machines = under("platform", usual["workers"]["platform"].clone());
        let pools = draft
            .entry
            .get_mut("machinePools")
            .and_then(Value::as_object_mut);
        for pool in pools.into_iter().flat_map(|it| it.values_mut()) {
            strip(pool, &machines);
        }
    }
    strip(&mut flat, &usual);
    json_patch::merge(&mut draft.entry, &flat);
    draft.put("install_config", settings);
}
