//! ACM credentials: one Secret with a cloud's login, a pull secret, and perhaps SSH keys and
//! settings.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ssh::are_public_keys;
pub use crate::api::credential::{
    BASE_DOMAIN, PRIVATE_KEY, PROXY_KEYS, PUBLIC_KEY, PULL_SECRET, TRUST_BUNDLE,
};
use crate::{
    api::{Id, Object, core::Secret, labels, templates::Topology},
    error::{Finding, Origin},
    platform::Cloud,
    yaml::Node,
};

/// The values of a credential, each with where it came from. It has no `Debug`, and no message
/// quotes it.
#[derive(Default)]
pub struct Draft(BTreeMap<String, (String, Origin)>);

/// The keys that a credential for this cloud must have.
pub fn required_keys(cloud: &Cloud) -> Vec<&'static str> {
    let login = cloud.standalone.iter().flat_map(|cloud| {
        cloud
            .login
            .keys
            .iter()
            .map(|(key, _)| *key)
            .chain(cloud.login.certificate)
    });
    login.chain([PULL_SECRET]).collect()
}

pub fn optional_keys(cloud: &Cloud) -> Vec<&'static str> {
    let settings = cloud.credential_settings.iter().map(|(key, _)| *key);
    settings
        .chain([BASE_DOMAIN, PRIVATE_KEY, PUBLIC_KEY, TRUST_BUNDLE])
        .chain(PROXY_KEYS)
        .collect()
}

impl Draft {
    /// Line ends become Unix ones, and a value of one line loses its end.
    pub fn set(&mut self, key: &str, value: &str, origin: &Origin) {
        let value = value.replace("\r\n", "\n");
        let value = if value.trim_end().contains('\n') {
            format!("{}\n", value.trim())
        } else {
            value.trim_end_matches('\n').into()
        };
        if !value.trim().is_empty() {
            self.0.insert(key.into(), (value, origin.clone()));
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Takes a cloud's own login file: one that the credential holds whole, or AWS's list of
    /// profiles.
    pub fn set_login(
        &mut self,
        cloud: &Cloud,
        text: &str,
        profile: &str,
        origin: &Origin,
    ) -> Result<(), Finding> {
        match cloud
            .standalone
            .as_ref()
            .map_or(&[][..], |cloud| cloud.login.keys)
        {
            [(whole, _)] => self.set(whole, text, origin),
            [("aws_access_key_id", _), ..] => self.set_from_profile(text, profile, origin)?,
            _ => {
                return Err(origin.finding(
                    format!("{} has no login file", cloud.name),
                    "Pass its keys with --from-file.",
                ));
            }
        }
        Ok(())
    }

    fn set_from_profile(
        &mut self,
        text: &str,
        profile: &str,
        origin: &Origin,
    ) -> Result<(), Finding> {
        let mut section = profile;
        for line in text.lines().map(str::trim) {
            match (
                line.strip_prefix('[')
                    .and_then(|line| line.strip_suffix(']')),
                line.split_once('='),
            ) {
                (Some(name), _) => section = name.trim().trim_start_matches("profile "),
                (_, Some((key, value))) if section == profile => {
                    match key.trim().to_lowercase().as_str() {
                        key @ ("aws_access_key_id" | "aws_secret_access_key") => {
                            self.set(key, value.trim().trim_matches('"'), origin)
                        }
                        "aws_session_token" => {
                            let remedy = "Use an IAM user's keys: Hive needs them again to destroy the cluster.";
                            return Err(origin.finding(
                                format!("the profile `{profile}` has a temporary login"),
                                remedy,
                            ));
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// What is wrong with the values that it has.
    pub fn check(&self) -> Vec<Finding> {
        let problem = |key: &str, value: &str| {
            let json = || serde_json::from_str::<Value>(value).ok();
            let has = |fields: &[&str]| {
                json().is_some_and(|json| {
                    fields
                        .iter()
                        .all(|field| json[field].as_str().is_some_and(|text| !text.is_empty()))
                })
            };
            let (valid, remedy) = match key {
                PULL_SECRET => (
                    json().is_some_and(|json| is_pull_secret(&json)),
                    "Download it again from the Red Hat console.",
                ),
                PUBLIC_KEY => (are_public_keys(value), "Pass the .pub file."),
                PRIVATE_KEY => (
                    value.contains("PRIVATE KEY-----"),
                    "Pass the private key's file, not the .pub.",
                ),
                "cacertificate" | TRUST_BUNDLE => {
                    (value.contains("BEGIN CERTIFICATE"), "Pass a PEM file.")
                }
                "osServicePrincipal.json" => (
                    has(&["subscriptionId", "tenantId", "clientId", "clientSecret"]),
                    "It is JSON with subscriptionId, tenantId, clientId and clientSecret.",
                ),
                "osServiceAccount.json" => {
                    (has(&["type"]), "Pass the service account's JSON key file.")
                }
                BASE_DOMAIN => (
                    labels::is_dns_name(value),
                    "Write a domain such as example.com.",
                ),
                _ => (true, ""),
            };
            (!valid).then_some(remedy)
        };
        let findings = self.0.iter().filter_map(|(key, (value, origin))| {
            Some(origin.finding(format!("this is not a valid {key}"), problem(key, value)?))
        });
        findings.collect()
    }

    pub fn into_object(self, id: Id, cloud: &Cloud) -> Object {
        let data = self
            .0
            .iter()
            .map(|(key, (value, _))| (key.as_str(), value.clone()));
        Secret::object(id, "Opaque", data)
            .label(labels::CREDENTIALS, "")
            .label(labels::CREDENTIAL_TYPE, cloud.credential_type)
    }
}

fn is_pull_secret(json: &Value) -> bool {
    let auths = json["auths"].as_object().filter(|auths| !auths.is_empty());
    auths.is_some_and(|auths| {
        auths
            .values()
            .all(|login| login.get("auth").or(login.get("credsStore")).is_some())
    })
}

/// Fills in the domain and platform settings that `entry` leaves out and the credential has.
pub fn lend_settings(credential: &Secret, cloud: &Cloud, topology: Topology, entry: &mut Node) {
    if let Some(domain) = credential.text(BASE_DOMAIN) {
        entry.default_at(&[BASE_DOMAIN], &domain.trim().into());
    }
    let platform = entry.map_at(&["platform", cloud.name]);
    // They are those of an install-config's flat form, which does not mix with the other.
    if topology == Topology::Standalone && platform.get("failureDomains").is_none() {
        let settings = cloud
            .credential_settings
            .iter()
            .filter_map(|(key, path)| Some((*path, credential.text(key)?.trim().to_owned())));
        platform.default_to(&settings.collect());
    }
}
