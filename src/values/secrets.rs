//! Where an entry's secrets come from.

use crate::{
    api::{
        credential::{PULL_SECRET_PATH, SSH_KEY_PATH},
        labels::{is_dns_label, is_dns_name},
    },
    cluster::{SecretName, SecretSource},
    platform,
    schema::Review,
    yaml::Node,
};

/// An entry's own paths beat its group's credential.
pub fn source(node: &Node, group: &Node, review: &mut Review) -> SecretSource {
    let logins = platform::CLOUDS
        .iter()
        .filter_map(|cloud| Some(cloud.standalone.as_ref()?.login.path_key));
    let keys = logins.chain([PULL_SECRET_PATH, SSH_KEY_PATH]);
    let paths: std::collections::BTreeMap<_, String> = keys
        .filter_map(|key| Some((key, node.text(key)?.into())))
        .collect();
    let owner = if node.text("credentials").is_some() || !paths.is_empty() {
        node
    } else {
        group
    };
    if !owner.has("credentials") {
        return SecretSource::Store(paths);
    }
    for key in paths.keys() {
        review.error(
            node.origin_of(key),
            format!("`{key}` has no effect beside `credentials`"),
            "Keep one of the two.",
        );
    }
    name(owner, "credentials", review).map_or(SecretSource::Store(paths), SecretSource::Credential)
}

/// The Secret that is named at `path`.
pub fn name(holder: &Node, path: &str, review: &mut Review) -> Option<SecretName> {
    let text = holder.text(path)?;
    let (namespace, name) = text
        .split_once('/')
        .map_or((None, text), |(namespace, name)| (Some(namespace), name));
    let origin = holder.origin_of(path).clone();
    if !is_dns_name(name) || !namespace.is_none_or(is_dns_label) {
        review.error(
            &origin,
            format!("`{path}` is not the name of a Secret"),
            "Write NAME or NAMESPACE/NAME; see `credentials list`.",
        );
    }
    Some(SecretName {
        namespace: namespace.map(Into::into),
        name: name.into(),
        origin,
    })
}
