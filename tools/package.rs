//! Builds the release archives, the krew manifest with their digests, and Tanzu's `--local-source` folder.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use acm_provision::{
    cli::{VERSION, tanzu},
    yaml,
};
use clap::Parser;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROGRAM: &str = "kubectl-acm_provision";
const CAVEATS: &str = "\
For tab completion, put one more executable on your PATH:
  kubectl acm-provision completion kubectl > ~/.local/bin/kubectl_complete-acm_provision
  chmod +x ~/.local/bin/kubectl_complete-acm_provision
";

#[derive(Parser)]
pub struct Package {
    /// A built binary, such as darwin/arm64=PATH; may repeat [default: a release build for this machine]
    #[arg(long, value_name = "OS/ARCH=PATH", value_parser = platform)]
    binary: Vec<Platform>,
    /// Where the archives will be published, with a slash at its end
    #[arg(long, default_value = "")]
    base_url: String,
    #[arg(long, default_value = "dist")]
    out: PathBuf,
    #[arg(long, default_value = "krew/acm-provision.yaml")]
    krew_manifest: PathBuf,
}

/// In Go's names.
#[derive(Clone)]
struct Platform {
    os: String,
    arch: String,
    binary: PathBuf,
}

fn platform(text: &str) -> std::result::Result<Platform, &'static str> {
    let parts = text
        .split_once('=')
        .and_then(|(platform, path)| Some((platform.split_once('/')?, path)));
    parts
        .map(|((os, arch), path)| Platform {
            os: os.into(),
            arch: arch.into(),
            binary: path.into(),
        })
        .ok_or("write OS/ARCH=PATH")
}

impl Platform {
    fn built_here() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([
                "build",
                "--release",
                "--locked",
                "--message-format=json-render-diagnostics",
            ])
            .stderr(std::io::stderr());
        let messages = cargo.output()?.stdout;
        let mut messages = serde_json::Deserializer::from_slice(&messages)
            .into_iter::<Value>()
            .flatten();
        let binary = messages
            .find_map(|message| Some(message["executable"].as_str()?.into()))
            .ok_or("the build failed")?;
        let [os, arch] =
            [std::env::consts::OS, std::env::consts::ARCH].map(|name| tanzu::go_name(name).into());
        Ok(Self { os, arch, binary })
    }

    fn executable(&self, name: &str) -> String {
        format!("{name}{}", if self.os == "windows" { ".exe" } else { "" })
    }

    /// The same binary gives the same bytes, whenever and by whomever it is packed.
    fn archive(&self) -> Result<Vec<u8>> {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            flate2::Compression::default(),
        ));
        let files = [
            (self.executable(PROGRAM), fs::read(&self.binary)?, 0o755),
            ("LICENSE".into(), include_bytes!("../LICENSE").into(), 0o644),
        ];
        for (name, content, mode) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(mode);
            header.set_mtime(0);
            archive.append_data(&mut header, name, content.as_slice())?;
        }
        Ok(archive.into_inner()?.finish()?)
    }
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent().into_iter().try_for_each(fs::create_dir_all)?;
    fs::write(path, content)?;
    println!("{}", path.display());
    Ok(())
}

impl Package {
    pub fn run(mut self) -> Result<()> {
        if self.binary.is_empty() {
            self.binary.push(Platform::built_here()?);
        }
        let info = tanzu::info()?;
        let [name, target] = ["name", "target"].map(|key| info[key].as_str().unwrap_or_default());
        let plugin = json!({"name": name, "target": target, "description": info["description"], "versions": [VERSION]});
        write(
            &self.out.join("tanzu/plugin_manifest.yaml"),
            yaml::to_string(&json!({"plugins": [plugin]})),
        )?;
        let folder = self.out.join("tanzu").join(target).join(name).join(VERSION);
        fs::create_dir_all(&folder)?;

        let mut platforms = Vec::new();
        for platform @ Platform { os, arch, binary } in &self.binary {
            let (file, archive) = (
                format!("{name}-{VERSION}-{os}-{arch}.tar.gz"),
                platform.archive()?,
            );
            write(&self.out.join(&file), &archive)?;
            fs::copy(
                binary,
                folder.join(platform.executable(&format!("tanzu-{name}-{os}_{arch}"))),
            )?;
            platforms.push(json!({
                "selector": {"matchLabels": {"os": os, "arch": arch}},
                "uri": format!("{}{file}", self.base_url),
                "sha256": hex::encode(Sha256::digest(archive)),
                "bin": platform.executable(PROGRAM),
            }));
        }
        let manifest = json!({
            "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
            "kind": "Plugin",
            "metadata": {"name": name},
            "spec": {
                "version": VERSION,
                "shortDescription": "Provision and upgrade OpenShift fleets on ACM",
                "description": info["description"],
                "caveats": CAVEATS,
                "platforms": platforms,
            },
        });
        write(
            &self.krew_manifest,
            format!(
                "# Written by `cargo run --example package`.\n{}",
                yaml::to_string(&manifest)
            ),
        )
    }
}

#[cfg(not(test))]
fn main() -> Result<()> {
    Package::parse().run()
}
