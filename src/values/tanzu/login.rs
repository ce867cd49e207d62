//! The logins and keys of a Tanzu file.

use std::path::PathBuf;

use super::{
    config::{Config, Setting},
    translation::Translation,
};
use crate::{
    error::Origin,
    formats,
    values::{credential, credential::Draft},
    yaml,
};

pub fn carry_ssh_key(config: &mut Config, cluster: &mut Translation) {
    let tanzus = match cluster.cloud.name {
        "azure" => config.base64("AZURE_SSH_PUBLIC_KEY_B64"),
        "vsphere" => config.get("VSPHERE_SSH_AUTHORIZED_KEY"),
        _ => None,
    };
    if let Some(key) = config.file_text("SSH_PUBLIC_KEY_FILE") {
        cluster.put("sshKey", key.with(key.text.trim()));
    } else if let Some(key) = tanzus {
        cluster.put("sshKey", key.node());
    }
}

struct Login<'a, 'b> {
    config: &'a mut Config<'b>,
    draft: Draft,
    /// Whether a key may be missing.
    is_rehearsal: bool,
}

pub fn read(config: &mut Config, provider: &str, is_rehearsal: bool) -> Draft {
    let mut login = Login {
        config,
        draft: Draft::default(),
        is_rehearsal,
    };
    match provider {
        "aws" => login.take_aws(),
        "azure" => login.take_azure(),
        _ => {
            login.take("VSPHERE_USERNAME", "username");
            login.take("VSPHERE_PASSWORD", "password");
            login.take("VSPHERE_CA_FILE", "cacertificate");
        }
    }
    login.take("PULL_SECRET_FILE", credential::PULL_SECRET);
    let Login {
        config, mut draft, ..
    } = login;
    if let Some(key) = config.file_text("SSH_PRIVATE_KEY_FILE") {
        draft.set(credential::PRIVATE_KEY, &key.text, &key.origin);
    }
    config.review.errors.extend(draft.check());
    draft
}

impl Login<'_, '_> {
    fn required(&mut self, key: &str) -> Option<Setting> {
        let (setting, what) = match key.ends_with("_FILE") {
            true => (self.config.file_text(key), "the path of that file"),
            false => (self.config.secret(key), "its value"),
        };
        if setting.is_none() && !self.is_rehearsal {
            self.config.missing(
                key,
                &format!("{what} (or name an ACM credential in ACM_CREDENTIALS)"),
            );
        }
        setting
    }

    fn take(&mut self, key: &str, name: &str) {
        if let Some(setting) = self.required(key) {
            self.draft.set(name, &setting.text, &setting.origin);
        }
    }

    /// As in AWS's own tools, stated keys beat a profile.
    fn take_aws(&mut self) {
        if let Some(token) = self.config.secret("AWS_SESSION_TOKEN")
            && !self.is_rehearsal
        {
            let problem = "AWS_SESSION_TOKEN belongs to a temporary login";
            return self
                .config
                .review
                .error(&token.origin, problem, formats::LASTING_KEYS);
        }
        let has_keys = self.config.secret("AWS_ACCESS_KEY_ID").is_some();
        if !has_keys
            && !self.is_rehearsal
            && let Some(profile) = self.config.get("AWS_PROFILE")
        {
            return self.take_aws_profile(&profile.text);
        }
        for name in formats::AWS_KEYS {
            self.take(&name.to_uppercase(), name);
        }
    }

    fn take_aws_profile(&mut self, profile: &str) {
        let usual = || {
            etcetera::home_dir()
                .unwrap_or_default()
                .join(".aws/credentials")
        };
        let path = (self.config.environment)("AWS_SHARED_CREDENTIALS_FILE")
            .map_or_else(usual, PathBuf::from);
        let origin = Origin::of_path(&path);
        match yaml::read_text(&path).and_then(|text| formats::aws_keys(&text, profile, &origin)) {
            Ok(values) => {
                for (name, value) in formats::AWS_KEYS.into_iter().zip(values) {
                    self.draft.set(name, &value, &origin);
                }
            }
            Err(finding) => self.config.review.errors.push(finding),
        }
    }

    fn take_azure(&mut self) {
        let keys = [
            ("AZURE_SUBSCRIPTION_ID", "subscriptionId"),
            ("AZURE_TENANT_ID", "tenantId"),
            ("AZURE_CLIENT_ID", "clientId"),
            ("AZURE_CLIENT_SECRET", "clientSecret"),
        ];
        let fields = keys.map(|(key, field)| Some((field, self.required(key)?.text)));
        if let Some(principal) = fields.into_iter().collect::<Option<serde_json::Value>>() {
            self.draft.set(
                "osServicePrincipal.json",
                &principal.to_string(),
                &self.config.file.origin,
            );
        }
    }
}
