//! The keys of a Tanzu file, read as Tanzu reads them.

use std::{collections::BTreeSet, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;

use crate::{
    error::{Finding, Origin},
    schema::Review,
    yaml,
    yaml::Node,
};

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Config<'a> {
    pub file: &'a Node,
    pub environment: Environment<'a>,
    pub review: &'a mut Review,
    used: BTreeSet<String>,
    from_environment: BTreeSet<String>,
}

/// What a key is set to, and where.
#[derive(Clone)]
pub struct Setting {
    pub text: String,
    pub origin: Origin,
}

impl Setting {
    pub fn node(&self) -> Node {
        self.with(&self.text)
    }

    /// What it stands for, at its line.
    pub fn with(&self, text: &str) -> Node {
        Node::new_text(&self.origin, text)
    }

    pub fn with_json(&self, value: serde_json::Value) -> Node {
        Node::from_json(&value, &self.origin)
    }

    /// The items of a list that is written with commas.
    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
    }
}

impl<'a> Config<'a> {
    pub fn new(file: &'a Node, environment: Environment<'a>, review: &'a mut Review) -> Self {
        review.repeated_keys(file.fields());
        Self {
            file,
            environment,
            review,
            used: BTreeSet::new(),
            from_environment: BTreeSet::new(),
        }
    }

    /// As in Tanzu, the environment beats the file, even with an empty value.
    fn verbatim(&mut self, key: &str) -> Option<Setting> {
        let is_first = self.used.insert(key.into());
        let (text, origin) = match (self.environment)(key) {
            Some(value) => {
                let shown = if may_be_credential(key, &value) {
                    "***"
                } else {
                    &value
                };
                self.from_environment.insert(format!("{key}={shown}"));
                (value, Origin::whole(format!("${key}")))
            }
            None => {
                let node = self.file.at(key)?;
                if node.as_text().is_none() && is_first {
                    let remedy = "Write it on one line, with commas between several.";
                    self.review
                        .error(&node.origin, format!("{key} is a list or a map"), remedy);
                }
                (node.as_text()?.into(), node.origin.clone())
            }
        };
        (!text.trim().is_empty()).then_some(Setting { text, origin })
    }

    pub fn get(&mut self, key: &str) -> Option<Setting> {
        let Setting { text, origin } = self.verbatim(key)?;
        Some(Setting {
            text: text.trim().into(),
            origin,
        })
    }

    /// Those that are set of `KEY`, `KEY_1` and `KEY_2`.
    pub fn numbered(&mut self, key: &str) -> Vec<Setting> {
        let keys = ["", "_1", "_2"].map(|suffix| format!("{key}{suffix}"));
        keys.iter().filter_map(|key| self.get(key)).collect()
    }

    /// The value that `parse` makes of the key's text. Where it makes none, that is an error.
    pub fn parsed<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Option<T>,
        remedy: &str,
    ) -> Option<(T, Setting)> {
        let setting = self.get(key)?;
        let value = parse(&setting.text);
        if value.is_none() {
            self.review.error(
                &setting.origin,
                format!("{key} cannot be `{}`", setting.text),
                remedy,
            );
        }
        Some((value?, setting))
    }

    pub fn number(&mut self, key: &str) -> Option<(u32, Setting)> {
        self.parsed(key, |text| text.parse().ok(), "Write plain digits.")
    }

    /// The setting, if it is this truth.
    pub fn if_flag(&mut self, key: &str, truth: bool) -> Option<Setting> {
        let parse = |text: &str| match text.to_lowercase().as_str() {
            "true" | "t" | "1" | "yes" | "y" | "on" => Some(true),
            "false" | "f" | "0" | "no" | "n" | "off" => Some(false),
            _ => None,
        };
        let (flag, setting) = self.parsed(key, parse, "Write true or false.")?;
        (flag == truth).then_some(setting)
    }

    /// `what` says what to set it to.
    pub fn required(&mut self, key: &str, what: &str) -> Option<Setting> {
        let setting = self.get(key);
        if setting.is_none() {
            self.missing(key, what);
        }
        setting
    }

    pub fn missing(&mut self, key: &str, what: &str) {
        let remedy = format!("Set it to {what}, in the file or the environment.");
        self.review
            .error(&self.file.origin, format!("{key} is missing"), remedy);
    }

    /// A value that may be written as `<encoded:BASE64>`.
    pub fn secret(&mut self, key: &str) -> Option<Setting> {
        let setting = self.verbatim(key)?;
        match setting
            .text
            .strip_prefix("<encoded:")
            .and_then(|rest| rest.strip_suffix('>'))
        {
            Some(encoded) => Some(self.decoded(key, encoded, &setting.origin)),
            None => Some(setting),
        }
    }

    pub fn base64(&mut self, key: &str) -> Option<Setting> {
        let encoded = self.secret(key)?;
        Some(self.decoded(key, &encoded.text, &encoded.origin))
    }

    fn decoded(&mut self, key: &str, encoded: &str, origin: &Origin) -> Setting {
        let bytes = BASE64_STANDARD.decode(encoded.split_whitespace().join(""));
        let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if text.is_none() {
            self.review.error(
                origin,
                format!("{key} is not valid base64"),
                "Encode the value again.",
            );
        }
        Setting {
            text: text.unwrap_or_default(),
            origin: origin.clone(),
        }
    }

    pub fn file_text(&mut self, key: &str) -> Option<Setting> {
        let Setting { text: path, origin } = self.get(key)?;
        let text = yaml::read_text(Path::new(&path));
        // The value is not quoted: it may be the secret itself, where a path should be.
        if text.is_err() {
            self.review.error(
                &origin,
                format!("the file that {key} names cannot be read"),
                "Check the path.",
            );
        }
        Some(Setting {
            text: text.unwrap_or_default(),
            origin,
        })
    }

    /// Tells what came from the environment, and which keys nothing has read.
    pub fn finish(self) {
        let told = |setting| Finding::new(format!("from the environment: {setting}"), "");
        self.review
            .notices
            .extend(self.from_environment.iter().map(told));
        let keys = self.file.fields().iter().map(|field| &field.key);
        let unused = keys
            .filter(|key| !self.used.contains(*key) && self.file.has(key))
            .join(", ");
        if !unused.is_empty() {
            let problem = format!("these keys have no counterpart here, and no effect: {unused}");
            self.review.notice(&self.file.origin.at(0), problem, "");
        }
    }
}

/// Whether a value from the environment must not be echoed. A key for a path or a name may hold the
/// thing itself.
fn may_be_credential(key: &str, value: &str) -> bool {
    if key.ends_with("_FILE") {
        return !value.is_empty() && !Path::new(value).exists();
    }
    let is_secret_key = ["SECRET", "PASSWORD", "ACCESS_KEY", "TOKEN", "_B64", "_CERT"]
        .iter()
        .any(|word| key.contains(word));
    is_secret_key
        || value.contains(['@', '\n', '{'])
        || value.starts_with("<encoded:")
        || crate::redact::foreign(value) != value
}
