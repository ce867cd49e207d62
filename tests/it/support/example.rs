//! The production example, and what it needs beside its values file.

use super::*;

pub const PULL_SECRET: &str = r#"{"auths": {"quay.io": {"auth": "YTpi"}}}"#;
pub const CLOUDS_YAML: &str = "clouds:\n  lab:\n    auth: {auth_url: 'https://stack.example.com:5000', username: me, password: hunter2}\n";

pub fn example() -> String {
    repository("examples/production/values-hub.yaml")
}

impl Home {
    /// Copies its manifests here, and returns the text of its values file.
    pub fn copy_example(&self) -> String {
        let folder = repository("examples/production/.");
        Ran::of(&mut self.command("cp", &format!("-R {folder} ."))).exits(0);
        self.read("values-hub.yaml")
    }

    /// Stores each credential and Secret that the example names.
    pub fn store_example_logins(&self, api: &Api, namespace: &str) {
        self.write("pull.json", PULL_SECRET);
        self.write(
            "aws",
            "[default]\naws_access_key_id = AKIAEXAMPLE\naws_secret_access_key = hunter2\n",
        );
        self.write("clouds.yaml", CLOUDS_YAML);
        self.write("password", "hunter2");
        for credential in [
            "aws-prod --provider aws --login-file aws",
            "ibm-prod --provider ibmcloud --login-file password",
            "openstack-lab --provider openstack --login-file clouds.yaml",
            "nutanix-lab --provider nutanix --from-literal username=me --from-file password=password",
        ] {
            self.ok(&format!(
                "credentials create {credential} -n {namespace} --pull-secret-file pull.json --yes"
            ));
        }
        let secrets = [
            ("bmc", json!({"username": "root", "password": "hunter2"})),
            (
                "east-key",
                json!({"bound-service-account-signing-key.key": SIGNING_KEY}),
            ),
        ];
        for (name, data) in secrets {
            api.create(SECRET.id(namespace, name), json!({"stringData": data}));
        }
    }
}

/// It has only the look of one.
pub const SIGNING_KEY: &str =
    "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----\n";

/// The text with its one `old` replaced.
#[track_caller]
pub fn edited(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "{old}");
    text.replace(old, new)
}
