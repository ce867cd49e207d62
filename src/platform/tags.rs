//! Checking the tags that users put on a cloud's resources.

use crate::{schema::Review, yaml::Node};

pub fn is_made_of(
    text: &str,
    length: std::ops::RangeInclusive<usize>,
    allowed: impl Fn(char) -> bool,
) -> bool {
    length.contains(&text.chars().count()) && text.chars().all(allowed)
}

/// Checks tags, each a key, a value and where it was written.
pub fn check_tags<'a>(
    tags: impl Iterator<Item = (&'a str, &'a str, &'a Node)>,
    most: usize,
    valid: fn(&str, &str) -> bool,
    remedy: &str,
    review: &mut Review,
) {
    for (index, (key, value, node)) in tags.enumerate() {
        if index == most {
            review.error(
                &node.origin,
                format!("the installer takes at most {most} tags"),
                "Drop some.",
            );
        } else if !node.is_null() && !valid(key, value) {
            review.error(
                &node.origin,
                format!("the tag `{key}: {value}` is not allowed"),
                remedy,
            );
        }
    }
}

pub fn user_tags(platform: &Node) -> impl Iterator<Item = (&str, &str, &Node)> {
    let tags = platform.at("userTags").map_or(&[][..], Node::fields);
    tags.iter().map(|tag| {
        (
            tag.key.as_str(),
            tag.node.as_text().unwrap_or_default(),
            &tag.node,
        )
    })
}
