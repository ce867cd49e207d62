//! One scenario's own fleet: a group, a login and a working directory.

use std::ops::Deref;

use acm_provision::local::failures::{self, Failure};

use super::{hub::ContractHub, support::*};

/// The name of all that the suite makes holds it.
pub const MARK: &str = "acm-contract-";
/// What an AWS entry needs.
pub const AWS: &str =
    "version: 4.20.1, baseDomain: example.com, platform: {aws: {region: us-east-1}}";

pub struct Play<'a> {
    hub: &'a ContractHub,
    pub home: Home,
    /// Of the fleet, the group and its set.
    pub name: String,
    /// The group's.
    pub namespace: String,
}

impl Deref for Play<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.hub.api
    }
}

impl<'a> Play<'a> {
    pub fn on(hub: &'a ContractHub) -> Self {
        let name = format!("{MARK}{:05x}", rand::random_range(0..1 << 20));
        let play = Self {
            hub,
            home: Home::new(),
            namespace: format!("{name}-fleet"),
            name,
        };
        play.home.write("kubeconfig", &hub.kubeconfig);
        play.home.write("pull.json", PULL_SECRET);
        play.create(NAMESPACE.named(&play.logins()), json!({}));
        play.store_login("aws", "first-secret");
        play
    }

    /// The namespace of its credentials.
    pub fn logins(&self) -> String {
        format!("{}-logins", self.name)
    }

    pub fn store_login(&self, credential: &str, secret: &str) {
        let file = format!(
            "[default]\naws_access_key_id = AKIAEXAMPLE\naws_secret_access_key = {secret}\n"
        );
        self.home.write("aws", file);
        let files = "--login-file aws --pull-secret-file pull.json";
        self.ok(&format!(
            "credentials create {credential} -n {} --provider aws {files} --yes",
            self.logins()
        ));
    }

    /// The name that the entry or the claim gets.
    pub fn of(&self, entry: &str) -> String {
        format!("{entry}-{}", self.name)
    }

    /// Makes the file one group with these keys, and the credential `aws`.
    pub fn state(&self, keys: &str) {
        self.state_groups(&self.group(&self.name, keys));
    }

    pub fn group(&self, name: &str, keys: &str) -> String {
        format!(
            "{name}: {{<<: {{credentials: {}/aws}}, {keys}}}",
            self.logins()
        )
    }

    pub fn state_groups(&self, groups: &str) {
        let store = format!("secretStore: {{name: {}}}", self.name);
        self.home.write(
            "v.yaml",
            of_fleet(
                &self.name,
                format!("{store}\nmanagedClusterGroups: {{{groups}}}"),
            ),
        );
    }

    /// A command that waits gives up before a test would.
    fn bounded(line: &str) -> String {
        match line.contains("--timeout") {
            true => line.into(),
            false => format!("{line} --timeout 150s"),
        }
    }

    pub fn run(&self, line: &str) -> Ran {
        self.home.run(&Self::bounded(line))
    }

    pub fn start(&self, line: &str) -> Running {
        self.home.start(&Self::bounded(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    /// Applies the file and waits, after which there must be nothing left to do.
    #[track_caller]
    pub fn apply(&self) -> Ran {
        self.apply_with("")
    }

    #[track_caller]
    pub fn apply_with(&self, flags: &str) -> Ran {
        let applied = self.ok(&format!("apply -f v.yaml --yes --wait {flags}"));
        self.ok(&format!("plan -f v.yaml {flags}"))
            .says("No changes");
        applied
    }

    /// For a file that asks for changes.
    #[track_caller]
    pub fn plan(&self) -> Ran {
        self.run("plan -f v.yaml").exits(1)
    }

    /// Waits until `status` has the cluster in this state, and returns the cause that it gives.
    #[track_caller]
    pub fn until(&self, name: &str, state: &str) -> String {
        let mut row = Value::Null;
        eventually(&format!("{name} is {state}"), || {
            std::thread::sleep(std::time::Duration::from_millis(250));
            let rows = serde_json::from_str::<Vec<Value>>(&self.ok("status -o json").out).unwrap();
            row = rows
                .into_iter()
                .find(|row| row["name"] == name)
                .unwrap_or_default();
            row["state"] == state
        });
        row["cause"].as_str().unwrap().into()
    }

    /// `None` clears it. A hub that is not the local one reads the same record.
    pub fn fail(&self, name: &str, at: Option<Failure>) {
        let Some(local) = &self.hub.local else {
            return block_on(failures::stage(&self.0, name, at)).unwrap();
        };
        let flag = at.map_or("--clear".into(), |at| format!("--at {at}"));
        local.ok(&format!("local fail {name} {flag}"));
    }

    /// Makes a user the set's admin, who may also read the fleet's credentials. Returns the flag to
    /// act as them, once ACM has passed their rights on to `member`.
    pub fn set_admin(&self, member: &str) -> String {
        let user = self.of("admin");
        self.ok(&format!(
            "clusterset grant {} --role admin --to-user {user} --yes",
            self.name
        ));
        self.allow(
            &user,
            Some(&self.logins()),
            json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]),
        );
        let flag = format!("--as {user}");
        eventually("the set admin's rights", || {
            let described = self.run(&format!("cluster describe {member} {flag}"));
            let may_read_it = !self.has(CLUSTER_DEPLOYMENT.named(member))
                || described.out.contains("ClusterDeployment");
            described.code == Some(0) && may_read_it && !described.out.contains("may not read its")
        });
        flag
    }

    pub fn acting_as(&self, user: &str) -> Api {
        let mut config = config_of(&self.hub.kubeconfig);
        config.auth_info.impersonate = Some(user.into());
        Api::with(config)
    }

    /// Prunes all that the fleet has, after which the hub must hold none of its clusters.
    pub fn end(self) {
        self.state("clusterDeployments: {}");
        self.apply_with("--prune --force");
        for kind in [
            CLUSTER_DEPLOYMENT,
            CLUSTER_POOL,
            CLUSTER_CLAIM,
            CLUSTER_INSTANCE,
            HOSTED_CLUSTER,
            MANAGED_CLUSTER,
        ] {
            let is_left = |object: &Value| {
                let meta = &object["metadata"];
                // ACM may take a moment longer over a ManagedCluster.
                let is_going = kind == MANAGED_CLUSTER && meta["deletionTimestamp"].is_string();
                meta["name"].as_str().unwrap().contains(&self.name) && !is_going
            };
            assert_eq!(self.list(kind).into_iter().find(is_left), None);
        }
    }
}
