//! Keys, certificates and logins, each read by a library for its format. No answer quotes them.

pub mod clouds_yaml;

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use ini::{Ini, ParseOption};
use itertools::Itertools;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::Deserialize;
use ssh_key::{Algorithm, PrivateKey, PublicKey};

use crate::{
    error::{Finding, Origin},
    text::suggest,
};

/// The key in a line of an `authorized_keys` file, which may have options before it.
fn public_key(line: &str) -> Option<PublicKey> {
    let mut pairs = line.split_whitespace().tuple_windows();
    pairs.find_map(|(algorithm, key)| PublicKey::from_openssh(&format!("{algorithm} {key}")).ok())
}

pub fn are_public_keys(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !line.is_empty());
    lines.all(|line| !line.starts_with('#') && public_key(line).is_some())
}

/// The installer looks at the first key.
pub fn is_barred_by_fips(keys: &str) -> bool {
    let first = keys.lines().find_map(public_key);
    first.is_some_and(|key| {
        !matches!(
            key.algorithm(),
            Algorithm::Rsa { .. } | Algorithm::Ecdsa { .. }
        )
    })
}

pub fn check_private_key(text: &str) -> Result<(), &'static str> {
    if !text.contains("PRIVATE KEY-----") {
        Err("is not a private key")
    } else if text.contains("ENCRYPTED")
        || PrivateKey::from_openssh(text).is_ok_and(|key| key.is_encrypted())
    {
        Err("has a passphrase, which Hive cannot enter")
    } else {
        Ok(())
    }
}

pub const CERTIFICATES_REMEDY: &str =
    "Give the content of a PEM file, with each BEGIN and END on a line of its own.";

pub fn check_certificates(text: &str) -> Result<(), &'static str> {
    if text.contains("----------BEGIN") {
        return Err("has no line break between two certificates");
    }
    let mut store = rustls::RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(text.as_bytes()) {
        if !certificate.is_ok_and(|it| store.add(it).is_ok()) {
            return Err("holds a certificate that is damaged");
        }
    }
    match store.len() {
        0 => Err("holds no certificate"),
        read if read < text.matches("BEGIN CERTIFICATE").count() => {
            Err("holds a certificate that is indented")
        }
        _ => Ok(()),
    }
}

/// The installer takes nothing else in it, nor after its last line.
pub fn check_trust_bundle(text: &str) -> Result<(), &'static str> {
    check_certificates(text)?;
    let last_line = text.lines().next_back().unwrap_or_default();
    if text.matches("-----BEGIN ").count() > text.matches("BEGIN CERTIFICATE-").count() {
        Err("holds more than certificates")
    } else if last_line.trim_end() != "-----END CERTIFICATE-----" {
        Err("has a line after its last certificate")
    } else {
        Ok(())
    }
}

pub fn check_pull_secret(text: &str) -> Result<(), &'static str> {
    #[derive(Deserialize)]
    struct PullSecret {
        auths: BTreeMap<String, Login>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Login {
        auth: Option<String>,
        creds_store: Option<String>,
    }
    let is_usable = |login: &Login| match &login.auth {
        Some(auth) => BASE64_STANDARD
            .decode(auth)
            .is_ok_and(|pair| pair.contains(&b':')),
        None => login.creds_store.is_some(),
    };
    match serde_json::from_str::<PullSecret>(text) {
        Ok(secret) if secret.auths.is_empty() => Err("names no registry"),
        Ok(secret) if secret.auths.values().all(is_usable) => Ok(()),
        Ok(_) => Err("has an `auth` that is not USER:PASSWORD in base64"),
        Err(_) => Err("is not JSON with `auths`"),
    }
}

pub const AWS_KEYS: [&str; 2] = ["aws_access_key_id", "aws_secret_access_key"];
pub const LASTING_KEYS: &str =
    "Use an IAM user's keys: Hive needs them again to destroy the cluster.";

/// The values of [`AWS_KEYS`] in one profile of an AWS credentials file.
pub fn aws_keys(text: &str, profile: &str, origin: &Origin) -> Result<[String; 2], Finding> {
    const INDIRECT: [&str; 5] = [
        "role_arn",
        "sso_session",
        "sso_start_url",
        "credential_process",
        "web_identity_token_file",
    ];
    let options = ParseOption {
        enabled_escape: false,
        ..ParseOption::default()
    };
    let file = Ini::load_from_str_opt(text, options).map_err(|error| {
        let remedy = "Write `[default]`, and below it `aws_access_key_id = ...` and `aws_secret_access_key = ...`.";
        origin.at(error.line).finding("this is not an AWS credentials file", remedy)
    })?;
    let name_of = |section: &str| {
        section
            .trim()
            .trim_start_matches("profile ")
            .trim()
            .to_owned()
    };
    // Keys before the first profile stand for whichever is asked for.
    let sections = file
        .iter()
        .filter(|(section, _)| section.is_none_or(|it| name_of(it) == profile));
    let settings = sections.flat_map(|(_, settings)| settings.iter());
    let settings: BTreeMap<_, _> = settings
        .map(|(key, value)| (key.to_lowercase(), value))
        .filter(|(_, it)| !it.is_empty())
        .collect();

    let refusal = |why: &str, remedy: &str| {
        Err(origin.finding(format!("the profile `{profile}` {why}"), remedy))
    };
    if let Some(key) = INDIRECT.into_iter().find(|key| settings.contains_key(*key)) {
        let why = format!("assumes a role or gets a temporary login, through `{key}`");
        return refusal(&why, &format!("Name another profile. {LASTING_KEYS}"));
    }
    match AWS_KEYS.map(|key| settings.get(key)) {
        _ if settings.contains_key("aws_session_token") => {
            refusal("has a temporary login", LASTING_KEYS)
        }
        [Some(id), Some(secret)] => Ok([id.to_string(), secret.to_string()]),
        _ if settings.is_empty() => {
            let names = file.sections().flatten().map(name_of).collect_vec();
            refusal(
                "is not in this file, or is empty",
                &suggest(profile, names.iter().map(String::as_str)),
            )
        }
        _ => refusal(&format!("lacks {}", AWS_KEYS.join(" or ")), "State both."),
    }
}
