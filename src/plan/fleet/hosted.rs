//! The objects of a hosted cluster, held against the hub.

use super::{Build, Remarks, existing::carry, secrets};
use crate::{api::Object, cluster::objects::HostedObjects};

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

pub(super) fn cluster(build: &Build, fresh: HostedObjects, remarks: &mut Remarks) -> Vec<Object> {
    let (mut cluster, mut workers) = (fresh.cluster, fresh.workers);
    let mut objects = secrets::noted(build, fresh.secrets, remarks);
    build.freeze(&mut cluster, &FROZEN, remarks);
    if let Some(live) = build.hub().live(&workers.id) {
        carry(&mut workers, &live.to_json(), "release");
    }
    let frozen = [("arch", "workers.architecture"), ("management", "")];
    build.freeze(&mut workers, &frozen, remarks);
    let workers = build.scaled(&mut cluster, workers, "autoScaling", remarks);
    objects.push(cluster);
    objects.extend(workers);
    objects.extend([fresh.namespace, fresh.managed, fresh.addon_config]);
    objects.extend(fresh.mesh);
    objects
}
