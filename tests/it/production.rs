//! The keys of a production cluster, but for its machine pools and bare metal.

use crate::{
    offline::{find, install_config},
    support::*,
};

const DIGEST: &str = "mirror.example.com/ocp@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const MIRRORS: &str = "imageDigestSources: [{source: quay.io/openshift-release-dev/ocp-release, mirrors: [mirror.example.com/ocp]}]";
const LOGIN: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: ops}\nstringData: {key: hunter2}\n";

/// The AWS cluster `a`, on line 5.
pub fn one(keys: &str) -> String {
    values("g", "", &[("a", keys)])
}

/// The one entry `a` of a section, on line 4, with a version and a domain.
pub fn entry(section: &str, keys: &str) -> String {
    format!(
        "managedClusterGroups:\n  g:\n    {section}:\n      a: {{version: 4.20.1, baseDomain: example.com, {keys}}}\n"
    )
}

impl Home {
    pub fn with(&self, values: &str, line: &str) -> Ran {
        self.write("v.yaml", values);
        self.run(&format!("{line} -f v.yaml"))
    }

    #[track_caller]
    pub fn objects(&self, values: &str) -> Vec<Value> {
        documents(&self.with(values, "render").exits(0).out)
    }

    #[track_caller]
    pub fn refuses(&self, values: &str, problem: &str) -> Ran {
        self.with(values, "validate").exits(2).says(problem)
    }
}

impl TestHub {
    /// Applies the values, after which there must be nothing left to do.
    #[track_caller]
    pub fn settle(&self, values: &str, flags: &str) -> Ran {
        let applied = self.with(values, &format!("apply {flags}")).exits(0);
        self.read_only(&format!("apply -f v.yaml {flags}")).exits(0);
        applied
    }
}

#[test]
fn the_example_rehearses_on_the_local_hub() {
    let mut home = Home::new();
    home.environment
        .push(("ACM_PROVISION_LOCAL_CLUSTERS", "0".into()));
    home.ok(&format!("bootstrap --local -f {}", example()))
        .says("8 clusters will run, on 43 machines")
        .says("machine pool gpu (autoscaling 0 to 4), machine pool infra (3), 3 install manifests, the signing key east-key, privateLink");
    let rows = home.json("status --local");
    let is_ready = |row: &&Value| row["state"] == "ready";
    assert_eq!(rows.as_array().unwrap().iter().filter(is_ready).count(), 9);
    home.ok("cluster describe east-cloud --local")
        .shows("gpu autoscaling 0 to 4 0 0 infra 3 3 3");
    home.run("cluster kubeconfig depot-stores --local")
        .says("simulated");
    home.ok(&format!("plan --local -f {}", example()))
        .says("No changes");
}

#[test]
#[ignore = "needs the upstream CRDs and kubectl"]
fn the_example_passes_the_upstream_crds() {
    let hub = TestHub::bare();
    hub.add_upstream_crds(|_| true);
    hub.store_example_logins(&hub.api, "default");
    hub.settle(&hub.copy_example(), "-v 9").hides("hunter2");
    assert_eq!(
        hub.api.names(CLUSTER_INSTANCE),
        ["depot-stores", "store-17-stores"]
    );
    hub.write(
        "rendered.yaml",
        hub.ok("render -f v.yaml").hides("hunter2").out,
    );
    hub.kubectl(
        "apply --server-side --dry-run=server --force-conflicts --validate=strict -f rendered.yaml",
    );
}

const DEFAULTS: &str = "\
clusterDefaults:
  version: 4.20.1
  baseDomain: example.com
  hibernateAfter: 8h
  size: 2
  platform: {aws: {region: us-east-1}, gcp: {region: us-east1, projectID: project-1}}
  workers: {replicas: 4}
managedClusterGroups:
  g:
    clusterDefaults: {baseDomain: g.example.com}
    clusterDeployments:
      a: {platform: {aws: {}}}
      b: {platform: {gcp: {}}, hibernateAfter: '', workers: {autoscaling: {min: 2, max: 5}}}
      c: {platform: {aws: {region: eu-west-1}}, baseDomain: c.example.com}
    clusterPools:
      p: {platform: {aws: {}}}
";

