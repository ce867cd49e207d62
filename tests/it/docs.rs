//! The examples in the README, the docs and the help.

use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let docs = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string());
    let pages = docs
        .filter(|path| path.ends_with(".md"))
        .chain([repository("README.md")]);
    pages
        .map(|path| (std::fs::read_to_string(&path).unwrap(), path))
        .map(|(text, path)| (path, text))
        .collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'))
}

#[test]
fn every_command_line_is_one_that_we_take() {
    let mut checked = 0;
    for (path, page) in pages() {
        for (language, text) in blocks(&page) {
            let text = if language == "sh" {
                text
            } else {
                text.split_once("\nExamples:")
                    .map_or("", |(_, examples)| examples)
            }
            .replace("\\\n", "");
            for line in text.lines() {
                let starts = [
                    "kubectl acm-provision ",
                    "tanzu acm-provision ",
                    "cargo run --release -- ",
                ];
                let own = starts
                    .iter()
                    .find_map(|start| Some(line.split_once(start)?.1));
                let Some(own) = own.or(line
                    .strip_prefix("tanzu ")
                    .filter(|rest| rest.starts_with("management-cluster")))
                else {
                    continue;
                };
                let words = shlex::split(own).unwrap();
                let words: Vec<_> = words
                    .iter()
                    .map(String::as_str)
                    .take_while(|word| ![">", "|"].contains(word))
                    .collect();
                acm_provision::cli::check(&words)
                    .unwrap_or_else(|error| panic!("{path}: {line}\n{error}"));
                checked += 1;
            }
        }
    }
    assert!(checked > 80, "{checked}");
}

/// For an example that shows only entries, or only some keys of one.
fn file_around(part: Value) -> Value {
    let is_entry = |it: &Value| it["baseDomain"].is_string();
    let entries = match part.as_object().unwrap().values().all(is_entry) {
        true => part,
        false => {
            let mut entry = json!({"version": "4.20.1", "baseDomain": "example.com", "platform": {"aws": {"region": "us-east-1"}}});
            json_patch::merge(&mut entry, &part);
            json!({"a": entry})
        }
    };
    json!({"managedClusterGroups": {"g": {"clusterDeployments": entries}}})
}

#[test]
fn every_file_is_one_that_we_read() {
    let (home, mut checked) = (Home::new(), 0);
    home.write("pull-secret.json", r#"{"auths": {"r": {"auth": "YTpi"}}}"#);
    home.write(
        "east/manifests/a.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
    );
    for (path, page) in pages() {
        for (_, text) in blocks(&page).filter(|(language, _)| *language == "yaml") {
            home.write("example.yaml", text);
            let line = match documents(text).remove(0) {
                first if first["kind"] == "Placement" => "placement preview --offline -f",
                first if first["kind"].is_string() => "validate --additional-system-manifests",
                first if first["INFRASTRUCTURE_PROVIDER"].is_string() => {
                    "management-cluster create --dry-run -f"
                }
                first if !first["aws"].is_null() => "e2e --local --dry-run --config",
                _ if text.contains("managedClusterGroups") => "validate -f",
                part => {
                    home.write("example.yaml", file_around(part).to_string());
                    "validate -f"
                }
            };
            let ran = home.run(&format!("{line} example.yaml"));
            assert_eq!(ran.code, Some(0), "{path}: {ran}");
            checked += 1;
        }
    }
    assert!(checked > 5, "{checked}");
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.is_empty() && !link.contains("://"))
        {
            assert!(
                std::path::Path::new(&path).with_file_name(link).exists(),
                "{path}: {link}"
            );
        }
    }
}
