//! One cluster or pool as an entry, whatever its kind.

use serde_json::Value;

use super::{
    bare_metal,
    draft::{Draft, Found, forget},
    hive, hosted, labels as user, sources,
    tree::{empty, if_any, strip, under},
};
use crate::{
    api::{
        Live, Snapshot,
        hive::{ClusterClaim, ClusterImageSet, ClusterPool},
        kinds, labels,
        ocm::DEFAULT_SET,
        release::{self, Release, Version},
        specs::{KlusterletAddonConfig, to_json},
        templates::Topology,
    },
    cluster::{Cluster, ClusterId, ClusterKind, as_built::AsBuilt, registration},
    platform::{self, Cloud, Defaults},
    values::keys::IMPORTED_KEY,
};

fn set_of<'a>(hub: &'a Snapshot, id: &ClusterId, live: &'a Live) -> &'a str {
    registration::of(hub, id)
        .unwrap_or(live)
        .meta
        .cluster_set()
        .unwrap_or(DEFAULT_SET)
}

/// An entry that keeps only its labels and its set, if it may have one.
pub fn imported(hub: &Snapshot, id: &ClusterId) -> Option<Draft> {
    let managed = registration::of(hub, id).filter(|it| it.meta.entry().is_none())?;
    let mut draft = Draft::new(id, set_of(hub, id, managed), IMPORTED_KEY);
    let mut stated = user::of_user(&managed.meta.labels);
    // ACM detects both.
    stated.retain(|key, _| !["cloud", "vendor"].contains(&key.as_str()));
    draft.put("labels", to_json(&stated));
    Some(draft)
}

/// Fails with why no entry can build it.
pub fn built(hub: &Snapshot, id: &ClusterId, live: &Live) -> Result<Draft, String> {
    let mut body = live.to_json();
    let annotations = user::patched_annotations(live, &body);
    let spec = body["spec"].take();
    let built = AsBuilt::of(hub, id, &spec);
    let topology = if id.kind == ClusterKind::Hosted {
        Topology::Hosted
    } else {
        Topology::Standalone
    };
    let unknown = || format!("no entry builds its kind of cluster on {}", built.cloud);
    let cloud = platform::named(&built.cloud)
        .filter(|it| it.is_bare_metal() == (id.kind == ClusterKind::BareMetal))
        .ok_or_else(unknown)?;
    if id.kind != ClusterKind::Pool && topology == Topology::Standalone && !id.has_own_namespace() {
        return Err("it is not in a namespace of its name, as ACM needs it to be".into());
    } else if !built.is_whole && !live.meta.is_adopted() {
        return Err("its install-config is not on the hub".into());
    }
    let (version, image) = release(hub, id, live).ok_or("the hub does not tell its version")?;
    let defaults = cloud
        .defaults(topology, (version.major, version.minor))
        .ok_or_else(unknown)?;
    let found = Found {
        hub,
        id,
        live,
        cloud,
        version,
        set: set_of(hub, id, live),
        defaults: Some(&*defaults)
            .filter(|today| !live.meta.is_ours() || was_made_with(live, today, cloud, topology)),
    };
    let section = match id.kind {
        ClusterKind::Pool => "clusterPools",
        ClusterKind::Hosted => "hostedClusters",
        _ => "clusterDeployments",
    };
    let mut draft = Draft::new(id, found.set, section);
    let region = built.settings["platform"][cloud.name]
        .get(cloud.region_key(topology))
        .cloned();
    match (id.kind, &cloud.standalone, &cloud.hosted) {
        (ClusterKind::Deployment, Some(it), _) => {
            hive::deployment(&found, it, built, spec, &mut draft)
        }
        (ClusterKind::Pool, Some(it), _) => hive::pool(&found, it, built, spec, &mut draft),
        (ClusterKind::Hosted, _, Some(it)) => hosted::cluster(&found, it, built, spec, &mut draft),
        _ => bare_metal::cluster(&found, built, spec, &mut draft),
    }
    draft.put("openshiftVersion", found.version.to_string());
    draft.put("releaseImage", image);
    draft.put("protected", live.meta.is_protected().then_some(true));
    draft.put("labels", stated_labels(&found, region));
    draft.patch(
        id.kind.api(),
        "metadata",
        if_any("annotations", annotations),
    );
    sources::describe(&found, &mut draft);
    registration(&found, &mut draft);
    Ok(draft)
}