#[test]
fn an_entry_wins_over_its_groups_defaults_and_those_over_the_fleets() {
    let objects = Home::new().objects(DEFAULTS);
    let told = ["a-g", "b-g", "c-g"].map(|name| {
        let (spec, config) = (
            &find(&objects, "ClusterDeployment", name)["spec"],
            install_config(&objects, name),
        );
        json!([
            spec["baseDomain"],
            spec["hibernateAfter"],
            config["platform"],
            config["compute"][0]["replicas"]
        ])
    });
    assert_eq!(
        told,
        [
            json!(["g.example.com", "8h0m0s", {"aws": {"region": "us-east-1"}}, 4]),
            json!(["g.example.com", null, {"gcp": {"region": "us-east1", "projectID": "project-1"}}, 2]),
            json!(["c.example.com", "8h0m0s", {"aws": {"region": "eu-west-1"}}, 4]),
        ]
    );
    assert_eq!(find(&objects, "ClusterPool", "p-g")["spec"]["size"], 2);
}

#[test]
fn a_mistake_in_the_defaults_is_told_once_and_at_its_own_line() {
    let home = Home::new();
    for (old, new, problem) in [
        ("8h", "soon", "v.yaml:4: "),
        ("size", "sise", "Did you mean `size`?"),
        ("g.example.com", "G_", "v.yaml:10: "),
        ("size: 2", "clusterName: x", "A name is one entry's own"),
    ] {
        let refusal = home.refuses(&edited(DEFAULTS, old, new), problem);
        assert_eq!(refusal.err.matches("v.yaml:").count(), 1, "{refusal}");
    }
}

#[test]
fn a_template_states_production_keys_and_names_no_file_outside_the_fleets_folder() {
    let home = Home::new();
    home.write("fleet/login.yaml", LOGIN);
    let render = |provider: &str, defaults: Value, keys: &str| {
        let spec = json!({"provider": provider, "topology": "standalone", "version": "4.20.1", "defaults": defaults});
        let template = json!({"apiVersion": "acm-provision.io/v1alpha1", "kind": "ClusterTemplate", "metadata": {"name": "t"}, "spec": spec});
        home.write("m.json", template.to_string());
        home.write(
            "fleet/v.yaml",
            entry("clusterDeployments", &format!("template: t, {keys}")),
        );
        home.run("render -f fleet/v.yaml --additional-system-manifests m.json")
    };
    let region = "platform: {aws: {region: us-east-1}}";
    let defaults = json!({"hibernateAfter": "90m", "installManifests": ["login.yaml"], "machinePools": {"infra": {"replicas": 2}}});
    let objects = documents(&render("aws", defaults, region).exits(0).out);
    let spec = &find(&objects, "ClusterDeployment", "a-g")["spec"];
    assert_eq!(
        [
            &spec["hibernateAfter"],
            &spec["provisioning"]["manifestsSecretRef"]["name"]
        ],
        ["1h30m0s", "a-g-manifests"]
    );
    assert_eq!(
        find(&objects, "MachinePool", "a-g-infra")["spec"]["replicas"],
        2
    );
    for path in ["../m.json", "/etc/hosts", ".kube/config"] {
        render("aws", json!({"installManifests": [path]}), region)
            .exits(2)
            .says("only paths below the folder");
    }

    let defaults =
        json!({"platform": {"baremetal": {"additionalNTPServers": ["time.example.com"]}}});
    let site = render("baremetal", defaults, &crate::bare_metal::site(1, "")).exits(0);
    assert_eq!(
        rendered(&site.out, "ClusterInstance")["spec"]["additionalNTPSources"],
        json!(["time.example.com"])
    );
}

#[test]
fn manual_credentials_are_refused_without_what_they_need() {
    let home = Home::new();
    home.copy_example();
    for keys in [
        "credentialsMode: Manual",
        "serviceAccountSigningKey: {name: key}",
    ] {
        home.refuses(&one(keys), "v.yaml:5: `installManifests` is missing");
    }
    let config = "install_config: {apiVersion: v1, platform: {aws: {region: us-east-1}}, credentialsMode: Manual}";
    home.refuses(
        &entry("clusterDeployments", config),
        "`installManifests` is missing",
    );
    home.refuses(
        &entry("clusterPools", config),
        "which Hive cannot give to those of a pool",
    );
    home.refuses(
        &one("installManifests: [east/manifests]"),
        "`serviceAccountSigningKey` is missing",
    );
    home.refuses(
        &entry(
            "clusterDeployments",
            "platform: {ibmcloud: {region: us-south}}",
        ),
        "`installManifests` is missing",
    );
}

