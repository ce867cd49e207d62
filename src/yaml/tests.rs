use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::error::{Finding, Origin};

fn documents(text: &str) -> Result<Vec<Node>, Finding> {
    parse(text, &Origin::whole("test.yaml"))
}

fn value(text: &str) -> Value {
    documents(text).unwrap()[0].to_json()
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    assert_eq!(
        value(
            "[0644, 089, 0x1F, 1_000, -0b11, 4.10, 4.0, 1e3, yes, off, yEs, '1', !!str 2, ~, 1.2.3, 12:30, 2001-01-01]"
        ),
        json!([
            420,
            89,
            31,
            1000,
            -3,
            4.1,
            4,
            1000,
            true,
            false,
            "yEs",
            "1",
            "2",
            null,
            "1.2.3",
            "12:30",
            "2001-01-01"
        ])
    );
    assert_eq!(
        value("{on: 1, 010: 2, 'off': 3}"),
        json!({"true": 1, "8": 2, "off": 3})
    );
}

#[test]
fn a_bare_scalar_keeps_its_spelling() {
    assert_eq!(
        documents("version: 4.20").unwrap()[0].text("version"),
        Some("4.20")
    );
}

#[test]
fn merge_keys_are_overridden_by_later_keys_and_the_first_source_wins() {
    let text = "a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc:\n  <<: [*a, *b]\n  q: 3\n";
    assert_eq!(value(text)["c"], json!({"p": 1, "q": 3, "r": 2}));
    assert!(
        documents(text).unwrap()[0]
            .get("c")
            .unwrap()
            .fields()
            .iter()
            .all(|field| field.repeats.is_none())
    );
}

#[test]
fn a_repeated_key_remembers_the_line_that_it_overrides() {
    let document = &documents("a: 1\nb: 2\na: 3\n").unwrap()[0];
    assert_eq!(
        (document.text("a"), document.fields()[0].repeats),
        (Some("3"), Some(1))
    );
}

#[test]
fn json_objects_may_follow_one_another() {
    let documents = documents("{\"a\": \"\\ud83d\\ude00\"}\n\n{\n\t\"a\": 2}").unwrap();
    assert_eq!(
        (documents[0].text("a"), documents[1].origin.line),
        (Some("😀"), 3)
    );
}

#[test]
fn layers_merge_as_in_helm() {
    let [mut base, over] = documents("a: {b: 1, c: [1], d: 1}\n---\na: {c: [2], d: null, e: 2}")
        .unwrap()
        .try_into()
        .unwrap();
    base.merge(over);
    assert_eq!(base.to_json(), json!({"a": {"b": 1, "c": [2], "e": 2}}));
}

#[test]
fn limits_refuse_deep_and_exploding_input() {
    let deep = format!("{}1{}", "[".repeat(101), "]".repeat(101));
    assert!(documents(&deep).unwrap_err().problem.contains("100 levels"));
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    assert!(
        documents(&format!("a0: &a0 x\n{bomb}"))
            .unwrap_err()
            .problem
            .contains("128 MiB")
    );
    assert!(documents("a: &a [*a]").is_err());
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_text_survives_a_round_trip(text in "\\PC{0,12}|[-+.0-9_a-fA-FxXoO:]{1,6}|[ \t\n\r#:'\"a<=~|>\u{85}\u{2028}\u{202e}\u{e0041}\u{feff}\0-]{0,8}|[a :,\n]{1,8}") {
        let written = json!({"value": text, "list": [text, [text, {}], {"a": [], &text: [text]}], text.repeat(200): {"a": 1}});
        prop_assert_eq!(value(&to_string(&written)), written);
    }

    #[test]
    fn no_input_panics(text in "[-a:&*<!?{}\\[\\],|>'\" \n#%]{0,24}") {
        if let Err(finding) = documents(&text) {
            prop_assert!(finding.origin.is_some());
        }
    }
}
