//! The manifests that ship inside the binary.

use super::{document::Document, load::Manifests};
use crate::{
    api::Object,
    error::{Error, Origin, Result},
    yaml,
};

macro_rules! embed {
    ($($file:literal),*) => {
        &[$((concat!("manifests/", $file), include_str!(concat!("../../manifests/", $file)))),*]
    };
}

pub type Files = &'static [(&'static str, &'static str)];

/// What `bootstrap` puts on every hub.
pub const BOOTSTRAP: Files = embed!(
    "crds.yaml",
    "record.yaml",
    "templates.yaml",
    "chain.yaml",
    "access.yaml"
);
/// What installs ACM's operator through OLM, and then ACM.
pub const ACM: Files = embed!("acm.yaml");
/// What makes the local hub refuse and allow what a real one does.
pub const LOCAL_HUB: Files = embed!("local/admission.yaml", "local/roles.yaml");

pub fn objects(files: Files, system_namespace: &str) -> Result<Vec<Object>> {
    let mut manifests = Manifests::default();
    for (name, text) in files {
        let (documents, findings) = Document::all_in(yaml::parse(text, &Origin::whole(name))?);
        Error::unless_sound(findings)?;
        manifests.documents.extend(documents);
    }
    Ok(manifests.place(system_namespace, &[]).objects)
}
