//! A pool, held against the hub.

use serde_json::Value;

use super::{
    build::{Build, carry, changes},
    copies,
    remarks::Remarks,
    revisions,
};
use crate::{
    api::ocm::DEFAULT_SET,
    api::{Object, labels},
    cluster::{Pool, objects::Blueprint},
    plan::{Source, Step, drift, effect::Consequence},
};

/// The fields whose change has Hive replace every spare, each in the words of the values file.
const REPLACING: [(&str, &str); 4] = [
    ("platform", "platform"),
    ("baseDomain", "baseDomain"),
    ("imageSetRef", "version"),
    (INSTALL_CONFIG_REF, "install-config"),
];
const INSTALL_CONFIG_REF: &str = "installConfigSecretTemplateRef";
/// Stands for the install-config among the digests of an adopted pool.
const INSTALL_CONFIG: &str = "installConfig";

#[derive(Default)]
pub(super) struct Objects {
    pub own: Vec<Object>,
    /// To what Hive has made from it.
    pub edits: Vec<Step>,
    pub claims: Vec<Object>,
    /// Whether it exists, and its clusters are to be built otherwise.
    pub is_edited: bool,
}

pub(super) fn objects(
    build: &Build,
    blueprint: &mut Blueprint,
    settings: &Pool,
    remarks: &mut Remarks,
) -> Objects {
    let mut fresh = blueprint.pool(settings);
    let revision = revisions::choose(build, &settings.installation, &fresh.install_config);
    if revision != blueprint.revision {
        blueprint.revision = revision;
        fresh = blueprint.pool(settings);
    }
    let mut pool = fresh.pool;
    let mut own = build.secrets(fresh.secrets, remarks);
    let (mut keeps_install_config, mut is_edited) = (false, false);
    if let Some(mut live) = build.on_hub(&pool.id) {
        let derived = take_derived(build, settings, &mut live);
        keeps_install_config = keep_what_is_unstated(build, settings, &mut pool, &live);
        if let Some(derived) = derived {
            derived.keep_in_step(build, &mut pool, &mut live);
        }
        is_edited = REPLACING
            .iter()
            .any(|(field, _)| changes(&pool, &live, field));
        note_spares(build, &live["spec"], &pool.body["spec"], remarks);
    }
    if !keeps_install_config {
        own.extend(build.install_config(fresh.install_config, remarks));
        revisions::retire_before(build, revision, remarks);
    }
    let edits = copies::keep_current(build, &mut pool, &own, remarks);
    // Until a cluster carries its source, only the pool's present values show it.
    for secret in &mut own {
        secret
            .after
            .extend(edits.iter().map(|step| step.id.clone()));
    }
    own.push(pool);
    Objects {
        own,
        edits,
        claims: fresh.claims,
        is_edited,
    }
}

/// A part of the platform that Hive derives from the rest once, and then reads in place of it.
struct Derived {
    key: &'static str,
    on_hub: Value,
    wanted: Value,
}

/// Takes it out of `live`, which then compares with what the entry states.
fn take_derived(build: &Build, settings: &Pool, live: &mut Value) -> Option<Derived> {
    let (key, wanted) = settings.installation.platform.hive_derived()?;
    let platform = live.pointer_mut(&format!("/spec/platform/{}", build.entry.cloud.name))?;
    let on_hub = platform.as_object_mut()?.remove(key)?;
    Some(Derived {
        key,
        on_hub,
        wanted,
    })
}

impl Derived {
    /// Derives it again if it is behind. From then on it is ours, and would go if we left it out.
    fn keep_in_step(self, build: &Build, pool: &mut Object, live: &mut Value) {
        let cloud = build.entry.cloud.name;
        let mut flat = pool.body["spec"]["platform"][cloud]
            .as_object()
            .into_iter()
            .flatten();
        let is_behind = changes(pool, live, "platform")
            || flat.any(|(key, value)| self.on_hub.get(key).is_some_and(|it| it != value));
        let owned = drift::owned_fields(live, Source::Fleet.manager()).unwrap_or(&Value::Null);
        let is_ours = owned
            .pointer(&format!("/f:spec/f:platform/f:{cloud}/f:{}", self.key))
            .is_some();
        if !is_behind && !is_ours {
            return;
        }
        pool.set(&["spec", "platform", cloud, self.key], self.wanted.clone());
        if !is_behind {
            live["spec"]["platform"][cloud][self.key] = self.wanted;
        }
    }
}

