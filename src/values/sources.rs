//! Files of which only their content tells what they are.

use std::path::PathBuf;

use super::{file, layers::Values, placement_keys::PLACEMENT_SPEC, tanzu};
use crate::{
    api::kinds,
    error::{Finding, Origin, Result},
    manifests,
    manifests::{Document, Manifests},
    schema::Review,
    yaml::Node,
};

/// What `management-cluster create` was given.
pub enum ManagementSource {
    Tanzu(TanzuFile),
    Values(Option<Box<Values>>),
}

pub struct TanzuFile(Node);

impl ManagementSource {
    pub fn read(files: &[PathBuf], review: &mut Review) -> Result<Self> {
        let mut documents = Vec::new();
        for path in files {
            documents.extend(file::documents(path)?);
        }
        Ok(match documents.as_slice() {
            [only] if tanzu::is_config(only) => Self::Tanzu(TanzuFile(only.clone())),
            _ => Self::Values(Values::layered(documents, &first_of(files), review).map(Box::new)),
        })
    }
}

impl TanzuFile {
    /// The environment wins over the file, as it does for Tanzu.
    pub fn cluster(
        &self,
        rehearsal: bool,
        review: &mut Review,
    ) -> Option<tanzu::ManagementCluster> {
        tanzu::read(&self.0, &|key| std::env::var(key).ok(), rehearsal, review)
    }

    /// Puts the Tanzu key of its line in front of a finding about the entry that the file became.
    pub fn name_key(&self, finding: &mut Finding) {
        tanzu::name_key(&self.0, finding);
    }
}

pub fn first_of(paths: &[PathBuf]) -> Origin {
    let first = paths.first().map(|path| path.display().to_string());
    Origin::whole(first.unwrap_or_default())
}

/// Manifests and values files in any mix, with each Placement checked as a hub would check it.
pub fn mixed(paths: &[PathBuf], review: &mut Review) -> Result<(Manifests, Option<Values>)> {
    let is_object = |node: &Node| node.get("kind").is_some() || node.get("apiVersion").is_some();
    let (mut manifests, mut layers) = (Manifests::default(), Vec::new());
    for path in paths {
        for file in manifests::sources(path, &mut Vec::new(), &mut review.errors) {
            let (mut objects, values): (Vec<_>, Vec<_>) = manifests::read_source(&file)?
                .into_iter()
                .partition(is_object);
            layers.extend(values);
            for object in &mut objects {
                check_placements(object, review);
            }
            let (documents, findings) = Document::all_in(objects);
            manifests.documents.extend(documents);
            review.errors.extend(findings);
        }
    }
    let values = match layers.is_empty() {
        true => None,
        false => Values::layered(layers, &first_of(paths), review),
    };
    Ok((manifests, values))
}

fn check_placements(node: &mut Node, review: &mut Review) {
    if node.text("kind") == Some(kinds::PLACEMENT.name) {
        review.check(
            node,
            "apiVersion",
            |version| kinds::PLACEMENT.is(version, "Placement"),
            &format!("Today it is {}.", kinds::PLACEMENT.api_version()),
        );
        node.get_mut("spec")
            .filter(|spec| !spec.is_null())
            .into_iter()
            .for_each(|spec| PLACEMENT_SPEC.conform(spec, "spec", review));
    }
    node.get_mut("items")
        .into_iter()
        .flat_map(Node::items_mut)
        .for_each(|item| check_placements(item, review));
}
