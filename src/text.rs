//! Small pieces of wording that many messages share.

use std::{borrow::Cow, fmt::Display};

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

/// Whether it steers a terminal, reorders the text around it, or cannot be seen: Unicode's controls
/// but for the line break and the tab, its format characters, and its blank fillers.
pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\0'..='\u{8}'
            | '\u{b}'..='\u{1f}'
            | '\u{7f}'..='\u{9f}'
            | '\u{ad}'
            | '\u{34f}'
            | '\u{600}'..='\u{605}'
            | '\u{61c}'
            | '\u{6dd}'
            | '\u{70f}'
            | '\u{890}'..='\u{891}'
            | '\u{8e2}'
            | '\u{115f}'..='\u{1160}'
            | '\u{180e}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{3164}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{fffe}'..='\u{ffff}'
            | '\u{110bd}'
            | '\u{110cd}'
            | '\u{13430}'..='\u{1343f}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e007f}'
    )
}

/// Text for people, with a mark in place of each invisible character.
pub fn harmless(text: &str) -> String {
    text.replace(is_invisible, "\u{fffd}")
}

/// Serialized JSON with `escape` applied to the invisible characters that JSON itself leaves bare.
pub fn escape_invisible(json: &str, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json.into();
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_invisible(character) {
            escaped.push_str(&escape(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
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
