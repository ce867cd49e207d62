//! A real control plane with a request log, and no controller of Hive's or ACM's.

use std::{ops::Deref, time::Duration};

use acm_provision::{
    api::{Kind, Object},
    error::Origin,
    hub::{Hub, Limits, Login},
    local,
    local::Plane,
    manifests::{Document, Manifests},
    plan::Source,
    yaml,
};

use super::*;

/// The user agent of the tests, which keeps their requests out of the log.
const TESTER: &str = "tester";

/// The tests' own way to an API server.
#[derive(Clone)]
pub struct Api(pub Hub);

pub fn config_of(kubeconfig: &str) -> kube::Config {
    let kubeconfig = kube::config::Kubeconfig::from_yaml(kubeconfig).unwrap();
    Login::of(&kubeconfig, None, None)
        .unwrap()
        .into_config()
        .unwrap()
}

impl Api {
    pub fn new(kubeconfig: &str) -> Self {
        Self::with(config_of(kubeconfig))
    }

    pub fn with(mut config: kube::Config) -> Self {
        config.headers.push((
            http::header::USER_AGENT,
            http::HeaderValue::from_static(TESTER),
        ));
        block_on(async {
            Self(
                Hub::new(
                    "the test hub",
                    config,
                    Limits::lasting(Duration::from_secs(900)),
                    silence(),
                )
                .unwrap(),
            )
        })
    }

    /// Null if there is none.
    pub fn get(&self, id: Id) -> Value {
        block_on(self.0.get_live(&id))
            .unwrap()
            .map(|live| live.to_json())
            .unwrap_or_default()
    }

    pub fn has(&self, id: Id) -> bool {
        !self.get(id).is_null()
    }

