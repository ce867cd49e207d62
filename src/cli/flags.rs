//! Flags that several commands share, and the parsers of their values.

use std::{path::PathBuf, str::FromStr, time::Duration};

use clap::{
    ArgAction, Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantNames;

use crate::{
    api::labels,
    commands::{
        fleet::Options,
        input::{Input, Outlook},
    },
    error::{Error, Result},
    plan::Flags,
    report::Format,
};

/// The help of an argument that names a cluster.
pub const CLUSTER: &str = "NAME, KIND/NAME or KIND/NAMESPACE/NAME";

#[derive(Args)]
pub struct Reporting {
    /// How to print the result
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        value_enum,
        default_value_t,
        hide_default_value = true
    )]
    pub output: Format,
}

#[derive(Args)]
pub struct Writing {
    /// Tell what would be done, and write nothing
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "none", default_missing_value = "client")]
    #[arg(action = ArgAction::Set, value_name = "MODE", hide_default_value = true, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(["none", "client", "server", "false", "true"])
        .map(|mode| mode != "none" && mode != "false"))]
    pub dry_run: bool,
    #[command(flatten)]
    pub report: Reporting,
}

#[derive(Args)]
pub struct Waiting {
    /// Wait until it is done; --wait=false returns at once
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_name = "BOOL", hide_possible_values = true)]
    pub wait: bool,
}

#[derive(Args)]
pub struct Additional {
    /// A file or a directory of manifests for the system namespace; may repeat
    #[arg(
        long = "additional-system-manifests",
        visible_alias = "additional-tkg-system-manifests",
        value_name = "PATH"
    )]
    pub manifests: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Files {
    /// A values file, or - for standard input; several merge as Helm's do
    #[arg(short = 'f', long = "file", aliases = ["values", "filename"], value_name = "FILE")]
    pub values: Vec<PathBuf>,
    #[command(flatten)]
    pub additional: Additional,
}

impl Files {
    pub fn read(&self, outlook: Outlook) -> Result<Input> {
        Input::read(&self.values, &self.additional.manifests, outlook)
    }

    /// For a command that has nothing to do without input.
    pub fn required(&self) -> Result<&Self> {
        match self.values.is_empty() && self.additional.manifests.is_empty() {
            true => Err(Error::usage(
                "there is no input",
                "Pass -f FILE, --additional-system-manifests PATH, or both.",
            )),
            false => Ok(self),
        }
    }
}

#[derive(Args)]
pub struct Ownership {
    /// Take over listed clusters of another tool or another fleet; asks first
    #[arg(long)]
    adopt: bool,
    /// Take fields that another tool owns on objects that are not ours
    #[arg(long)]
    force_conflicts: bool,
}

impl Ownership {
    pub fn options(&self, wait: bool) -> Options {
        Options {
            wait,
            flags: Flags {
                adopt: self.adopt,
                force_conflicts: self.force_conflicts,
                ..Flags::default()
            },
            ..Options::default()
        }
    }
}

/// A bare number is seconds and, as in kubectl, a limit of 0 is none.
pub fn duration(text: &str) -> Result<Duration, String> {
    span(text).map(|limit| {
        if limit.is_zero() {
            Duration::MAX
        } else {
            limit
        }
    })
}

pub fn span(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().map(Duration::from_secs);
    seconds
        .or(humantime::parse_duration(text).ok())
        .ok_or("write a duration such as 90s, 45m or 1h30m".into())
}

/// Of a namespace, a set or a cluster.
pub fn name(text: &str) -> Result<String, &'static str> {
    labels::is_dns_label(text)
        .then(|| text.into())
        .ok_or("use at most 63 lower-case letters, digits and dashes")
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write KEY=VALUE")
}

pub fn cloud() -> impl TypedValueParser<Value = &'static crate::platform::Cloud> {
    use crate::platform::{CLOUDS, named};
    PossibleValuesParser::new(CLOUDS.map(|cloud| cloud.name))
        .try_map(|name| named(&name).ok_or("no such platform"))
}

/// Parses one of the words of an enum, and has help and completion list them.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}
