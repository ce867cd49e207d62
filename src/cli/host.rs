//! The program through which the user reached us.

use std::{ffi::OsString, path::Path};

use crate::error::KUBECTL_COMMAND;

#[derive(Clone, PartialEq)]
pub enum Host {
    Kubectl,
    /// `mapped` is for `tanzu management-cluster`, which leaves out the plugin's name.
    Tanzu {
        mapped: bool,
    },
    /// None: the binary runs under this name.
    Alone(String),
}

pub fn program_name(arguments: &[OsString]) -> String {
    let name = arguments
        .first()
        .and_then(|program| Path::new(program).file_name());
    name.unwrap_or_default().to_string_lossy().into_owned()
}

impl Host {
    /// The name goes first, since every child of Tanzu inherits its variables.
    pub fn detect(arguments: &[OsString]) -> Self {
        match program_name(arguments) {
            name if name.starts_with("kubectl-") || name.starts_with("kubectl_") => Self::Kubectl,
            _ if std::env::var_os("TANZU_BIN").is_some() => Self::Tanzu {
                mapped: std::env::var_os("TANZU_CLI_COMMAND_MAPPED_FROM").is_some(),
            },
            name => Self::Alone(name),
        }
    }

    /// What goes before any command.
    pub fn command(&self) -> &str {
        match self {
            Self::Kubectl => KUBECTL_COMMAND,
            Self::Tanzu { .. } => "tanzu acm-provision",
            Self::Alone(name) => name,
        }
    }

    /// What went before this one.
    pub fn usage(&self) -> &str {
        if *self == (Self::Tanzu { mapped: true }) {
            "tanzu"
        } else {
            self.command()
        }
    }
}
