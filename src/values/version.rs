//! The release that an entry asks for, itself or through its template.

use super::install_config::mirrors::is_repository;
use crate::{
    api::{
        release::{Wanted, version_of_image},
        templates::TemplateSpec,
    },
    cluster::Entry,
    schema::Review,
    yaml::Node,
};

pub fn read(node: &Node, template: Option<&TemplateSpec>, review: &mut Review) -> Option<Wanted> {
    let mut parse = |text: &str, path| {
        let parsed = text.parse::<Wanted>();
        parsed
            .map_err(|problem| {
                review.error(node.origin_of(path), problem, "Write all three numbers.")
            })
            .ok()
    };
    let of_template = template.and_then(|template| parse(&template.version, "template"));
    let Some(text) = node.text("version") else {
        if let Some(tagged) = node
            .text("releaseImage")
            .filter(|it| !it.contains('@'))
            .and_then(version_of_image)
            && of_template.as_ref().is_none_or(|it| it.admits(&tagged))
        {
            return Some(Wanted::Exact(tagged));
        }
        if template.is_none() && node.get("version").is_none_or(|stated| !stated.is_null()) {
            review.error(
                &node.origin,
                "`openshiftVersion` is missing",
                "State one, such as 4.20.1, or name a `template`.",
            );
        }
        return of_template;
    };
    let origin = node.origin_of("version");
    match (parse(text, "version")?, of_template) {
        (Wanted::Minor(..), _) => {
            review.error(
                origin,
                format!("the version {text} has no patch number"),
                format!("Write all three numbers, such as {text}.1."),
            );
            None
        }
        (Wanted::Exact(stated), Some(of_template))
            if of_template.minor() != (stated.major, stated.minor) =>
        {
            review.error(
                origin,
                format!("{stated} is outside the template's version, {of_template}"),
                "Change one of the two.",
            );
            None
        }
        (stated, _) => Some(stated),
    }
}

/// The entry's `releaseImage`, which must be of its `version`.
pub fn image(node: &Node, version: Option<&Wanted>, review: &mut Review) -> Option<String> {
    const KEY: &str = "releaseImage";
    let image = node.text(KEY)?;
    let remedy = "Write REGISTRY/REPOSITORY@sha256:DIGEST, as `oc adm release info` prints it, or REGISTRY/REPOSITORY:TAG.";
    review.check(node, KEY, is_image, remedy);
    match (
        version,
        version_of_image(image.split('@').next().unwrap_or(image)),
    ) {
        (Some(Wanted::Minor(..)), _) => review.require(
            node,
            "openshiftVersion",
            "State all three numbers of the version that `releaseImage` holds.",
        ),
        (Some(Wanted::Exact(stated)), Some(tagged)) if *stated != tagged => {
            let problem = format!("`{KEY}` is of {tagged}, and the entry's version is {stated}");
            review.error(node.origin_of(KEY), problem, "Change one of the two.");
        }
        _ => {}
    }
    Some(image.into())
}

fn is_image(text: &str) -> bool {
    let is_digest = |hex: &str| {
        hex.len() == 64
            && hex
                .bytes()
                .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_tag = |tag: &str| {
        (1..=128).contains(&tag.len())
            && tag
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it))
    };
    let (name, digest) = text
        .split_once("@sha256:")
        .map_or((text, None), |(name, hex)| (name, Some(hex)));
    let tagged = name.rsplit_once(':').filter(|(_, tag)| is_tag(tag));
    let repository = tagged.map_or(name, |(repository, _)| repository);
    repository.contains('/')
        && is_repository(repository)
        && digest.map_or(tagged.is_some(), is_digest)
}

/// Only a hub tells whether an entry without `releaseImage` gets a digest.
pub fn check_reaches_its_mirror(entry: &mut Entry) {
    let finding = entry
        .release_image
        .as_deref()
        .and_then(|image| entry.mirror_finding(image));
    entry.hindrances.certain.extend(finding);
}
