//! OpenStack's file of logins.

use crate::{
    error::{Finding, Origin},
    text::suggest,
    yaml,
    yaml::Node,
};

/// Its key in a credential, and that of its cloud's CA.
pub const KEY: &str = "clouds.yaml";
pub const CA_KEY: &str = "os_ca_bundle";
/// Where Hive's pods find that CA.
const CA_IN_HIVE: &str = "/etc/openstack-ca/ca.crt";

/// The login to one cloud.
pub struct Login {
    pub name: String,
    /// A file of only this cloud.
    pub text: String,
    /// The path of its CA on the machine that the file was written for.
    pub ca_file: Option<String>,
}

fn clouds(text: &str, origin: &Origin) -> Result<Node, Finding> {
    let first = yaml::parse(text, origin)?.into_iter().next();
    let clouds = first
        .and_then(|mut it| it.remove("clouds"))
        .filter(|it| !it.fields().is_empty());
    clouds.ok_or_else(|| {
        origin.finding(
            "this is no clouds.yaml",
            "Download one from OpenStack's dashboard.",
        )
    })
}

pub fn names(text: &str) -> Vec<String> {
    let clouds = clouds(text, &Origin::whole(KEY));
    clouds
        .iter()
        .flat_map(Node::fields)
        .map(|it| it.key.clone())
        .collect()
}

fn can_log_in(cloud: &Node) -> bool {
    let has_secret = cloud.has("auth.password") || cloud.has("auth.application_credential_secret");
    cloud.has("auth.auth_url") && has_secret
}

/// Whether Hive could log in with it, and again later to destroy a cluster.
pub fn check(text: &str) -> Result<(), &'static str> {
    let clouds = clouds(text, &Origin::whole(KEY)).map_err(|_| "lists no `clouds`")?;
    match clouds.fields().iter().any(|it| can_log_in(&it.node)) {
        true => Ok(()),
        false => Err("has no `auth_url` with a password or an application credential"),
    }
}

/// The cloud of this name, or the only one. The logins to all others stay off the hub.
pub fn pick(text: &str, name: Option<&str>, origin: &Origin) -> Result<Login, Finding> {
    let clouds = clouds(text, origin)?;
    let known = || clouds.fields().iter().map(|it| it.key.as_str());
    let chosen = match (name, clouds.fields()) {
        (Some(name), all) => all.iter().find(|it| it.key == name).ok_or_else(|| {
            origin.finding(
                format!("there is no cloud `{name}`"),
                suggest(name, known()),
            )
        })?,
        (None, [only]) => only,
        (None, _) => {
            let remedy = format!("Pass --cloud. {}", suggest("", known()));
            return Err(origin.finding("this file has several clouds", remedy));
        }
    };
    let mut cloud = chosen.node.clone();
    let ca_file = cloud.text("cacert").map(String::from);
    if ca_file.is_some() {
        cloud.set("cacert", Node::new_text(origin, CA_IN_HIVE));
    }
    // A password may look like a number.
    if let Some(auth) = cloud.get_mut("auth") {
        auth.keep_as_typed();
    }
    let file = Node::map(
        origin,
        [("clouds", Node::map(origin, [(&*chosen.key, cloud)]))],
    );
    Ok(Login {
        name: chosen.key.clone(),
        text: yaml::to_string(&file.to_json()),
        ca_file,
    })
}
