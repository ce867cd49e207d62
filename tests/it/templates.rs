//! Templates, chains and access rules.

use crate::support::*;

/// Two templates in a chain `custom`, which the default rule gives to `default` beside ours.
pub fn custom_chain(names: [(&str, &str); 2]) -> String {
    let object = |kind: &str, name: &str, spec: Value| {
        format!(
            "---\n{}\n",
            json!({"apiVersion": "acm-provision.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
        )
    };
    let template = |(name, version)| {
        object(
            "ClusterTemplate",
            name,
            json!({"provider": "aws", "topology": "standalone", "version": version}),
        )
    };
    let supported = json!([{"name": names[0].0, "availableUpgrades": [{"name": names[1].0}]}, {"name": names[1].0}]);
    let rule = json!({"targetNamespaces": {"list": ["default"]}, "clusterTemplateChains": ["default", "custom"]});
    names.map(template).concat()
        + &object(
            "ClusterTemplateChain",
            "custom",
            json!({"supportedTemplates": supported}),
        )
        + &object(
            "TemplateManagement",
            "default",
            json!({"accessRules": [rule]}),
        )
}

#[test]
fn a_bad_chain_or_rule_is_refused_offline() {
    let home = Home::new();
    let good = custom_chain([("a", "4.20"), ("b", "4.21")]);
    let cases = [
        (custom_chain([("a", "4.21"), ("b", "4.20")]), "downgrade"),
        (
            custom_chain([("a", "4.20"), ("b", "4.20")]).replace(
                r#",{"name":"b"}]"#,
                r#",{"name":"b","availableUpgrades":[{"name":"a"}]}]"#,
            ),
            "cycle",
        ),
        (
            good.replace(r#"[{"name":"b"}]"#, r#"[{"name":"c"}]"#),
            "not among its supportedTemplates",
        ),
        (
            good.replace(r#"{"list":["default"]}"#, "{}"),
            "no targetNamespaces",
        ),
    ];
    for (text, message) in cases {
        home.write("m.yaml", text);
        home.run("validate --additional-system-manifests m.yaml")
            .exits(2)
            .says("m.yaml:")
            .says(message);
    }
}

#[test]
fn rules_give_and_take_back_and_bootstrap_leaves_them() {
    let hub = TestHub::new();
    hub.ok("bootstrap --system-namespace system");
    hub.read_only("bootstrap").exits(0);
    hub.ok("template list")
        .shows("aws-standalone-cp-4-19 4.19 aws-standalone-cp-4-20 > aws-standalone-cp-4-21");
    assert_eq!(hub.json("template list").as_array().unwrap().len(), 24);

    crate::fleet::create_credential(&hub, "-n system").exits(0);
    hub.api.create(
        NAMESPACE.named("team"),
        json!({"metadata": {"labels": {"team": "a"}}}),
    );
    let rules = |rules: Value| {
        hub.api.patch(
            TEMPLATE_MANAGEMENT.named("default"),
            json!({"spec": {"accessRules": rules}}),
        )
    };
    rules(
        json!([{"targetNamespaces": {"stringSelector": "team in (a)"}, "clusterTemplateChains": ["default"], "credentials": ["aws-prod"]}]),
    );
    hub.ok("bootstrap");
    assert_eq!(hub.json("template list"), json!([]));
    hub.write(
        "v.yaml",
        values(
            "g",
            "credentials: aws-prod",
            &[("a", "template: aws-standalone-cp-4-20")],
        ),
    );
    hub.read_only("apply -f v.yaml")
        .exits(2)
        .says("there is no template `aws-standalone-cp-4-20` in namespace default");
    hub.ok("apply -f v.yaml -n team");
    assert!(hub.api.has(SECRET.id("team", "aws-prod")));

    rules(json!([{"clusterTemplateChains": ["default"]}]));
    hub.read_only("template sync")
        .exits(2)
        .says("no targetNamespaces");
    rules(json!([]));
    hub.ok("template sync");
    let left = hub.json("template list -n team");
    assert_eq!(
        (left.as_array().unwrap().len(), &left[0]["name"]),
        (1, &json!("aws-standalone-cp-4-20"))
    );
    assert!(!hub.api.has(SECRET.id("team", "aws-prod")));

    let edit = json!({"spec": {"version": "4.21"}});
    let refused = block_on(hub.api.0.patch(
        &CLUSTER_TEMPLATE.id("system", "aws-standalone-cp-4-20"),
        edit,
    ))
    .err()
    .unwrap();
    assert!(refused.to_string().contains("immutable"));
}

#[test]
fn one_change_may_add_a_template_its_chain_and_a_cluster() {
    let hub = TestHub::new();
    hub.write("v.yaml", "managedClusterGroups: []");
    hub.ok("bootstrap -f v.yaml");
    hub.write("m.yaml", custom_chain([("a", "4.20.1"), ("b", "4.21.1")]));
    hub.write("v.yaml", values("g", "", &[("c", "template: a")]));
    let input = "-f v.yaml --additional-system-manifests m.yaml";
    hub.read_only(&format!("diff {input}"))
        .exits(1)
        .shows("ClusterTemplate/default/a");
    hub.ok(&format!("apply {input}"));
    let cluster = hub.api.get(MANAGED_CLUSTER.named("c"));
    assert_eq!(
        cluster["metadata"]["annotations"][labels::FIRST_TEMPLATE],
        "default/a"
    );
    hub.read_only(&format!("diff {input}")).exits(0);
    hub.read_only("template sync").exits(0);

    let flawed = custom_chain([("t", "4.20"), ("u", "4.21")])
        .replace(r#""provider""#, r#""defaults":{"wrkers":{}},"provider""#);
    hub.write("m.yaml", flawed);
    hub.read_only("apply --additional-system-manifests m.yaml")
        .exits(2)
        .says("m.yaml:2: `wrkers`");
}

#[test]
fn a_template_is_checked_like_an_entry() {
    let home = Home::new();
    let validate = |provider: &str, version: &str, defaults: &str| {
        let head = "apiVersion: acm-provision.io/v1alpha1\nkind: ClusterTemplate\nmetadata: {name: t}\nspec:\n  topology: standalone";
        home.write(
            "m.yaml",
            format!(
                "{head}\n  provider: {provider}\n  version: {version}\n  defaults: {{{defaults}}}\n"
            ),
        );
        home.run("validate --additional-system-manifests m.yaml")
    };
    validate("AWS", "4.20", "wrkers: {}")
        .exits(2)
        .says("m.yaml:6: `provider` cannot be `AWS`")
        .says("m.yaml:7: `version` is a number")
        .says("m.yaml:8: `wrkers` is not a key");
    validate(
        "aws",
        "'4.20'",
        "workers: {platform: {aws: {type: t3.small}}}",
    )
    .exits(2)
    .says("m.yaml:8: these machines are below");
    validate(
        "aws",
        "'4.20'",
        "size: 2, workers: {platform: {aws: {zones: [eu-west-3a]}}}",
    )
    .exits(0);
    validate("vsphere", "'4.20'", "").exits(0);
}