#[test]
fn the_output_of_ccoctl_reaches_hive_and_is_never_shown() {
    let hub = TestHub::new();
    hub.copy_example();
    hub.store_example_logins(&hub.api, "default");
    hub.write(
        "login.yaml",
        format!("\u{feff}{}", LOGIN.replace('\n', "\r\n")),
    );
    let values = one(
        "credentials: aws-prod, installManifests: [east/manifests, login.yaml], serviceAccountSigningKey: {name: east-key}",
    );
    for line in ["render", "plan -v 9", "apply --dry-run"] {
        hub.with(&values, line)
            .hides("hunter2")
            .hides("login.yaml:");
    }
    hub.settle(&values, "");
    let secret = |name: &Value| hub.api.get(SECRET.id("a", name.as_str().unwrap()));
    let spec = &hub.api.get(CLUSTER_DEPLOYMENT.named("a"))["spec"];
    let manifests = secret(&spec["provisioning"]["manifestsSecretRef"]["name"]);
    let names: Vec<_> = manifests["data"].as_object().unwrap().keys().collect();
    assert_eq!(
        names,
        [
            "cluster-authentication-02-config.yaml",
            "login.yaml",
            "machine-api-credentials.yaml"
        ]
    );
    assert_eq!(decoded(&manifests, "login.yaml"), LOGIN);
    let key = secret(&spec["boundServiceAccountSigningKeySecretRef"]["name"]);
    assert_eq!(
        decoded(&key, "bound-service-account-signing-key.key"),
        SIGNING_KEY
    );
    let config = install_config_in(&secret(
        &spec["provisioning"]["installConfigSecretRef"]["name"],
    ));
    assert_eq!(config.unwrap()["credentialsMode"], "Manual");

    hub.api.finish_install("a");
    hub.api.delete(SECRET.id("default", "east-key"));
    hub.read_only("apply -f v.yaml").exits(0);
    hub.write("login.yaml", LOGIN.replace("hunter2", "hunter3"));
    hub.read_only("apply -f v.yaml --yes")
        .exits(2)
        .says("installManifests")
        .hides("hunter");
}

#[test]
fn install_manifests_that_would_be_lost_are_refused() {
    let home = Home::new();
    let large = format!("{LOGIN}# {}\n", "x".repeat(600_000));
    for (name, text) in [
        ("x/a.yaml", LOGIN),
        ("y/a.yaml", LOGIN),
        ("big/1.yaml", &large),
        ("big/2.yaml", &large),
        ("a.txt", LOGIN),
        ("bad.yaml", "kind: ["),
    ] {
        home.write(name, text);
    }
    for (paths, problem) in [
        ("x, y", "two of the install manifests are named a.yaml"),
        ("big", "come to 1172 KiB, and a Secret holds 1024"),
        ("a.txt", "the installer would not find a file of this name"),
        ("none", "v.yaml:5: there is no none"),
        ("bad.yaml", "bad.yaml:"),
    ] {
        home.refuses(&one(&format!("installManifests: [{paths}]")), problem)
            .hides("hunter2");
    }
    home.refuses(
        &entry(
            "hostedClusters",
            "platform: {kubevirt: {}}, installManifests: [x]",
        ),
        "cannot be installed with a Secret",
    );
    home.refuses(
        &entry(
            "clusterDeployments",
            &format!("{}, installManifests: [x]", crate::bare_metal::site(1, "")),
        ),
        "would lie in a ConfigMap",
    );
}

