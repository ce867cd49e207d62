//! An entry's single settings in the words of the values file: those that a new cluster starts
//! with, and those that change on one that exists.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::{
    build::{Build, changes_or_drops},
    remarks::Remarks,
};
use crate::{
    api::{
        Live, Object, Query,
        duration::Span,
        hive::{ClaimLifetime, ClusterClaim},
        includes, kinds, labels,
    },
    cluster::Entry,
    plan::{Source, drift, effect::Consequence},
    text::{count, some_of},
};

/// What sets a new cluster or pool apart, each as a phrase that may follow "with".
pub(super) fn traits(entry: &Entry) -> Vec<String> {
    let mut traits = Vec::new();
    if let Some(pool) = entry.pool() {
        traits.push(count(pool.size.unwrap_or(0), "spare"));
        traits.extend(pool.claim_lifetime.map(|it| format!("claimLifetime {it}")));
    }
    let scale = entry.workers.scale;
    traits.extend(scale.bounds().map(|_| format!("workers {scale}")));
    traits.extend(
        entry
            .machine_pools
            .iter()
            .map(|it| format!("machine pool {} ({})", it.name, it.machines.scale)),
    );
    traits.extend(
        (!entry.manifests.is_empty()).then(|| count(entry.manifests.len(), "install manifest")),
    );
    traits.extend(
        entry
            .signing_key
            .as_ref()
            .map(|it| format!("the signing key {}", it.name)),
    );
    if let Some(installation) = entry.installation() {
        let stated = installation.platform.hive_platform();
        let own = installation
            .cloud
            .hives_own
            .iter()
            .filter(|key| stated.get(key).is_some());
        traits.extend(own.map(|key| key.to_string()));
    }
    traits.extend(
        entry
            .release_image
            .as_ref()
            .map(|it| format!("the release {it}")),
    );
    traits.extend(
        entry
            .hibernate_after
            .map(|it| format!("hibernateAfter {it}")),
    );
    traits.extend((entry.protected == Some(true)).then(|| "protection".into()));
    traits.extend((!entry.patches.is_empty()).then(|| {
        format!(
            "a patched {}",
            some_of(entry.patches.iter().map(|it| it.kind))
        )
    }));
    traits
}

/// Tells what `objects` change of a cluster or pool that exists.
pub(super) fn note_changes(build: &Build, objects: &[Object], remarks: &mut Remarks) {
    let Some(live) = build.live else { return };
    let entry = build.entry;
    let mut set = |key: &str, to: Option<String>| {
        remarks.effects.push(build.effect(Consequence::Set {
            key: key.into(),
            to,
        }))
    };
    if entry
        .protected
        .is_some_and(|it| it != live.meta.is_protected())
    {
        set("protected", entry.protected.map(|it| it.to_string()));
    }
    let own = objects.iter().find(|it| it.id == build.id.object());
    if let Some(own) = own.filter(|it| may_change(it, live)) {
        let body = live.to_json();
        if entry.protected.is_none() && live.meta.is_protected() && owns_protection(&body) {
            set("protected", None);
        }
        let lifetime = entry.pool().and_then(|it| it.claim_lifetime);
        for (key, to) in [
            ("hibernateAfter", entry.hibernate_after),
            ("claimLifetime", lifetime),
        ] {
            let is_patched = entry
                .patch(own.id.kind)
                .is_some_and(|it| it.body["spec"].get(key).is_some());
            if !is_patched && changes_or_drops(own, &body, key) {
                set(key, to.map(|it| it.to_string()));
            }
        }
        note_ended_claims(build, own, &body, remarks);
    }
    for patch in &entry.patches {
        let is_news = |object: &Object| {
            build.on_hub(&object.id).is_some_and(|live| {
                let mut patched = live.clone();
                json_patch::merge(&mut patched, &patch.body);
                !includes(&live, &patched)
            })
        };
        if objects
            .iter()
            .filter(|it| it.id.kind.name == patch.kind)
            .any(is_news)
        {
            remarks
                .effects
                .push(build.effect(Consequence::Patch(patch.kind.into())));
        }
    }
}

/// Most clusters have none of these settings, and need not be parsed again.
fn may_change(wanted: &Object, live: &Live) -> bool {
    let is_pool = wanted.id.kind == kinds::CLUSTER_POOL;
    let sleeps =
        wanted.body["spec"].get("hibernateAfter").is_some() || live.mentions("hibernateAfter");
    is_pool || sleeps || live.meta.is_protected()
}

fn owns_protection(live: &Value) -> bool {
    let owned = drift::owned_fields(live, Source::Fleet.manager());
    owned.is_some_and(|it| {
        it["f:metadata"]["f:annotations"]
            .get(format!("f:{}", labels::PROTECTED))
            .is_some()
    })
}

/// Hive holds the claims that exist to the pool's new limits too.
fn note_ended_claims(build: &Build, pool: &Object, live: &Value, remarks: &mut Remarks) {
    let limits =
        |it: &Value| ClaimLifetime::deserialize(&it["spec"]["claimLifetime"]).unwrap_or_default();
    let (before, after) = (limits(live), limits(&pool.body));
    let never_ending = |lifetime: Option<Span>| (lifetime.is_none(), lifetime);
    let is_cut = |claim: &&ClusterClaim| {
        never_ending(claim.lifetime(&after)) < never_ending(claim.lifetime(&before))
    };
    let (hub, namespace) = (build.hub(), &pool.id.namespace);
    let claims = hub
        .all_in::<ClusterClaim>(namespace)
        .filter(|it| it.pool() == pool.id);
    let ended = claims
        .filter(is_cut)
        .map(|it| it.name().to_owned())
        .collect_vec();
    let is_known = hub.has_listed(&Query::all(kinds::CLUSTER_CLAIM).within(namespace));
    if !ended.is_empty() || (!is_known && is_cut(&&ClusterClaim::default())) {
        remarks.effects.push(
            build
                .effect(Consequence::EndClaims(is_known.then_some(ended)))
                .losing(None),
        );
    }
}
