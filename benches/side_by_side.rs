//! Times the product and its peers in turn, each on a fresh hub, and prints the table of
//! `docs/performance.md`.
//!
//! `cargo bench -- WORD...` runs the rows whose name holds one of the words. With `BASELINE`,
//! the path of another build of the product, that build is the peer of every row.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::{Command, Stdio},
    time::Instant,
};

use acm_provision::text;
use tempfile::TempDir;

/// A piece of work, as shell commands that run in a scratch directory.
struct Race {
    name: String,
    /// The flags of `bare-hub up`, if it needs a hub.
    hub: Option<&'static str>,
    /// Untimed, before either side.
    setup: String,
    /// Each row's name, with our command and the peer's. They run in order on one hub.
    rows: Vec<(&'static str, String, Option<String>)>,
}

#[derive(Clone, Copy)]
struct Sample {
    seconds: f64,
    mebibytes: f64,
}

const OURS: &str = "kubectl-acm_provision";
const THROUGH_KUBECTL: &str = "kubectl acm-provision";

fn first_and_again(
    name: String,
    hub: &'static str,
    setup: String,
    rtt: u32,
    ours: &str,
    peer: Option<&str>,
) -> Race {
    let link = if rtt == 0 {
        String::new()
    } else {
        format!("slow-link {rtt} -- ")
    };
    // The clock runs inside the relay, and kubectl has its discovery cache filled first.
    let timed = |command: &str| {
        format!("{link}sh -c 'kubectl api-resources >/dev/null && timed {command}'")
    };
    let row = |name| (name, timed(ours), peer.map(timed));
    let name = if rtt == 0 {
        name
    } else {
        format!("{name}, {rtt} ms away")
    };
    Race {
        name,
        hub: Some(hub),
        setup,
        rows: vec![row("first apply"), row("nothing changed")],
    }
}

fn manifests(count: usize, rtt: u32) -> Race {
    let setup =
        format!("workload manifests {count} m in && kubectl create namespace acm-provision-system");
    let ours = format!("{OURS} apply --additional-system-manifests in");
    let peer = "kubectl apply --server-side -R -n acm-provision-system -f in";
    first_and_again(
        format!("{count} manifests"),
        "",
        setup,
        rtt,
        &ours,
        Some(peer),
    )
}

fn fleet(count: usize, rtt: u32) -> Race {
    let setup = format!(
        "workload fleet {count} f > values.yaml && {OURS} render -f values.yaml > objects.yaml"
    );
    let peer = (count <= 100).then_some("kubectl apply --server-side -f objects.yaml");
    let name = text::count(count, "cluster");
    first_and_again(
        name,
        "--crds",
        setup,
        rtt,
        &format!("{OURS} apply -f values.yaml"),
        peer,
    )
}

fn single(
    name: &str,
    hub: Option<&'static str>,
    setup: &str,
    rows: &[(&'static str, &str, &str)],
) -> Race {
    let rows = rows.iter().map(|(name, ours, peer)| {
        (
            *name,
            format!("timed {OURS} {ours}"),
            Some(format!("timed {peer}")),
        )
    });
    Race {
        name: name.into(),
        hub,
        setup: setup.into(),
        rows: rows.collect(),
    }
}

/// As a plugin, which adds kubectl's own start.
fn through_kubectl(mut race: Race) -> Race {
    race.rows
        .iter_mut()
        .for_each(|(_, ours, _)| *ours = ours.replace(OURS, THROUGH_KUBECTL));
    Race {
        name: format!("{}, through kubectl", race.name),
        ..race
    }
}

fn races() -> Vec<Race> {
    let mut races = vec![
        manifests(10, 0),
        manifests(1000, 0),
        manifests(10_000, 0),
        manifests(400, 40),
    ];
    races.extend([
        through_kubectl(manifests(1000, 0)),
        fleet(1, 0),
        fleet(100, 0),
        fleet(350, 0),
        fleet(3500, 0),
        fleet(50, 40),
    ]);
    races.push(single(
        "3 manifests beside 10000 others",
        Some(""),
        &format!("workload manifests 10000 o others && workload manifests 3 m in && {OURS} apply --additional-system-manifests others && kubectl api-resources"),
        &[("first apply", "apply --additional-system-manifests in", "kubectl apply --server-side -R -n acm-provision-system -f in")],
    ));
    let clusters = |count: usize| {
        format!(
            "workload fleet {count} f > values.yaml && {OURS} apply -f values.yaml && kubectl api-resources"
        )
    };
    races.push(single(
        "100 clusters to another set",
        Some("--crds"),
        &format!(
            "{} && {OURS} clusterset create new && kubectl get managedclusters -o name | cut -d/ -f2 > names",
            clusters(100)
        ),
        &[(
            "move",
            "clusterset add new -y $(cat names)",
            "kubectl label --overwrite managedclusters $(cat names) cluster.open-cluster-management.io/clusterset=new",
        )],
    ));
    races.push(single(
        "status of 3500",
        Some("--crds"),
        &clusters(3500),
        &[(
            "table",
            "status",
            "kubectl get -A -o json clusterdeployments,managedclusters",
        )],
    ));
    races.push(single(
        "export of 3500",
        Some("--crds"),
        &clusters(3500),
        &[(
            "values",
            "export",
            "kubectl get -A -o yaml clusterdeployments,machinepools,managedclusters,klusterletaddonconfigs,placements,externalsecrets",
        )],
    ));
    if std::env::var_os("ACM_CHART").is_some() {
        let helm = "helm template \"$ACM_CHART\" -f values.yaml";
        let rows = [
            ("validate", "validate -f values.yaml", helm),
            ("render", "render -f values.yaml", helm),
        ];
        let race = || {
            single(
                "values of 3500",
                None,
                "workload fleet 3500 f > values.yaml",
                &rows,
            )
        };
        races.extend([race(), through_kubectl(race())]);
    }
    races.push(single(
        "local hub with 3 clusters",
        None,
        &format!(
            "workload fleet 3 f > values.yaml && {OURS} bootstrap --local -f values.yaml && {OURS} local delete -y"
        ),
        &[("bootstrap", "bootstrap --local -f values.yaml", "sh -c 'for n in 1 2 3 4; do bare-hub up hub$n; done'")],
    ));
    races
}

/// A scratch directory, whose hubs end with it, and the build of the product that runs in it.
struct Track(TempDir, PathBuf);

impl Track {
    fn shell(&self, script: &str) -> Command {
        let shared = PathBuf::from(
            std::env::var_os("ACM_PROVISION_SHARED").expect("set ACM_PROVISION_SHARED"),
        );
        let own = [
            self.0.path().into(),
            self.1.parent().unwrap().into(),
            shared.canonicalize().unwrap().join("tools"),
        ];
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut command = Command::new("sh");
        command
            .args(["-ec", script])
            .current_dir(&self.0)
            .stdout(Stdio::null());
        command.env(
            "PATH",
            std::env::join_paths(own.into_iter().chain(std::env::split_paths(&path))).unwrap(),
        );
        for (variable, file) in [
            ("KUBECONFIG", "hub/kubeconfig"),
            ("KUBECACHEDIR", "cache"),
            ("XDG_STATE_HOME", "state"),
        ] {
            command.env(variable, self.0.path().join(file));
        }
        command
    }

    fn run(&self, script: &str) {
        let output = self.shell(script).output().unwrap();
        assert!(
            output.status.success(),
            "{script}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    fn new(race: &Race, binary: PathBuf) -> Self {
        let track = Self(TempDir::new().unwrap(), binary);
        let timed = format!(
            "#!/bin/sh\nTIMED=1 exec {:?} \"$@\"\n",
            std::env::current_exe().unwrap()
        );
        std::fs::write(track.0.path().join("timed"), timed).unwrap();
        track.run("chmod +x timed");
        race.hub
            .iter()
            .for_each(|flags| track.run(&format!("bare-hub up hub {flags}")));
        track.run(&race.setup);
        track
    }

    fn measure(&self, script: &str) -> Sample {
        // Let the hub finish what the step before left it with.
        std::thread::sleep(std::time::Duration::from_secs(2));
        self.run(script);
        let read = |name| {
            std::fs::read_to_string(self.0.path().join(name))
                .unwrap()
                .trim()
                .parse::<f64>()
                .unwrap()
        };
        Sample {
            seconds: read("seconds"),
            mebibytes: read("kibibytes") / 1024.0,
        }
    }
}

impl Drop for Track {
    fn drop(&mut self) {
        let _ = self
            .shell(&format!(
                "for hub in hub*/; do bare-hub down $hub; done; {OURS} local delete -y"
            ))
            .output();
    }
}

/// What `timed COMMAND` does: GNU time gives the peak memory.
fn time_one() {
    let began = Instant::now();
    let status = Command::new("time")
        .args(["-f", "%M", "-o", "kibibytes"])
        .args(std::env::args().skip(1))
        .status();
    std::fs::write("seconds", began.elapsed().as_secs_f64().to_string()).unwrap();
    std::process::exit(status.unwrap().code().unwrap_or(1));
}

fn median(samples: &[Sample], of: fn(&Sample) -> f64) -> f64 {
    let mut values: Vec<_> = samples.iter().map(of).collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    if std::env::var_os("TIMED").is_some() {
        return time_one();
    }
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let runs = std::env::var("RUNS")
        .ok()
        .and_then(|runs| runs.parse().ok());
    let baseline = std::env::var_os("BASELINE").map(|it| std::fs::canonicalize(it).unwrap());
    let precision = if baseline.is_some() { 2 } else { 1 };
    println!("| Work | acm-provision | Peer | Ratio |\n|---|---|---|---|");
    for race in races()
        .iter()
        .filter(|race| words.is_empty() || words.iter().any(|word| race.name.contains(word)))
    {
        let mut samples = BTreeMap::<(usize, bool), Vec<Sample>>::new();
        for is_ours in [true, false].repeat(runs.unwrap_or(3)) {
            let other_build = baseline.clone().filter(|_| !is_ours);
            let is_product = is_ours || other_build.is_some();
            let scripts = race.rows.iter().map(|(_, ours, peer)| {
                if is_product {
                    Some(ours)
                } else {
                    peer.as_ref()
                }
            });
            let Some(scripts) = scripts.collect::<Option<Vec<_>>>() else {
                continue;
            };
            let own_build = env!("CARGO_BIN_EXE_kubectl-acm_provision").into();
            let track = Track::new(race, other_build.unwrap_or(own_build));
            for (row, script) in scripts.into_iter().enumerate() {
                samples
                    .entry((row, is_ours))
                    .or_default()
                    .push(track.measure(script));
            }
        }
        for (row, (name, ..)) in race.rows.iter().enumerate() {
            let of = |is_ours| {
                samples
                    .get(&(row, is_ours))
                    .map(|all| (median(all, |s| s.seconds), median(all, |s| s.mebibytes)))
            };
            let [ours, peer] = [of(true), of(false)];
            let cell = |side: Option<(f64, f64)>| {
                side.map_or("".into(), |(seconds, memory)| {
                    format!("{seconds:.3} s, {memory:.0} MiB")
                })
            };
            let ratio = ours.zip(peer).map_or("".into(), |(ours, peer)| {
                format!("{:.precision$}x", peer.0 / ours.0)
            });
            println!(
                "| {}: {name} | {} | {} | {ratio} |",
                race.name,
                cell(ours),
                cell(peer)
            );
        }
    }
}