#[test]
fn what_hive_reads_from_its_own_objects_goes_there() {
    let home = Home::new();
    let (link, role) = (
        json!({"enabled": true}),
        json!({"roleARN": "arn:aws:iam::111122223333:role/hive"}),
    );
    let site = format!(
        "platform: {{aws: {{region: us-east-1, privateLink: {link}, credentialsAssumeRole: {role}}}}}"
    );
    let machine = "{aws: {zones: [us-east-1a], spotMarketOptions: {maxPrice: '0.5'}, additionalSecurityGroupIDs: [sg-0a1]}}";
    let site_with_subnets = site.replace("region:", "subnets: [subnet-0a1], region:");
    let objects = home.objects(&one(&format!(
        "{site_with_subnets}, workers: {{platform: {machine}}}"
    )));
    assert_eq!(
        find(&objects, "ClusterDeployment", "a")["spec"]["platform"]["aws"],
        json!({"region": "us-east-1", "privateLink": link, "credentialsAssumeRole": role})
    );
    let pool = &find(&objects, "MachinePool", "a-worker")["spec"]["platform"]["aws"];
    assert_eq!(
        [
            &pool["spotMarketOptions"]["maxPrice"],
            &pool["additionalSecurityGroupIDs"][0]
        ],
        ["0.5", "sg-0a1"]
    );
    let config = install_config(&objects, "a");
    assert_eq!(
        config["platform"]["aws"],
        json!({"region": "us-east-1", "subnets": ["subnet-0a1"]})
    );
    assert_eq!(
        config["compute"][0]["platform"]["aws"].get("spotMarketOptions"),
        None
    );

    let unzoned =
        format!("{site_with_subnets}, workers: {{platform: {{aws: {{spotMarketOptions: {{}}}}}}}}");
    home.refuses(&one(&unzoned), "Hive needs their `zones`");

    let google = format!(
        "platform: {{gcp: {{region: us-east1, projectID: project-1, privateServiceConnect: {link}}}}}"
    );
    let objects = home.objects(&entry("clusterPools", &google));
    assert_eq!(
        find(&objects, "ClusterPool", "a-g")["spec"]["platform"]["gcp"]["privateServiceConnect"],
        link
    );
}

#[test]
fn a_mirrored_release_needs_a_digest_and_gets_the_trust_bundle() {
    let home = Home::new();
    home.with(&one(MIRRORS), "render")
        .exits(2)
        .says("releaseImage");
    let tagged = "releaseImage: 'quay.io/openshift-release-dev/ocp-release:4.20.1-multi'";
    home.refuses(&one(&format!("{MIRRORS}, {tagged}")), "digest");
    home.refuses(
        &one(&tagged.replace("4.20.1", "4.19.3")),
        "is of 4.19.3, and the entry's version is 4.20.1",
    );
    home.refuses(
        &one("releaseImage: mirror.example.com/ocp@sha256:abc"),
        "REGISTRY/REPOSITORY@sha256:DIGEST",
    );

    let keys = format!(
        "{MIRRORS}, releaseImage: {DIGEST}, additionalTrustBundle: {}",
        json!(CERTIFICATE)
    );
    let objects = home.objects(&one(&keys));
    let image_set =
        &find(&objects, "ClusterDeployment", "a")["spec"]["provisioning"]["imageSetRef"]["name"];
    assert_eq!(
        find(&objects, "ClusterImageSet", image_set.as_str().unwrap())["spec"]["releaseImage"],
        DIGEST
    );
    let config = install_config(&objects, "a");
    assert_eq!(
        [
            &config["additionalTrustBundle"],
            &config["additionalTrustBundlePolicy"]
        ],
        [CERTIFICATE, "Always"]
    );

    let objects = home.objects(&entry(
        "hostedClusters",
        &format!("platform: {{kubevirt: {{}}}}, {keys}"),
    ));
    let spec = &find(&objects, "HostedCluster", "a-g")["spec"];
    assert_eq!(
        [
            &spec["release"]["image"],
            &spec["imageContentSources"][0]["mirrors"][0]
        ],
        [DIGEST, "mirror.example.com/ocp"]
    );
    let bundle = find(
        &objects,
        "ConfigMap",
        spec["additionalTrustBundle"]["name"].as_str().unwrap(),
    );
    assert_eq!(bundle["data"]["ca-bundle.crt"], CERTIFICATE);
}

#[test]
fn one_entrys_release_image_is_offered_to_no_other() {
    let hub = TestHub::new();
    let own = format!("releaseImage: {DIGEST}");
    hub.settle(&one(&own), "");
    hub.settle(&values("g", "", &[("a", &own), ("b", "")]), "");
    let provisioning = &hub.api.get(CLUSTER_DEPLOYMENT.named("b"))["spec"]["provisioning"];
    assert_eq!(provisioning["imageSetRef"]["name"], "img4.20.1-multi");
}

