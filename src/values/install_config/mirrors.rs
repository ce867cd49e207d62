//! The registries that stand in for others.

use std::sync::LazyLock;

use regex::Regex;

use crate::{api::labels::is_dns_name, schema::Review, yaml::Node};

const REMEDY: &str = "Write a registry or a repository in it, such as mirror.example.com:5000/ocp, with no scheme, tag or digest.";

pub fn check(config: &Node, review: &mut Review) {
    if config.has("imageDigestSources") {
        review.forbid(
            config,
            "imageContentSources",
            "Move its items to `imageDigestSources`.",
        );
    }
    for item in config
        .list("imageDigestSources")
        .iter()
        .chain(config.list("imageContentSources"))
    {
        review.require(item, "source", REMEDY);
        review.check(item, "source", is_repository, REMEDY);
        review.check_items(item, "mirrors", is_repository, REMEDY);
        if !item.has("mirrors") {
            review.forbid(item, "sourcePolicy", "It needs `mirrors`.");
        }
    }
}

/// Whether it is a registry, or a repository with its registry spelt out.
pub fn is_repository(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let (label, part) = (
            "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?",
            "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*",
        );
        Regex::new(&format!(r"^{label}(\.{label})*(:[0-9]+)?(/{part})*$"))
            .expect("a test uses the pattern")
    });
    let is_spelt_out = match text.split_once('/') {
        None => is_dns_name(text.split(':').next().unwrap_or_default()),
        Some(("docker.io", path)) => path.contains('/'),
        Some(("index.docker.io", _)) => false,
        Some((registry, _)) => registry.contains(['.', ':']) || registry == "localhost",
    };
    is_spelt_out && text.len() <= 255 && PATTERN.is_match(text)
}
