//! ACM credentials: one Secret with a cloud's login, a pull secret, and perhaps SSH keys and
//! settings.

use std::collections::BTreeMap;

use serde_json::Value;

pub use crate::api::credential::{
    BASE_DOMAIN, PRIVATE_KEY, PROXY_KEYS, PUBLIC_KEY, PULL_SECRET, TRUST_BUNDLE,
};
use crate::{
    api::{Id, Object, core::Secret, labels, templates::Topology},
    error::{Finding, Origin},
    formats,
    formats::clouds_yaml,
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
        cloud.login.keys.iter().map(|(key, _)| *key).chain(
            cloud
                .login
                .certificate
                .filter(|it| it.is_required)
                .map(|it| it.key),
        )
    });
    login.chain([PULL_SECRET]).collect()
}

pub fn optional_keys(cloud: &Cloud) -> Vec<&'static str> {
    let settings = cloud.credential_settings.iter().map(|(key, _)| *key);
    let certificate = cloud
        .standalone
        .iter()
        .filter_map(|it| it.login.certificate);
    settings
        .chain(certificate.filter(|it| !it.is_required).map(|it| it.key))
        .chain([BASE_DOMAIN, PRIVATE_KEY, PUBLIC_KEY, TRUST_BUNDLE])
        .chain(PROXY_KEYS)
        .collect()
}

impl Draft {
    /// Line ends become Unix ones, and a value of one line loses its end.
    pub fn set(&mut self, key: &str, value: &str, origin: &Origin) {
        let value = value.replace("\r\n", "\n").replace('\r', "\n");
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
            [("aws_access_key_id", _), ..] => {
                let values = formats::aws_keys(text, profile, origin)?;
                for (key, value) in formats::AWS_KEYS.into_iter().zip(values) {
                    self.set(key, &value, origin);
                }
            }
            _ => {
                return Err(origin.finding(
                    format!("{} has no login file", cloud.name),
                    "Pass its keys with --from-file.",
                ));
            }
        }
        Ok(())
    }

    /// Takes one cloud of OpenStack's file. Returns the path of the CA that it needs, if any.
    pub fn set_cloud(
        &mut self,
        text: &str,
        name: Option<&str>,
        origin: &Origin,
    ) -> Result<Option<String>, Finding> {
        let login = clouds_yaml::pick(text, name, origin)?;
        self.set(clouds_yaml::KEY, &login.text, origin);
        self.set("cloud", &login.name, origin);
        Ok(login.ca_file)
    }

    /// What is wrong with the values that it has.
    pub fn check(&self) -> Vec<Finding> {
        let finding = |(key, (value, origin)): (&String, &(String, Origin))| {
            let (verdict, remedy) = judge(key, value);
            Some(origin.finding(format!("this {key} {}", verdict.err()?), remedy))
        };
        self.0.iter().filter_map(finding).collect()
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

/// Whether an install could use the value, and the remedy if not.
fn judge(key: &str, value: &str) -> (Result<(), &'static str>, &'static str) {
    let unless = |is_sound: bool, problem| if is_sound { Ok(()) } else { Err(problem) };
    let json = || serde_json::from_str::<Value>(value).unwrap_or_default();
    let has = |fields: &[&str]| {
        let json = json();
        fields
            .iter()
            .all(|field| json[field].as_str().is_some_and(|text| !text.is_empty()))
    };
    match key {
        PULL_SECRET => (
            formats::check_pull_secret(value),
            "Download it again from the Red Hat console.",
        ),
        PUBLIC_KEY => (
            unless(formats::are_public_keys(value), "is not a public key"),
            "Pass the .pub file.",
        ),
        PRIVATE_KEY => (
            formats::check_private_key(value),
            "Pass the file of a private key without a passphrase, not the .pub.",
        ),
        clouds_yaml::KEY => (
            clouds_yaml::check(value),
            "Add the password under `auth`, or use an application credential.",
        ),
        "cacertificate" | clouds_yaml::CA_KEY => (
            formats::check_certificates(value),
            formats::CERTIFICATES_REMEDY,
        ),
        TRUST_BUNDLE => (
            formats::check_trust_bundle(value),
            formats::CERTIFICATES_REMEDY,
        ),
        "aws_access_key_id" => (
            unless(!value.starts_with("ASIA"), "is that of a temporary login"),
            formats::LASTING_KEYS,
        ),
        "osServicePrincipal.json" => (
            unless(
                has(&["subscriptionId", "tenantId", "clientId", "clientSecret"]),
                "is not a service principal's login",
            ),
            "It is JSON with subscriptionId, tenantId, clientId and clientSecret.",
        ),
        "osServiceAccount.json" => (
            unless(
                json()["type"] == "service_account" && has(&["client_email", "private_key"]),
                "is not a service account's key",
            ),
            "Pass the JSON file from `gcloud iam service-accounts keys create`.",
        ),
        BASE_DOMAIN => (
            unless(labels::is_dns_name(value), "is not a domain"),
            "Write one such as example.com.",
        ),
        _ => (Ok(()), ""),
    }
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
