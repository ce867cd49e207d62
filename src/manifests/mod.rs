//! Manifest files to objects in dependency order.

mod document;
pub mod embedded;
pub mod order;
mod place;
#[cfg(test)]
mod tests;
mod walk;

use std::path::PathBuf;

pub use document::Document;
pub use place::{Placed, is_assumed};
use rayon::prelude::*;
pub use walk::files;

use crate::{
    error::{Finding, Origin},
    yaml,
};

/// The documents of some files and directories.
#[derive(Default)]
pub struct Manifests {
    pub documents: Vec<Document>,
    pub files: usize,
    /// Hidden entries, files of other types, and what a link leads to a second time.
    pub skipped: Vec<PathBuf>,
}

impl Manifests {
    /// Reads what it can, and adds to `findings` all that is wrong.
    pub fn load(paths: &[PathBuf], findings: &mut Vec<Finding>) -> Self {
        let mut manifests = Self::default();
        for path in paths {
            let (documents, known) = (manifests.documents.len(), findings.len());
            let files = walk::files(path, &mut manifests.skipped, findings);
            manifests.files += files.len();
            let read = |file: &PathBuf| match yaml::read(file) {
                Ok(nodes) => Document::all_in(nodes),
                Err(finding) => (Vec::new(), vec![finding]),
            };
            for (documents, problems) in files.par_iter().map(read).collect::<Vec<_>>() {
                manifests.documents.extend(documents);
                findings.extend(problems);
            }
            if (documents, known) == (manifests.documents.len(), findings.len()) {
                let remedy =
                    "Put manifests in .yaml, .yml or .json files there, or leave the flag out.";
                findings.push(Origin::whole(path.display()).finding("holds no objects", remedy));
            }
        }
        manifests
    }
}
