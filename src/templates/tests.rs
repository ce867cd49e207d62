use itertools::Itertools;

use super::*;
use crate::api::{Snapshot, templates::Topology};

/// Templates `t-0-0-N` in `sys`, each with a version, and a chain with edges between those numbers.
fn objects(versions: &[(u32, &str)], edges: &[(u32, u32)]) -> String {
    let template = |(n, version): &(u32, &str)| {
        format!(
            "---\n{{kind: ClusterTemplate, metadata: {{name: t-0-0-{n}, namespace: sys}}, spec: {{provider: aws, topology: standalone, version: '{version}'}}}}\n"
        )
    };
    let supported = |(n, _): &(u32, &str)| {
        let upgrades = edges
            .iter()
            .filter(|(from, _)| from == n)
            .map(|(_, to)| format!("{{name: t-0-0-{to}}}"))
            .join(",");
        format!("{{name: t-0-0-{n}, availableUpgrades: [{upgrades}]}}")
    };
    let chain = format!(
        "---\n{{kind: ClusterTemplateChain, metadata: {{name: c, namespace: sys}}, spec: {{supportedTemplates: [{}]}}}}\n",
        versions.iter().map(supported).join(",")
    );
    versions.iter().map(template).collect::<String>() + &chain
}

fn catalog(versions: &[(u32, &str)], edges: &[(u32, u32)]) -> Catalog {
    Catalog::of(&Snapshot::of(&objects(versions, edges)), "sys")
}

const SAME: [(u32, &str); 4] = [(2, "4.20"), (8, "4.20"), (9, "4.20"), (10, "4.20")];

#[test]
fn paths_are_the_shortest() {
    let catalog = catalog(&SAME, &[(2, 8), (8, 9), (9, 10), (2, 9)]);
    assert_eq!(
        catalog.paths("t-0-0-2")["t-0-0-10"],
        ["t-0-0-9", "t-0-0-10"]
    );
    assert!(catalog.paths("t-0-0-10").is_empty());
}

#[test]
fn unset_templates_are_the_latest_and_stated_ones_stand() {
    let catalog = catalog(&SAME, &[(2, 8), (8, 9), (8, 10)]);
    let pick = |upgrade, stated| catalog.pick(("aws", Topology::Standalone), upgrade, stated);
    assert_eq!(pick(false, (None, None)), Ok(("t-0-0-10", None)));
    assert_eq!(pick(true, (None, None)), Ok(("t-0-0-8", Some("t-0-0-10"))));
    assert_eq!(
        pick(true, (Some("t-0-0-2"), None)),
        Ok(("t-0-0-2", Some("t-0-0-8")))
    );
    assert_eq!(
        pick(true, (None, Some("t-0-0-9"))),
        Ok(("t-0-0-8", Some("t-0-0-9")))
    );
    assert!(
        pick(true, (Some("t-0-0-9"), None))
            .unwrap_err()
            .contains("has an upgrade from `t-0-0-9`")
    );
    assert!(
        catalog
            .pick(("gcp", Topology::Standalone), false, (None, None))
            .unwrap_err()
            .contains("gcp standalone")
    );
}

#[test]
fn a_chain_with_a_missing_target_a_cycle_or_a_downgrade_is_refused() {
    for (versions, edges, problem) in [
        (&SAME[..], &[(2, 3)][..], "not among its supportedTemplates"),
        (&SAME, &[(2, 8), (8, 9), (9, 8)], "cycle"),
        (&SAME, &[(2, 2)], "cycle"),
        (&[(1, "4.20.10"), (2, "4.20.9")], &[(1, 2)], "downgrade"),
    ] {
        let hub = Snapshot::of(&objects(versions, edges));
        let findings = access::check_chains(&Catalog::of(&hub, "sys"), hub.all(), |_| None);
        assert!(
            matches!(&findings[..], [only] if only.problem.contains(problem)),
            "{findings:?}"
        );
    }
}

#[test]
fn a_rule_without_a_target_is_an_error_and_not_everywhere() {
    for target in ["{}", "{selector: {}}", "{list: [a], stringSelector: b}"] {
        let rules = format!(
            "---\n{{kind: TemplateManagement, metadata: {{name: default}}, spec: {{accessRules: [{{targetNamespaces: {target}, clusterTemplateChains: [c]}}]}}}}"
        );
        assert!(
            access::distribute(&Snapshot::of(&(objects(&SAME, &[]) + &rules)), "sys").is_err(),
            "{target}"
        );
    }
}
