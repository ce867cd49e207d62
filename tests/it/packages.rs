//! What krew and Tanzu install.

use clap::Parser;
use sha2::{Digest, Sha256};

use crate::{hosts::write_script, support::*};

#[path = "../../tools/package.rs"]
mod package;

/// Writes the archives to `dist`, and returns krew's manifest of them.
fn build_package(home: &Home) -> Value {
    let (out, krew) = (home.path("dist"), home.path("acm-provision.yaml"));
    let [linux, windows] = [
        format!(
            "linux/{}={BINARY}",
            if cfg!(target_arch = "aarch64") {
                "arm64"
            } else {
                "amd64"
            }
        ),
        format!("windows/amd64={}", repository("LICENSE")),
    ];
    let flags = [
        "package",
        "--binary",
        &linux,
        "--binary",
        &windows,
        "--out",
        out.to_str().unwrap(),
        "--krew-manifest",
        krew.to_str().unwrap(),
    ];
    package::Package::parse_from(flags).run().unwrap();
    documents(&home.read("acm-provision.yaml")).remove(0)
}

/// krew's validator installs each platform's archive, so it needs them at an address.
fn serve(folder: std::path::PathBuf) -> String {
    use std::io::{BufRead, BufReader, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let name = head[0].split(['/', ' ']).nth(2).unwrap();
            let file = std::fs::read(folder.join(name)).unwrap();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n",
                file.len()
            )
            .unwrap();
            stream.write_all(&file).unwrap();
        }
    });
    address
}

#[test]
#[ignore = "needs kubectl and krew"]
fn krew_validates_and_installs_the_package_and_kubectl_then_runs_the_main_job() {
    let mut home = Home::new();
    let mut manifest = build_package(&home);
    let address = serve(home.path("dist"));
    for platform in manifest["spec"]["platforms"].as_array_mut().unwrap() {
        platform["uri"] = format!("{address}/{}", platform["uri"].as_str().unwrap()).into();
    }
    home.write("acm-provision.yaml", manifest.to_string());
    // The validator runs `kubectl krew`, and krew wants an index, which may be empty.
    write_script(
        &home,
        "bin/kubectl-krew",
        "#!/bin/sh\nKREW_NO_UPGRADE_CHECK=1 exec krew \"$@\"\n",
    );
    Ran::of(&mut home.command("git", "init --quiet krew/index/default")).exits(0);
    let [own, installed] =
        ["bin", "krew/bin"].map(|folder| home.path(folder).display().to_string());
    home.environment.extend([
        (
            "PATH",
            format!("{own}:{installed}:{}", std::env::var("PATH").unwrap()),
        ),
        ("KREW_ROOT", home.path("krew").display().to_string()),
        ("NO_PROXY", "127.0.0.1".into()),
    ]);
    Ran::of(&mut home.command("validate-krew-manifest", "-manifest acm-provision.yaml")).exits(0);
    home.kubectl("krew install --manifest acm-provision.yaml")
        .says("Installed plugin: acm-provision");

    let [values, manifests] =
        ["examples/values-hub.yaml", "examples/system-manifests"].map(repository);
    Ran::of(&mut home.command("cp", &format!("-R {values} {manifests} ."))).exits(0);
    home.kubectl("acm-provision bootstrap --local -f values-hub.yaml --additional-system-manifests system-manifests")
        .shows("east cluster ready")
        .shows("west cluster ready");
    home.kubectl("acm-provision local delete --yes");
    home.kubectl("krew uninstall acm-provision");
    Ran::of(&mut home.command("kubectl", "acm-provision version"))
        .exits(1)
        .says("unknown command");
}

#[test]
fn the_package_has_the_checked_in_manifest_and_tanzus_layout() {
    let home = Home::new();
    let mut built = build_package(&home);
    let platform = built["spec"]["platforms"][0].clone();
    let archive = std::fs::read(home.path("dist").join(platform["uri"].as_str().unwrap())).unwrap();
    assert_eq!(platform["sha256"], hex::encode(Sha256::digest(&archive)));
    let mut stored =
        documents(&std::fs::read_to_string(repository("krew/acm-provision.yaml")).unwrap())
            .remove(0);
    for manifest in [&mut built, &mut stored] {
        manifest["spec"]["platforms"].take();
    }
    assert_eq!(built, stored);

    let out = home.path("dist");
    let plugin = &documents(&home.read("dist/tanzu/plugin_manifest.yaml"))[0]["plugins"][0];
    let folder = out
        .join("tanzu/global/acm-provision")
        .join(plugin["versions"][0].as_str().unwrap());
    let info: Value = serde_json::from_str(
        &Ran::of(&mut home.command(folder.join("tanzu-acm-provision-linux_amd64"), "info")).out,
    )
    .unwrap();
    assert_eq!(
        [&info["name"], &info["target"], &info["version"]],
        [&plugin["name"], &plugin["target"], &plugin["versions"][0]]
    );
    assert!(
        folder
            .join("tanzu-acm-provision-windows_amd64.exe")
            .is_file()
            && !out.join("tanzu/discovery").exists()
    );
}