#[test]
fn no_flag_deletes_a_protected_cluster() {
    let hub = TestHub::new();
    hub.store_example_logins(&hub.api, "default");
    let kinds = [
        (
            "clusterDeployments",
            "platform: {aws: {region: us-east-1}}".into(),
            CLUSTER_DEPLOYMENT,
        ),
        (
            "clusterPools",
            "platform: {aws: {region: us-east-1}}".into(),
            CLUSTER_POOL,
        ),
        (
            "hostedClusters",
            "platform: {kubevirt: {}}".into(),
            HOSTED_CLUSTER,
        ),
        (
            "clusterDeployments",
            crate::bare_metal::site(1, ""),
            CLUSTER_INSTANCE,
        ),
    ];
    for (section, platform, kind) in kinds {
        let values = |line: &str| {
            of_fleet(
                "f",
                entry(
                    section,
                    &format!("credentials: aws-prod, {platform}, {line}"),
                ),
            )
        };
        let prune = || {
            hub.with(
                "fleetName: f\nmanagedClusterGroups: {g: {}}",
                "apply --prune --force --yes",
            )
        };
        hub.settle(&values("protected: true"), "")
            .says("protection");
        hub.read_only("cluster delete a-g --yes")
            .exits(3)
            .says("is protected");
        prune().exits(3).says("is protected");
        assert_eq!(hub.api.names(kind), ["a-g"]);
        hub.settle(&values(""), "--yes")
            .says("protected is dropped");
        prune().exits(0);
        assert_eq!(hub.api.names(kind), [""; 0]);
    }
}

#[test]
fn a_cluster_that_hive_has_put_to_sleep_is_no_drift() {
    let hub = TestHub::new();
    hub.settle(&one("hibernateAfter: 8h"), "");
    hub.api.finish_install("a");
    let id = || CLUSTER_DEPLOYMENT.named("a");
    hub.api
        .patch(id(), json!({"spec": {"powerState": "Hibernating"}}));
    hub.with(&one("hibernateAfter: 480m"), "plan")
        .exits(0)
        .says("No changes");
    hub.settle(&one(""), "").says("hibernateAfter is dropped");
    let spec = &hub.api.get(id())["spec"];
    assert_eq!(
        [&spec["hibernateAfter"], &spec["powerState"]],
        [&Value::Null, &json!("Hibernating")]
    );
    for span in ["8", "0s", "-1h", "99999999999999999999h"] {
        hub.refuses(&one(&format!("hibernateAfter: {span}")), "hibernateAfter");
    }
    hub.refuses(
        &entry(
            "hostedClusters",
            "platform: {kubevirt: {}}, hibernateAfter: 8h",
        ),
        "hibernateAfter",
    );
}

#[test]
fn a_shorter_claim_lifetime_asks_since_it_ends_claims() {
    let hub = TestHub::new();
    let pool = |span: &str| {
        entry(
            "clusterPools",
            &format!("platform: {{aws: {{region: us-east-1}}}}, claimLifetime: {span}"),
        )
    };
    hub.settle(&pool("4h"), "");
    hub.api.create(
        CLUSTER_CLAIM.id("g-fleet", "job"),
        json!({"spec": {"clusterPoolName": "a-g"}}),
    );
    hub.settle(&pool("8h"), "").says("claimLifetime becomes 8h");
    hub.with(&pool("1h"), "apply")
        .exits(3)
        .says("ends the claims job, and destroys their clusters");
    let lifetime =
        || hub.api.get(CLUSTER_POOL.id("g-fleet", "a-g"))["spec"]["claimLifetime"].take();
    assert_eq!(lifetime(), json!({"default": "8h0m0s"}));
    hub.settle(&pool("1h"), "--yes");
    assert_eq!(lifetime(), json!({"default": "1h0m0s"}));
}

