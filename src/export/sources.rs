//! Where the Secrets of a cluster come from, if we wrote them. Any other keeps those that it has.

use super::draft::{Draft, Found};
use crate::{
    api::{credential, external_secrets::ExternalSecret, kinds, labels},
    cluster::{
        Store,
        objects::{
            SecretNames, SecretRole,
            secrets::{PRIVATE_KEY_PATH, PULL_SECRET_PATH, default_path},
        },
    },
};

pub fn describe(found: &Found, draft: &mut Draft) {
    let (hub, namespace) = (found.hub, &found.id.namespace);
    let names = SecretNames::of(hub, found.id);
    let login = found.cloud.standalone.as_ref().map(|it| &it.login);
    let mut paths = vec![
        (
            SecretRole::PullSecret,
            credential::PULL_SECRET_PATH,
            PULL_SECRET_PATH,
        ),
        (
            SecretRole::SshPrivateKey,
            credential::SSH_KEY_PATH,
            PRIVATE_KEY_PATH,
        ),
    ];
    paths.extend(login.map(|it| (SecretRole::CloudLogin, it.path_key, it.default_path)));
    for (role, key, usual) in paths {
        let Some(source) = names
            .get(role)
            .and_then(|name| hub.get::<ExternalSecret>(namespace, name))
        else {
            continue;
        };
        let store = &source.spec.secret_store_ref;
        draft.store = Some(Store {
            name: store.name.clone(),
            kind: store.kind.clone(),
        });
        let path = source
            .spec
            .data
            .first()
            .map(|it| it.remote_ref.key.as_str());
        draft.put(key, path.filter(|it| *it != default_path(usual)));
    }
    if draft.store.is_some() {
        return;
    }
    let mut copies = names
        .all()
        .filter_map(|name| hub.find(kinds::SECRET, namespace, name));
    match copies.find_map(|it| it.meta.annotation(labels::CREDENTIAL)) {
        Some(credential) => draft.put("credentials", credential),
        None if found.is_own() => draft.notice(
            "does not record which credential it has",
            "State its `credentials`, or it is switched to the secret store.",
        ),
        None => {}
    }
}
