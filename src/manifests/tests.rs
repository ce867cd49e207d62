use std::fs;

use itertools::Itertools;
use tempfile::TempDir;

use super::*;

fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), text).unwrap();
    }
    root
}

fn object(api_version: &str, kind: &str, metadata: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n")
}

/// The objects in order, or each problem behind its line.
fn load(root: &TempDir) -> Result<Vec<String>, Vec<String>> {
    let mut findings = Vec::new();
    let placed = Manifests::load(&[root.path().into()], &mut findings).place("system", &[]);
    let findings = [findings, placed.findings].concat();
    let problems = findings.iter().map(|finding| {
        format!(
            "{} {}",
            finding.origin.as_ref().unwrap().line,
            finding.problem
        )
    });
    if findings.is_empty() {
        Ok(placed
            .objects
            .iter()
            .map(|object| object.id.to_string())
            .collect())
    } else {
        Err(problems.collect())
    }
}

#[test]
fn order_comes_from_dependencies_and_scope_from_the_crd() {
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "name: ws.x.io",
    ) + "spec: {group: x.io, scope: Cluster, names: {kind: W, plural: ws}, versions: [{name: v1}]}";
    let root = tree(&[
        (
            "a.yaml",
            &object(
                "admissionregistration.k8s.io/v1",
                "ValidatingWebhookConfiguration",
                "name: hook",
            ),
        ),
        (
            "b.yaml",
            &(object("rbac.authorization.k8s.io/v1", "RoleBinding", "name: r")
                + "roleRef: {kind: Role, name: r}"),
        ),
        (
            "c.yaml",
            &(object("x.io/v1", "W", "name: w")
                + &object("v1", "ConfigMap", "name: c, namespace: other")),
        ),
        (
            "d.yaml",
            &(crd + "\n" + &object("v1", "Namespace", "name: other")),
        ),
    ]);
    let expected = "Namespace/other CustomResourceDefinition/ws.x.io ConfigMap/other/c W/w RoleBinding/system/r \
                    ValidatingWebhookConfiguration/hook";
    assert_eq!(load(&root).unwrap().join(" "), expected);
}

#[test]
fn every_mistake_is_reported_with_its_line() {
    let text = [
        object("v1", "ConfigMap", "name: a, labels: {on: true}"),
        object("v1", "ConfigMap", "name: b, namespace: elsewhere"),
        object("v1", "ConfigMap", "generateName: c"),
        object("v1", "ConfigMap", "name: d"),
        object("v1", "ConfigMap", "name: d, namespace: system"),
        object("v1", "ConfigMap", "name: d") + "data: {}\n",
        object("v1", "Secret", "name: s") + "data: {a: hunter2!}\nstringData: {pin: 1234}\n",
    ];
    let problems = load(&tree(&[("a.yaml", &text.concat())])).unwrap_err();
    let starts = problems
        .iter()
        .map(|problem| problem.split(' ').take(3).join(" "))
        .sorted()
        .collect_vec();
    let expected = [
        "12 metadata.name is",
        "22 ConfigMap/system/d is",
        "30 `a` in",
        "31 `pin` in",
        "4 `on` in",
    ];
    assert_eq!(starts, expected);
    assert!(
        problems
            .iter()
            .all(|problem| !problem.contains("hunter2") && !problem.contains("1234"))
    );
}

#[test]
fn a_directory_without_objects_is_an_error() {
    assert_eq!(
        load(&tree(&[("a.yaml", "---\n# nothing\n"), ("notes.txt", "a")])).unwrap_err(),
        ["0 holds no objects"]
    );
}

#[cfg(unix)]
#[test]
fn a_mounted_config_map_and_a_link_loop_are_read_once() {
    let root = tree(&[
        ("..2027/a.yaml", &object("v1", "ConfigMap", "name: a")),
        ("sub/b.yml", &object("v1", "ConfigMap", "name: b")),
    ]);
    for (target, link) in [
        ("..2027", "..data"),
        ("..data/a.yaml", "a.yaml"),
        ("..", "sub/up"),
        ("sub", "again"),
    ] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    let manifests = Manifests::load(&[root.path().into()], &mut Vec::new());
    assert_eq!(
        (
            manifests.files,
            manifests.documents.len(),
            manifests.skipped.len()
        ),
        (2, 2, 4)
    );
}
