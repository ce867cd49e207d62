//! Small pieces of wording that many messages share.

use std::fmt::Display;

use itertools::Itertools;

/// "1 cluster", "2 clusters".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// The first few items, then how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The known word that `typed` most likely was meant to be.
pub fn near_miss<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |word: &str| word.to_lowercase().replace(['_', '-'], "");
    let typed = fold(typed);
    let reach = if typed.len() < 6 { 1 } else { 2 };
    known
        .into_iter()
        .map(|word| (fold(word), word))
        .filter(|(folded, _)| folded.len().abs_diff(typed.len()) <= reach)
        .map(|(folded, word)| (strsim::damerau_levenshtein(&typed, &folded), word))
        .filter(|(distance, _)| *distance <= reach)
        .min()
        .map(|(_, word)| word)
}

/// A remedy for a word that is none of `known`.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = known.into_iter().collect_vec();
    match near_miss(typed, known.iter().copied()) {
        Some(word) => format!("Did you mean `{word}`?"),
        None if known.is_empty() => "There are none to choose from.".into(),
        None if known.len() > 30 => format!("Choose from: {}.", some_of(known)),
        None => format!("Choose from: {}.", known.join(", ")),
    }
}

/// An error and all its causes on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in
        std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string)
    {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// The last `lines` lines of a log.
pub fn tail(log: &str, lines: usize) -> Vec<&str> {
    log.lines().tail(lines).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_misses_are_close_or_differ_only_in_style() {
        let known = ["clusterPools", "install_config", "name"];
        assert_eq!(near_miss("clusterPool", known), Some("clusterPools"));
        assert_eq!(near_miss("installConfig", known), Some("install_config"));
        assert_eq!(near_miss("nmae", known), Some("name"));
        assert_eq!(near_miss("size", known), None);
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(some_of(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
        assert_eq!(some_of(["a"]), "a");
    }
}
