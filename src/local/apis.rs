//! What makes a bare control plane look like an ACM hub: our own minimal CRDs, and what ACM starts
//! out with.

use serde_json::{Value, json};

use super::binaries::OPENSHIFT_MINORS;
use crate::{
    api::{
        Kind, Object, Policy,
        kinds::*,
        ocm::{DEFAULT_SET, GLOBAL_SET},
        release::{Release, Version},
        templates::crd,
    },
    error::Result,
    hub::{Hub, record},
    manifests::embedded,
    plan::Source,
};

/// How many patch releases of each minor are on offer.
const PATCHES: u64 = 4;

#[derive(Clone, Copy)]
enum Subresources {
    None,
    Status,
    /// With the field that `kubectl scale` sets.
    Scale(&'static str),
}

/// Names, scopes, versions and subresources are upstream's.
const SERVED: [(Kind, Subresources, &[&str]); 27] = [
    (CLUSTER_DEPLOYMENT, Subresources::Status, &["cd"]),
    (CLUSTER_PROVISION, Subresources::Status, &[]),
    (CLUSTER_POOL, Subresources::Scale("size"), &["cp"]),
    (CLUSTER_CLAIM, Subresources::Status, &[]),
    (CLUSTER_IMAGE_SET, Subresources::Status, &["imgset"]),
    (CUSTOMIZATION, Subresources::Status, &[]),
    (MACHINE_POOL, Subresources::Scale("replicas"), &[]),
    (HOSTED_CLUSTER, Subresources::Status, &["hc", "hcs"]),
    (NODE_POOL, Subresources::Scale("replicas"), &["np", "nps"]),
    (CLUSTER_INSTANCE, Subresources::Status, &[]),
    (BARE_METAL_HOST, Subresources::Status, &["bmh"]),
    (MANAGED_CLUSTER, Subresources::Status, &["mcl", "mcls"]),
    (CLUSTER_SET, Subresources::Status, &["mclset", "mclsets"]),
    (
        CLUSTER_SET_BINDING,
        Subresources::Status,
        &["mclsetbinding", "mclsetbindings"],
    ),
    (PLACEMENT, Subresources::Status, &[]),
    (PLACEMENT_DECISION, Subresources::Status, &[]),
    (PLACEMENT_SCORE, Subresources::Status, &[]),
    (CLUSTER_CURATOR, Subresources::None, &[]),
    (CLUSTER_INFO, Subresources::Status, &[]),
    (KLUSTERLET_ADDON_CONFIG, Subresources::Status, &[]),
    (CLUSTER_ADDON, Subresources::Status, &["mca", "mcas"]),
    (SUBMARINER_CONFIG, Subresources::Status, &[]),
    (GITOPS_CLUSTER, Subresources::Status, &[]),
    (BROKER, Subresources::Status, &[]),
    (EXTERNAL_SECRET, Subresources::Status, &["es"]),
    (SECRET_STORE, Subresources::Status, &["ss"]),
    (CLUSTER_SECRET_STORE, Subresources::Status, &["css"]),
];

pub fn definitions() -> Vec<Object> {
    let define = |(kind, subresources, short_names): (Kind, Subresources, &[&str])| {
        let free = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let mut version = json!({"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": free, "status": free}}}});
        if !matches!(subresources, Subresources::None) {
            version["subresources"]["status"] = json!({});
        }
        if let Subresources::Scale(field) = subresources {
            version["subresources"]["scale"] = json!({"specReplicasPath": format!(".spec.{field}"), "statusReplicasPath": format!(".status.{field}")});
        }
        let mut definition = crd(kind, version);
        definition.set(&["spec", "names", "shortNames"], Value::from(short_names));
        definition
    };
    SERVED.into_iter().map(define).collect()
}

pub fn versions() -> impl Iterator<Item = Version> {
    OPENSHIFT_MINORS.flat_map(|minor| (0..PATCHES).map(move |patch| Version::new(4, minor, patch)))
}

fn offered() -> impl Iterator<Item = Object> {
    versions().map(Release::public).map(|release| {
        Release {
            image_set: format!("{}-appsub", release.image_set),
            ..release
        }
        .image_set()
    })
}

/// A policy has no effect until it is bound.
fn with_bindings(mut objects: Vec<Object>) -> Vec<Object> {
    let policies = objects.iter().filter(|it| it.id.kind == ADMISSION_POLICY);
    let bind = |policy: &Object| {
        let spec = json!({"policyName": policy.id.name, "validationActions": ["Deny"]});
        Object::with_spec(ADMISSION_BINDING.named(&policy.id.name), &spec)
            .after([policy.id.clone()])
    };
    let bindings: Vec<_> = policies.map(bind).collect();
    objects.extend(bindings);
    objects
}

pub async fn install(hub: &Hub) -> Result<()> {
    let mut global = Object::cluster_set(GLOBAL_SET);
    global.set(
        &["spec", "clusterSelector"],
        json!({"selectorType": "LabelSelector", "labelSelector": {}}),
    );
    let sets = [Object::cluster_set(DEFAULT_SET), global].map(|set| set.policy(Policy::Seed));
    // A user's manifests may bring the upstream CRDs, which then stay.
    let definitions = definitions()
        .into_iter()
        .map(|definition| definition.policy(Policy::Seed));
    hub.apply(
        Source::Manifests,
        definitions
            .chain(sets)
            .chain(offered())
            .chain([record::rehearsal_mark()])
            .chain(with_bindings(embedded::objects(embedded::LOCAL_HUB, "")?))
            .collect(),
    )
    .await
    .map(drop)
}