    pub fn list(&self, kind: Kind) -> Vec<Value> {
        block_on(self.0.list(kind))
            .unwrap()
            .iter()
            .map(|live| live.to_json())
            .collect()
    }

    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.list(kind)
            .iter()
            .map(|object| object["metadata"]["name"].as_str().unwrap().into())
            .collect()
    }

    pub fn label(&self, id: Id, key: &str) -> Value {
        self.get(id)["metadata"]["labels"][key].take()
    }

    /// Writes YAML documents in their order, as someone else.
    pub fn put(&self, text: &str) {
        let (documents, findings) =
            Document::all_in(yaml::parse(text, &Origin::whole("test")).unwrap());
        assert_eq!(findings, []);
        for document in documents {
            let manifests = Manifests {
                documents: vec![document],
                ..Manifests::default()
            };
            let served = block_on(self.0.discover(manifests.unknown_api_versions())).unwrap();
            block_on(
                self.0
                    .put(TESTER, &manifests.place("default", &served).objects[0]),
            )
            .unwrap();
        }
    }

    pub fn create(&self, id: Id, fields: Value) {
        block_on(self.0.put(TESTER, &Object::new(id, fields))).unwrap();
    }

    pub fn patch(&self, id: Id, patch: Value) {
        block_on(self.0.patch(&id, patch)).unwrap();
    }

    pub fn set_status(&self, id: Id, status: Value) {
        block_on(self.0.patch_status(&id, status)).unwrap();
    }

    pub fn delete(&self, id: Id) {
        block_on(self.0.delete_if_present(&id)).unwrap();
    }

    /// Lets `user` do what the rules say, in a namespace or everywhere.
    pub fn allow(&self, user: &str, namespace: Option<&str>, rules: Value) {
        let name = format!("{user}-{}", self.list(CLUSTER_ROLE).len());
        self.create(CLUSTER_ROLE.named(&name), json!({"rules": rules}));
        let binding = namespace.map_or(CLUSTER_ROLE_BINDING.named(&name), |namespace| {
            ROLE_BINDING.id(namespace, &name)
        });
        let role = json!({"apiGroup": ROLE.group, "kind": "ClusterRole", "name": name});
        self.create(
            binding,
            json!({"roleRef": role, "subjects": [{"kind": "User", "name": user}]}),
        );
        // The authorizer follows a watch.
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub struct TestHub {
    pub api: Api,
    plane: Plane,
    pub home: Home,
}

impl Deref for TestHub {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

/// One of the binary's requests.
#[derive(Debug)]
pub struct Logged {
    pub verb: String,
    pub resource: String,
    pub name: String,
    pub uri: String,
}

impl Logged {
    pub fn writes(&self) -> bool {
        !["get", "list", "watch"].contains(&&*self.verb)
            && !self.resource.starts_with("selfsubject")
            && !self.uri.contains("dryRun=All")
    }
}

impl TestHub {
    /// Plain Kubernetes.
    pub fn bare() -> Self {
        let home = Home::new();
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [{"level": "Metadata", "users": ["admin"]}, {"level": "None"}]});
        home.write("audit.json", policy.to_string());
        let mut plane = Plane::new(home.path("plane"), "test");
        let flags = [
            ("audit-policy-file", "audit.json"),
            ("audit-log-path", "audit.log"),
        ];
        plane.api_flags = flags
            .map(|(flag, file)| format!("--{flag}={}", home.path(file).display()))
            .into();
        block_on(plane.start(&local::hub_release(), &silence())).unwrap();
        let kubeconfig = plane.kubeconfig().unwrap();
        home.write("kubeconfig", &kubeconfig);
        Self {
            api: Api::new(&kubeconfig),
            plane,
            home,
        }
    }

    /// With the kinds of Hive and ACM, which take any fields.
    pub fn new() -> Self {
        let hub = Self::bare();
        hub.add_kinds();
        hub
    }

    pub fn add_kinds(&self) {
        block_on(
            self.api
                .0
                .apply(Source::Manifests, local::apis::definitions()),
        )
        .unwrap();
    }

    pub fn add_upstream_crds(&self, wanted: impl Fn(&str) -> bool) {
        let files = std::fs::read_dir(shared("crds"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files = files.filter(|path| {
            path.file_name()
                .unwrap()
                .to_str()
                .is_some_and(|name| name.ends_with(".yaml") && wanted(name))
        });
        let objects = Manifests::load(&files.collect::<Vec<_>>(), &mut Vec::new())
            .place("", &[])
            .objects;
        block_on(self.api.0.apply(Source::Manifests, objects)).unwrap();
    }

    /// Kills the control plane, and starts it on the same data.
    pub fn restart(&self) {
        self.restart_with(Vec::new());
    }

    pub fn restart_with(&self, more_api_flags: Vec<String>) {
        block_on(self.plane.stop()).unwrap();
        let mut plane = Plane::new(self.path("plane"), "test");
        plane.api_flags = [self.plane.api_flags.clone(), more_api_flags].concat();
        block_on(plane.start(&local::hub_release(), &silence())).unwrap();
    }

    /// The requests that the binary makes during `work`.
    pub fn requests(&self, work: impl FnOnce()) -> Vec<Logged> {
        let before = self.read("audit.log").len();
        work();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let log = self.read("audit.log");
        let events = log[before..]
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let own = events.filter(|event| text(&event["userAgent"]).starts_with("acm-provision/"));
        let logged = |event: Value| Logged {
            verb: text(&event["verb"]),
            resource: text(&event["objectRef"]["resource"]),
            name: text(&event["objectRef"]["name"]),
            uri: text(&event["requestURI"]),
        };
        own.map(logged).collect()
    }

    /// "VERB RESOURCE/NAME" of each write during `work`.
    pub fn writes(&self, work: impl FnOnce()) -> Vec<String> {
        let writes = self.requests(work).into_iter().filter(Logged::writes);
        writes
            .map(|write| format!("{} {}/{}", write.verb, write.resource, write.name))
            .collect()
    }

    /// Runs a command that must not write.
    #[track_caller]
    pub fn read_only(&self, line: &str) -> Ran {
        let mut ran = None;
        let writes = self.writes(|| ran = Some(self.run(line)));
        let ran = ran.unwrap();
        assert!(writes.is_empty(), "it wrote {writes:?}: {ran}");
        ran
    }
}

impl Drop for TestHub {
    fn drop(&mut self) {
        block_on(self.plane.destroy()).unwrap();
    }
}
