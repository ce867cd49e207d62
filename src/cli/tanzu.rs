//! What the Tanzu CLI asks of a plugin, and what it tells one.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::Value;

use super::{
    help::{Tree, VERSION},
    reference,
};
use crate::{
    error::{Error, Origin, Result},
    report, yaml,
};

#[derive(Subcommand)]
pub enum Protocol {
    #[command(hide = true)]
    Info,
    #[command(hide = true)]
    PostInstall,
    #[command(hide = true)]
    GenerateDocs {
        #[arg(short, long, default_value = "docs/cli/commands")]
        docs_dir: PathBuf,
    },
}

impl Protocol {
    pub fn run(self, tree: Tree) -> Result<()> {
        match self {
            Self::Info => report::print([format!("{}\n", info()?)]),
            // Everything is in the binary.
            Self::PostInstall => Ok(()),
            Self::GenerateDocs { docs_dir } => {
                std::fs::create_dir_all(&docs_dir).map_err(Error::io(&docs_dir))?;
                let mut pages = reference::tanzu_pages(tree)
                    .into_iter()
                    .map(|(name, text)| (docs_dir.join(name), text));
                pages.try_for_each(|(path, text)| {
                    std::fs::write(&path, text).map_err(Error::io(&path))
                })
            }
        }
    }
}

/// `plugin.yaml`, with what only the binary knows.
pub fn info() -> Result<Value> {
    let documents = yaml::parse(
        include_str!("../../plugin.yaml"),
        &Origin::whole("plugin.yaml"),
    )?;
    let mut info = documents
        .first()
        .map(yaml::Node::to_json)
        .unwrap_or_default();
    info["version"] = VERSION.into();
    info["binaryArch"] = go_name(std::env::consts::ARCH).into();
    for key in ["buildSHA", "digest", "docURL", "pluginRuntimeVersion"] {
        info[key] = "".into();
    }
    Ok(info)
}

/// An operating system or an architecture as Go, and so Tanzu and krew, spell it.
pub fn go_name(rust_name: &str) -> &str {
    match rust_name {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "macos" => "darwin",
        same => same,
    }
}

/// The kubeconfig file and the context of Tanzu's active Kubernetes context, if there is one.
pub(super) fn active_context() -> Result<Option<(PathBuf, String)>> {
    let stated = std::env::var_os("TANZU_CONFIG_NEXT_GEN").map(PathBuf::from);
    let file = stated.or_else(|| Some(std::env::home_dir()?.join(".config/tanzu/config-ng.yaml")));
    let Some(file) = file.filter(|file| file.exists()) else {
        return Ok(None);
    };
    let find = |config: &yaml::Node| {
        let name = config.text("currentContext.kubernetes")?;
        let context = config
            .list("contexts")
            .iter()
            .find(|context| context.text("name") == Some(name))?;
        Some((
            context.text("clusterOpts.path")?.into(),
            context.text("clusterOpts.context")?.into(),
        ))
    };
    Ok(yaml::read(&file)?.first().and_then(find))
}
