//! An entry's credential, and whether applying would change the login of a cluster that exists.

use serde::Deserialize;

use super::{
    build::Build,
    remarks::Remarks,
    site::{Credentials, Site},
};
use crate::{
    api::{
        Id, Object, Policy, Seen, core::Secret, external_secrets::ExternalSecret, includes, kinds,
        labels,
    },
    cluster::{
        Entry, SecretSource,
        objects::{SecretRole, secrets::required_keys},
    },
    error::COMMAND,
    plan::effect::Consequence,
};

/// The entry's credential, if it names one and the hub has it.
pub(super) fn credential<'a>(
    site: &Site<'a>,
    entry: &Entry,
    remarks: &mut Remarks,
) -> Option<&'a Secret> {
    let SecretSource::Credential { origin, .. } = &entry.secrets else {
        return None;
    };
    if site.credentials == Credentials::Withheld {
        return None;
    }
    let id = entry.credential(site.namespace)?;
    if let Err(problem) = check_credential(site.hub.see(&id.namespace, &id.name), entry) {
        let problem = format!("the credential {} {problem}", id.path());
        if site.credentials == Credentials::Optional {
            let remedy = "This hub needs none, but a real one would refuse.";
            remarks.notices.push(origin.finding(problem, remedy));
        } else {
            let remedy =
                format!("See `{COMMAND} credentials list -A` and `credentials create --help`.");
            remarks.refusals.push(origin.finding(problem, remedy));
        }
    }
    site.hub.get(&id.namespace, &id.name)
}

fn check_credential(seen: Seen<&Secret>, entry: &Entry) -> Result<(), String> {
    let secret = match seen {
        Seen::Found(secret) => secret,
        Seen::Absent => return Err("does not exist".into()),
        Seen::NotRead => return Err("is one that you may not read".into()),
        Seen::Malformed(flaw) => return Err(format!("cannot be understood: {flaw}")),
    };
    let wanted = entry.cloud.credential_type;
    // A hosted cluster takes only the pull secret, which any credential has.
    if let Some(found) = secret.metadata.label(labels::CREDENTIAL_TYPE)
        && found != wanted
        && entry.hosting().is_none()
    {
        return Err(format!("is of type {found}, not {wanted}"));
    }
    let mut missing = required_keys(entry);
    missing.retain(|key| secret.text(key).is_none());
    match missing.is_empty() {
        true => Ok(()),
        false => Err(format!("has no value for {}", missing.join(", "))),
    }
}

/// Records on each copy which credential it is from, and tells what would change of the logins.
pub(super) fn hold(build: &Build, objects: &mut [Object], remarks: &mut Remarks) {
    let credential = build.entry.credential(build.context.site.namespace);
    for object in objects {
        let Some(role) = SecretRole::of(build.entry, &object.id) else {
            continue;
        };
        let change = match &credential {
            Some(credential) => hold_copy(build, object, role, &credential.path(), remarks),
            None if role.is_login() && build.live.is_some() => source_change(build, object),
            None => None,
        };
        if let Some(change) = change.filter(|_| role.is_login() && build.live.is_some()) {
            remarks.add_once(build.effect(change));
        }
    }
}

/// Whether `login`, a Secret or an ExternalSecret, is known to have had another source until now.
pub(super) fn is_switched(build: &Build, login: &Object, source: &str) -> bool {
    let Id {
        namespace, name, ..
    } = &login.id;
    let stored = build.hub().find(kinds::EXTERNAL_SECRET, namespace, name);
    let copied = build.hub().find(kinds::SECRET, namespace, name);
    let before = match stored {
        Some(live) => Some(place_in_store(live.read())),
        None => copied
            .and_then(|it| it.meta.annotation(labels::CREDENTIAL))
            .map(Into::into),
    };
    before.is_some_and(|before| before != source)
}

fn hold_copy(
    build: &Build,
    copy: &mut Object,
    role: SecretRole,
    credential: &str,
    remarks: &mut Remarks,
) -> Option<Consequence> {
    if role.is_login() {
        copy.set(&["metadata", "annotations", labels::CREDENTIAL], credential);
    }
    let switch = |from| Consequence::SwitchLogin {
        from,
        to: credential.into(),
    };
    let source = build
        .context
        .external_secret
        .id(&copy.id.namespace, &copy.id.name);
    if let Some(live) = build
        .hub()
        .live(&source)
        .filter(|it| it.meta.is_removable())
    {
        // Our own ExternalSecret made the Secret, and would put its values back.
        copy.policy = Policy::Adopt;
        remarks.superseded.push(source);
        return Some(switch(Some(place_in_store(live.read()))));
    }
    let live = build.hub().live(&copy.id).filter(|_| role.is_login())?;
    if includes(&live.to_json()["data"], &copy.body["data"]) {
        return None;
    }
    Some(match live.meta.annotation(labels::CREDENTIAL) {
        Some(recorded) if recorded == credential => Consequence::Rotate(credential.into()),
        recorded => switch(recorded.map(Into::into)),
    })
}

fn source_change(build: &Build, source: &Object) -> Option<Consequence> {
    let to = place_in_store(ExternalSecret::deserialize(&source.body));
    let from = match build.hub().live(&source.id) {
        Some(live) => Some(place_in_store(live.read())),
        None => {
            let Id {
                namespace, name, ..
            } = &source.id;
            let secret = build.hub().find(kinds::SECRET, namespace, name)?;
            secret.meta.annotation(labels::CREDENTIAL).map(Into::into)
        }
    };
    (from.as_ref() != Some(&to)).then_some(Consequence::SwitchLogin { from, to })
}

/// Where an ExternalSecret takes its values from.
pub(super) fn place_in_store(source: serde_json::Result<ExternalSecret>) -> String {
    source.unwrap_or_default().spec.place()
}
