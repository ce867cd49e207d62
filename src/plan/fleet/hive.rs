//! The objects of a cluster or a pool that Hive installs.

use serde_json::{Value, json};

use super::{
    Build, Remarks,
    existing::{carry, changes},
    secrets::{
        CERTIFICATES, CLOUD_LOGIN, INSTALL_CONFIG, PULL_SECRET, SSH_PRIVATE_KEY, {self},
    },
    submariner,
};
use crate::{
    api::{
        Id, Live, Object,
        hive::{ClusterClaim, ClusterDeployment},
        kinds, labels,
    },
    cluster::Pool,
    error::Origin,
    platform::Standalone,
    text::{count, some_of},
};

pub fn machine_pool_id(cluster: &str) -> Id {
    kinds::MACHINE_POOL.id(cluster, format!("{cluster}-worker"))
}

impl Build<'_> {
    fn reference(&self, suffix: &str) -> Value {
        json!({"name": self.secret(suffix).name})
    }

    /// What the specs of a deployment and a pool share.
    fn hive_spec(&self, cloud: &Standalone, install_attempts: u32) -> Value {
        let mut platform = (cloud.hive_platform)(self.entry.platform());
        platform["credentialsSecretRef"] = self.reference(CLOUD_LOGIN);
        if cloud.login.certificate.is_some() {
            platform["certificatesSecretRef"] = self.reference(CERTIFICATES);
        }
        json!({
            "baseDomain": self.entry.config.text("baseDomain"),
            "platform": {self.entry.cloud.name: platform},
            "pullSecretRef": self.reference(PULL_SECRET),
            "installAttemptsLimit": install_attempts,
        })
    }
}

pub(super) fn deployment(
    build: &Build,
    install_attempts: u32,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let Some(cloud) = &build.entry.cloud.standalone else {
        return Vec::new();
    };
    let name = &build.entry.name;
    let config = build.entry.config.to_json();
    let mut secrets = secrets::for_hive(build, remarks);
    let mut spec = build.hive_spec(cloud, install_attempts);
    spec["clusterName"] = name.as_str().into();
    spec["provisioning"] = json!({"installConfigSecretRef": build.reference(INSTALL_CONFIG), "imageSetRef": {"name": build.release.image_set}});
    if secrets::has_private_key(build) {
        spec["provisioning"]["sshPrivateKeySecretRef"] = build.reference(SSH_PRIVATE_KEY);
    }
    let mut deployment = build.primary(spec, &secrets);
    let frozen = [
        ("baseDomain", "baseDomain"),
        ("platform", "platform"),
        ("clusterName", ""),
        ("pullSecretRef", ""),
    ];
    build.freeze(&mut deployment, &frozen, remarks);
    if let Some(live) = build.live {
        carry(&mut deployment, &live.to_json(), "provisioning");
    }
    let started = build
        .hub()
        .named::<ClusterDeployment>(name)
        .is_some_and(ClusterDeployment::has_started);
    let workers = machine_pool(build, cloud, remarks);
    let fixed = fixed_settings(&config, build.entry.cloud.name, cloud, workers.is_some());
    if build.hold_settings(&mut deployment, &fixed, started, remarks) && !build.is_adopted() {
        let install_config = secrets::install_config(build, cloud, config, remarks);
        deployment
            .after
            .extend(install_config.iter().map(|secret| secret.id.clone()));
        secrets.extend(install_config);
    }
    let workers =
        workers.and_then(|workers| build.scaled(&mut deployment, workers, "autoscaling", remarks));
    let login = build.secret(CLOUD_LOGIN).name;
    let mut objects = vec![Object::namespace(name)];
    objects.extend(
        secrets
            .into_iter()
            .chain([deployment])
            .chain(workers)
            .chain([build.managed_cluster(), build.addon_config()]),
    );
    objects.extend(submariner::member(build, name, Some(&login)));
    objects
}

