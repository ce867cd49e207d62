//! The local hub, from the outside.

use std::{
    io::{Read, Write},
    os::unix::fs::PermissionsExt,
    time::Duration,
};

use rustix::process::Signal;

use crate::support::*;

fn main_job() -> String {
    let [values, manifests] =
        ["examples/values-hub.yaml", "examples/system-manifests"].map(repository);
    format!("bootstrap --local -f {values} --additional-system-manifests {manifests}")
}

fn cluster(home: &Home, name: &str) -> Api {
    Api::new(&home.ok(&format!("cluster kubeconfig {name} --local")).out)
}

fn version(api: &Api) -> String {
    block_on(api.0.version()).unwrap()
}

fn mark() -> Id {
    CONFIG_MAP.id("default", "mark")
}

/// The ids of the processes of one control plane.
fn processes(home: &Home, plane: &str) -> Vec<i64> {
    let status = home.json("local status");
    let plane = status["planes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|found| found["name"] == plane)
        .unwrap();
    plane["processes"]
        .as_object()
        .unwrap()
        .values()
        .map(|id| id.as_i64().unwrap())
        .collect()
}

/// One that has ended and is not yet reaped has no command line.
fn is_alive(process: i64) -> bool {
    std::fs::read(format!("/proc/{process}/cmdline")).is_ok_and(|line| !line.is_empty())
}

#[test]
fn the_main_job_survives_any_kill_and_leaves_nothing_behind() {
    let home = Home::new();
    home.start(&main_job())
        .until_it_says("Starting the local hub");
    home.start(&main_job()).until_it_says("Fleet objects");
    for run in [(); 2].map(|()| home.start(&main_job())) {
        run.finish()
            .exits(0)
            .shows("east cluster ready 4.20.7 v1.33")
            .shows("west cluster ready")
            .says("no cloud resources");
    }
    let hub = Api::new(&home.ok("local kubeconfig").out);
    assert_eq!(
        hub.get(CLUSTER_DEPLOYMENT.named("east"))["spec"]["provisioning"]["imageSetRef"]["name"],
        "mirror-4.20.7"
    );
    assert_eq!(
        std::fs::metadata(home.path("state/acm-provision"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
    let again = home.json(&main_job());
    let changes = again["changes"].as_array().unwrap();
    assert!(
        changes
            .iter()
            .any(|change| change["object"] == "ClusterDeployment/east/east")
    );
    for change in changes {
        assert_eq!(change["action"], "unchanged", "{change}");
    }

    cluster(&home, "east").create(mark(), json!({}));
    let provisioner = || home.json("local status")["provisioner"].as_i64().unwrap();
    for doomed in [
        vec![provisioner()],
        processes(&home, "east"),
        [
            processes(&home, "hub"),
            processes(&home, "west")[..1].into(),
        ]
        .concat(),
    ] {
        doomed
            .iter()
            .for_each(|process| signal(*process, Signal::KILL));
        eventually("they end", || {
            !doomed.iter().any(|process| is_alive(*process))
        });
        home.ok(&main_job());
        assert!(
            cluster(&home, "east").has(mark())
                && version(&cluster(&home, "west")).starts_with("v1.33")
        );
    }

    let running = [
        processes(&home, "hub"),
        processes(&home, "east"),
        processes(&home, "west"),
        vec![provisioner()],
    ]
    .concat();
    assert_eq!(running.iter().filter(|id| is_alive(**id)).count(), 10);
    home.ok("local stop");
    eventually("they end", || {
        !running.iter().any(|process| is_alive(*process))
    });
    home.run("status --local").exits(3).says("local start");
    let mut bystander = std::process::Command::new("sleep")
        .arg("600")
        .spawn()
        .unwrap();
    home.write(
        "state/acm-provision/hub/etcd.pid",
        bystander.id().to_string(),
    );
    home.run("local delete").exits(3);
    home.ok("local delete --yes");
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert!(
        survived && !home.path("state/acm-provision").exists() && !home.path("kubeconfig").exists()
    );
}

#[test]
fn a_cluster_keeps_its_data_through_sleep_and_upgrade() {
    let home = Home::new();
    let write_values = |minor: u8| {
        let entry = format!(
            "template: aws-standalone-cp-4-{minor}, baseDomain: example.com, platform: {{aws: {{region: us-east-1}}}}"
        );
        home.write(
            "v.yaml",
            format!("managedClusterGroups: {{g: {{clusterDeployments: {{a: {{clusterName: a, {entry}}}}}}}}}"),
        );
    };
    write_values(20);
    home.ok("bootstrap --local -f v.yaml")
        .shows("a cluster ready 4.20.3");
    cluster(&home, "a").create(mark(), json!({}));
    let running = processes(&home, "a");
    home.ok("cluster hibernate a --local").shows("hibernating");
    assert!(running.len() == 3 && !running.into_iter().any(is_alive));
    home.run("upgrade run --group g --local --yes")
        .exits(3)
        .says("a: it is hibernating");
    home.ok("cluster resume a --local").shows("ready");
    assert!(cluster(&home, "a").has(mark()) && version(&cluster(&home, "a")).starts_with("v1.33"));

    home.ok("upgrade run --group g --local --yes")
        .shows("4.21.3 done");
    assert!(cluster(&home, "a").has(mark()) && version(&cluster(&home, "a")).starts_with("v1.34"));
    for minor in [20, 21] {
        write_values(minor);
        home.ok("apply -f v.yaml --local --wait")
            .shows("a cluster ready 4.21.3")
            .hides("created");
    }
    assert!(cluster(&home, "a").has(mark()));
}

#[test]
fn pools_claims_and_hosted_clusters_are_fulfilled_and_past_the_limit_simulated() {
    let mut home = Home::new();
    home.environment
        .push(("ACM_PROVISION_LOCAL_CLUSTERS", "2".into()));
    let more = "    submariner: {enabled: true}\n    hostedClusters: {h: {version: 4.21.0, platform: {kubevirt: {}}}}\n";
    home.write(
        "v.yaml",
        crate::fleet::pool("clusters: [one], openshiftVersion: 4.21.0") + more,
    );
    home.ok("bootstrap --local -f v.yaml")
        .shows("one-g claim ready")
        .shows("h-g hosted ready");
    assert!(version(&cluster(&home, "one-g")).starts_with("v1.34"));
    home.ok("cluster describe one-g --local")
        .shows("submariner: NotRun");
    eventually("a decision", || {
        home.json("placement get g --local")[0]["numberOfSelectedClusters"] == 2
    });

    home.ok("upgrade run h-g --to 4.21.2 --local --yes")
        .shows("4.21.2 done");
    let hub = Api::new(&home.ok("local kubeconfig").out);
    assert_eq!(
        hub.get(NODE_POOL.id("g-fleet", "h-g"))["status"]["version"],
        "4.21.2"
    );
    let third = "cluster create third --local --template aws-standalone-cp-4-21 --region us-east-1 --base-domain example.com";
    home.ok(third)
        .shows("third cluster ready")
        .shows("simulated");
    home.run("cluster kubeconfig third --local")
        .exits(3)
        .says("is simulated");
    assert_eq!(
        home.json("local status")["planes"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn a_staged_upgrade_failure_halts_a_hosted_cluster_until_it_is_cleared() {
    let mut home = Home::new();
    home.environment
        .push(("ACM_PROVISION_LOCAL_CLUSTERS", "0".into()));
    home.run("local fail h-g --at upgrade")
        .exits(3)
        .says("there is no local hub");
    home.write("v.yaml", "managedClusterGroups: {g: {hostedClusters: {h: {version: 4.21.0, platform: {kubevirt: {}}}}}}");
    home.ok("bootstrap --local -f v.yaml");
    home.run("local fail h-g").exits(2).says("--at");
    home.run("local fail h-g --at install")
        .exits(3)
        .says("exists already");
    home.run("local fail h-h --at heartbeat")
        .exits(3)
        .says("Did you mean `h-g`?");

    home.ok("local fail h-g --at upgrade");
    let upgrade = "upgrade run h-g --to 4.21.2 --local --yes";
    home.run(&format!("{upgrade} --timeout 6s")).exits(4);
    home.ok("status --local")
        .shows("h-g hosted upgrading")
        .shows("this failure was staged");
    home.ok("local fail --clear");
    home.ok(upgrade).shows("4.21.2 done");
}

#[test]
fn a_tanzu_file_ends_with_a_second_hub() {
    let mut home = Home::new();
    home.environment.push(("CLUSTER_NAME", "second".into()));
    let [file, manifests] = ["examples/mc.yaml", "examples/system-manifests"].map(repository);
    let create = format!(
        "management-cluster create -f {file} --additional-tkg-system-manifests {manifests} -y -t 10m -v 0"
    );
    home.ok(&create)
        .says("from the environment: CLUSTER_NAME=second")
        .says("--local cluster kubeconfig second");
    for hub in [
        cluster(&home, "second"),
        Api::new(&home.ok("local kubeconfig").out),
    ] {
        assert!(
            hub.has(CONFIG_MAP.id("tkg-system", "site"))
                && hub.has(CLUSTER_TEMPLATE.id("tkg-system", "aws-standalone-cp-4-21"))
        );
    }
    home.ok(&create).hides("created");
}

#[test]
fn e2e_reports_each_case_and_cleans_up_however_it_ends() {
    use base64::Engine;
    let mut home = Home::new();
    let config = "aws: [{upgrade: true, hosted: {template: 'no-<such>'}}]";
    home.environment.push((
        "E2E_CONFIG_B64",
        base64::prelude::BASE64_STANDARD.encode(config),
    ));
    let ran = home
        .run("e2e --local --junit report.xml")
        .exits(3)
        .says("there is no template `no-<such>`");
    ran.shows("aws standalone passed")
        .shows("aws-standalone-cp-4-20 > aws-standalone-cp-4-21")
        .shows("aws hosted failed");
    let report = home.read("report.xml");
    assert!(
        report.contains(r#"tests="2""#)
            && report.contains(r#"failures="1""#)
            && report.contains("no-&lt;such&gt;"),
        "{report}"
    );

    home.write("e2e.yaml", "gcp: []");
    let mut run = home.start("e2e --local --config e2e.yaml");
    run.until_it_says("is installing");
    run.interrupt();
    run.finish().exits(3).says("interrupted");
    assert_eq!(
        (
            home.json("status --local"),
            home.json("local status")["planes"]
                .as_array()
                .unwrap()
                .len()
        ),
        (json!([]), 1)
    );
}

#[test]
fn a_corrupt_download_is_refused_and_not_kept() {
    let mirror = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut home = Home::new();
    home.environment.push((
        "ACM_PROVISION_CHANNEL",
        format!("http://{}/channel", mirror.local_addr().unwrap()),
    ));
    home.environment.extend([
        (
            "XDG_CACHE_HOME",
            home.path("downloads").display().to_string(),
        ),
        ("NO_PROXY", "127.0.0.1".into()),
    ]);
    std::thread::spawn(move || {
        let (mut stream, _) = mirror.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\njunk")
            .unwrap();
        std::thread::sleep(Duration::from_secs(1));
    });
    home.run("bootstrap --local").exits(3).says("is corrupt");
    assert_eq!(
        std::fs::read_dir(home.path("downloads/acm-provision"))
            .unwrap()
            .count(),
        0
    );
    assert!(!home.path("state").exists());
}

#[test]
fn nothing_answers_without_a_certificate() {
    let mut home = Home::new();
    // Loopback passes any proxy by.
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    block_on(acm_provision::local::Binaries::for_release(
        &acm_provision::local::hub_release(),
        &silence(),
    ))
    .unwrap();
    home.environment.extend([
        ("HTTPS_PROXY", closed.to_string()),
        ("NO_PROXY", "other,".into()),
    ]);
    home.ok("local start");
    let ports: Value =
        serde_json::from_str(&home.read("state/acm-provision/hub/plane.json")).unwrap();
    let client = reqwest::Client::builder();
    let client = block_on(async {
        client
            .no_proxy()
            .danger_accept_invalid_certs(true)
            .build()
            .unwrap()
    });
    let status = |port: &str, path: &str| {
        let url = format!("https://127.0.0.1:{}{path}", ports["ports"][port]);
        block_on(async { client.get(url).send().await })
            .ok()
            .map(|response| response.status().as_u16())
    };
    assert_eq!(
        [
            status("api", "/api/v1/secrets"),
            status("etcd", "/version"),
            status("peer", "/members")
        ],
        [Some(401), None, None]
    );
}
