//! An entry's credential, and what its Secrets leave to say.

use super::{Build, Credentials, Remarks, Site};
use crate::{
    api::{Object, core::Secret, labels},
    cluster::{
        Entry, Form, SecretSource,
        objects::{InstallConfigSecret, Secrets, secrets::required_keys},
    },
    error::COMMAND,
};

/// The entry's credential, if it names one and the hub has it.
pub(super) fn credential<'a>(
    site: &'a Site,
    entry: &Entry,
    remarks: &mut Remarks,
) -> Option<&'a Secret> {
    let SecretSource::Credential { origin, .. } = &entry.secrets else {
        return None;
    };
    let id = entry
        .credential(site.namespace)
        .filter(|_| site.credentials != Credentials::Withheld)?;
    let secret = site.hub.get::<Secret>(&id.namespace, &id.name);
    let wanted_type = entry.cloud.credential_type;
    let problem = match secret {
        None if site.hub.is_absent(&id) => Some("does not exist".into()),
        None => Some("is one that you may not read".into()),
        Some(secret) => match secret.metadata.label(labels::CREDENTIAL_TYPE) {
            Some(found) if found != wanted_type && !matches!(entry.form, Form::Hosted(_)) => {
                Some(format!("is of type {found}, not {wanted_type}"))
            }
            _ => {
                let keys = required_keys(entry).into_iter();
                let missing: Vec<_> = keys.filter(|key| secret.text(key).is_none()).collect();
                (!missing.is_empty()).then(|| format!("has no value for {}", missing.join(", ")))
            }
        },
    };
    if let Some(problem) = problem {
        let problem = format!("the credential {} {problem}", id.path());
        match site.credentials {
            Credentials::Optional => remarks
                .notices
                .push(origin.finding(problem, "This hub needs none, but a real one would refuse.")),
            _ => remarks.refusals.push(origin.finding(
                problem,
                format!("See `{COMMAND} credentials list -A` and `credentials create --help`."),
            )),
        }
    }
    secret
}

pub(super) fn noted(build: &Build, secrets: Secrets, remarks: &mut Remarks) -> Vec<Object> {
    if secrets.keyless && build.live.is_none() {
        remarks.keyless.push(build.entry.name.clone());
    }
    remarks.withheld.extend(secrets.withheld);
    secrets.objects
}

pub(super) fn install_config(secret: InstallConfigSecret, remarks: &mut Remarks) -> Option<Object> {
    match secret {
        InstallConfigSecret::Built(object) => return Some(object),
        InstallConfigSecret::Withheld(id) => remarks.withheld.push(id),
        InstallConfigSecret::Refused(finding) => remarks.errors.push(finding),
    }
    None
}