/// The install-config without what may change later: the worker count, and logins.
fn fixed_settings(config: &Value, cloud_name: &str, cloud: &Standalone, scales: bool) -> Value {
    let mut fixed = config.clone();
    if scales {
        fixed["compute"][0]["replicas"].take();
    }
    for login in secrets::logins_in(&mut fixed, cloud_name, cloud) {
        login.retain(|key, _| key != "user" && key != "password");
    }
    if let Some(proxy) = fixed.get_mut("proxy").and_then(Value::as_object_mut) {
        proxy.retain(|_, url| !url.as_str().is_some_and(|url| url.contains('@')));
    }
    fixed
}

/// Hive scales the installer's workers through it.
fn machine_pool(build: &Build, cloud: &Standalone, remarks: &mut Remarks) -> Option<Object> {
    let entry = build.entry;
    let machine = entry
        .workers()
        .and_then(|workers| workers.get("platform")?.get(entry.cloud.name));
    let machine = (cloud.hive_machine)(entry.platform(), machine.unwrap_or(&entry.config))
        .inspect_err(|why| {
            let problem = format!(
                "the workers of {} cannot be scaled from this file: {why}",
                entry.name
            );
            remarks.notices.extend(build.live.is_none().then(|| {
                entry
                    .origin
                    .finding(problem, "Scale their MachineSets on the cluster.")
            }));
        });
    let spec = json!({
        "clusterDeploymentRef": {"name": entry.name},
        "name": "worker",
        "replicas": entry.worker_count(),
        "platform": {entry.cloud.name: machine.ok()?},
    });
    let mut pool =
        Object::new(machine_pool_id(&entry.name), json!({"spec": spec})).after([build.id.clone()]);
    build.freeze(&mut pool, &[("platform", "compute")], remarks);
    Some(pool)
}

pub(super) fn pool(build: &Build, settings: &Pool, remarks: &mut Remarks) -> Vec<Object> {
    let Some(cloud) = &build.entry.cloud.standalone else {
        return Vec::new();
    };
    let mut objects = secrets::for_hive(build, remarks);
    objects.extend(secrets::install_config(
        build,
        cloud,
        build.entry.config.to_json(),
        remarks,
    ));
    let mut spec = build.hive_spec(cloud, settings.install_attempts);
    spec["imageSetRef"] = json!({"name": build.release.image_set});
    spec["installConfigSecretTemplateRef"] = build.reference(INSTALL_CONFIG);
    // Otherwise Hive adds three workers of its own choosing.
    spec["skipMachinePools"] = true.into();
    let limits = [
        ("size", settings.size),
        ("runningCount", settings.running_count),
        ("maxSize", settings.max_size),
        ("maxConcurrent", settings.max_concurrent),
    ];
    limits
        .into_iter()
        .filter_map(|(key, limit)| Some((key, limit?)))
        .for_each(|(key, limit)| spec[key] = limit.into());
    if !settings.inventory.is_empty() {
        spec["inventory"] = settings
            .inventory
            .iter()
            .map(|name| json!({"kind": "ClusterDeploymentCustomization", "name": name}))
            .collect();
    }
    let mut pool = build.primary(spec, &objects);
    match build.live {
        Some(live) => edit_pool(build, &mut pool, live, remarks),
        None => pool.set(&["spec", "size"], settings.size.unwrap_or(0)),
    }
    objects.push(pool);
    objects.extend(
        settings
            .claims
            .iter()
            .flat_map(|(name, origin)| claim(build, name, origin, remarks)),
    );
    objects
}