fn was_made_with(live: &Live, today: &Defaults, cloud: &Cloud, topology: Topology) -> bool {
    match live.meta.annotation(labels::DEFAULTS) {
        Some(record) => serde_json::from_str::<Defaults>(record).is_ok_and(|it| it == *today),
        None => Defaults::first(cloud.name, topology) == Some(today),
    }
}

/// The version that it runs, and the image of that, if it is no public one.
fn release(hub: &Snapshot, id: &ClusterId, live: &Live) -> Option<(Version, Option<String>)> {
    let cluster = Cluster::new(hub, id.kind, &live.meta);
    let pool = hub
        .get::<ClusterPool>(&id.namespace, &id.name)
        .filter(|_| id.kind == ClusterKind::Pool);
    let name = pool
        .map(|it| it.spec.image_set_ref.name.as_str())
        .or(cluster.image_set());
    let image_set = name.and_then(|it| hub.named::<ClusterImageSet>(it));
    let first = cluster
        .first_version()
        .or_else(|| image_set?.version())
        .or_else(|| release::version_of_image_set(name?));
    let version = pool
        .map_or_else(|| cluster.running_version(), |_| None)
        .or(first.clone())?;
    let image = match cluster.hosted {
        Some(hosted) => {
            Some(&hosted.spec.release.image).filter(|it| !it.starts_with(release::PUBLIC_REGISTRY))
        }
        None => image_set
            .map(|it| &it.spec.release_image)
            .filter(|image| Some(&*Release::stated(version.clone(), image).image_set) == name),
    };
    let is_current = first.is_none_or(|it| it == version);
    Some((version, image.filter(|_| is_current).cloned()))
}

/// A pool's are those that all its claims have, since they get them.
fn stated_labels(found: &Found, region: Option<Value>) -> Value {
    let (hub, id) = (found.hub, found.id);
    let mut stated = user::of_user(&registration::of(hub, id).unwrap_or(found.live).meta.labels);
    let mut claims = hub
        .all_in::<ClusterClaim>(&id.namespace)
        .filter(|it| it.pool() == id.object())
        .peekable();
    if let Some(first) = claims.peek().filter(|_| !found.live.meta.is_ours()) {
        stated = user::of_user(&first.metadata.labels);
        claims
            .for_each(|claim| stated.retain(|key, value| claim.metadata.label(key) == Some(value)));
    }
    if id.kind == ClusterKind::Pool && !found.live.meta.is_ours() {
        stated.remove("cloud");
    }
    let mut stated = to_json(&stated);
    let facts = [
        ("vendor", "OpenShift".into()),
        ("cloud", found.cloud.label.into()),
        ("region", region.unwrap_or_default()),
    ];
    strip(&mut stated, &Value::from_iter(facts));
    stated
}

/// What its ManagedCluster and its add-ons have beside what we would give them.
fn registration(found: &Found, draft: &mut Draft) {
    let Some(managed) = registration::of(found.hub, found.id) else {
        return;
    };
    draft.members.push(found.id.name.clone());
    let body = managed.to_json();
    let lease = body["spec"]
        .get("leaseDurationSeconds")
        .filter(|it| **it != 60 && **it != 0);
    draft.patch(
        kinds::MANAGED_CLUSTER,
        "spec",
        if_any("leaseDurationSeconds", lease.cloned().unwrap_or_default()),
    );
    draft.patch(
        kinds::MANAGED_CLUSTER,
        "metadata",
        if_any("annotations", user::patched_annotations(managed, &body)),
    );
    if let Some(addons) = found
        .hub
        .live(&kinds::KLUSTERLET_ADDON_CONFIG.named(&found.id.name))
    {
        let mut spec = addons.to_json()["spec"].take();
        forget(
            &mut spec,
            &[
                "/clusterName",
                "/clusterNamespace",
                "/clusterLabels",
                "/version",
                "/iamPolicyController",
            ],
        );
        strip(&mut spec, &to_json(&KlusterletAddonConfig::ALL_ON));
        strip(&mut spec, &under("proxyConfig", empty()));
        draft.patch(kinds::KLUSTERLET_ADDON_CONFIG, "spec", spec);
    }
}