/// Leaves to the hub what the entry does not state, and what it has not changed since adoption.
/// Returns whether the install-config is among that.
fn keep_what_is_unstated(build: &Build, settings: &Pool, pool: &mut Object, live: &Value) -> bool {
    let limits = [
        ("size", settings.size),
        ("runningCount", settings.running_count),
    ];
    let mut stated = pool.body["spec"].clone();
    for (field, _) in limits.iter().filter(|(_, limit)| limit.is_none()) {
        stated.as_object_mut().map(|stated| stated.remove(*field));
        carry(pool, live, field);
    }
    if !build.is_adopted() {
        return false;
    }
    stated["imageSetRef"] = build.entry.version.to_string().into();
    stated[INSTALL_CONFIG] = settings.installation.fixed_settings(false);
    // Its name is not the entry's to state: it follows from whether the install-config is kept.
    stated
        .as_object_mut()
        .map(|stated| stated.remove(INSTALL_CONFIG_REF));
    let kept = build.kept_since_adoption(pool, &stated);
    if kept.contains(INSTALL_CONFIG) {
        carry(pool, live, INSTALL_CONFIG_REF);
    }
    if kept.contains("imageSetRef")
        && changes(pool, live, "imageSetRef")
        && let Value::Object(annotations) = &mut pool.body["metadata"]["annotations"]
    {
        annotations.remove(labels::VERSION);
    }
    for field in kept.names() {
        carry(pool, live, field);
    }
    if build.keeps_its_secrets() {
        keep_logins(build, pool, live);
    }
    if live["metadata"]["labels"]
        .get(labels::CLUSTER_SET)
        .is_none()
        && build.group.name == DEFAULT_SET
        && let Value::Object(own) = &mut pool.body["metadata"]["labels"]
    {
        own.remove(labels::CLUSTER_SET);
    }
    kept.contains(INSTALL_CONFIG)
}

fn keep_logins(build: &Build, pool: &mut Object, live: &Value) {
    let cloud = build.entry.cloud.name;
    carry(pool, live, "pullSecretRef");
    for field in ["credentialsSecretRef", "certificatesSecretRef"] {
        if let Some(theirs) = live["spec"]["platform"][cloud].get(field) {
            pool.set(&["spec", "platform", cloud, field], theirs.clone());
        }
    }
}

/// Tells which spares going from one spec to the other would build, destroy or replace.
fn note_spares(build: &Build, before: &Value, after: &Value, remarks: &mut Remarks) {
    let members = build.context.census.members(&build.id.object());
    let claimed = members.iter().filter(|it| !it.is_spare()).count() as u64;
    let staying = members.iter().filter(|it| !it.metadata.is_deleting());
    let built = staying.filter(|it| it.is_spare()).count();
    let wanted = |spec: &Value| {
        let room = spec["maxSize"]
            .as_u64()
            .map(|most| most.saturating_sub(claimed));
        let spares = spec["size"]
            .as_u64()
            .unwrap_or(0)
            .min(room.unwrap_or(u64::MAX));
        u32::try_from(spares).unwrap_or(u32::MAX)
    };
    let (from, to) = (wanted(before), wanted(after));
    if from != to {
        let each = i64::try_from(build.entry.machines()).unwrap_or(i64::MAX);
        let machines = (i64::from(to) - i64::from(from)).saturating_mul(each);
        let effect = build.effect(Consequence::Spares { from, to });
        remarks.effects.push(effect.gaining(machines));
    }

    let changed = REPLACING
        .iter()
        .filter(|(field, _)| before[field] != after[field]);
    let mut causes: Vec<_> = changed.map(|(_, key)| *key).collect();
    causes.extend(
        (!after["customizationRef"].is_null()
            && before["customizationRef"] != after["customizationRef"])
            .then_some("patch"),
    );
    if before["inventory"].is_null() != after["inventory"].is_null() {
        causes.push("inventory");
    }
    let spares = if built > 0 { built } else { from as usize };
    if spares > 0 && !causes.is_empty() {
        let because = causes.join(" and ");
        remarks
            .effects
            .push(build.effect(Consequence::ReplaceSpares { spares, because }));
    }
}
