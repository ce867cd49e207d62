//! Reading the manifests of a run, many files at once.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{document::Document, kustomize, walk};
use crate::{
    error::{Finding, Origin},
    yaml,
    yaml::Node,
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
            if yaml::refusal().is_some_and(|_| !findings.is_empty()) {
                return Self::default();
            }
            findings.extend(manifests.add(path));
        }
        manifests
    }

    fn add(&mut self, path: &Path) -> Vec<Finding> {
        let mut findings = Vec::new();
        let files = walk::sources(path, &mut self.skipped, &mut findings);
        self.files += files.len();
        let read: Vec<_> = files.par_iter().map(|file| read(file)).collect();
        if let Some(mut refusal) = yaml::refusal().cloned() {
            // Which of the files met the limit, and which were read before, is chance.
            if files.len() > 1 {
                refusal.origin = Some(Origin::of_path(path));
            }
            self.documents.clear();
            return vec![refusal];
        }
        let earlier = self.documents.len();
        for (documents, problems) in read {
            self.documents.extend(documents);
            findings.extend(problems);
        }
        if self.documents.len() == earlier && findings.is_empty() {
            let remedy =
                "Put manifests in .yaml, .yml or .json files there, or leave the flag out.";
            findings.push(Origin::of_path(path).finding("holds no objects", remedy));
        }
        findings
    }
}

/// The YAML documents of one of [`walk::sources`].
pub fn read_source(source: &Path) -> Result<Vec<Node>, Finding> {
    match source.is_dir() {
        true => kustomize::build(source),
        false => yaml::read(source),
    }
}

fn read(source: &Path) -> (Vec<Document>, Vec<Finding>) {
    match read_source(source) {
        Ok(nodes) => Document::all_in(nodes),
        Err(finding) => (Vec::new(), vec![finding]),
    }
}
