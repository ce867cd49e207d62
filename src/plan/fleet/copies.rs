//! Hive copies a pool's logins to each cluster once. Unless a rotation reaches those copies, the
//! clusters can be neither resumed nor destroyed.
//!
//! A login of another account would do the same harm. So each cluster carries the source that its
//! login came from, and gets only the new values of that one.

use serde::Deserialize;
use serde_json::Value;

use super::{build::Build, logins, remarks::Remarks, site::Site};
use crate::{
    api::{
        Id, Object, Query, external_secrets::ExternalSecret, hive::ClusterDeployment, includes,
        kinds, labels,
    },
    cluster::{
        Fleet,
        conduct::Census,
        objects::{SecretNames, SecretRole},
    },
    plan::{Edit, SecretData, Step, effect::Consequence},
    text::some_of,
};

const ROLES: [SecretRole; 3] = [
    SecretRole::CloudLogin,
    SecretRole::PullSecret,
    SecretRole::Certificates,
];

fn copy_of(member: &ClusterDeployment, role: SecretRole) -> Option<Id> {
    let (_, platform) = member.spec.platform.first()?;
    let reference = match role {
        SecretRole::CloudLogin => &platform.credentials_secret_ref,
        SecretRole::Certificates => &platform.certificates_secret_ref,
        _ => &member.spec.pull_secret_ref,
    };
    Some(kinds::SECRET.id(&member.metadata.namespace, reference.get()?))
}

/// The copies, and the pools' own Secrets, which a store fills without us.
pub(super) fn reads(fleet: &Fleet, site: &Site) -> Vec<Id> {
    let (census, mut ids) = (Census::new(site.hub), Vec::new());
    for (group, entry) in fleet.entries().filter(|(_, it)| it.pool().is_some()) {
        let Ok(pool) = site.locate(fleet, group, entry) else {
            continue;
        };
        let names = SecretNames::if_adopted(site.hub, &pool);
        for member in census.members(&pool.object()) {
            for role in ROLES {
                let own = kinds::SECRET.id(&pool.namespace, names.name(entry, role));
                ids.extend(
                    copy_of(member, role)
                        .into_iter()
                        .flat_map(|copy| [copy, own.clone()]),
                );
            }
        }
    }
    ids
}

/// One of the pool's Secrets.
struct Original {
    role: SecretRole,
    /// Its `data` as the hub has it, and as it will be after this plan.
    before: Value,
    after: Value,
}

/// Has the pool mark its new clusters, and returns the edits that bring the others up to date.
/// `secrets` are the pool's own, or their ExternalSecrets.
pub(super) fn keep_current(
    build: &Build,
    pool: &mut Object,
    secrets: &[Object],
    remarks: &mut Remarks,
) -> Vec<Step> {
    let own = |role| {
        secrets
            .iter()
            .find(|it| build.role_of(&it.id) == Some(role))
    };
    let Some(login) = own(SecretRole::CloudLogin) else {
        return Vec::new();
    };
    let source = match build.entry.credential(build.context.site.namespace) {
        Some(credential) => credential.path(),
        None => logins::place_in_store(ExternalSecret::deserialize(&login.body)),
    };
    pool.set(&["spec", "annotations", labels::CREDENTIAL], &*source);

    let originals: Vec<_> = ROLES
        .into_iter()
        .filter_map(|role| original(build, role, own(role)?))
        .collect();
    let is_switched = logins::is_switched(build, login, &source);
    let (mut edits, mut apart) = (Vec::new(), Vec::new());
    let members = build.context.census.members(&pool.id).iter();
    for member in members.filter(|it| {
        it.spec
            .platform
            .first()
            .is_some_and(|(cloud, _)| cloud == build.entry.cloud.name)
    }) {
        match member.metadata.annotation(labels::CREDENTIAL) {
            Some(recorded) if recorded == source => {}
            None if !is_switched && has_the_login(build, member, &originals) => {
                edits.extend(mark(build, member, &source))
            }
            _ => {
                apart.push(member.name());
                continue;
            }
        }
        // A store fills the pool's Secret from a new place only some time after this plan.
        if !is_switched {
            edits.extend(originals.iter().filter_map(|it| refresh(build, member, it)));
        }
    }
    note(build, &source, &edits, &apart, remarks);
    edits
}

fn original(build: &Build, role: SecretRole, wanted: &Object) -> Option<Original> {
    let stored = build.on_hub(&kinds::SECRET.id(&wanted.id.namespace, &wanted.id.name));
    let before = stored
        .map(|mut secret| secret["data"].take())
        .unwrap_or_default();
    let after = wanted.body.get("data").unwrap_or(&before).clone();
    after.is_object().then_some(Original {
        role,
        before,
        after,
    })
}

/// Whether a cluster that carries no source can be told to have the pool's by its values.
fn has_the_login(build: &Build, member: &ClusterDeployment, originals: &[Original]) -> bool {
    let copy = copy_of(member, SecretRole::CloudLogin).and_then(|id| build.on_hub(&id));
    let login = originals
        .iter()
        .find(|it| it.role == SecretRole::CloudLogin);
    copy.zip(login).is_some_and(|(copy, login)| {
        [&login.before, &login.after]
            .into_iter()
            .any(|data| data.is_object() && includes(&copy["data"], data))
    })
}

fn mark(build: &Build, member: &ClusterDeployment, source: &str) -> Option<Step> {
    let live = build.hub().live(&member.id())?;
    let edit = Edit::Annotate(labels::CREDENTIAL, source.into());
    Some(Step::edit(member.id(), live, edit))
}

fn refresh(build: &Build, member: &ClusterDeployment, original: &Original) -> Option<Step> {
    let id = copy_of(member, original.role)?;
    let live = build
        .hub()
        .live(&id)
        .filter(|live| !live.meta.is_deleting())?;
    let data = SecretData(original.after.as_object()?.clone());
    let is_stale = !includes(&live.to_json()["data"], &original.after);
    is_stale.then(|| Step::edit(id, live, Edit::Data(data)))
}

fn note(build: &Build, source: &str, edits: &[Step], apart: &[&str], remarks: &mut Remarks) {
    let (origin, name) = (&build.entry.origin, &build.entry.name);
    if edits.iter().any(|step| step.id.kind == kinds::SECRET) {
        let effect = build.effect(Consequence::Rotate(source.into()));
        remarks.add_once(effect);
    }
    if !apart.is_empty() {
        remarks.notices.push(origin.finding(
            format!("{} of pool {name} may have another login than {source}, so its values do not reach them", some_of(apart)),
            format!("Keep their own login valid. If it is of the same account, annotate their ClusterDeployments `{}={source}`, and apply again.", labels::CREDENTIAL),
        ));
    }
    if build.live.is_some() && build.hub().is_denied(Query::all(kinds::CLUSTER_DEPLOYMENT)) {
        remarks.notices.push(origin.finding(
            format!(
                "you may not list the spares of pool {name}, so a rotated login does not reach them"
            ),
            "After a rotation, have a hub admin apply this file.",
        ));
    }
}
