//! The local hub's files: after a first start that went wrong, on a disk that fails, and behind a
//! link.

use std::os::unix::fs::{PermissionsExt, symlink};

use acm_provision::local::{Binaries, hub_release};

use crate::support::*;

const HUB: &str = "state/acm-provision/hub";
const NO_ROOM: &str = r#"echo '{"level":"warn","msg":"cannot allocate","error":"no space left on device"}'
printf 'panic: no WAL\n\ngoroutine 1 [running]:\nmain.main()\n\tmain.go:28 +0x20\n'; exit 2"#;

/// A home whose etcd first runs the shell script `fault.sh`, where `$data` is its data directory.
fn home_with_faulty_etcd() -> Home {
    let mut home = Home::new();
    let real = block_on(Binaries::for_release(&hub_release(), &silence())).unwrap();
    let wrapper = format!(
        "#!/bin/sh\ndata=${{1#--data-dir=}} etcd={}\n. {}\nexec $etcd \"$@\"\n",
        real.etcd.display(),
        home.path("fault.sh").display()
    );
    home.write("bin/etcd", wrapper);
    std::fs::set_permissions(
        home.path("bin/etcd"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    symlink(real.api_server, home.path("bin/kube-apiserver")).unwrap();
    symlink(real.controllers, home.path("bin/kube-controller-manager")).unwrap();
    let folder = home.path("bin").display().to_string();
    home.environment.push(("ACM_PROVISION_BINARIES", folder));
    home
}

#[test]
fn data_is_thrown_away_only_if_nothing_was_ever_stored() {
    let home = home_with_faulty_etcd();
    // A log that etcd made and never wrote to.
    home.write("fault.sh", "mkdir -p $data/member/wal; head -c 4096 /dev/zero > $data/member/wal/0000000000000000-0000000000000000.wal; exec sleep 60");
    let log = home
        .path(HUB)
        .join("data/member/wal/0000000000000000-0000000000000000.wal");
    let first = home.start("local start");
    eventually("the log", || {
        log.metadata().is_ok_and(|log| log.len() == 4096)
    });
    drop(first);
    home.write("fault.sh", "");
    home.ok("local start");

    let mark = || CONFIG_MAP.id("default", "mark");
    let api = || Api::new(&home.ok("local kubeconfig").out);
    api().create(mark(), json!({}));
    home.ok("local stop");
    // The data alone must be enough to tell.
    std::fs::remove_file(home.path(HUB).join("kube-controller-manager.pid")).unwrap();
    home.write("fault.sh", NO_ROOM);
    home.run("local start").exits(3);
    home.write("fault.sh", "");
    home.ok("local start");
    assert!(api().has(mark()));
}

#[test]
fn a_full_disk_is_named_wherever_it_shows() {
    const CAUSE: &str = "etcd ended: cannot allocate: no space left on device";
    let home = home_with_faulty_etcd();
    home.write("v.yaml", values("g", "", &[("a", "")]));
    home.write("fault.sh", NO_ROOM);
    home.run("bootstrap --local")
        .exits(3)
        .says(CAUSE)
        .hides("main.go");
    home.run("status --local").exits(3).says(CAUSE);
    home.ok("local status").says(CAUSE);

    home.write(
        "fault.sh",
        format!("case $data in */clusters/*) {NO_ROOM};; esac"),
    );
    home.ok("bootstrap --local");
    home.run("apply --local -f v.yaml --wait -t 60s")
        .exits(3)
        .says(CAUSE);
    home.ok("status --local -o json")
        .shows(CAUSE)
        .hides("pull secret");
    home.write("fault.sh", "");
    eventually("it is ready once there is room", || {
        home.json("status a --local")[0]["state"] == "ready"
    });

    let mut watch = home.start("status --local --watch");
    watch.until_it_says("ready");
    home.write(
        &format!("{HUB}/etcd.log"),
        "panic: write db: no space left on device\n",
    );
    let etcd = home.read(&format!("{HUB}/etcd.pid"));
    signal(etcd.trim().parse().unwrap(), rustix::process::Signal::KILL);
    watch
        .finish()
        .exits(3)
        .says("write db: no space left on device");
}

#[test]
fn delete_takes_our_data_from_behind_a_link_and_nothing_else() {
    let home = Home::new();
    let theirs = [
        "big/clusters/my_notes/kubeconfig",
        "big/hub/notes",
        "big/notes",
    ];
    theirs.iter().for_each(|name| home.write(name, "theirs"));
    std::fs::create_dir(home.path("state")).unwrap();
    symlink(home.path("big"), home.path("state/acm-provision")).unwrap();
    home.write("v.yaml", values("g", "", &[("a", "")]));
    home.ok("bootstrap --local -f v.yaml");
    home.ok("local delete --yes");

    let entries = walkdir::WalkDir::new(home.path("big")).sort_by_file_name();
    let left = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = left.filter(|path| path.is_file()).collect();
    assert_eq!(files, theirs.map(|name| home.path(name)));
    home.ok("local delete").says("There is no local hub");
}