#[test]
fn a_patch_sets_a_field_and_dropping_it_takes_the_field_back() {
    let hub = TestHub::new();
    let patched = |days| {
        one(&format!(
            "patches: {{ManagedCluster: {{metadata: {{labels: {{days: {days}}}}}, spec: {{leaseDurationSeconds: 90}}}}}}"
        ))
    };
    let state = || {
        let managed = hub.api.get(MANAGED_CLUSTER.named("a"));
        json!([
            managed["metadata"]["labels"]["days"],
            managed["spec"]["leaseDurationSeconds"]
        ])
    };
    hub.settle(&patched(7), "").says("a patched ManagedCluster");
    assert_eq!(state(), json!(["7", 90]));
    hub.settle(&patched(8), "").says("patch its ManagedCluster");
    assert_eq!(state(), json!(["8", 90]));
    hub.settle(&one(""), "");
    assert_eq!(state(), json!([null, null]));
}

#[test]
fn a_patch_leaves_alone_what_says_which_cluster_it_is() {
    let home = Home::new();
    for (patch, problem) in [
        (
            "ClusterDeployment: {metadata: {name: b}}",
            "cannot change `metadata.name`",
        ),
        (
            "ClusterDeployment: {metadata: {namespace: b}}",
            "cannot change `metadata.namespace`",
        ),
        (
            "ClusterDeployment: {metadata: {labels: null}}",
            "cannot change `metadata.labels`",
        ),
        (
            "ManagedCluster: {metadata: {labels: {acm-provision.io/group: x}}}",
            "It is set for you",
        ),
        (
            "ManagedCluster: {metadata: {labels: {tier: iron}}}",
            "State it with `labels`",
        ),
        (
            "ClusterDeployment: {spec: {baseDomain: x.com}}",
            "State it with `baseDomain`",
        ),
        (
            "ClusterDeployment: {spec: {platform: null}}",
            "cannot change `spec.platform.aws",
        ),
        (
            "ClusterDeployment: {spec: {hibernateAfter: 1h}}",
            "`hibernateAfter` decides it, at v.yaml:5",
        ),
        (
            "MachinePool: {spec: {replicas: 9}}",
            "State it with `replicas`",
        ),
        ("NodePool: {spec: {}}", "this entry writes no `NodePool`"),
        (
            "ClusterDeploymnet: {spec: {}}",
            "Did you mean `ClusterDeployment`?",
        ),
        ("Secret: {data: {}}", "a Secret cannot be patched"),
    ] {
        home.refuses(
            &one(&format!(
                "labels: {{tier: gold}}, hibernateAfter: 8h, patches: {{{patch}}}"
            )),
            problem,
        );
    }
}

#[test]
fn an_openstack_credential_holds_the_login_to_one_cloud() {
    let hub = TestHub::new();
    hub.write("pull.json", PULL_SECRET);
    hub.write("ca.pem", CERTIFICATE);
    let other =
        "    cacert: ca.pem\n  other:\n    auth: {auth_url: 'https://o', password: others}\n";
    hub.write(
        "clouds.yaml",
        format!("{}{other}", CLOUDS_YAML.replace("hunter2", "0123")),
    );
    let create = "credentials create stack --provider openstack --login-file clouds.yaml --pull-secret-file pull.json";
    hub.read_only(create).exits(2).says("Pass --cloud");
    hub.read_only(&format!("{create} --cloud lap"))
        .exits(2)
        .says("Did you mean `lab`?");
    hub.ok(&format!("{create} --cloud lab"));

    let values = |cloud| {
        entry(
            "clusterDeployments",
            &format!(
                "credentials: stack, platform: {{openstack: {{cloud: {cloud}, externalNetwork: public}}}}"
            ),
        )
    };
    hub.with(&values("other"), "apply")
        .exits(3)
        .says("has no cloud `other`, only: lab");
    hub.settle(&values("lab"), "");
    let site = &hub.api.get(CLUSTER_DEPLOYMENT.named("a-g"))["spec"]["platform"]["openstack"];
    let secret = |field: &str| {
        hub.api
            .get(SECRET.id("a-g", site[field]["name"].as_str().unwrap()))
    };
    let auth =
        json!({"auth_url": "https://stack.example.com:5000", "username": "me", "password": "0123"});
    assert_eq!(
        documents(&decoded(&secret("credentialsSecretRef"), "clouds.yaml")),
        [json!({"clouds": {"lab": {"auth": auth, "cacert": "/etc/openstack-ca/ca.crt"}}})]
    );
    assert_eq!(
        decoded(&secret("certificatesSecretRef"), "ca.crt").trim(),
        CERTIFICATE.trim()
    );
}