/// Keeps what the entry leaves to the hub, and tells which spares the rest would cost.
fn edit_pool(build: &Build, pool: &mut Object, live: &Live, remarks: &mut Remarks) {
    const REPLACING: [&str; 4] = [
        "platform",
        "baseDomain",
        "imageSetRef",
        "installConfigSecretTemplateRef",
    ];
    let mut live = live.to_json();
    // Hive derives it from the flat fields.
    live.pointer_mut(&format!("/spec/platform/{}", build.entry.cloud.name))
        .and_then(Value::as_object_mut)
        .map(|platform| platform.remove("infrastructure"));
    let mut stated = pool.body["spec"].clone();
    stated["imageSetRef"] = build.entry.version.to_string().into();
    for field in build.kept_since_adoption(pool, &stated).names() {
        if field == "imageSetRef" && changes(pool, &live, field) {
            pool.body["metadata"]["annotations"]
                .as_object_mut()
                .map(|annotations| annotations.remove(labels::VERSION));
        }
        carry(pool, &live, field);
    }
    for unstated in ["size", "runningCount"]
        .into_iter()
        .filter(|field| stated.get(field).is_none())
    {
        carry(pool, &live, unstated);
    }
    let (before, after) = (&live["spec"], &pool.body["spec"]);
    let mut causes: Vec<_> = REPLACING
        .into_iter()
        .filter(|field| before[field] != after[field])
        .collect();
    causes.extend(
        (before["inventory"].is_null() != after["inventory"].is_null()).then_some("inventory"),
    );
    let (name, spares) = (
        &build.entry.name,
        build
            .context
            .spares
            .get(&build.id)
            .map_or(&[][..], Vec::as_slice),
    );
    let size = |spec: &Value| spec["size"].as_u64().unwrap_or(0);
    let keeps_spares = !spares.is_empty() || size(before) > 0;
    if keeps_spares && !causes.is_empty() {
        let which = if spares.is_empty() {
            "the spares".into()
        } else {
            format!("the spares {}", some_of(spares))
        };
        remarks.consequences.push(format!(
            "replace {which} of pool {name}, because its {} changes",
            causes.join(" and ")
        ));
    }
    let surplus = size(before)
        .min(spares.len() as u64)
        .saturating_sub(size(after));
    if surplus > 0 {
        remarks.consequences.push(format!(
            "destroy {} of pool {name}, because its size shrinks",
            count(surplus, "spare")
        ));
    }
}

/// The claim, and what its cluster gets once it has one.
fn claim(build: &Build, name: &str, origin: &Origin, remarks: &mut Remarks) -> Vec<Object> {
    let id = kinds::CLUSTER_CLAIM.id(&build.id.namespace, name);
    let live = build
        .context
        .find(id.kind, &id.namespace, name)
        .map(Live::to_view::<ClusterClaim>);
    match &live {
        Some(live)
            if !(live.metadata.is_ours()
                || (build.context.site.adopt && live.pool() == build.id)) =>
        {
            remarks.notices.push(origin.finding(
                format!("{} exists and is not ours, so it is left out", live.id()),
                "Pass --adopt with its pool's entry.",
            ));
            return Vec::new();
        }
        Some(live) if live.pool() != build.id => {
            let problem = format!(
                "the claim `{name}` belongs to {}, and cannot move",
                live.pool()
            );
            remarks.errors.push(origin.finding(
                problem,
                "Give it another name here, or delete that cluster first.",
            ));
        }
        _ => {}
    }
    // ACM copies a claim's labels to its ManagedCluster, and takes the set from the pool.
    let claim = Object::new(
        id.clone(),
        json!({"spec": {"clusterPoolName": build.entry.name}}),
    );
    let claim = claim
        .labels(&build.labels())
        .label("clusterClaimName", name)
        .after([build.id.clone()]);
    let mut objects = vec![claim];
    remarks.targets.push(id);
    let cluster = live
        .as_ref()
        .and_then(ClusterClaim::cluster)
        .and_then(|name| build.hub().named::<ClusterDeployment>(name));
    if let Some(cluster) = cluster.filter(|cluster| !cluster.metadata.is_deleting()) {
        let managed = kinds::MANAGED_CLUSTER.named(cluster.name());
        if build.hub().live(&managed).is_some() {
            objects.push(
                build
                    .with_template(Object::new(managed, Value::Null))
                    .labels(&build.entry.labels),
            );
        }
        let login = cluster
            .spec
            .platform
            .first()
            .and_then(|(_, platform)| platform.credentials_secret_ref.get());
        objects.extend(submariner::member(build, cluster.name(), login));
    }
    objects
        .into_iter()
        .map(|object| object.from(origin))
        .collect()
}
