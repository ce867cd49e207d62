//! A scratch home to run the binary in, and a hub to run it against.

mod example;
mod export;
mod hub;
mod provisioner;
mod relay;
mod terminal;

use std::{
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

pub use acm_provision::api::{Id, kinds::*, labels};
use acm_provision::{
    error::Origin,
    events::{Audience, Event, Events, Question},
    yaml,
};
pub use example::*;
pub use hub::*;
pub use provisioner::*;
pub use relay::*;
pub use serde_json::{Value, json};
use tokio::signal::unix::SignalKind;

pub const CERTIFICATE: &str = include_str!("../../fixtures/ca.pem");
pub const BINARY: &str = env!("CARGO_BIN_EXE_kubectl-acm_provision");

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    acm_provision::hub::install_tls();
    tokio::runtime::Runtime::new().unwrap()
});

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(work)
}

pub fn silence() -> Events {
    struct Nobody;
    impl Audience for Nobody {
        fn show(&self, _: Event) {}
        fn confirm(&self, _: &Question) -> acm_provision::error::Result<()> {
            unreachable!("tests ask nothing")
        }
    }
    Events(Arc::new(Nobody))
}

pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn shared(path: &str) -> String {
    let folder = std::env::var("ACM_PROVISION_SHARED").expect("set ACM_PROVISION_SHARED");
    Path::new(&folder)
        .join(path)
        .canonicalize()
        .unwrap()
        .display()
        .to_string()
}

pub fn documents(text: &str) -> Vec<Value> {
    yaml::parse(text, &Origin::whole("test"))
        .unwrap()
        .iter()
        .map(yaml::Node::to_json)
        .collect()
}

/// The text under a key of a Secret.
pub fn decoded(secret: &Value, key: &str) -> String {
    use base64::Engine;
    String::from_utf8(
        base64::prelude::BASE64_STANDARD
            .decode(secret["data"][key].as_str().unwrap())
            .unwrap(),
    )
    .unwrap()
}

/// The first object of a kind in what `render` or a dry run printed.
pub fn rendered(out: &str, kind: &str) -> Value {
    documents(out)
        .into_iter()
        .find(|it| it["kind"] == kind)
        .expect(kind)
}

/// The install-config that an object holds, with null for what the secret store is to fill in.
pub fn install_config_in(object: &Value) -> Option<Value> {
    const KEY: &str = "install-config.yaml";
    let text = match object["spec"]["target"]["template"]["data"][KEY].as_str() {
        Some(template) => template.replace("{{", "#"),
        None => object["data"].get(KEY).map(|_| decoded(object, KEY))?,
    };
    documents(&text).pop()
}

pub fn rendered_config(out: &str) -> Value {
    documents(out).iter().find_map(install_config_in).unwrap()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A values file of one group. Each entry is an AWS cluster of exactly that name, with `extra`
/// keys.
pub fn values(group: &str, group_extra: &str, clusters: &[(&str, &str)]) -> String {
    let entry = |(name, extra): &(&str, &str)| {
        format!(
            "    - {{<<: {{openshiftVersion: 4.20.1, baseDomain: example.com, platform: {{aws: {{region: us-east-1}}}}}}, clusterName: {name}, {extra}}}\n"
        )
    };
    format!(
        "managedClusterGroups:\n  {group}:\n    {group_extra}\n    clusterDeployments:\n{}",
        clusters.iter().map(entry).collect::<String>()
    )
}

/// The values, as those of the named fleet.
pub fn of_fleet(name: &str, values: impl std::fmt::Display) -> String {
    format!("{values}\nfleetName: {name}\n")
}

/// A user's working directory, with a local hub of its own that ends with it.
pub struct Home {
    directory: tempfile::TempDir,
    pub environment: Vec<(&'static str, String)>,
}

impl Home {
    pub fn new() -> Self {
        Self {
            directory: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// No kubeconfig or setting of whoever runs the tests reaches it.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
        // A signal that is ignored here, as under `nohup`, would be ignored by the command too. One
        // that is handled has its default there.
        let _runtime = RUNTIME.enter();
        drop(tokio::signal::unix::signal(SignalKind::hangup()).unwrap());
        let mut command = Command::new(program);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.directory);
        let is_setting = |name: &str| {
            [
                "AWS_", "AZURE_", "VSPHERE_", "CLUSTER_", "TANZU_", "KUBE", "E2E_",
            ]
            .iter()
            .any(|start| name.starts_with(start))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name)) {
            command.env_remove(name);
        }
        for (variable, name) in [
            ("KUBECONFIG", "kubeconfig"),
            ("XDG_STATE_HOME", "state"),
            ("KUBECACHEDIR", "cache"),
            ("TANZU_CONFIG_NEXT_GEN", "tanzu.yaml"),
        ] {
            command.env(variable, self.path(name));
        }
        command
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(BINARY, line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} -o json")).out).unwrap()
    }

    #[track_caller]
    pub fn kubectl(&self, line: &str) -> Ran {
        Ran::of(&mut self.command("kubectl", line)).exits(0)
    }

    pub fn start(&self, line: &str) -> Running {
        let [out, err] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let child = self
            .command(BINARY, line)
            .stdout(out.reopen().unwrap())
            .stderr(err.reopen().unwrap())
            .spawn()
            .unwrap();
        Running {
            line: line.into(),
            child,
            out,
            err,
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if self.path("state").exists() {
            self.run("local delete --yes");
        }
    }
}

/// A command in the background, which is killed when it is dropped.
pub struct Running {
    line: String,
    child: Child,
    out: tempfile::NamedTempFile,
    err: tempfile::NamedTempFile,
}

impl Running {
    fn so_far(&self, code: Option<i32>) -> Ran {
        let [out, err] = [&self.out, &self.err].map(|file| std::fs::read_to_string(file).unwrap());
        Ran {
            line: self.line.clone(),
            code,
            out,
            err,
        }
    }

    #[track_caller]
    pub fn until_it_says(&mut self, text: &str) {
        eventually(text, || {
            let (ended, said) = (self.child.try_wait().unwrap().is_some(), self.so_far(None));
            let has_said = said.out.contains(text) || said.err.contains(text);
            assert!(has_said || !ended, "ended without `{text}`: {said}");
            has_said
        });
    }

    pub fn interrupt(&self) {
        signal(self.child.id().into(), rustix::process::Signal::INT);
    }

    pub fn signal(&self, which: rustix::process::Signal) {
        signal(self.child.id().into(), which);
    }

    pub fn finish(mut self) -> Ran {
        let code = self.child.wait().unwrap().code();
        self.so_far(code)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn signal(process: i64, signal: rustix::process::Signal) {
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(process.try_into().unwrap()).unwrap(),
        signal,
    )
    .unwrap();
}

pub struct Ran {
    line: String,
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{}\nexit: {:?}\n--- stdout\n{:.4000}\n--- stderr\n{:.6000}",
            self.line, self.code, self.out, self.err
        )
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            line: format!("{:?}", command.get_args().collect::<Vec<_>>()),
            code: output.status.code(),
            out,
            err,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// On stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "stderr lacks `{text}`: {self}");
        self
    }

    /// On stdout, whatever the width of its columns.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            squeezed(&self.out).contains(&squeezed(text)),
            "stdout lacks `{text}`: {self}"
        );
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(
            !self.out.contains(text) && !self.err.contains(text),
            "it shows `{text}`: {self}"
        );
        self
    }
}
