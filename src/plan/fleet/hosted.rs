//! The objects of a hosted cluster.

use serde_json::{Value, json};

use super::{
    Build, Remarks,
    existing::carry,
    secrets::{
        PULL_SECRET, SSH_PUBLIC_KEY, {self},
    },
    submariner,
};
use crate::{
    api::{Object, kinds, labels},
    platform::Hosted,
};

/// Fields that HyperShift freezes, each with the entry's key for it.
const FROZEN: [(&str, &str); 8] = [
    ("services", "apiServerAddress"),
    ("networking", "networking"),
    ("platform", "platform"),
    ("issuerURL", "issuerURL"),
    ("fips", "fips"),
    ("controllerAvailabilityPolicy", "controlPlane"),
    ("infraID", "infraID"),
    ("dns", "dns"),
];

pub(super) fn cluster(build: &Build, remarks: &mut Remarks) -> Vec<Object> {
    let Some(cloud) = &build.entry.cloud.hosted else {
        return Vec::new();
    };
    let name = &build.entry.name;
    let mut objects = secrets::for_hypershift(build, remarks);
    let mut cluster = build.primary(spec(build, cloud), &objects);
    build.freeze(&mut cluster, &FROZEN, remarks);
    let workers = build.scaled_workers(&mut cluster, cloud, remarks);
    let managed = build
        .managed_cluster()
        .annotate(
            "import.open-cluster-management.io/klusterlet-deploy-mode",
            "Hosted",
        )
        .annotate(labels::HOSTING_CLUSTER, build.context.hosting_cluster)
        .annotate("open-cluster-management/created-via", "hypershift");
    objects.extend([cluster].into_iter().chain(workers).chain([
        Object::namespace(name),
        managed,
        build.addon_config(),
    ]));
    objects.extend(submariner::member(build, name, None));
    objects
}

fn spec(build: &Build, cloud: &Hosted) -> Value {
    let config = &build.entry.config;
    let stated = config.to_json();
    let publish = |service: &str, strategy: Value| json!({"service": service, "servicePublishingStrategy": strategy});
    let api = match config.text("apiServerAddress") {
        Some(address) => json!({"type": "NodePort", "nodePort": {"address": address}}),
        None => json!({"type": "LoadBalancer"}),
    };
    let routes = ["OAuthServer", "Konnectivity", "Ignition"]
        .map(|service| publish(service, json!({"type": "Route"})));
    let single = config.number("controlPlane.replicas") == Some(1);
    let mut spec = json!({
        "release": {"image": build.release.image},
        "pullSecret": {"name": build.secret(PULL_SECRET).name},
        "platform": {"type": cloud.platform_type, build.entry.cloud.name: build.entry.platform().to_json()},
        "services": ([&[publish("APIServer", api)][..], &routes].concat()),
        "controllerAvailabilityPolicy": if single { "SingleReplica" } else { "HighlyAvailable" },
        "infraID": build.entry.name,
    });
    for key in [
        "networking",
        "infraID",
        "issuerURL",
        "dns",
        "serviceAccountSigningKey",
        "channel",
        "fips",
    ] {
        stated
            .get(key)
            .into_iter()
            .for_each(|value| spec[key] = value.clone());
    }
    spec["networking"]["serviceNetwork"] = config
        .list("networking.serviceNetwork")
        .iter()
        .map(|range| json!({"cidr": range.as_text()}))
        .collect();
    if let Some(domain) = config.text("baseDomain") {
        spec["dns"]["baseDomain"] = domain.trim_end_matches('.').into();
    }
    if secrets::public_key(build).is_some() {
        spec["sshKey"] = json!({"name": build.secret(SSH_PUBLIC_KEY).name});
    }
    spec
}

impl Build<'_> {
    fn scaled_workers(
        &self,
        cluster: &mut Object,
        cloud: &Hosted,
        remarks: &mut Remarks,
    ) -> Option<Object> {
        let entry = self.entry;
        let machine = entry
            .workers()
            .and_then(|workers| workers.get("platform")?.get(entry.cloud.name))?;
        let spec = json!({
            "clusterName": entry.name,
            "release": {"image": self.release.image},
            "replicas": entry.worker_count(),
            "arch": entry.architecture(),
            "management": {"upgradeType": cloud.upgrade_type},
            "platform": {"type": cloud.platform_type, entry.cloud.name: machine.to_json()},
        });
        let mut pool = Object::new(
            kinds::NODE_POOL.id(&self.id.namespace, &entry.name),
            json!({"spec": spec}),
        );
        if let Some(live) = self.hub().live(&pool.id) {
            carry(&mut pool, &live.to_json(), "release");
        }
        self.freeze(
            &mut pool,
            &[("arch", "workers.architecture"), ("management", "")],
            remarks,
        );
        self.scaled(
            cluster,
            pool.after([self.id.clone()]),
            "autoScaling",
            remarks,
        )
    }
}
