//! Folders that kustomize builds.

use std::{
    io::ErrorKind,
    path::Path,
    process::{Command, Output},
};

use crate::{
    error::{Finding, Origin},
    redact, yaml,
    yaml::Node,
};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Each program with its verb, in the order of preference.
const BUILDERS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];

pub fn is_kustomization(folder: &Path) -> bool {
    FILE_NAMES.iter().any(|name| folder.join(name).is_file())
}

/// The documents' lines are those of kustomize's output.
pub fn build(folder: &Path) -> Result<Vec<Node>, Finding> {
    let origin = Origin::of_path(folder);
    let output = run(folder, &origin)?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(origin.finding(
            format!(
                "kustomize cannot build this folder: {}",
                redact::foreign(cause.trim())
            ),
            "Mend it until `kubectl kustomize` builds it.",
        ));
    }
    let built = Origin::whole(format!("{} (as kustomize builds it)", folder.display()));
    yaml::read_output(&output.stdout, &built)
}

fn run(folder: &Path, origin: &Origin) -> Result<Output, Finding> {
    let remedy = "Put one of them on PATH, or pass a file with their output.";
    // With `./` before it, the path is taken neither for a flag nor for a repository's address.
    let path = Path::new(".").join(folder);
    for (program, verb) in BUILDERS {
        match Command::new(program).arg(verb).arg(&path).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                return Err(origin.finding(format!("cannot run {program}: {error}"), remedy));
            }
            Ok(output) => return Ok(output),
        }
    }
    Err(origin.finding(
        "this folder has a kustomization, and neither kustomize nor kubectl is on PATH",
        remedy,
    ))
}
