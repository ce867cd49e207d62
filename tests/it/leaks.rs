//! No credential is shown. Each one here ends in `zz9`.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::*;

const AZURE: &str = "openshiftVersion: 4.20.1, baseDomain: example.com, \
                     platform: {azure: {region: eastus, baseDomainResourceGroupName: r}}";

#[test]
fn logs_and_conditions_keep_their_cause_and_lose_their_credentials() {
    let hub = TestHub::new();
    let auth = BASE64_STANDARD.encode("robot:PULLzz9");
    hub.write(
        "pull.json",
        json!({"auths": {"quay.io": {"auth": auth}}}).to_string(),
    );
    let login = json!({"subscriptionId": "s", "clientId": "c", "clientSecret": "AZUREzz9", "tenantId": "t"});
    hub.write("az.json", login.to_string());
    hub.ok(
        "credentials create az --provider azure --login-file az.json --pull-secret-file pull.json",
    );
    let proxy = "http://bob:PROXYzz9@proxy.example:3128";
    let entry = format!("{{clusterName: east, {AZURE}, proxy: {{httpsProxy: '{proxy}'}}}}");
    hub.write(
        "v.yaml",
        format!("managedClusterGroups: {{g: {{credentials: az, clusterDeployments: [{entry}]}}}}"),
    );
    for line in ["render -f v.yaml", "diff -f v.yaml", "apply -f v.yaml -vv"] {
        hub.run(line).hides("zz9");
    }
    let fail = |quoted: &str| {
        hub.api.create(
            CLUSTER_PROVISION.id("east", "p"),
            json!({"spec": {"installLog": format!("log {quoted} in eastus\n")}}),
        );
        let conditions = [
            condition("ProvisionStopped", "True", "Stopped", "stop"),
            condition("ProvisionFailed", "True", "Refused", quoted),
        ];
        hub.api.set_status(
            CLUSTER_DEPLOYMENT.named("east"),
            json!({"provisionRef": {"name": "p"}, "conditions": conditions}),
        );
    };
    let views = [
        "status",
        "status -o json",
        "cluster describe east",
        "cluster describe east -o yaml",
    ];

    fail(&format!("tried {auth}, PULLzz9, AZUREzz9 and PROXYzz9"));
    let hidden = "tried ***, ***, *** and ***";
    for line in views {
        hub.ok(line)
            .hides("zz9")
            .hides(&auth)
            .shows(&format!("Refused: {hidden}"))
            .shows(&format!("log {hidden} in eastus"));
    }
    for line in [
        "apply -f v.yaml --wait",
        "apply -f v.yaml --wait -o json",
        "cluster kubeconfig east",
        "cluster hibernate east",
    ] {
        hub.run(line).exits(3).hides("zz9").says(hidden);
    }

    let groups = [
        CLUSTER_DEPLOYMENT,
        MANAGED_CLUSTER,
        CLUSTER_INFO,
        HOSTED_CLUSTER,
        CLUSTER_ADDON,
    ]
    .map(|kind| kind.group);
    let all_but_secrets =
        json!([{"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]}]);
    hub.api.allow("viewer", None, all_but_secrets);
    fail(&format!("{proxy} refused client_secret=AZUREzz9"));
    for line in views {
        hub.ok(&format!("{line} --as viewer"))
            .hides("zz9")
            .shows("Refused: http://bob:***@proxy.example:3128 refused client_secret=***")
            .shows("log http://bob:***@");
    }

    let refusing = Relay::new(&hub, |_, _| Some(Fault::status(400, "bad password=HUBzz9")));
    let server = refusing.flags.replace("http://", "http://bob:SERVERzz9@");
    hub.run(&format!("status -vv {server}"))
        .exits(3)
        .hides("zz9")
        .says("bad password=***");
    let relay = Relay::new(&hub, |_, _| None);
    let server = relay.flags.replace("http://", "http://bob:SERVER/zz9@");
    hub.run(&format!("cluster describe nothing -vv {server}"))
        .hides("zz9")
        .says(&format!("{} status", relay.flags));
}

#[test]
fn a_slip_in_a_secret_is_refused_without_its_values() {
    let home = Home::new();
    let secret =
        |rest: &str| format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n{rest}\n");
    let sound = secret("stringData: {password: PWzz9}");
    for (text, line, told) in [
        (
            secret("stringdata: {password: PWzz9}"),
            5,
            "Did you mean `stringData`?",
        ),
        (
            secret("stringData:\npassword: PWzz9"),
            6,
            "`password` is not a key of a Secret",
        ),
        (
            secret("  stringData: {password: PWzz9}"),
            5,
            "as far as `metadata`",
        ),
        (
            secret("stringData: {password:PWzz9}"),
            5,
            "a space after the colon",
        ),
        (secret("stringData:\n  password:PWzz9"), 5, "must be a map"),
        (secret("PWzz9:"), 5, "this is not a key of a Secret"),
        (secret("type:\n  password: PWzz9"), 5, "type is not valid"),
        (secret("stringData:\n  password: @PWzz9"), 6, "needs quotes"),
        (secret("stringData:\n  password: *PWzz9"), 6, "broken YAML"),
        (sound.replace("Secret", "secret"), 2, "its kind is not"),
        (sound.replace("Secret", "ConfigMap"), 2, "its kind is not"),
        (sound.replace("v1", "core/v1"), 1, "its apiVersion is not"),
        (
            secret("data: {a: PWzz9AAA}").replace("Secret", "Secrets"),
            2,
            "its kind is not",
        ),
    ] {
        home.write("m.yaml", text);
        home.run("render --additional-system-manifests m.yaml")
            .exits(2)
            .hides("zz9")
            .says(&format!("m.yaml:{line}: "))
            .says(told);
    }
    home.write(
        "m.yaml",
        "{apiVersion: secretsmanager.aws.upbound.io/v1beta1, kind: Secret, metadata: {name: s}, spec: {region: eu}}",
    );
    home.ok("render --additional-system-manifests m.yaml")
        .shows("region: eu");
}

#[test]
fn a_credential_in_place_of_a_path_or_a_flag_is_not_echoed() {
    let mut home = Home::new();
    let pull_secret = r#"{"auths": {"r": {"auth": "PULLzz9"}}}"#;
    for (line, told) in [
        (
            format!("credentials create a --provider aws --pull-secret-file '{pull_secret}'"),
            "in place of a file's path",
        ),
        (
            "credentials create a --provider aws --from-literal PWzz9".into(),
            "KEY=VALUE",
        ),
        (
            "status --timeout https://bob:PWzz9@hub".into(),
            "https://bob:***@hub",
        ),
    ] {
        home.run(&line).exits(2).hides("zz9").says(told);
    }

    home.write(
        "mc.yaml",
        "INFRASTRUCTURE_PROVIDER: aws\nCLUSTER_PLAN: dev\n",
    );
    home.write("key.pub", "");
    home.environment = vec![
        ("PULL_SECRET_FILE", pull_secret.into()),
        ("SSH_PRIVATE_KEY_FILE", "KEYzz9".into()),
        ("SSH_PUBLIC_KEY_FILE", "key.pub".into()),
    ];
    home.run("management-cluster create --dry-run -f mc.yaml")
        .exits(2)
        .hides("zz9")
        .says("PULL_SECRET_FILE=***")
        .says("SSH_PUBLIC_KEY_FILE=key.pub")
        .says("the file that SSH_PRIVATE_KEY_FILE names cannot be read");
}

#[test]
fn a_removal_that_is_held_up_hides_the_login_that_its_cause_quotes() {
    let hub = TestHub::new();
    hub.write("v.yaml", values("g", "", &[("a", "")]));
    hub.ok("apply -f v.yaml");
    let (id, key) = (
        CLUSTER_DEPLOYMENT.named("a"),
        "wJalrXUtnFEMIK7MDENGbPxRfiCY",
    );
    let login = json!({"stringData": {"aws_secret_access_key": key}});
    hub.api.create(SECRET.id("a", "a-creds"), login);
    let held = json!({"metadata": {"finalizers": ["hive.openshift.io/deprovision"]}});
    hub.api.patch(id.clone(), held);
    let message = format!("AWS refused {key} today");
    let failure = condition("DeprovisionLaunchError", "True", "Denied", &message);
    hub.api.set_status(id, json!({"conditions": [failure]}));
    hub.run("cluster delete a --yes --timeout 4s")
        .exits(4)
        .says("AWS refused *** today")
        .hides(key);
}
