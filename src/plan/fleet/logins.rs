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
    error::{COMMAND, Finding},
    plan::effect::Consequence,
};

/// The entry's credential, if it names one and the hub has it.
pub(super) fn credential<'a>(
    site: &Site<'a>,
    entry: &Entry,
    remarks: &mut Remarks,
) -> Option<&'a Secret> {
    let SecretSource::Credential(named) = &entry.secrets else {
        return None;
    };
    if site.credentials == Credentials::Withheld {
        return None;
    }
    let id = named.id(site.namespace);
    if let Err(problem) = readable(site, &id).and_then(|secret| check_credential(secret, entry)) {
        let problem = format!("the credential {} {problem}", id.path());
        let remedy =
            format!("See `{COMMAND} credentials list -A` and `credentials create --help`.");
        report_unusable(site, named.origin.finding(problem, remedy), remarks);
    }
    site.hub.get(&id.namespace, &id.name)
}

pub(super) fn readable<'a>(site: &Site<'a>, id: &Id) -> Result<&'a Secret, String> {
    match site.hub.see(&id.namespace, &id.name) {
        Seen::Found(secret) => Ok(secret),
        Seen::Absent => Err("does not exist".into()),
        Seen::NotRead => Err("is one that you may not read".into()),
        Seen::Malformed(flaw) => Err(format!("cannot be understood: {flaw}")),
    }
}

pub(super) fn report_unusable(site: &Site, finding: Finding, remarks: &mut Remarks) {
    match site.credentials {
        Credentials::Withheld => {}
        Credentials::Required => remarks.refusals.push(finding),
        Credentials::Optional => remarks.notices.push(Finding {
            remedy: "This hub needs none, but a real one would refuse.".into(),
            ..finding
        }),
    }
}

fn check_credential(secret: &Secret, entry: &Entry) -> Result<(), String> {
    let wanted = entry.cloud.credential_type;
    // Any other entry takes only the pull secret, which every credential has.
    let logging_in = entry.installation().filter(|it| it.platform.needs_login());
    if let Some(found) = secret.metadata.label(labels::CREDENTIAL_TYPE)
        && found != wanted
        && logging_in.is_some()
    {
        return Err(format!("is of type {found}, not {wanted}"));
    }
    let mut missing = required_keys(entry);
    missing.retain(|key| secret.text(key).is_none());
    if !missing.is_empty() {
        return Err(format!("has no value for {}", missing.join(", ")));
    }
    logging_in.map_or(Ok(()), |it| {
        (it.cloud.login.check)(secret, &it.platform.hive_platform())
    })
}

/// Records on each copy which credential it is from, and tells what would change of the logins.
pub(super) fn hold(build: &Build, objects: &mut [Object], remarks: &mut Remarks) {
    let credential = build.entry.credential(build.context.site.namespace);
    for object in objects {
        let Some(role) = build.role_of(&object.id) else {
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

pub(super) fn hold_copy(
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
