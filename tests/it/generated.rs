//! Files that are made from the code. `UPDATE_GENERATED=1 cargo test generated` rewrites them.

use acm_provision::{api::templates, cli, values::keys, yaml};

fn assert_current(path: &str, wanted: String) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, &wanted).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == wanted,
        "{path} is stale: run UPDATE_GENERATED=1 cargo test generated"
    );
}

#[test]
fn crds() {
    let documents =
        templates::definitions().map(|crd| format!("---\n{}", yaml::to_string(&crd.body)));
    assert_current(
        "manifests/crds.yaml",
        format!(
            "# Generated from src/api/templates.rs.\n{}",
            documents.concat()
        ),
    );
}

#[test]
fn command_reference() {
    assert_current("docs/commands.md", cli::manual());
}

#[test]
fn values_schema() {
    assert_current("docs/values.schema.json", format!("{:#}\n", keys::schema()));
}
