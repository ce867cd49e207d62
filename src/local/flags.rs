//! The command lines of a control plane's three programs.

use std::path::Path;

use super::record::Ports;

/// etcd's folder, in the plane's.
pub const DATA: &str = "data";
pub const KUBECONFIG: &str = "kubeconfig";

fn file_flag(directory: &Path, flag: &str, file: &str) -> String {
    format!("--{flag}={}", directory.join(file).display())
}

pub fn etcd(directory: &Path, ports: Ports) -> Vec<String> {
    let [client, peer] = [ports.etcd, ports.peer].map(|port| format!("https://127.0.0.1:{port}"));
    let mut flags = vec![
        file_flag(directory, "data-dir", DATA),
        format!("--listen-client-urls={client}"),
        format!("--advertise-client-urls={client}"),
        format!("--listen-peer-urls={peer}"),
        format!("--initial-advertise-peer-urls={peer}"),
        format!("--initial-cluster=default={peer}"),
    ];
    // A lone member need not wait long to elect itself.
    flags.extend(
        [
            "--heartbeat-interval=50",
            "--election-timeout=250",
            "--logger=zap",
            "--log-level=error",
        ]
        .map(String::from),
    );
    for side in ["", "peer-"] {
        flags.push(format!("--{side}client-cert-auth"));
        let files = [
            ("cert-file", "etcd.crt"),
            ("key-file", "etcd.key"),
            ("trusted-ca-file", "etcd-ca.crt"),
        ];
        flags
            .extend(files.map(|(flag, file)| file_flag(directory, &format!("{side}{flag}"), file)));
    }
    flags
}

pub fn api_server(directory: &Path, ports: Ports) -> Vec<String> {
    let fixed = [
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--anonymous-auth=false",
        "--authorization-mode=RBAC",
        "--profiling=false",
        "--allow-privileged=true",
        "--service-cluster-ip-range=172.30.0.0/16",
        "--service-account-issuer=https://kubernetes.default.svc",
    ];
    let files = [
        ("tls-cert-file", "server.crt"),
        ("tls-private-key-file", "server.key"),
        ("client-ca-file", "ca.crt"),
        ("etcd-cafile", "etcd-ca.crt"),
        ("etcd-certfile", "etcd.crt"),
        ("etcd-keyfile", "etcd.key"),
        ("service-account-key-file", "accounts.pub"),
        ("service-account-signing-key-file", "accounts.key"),
    ];
    let addresses = [
        format!("--secure-port={}", ports.api),
        format!("--etcd-servers=https://127.0.0.1:{}", ports.etcd),
    ];
    fixed
        .map(String::from)
        .into_iter()
        .chain(files.map(|(flag, file)| file_flag(directory, flag, file)))
        .chain(addresses)
        .collect()
}

pub fn controllers(directory: &Path) -> Vec<String> {
    vec![
        "--secure-port=0".into(),
        "--leader-elect=false".into(),
        "--controllers=namespace,garbagecollector,clusterrole-aggregation,serviceaccount".into(),
        file_flag(directory, "kubeconfig", KUBECONFIG),
    ]
}
