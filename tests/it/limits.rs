//! Limits hold for all input of a run together, and for what a CEL expression may cost.

use crate::support::*;

#[test]
fn files_that_pass_one_by_one_are_refused_together() {
    let home = Home::new();
    let head =
        |name: usize| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a{name}}}\n");
    let aliases = format!(
        "a: &a {}\nb: [{}]\n",
        "x".repeat(10_000),
        "*a,".repeat(5_000)
    );
    let nested = format!("a: &a {}1{}\n", "{a: ".repeat(50), "}".repeat(50));
    let maps = format!("{nested}b: [{}]\n", "*a,".repeat(2_000));
    for name in 0..3 {
        home.write(&format!("aliases/{name}.yaml"), head(name) + &aliases);
        home.write(&format!("documents/{name}.json"), "{}\n".repeat(100_000));
    }
    home.ok("validate --additional-system-manifests aliases/0.yaml");
    let refused = |flags: &str, told: &str| {
        let ran = home.run(&format!("validate {flags}")).exits(2).says(told);
        assert_eq!(ran.err.matches("error: ").count(), 1, "{ran}");
    };
    refused(
        "--additional-system-manifests aliases",
        "aliases: all input together has aliases that expand past the limit of 128 MiB",
    );
    refused(
        "--additional-system-manifests documents",
        "250,000 documents",
    );
    refused(
        &"-f aliases/0.yaml ".repeat(5),
        "aliases/0.yaml:5: all input together",
    );
    home.write("maps.yaml", maps);
    refused(&"-f maps.yaml ".repeat(30), "all input together");
}

fn placement(clusters: usize, expression: &str) -> String {
    let object = |version: &str, kind: &str, metadata: Value, spec: Value| {
        let api_version = format!("{}/{version}", MANAGED_CLUSTER.group);
        let object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
        format!("---\n{object}\n")
    };
    let selector = json!({"celSelector": {"celExpressions": [expression]}});
    let predicates = json!({"predicates": [{"requiredClusterSelector": selector}]});
    let mut text = object("v1beta1", "Placement", json!({"name": "p"}), predicates);
    text += &object(
        "v1beta2",
        "ManagedClusterSet",
        json!({"name": "s"}),
        json!({}),
    );
    text += &object(
        "v1beta2",
        "ManagedClusterSetBinding",
        json!({"name": "s"}),
        json!({"clusterSet": "s"}),
    );
    for number in 0..clusters {
        let metadata = json!({"name": format!("c{number}"), "labels": {labels::CLUSTER_SET: "s"}});
        text += &object("v1", "ManagedCluster", metadata, json!({}));
    }
    text
}

#[test]
fn a_costly_expression_is_an_error_and_never_an_empty_selection() {
    const PREVIEW: &str = "placement preview --offline -f p.yaml";
    let home = Home::new();
    let text = format!("'{}'", "a".repeat(30_000));
    let loops = format!(
        "{}{text} != ''{}",
        "[0, 1, 2, 3].all(v, ".repeat(12),
        ")".repeat(12)
    );
    for expression in [
        format!("{loops} || true"),
        format!("['ab']{}.size() == 1", ".map(a, a + a)".repeat(24)),
        format!("{text}.replace('a', {text}) != ''"),
    ] {
        home.write("p.yaml", placement(1, &expression));
        for line in [PREVIEW, &format!("{PREVIEW} --explain c0")] {
            let ran = home.run(line).exits(2).says("past CEL's cost limit");
            assert_eq!(ran.out, "");
        }
    }

    let tens = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(n, ".repeat(5);
    let affordable = &format!("{tens}n >= 0)))))");
    home.write("p.yaml", placement(1, affordable));
    home.ok(PREVIEW).shows("selects 1 cluster");
    home.write("p.yaml", placement(1000, affordable));
    home.run(&format!("{PREVIEW} --timeout 1s"))
        .exits(4)
        .says("timed out evaluating");
}
