//! Which files a path stands for.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::kustomize;
use crate::error::{Finding, Origin};

/// `root` if it is no directory, else the manifests below it in name order. A folder with a
/// kustomization stands for all that is in it.
pub fn sources(
    root: &Path,
    skipped: &mut Vec<PathBuf>,
    findings: &mut Vec<Finding>,
) -> Vec<PathBuf> {
    if !root.is_dir() {
        return vec![root.into()];
    }
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    // Links are followed by hand, so that each target is read once however many of them lead to it.
    let mut roots = vec![root.to_owned()];
    while let Some(root) = roots.pop() {
        let mut entries = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let origin = Origin::whole(root.display());
                    findings.push(
                        origin
                            .finding(format!("cannot be read: {error}"), "Check its permissions."),
                    );
                    continue;
                }
            };
            let path = entry.path();
            let hidden = entry.depth() > 0 && entry.is_hidden();
            let mut is_new = || seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()));
            if !path.is_dir() {
                // A dangling link is kept, to be reported; a pipe would never end.
                let readable = path.is_file() || !path.exists();
                if !hidden && readable && is_manifest(path) && is_new() {
                    files.push(path.into());
                } else {
                    skipped.push(path.into());
                }
            } else if entry.depth() > 0 && entry.path_is_symlink() {
                if hidden {
                    skipped.push(path.into());
                } else {
                    roots.push(path.into());
                }
            } else if hidden || !is_new() {
                skipped.push(path.into());
                entries.skip_current_dir();
            } else if kustomize::is_kustomization(path) {
                files.push(path.into());
                entries.skip_current_dir();
            }
        }
    }
    files.sort();
    files
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "yaml" || extension == "yml" || extension == "json")
}
